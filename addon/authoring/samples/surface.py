"""Triangle meshes of an animal's left half: open along the midline (x = 0) and closed elsewhere."""

from itertools import product

import numpy as np

JUST_INSIDE = -1e-3


def extract_surface(grid: np.ndarray, origin: np.ndarray, cell: float) -> tuple[np.ndarray, np.ndarray]:
    """Vertices [vertex, 3] and outward triangles [face, 3] where `grid` crosses zero (surface nets)."""
    grid = _without_pinches(grid)
    inside = grid < 0
    strides = np.array([grid.shape[1] * grid.shape[2], grid.shape[2], 1])
    values = grid.ravel()
    quads, crossings = [], []
    for axis in range(3):
        nodes = np.flatnonzero(inside.ravel()[: -strides[axis]] != inside.ravel()[strides[axis] :])
        near, far = values[nodes], values[nodes + strides[axis]]
        crossing = np.stack(np.unravel_index(nodes, grid.shape), axis=1).astype(float)
        crossing[:, axis] += near / (near - far)
        u, v = strides[(axis + 1) % 3], strides[(axis + 2) % 3]
        cells = nodes[:, None] - np.array([u + v, v, 0, u])
        on_left = nodes >= strides[0]
        quads.append(np.where(near[:, None] < 0, cells, cells[:, ::-1])[on_left])
        crossings.append(crossing[on_left])
    cells, corners = np.unique(np.concatenate(quads).ravel(), return_inverse=True)
    totals = sum_by(corners, np.repeat(np.concatenate(crossings), 4, axis=0), len(cells))
    vertices = origin + cell * totals / np.bincount(corners)[:, None]
    vertices[cells < strides[0], 0] = 0
    vertices[cells % strides[1] == 0, 2] = 0
    return vertices, corners.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def _without_pinches(grid: np.ndarray) -> np.ndarray:
    """Fill the cells in which two sheets would meet at one vertex, so that the surface is a manifold."""
    grid = grid.copy()
    corners = list(product((0, 1), repeat=3))
    nx, ny, nz = (size - 1 for size in grid.shape)
    while True:
        inside = (grid < 0).view(np.uint8)
        pattern = np.zeros((nx, ny, nz), np.uint8)
        for bit, (i, j, k) in enumerate(corners):
            pattern += inside[i : i + nx, j : j + ny, k : k + nz] * np.uint8(1 << bit)
        cells = np.flatnonzero((pattern > 0) & (pattern < 255))
        cells = cells[_PINCHED[pattern.ravel()[cells]]]
        if not len(cells):
            return grid
        for i, j, k in zip(*np.unravel_index(cells, pattern.shape), strict=True):
            block = grid[i : i + 2, j : j + 2, k : k + 2]
            block[block == block[block >= 0].min(initial=np.inf)] = JUST_INSIDE
        grid[0] = grid[1]


def _is_connected(pattern: int) -> bool:
    """Whether the cube corners set in `pattern` are joined by the cube's edges."""
    corners = {corner for corner in range(8) if pattern >> corner & 1}
    reached = set(sorted(corners)[:1])
    for _ in corners:
        reached |= {corner ^ step for corner in reached for step in (1, 2, 4)} & corners
    return reached == corners


_PINCHED = np.array([not (_is_connected(bits) and _is_connected(255 - bits)) for bits in range(256)])


def sum_by(groups: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """Add up `rows` [n, column] by `groups` [n], giving [count, column]."""
    return np.stack([np.bincount(groups, column, count) for column in rows.T], axis=1)


def edges_of(faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Edges [edge, 2], and for each face corner [face, 3] the edge that leads to the next corner."""
    following, base = np.roll(faces, -1, axis=1), int(faces.max()) + 1
    keys = np.minimum(faces, following) * base + np.maximum(faces, following)
    keys, sides = np.unique(keys.ravel(), return_inverse=True)
    return np.stack(np.divmod(keys, base), axis=1), sides.reshape(-1, 3)


def face_normals(corners: np.ndarray) -> np.ndarray:
    """Normals [face, 3] of triangles [face, corner, 3], each as long as twice its triangle's area."""
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
