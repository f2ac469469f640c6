"""What the animator asks of a gait."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ....runtime.anatomy import FEET
from ....runtime.arrays import Array
from ....runtime.errors import FootfallError
from ....runtime.parsing import arguments, changed, check_ranges, is_number, known, setting, table
from ..signals.cycles import spline
from .patterns import SIDES, Pattern, split_gait_name
from .species import Species, species_named
from .style import Style

_USUAL_LIMP = 0.7

CURVES = {
    "hips_height": (0.15, "Raises the hips"),
    "chest_height": (0.15, "Raises the shoulders"),
    "body_sway": (0.15, "Moves the body to the left"),
    "spine_arch": (math.radians(40), "Rounds the back"),
    "spine_bend": (math.radians(40), "Bends the spine to the left"),
    "neck_lift": (math.radians(35), "Raises the neck"),
    "head_lift": (math.radians(35), "Raises the nose"),
    "head_turn": (math.radians(45), "Turns the head to the left"),
    "tail_lift": (math.radians(60), "Raises the tail"),
    "tail_swing": (math.radians(60), "Swings the tail to the left"),
    "fore_step": (1.0, "Raises the fore feet, from lift-off to landing"),
    "hind_step": (1.0, "Raises the hind feet, from lift-off to landing"),
}
"""Each editable curve: what a value of 1 adds (hip heights, radians or step heights), and what it does."""


@dataclass(frozen=True)
class GaitRecipe(Style):
    """Whatever is None follows from the animal's size and the other settings."""

    gait: str = "walk"
    species: Species = field(default_factory=lambda: species_named("wolf"))
    speed: float | None = setting(None, 0.001, 1000, "Metres a second")
    fps: float = setting(30, 1, 10_000, "Frames a second; a stride takes a whole number of them")
    exaggeration: float = setting(0.6, 0, 1, "From the measured animal to one that leaps and stretches as in a cartoon")
    side: str | None = None
    """The lead, or the way to step or turn. `gait` may give it as a suffix: `canter_left`."""
    stride: float | None = setting(None, 0.001, 1000, "Metres travelled in one cycle")
    frequency: float | None = setting(None, 0.02, 30, "Strides a second")
    duty: tuple[float, ...] | float | None = setting(None, 0.08, 0.92, "The share of the stride a foot is down")
    phases: tuple[float, ...] | None = setting(None, 0, 1, "When in the stride each foot lands")
    limp: tuple[float, ...] = setting((0.0,) * 4, 0, 1, "How much the animal spares each leg")
    """Also given as a table such as `{"FL": 0.5}`, or as the name of one foot."""
    look: float = setting(0.0, -180, 180, "Degrees to look left of the way it travels; far round, it strafes")
    curves: dict[str, tuple[tuple[float, float], ...]] = field(default_factory=dict)
    """`(phase, value)` keys for any of `CURVES`, with values from -1 to 1."""
    family: str | None = None
    """The name shared by clips that were made to blend with one another."""

    def __post_init__(self) -> None:
        gait, side = split_gait_name(self.gait)
        side = side or self.side
        object.__setattr__(self, "gait", gait)
        object.__setattr__(self, "side", side and known(side, SIDES, "side"))
        if isinstance(self.limp, str | dict):
            lame = {self.limp: _USUAL_LIMP} if isinstance(self.limp, str) else self.limp
            lame = {known(foot, map(str.lower, FEET), "foot"): share for foot, share in lame.items()}
            object.__setattr__(self, "limp", tuple(lame.get(foot.lower(), 0.0) for foot in FEET))
        for name in ("duty", "phases", "limp"):
            if isinstance(value := getattr(self, name), list):
                object.__setattr__(self, name, tuple(value))
        check_ranges(self, f"Gait '{gait}'")
        per_foot = [value for value in (self.duty, self.phases) if isinstance(value, tuple)]
        if is_number(self.phases) or any(len(value) != 4 for value in per_foot):
            raise FootfallError(f"Gait '{gait}': give phases or duty for four feet, in the order FL, FR, HL, HR.")
        if np.shape(self.limp) != (4,):
            raise FootfallError(f"Gait '{gait}': say which leg limps, as in limp = \"FL\" or limp = {{ FL = 0.5 }}.")
        curves = {
            known(name, CURVES, "curve"): _keys(name, keys) for name, keys in table(self.curves, "curves").items()
        }
        object.__setattr__(self, "curves", curves)

    @cached_property
    def usual_pattern(self) -> Pattern:
        """The species' own, without this recipe's style."""
        return self.species.pattern(self.gait, self.exaggeration)

    @cached_property
    def pattern(self) -> Pattern:
        return self.apply(self.usual_pattern).on_side(self.side)

    @property
    def clip_name(self) -> str:
        """The usual name of its clip, such as `canter_left` or `trot_look_right_90`."""
        pattern = self.pattern
        side = pattern.side if "{side}" in pattern.variant else None
        return "_".join(filter(None, [self.gait, side])) + self.look_suffix

    @property
    def look_suffix(self) -> str:
        return f"_{self.variant}_{abs(self.look):g}" if self.look else ""

    @property
    def variant(self) -> str | None:
        """Its clip's `variant`."""
        if self.look:
            return "look_left" if self.look > 0 else "look_right"
        pattern = self.pattern
        return "blend" if self.family else pattern.variant.replace("{side}", pattern.side) or None

    def curve(self, name: str, phase: Array) -> Array:
        """What the animator's curve adds at `phase`, in the unit that `CURVES` gives."""
        return CURVES[name][0] * spline(self.curves.get(name, ()), phase)

    def to_json(self) -> dict[str, Any]:
        always = {"gait": self.gait, "species": self.species.to_json(), "exaggeration": self.exaggeration}
        return {"kind": "gait", **changed(self), **always}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "GaitRecipe":
        values = arguments(cls, {key: value for key, value in data.items() if key != "kind"}, "The gait")
        if "species" in values:
            values["species"] = Species.from_json(values["species"])
        # The first release made the measured animal.
        values.setdefault("exaggeration", 0.0)
        return cls(**values)


def _keys(name: str, keys: Any) -> tuple[tuple[float, float], ...]:
    def is_key(key: Any) -> bool:
        return isinstance(key, list | tuple) and len(key) == 2 and all(is_number(x) and abs(x) <= 1 for x in key)

    if not isinstance(keys, list | tuple) or not all(map(is_key, keys)):
        raise FootfallError(f"Curve '{name}' needs (phase, value) pairs, with phase 0 to 1 and value -1 to 1.")
    return tuple((float(phase), float(value)) for phase, value in keys)
