"""Reading a whole collection of Blender's into an array at once."""

from collections.abc import Iterator

import bmesh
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


def deform_weights(mesh: Mesh) -> Iterator[list[tuple[int, float]]]:
    """For each vertex, its vertex groups' indices and weights. BMesh hands them out faster than a mesh does."""
    copy = bmesh.new()
    try:
        copy.from_mesh(mesh, face_normals=False, vertex_normals=False)
        layer = copy.verts.layers.deform.active
        for vertex in copy.verts:
            yield vertex[layer].items() if layer else []
    finally:
        copy.free()
