"""The settings of the motion states, as a graph stores them. They suit an animal of any size."""

import math
from dataclasses import dataclass, fields
from typing import Any

from ..errors import FootfallError


def require_in_range(settings: Any, what: str, may_be_zero: tuple[str, ...] = ()) -> None:
    """Every number in `settings` must be finite and above zero."""
    for item in fields(settings):
        value = getattr(settings, item.name)
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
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
    """How an animal and the moving thing that it stands on feel each other."""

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
