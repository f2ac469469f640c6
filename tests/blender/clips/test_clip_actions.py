"""Clips stored as actions."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from game_rig_kit import MAPPING, add_action, add_animal, bend, go_to, joints, wobble

from footfall.addon.scene import compat
from footfall.addon.scene.clips.actions import (
    clip_actions,
    clip_info,
    clip_name,
    find_action,
    read_clip,
    remove_clip,
    set_info,
    write_clip,
)
from footfall.addon.scene.rig.building import build_game_rig
from footfall.addon.scene.transaction import transaction
from footfall.runtime import Clip, quat
from footfall.runtime.errors import FootfallError

CONTACTS = (((0.0, 0.5),), ((0.75, 1.25),), (), ((0.0, 1.0),))


@pytest.fixture
def rig(empty_scene):
    return build_game_rig(add_animal()[0], MAPPING)


def curve_of(action, path, index):
    return next(c for c in compat.fcurves(action) if (c.data_path, c.array_index) == (path, index))


@pytest.mark.parametrize(("fps", "base"), [(24, 1), (30, 1), (30, 1.001), (60, 1)])
def test_a_clip_plays_and_reads_back_at_any_scene_rate(rig, empty_scene, fps, base):
    empty_scene.render.fps, empty_scene.render.fps_base = fps, base
    clip = wobble(rig.anatomy, velocity=(0.0, -1.3), contacts=CONTACTS, events=((0.5, "bark"),), recipe={"a": 1})
    action = write_clip(rig, clip)
    assert action.frame_range[1] * base / fps == pytest.approx(clip.duration)
    compat.assign_action(rig.object, action)
    skeleton = rig.anatomy.skeleton
    for cycles in (0, 1):
        go_to(action.frame_range[1] * (cycles + 4 / 12))
        assert joints(rig.object, skeleton.names) == pytest.approx(skeleton.to_model(clip.poses[4])[:, 4:], abs=1e-4)
    empty_scene.render.fps = 50
    back = read_clip(rig, action)
    assert back.metadata() == clip.metadata()
    assert back.poses == pytest.approx(clip.poses, abs=1e-5)


def test_contacts_and_events_are_markers_beside_the_animators_own(rig):
    action = write_clip(rig, wobble(rig.anatomy, fps=24, contacts=CONTACTS, events=((0.5, "bark"),)))
    action.pose_markers.new("mine").frame = 2
    set_info(action, events=())
    markers = {(marker.name, marker.frame) for marker in action.pose_markers}
    assert markers == {("FL down", 0), ("FL up", 6), ("FR down", 9), ("FR up", 3), ("mine", 2)}


def test_rewriting_replaces_everything_and_keeps_playing(rig):
    action = write_clip(rig, wobble(rig.anatomy))
    compat.assign_action(rig.object, action)
    skeleton = rig.anatomy.skeleton
    compat.fcurves(action)[9].modifiers.new("NOISE")
    for frames, loop in ((20, True), (7, True), (7, True), (9, False)):
        clip = wobble(rig.anatomy, frames=frames, fps=24, loop=loop)
        assert write_clip(rig, clip) == action
        go_to(2)
        assert joints(rig.object, skeleton.names) == pytest.approx(skeleton.to_model(clip.poses[2])[:, 4:], abs=1e-4)
        assert (read_clip(rig, action).frames, action.use_cyclic) == (frames, loop)


def test_hand_edits_count_and_the_targets_follow(rig):
    clip = wobble(rig.anatomy, fps=24)
    action = write_clip(rig, clip)
    curve_of(action, 'pose.bones["hips"].location', 2).keyframe_points[3].co.y += 0.1
    sparse = curve_of(action, 'pose.bones["lowerFL"].rotation_quaternion', 1).keyframe_points
    for _ in range(5):
        sparse.remove(sparse[1])
    rig.object.pose.bones["tail"].rotation_mode = "XYZ"
    compat.new_fcurves(action, rig.object, [('pose.bones["tail"].rotation_euler', 0, "tail")])[
        0
    ].keyframe_points.insert(0, 1)
    action.frame_end = 8
    back = read_clip(rig, action)
    model = rig.anatomy.skeleton.to_model(back.poses[3])
    compat.assign_action(rig.object, action)
    go_to(3)
    assert (back.frames, back.fps) == (8, 24)
    assert joints(rig.object, rig.anatomy.skeleton.names[:-4]) == pytest.approx(model[:-4, 4:], abs=1e-4)
    assert model[rig.anatomy.targets, 4:] == pytest.approx(model[rig.anatomy.feet, 4:], abs=1e-5)
    tail = np.array(rig.object.pose.bones["tail"].matrix)[:3, :3]
    assert quat.to_matrix(model[rig.anatomy.tail[0], :4]) == pytest.approx(tail, abs=1e-4)


def test_renaming_the_action_renames_the_clip_and_its_links(rig):
    walk = write_clip(rig, wobble(rig.anatomy, "walk"))
    grounded = write_clip(rig, wobble(rig.anatomy, "flat", source="walk"))
    walk.name = "stroll"
    assert (find_action(rig, "stroll"), find_action(rig, "walk")) == (walk, None)
    assert clip_info(grounded).source == "stroll"
    set_info(walk, name="amble", gait="walk")
    assert (read_clip(rig, walk).name, read_clip(rig, walk).gait) == ("amble", "walk")
    remove_clip(walk)
    assert clip_actions(rig) == [grounded]
    assert clip_info(grounded).source == "amble"


def test_awkward_names_survive_and_leave_other_actions_alone(rig):
    theirs = add_action(rig.source, "Dog_game|walk", bend("tail", {1: 0}))
    names = ["walk", "walk.001", "a|b", "é" * 70, "é" * 71]
    actions = [write_clip(rig, wobble(rig.anatomy, name, frames=1)) for name in names]
    assert [clip_name(action) for action in actions] == names
    assert (theirs.name, len(compat.fcurves(theirs))) == ("Dog_game|walk", 1)


def test_a_job_that_writes_several_clips_leaves_no_other_action(rig):
    before, poses = set(bpy.data.actions), np.stack([rig.anatomy.skeleton.rest] * 4)
    with transaction():
        made = [write_clip(rig, Clip(name, poses, 30, loop=name != "c")) for name in "abc"]
    assert set(bpy.data.actions) - before == set(made)
    assert [len(compat.fcurves(action)[0].modifiers) for action in made] == [1, 1, 0]


def test_each_rig_has_its_own_clips(rig):
    other = build_game_rig(add_animal("Cat")[0], MAPPING)
    actions = [write_clip(each, wobble(each.anatomy)) for each in (rig, other)]
    assert [clip_actions(rig), clip_actions(other)] == [actions[:1], actions[1:]]


def test_a_refused_write_changes_nothing(rig):
    clip = wobble(rig.anatomy, "walk")
    walk, trot = write_clip(rig, clip), write_clip(rig, replace(clip, name="trot"))
    with pytest.raises(FootfallError, match="another skeleton"):
        write_clip(rig, replace(clip, name="run", poses=clip.poses[:, :-1]))
    with pytest.raises(FootfallError, match="already"):
        write_clip(rig, clip, trot)
    with pytest.raises(FootfallError, match="already"):
        set_info(trot, name="walk")
    assert bpy.data.actions[:] == [trot, walk]
    assert clip_name(trot) == "trot"
