"""The Gaits panel: the game rig's clips, and the main sliders of the selected one."""

import math

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, PointerProperty
from bpy.types import Action, Context, Menu, PropertyGroup, UILayout, UIList

from .. import api
from ..authoring.gait import GaitRecipe
from ..authoring.gait.patterns import GAITS, PATTERNS, SIDES
from ..authoring.rigging.rebuild import listed
from ..export.prepare import free_name
from ..jobs import rigs
from ..jobs.clips import Meaning, derived_from, meanings_of
from ..jobs.makers import kind_of
from ..jobs.staleness import inputs_of
from ..preview import live
from ..preview.view import bring_into_view
from ..scene.clips import clip_actions, clip_meaning, clip_name, remove_clip
from ..scene.game_rig import GameRig
from ..scene.rig_record import SOURCE_PROPERTY
from . import status
from .common import (
    NO_GAME_RIG,
    GameRigOperator,
    SidebarPanel,
    active_rig,
    cursor_progress,
    draw_refusal,
    editing,
    paragraph,
    require_rig,
    title,
)
from .gait_fields import MAIN_SLIDERS, settings_of
from .playback import (
    POSE_KINDS,
    ClipOperator,
    listing_order,
    select_clip,
    select_some_clip,
    selected_clip,
    start_playing,
)

KIND_ICONS = {
    "gait": "SHADERFX",
    "idle": "FORCE_HARMONIC",
    "grounded": "CON_FLOOR",
    "mirror": "MOD_MIRROR",
    "family": "LIGHTPROBE_VOLUME",
    "difference": "SELECT_SUBTRACT",
    "layered": "SELECT_EXTEND",
    "repaired": "MODIFIER",
    **dict.fromkeys(POSE_KINDS, "POSE_HLT"),
}
STALE_ICON, EDITED_ICON = "FILE_REFRESH", "GREASEPENCIL"
GAIT_CHOICES = [
    choice
    for gait in GAITS
    for choice in (
        [f"{gait}_{side}" for side in SIDES] if gait in PATTERNS and "{side}" in PATTERNS[gait].variant else [gait]
    )
]
"""A gait that goes to one side or the other is offered both ways."""
_DEPENDENT_KINDS = ("grounded", "family")

_stale_rows: set[int] = set()
"""Worked out once by the panel, for the rows of its list."""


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
            select_clip(context, rig, bpy.data.actions[index])
            if not live.session:
                bring_into_view(rig.object)
                start_playing(context)


class FootfallClip(PropertyGroup):
    index: IntProperty(
        name="Clip", description="Click to play on the game rig", options=set(), get=_get_index, set=_set_index
    )
    show_all: BoolProperty(
        name="List All Clips",
        description="Also list the grounded variants and the look, slope and brace poses. They are exported either way",
        options=set(),
    )


class FOOTFALL_OT_add_gait(GameRigOperator):
    """Generate a looping gait at the speed that suits the animal's size"""

    bl_idname = "footfall.add_gait"
    bl_label = "Add Gait"

    gait: EnumProperty(
        name="Gait", description="Which gait", items=[(name, title(name), "") for name in GAIT_CHOICES], default="walk"
    )

    def run(self, context: Context) -> None:
        rig = require_rig(context)
        generated = [meaning["name"] for meaning in meanings_of(rig) if meaning["origin"] == "generated"]
        usual = GaitRecipe(gait=self.gait).clip_name
        # A second walk must not replace the first, which the animator may have tuned.
        if usual in generated or f"{usual}_generated" in generated:
            usual = free_name(usual, "original", [meaning["name"] for meaning in meanings_of(rig)])
        select_clip(context, rig, api.generate_gait(rig.object, self.gait, name=usual))


class FOOTFALL_OT_remove_clip(ClipOperator):
    """Delete the selected clip with its grounded variant and family. Your own rig keeps its actions"""

    bl_idname = "footfall.remove_clip"
    bl_label = "Remove Clip"

    def run(self, context: Context) -> None:
        rig, chosen = require_rig(context), selected_clip(context)
        if chosen and not chosen.is_editable:
            raise api.FootfallError(f"Action '{chosen.name}' is linked from another file. Remove it there.")
        for action in (*(other for other in derived_from(rig, chosen) if kind_of(other) in _DEPENDENT_KINDS), chosen):
            remove_clip(action)
        select_some_clip(context, rig)


