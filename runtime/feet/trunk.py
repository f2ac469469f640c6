# SPDX-License-Identifier: MIT
"""Fitting the trunk to the feet: its two *ends*, the chest and the hips, come down until the legs reach."""

import math

import numpy as np

from .. import quat
from ..anatomy import Anatomy
from ..arrays import TINY, Array
from ..plane import flat_view
from ..state import Arrays
from .goals import Goals

# Sines. A leg is never asked to lie flatter than the first, nor is the trunk pitched beyond the second.
_FLATTEST_LEG, _STEEPEST_TRUNK = 0.35, math.sin(math.radians(80))
# In units of sqrt(hip height / g): the time constants with which an end comes down, and goes back up.
_HASTE, _RECOVERY = 0.1, 0.6
# In hip heights: a drop this small is rounding.
_NEGLIGIBLE = 1e-4
_DIFFERENCE_AND_MEAN = np.array([[1, -1], [0.5, 0.5]], np.float32)
_PAIR_MEANS = np.array([[0.5, 0.5, 0, 0], [0, 0, 0.5, 0.5]], np.float32)


def end_points(tops: Array) -> Array:
    """`[..., end, 3]` the points midway between the shoulder joints and between the hip joints `[..., foot, 3]`."""
    return _PAIR_MEANS @ tops


def end_maximum(feet: Array) -> Array:
    """`[..., end]` the larger value of each pair of `[..., foot]`."""
    return np.maximum(feet[..., ::2], feet[..., 1::2])


def shortfall(legs: Array, reach: Array) -> Array:
    """How far the top of each leg must come down for its ankle to be within `reach`; negative if it could rise.

    `legs` `[..., 3]` runs from the top of the leg to where its ankle is wanted.
    """
    squares, reach_squared = legs * legs, reach * reach
    height_squared = reach_squared - squares[..., 0] - squares[..., 1]
    return -legs[..., 2] - np.sqrt(np.maximum(height_squared, _FLATTEST_LEG**2 * reach_squared))


def trunk_move(ends: Array, rise: Array) -> Array:
    """`[pose, 7]` the rigid move that raises the trunk's `ends` `[pose, end, 3]` by `rise` `[pose, end]`."""
    axis, middle = (_DIFFERENCE_AND_MEAN @ ends).swapaxes(0, 1)
    apart, lift = rise.dot(_DIFFERENCE_AND_MEAN.T).astype(ends.dtype).T
    level, height = flat_view(axis), axis[:, 2]
    run = np.abs(level)
    span, pitch = np.hypot(run, height), np.arctan2(height, run)
    highest = np.maximum(np.abs(height), span * _STEEPEST_TRUNK)
    half = (np.arcsin(np.minimum(np.maximum(height + apart, -highest), highest) / span) - pitch) * 0.5
    # The trunk pitches about the level axis that points to its right.
    about = level * (np.sin(half) / (run + TINY))
    move = np.zeros((len(ends), 7), ends.dtype)
    move[:, 0], move[:, 1], move[:, 2], move[:, 6] = np.cos(half), about.imag, -about.real, lift
    move[:, 4:] += middle - quat.rotate(move[:, :4], middle)
    return move


class TrunkFit:
    """Chooses how far each end drops: at once for a planted foot, and ahead of time for one that is about to land."""

    def __init__(self, anatomy: Anatomy, crouch: float) -> None:
        """`crouch`, in hip heights, is the deepest drop where the goals allow no more."""
        self._height, self._beat, self._crouch = anatomy.hip_height, anatomy.beat, crouch * anatomy.hip_height

    @staticmethod
    def start(count: int) -> Arrays:
        """`[animal, end]` the drop beyond `Goals.drop`, after the first of its two filters and after the second."""
        return {"leading": np.zeros((count, 2)), "extra": np.zeros((count, 2))}

    def drops(self, state: Arrays, goals: Goals, pull: Array, need: Array, room: Array, dt: float) -> Array:
        """`[animal, end]` metres. It advances `state`.

        All are `[animal, foot]`: `pull` is 1 for a foot on the ground and 0 for one well clear of it, `need` is the
        drop at which the leg reaches, and `room` the drop at which it is folded as far as it likes.
        """
        most = np.maximum(goals.give, self._crouch)
        landing, need = np.maximum(pull, goals.nearness), need - goals.drop
        now = np.minimum(need, most) + (pull - 1.0) * most
        soon = np.minimum(np.maximum(need + goals.descent, 0.0) * landing, most)
        crush = goals.drop - room + (landing - 1.0) * self._height
        now, soon, crush, drop, most = end_maximum(np.array([now, soon, crush, goals.drop, most]))
        ceiling = np.maximum(-crush, -most)
        wanted, leading = np.maximum(np.minimum(soon, ceiling), now), state["leading"]
        quick, slow = math.exp(-dt / (_HASTE * self._beat)), math.exp(-dt / (_RECOVERY * self._beat))
        leading = wanted + (leading - wanted) * np.where((wanted > leading) | (ceiling < leading), quick, slow)
        state["leading"], state["extra"] = leading, np.maximum(leading + (state["extra"] - leading) * quick, now)
        drop = np.minimum(drop + state["extra"], np.maximum(most, drop))
        return drop * (np.abs(drop) > _NEGLIGIBLE * self._height) * (1.0 - goals.resting[:, ::2])
