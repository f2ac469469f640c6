# SPDX-License-Identifier: MIT
extends RefCounted
## Chooses the cycle to play: a gait, its other lead, the backward gait or a turn on the spot. It plays that at the
## rate that keeps the feet planted, and enters it where its feet best match those on show.

const Events := preload("events.gd")
const Leg := preload("leg.gd")
const Rig := preload("rig.gd")

## The sideways acceleration, in units of gravity, from which a turn calls for the inside lead.
const LEAD_CHANGE: float = 0.08
## The stride with which it moves off, as a share of the clip's; and the half-life of a change of stride, in strides.
const FIRST_STRIDE: float = 0.65
const STRIDE_HALF_LIFE: float = 0.3


class Cycle:
	var clip: String
	var seconds: float
	## Metres a second, or radians for a turn on the spot.
	var speed: float
	## Its dot product with the speed and the turn rate is what the feet must match.
	var drive: Vector2
	var toes: PackedVector3Array
	var steps: PackedVector3Array
	var grounded_toes: PackedVector3Array
	var grounded_steps: PackedVector3Array
	var has_events: bool
	var rate_path: StringName
	var seek_path: StringName
	var grounding_path: StringName
	var phase: float = 0.0
	var rate: float = 0.0
	var scale: float = 1.0
	var must_seek: bool = true

	## Ease the stride towards the one that suits the motion. `warp` is as in `_warp`.
	func fit_stride(motion: Vector2, warp: Vector3, delta: float) -> void:
		var ratio: float = drive.dot(motion) / speed
		if ratio > 0.0:
			var stride: float = clampf(ratio / clampf(sqrt(ratio), 1.0 - warp.x, 1.0 + warp.x), warp.y, warp.z)
			scale = lerpf(stride, scale, 0.5 ** (ratio * delta / (seconds * scale * STRIDE_HALF_LIFE)))


var _rig: Rig
var _tree: AnimationTree
var _events: Events
var _facts: Dictionary
var _cycles: Array[Cycle] = []
## The cycles that travel. A turn on the spot keeps its stride.
var _striding: Array[Cycle] = []
var _by_lead: Array
var _speed: Variant
var _turn_rate: Variant
var _grounded: Variant
var _thresholds: PackedFloat64Array
var _hysteresis: float
## The stride warp's range of rates, shortest stride and longest stride.
var _warp: Vector3
var _gait: int = 0
var _side: int = 0
var _current: int = 0
var _previous: int = 0
## What is left of the blend from the previous cycle, from 1 to 0; and the share of that cycle on show.
var _fading: float = 0.0
var _old_share: float = 0.0
var _haste: float = 0.0
var _grounding: float = 0.0


func _init(rig: Rig, tree: AnimationTree, events: Events) -> void:
	_rig = rig
	_tree = tree
	_events = events
	_facts = rig.data["gaits"]
	_by_lead = _facts["by_lead"]
	_speed = Rig.input(_facts["speed"])
	_turn_rate = Rig.input(_facts["turn_rate"])
	_grounded = Rig.input(_facts["grounding"])
	_thresholds = PackedFloat64Array(_facts["thresholds"])
	_hysteresis = _facts["hysteresis"]
	_warp = Vector3(_facts["rate_range"], _facts["shortest"], _facts["longest"])
	for facts: Dictionary in _facts["cycles"]:
		var cycle: Cycle = Cycle.new()
		for key: String in facts:
			cycle.set(key, facts[key])
		cycle.drive = Vector2(facts["by_speed"], facts["by_turn"])
		cycle.seconds = rig.data["clips"][cycle.clip]["seconds"]
		cycle.has_events = not rig.data["clips"][cycle.clip]["events"].is_empty()
		cycle.phase = facts["squarest"][0]
		_cycles.append(cycle)
		if cycle.drive.x != 0.0:
			_striding.append(cycle)
	rig.gait = rig.data["clips"][_cycles[0].clip]["animation"]


## Cut to the squarest phase of the cycle that is wanted. For an animal whose gait is not on show.
func rewind() -> void:
	var motion: Vector2 = _motion()
	_gait = _wanted_gait(motion.x)
	_switch(_wanted_cycle(_gait, motion))
	_fading = 0.0
	_old_share = 0.0
	for at: int in _cycles.size():
		_cycles[at].phase = _facts["cycles"][at]["squarest"][_rig.number % 2]
		_cycles[at].must_seek = true
	for cycle: Cycle in _striding:
		cycle.scale = FIRST_STRIDE
	_cycles[_current].scale = FIRST_STRIDE


## Play faster by the share `haste` in this tick. Returns the strides that this makes.
func hurry(haste: float, delta: float) -> float:
	var cycle: Cycle = _cycles[_current]
	_haste = haste
	return maxf(cycle.drive.dot(_motion()), 0.0) * delta * (1.0 + haste) / (cycle.speed * cycle.seconds)


