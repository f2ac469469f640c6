# SPDX-License-Identifier: MIT
"""Triangles as ground, sorted into grids so that a probe costs the same however many there are."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import TINY, Array
from ..errors import FootfallError
from ..plane import flat_view
from .ground import Hits

# A cell's side, as a share of the extent of the triangles in its grid. Each grid is twice as coarse as the last.
_CELL = 0.55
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
_CHUNK = 2048
# Adding this to a float of up to `_FARTHEST_CELL` rounds it, and leaves the whole number in its low bits.
_ROUNDER, _FARTHEST_CELL = 1.5 * 2.0**52, 2.0**50


class MeshGround:
    """Any triangle soup that stands still: hills, stairs, bridges. A face counts whichever way it is wound.

    Each triangle is in the grid whose cells are about its size, so a dense rock on a vast floor costs no more than
    an even mesh. All the grids share one hash table.
    """

    def __init__(self, vertices: ArrayLike, triangles: ArrayLike) -> None:
        """`vertices` `[vertex, 3]` in world space, and `triangles` `[triangle, 3]` indices."""
        corners = _corners(np.asarray(vertices, np.float64), np.asarray(triangles))
        self._edges, self._faces, usable = _planes(corners)
        self._normals = _normals(self._faces[:, 0])
        kept = np.flatnonzero(usable)
        low, high = corners[:2].min(1)[:, kept], corners[:2].max(1)[:, kept]
        extent = (high - low).max(0)
        typical = float(np.median(extent)) if len(kept) else 1.0
        levels = np.maximum(np.rint(np.log2(extent / typical)), _FINEST).astype(np.int64)
        grids = np.unique(levels) if len(kept) else np.zeros(1, np.int64)
        scales = np.exp2(-grids) / (_CELL * typical)
        # From X and Y to the two in the cells of each grid, and from those to a bucket of each.
        self._to_cells, self._salts = np.kron(scales, np.eye(2)), grids * _GRID
        self._to_buckets = np.kron(np.eye(len(grids), dtype=np.int64), [[1], [_ROW]])
        self._mask = (1 << (len(kept) * _BUCKETS_PER_TRIANGLE + 255).bit_length()) - 1
        scale = scales[grids.searchsorted(levels)]
        low, high = (_cells((bound * scale).clip(-_FARTHEST_CELL, _FARTHEST_CELL)) for bound in (low, high))
        entries = self._entries(low, high, levels * _GRID, kept)
        self._triangles = entries.astype(np.int32)
        counts = np.bincount(entries >> 32, minlength=self._mask + 1)
        self._starts = np.concatenate([[0], counts.cumsum()])
        self._ends = self._starts[1:]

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
        self._edges[triangles] = (0, 0, -1)

    def probe(self, points: Array) -> Hits:
        rows = np.ascontiguousarray(points, float).reshape(-1, 3)
        heights, triangles = np.empty(len(rows)), np.empty(len(rows), np.intp)
        heights.fill(np.nan)
        triangles.fill(-1)
        for start in range(0, len(rows), _CHUNK):
            asking, met, z = self._probe(rows[start : start + _CHUNK])
            asking = asking + start if start else asking
            heights[asking], triangles[asking] = z, met
        return Hits(heights.reshape(points.shape[:-1]), self._normals.take(triangles, 0).reshape(points.shape))

    def _probe(self, points: Array) -> tuple[Array, Array, Array]:
        """An index in `points`, a triangle and a height for each hit. Of several under a point, the highest is last."""
        asking, triangles = self._candidates(points[:, :2])
        edges, places = self._edges.take(triangles, 0), flat_view(points)[asking]
        constants = edges[:, 2]
        u, v = (edges[:, 0] * places).real + constants.real, (edges[:, 1] * places).real + constants.imag
        inside = (np.minimum(np.minimum(u, v), 1.0 - u - v) >= -_OVERLAP).nonzero()[0]
        asking, triangles = asking[inside], triangles[inside]
        faces = self._faces.take(triangles, 0)
        z = (faces[:, 0] * places[inside] + faces[:, 1]).real
        is_under = z <= points[:, 2][asking] + _SKIN
        if np.count_nonzero(is_under) == len(z) and not np.count_nonzero(asking[1:] == asking[:-1]):
            return asking, triangles, z
        hits = is_under.nonzero()[0]
        hits = hits[z[hits].argsort()]
        return asking[hits], triangles[hits], z[hits]

    def _candidates(self, places: Array) -> tuple[Array, Array]:
        """Pairs of an index in `places` `[place, 2]` and a triangle that may be over or under it."""
        buckets = (_cells(places.dot(self._to_cells)).dot(self._to_buckets) + self._salts).ravel() & self._mask
        ends = self._ends[buckets]
        counts = ends - self._starts[buckets]
        askers = np.arange(len(buckets)).repeat(counts)
        triangles = self._triangles[(ends - counts.cumsum())[askers] + np.arange(len(askers))]
        return askers // len(self._salts) if len(self._salts) > 1 else askers, triangles


def _cells(places: Array) -> Array:
    """Whole numbers that rise with `places`. Unlike a cast, this takes NaN without a warning."""
    return (places + _ROUNDER).view(np.int64)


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


def _planes(corners: Array) -> tuple[Array, Array, Array]:
    """Each triangle's two barycentric coordinates and its height, as `(factor * (X + iY)).real + constant`.

    That is `[triangle, 3]` the coordinates' two factors, then their constants as one complex number;
    `[triangle, 2]` the height's factor and constant; and which triangles are not walls.
    """
    (x, y, z), (ax, ay, az), (bx, by, bz) = corners[:, 0], corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    area = ax * by - ay * bx
    usable = np.abs(area) > _WALL * np.hypot(ay * bz - az * by, az * bx - ax * bz) + TINY
    area = np.where(usable, area, 1)
    ux, uy, vx, vy = by / area, -bx / area, -ay / area, ax / area
    zx, zy = ux * az + vx * bz, uy * az + vy * bz
    edges = np.array([ux, -uy, vx, -vy, -ux * x - uy * y, -vx * x - vy * y])
    faces = np.array([zx, -zy, z - zx * x - zy * y, np.zeros_like(z)])
    return edges.T.copy().view(complex), faces.T.copy().view(complex), usable


def _normals(factors: Array) -> Array:
    """`[triangle + 1, 3]` from the factors of the heights. The last is upright, for a probe that meets nothing."""
    factors = np.append(factors, 0)
    up = 1 / np.sqrt(factors.real**2 + factors.imag**2 + 1)
    return np.stack([-factors.real * up, factors.imag * up, up], axis=1)
