# SPDX-License-Identifier: MIT
@tool
extends EditorScenePostImport
## Applies a Footfall sidecar in Godot 4. The model's .import file names it as the import script.
##
## Sets loop modes, the root motion track and the collider. The sidecar is the scene's metadata "footfall", and each
## clip's record is its animation's. Markers and events call footfall_event(name) on a child node "FootfallEvents",
## which emits the signal "fired".

const VERSION: int = 1
const EVENTS_NODE: String = "FootfallEvents"
const EVENTS_SOURCE: String = """extends Node
signal fired(event: String)
func footfall_event(event: String) -> void:
	fired.emit(event)
"""


func _post_import(scene: Node) -> Object:
	var path: String = get_source_file() + ".json"
	var parsed: Variant = JSON.parse_string(FileAccess.get_file_as_string(path))
	var sidecar: Dictionary = parsed if parsed is Dictionary else {}
	if sidecar.get("version", INF) > VERSION:
		push_error("%s is missing, or newer than this script. Export both again." % path)
		return scene
	var collider: Dictionary = sidecar["collider"]
	if collider.get("positions"):
		scene = _as_body(scene)
		_add_collider(scene, collider["positions"])
	scene.set_meta("footfall", sidecar)
	var players: Array[Node] = scene.find_children("*", "AnimationPlayer", true, false)
	var skeletons: Array[Node] = scene.find_children("*", "Skeleton3D", true, false)
	if players.is_empty() or skeletons.is_empty():
		return scene

	var player: AnimationPlayer = players[0]
	_add_events_node(scene)
	if sidecar["root_motion"] and sidecar["root"]:
		# Godot takes these two characters out of a bone's name.
		var root: String = sidecar["root"].replace(":", "_").replace("/", "_")
		player.root_motion_track = NodePath("%s:%s" % [scene.get_path_to(skeletons[0]), root])
	for record: Dictionary in sidecar["clips"]:
		var clip: String = record["name"] if player.has_animation(record["name"]) else record["imported_name"]
		if player.has_animation(clip):
			# Godot loops a clip as it takes the ending off its name. After that, the loop mode is the user's.
			if record["loop"] and clip == record["name"] and player.get_animation(clip).loop_mode == Animation.LOOP_NONE:
				player.get_animation(clip).loop_mode = Animation.LOOP_LINEAR
			_apply(player.get_animation(clip), record)
		else:
			push_warning("The model has no clip '%s'." % clip)
	return scene


## A root type or root script that you chose in the Import dock stays.
func _as_body(scene: Node) -> Node:
	if scene.get_class() != "Node3D" or scene.get_script():
		return scene
	var body: CharacterBody3D = CharacterBody3D.new()
	body.name = scene.name
	body.transform = (scene as Node3D).transform
	scene.replace_by(body)
	scene.free()
	return body


func _add_collider(scene: Node, positions: Array) -> void:
	var points: PackedVector3Array = []
	for at: int in range(0, positions.size(), 3):
		points.append(Vector3(positions[at], positions[at + 1], positions[at + 2]))
	var hull: ConvexPolygonShape3D = ConvexPolygonShape3D.new()
	hull.points = points
	var node: CollisionShape3D = CollisionShape3D.new()
	node.shape = hull
	_add(scene, node, "FootfallCollider")


func _add_events_node(scene: Node) -> void:
	var script: GDScript = GDScript.new()
	script.source_code = EVENTS_SOURCE
	script.reload()
	var node: Node = Node.new()
	node.set_script(script)
	_add(scene, node, EVENTS_NODE)


func _add(scene: Node, node: Node, title: String) -> void:
	node.name = title
	scene.add_child(node)
	node.owner = scene


func _apply(animation: Animation, record: Dictionary) -> void:
	animation.set_meta("footfall", record)
	# A track holds one key at a time, and two feet often land together, so each name has its own.
	var tracks: Dictionary = {}
	for mark: Dictionary in record["markers"] + record["events"]:
		if not tracks.has(mark["name"]):
			tracks[mark["name"]] = animation.add_track(Animation.TYPE_METHOD)
			animation.track_set_path(tracks[mark["name"]], NodePath(EVENTS_NODE))
		var key: Dictionary = {"method": &"footfall_event", "args": [mark["name"]]}
		animation.track_insert_key(tracks[mark["name"]], minf(mark["time"], animation.length), key)
