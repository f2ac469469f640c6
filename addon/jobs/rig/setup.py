"""From a bare rig to an animal that can be driven: whatever is missing of its game rig and clips."""

import math
from collections.abc import Sequence
from dataclasses import asdict, replace

from bpy.types import Action, Object

from ....runtime.clip import Clip
from ...authoring.actions.idle import additive_idle
from ...authoring.actions.slopes import missing_slope_poses
from ...authoring.gaits import GaitRecipe, generate_gait
from ...authoring.gaits.species import Species
from ...authoring.gaits.style import Style
from ...authoring.graph.action_layers import missing_action_clips
from ...authoring.timing.rates import checked_rate
from ...export.names import free_name
from ...scene.clips.actions import clip_actions, clip_info, clip_infos, clip_name
from ...scene.clips.edits import write_over
from ...scene.clips.info import ClipInfo
from ...scene.progress import Steps, within
from ...scene.rig.building import GameRig
from ...scene.rig.species import species_of
from ..clips import behaviours, repairing
from ..clips.creating import authoring_anatomy, make_grounded
from ..clips.recipes import recipe_kind, recipe_of
from ..clips.regenerating import refresh_in_steps
from ..clips.staleness import provenance_now
from ..graph import driving
from . import building, lookup
from .tempo import choose_species, choose_tempo

_SAME_HEIGHT = 1e-3


def set_up(
    obj: Object,
    gaits: Sequence[str] | None,
    hip_height: float | None,
    species: str | None,
    fps: float,
    *,
    repair: bool = False,
    own_gaits: bool = True,
    tempo: float | None = None,
) -> Steps[GameRig]:
    """With `own_gaits`, as for driving, the animal's own gaits stand in for the species' defaults."""
    fps = checked_rate(fps)
    asked = None if gaits is None else [GaitRecipe(gait=gait, fps=fps) for gait in gaits]
    rig = lookup.find_game_rig(lookup.armature_of(obj))
    if rig:
        rig = yield from within(building.update_in_steps(obj), 0, 0.6)
    was = rig and species_of(rig)
    is_resized = bool(
        rig and hip_height is not None and not math.isclose(hip_height, rig.anatomy.hip_height, rel_tol=_SAME_HEIGHT)
    )
    if rig is None or is_resized:
        rig = yield from within(building.build_in_steps(obj, hip_height, species), 0, 0.6)
    elif species:
        choose_species(rig.object, species)
    rig = GameRig(rig.object) if tempo is None else choose_tempo(GameRig(rig.object), tempo)

    now = species_of(rig)
    if asked is None:
        has_own = own_gaits and driving.selection_of(rig).has_own_gaits
        asked = [GaitRecipe(gait=gait, fps=fps) for gait in now.default_gaits if not has_own]
    # Gaits are what may prove impossible, so all are made before any is written.
    made = [_as_species(rig, action, now) for action in _gaits(rig)] if was and was != now else []
    made += yield from within(_missing(rig, [replace(recipe, species=now) for recipe in asked], fps), 0.6, 0.75)
    for done, clip in enumerate(made):
        yield 0.75 + 0.05 * done / len(made), f"Keying {clip.name}"
        write_over(rig, clip, provenance_now(rig, {}))
    if was and was != now:
        behaviours.as_species(rig)
    yield from within(refresh_in_steps(rig), 0.8, 0.85)
    if repair:
        yield from within(repairing.repair_originals(rig, fps), 0.85, 0.9)
    yield 0.9, "Choosing the gaits"
    if gaits is None:
        driving.fill_gaps(rig, fps)
    if own_gaits:
        driving.keep_own_gaits(rig, gaits)
    yield from within(_add_grounded(rig, not own_gaits), 0.9, 1)
    return rig


def gait_action(rig: GameRig, gait: str) -> Action:
    """The clip that `set_up` made or kept for `gait`."""
    name = GaitRecipe(gait=gait, species=species_of(rig)).clip_name
    alike = (action for action in _gaits(rig) if recipe_of(action).clip_name == name)
    return min(alike, key=lambda action: clip_name(action) not in (name, f"{name}_generated"))


def _gaits(rig: GameRig) -> list[Action]:
    return [action for action in clip_actions(rig) if recipe_kind(action) == "gait"]


def _as_species(rig: GameRig, action: Action, species: Species) -> Clip:
    recipe = recipe_of(action)
    if recipe.species.style.then(recipe) == species.style:
        # The species was saved from this clip, whose sliders would otherwise count twice.
        recipe = replace(recipe, **asdict(Style()))
    return generate_gait(authoring_anatomy(rig), replace(recipe, species=species), clip_name(action))


def _missing(rig: GameRig, recipes: list[GaitRecipe], fps: float) -> Steps[list[Clip]]:
    """The gaits, the idle, the look and slope poses and the rears that the rig lacks, under names that are free."""
    infos, present = clip_infos(rig), {recipe_of(action).clip_name for action in _gaits(rig)}
    wanted = {recipe.clip_name: recipe for recipe in recipes if recipe.clip_name not in present}
    clips = []
    for done, (name, recipe) in enumerate(wanted.items()):
        yield done / (len(wanted) + 1), f"Generating the {name}"
        clips.append(generate_gait(authoring_anatomy(rig), recipe))
    if all(info.variant for info in infos if info.recipe_kind == "idle"):
        yield len(wanted) / (len(wanted) + 1), "Generating the idle"
        clips.append(additive_idle(authoring_anatomy(rig), fps))
    clips += missing_action_clips(rig.anatomy, [info.recipe for info in infos], fps)
    clips += missing_slope_poses(rig.anatomy, [info.recipe for info in infos], fps)
    taken = [info.name for info in infos]
    return [replace(clip, name=free_name(clip.name, clip.origin, taken)) for clip in clips]


def _add_grounded(rig: GameRig, of_originals: bool) -> Steps[None]:
    """An original that has been repaired is grounded by way of the repaired clip."""
    infos = clip_infos(rig)
    covered = {info.source for info in infos if info.origin in ("grounded", "repaired")}
    covered |= {info.name for info in infos if info.origin == "original" and not of_originals}
    bare = [a for a in clip_actions(rig) if _needs_grounding(clip_info(a)) and clip_name(a) not in covered]
    for done, action in enumerate(bare):
        yield done / len(bare), f"Grounding {clip_name(action)}"
        make_grounded(rig, action)


def _needs_grounding(info: ClipInfo) -> bool:
    """A family is for blend spaces, which stop by blending to the idle."""
    is_locomotion = info.loop and info.gait != "swim" and (any(info.velocity) or info.turn_rate)
    is_exempt = info.origin in ("grounded", "additive") or info.recipe_kind == "family"
    return bool(is_locomotion and not is_exempt)
