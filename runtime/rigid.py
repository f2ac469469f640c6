# SPDX-License-Identifier: MIT
"""Rigid transforms `[..., 7]`: a quaternion (w first), then a translation. There is no scale.

A pose is one transform per bone, `[..., bone, 7]`. In a *local* pose each is relative to the bone's parent; in a
*model* pose, to the animal's own origin. Every function broadcasts over the leading axes.
"""

import numpy as np

from . import quat
from .arrays import FEW, Array, Bilinear, reversed_axes, summed

ROTATION = np.s_[..., :4]
TRANSLATION = np.s_[..., 4:]
IDENTITY = np.array([1, 0, 0, 0, 0, 0, 0], np.float32)

_rotation_block = Bilinear(np.pad(quat.SANDWICH, [(0, 0), (0, 0), (0, 1), (0, 1)]).reshape(4, 4, 16))
_ONLY_TRANSLATION = np.array([0, 0, 0, 0, 1, 1, 1], np.float32)


def _turning_terms() -> tuple[Array, Array, Array, Array]:
    """Like `quat.TURNING`, for a whole transform. The last terms, those of its rotation, have no factor j."""
    i, j, k, sums = quat.TURNING
    left, right = np.indices((4, 4)).reshape(2, -1)
    basis = np.eye(4, dtype=np.float32)
    rows = np.pad(sums, [(0, 0), (4, 0)]), np.pad(quat.multiply(basis[left], basis[right]), [(0, 0), (0, 3)])
    return np.append(i, left), j, np.append(k + 4, right), np.vstack(rows)


_TURNING = _turning_terms()


def make(rotation: Array, translation: Array) -> Array:
    if rotation.shape[:-1] == translation.shape[:-1]:
        return np.concatenate([rotation, translation], axis=-1)
    shape = np.broadcast_shapes(rotation.shape[:-1], translation.shape[:-1])
    transform = np.empty((*shape, 7), np.result_type(rotation, translation))
    transform[ROTATION] = rotation
    transform[TRANSLATION] = translation
    return transform


def apply(transform: Array, points: Array) -> Array:
    return quat.rotate(transform[ROTATION], points) + transform[TRANSLATION]


def turned(rotation: Array, transform: Array) -> Array:
    """`transform` turned about the origin by the quaternion `rotation`."""
    i, j, k, sums = _TURNING
    if rotation.size + transform.size <= FEW:
        terms = rotation.take(i, -1) * transform.take(k, -1)
        terms[..., : len(j)] *= rotation.take(j, -1)
        return terms @ sums
    rotation, transform = reversed_axes(rotation, transform)
    terms = rotation.take(i, 0) * transform.take(k, 0)
    terms[: len(j)] *= rotation.take(j, 0)
    return summed(terms, sums)


def compose(parent: Array, child: Array) -> Array:
    """`child`, given in the space of `parent`, in the space that `parent` is given in."""
    return turned(parent[ROTATION], child) + parent * _ONLY_TRANSLATION


def relative(parent: Array, transform: Array) -> Array:
    """`transform` in the space of `parent`: the reverse of `compose`."""
    return turned(quat.inverse(parent[ROTATION]), transform - parent * _ONLY_TRANSLATION)


def inverse(transform: Array) -> Array:
    return relative(transform, IDENTITY)


def blend(a: Array, b: Array, weight: Array | float) -> Array:
    """`weight` `[...]` is b's share."""
    share = np.asarray(weight, a.dtype)[..., None]
    translation = a[TRANSLATION] + (b[TRANSLATION] - a[TRANSLATION]) * share
    return make(quat.blend(a[ROTATION], b[ROTATION], weight), translation)


def difference(reference: Array, pose: Array) -> Array:
    """The additive that takes `reference` to `pose`: inverse(reference) * pose, and the offset between them."""
    rotation = quat.multiply(quat.inverse(reference[ROTATION]), pose[ROTATION])
    return make(quat.align(rotation, quat.IDENTITY), pose[TRANSLATION] - reference[TRANSLATION])


def add(base: Array, additive: Array) -> Array:
    """Apply a `difference` as game engines do: its turn on the right, its offset in the parent's space."""
    rotation = quat.multiply(base[ROTATION], additive[ROTATION])
    return make(rotation, base[TRANSLATION] + additive[TRANSLATION])


def to_matrix(transform: Array) -> Array:
    """Matrices `[..., 4, 4]` for column vectors."""
    rotation = np.ascontiguousarray(transform[ROTATION])
    matrix = _rotation_block(rotation, rotation).reshape(*transform.shape[:-1], 4, 4)
    matrix[..., :3, 3] = transform[TRANSLATION]
    matrix[..., 3, 3] = 1
    return matrix


def from_matrix(matrix: Array) -> Array:
    """The rigid transforms nearest to `[..., 4, 4]` matrices: scale, shear and mirroring are dropped."""
    u, _, vt = np.linalg.svd(matrix[..., :3, :3])
    u[..., 2] *= np.where(np.linalg.det(u @ vt) < 0, -1, 1)[..., None]
    return make(quat.from_matrix(u @ vt), matrix[..., :3, 3])
