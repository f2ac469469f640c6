"""Courses as data, in the animal's own gaits and strides, so that one course suits any size."""

from dataclasses import dataclass

from ...runtime import FootfallError
from .courses import Section


@dataclass(frozen=True)
class Stretch:
    """One part of a course: some strides of a gait, then perhaps a stop."""

    gait: str = "walk"
    """An animal that lacks it uses its nearest gait."""
    strides: float = 0.0
    """The length, in strides of that gait, braking included."""
    pace: float = 1.0
    """The speed, as a share of the gait's authored speed."""
    turn: float = 0.0
    """From 1, the tightest turn to the left, to -1."""
    degrees: float = 0.0
    """Go on until the animal has come round by this much, before counting any strides."""
    to_section: float = 0.0
    """Go on until the animal has passed this many sections of the ground, before counting any strides."""
    steady: bool = False
    """Count the strides only once the animal has reached the speed."""
    stand: float = 0.0
    """Seconds to stand still at the end; 0 runs on into the next stretch."""


@dataclass(frozen=True)
class Scenario:
    description: str
    stretches: tuple[Stretch, ...]
    ground: tuple[Section, ...] = ()
    """A straight track; without it the ground is flat."""


SCENARIOS = {
    "stop-and-go": Scenario(
        "Eight stops of a second, each at another phase of the stride",
        (
            Stretch(stand=0.5),
            *(Stretch("walk", strides, stand=1.0) for strides in (2.17, 1.5, 2.67, 1.5, 2.17, 1.5)),
            *(Stretch("trot", strides, stand=1.0) for strides in (1.37, 1.6)),
        ),
    ),
    "gears": Scenario(
        "From standing through every gait to a full gallop, and back",
        (
            Stretch(stand=0.5),
            Stretch("walk", 3, steady=True),
            Stretch("trot", 4, steady=True),
            Stretch("gallop", 5, steady=True),
            Stretch("trot", 3, steady=True),
            Stretch("walk", 2.5, steady=True, stand=1.0),
        ),
    ),
    "slalom": Scenario(
        "Turns both ways at a walk and a trot, down to a radius of two body lengths",
        (
            Stretch(stand=0.5),
            Stretch("walk", 1.5),
            Stretch("walk", turn=1, degrees=90),
            Stretch("walk", turn=-1, degrees=150),
            Stretch("walk", turn=0.6, degrees=60),
            Stretch("trot", 2, steady=True),
            Stretch("trot", turn=0.6, degrees=80),
            Stretch("trot", turn=-1, degrees=150),
            Stretch("trot", turn=1, degrees=90),
            Stretch("trot", 2),
            Stretch("walk", 2, steady=True, stand=1.0),
        ),
    ),
    "hills": Scenario(
        "Up, down and across slopes of 30 degrees, with a stop on the way up",
        (
            Stretch(stand=0.5),
            Stretch("walk", 0.3, to_section=2.4, stand=1.0),
            Stretch("walk", to_section=11),
            Stretch("trot", to_section=14),
            Stretch("walk", 1.5, steady=True, stand=1.0),
        ),
        (
            Section(1.5),
            *(Section(0.8, climb=30, eased=True), Section(3.5, climb=30), Section(0.8, eased=True), Section(1)),
            *(Section(0.8, climb=-30, eased=True), Section(3.5, climb=-30), Section(0.8, eased=True), Section(1)),
            *(Section(2, bank=30, eased=True), Section(3, bank=30)),
            *(Section(4, bank=-30, eased=True), Section(4, bank=-30), Section(3, eased=True)),
            Section(8),
        ),
    ),
    "stairs": Scenario(
        "Up and down five risers of 0.15 hip heights",
        (Stretch(stand=0.5), Stretch("walk", 0.6, pace=0.7, to_section=5, stand=1.0)),
        (Section(2), Section(risers=5), Section(2), Section(risers=-5), Section(1)),
    ),
}
"""By name."""


def scenario_named(name: str) -> Scenario:
    if name not in SCENARIOS:
        raise FootfallError(f"There is no scenario '{name}'. Choose one of: {', '.join(SCENARIOS)}.")
    return SCENARIOS[name]
