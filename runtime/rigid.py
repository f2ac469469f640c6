"""Rigid transforms `[..., 7]`: a quaternion (w first), then a translation. There is no scale.

A pose is one transform per bone, `[..., bone, 7]`. In a *local* pose each is relative to the bone's parent; in a
*model* pose, to the animal's own origin. Every function broadcasts over the leading axes.
"""

import numpy as np

from . import quat
from .arrays import Array, Bilinear

ROTATION = np.s_[..., :4]
TRANSLATION = np.s_[..., 4:]
IDENTITY = np.array([1, 0, 0, 0, 0, 0, 0], np.float32)

_rotation_block = Bilinear(np.pad(quat.SANDWICH, [(0, 0), (0, 0), (0, 1), (0, 1)]).reshape(4, 4, 16))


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


def compose(parent: Array, child: Array) -> Array:
    """`child`, given in the space of `parent`, in the space that `parent` is given in."""
    rotation = quat.multiply(parent[ROTATION], child[ROTATION])
    return np.concatenate([rotation, apply(parent, child[TRANSLATION])], axis=-1)


def relative(parent: Array, transform: Array) -> Array:
    """`transform` in the space of `parent`: the reverse of `compose`."""
    back = quat.inverse(parent[ROTATION])
    translation = quat.rotate(back, transform[TRANSLATION] - parent[TRANSLATION])
    return np.concatenate([quat.multiply(back, transform[ROTATION]), translation], axis=-1)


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
