"""The Preview panel: Drive and its main choices, with all else in closed sub-panels."""

import bpy
from bpy.types import Context, UILayout

from ...authoring.graph.default_graph import GROUNDING
from ...preview import live
from ...preview.choices import NEED_TARGET
from ...preview.control import keys
from ...preview.session import Session
from ...scene.graph.own_graph import GRAPH_PROPERTY
from ..common import SidebarPanel, active_rig, big_button, paragraph
from . import operators
from .operators import draw_actions, running_session
from .played import draw_trial, played_gaits
from .settings import OVERLAYS, overlay_property


class FOOTFALL_PT_preview(SidebarPanel):
    bl_label = "Preview"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: UILayout, context: Context) -> None:
        scene, manager, session = context.scene, context.window_manager, live.session
        if session:
            big_button(layout, operators.FOOTFALL_OT_leave_preview.bl_idname, "PAUSE")
        else:
            big_button(layout, operators.FOOTFALL_OT_preview.bl_idname, "PLAY")
        layout.prop(scene, "footfall_ground")
        if scene.footfall_ground in {"OBJECT", "COLLECTION"}:
            layout.prop(scene, f"footfall_terrain_{scene.footfall_ground.lower()}")
        layout.prop(scene, "footfall_controller")
        if scene.footfall_controller in NEED_TARGET:
            layout.prop(scene, "footfall_target")
        layout.prop(manager, "footfall_camera")
        if session:
            layout.prop(manager, "footfall_hands_off")
            if played := played_gaits(session):
                paragraph(layout, context, f"Playing {', '.join(played)}.")
            draw_trial(layout, context)
        for problem in filter(None, _problems(session) if session else [live.failure]):
            paragraph(layout, context, problem, "ERROR")


def _problems(session: Session) -> list[str]:
    aims = session.driver.aims
    lacking = "a curve to follow" if aims.controller == "FOLLOW" else "a target"
    return [
        session.lead.fault and f"Playing the last good graph. {session.lead.fault}",
        session.scenery.fault,
        session.left_out,
        f"Choose {lacking}. Until then, the keys steer." * (aims.mode != aims.controller),
    ]


class _SubPanel(SidebarPanel):
    bl_parent_id = "FOOTFALL_PT_preview"
    bl_options = {"DEFAULT_CLOSED"}


class _WhileDriving(_SubPanel):
    @classmethod
    def poll(cls, context: Context) -> bool:
        return live.session is not None


class FOOTFALL_PT_preview_actions(_WhileDriving):
    bl_label = "Actions"

    def fill(self, layout: UILayout, context: Context) -> None:
        draw_actions(layout, running_session())


class FOOTFALL_PT_preview_run(_WhileDriving):
    bl_label = "Rewind and Bake"

    def fill(self, layout: UILayout, context: Context) -> None:
        driver, layout.use_property_split = running_session().driver, False
        if driver.script:
            paragraph(layout, context, "The timeline has the controls: scrub that.")
        column = layout.column()
        column.enabled = not driver.script
        row = column.row(align=True)
        pause = "PLAY" if driver.is_paused else "PAUSE"
        icons = {"rewind": "REW", "step_back": "FRAME_PREV", "pause": pause, "step": "FRAME_NEXT", "wind_on": "FF"}
        row.scale_x = len(icons)
        for command, icon in icons.items():
            row.operator(operators.FOOTFALL_OT_preview_command.bl_idname, text="", icon=icon).command = command
        column.prop(context.window_manager, "footfall_playhead", slider=True)
        column.row().prop(context.window_manager, "footfall_rate", expand=True)
        row = column.row(align=True)
        for command, icon in (("replay", "FILE_REFRESH"), ("restart", "LOOP_BACK")):
            text = keys.COMMANDS[command].title.title()
            row.operator(operators.FOOTFALL_OT_preview_command.bl_idname, text=text, icon=icon).command = command
        layout.operator(operators.FOOTFALL_OT_bake_take.bl_idname, icon="ACTION")


class FOOTFALL_PT_preview_overlays(_SubPanel):
    bl_label = "Overlays"

    def fill(self, layout: UILayout, context: Context) -> None:
        layout.use_property_split = False
        grid = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        for name, *_ in OVERLAYS:
            grid.prop(context.window_manager, overlay_property(name), toggle=True)


