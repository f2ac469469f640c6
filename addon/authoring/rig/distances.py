"""Distances between many points, and from points to bones."""

import numpy as np

from ....runtime.arrays import TINY, Array, dot, length


def squared_distances(points: Array, others: Array) -> Array:
    """`[point, other]`, as one matrix product: a rig may have a thousand bones."""
    middle = points.mean(0) if len(points) else 0
    points, others = points - middle, others - middle
    squared = -2 * points @ others.T
    squared += dot(points, points)[:, None]
    squared += dot(others, others)
    return np.maximum(squared, 0, out=squared)


def segment_distance(points: Array, starts: Array, ends: Array) -> Array:
    """The distance from points to line segments; broadcasts."""
    along, offsets = ends - starts, points - starts
    share = dot(offsets, along) / np.maximum(dot(along, along), TINY**2)
    return length(offsets - np.clip(share, 0, 1)[..., None] * along)
