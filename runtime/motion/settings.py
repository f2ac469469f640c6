# SPDX-License-Identifier: MIT
"""The settings of the motion states, as a graph stores them. They suit an animal of any size."""

import math
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any

from ..errors import FootfallError


def require_in_range(settings: Any, what: str, may_be_zero: tuple[str, ...] = ()) -> None:
    """Every number in `settings` must be finite and above zero."""
    for item in fields(settings):
        value = getattr(settings, item.name)
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        if is_number and not (0 < value < math.inf or (value == 0 and item.name in may_be_zero)):
            raise FootfallError(f"The {what}'s '{item.name}' is {value}. Make it a number above zero.")


@dataclass(frozen=True)
class Jumping:
    """How far a jump clip may be stretched to reach its target."""

    shortest: float = 0.3
    """The shortest flight, as a share of the clip's."""
    longest: float = 2.0
    """The longest flight, as a share of the clip's."""
    highest: float = 1.2
    """How far above the take-off it may land, in hip heights."""
    deepest: float = 2.5
    """How far below the take-off it may land, in hip heights."""
    widest: float = 35.0
    """Degrees by which the target may lie to one side."""

    def __post_init__(self) -> None:
        require_in_range(self, "jump", ("shortest", "highest", "deepest", "widest"))
        if self.shortest > self.longest:
            raise FootfallError("The jump's 'shortest' is more than its 'longest'. Swap them.")


@dataclass(frozen=True)
class Impulse:
    """A clip event that pushes down on what the animal stands on."""

    event: str = ""
    """The name of the event."""
    strength: float = 0.3
    """The animal's mass times this speed, in units of sqrt(g * hip height)."""

    def __post_init__(self) -> None:
        require_in_range(self, "impulse", ("strength",))


@dataclass(frozen=True)
class Riding:
    """How an animal and the moving prop that it stands on affect each other."""

    lag: float = 0.5
    """The half-life of the filter on the parent's motion, in units of sqrt(hip height / g)."""
    foresight: float = 0.8
    """How far ahead it leans for the parent's angular velocity, in the same unit."""
    footfall: float = 0.2
    """The impulse of each footfall: the animal's mass times this speed, in units of sqrt(g * hip height)."""
    impulses: tuple[Impulse, ...] = (Impulse("rear_land", 0.5),)
    """Other events that push the parent down."""

    def __post_init__(self) -> None:
        require_in_range(self, "riding", ("lag", "foresight", "footfall"))


@dataclass(frozen=True)
class Proxy:
    """The whole animal as one rigid body, for pushes and ropes."""

    grip: float = 0.7
    """How hard the legs stop a sideways or backward skid, in units of gravity."""
    stumble: float = 0.5
    """How readily it turns to go with a push. 0 keeps its heading."""
    stretch: float = 0.02
    """How far a rope gives under the animal's weight, in hip heights."""

    def __post_init__(self) -> None:
        require_in_range(self, "proxy", ("stumble", "stretch"))


@dataclass(frozen=True)
class Strengths:
    """How firmly motors hold each part of a jolted or flailing body to its animation, from 0 (limp) to 1."""

    trunk: float = 0.3
    """The pelvis, the back and the chest."""
    neck: float = 0.28
    """The neck."""
    head: float = 0.3
    """The head."""
    tail: float = 0.22
    """The tail, and an elephant's trunk."""
    forelegs: float = 0.6
    """Both forelegs."""
    hindlegs: float = 0.6
    """Both hind legs."""

    def __post_init__(self) -> None:
        for item in fields(self):
            if not 0 <= getattr(self, item.name) <= 1:
                raise FootfallError(f"The strength of the {item.name} is {getattr(self, item.name)}. Make it 0 to 1.")


@dataclass(frozen=True)
class Falling:
    """Hits, falls and explosions. Times are in units of sqrt(hip height / g)."""

    jolt_ragdoll: str = ""
    """The ragdoll set-up for a hit that it rides out. Blank for the first."""
    fall_ragdoll: str = ""
    """The ragdoll set-up for a fall. Blank for the first."""
    blast_ragdoll: str = ""
    """The ragdoll set-up for an explosion. Blank for the first."""
    topples_at: float = 0.8
    """The lightest hit that fells it, in units of sqrt(g * hip height)."""
    recovery: float = 3.5
    """How long a jolt lasts."""
    flails_for: float = 6.0
    """How long it flails after an explosion."""
    lies_for: float = 1.5
    """How long it lies still before it gets up."""
    patience: float = 45.0
    """How long a ragdoll may take to settle before animation takes over anyway."""
    strengths: Strengths = field(default_factory=Strengths)
    """Of the motors, by part of the body."""

    def __post_init__(self) -> None:
        require_in_range(self, "fall", ("topples_at", "lies_for"))
