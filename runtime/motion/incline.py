# SPDX-License-Identifier: MIT
"""The smoothed ground plane under an animal, which gives the root its height and the body its slope."""

import math

import numpy as np

from ..anatomy import Anatomy
from ..arrays import Array
from ..plane import flat, upright
from ..springs import lags
from ..state import Arrays
from .ground import SKY, STEEPEST, FlatGround, Ground, gradients, probe_at, rise, slope_angles

# Rows of probes, in body lengths behind the root: three round the fore feet and three round the hind.
_ROWS = np.array([-0.66, -0.47, -0.28, 0.28, 0.47, 0.66])
# In hip heights: how far to each side they are, and how far above and below the plane they accept ground.
_ASIDE, _ABOVE, _BELOW = 0.2, 0.75, 0.75
# In units of sqrt(hip height / g): the lag of each of the plane's two filters.
_LAG = 0.35
# In between, the animal follows the plane that it has. The filters are slow enough to hide that.
_TICKS_A_FIT = 4
FASTEST_FALL = 50.0  # metres a second
# Each fit lets the probes of the next start nearer the ground.
_SETTLING_FITS = 3


class Incline:
    """Fits a plane to probes round the feet, and eases it. It looks ahead by as much as the easing lags.

    Over a hole an animal keeps its height. Past the edge of a cliff it falls to the ground below.
    """

    def __init__(self, anatomy: Anatomy) -> None:
        self._height, self._gravity = anatomy.hip_height, anatomy.gravity
        self._lag = _LAG * anatomy.beat
        around = (1j * anatomy.body_length * _ROWS[:, None] + np.array([-_ASIDE, _ASIDE]) * self._height).ravel()
        self._offsets = np.append(around, 0)
        self._to_mean = np.full(len(around), 1 / len(around))
        self._to_gradient = around.real / (around.real**2).sum() + 1j * around.imag / (around.imag**2).sum()

    def follow(self, body: Arrays, previous_root: Array, ground: Ground, dt: float, index: int) -> None:
        """Call after moving the root over the map in tick `index`. It sets the root's height and the slope."""
        root = body["root"]
        if isinstance(ground, FlatGround):
            root[:, 6] = ground.height
            return
        kept = math.exp(-dt / self._lag)
        here = flat(root[:, 4:])
        moved = here - flat(previous_root[:, 4:])
        facing = np.exp(1j * body["heading"])
        heights, grades = body["ground_heights"], body["ground_gradients"]
        expected, is_falling = heights[:, 0] + rise(grades[:, 0], moved), body["fall_speed"] > 0
        if index % _TICKS_A_FIT:
            heights[:, 0] = expected
        else:
            ahead = here + moved * (2 * kept / (1 - kept))
            fitted, grades[:, 0], facet, is_drop = self._fit(ground, ahead, facing, expected, grades[:, 0], here)
            heights[:, 0] = np.where(np.isnan(fitted), heights[:, 0], fitted)
            grades[:, 3] = facet + (grades[:, 3] - facet) * kept**_TICKS_A_FIT
            is_falling |= is_drop
        heights[:], grades[:, :3] = heights.dot(lags(kept, 3)), grades[:, :3].dot(lags(kept, 3))
        root[:, 6] = heights[:, 2]
        if np.count_nonzero(is_falling):
            speed = np.minimum(body["fall_speed"] + self._gravity * dt, FASTEST_FALL)
            falling = previous_root[:, 6] - speed * dt
            is_falling &= falling > root[:, 6]
            root[is_falling, 6], body["fall_speed"] = falling[is_falling], speed * is_falling
        face_slope(body, facing)

    def settle(self, body: Arrays, animals: Array, ground: Ground) -> None:
        """Stand `animals` (indices) on the first ground under their hips, or else on the highest that there is."""
        root = body["root"][animals]
        here, facing = flat(root[:, 4:]), np.exp(1j * body["heading"][animals])
        height = probe_at(ground, here, root[:, 6] + self._height).heights
        height = np.where(np.isnan(height), probe_at(ground, here, np.array(SKY)).heights, height)
        height, gradient = np.where(np.isnan(height), root[:, 6], height), np.zeros_like(here)
        for _ in range(_SETTLING_FITS):
            fitted, gradient, facet, _ = self._fit(ground, here, facing, height, gradient, here)
            height = np.where(np.isnan(fitted), height, fitted)
        body["root"][animals, 6], body["ground_heights"][animals] = height, height[:, None]
        body["ground_gradients"][animals] = np.stack([gradient, gradient, gradient, facet], axis=1)
        body["fall_speed"][animals] = 0
        face_slope(body, facing, animals)

    def _fit(
        self, ground: Ground, middle: Array, facing: Array, height: Array, gradient: Array, here: Array
    ) -> tuple[Array, Array, Array, Array]:
        """For ground expected at `height` and `gradient` round `middle`: its own height (NaN for none) and
        gradient, the gradient of the face at `here`, and whether it has dropped away."""
        offsets = self._offsets * facing[:, None]
        offsets[:, -1] = here - middle
        expected = height[:, None] + rise(gradient[:, None], offsets)
        hits = probe_at(ground, middle[:, None] + offsets, expected + _ABOVE * self._height)
        is_near = hits.heights >= expected - _BELOW * self._height
        facet = np.where(is_near[:, -1], gradients(hits.normals[:, -1]), 0)
        is_near, found = is_near[:, :-1], hits.heights[:, :-1]
        if np.count_nonzero(is_near) == is_near.size:
            mean, is_drop = found.dot(self._to_mean), np.zeros(len(found), bool)
            above = found - mean[:, None]
        else:
            count, below = is_near.sum(1), np.fmax.reduce(found, axis=1)
            mean = np.where(count > 0, np.where(is_near, found, 0).sum(1) / np.maximum(count, 1), below)
            above, is_drop = np.where(is_near, found - mean[:, None], 0), (count == 0) & ~np.isnan(below)
        fitted = above.dot(self._to_gradient) * facing
        return mean, fitted / np.maximum(np.abs(fitted) / STEEPEST, 1.0), facet, is_drop


def face_slope(body: Arrays, facing: Array, animals: Array | slice = np.s_[:]) -> None:
    """Bring the smoothed plane of `animals` into model space. `facing` is their heading as a complex number."""
    body["incline"][animals] = incline = body["ground_gradients"][animals, 2] / facing
    body["slope_pitch"][animals], body["slope_roll"][animals] = slope_angles(incline)


def carry(body: Arrays, moves: Array) -> None:
    """Move roots by `[animal, 4, 4]` world matrices, and keep them upright. Their feet come along."""
    before = body["root"][:, 4:]
    after = np.einsum("aij,aj->ai", moves[:, :3, :3], before) + moves[:, :3, 3]
    turn = np.arctan2(moves[:, 1, 0] - moves[:, 0, 1], moves[:, 0, 0] + moves[:, 1, 1])
    body["heading"] = body["heading"] + turn
    body["ground_heights"] += (after - before)[:, 2:]
    body["ground_gradients"] *= np.exp(1j * turn)[:, None]
    body["root"] = upright(after, body["heading"])
