# SPDX-License-Identifier: MIT
"""An additive on top of a pose."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ...state import Arrays
from ..blending import Adder, Space, unit
from ..masks import Part, bone_weights
from ..node import Context, Node, PoseOp, socket
from ..pose import Mix, Pose
from ..tick import Tick


@dataclass(frozen=True)
class Additive(Node):
    """Adds an additive to a pose. The foot goals stay those of the base."""

    base: str = socket("pose")
    """The pose to add to."""
    additive: str = socket("additive")
    """A node that plays additive clips."""
    weight: str | float = socket("float", 1.0)
    """How much of it to add, from 0 to 1."""
    space: Space = "local"
    """Local turns each bone about its own axes; model, about the animal's, however the base has turned the bone."""
    mask: tuple[Part, ...] = ()
    """The bones that it moves; all of them if there are no rows."""

    engine = "Unreal: Apply Additive. Unity: an additive layer. Godot: AnimationNodeAdd2"

    def compile(self, context: Context) -> PoseOp:
        return _Additive(self, context)


class _Additive(PoseOp):
    stage = True

    def __init__(self, node: Additive, context: Context) -> None:
        self._node = node
        anatomy, reference = context.anatomy, context.ops[node.additive].reference
        self._add = Adder(context.bank, bone_weights(anatomy, node.mask), node.space, reference)
        self.bypass = node.base

    def update(self, tick: Tick, state: Arrays, weight: Array) -> None:
        tick.weigh(self._node.base, weight)
        if np.count_nonzero(share := tick.value(self._node.weight)):
            tick.weigh(self._node.additive, weight * unit(share))

    def pose(self, tick: Tick, state: Arrays) -> Pose | Mix:
        node = self._node
        if not tick.matters(node.additive):
            return tick.result(node.base)
        return self._add(tick.pose(node.base), tick.pose(node.additive), unit(tick.value(node.weight)))
