# SPDX-License-Identifier: MIT
extends RefCounted
## One layer of actions, each played once, held at its end, or entered, looped and left as a posture.
##
## One plays at a time, and the last that is asked for meanwhile follows it.

signal held(action: String)
signal finished(action: String)

enum Stage { ENTERING, STAYING, LEAVING }

const Events := preload("events.gd")
const Leg := preload("leg.gd")
const Rig := preload("rig.gd")

const STAND: String = "stand"
const CLIP_OF_STAGE: Array[String] = ["clip", "loop", "leave"]

var _rig: Rig
var _tree: AnimationTree
var _events: Events
var _facts: Dictionary
# Variants, or empty.
var _playing: Dictionary = {}
var _next: Dictionary = {}
## The variant of each action that played last.
var _last: Dictionary = {}
var _stage: Stage = Stage.ENTERING
var _clip: String = ""
var _phase: float = 0.0
var _is_from_standing: bool = true
var _is_told_to_move: bool = false
var _is_told_to_stand: bool = false
## Seconds for which a hold has faded.
var _released: float = 0.0


func _init(facts: Dictionary, rig: Rig, tree: AnimationTree, events: Events) -> void:
	_facts = facts
	_rig = rig
	_tree = tree
	_events = events


func advance(delta: float) -> void:
	var rig: Rig = _rig
	for action: String in rig.asked:
		_listen(action)
	if not _playing.is_empty():
		_go_on(delta)
	elif not _next.is_empty():
		if not _next["standing"] or (rig.stood > 0.0 and (rig.is_settled or rig.stood >= _facts["settle"])):
			_begin(true)
	if not _playing.is_empty():
		_play(delta)
	for variant: Dictionary in [_playing, _next]:
		if not variant.is_empty():
			rig.is_held = rig.is_held or variant["standing"]
			rig.performing.append(variant["action"])


func _listen(action: String) -> void:
	var variants: Array = _facts["variants"].filter(
		func(row: Dictionary) -> bool: return row["action"] == action and row["after"].is_empty()
	)
	if variants.is_empty():
		if action == STAND:
			_is_told_to_stand = true
			if _next.get("stays"):
				_next = {}
	elif _playing.get("action") == action and _playing["loop"] and _stage != Stage.LEAVING:
		_next = {}
		_is_told_to_move = false
		_is_told_to_stand = false
	else:
		if variants.size() > 1:
			variants.erase(_last.get(action))
		var chances: Array = variants.map(func(row: Dictionary) -> float: return row["chance"])
		_next = variants[_rig.random.rand_weighted(PackedFloat32Array(chances))]


func _begin(is_from_standing: bool) -> void:
	_playing = _next
	_next = {}
	_last[_playing["action"]] = _playing
	_is_from_standing = is_from_standing
	_is_told_to_move = false
	_is_told_to_stand = false
	_released = 0.0
	_enter(Stage.ENTERING)


func _enter(stage: Stage) -> void:
	_stage = stage
	var clip: String = _playing[CLIP_OF_STAGE[stage]]
	if not clip.is_empty():
		_clip = clip
		_phase = 0.0
		_tree.set(_facts["request_path"], _facts["inputs"][clip])


func _go_on(delta: float) -> void:
	var action: String = _playing["action"]
	if _rig.move_asked != 0:
		_is_told_to_move = _rig.move_asked > 0
	if _playing["stays"] and _stage == Stage.ENTERING and _phase >= 1.0:
		_enter(Stage.STAYING)
		held.emit(action)
	if _stage == Stage.STAYING and (_is_told_to_move or _is_told_to_stand or not _next.is_empty() or _released > 0.0):
		for row: Dictionary in _facts["variants"]:
			if row["after"] == action and row["action"] == _next.get("action") and _released == 0.0:
				_next = row
				_begin(false)
				finished.emit(action)
				return
		if _playing["leave"]:
			_enter(Stage.LEAVING)
		else:
			_released += delta
	if _released > _facts["fade_out"] if _stage == Stage.STAYING else _phase >= 1.0:
		_playing = {}
		_tree.set(_facts["share_path"], 0.0)
		# The next action then fades in from no pose of this one.
		_tree.set(_facts["request_path"], _facts["inputs"][""])
		finished.emit(action)


func _play(delta: float) -> void:
	var clip: Dictionary = _rig.data["clips"][_clip]
	var phase: float = _phase + delta / clip["seconds"]
	var loops: bool = _stage == Stage.STAYING and not _playing["loop"].is_empty()
	if loops or _phase < 1.0:
		_events.play(_clip, _phase, phase if loops else minf(phase, 1.0))
	_phase = fposmod(phase, 1.0) if loops else minf(phase, 1.0)
	var share: float = _share(clip["seconds"])
	_tree.set(_facts["share_path"], share)
	if not _facts["moves_feet"]:
		return
	_rig.action_share = maxf(_rig.action_share, share)
	if _playing["stays"] and _playing["standing"]:
		_rig.resting = maxf(_rig.resting, share)
	for at: int in 4:
		var is_down: bool = false
		for span: Array in clip["contacts"][at]:
			is_down = is_down or (_phase >= span[0] and _phase <= span[1]) or (loops and _phase + 1.0 <= span[1])
		var leg: Leg = _rig.legs[at]
		leg.clip_contact = lerpf(leg.clip_contact, float(is_down), share)


## How much of the action shows. Fades that are longer than the clip shrink to fit it.
func _share(seconds: float) -> float:
	var fade_in: float = _facts["fade_in"] if _stage == Stage.ENTERING and _is_from_standing else 0.0
	var fade_out: float = _facts["fade_out"]
	var falls: bool = _stage == Stage.LEAVING or not _playing["stays"]
	var length: float = maxf(seconds, fade_in + (fade_out if falls else 0.0))
	var rising: float = _phase * length / fade_in if fade_in > 0.0 else 1.0
	var left: float = (1.0 - _phase) * length if falls else fade_out - _released
	return smoothstep(0.0, 1.0, minf(rising, left / fade_out if fade_out > 0.0 else 1.0))
