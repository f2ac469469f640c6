# SPDX-License-Identifier: MIT
"""Small nodes that turn values into the weights and conditions that other nodes need."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ... import rigid
from ...arrays import FORWARD, LEFT, UP, Array, length
from ...errors import FootfallError
from ...springs import follow
from ...state import Arrays
from ..blending import unit
from ..node import (
    NOT_NEGATIVE,
    POSITIVE,
    Context,
    Kind,
    Node,
    ValueOp,
    limited,
    socket,
)
from ..tick import Tick

_IN_SCRIPT = "Unreal: a maths node. Unity and Godot: a script that sets a parameter"
# Results stay within this, so that no chain of products overflows.
_LARGEST = 1e9
_OPERATIONS: dict[str, Callable[[Array, Array], Array]] = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "minimum": np.minimum,
    "maximum": np.maximum,
    "distance": lambda a, b: np.abs(a - b),
    "above": np.greater,
    "at_least": np.greater_equal,
    "below": np.less,
    "at_most": np.less_equal,
    "equal": np.equal,
    "and": np.logical_and,
    "or": np.logical_or,
    "and_not": lambda a, b: np.logical_and(a, np.logical_not(b)),
}


class _Formula(ValueOp):
    """A value with no memory."""

    def __init__(self, kind: Kind, formula: Callable[[Tick], Array]) -> None:
        self.kind, self._formula = kind, formula

    def value(self, tick: Tick, state: Arrays) -> Array:
        value = self._formula(tick)
        return value if self.kind == "bool" else np.minimum(np.maximum(value, -_LARGEST), _LARGEST)


@dataclass(frozen=True)
class Math(Node):
    """Arithmetic on two numbers."""

    a: str | float = socket("float", 0.0)
    """The first number."""
    operation: Literal["add", "subtract", "multiply", "minimum", "maximum", "distance"] = "multiply"
    """What to do with them. Distance is the difference without its sign."""
    b: str | float = socket("float", 1.0)
    """The second number."""

    engine = _IN_SCRIPT

    def compile(self, context: Context) -> ValueOp:
        return _Formula("float", lambda tick: _OPERATIONS[self.operation](tick.value(self.a), tick.value(self.b)))


@dataclass(frozen=True)
class Remap(Node):
    """Maps one range of numbers to another, and holds at its ends."""

    value: str | float = socket("float", "speed")
    """The number to map."""
    from_low: float = 0.0
    """The input that gives the low output."""
    from_high: float = 1.0
    """The input that gives the high output."""
    to_low: float = 0.0
    """The output at one end."""
    to_high: float = 1.0
    """The output at the other."""

    engine = "Unreal: Map Range Clamped. Unity and Godot: a script that sets a parameter"

    def compile(self, context: Context) -> ValueOp:
        if self.from_low == self.from_high:
            raise FootfallError("'from_low' and 'from_high' are the same. Set them apart.")
        return _Formula("float", self._mapped)

    def _mapped(self, tick: Tick) -> Array:
        share = unit((tick.value(self.value) - self.from_low) / (self.from_high - self.from_low))
        return self.to_low + share * (self.to_high - self.to_low)


@dataclass(frozen=True)
class Compare(Node):
    """A condition on a number."""

    value: str | float = socket("float", "speed")
    """The number to test."""
    test: Literal["above", "at_least", "below", "at_most", "equal"] = "above"
    """How it must stand to the threshold."""
    threshold: str | float = socket("float", 0.0)
    """The number to test it against."""

    engine = "Unreal: a transition rule. Unity: a condition. Godot: an advance expression"

    def compile(self, context: Context) -> ValueOp:
        return _Formula("bool", lambda tick: _OPERATIONS[self.test](tick.value(self.value), tick.value(self.threshold)))


@dataclass(frozen=True)
class Logic(Node):
    """Joins two conditions."""

    a: str = socket("bool")
    """The first condition."""
    operation: Literal["and", "or", "and_not"] = "and"
    """Both, either, or the first without the second."""
    b: str = socket("bool")
    """The second condition."""

    engine = Compare.engine

    def compile(self, context: Context) -> ValueOp:
        return _Formula("bool", lambda tick: _OPERATIONS[self.operation](tick.value(self.a), tick.value(self.b)))


@dataclass(frozen=True)
class Choose(Node):
    """One of two numbers, by a condition."""

    condition: str = socket("bool")
    """What decides."""
    if_true: str | float = socket("float", 1.0)
    """The number while it holds."""
    if_false: str | float = socket("float", 0.0)
    """The number while it does not."""

    engine = "Unreal: Select Float. Unity and Godot: a script that sets a parameter"

    def compile(self, context: Context) -> ValueOp:
        condition, a, b = self.condition, self.if_true, self.if_false
        return _Formula("float", lambda tick: np.where(tick.value(condition), tick.value(a), tick.value(b)))


@dataclass(frozen=True)
class Component(Node):
    """One number from a vector in world space, as the animal sees it."""

    vector: str = socket("vector")
    """A direction, such as an acceleration, or a point."""
    axis: Literal["forward", "left", "up", "length"] = "forward"
    """Which of the animal's own axes to measure along."""
    is_point: bool = False
    """Measure from where the animal is."""

    engine = "Unreal: Inverse Transform Direction. Unity and Godot: a script that sets a parameter"

    def compile(self, context: Context) -> ValueOp:
        return _Formula("float", self._measured)

    def _measured(self, tick: Tick) -> Array:
        root = tick.root if self.is_point else rigid.make(tick.root[:, :4], np.zeros(3))
        seen = rigid.apply(rigid.inverse(root), tick.value(self.vector))
        return length(seen) if self.axis == "length" else seen @ {"forward": FORWARD, "left": LEFT, "up": UP}[self.axis]


