"""Species: which gaits an animal has, what kind of legs, and how it carries itself."""

import tomllib
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from ....runtime.anatomy import FORE, HIND, Anatomy
from ....runtime.arrays import length
from ....runtime.errors import FootfallError
from ....runtime.parsing import arguments, changed, check_ranges, is_number, known, table
from ..data import DATA
from ..posing.body import neck_and_head
from .patterns import GAITS, PATTERNS, Pattern, split_gait_name
from .style import Style

SPECIES = ("wolf", "cat", "horse", "boar", "deer", "bear", "elephant", "rabbit")
_VERSION = 1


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
    proportions: dict[str, float] = field(default_factory=dict)
    """A typical animal, as `proportions` measures it."""

    @property
    def legs(self) -> LegType:
        return LEG_TYPES[self.leg_type]

    def pattern(self, gait: str) -> Pattern:
        gait = self.gallop if gait == "gallop" else gait
        changes = self.patterns.get("all", {}) | self.patterns.get(gait, {})
        return self.style.apply(replace(PATTERNS[gait], **changes))

    def to_json(self) -> dict[str, Any]:
        return {"version": _VERSION, **changed(self), "style": changed(self.style)}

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
        if not all(is_number(value) and value > 0 for value in table(species.proportions, "proportions").values()):
            raise FootfallError("A species' proportions must be numbers above zero.")
        species = replace(
            species,
            leg_type=known(species.leg_type, LEG_TYPES, "leg type"),
            gallop=known(species.gallop, PATTERNS, "gait pattern"),
            default_gaits=_gait_list(species.default_gaits, "default_gaits", least=1),
            other_gaits=_gait_list(species.other_gaits, "other_gaits", least=0),
            style=style,
            patterns=patterns,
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


def proportions(anatomy: Anatomy) -> dict[str, float]:
    """What tells species apart: the hip height in metres, and other lengths in hip heights."""
    joints = anatomy.skeleton.model_rest[:, 4:]
    tops, soles = joints[anatomy.tops], anatomy.soles.points
    hind = anatomy.legs[2]
    hock = (*hind.segments, hind.foot)[2 if hind.knee_forward else 1]
    neck = neck_and_head(anatomy)
    lengths = {
        "trunk": tops[HIND, 1].mean() - tops[FORE, 1].mean(),
        "neck": length(np.diff(joints[neck], axis=0)).sum(),
        "tail": length(np.diff(joints[list(anatomy.tail)], axis=0)).sum(),
        "hock": joints[hock, 2],
        "hind_foot": np.ptp(soles[HIND, :, 1], axis=1).mean(),
        "foot_width": np.ptp(soles[..., 0], axis=1).mean(),
    }
    height = anatomy.hip_height
    return {"hip_height": height} | {name: float(value) / height for name, value in lengths.items()}


# How far one animal's proportions stray from its species', as a natural logarithm. Size and tail say least.
_SCATTER = {
    "hip_height": 0.6,
    "trunk": 0.2,
    "neck": 0.3,
    "tail": 0.4,
    "hock": 0.25,
    "hind_foot": 0.3,
    "foot_width": 0.3,
}
_SLIGHT = 0.05


def suggest_species(anatomy: Anatomy) -> Species:
    """The built-in species whose proportions are nearest."""
    measured = proportions(anatomy)

    def unlikeness(species: Species) -> float:
        return sum(
            abs(np.log((max(measured[name], 0) + _SLIGHT) / (value + _SLIGHT))) / _SCATTER[name]
            for name, value in species.proportions.items()
        )

    return min(map(species_named, SPECIES), key=unlikeness)
