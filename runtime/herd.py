# SPDX-License-Identifier: MIT
"""Any number of animals playing one program at a fixed time step. One animal is a herd of one."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array
from .errors import FootfallError
from .falls import Falls
from .graph.curves import CurveTable
from .graph.nodes.look_at import LOOK_TARGET, LOOKING
from .graph.program import Program
from .graph.tick import Tick, owner
from .motion import body
from .motion.collider import Collider
from .motion.ground import FlatGround, Ground
from .motion.incline import carry
from .motion.states.base import Step
from .physical_actions import EVERY, Animals
from .physics.props import Props
from .plane import upright
from .state import Arrays, State, carried_over, copied

TICK_RATE = 60
KEPT = "kept/"
"""Arrays that a caller adds to `Herd.state` under a name that starts so are in snapshots, and outlive `load`."""
# In ticks. Sums of frame times miss a whole tick by far less, and must not come out a tick short.
_ROUNDING = 1e-6
# What the caller asks of the motion state, and the value of each that asks for nothing.
_NO_REQUEST = {"wanted_speed": 0.0, "wanted_turn": 0.0}
_NO_REQUEST |= dict.fromkeys(("wanted_heading", "wanted_course", "face_target"), np.nan)


class Event(NamedTuple):
    """A mark in a clip that an animal passed, or a foot that landed."""

    name: str
    animal: int
    time: float
    """The herd's time at the end of the tick in which it happened."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A herd at one moment."""

    state: State
    ticks: int
    spare: float
    """The part of a tick that `advance` has been given and not yet played."""
    curves: CurveTable
    """The columns that the curves in its state have."""
    posed_by: object = None
    """The program, ground and switches that its poses were evaluated with."""


