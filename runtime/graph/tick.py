"""One step of a graph for a whole herd: values, then weights from the output back, then poses on demand."""

from collections.abc import Mapping, Set
from functools import cached_property
from typing import Any

import numpy as np

from .. import rigid
from ..arrays import Array
from ..state import Arrays, State
from .bank import ClipBank
from .node import Op, PoseOp, ValueOp
from .pose import Mix, Pose


def owner(node: str) -> str:
    """The key of a node's arrays in the state."""
    return f"node/{node}"


class Tick:
    """What operations see of the step in progress."""

    def __init__(self, state: State, values: Arrays, previous_root: Array, index: int, dt: float) -> None:
        self.index = index
        """Steps since the herd began."""
        self.dt = dt
        """Seconds; 0 when the herd is only posed again, after a change."""
        self.count = len(previous_root)
        self.weights: Arrays = {}
        """`[animal]` for each pose node that matters to some animal."""
        self.warps: dict[str, Any] = {}
        """The `StrideWarp`, if any is at work, that each node playing gaits may count on."""
        self._state = state
        self._values = values
        self._previous_root = previous_root
        self._results: dict[str, Pose | Mix] = {}

    @cached_property
    def travel(self) -> Array:
        """`[animal, 7]` takes a point fixed in the world from last tick's model space to this one's."""
        return rigid.relative(self._state["motion"]["root"], self._previous_root).astype(np.float32)

    def run(self, ops: Mapping[str, Op], bank: ClipBank, output: str, off: Set[str]) -> Pose:
        """Evaluate `ops`, in which inputs come before their users, passing over the stages in `off`."""
        self._ops, self._bank, self._off = ops, bank, off
        for name, op in ops.items():
            if isinstance(op, ValueOp):
                value = op.value(self, self._state[owner(name)])
                self._values[name] = np.zeros_like(value) if name in off else value
        self.weights[output] = np.ones(self.count, np.float32)
        for name, op in reversed(list(ops.items())):
            if isinstance(op, PoseOp) and name in self.weights:
                if name in off and op.bypass is not None:
                    self.weigh(op.bypass, self.weights.pop(name))
                else:
                    op.update(self, self._state[owner(name)], self.weights[name])
        return self.pose(output)

    def value(self, source: str | float) -> Array:
        """`[animal, ...]` what a value input holds."""
        return self._values[source] if isinstance(source, str) else np.full(self.count, source, np.float32)

    def state(self, node: str) -> Arrays:
        """The arrays of another node."""
        return self._state[owner(node)]

    def weigh(self, node: str, weight: Array) -> None:
        if node in self.weights:
            self.weights[node] = self.weights[node] + weight
        elif weight.any():
            self.weights[node] = weight

    def matters(self, node: str) -> bool:
        return node in self.weights

    def result(self, node: str) -> Pose | Mix:
        """A node's output as it comes. Blends should join mixes, and leave the sampling to a later node."""
        if node not in self._results:
            op = self._ops[node]
            assert isinstance(op, PoseOp)
            if node in self._off and op.bypass is not None:
                return self.result(op.bypass)
            self._results[node] = op.pose(self, self._state[owner(node)])
        return self._results[node]

    def pose(self, node: str) -> Pose:
        result = self.result(node)
        if isinstance(result, Mix):
            result = self._results[node] = self._bank.sample(result)
        return result
