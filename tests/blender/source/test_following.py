"""The game rig follows its source by itself, and nothing that the animator made is lost on the way."""

import bpy
import numpy as np
import pytest
from game_rig_kit import MAPPING, add_action, add_animal, bend, edit_bones, go_to

from footfall.addon import api
from footfall.addon.jobs.clips.originals import remove_copy
from footfall.addon.jobs.rig.building import up_to_date
from footfall.addon.preview import live
from footfall.addon.scene import compat
from footfall.addon.scene.clips.actions import clip_actions, clip_info, clip_name, find_action, read_clip
from footfall.addon.scene.clips.baseline import write_token
from footfall.addon.scene.files import loading, outputs
from footfall.addon.scene.rig.building import game_rig_of
from footfall.addon.scene.source.mappings import store_mapping
from footfall.runtime import quat, rigid


@pytest.fixture
def source():
    source, _ = add_animal()
    store_mapping(source, MAPPING)
    add_action(source, "Wag", bend("tail", {1: 0, 5: 0.2, 9: 0}), bend("chest", {1: 0, 5: 0.02, 9: 0}))
    compat.assign_action(source, add_action(source, "Nod", bend("chest", {1: 0, 9: 0.1})))
    api.build_game_rig(source)
    return source


def names(source):
    return sorted(map(clip_name, clip_actions(up_to_date(source))))


def tokens(source):
    return {clip_name(action): write_token(action) for action in clip_actions(up_to_date(source))}


def turn(clip, anatomy, bone):
    """The farthest that `bone` turns from rest, as the tangent of half the angle: what `bend` keys."""
    at = anatomy.skeleton.index(bone)
    angles = quat.to_vector(rigid.relative(anatomy.skeleton.rest[at], clip.poses[:, at])[:, :4])
    return pytest.approx(np.tan(np.linalg.norm(angles, axis=1).max() / 2), abs=2e-3)


def turn_in(source, name, bone):
    rig = up_to_date(source)
    return turn(read_clip(rig, find_action(rig, name)), rig.anatomy, bone)


def set_key(action, bone, value, key=1):
    curve = next(c for c in compat.fcurves(action) if f'"{bone}"].rot' in c.data_path and c.array_index == 1)
    curve.keyframe_points[key].co.y = value


def edit_copy(source, name):
    action = find_action(game_rig_of(source), name)
    set_key(action, "hips", 0.3, key=3)
    return action


def test_only_the_action_that_changed_is_baked_again(source):
    before = tokens(source)
    set_key(bpy.data.actions["Wag"], "tail", 0.4)
    after = tokens(source)
    assert [name for name in after if after[name] != before[name]] == ["Wag"]
    assert turn_in(source, "Wag", "tail") == 0.4


def test_playing_selecting_and_saving_change_nothing(source, tmp_path):
    before = tokens(source)
    compat.assign_action(source, bpy.data.actions["Wag"])
    go_to(4)
    source.location.x += 2
    compat.fcurves(bpy.data.actions["Wag"])[0].keyframe_points[0].select_control_point = False
    assert tokens(source) == before
    outputs.save_copy(tmp_path / "dog.blend")
    loading.load(tmp_path / "dog.blend")
    assert tokens(bpy.data.objects["Dog"]) == before


def test_new_renamed_and_deleted_actions_are_followed(source):
    wag = find_action(game_rig_of(source), "Wag")
    api.make_grounded(source, "Nod")
    add_action(source, "Kick", bend("upperHL", {1: 0, 9: 0.4}))
    bpy.data.actions["Wag"].name = "Swish"
    set_key(bpy.data.actions["Swish"], "chest", 0.03)
    bpy.data.actions.remove(bpy.data.actions["Nod"])
    assert names(source) == ["Kick", "Swish"]
    assert clip_name(wag) == "Swish"


def test_a_constraint_and_a_moved_bone_reach_the_clips(source):
    constraint = source.pose.bones["upperHL"].constraints.new("COPY_ROTATION")
    constraint.target, constraint.subtarget = source, "tail"
    constraint.owner_space = constraint.target_space = "LOCAL"
    assert turn_in(source, "Wag", "upperHL") == 0.2
    edit_bones(source, lambda bones: setattr(bones["tail"], "head", (0, 0.8, 0.9)))
    anatomy = up_to_date(source).anatomy
    assert np.diff(anatomy.skeleton.model_rest[[anatomy.body, anatomy.tail[0]], 5]) == pytest.approx(0.3, abs=1e-4)


def test_an_action_stays_the_rigs_own_when_another_rig_plays_it(source):
    compat.assign_action(add_animal("Twin")[0], bpy.data.actions["Wag"])
    assert names(source) == ["Nod", "Wag"]


def test_edits_to_a_copy_and_a_duplicate_outlive_a_new_size_and_removal(source):
    twin = find_action(game_rig_of(source), "Nod").copy()
    twin.name, twin.use_fake_user = "Nod_hurt", True
    edited = edit_copy(source, "Wag")
    api.build_game_rig(source, hip_height=0.5)
    assert names(source) == ["Nod", "Nod_hurt", "Wag"]
    assert set(api.remove_game_rig(source)) == {twin, edited}
    api.build_game_rig(source)
    set_key(bpy.data.actions["Nod"], "chest", 0.3)
    assert (turn_in(source, "Wag", "hips"), turn_in(source, "Wag", "tail")) == (0.3, 0.2)
    assert (turn_in(source, "Nod", "chest"), turn_in(source, "Nod_hurt", "chest")) == (0.3, 0.1)


