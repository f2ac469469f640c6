# SPDX-License-Identifier: MIT
extends "modifier.gd"
## Solves each leg, of one to four bones, to its foot's goal.
##
## A leg works like a pantograph, so its bones make two groups that each turn as a piece. A leg of one bone points at
## its goal, and slides into the body.

const STRAIGHTEST: float = 0.995
const TIGHTEST_FOLD: float = deg_to_rad(160.0)
## A pose that is bent this far the wrong way, as a sine, keeps its bend.
const OVERBENT: float = 0.1
## Along the posed leg, an ankle stays at least this share of the posed distance from the top of the leg.
const NEAREST: float = 0.45
## In hip heights: a foot that is lifted this high is not reached for.
const NO_PULL: float = 0.08

## The last share of a leg's reach, over which it eases towards straight and falls short.
@export_range(0, 0.5, 0.01) var softness: float = 0.0

var _skeleton: Skeleton3D
var _no_pull: float


func _prepare() -> void:
	_skeleton = rig.skeleton
	_no_pull = NO_PULL * rig.hip_height


func _modify(_delta: float) -> void:
	for leg: Leg in rig.legs:
		if not leg.is_measured:
			leg.measure()
		var goal: Transform3D = leg.aim
		_solve(leg, goal)
		for _again: int in leg.refits:
			var toe: Vector3 = leg.footprint(Transform3D.IDENTITY, Vector3.UP - leg.gradient)
			var error: Vector3 = Vector3(toe.x - leg.place.x, 0.0, toe.z - leg.place.z)
			error.y = toe.y + leg.gradient.dot(leg.place + error) - leg.ground - leg.lift
			goal.origin -= error.limit_length(0.1 * rig.hip_height)
			leg.measure()
			_solve(leg, goal)
		leg.is_measured = false


func _solve(leg: Leg, goal: Transform3D) -> void:
	var bones: PackedInt32Array = leg.bones
	var top: Transform3D = leg.top
	var first: Vector3 = leg.first
	var second: Vector3 = leg.second
	var last: int = leg.last_folding
	var posed: Vector3 = first + second
	var wanted: Vector3 = goal.origin - top.origin
	wanted += posed * maxf(NEAREST - wanted.dot(posed) / maxf(posed.length_squared(), 1e-12), 0.0)
	if last > 0:
		var fold: float = _fold(leg, wanted.length(), posed.length())
		var hinge: Vector3 = leg.hinge
		# The lower bone goes first, so that neither turn has the skeleton work out a pose again.
		if last + 2 < bones.size():
			_turn(bones[last + 1], hinge, -fold)
		_turn(bones[1], hinge, fold)
		posed = first + second.rotated(hinge, fold)
	else:
		var slide: Vector3 = wanted.normalized() * minf(wanted.length() - posed.length(), 0.0)
		_skeleton.set_bone_global_pose(bones[0], top.translated(slide))
	var axis: Vector3 = posed.normalized().cross(wanted.normalized())
	if axis.length_squared() > 1e-12:
		var swing: Quaternion = Quaternion((axis * top.basis).normalized(), posed.angle_to(wanted))
		_skeleton.set_bone_pose_rotation(bones[0], _skeleton.get_bone_pose_rotation(bones[0]) * swing)
	var above: Quaternion = _skeleton.get_bone_global_pose(bones[-2]).basis.get_rotation_quaternion()
	_skeleton.set_bone_pose_rotation(bones[-1], above.inverse() * goal.basis.get_rotation_quaternion())


## The radians by which the leg must fold further to be `distance` long.
func _fold(leg: Leg, distance: float, posed: float) -> float:
	var squares: float = leg.squares
	var product: float = leg.product
	var bent: float = leg.bend
	var span: float = sqrt(absf(squares + product))
	if distance > posed:
		var reach: float = maxf(posed, span * minf(leg.extension, STRAIGHTEST))
		var pull: float = 1.0 - smoothstep(0.0, _no_pull, leg.lift)
		distance = minf(distance, reach + maxf(STRAIGHTEST * span - reach, 0.0) * pull)
	if softness > 0.0:
		var from: float = maxf(span * (1.0 - softness), posed)
		var room: float = maxf(span * (1.0 - 0.2 * softness) - from, 1e-9)
		distance = minf(distance, from) + room * tanh(maxf(distance - from, 0.0) / room)
	var bend: float = minf(acos((distance * distance - squares) / product), maxf(absf(bent), TIGHTEST_FOLD))
	return (bend if sin(bent) + OVERBENT >= 0.0 else -bend) - bent


## Turn a bone about an axis of the skeleton's space.
func _turn(bone: int, axis: Vector3, angle: float) -> void:
	var own: Vector3 = (axis * _skeleton.get_bone_global_pose(bone).basis).normalized()
	if own != Vector3.ZERO:
		_skeleton.set_bone_pose_rotation(bone, _skeleton.get_bone_pose_rotation(bone) * Quaternion(own, angle))
