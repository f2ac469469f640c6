# SPDX-License-Identifier: MIT
extends RefCounted
## Spreads two angles over the bones of the spine, the neck and the tail.

var _skeleton: Skeleton3D
var _bones: PackedInt32Array = []
var _shares: PackedVector2Array = []
var _axes: Array[Basis] = []


## Each of `rows` is a bone, and its turn against its parent for one radian of each angle.
func _init(rows: Array, skeleton: Skeleton3D) -> void:
	_skeleton = skeleton
	for row: Array in rows:
		_bones.append(skeleton.find_bone(row[0]))
		_shares.append(Vector2(row[1], row[2]))
		_axes.append(skeleton.get_bone_global_rest(_bones[-1]).basis.orthonormalized().transposed())


## `axis` is in the space of the skeleton at rest.
func apply(axis: Vector3, angles: Vector2) -> void:
	for at: int in _bones.size():
		var turn: Quaternion = Quaternion(_axes[at] * axis, _shares[at].dot(angles))
		_skeleton.set_bone_pose_rotation(_bones[at], _skeleton.get_bone_pose_rotation(_bones[at]) * turn)
