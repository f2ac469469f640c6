# SPDX-License-Identifier: MIT
"""A state machine. Each state is a sub-graph, and states and transitions become weights."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...arrays import TINY, Array, smoothstep
from ...errors import FootfallError
from ...state import Arrays
from .. import inertia
from ..blending import averaged
from ..node import NOT_NEGATIVE, Context, Node, PoseOp, limited, socket
from ..pose import Mix, Pose
from ..tick import Tick

MAX_NESTING = 8
"""The most state machines inside one another."""
_NONE = -1


@dataclass(frozen=True)
class State:
    """One state, and the sub-graph that poses it."""

    name: str = "State"
    """What transitions call it."""
    pose: str = socket("pose")
    """The output of its sub-graph."""
    restart: bool = True
    """Start its own clips from their beginning on entering."""
    standing: bool = False
    """Brake before entering, and hold the animal still until it has left."""


@dataclass(frozen=True)
class Transition:
    """A way from one state to another, taken once all its conditions hold."""

    source: str = ""
    """The state that it leaves; empty for any other state."""
    target: str = ""
    """The state that it enters."""
    condition: str | None = socket("bool", None)
    """A condition that must hold, if any."""
    negate: bool = False
    """The condition must not hold instead."""
    after: float = limited(0.0, NOT_NEGATIVE)
    """The least seconds spent in the state."""
    at_end: bool = False
    """Wait for the end of the state's clips that do not loop."""
    duration: float = limited(0.2, NOT_NEGATIVE)
    """Seconds that it takes."""
    blend: Literal["cross_fade", "inertialize"] = "cross_fade"
    """A cross-fade plays both states. Inertialization plays only the new one, and lets the difference die away."""


@dataclass(frozen=True)
class StateMachine(Node):
    """Plays one state for each animal. A transition may be interrupted by another without a jump."""

    states: tuple[State, ...] = ()
    """Animals start in the first."""
    transitions: tuple[Transition, ...] = ()
    """Of several that hold, the first is taken, and only one in a tick."""

    engine = "Unreal: State Machine. Unity: an Animator layer. Godot: AnimationNodeStateMachine"

    def compile(self, context: Context) -> PoseOp:
        names = [state.name for state in self.states]
        if not names:
            raise FootfallError("it has no states. Add one.")
        for name in names:
            if not name or names.count(name) > 1:
                raise FootfallError(f"each state needs a name of its own, and '{name}' is not one. Rename it.")
        for way in self.transitions:
            for name in (way.source or way.target, way.target):
                if name not in names:
                    raise FootfallError(f"a transition names the state '{name}'. Use one of {', '.join(names)}.")
            if way.source == way.target:
                raise FootfallError(f"a transition leads from '{way.source}' to itself. Choose another target.")
        return _Machine(self, context)


