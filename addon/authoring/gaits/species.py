"""Species: which gaits an animal has, what kind of legs, and how it carries itself."""

import tomllib
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Annotated, Any

from ....runtime.errors import FootfallError
from ....runtime.parsing import Range, arguments, changed, check_ranges, is_number, known, parse_value, table
from ..data import DATA
from .patterns import EXAGGERATIONS, GAITS, PATTERNS, Pattern, checked_gains, split_gait_name
from .style import Style

SPECIES = ("wolf", "cat", "horse", "boar", "deer", "bear", "elephant", "rabbit", "lizard")
_VERSION = 1
_Metres = Annotated[float, Range(0.001, 1000)]
_Degrees = Annotated[float, Range(-120, 120)]


@dataclass(frozen=True)
class LegType:
    extension: float
    """The share of its span that a loaded leg may use."""
    flat_toes: float
    """The share of the heel's lift that the toes resist, staying on the ground."""
    curl: float
    """Degrees that the foot curls back against the leg in swing."""
    heel_strike: float
    """Degrees that the toe is up as the foot lands."""
    upright: float
    """The share of its tilt that the hind cannon resists as the leg gives way."""


LEG_TYPES = {
    "digitigrade": LegType(extension=0.955, flat_toes=0.6, curl=42, heel_strike=0, upright=0.0),
    "unguligrade": LegType(extension=0.975, flat_toes=0.15, curl=55, heel_strike=3, upright=0.6),
    "plantigrade": LegType(extension=0.965, flat_toes=0.8, curl=22, heel_strike=10, upright=0.0),
    "columnar": LegType(extension=0.988, flat_toes=0.1, curl=10, heel_strike=8, upright=0.3),
}


@dataclass(frozen=True)
class Species:
    name: str
    leg_type: str = "digitigrade"
    default_gaits: tuple[str, ...] = ("walk", "trot", "gallop")
    """What it is given unless others are asked for, slow to fast."""
    other_gaits: tuple[str, ...] = ()
    """What else it does in nature. Any gait can still be asked for."""
    gallop: str = "rotary_gallop"
    """The pattern that `gallop` means."""
    style: Style = field(default_factory=Style)
    patterns: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Changes to the fields of `Pattern`, by gait; those under `all` apply to every gait."""
    exaggerated: dict[str, dict[str, Any]] = field(default_factory=dict, compare=False)
    """In the same form: what full exaggeration adds to those fields, where that differs from a dog's."""
    tail_droop: tuple[float, ...] = field(default=(28.0, 58.0, 48.0), compare=False)
    """Degrees below level at the base, the middle and the tip of a tail that was modelled sticking out."""
    neck_slope: tuple[float, ...] = field(default=(10.0, 65.0), compare=False)
    """Degrees above level: the least and the most at which it carries its neck."""
    hip_heights: tuple[float, ...] = field(default=(0.05, 4.0), compare=False)
    """Metres: the least and the most that is believable. A model of another size moves as if it had the usual one."""
    proportions: dict[str, float] = field(default_factory=dict, compare=False)
    """A typical animal, as `suggesting.proportions` measures it."""
    names: tuple[str, ...] = field(default=(), compare=False)
    """Other animals that move like it. A model that is named after one is more likely to be of this species."""
    behaves_like: str | None = field(default=None, compare=False)
    """The built-in species whose behaviours it has. By default its namesake, or one with its type of leg."""

    @property
    def legs(self) -> LegType:
        return LEG_TYPES[self.leg_type]

    def pattern(self, gait: str, exaggeration: float = 0.0) -> Pattern:
        gait = self.gallop if gait == "gallop" else gait
        changes = self.patterns.get("all", {}) | self.patterns.get(gait, {})
        gains = EXAGGERATIONS[gait] | self.exaggerated.get("all", {}) | self.exaggerated.get(gait, {})
        return self.style.apply(replace(PATTERNS[gait], **changes).exaggerated(gains, exaggeration))

    def to_json(self) -> dict[str, Any]:
        """Without what only serves to suggest it."""
        return {"version": _VERSION, **changed(replace(self, proportions={}, names=())), "style": changed(self.style)}

    @classmethod
    def from_json(cls, data: Any) -> "Species":
        data = {key.lower(): value for key, value in table(data, "A species").items()}
        if data.pop("version", None) != _VERSION:
            raise FootfallError(f"A species needs 'version = {_VERSION}'. If it is newer, update Footfall.")
        values = arguments(cls, data, "The species")
        if not isinstance(values.get("name"), str) or not values["name"].strip():
            raise FootfallError('A species needs a name, such as name = "hyena".')
        species = cls(**values)
        style = Style(**arguments(Style, values.get("style", {}), "The style"))
        check_ranges(style, "Style")
        patterns = {
            known(gait, ["all", *PATTERNS], "gait pattern"): arguments(Pattern, changes, f"patterns.{gait}")
            for gait, changes in table(species.patterns, "patterns").items()
        }
        exaggerated = {
            known(gait, ["all", *PATTERNS], "gait pattern"): checked_gains(gains, f"exaggerated.{gait}")
            for gait, gains in table(species.exaggerated, "exaggerated").items()
        }
        if not all(is_number(value) and value > 0 for value in table(species.proportions, "proportions").values()):
            raise FootfallError("A species' proportions must be numbers above zero.")
        heights = parse_value(tuple[_Metres, _Metres], species.hip_heights, "A species' hip_heights")
        parse_value(tuple[_Degrees, _Degrees, _Degrees], species.tail_droop, "A species' tail_droop")
        slopes = parse_value(tuple[_Degrees, _Degrees], species.neck_slope, "A species' neck_slope")
        species = replace(
            species,
            hip_heights=tuple(sorted(heights)),
            neck_slope=tuple(sorted(slopes)),
            leg_type=known(species.leg_type, LEG_TYPES, "leg type"),
            gallop=known(species.gallop, PATTERNS, "gait pattern"),
            default_gaits=_gait_list(species.default_gaits, "default_gaits", least=1),
            other_gaits=_gait_list(species.other_gaits, "other_gaits", least=0),
            behaves_like=None if species.behaves_like is None else known(species.behaves_like, SPECIES, "species"),
            style=style,
            patterns=patterns,
            exaggerated=exaggerated,
        )
        for gait in GAITS:
            species.pattern(gait)
        return species


def _gait_list(names: Any, key: str, least: int) -> tuple[str, ...]:
    if not isinstance(names, tuple) or len(names) < least:
        raise FootfallError(f'A species\' {key} should be a list such as ["walk", "trot"].')
    return tuple("_".join(filter(None, split_gait_name(name))) for name in names)


@cache
def species_named(name: str) -> Species:
    """One of the built-in `SPECIES`."""
    path = DATA / "species" / f"{known(name, SPECIES, 'species')}.toml"
    return Species.from_json(tomllib.loads(path.read_text("utf-8")))
