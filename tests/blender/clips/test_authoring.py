"""Hand edits, staleness and derived clips, through the API."""

import json

import bpy
import numpy as np
import pytest

from footfall.addon import api
from footfall.addon.authoring.gaits.species import species_named
from footfall.addon.jobs.clips import staleness
from footfall.addon.scene import compat
from footfall.addon.scene.clips.actions import clip_actions, clip_info, clip_name, find_action, read_clip, remove_clip
from footfall.addon.scene.clips.edits import has_edits, read_as_made
from footfall.addon.scene.files import own_files
from footfall.addon.scene.rig.building import GameRig
from footfall.addon.scene.rig.species import species_of
from footfall.runtime import quat, rigid

SPEEDS = (0.5, 1.3, 0.62, 1.1, 0.7)


@pytest.fixture
def rig():
    bpy.context.scene.render.fps = 30
    return GameRig(api.build_game_rig(api.add_sample("wolf")))


@pytest.fixture
def walk(rig):
    return api.generate_gait(rig.object, "walk", speed=0.8)


def head_curve(rig, action, channel="location", index=2):
    path = rig.object.pose.bones[rig.anatomy.skeleton.names[rig.anatomy.head]].path_from_id(channel)
    found = (c for c in compat.fcurves(action, rig.object) if (c.data_path, c.array_index) == (path, index))
    return next(found, None) or compat.new_fcurves(action, rig.object, [(path, index, "Mine")])[0]


def at_phases(curve, action, phases):
    return np.array([curve.evaluate(phase * action.frame_range[1]) for phase in phases])


def head_edit(rig, action):
    """`[pose, 7]` what the animator has added to the head."""
    head = rig.anatomy.head
    return rigid.difference(read_as_made(rig, action).poses[:, head], read_clip(rig, action).poses[:, head])


def raise_head(rig, action, metres=0.05):
    for point in head_curve(rig, action).keyframe_points:
        point.co.y += metres


def stale(rig):
    return [clip_name(action) for action in api.stale_clips(rig.object)]


def test_untouched_clips_never_gain_edits(rig, walk):
    before = read_clip(rig, walk).poses
    for speed in (*SPEEDS, 0.8):
        api.update_gait(rig.object, walk, speed=speed)
        assert not has_edits(rig, walk)
    np.testing.assert_array_equal(read_clip(rig, walk).poses, before)


def test_changed_added_and_deleted_keys_stay_at_their_phase_and_do_not_wear(rig, walk):
    frames = walk.frame_range[1]
    head_curve(rig, walk).keyframe_points[7].co.y += 0.1
    head_curve(rig, walk).keyframe_points.insert(12.5, -0.04).interpolation = "LINEAR"
    turn = head_curve(rig, walk, "rotation_quaternion", 1)
    for _ in range(4):
        turn.keyframe_points.remove(turn.keyframe_points[3])
    turn.keyframe_points[10].co.y += 0.2
    assert has_edits(rig, walk)
    edited = read_clip(rig, walk).poses
    for speed in SPEEDS:
        api.update_gait(rig.object, walk, speed=speed, crouch=0.2)
        assert walk.frame_range[1] != frames
        lifts = at_phases(head_curve(rig, walk), walk, [7 / frames, 12.5 / frames, 0.9])
        assert lifts == pytest.approx([0.1, -0.04, 0], abs=1e-5)
    api.update_gait(rig.object, walk, speed=0.8, crouch=0)
    np.testing.assert_allclose(read_clip(rig, walk).poses, edited, atol=1e-5)


def test_edits_made_at_different_times_add_up_and_can_be_cleared(rig, walk):
    plain = read_clip(rig, walk).poses
    for speed in SPEEDS[:3]:
        raise_head(rig, walk, 0.02)
        api.update_gait(rig.object, walk, speed=speed)
    assert np.linalg.norm(head_edit(rig, walk)[:, 4:], axis=1) == pytest.approx(0.06, abs=1e-5)
    api.generate_gait(rig.object, "walk", speed=0.8)
    assert has_edits(rig, walk)
    api.clear_edits(rig.object, walk)
    assert not has_edits(rig, walk)
    np.testing.assert_allclose(read_clip(rig, walk).poses, plain, atol=1e-6)


