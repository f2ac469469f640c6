"""One clip on its own clock."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ...state import Arrays, spread
from ..node import Context, Node, PoseOp, socket
from ..pose import Mix
from ..tick import Tick


@dataclass(frozen=True)
class ClipPlayer(Node):
    """Plays a clip while it has weight. A loop wraps, and any other clip holds its last pose."""

    clip: str = socket("clip")
    rate: str | float = socket("float", 1.0)

    engine = "Unreal: Sequence Player. Unity: a clip state. Godot: AnimationNodeAnimation"

    def compile(self, context: Context) -> PoseOp:
        return _Player(self, context)


class _Player(PoseOp):
    def __init__(self, node: ClipPlayer, context: Context) -> None:
        self._node = node
        self._bank = context.bank
        self._clip = context.clip(node.clip)
        self._index = np.array([context.indices[node.clip]])
        self.kind = "additive" if self._clip.reference else "pose"

    def start(self, count: int) -> Arrays:
        return {"phase": spread(count) * self._clip.loop}

    def update(self, tick: Tick, state: Arrays, weight: Array) -> None:
        # An animal's clock waits while it has no weight, or it would depend on the rest of the herd.
        phase = state["phase"] + (weight > 0) * tick.value(self._node.rate) * (tick.dt / self._clip.duration)
        state["phase"] = phase % 1 if self._clip.loop else phase.clip(0, 1)

    def pose(self, tick: Tick, state: Arrays) -> Mix:
        return self._bank.mix(self._index, state["phase"][:, None], np.ones((tick.count, 1), np.float32))
