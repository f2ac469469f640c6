"""Any object or collection of the scene as the runtime's ground: evaluated meshes and instances, moving or not."""

import zlib
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Depsgraph, Mesh, Object
from mathutils.bvhtree import BVHTree

from ...runtime import FootfallError, Herd, MeshGround
from ...runtime.arrays import TINY, UP, Array, normalize, transformed
from ...runtime.motion.ground import Hits
from .bulk import column

# Triangles in the grid. Beyond this, the instances of a mesh share one tree instead.
_MOST_MERGED = 4_000_000
# A mesh with more vertices is checked for changes at a few of them, and by the depsgraph's own list of updates.
_READ_WHOLE, _SPOT_CHECKS = 20_000, 32
# Hip heights from the root within which an animal stands on a thing, and is carried by it.
_UNDERFOOT = 0.5
_SKIN = 1e-5


@dataclass(frozen=True, eq=False)
class _Shape:
    vertices: Array
    triangles: Array

    @cached_property
    def tree(self) -> Any:
        return BVHTree.FromPolygons(self.vertices.tolist(), self.triangles.tolist(), all_triangles=True)

    @cached_property
    def corners(self) -> Array:
        bounds = np.stack([self.vertices.min(0), self.vertices.max(0)])
        return np.array([bounds[corner, (0, 1, 2)] for corner in np.ndindex(2, 2, 2)])


@dataclass(eq=False)
class _Piece:
    shape: _Shape
    mark: Hashable
    """A value that changes when its mesh does."""
    matrix: Array
    """From its mesh to the herd's space."""
    merged: slice | None = None
    """Its triangles in the grid, for as long as it has not moved or changed."""


class SceneGround:
    """What stands still is merged into one `MeshGround`; a thing that moves gets a tree of its own, built once.

    It holds no Blender data, so it survives undo. Meshes that an armature carries are animals, and left out.
    """

    def __init__(self, source: Object | Collection, space: Any = None) -> None:
        """`space` is the world matrix of the herd's space, which is that of its game rig; by default the world's."""
        self._is_object, self._uid = isinstance(source, Object), source.session_uid
        self._from_world = np.linalg.inv(np.eye(4) if space is None else np.array(space, np.float64))
        self._pieces: dict[Hashable, _Piece] = {}
        self._pieces = self._read(source, bpy.context.evaluated_depsgraph_get())
        if not self._pieces:
            raise FootfallError(f"'{source.name}' has no faces to walk on. Choose a mesh, or a collection with one.")
        self._grid = _merged(list(self._pieces.values()))
        self._index_loose()

    def refresh(self, herd: Herd | None = None) -> None:
        """Catch up with the scene, after a frame change or an edit. What has moved carries the `herd` on it."""
        depsgraph = bpy.context.evaluated_depsgraph_get()
        sources = bpy.data.objects if self._is_object else (*bpy.data.collections, depsgraph.scene.collection)
        source = next((item for item in sources if item.session_uid == self._uid), None)
        now = self._read(source, depsgraph) if source else {}
        changed = [
            key
            for key, old in self._pieces.items()
            if key not in now or now[key].shape is not old.shape or (now[key].matrix != old.matrix).any()
        ]
        if not changed and now.keys() == self._pieces.keys():
            return
        for key in changed:
            if merged := self._pieces[key].merged:
                self._grid.remove(merged)
                self._pieces[key].merged = None
        if herd is not None:
            self._index_loose()
            herd.carry(self._moves(herd, now))
        for key in now.keys() & self._pieces.keys():
            now[key].merged = self._pieces[key].merged
        self._pieces = now
        self._index_loose()

    def probe(self, points: Array) -> Hits:
        return self._probe(points)[0] if self._loose else self._grid.probe(points)

    def _probe(self, points: Array) -> tuple[Hits, Array]:
        """The hits, and `[point]` the index of the loose piece that each is on, or -1."""
        flat = points.reshape(-1, 3)
        heights, normals = self._grid.probe(flat)
        owners = np.full(len(flat), -1)
        low, high = flat.min(0, initial=np.inf), flat.max(0, initial=-np.inf)
        for index in np.flatnonzero((self._low <= high).all(1) & (self._high[:, :2] >= low[:2]).all(1)):
            over = np.flatnonzero((flat >= self._low[index]).all(1) & (flat[:, :2] <= self._high[index, :2]).all(1))
            starts = flat[over] + _SKIN * UP
            starts[:, 2] = np.minimum(starts[:, 2], self._high[index, 2] + 1)
            found, facing = _cast(self._pieces[self._loose[index]], starts)
            wins = ~np.isnan(found) & ~(found < heights[over])
            heights[over[wins]], normals[over[wins]], owners[over[wins]] = found[wins], facing[wins], index
        return Hits(heights.reshape(points.shape[:-1]), normals.reshape(points.shape)), owners

    def _moves(self, herd: Herd, now: dict[Hashable, _Piece]) -> Array:
        """`[animal, 4, 4]` how the piece under each animal has moved."""
        near, roots = _UNDERFOOT * herd.program.anatomy.hip_height, herd.roots[:, 4:]
        hits, owners = self._probe(roots + near * UP)
        owners[~(hits.heights > roots[:, 2] - near)] = -1
        moves = np.tile(np.eye(4), (herd.count, 1, 1))
        for index in np.unique(owners[owners >= 0]):
            if (key := self._loose[index]) in now:
                moves[owners == index] = now[key].matrix @ np.linalg.inv(self._pieces[key].matrix)
        return moves

    def _index_loose(self) -> None:
        self._loose = [key for key, piece in self._pieces.items() if piece.merged is None]
        pieces = [self._pieces[key] for key in self._loose]
        corners = np.array([transformed(piece.matrix, piece.shape.corners) for piece in pieces]).reshape(-1, 8, 3)
        self._low, self._high = corners.min(1) - _SKIN, corners.max(1) + _SKIN

    def _read(self, source: Object | Collection, depsgraph: Depsgraph) -> dict[Hashable, _Piece]:
        edited = {update.id.original.session_uid for update in depsgraph.updates if update.is_updated_geometry}
        shapes = {piece.mark: piece.shape for piece in self._pieces.values()}
        seen: dict[int, tuple[Hashable, _Shape]] = {}
        pieces = {}
        for key, owner, mesh, world in _meshes(source, depsgraph):
            matrix = self._from_world @ np.array(world, np.float64)
            if not (len(mesh.polygons) and np.isfinite(matrix).all() and abs(np.linalg.det(matrix)) > TINY**2):
                continue
            if (address := mesh.as_pointer()) not in seen:
                mark = _mark_of(mesh, owner)
                is_edited = owner in edited and len(mesh.vertices) > _READ_WHOLE
                seen[address] = mark, _shape_of(mesh) if is_edited or mark not in shapes else shapes[mark]
                shapes[mark] = seen[address][1]
            mark, shape = seen[address]
            if len(shape.triangles):
                pieces[key] = _Piece(shape, mark, matrix)
        return pieces


