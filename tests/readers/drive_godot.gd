# Plays runs of characters, each in a world of its own, and writes what they did in each physics tick as JSON.
#
# A run has a `scene`, its `ticks`, the `bones` to watch, and `orders`: [tick, node, method, arguments...], where a list
# of three numbers is a Vector3. It may have `boxes` [centre, size] on the floor, a `camera` [place, target], and
# `carried` [ticks, speed, turn rate], for which this script moves the body.
extends SceneTree

var _runs: Dictionary
var _animals: Dictionary = {}
var _answer: Dictionary = {}
var _tick: int = 0


func _initialize() -> void:
	_runs = JSON.parse_string(FileAccess.get_file_as_string(OS.get_cmdline_user_args()[0]))
	await process_frame
	for title: String in _runs:
		_start(title, _runs[title])
	while not _animals.is_empty():
		await physics_frame
		for title: String in _animals.keys():
			_step(title, _runs[title], _animals[title])
		_tick += 1
	FileAccess.open(OS.get_cmdline_user_args()[1], FileAccess.WRITE).store_string(JSON.stringify(_answer))
	quit()


func _start(title: String, run: Dictionary) -> void:
	var world: SubViewport = SubViewport.new()
	world.own_world_3d = true
	root.add_child(world)
	for box: Array in [[[0, -0.5, 0], [200, 1, 200]]] + run.get("boxes", []):
		var solid: StaticBody3D = StaticBody3D.new()
		var shape: CollisionShape3D = CollisionShape3D.new()
		shape.shape = BoxShape3D.new()
		shape.shape.set("size", _plain(box[1]))
		solid.position = _plain(box[0])
		solid.add_child(shape)
		world.add_child(solid)
	if run.has("camera"):
		var camera: Camera3D = Camera3D.new()
		world.add_child(camera)
		camera.look_at_from_position(_plain(run["camera"][0]), _plain(run["camera"][1]))
	var animal: CharacterBody3D = (load(run["scene"]) as PackedScene).instantiate()
	animal.set("variation", 0)
	world.add_child(animal)
	_animals[title] = animal
	var own: Dictionary = {"places": [], "headings": [], "gaits": [], "bones": [], "signals": [], "detailed": []}
	own["nodes"] = animal.find_children("*").map(func(node: Node) -> Array: return [node.name, node.get_class()])
	own["actions"] = animal.call("get_actions")
	_answer[title] = own
	animal.connect("footfall", func(foot: String, _at: Vector3) -> void: own["signals"].append([_tick, "footfall", foot]))
	for kind: String in ["event", "action_held", "action_finished"]:
		animal.connect(kind, func(word: String) -> void: own["signals"].append([_tick, kind, word]))
	var skeleton: Skeleton3D = animal.find_children("*", "Skeleton3D")[0]
	skeleton.skeleton_updated.connect(_look.bind(animal, skeleton, run["bones"]))


func _look(animal: Node, skeleton: Skeleton3D, bones: Array) -> void:
	var shown: Array = []
	for bone: String in bones:
		var at: Vector3 = skeleton.global_transform * skeleton.get_bone_global_pose(skeleton.find_bone(bone)).origin
		shown.append([at.x, at.y, at.z])
	animal.set_meta("shown", shown)


func _step(title: String, run: Dictionary, animal: CharacterBody3D) -> void:
	var own: Dictionary = _answer[title]
	if _tick > 0:
		own["places"].append([animal.position.x, animal.position.y, animal.position.z])
		own["headings"].append(animal.rotation.y)
		own["gaits"].append(animal.call("get_gait"))
		own["bones"].append(animal.get_meta("shown"))
		own["detailed"].append(animal.get("rig").get("has_goals"))
	if _tick == run["ticks"]:
		_animals.erase(title)
		animal.get_parent().queue_free()
		return
	for order: Array in run["orders"]:
		if order[0] == _tick:
			var node: Node = animal.find_child(order[1]) if order[1] else animal
			node.callv(order[2], order.slice(3).map(_plain))
	if run.has("carried") and _tick < run["carried"][0]:
		animal.rotate_y(run["carried"][2] / 60.0)
		animal.position += animal.basis.z * (run["carried"][1] * minf(_tick / 30.0, 1.0) / 60.0)


func _plain(value: Variant) -> Variant:
	return Vector3(value[0], value[1], value[2]) if value is Array else value
