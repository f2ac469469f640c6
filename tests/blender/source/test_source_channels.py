"""An action is read as Blender plays it: every channel, its length, its defaults and its kind."""

import json

import bpy
import numpy as np
import pytest
from game_rig_kit import MAPPING, add_action, add_animal, bend, go_to, skin_points
from mathutils import Quaternion

from footfall.addon import api
from footfall.addon.jobs.clips.analysing import set_kind
from footfall.addon.scene import compat
from footfall.addon.scene.clips.actions import clip_actions, clip_name, find_action, read_clip
from footfall.addon.scene.clips.edits import has_edits
from footfall.addon.scene.files import loading
from footfall.addon.scene.rig.building import game_rig_of
from footfall.addon.scene.source.mappings import store_mapping
from footfall.addon.scene.source.survey import find_rig
from footfall.runtime.channels import Channel

HEAD = MAPPING.head.replace('"', '\\"')
BLINK = Channel("shape", "Blink")


@pytest.fixture
def dog():
    source, body = add_animal()
    store_mapping(source, MAPPING)
    return source, body


def built(source):
    rig = game_rig_of(api.build_game_rig(source))
    return rig, {clip_name(action): read_clip(rig, action) for action in clip_actions(rig)}


def scale(bone, axis, keys):
    return f'pose.bones["{bone}"].scale', axis, keys


def constant(action):
    for curve in compat.fcurves(action):
        for key in curve.keyframe_points:
            key.interpolation = "CONSTANT"
    return action


def skin_gap(source, body, rig, action, frames):
    """How far the game rig's skin, playing its copy of `action`, is from the source's."""
    compat.assign_action(source, action)
    compat.assign_action(rig.object, find_action(rig, action.name))
    gaps, to_game = [], rig.record.link.to_game
    for frame in frames:
        go_to(frame)
        theirs = skin_points([body], source) @ to_game[:3, :3].T + to_game[:3, 3]
        go_to(frame - action.frame_range[0])
        gaps.append(np.abs(skin_points(rig.meshes, rig.object) - theirs).max())
    return max(gaps)


@pytest.mark.parametrize(
    "curves",
    [
        [scale("hips", 0, {1: 1, 9: 1.4}), scale("hips", 2, {1: 1, 9: 0.7}), bend("upperHL", {1: 0, 9: 0.4})],
        [scale("chest", axis, {1: 1, 5: 0, 9: 0}) for axis in range(3)],
        [scale("tail", 0, {1: -1, 9: -1})],
    ],
    ids=["squash", "hide", "mirror"],
)
def test_the_skin_scales_as_it_does_on_the_source(dog, curves):
    action = add_action(dog[0], "Scale", *curves)
    rig, _ = built(dog[0])
    assert skin_gap(*dog, rig, action, range(1, 10)) < 5e-4
    assert not has_edits(rig, find_action(rig, "Scale"))


def test_constant_keys_hold_while_other_bones_slide(dog):
    action = constant(add_action(dog[0], "Nod", bend("chest", {1: 0, 3: 0.3, 5: 0.1}), scale("tail", 1, {1: 1, 4: 2})))
    smooth = compat.new_fcurves(action, dog[0], [(*bend("upperHL", {})[:2], "keys")])[0]
    for frame, value in ((1, 0), (5, 0.1)):
        smooth.keyframe_points.insert(frame, value).interpolation = "LINEAR"
    rig, clips = built(dog[0])
    assert skin_gap(*dog, rig, action, np.arange(1, 5, 0.3)) < 2e-4
    assert Channel("rotation", rig.anatomy.skeleton.index("upperHL")) not in clips["Nod"].holds
    assert not has_edits(rig, find_action(rig, "Nod"))


def test_a_stepped_modifier_holds_too(dog):
    action = add_action(dog[0], "Nod", bend("chest", {1: 0, 9: 0.4}))
    compat.fcurves(action)[0].modifiers.new("STEPPED").frame_step = 2
    assert skin_gap(*dog, built(dog[0])[0], action, np.arange(1, 9, 0.7)) < 2e-4


