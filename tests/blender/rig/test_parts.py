"""Which meshes and sockets ship, where rigid parts land, and the shapes of shape keys."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from game_rig_kit import (
    MAPPING,
    add_action,
    add_animal,
    add_bone,
    add_cubes,
    add_empty,
    bend,
    edit_bones,
    go_to,
    hang,
    skin_points,
    wobble,
)
from mathutils import Matrix

from footfall.addon.authoring.rig.reverse import reverse_anatomy, without_bones
from footfall.addon.preview.rig import preview_rig
from footfall.addon.scene import compat
from footfall.addon.scene.clips.actions import set_info, write_clip
from footfall.addon.scene.clips.shape_curves import driven_shapes, set_shapes
from footfall.addon.scene.rig.building import build_game_rig, copy_game_rig, refresh_copy
from footfall.addon.scene.rig.meshes import source_name
from footfall.addon.scene.rig.parts import ExportChoice, socket_names, source_parts, store_choice, stored_choice
from footfall.addon.scene.source.capture import capture


def add_armour(source, name):
    return hang(add_cubes(name, [(0, 0, 0.2)]), source, "chest")


def shipped(rig):
    return sorted(map(source_name, rig.meshes))


@pytest.mark.parametrize("way", ["eye", "hide_viewport", "hide_render", "layer eye", "exclude", "collection render"])
def test_a_hidden_mesh_stays_out_until_it_is_ticked(empty_scene, way):
    source, _ = add_animal()
    armour, spare = add_armour(source, "Armour"), bpy.data.collections.new("Spare")
    empty_scene.collection.children.link(spare)
    empty_scene.collection.objects.unlink(armour)
    spare.objects.link(armour)
    layer = bpy.context.view_layer.layer_collection.children["Spare"]
    layer.hide_viewport, layer.exclude, spare.hide_render = (
        way == "layer eye",
        way == "exclude",
        way == "collection render",
    )
    armour.hide_viewport, armour.hide_render = way == "hide_viewport", way == "hide_render"
    if way == "eye":
        armour.hide_set(True)
    rig = build_game_rig(source, MAPPING)
    assert shipped(rig) == ["Dog body"]
    assert any("'Armour'" in note for note in rig.notes)
    store_choice(rig, ExportChoice({"Armour": True}))
    assert shipped(build_game_rig(source, MAPPING)) == ["Armour", "Dog body"]


def test_hiding_the_whole_animal_or_previewing_it_changes_nothing():
    source, body = add_animal()
    saddle, armour = add_armour(source, "Saddle"), add_armour(source, "Armour")
    armour.hide_set(True)
    rig = build_game_rig(source, MAPPING)
    wanted = {"Dog body": True, "Saddle": True, "Armour": False}
    preview_rig.add_preview_rigs(rig.object, [body], 1, Matrix())
    assert {part.name: part.ships for part in source_parts(source, rig)} == wanted
    preview_rig.remove_preview_rigs()
    body.hide_set(True)
    assert build_game_rig(source, MAPPING).anatomy.hip_height == pytest.approx(0.8)
    body.hide_set(False)
    rig = build_game_rig(source, MAPPING)
    body.hide_set(True)
    saddle.hide_set(True)
    assert {part.name: part.ships for part in source_parts(source, rig)} == wanted


def test_an_unticked_clip_is_followed_through_a_rename():
    rig = build_game_rig(add_animal()[0], MAPPING)
    action = write_clip(rig, wobble(rig.anatomy))
    choice = ExportChoice({"Dog body": False}, ("mount",), ("wobble", "unmade"))
    store_choice(rig, choice)
    assert stored_choice(rig) == choice
    set_info(action, name="sway")
    assert stored_choice(rig).unticked_clips == ("sway", "unmade")


def test_sockets_are_kept_and_controls_are_not():
    source, body = add_animal()
    for name in (
        "saddle",
        "shaped",
        "aim",
        "blink",
        "follower",
        "above",
        "ear_IK",
        "ear_end",
        "hand_socket",
        "MCH-socket",
    ):
        add_bone(source, name, "chest")
    for name, parent in (("stirrup", "saddle"), ("CTRL_x", "above"), ("loose", "ground"), ("mount", "ground")):
        add_bone(source, name, parent)
    add_bone(source, "hand_socket_end", "hand_socket")
    bones = source.pose.bones
    bones["shaped"].custom_shape = bones["hand_socket"].custom_shape = add_cubes("Widget", [(0, 0, 0)])
    track = bones["follower"].constraints.new("DAMPED_TRACK")
    track.target, track.subtarget = source, "aim"
    body.shape_key_add()
    variable = body.shape_key_add().driver_add("value").driver.variables.new()
    variable.targets[0].id, variable.targets[0].data_path = source, 'pose.bones["blink"].location[0]'
    bones["tail"].constraints.new("DAMPED_TRACK").target = hang(add_empty("Goal"), source, "hips")
    hang(add_empty("Mouth"), source, "chest")
    rig = build_game_rig(source, MAPPING)
    parents = {name: rig.object.data.bones[name].parent.name for name in socket_names(rig)}
    assert parents == {
        "saddle": "chest",
        "stirrup": "saddle",
        "hand_socket": "chest",
        "mount": "root",
        "Mouth": "chest",
    }

    edit_bones(source, lambda bones: bones.remove(bones["stirrup"]))
    source.pose.bones["saddle"].custom_shape = bpy.data.objects["Widget"]
    bpy.data.objects.remove(bpy.data.objects["Mouth"])
    rig = build_game_rig(source, MAPPING)
    assert set(socket_names(rig)) == {"hand_socket", "mount"}
    copy = copy_game_rig(rig, without_bones(rig.anatomy, ["mount"]), bpy.context.scene.collection, "Copy")
    assert socket_names(copy) == ("hand_socket",)


def attach(obj, rig, way):
    def constrain(kind):
        constraint = obj.constraints.new(kind)
        target = constraint.targets.new() if kind == "ARMATURE" else constraint
        target.target, target.subtarget = rig, "chest"

    obj.location = 0.1, 0.2, 0.3
    if way == "bone":
        hang(obj, rig, "chest")
    elif way == "empty":
        obj.parent = add_empty("Holder")
        attach(obj.parent, rig, "CHILD_OF")
    elif way == "vertex":
        obj.parent = next(child for child in rig.children if "body" in child.name)
        obj.parent_type, obj.parent_vertices = "VERTEX_3", (8, 9, 10)
    else:
        for kind in way.split():
            constrain(kind)


WAYS = ["bone", "empty", "vertex", "CHILD_OF", "COPY_TRANSFORMS", "COPY_LOCATION COPY_ROTATION", "ARMATURE"]


@pytest.mark.parametrize("way", WAYS)
def test_a_part_and_an_empty_follow_their_bone_however_they_are_attached(way):
    source, _ = add_animal()
    bell, hook = add_cubes("Bell", [(0, 0, 0.3)]), add_empty("Hook")
    for obj in (bell, hook):
        attach(obj, source, way)
    compat.assign_action(source, add_action(source, "Bow", bend("chest", {0: 0, 5: 0.4})))
    go_to(3)
    rig = build_game_rig(source, MAPPING)
    compat.assign_action(rig.object, write_clip(rig, replace(capture(rig).clips[0], name="bow")))
    go_to(5)
    made = next(mesh for mesh in rig.meshes if source_name(mesh) == "Bell")
    assert skin_points([made], rig.object) == pytest.approx(skin_points([bell]), abs=1e-4)
    assert np.array(rig.object.pose.bones["Hook"].matrix) == pytest.approx(np.array(hook.matrix_world), abs=1e-4)


@pytest.mark.parametrize("way", ["bone", "CHILD_OF"])
def test_a_part_on_the_game_rig_is_copied_as_skin(empty_scene, way):
    rig = build_game_rig(add_animal()[0], MAPPING)
    bell = add_cubes("Bell", [(0, 0, 0.3)])
    attach(bell, rig.object, way)
    rig.object.pose.bones["chest"].location.x = 0.3
    copy = copy_game_rig(rig, rig.anatomy, empty_scene.collection, "Copy")
    copy.object.pose.bones["chest"].location.x = 0.3
    made = next(mesh for mesh in copy.meshes if source_name(mesh) == "Bell")
    assert skin_points([made], copy.object) == pytest.approx(skin_points([bell], rig.object), abs=1e-4)


def test_text_ships_and_a_bare_curve_does_not(empty_scene):
    source, _ = add_animal()
    for kind in ("FONT", "CURVE"):
        obj = bpy.data.objects.new(kind, bpy.data.curves.new(kind, kind))
        empty_scene.collection.objects.link(hang(obj, source, "chest"))
    bpy.data.curves["FONT"].body = "Rex"
    rig = build_game_rig(source, MAPPING)
    assert shipped(rig) == ["Dog body", "FONT"]
    assert rig.meshes[1].data.polygons
    assert rig.meshes[1].vertex_groups.keys() == ["chest"]


@pytest.mark.parametrize("modifier", [None, "SUBSURF", "TRIANGULATE"])
@pytest.mark.parametrize("kind", ["masked", "relative", "muted", "wide", "absolute"])
def test_a_shape_key_has_the_shape_that_blender_shows(kind, modifier):
    source, body = add_animal()
    _, other, key = (body.shape_key_add(name=name, from_mix=False) for name in ("Basis", "Other", "Grin"))
    other.data[17].co.x += 0.2
    key.data[16].co.z += 0.1
    body.vertex_groups.new(name="Mask").add([16], 0.25, "REPLACE")
    key.vertex_group, key.mute = "Mask" if kind == "masked" else "", kind == "muted"
    key.relative_key = other if kind == "relative" else key.relative_key
    key.slider_max, other.value = 2, 0
    key.value = value = 2 if kind == "wide" else 1
    body.data.shape_keys.use_relative, body.data.shape_keys.eval_time = kind != "absolute", key.frame
    for block in body.data.shape_keys.key_blocks:
        block.interpolation = "KEY_LINEAR"
    if modifier:
        body.modifiers.new("Shape", modifier)
    rig = build_game_rig(source, MAPPING)
    set_shapes(rig.object, {"Other": 0, "Grin": value})
    lift = np.array(rig.record.link.to_game)[:3, 3]
    assert skin_points(rig.meshes, rig.object) == pytest.approx(skin_points([body]) + lift, abs=1e-4)
    assert not any(block.vertex_group or block.mute for block in rig.meshes[0].data.shape_keys.key_blocks)


def test_a_key_that_leaves_the_seam_of_a_mirror_is_kept():
    source, _ = add_animal()
    ears = hang(add_cubes("Ears", [(0.05, 0, 0)]), source, "chest")
    ears.modifiers.new("Mirror", "MIRROR")
    ears.shape_key_add()
    key = ears.shape_key_add(name="Part")
    key.data[0].co.x += 0.03
    key.data[7].co.x += 0.2
    basis, part = build_game_rig(source, MAPPING).meshes[1].data.shape_keys.key_blocks
    moves = sorted((a.co - b.co).x for a, b in zip(part.data, basis.data, strict=True))
    assert moves == pytest.approx([-0.2, *[0] * 10, 0.2], abs=1e-3)


def test_copies_play_shape_keys_under_names_that_hidden_meshes_share(empty_scene):
    source, body = add_animal()
    armour = add_armour(source, "Armour")
    armour.hide_set(True)
    for mesh in (body, armour):
        mesh.shape_key_add()
        mesh.shape_key_add(name="Puff").data[0].co.z += 0.1
    rig = build_game_rig(source, MAPPING)
    anatomy = replace(reverse_anatomy(rig.anatomy), shapes={"Puff (Dog body)": 1.0})
    copy = copy_game_rig(rig, anatomy, empty_scene.collection, "Copy", is_lasting=True)
    copy = refresh_copy(copy, rig, anatomy)
    set_shapes(rig.object, {"Puff (Dog body)": 0})
    assert driven_shapes(copy.meshes[0]) == {"Puff": "Puff (Dog body)"}
    assert (skin_points(copy.meshes) - skin_points(rig.meshes, rig.object))[0] == pytest.approx((0, 0, 0.1), abs=1e-5)
