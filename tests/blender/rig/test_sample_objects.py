import json
import struct

import bpy
import numpy as np
import pytest

from footfall.addon.authoring.samples import SAMPLES, build_sample
from footfall.addon.scene.source.sample import add_sample
from footfall.runtime.errors import FootfallError


def skin_positions(armature):
    body = armature.children[0].evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([vertex.co for vertex in body.data.vertices])


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_arrives_as_built(name):
    sample, armature = build_sample(name), add_sample(name)
    assert (armature.name, armature.mode) == (name.title(), "OBJECT")
    assert bpy.context.selected_objects == [armature] == [bpy.context.active_object]
    assert {bone.name: bone.parent and bone.parent.name for bone in armature.data.bones} == {
        bone.name: bone.parent for bone in sample.bones
    }
    assert not armature.data.bones["root"].use_deform
    assert not armature.children[0].data.validate()
    assert np.allclose(skin_positions(armature), sample.vertices, atol=1e-5)


def test_a_bone_moves_its_own_leg_only():
    armature = add_sample("wolf")
    rest = skin_positions(armature)
    armature.pose.bones["forearm_l"].rotation_quaternion = (np.cos(0.3), np.sin(0.3), 0, 0)
    travel = skin_positions(armature) - rest
    moved = np.linalg.norm(travel, axis=1) > 1e-4
    assert (rest[moved, 0] > 0).all()
    assert (rest[moved, 1] < 0).all()
    assert travel[:, 1].max() > 0.15


def test_it_joins_the_active_collection_even_from_edit_mode():
    first = add_sample("wolf")
    collection = bpy.data.collections.new("Pack")
    bpy.context.scene.collection.children.link(collection)
    view_layer = bpy.context.view_layer
    view_layer.active_layer_collection = view_layer.layer_collection.children["Pack"]
    bpy.ops.object.mode_set(mode="EDIT")
    second = add_sample("wolf")
    assert set(collection.objects) == {second, *second.children}
    assert first.mode == second.mode == "OBJECT"
    assert len(first.data.bones) == len(second.data.bones)


@pytest.mark.parametrize("switch", ["hide_viewport", "collection.hide_viewport"])
def test_a_hidden_collection_is_refused_with_nothing_added(switch):
    bpy.context.scene.collection.children.link(bpy.data.collections.new("Pack"))
    view_layer = bpy.context.view_layer
    layer = view_layer.layer_collection.children["Pack"]
    (layer if switch == "hide_viewport" else layer.collection).hide_viewport = True
    view_layer.update()
    view_layer.active_layer_collection = layer
    with pytest.raises(FootfallError, match="Pack"):
        add_sample("wolf")
    assert not bpy.data.objects


def test_an_unknown_name_adds_nothing():
    with pytest.raises(FootfallError, match="wolf"):
        add_sample("unicorn")
    assert not bpy.data.objects
    assert not bpy.data.armatures


def test_colours_show_in_solid_mode_and_survive_gltf(tmp_path):
    palette = list(build_sample("wolf").palette.values())
    materials = add_sample("wolf").children[0].data.materials
    assert np.allclose([material.diffuse_color[:3] for material in materials], palette)
    path = tmp_path / "wolf.glb"
    bpy.ops.export_scene.gltf(filepath=str(path))
    data = path.read_bytes()
    document = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
    exported = [material["pbrMetallicRoughness"]["baseColorFactor"][:3] for material in document["materials"]]
    assert np.allclose(exported, palette)
    assert len(document["skins"]) == 1
