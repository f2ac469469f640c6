"""The Preview panel, and the operator that hands the keyboard to the animal."""

import bpy
from bpy.props import EnumProperty, StringProperty
from bpy.types import Context, Event, OperatorProperties, UILayout, WindowManager

from .. import api
from ..preview import keys, live
from ..preview.session import Session
from ..preview.view import FollowingView, redraw_views
from .common import Operator, SidebarPanel, big_button, cursor_progress, paragraph, title
from .playback import select_some_clip
from .rig import make_drivable

LEGS = [
    ("IK", "Leg IK", "Solve each leg to its IK target, as an engine's foot IK would"),
    ("REVERSE", "Reverse Chain", "Hang the legs from the feet, which then stay put with no IK at all"),
]


class FOOTFALL_OT_preview(Operator):
    """Drive the animal with the keyboard, after making whatever it lacks. Esc puts the scene back as it was"""

    bl_idname = "footfall.preview"
    bl_label = "Drive"
    # Driving changes nothing, so only setting up is an undo step.
    bl_options: set[str] = set()

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        is_ready = context.mode in {"OBJECT", "POSE"}
        return super().obstacle(context) or (None if is_ready else "Switch to Object Mode or Pose Mode first")

    def run(self, context: Context) -> None:
        live.stop()
        if context.screen and context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        before = _data_count()
        with cursor_progress(context) as progress:
            rig = make_drivable(context, progress)
        if _data_count() != before:
            select_some_clip(context, rig)
            bpy.ops.ed.undo_push(message="Set Up Quadruped")
        space = context.space_data
        view = FollowingView(space) if space and space.type == "VIEW_3D" else None
        live.start(Session(rig, context.window_manager.footfall_legs == "REVERSE", view))

    def invoke(self, context: Context, event: Event) -> set[str]:
        if "FINISHED" not in self.execute(context):
            return {"CANCELLED"}
        self._session = live.session
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        session = live.session
        if session is None or session is not self._session:
            return {"CANCELLED", "PASS_THROUGH"}
        if event.type == "WINDOW_DEACTIVATE":
            session.driver.release_all()
        elif event.value == "RELEASE":
            keys.release(session.driver, event.type)
        elif event.value == "PRESS" and event.type == keys.LEAVE:
            live.stop()
            return {"CANCELLED"}
        elif event.value == "PRESS" and _is_for_preview(context, event) and keys.press(session.driver, event.type):
            return {"RUNNING_MODAL"}
        return {"PASS_THROUGH"}

    def cancel(self, context: Context) -> None:
        if live.session is self._session:
            live.stop()


def _data_count() -> int:
    return len(bpy.data.objects) + len(bpy.data.actions)


def _is_for_preview(context: Context, event: Event) -> bool:
    """Shortcuts with a modifier, and keys pressed over another editor, keep their usual meaning."""
    return not (event.ctrl or event.alt or event.oskey) and any(
        area.type == "VIEW_3D"
        and 0 <= event.mouse_x - area.x < area.width
        and 0 <= event.mouse_y - area.y < area.height
        for area in context.screen.areas
    )


class _WhileDriving(bpy.types.Operator):
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("The preview is not running")
        return live.session is not None


class FOOTFALL_OT_leave_preview(_WhileDriving):
    """Stop driving, and put the scene back as it was"""

    bl_idname = "footfall.leave_preview"
    bl_label = "Leave Preview"

    def execute(self, context: Context) -> set[str]:
        live.stop()
        return {"FINISHED"}


