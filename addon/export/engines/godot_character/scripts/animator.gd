# SPDX-License-Identifier: MIT
extends Node
## Plays one tick of the animal: its motion, the AnimationTree's parameters, and its signals.
##
## It runs in the physics tick, so the animal does the same at any frame rate. The modifiers follow in that tick.

const Actions := preload("actions.gd")
const Animal := preload("footfall_animal.gd")
const Events := preload("events.gd")
const Gaits := preload("gaits.gd")
const Layer := preload("layer.gd")
const Leg := preload("leg.gd")
const Modifier := preload("modifier.gd")
const Motion := preload("motion.gd")
const Rig := preload("rig.gd")
const Stance := preload("stance.gd")
const Values := preload("values.gd")

## A contact that wavers in a blend must fall below the first before passing the second counts as a landing.
const LIFTED: float = 0.3
const LANDED: float = 0.6
const TICKS_A_LOOK: int = 4
## A far or unseen animal is posed once in so many ticks.
const TICKS_A_FAR_POSE: int = 3
## Of the description that these scripts read.
const VERSION: int = 1

@export var motion: Motion
@export var tree: AnimationTree
@export var skeleton: Skeleton3D

var _animal: Animal
var _rig: Rig
var _events: Events
var _values: Values
var _gaits: Gaits
var _stance: Stance
var _actions: Array[Actions] = []
var _layers: Array[Layer] = []
## Each is the path of one of the tree's parameters, and the input that it follows.
var _inputs: Array[Array] = []
## The clips that the tree plays by itself, and that have markers or an end.
var _players: Array[Dictionary] = []
## Seconds by which the tree is behind.
var _unplayed: float = 0.0
var _down: Array[bool] = [true, true, true, true]
## For each of `_players`: its phase in the last tick.
var _phases: PackedFloat64Array = []
## Signals are sent once the tick is over, so that whatever they call finds the animal in order.
var _signals: Array[Callable] = []


func _ready() -> void:
	_animal = get_parent()
	if _animal.description.data["version"] != VERSION:
		push_error("%s and Footfall's scripts are from different versions. Export it again." % _animal.name)
		set_physics_process(false)
		return
	_rig = _animal.rig
	_rig.set_up(_animal.description.data, _animal.description.cache, skeleton, _animal.variation)
	motion.set_up(_animal)
	tree.callback_mode_process = AnimationMixer.ANIMATION_CALLBACK_MODE_PROCESS_MANUAL
	skeleton.modifier_callback_mode_process = Skeleton3D.MODIFIER_CALLBACK_MODE_PROCESS_PHYSICS
	# The editor saves the pose that it showed, which may be of an earlier export's bones.
	skeleton.reset_bone_poses()
	skeleton.skeleton_updated.connect(_on_skeleton_updated)
	_events = Events.new(_rig.data["clips"])
	_values = Values.new(_rig)
	_gaits = Gaits.new(_rig, tree, _events)
	if _rig.data["stance"]:
		_stance = Stance.new(_rig, tree, _gaits, _events)
	else:
		_rig.stand_share = 0.0
		_rig.leaving = 0.0
		_rig.stands = false
	for facts: Dictionary in _rig.data["actions"]:
		var layer: Actions = Actions.new(facts, _rig, tree, _events)
		layer.held.connect(_queue.bind(&"action_held"))
		layer.finished.connect(_queue.bind(&"action_finished"))
		_actions.append(layer)
	for facts: Dictionary in _rig.data["weights"]:
		_layers.append(Layer.new(facts, _rig, tree))
	for binding: Array in _rig.data["inputs"]:
		_inputs.append([binding[0], Rig.input(binding[1])])
	for player: Dictionary in _rig.data["players"]:
		var clip: Dictionary = _rig.data["clips"][player["clip"]]
		var phase: float = _rig.spread if clip["loops"] else 0.0
		tree.set(player["seek_path"], phase * clip["seconds"])
		if not (clip["loops"] and clip["events"].is_empty()):
			_players.append(player.merged({"weight": Rig.input(player["weight"])}, true))
			_phases.append(phase)
	for child: Node in skeleton.get_children():
		if child is Modifier:
			(child as Modifier).set_up(_rig, motion.ground)
	_values.advance(0.0)
	_gaits.advance(0.0)
	_pose(0.0)


