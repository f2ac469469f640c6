"""Renaming, duplicating and deleting: what Footfall made follows, or says what is wrong."""

import bpy
import numpy as np
import pytest
from file_state import changed, file_state
from game_rig_kit import add_action, add_animal, add_cubes, bend, inventory

from footfall.addon import api
from footfall.addon.scene import compat
from footfall.addon.scene.clips.actions import clip_actions, clip_info, clip_name, find_action, read_clip
from footfall.addon.scene.clips.edits import has_edits
from footfall.addon.scene.rig.building import GameRig


@pytest.fixture
def dog():
    """With a trot whose hips were moved by hand, and its mirror image."""
    source, _ = add_animal()
    add_action(source, "wag", bend("tail", {0: 0, 6: 0.4}))
    rig = GameRig(api.build_game_rig(source))
    trot = api.generate_gait(source, "trot")
    compat.fcurves(trot)[13].keyframe_points[2].co.y += 0.05
    api.mirror(source, trot)
    compat.assign_action(rig.object, trot)
    return source, rig


def poses(obj, name):
    return read_clip(GameRig(obj), find_action(GameRig(obj), name)).poses


def duplicate(obj):
    copy = obj.copy()
    bpy.context.scene.collection.objects.link(copy)
    return copy


def test_removing_the_game_rig_leaves_the_animators_data_and_edits(dog):
    source, rig = dog
    saddle, trot = add_cubes("saddle", [(0, 0, 1)]), find_action(rig, "trot")
    saddle.parent = rig.object
    api.make_reverse_chain(source)
    place = saddle.matrix_world.copy()
    bpy.context.view_layer.objects.active = rig.object
    assert api.remove_game_rig(rig.meshes[0]) == [trot]
    left = inventory()
    assert (left["objects"], left["actions"]) == (["Dog", "Dog body", "saddle"], ["Dog_game|trot", "wag"])
    assert (left["meshes"], left["armatures"], left["collections"]) == (["Dog body", "saddle"], ["Dog"], [])
    assert (saddle.matrix_world, bpy.context.view_layer.objects.active) == (place, source)

    rig = GameRig(api.build_game_rig(source))
    assert has_edits(rig, find_action(rig, "trot"))
    assert api.remove_game_rig(source, keep_edited=False) == []
    assert inventory()["actions"] == ["wag"]
    with pytest.raises(api.FootfallError, match="no game rig"):
        api.remove_game_rig(source)


def test_an_edited_clip_comes_back_with_its_source_at_the_height_that_was_chosen():
    source, _ = add_animal()
    api.build_game_rig(source, 1.5)
    trot = api.generate_gait(source, "trot")
    mirrored = api.mirror(source, trot)
    compat.fcurves(mirrored)[13].keyframe_points[2].co.y += 0.05
    assert api.remove_game_rig(source) == [mirrored, trot]

    rig = GameRig(api.build_game_rig(source))
    assert rig.anatomy.hip_height == pytest.approx(1.5)
    api.update_gait(source, "trot", speed=2)
    assert api.stale_clips(source) == [mirrored]


@pytest.mark.slow
def test_a_take_and_the_animators_copy_of_its_ground_outlive_the_game_rig(dog):
    source, _ = dog
    played = api.play(source, "curve")
    level = duplicate(played.terrain)
    assert played.action in api.remove_game_rig(source)
    assert inventory()["objects"] == sorted(["Dog", "Dog body", level.name])


@pytest.mark.parametrize(("hip_height", "note"), [(None, "are back"), (1.5, "left these actions behind")])
def test_the_clips_of_a_deleted_game_rig_come_back_if_they_fit(dog, hip_height, note):
    source, rig = dog
    bpy.data.objects.remove(rig.object)
    rig = GameRig(api.build_game_rig(source, hip_height))
    assert any(note in each and "trot" in each for each in rig.notes)
    assert len(clip_actions(rig)) == (1 if hip_height else 3)
    assert not api.stale_clips(source)


def test_a_duplicate_keeps_its_bones_and_clips_when_the_other_is_resized(dog):
    _, rig = dog
    first, second, before = rig.object, duplicate(rig.object), poses(rig.object, "trot")
    assert api.build_game_rig(second, 1.6) == second
    assert [GameRig(obj).anatomy.hip_height for obj in (first, second)] == pytest.approx([0.8, 1.6])
    assert first.data.bones["hips"].head_local.z * 2 == pytest.approx(second.data.bones["hips"].head_local.z)
    assert poses(first, "trot") == pytest.approx(before)
    assert first.animation_data.action == find_action(GameRig(first), "trot")
    assert not api.stale_clips(first)
    api.update_gait(first, "trot", speed=2)
    assert [clip_info(action).source for action in api.stale_clips(first)] == ["trot"]


def test_removing_a_duplicate_leaves_the_shared_clips(dog):
    _, rig = dog
    api.remove_game_rig(duplicate(rig.object))
    assert len(clip_actions(rig)) == 3


def test_game_bones_that_exchange_names_are_refused_and_then_mended(dog):
    source, rig = dog
    bones, before = rig.object.data.bones, poses(rig.object, "trot")
    for old, new in (("pawFL", "x"), ("pawFR", "pawFL"), ("x", "pawFR")):
        bones[old].name = new
    with pytest.raises(api.FootfallError, match="'pawFL' of the game rig"):
        api.update_gait(source, "trot", speed=2)
    assert poses(api.build_game_rig(source), "trot") == pytest.approx(before)


@pytest.mark.slow
def test_a_repair_says_that_the_clip_it_was_aligned_with_is_gone(dog):
    source, _ = dog
    other = api.generate_gait(source, "trot", name="other")
    api.repair(source, "trot", align_with="other")
    other.name = "Dog_game|another"
    api.update_gait(source, "trot", speed=2)
    before = file_state()
    with pytest.raises(api.FootfallError, match="aligned with 'other', which was renamed"):
        api.refresh(source)
    assert not changed(before)


@pytest.mark.slow
def test_all_can_be_renamed_and_the_source_deleted_before_refreshing_and_exporting(dog, tmp_path):
    source, rig = dog
    source.data.bones["lowerFL"].name = "shin"
    for number, block in enumerate((*bpy.data.objects, *bpy.data.armatures, *bpy.data.meshes, *bpy.data.collections)):
        block.name = f"thing {number}"
    find_action(rig, "trot").name, bpy.data.actions["wag"].name = "jog", "swish"
    api.refresh(source)
    assert "shin" in GameRig(rig.object).anatomy.skeleton.names
    api.update_gait(source, "jog", speed=2)
    bpy.data.objects.remove(source)
    rig = GameRig(rig.object)
    assert [clip_name(action) for action in clip_actions(rig) if has_edits(rig, action)] == ["jog"]
    written = api.export(rig.object, tmp_path / "dog.blend")
    assert [clip["source"] for clip in written["clips"] if clip["name"] in written["refreshed"]] == ["jog"]
    assert np.allclose([clip["speed"] for clip in written["clips"] if clip["gait"] == "trot"], [2, 2])


@pytest.mark.slow
def test_an_export_brings_back_a_skin_that_was_deleted(dog, tmp_path):
    source, rig = dog
    count = len(rig.meshes)
    bpy.data.batch_remove(rig.meshes)
    assert len(api.export(source, tmp_path / "dog.blend", actions=[])["meshes"]) == len(rig.meshes) == count
