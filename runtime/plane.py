# SPDX-License-Identifier: MIT
"""Places and headings on the ground plane. A heading is in radians about Z, to the left of -Y."""

import numpy as np

from .arrays import Array, paired


def flat(vectors: Array) -> Array:
    """X + iY of `[..., 2 or more]`."""
    return vectors[..., :2].astype(float, order="C").view(complex)[..., 0]


def flat_view(vectors: Array) -> Array:
    """`flat` in the same memory, for floats whose last axis is contiguous."""
    return paired(vectors[..., :2])[..., 0]


def spatial(level: Array, height: Array | float = 0.0) -> Array:
    """`[..., 3]` from X + iY and a Z."""
    return np.stack(np.broadcast_arrays(level.real, level.imag, height), axis=-1)


def wrapped(angle: Array) -> Array:
    """The same direction, from -pi to pi."""
    return (angle + np.pi) % (2 * np.pi) - np.pi


def upright(position: Array, heading: Array) -> Array:
    """`[animal, 7]` roots at the world `position` `[animal, 3]`, turned by `heading` about Z."""
    root = np.zeros((len(position), 7))
    half = heading * 0.5
    root[:, 0], root[:, 3] = np.cos(half), np.sin(half)
    root[:, 4:] = position
    return root


def heading_of(transforms: Array) -> Array:
    """`[...]` the heading of upright `[..., 7]` transforms: the reverse of `upright`."""
    return 2 * np.arctan2(transforms[..., 3], transforms[..., 0])


def direction(yaw: Array, pitch: Array) -> Array:
    """`[..., 3]` unit vectors, `yaw` to the left of -Y and `pitch` above the level."""
    level = np.cos(pitch)
    return np.stack([np.sin(yaw) * level, -np.cos(yaw) * level, np.sin(pitch)], axis=-1)
