# SPDX-License-Identifier: MIT
"""The actions of a herd that change how an animal's root moves: jumps, rides, pushes and ropes."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import rigid
from .arrays import Array, length, normalize
from .errors import FootfallError
from .graph.program import Program
from .motion.states.animated import Animated
from .motion.states.attached import Attached, board, leave
from .motion.states.base import Step
from .motion.states.jump import JUMP, Jump
from .motion.states.walking import Procedural, Pushed, Recovering, take_off
from .physics.props import Prop, Props
from .physics.rope import ANIMAL, LOOSE, POINT, PROP
from .plane import flat, upright
from .state import State

EVERY = slice(None)

Animals = int | slice | list[int] | Array
"""Which animals an action is for: anything that indexes an array."""

_ON_THE_GROUND = (Procedural.name, Pushed.name, Recovering.name)
# In units of sqrt(g * hip height): the upward push that lifts the feet off the ground.
_LIFTS = 0.3
# In the same unit: how fast a rope is reeled unless the caller says.
_REELING = 0.35
# Far above any real speed, place or parameter, and low enough that float32 arithmetic stays finite.
_LARGEST = 1e9


class PhysicalActions(ABC):
    """A part of `Herd`."""

    program: Program
    state: State
    count: int
    _props: Props

    @abstractmethod
    def _between_ticks(self) -> Step: ...

    @abstractmethod
    def _show_again(self) -> None: ...

    @property
    def motion_states(self) -> Array:
        """`[animal]` the name of each one's motion state."""
        return np.array(list(self.program.machine.states))[self.state["motion"]["state"]]

    @property
    def velocities(self) -> Array:
        """`[animal, 3]` of the root in the world, over the last tick."""
        return self.state["motion"]["velocity"]

    @property
    def can_jump(self) -> Array:
        """`[animal]` who is on the ground, in a graph that has a jump."""
        return np.asarray(self._between_ticks().is_in(*_ON_THE_GROUND) & (JUMP in self.program.roles))

    @property
    def jump_ranges(self) -> Array:
        """`[animal, 2]` metres to the nearest and the farthest target of a jump at the present speed."""
        return np.asarray(self._state(Jump).ranges(self.state["motion"]["speed"]))

    @property
    def props(self) -> dict[Prop, Array]:
        """Each prop, and its world transform `[7]`."""
        return dict(zip(self._props.props, self._props.transforms, strict=True))

    @property
    def ropes(self) -> Array:
        """`[animal, 2, 3]` in the world: each one's collar, and the far end of its rope, which is NaN for none."""
        ropes = self._state(Pushed).ropes
        return np.asarray(ropes.ends(self.state["motion/proxy"], self.state["motion"]["root"], self._props))

    @property
    def rope_lengths(self) -> Array:
        """`[animal]` metres of rope that are out; NaN for none."""
        ropes = self.state["motion/proxy"]
        return np.where(ropes["end"] == LOOSE, np.nan, ropes["length"])

    def jump(self, target: ArrayLike | None = None, clamp: bool = False, animals: Animals = EVERY) -> Array:
        """Jump to the ground at the world X and Y of `target`, or else straight ahead as far as the clip goes.

        A target out of range is refused, or with `clamp` brought into it. Returns `[animal, 3]` where each lands.
        """
        targets = None if target is None else flat(self._each("target", target, animals, (2,)))
        step, chosen = self._on_the_ground("jump", animals)
        return np.asarray(self._state(Jump).aim(step, chosen, targets, clamp))

    def perform(self, role: str, animals: Animals = EVERY) -> None:
        """Play the clip of one of `program.roles` once, and travel by its root motion."""
        if role not in self.program.roles:
            raise FootfallError(
                f"The graph's motion slot has no '{role}'. It has: {', '.join(self.program.roles) or 'none'}."
            )
        step, chosen = self._on_the_ground("play a clip", animals)
        self._state(Animated).begin(step, chosen, self.program.machine.context.roles[role][0])

    def push(self, velocity: ArrayLike, at: ArrayLike | None = None, animals: Animals = EVERY) -> None:
        """Add a world `velocity`, which the animal skids and steps out of. Enough of it upwards throws it.

        A push `at` a world point also turns the body. An animal whose root a clip or a ragdoll moves is not moved.
        """
        kick = self._each("velocity", velocity, animals, (3,))
        chosen, step = self._chosen(animals), self._between_ticks()
        roots = step.body["root"][chosen, 4:]
        arms = flat((roots if at is None else self._each("at", at, animals, (3,))) - roots)
        flies, stands = step.is_in("airborne")[chosen], step.is_in(*_ON_THE_GROUND, Attached.name)[chosen]
        step.own("airborne")["velocity"][chosen[flies]] += kick[flies]
        thrown = stands & (kick[:, 2] > _LIFTS * step.context.anatomy.unit_speed)
        step.body["root"][chosen[thrown]] = upright(roots[thrown], step.body["heading"][chosen[thrown]])
        take_off(step, chosen[thrown], step.body["velocity"][chosen[thrown]] + kick[thrown])
        slides = stands & ~thrown
        self._state(Pushed).proxy.shove(step.body, chosen[slides], flat(kick[slides]), arms[slides])
        _make_proxies(step, chosen)

    def tether(
        self, to: ArrayLike | str, metres: ArrayLike | None = None, at: ArrayLike = (0, 0, 0), animals: Animals = EVERY
    ) -> None:
        """Tie a rope from the collar `to` a world point, another animal's index, or the point `at` of a named prop.

        Without `metres` it is just taut. An animal has one rope of its own.
        """
        chosen, step, other = self._chosen(animals), self._between_ticks(), 0
        point = self._each("at", at, animals, (3,))
        if isinstance(to, str):
            end, other = PROP, self._props.index(to)
        elif isinstance(to, int | np.integer):
            end, other = ANIMAL, int(self._chosen(int(to))[0])
            if other in chosen:
                raise FootfallError(f"Animal {other} cannot be tied to itself. Say which `animals` are tied to it.")
        else:
            end, point = POINT, self._each("to", to, animals, (3,))
        given = None if metres is None else self._not_negative("metres", metres, animals)
        ropes = step.own(Pushed.name)
        ropes["end"][chosen], ropes["other"][chosen], ropes["point"][chosen] = end, other, point
        taut = length(np.diff(self.ropes[chosen], axis=1)[:, 0])
        ropes["length"][chosen] = ropes["wanted_length"][chosen] = taut if given is None else given
        _make_proxies(step, np.flatnonzero(self._state(Pushed).ropes.is_tied(ropes)))

    def reel(self, metres: ArrayLike, speed: ArrayLike | None = None, animals: Animals = EVERY) -> None:
        """Shorten or pay out a rope to `metres`, at `speed` metres a second or else at a slow walk."""
        chosen, ropes = self._chosen(animals), self.state["motion/proxy"]
        usual = _REELING * self.program.anatomy.unit_speed
        wanted = self._not_negative("metres", metres, animals)
        pace = self._not_negative("speed", usual if speed is None else speed, animals)
        for animal in chosen[ropes["end"][chosen] == LOOSE][:1]:
            raise FootfallError(f"Animal {animal} has no rope to reel. Tether it first.")
        ropes["wanted_length"][chosen], ropes["reel_speed"][chosen] = wanted, pace

    def untether(self, animals: Animals = EVERY) -> None:
        self.state["motion/proxy"]["end"][self._chosen(animals)] = LOOSE

    def add_prop(self, prop: Prop, position: ArrayLike, heading: float = 0.0) -> None:
        """Put a prop in the world, with the middle of its deck at `position`."""
        if prop.name in self._props.names:
            raise FootfallError(f"The herd has a prop '{prop.name}' already. Give this one another name.")
        home = upright(self.checked("position", position, 0, (3,))[None], self.checked("heading", heading, [0]))
        old, self._props = self._props, Props((*self._props.props, prop), np.concatenate([self._props.homes, home]))
        for name, array in old.state.items():
            self._props.state[name][:-1] = array
        self.state["props"] = self._props.state

    def move_prop(self, name: str, transform: ArrayLike) -> None:
        """Where a prop is after the next tick, as `[7]` in the world. Call it on every tick while the prop moves."""
        index, moved = self._props.index(name), self.checked("transform", transform, 0, (7,))
        if self._props.props[index].floats:
            raise FootfallError(f"The water moves '{name}'. Make a prop that does not float, or tow it by a rope.")
        if not moved[:4].any():
            raise FootfallError("The transform's rotation is all zeros. Give a quaternion, w first, then a position.")
        self._props.state["wanted"][index] = rigid.make(normalize(moved[:4]), moved[4:])

    def attach(self, prop: str, animals: Animals = EVERY) -> None:
        """Stand animals on the deck of a prop that they are over. They then move in its space."""
        index = self._props.index(prop)
        step, chosen = self._on_the_ground("board", animals)
        parents = np.full(len(chosen), index)
        local = rigid.relative(self._props.transforms[index], step.body["root"][chosen])
        for animal in chosen[~self._props.covers(parents, local[:, 4:])][:1]:
            raise FootfallError(f"Animal {animal} is not over the deck of '{prop}'. Place it there first.")
        board(step, chosen, parents, step.body["velocity"][chosen])
        if not step.state["props"]["time"].max():
            # Before anything has been seen to move, there is no way onto the deck to ease.
            step.own(Attached.name)["gap"][chosen] = rigid.IDENTITY
            self._state(Attached).stand(step, chosen)
            self._show_again()

    def detach(self, animals: Animals = EVERY) -> None:
        """Let go of the parent, and keep its velocity. An animal that is still over a deck lands on it again."""
        chosen, step = self._chosen(animals), self._between_ticks()
        leave(step, chosen[step.is_in(Attached.name)[chosen]])

    def checked(self, name: str, value: Any, animals: Animals, shape: tuple[int, ...] = ()) -> Array:
        """`value` as finite float64 numbers, one of `shape` for each of `animals`."""
        try:
            chosen = self.state["motion"]["speed"][animals]
        except IndexError as error:
            raise FootfallError(f"The herd has animals 0 to {self.count - 1}, not {animals}.") from error
        try:
            array = np.broadcast_to(np.asarray(value, np.float64), (*chosen.shape, *shape))
        except (TypeError, ValueError) as error:
            each = f"{shape[0]} numbers" if shape else "one number"
            raise FootfallError(f"'{name}' needs {each}, for all the animals or for each.") from error
        if not (np.abs(array) < _LARGEST).all():
            raise FootfallError(f"'{name}' must be a finite number under {_LARGEST:g}.")
        return array

    def _state(self, kind: type) -> Any:
        return self.program.machine.states[kind.name]  # type: ignore[attr-defined]

    def _chosen(self, animals: Animals) -> Array:
        self.checked("animals", 0, animals)
        return np.atleast_1d(np.arange(self.count)[animals])

    def _each(self, name: str, value: Any, animals: Animals, shape: tuple[int, ...] = ()) -> Array:
        return self.checked(name, value, animals, shape).reshape(-1, *shape)

    def _not_negative(self, name: str, value: ArrayLike, animals: Animals) -> Array:
        numbers = self._each(name, value, animals)
        if (numbers < 0).any():
            raise FootfallError(f"'{name}' cannot be negative. Make it zero or more.")
        return numbers

    def _on_the_ground(self, verb: str, animals: Animals) -> tuple[Step, Array]:
        step, chosen = self._between_ticks(), self._chosen(animals)
        for animal in chosen[~step.is_in(*_ON_THE_GROUND)[chosen]][:1]:
            raise FootfallError(
                f"Animal {animal} cannot {verb} in the motion state '{self.motion_states[animal]}'. "
                "Wait until it is walking on the ground."
            )
        return step, chosen


def _make_proxies(step: Step, animals: Array) -> None:
    step.switch(animals[step.is_in(Procedural.name)[animals]], Pushed.name)
