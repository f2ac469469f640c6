# SPDX-License-Identifier: MIT
extends SkeletonModifier3D
## What Footfall's modifiers share. Untick Active to switch one off.

const Ground := preload("ground.gd")
const Leg := preload("leg.gd")
const Rig := preload("rig.gd")

var rig: Rig
var ground: Ground
## Whether it has nothing to do without the feet's goals, and whether it also works on far or unseen animals.
var needs_goals: bool = true
var is_always_on: bool = false

var _seen: int = -2


func set_up(shared: Rig, under: Ground) -> void:
	rig = shared
	ground = under
	_prepare()


func _process_modification_with_delta(_delta: float) -> void:
	if rig == null or not (rig.has_goals if needs_goals else rig.is_detailed or is_always_on):
		return
	var tick: int = rig.tick
	if tick - _seen > 1:
		_restart()
	_seen = tick
	_modify(rig.delta)


func _prepare() -> void:
	pass


## Forget the past: it has been off, or the animal has been put elsewhere.
func _restart() -> void:
	pass


func _modify(_delta: float) -> void:
	pass
