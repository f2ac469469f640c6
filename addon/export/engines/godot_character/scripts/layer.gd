# SPDX-License-Identifier: MIT
extends RefCounted
## Sets the weight of one of the tree's layers. An additive with no weight is switched off, to spare the tree its clips.

const Rig := preload("rig.gd")

var _facts: Dictionary
var _rig: Rig
var _tree: AnimationTree
var _input: Variant
var _path: StringName
## As it was last set. The switch follows a weight of 0 one pose late, so that the clips take their first seek.
var _weight: float = 1.0
var _is_on: bool = true


func _init(facts: Dictionary, rig: Rig, tree: AnimationTree) -> void:
	_facts = facts
	_rig = rig
	_tree = tree
	_input = Rig.input(facts["weight"])
	_path = facts["path"]


func drive_tree() -> void:
	var weight: float = clampf(_rig.value(_input), 0.0, 1.0)
	if _is_on != (weight + _weight > 0.0):
		_is_on = not _is_on
		if _facts.has("request_path"):
			_tree.set(_facts["request_path"], _facts["on" if _is_on else "off"])
	if _is_on:
		_tree.set(_path, weight)
	_weight = weight
