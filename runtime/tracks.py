# SPDX-License-Identifier: MIT
"""A clip's poses as few bytes: quantised, with constant tracks stored once and the others as differences.

A *track* is one of a bone's seven numbers through time. One `step`, in metres, sets the precision of them all: a
rotation is rounded as finely as it takes for the far end of what it carries to move by about that much.
"""

from typing import NamedTuple

import numpy as np

from . import rigid
from .anatomy import Anatomy
from .arrays import Array, length, normalize
from .clip import Clip
from .errors import FootfallError

TOLERANCE = 3e-4
"""The most that packing moves a joint, a sole or the skin near a joint, in body lengths."""

# How far the skin is taken to lie from a joint, in body lengths.
_FLESH = 0.25
_FINER, _TRIES = 0.75, 24
_WORD = np.dtype("<u4")
_LARGEST_LEVEL = 2**30
# Poses that are compared at a time, which bounds the memory that a long take needs.
_CHUNK = 256


class Packed(NamedTuple):
    data: bytes
    step: float
    loss: float
    """In body lengths."""


def levers(anatomy: Anatomy) -> Array:
    """`[bone]` metres by which the farthest skin under each bone moves for a unit change of its quaternion."""
    skeleton = anatomy.skeleton
    reach = np.full(len(skeleton), _FLESH * anatomy.body_length)
    for bones, parents in reversed(skeleton.levels):
        np.maximum.at(reach, parents, reach[bones] + length(skeleton.rest[bones, 4:]))
    return np.maximum((2 * reach).round(4), 1e-4)


def pack(anatomy: Anatomy, clip: Clip) -> Packed:
    """The coarsest packing, of those tried, that keeps within `TOLERANCE`."""
    arms, step = levers(anatomy), TOLERANCE * anatomy.body_length / 2
    for _ in range(_TRIES):
        levels = np.rint(clip.poses / _steps(arms, step))
        if np.abs(levels).max() >= _LARGEST_LEVEL:
            break
        if (lost := loss(anatomy, clip.poses, _poses(levels, arms, step))) <= TOLERANCE:
            return Packed(_encoded(levels.reshape(len(levels), -1).astype(np.int32)), step, lost)
        step *= _FINER
    raise FootfallError(f"Clip '{clip.name}' goes too far from the origin to be stored exactly. Shorten it.")


def unpack(data: bytes, frames: int, arms: Array, step: float) -> Array:
    """`[frames + 1, bone, 7]` local poses. Raises `ValueError` if `data` is of another size."""
    tracks = 7 * len(arms)
    flags = -(-tracks // 8)
    moving = np.unpackbits(np.frombuffer(data, np.uint8, flags), count=tracks).astype(bool)
    words = np.frombuffer(data, np.uint8, offset=flags).reshape(_WORD.itemsize, -1).T.copy().view(_WORD)[:, 0]
    numbers = (words >> 1).astype(np.int32) ^ -(words & 1).astype(np.int32)
    changes = numbers[tracks:].reshape(moving.sum(), frames)
    levels = np.tile(numbers[:tracks], (frames + 1, 1))
    levels[1:, moving] += changes.cumsum(1, dtype=np.int32).cumsum(1, dtype=np.int32).T
    return _poses(levels.reshape(frames + 1, -1, 7), arms, step)


def largest_size(frames: int, bones: int) -> int:
    """Bytes of a clip in which every track moves."""
    return (frames + 1) * bones * 7 * _WORD.itemsize + bones


def loss(anatomy: Anatomy, poses: Array, copy: Array) -> float:
    """The farthest that any joint, sole or skin near a joint lies from its place in `poses`, in body lengths."""
    probes = np.vstack([np.zeros(3), np.eye(3)]) * _FLESH * anatomy.body_length
    worst = 0.0
    for start in range(0, len(poses), _CHUNK):
        pair = np.stack([poses[start : start + _CHUNK], copy[start : start + _CHUNK]]).astype(np.float64)
        pair[rigid.ROTATION] = normalize(pair[rigid.ROTATION])
        model = anatomy.skeleton.to_model(pair)
        for points in (rigid.apply(model[..., None, :], probes), anatomy.sole_points(model)):
            worst = max(worst, float(length(points[0] - points[1]).max()))
    return worst / anatomy.body_length


def _steps(arms: Array, step: float) -> Array:
    return step / np.where(np.arange(7) < 4, arms[:, None], 1.0)


def _poses(levels: Array, arms: Array, step: float) -> Array:
    poses = (levels * _steps(arms, step)).astype(np.float32)
    poses[rigid.ROTATION] = normalize(poses[rigid.ROTATION])
    return poses


def _encoded(levels: Array) -> bytes:
    """Second differences of smooth tracks are small, so their high bytes, stored together, compress to nothing."""
    moving = (levels != levels[0]).any(0)
    changes = np.diff(np.diff(levels[:, moving].T), prepend=np.int32(0))
    numbers = np.concatenate([levels[0], changes.ravel()])
    words = ((numbers << 1) ^ (numbers >> 31)).astype(_WORD)
    return np.packbits(moving).tobytes() + words.view(np.uint8).reshape(-1, _WORD.itemsize).T.tobytes()
