# SPDX-License-Identifier: MIT
extends RefCounted
## Rays at the ground, and the smoothed plane under the animal. Other characters are not ground.

const Rig := preload("rig.gd")

## In units of `reach`: how far above and below where it is expected the ground is looked for.
const WINDOW: float = 0.75
## In body lengths ahead and behind, and in hip heights to each side: where the plane is measured.
const ALONG: float = 0.5
const ASIDE: float = 0.2
const CORNERS: PackedVector2Array = [Vector2(1, 1), Vector2(1, -1), Vector2(-1, 1), Vector2(-1, -1)]
## In beats: the lag of each of the plane's two filters.
const LAG: float = 0.35
const TICKS_A_FIT: int = 3
const STEEPEST: float = 1.2
const MOST_PASSED: int = 8

## Where the last ray hit, and the gradient there.
var hit: Vector3
var hit_gradient: Vector3
## The height of the plane in the world.
var height: float
## The animal's size as far as the ground goes, which for a low one is more than its hips' height.
var reach: float

var _rig: Rig
var _body: CharacterBody3D
var _space: PhysicsDirectSpaceState3D
var _query: PhysicsRayQueryParameters3D = PhysicsRayQueryParameters3D.new()
# The plane as fitted, after one filter and after both: its gradient in the world, with its height as Y.
var _fitted: Vector3
var _between: Vector3
var _plane: Vector3
var _frame: Transform3D
var _inverse: Transform3D
## From the middle of a ray to its top.
var _up: Vector3


func _init(rig: Rig, body: CharacterBody3D) -> void:
	_rig = rig
	_body = body
	_query.exclude = [body.get_rid()]
	reach = maxf(rig.hip_height, 0.5 * rig.body_length)


## Follow the body, which has `moved` over its floor while that rose by `raised`. If `is_new`, start afresh.
func follow(moved: Vector3, raised: float, delta: float, is_new: bool) -> void:
	var rig: Rig = _rig
	var here: Vector3 = _body.get_global_position()
	var kept: float = exp(-delta / (LAG * rig.beat))
	var most: float = WINDOW * reach * rig.size
	_up = Vector3(0.0, most, 0.0)
	_space = _body.get_world_3d().get_direct_space_state()
	_query.set_collision_mask(_body.get_collision_mask())
	if is_new:
		_fitted = Vector3.ZERO
		_fit(here, here)
		_fit(here, here)
		_between = _fitted
		_plane = _fitted
	elif rig.is_airborne:
		_fitted = Vector3(0.0, here.y, 0.0)
		_plane.y += moved.y + raised
		_between.y = _plane.y
	else:
		_fitted.y += _fitted.x * moved.x + _fitted.z * moved.z + raised
		_between.y += raised
		_plane.y += raised
		if (rig.tick + rig.number) % (TICKS_A_FIT if rig.is_detailed else 2 * TICKS_A_FIT) == 0:
			# It looks ahead by as much as the filters lag.
			_fit(here, here + Vector3(moved.x, 0.0, moved.z) * (2.0 * kept / (1.0 - kept)))
	_between = _fitted.lerp(_between, kept)
	_plane = _between.lerp(_plane, kept)
	height = clampf(_plane.y, here.y - most, here.y + most)
	var own: Vector3 = Vector3(_plane.x, 0.0, _plane.z) * _body.get_global_basis() / rig.size
	own = Vector3(own.x, 0.0, own.z) if own.length_squared() > 1e-8 else Vector3.ZERO
	var pitch: float = atan(own.z)
	rig.gradient = own
	rig.slope_pitch = pitch
	rig.slope_roll = atan(own.x * cos(pitch))


## Say where the skeleton is in this tick, for `probe`.
func place(frame: Transform3D) -> void:
	_frame = frame
	_inverse = frame.affine_inverse()


## Look for the ground under a point of the skeleton's space. The hit is in that space too.
func probe(point: Vector3) -> bool:
	point.y = _rig.gradient.dot(point)
	if not _cast(_frame * point):
		return false
	hit = _inverse * hit
	hit_gradient = hit_gradient * _frame.basis / _rig.size
	hit_gradient.y = 0.0
	return true


func _fit(here: Vector3, middle: Vector3) -> void:
	var axes: Basis = _body.get_global_basis()
	var ahead: Vector3 = axes.z * (ALONG * _rig.body_length)
	var aside: Vector3 = axes.x * (ASIDE * reach)
	var gradient: Vector3 = Vector3(_fitted.x, 0.0, _fitted.z)
	var count: int = 0
	var mean: float = 0.0
	var offsets: Vector3 = Vector3.ZERO
	var moment: Vector3 = Vector3.ZERO
	for corner: Vector2 in CORNERS:
		var offset: Vector3 = ahead * corner.x + aside * corner.y
		var point: Vector3 = middle + offset
		point.y = here.y + gradient.dot(point - here)
		if _cast(point):
			count += 1
			mean += hit.y - here.y
			offsets += offset
			moment += offset * (hit.y - here.y)
	if count == 0:
		_fitted = Vector3(0.0, here.y, 0.0)
		return
	mean /= count
	moment = (moment - offsets * mean) * Vector3(1.0, 0.0, 1.0)
	gradient = ahead * (moment.dot(ahead) / ahead.length_squared() / ahead.length_squared())
	gradient += aside * (moment.dot(aside) / aside.length_squared() / aside.length_squared())
	_fitted = (gradient / 4.0).limit_length(STEEPEST)
	_fitted.y = here.y + mean


func _cast(point: Vector3) -> bool:
	_query.set_from(point + _up)
	_query.set_to(point - _up)
	var found: Dictionary = _space.intersect_ray(_query)
	if found.is_empty():
		return false
	if found["collider"] is CharacterBody3D:
		var passed: Array[RID] = _query.exclude
		if passed.size() > MOST_PASSED:
			passed = [_body.get_rid()]
		passed.append(found["rid"])
		_query.exclude = passed
		return false
	var normal: Vector3 = found["normal"]
	hit = found["position"]
	hit_gradient = (Vector3(normal.x, 0.0, normal.z) / -maxf(normal.y, 0.01)).limit_length(STEEPEST)
	return true