func _physics_process(delta: float) -> void:
	if delta <= 0.0:
		return
	var rig: Rig = _rig
	_hear_feet()
	motion.advance(delta)
	var turn: int = rig.tick + rig.number
	if turn % TICKS_A_LOOK == 0:
		rig.is_detailed = _is_watched()
	_events.time += delta
	_values.advance(delta)
	if _stance:
		_stance.advance(delta)
	var stand_share: float = rig.stand_share
	if stand_share < 1.0:
		_gaits.advance(delta)
	if stand_share > 0.0:
		for leg: Leg in rig.legs:
			leg.clip_contact = lerpf(leg.clip_contact, 1.0, stand_share)
	if rig.asked or rig.performing:
		_act(delta)
	rig.move_asked = 0
	_unplayed += delta
	if rig.is_detailed or turn % TICKS_A_FAR_POSE == 0:
		_pose(delta)
	rig.delta = delta
	rig.has_goals = false
	rig.tilt = Basis.IDENTITY
	if _signals or _events.fired:
		_send_signals()


func _pose(delta: float) -> void:
	for layer: Layer in _layers:
		layer.drive_tree()
	for binding: Array in _inputs:
		tree.set(binding[0], _rig.value(binding[1]))
	_gaits.drive_tree(_unplayed > delta or not tree.is_active())
	if tree.is_active():
		tree.advance(_unplayed)
	_unplayed = 0.0
	if _players:
		_hear_players()


func _act(delta: float) -> void:
	var rig: Rig = _rig
	rig.is_held = false
	rig.action_share = 0.0
	rig.resting = 0.0
	rig.performing.clear()
	for layer: Actions in _actions:
		layer.advance(delta)
	rig.asked.clear()


## The landings of the last tick, once the modifiers have had their say.
func _hear_feet() -> void:
	var rig: Rig = _rig
	var legs: Array[Leg] = rig.legs
	var has_goals: bool = rig.has_goals
	for at: int in 4:
		var leg: Leg = legs[at]
		if ((leg.contact if has_goals else leg.clip_contact) > (LIFTED if _down[at] else LANDED)) == _down[at]:
			continue
		_down[at] = not _down[at]
		if _down[at] and not rig.is_airborne:
			var toe: Vector3 = leg.place if has_goals else leg.gait_toe.lerp(leg.home, rig.stand_share)
			toe.y = leg.ground if has_goals else rig.gradient.dot(toe)
			_signals.append(_animal.emit_signal.bind(&"footfall", leg.title, skeleton.to_global(toe)))


## The markers of clips that the tree plays by itself. One that does not loop waits at its start while it is unseen.
func _hear_players() -> void:
	for at: int in _phases.size():
		var player: Dictionary = _players[at]
		var clip: Dictionary = _rig.data["clips"][player["clip"]]
		var phase: float = tree.get(player["position_path"]) / clip["seconds"]
		var played: float = wrapf(phase - _phases[at], -0.5, 0.5) if clip["loops"] else phase - _phases[at]
		if _rig.value(player["weight"]) <= 0.0:
			if not clip["loops"]:
				tree.set(player["seek_path"], 0.0)
				phase = 0.0
		elif played > 0.0 and _rig.resting < 1.0:
			_events.play(player["clip"], _phases[at], _phases[at] + played)
		_phases[at] = phase


func _queue(action: String, which: StringName) -> void:
	_signals.append(_animal.emit_signal.bind(which, action))


func _send_signals() -> void:
	for event_name: String in _events.fired:
		_animal.event.emit(event_name)
	_events.fired.clear()
	for send: Callable in _signals:
		send.call()
	_signals.clear()


## With no camera there is no telling, and all the work is done.
func _is_watched() -> bool:
	var camera: Camera3D = get_viewport().get_camera_3d()
	if camera == null:
		return true
	var here: Vector3 = _animal.global_position
	if _animal.detail_distance > 0.0 and camera.global_position.distance_to(here) > _animal.detail_distance:
		return false
	if not _animal.skips_unseen:
		return true
	var radius: float = 2.0 * (_rig.body_length + _rig.hip_height) * _rig.size
	for plane: Plane in camera.get_frustum():
		if plane.distance_to(here) > radius:
			return false
	return _animal.is_visible_in_tree()


func _on_skeleton_updated() -> void:
	_rig.delta = 0.0
	_rig.travel = Transform3D.IDENTITY
	_rig.travel_yaw = 0.0
