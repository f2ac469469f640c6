# SPDX-License-Identifier: MIT
extends "modifier.gd"
## Holds the place and the heading of each planted foot in the world, through blends and turns.

## A foot is gripped fully from the first contact up, and not at all from the second down.
const FULL_GRIP: float = 0.9
const NO_GRIP: float = 0.5
## Radians by which a planted foot may be twisted before it turns with its leg.
const MOST_TWIST: float = 0.7
## A step that recovers a foot lasts this many half-lives, and is this share of the reach high.
const STEP_TIME: float = 4.5
const STEP_HEIGHT: float = 0.35

## The farthest that a foot is held from where the clips have it, in body lengths. Beyond it the foot takes a step.
@export_range(0.01, 0.5, 0.01) var reach: float = 0.16
## The half-life with which a lifted foot goes back to where the clips have it.
@export_range(0.005, 0.5, 0.005, "suffix:s") var release: float = 0.05

var _places: PackedVector3Array = [Vector3.ZERO, Vector3.ZERO, Vector3.ZERO, Vector3.ZERO]
var _offsets: PackedVector3Array = _places.duplicate()
var _headings: Vector4 = Vector4.ZERO
var _twists: Vector4 = Vector4.ZERO
var _steps: Vector4 = Vector4.ZERO
var _is_new: bool = true


func _restart() -> void:
	_offsets.fill(Vector3.ZERO)
	_twists = Vector4.ZERO
	_steps = Vector4.ZERO
	_is_new = true


func _modify(delta: float) -> void:
	var kept: float = 0.5 ** (delta / release)
	var most: float = reach * rig.body_length
	var travel: Transform3D = rig.travel
	var holds: float = 0.0 if _is_new or rig.is_airborne else 1.0
	var turned: float = rig.travel_yaw
	var legs: Array[Leg] = rig.legs
	for at: int in 4:
		var leg: Leg = legs[at]
		var place: Vector3 = leg.place
		var grip: float = clampf((leg.contact - NO_GRIP) / (FULL_GRIP - NO_GRIP), 0.0, 1.0) * holds
		var held: Vector3 = travel * _places[at] - place
		held.y = 0.0
		var offset: Vector3 = (_offsets[at] * kept).lerp(held, grip)
		# One waits, and drags, while the other of its pair is up.
		if offset.length() > most and _steps[at] + _steps[at ^ 1] == 0.0:
			_steps[at] = 1.0
		if _steps[at] > 0.0:
			var before: float = smoothstep(0.0, 1.0, _steps[at])
			_steps[at] = maxf(_steps[at] - delta / (STEP_TIME * release), 0.0)
			offset = _offsets[at] * (smoothstep(0.0, 1.0, _steps[at]) / maxf(before, 1e-9))
			leg.lift += STEP_HEIGHT * most * sin(PI * _steps[at])
			leg.contact = 0.0
			grip = 0.0
		offset = offset.limit_length(most)
		_offsets[at] = offset
		place += offset
		leg.place = place
		place.y = leg.ground + leg.gradient.dot(offset)
		leg.ground = place.y
		_places[at] = place
		# The sideways axis tells the heading, however far the foot has rolled over its toe.
		var left: Vector3 = leg.ankle.basis * leg.left
		var yaw: float = leg.yaw
		var heading: float = atan2(-left.z, left.x) + yaw
		var twist: float = lerpf(_twists[at] * kept, angle_difference(heading, _headings[at] + turned), grip)
		twist = clampf(twist, -MOST_TWIST, MOST_TWIST)
		_twists[at] = twist
		_headings[at] = heading + twist
		leg.yaw = yaw + twist
	_is_new = false
