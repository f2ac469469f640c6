"""The Gaits panel's closed sub-panels for timing and the finer sliders."""

from dataclasses import asdict

from bpy.types import Context, UILayout

from ....runtime.anatomy import FEET
from ... import api
from ...authoring.gaits import GaitRecipe
from ...authoring.gaits.style import Style
from ..clips.playback import ClipOperator
from .fields import DETAIL_SLIDERS, GaitSubPanel, selected_gait, settings_of, show_changes


class GaitOperator(ClipOperator):
    needs = (*ClipOperator.needs, (selected_gait, "Select a generated gait"))


class FOOTFALL_OT_reset_style(GaitOperator):
    """Put all the style sliders back to the species' own way of moving"""

    bl_idname = "footfall.reset_style"
    bl_label = "Reset All Sliders"

    def run(self, context: Context) -> None:
        usual = asdict(Style()) | {"exaggeration": GaitRecipe.exaggeration}
        show_changes(context, self.rig, api.update_gait(self.rig.object, selected_gait(context), **usual))


class FOOTFALL_PT_timing(GaitSubPanel):
    bl_label = "Timing"

    def fill(self, layout: UILayout, context: Context) -> None:
        gait, settings = context.scene.footfall_gait, settings_of(context)
        column = layout.column()
        for name in ("stride", "frequency"):
            row = column.row(align=True, heading=gait.bl_rna.properties[name].name)
            row.prop(gait, f"set_{name}", text="")
            value = row.row()
            value.active = getattr(gait, f"set_{name}")
            value.prop(gait, name, text="")
        if settings and settings.recipe.pattern.side:
            column.prop(gait, "side")
        column.prop(gait, "look")

        table = layout.split(factor=0.14, align=True)
        table.use_property_split = False
        feet, values = table.column(align=True), table.row()
        for label in ("", *FEET):
            feet.label(text=label)
        for name, label in (("phases", "Phase"), ("duty", "Duty")):
            column = values.column(align=True)
            column.prop(gait, f"set_{name}", text=label)
            column = column.column(align=True)
            column.active = getattr(gait, f"set_{name}")
            column.prop(gait, name, text="", slider=True)
        column = values.column(align=True)
        column.label(text="Limp")
        column.prop(gait, "limp", text="", slider=True)


class FOOTFALL_PT_detail(GaitSubPanel):
    bl_label = "Detail"

    def fill(self, layout: UILayout, context: Context) -> None:
        column = layout.column(align=True)
        column.use_property_split = False
        for name in DETAIL_SLIDERS:
            column.prop(context.scene.footfall_gait, name, slider=True)
        layout.operator(FOOTFALL_OT_reset_style.bl_idname, icon="LOOP_BACK")


CLASSES = (FOOTFALL_OT_reset_style, FOOTFALL_PT_timing, FOOTFALL_PT_detail)
