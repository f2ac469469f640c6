"""An additive on top of a pose."""

from dataclasses import dataclass

import numpy as np

from ... import rigid
from ...arrays import Array
from ...state import Arrays
from ..bank import normalized
from ..node import Context, Node, PoseOp, socket
from ..pose import Mix, Pose
from ..tick import Tick


@dataclass(frozen=True)
class Additive(Node):
    """Adds in each bone's local space. Contacts and IK targets stay those of `base`."""

    base: str = socket("pose")
    additive: str = socket("additive")
    weight: str | float = socket("float", 1.0)

    engine = "Unreal: Apply Additive. Unity: an additive layer. Godot: AnimationNodeAdd2"

    def compile(self, context: Context) -> PoseOp:
        return _Additive(self)


class _Additive(PoseOp):
    stage = True

    def __init__(self, node: Additive) -> None:
        self._node = node
        self.bypass = node.base

    def _share(self, tick: Tick) -> Array:
        return np.minimum(np.maximum(tick.value(self._node.weight), 0), 1, dtype=np.float32)

    def update(self, tick: Tick, state: Arrays, weight: Array) -> None:
        tick.weigh(self._node.base, weight)
        tick.weigh(self._node.additive, weight * self._share(tick))

    def pose(self, tick: Tick, state: Arrays) -> Pose | Mix:
        node = self._node
        if not tick.matters(node.additive):
            return tick.result(node.base)
        base, share = tick.pose(node.base), self._share(tick)
        some = np.flatnonzero(share)
        if not len(some):
            return base
        change = tick.pose(node.additive).local[some] * share[some, None, None]
        change[..., 0] += 1 - share[some, None]
        local = base.local.copy()
        local[some] = rigid.add(local[some], normalized(change))
        return base._replace(local=local)