class FOOTFALL_MT_add_gait(Menu):
    """Generate a gait. Those that are natural to the species come first"""

    bl_label = "Add Gait"

    def draw(self, context: Context) -> None:
        species = rigs.species_of(require_rig(context))
        natural = [name for name in (*species.default_gaits, *species.other_gaits) if name in GAIT_CHOICES]
        row = self.layout.row()
        others = [name for name in GAIT_CHOICES if name not in natural]
        for heading, names in ((title(species.name), natural), ("Other", others)):
            column = row.column()
            column.label(text=heading)
            column.separator()
            for name in names:
                column.operator(FOOTFALL_OT_add_gait.bl_idname, text=title(name)).gait = name


class FOOTFALL_OT_refresh(GameRigOperator):
    """Remake the clips whose source or rig has changed, and the reverse-chain rig. Hand edits are kept"""

    bl_idname = "footfall.refresh"
    bl_label = "Refresh Stale Clips"

    def run(self, context: Context) -> str:
        rig = require_rig(context)
        with cursor_progress(context) as progress:
            names = api.refresh(rig.object, progress=progress)
        select_some_clip(context, rig)
        return f"Refreshed {listed(names)}" if names else "Nothing was stale"


class FOOTFALL_OT_clear_edits(ClipOperator):
    """Take the selected clip back to how it was made, without your keys, curves and modifiers"""

    bl_idname = "footfall.clear_edits"
    bl_label = "Clear Hand Edits"

    def run(self, context: Context) -> None:
        api.clear_edits(require_rig(context).object, selected_clip(context))


class FOOTFALL_UL_clips(UIList):
    def draw_item(
        self, context: Context, layout: UILayout, data: object, action: Action, icon: int, owner: object, field: str
    ) -> None:
        meaning, rig = clip_meaning(action), require_rig(context)
        row = layout.row(align=True)
        if meaning["source"]:
            row.separator(factor=1.5)
        row.label(text=_short_name(meaning), icon=KIND_ICONS.get(kind_of(action) or "", "ACTION"), translate=False)
        marks = row.row(align=True)
        marks.alignment = "RIGHT"
        flags = [EDITED_ICON] * status.has_edits(rig, action) + [STALE_ICON] * (action.session_uid in _stale_rows)
        for flag in flags:
            marks.label(icon=flag)
        if not flags and (speed := math.hypot(*meaning["velocity"])) and kind_of(action) != "grounded":
            note = marks.row()
            note.active, note.ui_units_x = False, 1.4
            note.label(text=f"{speed:.1f}")
        if context.window_manager.footfall_show_chart:
            pin = "PINNED" if action.footfall_compare else "UNPINNED"
            marks.prop(action, "footfall_compare", text="", icon=pin, emboss=False)

    def filter_items(self, context: Context, data: object, name: str) -> tuple[list[int], list[int]]:
        own = sorted(clip_actions(require_rig(context)), key=listing_order)
        actions, wanted = bpy.data.actions.values(), self.filter_name.casefold()
        places = {action: place for place, action in enumerate(dict.fromkeys([*own, *actions]))}
        shown = {action for action in own if wanted in clip_meaning(action)["name"].casefold()}
        if not wanted:
            shown -= folded_clips(context)
        return [self.bitflag_filter_item * (action in shown) for action in actions], [places[a] for a in actions]


def _short_name(meaning: Meaning) -> str:
    """Under its source, a clip need not repeat the source's name."""
    name: str = meaning["name"]
    return name.removeprefix(f"{meaning['source']}_") if meaning["source"] else name


def folded_clips(context: Context) -> set[Action]:
    """What the list leaves out, so that the clips that an animator works on fit in it."""
    if context.scene.footfall_clip_fields.show_all:
        return set()
    actions, selected = clip_actions(require_rig(context)), selected_clip(context)
    supporting = {action for action in actions if kind_of(action) in ("grounded", *POSE_KINDS)}
    folded = supporting | _folded_members(actions, selected)
    return {action for action in folded if action != selected and not action.footfall_compare}


