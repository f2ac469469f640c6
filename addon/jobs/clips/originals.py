"""Keeping the game rig's copies of the animator's actions up to date, without losing what was done to a copy.

A copy's recipe names its `action` and has that action's stamp under `keys`. A part of a split action also has `part`.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Action

from ....runtime.clip import Clip
from ...authoring.rig.following import GAINED_FRAME
from ...authoring.rig.rebuild import listed
from ...export.names import free_name
from ...scene.clips.actions import (
    clip_actions,
    clip_info,
    clip_infos,
    clip_name,
    is_renamed,
    read_clip,
    recipe_kind,
    remove_clip,
    set_info,
)
from ...scene.clips.baseline import Provenance, provenance_of
from ...scene.clips.edits import (
    bones_keyed_by_hand,
    has_edits,
    is_touched,
    note_as_made,
    read_as_made,
    split_off_edits,
    write_over,
)
from ...scene.clips.shape_curves import set_shapes
from ...scene.game_rig import GameRig, source_and_link
from ...scene.progress import Steps, within
from ...scene.source.action_stamp import clip_stamp, rig_stamp
from ...scene.source.actions import actions_for
from ...scene.source.capture import BAKING, capturing, clips_of_source, shaped_meshes
from ...scene.source.default_pose import Defaults
from ...scene.source.mappings import rename_stance
from ...scene.source.source_clip import SourceClip
from ...scene.source.sync_state import sync_state
from .analysing import analysed
from .creating import derived_from, remove_by_products
from .splitting import parts_of

# In quaternion components and metres.
_SAME_POSE = 1e-4
# A new action counts as a missing one, renamed, if this share of the moving bones is unchanged.
_ALIKE = 0.5
# Weights the difference in motion, so that a difference of under a quarter also counts as a rename.
_NUDGE = 2.0

Copies = dict[str, list[Action]]
"""By the name of the animator's action."""


def update_originals(rig: GameRig, everything: bool = False) -> Steps[tuple[list[str], list[str]]]:
    """Bake the actions that are new or have changed, or `everything`, and drop those that are gone.

    Returns notes on the actions, and notes on what was done to their copies.
    """
    source, _ = source_and_link(rig)
    meshes, state = shaped_meshes(source), sync_state(rig)
    defaults = Defaults(source, meshes)
    defaults.remember()
    stamp = rig_stamp(rig, defaults, [mesh.data.shape_keys for mesh in meshes])
    sources = {each.action.name: each for each in clips_of_source(source)}
    keys = {name: clip_stamp(each) for name, each in sources.items()}
    removed = {name: old for name, old in state.removed.items() if keys.get(name) == old and not everything}
    copies = _copies(rig)
    due = [
        each.action
        for name, each in sources.items()
        if name not in removed and (everything or not _is_current(copies.get(name, []), keys[name], stamp))
    ]
    lost = [name for name in copies if name not in sources]
    if not (due or lost) and stamp == state.rig:
        replace(state, removed=removed).store(rig)
        return [], []
    baked = yield from within(capturing(rig, due, state.lift if stamp == state.rig else None), 0, 0.5)
    rig = _with_shapes(rig, baked.shapes)
    fresh = {clip.recipe["action"]: clip for clip in baked.clips}
    fresh = {name: replace(clip, recipe=clip.recipe | {"keys": keys[name]}) for name, clip in fresh.items()}
    _follow_renames(rig, copies, lost, fresh)
    notes = [note for name in copies if name not in sources for note in _drop(rig, name, copies[name])]
    for done, (name, clip) in enumerate(fresh.items(), 1):
        notes += _update(rig, sources[name], clip, copies.get(name, []), Provenance({}, stamp))
        yield 0.5 + 0.5 * done / len(fresh), BAKING
    replace(state, rig=stamp, lift=baked.lift if actions_for(source) else None, removed=removed).store(rig)
    return list(baked.notes), notes


def is_copy(action: Action) -> bool:
    """Whether the clip follows one of the animator's actions."""
    return recipe_kind(action) == "captured"


def is_own_work(rig: GameRig, action: Action) -> bool:
    """Whether deleting the clip would lose something that cannot be made again."""
    kind = recipe_kind(action)
    if kind == "take" or is_touched(rig, action):
        return True
    if rig.anatomy.is_reversed:
        return False
    # Without a baseline, or without its action, a copy cannot be told from a clip keyed by hand.
    return kind == "copy" or (is_copy(action) and (provenance_of(action) is None or rig.source is None))


