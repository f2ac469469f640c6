"""What the page draws for an animal: its skin, made light enough to embed, or else its bones."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from ....runtime.anatomy import Anatomy
from ....runtime.arrays import TINY, Array
from ..rig.survey import INFLUENCES, Skin

_BONE_COLOUR = (0.62, 0.58, 0.5)
_BONE_WIDTH = 0.03
"""Hip heights."""
_COARSER = 1.15
_SPINDLE = np.array([(tip, 2 + side, 2 + (side + 1) % 4) for tip in (0, 1) for side in range(4)])


class Figure(NamedTuple):
    skin: Skin
    """In model space, at rest."""
    triangles: Array
    """`[triangle, 3]` vertices."""
    colours: Array
    """`[triangle, 3]` linear RGB."""
    shapes: Mapping[str, Array] = MappingProxyType({})
    """`[vertex, 3]` how far each shape key moves the skin at the value 1."""


def simplified(points: Array, triangles: Array, most: int) -> tuple[Array, Array, Array]:
    """Merge the vertices in each cell of a grid, until at most `most` triangles are left.

    Returns the vertices that are kept, the triangles that are kept, and those triangles over the kept vertices.
    """
    corners = points[triangles]
    area = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1).sum() / 2
    size = max(float(np.sqrt(area / most)), float(np.ptp(points, axis=0).max()) * 1e-4, TINY)
    stand_in, kept = np.arange(len(points)), np.arange(len(triangles))
    while len(kept) > most:
        cells = ((points - points.min(axis=0)) / size).astype(np.int64)
        keys = np.ravel_multi_index(tuple(cells.T), tuple(cells.max(axis=0) + 1))
        _, first, cell = np.unique(keys, return_index=True, return_inverse=True)
        stand_in = first[cell]
        merged = np.sort(stand_in[triangles], axis=1)
        whole = np.flatnonzero((np.diff(merged, axis=1) > 0).all(axis=1))
        kept = whole[np.unique(merged[whole], axis=0, return_index=True)[1]]
        size *= _COARSER
    vertices, renumbered = np.unique(stand_in[triangles[kept]], return_inverse=True)
    return vertices, kept, renumbered.reshape(-1, 3)


def bone_figure(anatomy: Anatomy) -> Figure:
    """A spindle from each joint to the next, and from each foot to its sole."""
    skeleton = anatomy.skeleton
    joints = skeleton.model_rest[:, 4:].astype(np.float64)
    children = np.flatnonzero(skeleton.parents > 0)
    owners = np.concatenate([skeleton.parents[children], anatomy.feet])
    starts, ends = joints[owners], np.concatenate([joints[children], anatomy.soles.points.mean(axis=1)])
    along = ends - starts
    lengths = np.linalg.norm(along, axis=1, keepdims=True) + TINY
    across = np.cross(along, np.eye(3)[np.abs(along).argmin(axis=1)])
    widths = np.minimum(_BONE_WIDTH * anatomy.hip_height, lengths / 4)
    across *= widths / (np.linalg.norm(across, axis=1, keepdims=True) + TINY)
    other = np.cross(along / lengths, across)
    waist = [starts + along / 4 + offset for offset in (across, other, -across, -other)]
    points = np.stack([starts, ends, *waist], axis=1)
    bones = np.repeat(owners, points.shape[1])[:, None].repeat(INFLUENCES, axis=1)
    triangles = (_SPINDLE + points.shape[1] * np.arange(len(owners))[:, None, None]).reshape(-1, 3)
    skin = Skin(points.reshape(-1, 3), bones, np.full(bones.shape, 1 / INFLUENCES))
    return Figure(skin, triangles, np.tile(_BONE_COLOUR, (len(triangles), 1)))
