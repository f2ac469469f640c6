"""The Gaits and Variants panels' fields and operators, and the command line's flags for the same."""

import json

import bpy
import numpy as np
import pytest

from footfall.addon import api, cli
from footfall.addon.authoring.chart import Grip, dragged
from footfall.addon.jobs.clips.footfalls import FootfallEdit, is_inherited
from footfall.addon.jobs.clips.recipes import recipe_of
from footfall.addon.scene import compat
from footfall.addon.scene.clips.actions import clip_actions, clip_info, clip_name, read_clip, write_clip
from footfall.addon.ui import common
from footfall.addon.ui.clips import playback, status
from footfall.addon.ui.gaits import curves

ops = bpy.ops.footfall


@pytest.fixture
def rig(addon):
    ops.add_sample(animal="wolf")
    ops.build()
    ops.add_gait(gait="walk")
    return common.active_rig(bpy.context)


def selected():
    return playback.selected_clip(bpy.context)


def test_timing_is_automatic_until_set(rig):
    gait = bpy.context.scene.footfall_gait
    gait.crouch = -0.3
    assert recipe_of(selected()).crouch == -0.3
    gait.speed = 0.8
    stride, duty = gait.stride, gait.duty[0]
    gait.set_stride = True
    gait.speed = 0.4
    assert (gait.stride, gait.frequency) == pytest.approx((stride, 0.4 / stride), rel=0.02)
    gait.set_stride = False
    assert gait.stride < 0.9 * stride
    gait.duty[1] = duty - 0.1
    land, lift = clip_info(selected()).contacts[1][0]
    assert gait.set_duty
    assert lift - land == pytest.approx(duty - 0.1, abs=1e-3)
    gait.stride = 9
    assert "stride" in common.refusal("clip")
    assert not gait.set_stride


def test_changing_the_lead_takes_set_phases_along(rig):
    ops.add_gait(gait="canter")
    gait = bpy.context.scene.footfall_gait
    gait.side, gait.set_phases = "left", True
    left = gait.phases[:]
    gait.side = "right"
    assert gait.phases[:] == pytest.approx([left[1], left[0], left[3], left[2]])


def test_the_curve_widget_edits_the_clip_and_is_not_saved(rig, tmp_path):
    before, body = read_clip(rig, selected()), rig.anatomy.body
    curves.sync()
    curves.widget().mapping.curves[0].points[0].location.y = -0.5
    curves.sync()
    assert recipe_of(selected()).curves == {"hips_height": ((0, -0.5), (1, -0.5))}
    assert np.abs(read_clip(rig, selected()).poses[:, body] - before.poses[:, body]).max() > 0.01
    bpy.context.window_manager.footfall_curve = "tail_lift"
    curves.sync()
    assert curves.widget().mapping.curves[0].points[0].location.y == 0
    assert list(recipe_of(selected()).curves) == ["hips_height"]
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "work.blend"), copy=True)
    with bpy.data.libraries.load(str(tmp_path / "work.blend")) as (found, _):
        assert not found.node_groups


def test_the_list_notices_hand_edits_and_refreshing(rig):
    walk = selected()
    mirror = api.mirror(rig.object, walk)
    assert not (status.stale_clips(rig) or status.has_edits(rig, walk))
    compat.fcurves(walk, rig.object)[12].keyframe_points[3].co.y += 0.05
    bpy.context.view_layer.update()
    assert status.has_edits(rig, walk)
    assert status.stale_clips(rig) == [mirror]
    ops.refresh()
    assert not status.stale_clips(rig)
    ops.clear_edits()
    assert not status.has_edits(rig, walk)
    assert status.stale_clips(rig) == [mirror]


def test_dragged_footfalls_remake_a_gait_and_relabel_any_other_clip(rig):
    walk = selected()
    clip = read_clip(rig, walk)
    edit = FootfallEdit(rig, walk)
    edit.set(dragged(edit.before, True, Grip(0, 0, "bar"), 0.5, 0.6, edit.lengths))
    assert clip_info(walk).contacts[0][0][0] == pytest.approx(edit.before[0][0][0] + 0.1, abs=1e-4)
    assert recipe_of(walk).duty is None
    edit.set(edit.before)
    np.testing.assert_array_equal(read_clip(rig, walk).poses, clip.poses)
    assert recipe_of(walk).phases is None

    own = write_clip(rig, type(clip)("own", clip.poses, clip.fps))
    edit, before = FootfallEdit(rig, own), read_clip(rig, own).poses
    edit.set(dragged(edit.before, False, Grip(2, 0, "lane"), 0.25, 0.5))
    assert clip_info(own).contacts == ((), (), ((0.25, 0.5),), ())
    np.testing.assert_array_equal(read_clip(rig, own).poses, before)
    assert is_inherited(api.mirror(rig.object, own))


def test_variants_are_listed_under_their_source_and_leave_with_it(rig):
    walk = selected()
    ops.make_family(speeds=2, looks=0)
    ops.make_idle(mood="panting", seconds=1)
    ops.add_gait(gait="trot")
    ops.apply_additive(additive="idle_panting", weight=0.5)
    ops.make_additive(base="trot")
    assert [clip_name(action) for action in sorted(clip_actions(rig), key=playback.listing_order)] == [
        *("walk", "walk_blend_1", "walk_blend_2"),
        *("trot", "trot_plus_idle_panting", "trot_plus_idle_panting_minus_trot"),
        "idle_panting",
    ]
    playback.select_clip(bpy.context, rig, walk)
    ops.remove_clip()
    assert len(clip_actions(rig)) == 4


@pytest.mark.slow
def test_bake_takes_families_moods_and_a_species_file_beside_its_config(tmp_path, capfd):
    (tmp_path / "hyena.toml").write_text('version = 1\nname = "hyena"\ndefault_gaits = ["pace"]\n')
    (tmp_path / "config.toml").write_text('species = "hyena.toml"\nidles = ["Alert"]\n')
    flags = ["--config", str(tmp_path / "config.toml"), "--families", "trot", "--json"]
    assert cli.main(["bake", "sample:wolf", "-o", str(tmp_path / "out.blend"), *flags]) == 0
    written = json.loads(capfd.readouterr().out)
    names = [clip["name"] for clip in written["clips"]]
    assert written["species"] == "hyena"
    assert {"pace", "trot", "idle", "idle_alert", "trot_blend_4_look_left_180"} < set(names)
    assert sum(name.startswith("trot_blend") for name in names) == 20