class Herd(Falls):
    """Ask for actions, call `step` or `advance`, and read `poses` and `roots`.

    An action holds until the next. Its numbers are one for all of `animals`, or one for each.
    """

    def __init__(self, program: Program, count: int = 1, ground: Ground | None = None) -> None:
        if count < 1:
            raise FootfallError(f"A herd needs one animal or more, not {count}.")
        self.count = count
        self._ground = ground or FlatGround()
        self.collider: Collider | None = None
        """With one, the animals slide along walls and stop at cliffs."""
        self.ticks = 0
        self.program = program
        self.state: State = {}
        self._spare = 0.0
        self._props = Props()
        self._fired: list[tuple[float, tuple[str, ...], Array]] = []
        self._switches: dict[str, bool] = {}
        self.load(program)
        self.place((0, 0))

    @property
    def ground(self) -> Ground:
        """What the animals walk on. Given another, they stand on it at once."""
        return self._ground

    @ground.setter
    def ground(self, ground: Ground) -> None:
        self._ground = ground
        self._incline.settle(self.state["motion"], np.arange(self.count), ground)
        self.load(self.program)

    @property
    def time(self) -> float:
        """Seconds played."""
        return self.ticks / TICK_RATE

    @property
    def poses(self) -> Array:
        """`[animal, bone, 7]` float32 local poses, in place: the root bone is the identity."""
        return self.state["pose"]["local"]

    @property
    def curves(self) -> Array:
        """`[animal, column]` in the columns of `program.bank.curves`. `scales` and `shapes` give them by name."""
        return self.state["pose"]["curves"]

    @property
    def scales(self) -> Array | None:
        """`[animal, bone, 3]` local scales, which children inherit; None if no clip of the program scales a bone.

        `poses` has the joints' true places. `scaling.to_inherited` gives the translations that go with these scales.
        """
        return self.program.bank.curves.scales(self.curves)

    @property
    def shapes(self) -> dict[str, Array]:
        """`[animal]` the value of each shape key, by name."""
        return self.program.bank.curves.shapes(self.curves)

    @property
    def roots(self) -> Array:
        """`[animal, 7]` float64 world transforms of the root."""
        return self.state["motion"]["root"]

    @property
    def contacts(self) -> Array:
        """`[animal, foot]` 1 for a planted foot, 0 for a swinging one."""
        return self.state["pose"]["contacts"]

    @property
    def speeds(self) -> Array:
        """`[animal]` metres a second; negative while backing up."""
        return self.state["motion"]["speed"]

    @property
    def headings(self) -> Array:
        """`[animal]` radians to the left of -Y."""
        return self.state["motion"]["heading"]

    @property
    def events(self) -> list[Event]:
        """What happened in the last call of `step` or `advance`, oldest first."""
        return [
            Event(names[name], int(animal), time)
            for time, names, counts in self._fired
            for animal, name in np.argwhere(counts)
            for _ in range(counts[animal, name])
        ]

    def events_of(self, animal: int) -> list[str]:
        """The names of one animal's `events`."""
        return [name for _, names, counts in self._fired for name in np.repeat(names, counts[animal]).tolist()]

    def fired(self, event: str) -> Array:
        """`[animal]` how often `event` happened in the last call of `step` or `advance`."""
        _require("event", event, self.program.events)
        each = (counts[:, names.index(event)] for _, names, counts in self._fired if event in names)
        return sum(each, np.zeros(self.count, np.intp))

    def is_acting(self, action: str | None = None) -> Array:
        """`[animal]` who is playing `action`, or any action, or is about to."""
        action = None if action is None else self._action_named(action)
        acting = np.zeros(self.count, bool)
        for name in self.program.actions if action is None else (action,):
            acting |= self.state[f"action/{name}"]["asked"] | self.state["performing"].get(name, False)
        return acting

    def is_holding(self) -> Array:
        """`[animal]` who stays at the end of an action that holds, until asked to move or to act."""
        return self.state["holds"]["holding"]

    def weight(self, node: str) -> Array:
        """`[animal]` how much a pose node counted in the last tick."""
        self._require_node(node)
        return self.state["weights"].get(node, np.zeros(self.count, np.float32))

    def node_state(self, node: str) -> Arrays:
        """A node's own arrays, such as a gait selector's `gait` and `phases`."""
        self._require_node(node)
        return self.state[owner(node)]

    def move(
        self,
        speed: ArrayLike,
        turn: ArrayLike = 0.0,
        heading: ArrayLike | None = None,
        animals: Animals = EVERY,
        course: ArrayLike | None = None,
    ) -> None:
        """Go forward at `speed` metres a second. Below zero it backs up, as fast as the graph's steering allows.

        Steer by `turn`, from 1 (the tightest turn to the left) to -1, or else towards `heading`. For a heading that is
        far round, a standing animal first turns on the spot, and a moving one slows and wheels.
        With a `course`, travel that way at once, whichever way the body points, and turn more nimbly.
        """
        wanted_speed = self.checked("speed", speed, animals)
        wanted_turn = self.checked("turn", turn, animals)
        wanted_heading = np.nan if heading is None else self.checked("heading", heading, animals)
        wanted_course = np.nan if course is None else self.checked("course", course, animals)
        if (wanted_speed < 0).any():
            self.program.motion.require_backing(has_course=course is not None)
        motion = self.state["motion"]
        motion["wanted_speed"][animals] = wanted_speed
        motion["wanted_turn"][animals] = wanted_turn.clip(-1, 1)
        motion["wanted_heading"][animals] = wanted_heading
        motion["wanted_course"][animals] = wanted_course
        goes = (wanted_speed != 0) | (wanted_turn != 0) | (heading is not None)
        motion["move_asked"][animals] = np.where(goes, 1, -1)

    def stop(self, animals: Animals = EVERY) -> None:
        """Brake, and stand."""
        self.move(0.0, animals=animals)

    def face(self, position: ArrayLike | None, animals: Animals = EVERY) -> None:
        """In the blended style, keep the body towards a world X and Y while moving. None faces the way it goes."""
        target = np.nan if position is None else self.checked("position", position, animals, (2,))
        self.state["motion"]["face_target"][animals] = target

    def place(self, position: ArrayLike, heading: ArrayLike = 0.0, animals: Animals = EVERY) -> None:
        """Put animals on the ground at the world X and Y of `position`, in mid-stride if they are moving."""
        motion = self.state["motion"]
        positions, headings = self.roots[:, 4:].copy(), self.headings.copy()
        positions[animals, :2] = self.checked("position", position, animals, (2,))
        headings[animals] = self.checked("heading", heading, animals)
        motion["heading"] = headings
        motion["root"] = upright(positions, headings)
        self._incline.settle(motion, self._chosen(animals), self.ground)
        self.program.machine.reset(self._between_ticks(), self._chosen(animals))
        if not self.ticks and not isinstance(self.ground, FlatGround):
            self._show_again()

    def carry(self, moves: Array) -> None:
        """Take the animals along with ground that has moved under them, by `[animal, 4, 4]` world matrices."""
        carry(self.state["motion"], moves)

    def set(self, parameter: str, value: ArrayLike, animals: Animals = EVERY) -> None:
        """Set a parameter of the graph: a number for a float, True or False for a bool, three for a vector."""
        _require("parameter", parameter, self._parameters)
        array = self._parameters[parameter]
        numbers = self.checked(parameter, value, animals, array.shape[1:])
        given = np.asarray(value).dtype
        if given.kind not in ("b" if array.dtype == bool else "iuf"):
            wanted = "True or False" if array.dtype == bool else "numbers"
            raise FootfallError(f"Parameter '{parameter}' takes {wanted}, not {value!r}.")
        array[animals] = numbers

    def get(self, parameter: str) -> Array:
        """`[animal]`, or `[animal, 3]` for a vector: a copy of a parameter's values."""
        _require("parameter", parameter, self._parameters)
        return self._parameters[parameter].copy()

    def look_at(self, point: ArrayLike | None, weight: ArrayLike = 1.0, animals: Animals = EVERY) -> None:
        """Turn the head to a world `point`, as far as it goes, and keep it there. None looks ahead again."""
        if not {LOOK_TARGET, LOOKING} <= self._parameters.keys():
            raise FootfallError(
                f"The graph cannot look at things. Add a LookAt node that reads '{LOOK_TARGET}' and '{LOOKING}'."
            )
        share = self.checked("weight", 0.0 if point is None else weight, animals)
        if point is not None:
            self.set(LOOK_TARGET, self.checked("point", point, animals, (3,)), animals)
        self.set(LOOKING, share.clip(0, 1), animals)

    def act(self, action: str, animals: Animals = EVERY) -> None:
        """Perform one of `program.actions` once; the graph chooses the variant.

        A standing action brakes first. What `move` asks meanwhile waits until it is over. A posture, or one
        that holds its end, lasts until `move` or `act` is next called. The action `stand` only ends it.
        """
        action = self._action_named(action)
        self.checked(action, 0, animals)
        self.state[f"action/{action}"]["asked"][animals] = True

    def _action_named(self, action: str) -> str:
        """In any letter case, since the animator's clips name actions."""
        actions = self.program.actions
        name = action if action in actions else next((a for a in actions if a.lower() == str(action).lower()), action)
        _require("action", name, actions)
        return name

    def is_on(self, stage: str) -> bool:
        _require("stage", stage, [item.name for item in self.program.stages])
        return stage not in self._off

    def switch(self, stage: str, on: bool) -> None:
        """Switch one of `program.stages` for the whole herd. The poses show it at once."""
        if self.is_on(stage) != on:
            self._switches[stage] = on
            self.load(self.program)

    def step(self) -> None:
        """Play one tick."""
        self._fired = []
        self._step()

    def _step(self) -> None:
        machine, motion, requests = self.program.machine, self.state["motion"], {}
        if len(held := self.state["holds"]["held"].nonzero()[0]):
            requests = {name: motion[name].copy() for name in _NO_REQUEST}
            for name, nothing in _NO_REQUEST.items():
                motion[name][held] = nothing
        self.ticks += 1
        step = Step(machine, self.state, self.ground, self._props, 1 / TICK_RATE)
        step.index, step.collider = self.ticks, self.collider
        if len(self._props):
            self._props.step(step.dt)
        machine.move(step)
        tick = self._evaluate(step)
        motion |= requests
        motion["move_asked"].fill(0)
        for asked in self._asked:
            asked.fill(False)
        if np.count_nonzero(counts := tick.crossings.fire(self.contacts)):
            self._fired.append((self.time, self.program.events, counts))
            machine.react(step, counts)

    def _between_ticks(self) -> Step:
        return Step(self.program.machine, self.state, self.ground, self._props, 0.0)

    def advance(self, seconds: float) -> int:
        """Play the whole ticks that fit, keep the remainder for the next call, and return how many it was."""
        ticks, self._spare = whole_ticks(self._spare, seconds, "herd")
        self._fired = []
        for _ in range(ticks):
            self._step()
        return ticks

    def snapshot(self) -> Snapshot:
        return Snapshot(copied(self.state), self.ticks, self._spare, self.program.bank.curves, self._posed_by())

    def restore(self, snapshot: Snapshot) -> None:
        """Go back to a snapshot, which may be of an earlier program. Stage switches stay as they are."""
        if len(snapshot.state["motion"]["root"]) != self.count:
            raise FootfallError("The snapshot is of a herd of another size. Make a herd of that size for it.")
        self.state = self.program.bank.curves.adopted(copied(snapshot.state), snapshot.curves)
        self.ticks, self._spare, self._fired = snapshot.ticks, snapshot.spare, []
        pose = self.state["pose"]
        self.load(self.program)
        # Posing again rounds differently, and a ragdoll starts from the last pose.
        if snapshot.posed_by == self._posed_by():
            self.state["pose"] = pose

    def _posed_by(self) -> object:
        return self.program, self.ground, frozenset(self._off)

    def load(self, program: Program) -> None:
        """Carry on with another program. A node or parameter of the same name and layout keeps its state."""
        self.state = program.bank.curves.adopted(self.state, self.program.bank.curves)
        fresh = {"motion": body.standing(self.count), "events": program.bank.events.start(self.count, program.watched)}
        fresh |= {f"action/{name}": {"asked": np.zeros(self.count, bool)} for name in program.actions}
        fresh |= program.machine.start(self.count) | ({"props": self._props.start()} if len(self._props) else {})
        fresh |= {owner(name): op.start(self.count) for name, op in program.ops.items()}
        for parameter in program.graph.parameters:
            shape = (self.count, 3) if parameter.kind == "vector" else self.count
            value = np.full(shape, parameter.default, bool if parameter.kind == "bool" else np.float32)
            fresh[f"parameter/{parameter.name}"] = {"value": value}
        fresh |= {name: arrays for name, arrays in self.state.items() if name.startswith(KEPT)}
        fits = "pose" in self.state and self.poses.shape[1] == len(program.anatomy.skeleton)
        shown = {"pose": self.state["pose"]} if fits else {}
        self.program, self.state = program, carried_over(self.state, fresh) | shown
        self._props.state = self.state.get("props", self._props.state)
        program.machine.release(self._between_ticks())
        names = (parameter.name for parameter in program.graph.parameters)
        self._parameters = {name: self.state[f"parameter/{name}"]["value"] for name in names}
        self._asked = [self.state[f"action/{name}"]["asked"] for name in program.actions]
        self._incline, is_uneven = program.machine.context.incline, not isinstance(self.ground, FlatGround)
        on = {item.name: item.starts_on or (is_uneven and program.ops[item.name].on_terrain) for item in program.stages}
        self._off = {name for name in on if not self._switches.get(name, on[name])}
        self._show_again()

    def _show_again(self) -> None:
        """Pose the herd without letting time pass."""
        # After the first tick, a pose that is only looked at must not change what follows.
        before = copied({key: arrays for key, arrays in self.state.items() if key.startswith(owner(""))})
        self._evaluate(self._between_ticks())
        if self.ticks:
            self.state |= before

    def _evaluate(self, step: Step) -> Tick:
        program, motion = self.program, self.state["motion"]
        values = {name: motion[name] for name in body.MOTION_VALUES} | self._parameters
        tick = Tick(self.state, values, step.carried_root, self.ticks, step.dt, self.ground)
        tick.is_asked = bool(np.count_nonzero(self._asked))
        tick.skipped = program.machine.passed_over(step)
        pose = program.machine.finish(step, tick.run(program.ops, program.bank, program.graph.output, self._off))
        self.state["pose"], self.state["weights"] = pose._asdict(), tick.weights
        self.state["holds"] = {"held": tick.held, "holding": tick.holding, "settling": tick.settling}
        self.state["performing"] = tick.performing
        return tick

    def _require_node(self, node: str) -> None:
        if node not in self.program.ops:
            raise FootfallError(f"No node '{node}' leads to the graph's output. Check its name and links.")


def whole_ticks(spare: float, seconds: float, what: str) -> tuple[int, float]:
    """The whole ticks in `spare` ticks plus `seconds`, and the remainder. `what` names the caller in errors."""
    if not 0 <= seconds < math.inf:
        raise FootfallError(f"A {what} cannot advance by {seconds} seconds. To go back, restore a snapshot.")
    due = spare + seconds * TICK_RATE
    ticks = math.floor(due + _ROUNDING)
    return ticks, due - ticks


def _require(what: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise FootfallError(f"The graph has no {what} '{name}'. It has: {', '.join(known) or 'none'}.")
