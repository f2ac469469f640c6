"""The Rig panel: one button from a bare rig to a drivable animal, and what was found."""

import math
from contextlib import suppress
from dataclasses import replace

from bpy.props import FloatProperty
from bpy.types import Context, Event, Object, UILayout
from mathutils import Vector

from ...runtime import FootfallError
from .. import api
from ..authoring.rigging.corrections import was_built_from
from ..authoring.rigging.mapping import Mapping, check_names
from ..jobs import regenerating, rigs
from ..jobs.checks import HIP_HEIGHTS
from ..jobs.clips import meanings_of
from ..preview import live
from ..preview.parts import facing_of
from ..preview.view import bring_into_view
from ..scene.game_rig import GameRig
from ..scene.mappings import mapping_of, store_mapping, stored_mapping
from .common import (
    NO_ANIMAL,
    GameRigOperator,
    Operator,
    SidebarPanel,
    SourceOperator,
    active_armature,
    active_rig,
    active_source,
    cursor_progress,
    fact,
    paragraph,
    require_rig,
    title,
)
from .playback import select_some_clip
from .samples import FOOTFALL_MT_samples
from .species import FOOTFALL_MT_species

_AXES = ("+X", "+Y", "-X", "-Y")


def is_outdated(rig: GameRig) -> bool:
    """Whether the anatomy was corrected after the game rig was built."""
    source, link = rig.source, rig.record.link
    mapping = stored_mapping(source) if source else None
    return bool(mapping and link and not was_built_from(mapping, rig.anatomy, link.drivers))


def rebuild(context: Context, progress: api.Progress) -> GameRig:
    old = active_rig(context)
    was_corrected = bool(old and is_outdated(old))
    rig = GameRig(api.build_game_rig(active_source(context), progress=progress))
    if was_corrected:
        regenerating.refresh(rig)
    return rig


def make_drivable(context: Context, progress: api.Progress) -> GameRig:
    """Set up what the animal lacks, without bringing back gaits that the animator has removed."""
    rig = active_rig(context)
    meanings = meanings_of(rig) if rig else []
    has_gait = any(meaning["recipe"].get("kind") == "gait" and not meaning["variant"] for meaning in meanings)
    return GameRig(
        api.set_up(active_armature(context), gaits=() if has_gait else None, own_gaits=True, progress=progress)
    )


class FOOTFALL_OT_set_up(Operator):
    """Find the anatomy, and make what is missing of the game rig, gaits, grounded variants and idle"""

    bl_idname = "footfall.set_up"
    bl_label = "Set Up Quadruped"

    def run(self, context: Context) -> str:
        with cursor_progress(context) as progress:
            if (old := active_rig(context)) and is_outdated(old):
                rebuild(context, progress)
            rig = GameRig(api.set_up(active_armature(context), progress=progress))
        select_some_clip(context, rig)
        bring_into_view(rig.object)
        return f"'{rig.object.name}' is ready to drive, with {len(meanings_of(rig))} clips"


class FOOTFALL_OT_build(SourceOperator):
    """Build the game rig from your rig, or bring it up to date with your bones, skin, actions and corrections"""

    bl_idname = "footfall.build"
    bl_label = "Build Game Rig"

    def run(self, context: Context) -> str:
        with cursor_progress(context) as progress:
            rig = rebuild(context, progress)
        select_some_clip(context, rig)
        return f"Built '{rig.object.name}', with {len(rig.anatomy.skeleton)} bones"


