# SPDX-License-Identifier: MIT
extends "modifier.gd"
## Puts each foot's goal on the ground under it. A swinging foot rises in good time for a higher landing.

## A foot is planted from this contact up.
const PLANTED: float = 0.9
## Beyond following its slope, a foot drops by this much for each metre that it moves, and besides that at this
## speed, in the rig's `unit_speed`.
const STEEPEST_PATH: float = 2.5
const DROP_SPEED: float = 0.4
## In beats: how long a foot takes to turn to its ground.
const SETTLING: float = 0.08

## The farthest above or below the animal's plane that a foot is put, in hip heights.
@export_range(0, 1, 0.01) var farthest: float = 0.7
## Between two rays, a foot takes the ground to slope on as it did.
@export_range(1, 8) var ticks_a_ray: int = 2

# For each foot: its toe on its ground, a point of the ground that was last found, and where it will land.
var _toes: PackedVector3Array = [Vector3.ZERO, Vector3.ZERO, Vector3.ZERO, Vector3.ZERO]
var _found: PackedVector3Array = _toes.duplicate()
var _landings: PackedVector3Array = _toes.duplicate()
# The gradients under the first two.
var _gradients: PackedVector3Array = _toes.duplicate()
var _found_gradients: PackedVector3Array = _toes.duplicate()
## The length of the step that each is taking.
var _ways: Vector4 = Vector4.ZERO
var _planted: Array[bool] = [true, true, true, true]
var _is_new: bool = true


func _restart() -> void:
	_is_new = true


func _modify(delta: float) -> void:
	# Rays may only be cast in a physics tick, which is when time passes.
	if _is_new and delta == 0.0:
		return
	var travel: Transform3D = rig.travel
	var plane: Vector3 = rig.gradient
	var most: float = farthest * ground.reach
	var turning: float = 1.0 if _is_new else 1.0 - exp(-delta / (SETTLING * rig.beat))
	var turn: int = rig.tick + rig.number
	var spin: Basis = travel.basis
	var sinking: float = DROP_SPEED * rig.unit_speed * delta
	var is_airborne: bool = rig.is_airborne
	var deepest: float = 0.0
	var legs: Array[Leg] = rig.legs
	for at: int in 4:
		var leg: Leg = legs[at]
		var place: Vector3 = leg.place
		var is_planted: bool = leg.contact >= PLANTED
		var is_changed: bool = _is_new or is_planted != _planted[at]
		_planted[at] = is_planted
		if delta > 0.0 and (is_changed or (turn + at) % (ticks_a_ray * (4 if is_planted else 1)) == 0):
			_probe(at, leg, place)
		else:
			_found[at] = travel * _found[at]
			_found_gradients[at] = spin * _found_gradients[at]
		var found: Vector3 = _found[at]
		var slope: Vector3 = _found_gradients[at]
		var height: float = found.y + slope.dot(place - found)
		var gradient: Vector3 = (spin * _gradients[at]).lerp(slope, turning)
		var level: float = plane.dot(place)
		var sag: float = level - height
		if not is_planted:
			var landing: Vector3 = travel * _landings[at]
			var ahead: Vector3 = leg.ahead
			var way: float = ahead.length()
			_ways[at] = way if is_changed else maxf(_ways[at], way)
			if delta > 0.0 and (is_changed or (turn + at) % (2 * ticks_a_ray) == 0):
				landing = ground.hit if ground.probe(place + ahead) else Vector3(place.x, height, place.z)
			_landings[at] = landing
			var done: float = 1.0 - way / maxf(_ways[at], 1e-9)
			height += maxf(landing.y - found.y - slope.dot(landing - found), 0.0) * smoothstep(0.0, 0.4, done)
			sag = lerpf(sag, plane.dot(landing) - landing.y, smoothstep(0.0, 0.8, done))
		if not _is_new:
			var toe: Vector3 = travel * _toes[at]
			var moved: Vector3 = (place - toe) * Vector3(1.0, 0.0, 1.0)
			var fall: float = STEEPEST_PATH * moved.length() + sinking
			var onward: float = toe.y + gradient.dot(moved)
			height = clampf(height, onward - fall, onward + 2.0 * fall)
		height = clampf(height, level if is_airborne else level - most, level + most)
		_toes[at] = Vector3(place.x, height, place.z)
		_gradients[at] = gradient
		leg.ground = height
		leg.gradient = gradient
		leg.sag = 0.0 if is_airborne else clampf(sag, -most, most)
		deepest = maxf(deepest, absf(sag))
	if deepest > 0.01 * rig.hip_height:
		rig.gives_way = true
	_is_new = false


## A planted foot stands on the higher of the ground under its toe and under its heel. With none, on the plane.
func _probe(at: int, leg: Leg, place: Vector3) -> void:
	var is_found: bool = ground.probe(place)
	var found: Vector3 = ground.hit if is_found else Vector3(place.x, rig.gradient.dot(place), place.z)
	var slope: Vector3 = ground.hit_gradient if is_found else rig.gradient
	if _planted[at] and ground.probe(place + leg.heel.rotated(Vector3.UP, leg.yaw)):
		var heel: Vector3 = ground.hit
		if heel.y > found.y + slope.dot(heel - found):
			found = heel
	_found[at] = found
	_found_gradients[at] = slope