def _folded_members(actions: list[Action], selected: Action | None) -> set[Action]:
    """A family would crowd out the rest, so it is listed only while its gait or one of its members is selected."""
    gaits = {action: action.get(SOURCE_PROPERTY) for action in actions if kind_of(action) == "family"}
    open_gait = gaits.get(selected, selected)
    return {action for action, gait in gaits.items() if gait not in (None, open_gait)}


class FOOTFALL_PT_gaits(SidebarPanel):
    bl_label = "Gaits"

    def fill(self, layout: UILayout, context: Context) -> None:
        rig = active_rig(context)
        if rig is None:
            paragraph(layout, context, f"{NO_GAME_RIG}.")
            return
        action, stale = selected_clip(context), status.stale_clips(rig)
        _stale_rows.clear()
        _stale_rows.update(clip.session_uid for clip in stale)
        _draw_list(layout, context)
        _draw_refresh(layout, rig, len(stale))
        if settings_of(context):
            column = layout.column(align=True)
            column.use_property_split = False
            column.prop(context.scene.footfall_gait, "speed")
            column.separator()
            for name in MAIN_SLIDERS:
                column.prop(context.scene.footfall_gait, name, slider=True)
        # All that comes and goes lies below the sliders, which must not move while one is dragged.
        draw_refusal(layout, context, "clip")
        if action:
            _draw_notes(layout, context, rig, action)


def _draw_list(layout: UILayout, context: Context) -> None:
    row, fields = layout.row(), context.scene.footfall_clip_fields
    row.template_list(FOOTFALL_UL_clips.__name__, "", bpy.data, "actions", fields, "index", rows=6, maxrows=6)
    buttons = row.column(align=True)
    buttons.use_property_split = False
    buttons.menu(FOOTFALL_MT_add_gait.__name__, text="", icon="ADD")
    buttons.operator(FOOTFALL_OT_remove_clip.bl_idname, text="", icon="REMOVE")
    buttons.separator()
    buttons.operator("screen.animation_play", text="", icon="PAUSE" if context.screen.is_animation_playing else "PLAY")
    buttons.prop(context.window_manager, "footfall_show_chart", text="", icon="NLA")
    buttons.prop(fields, "show_all", text="", icon="OUTLINER")


def _draw_refresh(layout: UILayout, rig: GameRig, count: int) -> None:
    """Always there, since any slider can make a clip stale."""
    row = layout.row()
    row.enabled = bool(count) or status.is_reverse_stale(rig)
    text = f"Refresh {count} Stale Clip{'s' * (count > 1)}" if count else "Refresh Reverse Chain"
    text, icon = (text, STALE_ICON) if row.enabled else ("All Clips Up to Date", "CHECKMARK")
    row.operator(FOOTFALL_OT_refresh.bl_idname, text=text, icon=icon)


def _draw_notes(layout: UILayout, context: Context, rig: GameRig, action: Action) -> None:
    if sources := inputs_of(action):
        paragraph(layout, context, f"Made from {' and '.join(map(clip_name, sources.values()))}.", "LINKED")
    for warning in status.additive_warnings(rig, action):
        paragraph(layout, context, warning, "ERROR")
    if status.has_edits(rig, action):
        row = layout.row()
        row.label(text="Hand edits are kept", icon=EDITED_ICON)
        row.operator(FOOTFALL_OT_clear_edits.bl_idname, text="", icon="TRASH")


CLASSES = (
    FootfallClip,
    FOOTFALL_OT_add_gait,
    FOOTFALL_OT_remove_clip,
    FOOTFALL_OT_refresh,
    FOOTFALL_OT_clear_edits,
    FOOTFALL_MT_add_gait,
    FOOTFALL_UL_clips,
    FOOTFALL_PT_gaits,
)


def register() -> None:
    bpy.types.Scene.footfall_clip_fields = PointerProperty(type=FootfallClip)


def unregister() -> None:
    del bpy.types.Scene.footfall_clip_fields
