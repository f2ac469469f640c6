# SPDX-License-Identifier: MIT
extends RefCounted
## Moves a body over still ground with nothing near it, for a fraction of what `move_and_slide` costs.

const Rig := preload("rig.gd")

const TICKS_A_LOOK: int = 4
## In body lengths: the room that it wants round the hull, besides what it covers until the next look.
const ROOM: float = 0.15

var _rig: Rig
var _body: CharacterBody3D
var _hull: CollisionShape3D
var _bounds: AABB
var _box: BoxShape3D = BoxShape3D.new()
var _around: PhysicsShapeQueryParameters3D = PhysicsShapeQueryParameters3D.new()
var _under: PhysicsRayQueryParameters3D = PhysicsRayQueryParameters3D.new()
var _is_clear: bool = false
## Ticks to the next look, and the most that the body may cover in each until then.
var _left: int = 0
var _most: float = 0.0


func _init(rig: Rig, body: CharacterBody3D, hull: CollisionShape3D) -> void:
	_rig = rig
	_body = body
	_hull = hull
	_around.shape = _box
	_around.exclude = [body.get_rid()]
	_under.exclude = _around.exclude
	# Any other shape is the user's own, and gets the full treatment.
	if hull and hull.shape is ConvexPolygonShape3D:
		var points: PackedVector3Array = (hull.shape as ConvexPolygonShape3D).points
		_bounds = AABB(points[0], Vector3.ZERO)
		for point: Vector3 in points:
			# The keel is always at the ground.
			_bounds = _bounds.expand(point) if point.y > 0.0 else _bounds


## Forget what it has seen, since the body has been put elsewhere.
func restart() -> void:
	_left = 0


## Move the body by the level `step` and onto the ground there. Returns false, and does nothing, if that is unsafe.
func moved(step: Vector3) -> bool:
	var body: CharacterBody3D = _body
	_left -= 1
	if not body.is_on_floor() or body.is_on_wall() or body.get_velocity().y != 0.0 or not _bounds.has_volume():
		return false
	var space: PhysicsDirectSpaceState3D = body.get_world_3d().get_direct_space_state()
	if _left <= 0 or step.length() > _most:
		_look(space, step.length())
	if not _is_clear:
		return false
	var place: Vector3 = body.get_global_position() + step
	var up: Vector3 = Vector3.UP * body.get_floor_snap_length()
	_under.set_from(place + up)
	_under.set_to(place - up)
	var found: Dictionary = space.intersect_ray(_under)
	if found.is_empty() or found["normal"].y < cos(body.get_floor_max_angle()) or not _is_still(found["collider"]):
		return false
	body.set_global_position(found["position"])
	return true


func _look(space: PhysicsDirectSpaceState3D, step: float) -> void:
	var size: float = _rig.size
	var room: float = ROOM * _rig.body_length * size
	_left = TICKS_A_LOOK
	_most = step + 0.5 * room / TICKS_A_LOOK
	_box.size = _bounds.size * size + 2.0 * Vector3(room, 0.0, room + step * TICKS_A_LOOK)
	_around.transform = _hull.global_transform.translated_local(_bounds.get_center()).orthonormalized()
	_around.collision_mask = _body.collision_mask
	_under.collision_mask = _body.collision_mask
	# A second shape is the user's.
	_is_clear = _body.get_shape_owners().size() == 1 and _body.get_platform_velocity() == Vector3.ZERO
	_is_clear = _is_clear and space.intersect_shape(_around, 1).is_empty()


static func _is_still(collider: Object) -> bool:
	if collider is StaticBody3D and collider is not AnimatableBody3D:
		return (collider as StaticBody3D).get_constant_linear_velocity() == Vector3.ZERO
	return collider is not PhysicsBody3D
