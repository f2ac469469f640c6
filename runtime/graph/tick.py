# SPDX-License-Identifier: MIT
"""One step of a graph for a whole herd: values, then weights from the output back, then poses on demand."""

from collections.abc import Iterable, Mapping, Sequence, Set
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .. import rigid
from ..anatomy import FEET
from ..arrays import Array
from ..feet.goals import ankle_targets, blended_goals
from ..motion.ground import FlatGround, Ground
from ..plane import flat
from ..state import Arrays, State
from .bank import ClipBank
from .events import Crossings
from .node import Op, PoseOp, ValueOp
from .pose import FinalPose, Mix, Pose, with_rows

_PLANTED = 0.99


def owner(node: str) -> str:
    """The key of a node's arrays in the state."""
    return f"node/{node}"


class Travel(NamedTuple):
    """`[animal, foot]` what takes a point fixed in the world from last tick's model space to this one's.

    Its X + iY is multiplied by `turn` and then moved by `offset`, and its Z gains `rise`.
    """

    turn: Array
    offset: Array
    rise: Array


class Tick:
    """What operations see of the step in progress."""

    def __init__(
        self, state: State, values: Arrays, previous_root: Array, index: int, dt: float, ground: Ground
    ) -> None:
        self.ground = ground
        self.is_flat = isinstance(ground, FlatGround)
        self.index = index
        """Steps since the herd began."""
        self.dt = dt
        """Seconds; 0 when the herd is only posed again, after a change."""
        self.count = len(previous_root)
        self.weights: Arrays = {}
        """`[animal]` for each pose node that matters to some animal."""
        self.held = np.zeros(self.count, bool)
        """`[animal]` who must stand still in the next step, whatever the caller asks."""
        self.holding = np.zeros(self.count, bool)
        """`[animal]` who stays at the end of an action that holds."""
        self.settling = np.zeros(self.count, bool)
        """`[animal]` who has steps to take before it is in its stance."""
        self.is_asked = True
        """False if it is known that no action has been asked for since the last step."""
        self.performing: Arrays = {}
        """`[animal]` for each action that some animal is playing or about to."""
        self.skipped: Arrays = {}
        """`[animal]` the share of a node that motion states leave out."""
        self._state = state
        self._values = values
        self._previous_root = previous_root
        self._results: dict[str, Pose | Mix] = {}
        self._bypassed: set[str] = set()

    @property
    def body(self) -> Arrays:
        """The arrays that the motion states share."""
        return self._state["motion"]

    @property
    def root(self) -> Array:
        """`[animal, 7]` float64 world transforms of the root."""
        return self._state["motion"]["root"]

    @cached_property
    def is_still(self) -> Array:
        """`[animal]` whether the root neither travels nor turns."""
        return (self._state["motion"]["speed"] == 0) & (self._state["motion"]["turn_rate"] == 0)

    @property
    def is_planted(self) -> Array:
        """`[animal]` whether all four feet were down in the last step's pose, with no step left to take."""
        return (self._state["pose"]["contacts"].min(1) > _PLANTED) & ~self._state["holds"]["settling"]

    @property
    def last_poses(self) -> Array | None:
        """`[animal, bone, 7]` the local poses that the last step showed, if there was one."""
        return self._state["pose"]["local"] if "pose" in self._state else None

    @cached_property
    def travel(self) -> Travel:
        travel = rigid.relative(self.root, self._previous_root)[:, None].repeat(len(FEET), 1)
        # W + iZ is half of the turn.
        return Travel(flat(travel[..., ::3]) ** 2, flat(travel[..., 4:]), travel[..., 6])

    @cached_property
    def facing(self) -> Array:
        """`[animal]` complex numbers that turn X + iY from model space to the world."""
        return np.exp(1j * self._state["motion"]["heading"])

    @property
    def incline(self) -> Array:
        """`[animal]` the gradient in model space, X + iY, of the smoothed ground under the whole animal."""
        return self._state["motion"]["incline"]

    def run(self, ops: Mapping[str, Op], bank: ClipBank, output: str, off: Set[str]) -> FinalPose:
        """Evaluate `ops`, in which inputs come before their users, passing over the stages in `off`."""
        self._bank, self._off = bank, off
        self._pose_ops: dict[str, PoseOp] = {}
        self.crossings = Crossings(bank.events, self._state["events"], self.count)
        for name, op in ops.items():
            if isinstance(op, ValueOp):
                self._values[name] = op.value(self, self._state[owner(name)])
            elif isinstance(op, PoseOp):
                self._pose_ops[name] = op
        self.weights[output] = np.ones(self.count, np.float32)
        for name, op in reversed(self._pose_ops.items()):
            if name in self.weights and op.bypass is not None and (name in off or name in self.skipped):
                self._bypass(name, op.bypass)
            if name in self.weights:
                op.update(self, self._state[owner(name)], self.weights[name])
        local, goals, curves = self.pose(output)
        while (last := self._pose_ops[output]).keeps_targets and last.bypass:
            output = last.bypass
        if not last.sets_targets or output in self._bypassed:
            local = local.copy()
            local[:, bank.anatomy.targets] = ankle_targets(goals)
        return FinalPose(local, goals.place, goals.contact, curves)

    def _bypass(self, node: str, source: str) -> None:
        """Pass a node's weight to its input: all of it if it is off, or else the share that motion states skip."""
        self._bypassed.add(node)
        weight = self.weights.pop(node)
        if node in self._off:
            self.weigh(source, weight)
        else:
            self.weigh(source, (weight * self.skipped[node]).astype(np.float32))
            self.weigh(node, (weight * (1 - self.skipped[node])).astype(np.float32))

    def value(self, source: str | float) -> Array:
        """`[animal, ...]` what a value input holds."""
        return self._values[source] if isinstance(source, str) else np.full(self.count, source, np.float32)

    def state(self, node: str) -> Arrays:
        """The arrays of another node."""
        return self._state[owner(node)]

    def weigh(self, node: str, weight: Array) -> None:
        if node in self.weights:
            self.weights[node] = self.weights[node] + weight
        elif np.count_nonzero(weight):
            self.weights[node] = weight

    def asked(self, action: str) -> Array:
        """`[animal]` whether the caller has asked for `action` since the last step."""
        return self._state[f"action/{action}"]["asked"]

    def perform(self, actions: Sequence[str], chosen: Array) -> None:
        """Report each animal's action: `chosen` `[animal]` indexes `actions`, or is negative for none."""
        for index in set(chosen[chosen >= 0].tolist()):
            self.performing[actions[index]] = (chosen == index) | self.performing.get(actions[index], False)

    def restart(self, nodes: Iterable[str], animals: Array) -> None:
        for name in nodes:
            self._pose_ops[name].restart(self._state[owner(name)], animals)

    def remaining(self, nodes: Iterable[str]) -> Array:
        """`[animal]` seconds until the last of `nodes` ends; 0 if none has an end."""
        times = (self._pose_ops[name].remaining(self, self._state[owner(name)]) for name in nodes)
        return np.max([np.zeros(self.count), *(time for time in times if time is not None)], axis=0)

    def matters(self, node: str) -> bool:
        """Whether some animal shows the node's result, even if that is only its input, passed on."""
        return node in self.weights or node in self._bypassed

    def is_at_work(self, node: str) -> bool:
        return node in self.weights

    def resumes(self, node: str, last_at_work: Array) -> Array:
        """`[animal]` for whom the node was not at work in the last tick. It updates its array of those ticks."""
        was_idle = last_at_work < self.index - 1 if self.index else np.ones(self.count, bool)
        last_at_work[self.weights[node] > 0] = self.index
        return was_idle

    def result(self, node: str) -> Pose | Mix:
        """A node's output as it comes. Blends should join mixes, and leave the sampling to a later node."""
        if node not in self._results:
            op = self._pose_ops[node]
            if op.bypass is not None and (node in self._off or (node in self.skipped and node not in self.weights)):
                return self.result(op.bypass)
            self._results[node] = result = op.pose(self, self._state[owner(node)])
            if isinstance(result, Mix) and self.crossings.watches(node):
                clips, phases, weights = self._bank.unmixed(result)
                self.crossings.watch(node, clips, phases, weights * self.weights[node][:, None])
            if isinstance(result, Pose) and op.bypass is not None and node in self.skipped:
                self._results[node] = _towards(result, self.pose(op.bypass), self.skipped[node])
        return self._results[node]

    def pose(self, node: str) -> Pose:
        result = self.result(node)
        if isinstance(result, Mix):
            result = self._results[node] = self._bank.sample(result)
        return result


def _towards(pose: Pose, other: Pose, share: Array) -> Pose:
    """`share` `[animal]` of the way to `other`. Animals with none keep their pose exactly."""
    some, share = np.flatnonzero(share), share[:, None]
    return Pose(
        with_rows(pose.local, some, rigid.blend(pose.local[some], other.local[some], share[some])),
        blended_goals(pose.goals, other.goals, share),
        pose.curves + (other.curves - pose.curves) * share.astype(np.float32),
    )
