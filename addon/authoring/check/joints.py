"""Faults of the skeleton: joints that jump, legs that reach too far, and poses that should match."""

import numpy as np

from ....runtime import quat, rigid
from ....runtime.anatomy import Anatomy
from ....runtime.arrays import TINY, Array, dot, length
from ....runtime.clip import Clip

# Body lengths from a joint to the skin that it turns.
_SKIN_DEPTH = 0.04
# A joint may jump by this many times the turn that it makes in a brisk frame.
_BRISK = 1.5


def pops(clip: Clip, bones: list[int]) -> Array:
    """`[frame, bone]` degrees by which the turn that leads to each frame falls outside the turns on either side.

    A fast swing speeds up and slows down over several frames, and that much is allowed for.
    """
    rotations = clip.poses[:, bones, :4].astype(np.float64)
    turns = np.degrees(quat.to_vector(quat.multiply(rotations[1:], quat.inverse(rotations[:-1]))))
    padded = np.pad(turns, [(2, 2), (0, 0), (0, 0)], mode="wrap" if clip.loop else "edge")
    earlier, before, after, later = padded[:-4], padded[1:-3], padded[3:-1], padded[4:]
    across = after - before
    share = np.clip(dot(turns - before, across) / (dot(across, across) + TINY), 0, 1)
    astray = length(turns - before - share[..., None] * across)
    brisk = _BRISK * np.quantile(length(turns), 0.7, axis=0)
    usual = np.maximum(np.minimum(length(before - earlier), length(later - after)), brisk)
    return np.pad((astray - usual).clip(0), [(1, 0), (0, 0)])


def reaches(anatomy: Anatomy, model: Array) -> Array:
    """`[frame, foot]` from hip or shoulder to ankle, in percent of the rest pose's leg laid straight."""
    rest = anatomy.skeleton.model_rest[:, 4:]
    straight = [length(np.diff(rest[[*leg.segments, leg.foot]], axis=0)).sum() for leg in anatomy.legs]
    return 100 * length(model[:, anatomy.feet, 4:] - model[:, anatomy.tops, 4:]) / straight


def gaps(anatomy: Anatomy, one: Array, other: Array) -> Array:
    """`[bone]` how far the skin differs between two local poses, travel aside, in percent of the body length."""
    skeleton = anatomy.skeleton
    poses = np.array([one, other], np.float64)
    offsets = np.concatenate([np.eye(3), -np.eye(3)]) * _SKIN_DEPTH * anatomy.body_length
    first, second = rigid.apply(skeleton.to_model(poses)[:, :, None], offsets)
    has_skin = np.ones(len(skeleton), bool)
    has_skin[[0, *anatomy.targets]] = False
    gap = second - first
    gap[..., :2] -= gap[has_skin, :, :2].mean((0, 1))
    return 100 * length(gap).max(-1) * has_skin / anatomy.body_length