@pytest.mark.parametrize("kind", ["NOISE", "FNGENERATOR", "GENERATOR"])
def test_modifiers_and_other_channels_stay_live_and_count_once(rig, walk, kind):
    curve, scale = head_curve(rig, walk), head_curve(rig, walk, "scale", 0)
    modifier = curve.modifiers.new(kind)
    modifier.use_restricted_range, modifier.frame_end, modifier.frame_start = True, 15, 4
    curve.keyframe_points[9].co.y += 0.03
    for frame, value in ((0, 1), (6, 1.5), (20, 1)):
        scale.keyframe_points.insert(frame, value)
    phases = np.array([2, 6, 9, 13, 19]) / walk.frame_range[1]
    before = [at_phases(each, walk, phases) for each in (curve, scale)]
    for speed in SPEEDS:
        api.update_gait(rig.object, walk, speed=speed)
    curve, scale = head_curve(rig, walk), head_curve(rig, walk, "scale", 0)
    assert [each.type for each in curve.modifiers] == ["CYCLES", kind]
    if kind == "NOISE" and getattr(curve.modifiers[1], "use_legacy_noise", True):
        pytest.xfail("before Blender 4.4, a Noise modifier's scale also changes its pattern")
    np.testing.assert_allclose([at_phases(each, walk, phases) for each in (curve, scale)], before, atol=1e-4)


def test_euler_keys_and_a_deleted_curve_are_edits_too(rig, walk):
    head = rig.anatomy.head
    rig.object.pose.bones[rig.anatomy.skeleton.names[head]].rotation_mode = "XYZ"
    head_curve(rig, walk, "rotation_euler", 0).keyframe_points.insert(0, 0.5)
    compat.remove_fcurves(walk, rig.object, [compat.fcurves(walk, rig.object)[7 * rig.anatomy.body + 5]])
    edited = read_clip(rig, walk).poses
    for speed in (1.2, 0.8):
        api.update_gait(rig.object, walk, speed=speed)
    np.testing.assert_allclose(read_clip(rig, walk).poses, edited, atol=1e-5)


def test_an_impossible_setting_leaves_the_clip_and_its_edits(rig, walk):
    raise_head(rig, walk)
    before = read_clip(rig, walk)
    with pytest.raises(api.FootfallError, match="stride"):
        api.update_gait(rig.object, walk, stride=5)
    np.testing.assert_array_equal(read_clip(rig, walk).poses, before.poses)
    assert clip_info(walk).recipe == before.recipe
    api.update_gait(rig.object, walk, stride=0.6)
    api.update_gait(rig.object, walk, frequency=1.5)
    assert read_clip(rig, walk).speed == pytest.approx(0.9)


@pytest.mark.slow
def test_a_chain_of_derived_clips_goes_stale_and_refreshes_in_order(rig, walk, tmp_path):
    obj = rig.object
    tired = api.generate_gait(obj, "walk", name="tired", speed=0.8, energy=-1)
    trot = api.generate_gait(obj, "trot")
    layered = api.apply_additive(obj, api.make_additive(obj, tired, walk), trot)
    last = api.make_grounded(obj, api.mirror(obj, layered))
    twin = GameRig(api.make_reverse_chain(obj))
    walk.name = "Wolf|stroll"
    api.refresh(obj)
    assert not stale(rig)

    raise_head(rig, last, 0.01)
    raise_head(rig, walk)
    before = read_as_made(rig, last).poses
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "work.blend"))
    names = obj.name, twin.object.name, clip_name(last), clip_name(layered)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "work.blend"))
    rig, last = GameRig(bpy.data.objects[names[0]]), find_action(GameRig(bpy.data.objects[names[0]]), names[2])
    order = ["tired_minus_walk", names[3], f"{names[3]}_mirrored", names[2]]
    assert stale(rig) == order
    assert api.refresh(rig.object) == [*order, names[1]]
    assert not stale(rig)
    assert not staleness.is_reverse_stale(rig)
    moved = read_as_made(rig, last).poses[:, rig.anatomy.head, 4:] - before[:, rig.anatomy.head, 4:]
    assert np.linalg.norm(moved, axis=1) == pytest.approx(0.05, abs=1e-3)
    assert np.linalg.norm(head_edit(rig, last)[:, 4:], axis=1) == pytest.approx(0.01, abs=1e-5)


