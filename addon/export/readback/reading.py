"""What every reader gives."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....runtime.arrays import Array

FROM_Y_UP = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])


class Take(NamedTuple):
    seconds: float
    local: Array
    """`[time, node, 4, 4]` at the times that were asked for."""


@dataclass(frozen=True, eq=False)
class Reading:
    """All the nodes of a file, bones or not, in its own order, axes and units."""

    names: list[str]
    parents: list[int]
    """-1 at the top."""
    rest: Array
    """`[1, node, 4, 4]` local matrices with no clip playing."""
    takes: dict[str, Take]
    to_model: Array
    """`[3, 3]` from the file's axes and units to model space."""

    def joints(self, local: Array) -> Array:
        """`[time, node, 3]` in model space, for local matrices `[time, node, 4, 4]`."""
        world: dict[int, Array] = {-1: np.eye(4)}
        while len(world) <= len(self.names):
            for node, parent in enumerate(self.parents):
                if node not in world and parent in world:
                    world[node] = world[parent] @ local[:, node]
        return np.stack([world[node][:, :3, 3] for node in range(len(self.names))], axis=1) @ self.to_model.T


def matrices(rotation: Array, translation: Array, scale: Array) -> Array:
    """`[..., 4, 4]` from `[..., 3, 3]` rotations and `[..., 3]` vectors."""
    matrix = np.zeros((*translation.shape[:-1], 4, 4))
    matrix[..., :3, :3], matrix[..., :3, 3], matrix[..., 3, 3] = rotation * scale[..., None, :], translation, 1
    return matrix
