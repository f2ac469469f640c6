# SPDX-License-Identifier: MIT
"""Two poses blended by a weight."""

from dataclasses import dataclass

from ...arrays import Array
from ...state import Arrays
from ..blending import blended, unit
from ..masks import Part, bone_weights
from ..node import Context, Node, PoseOp, socket
from ..pose import Mix, Pose
from ..tick import Tick


@dataclass(frozen=True)
class CrossFade(Node):
    """Blends from one pose to another, on all bones or on those of a mask."""

    base: str = socket("pose")
    """The pose at weight 0."""
    other: str = socket("pose")
    """The pose at weight 1."""
    weight: str | float = socket("float", 0.5)
    """The share of the other pose, from 0 to 1."""
    mask: tuple[Part, ...] = ()
    """The bones that take the other pose; all of them if there are no rows."""

    engine = "Unreal: Blend, or Layered Blend per Bone. Unity: a 1D blend tree. Godot: AnimationNodeBlend2"

    def compile(self, context: Context) -> PoseOp:
        return _CrossFade(self, context)


class _CrossFade(PoseOp):
    def __init__(self, node: CrossFade, context: Context) -> None:
        self._node, self._bank = node, context.bank
        self._mask = bone_weights(context.anatomy, node.mask)
        self._least = self._mask.min()

    def update(self, tick: Tick, state: Arrays, weight: Array) -> None:
        share = unit(tick.value(self._node.weight))
        tick.weigh(self._node.base, weight * (1 - share * self._least))
        tick.weigh(self._node.other, weight * share)

    def pose(self, tick: Tick, state: Arrays) -> Pose | Mix:
        node = self._node
        if not (tick.matters(node.base) and tick.matters(node.other)):
            return tick.result(node.base if tick.matters(node.base) else node.other)
        shares = unit(tick.value(node.weight))[:, None] * self._mask
        return blended(self._bank, tick.pose(node.base), tick.pose(node.other), shares)
