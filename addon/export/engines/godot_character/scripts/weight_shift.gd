# SPDX-License-Identifier: MIT
extends "modifier.gd"
## The body crouches and pushes to speed up, and sits back behind its forelegs to slow down.

const SpineTurn := preload("spine_turn.gd")

# For one g of speeding up and of braking, in hip heights: how far the body goes ahead, and each end comes down.
const AHEAD: Vector2 = Vector2(0.3, -0.42)
const FORE_DROP: Vector2 = Vector2(0.42, 0.1)
const HIND_DROP: Vector2 = Vector2(0.3, 0.52)
## In g: more than this changes the pose no further.
const MOST: float = 0.4

## Each is a share of the usual.
@export_range(0, 2, 0.01) var push: float = 1.0
@export_range(0, 2, 0.01) var brake: float = 1.0

var _facts: Dictionary
var _surge: Variant
var _turn: SpineTurn


func _prepare() -> void:
	_facts = rig.data["weight_shift"]
	_surge = Rig.input(_facts["surge"])
	_turn = SpineTurn.new(_facts["turns"], rig.skeleton)


func _modify(_delta: float) -> void:
	var surge: float = rig.value(_surge)
	if surge == 0.0:
		return
	var efforts: Vector2 = Vector2(clampf(surge, 0.0, MOST) * push, clampf(-surge, 0.0, MOST) * brake)
	_turn.apply(Vector3.RIGHT, efforts)
	var body: Transform3D = rig.skeleton.get_bone_global_pose(rig.body)
	body.origin.z += efforts.dot(AHEAD) * rig.hip_height
	rig.skeleton.set_bone_global_pose(rig.body, body)
	for at: int in 4:
		rig.legs[at].drop += efforts.dot(FORE_DROP if at < 2 else HIND_DROP) * _facts["room"]
