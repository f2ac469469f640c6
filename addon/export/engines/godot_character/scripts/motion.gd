# SPDX-License-Identifier: MIT
extends Node
## Moves the animal's body by its orders, or measures how the game has moved it; and stands the model on the ground.
##
## What runs in every tick calls Godot's getters and setters, which is quicker than using the properties.

const Animal := preload("footfall_animal.gd")
const Ground := preload("ground.gd")
const OpenGround := preload("open_ground.gd")
const Rig := preload("rig.gd")
const Steering := preload("steering.gd")

## In beats: the lag with which the motion of a body that the game moves is followed, and how long it must have
## stood still to count as stopped. Such a body may move in only some ticks.
const FOLLOWING_LAG: float = 0.15
const STOPPED_AFTER: float = 0.25
## A body that goes further than this many body lengths in a tick, besides twice its speed, was put there.
const LEAP: float = 1.0
## It stops at a wall that leaves it less than this share of its speed, and turns along any other.
const GLANCING: float = 0.5
const FASTEST_FALL: float = 50.0

@export var model: Node3D
## The shape round the body, which is tilted with the ground.
@export var hull: CollisionShape3D
## In units of gravity, like the next two.
@export_range(0.01, 2, 0.01, "or_greater") var acceleration: float = 0.25
@export_range(0.01, 2, 0.01, "or_greater") var braking: float = 0.3
## The most sideways acceleration, which widens fast turns.
@export_range(0.01, 2, 0.01, "or_greater") var cornering: float = 0.6
## The tightest turn, in body lengths.
@export_range(0.1, 10, 0.01, "or_greater") var turn_radius: float = 2.0
## Radians a second at which it turns on the spot. With 0 it creeps forward to turn.
@export_range(0, 5, 0.01, "or_greater") var pivot_rate: float = 0.0
## The most metres a second at which it backs up.
@export_range(0, 5, 0.01, "or_greater") var back_speed: float = 0.0
## 1 falls with the gravity that the animal's gaits were made for.
@export_range(0, 4, 0.01, "or_greater") var gravity_scale: float = 1.0
## Follow still ground with one ray while nothing is near. Switch it off if your script reads the body's slide
## collisions or its real velocity in every tick.
@export var takes_shortcuts: bool = true
@export_storage var creep: float = 0.25
@export_storage var wheel_radius: float = 0.8

var ground: Ground

var _body: Animal
var _rig: Rig
var _steering: Steering
var _open: OpenGround
var _before: Transform3D
var _frame: Transform3D
var _is_new: bool = true
var _still_for: float = 0.0
## 1 or -1 while a wall stops it from going forward or backward.
var _blocked: float = 0.0
var _hull_tilt: Vector2 = Vector2.ZERO


func _enter_tree() -> void:
	_is_new = true


func set_up(body: Animal) -> void:
	_body = body
	_rig = body.rig
	_steering = Steering.new(_rig)
	_steering.creep = creep
	_steering.wheel_radius = wheel_radius
	_open = OpenGround.new(_rig, body, hull)
	ground = Ground.new(_rig, body)


func advance(delta: float) -> void:
	var rig: Rig = _rig
	_steering.acceleration = acceleration
	_steering.braking = braking
	_steering.cornering = cornering
	_steering.turn_radius = turn_radius
	_steering.pivot_rate = pivot_rate
	_steering.back_speed = back_speed
	var now: Transform3D = _body.get_global_transform()
	var size: float = now.basis.y.length()
	rig.size = size
	var farthest: float = size * (LEAP * rig.body_length + 2.0 * absf(rig.speed) * delta)
	_is_new = _is_new or now.origin.distance_to(_before.origin) > farthest
	var moves_itself: bool = _body.moves_itself
	var turn: float = 0.0
	if moves_itself:
		turn = _drive(now.basis.z, delta)
		now = _body.get_global_transform()
	var carried: Vector3 = _body.get_platform_velocity() * delta
	var moved: Vector3 = Vector3.ZERO if _is_new else now.origin - _before.origin - carried
	if not (moves_itself or _is_new):
		turn = _follow(moved * now.basis / (size * size), _before.basis.z * now.basis, delta)
	_steering.pose(turn, delta)
	rig.is_airborne = not _body.is_on_floor() and absf(_body.velocity.y) > 0.3 * rig.unit_speed * size
	ground.follow(moved, carried.y, delta, _is_new)
	var place: Vector3 = model.get_position()
	place.y = (ground.height - now.origin.y) / size
	model.set_position(place)
	_tilt_hull()
	var frame: Transform3D = rig.skeleton.get_global_transform()
	var travel: Transform3D = Transform3D.IDENTITY if _is_new else frame.affine_inverse() * _frame.translated(carried)
	var faced: Vector3 = travel.basis.z
	rig.travel = travel
	rig.travel_yaw = atan2(faced.x, faced.z)
	rig.tick += 2 if _is_new else 1
	ground.place(frame)
	_frame = frame
	_before = now
	_is_new = false


