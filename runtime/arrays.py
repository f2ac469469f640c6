"""Array aliases and the small vector functions that everything else shares."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

GRAVITY = 9.81
TINY = 1e-12
SMALL_PRODUCT = 1 << 18
"""The most multiplications in one matrix product. Beyond it OpenBLAS starts threads, which stall a tick."""
FEW = 512
"""Up to this many numbers, as for one animal, what counts is how many numpy calls there are."""
_ONES = np.ones(FEW, np.float32)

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
        self._picks = left.copy(), right.copy()
        self._left = np.eye(table.shape[0], dtype=np.float32)[:, left].copy()
        self._right = np.eye(table.shape[1], dtype=np.float32)[:, right].copy()
        self._sum = table[left, right].astype(np.float32)

    def __call__(self, a: Array, b: Array) -> Array:
        if a.size + b.size <= FEW:
            left, right = self._picks
            return (a.take(left, -1) * b.take(right, -1)) @ self._sum
        return times(times(a, self._left) * times(b, self._right), self._sum)


def times(rows: Array, matrix: Array) -> Array:
    """`rows @ matrix` as one two-dimensional product; numpy would loop over the leading axes."""
    inner, outer = matrix.shape
    flat = rows.reshape(-1, inner)
    if rows.size * outer <= SMALL_PRODUCT:
        return flat.dot(matrix).reshape((*rows.shape[:-1], outer))
    product = np.empty((len(flat), outer), np.result_type(rows, matrix))
    chunk = SMALL_PRODUCT // matrix.size
    for start in range(0, len(flat), chunk):
        np.dot(flat[start : start + chunk], matrix, out=product[start : start + chunk])
    return product.reshape((*rows.shape[:-1], outer))


cross = Bilinear(np.cross(np.eye(3)[:, None], np.eye(3)))


def dot(a: Array, b: Array) -> Array:
    """Dot product over the last axis."""
    if np.asarray(a).size + np.asarray(b).size <= FEW:
        products = np.multiply(a, b)
        return products.dot(_ONES[: products.shape[-1]])
    return np.einsum("...i,...i->...", a, b)


def length(vectors: Array) -> Array:
    """Euclidean length over the last axis."""
    return np.sqrt(dot(vectors, vectors))


def normalize(vectors: Array) -> Array:
    """Unit length over the last axis; a zero vector stays zero."""
    return vectors / np.maximum(length(vectors), TINY)[..., None]


def transformed(matrices: Array, points: Array) -> Array:
    """`points` `[..., 3]` moved by one `[4, 4]` matrix, or by one each."""
    if matrices.ndim == 2:
        return points @ matrices[:3, :3].T + matrices[:3, 3]
    return np.einsum("...ij,...j->...i", matrices[..., :3, :3], points) + matrices[..., :3, 3]


def smoothstep(x: Array) -> Array:
    """0 up to x = 0 and 1 from x = 1, level at both ends."""
    x = np.minimum(np.maximum(x, 0), 1)
    return x * x * (3 - 2 * x)
