"""Small clips with bone scale, shape keys and Constant keys."""

from dataclasses import replace
from functools import cache

import numpy as np
from animals import animal

from footfall.runtime import Clip, quat
from footfall.runtime.arrays import UP
from footfall.runtime.channels import Channel, bone_scales
from footfall.runtime.clip import ALWAYS_DOWN
from footfall.runtime.scaling import from_inherited

BLINK, SMILE = Channel("shape", "blink.L"), Channel("shape", "smile")
SHAPES = {"blink.L": 0.0, "blink.R": 0.0, "smile": 0.25}


@cache
def shaped_wolf():
    return replace(animal("wolf"), shapes=SHAPES)


def with_curves(anatomy, clip, curves, **changes):
    """Each of `curves` is one number, or numbers that are spread over the clip, for all of a channel's axes."""
    tracks = {}
    for channel, values in curves.items():
        keys = np.atleast_1d(values)
        track = np.interp(clip.phases, np.linspace(0, 1, len(keys)), keys)
        tracks[channel] = np.repeat(track[:, None], channel.width, axis=1)
    poses = from_inherited(anatomy.skeleton, clip.poses, bone_scales(tracks, len(anatomy.skeleton)))
    return replace(clip, poses=poses, curves=tracks, **changes)


def standing(anatomy, name, curves=(), frames=30, **meaning):
    poses = np.tile(anatomy.with_targets(anatomy.skeleton.rest), (frames + 1, 1, 1))
    return with_curves(anatomy, Clip(name, poses, 30, contacts=ALWAYS_DOWN, **meaning), dict(curves))


def stepped(anatomy, name="Nod", **meaning):
    """For a second, the head turns and an eye closes in a step at each third of it."""
    clip, steps = standing(anatomy, name, **meaning), np.arange(31) // 10 / 3
    poses = clip.poses.copy()
    poses[:, anatomy.head, :4] = quat.multiply(poses[:, anatomy.head, :4], quat.about(UP, steps))
    holds = dict.fromkeys((Channel("rotation", anatomy.head), BLINK), np.diff(steps) > 0)
    return replace(clip, poses=poses, curves={BLINK: steps[:, None]}, holds=holds)
