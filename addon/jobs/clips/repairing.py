"""Repairing the clips that an animator already has, cutting loops from long takes, and retargeting."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from bpy.types import Action, Object

from ....runtime.anatomy import Anatomy
from ....runtime.clip import Clip
from ....runtime.errors import FootfallError
from ...authoring.analysis.contacts import FEWEST_STEPS
from ...authoring.repair import RepairRecipe, cut_strides, repair, retarget
from ...authoring.repair.cutting import loops_and_notes
from ...authoring.repair.long_takes import is_long_take
from ...authoring.repair.mend import UNLOCKED
from ...authoring.timing.rates import checked_rate
from ...authoring.timing.travel import travelled_path
from ...scene.clips.actions import clip_actions, clip_info, clip_name, read_clip, recipe_kind
from ...scene.game_rig import GameRig
from ...scene.progress import Progress, Steps, silent
from ..rig import building, lookup
from .checking import clips_of
from .creating import add_clip, authoring_anatomy, derive, derived_from, require_clip
from .staleness import inputs_of


class Donor(NamedTuple):
    """An animal to take clips from. It holds no Blender data, so it stays valid after its file is closed."""

    name: str
    anatomy: Anatomy
    clips: list[Clip]


def repair_clip(rig: GameRig, action: Action | str, settings: dict[str, Any]) -> Action:
    """Repairing a repaired clip makes it again from its source, with `settings` laid over its own."""
    source = require_clip(rig, action)
    if recipe_kind(source) == "repaired" and (inputs := inputs_of(source)):
        source, settings = inputs["source"], clip_info(source).recipe | settings
    if clip_info(source).origin == "grounded":
        raise FootfallError(f"Clip '{clip_name(source)}' is a grounded variant. Repair the clip that it came from.")
    if other := settings.get("align_with"):
        settings = settings | {"align_with": clip_name(require_clip(rig, other))}
    repaired = derive(rig, RepairRecipe.from_json(settings).to_json(), source)
    if harm := clip_info(repaired).recipe.get(UNLOCKED):
        kept = f"The feet of '{clip_name(source)}' were left as they are, since locking them would {harm}."
        building.add_news(rig, [f"{kept} Check its contacts, and that it is a gait."])
    return repaired


def cut_loops(rig: GameRig, action: Action | str, fps: int) -> list[Action]:
    source = require_clip(rig, action)
    loops, notes = loops_and_notes(authoring_anatomy(rig), read_clip(rig, source), checked_rate(fps))
    if not loops:
        raise FootfallError(" ".join(notes))
    return _add_loops(rig, source, loops, notes)


def _add_loops(rig: GameRig, source: Action, loops: list[Clip], notes: list[str]) -> list[Action]:
    building.add_news(rig, notes)
    return [add_clip(rig, loop, {"source": source}) for loop in loops]


def repair_originals(rig: GameRig, fps: int) -> Steps[None]:
    """Repair every original with a gait that has no repaired clip yet. A long take gives a loop of each gait.

    The rig's notes say why a take gave none.
    """
    anatomy = authoring_anatomy(rig)
    originals = (action for action in clip_actions(rig) if clip_info(action).origin == "original")
    bare = [a for a in originals if all(clip_info(other).origin != "repaired" for other in derived_from(rig, a))]
    for done, action in enumerate(bare):
        clip = read_clip(rig, action)
        yield done / len(bare), f"Repairing {clip.name}"
        if is_long_take(anatomy, clip):
            _add_loops(rig, action, *loops_and_notes(anatomy, clip, checked_rate(fps)))
        elif clip.gait not in (None, "idle"):
            repair_clip(rig, action, {"fps": fps})
        elif _seems_a_take(anatomy, clip, is_alone=len(bare) == 1):
            why = "it has no stretch in which all four feet step in turn on the ground, for more than one stride"
            building.add_news(rig, [f"No loop was cut from '{clip.name}': {why}."])


def _seems_a_take(anatomy: Anatomy, clip: Clip, is_alone: bool) -> bool:
    """Whether a loop was hoped for from a clip that is no gait: it is the only clip, or it steps and travels."""
    steps = not clip.loop and min(map(len, clip.contacts)) >= FEWEST_STEPS
    return is_alone or (steps and travelled_path(anatomy, clip) is not None)


def donor_of(obj: Object) -> Donor:
    """The animal's own, repaired and generated clips."""
    anatomy, clips = clips_of(obj, silent)
    if rig := lookup.find_game_rig(obj):
        anatomy = authoring_anatomy(rig)
    whole = [clip for clip in clips if clip.origin not in ("grounded", "additive")]
    return Donor(lookup.armature_of(obj).name, anatomy, whole)


def retarget_clips(
    rig: GameRig, donor: Donor, names: Sequence[str] | None, fps: int, progress: Progress
) -> list[Action]:
    """By default, every clip of the donor's but for families and originals that have been repaired."""
    anatomy, fps = authoring_anatomy(rig), checked_rate(fps)
    chosen, made = _chosen(donor, names), []
    for done, clip in enumerate(chosen):
        progress(done / len(chosen), f"Retargeting {clip.name}")
        made += [retarget(donor.anatomy, each, anatomy, fps) for each in _cleaned(donor.anatomy, clip, fps)]
    return [add_clip(rig, replace(clip, name=f"{clip.name}_retargeted")) for clip in made]


def _chosen(donor: Donor, names: Sequence[str] | None) -> list[Clip]:
    if not donor.clips:
        raise FootfallError(f"'{donor.name}' has no clips to retarget. Choose an animated animal.")
    if names is None:
        repaired = {clip.source for clip in donor.clips if clip.origin == "repaired"}
        return [clip for clip in donor.clips if clip.name not in repaired and clip.recipe.get("kind") != "family"]
    named = {clip.recipe.get("action"): clip for clip in donor.clips} | {clip.name: clip for clip in donor.clips}
    for name in names:
        if name not in named:
            choices = ", ".join(clip.name for clip in donor.clips)
            raise FootfallError(f"'{donor.name}' has no clip '{name}'. Choose one of its clips: {choices}.")
    return [named[name] for name in names]


def _cleaned(anatomy: Anatomy, clip: Clip, fps: int) -> list[Clip]:
    """Gaits are repaired first, so that the donor's faults are not carried over."""
    if clip.origin != "original":
        return [clip]
    if is_long_take(anatomy, clip):
        return cut_strides(anatomy, clip, fps)
    if clip.gait in (None, "idle"):
        return [clip]
    return [replace(repair(anatomy, clip, RepairRecipe(fps=fps)), name=clip.name)]
