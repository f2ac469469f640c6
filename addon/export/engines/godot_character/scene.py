"""The text of a character's scenes: the one that each export writes, and the user's own, which inherits from it."""

import json
import struct
from pathlib import Path
from typing import Any

import numpy as np

from ....authoring.character import Character
from ....authoring.character.body import y_up
from ....scene.rig.colliders import collider_of
from ...contents import Contents
from .notation import Raw, Resources, call, node_name, record, section
from .tree import Model, TreeWriter

ROOT_SCRIPT = "footfall_animal.gd"
# As in animator.gd. All the characters of a project share the scripts, so raise both when the description changes.
_VERSION = 1
# Each has a space in its name, which no bone, socket or mesh of the model has.
_MODIFIERS = {
    "foot_goals": "Foot Goals",
    "settle": "Settle Feet",
    "spine_bend": "Spine Bend",
    "weight_shift": "Weight Shift",
    "slope": "Slope Fit",
    "look_at": "Look At",
    "foot_lock": "Foot Lock",
    "ground_placement": "Ground Placement",
    "trunk_fit": "Trunk Fit",
    "leg_ik": "Leg IK",
    "springs": "Chain Springs",
}
# In the animal's size: the distance from the camera to which the feet are worked on, and the body's safe margin.
_DETAIL_DISTANCE, _MARGIN = 45, 0.0015
# It is run after the game's own scripts, which may move the body.
_PRIORITY = 100


def own_scene(title: str, generated: str) -> str:
    resources = Resources()
    base = resources.external("PackedScene", generated)
    return resources.scene(section("node", {"name": node_name(title), "instance": base}))


def generated_scene(character: Character, contents: Contents, model: Path, scripts: str) -> str:
    """`model` is the written file, and `scripts` the scripts' folder as the scene is to name it."""
    resources, body = Resources(), character.body
    armature, shapes = _layout(model, contents.anatomy.skeleton.names[0])
    skeleton, size = f"Model/{armature}/Skeleton3D", max(body.hip_height, body.body_length)

    def script(name: str) -> Raw:
        return resources.external("Script", f"{scripts}/{name}")

    tree = TreeWriter(resources, _model(contents, f"{armature}/Skeleton3D", shapes), character.still)
    mixer = {
        "root_node": call("NodePath", "../Model"),
        "root_motion_track": call("NodePath", f"{armature}/Skeleton3D:{contents.anatomy.skeleton.names[0]}"),
        "tree_root": tree.write(character.pose),
        "anim_player": call("NodePath", "../Model/AnimationPlayer"),
    }
    description = {"script": script("description.gd"), "data": _data(character, contents, tree.data)}
    collider = collider_of(contents.rig)
    root = {
        "floor_snap_length": collider.step,
        "safe_margin": max(_MARGIN * size, 1e-4),
        "script": script(ROOT_SCRIPT),
        "detail_distance": float(f"{_DETAIL_DISTANCE * size:.2g}"),
        "description": resources.add("Resource", description, "description"),
    }
    # Under the height that the animal steps over, the hull tapers to a keel, on which it rides up steps and slopes.
    points = np.vstack([y_up(collider.vertices[len(collider.outline) :]), np.zeros(3)])
    hull = resources.add("ConvexPolygonShape3D", {"points": points, "margin": root["safe_margin"]}, "hull")
    motion = {"script": script("motion.gd"), **_paths(model="Model", hull="Hull"), **record(character.steering)}
    links = _paths(motion="Motion", tree="AnimationTree", skeleton=skeleton)
    animator = {"process_physics_priority": _PRIORITY, "script": script("animator.gd"), **links}
    nodes = [
        section("node", {"name": node_name(model.stem), "type": "CharacterBody3D"}, root),
        _node("Hull", "CollisionShape3D", ".", {"shape": hull}),
        section("node", {"name": "Model", "parent": ".", "instance": resources.external("PackedScene", model.name)}),
        *(
            _node(
                _MODIFIERS[each.kind],
                "SkeletonModifier3D",
                skeleton,
                {"script": script(f"{each.kind}.gd"), **each.settings},
            )
            for each in character.modifiers
        ),
        *(
            _node(name, "BoneAttachment3D", skeleton, {"bone_name": name})
            for name in (contents.bone_names[socket] for socket in contents.sockets)
        ),
        _node("AnimationTree", "AnimationTree", ".", mixer | tree.parameters),
        _node("Motion", "Node", ".", motion, "model", "hull"),
        _node("Animator", "Node", ".", animator, *links),
    ]
    return resources.scene(*nodes, section("editable", {"path": "Model"}))


def _node(name: str, kind: str, parent: str, properties: dict[str, Any], *links: str) -> str:
    """`links` are the properties that hold other nodes."""
    header: dict[str, Any] = {"name": name, "type": kind, "parent": parent}
    if links:
        header["node_paths"] = Raw(f"PackedStringArray({', '.join(map(json.dumps, links))})")
    return section("node", header, properties)


def _paths(**siblings: str) -> dict[str, Raw]:
    return {key: call("NodePath", f"../{path}") for key, path in siblings.items()}


def _data(character: Character, contents: Contents, tree: dict[str, Any]) -> dict[str, Any]:
    imported = _imported_names(contents)
    return {
        "version": _VERSION,
        **record(character, "steering", "pose", "still", "modifiers", "notes"),
        "clips": {name: record(facts) | {"animation": imported[name]} for name, facts in character.clips.items()},
        **tree,
        **{each.kind: each.facts for each in character.modifiers if each.facts},
        "player_path": "../../AnimationPlayer",
    }


def _imported_names(contents: Contents) -> dict[str, str]:
    return {clip.name: clip.name.removesuffix(contents.preset.loop_suffix * clip.loop) for clip in contents.clips}


def _model(contents: Contents, skeleton: str, shapes: list[tuple[str, str]]) -> Model:
    anatomy, clips = contents.anatomy, {clip.name: clip for clip in contents.clips}
    paths = {name: f"{skeleton}:{name}" for name in anatomy.skeleton.names[1:]}
    targets = {name: paths.pop(name) for name in (anatomy.skeleton.names[bone] for bone in anatomy.targets)}
    is_shaped = np.any(list(anatomy.shapes.values()))
    return Model(
        _imported_names(contents),
        contents.references,
        frozenset(name for name in contents.references if is_shaped or clips[name].reference == "first_frame"),
        paths,
        targets,
        [f"{skeleton}/{mesh}:{shape}" for mesh, shape in shapes],
        None if anatomy.head is None else anatomy.skeleton.names[anatomy.head],
    )


def _layout(model: Path, root: str) -> tuple[str, list[tuple[str, str]]]:
    """From the written file: the name of the node that the bones hang from, and each mesh's shape keys."""
    with model.open("rb") as file:
        (size,) = struct.unpack("<12xI4x", file.read(20))
        gltf = json.loads(file.read(size))
    nodes = gltf["nodes"]
    top = next(at for at, node in enumerate(nodes) if node.get("name") == root)
    armature = next(node["name"] for node in nodes if top in node.get("children", ()))
    extras = ((node["name"], gltf["meshes"][node["mesh"]].get("extras", {})) for node in nodes if "mesh" in node)
    return armature, [(mesh, shape) for mesh, own in extras for shape in own.get("targetNames", ())]
