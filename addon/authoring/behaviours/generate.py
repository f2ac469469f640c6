"""Clips from behaviours."""

from typing import Annotated, Any

import numpy as np

from ....runtime.anatomy import Anatomy
from ....runtime.arrays import Array, length
from ....runtime.clip import ALWAYS_DOWN, MOST_FRAMES, Clip, Contacts
from ....runtime.errors import FootfallError
from ....runtime.parsing import Range, known, parse_value
from ..gaits.species import Species
from ..posing.feet import footing_of
from ..rig.essentials import essentials_of
from .behaviour import MAIN, Behaviour
from .library import behaviour_named, library_of, model_species
from .playing import player_of

SPEEDS, STRENGTHS = Range(0.1, 10), Range(0, 2)

_RATES = Range(1, 1000)
_FEWEST_FRAMES = 4
# In hip heights, and those a beat: a foot that is lower and slower than this is down.
_DOWN, _STILL = 0.002, 0.004


def generate_behaviour(
    anatomy: Anatomy,
    behaviour: str | Behaviour,
    species: Species | str,
    fps: float = 30,
    *,
    speed: float = 1.0,
    strength: float = 1.0,
    part: str | None = None,
) -> list[Clip]:
    """The clips of a built-in behaviour or of a user's, or just that of `part`.

    `strength` scales the waves, such as breathing, and the whole of a clip that starts and ends standing.
    """
    for value, limits, what in ((fps, _RATES, "rate"), (speed, SPEEDS, "speed"), (strength, STRENGTHS, "strength")):
        parse_value(Annotated[float, limits], value, f"A behaviour's {what}")
    like = model_species(species)
    recipe: dict[str, Any] = {"fps": fps, "speed": speed, "strength": strength, "species": like}
    if isinstance(behaviour, Behaviour):
        recipe["behaviour"] = behaviour.to_json()
    else:
        behaviour = behaviour_named(behaviour, species)
    parts = behaviour.clips if part is None else [known(part, behaviour.clips, f"part of {behaviour.name} called")]
    recipes = ({"kind": "behaviour", "action": behaviour.name, "part": each, **recipe} for each in parts)
    essentials = essentials_of(anatomy.at_ease)
    return [essentials.completed(_clip(essentials.anatomy, behaviour, each)) for each in recipes]


def remake_behaviour(anatomy: Anatomy, recipe: dict[str, Any]) -> Clip:
    behaviour = Behaviour.from_json(recipe["behaviour"]) if "behaviour" in recipe else recipe["action"]
    settings = {key: recipe[key] for key in ("fps", "speed", "strength")}
    return generate_behaviour(anatomy, behaviour, str(recipe["species"]), part=str(recipe["part"]), **settings)[0]


def clip_name(action: str, part: str) -> str:
    if part.startswith("from_"):
        return f"{part.removeprefix('from_')}_to_{action}"
    return action if part == MAIN else f"{action}_{part}"


def _clip(anatomy: Anatomy, behaviour: Behaviour, recipe: dict[str, Any]) -> Clip:
    name, fps = clip_name(behaviour.name, recipe["part"]), recipe["fps"]
    score = behaviour.score(recipe["part"], library_of(recipe["species"]).poses)
    beats = score.keys[-1].at
    frames = max(round(beats * anatomy.beat * fps / recipe["speed"]), _FEWEST_FRAMES)
    if frames > MOST_FRAMES // 10:
        raise FootfallError(f"Clip '{name}' would have {frames} frames. Shorten it, or raise its speed.")
    poses = player_of(anatomy).poses(score, frames, recipe["strength"])
    is_additive = score.kind == "additive"
    if score.kind == "loop":
        poses[-1] = poses[0]
    return Clip(
        name,
        poses,
        fps,
        loop=score.kind == "loop",
        contacts=ALWAYS_DOWN if is_additive else _contacts(anatomy, poses, beats),
        events=tuple((key.at / beats, key.event) for key in score.keys if key.event),
        variant=name,
        origin="additive" if is_additive else "generated",
        reference="first_frame" if is_additive else None,
        recipe=recipe,
        kind="hold" if score.kind == "hold" else "one_shot",
    )


def _contacts(anatomy: Anatomy, poses: Array, beats: float) -> Contacts:
    """Measured from the skin: a foot is down from one frame to the next if it is on the ground in both, and still."""
    prints, size = footing_of(anatomy).prints(anatomy.skeleton.to_model(poses)), anatomy.hip_height
    frames, is_low = len(poses) - 1, prints.height < _DOWN * size
    down = (
        is_low[1:] & is_low[:-1] & (length(np.diff(prints.toe, axis=0)) < _STILL * size * beats / frames + 3e-4 * size)
    )
    edges = np.diff(np.pad(down.astype(int), [(1, 1), (0, 0)]), axis=0)
    return tuple(tuple(map(tuple, (np.flatnonzero(foot).reshape(-1, 2) / frames).tolist())) for foot in edges.T)
