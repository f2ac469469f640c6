# SPDX-License-Identifier: MIT
extends "modifier.gd"
## Turns the head to a point by adding the animal's four look poses, so that the clips' own motion survives.

const AddedPose := preload("added_pose.gd")

## A point must come this far round the other side before the head swings across.
const BEHIND: float = deg_to_rad(150.0)

## How much of the clips' own turning of the head is cancelled. At 1 the head points exactly at the point.
@export_range(0, 1, 0.01) var aim: float = 0.75
## Seconds for the head to cover half of a turn.
@export_range(0, 1, 0.01, "or_greater", "suffix:s") var half_life: float = 0.1

var _facts: Dictionary
var _looking: Variant
var _head: int
var _gaze: Vector3
## Left, right, up and down.
var _poses: Array[AddedPose] = []
var _most: Vector2
var _least: Vector2
# Springs.
var _yaw: Vector2 = Vector2.ZERO
var _pitch: Vector2 = Vector2.ZERO
var _weight: Vector2 = Vector2.ZERO


func _prepare() -> void:
	needs_goals = false
	_facts = rig.data["look_at"]
	_looking = Rig.input(_facts["weight"])
	_head = rig.skeleton.find_bone(_facts["head"])
	_gaze = (rig.skeleton.get_bone_global_rest(_head).basis.inverse() * Vector3.BACK).normalized()
	_most = Vector2(_facts["reaches"][0], _facts["reaches"][2])
	_least = Vector2(_facts["reaches"][1], _facts["reaches"][3])
	for clip: String in _facts["clips"]:
		if not rig.cache.has(clip):
			rig.cache[clip] = AddedPose.new(rig, clip)
		_poses.append(rig.cache[clip])


func _modify(delta: float) -> void:
	var share: float = clampf(rig.value(_looking), 0.0, 1.0)
	if share > 0.0 or _weight.x >= 1e-3:
		_look(share, delta)


func _look(share: float, delta: float) -> void:
	var skeleton: Skeleton3D = rig.skeleton
	var head: Transform3D = skeleton.get_bone_global_pose(_head)
	var point: Vector3 = skeleton.to_local(rig.parameters.get(_facts["target"], Vector3.ZERO))
	var wanted: Vector2 = _angles((point - head.origin) * rig.tilt)
	if absf(wanted.x) > BEHIND and wanted.x * _yaw.x < 0.0:
		wanted.x = -wanted.x
	wanted = wanted.clamp(_least, _most) * share
	_yaw = Rig.sprung(_yaw, wanted.x, half_life, delta)
	_pitch = Rig.sprung(_pitch, wanted.y, half_life, delta)
	_weight = Rig.sprung(_weight, share, half_life, delta)
	# An action has the head to itself.
	var free: float = 1.0 - rig.action_share
	var weight: float = clampf(_weight.x, 0.0, 1.0)
	var own: Vector2 = _angles(head.basis * _gaze * rig.tilt)
	var turn: Vector2 = (Vector2(_yaw.x, _pitch.x) - own * aim * weight).clamp(_least, _most) * free
	_poses[0 if turn.x > 0.0 else 1].add(skeleton, turn.x / (_most.x if turn.x > 0.0 else _least.x))
	_poses[2 if turn.y > 0.0 else 3].add(skeleton, turn.y / (_most.y if turn.y > 0.0 else _least.y))
	if _facts["has_head"]:
		# Two poses together do not turn the head by quite their sum.
		turn += own
		var way: Vector3 = rig.tilt * Vector3(sin(turn.x) * cos(turn.y), sin(turn.y), cos(turn.x) * cos(turn.y))
		var rest: Quaternion = Quaternion(_gaze, (way * skeleton.get_bone_global_pose(_head).basis).normalized())
		rest = Quaternion.IDENTITY.slerp(rest.normalized(), weight * free)
		skeleton.set_bone_pose_rotation(_head, skeleton.get_bone_pose_rotation(_head) * rest)


## Radians to the left of forward, and up.
static func _angles(way: Vector3) -> Vector2:
	return Vector2(atan2(way.x, way.z), atan2(way.y, Vector2(way.x, way.z).length()))
