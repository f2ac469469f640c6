# SPDX-License-Identifier: MIT
extends "modifier.gd"
## Lets the tail, the ears and other loose chains trail through starts, turns and stops, and keeps them above ground.

## Radians: a lean too small to see.
const UNSEEN: float = 2e-3
## A chain that is thrown forward is also thrown up by this share.
const FLICK: float = 0.6
## How many times as far as a pendulum a chain leans, and as quickly as one it swings.
const SWING: float = 1.5
const QUICKNESS: float = 1.3
const TICKS_A_RAY: int = 4

## How far the chains swing.
@export_range(0, 3, 0.01) var swing: float = 1.0
## How quickly they swing back.
@export_range(0.1, 5, 0.01) var stiffness: float = 1.0
## How soon they settle. Under 1 they overshoot.
@export_range(0.05, 2, 0.01) var damping: float = 0.35


class Chain:
	var parent: int
	var bones: PackedInt32Array = []
	## The direction of each link in its bone's space, and how far along the chain it ends.
	var links: PackedVector3Array = []
	var shares: PackedFloat64Array = []
	var tip: Vector3
	var middle: Vector3
	var swing: float
	var rate: float
	## Whether it can reach the ground.
	var is_low: bool
	# The spring: a lean in radians, its rate, and the lean that the tip follows later.
	var lean: Vector3
	var speed: Vector3
	var later: Vector3
	## How far the ground under its tip is above the animal's plane, as found and as eased.
	var found: float = 0.0
	var rise: float = 0.0

	## Swing for `delta` seconds after a `change` of the animal's velocity and of its `spin`, both in units of gravity.
	## Returns whether it leans enough to be seen.
	func advance(change: Vector3, spin: Vector3, stiffness: float, damping: float, delta: float) -> bool:
		var kick: Vector3 = change + spin.cross(middle)
		kick.y = FLICK * kick.z
		var before: Vector3 = speed - (kick * (SWING * swing * rate * stiffness)).limit_length(1.0)
		# The trapezoidal rule is stable however stiff the spring.
		var half: float = 0.5 * rate * stiffness * delta
		var drag: float = (2.0 * damping + half) * half
		speed = (before * (1.0 - drag) - lean * (2.0 * half)) / (1.0 + drag)
		lean += (before + speed) * half
		later = lean.lerp(later, exp(-4.0 * half))
		return lean.length() + later.length() > UNSEEN

	func bend(skeleton: Skeleton3D) -> void:
		var axes: Basis = skeleton.get_bone_global_pose(parent).basis
		var before: Vector3 = Vector3.ZERO
		for at: int in bones.size():
			var bone: int = bones[at]
			var pose: Quaternion = skeleton.get_bone_pose_rotation(bone)
			var share: float = shares[at]
			var leaning: Vector3 = lean.lerp(later, share) * (0.3 + share)
			axes *= Basis(pose)
			var turn: Vector3 = (axes * links[at]).cross(leaning * (0.5 / sqrt(1.0 + leaning.length_squared())))
			# Each bone adds to what its parent has turned.
			var own: Vector3 = (turn - before) * axes
			skeleton.set_bone_pose_rotation(bone, pose * Quaternion(own.x, own.y, own.z, 1.0).normalized())
			before = turn


var _chains: Array[Chain] = []
var _motion: Vector2


func _prepare() -> void:
	needs_goals = false
	for facts: Dictionary in rig.data["springs"]["chains"]:
		var chain: Chain = Chain.new()
		var along: float = 0.0
		for at: int in facts["bones"].size():
			var link: Vector3 = facts["links"][at]
			var bone: int = rig.skeleton.find_bone(facts["bones"][at])
			var rest: Transform3D = rig.skeleton.get_bone_global_rest(bone)
			along += link.length()
			chain.tip = rest.basis.inverse() * link
			chain.middle += rest.origin / facts["bones"].size()
			chain.bones.append(bone)
			chain.links.append(chain.tip.normalized())
			chain.shares.append(along / facts["length"])
		chain.parent = rig.skeleton.get_bone_parent(chain.bones[0])
		chain.swing = facts["swing"]
		chain.is_low = facts["is_low"]
		chain.rate = QUICKNESS * sqrt(rig.gravity / maxf(along, 0.15 * rig.hip_height))
		_chains.append(chain)


func _restart() -> void:
	_motion = Vector2(rig.speed, rig.turn_rate)
	for chain: Chain in _chains:
		chain.lean = Vector3.ZERO
		chain.speed = Vector3.ZERO
		chain.later = Vector3.ZERO


func _modify(delta: float) -> void:
	var motion: Vector2 = Vector2(rig.speed, rig.turn_rate)
	var strength: float = swing / rig.gravity
	var change: Vector3 = Vector3(motion.x * motion.y * delta, 0.0, motion.x - _motion.x) * strength
	var spin: Vector3 = Vector3(0.0, (motion.y - _motion.y) * strength, 0.0)
	var skeleton: Skeleton3D = rig.skeleton
	_motion = motion
	for chain: Chain in _chains:
		if chain.advance(change, spin, stiffness, damping, delta):
			chain.bend(skeleton)
		if chain.is_low and rig.has_goals:
			_clear_ground(chain, delta)


## Raise the chain about its base by as much as the ground under its tip rises into it.
func _clear_ground(chain: Chain, delta: float) -> void:
	var skeleton: Skeleton3D = rig.skeleton
	var tip: Vector3 = skeleton.get_bone_global_pose(chain.bones[-1]) * chain.tip
	var level: float = rig.gradient.dot(tip)
	if delta > 0.0 and (rig.tick + rig.number) % TICKS_A_RAY == 0:
		chain.found = ground.hit.y - level if ground.probe(tip) else 0.0
	chain.rise = lerpf(chain.found, chain.rise, exp(-delta / (0.2 * rig.beat)))
	var depth: float = level + chain.rise - tip.y
	if depth <= 0.0:
		return
	var base: Transform3D = skeleton.get_bone_global_pose(chain.bones[0])
	var arm: Vector3 = tip - base.origin
	var axis: Vector3 = (arm.cross(Vector3.UP) * base.basis).normalized()
	if axis != Vector3.ZERO:
		var angle: float = asin((arm.y + depth) / arm.length()) - asin(arm.y / arm.length())
		var pose: Quaternion = skeleton.get_bone_pose_rotation(chain.bones[0])
		skeleton.set_bone_pose_rotation(chain.bones[0], pose * Quaternion(axis, angle))
