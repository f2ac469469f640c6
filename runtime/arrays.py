# SPDX-License-Identifier: MIT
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
"""For arrays up to this size, as for one animal, the number of numpy calls dominates the cost."""
_ONES = np.ones(FEW, np.float32)

# Game space: metres, the ground at z = 0.
LEFT = np.array([1, 0, 0], np.float32)
FORWARD = np.array([0, -1, 0], np.float32)
UP = np.array([0, 0, 1], np.float32)


class Bilinear:
    """A product `out[k] = sum(table[i, j, k] * a[i] * b[j])` over the last axis, with broadcasting.

    Picking the factors of all terms at once beats component-wise numpy code for one bone and for a herd alike.
    """

    def __init__(self, table: Array) -> None:
        left, right = np.nonzero(table.any(axis=2))
        self._left, self._right = left.copy(), right.copy()
        self._sum = table[left, right].astype(np.float32)

    def __call__(self, a: Array, b: Array) -> Array:
        if a.size + b.size <= FEW:
            return (a.take(self._left, -1) * b.take(self._right, -1)) @ self._sum
        a, b = reversed_axes(a, b)
        return summed(a.take(self._left, 0) * b.take(self._right, 0), self._sum)


def reversed_axes(a: Array, b: Array) -> tuple[Array, Array]:
    """Contiguous transposes that still broadcast. With the components first, numpy's loops are long ones."""
    extra = a.ndim - b.ndim
    return np.ascontiguousarray(a[(None,) * -extra].T), np.ascontiguousarray(b[(None,) * extra].T)


def summed(terms: Array, matrix: Array) -> Array:
    """`terms.T @ matrix`, which also undoes the transposition of `reversed_axes`."""
    columns = terms.reshape(len(terms), -1)
    sums = np.empty((matrix.shape[1], columns.shape[1]), np.result_type(terms, matrix))
    chunk = SMALL_PRODUCT // matrix.size
    for start in range(0, columns.shape[1], chunk):
        np.matmul(matrix.T, columns[:, start : start + chunk], out=sums[:, start : start + chunk])
    return sums.reshape(len(sums), *terms.shape[1:]).T.copy()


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
    a, b = np.asarray(a), np.asarray(b)
    if a.size + b.size <= FEW:
        products = a * b
        return products.dot(_ONES[: products.shape[-1]])
    return np.einsum("...i,...i->...", a, b)


def paired(numbers: Array) -> Array:
    """Each two floats along the last axis, which must be contiguous, as one complex number in the same memory."""
    return numbers.view(np.complex64 if numbers.itemsize == 4 else np.complex128)


def highest(numbers: Array) -> Array:
    """The maximum over a short last axis, which numpy is slow to reduce where it is."""
    return np.maximum.reduce(numbers.T.copy()).T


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
