"""From what a graph plays to what Blender needs to show it on the game rig."""

from typing import NamedTuple

from ....runtime import Skeleton
from ....runtime.arrays import Array
from ....runtime.graph.curves import CurveTable
from ....runtime.scaling import to_inherited
from ...authoring.rig.reverse import convert_poses


class Shown(NamedTuple):
    local: Array
    """`[animal, bone, 7]`, with the translations that go with `scales`."""
    scales: Array | None
    """`[animal, bone, 3]`."""
    shapes: dict[str, Array]
    """`[animal]` for each shape key."""


def shown_on(skeleton: Skeleton, played: Skeleton, poses: Array, curves: Array, table: CurveTable) -> Shown:
    """A herd's `poses` and `curves` on the game `skeleton`. `played` is that skeleton or its reverse chain."""
    scales = table.scales(curves)
    if scales is not None and (scales == 1).all():
        scales = None
    if played is not skeleton:
        poses, scales = convert_poses(poses, scales, played, skeleton)
    return Shown(to_inherited(skeleton, poses, scales), scales, table.shapes(curves))
