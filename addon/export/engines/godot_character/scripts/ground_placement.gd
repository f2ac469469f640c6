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


class Foot:
	## The toe on its ground, and that ground's gradient.
	var toe: Vector3
	var gradient: Vector3
	## A point of the ground that was last found, and its gradient.
	var found: Vector3
	var found_gradient: Vector3
	var landing: Vector3
	## The length of the step that it is taking; 0 while it is planted.
	var way: float = 0.0
	var is_planted: bool = true


var _feet: Array[Foot] = [Foot.new(), Foot.new(), Foot.new(), Foot.new()]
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
	for at: int in 4:
		var leg: Leg = rig.legs[at]
		var foot: Foot = _feet[at]
		var place: Vector3 = leg.place
		var is_planted: bool = leg.contact >= PLANTED
		var is_changed: bool = _is_new or is_planted != foot.is_planted
		var toe: Vector3 = travel * foot.toe
		foot.found = travel * foot.found
		foot.found_gradient = travel.basis * foot.found_gradient
		foot.is_planted = is_planted
		if delta > 0.0 and (is_changed or (turn + at) % (ticks_a_ray * (4 if is_planted else 1)) == 0):
			_probe(foot, leg)
		var height: float = foot.found.y + foot.found_gradient.dot(place - foot.found)
		var gradient: Vector3 = (travel.basis * foot.gradient).lerp(foot.found_gradient, turning)
		var level: float = plane.dot(place)
		var sag: float = level - height
		if not is_planted:
			foot.landing = travel * foot.landing
			var way: float = leg.ahead.length()
			foot.way = way if is_changed else maxf(foot.way, way)
			if delta > 0.0 and (is_changed or (turn + at) % (2 * ticks_a_ray) == 0):
				foot.landing = ground.hit if ground.probe(place + leg.ahead) else Vector3(place.x, height, place.z)
			var done: float = 1.0 - way / maxf(foot.way, 1e-9)
			var step: float = foot.landing.y - foot.found.y - foot.found_gradient.dot(foot.landing - foot.found)
			height += maxf(step, 0.0) * smoothstep(0.0, 0.4, done)
			sag = lerpf(sag, plane.dot(foot.landing) - foot.landing.y, smoothstep(0.0, 0.8, done))
		if not _is_new:
			var moved: Vector3 = Vector3(place.x - toe.x, 0.0, place.z - toe.z)
			var fall: float = STEEPEST_PATH * moved.length() + DROP_SPEED * rig.unit_speed * delta
			var onward: float = toe.y + gradient.dot(moved)
			height = clampf(height, onward - fall, onward + 2.0 * fall)
		height = clampf(height, level if rig.is_airborne else level - most, level + most)
		foot.toe = Vector3(place.x, height, place.z)
		foot.gradient = gradient
		leg.ground = height
		leg.gradient = gradient
		leg.sag = 0.0 if rig.is_airborne else clampf(sag, -most, most)
		if absf(sag) > 0.01 * rig.hip_height:
			rig.gives_way = true
	_is_new = false


## A planted foot stands on the higher of the ground under its toe and under its heel. With none, on the plane.
func _probe(foot: Foot, leg: Leg) -> void:
	var is_found: bool = ground.probe(leg.place)
	foot.found = ground.hit if is_found else Vector3(leg.place.x, rig.gradient.dot(leg.place), leg.place.z)
	foot.found_gradient = ground.hit_gradient if is_found else rig.gradient
	if foot.is_planted and ground.probe(leg.place + leg.heel.rotated(Vector3.UP, leg.yaw)):
		if ground.hit.y > foot.found.y + foot.found_gradient.dot(ground.hit - foot.found):
			foot.found = ground.hit
