# SPDX-License-Identifier: MIT
"""What a motion state is, and what it sees of a tick.

To add a state:

1. Subclass `MotionState`, give it a `name` and its `stages`, and list it in `STATE_TYPES` (`__init__.py`). It is built
   once for each program, from a `StateContext`; its settings belong on `Graph`. It holds nothing that changes.
2. Return its arrays from `start`. They are `[animal, ...]` for the whole herd, and snapshots keep them.
3. Put animals in it with `step.switch(animals, name)`, having filled their rows of `step.own(name)`: from another
   state, or from an action of the herd (`physical_actions.py`), which gets a step from `self._between_ticks()`.
4. `move` runs before the graph and `finish` after it, each only for the animals that are in the state, and not at
   all if there are none. `step.show` makes the graph play a clip, and `step.hold_still` stops its gaits.
5. Hand back with `step.walk_on(animals, velocity)`.

`animals` is always an array of indices.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ...anatomy import Anatomy
from ...arrays import Array
from ...graph.bank import ClipBank
from ...graph.pose import FinalPose
from ...physics.props import Props
from ...plane import flat, upright
from ...state import Arrays, State
from ..collider import Collider
from ..ground import Ground
from ..incline import Incline
from ..root_motion import RootMotion
from ..steering import Steered

if TYPE_CHECKING:
    from ...graph.definition import Graph
    from .machine import Machine

STAGES = ("aim", "slope", "terrain", "ik")
"""The parts of a graph that a state can leave out: look-at; the slope; foot placement; foot lock and leg IK."""

_POSTURE = ("glance", "turn_angle", "bend", "lean", "face_angle", "thrust", "surge")
_STILL = ("speed", "turn_rate", "step_speed", "drift", "spin", *_POSTURE)


@dataclass(frozen=True, eq=False)
class StateContext:
    """What states are built from."""

    graph: "Graph"
    anatomy: Anatomy
    bank: ClipBank
    roles: Mapping[str, Array]
    """For each role in the graph's `MotionSlot`, the indices of its clips in the bank."""
    roots: RootMotion
    steered: Steered
    incline: Incline


class MotionState:
    name: ClassVar[str]
    stages: ClassVar[tuple[str, ...]] = STAGES
    """Those that it wants. A stage that is left out fades from the graph for its animals."""

    def __init__(self, context: StateContext) -> None:
        self.context, self.beat, self.gravity = context, context.anatomy.beat, context.anatomy.gravity

    def start(self, count: int) -> Arrays:
        """Its arrays for `count` new animals."""
        return {}

    def move(self, step: "Step", own: Arrays, animals: Array) -> None:
        """Before the graph: write the rows of `step.body`. An animal that it switches moves no more in this tick."""

    def finish(self, step: "Step", own: Arrays, animals: Array, pose: FinalPose) -> FinalPose | None:
        """After the graph, whose `pose` of just these animals it may replace. It may also write their `root`.

        `step.dt` is 0 when the herd is only posed again: it must then change no array.
        """
        return None

    def react(self, step: "Step", own: Arrays, animals: Array, fired: Array) -> None:
        """Last, if any event happened. `fired` `[animal, name]` counts those of these animals."""


class Step:
    """One tick of a herd, or the moment between two."""

    def __init__(self, machine: "Machine", state: State, ground: Ground, props: Props, dt: float) -> None:
        self.context, self.states = machine.context, machine.states
        self.state, self.ground, self.props, self.dt = state, ground, props, dt
        self.index = 0
        """Ticks since the herd began."""
        self.collider: Collider | None = None
        self.body = state["motion"]
        """The arrays of `body.standing`, for the whole herd."""
        self.previous_root = self.body["root"]
        """`[animal, 7]` as the last tick left it."""
        self.carried_root = self.previous_root
        """The same, but taken along by any parent: feet are held in the space where this stands still."""
        self._previous_pose = state.get("pose")
        self.skipped = np.zeros((0, len(STAGES)))
        """`[animal, stage]` 1 for what is left out in this tick. `move` may write its animals' rows."""

    @property
    def previous_pose(self) -> FinalPose:
        """The whole herd as the last tick left it."""
        assert self._previous_pose is not None
        return FinalPose(**self._previous_pose)

    def own(self, name: str) -> Arrays:
        return self.state[f"motion/{name}"]

    def is_in(self, *names: str) -> Array:
        """`[animal]` who is in one of these states."""
        return np.array([name in names for name in self.states])[self.body["state"]]

    def switch(self, animals: Array, name: str) -> None:
        self.body["state"][animals] = list(self.states).index(name)

    @contextmanager
    def part(self, animals: Array) -> Iterator[Arrays]:
        """The rows of `body` for `animals`, which are written back at the end."""
        part = {name: array[animals] for name, array in self.body.items()}
        yield part
        for name, array in part.items():
            self.body[name][animals] = array

    def follow_ground(self, body: Arrays, previous_root: Array) -> None:
        """After moving roots over the map: keep them out of walls, and set their height. `body` may be a `part`."""
        if self.collider:
            self.collider.slide(body, previous_root, self.ground, self.dt)
        self.context.incline.follow(body, previous_root, self.ground, self.dt, self.index)

    def show(self, animals: Array, clip: Array | int, phase: Array | float, share: Array | float = 1.0) -> None:
        """Make the graph's `MotionSlot` show a clip of `context.roles`, until told otherwise. Events passed fire."""
        body = self.body
        goes_on = (body["clip"][animals] == clip) & (body["clip_share"][animals] > 0)
        body["clip_before"][animals] = np.where(goes_on, body["clip_phase"][animals], phase)
        body["clip"][animals], body["clip_phase"][animals], body["clip_share"][animals] = clip, phase, share

    def hold_still(self, animals: Array) -> None:
        """Tell the graph that these animals neither travel nor turn, so that it grounds their feet."""
        for name in _STILL:
            self.body[name][animals] = 0

    def carry_on(self, animals: Array, velocity: Array) -> None:
        """Split a world `velocity` `[animal, 3]` into the speed that the legs take up, and a skid."""
        forward = -1j * np.exp(1j * self.body["heading"][animals])
        self.body["speed"][animals] = speed = np.maximum((flat(velocity) / forward).real, 0)
        self.body["drift"][animals] = flat(velocity) - speed * forward

    def walk_on(self, animals: Array, velocity: Array, settle: bool = True) -> None:
        """Back to walking, upright at `root` and `heading`, with a world `velocity`. Any clip on show fades out.

        `settle` finds the ground afresh, for a state that has not followed it.
        """
        self.body["root"][animals] = upright(self.body["root"][animals, 4:], self.body["heading"][animals])
        if settle:
            self.context.incline.settle(self.body, animals, self.ground)
        self.carry_on(animals, velocity)
        self.switch(animals, "recovering")
