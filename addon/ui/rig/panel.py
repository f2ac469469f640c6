"""The Rig panel: the next step, the two rigs, and what was found."""

import math
from contextlib import suppress

from bpy.types import Context, Object, UILayout
from mathutils import Vector

from ....runtime import FootfallError
from ...authoring.rig.mapping import Mapping, check_names
from ...jobs.rig.neutral import has_chosen_neutral
from ...preview import live
from ...preview.overlays.parts import facing_of
from ...scene.rig.building import GameRig
from ...scene.rig.species import species_of
from ...scene.source.mappings import stored_mapping
from ..common import (
    NO_ANIMAL,
    SidebarPanel,
    active_armature,
    active_rig,
    active_source,
    fact,
    has_armature,
    paragraph,
    title,
)
from .operators import (
    FOOTFALL_OT_build,
    FOOTFALL_OT_dismiss_warnings,
    FOOTFALL_OT_remove_game_rig,
    FOOTFALL_OT_set_hip_height,
    FOOTFALL_OT_set_neutral,
    FOOTFALL_OT_set_up,
    FOOTFALL_OT_toggle_rig,
    is_outdated,
    layer_parts,
)
from .portrait import draw_portrait
from .samples import FOOTFALL_MT_samples
from .species import FOOTFALL_MT_species, draw_tempo

_AXES = ("+X", "+Y", "-X", "-Y")


class FOOTFALL_PT_rig(SidebarPanel):
    bl_label = "Rig"

    @classmethod
    def poll(cls, context: Context) -> bool:
        """The other panels wait for an armature."""
        return True

    def fill(self, layout: UILayout, context: Context) -> None:
        _draw_next_step(layout, context)
        if active_armature(context) is None:
            hint = f"{NO_ANIMAL}." if has_armature(context) else "Import a rigged, four-legged animal, or try a sample."
            paragraph(layout, context, hint)
            layout.menu(FOOTFALL_MT_samples.__name__, text="Add a Sample Animal", icon="ADD")
            return
        source, rig = active_source(context), active_rig(context)
        column = layout.column()
        # Damaged data is reported further down, after the button that removes the game rig, which is the cure.
        with suppress(FootfallError):
            if rig:
                species = title(species_of(rig).name)
                fact(column, "Species").menu(FOOTFALL_MT_species.__name__, text=species)
                draw_tempo(fact(column, "Tempo"), rig)
        _draw_rigs(column, context, source, rig)
        mapping = stored_mapping(source) if source else None
        if rig:
            header, body = layout.panel("footfall_portrait")
            header.label(text="Detected Parts")
            if body:
                draw_portrait(body, rig)
        if rig or mapping:
            header, body = layout.panel("footfall_size_and_pose", default_closed=True)
            header.label(text="Size and Pose")
            if body:
                _draw_size_and_pose(body.column(), context, source, rig, mapping)
        _draw_warnings(layout, context, rig, mapping)
        if source and mapping:
            check_names(mapping, source.name, source.data.bones)
        if rig and is_outdated(rig):
            paragraph(layout, context, "The anatomy has changed.", "ERROR")
            layout.operator(FOOTFALL_OT_build.bl_idname, text="Rebuild Game Rig", icon="FILE_REFRESH")


def _draw_next_step(layout: UILayout, context: Context) -> None:
    """The steps of the main job. Every other panel starts closed."""
    row = layout.row(align=True)
    row.scale_y = 1.6
    # Damaged data is reported further down the panel.
    is_set_up = False
    with suppress(FootfallError):
        is_set_up = active_rig(context) is not None
    if not is_set_up:
        row.operator(FOOTFALL_OT_set_up.bl_idname, icon="ARMATURE_DATA")
        return
    row.operator(FOOTFALL_OT_set_up.bl_idname, text="Set Up")
    if live.session:
        row.operator("footfall.leave_preview", text="Leave", icon="PAUSE")
    else:
        row.operator("footfall.preview", icon="PLAY")
    row.menu("FOOTFALL_MT_export")


def _draw_rigs(layout: UILayout, context: Context, source: Object | None, rig: GameRig | None) -> None:
    for label, armature in (("Your Rig", source), ("Game Rig", rig and rig.object)):
        if armature:
            row = fact(layout, label)
            row.label(text=armature.name, translate=False)
            if armature != source:
                row.operator(FOOTFALL_OT_remove_game_rig.bl_idname, text="", icon="TRASH", emboss=False)
            if rig:
                eye = "HIDE_OFF" if any(obj.visible_get() for obj in layer_parts(context, armature)) else "HIDE_ON"
                button = row.operator(FOOTFALL_OT_toggle_rig.bl_idname, text="", icon=eye, emboss=False)
                button.is_source = armature == source


def _draw_size_and_pose(
    layout: UILayout, context: Context, source: Object | None, rig: GameRig | None, mapping: Mapping | None
) -> None:
    if rig:
        height = f"{rig.anatomy.hip_height:.3g} m"
        fact(layout, "Hip Height").operator(FOOTFALL_OT_set_hip_height.bl_idname, text=height)
        row = fact(layout, "Neutral Pose")
        row.operator(FOOTFALL_OT_set_neutral.bl_idname, text="Use This Pose", depress=has_chosen_neutral(rig))
        if has_chosen_neutral(rig) or not rig.record.species:
            row.operator(FOOTFALL_OT_set_neutral.bl_idname, text="", icon="LOOP_BACK").reset = True
    if source and mapping:
        fact(layout, "Faces").label(text=compass(facing_of(source, mapping)))
        layout.prop(context.window_manager, "footfall_show_parts")


def _draw_warnings(layout: UILayout, context: Context, rig: GameRig | None, mapping: Mapping | None) -> None:
    doubts = mapping.doubts if mapping else ()
    notes = [note for note in (rig.notes if rig else ()) if note not in doubts]
    if doubts:
        box = layout.box()
        for doubt in doubts:
            paragraph(box, context, doubt, "ERROR")
        box.operator(FOOTFALL_OT_dismiss_warnings.bl_idname, icon="CHECKMARK")
    if notes:
        header, body = layout.panel("footfall_notes", default_closed=True)
        header.label(text=f"Notes ({len(notes)})")
        header.operator(FOOTFALL_OT_dismiss_warnings.bl_idname, text="", icon="X", emboss=False)
        if body:
            for note in notes:
                paragraph(body, context, note)


def compass(facing: Vector) -> str:
    """A level direction as the nearest world axis, and how far off that it is."""
    degrees = math.degrees(math.atan2(facing.y, facing.x))
    quarter = round(degrees / 90)
    off = round(degrees - 90 * quarter)
    return _AXES[quarter % 4] + (f", {abs(off)}° to the {'left' if off > 0 else 'right'}" if abs(off) > 2 else "")


CLASSES = (FOOTFALL_PT_rig,)
