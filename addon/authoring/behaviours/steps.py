"""Where the feet of a behaviour are between its keys. A foot that changes its place on the ground steps there."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....runtime.arrays import Array, length, smoothstep
from .poses import Foot
from .tracks import Tracks

# In hip heights. A foot whose settings stay the same is left where it is, rather than moved by less than the first.
_NOT_WORTH_A_STEP, _STILL = 0.15, 1e-4
_LEAST_LIFT, _MOST_LIFT, _LIFT_A_LENGTH = 0.03, 0.11, 0.25
# `[foot]` when each steps, if others do too, as a share of the time between two keys; and for how long.
_STARTS, _STAGGERED = np.array([0.0, 0.42, 0.48, 0.06]), 0.52
# The share of a step in which the foot only rises, and that in which it only sinks.
_CLEARING = 0.12
_FOLDED_LIFT = 0.7
# In hip heights: the farthest from its standing place that a foot can bear weight.
_FARTHEST = 0.48


class Places(NamedTuple):
    """Arrays `[frame, foot]`, in model space."""

    toe: Array
    """`[frame, foot, 2]`."""
    height: Array
    held: Array
    """1 for a foot that is at its place, and 0 for one that goes with the body."""
    bearing: Array
    """1 for a foot that the trunk must come down to."""
    room: Array
    """The share of the usual lift that there is room for: less between two keys that both fold the leg."""


def kept_still(toes: Array, standing: Array, feet: Sequence[Sequence[Foot]], size: float) -> Array:
    """`toes` `[key, foot, 2]` with each `Foot.place` looked up, and without needless shuffles.

    The first and the last key stay as they are, since other clips join them.
    """
    toes, last = toes.copy(), len(toes) - 1
    for foot in range(toes.shape[1]):
        for keys, step, place in ((range(1, last), -1, "last"), (range(last - 1, 0, -1), 1, "next")):
            for key in keys:
                is_near = length(toes[key, foot] - toes[key + step, foot]) < _NOT_WORTH_A_STEP * size
                if feet[key][foot].place == place:
                    way = toes[key + step, foot] - standing[foot]
                    toes[key, foot] = standing[foot] + way / max(float(length(way)) / (_FARTHEST * size), 1)
                elif is_near and feet[key][foot] == feet[key + step][foot]:
                    toes[key, foot] = toes[key + step, foot]
    return toes


def places(tracks: Tracks, toes: Array, heights: Array, feet: Sequence[Sequence[Foot]], size: float) -> Places:
    """Between the keys' `toes` `[key, foot, 2]`, `heights` and `feet`. `size` is the hip height."""
    is_held = np.array([[not foot.free for foot in row] for row in feet])
    is_shaped = np.array([[foot.angles is not None for foot in row] for row in feet])
    key, share = tracks.between()
    share, was, will = share[:, None], is_held[key], is_held[key + 1]
    before, after = np.where(was, key[:, None], key[:, None] + 1), np.where(will, key[:, None] + 1, key[:, None])
    foot = np.arange(toes.shape[1])
    start, way = toes[before, foot], toes[after, foot] - toes[before, foot]
    low, high = heights[before, foot], heights[after, foot]

    steps = (length(way) > _STILL * size) & (np.maximum(low, high) == 0)
    is_folded = is_shaped[key] & is_shaped[key + 1]
    room, strides = np.where(is_folded, _FOLDED_LIFT, 1), steps & ~is_folded
    own = np.where(strides & (strides.sum(1, keepdims=True) > 1), ((share - _STARTS) / _STAGGERED).clip(0, 1), share)
    lift = np.minimum(_LEAST_LIFT * size + _LIFT_A_LENGTH * length(way), _MOST_LIFT * size) * steps * room
    height = low + (high - low) * smoothstep(own) + lift * np.sin(np.pi * own)
    toe = start + way * smoothstep((own - _CLEARING) / (1 - 2 * _CLEARING))[..., None]
    held = was + (will.astype(float) - was) * smoothstep(share)
    return Places(toe, height, held, held**8 * (1 - smoothstep(height / (2 * _MOST_LIFT * size))), room)
