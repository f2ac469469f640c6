"""A chequered floor round the animal, drawn as an overlay so that speed and foot sliding are visible."""

import numpy as np

from ....runtime.arrays import Array

TILE = 0.75
"""In hip heights."""
REACH = 12
"""Tiles from the animal to where the floor has faded away."""
SHADES = (0.36, 0.46)
OPACITY = 0.75

_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)])
_TILES = np.mgrid[-REACH : REACH + 1, -REACH : REACH + 1].reshape(2, -1).T


def tiles(root: Array, hip_height: float) -> tuple[Array, Array]:
    """Triangles' corners `[corner, 3]` and colours `[corner, 4]` round the position `root`, in its space."""
    size = TILE * hip_height
    cells = _TILES + np.floor(root[:2] / size)
    plan = ((cells[:, None] + _CORNERS) * size).reshape(-1, 2)
    shade = np.take(SHADES, (cells.sum(1) % 2).astype(int)).repeat(len(_CORNERS))
    nearness = (1 - np.linalg.norm(plan - root[:2], axis=1) / (REACH * size)).clip(0)
    corners = np.column_stack([plan, np.full(len(plan), root[2])])
    return corners.astype(np.float32), np.column_stack([shade, shade, shade, OPACITY * nearness]).astype(np.float32)
