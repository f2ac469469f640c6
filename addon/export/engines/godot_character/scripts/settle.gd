# SPDX-License-Identifier: MIT
extends "modifier.gd"
## After a stop, steps the feet into the stance. As the animal moves off, each foot joins the gait in its first swing.

## How much may be left of another foot's step when one lifts: of the diagonal one's, and of the others'.
const CLEAR_DIAGONAL: float = 0.65
const CLEAR: float = 0.1
## The share of a step at each end in which the foot only rises or sinks, and the radians by which its toe drops.
const UPRIGHT: float = 0.16
const TOE_DROP: float = 0.55
const URGENCY: float = 2.0
## In body lengths: the furthest that a foot is left from the gait's place, and what counts as none.
const FURTHEST: float = 0.5
const JOINED: float = 1e-3
const LEVEL: Vector3 = Vector3(1.0, 0.0, 1.0)

## Seconds that a step takes.
@export_range(0.02, 2, 0.01, "or_greater", "suffix:s") var step_time: float = 0.3
## A foot that is within this many body lengths of its place takes no step.
@export_range(0.005, 0.5, 0.005) var tolerance: float = 0.06
## Of a step, in body lengths.
@export_range(0.01, 0.3, 0.005) var step_height: float = 0.07

# For each foot: its toe, how far that is from the gait's, what is left of its step, and its way to its landing.
var _places: PackedVector3Array = [Vector3.ZERO, Vector3.ZERO, Vector3.ZERO, Vector3.ZERO]
var _offsets: PackedVector3Array = _places.duplicate()
var _steps: Vector4 = Vector4.ZERO
var _ways: Vector4 = Vector4.ZERO
var _stood_before: bool = true
var _is_astray: bool = false


func _restart() -> void:
	for at: int in 4:
		var leg: Leg = rig.legs[at]
		_places[at] = leg.home * LEVEL if rig.stands else leg.place
		_offsets[at] = Vector3.ZERO
	_steps = Vector4.ZERO
	_stood_before = rig.stands


func _modify(delta: float) -> void:
	if not (_is_astray or rig.step_speed == 0.0 or rig.stand_share + rig.leaving > 0.0):
		return
	if rig.stands or _steps != Vector4.ZERO:
		_step(delta * (URGENCY if rig.is_held else 1.0))
	_is_astray = _steps != Vector4.ZERO
	for at: int in 4:
		var leg: Leg = rig.legs[at]
		if rig.stand_share < 1.0:
			_follow_gait(leg, at, delta)
		leg.place = _places[at] + (leg.stray if rig.stand_share > 0.0 else Vector3.ZERO)
		if _steps[at] > 0.0:
			var arc: float = sin(PI * _steps[at])
			leg.ankle = Transform3D(Basis(Vector3.RIGHT, TOE_DROP * arc * arc), Vector3.ZERO) * leg.ankle
			leg.lift = maxf(leg.lift, arc * step_height * rig.body_length)
			leg.contact = 0.0
			leg.ahead = leg.home * LEVEL - _places[at]
	rig.gives_way = rig.gives_way or rig.stand_share < 1.0 or not rig.is_settled
	_stood_before = rig.stands


## Lift the furthest foot that may go, and carry the lifted ones home.
func _step(delta: float) -> void:
	# An action that has begun holds the feet where they are.
	var may_lift: bool = rig.stands and not (rig.is_held and rig.is_settled)
	var is_due: bool = false
	var chosen: int = -1
	var widest: float = 0.0
	for at: int in 4 if may_lift else 0:
		var gap: float = _places[at].distance_to(rig.legs[at].home * LEVEL)
		if gap > tolerance * rig.body_length:
			is_due = true
			var is_clear: bool = _steps[at] == 0.0 and _steps[3 - at] <= CLEAR_DIAGONAL
			if is_clear and maxf(_steps[at ^ 1], _steps[at ^ 2]) <= CLEAR and gap > widest:
				widest = gap
				chosen = at
	if chosen >= 0 and delta > 0.0:
		_steps[chosen] = 1.0
	for at: int in 4:
		if _steps[at] > 0.0:
			var before: float = smoothstep(UPRIGHT, 1.0 - UPRIGHT, _steps[at])
			_steps[at] = maxf(_steps[at] - delta / step_time, 0.0)
			var covered: float = (before - smoothstep(UPRIGHT, 1.0 - UPRIGHT, _steps[at])) / maxf(before, 1e-9)
			_places[at] = _places[at].lerp(rig.legs[at].home * LEVEL, covered)
	rig.is_settled = rig.stands and not is_due and _steps == Vector4.ZERO


func _follow_gait(leg: Leg, at: int, delta: float) -> void:
	var gait: Vector3 = leg.place
	if rig.stand_share > 0.0:
		gait = Vector3(leg.gait_toe.x, 0.0, leg.gait_toe.z + (leg.gait_toe.z - leg.middle) * rig.stretch)
	var offset: Vector3 = _offsets[at]
	var way: float = leg.clip_ahead.length() * (1.0 + rig.stretch)
	var is_down: bool = leg.contact > 0.5
	if _steps[at] > 0.0 or _stood_before or (is_down and rig.leaving > 0.0):
		# A step that has begun is finished, and a hurried gait would drag its planted feet.
		offset = (rig.travel * _places[at]) * LEVEL - gait
	elif not is_down and rig.step_speed > 0.0:
		# An offset closes as the foot goes its way, and never faster.
		var gone: float = delta / (delta + step_time)
		if _ways[at] > 0.0:
			gone = maxf(_ways[at] - way, 0.0) / maxf(_ways[at], offset.length())
		offset *= 1.0 - gone
	_ways[at] = way
	if not rig.stands:
		_places[at] = gait + offset.limit_length(FURTHEST * rig.body_length)
	_offsets[at] = _places[at] - gait
	_is_astray = _is_astray or _offsets[at].length() > JOINED * rig.body_length
