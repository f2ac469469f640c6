"""A key pose in body terms. Angles are in degrees, positive up and to the animal's left; lengths in hip heights."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, Literal

from ....runtime.parsing import ParseError, Range, hints_of, keyed, known, parse, setting

STAND = "stand"
"""The name of the neutral pose."""
FOOT_KEYS = ("fore_left", "fore_right", "hind_left", "hind_right")
Settings = dict[str, Any]
"""Some of the fields of a `Pose` as they were typed, and under `pose` the name of the one that they change."""

_Angle = Annotated[float, Range(-200, 200)]
_PAIRS = {"fore": FOOT_KEYS[:2], "hind": FOOT_KEYS[2:]}
_SIDED = ("left", "yaw", "roll", "twist", "bend", "turn", "tilt", "tail_turn")


@dataclass(frozen=True)
class Foot:
    """Either a place, measured from where the foot stands, or the `angles` of its leg."""

    forward: float = setting(0.0, -2, 2)
    out: float = setting(0.0, -2, 2)
    up: float = setting(0.0, 0, 3)
    place: Literal["last", "next"] | None = None
    """Stands where it was in the key before, or where it will be in the next."""
    pitch: float = setting(0.0, -200, 200)
    """Toe down, and on round to folded back."""
    angles: tuple[_Angle, _Angle, _Angle] | None = None
    """Forward of straight down: upper arm or thigh, forearm or shin, and cannon."""
    splay: float = setting(0.0, -90, 90)
    """With `angles`: how far the leg is turned out."""
    spread: float = setting(0.0, -90, 90)
    """With `angles`: how far it is raised to the side."""
    free: bool = False
    """With `angles`: the foot goes with the body, and is not set on the ground."""


@dataclass(frozen=True)
class Pose:
    hips: float = setting(1.0, 0, 2)
    """Height: 1 standing, and 0 resting on the ground by the skin."""
    chest: float = setting(1.0, 0, 2)
    forward: float = setting(0.0, -2, 2)
    left: float = setting(0.0, -2, 2)
    anchor: float = setting(0.0, -1, 1)
    """What keeps its place as the trunk tips or curls: -1 the hips, 0 the middle, 1 the chest."""
    pitch: float = setting(0.0, -80, 80)
    """Raises the chest about the hips, or if negative the hips about the chest."""
    yaw: float = setting(0.0, -180, 180)
    roll: float = setting(0.0, -180, 180)
    """Onto the left side."""
    twist: float = setting(0.0, -120, 120)
    """How much farther the hips are rolled than the chest."""
    arch: float = setting(0.0, -120, 120)
    """Rounds the back."""
    bend: float = setting(0.0, -180, 180)
    """Curls both ends to the left."""
    breath: float = setting(0.0, -5, 5)
    neck: float = setting(0.0, -150, 150)
    head: float = setting(0.0, -150, 150)
    """Against the ground: from its usual aim, or from level as `graze` or `head_rest` comes to 1."""
    turn: float = setting(0.0, -180, 180)
    tilt: float = setting(0.0, -180, 180)
    """The head's roll against the ground."""
    graze: float = setting(0.0, 0, 1)
    """Brings the muzzle, or an elephant's trunk, to the ground. The chest comes down if the neck is too short."""
    head_rest: float = setting(0.0, 0, 1)
    """Lays the head on the ground."""
    jaw: float = setting(0.0, 0, 80)
    ears: float = setting(0.0, -90, 90)
    """Laid back."""
    trunk: float = setting(0.0, -180, 180)
    """An elephant's, swung forward."""
    trunk_curl: float = setting(0.0, -300, 300)
    tail: float = setting(0.0, -150, 150)
    tail_turn: float = setting(0.0, -270, 270)
    tail_rest: float = setting(0.0, 0, 1)
    """Lets it drop and lie along the ground."""
    fore_left: Foot = Foot()
    fore_right: Foot = Foot()
    hind_left: Foot = Foot()
    hind_right: Foot = Foot()

    @property
    def feet(self) -> tuple[Foot, ...]:
        return self.fore_left, self.fore_right, self.hind_left, self.hind_right

    def mirrored(self) -> "Pose":
        feet: Settings = {key: self.feet[foot ^ 1] for foot, key in enumerate(FOOT_KEYS)}
        changes: Settings = {name: -getattr(self, name) for name in _SIDED}
        return replace(self, **changes, **feet)


CHANNELS = {item.name: item for item in fields(Pose) if item.name not in FOOT_KEYS}
"""The numbers of a pose."""


def sided(channel: str) -> bool:
    """Whether a mirror negates it."""
    return channel in _SIDED


def checked_settings(data: Any, where: str, extra: tuple[str, ...] = ()) -> Settings:
    """`data` with tidy keys, and `fore` and `hind` given to each of their feet. `extra` keys are let through."""
    given = keyed(data, ["pose", *extra, *_PAIRS, *hints_of(Pose)], where)
    for key in (*_PAIRS, *FOOT_KEYS):
        if key in given:
            foot = parse(Foot, given[key], f"{where}, '{key}'")
            if foot.angles is None and (foot.free or foot.splay or foot.spread):
                raise ParseError(f"{where}, '{key}': free, splay and spread need 'angles'. Add it, or remove them.")
            if bool(foot.angles) + bool(foot.place) + bool(foot.forward or foot.out or foot.up) > 1:
                raise ParseError(f"{where}, '{key}' takes 'angles', or 'place', or forward, out and up. Keep one.")
    for pair, feet in _PAIRS.items():
        if pair in given:
            given = dict.fromkeys(feet, given.pop(pair)) | given
    parse(Pose, {key: value for key, value in given.items() if key not in ("pose", *extra)}, where)
    return given


def resolved(settings: Settings, before: Pose, named: Mapping[str, Settings], within: tuple[str, ...] = ()) -> Pose:
    """The pose that `settings` make of the one that they name, or else of `before`."""
    if "pose" in settings:
        name = known(settings["pose"], [STAND, *named], "pose")
        if name in within:
            raise ParseError(f"The pose '{name}' is made from itself. Rename it, or start it from another.")
        before = Pose() if name == STAND else resolved(named[name], Pose(), named, (*within, name))
    changes: Settings = {key: value for key, value in settings.items() if key in CHANNELS}

    changes.update((key, parse(Foot, settings[key], key)) for key in FOOT_KEYS if key in settings)
    return replace(before, **changes)
