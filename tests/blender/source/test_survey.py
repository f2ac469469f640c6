import bpy
import numpy as np
import pytest

from footfall.addon.scene.source import survey as surveying
from footfall.addon.scene.source.survey import find_rig, skinned_meshes, survey
from footfall.runtime.errors import FootfallError


def add_rig(name="Rig"):
    """A post of two bones, each a unit tall."""
    rig = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    bpy.context.scene.collection.objects.link(rig)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    parent = None
    for height, bone_name in enumerate(("low", "high")):
        bone = rig.data.edit_bones.new(bone_name)
        bone.head, bone.tail, bone.parent = (0, 0, height), (0, 0, height + 1), parent
        parent = bone
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def add_mesh(points, rig=None, **weights):
    mesh = bpy.data.meshes.new("Mesh")
    mesh.from_pydata(points, [], [])
    obj = bpy.data.objects.new("Mesh", mesh)
    bpy.context.scene.collection.objects.link(obj)
    if rig:
        obj.modifiers.new("Armature", "ARMATURE").object = rig
    for bone, weight in weights.items():
        obj.vertex_groups.new(name=bone).add(range(len(points)), weight, "REPLACE")
    return obj


def test_a_hidden_posed_rig_is_read_at_rest_in_world_space():
    rig = add_rig()
    rig.hide_viewport = True
    rig.location, rig.scale = (5, 0, 0), (2, 2, 2)
    rig.pose.bones["low"].location = (1, 1, 1)
    add_mesh([(0, 1, 2)], rig, low=0.1, high=0.3, cloth=1).parent = rig
    found = survey(rig)
    assert (found.names, found.parents.tolist()) == (("low", "high"), [-1, 0])
    assert np.allclose(found.heads, [(5, 0, 0), (5, 0, 2)])
    assert np.allclose(found.skin.points, [(5, 2, 4)])
    assert found.skin.bones[0, :2].tolist() == [1, 0]
    assert np.allclose(found.skin.weights, [(0.75, 0.25, 0, 0)])


def test_bone_parented_meshes_are_skin_and_bone_shapes_are_not():
    rig = add_rig()
    hat, widget = add_mesh([(0, 0, 0.5)]), add_mesh([(9, 9, 9)], rig, low=1)
    hat.parent, hat.parent_type, hat.parent_bone = rig, "BONE", "high"
    rig.pose.bones["low"].custom_shape = widget
    add_mesh([(7, 7, 7)])
    assert skinned_meshes(rig) == [hat]
    skin = survey(rig).skin
    assert np.allclose(skin.points, [hat.matrix_world @ hat.data.vertices[0].co])
    assert (skin.bones[0, 0], skin.weights[0, 0]) == (1, 1)


def test_a_mirror_modifier_gives_both_halves_and_leaves_nothing_behind():
    rig = add_rig()
    body = add_mesh([(1, 0, 1)], rig, high=1)
    body.modifiers.new("Mirror", "MIRROR")
    body.hide_viewport = True
    rig.pose.bones["high"].location = (3, 3, 3)
    assert np.allclose(survey(rig).skin.points, [(1, 0, 1), (-1, 0, 1)])
    assert len(bpy.data.objects) == 2


def test_a_dense_mesh_is_sampled_but_keeps_its_soles(monkeypatch):
    monkeypatch.setattr(surveying, "VERTEX_BUDGET", 20)
    rig = add_rig()
    add_mesh([(0, 0, height) for height in range(200)], rig, low=1)
    heights = survey(rig).skin.points[:, 2]
    assert len(heights) == 40
    assert heights[:20].tolist() == list(range(20))


def test_a_stance_moves_bones_and_skin_and_not_the_scene(empty_scene):
    rig = add_rig()
    add_mesh([(0, 0, 2)], rig, high=1)
    bone = rig.pose.bones["high"]
    for frame in (0, 10):
        bone.location = (frame, 0, 0)
        bone.keyframe_insert("location", frame=frame)
    action = rig.animation_data.action
    rig.animation_data.action = None
    bone.location = (0, 7, 0)
    rig.hide_viewport = True
    found = survey(rig, (action.name, 5))
    assert np.allclose([found.heads[1], found.skin.points[0]], [(5, 0, 1), (5, 0, 2)], atol=1e-4)
    assert (rig.animation_data.action, rig.hide_viewport, empty_scene.frame_current) == (None, True, 1)
    assert tuple(bone.location) == (0, 7, 0)
    with pytest.raises(FootfallError, match="'Gone'"):
        survey(rig, ("Gone", 1))


def test_the_rig_with_most_skin_is_found_even_if_hidden():
    prop, animal = add_rig("Prop"), add_rig("Animal")
    add_mesh([(0, 0, 0)], prop, low=1)
    add_mesh([(0, 0, 0)] * 3, animal, low=1)
    animal.hide_viewport = True
    assert (find_rig(None), find_rig("Prop")) == (animal, prop)
    with pytest.raises(FootfallError, match="Did you mean 'Animal'"):
        find_rig("Aminal")


def test_no_armature_and_no_bones_are_explained(empty_scene):
    with pytest.raises(FootfallError, match="no armature"):
        find_rig(None)
    rig = bpy.data.objects.new("Empty", bpy.data.armatures.new("Empty"))
    empty_scene.collection.objects.link(rig)
    with pytest.raises(FootfallError, match="'Empty' has no bones"):
        survey(rig)
