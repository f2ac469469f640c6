"""The Anatomy sub-panel of Rig: detecting, picking feet, presets, and the coloured overlay."""

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, UILayout, WindowManager
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ....runtime.anatomy import FEET
from ... import api
from ...preview import live
from ...preview.hooks import Hooks
from ...preview.overlays import parts
from ...preview.viewport.framing import bring_into_view, redraw_views
from ...scene import compat
from ...scene.source import mappings
from ..common import SidebarPanel, SourceOperator, active_rig, active_source, overlay
from .operators import FOOTFALL_OT_build
from .panel import FOOTFALL_PT_rig


def selected_bones(context: Context) -> list[str]:
    """Of the animator's own armature, in Pose or Edit Mode."""
    source = active_source(context)
    if source is None or source.mode == "OBJECT":
        return []
    if source.mode == "EDIT":
        return [bone.name for bone in source.data.edit_bones if bone.select and bone.name in source.data.bones]
    return [bone.name for bone in source.pose.bones if compat.is_bone_selected(bone)]


def _show_parts(context: Context) -> None:
    context.window_manager.footfall_show_parts = True


class FOOTFALL_OT_detect(SourceOperator):
    """Find the legs, spine, neck, head and tail from the rig's shape, replacing any corrections"""

    bl_idname = "footfall.detect"
    bl_label = "Detect"

    def run(self, context: Context) -> None:
        api.detect(active_source(context))
        _show_parts(context)


class FOOTFALL_OT_pick_feet(SourceOperator):
    """Detect the anatomy again from four selected bones, one in each foot. The rest follows from them"""

    bl_idname = "footfall.pick_feet"
    bl_label = "Use Selected Bones as Feet"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        count = len(selected_bones(context))
        wrong = f"In Pose Mode, select one bone in each of the four feet ({count} selected)"
        return super().obstacle(context) or (None if count == len(FEET) else wrong)

    def run(self, context: Context) -> None:
        api.detect(active_source(context), selected_bones(context))
        _show_parts(context)


class FOOTFALL_OT_save_mapping(SourceOperator, ExportHelper):
    """Save the anatomy as a preset, for other rigs with the same bone names"""

    bl_idname = "footfall.save_mapping"
    bl_label = "Save Preset"
    bl_options: set[str] = set()

    filename_ext = ".json"
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def run(self, context: Context) -> str:
        path = bpy.path.abspath(self.filepath)
        mappings.save_preset(mappings.mapping_of(active_source(context)), path)
        return f"Saved the anatomy to {path}"


class FOOTFALL_OT_load_mapping(SourceOperator, ImportHelper):
    """Replace the anatomy with a preset saved from a rig with the same bone names"""

    bl_idname = "footfall.load_mapping"
    bl_label = "Load Preset"

    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def run(self, context: Context) -> None:
        mappings.store_mapping(active_source(context), mappings.load_preset(bpy.path.abspath(self.filepath)))
        _show_parts(context)


class FOOTFALL_PT_anatomy(SidebarPanel):
    bl_label = "Anatomy"
    bl_parent_id = FOOTFALL_PT_rig.__name__
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return active_source(context) is not None

    def fill(self, layout: UILayout, context: Context) -> None:
        column = layout.column(align=True)
        column.operator(FOOTFALL_OT_detect.bl_idname, icon="VIEWZOOM")
        column.operator(FOOTFALL_OT_pick_feet.bl_idname, icon="RESTRICT_SELECT_OFF")
        row = column.row(align=True)
        row.operator(FOOTFALL_OT_load_mapping.bl_idname, icon="FILE_FOLDER")
        row.operator(FOOTFALL_OT_save_mapping.bl_idname, icon="FILE_TICK")
        label = "Rebuild Game Rig" if active_rig(context) else "Build Game Rig"
        layout.operator(FOOTFALL_OT_build.bl_idname, text=label, icon="ARMATURE_DATA")


def _parts_toggled(manager: WindowManager, context: Context) -> None:
    rig = active_rig(context)
    shown = active_source(context) if manager.footfall_show_parts else rig and rig.object
    if shown and not live.session:
        bring_into_view(shown)
    redraw_views()


@overlay
def _draw_parts(context: Context) -> None:
    source = active_source(context) if context.window_manager.footfall_show_parts else None
    if source and (mapping := mappings.stored_mapping(source)):
        parts.draw_parts(source, mapping)


CLASSES = (
    FOOTFALL_OT_detect,
    FOOTFALL_OT_pick_feet,
    FOOTFALL_OT_save_mapping,
    FOOTFALL_OT_load_mapping,
    FOOTFALL_PT_anatomy,
)


def register(hooks: Hooks) -> None:
    show = BoolProperty(
        name="Show Parts",
        description="Draw the legs, spine, neck, head, tail and facing in colour over the rig",
        update=_parts_toggled,
    )
    hooks.properties(WindowManager, footfall_show_parts=show)
    hooks.drawing(_draw_parts)
