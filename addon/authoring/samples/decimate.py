"""Reduce a dense half mesh to a low-poly one by collapsing edges, cheapest first by quadric error."""

import numpy as np

from .surface import edges_of, face_normals, sum_by

EVENNESS = 0.004  # pull towards even triangles, which bend better than the slivers of a pure fit
SHARE_PER_PASS = 0.4
LEAST_ALIGNMENT = 0.35  # cosine of the furthest that a collapse may turn a face
PASSES_REFUSED = 4
MOST_PASSES = 120


def decimate(
    vertices: np.ndarray, faces: np.ndarray, importance: np.ndarray, target: int
) -> tuple[np.ndarray, np.ndarray]:
    """Vertices and about `target` faces. Midline and sole vertices stay on their planes.

    `importance` [vertex] scales the error, so that more triangles are left where it is high.
    """
    vertices = vertices.copy()
    quadrics = _quadrics(vertices, faces) * importance
    refused: set[tuple[int, int]] = set()
    for number in range(MOST_PASSES):
        if len(faces) <= target:
            break
        if number % PASSES_REFUSED == 0:
            refused.clear()
        edges, sides = edges_of(faces)
        face_counts = np.bincount(sides.ravel())
        positions, costs = _merged(vertices, quadrics, edges)
        # Joining two midline vertices across the skin would pinch the mirrored body.
        allowed = np.flatnonzero((face_counts == 1) | vertices[edges, 0].any(axis=1))
        count = min(int(SHARE_PER_PASS * len(edges)), len(faces) - target + len(refused) + 16)
        cheapest = allowed[np.argsort(costs[allowed], kind="stable")[:count]]
        chosen = _independent(edges, face_counts, cheapest, refused)
        folds = _would_fold(vertices, faces, edges[chosen], positions[chosen])
        refused.update(map(tuple, edges[chosen[folds]].tolist()))
        chosen = chosen[~folds]

        kept, dropped = edges[chosen].T
        vertices[kept] = positions[chosen]
        quadrics[:, kept] += quadrics[:, dropped]
        alive = np.ones(len(vertices), bool)
        alive[dropped] = False
        renumbered = np.cumsum(alive) - 1
        renumbered[dropped] = renumbered[kept]
        vertices, quadrics, faces = vertices[alive], quadrics[:, alive], renumbered[faces]
        faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    return vertices, faces


def _quadrics(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Per vertex [10, vertex]: the upper triangle of the 4x4 matrix of squared distance to its faces."""
    normals = face_normals(vertices[faces])
    areas = np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
    normals = normals / areas
    planes = np.column_stack([normals, -(normals * vertices[faces[:, 0]]).sum(axis=1)])
    rows, columns = np.triu_indices(4)
    of_faces = np.column_stack([planes[:, rows] * planes[:, columns] * areas, areas])
    totals = sum_by(faces.ravel(), np.repeat(of_faces, 3, axis=0), len(vertices)).T
    quadrics, pull = totals[:10], EVENNESS * totals[10]
    quadrics[[0, 4, 7]] += pull
    quadrics[[3, 6, 8]] -= pull * vertices.T
    quadrics[9] += pull * (vertices**2).sum(axis=1)
    return quadrics


def _merged(vertices: np.ndarray, quadrics: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each edge would collapse to [edge, 3], and the error there [edge]."""
    first, second = edges.T
    xx, xy, xz, xw, yy, yz, yw, zz, zw, ww = quadrics.take(first, axis=1) + quadrics.take(second, axis=1)
    free_x, free_z = ((values[first] != 0) & (values[second] != 0) for values in vertices.T[::2] != 0)
    # Dropping a coordinate's cross terms solves for the best point on its zero plane.
    xy, xz, xw, yz, zw = xy * free_x, xz * (free_x & free_z), xw * free_x, yz * free_z, zw * free_z
    a, b, c = yy * zz - yz * yz, xz * yz - xy * zz, xy * yz - xz * yy
    d, e, f = xx * zz - xz * xz, xy * xz - xx * yz, xx * yy - xy * xy
    scale = -1 / (xx * a + xy * b + xz * c)
    x, y, z = (scale * (p * xw + q * yw + r * zw) for p, q, r in ((a, b, c), (b, d, e), (c, e, f)))
    costs = ww + x * xw + y * yw + z * zw
    costs[(free_x & (x <= 0)) | (free_z & (z <= 0))] = np.inf
    return np.stack([np.abs(x), y, np.abs(z)], axis=1), costs


def _independent(
    edges: np.ndarray, face_counts: np.ndarray, candidates: np.ndarray, refused: set[tuple[int, int]]
) -> np.ndarray:
    """Those candidates, taken in order, that keep the mesh a manifold and touch no face in common."""
    ends = edges.ravel()
    # The narrowest integer type lets numpy use a radix sort.
    neighbours = edges[:, ::-1].ravel()[np.argsort(ends.astype(np.min_scalar_type(ends.max())), kind="stable")].tolist()
    starts = [0, *np.cumsum(np.bincount(ends)).tolist()]
    busy: set[int] = set()
    chosen = []
    for edge, a, b in zip(candidates.tolist(), *edges[candidates].T.tolist(), strict=True):
        if a in busy or b in busy or (a, b) in refused:
            continue
        around_a, around_b = neighbours[starts[a] : starts[a + 1]], neighbours[starts[b] : starts[b + 1]]
        around = set(around_a + around_b)
        if len(around_a) + len(around_b) - len(around) == face_counts[edge]:
            busy |= around
            chosen.append(edge)
        else:
            refused.add((a, b))
    return np.array(chosen, int)


def _would_fold(vertices: np.ndarray, faces: np.ndarray, edges: np.ndarray, to: np.ndarray) -> np.ndarray:
    """For each collapse [edge], whether it turns a surviving face over or lays an edge in the midline."""
    collapse = np.full(len(vertices), -1)
    collapse[edges] = np.arange(len(edges))[:, None]
    touched = faces[(collapse[faces] >= 0).sum(axis=1) == 1]
    owners = collapse[touched]
    corners = vertices[touched]
    moved = np.where(owners[..., None] >= 0, to[owners], corners) if len(edges) else corners
    before, after = face_normals(corners), face_normals(moved)
    lengths = np.sqrt((before**2).sum(axis=1) * (after**2).sum(axis=1))
    bad = ((before * after).sum(axis=1) < LEAST_ALIGNMENT * lengths) | ~moved[..., 0].any(axis=1)
    return np.bincount(owners.max(axis=1)[bad], minlength=len(edges)) > 0
