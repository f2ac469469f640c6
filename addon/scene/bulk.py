"""Reading a whole collection of Blender's into an array at once."""

import numpy as np
from bpy.types import Mesh, bpy_prop_collection
from numpy.typing import DTypeLike

from ...runtime.arrays import Array


def column(items: bpy_prop_collection, name: str, width: int, kind: DTypeLike = np.float32) -> Array:
    """`[item, width]` the property `name` of every item. Blender is quickest with the type that it stores."""
    flat: Array = np.empty(width * len(items), kind)
    items.foreach_get(name, flat)
    return flat.reshape(-1, width)


def positions(mesh: Mesh) -> Array:
    """`[vertex, 3]` in the mesh's own space."""
    return column(mesh.vertices, "co", 3)
