# SPDX-License-Identifier: MIT
extends "modifier.gd"
## Tips the body and the feet's goals to the plane of the ground, and adds the animal's poses for that slope.

const AddedPose := preload("added_pose.gd")

## How much of the slope poses is added.
@export_range(0, 1, 0.01) var posture: float = 1.0
## Off: the body only pitches.
@export var rolls: bool = true

var _pitches: Array
var _rolls: Array


func _prepare() -> void:
	needs_goals = false
	is_always_on = true
	_pitches = rig.data["slope"]["pitches"]
	_rolls = rig.data["slope"]["rolls"]
	for row: Dictionary in _pitches + _rolls:
		if not rig.cache.has(row["clip"]):
			rig.cache[row["clip"]] = AddedPose.new(rig, row["clip"])


func _modify(_delta: float) -> void:
	var plane: Vector3 = rig.gradient
	if plane == Vector3.ZERO:
		return
	var roll: float = rig.slope_roll if rolls else 0.0
	if rig.has_goals:
		_add_poses(_pitches, rig.slope_pitch)
		_add_poses(_rolls, roll)
	var tilt: Basis = Basis(Vector3.RIGHT, -rig.slope_pitch) * Basis(Vector3.BACK, roll)
	rig.tilt = tilt
	rig.skeleton.set_bone_global_pose(rig.body, Transform3D(tilt, Vector3.ZERO) * rig.skeleton.get_bone_global_pose(rig.body))
	for at: int in 4 if rig.has_goals else 0:
		var leg: Leg = rig.legs[at]
		leg.place = tilt * leg.place * Vector3(1.0, 0.0, 1.0)
		leg.ahead *= tilt.z.z
		leg.gradient = plane
		leg.ground = plane.dot(leg.place)


## The two of `rows` on either side of `angle`. Beyond the steepest, that one holds.
func _add_poses(rows: Array, angle: float) -> void:
	if rows.size() < 2:
		return
	var upper: int = 1
	while upper < rows.size() - 1 and angle > rows[upper]["angle"]:
		upper += 1
	var share: float = clampf(inverse_lerp(rows[upper - 1]["angle"], rows[upper]["angle"], angle), 0.0, 1.0)
	_add_pose(rows[upper - 1], 1.0 - share)
	_add_pose(rows[upper], share)


func _add_pose(row: Dictionary, share: float) -> void:
	share *= posture * (1.0 - rig.resting)
	(rig.cache[row["clip"]] as AddedPose).add(rig.skeleton, share)
	var steps: PackedVector3Array = row["steps"]
	for at: int in 4:
		rig.legs[at].place += steps[at] * share
