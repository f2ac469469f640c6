# SPDX-License-Identifier: MIT
extends Node
## Sends the animal that it hangs from to one place after another, with a rest or an action at each.

const PASTIMES: Array[String] = ["eat", "eat", "sit", "lie", "shake", "call"]

## Metres from the middle of the world within which it stays.
var roams: float = 10.0

var _goal: Vector3
var _speed: float = 0.0
var _left: float = randf_range(0.0, 3.0)

@onready var _animal: CharacterBody3D = get_parent()


func _physics_process(delta: float) -> void:
	var way: Vector3 = _animal.to_local(_goal) * Vector3(1.0, 0.0, 1.0)
	_left -= delta
	if _speed == 0.0:
		if _left < 0.0:
			_set_off()
	elif _left < 0.0 or way.length() < 0.15 * roams:
		_rest()
	else:
		_animal.call("move", _speed, 2.0 * atan2(way.x, way.z))


func _set_off() -> void:
	var speeds: PackedFloat64Array = _animal.call("get_gait_speeds")
	_speed = speeds[mini(int(randf() < 0.3), speeds.size() - 1)] * randf_range(0.85, 1.1)
	_goal = Vector3.BACK.rotated(Vector3.UP, randf() * TAU) * (roams * sqrt(randf()))
	_left = 2.0 * roams / _speed


func _rest() -> void:
	_speed = 0.0
	_left = randf_range(3.0, 10.0)
	_animal.call("stop")
	var pastime: String = PASTIMES.pick_random()
	if pastime in _animal.call("get_actions"):
		_animal.call("act", pastime)
