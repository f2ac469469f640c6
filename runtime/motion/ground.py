"""The ground, as the runtime asks about it: many points in one call."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ..arrays import UP, Array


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
