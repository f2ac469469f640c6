# SPDX-License-Identifier: MIT
extends RefCounted
## Speeding up, braking and steering within the animal's limits, and the posture that goes with them.

const Rig := preload("rig.gd")

# Times are in beats, and speeds in the rig's `unit_speed`.
const STEERING_LAG: float = 0.8
const LOOK_LAG: float = 0.2
const LEAN_LAG: float = 0.3
const SURGE_LAG: float = 0.35
const SUPPLE_FROM: float = 0.3
const EARNEST: float = 0.7
const LEAST_EFFORT: float = 0.55
const CREEPING_RADIUS: float = 0.6
const WHEEL_GRIP: float = 0.6
## Radians a second under which a turn that is dying away is over.
const STILL: float = 0.02
const LOOK: float = deg_to_rad(42.0)
const MOST_BEND: float = deg_to_rad(60.0)
const MOST_LEAN: float = deg_to_rad(40.0)

# See the node Motion.
var acceleration: float
var braking: float
var cornering: float
var turn_radius: float
var creep: float
var pivot_rate: float
var back_speed: float
var wheel_radius: float

var _rig: Rig
var _gravity: float
var _body_length: float
var _beat: float
var _unit_speed: float
var _glance: float = 0.0
var _thrust: float = 0.0
var _speed: float = 0.0


func _init(rig: Rig) -> void:
	_rig = rig
	_gravity = rig.gravity
	_body_length = rig.body_length
	_beat = rig.beat
	_unit_speed = rig.unit_speed


## Bring the rig's speed and turn rate towards its `wanted_speed`, and `turn` from 1 to -1.
func steer(turn: float, delta: float) -> void:
	var rig: Rig = _rig
	var grip: float = cornering * _gravity
	var radius: float = turn_radius * _body_length
	var wanted: float = maxf(rig.wanted_speed, -back_speed)
	var creeping: float = 0.0 if pivot_rate > 0.0 else creep * _unit_speed
	var stays: bool = rig.wanted_speed == 0.0
	if stays and turn != 0.0:
		wanted = creeping
	var before: float = rig.speed
	var speed: float = clampf(wanted, before - braking * _gravity * delta, before + acceleration * _gravity * delta)
	var pace: float = absf(speed)
	var lag: float = STEERING_LAG * _beat
	var rate: float = 0.0
	if pace > 0.0:
		var most: float = minf(pace / (radius * (CREEPING_RADIUS if stays and pace <= creeping else 1.0)), grip / pace)
		rate = lerpf(rig.turn_rate, turn * most, minf(delta / lag, 1.0))
		# One that moves off out of a turn on the spot eases into its wider turn.
		var wheeling: float = sqrt(WHEEL_GRIP * grip * minf(wheel_radius * _body_length, radius))
		if not (pace > absf(before) and pace < wheeling):
			rate = clampf(rate, -most, most)
		if turn == 0.0 and absf(rate) <= STILL:
			rate = 0.0
	elif pivot_rate > 0.0:
		rate = move_toward(rig.turn_rate, turn * pivot_rate, pivot_rate / lag * delta)
	rig.speed = speed
	rig.turn_rate = rate


## The `turn` that would give the rig's turn rate at its speed.
func implied_turn() -> float:
	var pace: float = absf(_rig.speed)
	var most: float = pivot_rate
	if pace > 0.0:
		most = minf(pace / (turn_radius * _body_length), cornering * _gravity / pace)
	return clampf(_rig.turn_rate / maxf(most, STILL), -1.0, 1.0)


## Work out the turn of the head, the bend of the spine, the lean and the surge from the speed and the turn rate.
func pose(turn: float, delta: float) -> void:
	var rig: Rig = _rig
	var speed: float = rig.speed
	var rate: float = rig.turn_rate
	var beats: float = delta / _beat
	rig.step_speed = absf(speed) if speed != 0.0 else absf(rate) * _body_length / 2.0
	rig.stood = rig.stood + delta if speed == 0.0 and rate == 0.0 else 0.0
	if speed != _speed or rig.surge != 0.0:
		var effort: float = maxf(absf(speed), absf(rig.wanted_speed)) / (EARNEST * _unit_speed)
		var push: float = (speed - _speed) * clampf(effort, LEAST_EFFORT, 1.0) / (delta * _gravity)
		_thrust = lerpf(push, _thrust, exp(-beats / SURGE_LAG))
		rig.surge = lerpf(_thrust, rig.surge, exp(-beats / SURGE_LAG))
		if absf(rig.surge) + absf(_thrust) < 1e-3:
			rig.surge = 0.0
			_thrust = 0.0
		_speed = speed
	var sharpness: float = cornering * _gravity * turn_radius * _body_length / maxf(speed * speed, 1e-12)
	var kept: float = exp(-beats / LOOK_LAG)
	_glance = lerpf(LOOK * turn * sqrt(minf(sharpness, 1.0)), _glance, kept)
	rig.turn_angle = lerpf(_glance, rig.turn_angle, kept)
	rig.face_angle = rig.turn_angle
	var pace: float = Vector2(speed, SUPPLE_FROM * _unit_speed).length() / _body_length
	rig.bend = lerpf(clampf(rate * signf(speed) / pace, -MOST_BEND, MOST_BEND), rig.bend, exp(-2.0 * pace * delta))
	rig.lean = lerpf(clampf(atan(speed * rate / _gravity), -MOST_LEAN, MOST_LEAN), rig.lean, exp(-beats / LEAN_LAG))
