# SPDX-License-Identifier: MIT
extends Node3D
## Hills, an animal to drive with the keys or a gamepad, a camera that follows it, and a herd that wanders.

const Hills := preload("hills.gd")
const Wander := preload("wander.gd")

const HELP: String = """W S or left stick: go, back up     A D: turn     Shift or RB: faster     Ctrl or LB: slower
Q E or D-pad: choose an action     Space or A: do it     L or Y: look at the camera     Arrows or right stick: camera"""
## For each input: its key, and its gamepad button or its axis and direction.
const INPUTS: Dictionary = {
	"go": [KEY_W, JOY_AXIS_LEFT_Y, -1.0],
	"back": [KEY_S, JOY_AXIS_LEFT_Y, 1.0],
	"left": [KEY_A, JOY_AXIS_LEFT_X, -1.0],
	"right": [KEY_D, JOY_AXIS_LEFT_X, 1.0],
	"orbit_left": [KEY_LEFT, JOY_AXIS_RIGHT_X, -1.0],
	"orbit_right": [KEY_RIGHT, JOY_AXIS_RIGHT_X, 1.0],
	"nearer": [KEY_UP, JOY_AXIS_RIGHT_Y, -1.0],
	"further": [KEY_DOWN, JOY_AXIS_RIGHT_Y, 1.0],
	"faster": [KEY_SHIFT, JOY_BUTTON_RIGHT_SHOULDER],
	"slower": [KEY_CTRL, JOY_BUTTON_LEFT_SHOULDER],
	"previous": [KEY_Q, JOY_BUTTON_DPAD_LEFT],
	"next": [KEY_E, JOY_BUTTON_DPAD_RIGHT],
	"act": [KEY_SPACE, JOY_BUTTON_A],
	"look": [KEY_L, JOY_BUTTON_Y],
}

@export var animal: PackedScene
## Metres: about the animal's length.
@export var size: float = 1.0
@export var herd: int = 8

var _hills: Hills = Hills.new()
var _camera: Camera3D = Camera3D.new()
var _label: Label = Label.new()
var _player: CharacterBody3D
var _gear: int = 0
var _action: int = 0
var _is_looking: bool = false
var _orbit: float = 1.1
var _distance: float = 5.0
var _heading: float = 0.0


func _ready() -> void:
	_add_inputs()
	_hills.cell = size
	add_child(_hills)
	_player = _add_animal(Vector3.ZERO, 0.0)
	for number: int in herd:
		var place: Vector3 = Vector3.BACK.rotated(Vector3.UP, 0.8 + 2.4 * number) * (size * (7.0 + 1.5 * number))
		var wander: Wander = Wander.new()
		wander.roams = 20.0 * size
		_add_animal(place, randf() * TAU).add_child(wander)
	_camera.near = 0.05 * size
	_camera.far = 300.0 * size
	_camera.fov = 50.0
	add_child(_camera)
	_label.position = Vector2(16.0, 12.0)
	_label.add_theme_constant_override("outline_size", 5)
	_label.add_theme_color_override("font_outline_color", Color.BLACK)
	add_child(_label)
	_add_sky()


func _physics_process(delta: float) -> void:
	var speeds: PackedFloat64Array = _player.call("get_gait_speeds")
	var actions: PackedStringArray = _player.call("get_actions")
	_gear = clampi(_gear + _pressed("faster") - _pressed("slower"), 0, speeds.size() - 1)
	var forward: float = Input.get_axis("back", "go")
	_player.call("move", forward * speeds[_gear if forward > 0.0 else 0], Input.get_axis("right", "left"))
	if not actions.is_empty():
		_action = posmod(_action + _pressed("next") - _pressed("previous"), actions.size())
		if _pressed("act"):
			_player.call("act", actions[_action])
	_is_looking = _is_looking != bool(_pressed("look"))
	_player.call("look_at_point", _camera.position, float(_is_looking))
	_follow(delta)
	var gait: String = _player.call("get_gait")
	var state: Array = [gait if gait else "standing", _player.call("get_speed"), _gear + 1, speeds.size()]
	_label.text = HELP + "\n\n%s at %.1f m/s, gear %d of %d" % state
	_label.text += "" if actions.is_empty() else "\nAction: " + actions[_action]


func _follow(delta: float) -> void:
	_orbit += 2.0 * delta * Input.get_axis("orbit_left", "orbit_right")
	_distance = clampf(_distance * exp(delta * Input.get_axis("nearer", "further")), 2.0, 20.0)
	_heading = lerp_angle(_heading, _player.rotation.y, 1.0 - exp(-1.5 * delta))
	var middle: Vector3 = (_player.get_node("Model") as Node3D).global_position + Vector3.UP * (0.8 * size)
	var place: Vector3 = middle + Vector3(0.0, 0.3, -1.0).rotated(Vector3.UP, _heading + _orbit) * (_distance * size)
	place.y = maxf(place.y, _hills.height_at(place.x, place.z) + 0.6 * size)
	_camera.look_at_from_position(place, middle)


func _add_animal(place: Vector3, heading: float) -> CharacterBody3D:
	var body: CharacterBody3D = animal.instantiate()
	body.position = Vector3(place.x, _hills.height_at(place.x, place.z), place.z)
	body.rotation.y = heading
	add_child(body)
	return body


func _add_sky() -> void:
	var sun: DirectionalLight3D = DirectionalLight3D.new()
	sun.rotation_degrees = Vector3(-58.0, -120.0, 0.0)
	sun.light_energy = 0.7
	sun.shadow_enabled = true
	sun.directional_shadow_max_distance = 40.0 * size
	add_child(sun)
	_camera.environment = Environment.new()
	_camera.environment.background_mode = Environment.BG_COLOR
	_camera.environment.background_color = Color(0.62, 0.76, 0.9)
	_camera.environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
	_camera.environment.ambient_light_color = Color(0.6, 0.63, 0.7)


func _add_inputs() -> void:
	for input: String in INPUTS:
		if InputMap.has_action(input):
			continue
		var row: Array = INPUTS[input]
		var key: InputEventKey = InputEventKey.new()
		key.physical_keycode = row[0]
		var pad: InputEvent
		if row.size() > 2:
			pad = InputEventJoypadMotion.new()
			pad.set("axis", row[1])
			pad.set("axis_value", row[2])
		else:
			pad = InputEventJoypadButton.new()
			pad.set("button_index", row[1])
		pad.device = -1
		InputMap.add_action(input, 0.2)
		InputMap.action_add_event(input, key)
		InputMap.action_add_event(input, pad)


static func _pressed(input: String) -> int:
	return int(Input.is_action_just_pressed(input))
