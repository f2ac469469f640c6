"""The Check sub-panel: findings that lead to their frame and bone, and to their repair."""

import json
from contextlib import suppress
from dataclasses import fields
from typing import Any

import bpy
from bpy.props import FloatProperty, IntProperty, PointerProperty
from bpy.types import Context, UILayout

from ....runtime import FootfallError
from ....runtime.parsing import changed
from ... import api
from ...authoring.check import Limits
from ...jobs.clips.creating import require_clip
from ...preview.hooks import Hooks
from ...scene.clips.actions import clip_infos
from ...scene.compat import select_bone
from ...scene.rig.building import GameRig
from ..common import GameRigOperator, SidebarPanel, active_rig, paragraph, require_rig, title
from .panel import FOOTFALL_PT_clips, repair_and_select
from .playback import select_clip

REPORT_PROPERTY = "footfall_check"
"""On the game rig, so that the list follows undo: the last check's result as JSON."""
VERSION = 1

_MOST_SHOWN = 30


class FootfallLimits(bpy.types.PropertyGroup):
    __annotations__ = {
        item.name: FloatProperty(
            name=title(item.name),
            description=item.metadata["description"],
            default=item.default,
            min=item.metadata["low"],
            max=item.metadata["high"],
        )
        for item in fields(Limits)
    }


def last_report(rig: GameRig | None) -> dict[str, Any] | None:
    try:
        report = json.loads(rig.object[REPORT_PROPERTY]) if rig else {}
    except (KeyError, TypeError, ValueError):
        return None
    return report if isinstance(report, dict) and report.get("version") == VERSION else None


def chosen_limits(context: Context) -> dict[str, float]:
    """Those of the Limits panel that are not the defaults."""
    own = context.scene.footfall_limits
    return changed(Limits(**{item.name: round(getattr(own, item.name), 4) for item in fields(Limits)}))


def _check(context: Context, rig: GameRig, progress: api.Progress) -> str:
    report = api.check(rig.object, limits=chosen_limits(context), progress=progress)
    rig.object[REPORT_PROPERTY] = json.dumps(report | {"version": VERSION})
    return _summary(report)


def _summary(report: dict[str, Any]) -> str:
    return f"Clips checked: {len(report['clips'])}. Findings: {len(report['findings']) or 'none'}"


class FOOTFALL_OT_check(GameRigOperator):
    """Look through every clip for sliding, sinking and hovering feet, seams, knee pops and mismatched clips"""

    bl_idname = "footfall.check"
    bl_label = "Check Clips"

    def run(self, context: Context) -> str:
        return _check(context, self.rig, self.progress)


def _finding(context: Context, index: int) -> dict[str, Any]:
    report = last_report(active_rig(context))
    if report is None or not 0 <= index < len(report["findings"]):
        raise FootfallError("That finding is no longer listed. Press Check Clips.")
    return dict(report["findings"][index])


class FOOTFALL_OT_show_finding(GameRigOperator):
    """Go to this finding's clip, frame and bone"""

    bl_idname = "footfall.show_finding"
    bl_label = "Show Finding"
    bl_options = {"UNDO", "INTERNAL"}

    index: IntProperty(name="Finding", description="Its place in the list", min=0)

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        try:
            found = _finding(context, properties.index)
        except FootfallError as error:
            return str(error)
        against = f", against '{found['other']}'" if found["other"] else ""
        return (
            f"{found['problem']}{against}: {found['value']:g} ({found['unit']}), and the limit is {found['limit']:g}.\n"
            f"{found['cure']}\nClick to go to the frame and to '{found['bone']}'"
        )

    def run(self, context: Context) -> None:
        found = _finding(context, self.index)
        action = require_clip(self.rig, found["clip"])
        if context.screen and context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        select_clip(context, self.rig, action)
        start, end = action.frame_range
        context.scene.frame_set(round(start + found["phase"] * (end - start)))
        _pose_bone(context, self.rig, found["bone"])


