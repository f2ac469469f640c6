"""How far the shape keys of a game rig's meshes move their vertices."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ....runtime.arrays import Array
from ..bulk import column
from ..clips.shape_curves import driven_shapes


def shape_offsets(meshes: Sequence[Object], vertices: Array) -> dict[str, Array]:
    """`[vertex, 3]` for each shape curve at the value 1. `vertices` count through all of `meshes` in turn."""
    offsets: dict[str, Array] = {}
    start = 0
    for mesh in meshes:
        own = (vertices >= start) & (vertices < start + len(mesh.data.vertices))
        for key, name in driven_shapes(mesh).items():
            block = mesh.data.shape_keys.key_blocks[key]
            moved = (column(block.data, "co", 3) - column(block.relative_key.data, "co", 3)) * (not block.mute)
            offsets.setdefault(name, np.zeros((len(vertices), 3), np.float32))[own] = moved[vertices[own] - start]
        start += len(mesh.data.vertices)
    return offsets
