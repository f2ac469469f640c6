# SPDX-License-Identifier: MIT
"""Unit quaternions `[..., 4]`, w first. Every function broadcasts over the leading axes."""

import numpy as np

from .arrays import FEW, TINY, Array, Bilinear, dot, length, normalize, reversed_axes, summed, times

IDENTITY = np.array([1, 0, 0, 0], np.float32)
_CONJUGATE = np.array([1, -1, -1, -1], np.float32)


def _product_table() -> Array:
    table = np.zeros((4, 4, 4))
    table[0] = table[:, 0] = np.eye(4)
    table[1:, 1:, 0] = -np.eye(3)
    table[1:, 1:, 1:] = np.cross(np.eye(3)[:, None], np.eye(3))
    return table


_PRODUCT = _product_table()
# q * v * conjugate(q) is quadratic in q: [q, q, row, column] of the rotation matrix.
SANDWICH = np.einsum("icm,mjr,j->ijrc", _PRODUCT[:, 1:], _PRODUCT[..., 1:], _CONJUGATE)

multiply = Bilinear(_PRODUCT)
"""`multiply(a, b)` turns by b, then by a."""

_dot_and_cross = Bilinear(_PRODUCT[1:, 1:] * -_CONJUGATE)
_PAIRING = SANDWICH.reshape(16, 9).T.copy()
_matrix = Bilinear(SANDWICH.reshape(4, 4, 9))


def _turning_terms() -> tuple[Array, Array, Array, Array]:
    """Indices i, j, k and a matrix, with which `(q[i] * q[j] * vector[k]) @ matrix` is the turned vector."""
    table = (SANDWICH + SANDWICH.swapaxes(0, 1)) * (np.tri(4) - np.eye(4) / 2)[..., None, None]
    i, j, k = np.nonzero(table.any(axis=2))
    return i.copy(), j.copy(), k.copy(), table[i, j, :, k].astype(np.float32)


TURNING = _turning_terms()


def inverse(q: Array) -> Array:
    return q * _CONJUGATE


def rotate(q: Array, vectors: Array) -> Array:
    i, j, k, sums = TURNING
    if q.size + vectors.size <= FEW:
        return (q.take(i, -1) * q.take(j, -1) * vectors.take(k, -1)) @ sums
    q, vectors = reversed_axes(q, vectors)
    return summed(q.take(i, 0) * q.take(j, 0) * vectors.take(k, 0), sums)


def about(axis: Array, angle: Array | float) -> Array:
    """A turn of `angle` radians `[...]` about the unit `axis` `[..., 3]`."""
    half = np.asarray(angle)[..., None] * 0.5
    vector = axis * np.sin(half)
    q = np.empty((*vector.shape[:-1], 4), vector.dtype)
    q[..., :1] = np.cos(half)
    q[..., 1:] = vector
    return q


def from_vector(turn: Array) -> Array:
    """The quaternion of a rotation vector (axis times radians)."""
    return about(normalize(turn), length(turn))


def to_vector(q: Array) -> Array:
    """The rotation vector of the shorter way round."""
    sine = np.maximum(length(q[..., 1:]), TINY)
    angle = 2 * np.arctan2(sine, np.abs(q[..., 0]))
    return q[..., 1:] * np.copysign(angle / sine, q[..., 0])[..., None]


def between(start: Array, end: Array) -> Array:
    """The shortest turn from one direction to another; none if either is zero or they are opposed."""
    q = _dot_and_cross(start, end)
    q[..., 0] = np.maximum(length(q) + q[..., 0], 2 * TINY)
    return q / length(q)[..., None]


def align(q: Array, reference: Array) -> Array:
    """The same rotations, signed to lie in the hemisphere of `reference`."""
    return np.where(dot(q, reference)[..., None] < 0, -q, q)


def unroll(q: Array) -> Array:
    """The same rotations, signed so that neighbours along the first axis never flip."""
    flips = dot(q[1:], q[:-1]) < 0
    if not flips.any():
        return q.copy()
    signs = np.cumprod(np.where(flips, -1, 1), axis=0).astype(q.dtype)
    return np.concatenate([q[:1], q[1:] * signs[..., None]])


def blend(a: Array, b: Array, weight: Array | float) -> Array:
    """Normalised linear blend along the shorter way; `weight` `[...]` is b's share."""
    return normalize(a + (align(b, a) - a) * np.asarray(weight, a.dtype)[..., None])


def to_matrix(q: Array) -> Array:
    """Rotation matrices `[..., 3, 3]` for column vectors."""
    return _matrix(q, q).reshape(*q.shape[:-1], 3, 3)


def from_matrix(matrix: Array) -> Array:
    """The quaternions, w >= 0, of rotation matrices `[..., 3, 3]`."""
    paired = times(matrix.reshape(*matrix.shape[:-2], 9), _PAIRING).reshape(*matrix.shape[:-2], 4, 4)
    # This is 4 * outer(q, q); its row with the largest diagonal is the best-conditioned multiple of q.
    outer = (paired + paired.swapaxes(-1, -2)) / 2 + np.eye(4)
    best = np.einsum("...ii->...i", outer).argmax(-1)
    row = np.take_along_axis(outer, best[..., None, None], axis=-2)[..., 0, :]
    return align(normalize(row), IDENTITY).astype(matrix.dtype)
