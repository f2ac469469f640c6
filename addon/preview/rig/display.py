"""From what a graph plays to what the viewport shows: the nearest animals on preview rigs, the rest as instances."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ....runtime import Skeleton
from ....runtime.arrays import Array, length
from ....runtime.graph.curves import CurveTable
from ....runtime.scaling import to_inherited
from ...authoring.rig.reverse import convert_poses
from .instances import Instances
from .preview_rig import PreviewRig
from .writeback import PoseWriter, ShapeWriter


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


class HerdDisplay:
    """Shows a herd of `count` animals of the game rig `rig`. The first always has the first preview rig."""

    def __init__(self, rig: Object, skeleton: Skeleton, preview_rigs: Sequence[PreviewRig], count: int) -> None:
        self.bones = PoseWriter(skeleton, [each.armature for each in preview_rigs])
        self.instances = Instances(rig, skeleton) if count > len(preview_rigs) else None
        self._shapes, self._rigged = ShapeWriter(preview_rigs), len(preview_rigs)

    def show(self, shown: Shown, roots: Array, eye: Array) -> None:
        """The preview rigs go to the animals that are nearest to `eye`."""
        local, scales, shapes = shown
        if self.instances:
            distances = length(roots[:, 4:] - eye)
            distances[0] = -1
            near, far = map(np.sort, np.split(distances.argsort(), [self._rigged]))
            self.instances.pose(local[far], roots[far], None if scales is None else scales[far])
            local, roots, scales = local[near], roots[near], None if scales is None else scales[near]
            shapes = {name: values[near] for name, values in shapes.items()}
        self.bones.write_poses(local, roots, scales)
        self._shapes.write(shapes)
