# SPDX-License-Identifier: MIT
"""Ground queries: downward ray casts for many points in one call, and slope maths."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ..arrays import TINY, UP, Array
from ..plane import flat

STEEPEST = 1.0
"""The most rise for each metre that a body or a foot leans to: 45 degrees."""
SKY = 1e9
"""A height above any ground, from which a probe finds the highest."""


class Hits(NamedTuple):
    heights: Array
    """`[...]` float64 world Z of the ground; NaN where there is none."""
    normals: Array
    """`[..., 3]` unit, in world space."""


class Ground(Protocol):
    def probe(self, points: Array) -> Hits:
        """The first ground straight down from each of the world `points` `[..., 3]`."""


@dataclass(frozen=True)
class FlatGround:
    """An endless level floor, which also catches what is under it."""

    height: float = 0.0

    def probe(self, points: Array) -> Hits:
        return Hits(np.full(points.shape[:-1], self.height, np.float64), np.broadcast_to(UP, points.shape))


def gradients(normals: Array) -> Array:
    """`[...]` complex: the rise for each metre along X and Y, of ground no steeper than `STEEPEST`."""
    level = flat(normals)
    return level / -np.maximum(normals[..., 2], np.abs(level) / STEEPEST + TINY)


def rise(gradient: Array, offset: Array) -> Array:
    """The height gained over `offset`. Like `gradient`, it is complex: X + iY."""
    return (gradient.conj() * offset).real


def slope_angles(gradient: Array) -> tuple[Array, Array]:
    """Radians by which ground of a model-space `gradient` rises ahead, and to the left."""
    pitch = np.arctan(-gradient.imag)
    return pitch, np.arctan(gradient.real * np.cos(pitch))


def tipped(pitch: Array, roll: Array) -> Array:
    """`[..., 4]` float32 turns that lay what is level on ground of these `slope_angles`, and keep its heading."""
    ahead, aside = np.exp(-0.5j * pitch[..., None]), np.exp(-0.5j * roll[..., None])
    return (ahead * aside.view(aside.real.dtype)).astype(np.complex64, order="C").view(np.float32)


def probe_at(ground: Ground, places: Array, tops: Array) -> Hits:
    """Probe from the heights `tops`, at world `places` that are complex: X + iY."""
    points = np.empty((*places.shape, 3))
    points[..., 0], points[..., 1], points[..., 2] = places.real, places.imag, tops
    return ground.probe(points)