func advance(delta: float) -> void:
	var motion: Vector2 = _motion()
	var gait: int = _wanted_gait(motion.x)
	var wanted: int = _wanted_cycle(gait, motion)
	if wanted != _current and _fading == 0.0:
		var entries: Array = _facts["cycles"][_current]["entries"][wanted]
		var step: int = roundi(_cycles[_current].phase * entries.size()) % entries.size()
		_cycles[wanted].phase = float(entries[step]) / entries.size()
		_gait = gait
		_fading = 1.0
		_switch(wanted)
	# As in the tree's transition, the weight is taken before the time passes.
	_old_share = smoothstep(0.0, 1.0, _fading)
	_grounding = clampf(_rig.value(_grounded), 0.0, 1.0)
	var current: Cycle = _cycles[_current]
	_play(current, motion, delta)
	if current.drive.x == 0.0:
		current.scale = 1.0
	if _fading > 0.0:
		_play(_cycles[_previous], motion, delta)
	for cycle: Cycle in _striding:
		cycle.fit_stride(motion, _warp, delta)
	if _fading > 0.0:
		_fading = maxf(_fading - delta / _facts["blend"], 0.0)
	_haste = 0.0
	_rig.stretch = lerpf(current.scale, _cycles[_previous].scale, _old_share) - 1.0
	if _old_share + _grounding == 0.0:
		_add_feet(current.toes, current.steps, current.phase, 1.0, 0.0)
	else:
		_read_feet(_grounding)


## Set the tree's parameters. If it has missed ticks, it is also told the phases.
func drive_tree(has_missed: bool) -> void:
	for old: int in 2 if _old_share > 0.0 else 1:
		var cycle: Cycle = _cycles[_previous if old else _current]
		_tree.set(cycle.rate_path, cycle.rate)
		if cycle.grounding_path:
			_tree.set(cycle.grounding_path, _grounding)
		if cycle.must_seek or has_missed:
			cycle.must_seek = false
			_tree.set(cycle.seek_path, cycle.phase * cycle.seconds)


func _motion() -> Vector2:
	return Vector2(_rig.value(_speed), _rig.value(_turn_rate))


func _wanted_gait(speed: float) -> int:
	var gait: int = _gait
	while gait < _thresholds.size() and speed > _thresholds[gait] * (1.0 + _hysteresis):
		gait += 1
	while gait > 0 and speed <= _thresholds[gait - 1] * (1.0 - _hysteresis):
		gait -= 1
	return gait


## A lead, a turn on the spot and the backward gait are kept until another is called for.
func _wanted_cycle(gait: int, motion: Vector2) -> int:
	if absf(motion.x * motion.y) > LEAD_CHANGE * _rig.gravity:
		_side = 1 if motion.y > 0.0 else 2
	var forward: int = _by_lead[gait][_side]
	if motion.x > 0.0:
		return forward
	var drive: Vector2 = Vector2.LEFT if motion.x < 0.0 else Vector2(0.0, signf(motion.y))
	for at: int in _cycles.size():
		if _cycles[at].drive == drive:
			return at
	return _current if motion.x == 0.0 and _cycles[_current].drive.x < 1.0 else forward


func _switch(cycle: int) -> void:
	if cycle != _current:
		_previous = _current
		_current = cycle
		_cycles[cycle].must_seek = true
		_rig.gait = _rig.data["clips"][_cycles[cycle].clip]["animation"]
		_tree.set(_facts["request_path"], _facts["cycles"][cycle]["input"])


func _play(cycle: Cycle, motion: Vector2, delta: float) -> void:
	var rate: float = maxf(cycle.drive.dot(motion), 0.0) / cycle.speed * (1.0 / cycle.scale + _haste)
	var phase: float = cycle.phase + rate * delta / cycle.seconds
	if cycle.has_events and rate > 0.0:
		_events.play(cycle.clip, cycle.phase, phase, 0.5 * cycle.seconds / rate)
	cycle.phase = fposmod(phase, 1.0)
	cycle.rate = rate


func _read_feet(grounding: float) -> void:
	var total: float = 0.0
	for old: int in 2 if _old_share > 0.0 else 1:
		var cycle: Cycle = _cycles[_previous if old else _current]
		var share: float = _old_share if old else 1.0 - _old_share
		if grounding < 1.0:
			total = _add_feet(cycle.toes, cycle.steps, cycle.phase, share * (1.0 - grounding), total)
		if grounding > 0.0:
			total = _add_feet(cycle.grounded_toes, cycle.grounded_steps, cycle.phase, share * grounding, total)


## Blend one clip's feet into those of the weight `total`, and return the new total.
func _add_feet(toes: PackedVector3Array, steps: PackedVector3Array, phase: float, weight: float, total: float) -> float:
	if weight <= 0.0:
		return total
	var frame: float = minf(phase, 0.999999) * ((toes.size() >> 2) - 1)
	var at: int = 4 * int(frame)
	var share: float = weight / (total + weight)
	frame -= floorf(frame)
	for leg: Leg in _rig.legs:
		var step: Vector3 = steps[at].lerp(steps[at + 4], frame)
		var toe: Vector3 = toes[at].lerp(toes[at + 4], frame)
		if total > 0.0:
			var ahead: Vector3 = leg.clip_ahead
			step = Vector3(ahead.x, leg.clip_contact, ahead.z).lerp(step, share)
			toe = leg.gait_toe.lerp(toe, share)
		leg.gait_toe = toe
		leg.clip_ahead = Vector3(step.x, 0.0, step.z)
		leg.clip_contact = step.y
		at += 1
	return total + weight
