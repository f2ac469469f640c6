# SPDX-License-Identifier: MIT
extends "modifier.gd"
## Tips the body and the feet's goals to the plane of the ground, and adds the animal's poses for that slope.

const AddedPose := preload("added_pose.gd")

## How much of the slope poses is added.
@export_range(0, 1, 0.01) var posture: float = 1.0
## Off: the body only pitches.
@export var rolls: bool = true


## The poses for the slopes about one axis, from the lowest angle up.
class Poses:
	var _skeleton: Skeleton3D
	var _legs: Array[Leg]
	var _angles: PackedFloat64Array = []
	var _poses: Array[AddedPose] = []
	## How far each pose moves the feet. It is empty for one that leaves them.
	var _steps: Array[PackedVector3Array] = []

	func _init(rig: Rig, rows: Array) -> void:
		_skeleton = rig.skeleton
		_legs = rig.legs
		for row: Dictionary in rows:
			if not rig.cache.has(row["clip"]):
				rig.cache[row["clip"]] = AddedPose.new(rig, row["clip"])
			var steps: PackedVector3Array = row["steps"]
			var least: float = 1e-4 * rig.hip_height
			var moves: bool = Array(steps).any(func(step: Vector3) -> bool: return step.length() > least)
			_angles.append(row["angle"])
			_poses.append(rig.cache[row["clip"]])
			_steps.append(steps if moves else PackedVector3Array())

	## The two on either side of `angle`. Beyond the steepest, that one holds.
	func add(angle: float, amount: float) -> void:
		if _angles.size() < 2:
			return
		var upper: int = clampi(_angles.bsearch(angle), 1, _angles.size() - 1)
		var between: float = clampf(inverse_lerp(_angles[upper - 1], _angles[upper], angle), 0.0, 1.0)
		for row: int in range(upper - 1, upper + 1):
			var share: float = amount * (between if row == upper else 1.0 - between)
			_poses[row].add(_skeleton, share)
			for at: int in _steps[row].size():
				_legs[at].place += _steps[row][at] * share


var _pitches: Poses
var _rolls: Poses


func _prepare() -> void:
	needs_goals = false
	is_always_on = true
	_pitches = Poses.new(rig, rig.data["slope"]["pitches"])
	_rolls = Poses.new(rig, rig.data["slope"]["rolls"])


func _modify(_delta: float) -> void:
	var plane: Vector3 = rig.gradient
	if plane == Vector3.ZERO:
		return
	var pitch: float = rig.slope_pitch
	var roll: float = rig.slope_roll if rolls else 0.0
	var tilt: Basis = Basis.from_euler(Vector3(-pitch, 0.0, roll))
	if rig.has_goals:
		var amount: float = posture * (1.0 - rig.resting)
		_pitches.add(pitch, amount)
		_rolls.add(roll, amount)
		var shortening: float = tilt.z.z
		for leg: Leg in rig.legs:
			var place: Vector3 = tilt * leg.place * Vector3(1.0, 0.0, 1.0)
			leg.place = place
			leg.ahead *= shortening
			leg.gradient = plane
			leg.ground = plane.dot(place)
	rig.tilt = tilt
	rig.move_trunk(Transform3D(tilt, Vector3.ZERO))
