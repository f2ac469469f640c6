"""Array aliases and the small vector functions that everything else shares."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

GRAVITY = 9.81
TINY = 1e-12

# Game space: metres, the ground at z = 0.
LEFT = np.array([1, 0, 0], np.float32)
FORWARD = np.array([0, -1, 0], np.float32)
UP = np.array([0, 0, 1], np.float32)


class Bilinear:
    """A product `out[k] = sum(table[i, j, k] * a[i] * b[j])` over the last axis, with broadcasting.

    Three small matrix products beat component-wise numpy code for one bone and for a herd alike.
    """

    def __init__(self, table: Array) -> None:
        left, right = np.nonzero(table.any(axis=2))
        self._left = np.eye(table.shape[0], dtype=np.float32)[:, left].copy()
        self._right = np.eye(table.shape[1], dtype=np.float32)[:, right].copy()
        self._sum = table[left, right].astype(np.float32)

    def __call__(self, a: Array, b: Array) -> Array:
        return _times(_times(a, self._left) * _times(b, self._right), self._sum)


def _times(rows: Array, matrix: Array) -> Array:
    """`rows @ matrix` as one two-dimensional product; numpy would loop over the leading axes."""
    return np.dot(rows.reshape(-1, matrix.shape[0]), matrix).reshape(*rows.shape[:-1], matrix.shape[1])


cross = Bilinear(np.cross(np.eye(3)[:, None], np.eye(3)))


def dot(a: Array, b: Array) -> Array:
    """Dot product over the last axis."""
    return np.einsum("...i,...i->...", a, b)


def length(vectors: Array) -> Array:
    """Euclidean length over the last axis."""
    return np.sqrt(dot(vectors, vectors))


def normalize(vectors: Array) -> Array:
    """Unit length over the last axis; a zero vector stays zero."""
    return vectors / np.maximum(length(vectors), TINY)[..., None]


def smoothstep(x: Array) -> Array:
    """0 up to x = 0 and 1 from x = 1, level at both ends."""
    x = np.clip(x, 0, 1)
    return x * x * (3 - 2 * x)
