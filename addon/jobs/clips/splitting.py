"""Replacing one long clip by the clips that its markers, or given ranges, mark out."""

from dataclasses import replace
from typing import Any

import bpy
from bpy.types import Action

from ....runtime.clip import Clip
from ....runtime.errors import FootfallError
from ...authoring.variants.splitting import Ranges, marked_ranges, piece
from ...export.names import free_name
from ...scene.clips.actions import clip_actions, clip_info, clip_name, read_clip, remove_clip, set_info
from ...scene.clips.baseline import Provenance, provenance_of
from ...scene.clips.channels import scene_fps
from ...scene.clips.edits import has_edits, write_over
from ...scene.game_rig import GameRig
from ...scene.source.capture import capture, clips_of_source, lift_of
from ...scene.source.source_clip import SourceClip
from ...scene.source.timing import played_span
from .analysing import analysed
from .creating import authoring_anatomy, remove_by_products, require_clip

# Frames. Importers put keys a rounding error off the frame that was meant.
_SLACK = 0.01

Part = dict[str, Any]
"""In a part's recipe: its `name`, its first and last `frames`, and whether those came from `markers`."""


def split_clip(rig: GameRig, wanted: Action | str, ranges: Ranges | None) -> list[Action]:
    """Frames are the animator's action's. Without `ranges`, its pose markers are used, or else the timeline's.

    The parts of an unedited copy follow its action. Any other clip is the animator's work, and stays beside its parts.
    """
    anatomy, baked = authoring_anatomy(rig), _whole_again(rig, wanted) or require_clip(rig, wanted)
    clip = read_clip(rig, baked)
    sources = clips_of_source(rig.source) if rig.source and "part" not in clip.recipe else []
    source = next((each for each in sources if each.action.name == clip.recipe.get("action")), None)
    first, last = played_span(source.action, source.timed)[:2] if source else baked.frame_range
    is_marked = ranges is None
    if ranges is None:
        ranges = _marked(source, first, last)
        if not ranges:
            raise FootfallError(f"'{clip.name}' has no markers to split it by. Add some, or give ranges of frames.")
    taken = [clip_name(action) for action in clip_actions(rig) if action != baked]
    follows = source is not None and not has_edits(rig, baked)
    for name, (start, end) in ranges.items():
        if not first - _SLACK <= start < end <= last + _SLACK:
            raise FootfallError(
                f"'{name}' is frames {start:g} to {end:g}, but '{clip.name}' runs from {first:g} to {last:g}. "
                "Give a range within that."
            )
        if free_name(name, "original", [*taken, *[clip.name] * (not follows)]) != name:
            raise FootfallError(f"A part of '{clip.name}' cannot be called '{name}'. Give it a short, unused name.")
        taken.append(name)
    parts = _cut(rig, clip, first, ranges, is_marked)
    provenance = provenance_of(baked) or Provenance()
    if follows:
        remove_by_products(rig, baked)
        remove_clip(baked)
    else:
        parts = [replace(part, recipe={"kind": "copy", "copy_of": clip.name}) for part in parts]
    return [write_over(rig, analysed(anatomy, part), provenance) for part in parts]


def _whole_again(rig: GameRig, wanted: Action | str) -> Action | None:
    """For an action that has been split already, a new copy of all of it. Unedited parts are removed."""
    name = (wanted if isinstance(wanted, str) else getattr(wanted, "name", "")).casefold()
    recipes = {action: clip_info(action).recipe for action in clip_actions(rig)}
    parts = [a for a, r in recipes.items() if "part" in r and name in (r["part_of"].casefold(), r["action"].casefold())]
    if not parts or any(clip_name(action).casefold() == name for action in recipes):
        return None
    recipe, provenance = recipes[parts[0]], provenance_of(parts[0]) or Provenance()
    for action in parts:
        if has_edits(rig, action):
            set_info(action, recipe={"kind": "copy", "copy_of": recipe["part_of"]})
        else:
            remove_by_products(rig, action)
            remove_clip(action)
    (whole,) = capture(rig, [bpy.data.actions[recipe["action"]]], lift=lift_of(rig)).clips
    return write_over(rig, replace(whole, recipe=whole.recipe | {"keys": recipe["keys"]}), provenance)


def parts_of(rig: GameRig, whole: Clip, source: SourceClip, parts: list[Part]) -> list[Clip]:
    """The same parts of an action that has been baked again. Markers are read afresh."""
    first, last, _ = played_span(source.action, source.timed)
    is_marked = any(part["markers"] for part in parts)
    ranges = _marked(source, first, last) if is_marked else {part["name"]: part["frames"] for part in parts}
    inside = {name: (max(start, first), min(end, last)) for name, (start, end) in ranges.items()}
    return _cut(rig, whole, first, {name: ends for name, ends in inside.items() if ends[0] < ends[1]}, is_marked)


def _marked(source: SourceClip | None, first: float, last: float) -> Ranges:
    markers = (source and source.action.pose_markers) or bpy.context.scene.timeline_markers
    ranges = marked_ranges(((marker.frame, marker.name) for marker in markers), round(first), round(last))
    return {name: (max(start, first), min(end, last)) for name, (start, end) in ranges.items()}


def _cut(rig: GameRig, clip: Clip, first: float, ranges: Ranges, is_marked: bool) -> list[Clip]:
    """The parts of `clip`. Markers that were used to split it do not become events."""
    parts, length = [], clip.duration * scene_fps()
    shared = {key: clip.recipe[key] for key in ("kind", "action", "keys") if key in clip.recipe}
    for name, frames in ranges.items():
        phases = (min((frame - first) / length, 1.0) for frame in frames)
        made = piece(rig.anatomy, replace(clip, events=()) if is_marked else clip, name, *phases)
        part = {"name": name, "frames": [float(frame) for frame in frames], "markers": is_marked}
        parts.append(replace(made, recipe=made.recipe | shared | {"part": part, "part_of": clip.name}))
    return parts
