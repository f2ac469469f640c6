# SPDX-License-Identifier: MIT
extends RefCounted
## How one pose of the model's clips differs from its reference, for a modifier to add. The legs are left out.

const Rig := preload("rig.gd")

var _bones: PackedInt32Array = []
var _turns: Array[Quaternion] = []
var _shifted: PackedInt32Array = []
var _shifts: PackedVector3Array = []


## The pose is the last of `clip`, and the reference is the rest pose or that clip's first.
func _init(rig: Rig, clip: String) -> void:
	var skeleton: Skeleton3D = rig.skeleton
	var player: AnimationPlayer = skeleton.get_node(rig.data["player_path"])
	var animation: Animation = player.get_animation(rig.data["clips"][clip]["animation"])
	var is_from_first: bool = rig.data["clips"][clip]["is_from_first_frame"]
	for track: int in animation.get_track_count():
		var title: String = animation.track_get_path(track).get_concatenated_subnames()
		var bone: int = skeleton.find_bone(title)
		if bone < 0 or title in rig.data["body"]["limb_bones"]:
			continue
		var rest: Transform3D = skeleton.get_bone_rest(bone)
		if animation.track_get_type(track) == Animation.TYPE_ROTATION_3D:
			var from: Quaternion = rest.basis.get_rotation_quaternion()
			if is_from_first:
				from = animation.rotation_track_interpolate(track, 0.0)
			var turn: Quaternion = from.inverse() * animation.rotation_track_interpolate(track, animation.length)
			if Vector3(turn.x, turn.y, turn.z).length() > 1e-3:
				_bones.append(bone)
				_turns.append(turn.normalized())
		elif animation.track_get_type(track) == Animation.TYPE_POSITION_3D:
			var shift: Vector3 = animation.position_track_interpolate(track, animation.length)
			shift -= animation.position_track_interpolate(track, 0.0) if is_from_first else rest.origin
			if shift.length() > 1e-4 * rig.hip_height:
				_shifted.append(bone)
				_shifts.append(shift)


func add(skeleton: Skeleton3D, share: float) -> void:
	if share < 1e-3:
		return
	for at: int in _bones.size():
		var turn: Quaternion = Quaternion.IDENTITY.slerp(_turns[at], share)
		skeleton.set_bone_pose_rotation(_bones[at], skeleton.get_bone_pose_rotation(_bones[at]) * turn)
	for at: int in _shifted.size():
		skeleton.set_bone_pose_position(_shifted[at], skeleton.get_bone_pose_position(_shifted[at]) + _shifts[at] * share)
