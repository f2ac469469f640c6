"""A behaviour as it is typed in TOML: named poses, and clips made of keys and waves. Times are in beats."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple

from ....runtime.parsing import ParseError, Range, keyed, known, located, parse, parse_value, setting, table
from ..data import DATA
from .poses import CHANNELS, STAND, Pose, Settings, checked_settings, resolved, sided

VERSION = 1
MAIN = "main"
"""The part whose clip has the behaviour's own name."""
LONGEST = 400
"""Beats."""

_NAME = re.compile(r"\w{1,40}")
_KEY_SETTINGS = ("at", "event", "impact")
_CLOSEST = 0.01  # beats


@dataclass(frozen=True)
class Wave:
    """A repeated motion that is added to the keys."""

    on: str
    size: float = setting(1.0, -180, 180)
    cycles: int = setting(1, 1, 200)
    start: float = setting(0.0, 0, LONGEST)
    end: float | None = setting(None, 0, LONGEST)
    shape: Literal["swing", "pulse"] = "swing"
    """A swing goes to both sides, and fades in and out. A pulse goes to `size` and back."""


@dataclass(frozen=True)
class Part:
    """One clip of a behaviour."""

    keys: tuple[Any, ...] = ()
    """`Settings`, each with `at`, and perhaps `event` and `impact`."""
    waves: tuple[Wave, ...] = ()
    kind: Literal["one_shot", "loop", "hold", "additive"] | None = None
    """By default a loop if the part is called so, and otherwise a one-shot."""
    overlap: float = setting(0.5, 0, 5)
    """How much later the hips follow a roll or a turn of the head. The tail and the ears trail by as much again."""
    mirror: str | None = None
    """Another part, which this one is the mirror image of."""


class Key(NamedTuple):
    at: float
    pose: Pose
    event: str | None
    impact: bool
    """Whether the pose is reached at speed, and not eased into."""


class Score(NamedTuple):
    """A part with its poses looked up."""

    keys: tuple[Key, ...]
    waves: tuple[Wave, ...]
    kind: str
    overlap: float


@dataclass(frozen=True)
class Behaviour:
    name: str
    clips: dict[str, Part]
    poses: dict[str, Settings]

    def score(self, part: str, shared: Mapping[str, Settings]) -> Score:
        """`shared` are the poses that a key may name besides the behaviour's own."""
        clip, where = self.clips[part], f"Behaviour '{self.name}', clip '{part}'"
        if clip.mirror is not None:
            with located(where):
                others = [name for name, other in self.clips.items() if other.keys]
                original = known(clip.mirror, others, "clip with keys")
            score = self.score(original, shared)
            return score._replace(
                keys=tuple(key._replace(pose=key.pose.mirrored()) for key in score.keys),
                waves=tuple(replace(wave, size=-wave.size) if sided(wave.on) else wave for wave in score.waves),
            )
        keys, pose = [], Pose()
        for number, key in enumerate(clip.keys, 1):
            with located(f"{where}, key {number}"):
                pose = resolved(key, pose, {**shared, **self.poses})
            keys.append(Key(key["at"], pose, key.get("event"), key.get("impact", False)))
        kind = clip.kind or ("loop" if part == "loop" else "one_shot")
        if kind == "loop" and keys[0].pose != keys[-1].pose:
            raise ParseError(f"{where} is a loop, and does not end as it starts. Give its last key its first's pose.")
        return Score(tuple(keys), clip.waves, kind, clip.overlap)

    def to_json(self) -> dict[str, Any]:
        clips = {name: _typed(part) for name, part in self.clips.items()}
        return deepcopy({"version": VERSION, "name": self.name, "poses": self.poses, "clips": clips})

    @classmethod
    def from_json(cls, data: Any) -> "Behaviour":
        given = keyed(data, ("version", "name", "poses", "clips"), "The behaviour")
        if given.get("version") != VERSION:
            raise ParseError(f"A behaviour needs 'version = {VERSION}'. If it is newer, update Footfall.")
        if "name" not in given:
            raise ParseError('A behaviour needs a name, such as name = "bow".')
        name = _name(given["name"], "A behaviour's name")
        where = f"Behaviour '{name}'"
        behaviour = cls(name, parsed_clips(given.get("clips", {}), where), parsed_poses(given.get("poses", {}), where))
        if not behaviour.clips:
            raise ParseError(f"{where} has no clips. Add a table [clips.{MAIN}] with a list of keys.")
        for pose in behaviour.poses:
            with located(f"{where}, pose '{pose}'"):
                resolved({"pose": pose}, Pose(), common_poses() | behaviour.poses)
        for part in behaviour.clips:
            behaviour.score(part, common_poses())
        return behaviour


