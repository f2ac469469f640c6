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
	var acting: float = rig.action_share
	var stood: float = rig.stand_share
	var standing: float = stood * (1.0 - acting)
	var walking: float = (1.0 - stood) * (1.0 - acting)
	var stretch: float = rig.stretch * walking
	var stride: float = 0.0 if rig.stands else 1.0 + rig.stretch
	var drop: float = maxf(stretch, 0.0) * _stride_drop
	var hip_height: float = rig.hip_height
	for leg: Leg in rig.legs:
		var toe: Vector3 = leg.restart_goal()
		var home: Vector3 = leg.home
		var gait_toe: Vector3 = leg.gait_toe
		var height: float = toe.y - home.y * standing
		var free: float = smoothstep(DOWN, FREE, height / hip_height)
		var contact: float = leg.clip_contact * (1.0 - free)
		var swing: float = gait_toe.y * walking * (1.0 - smoothstep(0.5, 1.0, contact))
		if stood > 0.0:
			leg.stray = (toe - home.lerp(gait_toe, walking)) * Vector3(1.0, 0.0, 1.0) * maxf(free * stood, acting)
		leg.place = Vector3(toe.x, 0.0, toe.z + (toe.z - leg.middle) * stretch)
		leg.lift = maxf(maxf(swing, height * maxf(free, acting)), 0.0)
		leg.contact = contact
		leg.ahead = leg.clip_ahead * stride
		leg.drop = drop
	rig.gives_way = rig.gradient != Vector3.ZERO or acting > 0.0
	rig.has_goals = true
