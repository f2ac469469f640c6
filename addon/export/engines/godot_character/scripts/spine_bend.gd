# SPDX-License-Identifier: MIT
extends "modifier.gd"
## In a turn the head looks into it, the spine arcs along it, and the body leans. The feet's goals go round too.

const SpineTurn := preload("spine_turn.gd")

## Each is a share of the usual.
@export_range(0, 2, 0.01) var bend: float = 1.0
@export_range(0, 2, 0.01) var look: float = 1.0
@export_range(0, 2, 0.01) var lean: float = 1.0

var _bend: Variant
var _look: Variant
var _lean: Variant
var _turn: SpineTurn
## The top bone of each leg, its place at rest, and how far the bend has moved it.
var _bones: PackedInt32Array = []
var _tops: PackedVector3Array = []
var _moved: PackedVector3Array = []
var _ankles: float = 0.0
var _half_width: float = 0.0


func _prepare() -> void:
	needs_goals = false
	var facts: Dictionary = rig.data["spine_bend"]
	_bend = Rig.input(facts["bend"])
	_look = Rig.input(facts["look"])
	_lean = Rig.input(facts["lean"])
	_turn = SpineTurn.new(facts["turns"], rig.skeleton)
	for leg: Leg in rig.legs:
		_bones.append(leg.bones[0])
		_tops.append(rig.skeleton.get_bone_global_rest(leg.bones[0]).origin)
		_ankles += rig.skeleton.get_bone_global_rest(leg.bones[-1]).origin.y / 4.0
		_half_width = maxf(_half_width, absf(_tops[-1].x))
	_moved.resize(4)


func _modify(_delta: float) -> void:
	var angles: Vector2 = Vector2(rig.value(_bend) * bend, rig.value(_look) * look)
	var tip: float = rig.value(_lean) * lean
	if absf(angles.x) + absf(angles.y) + absf(tip) < 1e-3:
		return
	var skeleton: Skeleton3D = rig.skeleton
	var sine: float = sin(tip)
	for at: int in 4:
		_moved[at] = skeleton.get_bone_global_pose(_bones[at]).origin
	# The axis is the world's upright once the body leans, or a head that is turned into the lean would dip.
	_turn.apply(Vector3(-sine, cos(tip), 0.0), angles)
	var middle: Vector3 = Vector3.ZERO
	for at: int in 4:
		_moved[at] = (skeleton.get_bone_global_pose(_bones[at]).origin - _moved[at]) * Vector3(1.0, 0.0, 1.0)
		middle += _moved[at] / 4.0
	# The body tips about the line of the ankles, comes down so that the outer legs reach, and stays centred.
	var shift: Vector3 = Vector3(-sine * _ankles, (1.0 - cos(tip)) * _ankles - _half_width * absf(sine), 0.0) - middle
	rig.move_trunk(Transform3D(Basis(Vector3.BACK, -tip), shift))
	var legs: Array[Leg] = rig.legs
	for at: int in 4 if rig.has_goals else 0:
		var leg: Leg = legs[at]
		var yaw: float = angles.x * (0.5 if at < 2 else -0.5)
		var top: Vector3 = Vector3(_tops[at].x + sine * (_tops[at].y - _ankles), 0.0, _tops[at].z)
		var arm: Vector3 = leg.place + Vector3(leg.lift * sine, 0.0, 0.0) - top
		leg.place = arm.rotated(Vector3.UP, yaw) + top + _moved[at] - middle
		leg.yaw += yaw
