"""Behaviours from the API, the command line and the sidebar."""

import json

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from footfall.addon import api, cli
from footfall.addon.jobs.clips import behaviours
from footfall.addon.scene.clips.actions import clip_name, find_action, read_clip
from footfall.addon.scene.files import loading, own_files
from footfall.addon.scene.game_rig import GameRig
from footfall.addon.scene.source.survey import find_rig


@pytest.fixture(autouse=True)
def profile(tmp_path, monkeypatch):
    monkeypatch.setattr(own_files.OwnFiles, "folder", property(lambda files: tmp_path / files.plural))


def built(species="wolf"):
    return api.build_game_rig(api.add_sample(species))


def test_making_a_behaviour_again_updates_its_clips():
    game = built()
    made = api.generate_behaviour(game, "Sit")
    assert {"sit_in", "sit_loop", "sit_out"} <= set(map(clip_name, made))
    seconds = read_clip(GameRig(game), made[0]).duration
    assert api.generate_behaviour(game, "sit", speed=2) == made
    assert read_clip(GameRig(game), made[0]).duration == pytest.approx(seconds / 2, abs=0.04)
    api.set_tempo(game, 0.5)
    assert read_clip(GameRig(game), made[0]).duration == pytest.approx(seconds, abs=0.04)


def test_a_species_that_lacks_a_behaviour_lists_its_own_and_loses_it():
    game = built()
    api.generate_behaviour(game, "sit")
    api.set_up(game, gaits=(), species="horse")
    assert not behaviours.generated(GameRig(game))
    with pytest.raises(api.FootfallError, match=r"'horse' has no behaviour 'sit'.*lie"):
        api.generate_behaviour(game, "sit")


def test_a_captured_pose_plays_on_another_animal():
    wolf = api.add_sample("wolf")
    api.build_game_rig(wolf)
    wolf.pose.bones["tail_01"].matrix_basis = Matrix.Rotation(1.4, 4, "X")
    api.capture_behaviour(wolf, "Flag")
    horse = GameRig(built("horse"))
    api.generate_behaviour(horse.object, "flag")
    model = horse.anatomy.skeleton.to_model(read_clip(horse, find_action(horse, "flag_loop")).poses[0])
    tip = horse.anatomy.tail[-1]
    assert model[tip, 6] > horse.anatomy.skeleton.model_rest[tip, 6] + 0.3


def test_the_panel_generates_and_its_slider_remakes(addon):
    bpy.context.view_layer.objects.active = game = built()
    assert bpy.ops.footfall.generate_behaviour(behaviour="shake") == {"FINISHED"}
    rig = GameRig(game)
    frames = read_clip(rig, find_action(rig, "shake")).frames
    bpy.context.scene.footfall_behaviour.speed = 0.5
    assert read_clip(rig, find_action(rig, "shake")).frames == pytest.approx(2 * frames, abs=1)


@pytest.mark.slow
def test_own_clips_stand_in_until_the_animator_says_otherwise(shared, tmp_path):
    loading.load(shared / "rigs" / "m2m_horse.glb")
    game = api.set_up(find_rig(), own_gaits=True)
    api.match_clip(game, "Kick", "none")
    api.match_clip(game, "Rear", "call")
    api.build_game_rig(game)
    api.generate_behaviour(game, "all")
    assert set(behaviours.generated(GameRig(game))) == {"lie", "drink", "flinch", "shake"}
    api.export(game, tmp_path / "x.glb")
    sidecar = json.loads((tmp_path / "x.glb.json").read_text())
    actions = {action["name"]: action for action in sidecar["actions"]}
    assert (actions["attack"]["clips"], actions["kick"]["clips"]) == (["Head_But"], ["Kick"])
    assert (actions["death"]["kind"], actions["eat"]["kind"], actions["call"]["clips"]) == ("hold", "posture", ["Rear"])
    assert "Eating" in actions["eat"]["clips"]
    assert {clip for action in actions.values() for clip in action["clips"]} <= {c["name"] for c in sidecar["clips"]}


@pytest.mark.slow
def test_bake_takes_a_list_and_a_file_beside_its_config(tmp_path):
    own = 'version = 1\nname = "nod"\n[clips.main]\nkeys = [{at = 0}, {at = 2, neck = -30, event = "low"}, {at = 4}]\n'
    (tmp_path / "nod.toml").write_text(own)
    (tmp_path / "c.toml").write_text('generate = "walk"\nbehaviours = ["Attack", "nod.toml"]\n')
    assert cli.main(["bake", "sample:cat", "-o", str(tmp_path / "x.glb"), "--config", str(tmp_path / "c.toml")]) == 0
    actions = {each["name"]: each for each in json.loads((tmp_path / "x.glb.json").read_text())["actions"]}
    assert (actions["nod"]["events"], actions["attack"]["events"]) == (["low"], ["hit"])
    assert len(actions["attack"]["variants"]) >= 2


@pytest.mark.slow
@pytest.mark.parametrize(("action", "most"), [("sit", 90), ("sleep", 55), ("death", 45)])
def test_play_generates_what_a_scenario_asks_for(action, most, shared, solecheck, tmp_path):
    commands = f'{{do = "act", action = "{action}", wait = false}}, {{do = "wait", seconds = 8}}'
    (tmp_path / "s.toml").write_text(f"version = 1\ncommand = [{commands}]\n")
    model, take = shared / "rigs" / "fox_khronos.glb", tmp_path / "x.glb"
    assert cli.main(["play", str(model), "--scenario", str(tmp_path / "s.toml"), "-o", str(take)]) == 0
    (figures,) = solecheck(take, clip="take", world=True).values()
    assert figures["height"] <= most
    assert figures["buried"] <= 4


@pytest.mark.slow
def test_no_leg_snaps_round_as_a_stubby_animal_dies(shared):
    loading.load(shared / "rigs" / "hard" / "triceratops" / "scene.gltf")
    rig = GameRig(api.build_game_rig(find_rig(None)))
    api.generate_behaviour(rig.object, "death")
    turns = read_clip(rig, find_action(rig, "death_left")).poses[..., :4]
    assert np.degrees(2 * np.linalg.norm(np.diff(turns, axis=0), axis=-1)).max() < 60
