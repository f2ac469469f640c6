# The half of bench_godot.py that runs in Godot. It prints one line of JSON: microseconds a frame for each kind of work.
extends SceneTree

const WARM_UP: int = 120
const BURST: int = 30

var _scene: PackedScene
var _hills: StaticBody3D
var _size: float
var _counts_cpu: bool


func _initialize() -> void:
	var words: PackedStringArray = OS.get_cmdline_user_args()
	_scene = load(words[0])
	_size = float(words[1])
	_counts_cpu = words[4] == "True"
	_hills = load("res://hills.gd").new()
	_hills.set("cell", _size)
	root.add_child(_hills)
	await process_frame
	var times: Dictionary = {}
	for _round: int in int(words[3]):
		for kind: String in ["empty", "bare", "whole", "far"]:
			times.get_or_add(kind, []).append_array(await _time(kind, 0 if kind == "empty" else int(words[2])))
	print(JSON.stringify(times))
	quit()


func _now() -> int:
	if _counts_cpu:
		return int(FileAccess.open("/proc/thread-self/schedstat", FileAccess.READ).get_line().get_slice(" ", 0).to_float() / 1000.0)
	return Time.get_ticks_usec()


func _time(kind: String, count: int) -> Array:
	var herd: Node3D = Node3D.new()
	root.add_child(herd)
	if kind == "far":
		var camera: Camera3D = Camera3D.new()
		camera.position.y = 1000.0 * _size
		herd.add_child(camera)
	for number: int in count:
		_add(herd, number, kind == "bare")
	var times: Array = []
	for frame: int in WARM_UP:
		await process_frame
	for burst: int in 6:
		var start: int = _now()
		for frame: int in BURST:
			await process_frame
		times.append(float(_now() - start) / BURST)
	herd.free()
	return times


## Each circles at its own speed, from a slow walk to its fastest gait. They pass through each other.
func _add(herd: Node3D, number: int, is_bare: bool) -> void:
	var animal: CharacterBody3D = _scene.instantiate()
	var place: Vector3 = Vector3.BACK.rotated(Vector3.UP, 2.4 * number) * (_size * minf(4.0 * sqrt(number), 35.0))
	animal.position = Vector3(place.x, _hills.call("height_at", place.x, place.z), place.z)
	animal.collision_layer = 2
	if is_bare:
		for node: Node in animal.find_children("*", "SkeletonModifier3D") + [animal.get_node("Animator")]:
			node.free()
		animal.get_node("AnimationTree").set("parameters/Stand/blend_amount", 0.0)
	herd.add_child(animal)
	var speeds: PackedFloat64Array = animal.call("get_gait_speeds")
	animal.call("move", lerpf(0.7 * speeds[0], speeds[-1], fmod(0.618 * number, 1.0)), 0.7 if number % 2 else -0.7)
