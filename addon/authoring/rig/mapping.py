"""Which bones of the animator's rig are which part of the animal, by name."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from ....runtime.anatomy import FEET
from ....runtime.errors import FootfallError, suggestion
from ....runtime.parsing import ParseError, keyed, parse
from .survey import Survey

VERSION = 1
DEFAULT_POSE = ""
"""As the action of a stance: the pose that the rig has with no action playing, such as a glTF file's own."""


@dataclass(frozen=True)
class LegMapping:
    """One leg. The bones need not be each other's parents."""

    girdle: str | None
    """A shoulder blade or half pelvis that carries this leg alone."""
    segments: tuple[str, ...]
    """One to four bones from the hip or shoulder joint down to the foot; of twist halves, the first."""
    foot: str | None
    """The paw or pastern. None when the last segment reaches the ground itself."""
    toes: tuple[str, ...]
    """The chain below the foot, without tips."""
    knee_forward: bool
    """Whether the joint below the first segment points forward (a stifle) or back (an elbow)."""

    @property
    def bones(self) -> tuple[str, ...]:
        """Segments, foot and toes, top to toe."""
        return (*self.segments, *([self.foot] if self.foot else []), *self.toes)


@dataclass(frozen=True)
class Mapping:
    """The parts of an animal, as detected or as the animator corrected them."""

    legs: tuple[LegMapping, ...]
    """In the order of `FEET`."""
    spine: tuple[str, ...]
    """Hips to chest; at least one."""
    neck: tuple[str, ...]
    head: str | None
    tail: tuple[str, ...]
    danglers: tuple[tuple[str, ...], ...] = ()
    """Chains on the head that trail its motion, base to tip: ears, a trunk."""
    stance: tuple[str, float] | None = None
    """The action and frame to stand in when the rest pose is no stance."""
    doubts: tuple[str, ...] = ()
    """What detection is unsure of, in words for the animator."""

    def parts(self) -> Iterator[tuple[str, str]]:
        """Every mapped bone, as (the part in words, the bone's name)."""
        for foot, leg in zip(FEET, self.legs, strict=True):
            yield from ((f"{foot} leg", bone) for bone in (leg.girdle, *leg.bones) if bone)
        chains = {"spine": self.spine, "neck": self.neck, "head": (self.head,), "tail": self.tail}
        for part, chain in chains.items():
            yield from ((part, bone) for bone in chain if bone)
        yield from (("ears or trunk", bone) for chain in self.danglers for bone in chain)

    def to_json(self) -> dict[str, Any]:
        """Plain data for `json.dumps`, with a version number."""
        data = json.loads(json.dumps({"version": VERSION, **asdict(self)}))
        return {**data, "legs": dict(zip(FEET, data["legs"], strict=True))}

    @classmethod
    def from_json(cls, data: Any, source: str = "The mapping") -> "Mapping":
        """The reverse of `to_json`. `source` names where the data came from, for errors."""
        version = data.get("version") if isinstance(data, dict) else None
        if isinstance(version, int) and version > VERSION:
            raise FootfallError(
                f"{source} is from a newer Footfall (version {version}). Update Footfall, or detect the anatomy again."
            )
        try:
            if version != VERSION:
                raise ParseError("It has no version number.")
            legs = keyed(data.get("legs"), map(str.lower, FEET), "'legs'")
            if len(legs) != len(FEET):
                raise ParseError(f"'legs' needs all of {', '.join(FEET)}.")
            parts = {key: value for key, value in data.items() if key != "version"}
            return parse(cls, parts | {"legs": [legs[foot.lower()] for foot in FEET]}, "It")
        except ParseError as fault:
            raise FootfallError(f"{source} cannot be read. {fault} Correct it, or detect the anatomy again.") from None


def with_bones_found(mapping: Mapping, detected: Mapping, names: Collection[str]) -> Mapping:
    """`mapping`, with each bone that is not among `names` replaced by the unmapped one that was `detected` there."""
    mapped = {bone for _, bone in mapping.parts()}

    def mended(old: Any, new: Any) -> Any:
        if isinstance(old, str):
            return new if old in mapped and old not in names and isinstance(new, str) and new not in mapped else old
        if isinstance(old, tuple) and isinstance(new, tuple):
            return (*map(mended, old, new), *old[len(new) :])
        if isinstance(old, Mapping | LegMapping):
            return replace(old, **{name: mended(value, getattr(new, name)) for name, value in vars(old).items()})
        return old

    return mended(mapping, detected)


def check(mapping: Mapping, survey: Survey) -> None:
    """Raise unless the mapping describes an animal that this rig can be."""
    check_names(mapping, survey.name, survey.names)


def check_names(mapping: Mapping, rig: str, names: Sequence[str]) -> None:
    """`check`, given only the names of the rig and of its bones."""
    cure = "Correct the mapping, or detect the anatomy again."
    if len(mapping.legs) != len(FEET):
        raise FootfallError(f"The mapping of '{rig}' has {len(mapping.legs)} legs and needs four. {cure}")
    if not mapping.spine:
        raise FootfallError(f"The mapping of '{rig}' has no spine bone. {cure}")
    for foot, leg in zip(FEET, mapping.legs, strict=True):
        if not 1 <= len(leg.segments) <= 4:
            raise FootfallError(
                f"The {foot} leg of '{rig}' needs one to four bones above the foot and has {len(leg.segments)}. {cure}"
            )
        if leg.toes and not leg.foot:
            raise FootfallError(f"The {foot} leg of '{rig}' has the toe '{leg.toes[0]}' but no foot. {cure}")
    used: dict[str, str] = {}
    for part, bone in mapping.parts():
        if bone not in names:
            hint = suggestion(bone, sorted(set(names) - {name for _, name in mapping.parts()}))
            raise FootfallError(f"'{rig}' has no bone '{bone}', which is mapped to the {part}. {hint}{cure}")
        if bone in used:
            raise FootfallError(
                f"The bone '{bone}' of '{rig}' is mapped twice, to the {used[bone]} and the {part}. {cure}"
            )
        used[bone] = part