@cache
def common_poses() -> dict[str, Settings]:
    """The poses that every species has."""
    return parsed_poses(tomllib.loads((DATA / "behaviours" / "poses.toml").read_text("utf-8")), "poses.toml")


def parsed_poses(data: Any, where: str) -> dict[str, Settings]:
    poses = _named(data, where, "pose")
    if STAND in poses:
        raise ParseError(f"{where}: '{STAND}' is the neutral pose. Give yours another name.")
    return {name: checked_settings(pose, f"{where}, pose '{name}'") for name, pose in poses.items()}


def parsed_clips(data: Any, where: str) -> dict[str, Part]:
    return {name: _part(part, f"{where}, clip '{name}'") for name, part in _named(data, where, "clip").items()}


def _named(data: Any, where: str, what: str) -> dict[str, Any]:
    given = {unicodedata.normalize("NFC", name): each for name, each in table(data, f"{where}: '{what}s'").items()}
    return keyed(given, [_name(name, f"{where}: a {what}'s name") for name in given], f"{where}: '{what}s'")


def _name(name: Any, where: str) -> str:
    tidy = re.sub("[ -]", "_", unicodedata.normalize("NFC", name).strip().lower()) if isinstance(name, str) else ""
    if not _NAME.fullmatch(tidy):
        raise ParseError(f"{where} is {name!r}. Use 1 to 40 letters, digits and underscores.")
    return tidy


def _part(data: Any, where: str) -> Part:
    part = parse(Part, data, where)
    if part.mirror is not None:
        if part != Part(mirror=part.mirror):
            raise ParseError(f"{where} takes everything from the clip that it mirrors. Remove its other settings.")
        return part
    if len(part.keys) < 2:
        raise ParseError(f'{where} needs two keys or more, such as keys = [{{at = 0}}, {{at = 4, pose = "sit"}}].')
    keys: list[Settings] = []
    for number, typed in enumerate(part.keys, 1):
        place = f"{where}, key {number}"
        key = checked_settings(typed, place, _KEY_SETTINGS)
        if "at" not in key:
            raise ParseError(f"{place} needs 'at', its time in beats.")
        parse_value(Annotated[float, Range(0, LONGEST)], key["at"], f"{place}: 'at'")
        parse_value(str, key.get("event", ""), f"{place}: 'event'")
        parse_value(bool, key.get("impact", False), f"{place}: 'impact'")
        if key["at"] < keys[-1]["at"] + _CLOSEST if keys else key["at"] != 0:
            raise ParseError(f"{place} is at {key['at']:g}. Start at 0, and put each key later than the one before.")
        keys.append(key)
    waves = []
    for number, wave in enumerate(part.waves, 1):
        with located(f"{where}, wave {number}"):
            waves.append(replace(wave, on=known(wave.on, CHANNELS, "setting of a pose")))
            if not wave.start < (keys[-1]["at"] if wave.end is None else wave.end) <= keys[-1]["at"]:
                raise ParseError(f"It must start before it ends, and end by the last key, at {keys[-1]['at']:g}.")
    return replace(part, keys=tuple(keys), waves=tuple(waves))


def _typed(part: Part) -> dict[str, Any]:
    if part.mirror is not None:
        return {"mirror": part.mirror}
    waves = [{key: value for key, value in asdict(wave).items() if value is not None} for wave in part.waves]
    typed = {"kind": part.kind, "overlap": part.overlap, "keys": list(part.keys), "waves": waves or None}
    return {key: value for key, value in typed.items() if value is not None}
