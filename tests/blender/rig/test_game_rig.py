"""Building, rebuilding, copying and removing game rigs."""

import json
from dataclasses import replace

import bpy
import numpy as np
import pytest
from game_rig_kit import (
    MAPPING,
    add_action,
    add_animal,
    add_cubes,
    bend,
    edit_bones,
    go_to,
    inventory,
    joints,
    skin_points,
    wobble,
)

from footfall.addon.authoring.rig.reverse import convert_clip, reverse_anatomy
from footfall.addon.scene import compat
from footfall.addon.scene.clips.actions import clip_actions, read_clip, write_clip
from footfall.addon.scene.clips.shape_curves import set_shapes
from footfall.addon.scene.rig import building
from footfall.addon.scene.rig.building import build_game_rig, copy_game_rig, game_rig_of, remove_game_rig
from footfall.runtime.errors import FootfallError


@pytest.mark.parametrize("scale", [1, 100, 0.01])
def test_the_skin_stands_in_game_space_wherever_the_source_is(scale):
    source, body = add_animal()
    wanted = skin_points([body])
    source.scale, source.rotation_euler, source.location = (scale,) * 3, (0, 0, 2), (3 * scale, 0, -scale)
    source.pose.bones["chest"].location.x = 0.3
    rig = build_game_rig(source, MAPPING)
    assert skin_points(rig.meshes, rig.object) == pytest.approx(wanted, abs=1e-4)
    assert tuple(rig.object.scale) == (1, 1, 1)
    assert [bone.name for bone in rig.object.data.bones if not bone.parent] == ["root"]
    assert tuple(rig.object.data.bones.keys()) == rig.anatomy.skeleton.names
    assert all(bone.use_deform and not bone.use_connect for bone in rig.object.data.bones)
    assert skin_points(rig.meshes)[:, 0].min() > skin_points([body])[:, 0].max() - 0.31 * scale
    assert source.pose.bones["chest"].location.x == pytest.approx(0.3)


def test_a_mirrored_source_is_not_turned_inside_out():
    source, _ = add_animal()
    source.scale.x = -1
    legs = tuple(MAPPING.legs[at] for at in (1, 0, 3, 2))
    mesh = build_game_rig(source, replace(MAPPING, legs=legs)).meshes[0].data
    middle = np.mean([vertex.co for vertex in mesh.vertices[:8]], axis=0)
    assert all(np.dot(face.normal, np.array(face.center) - middle) > 0 for face in mesh.polygons[:6])


@pytest.mark.parametrize("is_modified", [False, True])
def test_materials_uvs_and_shape_keys_are_kept(is_modified):
    source, body = add_animal()
    body.data.materials.append(bpy.data.materials.new("Fur"))
    body.data.uv_layers.new(name="Map")
    body.shape_key_add(name="Basis")
    body.shape_key_add(name="Grin").data[16].co.z += 0.1
    body.data.shape_keys.key_blocks["Grin"].value = 0
    if is_modified:
        body.modifiers.new("Solid", "SOLIDIFY")
        body.modifiers.move(1, 0)
    rig = build_game_rig(source, MAPPING, hip_height=1.6)
    (made,) = rig.meshes
    assert made.data.materials[:] == [bpy.data.materials["Fur"]]
    assert made.data.uv_layers.keys() == ["Map"]
    for value in (0, 1):
        body.data.shape_keys.key_blocks["Grin"].value = value
        set_shapes(rig.object, {"Grin": value})
        assert skin_points([made], rig.object) == pytest.approx(2 * skin_points([body]), abs=1e-4)


def test_half_a_mesh_with_a_mirror_modifier_is_weighted_to_both_sides():
    source, body = add_animal()
    half = add_cubes("Ears", [(0.3, -0.7, 1.3)])
    edit_bones(source, lambda bones: [setattr(bones.new(name), "tail", (0, 0, 1)) for name in ("ear.L", "ear.R")])
    half.vertex_groups.new(name="ear.L").add(range(8), 1, "REPLACE")
    half.vertex_groups.new(name="ear.R")
    half.modifiers.new("Mirror", "MIRROR")
    half.modifiers.new("Armature", "ARMATURE").object = source
    made = next(mesh for mesh in build_game_rig(source, MAPPING).meshes if mesh.name.startswith("Ears"))
    sides = {(vertex.co.x > 0, made.vertex_groups[vertex.groups[0].group].name) for vertex in made.data.vertices}
    assert sides == {(True, "ear.L"), (False, "ear.R")}
    assert len(body.modifiers) == 1


