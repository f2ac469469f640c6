"""The Your Controls sub-panel of Gaits: write a clip to the animator's own rig, and see or choose its controls."""

import bpy
from bpy.props import EnumProperty, FloatProperty, PointerProperty, StringProperty
from bpy.types import Context, PropertyGroup, UILayout

from ...runtime import FootfallError
from .. import api
from ..authoring.controls.parts import LABELS, PARTS
from ..jobs import controls
from ..preview.hooks import Hooks
from ..scene.controls.ik_layer import has_ik_layer
from ..scene.controls.record import CONTROLS
from .clips.playback import ClipOperator, selected_clip
from .common import (
    NO_SOURCE,
    GameRigOperator,
    SidebarPanel,
    active_rig,
    active_source,
    draw_refusal,
    editing,
    paragraph,
    require_rig,
)
from .gaits.panel import FOOTFALL_PT_gaits

_PERCENT = 100


def _chosen(context: Context) -> tuple[str, tuple[str, ...]]:
    """The part on show, and its controls."""
    part, found = context.scene.footfall_control_fields.part, CONTROLS.read(require_rig(context).object)
    return part, found.parts[part] if found else ()


def _add_control(_group: PropertyGroup, bone: str) -> None:
    if bone:
        with editing("controls"):
            part, bones = _chosen(bpy.context)
            api.set_controls(require_rig(bpy.context).object, part, (*bones, bone))


class FootfallControls(PropertyGroup):
    tolerance: FloatProperty(
        name="Tolerance",
        description="How far each control may stray from the clip, as a share of the hip height. More gives fewer "
        "keys. Planted feet are held closer",
        subtype="PERCENTAGE",
        default=_PERCENT * controls.DEFAULT_TOLERANCE,
        min=2 * _PERCENT * controls.TOLERANCES[0],
        max=_PERCENT * controls.TOLERANCES[1] / 2,
        precision=2,
        options=set(),
    )
    part: EnumProperty(
        name="Part",
        description="The part whose controls are listed",
        items=[(part, LABELS[part], "") for part in PARTS],
        default="FL",
        options=set(),
    )
    addition: StringProperty(
        name="Add",
        description="One more bone to key for this part",
        get=lambda _group: "",
        set=_add_control,
        options=set(),
    )


class _ControlsOperator(GameRigOperator):
    needs = (*GameRigOperator.needs, (active_source, NO_SOURCE))


class FOOTFALL_OT_write_to_controls(ClipOperator):
    """Key the selected clip on your own rig's controls, as a new action to polish"""

    bl_idname = "footfall.write_to_controls"
    bl_label = "Write to Controls"
    needs = (*ClipOperator.needs, (active_source, NO_SOURCE))

    def run(self, context: Context) -> str:
        tolerance = context.scene.footfall_control_fields.tolerance / _PERCENT
        written = api.write_to_controls(
            self.rig.object, selected_clip(context), tolerance=tolerance, progress=self.progress
        )
        controls.play(self.rig.source, written.action)
        return (
            f"Wrote '{written.action.name}' with {written.keys} keys. Planted feet are within "
            f"{written.foot_error:.2%} of the hip height, and the trunk within {written.trunk_error:.2%}"
        )


class FOOTFALL_OT_find_controls(_ControlsOperator):
    """Find the controls of every part afresh, by nudging each bone. Your own choices are forgotten"""

    bl_idname = "footfall.find_controls"
    bl_label = "Find Controls"

    def run(self, context: Context) -> str:
        found = api.find_controls(self.rig.object)
        return f"Found {sum(map(len, found.parts.values()))} controls"


class FOOTFALL_OT_drop_control(_ControlsOperator):
    """Leave this bone unkeyed"""

    bl_idname = "footfall.drop_control"
    bl_label = "Drop Control"
    bl_options = {"UNDO", "INTERNAL"}

    bone: StringProperty(name="Bone", description="The control to drop")

    def run(self, context: Context) -> None:
        part, bones = _chosen(context)
        api.set_controls(self.rig.object, part, [bone for bone in bones if bone != self.bone])


class FOOTFALL_OT_add_ik_controls(_ControlsOperator):
    """Add foot controls and poles to a plain FK rig. Its rest pose and its actions stay as they look now"""

    bl_idname = "footfall.add_ik_controls"
    bl_label = "Add IK Controls"

    def run(self, context: Context) -> str:
        api.add_ik_controls(self.rig.object)
        return "Added foot controls and poles. Clips written from now on use them"


class FOOTFALL_OT_remove_ik_controls(_ControlsOperator):
    """Take Footfall's foot controls and poles away again, with every key on them"""

    bl_idname = "footfall.remove_ik_controls"
    bl_label = "Remove IK Controls"

    def run(self, context: Context) -> None:
        api.remove_ik_controls(self.rig.object)


class FOOTFALL_PT_controls(SidebarPanel):
    bl_label = "Your Controls"
    bl_parent_id = FOOTFALL_PT_gaits.__name__
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return active_rig(context) is not None

    def fill(self, layout: UILayout, context: Context) -> None:
        source, fields = active_source(context), context.scene.footfall_control_fields
        if source is None:
            raise FootfallError(f"{NO_SOURCE}.")
        layout.operator(FOOTFALL_OT_write_to_controls.bl_idname, icon="KEY_HLT")
        layout.prop(fields, "tolerance")
        column = layout.column(align=True)
        column.operator(FOOTFALL_OT_find_controls.bl_idname, icon="VIEWZOOM")
        layer = FOOTFALL_OT_remove_ik_controls if has_ik_layer(source) else FOOTFALL_OT_add_ik_controls
        column.operator(layer.bl_idname, icon="CON_KINEMATIC")
        if CONTROLS.read(require_rig(context).object) is None:
            return
        layout.prop(fields, "part")
        column, bones = layout.box().column(align=True), _chosen(context)[1]
        for bone in bones:
            row = column.row(align=True)
            row.label(text=bone, icon="BONE_DATA" if bone in source.pose.bones else "ERROR", translate=False)
            row.operator(FOOTFALL_OT_drop_control.bl_idname, text="", icon="X", emboss=False).bone = bone
        if not bones:
            paragraph(column, context, "This part is not keyed.")
        layout.prop_search(fields, "addition", source.data, "bones")
        draw_refusal(layout, context, "controls")


CLASSES = (
    FootfallControls,
    FOOTFALL_OT_write_to_controls,
    FOOTFALL_OT_find_controls,
    FOOTFALL_OT_drop_control,
    FOOTFALL_OT_add_ik_controls,
    FOOTFALL_OT_remove_ik_controls,
    FOOTFALL_PT_controls,
)


def register(hooks: Hooks) -> None:
    hooks.properties(bpy.types.Scene, footfall_control_fields=PointerProperty(type=FootfallControls))