def test_a_clip_whose_source_is_gone_stands_as_it_is(rig, walk):
    mirror = api.mirror(rig.object, walk)
    remove_clip(walk)
    assert api.refresh(rig.object) == []
    assert clip_info(mirror).source == "walk"


def test_a_family_follows_its_gait_and_its_edits(rig, walk):
    members = api.make_family(rig.object, walk, speeds=2, looks=[90])
    assert len({clip_name(member) for member in members}) == 6
    assert len({json.dumps(clip_info(member).contacts) for member in members}) == 1
    raise_head(rig, walk)
    assert len(stale(rig)) == 6
    before, head = read_clip(rig, members[0]).poses, rig.anatomy.head
    assert api.make_family(rig.object, walk, speeds=2, looks=[]) == [members[0], members[3]]
    assert len(clip_actions(rig)) == 3
    moved = read_clip(rig, members[0]).poses[:, head, 4:] - before[:, head, 4:]
    assert np.linalg.norm(moved, axis=1) == pytest.approx(0.05, abs=1e-4)
    with pytest.raises(api.FootfallError, match="speeds"):
        api.make_family(rig.object, walk, speeds="fast")


def test_a_rebuild_makes_clips_stale_and_keeps_edits_in_proportion(rig, walk):
    raise_head(rig, walk)
    height = rig.anatomy.hip_height
    api.build_game_rig(rig.object)
    assert not stale(GameRig(rig.object))
    rig = GameRig(api.build_game_rig(rig.object, hip_height=2 * height))
    assert stale(rig) == ["walk"]
    api.refresh(rig.object)
    edit = head_edit(rig, walk)
    assert np.linalg.norm(edit[:, 4:], axis=1) == pytest.approx(0.1, abs=1e-4)
    assert np.abs(quat.to_vector(edit[:, :4])).max() < 1e-4


def test_export_ships_nothing_stale(rig, walk, tmp_path):
    api.make_grounded(rig.object, walk)
    api.update_gait(rig.object, walk, speed=1.3)
    written = api.export(rig.object, tmp_path / "wolf.blend")
    assert written["refreshed"] == ["walk_grounded"]
    assert len({clip["frames"] for clip in written["clips"]}) == 1


def test_moods_and_noise_layers_are_clips_of_their_own(rig):
    for settings in ({}, {"mood": "Alert"}, {"mood": "noise"}, {"mood": "noise", "seed": 2}, {"mood": "alert"}):
        api.make_idle(rig.object, seconds=1, **settings)
    assert sorted(map(clip_name, clip_actions(rig))) == ["idle", "idle_alert", "idle_noise", "idle_noise_2"]


def test_a_saved_species_moves_like_the_clip_it_came_from(rig, tmp_path, monkeypatch):
    monkeypatch.setattr(own_files.OwnFiles, "folder", tmp_path / "mine")
    walk = api.generate_gait(rig.object, "walk", species="horse", weight=0.5, step_height=1.4)
    path = api.save_species(rig.object, walk, "Shire Horse")
    saved = own_files.find_species("shire-HORSE")
    assert (saved.style.weight, saved.patterns) == (0.5, species_named("horse").patterns)

    typed = tmp_path / "TYPED.TOML"
    typed.write_bytes(path.read_text().replace("weight", "Weight").replace("\n", "\r\n").encode("utf-8-sig"))
    api.set_up(rig.object, gaits=(), species=str(typed))
    typed.unlink()
    assert species_of(rig) == saved
    assert "weight" not in clip_info(walk).recipe

    with pytest.raises(api.FootfallError, match="built-in"):
        api.save_species(rig.object, walk, "Wolf")
    path.write_text(path.read_text().replace("weight = 0.5", "weight = 5"))
    with pytest.raises(api.FootfallError, match=r"shire_horse\.toml.*weight"):
        api.set_species(rig.object, "shire horse")
