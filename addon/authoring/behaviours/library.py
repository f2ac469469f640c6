"""The built-in behaviours. Each species' file changes those of the one that it is `like`, or of `common.toml`."""

import tomllib
from functools import cache
from typing import NamedTuple

from ....runtime.errors import FootfallError, suggestion
from ....runtime.parsing import known
from ..data import DATA
from ..gaits.species import SPECIES, Species
from .behaviour import Behaviour, Part, common_poses, parsed_clips, parsed_poses
from .poses import Settings

_COMMON = "common"
_BY_LEG_TYPE = {"digitigrade": "wolf", "unguligrade": "horse", "plantigrade": "bear", "columnar": "elephant"}
# Set-up and the ragdoll make these, under recipes of their own.
_UNLISTED = ("rear", "get_up")


class Library(NamedTuple):
    poses: dict[str, Settings]
    actions: dict[str, dict[str, Part]]


def model_species(species: Species | str) -> str:
    """The built-in species whose behaviours `species` has."""
    if isinstance(species, str):
        return known(species, SPECIES, "species")
    return species.behaves_like or (species.name if species.name in SPECIES else _BY_LEG_TYPE[species.leg_type])


@cache
def library_of(name: str) -> Library:
    """That of one of `SPECIES`. A pose changes the inherited one of its name, and a clip replaces it."""
    data = tomllib.loads((DATA / "behaviours" / f"{name}.toml").read_text("utf-8"))
    base = Library(common_poses(), {}) if name == _COMMON else library_of(data.pop("like", _COMMON))
    lacks, poses = data.pop("lacks", ()), dict(base.poses)
    for pose, settings in parsed_poses(data.pop("poses", {}), name).items():
        poses[pose] = settings if "pose" in settings else poses.get(pose, {}) | settings
    actions = {
        action: {part: clip for part, clip in clips.items() if f"{action}.{part}" not in lacks}
        for action, clips in base.actions.items()
        if action not in lacks
    }
    for action, clips in data.items():
        actions[action] = actions.get(action, {}) | parsed_clips(clips, f"{name}.toml, {action}")
    for action, clips in actions.items():
        actions[action] = {part: clip for part, clip in clips.items() if part.removeprefix("from_") not in lacks}
    return Library(poses, actions)


def behaviours_of(species: Species | str) -> tuple[str, ...]:
    return tuple(action for action in library_of(model_species(species)).actions if action not in _UNLISTED)


def behaviour_named(name: str, species: Species | str) -> Behaviour:
    """A built-in behaviour, as `species` does it."""
    library, action = library_of(model_species(species)), str(name).strip().lower()
    if action not in library.actions:
        own, who = behaviours_of(species), species if isinstance(species, str) else species.name
        hint = "" if action in library_of(_COMMON).actions else suggestion(action, own)
        raise FootfallError(f"The species '{who}' has no behaviour '{name}'.{hint} It has: {', '.join(own)}.")
    return Behaviour(action, dict(library.actions[action]), dict(library.poses))
