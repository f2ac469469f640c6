"""What a .blend holds survives renaming, and is refused in words when it is damaged or beyond a limit."""

import json
from contextlib import suppress

import bpy
import numpy as np
import pytest
from game_rig_kit import MAPPING, add_action, add_animal, bend
from mutations import mutations

from footfall.addon import api
from footfall.addon.authoring.toml_text import to_toml
from footfall.addon.cli.config import read_config
from footfall.addon.scene.clips.actions import clip_actions, clip_info, clip_name, find_action, read_clip, set_info
from footfall.addon.scene.files.own_files import find_species
from footfall.addon.scene.graph import own_graph
from footfall.addon.scene.rig.building import GameRig, remove_game_rig
from footfall.addon.scene.source import survey
from footfall.addon.scene.source.capture import capture
from footfall.addon.scene.source.mappings import detect_mapping, load_preset
from footfall.runtime.errors import FootfallError


@pytest.fixture
def dog():
    source, _ = add_animal()
    add_action(source, "wag", bend("tail", {0: 0, 6: 0.4}))
    return source, GameRig(api.build_game_rig(source))


def test_a_damaged_clip_is_refused_or_harmless(dog):
    _, rig = dog
    action, refused = find_action(rig, "wag"), 0
    set_info(action, events=[(0.5, "tick")])
    for _what, damaged in mutations(json.loads(action["footfall_clip"]), 60):
        action["footfall_clip"] = json.dumps(damaged)
        try:
            api.analyse(rig.object, action)
        except FootfallError:
            refused += 1
    assert 30 < refused < 60


def test_a_damaged_rig_is_refused_or_harmless(dog):
    _, rig = dog
    refused = 0
    for what, damaged in mutations(json.loads(rig.object["footfall_rig"]), 60):
        rig.object["footfall_rig"] = json.dumps(damaged)
        try:
            with np.errstate(all="ignore"):
                assert np.isfinite(capture(GameRig(rig.object)).clips[0].poses).all(), what
        except FootfallError:
            refused += 1
    assert 30 < refused < 60


def test_a_damaged_config_is_refused_or_harmless(tmp_path):
    outputs = ["a.glb", {"file": "b.fbx", "fps": 60, "root_motion": True}]
    own = {"file": "sample:wolf", "feet": list("abcd"), "repair": True, "outputs": outputs}
    config = {"version": 1, "species": "wolf", "hip_height": 1, "generate": ["walk"], "characters": {"a": own}}
    path, read = tmp_path / "config.toml", 0
    for _what, damaged in mutations(config, 150):
        # TOML has no null.
        with suppress(FootfallError, TypeError) if "None" in repr(damaged) else suppress(FootfallError):
            path.write_text(to_toml(damaged))
            read += len(read_config(path).characters)
    assert 0 < read < 75


@pytest.mark.parametrize("reader", [load_preset, read_config, find_species])
@pytest.mark.parametrize(
    "text", ["[" * 99_999, "a = " + "[" * 9_999, "a = " + "9" * 9_999], ids=["json", "toml", "int"]
)
def test_endless_nesting_and_digits_are_refused(tmp_path, reader, text):
    (tmp_path / "odd.toml").write_text(text)
    with pytest.raises(FootfallError, match=r"odd\.toml"):
        reader(tmp_path / "odd.toml")


def test_too_many_bones_or_frames_are_refused(dog, monkeypatch):
    source, rig = dog
    action = find_action(rig, "wag")
    action.frame_end = 500_000
    with pytest.raises(FootfallError, match=r"'wag'.*limit is 100,000"):
        read_clip(rig, action)
    add_action(source, "stray", bend("tail", {0: 0, 500_000: 1}))
    with pytest.raises(FootfallError, match=r"'stray'.*limit is 100,000"):
        capture(rig)
    monkeypatch.setattr(survey, "MOST_BONES", 10)
    with pytest.raises(FootfallError, match="17 bones, and the limit is 10"):
        api.detect(source)


def test_what_came_from_an_action_follows_its_new_name_or_says_that_it_is_gone(dog):
    source, rig = dog
    baked, mirror = find_action(rig, "wag"), api.mirror(source, "wag")
    set_info(baked, contacts=[[[0.1, 0.6]]] * 4)
    bpy.data.actions["wag"].name, source.name, rig.object.name = "swish", "Rex", "Rex for the game"
    api.build_game_rig(source)
    assert set(clip_actions(rig)) == {baked, mirror}
    assert (clip_name(baked), clip_info(mirror).source) == ("swish", "swish")
    assert clip_info(baked).contacts == (((0.1, 0.6),),) * 4

    bpy.data.actions.remove(bpy.data.actions["swish"])
    notes = GameRig(api.build_game_rig(source)).notes
    assert any("'swish' is gone" in note and clip_name(mirror) in note for note in notes)


def test_a_chosen_hip_height_outlasts_a_rebuild(dog):
    source, _ = dog
    api.build_game_rig(source, 1.5)
    assert GameRig(api.build_game_rig(source)).anatomy.hip_height == pytest.approx(1.5)


def test_a_removed_rig_takes_its_node_tree(dog):
    _, rig = dog
    own_graph.tie(rig.object, bpy.data.node_groups.new("graph", "GeometryNodeTree"))
    remove_game_rig(rig)
    assert not bpy.data.node_groups


def test_paws_that_hang_from_the_root_are_found_though_the_shins_skin_stops_short():
    source, _ = add_animal()
    bpy.ops.object.mode_set(mode="EDIT")
    for leg in MAPPING.legs:
        source.data.edit_bones[leg.foot].parent = source.data.edit_bones["ground"]
    bpy.ops.object.mode_set(mode="OBJECT")
    assert detect_mapping(source).legs == MAPPING.legs


def test_a_name_or_text_in_the_place_of_a_value_is_explained(dog):
    source, _ = dog
    with pytest.raises(FootfallError, match="'Dog' is not an object"):
        api.set_up("Dog")
    with pytest.raises(FootfallError, match="frame rate of '30'"):
        api.set_up(source, fps="30")
    with pytest.raises(FootfallError, match="no clip 'None'"):
        api.mirror(source, None)
