"""The stamp changes when the game rig must be rebuilt, and at no other time."""

from dataclasses import replace

import bpy
import pytest
from game_rig_kit import MAPPING, add_action, add_animal, add_bone, add_cubes, add_empty, bend, edit_bones, go_to, hang

from footfall.addon.scene import compat
from footfall.addon.scene.rig.building import build_game_rig, game_rig_of
from footfall.addon.scene.source.mappings import store_mapping
from footfall.addon.scene.source.model_stamp import model_stamp


@pytest.fixture
def animal():
    source, body = add_animal()
    add_bone(source, "saddle", "chest")
    edit_bones(source, lambda bones: setattr(bones["tail"], "roll", 0.7))
    body.data.uv_layers.new()
    body.shape_key_add()
    body.shape_key_add(name="Grin")
    body.modifiers.new("Solid", "SOLIDIFY")
    nodes = body.modifiers.new("Nodes", "NODES").node_group = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        nodes.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    start, move, end = map(nodes.nodes.new, ("NodeGroupInput", "GeometryNodeTransform", "NodeGroupOutput"))
    move.name = "Move"
    nodes.links.new(start.outputs[0], move.inputs[0])
    nodes.links.new(move.outputs[0], end.inputs[0])
    bell = add_cubes("Bell", [(0, 0, 1)])
    follow = bell.constraints.new("CHILD_OF")
    follow.target, follow.subtarget = source, "chest"
    push = bell.modifiers.new("Push", "DISPLACE")
    for frame in (1, 9):
        push.strength = frame / 100
        push.keyframe_insert("strength", frame=frame)
    tag = bpy.data.objects.new("Tag", bpy.data.curves.new("Tag", "FONT"))
    bpy.context.scene.collection.objects.link(hang(tag, source, "chest"))
    compat.assign_action(
        source, add_action(source, "Bow", bend("chest", {1: 0, 9: 0.5}), ("location", 0, {1: 0, 9: 2}))
    )
    build_game_rig(source, MAPPING)
    return source, body


def stamp(source):
    return model_stamp(source, game_rig_of(source))


def test_every_change_to_the_model_is_seen(animal):
    source, body = animal
    key, bell = body.data.shape_keys.key_blocks["Grin"], bpy.data.objects["Bell"]
    changes = {
        "joint": lambda: edit_bones(source, lambda bones: setattr(bones["tail"], "head", (0, 0.71, 0.9))),
        "roll": lambda: edit_bones(source, lambda bones: setattr(bones["tail"], "roll", 0.71)),
        "parent": lambda: edit_bones(source, lambda bones: setattr(bones["tail"], "parent", bones["chest"])),
        "deform": lambda: setattr(source.data.bones["tail"], "use_deform", False),
        "mapping": lambda: store_mapping(source, replace(MAPPING, tail=())),
        "scale": lambda: setattr(source, "scale", (2, 2, 2)),
        "units": lambda: setattr(bpy.context.scene.unit_settings, "scale_length", 0.5),
        "vertex": lambda: setattr(bell.data.vertices[0], "co", (0, 0, 0)),
        "topology": bell.data.flip_normals,
        "weight": lambda: body.vertex_groups["tail"].add([0], 0.1, "REPLACE"),
        "uv": lambda: setattr(body.data.uv_layers[0].data[0], "uv", (0.3, 0.3)),
        "colour": lambda: body.data.color_attributes.new("Paint", "BYTE_COLOR", "CORNER"),
        "material": lambda: body.data.materials.append(bpy.data.materials.new("Fur")),
        "shape": lambda: setattr(key.data[0], "co", (0, 0, 0)),
        "mask": lambda: setattr(key, "vertex_group", "tail"),
        "modifier": lambda: setattr(body.modifiers["Solid"], "thickness", 0.02),
        "node": lambda: setattr(
            bpy.data.node_groups["Nodes"].nodes["Move"].inputs["Scale"], "default_value", (2, 2, 2)
        ),
        "text": lambda: setattr(bpy.data.curves["Tag"], "body", "Rex"),
        "place": lambda: setattr(bell, "location", (0, 0, 0.1)),
        "hidden": lambda: bell.hide_set(True),
        "empty": lambda: hang(add_empty("Mouth"), source, "chest"),
        "control": lambda: source.pose.bones["saddle"].constraints.new("LIMIT_ROTATION"),
        "game bone": lambda: add_bone(game_rig_of(source).object, "rider", "chest"),
    }
    for name, change in changes.items():
        before = stamp(source)
        change()
        assert stamp(source) != before, name


def test_nothing_else_is_seen(animal, tmp_path):
    source, body = animal
    before = stamp(source)

    def edit_mesh():
        bpy.context.view_layer.objects.active = body
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.mesh.select_all(action="SELECT")
        bpy.ops.mesh.hide()

    changes = {
        "frame": lambda: go_to(5),
        "slider": lambda: setattr(body.data.shape_keys.key_blocks["Grin"], "value", 0.5),
        "turn": lambda: setattr(source, "rotation_euler", (0, 0, 1)),
        "name": lambda: setattr(source, "name", "Rex"),
        "hidden bone": lambda: setattr(source.data.bones["tail"], "hide", True),
        "armature's edit mode": lambda: edit_bones(source, lambda _: None),
        "in edit mode": edit_mesh,
        "after edit mode": lambda: bpy.ops.object.mode_set(mode="OBJECT"),
        "rebuild": lambda: build_game_rig(source, MAPPING),
    }
    for name, change in changes.items():
        change()
        assert stamp(source) == before, name
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "dog.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "dog.blend"))
    assert stamp(bpy.data.objects["Rex"]) == before


@pytest.mark.parametrize("part", ["mesh", "armature"])
def test_an_edit_is_seen_in_edit_mode(animal, part):
    source, body = animal
    before = stamp(source)
    bpy.context.view_layer.objects.active = body if part == "mesh" else source
    bpy.ops.object.mode_set(mode="EDIT")
    if part == "mesh":
        bpy.ops.mesh.select_all(action="SELECT")
        bpy.ops.mesh.vertices_smooth(factor=0.5)
    else:
        source.data.edit_bones["tail"].head.z += 0.01
    during = stamp(source)
    bpy.ops.object.mode_set(mode="OBJECT")
    assert before != during == stamp(source)
