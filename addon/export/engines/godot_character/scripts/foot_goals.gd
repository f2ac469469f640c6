# SPDX-License-Identifier: MIT
extends "modifier.gd"
## Reads from the pose where each foot is wanted, and scales the stride. The other foot modifiers need it.

## In hip heights: a foot that the clips call planted is on the ground up to the first, and free from the second.
const DOWN: float = 0.03
const FREE: float = 0.08

var _stride_drop: float


func _prepare() -> void:
	needs_goals = false
	_stride_drop = rig.data["gaits"]["stride_drop"]


func _modify(_delta: float) -> void:
	var skeleton: Skeleton3D = rig.skeleton
	var standing: float = rig.stand_share * (1.0 - rig.action_share)
	var walking: float = (1.0 - rig.stand_share) * (1.0 - rig.action_share)
	var stretch: float = rig.stretch * walking
	var plane: Vector3 = rig.gradient
	for leg: Leg in rig.legs:
		# The IK target blends in a straight line, where the foot itself swings with its leg.
		var ankle: Transform3D = skeleton.get_bone_global_pose(leg.target)
		var toe: Vector3 = leg.footprint(ankle * skeleton.get_bone_global_pose(leg.bones[-1]).affine_inverse(), Vector3.UP)
		var height: float = toe.y - leg.home.y * standing
		var free: float = smoothstep(DOWN, FREE, height / rig.hip_height)
		var contact: float = leg.clip_contact * (1.0 - free)
		var swing: float = leg.gait_toe.y * walking * (1.0 - smoothstep(0.5, 1.0, contact))
		ankle.origin -= toe
		leg.ankle = ankle
		leg.stray = (toe - leg.home.lerp(leg.gait_toe, walking)) * Vector3(1.0, 0.0, 1.0)
		leg.freedom = maxf(free * rig.stand_share, rig.action_share)
		leg.place = Vector3(toe.x, 0.0, toe.z + (toe.z - leg.middle) * stretch)
		leg.lift = maxf(maxf(swing, height * maxf(free, rig.action_share)), 0.0)
		leg.contact = contact
		leg.ahead = leg.clip_ahead * (0.0 if rig.stands else 1.0 + rig.stretch)
		leg.drop = maxf(stretch, 0.0) * _stride_drop
		leg.yaw = 0.0
		leg.ground = 0.0
		leg.gradient = Vector3.ZERO
		leg.sag = 0.0
		leg.extension = 1.0
		leg.is_measured = false
	rig.gives_way = plane != Vector3.ZERO or rig.action_share > 0.0
	rig.has_goals = true
