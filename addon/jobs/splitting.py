"""Replacing one long clip by the clips that its markers, or given ranges, mark out."""

import bpy
from bpy.types import Action

from ...runtime.errors import FootfallError
from ..authoring.derived.splitting import Ranges, marked_ranges, piece
from ..export.prepare import free_name
from ..scene.channels import scene_fps
from ..scene.clips import clip_actions, clip_meaning, clip_name, read_clip, remove_clip, write_clip
from ..scene.game_rig import GameRig
from .analysing import understood
from .clips import authoring_anatomy, derived_from, require_clip

# Frames. Importers put keys a rounding error off the frame that was meant.
_SLACK = 0.01


def split_clip(rig: GameRig, wanted: Action | str, ranges: Ranges | None) -> list[Action]:
    """Frames are the animator's action's. Without `ranges`, its pose markers are used, or else the timeline's."""
    anatomy, baked = authoring_anatomy(rig), require_clip(rig, wanted)
    baked_from = clip_meaning(baked)["recipe"].get("action", "")
    own = bpy.data.actions.get(baked_from, baked)
    if baked_from and own == baked and rig.source:
        raise FootfallError(f"The action '{baked_from}' was renamed or deleted. Rebuild the game rig before splitting.")
    clip, (first, last) = read_clip(rig, baked), own.frame_range
    if ranges is None:
        markers = (own != baked and own.pose_markers) or bpy.context.scene.timeline_markers
        ranges = marked_ranges(((marker.frame, marker.name) for marker in markers), round(first), round(last))
        if not ranges:
            raise FootfallError(f"'{clip.name}' has no markers to split it by. Add some, or give ranges of frames.")
        ranges = {name: (max(start, first), min(end, last)) for name, (start, end) in ranges.items()}
    pieces, length = [], clip.duration * scene_fps()
    for name, (start, end) in ranges.items():
        if not first - _SLACK <= start < end <= last + _SLACK:
            raise FootfallError(
                f"'{name}' is frames {start:g} to {end:g}, but '{clip.name}' runs from {first:g} to {last:g}. "
                "Give a range within that."
            )
        phases = (min((frame - first) / length, 1.0) for frame in (start, end))
        pieces.append(understood(anatomy, piece(anatomy, clip, name, *phases)))
    taken = [clip_name(action) for action in clip_actions(rig) if action != baked]
    for name in ranges:
        if free_name(name, "original", taken) != name:
            raise FootfallError(f"A part of '{clip.name}' cannot be called '{name}'. Give it a short, unused name.")
        taken.append(name)
    _remove_with_derived(rig, baked)
    return [write_clip(rig, each) for each in pieces]


def _remove_with_derived(rig: GameRig, action: Action) -> None:
    for derived in derived_from(rig, action):
        _remove_with_derived(rig, derived)
    remove_clip(action)
