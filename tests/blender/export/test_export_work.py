"""How much work a bake and an export do, counted and never timed."""

from collections import Counter
from dataclasses import replace

import bpy
import numpy as np
import pytest
from file_state import changed, file_state

from footfall.addon import api
from footfall.addon.authoring.graph import starts
from footfall.addon.export import Sampler, formats, readback
from footfall.addon.jobs.rig import setup
from footfall.addon.scene.clips import channels
from footfall.addon.scene.clips.actions import clip_actions, clip_name, find_action, read_clip, write_clip
from footfall.addon.scene.clips.edits import fingerprint, has_edits
from footfall.addon.scene.rig.building import GameRig
from footfall.addon.scene.source import isolation
from footfall.addon.scene.transaction import scratch, transaction
from footfall.runtime import FootfallError


@pytest.fixture
def wolf(addon):
    """With a bone for fur, which no clip moves."""
    wolf = bpy.context.view_layer.objects.active = api.add_sample("wolf")
    (skin,) = (child for child in wolf.children if child.type == "MESH")
    top = max(skin.data.vertices, key=lambda vertex: vertex.co.z - abs(vertex.co.y))
    place, index, group = top.co.copy(), top.index, skin.vertex_groups[top.groups[0].group].name
    bpy.ops.object.mode_set(mode="EDIT")
    fur = wolf.data.edit_bones.new("fur")
    fur.head, fur.tail, fur.parent = place, place * 1.02, wolf.data.edit_bones[group]
    bpy.ops.object.mode_set(mode="OBJECT")
    skin.vertex_groups.new(name="fur").add([index], 0.5, "REPLACE")
    return wolf


@pytest.fixture
def rig(wolf):
    return GameRig(api.set_up(wolf, gaits=["walk", "trot"]))


@pytest.fixture
def calls(monkeypatch):
    """`calls(owner, name, subject)` counts the calls of a function, by `subject` of their arguments."""

    def count(owner, name, subject=lambda *_: None):
        counts, function = Counter(), getattr(owner, name)

        def counted(*arguments):
            counts[subject(*arguments)] += 1
            return function(*arguments)

        monkeypatch.setattr(owner, name, counted)
        return counts

    return count


def curve_of(rig, clip, bone):
    return channels.curves_of(rig, find_action(rig, clip))[channels.bone_path(bone, "rotation_quaternion"), 1]


@pytest.mark.parametrize("suffix", [".glb", ".fbx", ".blend"])
def test_an_export_after_one_edit_samples_and_proves_only_that_clip(rig, calls, tmp_path, suffix):
    first = api.export(rig.object, tmp_path / f"wolf{suffix}")
    sampled = calls(Sampler, "keys", lambda _sampler, _own, clip, _frames: clip.name)
    proved = calls(readback._Judge, "compare", lambda _judge, name, *_: name)
    assert api.export(rig.object, tmp_path / f"wolf{suffix}")["joint_error"] == first["joint_error"]
    assert not (sampled or proved)
    curve_of(rig, "rear_low", rig.anatomy.skeleton.names[rig.anatomy.tail[0]]).keyframe_points[5].co.y += 0.05
    api.export(rig.object, tmp_path / f"wolf{suffix}")
    assert sampled == proved == {"rear_low": 1}


def test_a_clip_that_was_proved_before_is_refused_if_it_is_now_miswritten(rig, monkeypatch, tmp_path):
    api.export(rig.object, tmp_path / "wolf.glb")
    add = formats.glb.Document.add_track
    monkeypatch.setattr(formats.glb.Document, "add_track", lambda document, values: add(document, 1.1 * values))
    with pytest.raises(FootfallError, match="did not read back"):
        api.export(rig.object, tmp_path / "wolf.glb")


def test_an_export_reads_each_action_once_and_steps_through_no_frames(rig, calls, tmp_path):
    read = calls(channels, "_played_keys", lambda _rig, action, _frames: clip_name(action))
    stepped = calls(isolation, "evaluate")
    api.export(rig.object, tmp_path / "wolf.glb")
    assert read == Counter(map(clip_name, clip_actions(rig)))
    assert sum(stepped.values()) <= 1


def test_a_job_reads_what_it_wrote_last_and_not_what_it_took_back(rig):
    walk = find_action(rig, "walk")
    with transaction():
        before, trot = read_clip(rig, walk), read_clip(rig, find_action(rig, "trot"))
        with scratch():
            write_clip(rig, replace(before, poses=trot.poses), walk)
            assert read_clip(rig, walk).poses == pytest.approx(trot.poses, abs=1e-5)
        assert np.array_equal(read_clip(rig, walk).poses, before.poses)


def test_a_start_and_its_stop_come_from_one_run(rig, calls):
    api.update_gait(rig.object, "walk", crouch=0.123)
    runs = calls(starts, "_Run")
    assert len(api.make_starts_and_stops(rig.object, "walk")) == 2
    assert sum(runs.values()) == 1


def test_a_still_extra_bone_has_two_keys_and_keeps_a_hand_edit(rig):
    walk, curve = find_action(rig, "walk"), curve_of(rig, "walk", "fur")
    assert len(curve.keyframe_points) == 2
    assert not has_edits(rig, walk)
    before, middle = fingerprint(rig, walk), walk.frame_range[1] // 2
    curve.keyframe_points.insert(middle, 0.2)
    assert has_edits(rig, walk)
    assert fingerprint(rig, walk) != before
    api.update_gait(rig.object, "walk", crouch=0.1)
    assert curve_of(rig, "walk", "fur").evaluate(middle) == pytest.approx(0.2, abs=0.02)


@pytest.mark.parametrize("share", [0.05, 0.5, 0.77, 0.95])
def test_set_up_that_is_cancelled_at_a_pause_leaves_nothing(wolf, share):
    def job():
        with transaction():
            yield from setup.set_up(wolf, None, None, None, 30)

    before, steps = file_state(), job()
    next(done for done, _ in steps if done >= share)
    steps.close()
    assert not changed(before)
