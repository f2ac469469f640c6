"""Blocks that stand on a scenario's ground: walls, gaps and logs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....runtime import Anatomy, FootfallError, MeshGround
from ....runtime.motion.ground import SKY
from ....runtime.parsing import setting
from .commands.base import Point, check_points
from .courses import Terrain

_CORNERS = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) / 2
_SIDES = [(a, (a + 1) % 4, (a + 1) % 4 + 4, a + 4) for a in range(4)]
_TRIANGLES = np.array([(3, 2, 1, 0), (4, 5, 6, 7), *_SIDES])[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
# In hip heights: a block is sunk this far, so that no gap shows under it.
_SUNK = 0.02


@dataclass(frozen=True)
class Obstacle:
    centre: Point
    size: Point = (1.0, 1.0)
    """Body lengths across and along."""
    height: float = setting(1.0, 0.001, 100)
    """In hip heights."""
    degrees: float = setting(0.0, -360, 360)
    """Turned to the left."""

    def __post_init__(self) -> None:
        check_points(self)
        if min(self.size) <= 0:
            raise FootfallError("Both numbers of 'size' must be above 0.")


def with_obstacles(anatomy: Anatomy, terrain: Terrain, obstacles: Sequence[Obstacle]) -> Terrain:
    """`terrain` must be of triangles."""
    ground, vertices, faces = MeshGround(*terrain), [terrain.vertices], [terrain.faces]
    for obstacle in obstacles:
        plan = _CORNERS.real * obstacle.size[0] + 1j * _CORNERS.imag * obstacle.size[1]
        plan = plan * np.exp(1j * math.radians(obstacle.degrees)) + complex(*obstacle.centre).conjugate()
        corners = np.stack([plan.real, plan.imag, np.full(4, SKY)], axis=1) * anatomy.body_length
        under = np.nan_to_num(ground.probe(corners).heights)
        low, high = under.min() - _SUNK * anatomy.hip_height, under.max() + obstacle.height * anatomy.hip_height
        faces.append(_TRIANGLES + sum(map(len, vertices)))
        vertices.append(np.column_stack([np.tile(corners[:, :2], (2, 1)), np.repeat([low, high], 4)]))
    return Terrain(np.concatenate(vertices).astype(np.float32), np.concatenate(faces))
