"""A critically damped spring, exact for any time step."""

import math

import numpy as np

from .arrays import Array

# From rest, (1 + x) * exp(-x) of a jump is left at x = stiffness * time; this x leaves half.
_HALFWAY = 1.678347


def follow(value: Array, rate: Array, goal: Array, half_life: float, dt: float) -> tuple[Array, Array]:
    """`value` and its `rate` after `dt` seconds of following `goal`. A half-life of 0 arrives at once."""
    if not half_life:
        return goal.astype(value.dtype), np.zeros_like(rate)
    stiffness = _HALFWAY / half_life
    gap = value - goal
    pull, decay = (rate + gap * stiffness) * dt, math.exp(-stiffness * dt)
    return goal + (gap + pull) * decay, (rate - pull * stiffness) * decay
