"""Behaviours on a game rig: generating them, matching the animator's clips to them, and capturing new ones."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
from bpy.types import Action, Object

from ....runtime.arrays import Array
from ....runtime.errors import FootfallError
from ....runtime.parsing import known
from ...authoring.behaviours import Behaviour, behaviours_of, captured, generate_behaviour
from ...authoring.graph.own_actions import BEHAVIOUR, MATCHABLE, PLAYS, match_of
from ...authoring.timing.rates import checked_rate
from ...scene import compat
from ...scene.clips.actions import clip_actions, clip_info, clip_infos, read_clip, remove_clip, set_info
from ...scene.clips.edits import is_touched
from ...scene.clips.fcurves import keys_of
from ...scene.files.own_files import OWN_BEHAVIOURS
from ...scene.game_rig import GameRig
from ...scene.progress import Progress, silent
from ...scene.rig.species import species_of
from ...scene.source.capture import shown_pose
from .creating import add_clip, authoring_anatomy, require_clip

ALL = "all"
AUTO, NONE = "auto", "none"
Wanted = str | os.PathLike[str]

_MOST_KEYS = 40


def available(rig: GameRig) -> list[str]:
    """Those of the rig's species, the user's saved ones, and any other that the rig has."""
    return list(dict.fromkeys([*behaviours_of(species_of(rig)), *OWN_BEHAVIOURS.listed(), *generated(rig)]))


def generated(rig: GameRig) -> dict[str, list[Action]]:
    found: dict[str, list[Action]] = {}
    for action in clip_actions(rig):
        if (info := clip_info(action)).recipe_kind == BEHAVIOUR:
            found.setdefault(info.recipe["action"], []).append(action)
    return found


def stand_ins(rig: GameRig) -> dict[str, list[str]]:
    """The animator's clips that play for each behaviour."""
    found: dict[str, list[str]] = {}
    for info in clip_infos(rig):
        if info.origin == "original" and (behaviour := match_of(info)):
            found.setdefault(behaviour, []).append(info.name)
    return found


def make_behaviour(rig: GameRig, wanted: Wanted, fps: float, speed: float, strength: float) -> list[Action]:
    """A file or a saved behaviour wins over a built-in one of its name. Parts that it no longer has are removed."""
    behaviour, old = _found(rig, wanted), generated(rig)
    anatomy, species = authoring_anatomy(rig), species_of(rig)
    clips = generate_behaviour(anatomy, behaviour, species, checked_rate(fps), speed=speed, strength=strength)
    made = [add_clip(rig, clip) for clip in clips]
    remove_untouched(rig, (action for action in old.get(clips[0].recipe["action"], ()) if action not in made))
    return made


def add_missing(
    rig: GameRig,
    wanted: Iterable[Wanted],
    fps: float,
    progress: Progress = silent,
    speed: float = 1.0,
    strength: float = 1.0,
) -> list[Action]:
    """Those of `wanted` that neither the animator's clips nor generated ones give yet. A file is always read again."""
    names = [name for each in wanted for name in (_all(rig) if str(each).strip().lower() == ALL else [each])]
    present, made = {*generated(rig), *stand_ins(rig)}, []
    for done, name in enumerate(names):
        progress(done / len(names), f"Generating {Path(name).stem}")
        if str(name).strip().lower() not in present or OWN_BEHAVIOURS.path_of(name):
            made += make_behaviour(rig, name, fps, speed, strength)
    return made


def as_species(rig: GameRig) -> None:
    """Make the generated behaviours again, in the way of the species that the rig has now."""
    for name, actions in generated(rig).items():
        recipe = clip_info(actions[0]).recipe
        if BEHAVIOUR in recipe or name in behaviours_of(species_of(rig)):
            make_behaviour(rig, name, recipe["fps"], recipe["speed"], recipe["strength"])
        else:
            remove_untouched(rig, actions)


def remove_untouched(rig: GameRig, actions: Iterable[Action]) -> None:
    for action in list(actions):
        if not is_touched(rig, action):
            remove_clip(action)


def set_match(rig: GameRig, clip: Action | str, behaviour: str | None) -> Action:
    action = require_clip(rig, clip)
    info, choice = clip_info(action), known(behaviour or AUTO, dict.fromkeys([*MATCHABLE, AUTO, NONE]), "behaviour")
    if info.origin != "original" or info.kind in ("gait", "pose"):
        raise FootfallError(f"Clip '{info.name}' cannot play a behaviour. Choose a one-shot or a loop of your own.")
    recipe = {key: value for key, value in info.recipe.items() if key != PLAYS}
    set_info(action, recipe=recipe | ({} if choice == AUTO else {PLAYS: "" if choice == NONE else choice}))
    return action


def capture(rig: GameRig, posed: Object, name: str, clip: Action | str | None, path: Wanted | None) -> Path:
    """Save the pose that `posed` shows, or the keyed poses of a clip, as a behaviour."""
    if clip is None:
        poses, times = shown_pose(rig, posed)[None], [0.0]
    else:
        source = read_clip(rig, require_clip(rig, clip))
        phases = _key_phases(rig, clip if isinstance(clip, Action) else require_clip(rig, clip))
        poses, times = source.sample(phases), (phases * source.duration).tolist()
    return OWN_BEHAVIOURS.save(captured(authoring_anatomy(rig), poses, times, name), path)


def _key_phases(rig: GameRig, action: Action) -> Array:
    """Where the animator set keys; or an even spread, for a clip with a key on every frame."""
    curves = compat.fcurves(action, rig.object if action in clip_actions(rig) else rig.source)
    frames = np.unique(np.concatenate([[], *(keys_of(curve)[:, 0] for curve in curves)]).round(2))
    if not 1 < len(frames) <= _MOST_KEYS:
        return np.linspace(0, 1, min(len(frames), _MOST_KEYS) or 1)
    return (frames - frames[0]) / np.ptp(frames)


def _all(rig: GameRig) -> tuple[str, ...]:
    return behaviours_of(species_of(rig))


def _found(rig: GameRig, wanted: Wanted) -> Behaviour | str:
    if path := OWN_BEHAVIOURS.path_of(wanted):
        return OWN_BEHAVIOURS.read(path)
    # One from a file that is gone is still in the recipes of its clips.
    with suppress(KeyError):
        return Behaviour.from_json(clip_info(generated(rig)[str(wanted)][0]).recipe[BEHAVIOUR])
    return str(wanted)
