"""Making clips again in place, from their own recipes, with the animator's edits kept."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from bpy.types import Action, Object

from ....runtime.errors import FootfallError
from ...authoring.gaits import GaitRecipe, generate_gait
from ...authoring.gaits.patterns import MIRRORED_FEET
from ...scene.clips.actions import clip_info, clip_name
from ...scene.clips.edits import write_over
from ...scene.game_rig import GameRig
from ...scene.progress import Progress, Steps, finished, part, silent
from ..rig import reversing
from ..rig.building import up_to_date
from .creating import authoring_anatomy, gait_settings
from .recipes import recipe_of, remake
from .staleness import inputs_of, is_reverse_stale, provenance_now, stale_clips


def update_gait(rig: GameRig, action: Action, settings: dict[str, Any]) -> Action:
    """Change some of a gait's settings, and make it again. Clips derived from it become stale."""
    return regenerate_gait(rig, action, _changed(recipe_of(action), gait_settings(settings)))


def regenerate_gait(rig: GameRig, action: Action, recipe: GaitRecipe) -> Action:
    clip = generate_gait(authoring_anatomy(rig), recipe, clip_name(action))
    return write_over(rig, clip, provenance_now(rig, {}), action)


def refresh(rig: GameRig, progress: Progress = silent) -> list[str]:
    """Sync with the source rig, make the stale clips and the reverse-chain rig again, and return the names of those."""
    rig = up_to_date(rig.object, part(progress, 0, 0.4))
    names = refresh_clips(rig, None, part(progress, 0.4, 0.7))
    if is_reverse_stale(rig):
        names.append(reversing.make_reverse_chain(rig, part(progress, 0.7, 1)).object.name)
    return names


def ready(obj: Object, progress: Progress = silent, model: bool = True) -> GameRig:
    """The animal's game rig, `up_to_date` and with no clip stale."""
    rig = up_to_date(obj, part(progress, 0, 0.7), model)
    refresh_clips(rig, None, part(progress, 0.7, 1))
    return rig


def refresh_clips(rig: GameRig, among: Iterable[Action] | None = None, progress: Progress = silent) -> list[str]:
    return finished(refresh_in_steps(rig, among), progress)


def refresh_in_steps(rig: GameRig, among: Iterable[Action] | None = None) -> Steps[list[str]]:
    stale = stale_clips(rig, among)
    for done, action in enumerate(stale):
        info, inputs = clip_info(action), inputs_of(action) or {}
        yield done / len(stale), f"Refreshing {info.name}"
        try:
            clip = remake(rig, info.recipe, *inputs.values())
        except FootfallError as error:
            raise FootfallError(f"Clip '{info.name}' is stale, and cannot be made again. {error}") from error
        write_over(rig, replace(clip, name=info.name), provenance_now(rig, inputs), action)
    return [clip_name(action) for action in stale]


def _changed(recipe: GaitRecipe, changes: dict[str, Any]) -> GaitRecipe:
    """`recipe` with `changes`, and without whichever older settings they contradict."""
    pace = {name: changes.get(name, getattr(recipe, name)) for name in ("speed", "frequency", "stride")}
    older = [name for name in pace if name not in changes]
    # Any two of the three give the other.
    if older and all(value is not None for value in pace.values()):
        changes = changes | {older[0]: None}
    new = replace(recipe, **changes)
    if new.phases and "phases" not in changes and new.gait == recipe.gait and new.pattern.side != recipe.pattern.side:
        new = replace(new, phases=tuple(new.phases[foot] for foot in MIRRORED_FEET))
    return new