def test_a_bone_parented_mesh_and_unweighted_vertices_become_skin():
    source, body = add_animal()
    body.vertex_groups["tail"].remove([26])
    collar = add_cubes("Collar", [(0, 0, 0)])
    collar.parent, collar.parent_type, collar.parent_bone = source, "BONE", "chest"
    wanted = skin_points([collar])
    source.pose.bones["chest"].location.x = 0.4
    rig = build_game_rig(source, MAPPING)
    made_body, made_collar = rig.meshes
    assert made_collar.vertex_groups.keys() == ["chest"]
    assert skin_points([made_collar], rig.object) == pytest.approx(wanted, abs=1e-5)
    assert made_body.vertex_groups[made_body.data.vertices[26].groups[0].group].name == "tail"
    assert any("no weight" in note for note in rig.notes)


def test_a_stance_becomes_the_rest_pose_and_the_soles_are_the_skin():
    source, _ = add_animal()
    add_action(source, "Crouch", bend("upperFL", {1: 0, 5: 0.15}), bend("tail", {1: 0, 5: 0.5}))
    rig = build_game_rig(source, replace(MAPPING, stance=("Crouch", 5)))
    points, soles = skin_points(rig.meshes, rig.object), rig.anatomy.soles.points
    assert soles[..., 2].min(1) == pytest.approx(0, abs=1e-4)
    assert np.linalg.norm(soles.reshape(-1, 1, 3) - points, axis=2).min(1).max() < 1e-4
    assert source.animation_data is None


@pytest.mark.parametrize("mode", ["OBJECT", "POSE", "EDIT"])
def test_selection_and_mode_survive(mode):
    source, _ = add_animal()
    source.select_set(True)
    bpy.ops.object.mode_set(mode=mode)
    build_game_rig(source, MAPPING)
    assert (bpy.context.view_layer.objects.active, source.mode) == (source, mode)
    assert list(bpy.context.view_layer.objects.selected) == [source]


