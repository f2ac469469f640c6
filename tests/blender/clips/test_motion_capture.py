"""Takes with every fault of real motion capture at once, from the BVH file to the exported loops."""

import json

import bpy
import numpy as np
import pytest
from dog_kit import GAITS, write_take

from footfall.addon import cli
from footfall.addon.authoring.timing.travel import own_path
from footfall.addon.jobs.rig import lookup
from footfall.addon.scene.clips.actions import clip_actions, read_clip
from footfall.runtime import rigid

TAKES = {
    "from_a_stand": ([("stand", 1), ("walk", 3), ("trot", 3), ("gallop", 3)], {}),
    "curving": ([("walk", 2), ("pace", 2), ("canter", 2.5)], {"curve": 0.6, "jitter": 0.4, "heights": (3, 0, 0, 2)}),
    "never_standing": ([("gallop", 2.5)], {}),
    "stand_to_stand": ([("stand", 2), ("walk", 2), ("stand", 2)], {"curve": 0.0}),
    "rough": ([("trot", 2), ("gallop", 2), ("walk", 2), ("stand", 1)], {"curve": -0.7, "jitter": 0.5, "tilt": 0.01}),
}


@pytest.fixture
def bake(capfd, tmp_path):
    def bake(strides, **settings):
        path = write_take(tmp_path / "dog.bvh", strides, **settings)
        capfd.readouterr()
        status = cli.main(["bake", str(path), "--repair", "-o", str(tmp_path / "dog.glb"), "--json"])
        out, err = capfd.readouterr()
        assert status == 0, err
        return json.loads(out[out.index("{") :])

    return bake


def toe_slip(rig, clip):
    """By the take's own end sites, which Footfall's soles only stand for. A share of the way travelled."""
    anatomy, link = rig.anatomy, rig.record.link
    tips = [
        np.linalg.inv(link.offsets[foot]) @ (0, rig.source.data.bones[link.drivers[foot]].length, 0, 1)
        for foot in anatomy.feet
    ]
    feet = rigid.compose(own_path(clip, clip.phases)[:, None], anatomy.skeleton.to_model(clip.poses)[:, anatomy.feet])
    toes = rigid.apply(feet, np.array(tips)[:, :3])
    heights = toes[..., 2] / (0.02 * anatomy.body_length)
    weights = 2 - 2 ** np.maximum(heights[1:], heights[:-1]).clip(0, 1)
    slid = np.linalg.norm(np.diff(toes[..., :2], axis=0), axis=-1) * weights
    assert (heights.min(0) < 0.5).all() and heights.min() > -0.5, heights.min(0)
    return slid.sum() / 4 / (clip.speed * clip.duration)


@pytest.mark.slow
@pytest.mark.parametrize("take", TAKES)
def test_each_gait_of_a_take_gives_a_loop_that_does_not_slip(bake, take):
    strides, settings = TAKES[take]
    result = bake(strides, seed=len(take), **settings)
    rig = lookup.require_game_rig(bpy.data.objects["dog"])
    loops = [clip for action in clip_actions(rig) if (clip := read_clip(rig, action)).recipe["kind"] == "stride"]
    speeds = {gait: GAITS[gait].speed / 100 for gait, _ in strides if gait != "stand"}
    assert {loop.gait: loop.speed for loop in loops} == pytest.approx(speeds, rel=0.2)
    assert {loop.name for loop in loops} <= {clip["name"] for clip in result["clips"]}
    for loop in loops:
        assert (loop.loop, loop.turn_rate, loop.variant) == (True, 0, None)
        assert toe_slip(rig, loop) <= 0.03, loop.name
        assert loop.planted(loop.phases[:-1]).mean(0) == pytest.approx(GAITS[loop.gait].duty, abs=0.15), loop.name


@pytest.mark.slow
@pytest.mark.parametrize("strides", [[("stand", 3)], [("stand", 1), ("walk", 0.01)], [("trot", 0.8)]])
def test_a_take_without_a_whole_stride_says_so(bake, strides):
    assert any("No loop was cut from 'dog'" in note for note in bake(strides)["notes"])
