# SPDX-License-Identifier: MIT
"""Running a herd's motion states before and after its graph."""

from collections.abc import Iterator, Mapping

import numpy as np

from ...arrays import Array
from ...graph.pose import FinalPose, with_rows
from ...state import Arrays, State
from .base import STAGES, MotionState, StateContext, Step

# In units of sqrt(hip height / g): how long a stage takes to fade from the graph, or back.
_STAGE_FADE = 0.3


class Machine:
    """The states of one program. The first is where animals begin, and costs nothing extra while all are in it."""

    def __init__(self, context: StateContext, states: list[MotionState], stages: Mapping[str, str]) -> None:
        """`stages` gives the stage of each node that is in one, inputs first."""
        self.context, self.states = context, {state.name: state for state in states}
        self._list, self._stages = states, {node: STAGES.index(stage) for node, stage in stages.items()}
        self._absent = np.array([[stage not in state.stages for stage in STAGES] for state in states], float)

    def start(self, count: int) -> State:
        own = {f"motion/{state.name}": state.start(count) for state in self._list}
        return own | {"stages": {"skipped": np.zeros((count, len(STAGES)))}}

    def release(self, step: Step) -> None:
        """Send back to walking those whose clip or prop is gone, after a change of program or a restore."""
        body = step.body
        known = np.concatenate([[], *self.context.roles.values()])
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
        if is_plain:
            self._list[0].move(step, {}, np.arange(len(body["state"])))
        else:
            step.carried_root, step.skipped = step.previous_root.copy(), self._absent[body["state"]]
            for state, own, animals in list(self._occupied(step)):
                state.move(step, own, animals)
        if not is_plain or np.count_nonzero(stages["skipped"]):
            most = step.dt / (_STAGE_FADE * self.context.anatomy.beat)
            stages["skipped"] += np.clip((0 if is_plain else step.skipped) - stages["skipped"], -most, most)

    def passed_over(self, step: Step) -> Arrays:
        """For the nodes concerned, `[animal]` the share that is left out."""
        skipped = step.state["stages"]["skipped"]
        if not np.count_nonzero(skipped):
            return {}
        used = skipped.any(0)
        return {node: skipped[:, stage] for node, stage in self._stages.items() if used[stage]}

    def finish(self, step: Step, pose: FinalPose) -> FinalPose:
        if np.count_nonzero(step.body["state"]):
            for state, own, animals in list(self._occupied(step)):
                if theirs := state.finish(step, own, animals, FinalPose(*(array[animals] for array in pose))):
                    pose = FinalPose(*map(with_rows, pose, [animals] * len(pose), theirs))
        if step.dt:
            step.body["velocity"] = (step.body["root"][:, 4:] - step.previous_root[:, 4:]) / step.dt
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
