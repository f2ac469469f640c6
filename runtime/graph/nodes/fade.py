# SPDX-License-Identifier: MIT
"""A condition turned into a weight."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ...state import Arrays
from ..node import POSITIVE, Context, Node, ValueOp, limited, socket
from ..tick import Tick


@dataclass(frozen=True)
class Fade(Node):
    """Eases to 1 while `value` is at most `threshold`, and to 0 while it is above. It starts settled."""

    value: str | float = socket("float", "speed")
    """The number to test."""
    threshold: float = 0.0
    """The most that it may be."""
    fade_in: float = limited(0.25, POSITIVE)
    """Seconds to rise to 1."""
    fade_out: float = limited(0.15, POSITIVE)
    """Seconds to fall to 0."""

    engine = "Unreal: Blend Poses by Bool. Unity: a transition. Godot: AnimationNodeTransition"

    def compile(self, context: Context) -> ValueOp:
        return _Fade(self)


class _Fade(ValueOp):
    def __init__(self, node: Fade) -> None:
        self._node = node

    def start(self, count: int) -> Arrays:
        return {"progress": np.zeros(count, np.float32)}

    def value(self, tick: Tick, state: Arrays) -> Array:
        node = self._node
        holds = tick.value(node.value) <= node.threshold
        if not np.count_nonzero(state["progress"] != holds):
            return state["progress"].copy()
        step = np.where(holds, tick.dt / node.fade_in, -tick.dt / node.fade_out)
        progress = np.minimum(np.maximum(state["progress"] + step, 0), 1) if tick.index else holds
        state["progress"] = progress = progress.astype(np.float32)
        return progress * progress * (3 - 2 * progress)
