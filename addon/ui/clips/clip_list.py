"""The list of a game rig's clips. Selecting one plays it."""

import math
from typing import NamedTuple

import bpy
import numpy as np
from bpy.props import BoolProperty, IntProperty, PointerProperty
from bpy.types import Action, Context, PropertyGroup, UILayout, UIList

from ....runtime import rigid
from ... import api
from ...jobs.clips.originals import is_copy
from ...jobs.clips.recipes import recipe_kind
from ...jobs.rig.building import up_to_date
from ...preview import live
from ...preview.hooks import Hooks
from ...preview.viewport.framing import bring_into_view
from ...scene.clips.actions import clip_actions, clip_info
from ...scene.clips.info import ClipInfo
from ...scene.game_rig import SOURCE_PROPERTY
from ..common import editing, require_rig
from . import status
from .playback import POSE_KINDS, listing_order, select_clip, selected_clip, start_playing


class KindLabel(NamedTuple):
    title: str
    icon: str
    info: str


KINDS = {
    "gait": KindLabel("Gait", "TRACKING_FORWARDS", "A loop that carries the animal along"),
    "idle": KindLabel("Idle", "FORCE_HARMONIC", "A loop on the spot"),
    "one_shot": KindLabel("One-Shot", "PLAY", "Plays once when it is asked for, and then the animal carries on"),
    "hold": KindLabel("Hold", "FF", "Plays once when it is asked for, and stays at its last pose"),
    "pose": KindLabel("Pose", "POSE_HLT", "A still pose, which the graph does not play by itself"),
}
KIND_ICONS = {
    "gait": "SHADERFX",
    "idle": "FORCE_HARMONIC",
    "grounded": "CON_FLOOR",
    "start": "TRIA_RIGHT_BAR",
    "stop": "TRIA_LEFT_BAR",
    "mirror": "MOD_MIRROR",
    "family": "LIGHTPROBE_VOLUME",
    "difference": "SELECT_SUBTRACT",
    "layered": "SELECT_EXTEND",
    "repaired": "MODIFIER",
    **dict.fromkeys(POSE_KINDS, "POSE_HLT"),
}
STALE_ICON, EDITED_ICON = "FILE_REFRESH", "GREASEPENCIL"

_stale_rows: set[int] = set()
"""Worked out once for all the rows."""


def _get_index(_group: PropertyGroup) -> int:
    try:
        action = selected_clip(bpy.context)
    except api.FootfallError:
        return -1
    return bpy.data.actions.values().index(action) if action else -1


def _set_index(_group: PropertyGroup, index: int) -> None:
    context = bpy.context
    with editing("clip"):
        rig = require_rig(context)
        if 0 <= index < len(bpy.data.actions) and bpy.data.actions[index] in clip_actions(rig):
            action = bpy.data.actions[index]
            # A copy shows its action as that is now.
            rig = up_to_date(rig.object, model=False) if is_copy(action) else rig
            if action in clip_actions(rig):
                select_clip(context, rig, action)
            if not live.session:
                bring_into_view(rig.object)
                start_playing(context)


class FootfallClip(PropertyGroup):
    index: IntProperty(
        name="Clip", description="Click to play on the game rig", options=set(), get=_get_index, set=_set_index
    )
    show_all: BoolProperty(
        name="List All Clips",
        description="Also list the grounded variants, starts, stops and fixed poses. They are exported either way",
        options=set(),
    )


class FOOTFALL_UL_clips(UIList):
    def draw_item(
        self, context: Context, layout: UILayout, data: object, action: Action, icon: int, owner: object, field: str
    ) -> None:
        info, rig = clip_info(action), require_rig(context)
        kind = KINDS[kind_of(info)]
        shown_icon = KIND_ICONS.get(recipe_kind(action) or "", kind.icon)
        row = layout.row(align=True)
        if info.source:
            row.separator(factor=1.5)
        row.label(text=_short_name(info), icon=shown_icon, translate=False)
        marks = row.row(align=True)
        marks.alignment = "RIGHT"
        flags = [EDITED_ICON] * status.has_edits(rig, action) + [STALE_ICON] * (action.session_uid in _stale_rows)
        for flag in flags:
            marks.label(icon=flag)
        if not flags and (speed := math.hypot(*info.velocity)) and recipe_kind(action) != "grounded":
            note = marks.row()
            note.active, note.ui_units_x = False, 1.4
            note.label(text=f"{speed:.1f}")
        elif info.origin == "original":
            note = marks.row()
            note.active = False
            note.label(text=kind.title)
        if context.window_manager.footfall_show_chart:
            pin = "PINNED" if action.footfall_compare else "UNPINNED"
            marks.prop(action, "footfall_compare", text="", icon=pin, emboss=False)

    def filter_items(self, context: Context, data: object, name: str) -> tuple[list[int], list[int]]:
        own = sorted(clip_actions(require_rig(context)), key=listing_order)
        actions, wanted = bpy.data.actions.values(), self.filter_name.casefold()
        places = {action: place for place, action in enumerate(dict.fromkeys([*own, *actions]))}
        shown = {action for action in own if wanted in clip_info(action).name.casefold()}
        if not wanted:
            shown -= folded_clips(context)
        return [self.bitflag_filter_item * (action in shown) for action in actions], [places[a] for a in actions]


def kind_of(info: ClipInfo) -> str:
    """Version 1 stored none."""
    return str(info.kind or info.with_poses(np.tile(rigid.IDENTITY, (3, 1, 1))).kind)


def _short_name(info: ClipInfo) -> str:
    """Under its source, a clip need not repeat the source's name."""
    name: str = info.name
    return name.removeprefix(f"{info.source}_") if info.source else name


def folded_clips(context: Context) -> set[Action]:
    """What the list leaves out, so that the clips that an animator works on fit in it."""
    if context.scene.footfall_clip_fields.show_all:
        return set()
    actions, selected = clip_actions(require_rig(context)), selected_clip(context)
    supporting = {action for action in actions if recipe_kind(action) in ("grounded", "start", "stop", *POSE_KINDS)}
    folded = supporting | _folded_members(actions, selected)
    return {action for action in folded if action != selected and not action.footfall_compare}


def _folded_members(actions: list[Action], selected: Action | None) -> set[Action]:
    """A family would crowd out the rest, so it is listed only while its gait or one of its members is selected."""
    gaits = {action: action.get(SOURCE_PROPERTY) for action in actions if recipe_kind(action) == "family"}
    open_gait = gaits.get(selected, selected)
    return {action for action, gait in gaits.items() if gait not in (None, open_gait)}


def draw_clip_list(layout: UILayout, context: Context, stale: list[Action]) -> None:
    _stale_rows.clear()
    _stale_rows.update(clip.session_uid for clip in stale)
    fields = context.scene.footfall_clip_fields
    layout.template_list(FOOTFALL_UL_clips.__name__, "", bpy.data, "actions", fields, "index", rows=6, maxrows=6)


CLASSES = (FootfallClip, FOOTFALL_UL_clips)


def register(hooks: Hooks) -> None:
    hooks.properties(bpy.types.Scene, footfall_clip_fields=PointerProperty(type=FootfallClip))
