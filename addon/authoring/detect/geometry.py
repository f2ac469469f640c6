"""Small measurements that every stage of detection needs."""

from dataclasses import dataclass

import numpy as np

from ....runtime.arrays import TINY, UP, Array, length, normalize


@dataclass(frozen=True, eq=False)
class BodyFrame:
    """Where the animal is, in world space: the middle of its hips and of its shoulders."""

    hips: Array
    shoulders: Array

    @property
    def forward(self) -> Array:
        return normalize(level(self.shoulders - self.hips))

    @property
    def left(self) -> Array:
        return np.cross(UP, self.forward)

    @property
    def length(self) -> float:
        return max(float(length(level(self.shoulders - self.hips))), TINY)

    def place(self, points: Array) -> Array:
        """`[..., 3]` as (forward, left, up) from the hips, in body lengths: the shoulders are at 1."""
        return (points - self.hips) @ np.stack([self.forward, self.left, UP], axis=1) / self.length


def level(vectors: Array) -> Array:
    return vectors * (1, 1, 0)


def path_length(points: Array) -> float:
    return float(length(np.diff(points, axis=0)).sum())


def contrast(a: float, b: float) -> float:
    """How much larger one amount is than another, from -1 to 1."""
    return float((a - b) / max(a + b, TINY))
