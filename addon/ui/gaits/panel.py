"""The Gaits panel: the game rig's clips, and the main sliders of the selected one."""

from bpy.props import EnumProperty
from bpy.types import Action, Context, Menu, UILayout

from ... import api
from ...authoring.gaits import GaitRecipe
from ...authoring.gaits.patterns import GAITS, PATTERNS, SIDES
from ...authoring.rig.rebuild import listed
from ...export.names import free_name
from ...jobs.clips.creating import derived_from
from ...jobs.clips.originals import remove_copy
from ...jobs.clips.recipes import recipe_kind
from ...jobs.clips.staleness import inputs_of
from ...scene.clips.actions import clip_infos, clip_name
from ...scene.rig.building import GameRig
from ...scene.rig.species import species_of
from ..clips import status
from ..clips.clip_list import EDITED_ICON, STALE_ICON, draw_clip_list
from ..clips.playback import ClipOperator, select_clip, select_some_clip, selected_clip
from ..common import (
    NO_GAME_RIG,
    GameRigOperator,
    SidebarPanel,
    active_rig,
    clip_fps,
    draw_refusal,
    paragraph,
    require_rig,
    title,
)
from ..preview.played import draw_trial
from .fields import MAIN_SLIDERS, settings_of

GAIT_CHOICES = [
    choice
    for gait in GAITS
    for choice in (
        [f"{gait}_{side}" for side in SIDES] if gait in PATTERNS and "{side}" in PATTERNS[gait].variant else [gait]
    )
]
"""A gait that goes to one side or the other is offered both ways."""
_DEPENDENT_KINDS = ("grounded", "family", "start", "stop")


class FOOTFALL_OT_add_gait(GameRigOperator):
    """Generate a looping gait at the speed that suits the animal's size"""

    bl_idname = "footfall.add_gait"
    bl_label = "Add Gait"

    gait: EnumProperty(
        name="Gait", description="Which gait", items=[(name, title(name), "") for name in GAIT_CHOICES], default="walk"
    )

    def run(self, context: Context) -> None:
        generated = [info.name for info in clip_infos(self.rig) if info.origin == "generated"]
        usual = GaitRecipe(gait=self.gait).clip_name
        # A second walk must not replace the first, which the animator may have tuned.
        if usual in generated or f"{usual}_generated" in generated:
            usual = free_name(usual, "original", [info.name for info in clip_infos(self.rig)])
        select_clip(context, self.rig, api.generate_gait(self.rig.object, self.gait, name=usual, fps=clip_fps()))


class FOOTFALL_OT_remove_clip(ClipOperator):
    """Delete the selected clip with its grounded variant, start, stop and family. Your own rig keeps its actions"""

    bl_idname = "footfall.remove_clip"
    bl_label = "Remove Clip"

    def run(self, context: Context) -> None:
        chosen = selected_clip(context)
        if chosen and not chosen.is_editable:
            raise api.FootfallError(f"Action '{chosen.name}' is linked from another file. Remove it there.")
        dependents = [other for other in derived_from(self.rig, chosen) if recipe_kind(other) in _DEPENDENT_KINDS]
        for action in (*dependents, chosen):
            remove_copy(self.rig, action)
        select_some_clip(context, self.rig)


class FOOTFALL_MT_add_gait(Menu):
    """Generate a gait. Those that are natural to the species come first"""

    bl_label = "Add Gait"

    def draw(self, context: Context) -> None:
        species = species_of(require_rig(context))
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
    """Take in the changes to your rig now, and remake the clips that are stale. Hand edits are kept"""

    bl_idname = "footfall.refresh"
    bl_label = "Refresh Stale Clips"

    def run(self, context: Context) -> str:
        names = api.refresh(self.rig.object, progress=self.progress)
        select_some_clip(context, self.rig)
        return f"Refreshed {listed(names)}" if names else "The game rig is up to date"


class FOOTFALL_OT_clear_edits(ClipOperator):
    """Take the selected clip back to how it was made, without your keys, curves and modifiers"""

    bl_idname = "footfall.clear_edits"
    bl_label = "Clear Hand Edits"

    def run(self, context: Context) -> None:
        api.clear_edits(self.rig.object, selected_clip(context))


class FOOTFALL_PT_gaits(SidebarPanel):
    bl_label = "Gaits"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: UILayout, context: Context) -> None:
        rig = active_rig(context)
        if rig is None:
            paragraph(layout, context, f"{NO_GAME_RIG}.")
            return
        action, stale = selected_clip(context), status.stale_clips(rig)
        row = layout.row()
        draw_clip_list(row, context, stale)
        _draw_list_buttons(row.column(align=True), context)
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
        draw_trial(layout, context)
        if action:
            _draw_notes(layout, context, rig, action)


def _draw_list_buttons(buttons: UILayout, context: Context) -> None:
    buttons.use_property_split = False
    buttons.menu(FOOTFALL_MT_add_gait.__name__, text="", icon="ADD")
    buttons.operator(FOOTFALL_OT_remove_clip.bl_idname, text="", icon="REMOVE")
    buttons.separator()
    buttons.operator("screen.animation_play", text="", icon="PAUSE" if context.screen.is_animation_playing else "PLAY")
    buttons.prop(context.window_manager, "footfall_show_chart", text="", icon="NLA")
    buttons.prop(context.scene.footfall_clip_fields, "show_all", text="", icon="OUTLINER")


def _draw_refresh(layout: UILayout, rig: GameRig, count: int) -> None:
    """Always there, since any slider can make a clip stale."""
    text = "Refresh from Your Rig"
    if count or status.is_reverse_stale(rig):
        text = f"Refresh {count} Stale Clip{'s' * (count > 1)}" if count else "Refresh Reverse Chain"
    layout.operator(FOOTFALL_OT_refresh.bl_idname, text=text, icon=STALE_ICON)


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
    FOOTFALL_OT_add_gait,
    FOOTFALL_OT_remove_clip,
    FOOTFALL_OT_refresh,
    FOOTFALL_OT_clear_edits,
    FOOTFALL_MT_add_gait,
    FOOTFALL_PT_gaits,
)
