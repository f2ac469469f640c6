"""Gait patterns: how each gait moves a dog-like animal, before species and style have their say."""

import tomllib
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from ....runtime.errors import FootfallError
from ....runtime.parsing import arguments, check_ranges, keyed, known, parse_value, setting
from ..data import DATA

SIDES = ("left", "right")
MIRRORED_FEET = [1, 0, 3, 2]


@dataclass(frozen=True)
class Pattern:
    """Lengths are in hip heights and angles in degrees. Ranges of motion are peak to peak."""

    family: str = "walk"
    """The clip's `gait`."""
    variant: str = ""
    """The clip's `variant`; `{side}` stands for left or right."""
    side: str = ""
    """The lead or the direction that these figures are for. Empty for a gait that has neither."""
    bounces: bool = False
    """Whether the body rides on springy legs and flies between them, or vaults over stiff ones."""
    phases: tuple[float, ...] = setting((0.17, 0.67, 0.0, 0.5), 0, 1)
    """When each foot lands."""
    froude: float = setting(0.16, 0.001, 40)
    """The usual speed, as speed squared over gravity times hip height."""
    stride: float = setting(1.0, 0.1, 2)
    """Times the stride that size and speed predict."""
    least_duty: float = setting(0.55, 0.1, 0.9)
    most_duty: float = setting(0.72, 0.1, 0.9)
    heading: float = setting(0.0, -180, 180)
    """The direction of travel, to the left of straight ahead."""
    turns: bool = False
    """Whether it turns on the spot. Its speed is then that of the feet round their circle."""
    swims: bool = False
    """Whether the feet paddle, and never touch the ground."""
    crouch: float = setting(0.0, -0.2, 0.7)
    track: float = setting(0.75, 0, 6)
    """The distance between left and right feet, as a share of that at rest."""
    fore_lift: float = setting(0.08, 0.005, 2)
    hind_lift: float = setting(0.07, 0.005, 2)
    wrist_fold: float = setting(60.0, 0, 140)
    hock_lag: float = setting(14.0, 0, 90)
    """How far the metatarsus trails in swing."""
    toe_roll: float = setting(42.0, 0, 85)
    shoulder_travel: float = setting(0.13, 0, 0.8)
    stretch: float = setting(0.0, 0, 1)
    """How far the legs open out in the air: the fore feet ahead of their landing, the hind behind their lift-off."""
    gather: float = setting(0.0, 0, 1)
    """How far they cross under the body: the hind feet ahead of their landing, the fore behind their lift-off."""
    leap: float = setting(0.0, 0, 0.6)
    """How much higher than gravity allows the body rises in flight."""
    leaps_stretched: bool = False
    """Whether that is the flight from the hind feet onto the fore, as in a dog, or from the fore onto the hind."""
    bob: float = setting(0.04, 0, 0.4)
    """Of a vaulting body. A bouncing one gets its bob from gravity."""
    spring: float = setting(1.0, 0.1, 6)
    """Of a bouncing body: the higher, the more sharply each foot's push peaks, and the bigger the bob."""
    pitch: float = setting(2.5, 0, 60)
    """The most that a bouncing trunk rocks."""
    flex: float = setting(3.0, 0, 90)
    pelvis_yaw: float = setting(10.0, 0, 60)
    chest_swing: float = setting(0.35, 0, 2)
    """The chest's yaw, as a share of the pelvis's. Near 1, the spine bends in a standing wave."""
    pelvis_roll: float = setting(-5.0, -45, 45)
    """Positive where a hip is high just after its foot lands."""
    sway: float = setting(0.025, 0, 0.4)
    neck_drop: float = setting(8.0, -90, 90)
    head_steadiness: float = setting(0.4, 0, 1)
    """The share of the withers' bob that the neck absorbs."""
    head_nod: float = setting(2.0, 0, 90)
    tail_raise: float = setting(0.1, -2, 3)
    """0 leaves the tail as it rests; 1 holds it straight out behind."""
    tail_swing: float = setting(30.0, 0, 180)
    tail_whip: float = setting(0.0, 0, 180)
    """Up and down, once a stride, at its tip."""
    tail_wave: float = setting(0.0, 0, 3)
    """How far the tail carries on the wave of the spine, as a share of the pelvis's yaw."""

    def __post_init__(self) -> None:
        check_ranges(self, "Gait")
        if np.shape(self.phases) != (4,) or self.least_duty > self.most_duty:
            raise FootfallError("A gait needs four phases (FL, FR, HL, HR), and least_duty no more than most_duty.")
        if self.side not in ("", *SIDES) or not isinstance(self.family, str) or not isinstance(self.variant, str):
            raise FootfallError("A gait's family and variant are words, and its side is left or right.")

    def exaggerated(self, gains: dict[str, Any], share: float) -> "Pattern":
        """With that `share` of `gains` added to its fields."""
        values = {name: np.add(getattr(self, name), np.multiply(share, gain)) for name, gain in gains.items()}
        values = {name: tuple((value % 1).tolist()) if value.ndim else float(value) for name, value in values.items()}
        values = within_ranges(Pattern, values)
        least = min(values.get("least_duty", self.least_duty), values.get("most_duty", self.most_duty))
        return replace(self, **values | {"least_duty": least}) if share else self

    def on_side(self, side: str | None) -> "Pattern":
        """This gait on the given lead, or going the given way."""
        if not side or not self.side or side == self.side:
            return self
        phases = tuple(self.phases[foot] for foot in MIRRORED_FEET)
        return replace(self, side=side, phases=phases, heading=-self.heading, variant=self.variant or "{side}_lead")


def within_ranges(cls: type, values: dict[str, Any]) -> dict[str, Any]:
    """`values` for fields of `cls`, with each single number brought into its field's range."""
    ranges = {item.name: item.metadata for item in fields(cls)}
    return {
        name: value if isinstance(value, tuple) else min(max(value, ranges[name]["low"]), ranges[name]["high"])
        for name, value in values.items()
    }


def checked_gains(data: Any, where: str) -> dict[str, Any]:
    """A table of what full exaggeration adds to the numbers of a `Pattern`."""
    gains = keyed(data, (item.name for item in fields(Pattern) if item.metadata), where)
    hints = {name: tuple[float, float, float, float] if name == "phases" else float for name in gains}
    return {name: parse_value(hints[name], gain, f"{where}: '{name}'") for name, gain in gains.items()}


def _load() -> tuple[dict[str, Pattern], dict[str, dict[str, Any]]]:
    patterns: dict[str, Pattern] = {}
    gains: dict[str, dict[str, Any]] = {}
    for name, data in tomllib.loads((DATA / "gaits.toml").read_text("utf-8")).items():
        like = data.pop("like", None)
        gains[name] = gains.get(like, {}) | checked_gains(data.pop("exaggerated", {}), name)
        patterns[name] = replace(patterns.get(like, Pattern()), **arguments(Pattern, data, name))
    return patterns, gains


PATTERNS, EXAGGERATIONS = _load()
GAITS = (*PATTERNS, "gallop")
"""Every gait's name. `gallop` is whichever kind the species uses."""


def split_gait_name(name: str) -> tuple[str, str | None]:
    """`canter_left` as `("canter", "left")`."""
    sided = [gait for gait in GAITS if gait == "gallop" or PATTERNS[gait].side]
    choices = {gait: (gait, None) for gait in GAITS} | {f"{g}_{side}": (g, side) for g in sided for side in SIDES}
    return choices[known(name, choices, "gait")]
