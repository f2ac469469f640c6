# SPDX-License-Identifier: MIT
"""A critically damped spring and a chain of lags, exact for any time step."""

import math
from functools import lru_cache

import numpy as np

from .arrays import Array

# From rest, (1 + x) * exp(-x) of a jump is left at x = stiffness * time; this x leaves half.
_HALFWAY = 1.678347


@lru_cache(maxsize=64)
def lags(kept: float, count: int) -> Array:
    """`stages @ lags` is `count` stages a step later, when each follows the one before and keeps `kept` of its gap.

    The first stage is the goal, and stays as it is.
    """
    matrix = np.eye(count)
    for stage in range(1, count):
        matrix[:, stage] = matrix[:, stage - 1] * (1 - kept) + matrix[:, stage] * kept
    return matrix


def follow(value: Array, rate: Array, goal: Array, half_life: float, dt: float) -> tuple[Array, Array]:
    """`value` and its `rate` after `dt` seconds of following `goal`. A half-life of 0 arrives at once."""
    if not half_life:
        return goal.astype(value.dtype), np.zeros_like(rate)
    stiffness = _HALFWAY / half_life
    gap = value - goal
    pull, decay = (rate + gap * stiffness) * dt, math.exp(-stiffness * dt)
    return goal + (gap + pull) * decay, (rate - pull * stiffness) * decay
