# SPDX-License-Identifier: MIT
"""Rigid poses with local scales beside them, to and from what engines and Blender store.

A pose puts every joint in its true place by rigid forward kinematics, so IK and foot work never look at scale. An
engine's bone inherits its parent's scale, which also multiplies its translation. The two forms therefore have the same
rotations and scales, and differ only in the translations below a scaled bone.
"""

from typing import NamedTuple

import numpy as np

from . import quat, rigid
from .arrays import Array, dot, length
from .skeleton import Skeleton

SMALLEST = 1e-4
"""A bone that is scaled to nothing keeps this much, so that its matrix can be inverted."""

# A bone whose scale is this near to 1 throughout is not scaled. Importers leave errors of up to about 1e-4.
_UNSCALED = 3e-4
# Up to this size, a matrix is too small to give its rotation or its children's transforms.
_COLLAPSED = 2 * SMALLEST
_FLIPS = 1 - 2 * np.eye(3)


class Decomposed(NamedTuple):
    poses: Array
    """`[pose, bone, 7]` local."""
    scales: Array
    """`[pose, bone, 3]` local; exactly 1 for a bone that is never scaled."""
    shear: Array
    """`[bone]` the most by which the result misses a bone's axes, as a share of their length."""


def to_inherited(skeleton: Skeleton, poses: Array, scales: Array | None) -> Array:
    """Local `poses` `[..., bone, 7]` with the translations that an engine needs under `scales` `[..., bone, 3]`."""
    if scales is None:
        return poses
    moved = np.linalg.solve(_parent_stretch(skeleton, poses, scales), poses[..., 4:, None].astype(np.float64))
    return rigid.make(poses[..., :4], moved[..., 0].astype(poses.dtype))


def from_inherited(skeleton: Skeleton, local: Array, scales: Array | None) -> Array:
    """The reverse of `to_inherited`."""
    if scales is None:
        return local
    moved = _parent_stretch(skeleton, local, scales) @ local[..., 4:, None]
    return rigid.make(local[..., :4], moved[..., 0].astype(local.dtype))


def model_matrices(skeleton: Skeleton, poses: Array, scales: Array | None) -> Array:
    """`[..., bone, 4, 4]` float64 in model space, as an engine shows local `poses` with `scales`."""
    matrices = rigid.to_matrix(skeleton.to_model(poses.astype(np.float64)))
    if scales is not None:
        matrices[..., :3, :3] = matrices[..., :3, :3] @ _stretch(skeleton, poses, scales)
    return matrices


def decomposed(skeleton: Skeleton, matrices: Array) -> Decomposed:
    """The poses and scales that come nearest to model `matrices` `[pose, bone, 4, 4]`. Joints are exact."""
    axes = matrices[..., :3, :3]
    scales, shear = np.ones((*matrices.shape[:2], 3)), np.zeros(len(skeleton))
    if np.abs(axes.swapaxes(-1, -2) @ axes - np.eye(3)).max() < _UNSCALED and (np.linalg.det(axes) > 0).all():
        return Decomposed(skeleton.to_local(rigid.make(quat.from_matrix(axes), matrices[..., :3, 3])), scales, shear)
    local, shown = np.empty((*matrices.shape[:2], 7)), np.empty_like(matrices, dtype=np.float64)
    for bone, parent in enumerate(skeleton.parents):
        above = shown[:, parent] if parent >= 0 else np.tile(np.eye(4), (len(matrices), 1, 1))
        own = np.linalg.inv(above) @ matrices[:, bone]
        is_collapsed = np.abs(axes[:, bone]).max((1, 2)) < _COLLAPSED
        is_carried = is_collapsed & (np.abs(above[:, :3, :3]).max((1, 2)) < _COLLAPSED)
        rotation, scale = _rotation_and_scale(own[:, :3, :3], skeleton.rest[bone, :4])
        rotation = _filled(rotation, is_collapsed, skeleton.rest[bone, :4])
        scale = _filled(scale, is_carried, np.ones(3))
        local[:, bone] = rigid.make(rotation, _filled(own[:, :3, 3], is_carried, skeleton.rest[bone, 4:]))
        if np.abs(scale - 1).max() >= _UNSCALED:
            scales[:, bone] = floored(scale)
        own = rigid.to_matrix(local[:, bone])
        own[:, :3, :3] *= scales[:, bone, None]
        shown[:, bone] = above @ own
        sizes = np.maximum(np.abs(axes[:, bone]).max((1, 2)), 1)
        shear[bone] = (np.abs(shown[:, bone, :3, :3] - axes[:, bone]).max((1, 2)) / sizes).max()
    return Decomposed(from_inherited(skeleton, local, scales), scales, shear)


def floored(scales: Array) -> Array:
    """`scales`, none nearer to zero than `SMALLEST`."""
    return np.where(np.abs(scales) < SMALLEST, SMALLEST, scales)


def _stretch(skeleton: Skeleton, poses: Array, scales: Array) -> Array:
    """`[..., bone, 3, 3]` each bone's own and inherited scale, along its own axes."""
    turns = quat.to_matrix(poses[..., :4].astype(np.float64))
    stretch = np.eye(3) * floored(scales)[..., None, :]
    for bones, parents in skeleton.levels:
        turn, inherited = turns[..., bones, :, :], stretch[..., parents, :, :]
        stretch[..., bones, :, :] = turn.swapaxes(-1, -2) @ inherited @ turn @ stretch[..., bones, :, :]
    return stretch


def _parent_stretch(skeleton: Skeleton, poses: Array, scales: Array) -> Array:
    stretch = _stretch(skeleton, poses, scales)[..., skeleton.parents, :, :]
    stretch[..., 0, :, :] = np.eye(3)
    return stretch


def _rotation_and_scale(axes: Array, rest: Array) -> tuple[Array, Array]:
    """For `[pose, 3, 3]`. A mirrored matrix gets a negative scale on the axis that leaves it nearest to `rest`."""
    # The rest rotation settles what a flattened matrix leaves open.
    u, _, vt = np.linalg.svd(axes + 1e-9 * quat.to_matrix(rest.astype(np.float64)))
    turns = u @ vt
    if len(mirrored := np.flatnonzero(np.linalg.det(turns) < 0)):
        options = turns[mirrored, None] * _FLIPS[:, None]
        turns[mirrored] = options[np.arange(len(mirrored)), np.abs(dot(quat.from_matrix(options), rest)).argmax(1)]
    rotation = quat.from_matrix(turns)
    return rotation / length(rotation)[:, None], np.einsum("pij,pij->pj", turns, axes)


def _filled(values: Array, is_unknown: Array, rest: Array) -> Array:
    """`values` `[pose, number]`, with each unknown one taken from the nearest pose that is known, or else `rest`."""
    if not is_unknown.any():
        return values
    known = np.flatnonzero(~is_unknown)
    if not len(known):
        return np.tile(rest, (len(values), 1))
    return values[known[np.interp(np.arange(len(values)), known, np.arange(len(known))).round().astype(int)]]