def test_where_the_action_and_its_copy_both_changed_both_are_kept(source):
    edit_copy(source, "Wag")
    set_key(bpy.data.actions["Wag"], "tail", 0.4)
    assert (turn_in(source, "Wag", "hips"), turn_in(source, "Wag", "tail")) == (0, 0.4)
    assert (turn_in(source, "Wag_edited", "hips"), turn_in(source, "Wag_edited", "tail")) == (0.3, 0.2)
    assert any("'Wag_edited'" in note for note in game_rig_of(source).notes)


def test_an_edited_copy_outlives_its_action(source):
    edit_copy(source, "Wag")
    bpy.data.actions.remove(bpy.data.actions["Wag"])
    assert turn_in(source, "Wag", "hips") == 0.3
    add_action(source, "Wag", bend("upperHL", {1: 0, 5: 0.1}))
    assert (turn_in(source, "Wag", "upperHL"), turn_in(source, "Wag_edited", "hips")) == (0.1, 0.3)


def test_scale_and_constant_keys_given_to_a_generated_clip_are_kept(source):
    rig, trot = game_rig_of(source), api.generate_gait(source, "trot")
    (size,) = compat.new_fcurves(trot, rig.object, [('pose.bones["tail"].scale', 1, "tail")])
    size.keyframe_points.insert(0, 2)
    for curve in compat.fcurves(trot):
        for key in curve.keyframe_points if '"tail"].rot' in curve.data_path else ():
            key.interpolation = "CONSTANT"
    clip = read_clip(rig, api.update_gait(source, trot, frequency=3))
    assert clip.scales[:, rig.anatomy.tail[0], 1] == pytest.approx(2)
    assert clip.holds["rotation", rig.anatomy.tail[0]].all()


def test_the_parts_of_a_split_action_follow_it(source):
    api.split(source, "Wag", {"up": (1, 5), "down": (5, 9)})
    set_key(bpy.data.actions["Wag"], "tail", 0.4)
    assert names(source) == ["Nod", "down", "up"]
    assert turn_in(source, "up", "tail") == 0.4


def test_a_removed_copy_stays_away_until_its_action_changes(source):
    rig = game_rig_of(source)
    remove_copy(rig, find_action(rig, "Wag"))
    assert names(source) == ["Nod"]
    set_key(bpy.data.actions["Wag"], "tail", 0.4)
    assert names(source) == ["Nod", "Wag"]


def test_a_written_clip_counts_as_polished_once_its_keys_change(source):
    written = api.write_to_controls(source, api.generate_gait(source, "trot")).action

    def recipe():
        found = clip_info(find_action(up_to_date(source), written.name)).recipe
        return found["written_from"], found["polished"]

    assert recipe() == ("trot", False)
    set_key(written, "tail", 0.4)
    assert recipe() == ("trot", True)


def test_a_running_preview_shows_an_edit_within_a_second(addon, source):
    assert bpy.ops.footfall.preview() == {"FINISHED"}
    try:
        set_key(bpy.data.actions["Wag"], "tail", 0.4)
        for _ in range(60):
            live.tick(1 / 60)
        (wag,) = (clip for clip in live.session.library.clips if clip.name == "Wag")
        assert turn(wag, game_rig_of(source).anatomy, "tail") == 0.4
    finally:
        live.stop()


@pytest.mark.parametrize(("stretch", "end"), [(2, 16), (1, 4), (1, 12)])
def test_a_copy_keeps_its_new_length_through_a_rebuild(source, stretch, end):
    action = find_action(game_rig_of(source), "Wag")
    for point in (point for curve in compat.fcurves(action) for point in curve.keyframe_points):
        point.co.x *= stretch
    action.frame_end = end
    before = read_clip(game_rig_of(source), action)
    api.build_game_rig(source, hip_height=0.5)
    after = read_clip(game_rig_of(source), action)
    assert after.frames == end
    assert after.poses[..., :4] == pytest.approx(before.poses[..., :4], abs=0.01)


def test_edits_follow_a_renamed_bone(source):
    edit_copy(source, "Wag").copy().name = "Dog_game|Sway"
    before = {name: turn_in(source, name, "hips") for name in ("Wag", "Sway")}
    source.data.bones["hips"].name = "Pelvis"
    assert {name: turn_in(source, name, "Pelvis").expected for name in before} == before
    assert before["Sway"].expected > 0.2


def test_a_renamed_and_shifted_action_keeps_its_kind(source):
    api.set_clip_kind(source, "Nod", "hold")
    action = bpy.data.actions["Nod"]
    action.name = "Bow"
    for key, value in enumerate((0.04, 0.14)):
        set_key(action, "chest", value, key)
    assert clip_info(find_action(up_to_date(source), "Bow")).kind == "hold"


def test_an_event_is_reported_by_one_export(source, tmp_path):
    edit_copy(source, "Wag")
    set_key(bpy.data.actions["Wag"], "tail", 0.4)
    told = [any("Wag_edited" in note for note in api.export(source, tmp_path / "dog.glb")["notes"]) for _ in range(2)]
    assert told == [True, False]
