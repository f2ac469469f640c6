# SPDX-License-Identifier: MIT
extends RefCounted
## One leg: its bones, its sole, and the goal for its foot, which the modifiers change in turn.

var title: String
## The segments from the top down, and then the foot.
var bones: PackedInt32Array = []
var target: int
## The segments from 1 up to this one fold against the others.
var last_folding: int
## How often the foot is placed again, for a sole that turns with the leg.
var refits: int
## At rest: the middle of the sole along the body, and from the toe to the heel.
var middle: float
var heel: Vector3
## The foot bone's sideways axis, in its own space.
var left: Vector3

# What the clips say. A toe's Y is the height of its sole.
var gait_toe: Vector3
var home: Vector3
var clip_contact: float = 1.0
## From the toe to where it will next land.
var clip_ahead: Vector3

# The goal.
## The foot bone, relative to the toe on level ground.
var ankle: Transform3D
## The toe, seen from above.
var place: Vector3
## While it stands: how far the pose has the toe from where the gait and the stance put it, as far as that counts.
var stray: Vector3
var lift: float
var contact: float = 1.0
var ahead: Vector3
var yaw: float
## The height of the ground under the toe, and its gradient.
var ground: float
var gradient: Vector3
## How far under the animal's plane the foot stands, or will stand.
var sag: float
## How far this leg's end of the trunk is lowered, whatever the leg needs.
var drop: float
## The share of its full length that the leg is stretched to.
var extension: float = 1.0

# The posed leg as two bones: the segments that fold are `second`, and the others `first`.
var is_measured: bool = false
## The transform that the goal gives the foot bone.
var aim: Transform3D
var top: Transform3D
var first: Vector3
var second: Vector3
var hinge: Vector3
var bend: float
## The squared reach is `squares + product * cos(bend)`.
var squares: float
var product: float

var _skeleton: Skeleton3D
var _hinge: Vector3
var _sole_bones: PackedInt32Array = []
## Each is in its bone's space, times its weight.
var _toes: PackedVector4Array = []
## Three for each sole bone. Each row is one point in that bone's space, times its weight.
var _points: Array[Projection] = []


func _init(facts: Dictionary, skeleton: Skeleton3D) -> void:
	_skeleton = skeleton
	title = facts["name"]
	for bone: String in facts["bones"]:
		bones.append(skeleton.find_bone(bone))
	target = skeleton.find_bone(facts["target"])
	last_folding = facts["last_folding"]
	refits = facts["refits"]
	middle = facts["middle"]
	heel = facts["heel"]
	left = skeleton.get_bone_global_rest(bones[-1]).basis.inverse() * Vector3.RIGHT
	_hinge = skeleton.get_bone_global_rest(bones[0]).basis.inverse() * (facts["hinge"] as Vector3)
	for part: Dictionary in facts["sole"]:
		var bone: int = skeleton.find_bone(part["bone"])
		var unbind: Transform3D = skeleton.get_bone_global_rest(bone).affine_inverse()
		_sole_bones.append(bone)
		var toe: Vector3 = unbind * (part["toe"] as Vector3)
		_toes.append(Vector4(toe.x, toe.y, toe.z, 1.0) * (part["toe_weight"] as float))
		var points: PackedVector3Array = unbind * (facts["points"] as PackedVector3Array)
		for start: int in [0, 4, 8]:
			var rows: Projection = Projection.ZERO
			for row: int in 4:
				var point: Vector3 = points[start + row]
				var weighted: Vector4 = Vector4(point.x, point.y, point.z, 1.0) * (part["weights"][start + row] as float)
				for column: int in 4:
					rows[column][row] = weighted[column]
			_points.append(rows)


## Begin the goal afresh: on level ground, with the foot where its IK target is. Returns the toe, as `footprint` does.
func restart_goal() -> Vector3:
	# The IK target blends in a straight line, where the foot itself swings with its leg.
	ankle = _skeleton.get_bone_global_pose(target)
	var toe: Vector3 = footprint(ankle * _skeleton.get_bone_global_pose(bones[-1]).affine_inverse(), Vector3.UP)
	ankle.origin -= toe
	yaw = 0.0
	ground = 0.0
	gradient = Vector3.ZERO
	sag = 0.0
	extension = 1.0
	is_measured = false
	return toe


## The toe of the posed sole once it is moved by `move`. Y is the least of its points' dot products with `up`.
func footprint(move: Transform3D, up: Vector3) -> Vector3:
	var upward: Vector4 = Vector4(up.x, up.y, up.z, 0.0) * Projection(move)
	var toe: Vector4 = Vector4.ZERO
	var a: Vector4 = Vector4.ZERO
	var b: Vector4 = Vector4.ZERO
	var c: Vector4 = Vector4.ZERO
	for at: int in _sole_bones.size():
		var pose: Projection = Projection(_skeleton.get_bone_global_pose(_sole_bones[at]))
		var row: Vector4 = upward * pose
		toe += pose * _toes[at]
		a += _points[3 * at] * row
		b += _points[3 * at + 1] * row
		c += _points[3 * at + 2] * row
	a = a.min(b).min(c)
	var moved: Vector3 = move * Vector3(toe.x, toe.y, toe.z)
	moved.y = a[a.min_axis_index()]
	return moved


## Work out `aim`, and read the posed leg as two bones.
func measure() -> void:
	var turn: Quaternion = Quaternion(-gradient.z, 0.0, gradient.x, 1.0 + sqrt(1.0 + gradient.length_squared()))
	turn = turn.normalized() * Quaternion(Vector3.UP, yaw)
	aim = Transform3D(Basis(turn), Vector3(place.x, ground + lift, place.z)) * ankle
	top = _skeleton.get_bone_global_pose(bones[0])
	second = _skeleton.get_bone_global_pose(bones[last_folding + 1]).origin
	second -= _skeleton.get_bone_global_pose(bones[1]).origin
	first = _skeleton.get_bone_global_pose(bones[-1]).origin - top.origin - second
	hinge = (top.basis * _hinge).normalized()
	var along: float = first.dot(hinge) * second.dot(hinge)
	var angle: Vector2 = Vector2(first.dot(second) - along, first.cross(second).dot(hinge))
	squares = first.length_squared() + second.length_squared() + 2.0 * along
	product = 2.0 * angle.length() + 1e-12
	bend = angle.angle()
	is_measured = true


## Bring the measures along with a `move` of the whole trunk.
func carry(move: Transform3D) -> void:
	var turn: Basis = move.basis
	top = move * top
	first = turn * first
	second = turn * second
	hinge = turn * hinge
