# SPDX-License-Identifier: MIT
"""Running the motion states of a herd round its graph."""

from collections.abc import Iterator, Mapping

import numpy as np

from ...arrays import Array
from ...graph.pose import Pose
from ...graph.tick import Tick
from ...physics.props import Props
from ...state import Arrays, State
from ..ground import Ground
from .base import STAGES, Kit, MotionState, Step

# In units of sqrt(hip height / g): how long a stage takes to fade from the graph, or back.
_STAGE_FADE = 0.3
_NONE = np.zeros((0, len(STAGES)))


class Machine:
    """The states of one program. The first is where animals begin, and costs nothing extra while all are in it."""

    def __init__(self, kit: Kit, states: list[MotionState], stages: Mapping[str, str]) -> None:
        """`stages` gives the stage of each node that is in one, inputs first."""
        self.kit, self.states = kit, {state.name: state for state in states}
        self._list, self._stages = states, {node: STAGES.index(stage) for node, stage in stages.items()}
        self._absent = np.array([[stage not in state.order for stage in STAGES] for state in states], float)
        self._late = np.array([[stage in _late(state.order) for stage in STAGES] for state in states])

    def start(self, count: int) -> State:
        own = {f"motion/{state.name}": state.start(count) for state in self._list}
        return own | {"stages": {"skipped": np.zeros((count, len(STAGES)))}}

    def step(self, state: State, ground: Ground, props: Props, dt: float) -> Step:
        return Step(self.kit, self.states, state, ground, props, dt)

    def release(self, step: Step) -> None:
        """Send back to walking those whose clip or prop is gone, after a change of program or a restore."""
        body = step.body
        known = np.concatenate([[], *self.kit.roles.values()])
        is_lost = (body["clip_share"] > 0) & ~np.isin(body["clip"], known)
        is_lost |= step.is_in("attached") & (step.own("attached")["parent"] >= len(step.props))
        if len(lost := np.flatnonzero(is_lost)):
            step.show(lost, 0, 0.0, 0.0)
            step.walk_on(lost, body["velocity"][lost])
        body["clip"][body["clip_share"] == 0] = 0

    def reset(self, step: Step, animals: Array) -> None:
        """Back to walking at once. The proxy state keeps those that have a rope, and lets the others go."""
        animals = animals[step.body["state"][animals] != 0]
        step.show(animals, 0, 0.0, 0.0)
        step.body["drift"][animals] = step.body["spin"][animals] = step.state["stages"]["skipped"][animals] = 0
        step.switch(animals, "proxy")

    def move(self, step: Step) -> None:
        body, stages = step.body, step.state["stages"]
        body["root"] = body["root"].copy()
        is_plain = not np.count_nonzero(body["state"])
        if not is_plain:
            step.carried_root, step.skipped = step.previous_root.copy(), self._absent[body["state"]]
        for state, own, animals in list(self._occupied(step)):
            state.move(step, own, animals)
        if not is_plain or np.count_nonzero(stages["skipped"]):
            most = step.dt / (_STAGE_FADE * self.kit.beat)
            stages["skipped"] += np.clip((0 if is_plain else step.skipped) - stages["skipped"], -most, most)

    def passed_over(self, step: Step) -> tuple[Arrays, Arrays]:
        """For the nodes concerned, `[animal]` the share that is left out, and who has it run later instead."""
        skipped, index = step.state["stages"]["skipped"], step.body["state"]
        late = self._late[index] if np.count_nonzero(index) else _NONE
        return self._by_node(skipped), self._by_node(late)

    def _by_node(self, table: Array) -> Arrays:
        if not np.count_nonzero(table):
            return {}
        used = table.any(0)
        return {node: table[:, stage] for node, stage in self._stages.items() if used[stage]}

    def finish(self, step: Step, tick: Tick, pose: Pose) -> Pose:
        if np.count_nonzero(step.body["state"]):
            for state, own, animals in list(self._occupied(step)):
                if "physics" in state.order[state.order.index("sample") :]:
                    pose = self._finished(step, tick, state, own, animals, pose)
        if step.dt:
            step.body["velocity"] = (step.body["root"][:, 4:] - step.previous_root[:, 4:]) / step.dt
        return pose

    def _finished(self, step: Step, tick: Tick, state: MotionState, own: Arrays, animals: Array, pose: Pose) -> Pose:
        if theirs := state.finish(step, own, animals, Pose(*(array[animals] for array in pose))):
            pose = _with_rows(pose, animals, theirs)
        for stage in _late(state.order):
            for node in (node for node, its in self._stages.items() if STAGES[its] == stage):
                pose = _with_rows(pose, animals, Pose(*(array[animals] for array in tick.again(node, pose))))
        return pose

    def react(self, step: Step, fired: Array) -> None:
        if np.count_nonzero(step.body["state"]):
            for state, own, animals in list(self._occupied(step)):
                state.react(step, own, animals, fired[animals])

    def _occupied(self, step: Step) -> Iterator[tuple[MotionState, Arrays, Array]]:
        index = step.body["state"]
        for number in np.bincount(index).nonzero()[0]:
            state = self._list[number]
            yield state, step.own(state.name), (index == number).nonzero()[0]


def _late(order: tuple[str, ...]) -> tuple[str, ...]:
    after = order[order.index("sample") :]
    return after[after.index("physics") + 1 :] if "physics" in after else ()


def _with_rows(pose: Pose, animals: Array, rows: Pose) -> Pose:
    pose = Pose(*(array.copy() for array in pose))
    for array, part in zip(pose, rows, strict=True):
        array[animals] = part
    return pose
