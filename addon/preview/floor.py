"""A chequered floor round the animal, which is only drawn: against it, speed and any sliding show."""

import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

from ...runtime.arrays import Array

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


def draw_floor(world: Matrix, root: Array, hip_height: float) -> None:
    """For a `POST_VIEW` handler. `world` is the matrix of the armature that `root` moves in."""
    corners, colours = tiles(root, hip_height)
    shader = gpu.shader.from_builtin("SMOOTH_COLOR")
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_test_set("LESS_EQUAL")
    with gpu.matrix.push_pop():
        gpu.matrix.multiply_matrix(world)
        batch_for_shader(shader, "TRIS", {"pos": corners, "color": colours}).draw(shader)
    gpu.state.depth_test_set("NONE")
    gpu.state.blend_set("NONE")