@dataclass(frozen=True)
class Asked(Node):
    """A condition that holds for one tick when the caller asks for an action."""

    action: str = "action"
    """The name that the caller gives to `act`."""

    engine = "Unreal: an event that sets a variable. Unity: a trigger. Godot: travel()"

    def compile(self, context: Context) -> ValueOp:
        if not self.action:
            raise FootfallError("its action has no name. Give it one.")
        op = _Formula("bool", lambda tick: tick.asked(self.action))
        op.actions = (self.action,)
        return op


@dataclass(frozen=True)
class Filter(Node):
    """Calms a noisy or sudden number: a dead zone, then a spring that does not overshoot, then a rate limit."""

    value: str | float = socket("float", "speed")
    """The number to follow. The filter starts on it."""
    half_life: float = limited(0.1, NOT_NEGATIVE)
    """Seconds to cover half of a jump; 0 for no smoothing."""
    max_rate: float = limited(0.0, NOT_NEGATIVE)
    """The most it changes in a second; 0 for no limit."""
    dead_zone: float = limited(0.0, NOT_NEGATIVE)
    """Inputs this near zero count as zero, and others as this much nearer."""

    engine = "Unreal: an input's interpolation. Unity: SetFloat with damping. Godot: a script that sets a parameter"

    def compile(self, context: Context) -> ValueOp:
        return _Filter(self)


class _Filter(ValueOp):
    def __init__(self, node: Filter) -> None:
        self._node = node

    def start(self, count: int) -> Arrays:
        return {"value": np.full(count, np.nan), "rate": np.zeros(count)}

    def value(self, tick: Tick, state: Arrays) -> Array:
        node, wanted = self._node, tick.value(self._node.value)
        if node.dead_zone:
            wanted = wanted - wanted.clip(-node.dead_zone, node.dead_zone)
        before = np.where(np.isnan(state["value"]), wanted, state["value"])
        if not tick.dt:
            return before
        value, rate = follow(before, state["rate"], wanted, node.half_life, tick.dt)
        most = node.max_rate or math.inf
        state["value"] = before + (value - before).clip(-most * tick.dt, most * tick.dt)
        state["rate"] = rate.clip(-most, most)
        return state["value"]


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