def test_a_failure_changes_nothing(monkeypatch):
    source, _ = add_animal()
    rig = build_game_rig(source, MAPPING)
    before = inventory(), rig.object["footfall_rig"]
    with pytest.raises(FootfallError, match="no bone 'skull'"):
        build_game_rig(source, replace(MAPPING, head="skull"))
    monkeypatch.setattr(building, "new_armature", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        build_game_rig(source, MAPPING, hip_height=2)
    assert (inventory(), rig.object["footfall_rig"]) == before


def test_rebuilding_after_adding_a_control_changes_nothing():
    source, _ = add_animal()
    rig = build_game_rig(source, MAPPING)
    action = write_clip(rig, wobble(rig.anatomy))
    compat.fcurves(action)[10].keyframe_points.insert(0.37, 1)
    before = inventory()
    edit_bones(source, lambda bones: setattr(bones.new("control"), "tail", (0, 0, 1)))
    source.location.y = 4
    again = build_game_rig(source, MAPPING)
    assert (again.object, again.notes, inventory()) == (rig.object, (), before)
    assert len(compat.fcurves(action)[10].keyframe_points) == 14


def test_rebuilding_at_another_size_brings_the_clips_along():
    source, _ = add_animal()
    rig = build_game_rig(source, MAPPING)
    action = write_clip(rig, wobble(rig.anatomy, velocity=(0, -1)))
    compat.assign_action(rig.object, action)
    go_to(2.4)
    before = skin_points(rig.meshes, rig.object)
    again = build_game_rig(source, MAPPING, hip_height=1.6)
    go_to(2.4)
    assert skin_points(again.meshes, again.object) == pytest.approx(2 * before, abs=1e-3)
    assert read_clip(again, action).speed == pytest.approx(2)
    assert again.notes == ("The hip height went from 0.8 m to 1.6 m.",)


@pytest.mark.parametrize("harm", ["rename", "delete"])
def test_a_harmed_game_bone_is_named_and_a_rebuild_mends_it(harm):
    source, _ = add_animal()
    rig = build_game_rig(source, MAPPING)
    clip = wobble(rig.anatomy)
    action = write_clip(rig, clip)
    compat.assign_action(rig.object, action)
    if harm == "rename":
        rig.object.data.bones["tail"].name = "brush"
    else:
        edit_bones(rig.object, lambda bones: bones.remove(bones["tail"]))
    with pytest.raises(FootfallError, match=r"'tail' .* rebuild"):
        write_clip(rig, clip)
    assert read_clip(rig, action).poses == pytest.approx(clip.poses, abs=1e-5)
    again = build_game_rig(source, MAPPING)
    assert read_clip(again, action).poses == pytest.approx(clip.poses, abs=1e-5)
    assert tuple(again.object.pose.bones.keys()) == rig.anatomy.skeleton.names


def test_the_rig_is_found_from_any_part_after_renaming_and_saving(tmp_path):
    source, body = add_animal()
    rig = build_game_rig(source, MAPPING)
    write_clip(rig, wobble(rig.anatomy))
    source.name, body.name, rig.object.name, rig.meshes[0].name = "a", "b", "c", "d"
    add_cubes("e", [(0, 0, 0)])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "dog.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "dog.blend"))
    found = [game_rig_of(bpy.data.objects[name]) for name in "abcde"]
    assert [rig and rig.object.name for rig in found] == ["c", "c", "c", "c", None]
    assert len(clip_actions(found[0])) == 1
    bpy.context.scene.collection.objects.unlink(found[0].source)
    assert found[0].source is None


@pytest.mark.parametrize(("text", "message"), [("{", "damaged"), ('{"version": 99}', "newer")])
def test_an_unreadable_record_is_explained(text, message):
    rig = build_game_rig(add_animal()[0], MAPPING)
    rig.object["footfall_rig"] = text
    with pytest.raises(FootfallError, match=message):
        clip_actions(game_rig_of(rig.object))


def test_a_damaged_rig_can_be_removed():
    source, _ = add_animal()
    before = inventory()
    build_game_rig(source, MAPPING).object["footfall_rig"] = "{"
    remove_game_rig(game_rig_of(source))
    assert inventory() == before


def test_removing_leaves_what_was_there_before():
    source, _ = add_animal()
    edit_bones(source, lambda bones: [setattr(bone, "tail", np.add(bone.head, (0.1, 0, 0))) for bone in bones])
    add_action(source, "Wag", bend("tail", {1: 0, 5: 0.5}))
    before = inventory()
    rig = build_game_rig(source, MAPPING)
    assert rig.object.pose.bones["upperFL"].custom_shape, "bones that point sideways are drawn along the limb"
    write_clip(rig, wobble(rig.anatomy))
    remove_game_rig(rig)
    assert inventory() == before


def test_the_reverse_chain_moves_the_skin_the_same(empty_scene):
    rig = build_game_rig(add_animal()[0], MAPPING)
    reverse = copy_game_rig(rig, reverse_anatomy(rig.anatomy), empty_scene.collection, "Reverse")
    clip = wobble(rig.anatomy, fps=24)
    compat.assign_action(rig.object, write_clip(rig, clip))
    compat.assign_action(reverse.object, write_clip(reverse, convert_clip(clip, rig.anatomy, reverse.anatomy)))
    assert reverse.object.data.bones["pawFL"].parent.name == "root"
    assert game_rig_of(rig.source) == rig
    for frame in range(13):
        go_to(frame)
        assert skin_points(reverse.meshes, reverse.object) == pytest.approx(
            skin_points(rig.meshes, rig.object), abs=1e-4
        )


def test_a_renamed_copy_with_an_upright_root_is_the_identity_in_gltf(empty_scene, tmp_path):
    rig = build_game_rig(add_animal()[0], MAPPING)
    names = tuple(name.upper() for name in rig.anatomy.skeleton.names)
    anatomy = replace(rig.anatomy, skeleton=replace(rig.anatomy.skeleton, names=names))
    renames = dict(zip(rig.anatomy.skeleton.names, names, strict=True))
    copy = copy_game_rig(rig, anatomy, empty_scene.collection, "Copy", upright_root=True, bone_names=renames)
    clip = wobble(anatomy, fps=24)
    for each in (rig, copy):
        compat.assign_action(each.object, write_clip(each, clip))
    go_to(3)
    assert skin_points(copy.meshes, copy.object) == pytest.approx(skin_points(rig.meshes, rig.object), abs=1e-4)
    assert joints(copy.object, names) == pytest.approx(anatomy.skeleton.to_model(clip.poses[3])[:, 4:], abs=1e-4)
    assert read_clip(copy, copy.object.animation_data.action).poses == pytest.approx(clip.poses, abs=1e-5)
    path = tmp_path / "dog.gltf"
    bpy.ops.export_scene.gltf(filepath=str(path), export_format="GLTF_SEPARATE", export_animations=False)
    root = next(node for node in json.loads(path.read_text())["nodes"] if node["name"] == "ROOT")
    assert root.get("rotation", [0, 0, 0, 1]) == pytest.approx([0, 0, 0, 1], abs=1e-6)


def test_a_bone_that_the_stance_scales_to_nothing_is_no_damage():
    source, _ = add_animal()
    add_action(source, "Stand", *(('pose.bones["tail"].scale', axis, {1: 0}) for axis in range(3)))
    build_game_rig(source, replace(MAPPING, tail=(), stance=("Stand", 1.0)))
    assert not np.linalg.det(game_rig_of(source).record.link.offsets).all()