def _meshes(source: Object | Collection, depsgraph: Depsgraph) -> Iterator[tuple[Hashable, int, Mesh, Any]]:
    """A lasting key, the owning object's id, the mesh and the world matrix. Each is valid only until the next."""
    members = {obj.session_uid for obj in ([source] if isinstance(source, Object) else _scenery(source))}
    is_shown = False
    for instance in depsgraph.object_instances:
        owner = (instance.parent if instance.is_instance else instance.object).original.session_uid
        if owner in members and instance.object.type == "MESH" and instance.show_self:
            is_shown = True
            key = (owner, *instance.persistent_id) if instance.is_instance else owner
            yield key, owner, instance.object.data, instance.matrix_world
    # A simple stand-in for the visible terrain is often kept hidden.
    if not is_shown and isinstance(source, Object) and source.type == "MESH":
        evaluated = source.evaluated_get(depsgraph)
        yield source.session_uid, source.session_uid, evaluated.data, evaluated.matrix_world


def _scenery(collection: Collection) -> Iterator[Object]:
    for obj in collection.all_objects:
        if not (obj.find_armature() or (obj.parent and obj.parent.type == "ARMATURE")):
            yield obj


def _positions(mesh: Mesh) -> Array:
    return column(mesh.attributes["position"].data, "vector", 3)


def _mark_of(mesh: Mesh, owner: int) -> Hashable:
    count = len(mesh.vertices)
    if count <= _READ_WHOLE:
        corners = column(mesh.loops, "vertex_index", 1, np.int32)
        return count, zlib.crc32(_positions(mesh).data), zlib.crc32(corners.data)
    spots = np.linspace(0, count - 1, _SPOT_CHECKS).astype(int).tolist()
    return owner, count, len(mesh.loops), *(mesh.vertices[spot].co[:] for spot in spots)


def _shape_of(mesh: Mesh) -> _Shape:
    vertices, triangles = _positions(mesh), column(mesh.loop_triangles, "vertices", 3, np.int32)
    is_finite = np.isfinite(vertices).all(1)
    return _Shape(np.where(is_finite[:, None], vertices, 0), triangles[is_finite[triangles].all(1)])


def _merged(pieces: list[_Piece]) -> MeshGround:
    """The grid of as many `pieces` as fit, with `merged` set on each to its range of triangles."""
    vertices, triangles = [np.zeros((0, 3))], [np.zeros((0, 3), np.int32)]
    first_vertex = first = 0
    for piece in sorted(pieces, key=lambda piece: -len(piece.shape.triangles)):
        end = first + len(piece.shape.triangles)
        if end <= _MOST_MERGED or not first:
            vertices.append(transformed(piece.matrix, piece.shape.vertices))
            triangles.append(piece.shape.triangles + first_vertex)
            piece.merged, first, first_vertex = slice(first, end), end, first_vertex + len(piece.shape.vertices)
    return MeshGround(np.concatenate(vertices), np.concatenate(triangles))


def _cast(piece: _Piece, starts: Array) -> Hits:
    """Rays straight down in the herd's space, cast in that of the piece's mesh."""
    inverse = np.linalg.inv(piece.matrix)
    down, cast = normalize(-inverse[:3, 2]).tolist(), piece.shape.tree.ray_cast
    rows = [cast(start, down) for start in transformed(inverse, starts).tolist()]
    found = np.array([(np.nan,) * 6 if row[0] is None else (*row[0], *row[1]) for row in rows]).reshape(-1, 6)
    normals = normalize(found[:, 3:] @ inverse[:3, :3])
    return Hits(transformed(piece.matrix, found[:, :3])[:, 2], normals * np.where(normals[:, 2:] < 0, -1, 1))
