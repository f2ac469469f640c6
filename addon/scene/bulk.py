"""Reading a whole collection of Blender's into an array at once."""

from collections.abc import Iterator, Sequence
from itertools import chain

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


def deform_weights(mesh: Mesh, chosen: Sequence[int] | None = None) -> Iterator[list[tuple[int, float]]]:
    """For each vertex, or each `chosen` one, its vertex groups' indices and weights. BMesh hands them out fastest."""
    copy = bmesh.new()
    try:
        copy.from_mesh(mesh, face_normals=False, vertex_normals=False)
        layer = copy.verts.layers.deform.active
        copy.verts.ensure_lookup_table()
        for vertex in copy.verts if chosen is None else map(copy.verts.__getitem__, chosen):
            yield vertex[layer].items() if layer else []
    finally:
        copy.free()


def weight_table(pulls: Sequence[Sequence[tuple[int, float]]], least: int = 1) -> tuple[Array, Array]:
    """`[vertex, column]` bones and weights from each vertex's pairs, with zeros up to `least` columns or more."""
    counts = np.array([len(row) for row in pulls], np.intp)
    table = np.zeros((len(pulls), counts.max(initial=least), 2))
    numbers = np.fromiter(chain.from_iterable(chain.from_iterable(pulls)), float)
    table[np.arange(table.shape[1]) < counts[:, None]] = numbers.reshape(-1, 2)
    return table[..., 0].astype(np.intp), table[..., 1]
