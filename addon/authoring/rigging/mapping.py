"""Which bones of the animator's rig are which part of the animal, by name."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import MISSING, asdict, dataclass, fields, is_dataclass, replace
from math import isfinite
from typing import Any

from ....runtime.anatomy import FEET
from ....runtime.errors import FootfallError, suggestion
from .survey import Survey

VERSION = 1


@dataclass(frozen=True)
class LegMapping:
    """One leg. The bones need not be each other's parents."""

    girdle: str | None
    """A shoulder blade or half pelvis that carries this leg alone."""
    segments: tuple[str, ...]
    """Two to four bones from the hip or shoulder joint down to the foot; of twist halves, the first."""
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
        data = {"version": VERSION, **_with_lists(asdict(self))}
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
            _expect(version == VERSION, "it has no version number")
            return _read_mapping({key: value for key, value in data.items() if key != "version"})
        except (ValueError, OverflowError) as fault:
            raise FootfallError(f"{source} cannot be read: {fault}. Correct it, or detect the anatomy again.") from None


def with_bones_found(mapping: Mapping, detected: Mapping, names: Collection[str]) -> Mapping:
    """`mapping`, with each bone that is not among `names` replaced by the unmapped one that was `detected` there."""
    mapped = {bone for _, bone in mapping.parts()}

    def mended(old: Any, new: Any) -> Any:
        if isinstance(old, str):
            return new if old in mapped and old not in names and isinstance(new, str) and new not in mapped else old
        if isinstance(old, tuple) and isinstance(new, tuple):
            return (*map(mended, old, new), *old[len(new) :])
        return (
            replace(old, **{k: mended(v, getattr(new, k)) for k, v in vars(old).items()}) if is_dataclass(old) else old
        )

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
        if not 2 <= len(leg.segments) <= 4:
            raise FootfallError(
                f"The {foot} leg of '{rig}' needs two to four bones above the foot and has {len(leg.segments)}. {cure}"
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


def _with_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_lists(item) for key, item in value.items()}
    return [_with_lists(item) for item in value] if isinstance(value, tuple | list) else value


def _expect(holds: bool, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def _expect_keys(data: Any, known: Sequence[str], required: Sequence[str], where: str) -> None:
    _expect(isinstance(data, dict), f"{where} must be a table of {', '.join(known)}")
    for key in data:
        _expect(key in known, f"{where} has the unknown key '{key}' (known: {', '.join(known)})")
    for key in required:
        _expect(key in data, f"{where} lacks '{key}'")


def _expect_fields(data: Any, kind: type, where: str) -> None:
    required = [field.name for field in fields(kind) if field.default is MISSING]
    _expect_keys(data, [field.name for field in fields(kind)], required, where)


def _texts(value: Any, key: str) -> tuple[str, ...]:
    is_list = isinstance(value, list | tuple) and all(isinstance(item, str) and item for item in value)
    _expect(is_list, f"'{key}' must be a list of names")
    return tuple(value)


def _bone(value: Any, key: str) -> str | None:
    _expect(value is None or isinstance(value, str), f"'{key}' must be a bone's name or null")
    return value or None


def _read_leg(data: Any, foot: str) -> LegMapping:
    _expect_fields(data, LegMapping, f"the {foot} leg")
    _expect(isinstance(data["knee_forward"], bool), "'knee_forward' must be true or false")
    return LegMapping(
        girdle=_bone(data["girdle"], "girdle"),
        segments=_texts(data["segments"], "segments"),
        foot=_bone(data["foot"], "foot"),
        toes=_texts(data["toes"], "toes"),
        knee_forward=data["knee_forward"],
    )


def _read_stance(value: Any) -> tuple[str, float] | None:
    match value:
        case None:
            return None
        case [str(action), int(frame) | float(frame)] if isfinite(frame):
            return action, float(frame)
    raise ValueError("'stance' must be an action's name and a frame, or null")


def _read_mapping(data: dict[str, Any]) -> Mapping:
    _expect_fields(data, Mapping, "it")
    _expect_keys(data["legs"], FEET, FEET, "'legs'")
    danglers = data.get("danglers", [])
    _expect(isinstance(danglers, list | tuple), "'danglers' must be a list of chains")
    return Mapping(
        legs=tuple(_read_leg(data["legs"][foot], foot) for foot in FEET),
        spine=_texts(data["spine"], "spine"),
        neck=_texts(data["neck"], "neck"),
        head=_bone(data["head"], "head"),
        tail=_texts(data["tail"], "tail"),
        danglers=tuple(_texts(chain, "danglers") for chain in danglers),
        stance=_read_stance(data.get("stance")),
        doubts=_texts(data.get("doubts", []), "doubts"),
    )