class FOOTFALL_OT_switch_stage(_WhileDriving):
    """Switch a stage of the animation graph off or on, to see what it adds"""

    bl_idname = "footfall.switch_stage"
    bl_label = "Switch Stage"

    stage: StringProperty(name="Stage", description="The name of the graph's node")

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        stages = live.session.driver.herd.program.stages if live.session else ()
        engines = [stage.engine.replace(". ", "\n") for stage in stages if stage.name == properties.stage]
        return "\n\n".join([str(cls.__doc__), *engines])

    def execute(self, context: Context) -> set[str]:
        assert live.session
        herd = live.session.driver.herd
        try:
            herd.switch(self.stage, not herd.is_on(self.stage))
        except api.FootfallError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class FOOTFALL_OT_act(_WhileDriving):
    """Ask the animal for this action, as a game would. The graph chooses the clip"""

    bl_idname = "footfall.act"
    bl_label = "Act"

    action: StringProperty(name="Action", description="The name that the graph knows it by")

    def execute(self, context: Context) -> set[str]:
        assert live.session
        try:
            live.session.driver.herd.act(self.action)
        except api.FootfallError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class FOOTFALL_PT_preview(SidebarPanel):
    bl_label = "Preview"

    def fill(self, layout: UILayout, context: Context) -> None:
        layout.use_property_split = False
        if live.session:
            big_button(layout, FOOTFALL_OT_leave_preview.bl_idname, "PAUSE")
        else:
            big_button(layout, FOOTFALL_OT_preview.bl_idname, "PLAY")
        layout.row().prop(context.window_manager, "footfall_legs", expand=True)
        if live.session:
            if live.session.fault:
                paragraph(layout, context, f"Playing the last good graph. {live.session.fault}", "ERROR")
            draw_actions(layout, live.session)
            _draw_stages(layout, context, live.session)
        elif live.failure:
            paragraph(layout, context, live.failure, "ERROR")


def draw_actions(layout: UILayout, session: Session) -> None:
    herd, grid = session.driver.herd, layout.grid_flow(row_major=True, columns=2, align=True)
    for action in herd.program.actions:
        grid.operator(FOOTFALL_OT_act.bl_idname, text=title(action), icon="PLAY").action = action


def _draw_stages(layout: UILayout, context: Context, session: Session) -> None:
    herd = session.driver.herd
    layout.row().prop(context.window_manager, "footfall_engine_terms", text="Engine")
    engine = context.window_manager.footfall_engine_terms
    for stage in herd.program.stages:
        column = layout.column(align=True)
        row = column.row()
        row.alignment = "LEFT"
        icon = "CHECKBOX_HLT" if herd.is_on(stage.name) else "CHECKBOX_DEHLT"
        row.operator(FOOTFALL_OT_switch_stage.bl_idname, text=stage.name, icon=icon, emboss=False).stage = stage.name
        note = column.column()
        note.active = False
        paragraph(note, context, equivalent(stage.engine, engine), "BLANK1")


def equivalent(description: str, engine: str) -> str:
    """One engine's share of a stage's `Unreal: this. Unity and Godot: that`; all of it if there is none."""
    sentences = (sentence.partition(": ") for sentence in description.split(". "))
    return next((term for engines, _, term in sentences if engine in engines), description)


def _legs_changed(manager: WindowManager, context: Context) -> None:
    if live.session:
        live.session.use_reverse_chain(manager.footfall_legs == "REVERSE")
        redraw_views()


CLASSES = (
    FOOTFALL_OT_preview,
    FOOTFALL_OT_leave_preview,
    FOOTFALL_OT_switch_stage,
    FOOTFALL_OT_act,
    FOOTFALL_PT_preview,
)


def register() -> None:
    WindowManager.footfall_legs = EnumProperty(
        name="Legs", description="What keeps the feet still under the idle", items=LEGS, update=_legs_changed
    )
    WindowManager.footfall_engine_terms = EnumProperty(
        name="Engine",
        description="The engine whose equivalent is shown under each stage",
        items=[(name, name, f"Label the stages in {name}'s terms") for name in ("Unreal", "Unity", "Godot")],
    )
    live.register()


def unregister() -> None:
    live.unregister()
    del WindowManager.footfall_legs, WindowManager.footfall_engine_terms
