"""The Gaits panel: the game rig's clips, and the speed of the selected one."""

import math

import bpy
from bpy.props import EnumProperty, FloatProperty, IntProperty, PointerProperty
from bpy.types import Action, Context, Menu, PropertyGroup, UILayout, UIList

from .. import api
from ..authoring.gait import GaitRecipe
from ..authoring.patterns import GAITS, PATTERNS, SIDES
from ..export.prepare import free_name
from ..jobs import regenerating, rigs
from ..jobs.clips import meanings_of
from ..preview import live
from ..preview.view import bring_into_view
from ..scene.clips import clip_actions, clip_meaning, remove_clip
from .common import (
    NO_GAME_RIG,
    GameRigOperator,
    SidebarPanel,
    active_rig,
    draw_refusal,
    editing,
    paragraph,
    require_rig,
    title,
)
from .playback import ClipOperator, listing_order, select_clip, select_some_clip, selected_clip, start_playing

ORIGIN_ICONS = {"generated": "SHADERFX", "grounded": "CON_FLOOR", "additive": "ADD", "repaired": "MODIFIER"}
GAIT_CHOICES = [
    choice
    for gait in GAITS
    for choice in (
        [f"{gait}_{side}" for side in SIDES] if gait in PATTERNS and "{side}" in PATTERNS[gait].variant else [gait]
    )
]
"""A gait that goes to one side or the other is offered both ways."""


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


def _get_speed(_group: PropertyGroup) -> float:
    try:
        action = selected_clip(bpy.context)
        meaning = clip_meaning(action) if action else None
    except api.FootfallError:
        return 0.0
    return float(meaning["recipe"].get("speed") or math.hypot(*meaning["velocity"])) if meaning else 0.0


def _set_speed(_group: PropertyGroup, speed: float) -> None:
    context = bpy.context
    with editing("clip"):
        if action := selected_clip(context):
            rig = require_rig(context)
            regenerating.update_gait(rig, action, {"speed": speed})
            select_clip(context, rig, action)


class FootfallClip(PropertyGroup):
    index: IntProperty(
        name="Clip", description="Click to play on the game rig", options=set(), get=_get_index, set=_set_index
    )
    speed: FloatProperty(
        name="Speed (m/s)",
        description="Metres a second. Stride and timing follow, and the clip is made again in place",
        min=0.001,
        soft_min=0.1,
        soft_max=25,
        max=100,
        step=5,
        options=set(),
        get=_get_speed,
        set=_set_speed,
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
    """Delete the selected clip and its grounded variant from the game rig. Your own rig keeps its actions"""

    bl_idname = "footfall.remove_clip"
    bl_label = "Remove Clip"

    def run(self, context: Context) -> None:
        rig, chosen = require_rig(context), selected_clip(context)
        name = clip_meaning(chosen)["name"]
        for action in clip_actions(rig):
            meaning = clip_meaning(action)
            if meaning["name"] == name or (meaning["origin"], meaning["source"]) == ("grounded", name):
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


class FOOTFALL_UL_clips(UIList):
    def draw_item(
        self, context: Context, layout: UILayout, data: object, action: Action, icon: int, owner: object, field: str
    ) -> None:
        meaning = clip_meaning(action)
        layout.label(text=meaning["name"], icon=ORIGIN_ICONS.get(meaning["origin"], "ACTION"), translate=False)
        if (speed := math.hypot(*meaning["velocity"])) and meaning["origin"] != "grounded":
            note = layout.row()
            note.alignment, note.active = "RIGHT", False
            note.ui_units_x = 1.6
            note.label(text=f"{speed:.1f}")

    def filter_items(self, context: Context, data: object, name: str) -> tuple[list[int], list[int]]:
        own = sorted(clip_actions(require_rig(context)), key=listing_order)
        actions, wanted = bpy.data.actions.values(), self.filter_name.casefold()
        places = {action: place for place, action in enumerate(dict.fromkeys([*own, *actions]))}
        shown = {action for action in own if wanted in clip_meaning(action)["name"].casefold()}
        return [self.bitflag_filter_item * (action in shown) for action in actions], [places[a] for a in actions]


class FOOTFALL_PT_gaits(SidebarPanel):
    bl_label = "Gaits"

    def fill(self, layout: UILayout, context: Context) -> None:
        if active_rig(context) is None:
            paragraph(layout, context, f"{NO_GAME_RIG}.")
            return
        action, fields = selected_clip(context), context.scene.footfall_clip_fields
        row = layout.row()
        row.template_list(FOOTFALL_UL_clips.__name__, "", bpy.data, "actions", fields, "index", rows=5)
        buttons = row.column(align=True)
        buttons.menu(FOOTFALL_MT_add_gait.__name__, text="", icon="ADD")
        buttons.operator(FOOTFALL_OT_remove_clip.bl_idname, text="", icon="REMOVE")
        buttons.separator()
        buttons.operator(
            "screen.animation_play", text="", icon="PAUSE" if context.screen.is_animation_playing else "PLAY"
        )
        if action and clip_meaning(action)["recipe"].get("kind") == "gait":
            layout.prop(fields, "speed")
        draw_refusal(layout, context, "clip")


CLASSES = (
    FootfallClip,
    FOOTFALL_OT_add_gait,
    FOOTFALL_OT_remove_clip,
    FOOTFALL_MT_add_gait,
    FOOTFALL_UL_clips,
    FOOTFALL_PT_gaits,
)


def register() -> None:
    bpy.types.Scene.footfall_clip_fields = PointerProperty(type=FootfallClip)


def unregister() -> None:
    del bpy.types.Scene.footfall_clip_fields
