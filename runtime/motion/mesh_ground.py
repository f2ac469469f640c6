"""Triangles as ground, sorted into grids so that a probe costs the same however many there are."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import TINY, Array
from ..errors import FootfallError
from .ground import Hits

# A cell's side, as a share of the extent of the triangles in its grid. Each grid is twice as coarse as the last.
_CELL = 0.75
# The finest grid is this many halvings under that of the median triangle.
_FINEST = -10
# A face whose normal rises less than this is a wall, and nothing stands on it.
_WALL = 1e-4
# In barycentric units: a point on an edge must hit one of the triangles that share it.
_OVERLAP = 1e-7
# Metres. A probe that starts on the surface hits it.
_SKIN = 1e-6
_BUCKETS_PER_TRIANGLE = 4
# Odd, so that rows and grids scatter over the buckets while neighbours in a row stay together in memory.
_ROW, _GRID = 2654435761, 805459861
_STRIDES, _THIS_AND_NEXT = np.array([1, _ROW], np.int64), np.arange(2)[:, None]
_CHUNK = 4096
_ONES = np.ones((3, 3))
_FARTHEST_CELL = 2.0**52


class MeshGround:
    """Any triangle soup that stands still: hills, stairs, bridges. A face counts whichever way it is wound.

    Each triangle is in the grid whose cells are about its size, so a dense rock on a vast floor costs no more than
    an even mesh. All the grids share one hash table.
    """

    def __init__(self, vertices: ArrayLike, triangles: ArrayLike) -> None:
        """`vertices` `[vertex, 3]` in world space, and `triangles` `[triangle, 3]` indices."""
        corners = _corners(np.asarray(vertices, np.float64), np.asarray(triangles))
        self._planes, usable = _planes(corners)
        kept = np.flatnonzero(usable)
        low, high = corners[:2].min(1)[:, kept], corners[:2].max(1)[:, kept]
        extent = (high - low).max(0)
        typical = float(np.median(extent)) if len(kept) else 1.0
        levels = np.maximum(np.rint(np.log2(extent / typical)), _FINEST).astype(np.int64)
        grids = np.unique(levels) if len(kept) else np.zeros(1, np.int64)
        self._scales = (np.exp2(-grids) / (_CELL * typical))[:, None]
        self._salts = grids * _GRID
        self._mask = (1 << (len(kept) * _BUCKETS_PER_TRIANGLE + 255).bit_length()) - 1

        scale = self._scales[grids.searchsorted(levels), 0]
        entries = self._entries(_cells(low * scale), _cells(high * scale), levels * _GRID, kept)
        self._triangles = entries.astype(np.int32)
        counts = np.bincount(entries >> 32, minlength=self._mask + 1)
        self._starts = np.concatenate([[0], counts.cumsum()]).astype(np.int32)

    def _entries(self, low: Array, high: Array, salts: Array, triangles: Array) -> Array:
        """Sorted, for every cell that a triangle's bounds touch: the bucket in the high half, the triangle below."""
        spans, first = high - low, low[0] + low[1] * _ROW + salts
        parts = []
        for across, along in np.ndindex(*spans.max(1, initial=0) + 1):
            some = np.flatnonzero((spans[0] >= across) & (spans[1] >= along))
            parts.append(((first[some] + (across + along * _ROW)) & self._mask) << 32 | triangles[some])
        return np.sort(np.concatenate(parts))

    def remove(self, triangles: slice | Array) -> None:
        """Take some triangles out, by their index, without building the grids again."""
        self._planes[triangles, 0] = (0, 0, -1)

    def probe(self, points: Array) -> Hits:
        flat = points.reshape(-1, 3)
        heights, normals = np.full(len(flat), np.nan), np.zeros((len(flat), 3))
        for start in range(0, len(flat), _CHUNK):
            some = slice(start, start + _CHUNK)
            self._probe(flat[some], heights[some], normals[some])
        normals[:, 2] = 1
        normals /= np.sqrt((normals * normals).dot(_ONES))
        return Hits(heights.reshape(points.shape[:-1]), normals.reshape(points.shape))

    def _probe(self, points: Array, heights: Array, normals: Array) -> None:
        cells = _cells(points[:, None, :2] * self._scales)
        buckets = ((cells.dot(_STRIDES) + self._salts) & self._mask).ravel()
        starts, ends = self._starts.take(buckets + _THIS_AND_NEXT).astype(np.intp)
        counts = ends - starts
        totals = counts.cumsum()
        triangles = self._triangles.take((ends - totals).repeat(counts) + np.arange(totals[-1]))
        asking = np.arange(len(points)).repeat(len(self._salts)).repeat(counts)

        # With the candidates on the last axis, numpy's loops are long ones.
        planes, (x, y, top) = self._planes.take(triangles, axis=0).T.copy(), points.T.take(asking, axis=1)
        u, v, z = planes[0] * x + planes[1] * y + planes[2]
        hits = ((np.minimum(np.minimum(u, v), 1 - u - v) >= -_OVERLAP) & (z <= top + _SKIN)).nonzero()[0]
        # Of several writes to one place the last stays, so the highest goes last.
        found = asking.take(hits)
        if np.count_nonzero(found[1:] == found[:-1]):
            hits = hits[z[hits].argsort()]
            found = asking[hits]
        heights[found] = z.take(hits)
        normals[:, 0][found], normals[:, 1][found] = -planes[:2, 2].take(hits, axis=1)


def _cells(places: Array) -> Array:
    return np.floor(np.fmax(np.fmin(places, _FARTHEST_CELL), -_FARTHEST_CELL)).astype(np.int64)


def _corners(vertices: Array, triangles: Array) -> Array:
    """`[axis, corner, triangle]`."""
    if not triangles.size:
        return np.zeros((3, 3, 0))
    if vertices.shape[1:] != (3,) or triangles.shape[1:] != (3,) or triangles.dtype.kind not in "iu":
        raise FootfallError("A ground needs three numbers for each vertex and three indices for each triangle.")
    if triangles.min() < 0 or triangles.max() >= len(vertices):
        raise FootfallError(f"A triangle of the ground names a vertex beyond the {len(vertices)} that it has.")
    if not np.isfinite(vertices).all():
        raise FootfallError("The ground has a vertex that is not finite. Delete it.")
    return vertices.T.take(triangles.T, axis=1)


def _planes(corners: Array) -> tuple[Array, Array]:
    """`[triangle, 3, 3]` from (x, y, 1) to two barycentric coordinates and the height, and which are not walls."""
    (x, y, z), (ax, ay, az), (bx, by, bz) = corners[:, 0], corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    area = ax * by - ay * bx
    usable = np.abs(area) > _WALL * np.hypot(ay * bz - az * by, az * bx - ax * bz) + TINY
    area = np.where(usable, area, 1)
    ux, uy, vx, vy = by / area, -bx / area, -ay / area, ax / area
    zx, zy = ux * az + vx * bz, uy * az + vy * bz
    rows = [ux, uy, -ux * x - uy * y, vx, vy, -vx * x - vy * y, zx, zy, z - zx * x - zy * y]
    return np.array(rows).T.copy().reshape(-1, 3, 3), usable