def test_markers_are_events_on_the_action_and_on_its_copy(dog):
    action = add_action(dog[0], "Bite", bend("chest", {5: 0, 25: 0.3}))
    for name, frame in (("hit", 10), ("outside", 40)):
        action.pose_markers.new(name).frame = frame
    rig, clips = built(dog[0])
    assert clips["Bite"].events == ((0.25, "hit"),)
    copy = find_action(rig, "Bite")
    copy.pose_markers["hit"].frame, copy.pose_markers.new("growl").frame = 10, 15
    api.build_game_rig(dog[0], hip_height=0.5)
    assert read_clip(game_rig_of(dog[0]), copy).events == ((0.5, "hit"), (0.75, "growl"))


def add_blink(body):
    body.shape_key_add(name="Basis")
    blink = body.shape_key_add(name="Blink", from_mix=False)
    blink.data[20].co.z += 0.1
    blink.value = 0
    return blink


def key_shape(block, name, keys):
    """An action of its own, which is left assigned."""
    animation = block.id_data.animation_data_create()
    animation.action = bpy.data.actions.new(name)
    animation.action.use_fake_user = True
    for frame, value in keys.items():
        block.value = value
        block.keyframe_insert("value", frame=frame)
    return animation.action


def test_a_shape_key_follows_the_bone_that_drives_it(dog):
    source, body = dog
    driver = add_blink(body).driver_add("value").driver
    driver.type = "AVERAGE"
    target = driver.variables.new().targets[0]
    target.id, target.data_path = source, 'pose.bones["tail"].location[2]'
    add_action(source, "Wink", ('pose.bones["tail"].location', 2, {1: 0, 5: 0.8}))
    add_action(source, "Nod", bend("chest", {1: 0, 5: 0.3}))
    _, clips = built(source)
    assert clips["Wink"].curves[BLINK].ravel() == pytest.approx([0, 0.2, 0.4, 0.6, 0.8], abs=1e-6)
    assert not clips["Nod"].curves


def test_a_shape_action_goes_with_the_clip_that_it_is_named_for_or_stands_alone(dog):
    source, body = dog
    blink = add_blink(body)
    for name in ("Bite", "Nod"):
        add_action(source, name, bend("chest", {1: 0, 5: 0.3}))
    key_shape(blink, "Wink", {1: 0, 3: 0.5})
    key_shape(blink, "Bite_face", {1: 0, 9: 1})
    go_to(9)
    rig, clips = built(source)
    assert {name: clip.curves[BLINK][-1, 0] for name, clip in clips.items() if clip.curves} == {"Bite": 1, "Wink": 0.5}
    assert (clips["Bite"].frames, rig.anatomy.shapes, blink.value) == (8, {"Blink": 0}, 1)


def test_a_shape_action_that_is_simply_assigned_plays_under_every_clip(dog):
    source, body = dog
    add_action(source, "Nod", bend("chest", {1: 0, 5: 0.3}))
    key_shape(add_blink(body), "Face", {1: 0, 5: 1, 50: 0})
    (clip,) = built(source)[1].values()
    assert (clip.frames, clip.curves[BLINK][-1, 0]) == (4, 1)


def test_an_unkeyed_bone_has_its_default_and_never_what_another_action_left(dog):
    source, _ = dog
    wag = add_action(source, "Wag", bend("tail", {1: 0, 9: 0.5}))
    nod = add_action(source, "Nod", bend("chest", {1: 0, 9: 0.3}))
    for action in (wag, nod):
        compat.assign_action(source, action)
        go_to(4)
    source.pose.bones[MAPPING.head].rotation_quaternion = Quaternion((1, 0, 0), 0.5)
    for _ in range(2):
        rig, clips = built(source)
        moved = np.abs(clips["Nod"].poses[0] - rig.anatomy.skeleton.rest).max(1) > 1e-5
        assert np.flatnonzero(moved).tolist() == [rig.anatomy.head]
        if "Wag" in clips:
            bpy.data.actions.remove(wag)


