"""Building the game rig, and baking the animator's actions onto it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object

from ...runtime.clip import Clip
from ...runtime.plain import is_number
from ..authoring.rigging.mapping import Mapping
from ..authoring.rigging.rebuild import listed
from ..export.prepare import free_name
from ..scene.capture import Capture, capture
from ..scene.clips import clip_actions, clip_meaning, find_action, read_clip, remove_clip, set_meaning, write_clip
from ..scene.game_rig import GameRig, build_game_rig, game_rig_of
from ..scene.mappings import mapping_of, store_mapping
from ..scene.own_species import find_species
from ..scene.ownership import LAST_PROPERTY, height_of_left_clips, remember
from ..scene.rig_record import SOURCE_PROPERTY
from ..scene.transaction import scratch
from . import analysing, checks, rigs
from .progress import Progress, part

HIP_HEIGHT_PROPERTY = "footfall_hip_height"
"""On the game rig: the height that the animator chose, which rebuilding keeps."""
_SAME_POSE = 1e-4


def build(obj: Object, hip_height: float | None, species: str | None, progress: Progress) -> GameRig:
    source = rigs.require_source(obj)
    existing = rigs.find_game_rig(obj)
    if hip_height is None and existing and is_number(kept := existing.object.get(HIP_HEIGHT_PROPERTY)):
        hip_height = kept
    if hip_height is None and not existing:
        hip_height = height_of_left_clips(source)
    if hip_height is not None:
        checks.hip_height(hip_height)
    chosen = find_species(species) if species else rigs.chosen_species(source)
    progress(0, "Finding the anatomy")
    mapping = mapping_of(source)
    progress(0.2, "Building the game rig")
    earlier = original_meanings(existing) if existing else None
    rig = build_game_rig(source, mapping, hip_height, existing)
    baked = originals(rig, part(progress, 0.4, 1), earlier)
    orphans = _replace_originals(rig, _following_renames(rig, baked.clips))
    replace(rig.record, notes=(*mapping.doubts, *rig.notes, *baked.notes, *orphans)).store(rig.object)
    if hip_height is not None:
        rig.object[HIP_HEIGHT_PROPERTY] = float(hip_height)
    store_mapping(source, mapping)
    remember(source, rig, hip_height)
    if chosen:
        rigs.set_species(rig.object, chosen)
    return GameRig(rig.object)


def originals(rig: GameRig, progress: Progress, earlier: dict[str, dict[str, Any]] | None = None) -> Capture:
    """The source's actions as analysed clips of the game skeleton. Contacts corrected in `earlier` are kept."""
    progress(0, "Baking the rig's actions")
    baked = capture(rig, progress=lambda done: progress(done, "Baking the rig's actions"))
    before = earlier or {}
    clips = [analysing.understood(rig.anatomy, clip, before.get(clip.recipe.get("action", ""))) for clip in baked.clips]
    return replace(baked, clips=clips)


def original_meanings(rig: GameRig) -> dict[str, dict[str, Any]]:
    """The meaning of each baked clip, by the name of the animator's action."""
    meanings = map(clip_meaning, clip_actions(rig))
    return {each["recipe"]["action"]: each for each in meanings if each["recipe"].get("kind") == "captured"}


@contextmanager
def trial_rig(source: Object, mapping: Mapping, hip_height: float | None) -> Iterator[GameRig]:
    """A game rig that lasts for the block. One that the source has already is left alone."""
    with scratch():
        while existing := game_rig_of(source):
            del existing.object[SOURCE_PROPERTY]
        source.pop(LAST_PROPERTY, None)
        yield build_game_rig(source, mapping, hip_height)


def _following_renames(rig: GameRig, clips: list[Clip]) -> list[Clip]:
    """`clips`, once the baked clip of each renamed action has its new name, so that what came from it follows.

    An action is known again by its poses. A pointer would keep alive one that the animator has discarded.
    """
    earlier, present = original_meanings(rig), {clip.recipe["action"] for clip in clips}
    clips = list(clips)
    for meaning in (meaning for name, meaning in earlier.items() if name not in present):
        action = find_action(rig, meaning["name"])
        if action is None or not action.is_editable:
            continue
        poses = read_clip(rig, action).poses
        for at, clip in enumerate(clips):
            is_new = clip.recipe["action"] not in earlier and find_action(rig, clip.name) in (None, action)
            if is_new and clip.poses.shape == poses.shape and np.allclose(clip.poses, poses, atol=_SAME_POSE):
                set_meaning(action, name=clip.name)
                clips[at] = analysing.understood(rig.anatomy, clip, meaning)
                break
    return clips


def _replace_originals(rig: GameRig, clips: list[Clip]) -> list[str]:
    """Make the rig's baked clips match the source's actions, and return notes. Footfall's own give way on names."""
    names, notes = [clip.name for clip in clips], []
    meanings = {action: clip_meaning(action) for action in clip_actions(rig)}
    taken = [*names, *(meaning["name"] for meaning in meanings.values())]
    for action, meaning in meanings.items():
        name, origin = meaning["name"], meaning["origin"]
        if meaning["recipe"].get("kind") == "captured":
            if name not in names:
                remove_clip(action)
                if made := [other["name"] for other in meanings.values() if other["source"] == name]:
                    notes.append(f"The action '{name}' is gone, so these no longer follow it: {listed(made)}.")
        elif free_name(name, origin, names) != name:
            taken.append(free_name(name, origin, taken))
            set_meaning(action, name=taken[-1])
    for clip in clips:
        write_clip(rig, clip)
    return notes
