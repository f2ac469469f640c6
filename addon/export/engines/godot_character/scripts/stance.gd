# SPDX-License-Identifier: MIT
extends RefCounted
## Blends from a frozen stride into the stance and out again, and changes between the idles. Settle steps the feet.

const Events := preload("events.gd")
const Gaits := preload("gaits.gd")
const Leg := preload("leg.gd")
const Rig := preload("rig.gd")

## How many times as quickly it settles while an action waits.
const URGENCY: float = 2.0
## The first steps are short, so the gait plays faster at first. That dies away over this many strides.
const HASTY_STRIDES: float = 0.8
## In beats: the least time for which an idle plays.
const SHORTEST: float = 10.0

var _rig: Rig
var _tree: AnimationTree
var _gaits: Gaits
var _events: Events
var _facts: Dictionary
var _speed: Variant
var _stood: float = 0.0
var _share: float = 1.0
var _idle: int = 0
var _phase: float
## Seconds to the next change of idle.
var _spell: float


func _init(rig: Rig, tree: AnimationTree, gaits: Gaits, events: Events) -> void:
	_rig = rig
	_tree = tree
	_gaits = gaits
	_events = events
	_facts = rig.data["stance"]
	_speed = Rig.input(_facts["speed"])
	_phase = rig.spread
	_spell = _facts["every"] * (0.5 + rig.random.randf())
	_tree.set(_facts["seek_path"], _phase * _seconds())
	_take_homes()


func advance(delta: float) -> void:
	var rig: Rig = _rig
	var is_still: bool = rig.value(_speed) == 0.0
	if not is_still and _share + rig.leaving == 0.0:
		_stood = 0.0
		rig.is_settled = false
		return
	_stood = _stood + delta if is_still else 0.0
	rig.stands = is_still and (rig.stands or rig.is_held or _stood > _facts["wait"])
	if rig.stands:
		rig.leaving = 1.0
		_share = minf(_share + delta * (URGENCY if rig.is_held else 1.0) / _facts["rise"], 1.0)
	elif not is_still:
		if _share == 1.0:
			_gaits.rewind()
		rig.leaving = maxf(rig.leaving - _gaits.hurry(rig.leaving, delta) / (HASTY_STRIDES + rig.spread), 0.0)
		_share = maxf(_share - delta / _facts["leave"], 0.0)
	# Settle knows better, if it is at work.
	rig.is_settled = rig.stands and (rig.is_settled or _share == 1.0 and not rig.has_goals)
	rig.stand_share = smoothstep(0.0, 1.0, _share)
	_tree.set(_facts["share_path"], rig.stand_share)
	if _share > 0.0:
		_play_idle(delta)
	else:
		# Every stop begins with the first idle.
		if _idle > 0:
			_change_idle()
		_spell = maxf(_spell, _facts["every"] / 2.0)


func _play_idle(delta: float) -> void:
	var idles: Array = _facts["idles"]
	_spell -= 0.0 if _rig.is_held else delta
	if _spell < 0.0 and idles.size() > 1:
		_change_idle()
	var phase: float = _phase + delta / _seconds()
	if _rig.action_share < 1.0:
		_events.play(idles[_idle]["clip"], _phase, phase)
	_phase = fposmod(phase, 1.0)


## From the first idle to one of the others, or back.
func _change_idle() -> void:
	_idle = 0 if _idle > 0 else _drawn(_facts["idles"])
	_phase = 0.0
	_spell = _facts["every"] * (0.5 + _rig.random.randf())
	if _idle > 0:
		_spell = _seconds() * ceilf(SHORTEST * _rig.beat / _seconds()) - _facts["blend"]
	_tree.set(_facts["request_path"], _facts["idles"][_idle]["input"])
	_take_homes()


func _drawn(idles: Array) -> int:
	var chances: PackedFloat32Array = []
	for idle: Dictionary in idles.slice(1):
		chances.append(idle["chance"])
	return 1 + _rig.random.rand_weighted(chances)


func _seconds() -> float:
	return _rig.data["clips"][_facts["idles"][_idle]["clip"]]["seconds"]


func _take_homes() -> void:
	for at: int in 4:
		_rig.legs[at].home = _facts["idles"][_idle]["homes"][at]
