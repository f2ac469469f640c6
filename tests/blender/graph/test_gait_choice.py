"""The preview, takes, bundles and sidecars play the same gaits, which the animator can pick."""

import json
from dataclasses import replace

import bpy
import pytest

from footfall.addon import api
from footfall.addon.authoring.graph import assembly
from footfall.addon.jobs.graph import driving
from footfall.addon.preview import live
from footfall.addon.scene import compat
from footfall.addon.scene.clips.actions import clip_actions, clip_name, find_action, read_clip, remove_clip, write_clip
from footfall.addon.scene.graph.gait_picks import PICKS
from footfall.addon.scene.rig.building import GameRig
from footfall.addon.scene.rig.parts import ExportChoice, store_choice
from footfall.addon.ui import common
from footfall.addon.ui.clips import status
from footfall.addon.ui.preview.played import played_gaits
from footfall.runtime import load_bundle

ops = bpy.ops.footfall


@pytest.fixture
def rig(addon):
    yield GameRig(api.set_up(api.add_sample("wolf"), gaits=("walk", "trot")))
    live.stop()


def add_own(rig, name, like):
    return write_clip(rig, replace(read_clip(rig, find_action(rig, like)), name=name, origin="original", recipe={}))


def shown(rig):
    return [choice.clip.name for choice in status.gait_choices(rig)]


def played_everywhere(rig, folder):
    """The gaits, if the panel, the sidecar, the bundle and the preview agree on them."""
    api.export(rig.object, folder / "wolf.glb")
    sidecar = json.loads((folder / "wolf.glb.json").read_text())
    assert {row[key] for row in sidecar["gaits"] for key in ("clip", "grounded")} <= {
        clip["name"] for clip in sidecar["clips"]
    }
    api.export(rig.object, folder / "wolf.footfall")
    (selector,) = (node for node in load_bundle(folder / "wolf.footfall").graph.nodes if node.name == "Gaits")
    assert [(row["clip"], row["grounded"]) for row in sidecar["gaits"]] == [
        (g.clip, g.grounded) for g in selector.gaits
    ]
    ops.preview()
    played = played_gaits(live.session)
    live.stop()
    assert played == [gait.clip for gait in selector.gaits] == shown(rig)
    return played


@pytest.mark.slow
def test_a_pick_and_a_tick_hold_everywhere(rig, tmp_path):
    add_own(rig, "Stroll", "walk")
    assert played_everywhere(rig, tmp_path) == ["Stroll_repaired", "trot"]
    ops.choose_gait(gait="walk", clip="walk")
    assert played_everywhere(rig, tmp_path) == ["walk", "trot"]
    ops.choose_gait(gait="walk")
    assert shown(rig) == ["Stroll_repaired", "trot"]
    store_choice(rig, ExportChoice(unticked_clips=("Stroll", "Stroll_repaired", "trot")))
    assert [choice.clip and choice.clip.name for choice in status.gait_choices(rig)] == ["walk", None]


@pytest.mark.slow
@pytest.mark.parametrize("has_graph", [False, True])
def test_a_gait_polished_on_the_controls_ships(rig, tmp_path, has_graph):
    if has_graph:
        ops.build_graph()
    action = api.write_to_controls(rig.object, "walk").action
    rig = GameRig(api.build_game_rig(rig.source))
    assert shown(rig) == ["walk", "trot"]
    curve = next(c for c in compat.fcurves(action, rig.source) if "tail" in c.data_path and c.array_index == 1)
    for key in curve.keyframe_points:
        key.co.y += 0.2
    curve.update()
    rig = GameRig(api.build_game_rig(rig.source))
    assert played_everywhere(rig, tmp_path) == [action.name, "trot"]


def test_a_pick_follows_a_rename_and_ends_with_its_clip(rig):
    second = api.generate_gait(rig.object, "walk", name="other")
    driving.choose_gait(rig, "Walk", second)
    second.name = "plod"
    assert shown(rig) == ["plod", "trot"]
    remove_clip(second)
    assert shown(rig) == ["walk", "trot"]


@pytest.mark.parametrize(
    ("gait", "clip", "words"),
    [
        ("wlak", "walk", "Did you mean 'walk'"),
        ("walk", "nothing", "no clip 'nothing'"),
        ("walk", "idle", "'idle' cannot be the walk"),
        ("walk", "walk_grounded", "it is grounded"),
        ("walk", "brisk", "'trot'"),
    ],
)
def test_a_clip_that_cannot_serve_is_refused(rig, gait, clip, words):
    api.generate_gait(rig.object, "trot", name="brisk")
    driving.choose_gait(rig, "trot", "trot")
    before = rig.object[PICKS.name]
    with pytest.raises(api.FootfallError, match=words):
        driving.choose_gait(rig, gait, clip)
    assert rig.object[PICKS.name] == before


def test_a_pick_that_the_rigs_own_graph_does_not_play_is_refused(rig):
    ops.build_graph()
    api.generate_gait(rig.object, "walk", name="other")
    with pytest.raises(api.FootfallError, match="graph of its own"):
        driving.choose_gait(rig, "walk", "other")


def test_the_panel_chooses_again_only_after_a_change(rig, monkeypatch):
    shown(rig)
    monkeypatch.setattr(assembly, "gait_choices", lambda *_: ())
    assert shown(GameRig(rig.object)) == ["walk", "trot"]
    api.update_gait(rig.object, "walk", speed=0.9)
    assert shown(rig) == []


@pytest.mark.slow
@pytest.mark.parametrize(("fps", "base"), [(24, 1), (25, 1), (30, 1.001)])
def test_clips_from_the_sidebar_end_on_whole_frames(addon, fps, base):
    bpy.context.scene.render.fps, bpy.context.scene.render.fps_base = fps, base
    ops.add_sample(animal="wolf")
    ops.set_up()
    ops.add_gait(gait="pace")
    ops.make_idle(mood="alert")
    rig = common.require_rig(bpy.context)
    assert all(read_clip(rig, action).fps == pytest.approx(fps / base) for action in clip_actions(rig))
    write_clip(rig, replace(read_clip(rig, find_action(rig, "walk")), name="Walk1", origin="original", recipe={}))
    ops.build_graph()
    assert find_action(rig, "Walk1_repaired")
    ends = {clip_name(action): action.frame_end for action in clip_actions(rig)}
    assert ends == pytest.approx({name: round(end) for name, end in ends.items()}, abs=1e-3)


def test_the_eye_does_not_reveal_meshes_that_the_animator_hid(rig):
    (body, *_), source = rig.source.children, rig.source
    variant = body.copy()
    bpy.context.scene.collection.objects.link(variant)
    variant.hide_set(True)
    ops.toggle_rig(is_source=True)
    assert not (body.visible_get() or source.visible_get())
    ops.toggle_rig(is_source=True)
    assert [obj.visible_get() for obj in (source, body, variant)] == [True, True, False]
