"""The preview's operators, and the one among them that hands the keyboard to the animal."""

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Event, OperatorProperties, UILayout

from ....runtime import FootfallError
from ...authoring.graph.default_graph import GROUNDING
from ...jobs.preview.baking import bake_take
from ...jobs.preview.watching import SourceWatch
from ...jobs.ragdoll.fitting import ragdolls_of
from ...preview import live
from ...preview.control import keys
from ...preview.control.herd_commands import main_actions
from ...preview.hooks import Hooks
from ...preview.session import Session
from ...preview.viewport.view import FollowingView
from ...scene.transaction import on_success
from ..clips.playback import select_some_clip
from ..common import Button, Operator, title
from ..rig.operators import make_drivable
from .settings import choices

NOT_RUNNING = "The preview is not running. Press Drive first"


class FOOTFALL_OT_preview(Operator):
    """Drive the animal with the keyboard, after making whatever it lacks. Esc puts the scene back as it was"""

    bl_idname = "footfall.preview"
    bl_label = "Drive"
    # Driving changes nothing, so only setting up is an undo step.
    bl_options: set[str] = set()
    needs = (*Operator.needs, (lambda c: c.mode in {"OBJECT", "POSE"}, "Switch to Object Mode or Pose Mode first"))

    def run(self, context: Context) -> None:
        live.stop()
        is_keyed = context.scene.footfall_timeline
        if context.screen and context.screen.is_animation_playing and not is_keyed:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        before = _data_count()
        rig = make_drivable(context, self.progress)
        if _data_count() != before:
            if not is_keyed:
                select_some_clip(context, rig)
            on_success(lambda: bpy.ops.ed.undo_push(message="Set Up Quadruped"))
        space = context.space_data
        context.window_manager.footfall_hands_off = False
        view = FollowingView(space) if space and space.type == "VIEW_3D" else None
        live.start(Session(rig, choices, view, ragdolls_of), SourceWatch(rig))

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
            for name in keys.commands_for(event):
                if release := keys.COMMANDS[name].release:
                    release(session.driver)
        elif event.value == "PRESS" and _is_over_viewport(context, event):
            hands_off = context.window_manager.footfall_hands_off
            names = (name for name in keys.commands_for(event) if keys.label_of(name, session.driver, hands_off))
            if name := next(names, ""):
                if keys.COMMANDS[name].repeats or not event.is_repeat:
                    _run_command(self, session, name)
                return {"RUNNING_MODAL"} if live.session else {"CANCELLED"}
        return {"PASS_THROUGH"}

    def cancel(self, context: Context) -> None:
        if live.session is self._session:
            live.stop()


def _data_count() -> int:
    return len(bpy.data.objects) + len(bpy.data.actions)


def _is_over_viewport(context: Context, event: Event) -> bool:
    """Keys pressed over another editor keep their usual meaning."""
    return any(
        area.type == "VIEW_3D"
        and 0 <= event.mouse_x - area.x < area.width
        and 0 <= event.mouse_y - area.y < area.height
        for area in context.screen.areas
    )


def _run_command(operator: Button, session: Session, name: str) -> None:
    try:
        if name == keys.LEAVE:
            live.stop()
        else:
            keys.COMMANDS[name].press(session.driver)
    except FootfallError as error:
        operator.warn(str(error))


class FOOTFALL_OT_preview_key(bpy.types.Operator):
    """Binds a key to a command of Footfall's preview, which reads this item while it runs"""

    bl_idname = keys.OPERATOR
    bl_label = "Footfall Preview Key"
    bl_options = {"INTERNAL"}

    command: StringProperty(name="Command", description="What the key does")

    @classmethod
    def poll(cls, context: Context) -> bool:
        # Blender's own bindings would come first, so the preview takes its keys before the keymaps see them.
        return False


def running_session() -> Session:
    """For operators and panels whose poll has seen the preview running."""
    assert live.session
    return live.session


class _WhileDriving(Button):
    bl_options = {"INTERNAL"}
    needs = ((lambda _context: live.session, NOT_RUNNING),)


class FOOTFALL_OT_leave_preview(_WhileDriving):
    """Stop driving, and put the scene back as it was"""

    bl_idname = "footfall.leave_preview"
    bl_label = "Leave Preview"

    def run(self, context: Context) -> None:
        live.stop()


class FOOTFALL_OT_preview_command(_WhileDriving):
    """Do what one of the preview's keys does"""

    bl_idname = "footfall.preview_command"
    bl_label = "Preview"

    command: StringProperty(name="Command", description="Its name in the keymap")

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        command = keys.COMMANDS.get(properties.command)
        return (command.tip or command.title) if command else ""

    def run(self, context: Context) -> None:
        if self.command not in keys.COMMANDS:
            raise FootfallError(f"The preview has no command '{self.command}'. It has: {', '.join(keys.COMMANDS)}.")
        _run_command(self, running_session(), self.command)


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

    def run(self, context: Context) -> None:
        if self.stage == GROUNDING:
            context.window_manager.footfall_grounding ^= True
        else:
            session = running_session()
            session.driver.switch(self.stage, not session.is_on(self.stage))


class FOOTFALL_OT_act(_WhileDriving):
    """Ask the animal for this action, as a game would. The graph chooses the clip"""

    bl_idname = "footfall.act"
    bl_label = "Act"

    action: StringProperty(name="Action", description="The name that the graph knows it by")

    def run(self, context: Context) -> None:
        running_session().driver.act(self.action)


class FOOTFALL_OT_bake_take(_WhileDriving):
    """Leave the preview, and key the lead animal's whole run on its game rig as a new, ordinary action"""

    bl_idname = "footfall.bake_take"
    bl_label = "Bake Take"
    bl_options = {"UNDO"}

    def run(self, context: Context) -> str:
        return f"Baked '{bake_take(running_session(), live.stop).name}'"


def draw_actions(layout: UILayout, session: Session) -> None:
    grid = layout.grid_flow(row_major=True, columns=2, align=True)
    for action in main_actions(session.driver.herd):
        grid.operator(FOOTFALL_OT_act.bl_idname, text=title(action), icon="PLAY").action = action


CLASSES = (
    FOOTFALL_OT_preview,
    FOOTFALL_OT_preview_key,
    FOOTFALL_OT_leave_preview,
    FOOTFALL_OT_preview_command,
    FOOTFALL_OT_switch_stage,
    FOOTFALL_OT_act,
    FOOTFALL_OT_bake_take,
)


def register(hooks: Hooks) -> None:
    live.register(hooks)
    if config := bpy.context.window_manager.keyconfigs.addon:
        keys.bind(config)
        hooks.callback(keys.unbind, config)