class FOOTFALL_PT_preview_motion(_SubPanel):
    bl_label = "Motion and Herd"

    def fill(self, layout: UILayout, context: Context) -> None:
        scene, manager, rig = context.scene, context.window_manager, active_rig(context)
        row = layout.row()
        row.active = not (rig and GRAPH_PROPERTY in rig.object)
        row.prop(scene, "footfall_style")
        if row.active and scene.footfall_style != "GAITED":
            paragraph(layout, context, "To export this style, press Build Graph.")
        layout.prop(manager, "footfall_legs")
        column = layout.column(heading="Terrain")
        column.active = scene.footfall_ground not in ("FLAT", "RAFT")
        column.prop(manager, "footfall_collider")
        column.prop(scene, "footfall_play_scene")
        column.prop(manager, "footfall_method")
        layout.prop(scene, "footfall_herd")
        if scene.footfall_herd > 1:
            layout.prop(scene, "footfall_armatures")
        layout.prop(scene, "footfall_others")


class FOOTFALL_PT_preview_stages(_WhileDriving):
    bl_label = "Stages"

    def fill(self, layout: UILayout, context: Context) -> None:
        session = running_session()
        herd, manager = session.driver.herd, context.window_manager
        layout.prop(manager, "footfall_engine_terms")
        layout.use_property_split = False
        notes = {node.name: node.engine for node in herd.program.graph.nodes if node.name == GROUNDING}
        for name, engines in (notes | {stage.name: stage.engine for stage in herd.program.stages}).items():
            column = layout.column(align=True)
            row = column.row()
            row.alignment = "LEFT"
            icon = "CHECKBOX_HLT" if session.is_on(name) else "CHECKBOX_DEHLT"
            row.operator(operators.FOOTFALL_OT_switch_stage.bl_idname, text=name, icon=icon, emboss=False).stage = name
            note = column.column()
            note.active = False
            paragraph(note, context, equivalent(engines, manager.footfall_engine_terms), "BLANK1")


def equivalent(description: str, engine: str) -> str:
    """One engine's share of a stage's `Unreal: this. Unity and Godot: that`; all of it if there is none."""
    sentences = (sentence.partition(": ") for sentence in description.split(". "))
    return next((term for engines, _, term in sentences if engine in engines), description)


class FOOTFALL_PT_preview_timeline(_SubPanel):
    bl_label = "Timeline"

    def draw_header(self, context: Context) -> None:
        self.layout.prop(context.scene, "footfall_timeline", text="")

    def fill(self, layout: UILayout, context: Context) -> None:
        layout.active, layout.use_property_decorate = context.scene.footfall_timeline, True
        for name in ("footfall_speed", "footfall_turn", "footfall_action"):
            layout.prop(context.scene, name)
        if not live.session:
            paragraph(layout, context, "Press Drive to see the keys played.")


class FOOTFALL_PT_preview_keys(_SubPanel):
    bl_label = "Keys"

    def fill(self, layout: UILayout, context: Context) -> None:
        _draw_keys(layout, live.session)


class FootfallPreferences(bpy.types.AddonPreferences):
    bl_idname = __name__.rpartition(".addon.")[0]

    def draw(self, context: Context) -> None:
        self.layout.label(text="Keys of the preview. They act only while it runs, over a 3D viewport.")
        _draw_keys(self.layout, None)


def _draw_keys(layout: UILayout, session: Session | None) -> None:
    """With a session, only the commands that its animal has, under their own names."""
    layout.use_property_split = False
    column = layout.column(align=True)
    for name, items in keys.bindings().items():
        if label := keys.label_of(name, session.driver) if session else keys.COMMANDS[name].title:
            split = column.split(factor=0.45 if len(items) == 1 else 0.24)
            split.label(text=label)
            row = split.row(align=True)
            for item in items:
                row.prop(item, "type", text="", full_event=True)


CLASSES = (
    FOOTFALL_PT_preview,
    FOOTFALL_PT_preview_actions,
    FOOTFALL_PT_preview_run,
    FOOTFALL_PT_preview_overlays,
    FOOTFALL_PT_preview_motion,
    FOOTFALL_PT_preview_stages,
    FOOTFALL_PT_preview_timeline,
    FOOTFALL_PT_preview_keys,
    FootfallPreferences,
)
