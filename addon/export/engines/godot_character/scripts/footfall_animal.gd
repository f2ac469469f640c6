# SPDX-License-Identifier: MIT
extends CharacterBody3D
## A four-legged animal that takes orders. It faces +Z, and +X is its left.
##
## The nodes Motion and Animator do the work, so a script that extends this one needs no calls to `super`.

@warning_ignore_start("unused_signal")
## A foot has landed. `foot` is FL, FR, HL or HR, and `place` is its toe in the world.
signal footfall(foot: String, place: Vector3)
## A clip has passed one of its markers.
signal event(event_name: String)
## A posture or a hold has been reached, and lasts until the next order.
signal action_held(action: String)
## An action is over, or has given way to the next posture.
signal action_finished(action: String)
@warning_ignore_restore("unused_signal")

const Description := preload("description.gd")
const Rig := preload("rig.gd")

## Off: your game moves this body, and the animation follows how it really moves.
@export var moves_itself: bool = true
## Metres from the camera beyond which the foot work is skipped. 0 never skips it.
@export_range(0, 200, 0.1, "or_greater", "suffix:m") var detail_distance: float = 30.0
## Skip the foot work while the camera cannot see the animal.
@export var skips_unseen: bool = true
## Animals with different numbers step and idle differently. -1 gives each its own.
@export var variation: int = -1
@export_storage var description: Description

## The state that the nodes of this animal share.
var rig: Rig = Rig.new()


## Go at `speed` metres a second; below zero, backward. `turn` is from 1, hard left, to -1, hard right.
## With no speed it turns on the spot.
func move(speed: float, turn: float = 0.0) -> void:
	if not (is_finite(speed) and is_finite(turn)):
		push_error("%s: move() needs finite numbers, not %s and %s." % [name, speed, turn])
		return
	rig.ordered_speed = speed
	rig.ordered_turn = clampf(turn, -1.0, 1.0)
	rig.move_asked = 1 if speed != 0.0 or turn != 0.0 else -1


## Brake, and stand.
func stop() -> void:
	move(0.0)


## Perform one of `get_actions()`, in any letter case. "stand" ends a posture. Returns whether it has that action.
func act(action: String) -> bool:
	var own: String = _action_named(action)
	if own.is_empty():
		push_warning("%s has no action '%s'. It has: %s." % [name, action, ", ".join(get_actions())])
		return false
	rig.asked.append(own)
	return true


## Turn the head to a point in the world, and keep it there.
func look_at_point(point: Vector3, weight: float = 1.0) -> void:
	if not (point.is_finite() and is_finite(weight)):
		push_error("%s: look_at_point() needs finite numbers, not %s and %s." % [name, point, weight])
		return
	rig.parameters["look_target"] = point
	rig.parameters["looking"] = clampf(weight, 0.0, 1.0)


func look_ahead() -> void:
	rig.parameters["looking"] = 0.0


## Set a parameter of the animal's graph, such as a mood: a number, a bool or a Vector3.
func set_parameter(parameter: String, value: Variant) -> void:
	var defaults: Dictionary = description.data["parameters"]
	var is_number: bool = value is bool or value is int or (value is float and is_finite(value))
	if not defaults.has(parameter):
		push_warning("%s has no parameter '%s'. It has: %s." % [name, parameter, ", ".join(defaults.keys())])
	elif value is Vector3 if defaults[parameter] is Vector3 else is_number:
		rig.parameters[parameter] = value if value is Vector3 else type_convert(value, TYPE_FLOAT)
	else:
		push_error("%s: the parameter '%s' cannot be %s." % [name, parameter, value])


func get_actions() -> PackedStringArray:
	return PackedStringArray(description.data["action_names"])


## Whether it performs or is about to perform that action; or any, if none is named.
func is_acting(action: String = "") -> bool:
	if action.is_empty():
		return not (rig.performing.is_empty() and rig.asked.is_empty())
	return _action_named(action) in rig.performing + rig.asked


## Metres a second along the ground; negative when it backs up.
func get_speed() -> float:
	return rig.speed * rig.size


## The clip that its legs play, or "" while it stands.
func get_gait() -> String:
	return rig.gait if rig.step_speed > 0.0 else ""


## The speeds that its forward gaits were made for, slowest first.
func get_gait_speeds() -> PackedFloat64Array:
	var speeds: PackedFloat64Array = []
	var gaits: Dictionary = description.data["gaits"]
	for row: Array in gaits["by_lead"]:
		speeds.append(gaits["cycles"][row[0]]["speed"] * rig.size)
	return speeds


func _action_named(action: String) -> String:
	var actions: PackedStringArray = get_actions()
	if action in actions:
		return action
	for own: String in actions:
		if own.nocasecmp_to(action) == 0:
			return own
	return ""