def _pose_bone(context: Context, rig: GameRig, name: str) -> None:
    """Select the bone alone, in Pose Mode unless the rig is hidden."""
    obj = rig.object
    for bone in obj.pose.bones:
        select_bone(bone, bone.name == name)
    obj.data.bones.active = obj.data.bones.get(name)
    if obj.visible_get() and obj.mode != "POSE":
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        for other in context.selected_objects:
            other.select_set(False)
        obj.select_set(True)
        context.view_layer.objects.active = obj
        bpy.ops.object.mode_set(mode="POSE")


class FOOTFALL_OT_repair_finding(GameRigOperator):
    """Make the repaired clip that cures this finding, and check again"""

    bl_idname = "footfall.repair_finding"
    bl_label = "Repair Finding"
    bl_options = {"UNDO", "INTERNAL"}

    index: IntProperty(name="Finding", description="Its place in the list", min=0)

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        with suppress(FootfallError):
            if (found := _finding(context, properties.index))["repair"] is None:
                return f"This has no automatic repair. {found['cure']}"
        return ""

    def run(self, context: Context) -> str:
        found = _finding(context, self.index)
        if found["repair"] is None:
            raise FootfallError(f"This has no automatic repair. {found['cure']}")
        repair_and_select(context, self.rig, found["clip"], found["repair"])
        return _check(context, self.rig, self.progress)


class FOOTFALL_PT_check(SidebarPanel):
    bl_label = "Check"
    bl_parent_id = FOOTFALL_PT_clips.__name__

    def fill(self, layout: UILayout, context: Context) -> None:
        layout.operator(FOOTFALL_OT_check.bl_idname, icon="VIEWZOOM")
        report = last_report(active_rig(context))
        if report is None:
            return
        findings, column, clip = report["findings"], layout.column(align=True), None
        repaired = {each.source for each in clip_infos(require_rig(context)) if each.origin == "repaired"}
        for index, found in enumerate(findings[:_MOST_SHOWN]):
            if found["clip"] != clip:
                clip = found["clip"]
                since = ": repaired since" * (clip in repaired)
                column.label(text=clip + since, icon="CHECKMARK" if since else "ACTION", translate=False)
            if clip not in repaired:
                _draw_finding(column.row(align=True), index, found)
        hidden = f" The first {_MOST_SHOWN} are shown." if len(findings) > _MOST_SHOWN else ""
        paragraph(layout, context, f"{_summary(report)}.{hidden}", "INFO" if findings else "CHECKMARK")


def _draw_finding(row: UILayout, index: int, found: dict[str, Any]) -> None:
    sign = "%" if found["unit"].startswith("%") else "°"
    foot = f" ({found['foot']})" if found["foot"] else ""
    text = f"{found['problem']} {found['value']:.1f}{sign}{foot}"
    row.operator(FOOTFALL_OT_show_finding.bl_idname, text=text, icon="ERROR").index = index
    button = row.row(align=True)
    button.enabled = found["repair"] is not None
    button.operator(FOOTFALL_OT_repair_finding.bl_idname, text="", icon="MODIFIER").index = index


class FOOTFALL_PT_limits(SidebarPanel):
    bl_label = "Limits"
    bl_parent_id = FOOTFALL_PT_check.__name__
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: UILayout, context: Context) -> None:
        column = layout.column(align=True)
        column.use_property_split = False
        for item in fields(Limits):
            unit = "%" if "percent" in item.metadata["description"] else "°"
            column.prop(context.scene.footfall_limits, item.name, text=f"{title(item.name)} ({unit})")


CLASSES = (
    FootfallLimits,
    FOOTFALL_OT_check,
    FOOTFALL_OT_show_finding,
    FOOTFALL_OT_repair_finding,
    FOOTFALL_PT_check,
    FOOTFALL_PT_limits,
)


def register(hooks: Hooks) -> None:
    hooks.properties(bpy.types.Scene, footfall_limits=PointerProperty(type=FootfallLimits))