class FOOTFALL_OT_set_hip_height(GameRigOperator):
    """Say how high the real animal's hips are, which sets its timing. The game rig is scaled to match"""

    bl_idname = "footfall.set_hip_height"
    bl_label = "Set Hip Height"

    metres: FloatProperty(
        name="Metres",
        description="From the ground to the hip joints of the real animal",
        default=0.6,
        min=HIP_HEIGHTS[0],
        max=HIP_HEIGHTS[1],
        precision=3,
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.metres = require_rig(context).anatomy.hip_height
        return set(context.window_manager.invoke_props_dialog(self))

    def run(self, context: Context) -> None:
        with cursor_progress(context) as progress:
            rig = GameRig(api.set_up(require_rig(context).object, gaits=(), hip_height=self.metres, progress=progress))
        select_some_clip(context, rig)
        bring_into_view(rig.object)


class FOOTFALL_OT_dismiss_warnings(Operator):
    """Accept the animal as it is, and put these messages away"""

    bl_idname = "footfall.dismiss_warnings"
    bl_label = "Dismiss"

    def run(self, context: Context) -> None:
        if source := active_source(context):
            store_mapping(source, replace(mapping_of(source), doubts=()))
        if rig := active_rig(context):
            replace(rig.record, notes=()).store(rig.object)


class FOOTFALL_PT_rig(SidebarPanel):
    bl_label = "Rig"

    def fill(self, layout: UILayout, context: Context) -> None:
        _draw_next_step(layout, context)
        if active_armature(context) is None:
            paragraph(layout, context, f"{NO_ANIMAL}.")
            layout.menu(FOOTFALL_MT_samples.__name__, text="Add a Sample Animal", icon="ADD")
            return
        source, rig = active_source(context), active_rig(context)
        mapping = stored_mapping(source) if source else None
        _draw_summary(layout.column(), context, source, rig, mapping)
        _draw_warnings(layout, context, rig, mapping)
        if source and mapping:
            check_names(mapping, source.name, source.data.bones)
        if rig and is_outdated(rig):
            paragraph(layout, context, "The anatomy has changed.", "ERROR")
            layout.operator(FOOTFALL_OT_build.bl_idname, text="Rebuild Game Rig", icon="FILE_REFRESH")


def _draw_next_step(layout: UILayout, context: Context) -> None:
    """Drive is here too, because the gaits push the Preview panel off a small screen."""
    row = layout.row(align=True)
    row.scale_y = 1.6
    # Damaged data is reported further down the panel.
    is_set_up = False
    with suppress(FootfallError):
        is_set_up = active_rig(context) is not None
    if not is_set_up:
        row.operator(FOOTFALL_OT_set_up.bl_idname, icon="ARMATURE_DATA")
        return
    row.operator(FOOTFALL_OT_set_up.bl_idname, text="Set Up", icon="ARMATURE_DATA")
    if live.session:
        row.operator("footfall.leave_preview", text="Leave", icon="PAUSE")
    else:
        row.operator("footfall.preview", icon="PLAY")


def _draw_summary(
    layout: UILayout, context: Context, source: Object | None, rig: GameRig | None, mapping: Mapping | None
) -> None:
    if named := source or (rig and rig.object):
        fact(layout, "Armature").label(text=named.name, translate=False)
    if source and mapping:
        fact(layout, "Faces").label(text=compass(facing_of(source, mapping)))
    if rig:
        height = f"{rig.anatomy.hip_height:.3g} m"
        fact(layout, "Hip Height").operator(FOOTFALL_OT_set_hip_height.bl_idname, text=height)
        species = title(rigs.species_of(rig).name)
        fact(layout, "Species").menu(FOOTFALL_MT_species.__name__, text=species)
    if mapping:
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
        # Several notes would push the other panels off the screen.
        is_long = len(notes) > 1
        header, body = layout.panel(f"footfall_notes_{is_long}", default_closed=is_long)
        header.label(text=f"Notes ({len(notes)})")
        if body:
            for note in notes:
                paragraph(body, context, note)
            body.operator(FOOTFALL_OT_dismiss_warnings.bl_idname, icon="CHECKMARK")


def compass(facing: Vector) -> str:
    """A level direction as the nearest world axis, and how far off that it is."""
    degrees = math.degrees(math.atan2(facing.y, facing.x))
    quarter = round(degrees / 90)
    off = round(degrees - 90 * quarter)
    return _AXES[quarter % 4] + (f", {abs(off)}° to the {'left' if off > 0 else 'right'}" if abs(off) > 2 else "")


CLASSES = (
    FOOTFALL_OT_set_up,
    FOOTFALL_OT_build,
    FOOTFALL_OT_set_hip_height,
    FOOTFALL_OT_dismiss_warnings,
    FOOTFALL_PT_rig,
)