def test_a_gltf_nodes_own_transform_is_its_default_though_the_first_clip_keys_it(dog, tmp_path):
    source, _ = dog
    add_action(source, "A", bend("tail", {1: 0.1, 9: 0.5}))
    add_action(source, "B", bend("chest", {1: 0, 9: 0.3}))
    source.animation_data_create()
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "dog.gltf"), export_format="GLTF_SEPARATE")
    document = json.loads((tmp_path / "dog.gltf").read_text())
    tail = next(at for at, node in enumerate(document["nodes"]) if node["name"] == "tail")
    document["nodes"][tail]["translation"][0] += 0.2
    second = document["animations"][1]
    second["channels"] = [channel for channel in second["channels"] if channel["target"]["node"] != tail]
    (tmp_path / "dog.gltf").write_text(json.dumps(document))
    loading.load(tmp_path / "dog.gltf")
    store_mapping(find_rig(), MAPPING)
    rig, clips = built(find_rig())
    tail = rig.anatomy.tail[0]
    shifts = {
        name: np.linalg.norm(clip.poses[0, tail, 4:] - rig.anatomy.skeleton.rest[tail, 4:])
        for name, clip in clips.items()
    }
    assert shifts == pytest.approx({"A": 0, "B": 0.2}, abs=1e-4)


@pytest.mark.parametrize(
    ("chest", "tail", "settings", "frames", "loop"),
    [
        ({1: 0, 7: 0.2, 13: 0}, {5: 0, 11: 0.2, 17: 0}, {}, 12, True),
        ({1: 0, 7: 0.2, 13: 0}, {1: 0, 5: 0.2, 9: 0}, {}, 24, True),
        ({1: 0, 7: 0.2}, {1: 0, 7: 0.2}, {"mode_after": "MIRROR"}, 12, True),
        ({1: 0, 7: 0.2}, {1: 0, 7: 0.2}, {"mode_after": "REPEAT_OFFSET", "cycles_after": 2}, 18, False),
        ({1: 0, 7: 0.2}, {1: 0, 7: 0.2}, {"mute": True}, 6, False),
    ],
)
def test_length_and_looping_follow_cycles_modifiers(dog, chest, tail, settings, frames, loop):
    action = add_action(dog[0], "Sway", bend("chest", chest), bend("tail", tail))
    for curve in compat.fcurves(action):
        cycles = curve.modifiers.new("CYCLES")
        for name, value in settings.items():
            setattr(cycles, name, value)
    clip = built(dog[0])[1]["Sway"]
    assert (clip.frames, clip.loop) == (frames, loop)


def test_curves_that_do_not_play_add_no_length(dog):
    curves = bend("chest", {1: 0, 9: 0.3}), bend("tail", {1: 0, 50: 0.3}), bend("hips", {1: 0}), bend("gone", {90: 1})
    compat.fcurves(add_action(dog[0], "Nod", *curves))[1].mute = True
    assert built(dog[0])[1]["Nod"].frames == 8


KINDS = {
    "a sudden bite": ([bend("chest", {1: 0, 8: -0.15, 12: 0.45, 25: 0})], "one_shot"),
    "slow breathing": ([bend("chest", {1: 0, 45: 0.02, 91: 0})], "idle"),
    "a quick wag": ([bend("tail", {1: 0, 5: 0.5, 9: 0})], "idle"),
    "a turn of the head": ([bend("chest", {1: 0, 25: 0.2})], "one_shot"),
    "a collapse": ([('pose.bones["hips"].location', 2, {1: 0, 25: -0.6})], "hold"),
    "one key": ([bend("chest", {1: 0.2})], "pose"),
}


@pytest.mark.parametrize("motion", KINDS)
def test_a_kind_is_guessed_from_the_motion_alone(dog, motion):
    curves, kind = KINDS[motion]
    add_action(dog[0], "Action", *curves)
    clip = built(dog[0])[1]["Action"]
    assert (clip.kind, clip.loop) == (kind, kind == "idle")


def test_a_corrected_kind_sets_the_loop_flag_and_outlives_a_rebuild(dog):
    add_action(dog[0], "Action", *KINDS["a sudden bite"][0])
    rig, _ = built(dog[0])
    assert set_kind(rig, "Action", "Idle").use_cyclic
    rig, clips = built(dog[0])
    assert (clips["Action"].kind, clips["Action"].loop) == ("idle", True)
    assert read_clip(rig, set_kind(rig, "Action", None)).kind == "one_shot"
    with pytest.raises(api.FootfallError, match="no kind 'loopy'"):
        set_kind(rig, "Action", "loopy")
