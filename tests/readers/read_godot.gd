## Writes what Godot shows of imported models as JSON: `godot --script read_godot.gd -- OUTPUT RATE MODEL...`.
extends SceneTree

const STEP: float = 1.0 / 50.0


func _initialize() -> void:
	await process_frame
	var words: PackedStringArray = OS.get_cmdline_user_args()
	var models: Dictionary = {}
	for path: String in words.slice(2):
		var model: Node = (load(path) as PackedScene).instantiate()
		root.add_child(model)
		models[path.trim_prefix("res://")] = _described(model, float(words[1]))
		model.free()
	FileAccess.open(words[0], FileAccess.WRITE).store_string(JSON.stringify(models))
	quit()


func _described(model: Node, rate: float) -> Dictionary:
	var player: AnimationPlayer = _all(model, "AnimationPlayer")[0]
	var skeleton: Skeleton3D = _all(model, "Skeleton3D")[0]
	player.callback_mode_process = AnimationMixer.ANIMATION_CALLBACK_MODE_PROCESS_MANUAL
	player.callback_mode_method = AnimationMixer.ANIMATION_CALLBACK_MODE_METHOD_IMMEDIATE
	var clips: Dictionary = {}
	for clip: String in player.get_animation_list():
		clips[clip] = _played(model, player, clip)
	player.root_motion_track = NodePath()
	for clip: String in clips:
		clips[clip]["samples"] = _samples(model, player, skeleton, clip, rate)
	var hulls: Array = []
	for node: CollisionShape3D in _all(model, "CollisionShape3D"):
		var box: AABB = node.shape.get_debug_mesh().get_aabb()
		hulls.append({"body": node.get_parent().get_class(), "size": _numbers(box.size)})
	return {
		"bones": range(skeleton.get_bone_count()).map(skeleton.get_bone_name),
		"meshes": _all(model, "MeshInstance3D").map(func(mesh: Node) -> String: return mesh.name),
		"hulls": hulls,
		"clips": clips,
	}


## What fires, and how far root motion goes, in just under two lengths of the clip.
func _played(model: Node, player: AnimationPlayer, clip: String) -> Dictionary:
	var animation: Animation = player.get_animation(clip)
	var fired: Array[String] = []
	var events: Node = model.get_node_or_null("FootfallEvents")
	var note: Callable = func(event: String) -> void: fired.append(event)
	if events:
		events.connect("fired", note)
	player.play(clip)
	var travel: Vector3 = Vector3.ZERO
	for step: int in 99:
		player.advance(animation.length * STEP)
		travel += player.get_root_motion_position()
	player.stop()
	if events:
		events.disconnect("fired", note)
	return {"seconds": animation.length, "loop": animation.loop_mode == Animation.LOOP_LINEAR, "fired": fired, "travel": _numbers(travel)}


func _samples(model: Node, player: AnimationPlayer, skeleton: Skeleton3D, clip: String, rate: float) -> Array:
	var samples: Array = []
	player.play(clip)
	for at: int in roundi(player.get_animation(clip).length * rate):
		player.seek(at / rate, true)
		var sample: Dictionary = {"joints": [], "scales": [], "shapes": {}}
		for bone: int in skeleton.get_bone_count():
			sample["joints"].append(_numbers(skeleton.global_transform * skeleton.get_bone_global_pose(bone).origin))
			sample["scales"].append(_numbers(skeleton.get_bone_pose_scale(bone)))
		for mesh: MeshInstance3D in _all(model, "MeshInstance3D"):
			for shape: int in mesh.get_blend_shape_count():
				sample["shapes"][(mesh.mesh as ArrayMesh).get_blend_shape_name(shape)] = mesh.get_blend_shape_value(shape)
		samples.append(sample)
	player.stop()
	return samples


func _all(model: Node, type: String) -> Array[Node]:
	return model.find_children("*", type, true, false)


func _numbers(vector: Vector3) -> Array:
	return [vector.x, vector.y, vector.z]