def remove_copy(rig: GameRig, action: Action) -> None:
    """Delete a clip. A copy of one of the animator's actions stays away until that changes, or the next rebuild."""
    recipe, state = clip_info(action).recipe, sync_state(rig)
    if is_copy(action) and "keys" in recipe and "part" not in recipe:
        replace(state, removed=state.removed | {recipe["action"]: recipe["keys"]}).store(rig)
    remove_clip(action)


def _copies(rig: GameRig) -> Copies:
    """The copies of each action. A copy that the animator duplicated is detached from its action here."""
    found: dict[tuple[str, str], Action] = {}
    own = [action for action in clip_actions(rig) if action.is_editable and is_copy(action)]
    for action in sorted(own, key=lambda action: (is_renamed(action), action.session_uid)):
        recipe = clip_info(action).recipe
        key = recipe["action"], _part_name(recipe)
        # The parts that version 1 split off did not remember their action.
        if not recipe["action"] or found.setdefault(key, action) != action:
            _detach(action, clip_name(found[key]) if key in found else recipe.get("part_of", ""))
    copies: Copies = {}
    for (name, _), action in found.items():
        copies.setdefault(name, []).append(action)
    return copies


def _is_current(copies: list[Action], keys: str, stamp: str) -> bool:
    made = [(clip_info(action).recipe.get("keys"), provenance_of(action)) for action in copies]
    return bool(made) and all(old == keys and provenance and provenance.stamp == stamp for old, provenance in made)


def _with_shapes(rig: GameRig, shapes: dict[str, float]) -> GameRig:
    if shapes != rig.anatomy.shapes:
        replace(rig.record, anatomy=replace(rig.anatomy, shapes=shapes)).store(rig.object)
        set_shapes(rig.object, shapes)
    return GameRig(rig.object)


def _follow_renames(rig: GameRig, copies: Copies, lost: list[str], fresh: dict[str, Clip]) -> None:
    """Give the copies of each lost action to the new action that is most like it, if one is.

    Actions are matched by their poses, because a pointer would keep a deleted action in the file.
    """
    for old in lost:
        made = read_as_made(rig, copies[old][0])
        likeness = {name: _likeness(rig, made, clip) for name, clip in fresh.items() if name not in copies}
        if likeness and likeness[new := max(likeness, key=likeness.__getitem__)] >= _ALIKE:
            copies[new] = copies.pop(old)
            rename_stance(source_and_link(rig)[0], old, new)


def _likeness(rig: GameRig, made: Clip, fresh: Clip) -> float:
    """The share of the bones that move in `made` which `fresh` moves alike; above 1 if every key is the same."""
    skeleton, count = rig.anatomy.skeleton, min(len(made.poses), len(fresh.poses))
    if made.recipe.get("keys") == fresh.recipe["keys"]:
        return 2.0
    if "part" in made.recipe or abs(made.frames - fresh.frames) > 1:
        return 0.0
    is_same = np.abs(made.poses[:count] - fresh.poses[:count]).max((0, 2)) < _SAME_POSE
    moves = np.abs(made.poses - skeleton.rest).max((0, 2)) > _SAME_POSE
    moves[rig.anatomy.targets] = False
    if not moves.any():
        return float(is_same.all())
    # Keys that were nudged or shifted still trace nearly the same motion about their mean.
    old, new = ((poses - poses.mean(0))[:, moves] for poses in (made.poses[:count], fresh.poses[:count]))
    apart, size = np.abs(new - old).sum(), np.abs(old).sum()
    return max(float(is_same[moves].mean()), 1 - _NUDGE * float(apart / size) if size > _SAME_POSE else 0.0)


def _drop(rig: GameRig, name: str, copies: list[Action]) -> list[str]:
    """Remove the copies of a deleted action and their by-products, but for the animator's own work."""
    kept: list[str] = []
    for action in copies:
        remove_by_products(rig, action)
        kept += map(clip_name, derived_from(rig, action))
        if is_own_work(rig, action):
            kept.append(clip_name(action))
            _detach(action, clip_name(action))
        else:
            remove_clip(action)
    return [f"The action '{name}' is gone. These are your work, and stay without it: {listed(kept)}."] * bool(kept)