## `forward` is the body's Z axis. Returns the turn that it steered by.
func _drive(forward: Vector3, delta: float) -> float:
	var rig: Rig = _rig
	var turn: float = 0.0 if rig.is_held else rig.ordered_turn
	rig.wanted_speed = 0.0 if rig.is_held else rig.ordered_speed / rig.size
	if _blocked != 0.0:
		if signf(rig.wanted_speed) == _blocked and _faces_wall():
			rig.wanted_speed = 0.0
		else:
			_blocked = 0.0
	_steering.steer(turn, delta)
	var turned: float = rig.turn_rate * delta
	# Speed is along the slope, so that a stride is as long there as on the level.
	var level: Vector3 = forward.rotated(Vector3.UP, turned / 2.0) * (rig.speed * cos(rig.slope_pitch))
	var climb: float = _body.get_velocity().y
	if not _body.is_on_floor():
		climb = maxf(climb - rig.gravity * gravity_scale * rig.size * delta, -FASTEST_FALL * rig.size)
	if turned != 0.0:
		var angles: Vector3 = _body.get_rotation()
		angles.y = wrapf(angles.y + turned, -PI, PI)
		_body.set_rotation(angles)
	_body.set_velocity(Vector3(level.x, climb, level.z))
	if _is_new:
		_open.restart()
	elif takes_shortcuts and _open.moved(Vector3(level.x, 0.0, level.z) * delta):
		return turn
	_body.move_and_slide()
	if _body.is_on_wall() and rig.speed != 0.0:
		_meet_wall(level * delta)
	return turn


func _meet_wall(meant: Vector3) -> void:
	var gone: Vector3 = _body.get_position_delta() * Vector3(1.0, 0.0, 1.0)
	if gone.length() < GLANCING * meant.length():
		_blocked = signf(_rig.speed)
		_rig.speed = 0.0
	else:
		var share: float = minf(2.0 * gone.length() / (_rig.body_length * _rig.size), 1.0)
		_body.rotation.y += meant.signed_angle_to(gone, Vector3.UP) * share


func _faces_wall() -> bool:
	var met: KinematicCollision3D = KinematicCollision3D.new()
	var step: Vector3 = _body.global_basis.z * (0.1 * _rig.body_length * _blocked)
	if not _body.test_move(_body.global_transform, step, met, _body.safe_margin):
		return false
	return met.get_angle() > _body.floor_max_angle and met.get_normal().dot(step.normalized()) < -GLANCING


## `moved` and `faced`, the way that the body pointed a tick ago, are in its own space. Returns the turn.
func _follow(moved: Vector3, faced: Vector3, delta: float) -> float:
	var rig: Rig = _rig
	var speed: float = Vector2(moved.x, moved.z / cos(rig.slope_pitch)).length() / delta
	speed *= -1.0 if moved.z < -0.5 * absf(moved.x) else 1.0
	var rate: float = -atan2(faced.x, faced.z) / delta
	var kept: float = exp(-delta / (FOLLOWING_LAG * rig.beat))
	_still_for = _still_for + delta if absf(speed) < 0.005 * rig.unit_speed else 0.0
	rig.speed = lerpf(speed, rig.speed, kept)
	if _still_for > STOPPED_AFTER * rig.beat or (_still_for > 0.0 and absf(rig.speed) < 0.005 * rig.unit_speed):
		rig.speed = 0.0
	rig.turn_rate = lerpf(rate, rig.turn_rate, kept)
	if maxf(absf(rate), absf(rig.turn_rate)) < Steering.STILL:
		rig.turn_rate = 0.0
	if absf(rig.speed) > 0.1 * rig.unit_speed and rig.wanted_speed == 0.0:
		rig.move_asked = 1
	rig.wanted_speed = rig.speed if absf(rig.speed) > 0.1 * rig.unit_speed else 0.0
	return _steering.implied_turn()


func _tilt_hull() -> void:
	var tilt: Vector2 = Vector2(-_rig.slope_pitch, _rig.slope_roll)
	# Moving a shape costs the physics server far more than this check.
	if hull and tilt.distance_to(_hull_tilt) > 0.03:
		_hull_tilt = tilt
		hull.rotation = Vector3(tilt.x, 0.0, tilt.y)