class _Machine(PoseOp):
    def __init__(self, node: StateMachine, context: Context) -> None:
        self._node, self._bones = node, len(context.anatomy.skeleton)
        self._curves = context.bank.curves.rest
        inside = [context.sub_graph(state.pose) for state in node.states]
        nested = (op for names in inside for name in names if isinstance(op := context.ops[name], _Machine))
        self.nesting: int = 1 + max((op.nesting for op in nested), default=0)
        if self.nesting > MAX_NESTING:
            raise FootfallError(f"state machines are nested more than {MAX_NESTING} deep. Flatten some.")
        self._inside = inside
        # A node that two states share is on show through the transition, so it cannot start again.
        self._own = [[name for name in names if sum(name in each for each in inside) == 1] for names in inside]
        names, ways = [state.name for state in node.states], node.transitions
        self._order = np.arange(len(names))
        self._standing = np.array([state.standing for state in node.states])
        self._targets = np.array([names.index(way.target) for way in ways], np.intp)
        leaves = [[way.source in ("", name) and name != way.target for way in ways] for name in names]
        self._leaves = np.array(leaves, bool)
        self._after = np.array([way.after for way in ways])
        self._durations = np.array([way.duration for way in ways])
        self._cuts = np.array([way.blend == "inertialize" for way in ways], bool)

    def start(self, count: int) -> Arrays:
        shares = np.tile(self._order == 0, (count, 1)).astype(np.float32)
        return {
            "state": np.zeros(count, np.intp),
            "time": np.zeros(count),
            # `[animal, transition]` one that waits for the animal to stand.
            "waiting": np.zeros((count, len(self._targets)), bool),
            "shares": shares,
            "faded_from": shares.copy(),
            "fade": np.zeros(count),
        } | (inertia.start(count, self._bones, self._curves) if self._cuts.any() else {})

    def restart(self, state: Arrays, animals: Array) -> None:
        for name, fresh in self.start(1).items():
            state[name][animals] = fresh

    def update(self, tick: Tick, state: Arrays, weight: Array) -> None:
        active = weight > 0
        if tick.dt and len(self._targets):
            self._choose(tick, state, active)
        state["time"] = state["time"] + active * tick.dt
        done = np.where(state["fade"] > 0, smoothstep(state["time"] / np.maximum(state["fade"], TINY)), 1)[:, None]
        shares = state["faded_from"] * (1 - done) + (state["state"][:, None] == self._order) * done
        state["shares"] = shares = shares.astype(np.float32)
        if self._standing.any():
            tick.held |= active & (shares[:, self._standing].any(1) | state["waiting"].any(1))
        for index in np.flatnonzero(shares.any(0)):
            tick.weigh(self._node.states[index].pose, weight * shares[:, index])

    def _choose(self, tick: Tick, state: Arrays, active: Array) -> None:
        ready = self._leaves[state["state"]] & (state["time"][:, None] >= self._after) & active[:, None]
        for index in np.flatnonzero(ready.any(0)):
            way = self._node.transitions[index]
            if way.condition:
                ready[:, index] &= tick.value(way.condition) != way.negate
            if way.at_end:
                lead = 0.0 if self._cuts[index] else way.duration
                ready[:, index] &= self._remaining(tick, state) <= lead
        ready |= state["waiting"] & active[:, None]
        if not ready.any():
            return
        ways = np.where(ready.any(1), ready.argmax(1), _NONE)
        waits = self._standing[self._targets[ways]] & ~tick.is_still
        state["waiting"][active] = ((ways[:, None] == np.arange(len(self._targets))) & waits[:, None])[active]
        animals = np.flatnonzero((ways != _NONE) & ~waits)
        self._enter(tick, state, animals, ways[animals])

    def _remaining(self, tick: Tick, state: Arrays) -> Array:
        left = np.zeros(tick.count)
        for index in np.unique(state["state"]):
            left = np.where(state["state"] == index, tick.remaining(self._inside[index]), left)
        return left

    def _enter(self, tick: Tick, state: Arrays, animals: Array, ways: Array) -> None:
        targets, cuts, durations = self._targets[ways], self._cuts[ways], self._durations[ways]
        state["state"][animals], state["time"][animals] = targets, 0
        state["faded_from"][animals], state["fade"][animals] = state["shares"][animals], durations * ~cuts
        if cuts.any():
            inertia.cut(state, animals[cuts], durations[cuts] / tick.dt)
        for index in np.unique(targets):
            if self._node.states[index].restart:
                entering = np.zeros(tick.count, bool)
                # A state that is still fading out carries on, unless the jump is hidden.
                entering[animals] = (targets == index) & (cuts | (state["shares"][animals, index] == 0))
                tick.restart(self._own[index], entering)

    def pose(self, tick: Tick, state: Arrays) -> Pose | Mix:
        active = tick.weights[self._node.name] > 0
        shown = np.flatnonzero(state["shares"][active].any(0))
        inputs = [self._node.states[index].pose for index in shown]
        if len(inputs) == 1 and not self._cuts.any():
            return tick.result(inputs[0])
        pose = tick.pose(inputs[0])
        if len(inputs) > 1:
            shares = np.where(active[:, None], state["shares"][:, shown], np.float32(1 / len(shown)))
            pose = averaged([tick.pose(name) for name in inputs], shares)
        return inertia.smoothed(state, pose, active, tick.dt) if self._cuts.any() else pose