def _update(rig: GameRig, source: SourceClip, whole: Clip, copies: list[Action], provenance: Provenance) -> list[str]:
    infos = {action: clip_info(action) for action in copies}
    parts = [info.recipe["part"] for info in infos.values() if "part" in info.recipe]
    clips = (parts and parts_of(rig, whole, source, parts)) or [whole]
    notes, waiting = [], {_part_name(info.recipe): action for action, info in infos.items()}
    for raw in clips:
        action = waiting.pop(_part_name(raw.recipe), None)
        clip = analysed(rig.anatomy, raw, infos.get(action))
        if clip.recipe.get(GAINED_FRAME):
            notes.append(f"'{clip.name}' stopped one frame short of its first pose, and gained that frame.")
        if action is not None and _has_diverged(rig, action, clip, provenance):
            notes.append(_keep_both(rig, action, source))
        if action is not None and infos[action].kind == "gait" != clip.kind:
            remove_by_products(rig, action)
        if action is not None and is_renamed(action):
            clip = replace(clip, name=clip_name(action))
        elif action is None or clip_name(action) != clip.name:
            clip = replace(clip, name=_make_room(rig, clip.name, action))
        write_over(rig, clip, provenance, action)
    return [*notes, *_drop(rig, source.action.name, list(waiting.values()))]


def _part_name(recipe: dict[str, Any]) -> str:
    return str(recipe.get("part", {}).get("name", ""))


def _has_diverged(rig: GameRig, action: Action, fresh: Clip, provenance: Provenance) -> bool:
    """Whether the animator may have changed both the copy and its action."""
    if provenance_of(action) is not None:
        is_rekeyed = clip_info(action).recipe.get("keys") != fresh.recipe["keys"]
        return is_rekeyed and has_edits(rig, action) and bool(_differing(rig, read_as_made(rig, action), fresh))
    # Version 1 stored no baseline. Keys that baking cannot produce are edits; any other difference may be one too.
    old = read_clip(rig, action)
    if old.frames == fresh.frames + 1 and old.loop and not fresh.loop:
        fresh = replace(fresh, loop=True).at(np.arange(old.frames + 1) / fresh.frames)
    by_hand = bones_keyed_by_hand(rig, action, fresh)
    if _differing(rig, old, replace(fresh, curves={})) - by_hand or (by_hand and old.frames != fresh.frames):
        return True
    note_as_made(rig, action, replace(fresh if by_hand else old, curves={}, holds={}), provenance)
    return False


def _differing(rig: GameRig, old: Clip, new: Clip) -> set[str]:
    """The bones, and shape keys, that two clips move differently."""
    names = rig.anatomy.skeleton.names
    if old.frames != new.frames:
        return set(names)
    is_moved = np.abs(old.poses[..., 4:] - new.poses[..., 4:]).max((0, 2)) > _SAME_POSE * rig.anatomy.hip_height
    is_turned = np.abs((old.poses[..., :4] * new.poses[..., :4]).sum(-1)).min(0) < 1 - _SAME_POSE / 100
    is_moved[rig.anatomy.targets] = is_turned[rig.anatomy.targets] = False
    found = {names[bone] for bone in np.flatnonzero(is_moved | is_turned)}
    for channel in {*old.curves, *new.curves}:
        rest = channel.at_rest(rig.anatomy.shapes)
        if np.abs(old.curves.get(channel, rest) - new.curves.get(channel, rest)).max() > _SAME_POSE:
            found.add(channel.target if isinstance(channel.target, str) else names[channel.target])
    return found


def _keep_both(rig: GameRig, action: Action, source: SourceClip) -> str:
    """Move the edits to a clip of their own. `action` stays, so that the graph and derived clips follow the source."""
    name = clip_name(action)
    kept = split_off_edits(rig, action, free_name(f"{name}_edited", "original", [m.name for m in clip_infos(rig)]))
    _detach(kept, name)
    return (
        f"'{source.action.name}' and its copy on the game rig had both changed. '{name}' now follows your action, and "
        f"the copy as it was is kept as '{clip_name(kept)}'."
    )


def _detach(action: Action, was: str) -> None:
    """Detach a copy from its action, so that it is no longer updated."""
    recipe = clip_info(action).recipe
    kept = {key: value for key, value in recipe.items() if key in ("found_contacts", "chosen_kind")}
    set_info(action, recipe=kept | {"kind": "copy", "copy_of": was})


def _make_room(rig: GameRig, name: str, own: Action | None) -> str:
    """A free name for a copy: `name`, unless another copy or a clip that the animator named has it."""
    infos = {action: clip_info(action) for action in clip_actions(rig) if action != own}
    taken = [name, *(info.name for info in infos.values())]
    for action, info in infos.items():
        if info.name.casefold() == name.casefold():
            if is_copy(action) or not action.is_editable:
                return free_name(name, "original", taken)
            ending = "edited" if info.origin == "original" else info.origin
            set_info(action, name=free_name(info.name, ending, taken))
    return name
