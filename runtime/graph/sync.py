# SPDX-License-Identifier: MIT
"""Footfall phases of cycles: stride counts, the lag between two clips, and the leading leg."""

import numpy as np

from ..arrays import Array
from ..clip import Clip

# Of a stride: a foot that is further than this out of step between two clips stumbles in their blend.
OUT_OF_STEP = 0.12
# Of a stride: a fore foot leads if it lands this long after the other.
_LEAD_DELAYS = (0.04, 0.4)


def stride_count(clip: Clip) -> int:
    """How many strides a loop holds: the number of steps that most of its feet take."""
    return max(sorted(len(spans) for spans in clip.contacts)[1], 1)


def footfalls(clip: Clip) -> Array:
    """`[foot]` complex. The angle is the middle of the stance within a stride; zero for a foot that never steps."""
    turns = 2j * np.pi * stride_count(clip)
    middles = [[(land + lift) / 2 for land, lift in spans if lift - land < 1] for spans in clip.contacts]
    return np.array([np.exp(turns * np.array(foot)).sum() / max(len(foot), 1) for foot in middles])


def lag_behind(clip: Clip, leader: Clip) -> float:
    """The share of a stride by which the feet of `clip` fall later than those of `leader`."""
    return float(np.angle((footfalls(clip) * footfalls(leader).conj()).sum())) / (2 * np.pi)


def are_in_step(clip: Clip, leader: Clip) -> bool:
    """Whether some shift in time makes every foot of the two fall together."""
    apart = footfalls(clip) * footfalls(leader).conj() * np.exp(-2j * np.pi * lag_behind(clip, leader))
    return bool(np.abs(np.angle(apart[apart != 0])).max(initial=0) <= 2 * np.pi * OUT_OF_STEP)


def lead_of(clip: Clip) -> int:
    """1 if the left foreleg leads, as in a canter to the left, -1 if the right does, and 0 if neither."""
    left, right = footfalls(clip)[:2]
    delay = float(np.angle(left * right.conj())) / (2 * np.pi)
    return int(np.sign(delay)) if _LEAD_DELAYS[0] < abs(delay) < _LEAD_DELAYS[1] else 0
