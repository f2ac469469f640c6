# SPDX-License-Identifier: MIT
extends RefCounted
## The graph's value nodes, which turn the motion and the parameters into weights. Conditions are 0 or 1.

const Rig := preload("rig.gd")

## The settings that may name another value.
const INPUTS: Array[String] = ["value", "threshold", "a", "b", "condition", "if_true", "if_false"]

var _rig: Rig
var _names: Array[StringName] = []
var _kinds: Array[StringName] = []
var _settings: Array[Dictionary] = []
var _states: PackedVector2Array = []
var _is_new: bool = true


func _init(rig: Rig) -> void:
	_rig = rig
	for node: Dictionary in rig.data["values"]:
		var settings: Dictionary = {}
		for key: String in node["settings"]:
			settings[StringName(key)] = Rig.input(node["settings"][key]) if key in INPUTS else node["settings"][key]
		_names.append(StringName(node["name"]))
		_kinds.append(StringName(node["kind"]))
		_settings.append(settings)
	_states.resize(_names.size())


## Each result joins the rig's parameters, under the node's name.
func advance(delta: float) -> void:
	var parameters: Dictionary = _rig.parameters
	for at: int in _names.size():
		if _kinds[at] == &"Fade":
			parameters[_names[at]] = _fade(_settings[at], at, delta)
		else:
			parameters[_names[at]] = _result(_kinds[at], _settings[at], at, delta)
	_is_new = false


func _fade(node: Dictionary, at: int, delta: float) -> float:
	var goal: float = 1.0 if _rig.value(node[&"value"]) <= node[&"threshold"] else 0.0
	if _states[at].x == goal:
		return goal
	var step: float = 1.0 if _is_new else delta / node["fade_in" if goal == 1.0 else "fade_out"]
	_states[at].x = move_toward(_states[at].x, goal, step)
	return smoothstep(0.0, 1.0, _states[at].x)


func _result(kind: String, node: Dictionary, at: int, delta: float) -> float:
	var rig: Rig = _rig
	match kind:
		"Filter":
			var wanted: float = move_toward(rig.value(node["value"]), 0.0, node["dead_zone"])
			var before: Vector2 = Vector2(wanted, 0.0) if _is_new else _states[at]
			var after: Vector2 = Rig.sprung(before, wanted, node["half_life"], delta)
			var most: float = node["max_rate"] if node["max_rate"] > 0.0 else 1e9
			_states[at] = Vector2(move_toward(before.x, after.x, most * delta), clampf(after.y, -most, most))
			return _states[at].x
		"Math", "Logic":
			return clampf(_combined(node["operation"], rig.value(node["a"]), rig.value(node["b"])), -1e9, 1e9)
		"Compare":
			return _combined(node["test"], rig.value(node["value"]), rig.value(node["threshold"]))
		"Remap":
			var share: float = inverse_lerp(node["from_low"], node["from_high"], rig.value(node["value"]))
			return lerpf(node["to_low"], node["to_high"], clampf(share, 0.0, 1.0))
		"Choose":
			return rig.value(node["if_true" if rig.value(node["condition"]) != 0.0 else "if_false"])
		"Asked":
			return float(node["action"] in rig.asked)
		"Component":
			var vector: Vector3 = rig.parameters.get(node["vector"], Vector3.ZERO)
			var frame: Transform3D = rig.skeleton.global_transform.affine_inverse()
			var seen: Vector3 = frame * vector if node["is_point"] else frame.basis * vector
			return {"left": seen.x, "up": seen.y, "forward": seen.z}.get(node["axis"], seen.length())
	return 0.0


static func _combined(operation: String, a: float, b: float) -> float:
	match operation:
		"multiply": return a * b
		"add": return a + b
		"subtract": return a - b
		"minimum": return minf(a, b)
		"maximum": return maxf(a, b)
		"distance": return absf(a - b)
		"above": return float(a > b)
		"at_least": return float(a >= b)
		"below": return float(a < b)
		"at_most": return float(a <= b)
		"equal": return float(a == b)
		"and": return float(a != 0.0 and b != 0.0)
		"or": return float(a != 0.0 or b != 0.0)
		"and_not": return float(a != 0.0 and b == 0.0)
	return 0.0
