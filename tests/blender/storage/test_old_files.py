"""Files as earlier versions wrote them still open whole. Never write these again: add a folder for a new version."""

from pathlib import Path

import bpy
import numpy as np
import pytest

from footfall.addon import api
from footfall.addon.authoring.scenario.scenarios import load_scenario
from footfall.addon.cli.config import read_config
from footfall.addon.scene import compat
from footfall.addon.scene.clips.actions import clip_actions, clip_name, find_action, read_clip
from footfall.addon.scene.clips.edits import read_as_made
from footfall.addon.scene.controls.record import CONTROLS
from footfall.addon.scene.files import loading
from footfall.addon.scene.files.own_files import find_species
from footfall.addon.scene.graph import node_tree, own_graph
from footfall.addon.scene.graph.gait_picks import stored_picks
from footfall.addon.scene.graph.playable import playable
from footfall.addon.scene.rig.building import game_rig_of
from footfall.addon.scene.rig.ragdolls import stored_ragdolls
from footfall.addon.scene.source.mappings import load_preset, mapping_of
from footfall.runtime import Graph, Herd, load_bundle
from footfall.runtime.graph.program import compile_graph

FOLDER = Path(__file__).parents[2] / "fixtures" / "version_1"
HEAD_EDIT = 0.02
"""Metres by which the trot's head was moved by hand."""


@pytest.fixture
def rig(addon):
    loading.load(FOLDER / "wolf.blend")
    return game_rig_of(bpy.data.objects["Wolf"])


def assert_trots(program):
    herd = Herd(program)
    herd.move(2.4)
    herd.advance(0.2)
    assert program.speeds == pytest.approx({"trot": 2.4})
    assert np.isfinite(herd.poses).all()
    assert herd.roots[0, 5] < 0


def head_edit(rig):
    trot, head = find_action(rig, "trot"), rig.anatomy.head
    return np.linalg.norm((read_clip(rig, trot).poses - read_as_made(rig, trot).poses)[:, head, 4:], axis=1)


def test_a_blend_keeps_its_rig_and_set_ups(rig):
    assert (len(rig.anatomy.skeleton), rig.anatomy.hip_height) == (49, pytest.approx(0.7))
    assert mapping_of(rig.source) == load_preset(FOLDER / "wolf.json")
    assert api.species_of(rig.object) == "wolf"
    assert len(stored_ragdolls(rig)[0].parts) > 10
    assert CONTROLS.read(rig.object).parts["FL"]


def test_a_blend_keeps_its_clips_and_their_edits_through_a_change(rig):
    assert [clip_name(action) for action in clip_actions(rig)] == ["trot", "trot_grounded", "wag"]
    assert head_edit(rig) == pytest.approx(HEAD_EDIT, abs=1e-4)
    assert api.stale_clips(rig.object) == []
    api.update_gait(rig.object, "trot", speed=2)
    assert api.refresh(rig.object) == ["trot_grounded"]
    assert head_edit(rig) == pytest.approx(HEAD_EDIT, abs=1e-4)
    assert read_clip(rig, find_action(rig, "trot")).recipe["weight"] == 0.5


def test_a_blend_keeps_its_graph_and_node_tree(rig):
    stored = own_graph.own_graph(rig.object)
    shown = Graph.from_json(node_tree.read_tree(own_graph.tree_of(rig.object))[0])
    assert set(shown.nodes) == set(stored.nodes)
    assert_trots(compile_graph(shown, rig.anatomy, playable(rig).clips))


def test_a_bundle_plays():
    bundle = load_bundle(FOLDER / "wolf.footfall")
    assert {clip.name for clip in bundle.clips} > {"trot", "trot_grounded", "wag"}
    assert_trots(bundle.program)


def test_a_species_a_config_and_a_scenario_are_read():
    species = find_species(FOLDER / "hyena.toml")
    assert (species.name, species.style.weight) == ("hyena", 0.5)
    assert len(load_scenario(FOLDER / "scenario.toml").commands) == 3

    wolf, hyena = read_config(FOLDER / "config.toml").characters
    assert (wolf.settings.as_is, wolf.outputs[0].path) == (True, FOLDER / "build" / "wolf.glb")
    assert (hyena.settings.hip_height, hyena.settings.mapping) == (0.65, FOLDER / "wolf.json")
    assert hyena.settings.gaits["walk"] == {"energy": 0.3, "speed": 1.1}
    assert [(each.settings.engine, each.settings.fps) for each in hyena.outputs] == [("unreal", 30), ("threejs", 60)]


def wags(rig):
    rig = game_rig_of(api.set_up(rig.object, gaits=[]))
    return {clip_name(a): read_clip(rig, a).poses for a in clip_actions(rig) if clip_name(a).startswith("wag")}


def shift_keys(action, path, index):
    curve = next(c for c in compat.fcurves(action) if path in c.data_path and c.array_index == index)
    for key in curve.keyframe_points:
        key.co.y += 0.1


def test_a_blend_follows_its_source_and_keeps_its_edits_and_meshes(rig):
    before, objects = read_clip(rig, find_action(rig, "wag")).poses, set(bpy.data.objects.keys())
    assert wags(rig) == {"wag": pytest.approx(before, abs=1e-5)}
    assert head_edit(game_rig_of(rig.object)) == pytest.approx(HEAD_EDIT, abs=1e-4)
    assert set(bpy.data.objects.keys()) == objects


@pytest.mark.parametrize("channel", ["location", "rotation_quaternion"])
def test_hand_edits_to_an_old_copy_of_an_action_stay_in_that_clip(rig, channel):
    copy = find_action(rig, "wag")
    shift_keys(copy, f'"{rig.anatomy.skeleton.names[rig.anatomy.head]}"].{channel}', 1)
    edited = read_clip(rig, copy).poses
    assert wags(rig) == {"wag": pytest.approx(edited, abs=1e-5)}


def test_an_old_copy_that_differs_from_its_action_is_kept_beside_the_new_one(rig):
    before = read_clip(rig, find_action(rig, "wag")).poses
    shift_keys(bpy.data.actions["wag"], "", compat.fcurves(bpy.data.actions["wag"])[0].array_index)
    found = wags(rig)
    assert found["wag_edited"] == pytest.approx(before, abs=1e-5)
    assert np.abs(found["wag"] - before).max() > 0.01


def test_a_version_2_blend_keeps_its_curves_kinds_picks_and_edits(addon):
    loading.load(FOLDER.with_name("version_2") / "dog.blend")
    source = bpy.data.objects["Dog"]
    api.update_gait(source, "trot", speed=2)
    assert api.refresh(source) == ["trot_grounded"]
    rig = game_rig_of(source)
    wag, trot = (read_clip(rig, find_action(rig, name)) for name in ("wag", "trot"))
    assert (wag.kind, wag.events) == ("one_shot", ((0.5, "swish"),))
    assert sorted(channel.kind for channel in wag.curves) == ["scale", "shape"]
    edit = (trot.poses - read_as_made(rig, find_action(rig, "trot")).poses)[:, rig.anatomy.tail[0], 4:]
    assert np.linalg.norm(edit, axis=1) == pytest.approx(HEAD_EDIT, abs=1e-4)
    assert list(stored_picks(rig.object)) == ["trot"]
    recipes = [read_clip(rig, action).recipe for action in clip_actions(rig)]
    assert [recipe["written_from"] for recipe in recipes if "written_from" in recipe] == ["trot"]
