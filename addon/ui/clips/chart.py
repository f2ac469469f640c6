"""The selected clip's footfall chart in the viewport, and dragging its bars."""

import math
from contextlib import suppress
from dataclasses import dataclass

from bpy.props import BoolProperty
from bpy.types import Action, Context, Event, Gizmo, GizmoGroup, WindowManager

from ....runtime.clip import Contacts
from ....runtime.errors import FootfallError
from ...authoring.chart import Grip, blend_verdict, dragged
from ...jobs.clips.footfalls import FootfallEdit, is_inherited
from ...jobs.clips.recipes import recipe_kind
from ...preview import live
from ...preview.hooks import Hooks
from ...preview.overlays.chart import VERDICT_COLOURS, Chart, Overlay, draw_chart, lay_out
from ...preview.overlays.drawing import DIM
from ...preview.viewport.framing import redraw_views
from ...scene.clips.actions import clip_actions, clip_info, clip_name
from ...scene.clips.channels import scene_fps
from ..common import editing, overlay, refusal, require_rig
from ..gaits.fields import show_changes
from .playback import ClipOperator, listing_order, selected_clip

_MOST_OVERLAYS = 4


@dataclass
class _State:
    grip: Grip | None = None
    """Under the mouse, or being dragged."""
    is_dragging: bool = False


_state = _State()


def chart_of(context: Context) -> Chart | None:
    """What the viewport shows, if anything."""
    action = selected_clip(context) if context.window_manager.footfall_show_chart and not live.session else None
    if action is None:
        return None
    info, (start, end) = clip_info(action), action.frame_range
    length = max(end - start, 1e-6)
    phase = (context.scene.frame_current_final - start) / length
    speed = math.hypot(*info.velocity)
    facts = [f"{speed:.2f} m/s"] * bool(speed) + [f"{length / scene_fps():.2f} s"]
    pinned = (other for other in clip_actions(require_rig(context)) if other.footfall_compare and other != action)
    compared = [(other, clip_info(other).contacts) for other in sorted(pinned, key=listing_order)[:_MOST_OVERLAYS]]
    overlays = tuple(
        Overlay(clip_name(other), theirs, other.use_cyclic, blend_verdict(info.contacts, theirs))
        for other, theirs in compared
    )
    problem = refusal("clip")
    return Chart(
        info.name,
        info.contacts,
        info.loop,
        ticks=length,
        playhead=phase % 1 if info.loop else min(max(phase, 0), 1),
        facts="  ·  ".join(facts),
        overlays=overlays,
        caption=(problem, VERDICT_COLOURS["poor"]) if problem else (_hint(action), DIM),
        grip=_state.grip,
    )


def _hint(action: Action) -> str:
    if _state.is_dragging:
        return "Ctrl moves by whole frames. Esc cancels"
    if not _is_draggable(action):
        source = clip_info(action).source
        return f"These footfalls follow from '{source}'" if source else "These footfalls cannot be changed"
    if recipe_kind(action) == "gait":
        return "Drag a bar to change its phase, or an end to change its duty"
    return "Drag to mark when a foot is down. Shrink a bar away to remove it"


def _is_draggable(action: Action) -> bool:
    return bool(action.is_editable and not is_inherited(action))


def _grip_at(context: Context, x: float, y: float) -> Grip | None:
    chart = chart_of(context)
    grip = chart and lay_out(chart, context).grip_at(x, y, chart.contacts, chart.loop)
    if not (grip and _is_draggable(action := selected_clip(context))):
        return None
    # A generated stride has one contact a foot.
    return None if grip.part == "lane" and recipe_kind(action) == "gait" else grip


@overlay
def _draw(context: Context) -> None:
    if chart := chart_of(context):
        draw_chart(chart, lay_out(chart, context))


class FOOTFALL_OT_drag_footfall(ClipOperator):
    """Drag a bar to change when the foot lands, or an end to change how long it stays down"""

    bl_idname = "footfall.drag_footfall"
    bl_label = "Move Footfall"
    bl_options = {"UNDO", "BLOCKING", "INTERNAL"}

    def run(self, context: Context) -> None:
        raise FootfallError("Footfalls are dragged in the viewport. From a script, call `update_gait`.")

    def invoke(self, context: Context, event: Event) -> set[str]:
        chart, grip = chart_of(context), _grip_at(context, event.mouse_region_x, event.mouse_region_y)
        if chart is None or grip is None:
            return {"CANCELLED"}
        self._chart, self._layout, self._grip = chart, lay_out(chart, context), grip
        self._edit = FootfallEdit(require_rig(context), selected_clip(context))
        self._start = self._layout.phase_at(event.mouse_region_x)
        _state.grip, _state.is_dragging = grip, True
        context.window.cursor_modal_set("MOVE_X")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        edit, chart = self._edit, self._chart
        is_released = event.type == "LEFTMOUSE" and event.value == "RELEASE"
        if event.type == "MOUSEMOVE":
            shift = self._layout.phase_at(event.mouse_region_x) - self._start
            shift = round(shift * chart.ticks) / chart.ticks if event.ctrl else shift
            contacts = dragged(edit.before, chart.loop, self._grip, self._start, self._start + shift, edit.lengths)
            self._set(context, contacts if shift else edit.before)
            redraw_views()
        elif event.type in {"ESC", "RIGHTMOUSE"} or (is_released and edit.now == edit.before):
            self.cancel(context)
            return {"CANCELLED"}
        elif is_released:
            self._let_go(context)
            return {"FINISHED"}
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        self._set(context, self._edit.before)
        self._let_go(context)

    def _set(self, context: Context, contacts: Contacts) -> None:
        with editing("clip"):
            self._edit.set(contacts)
            show_changes(context, self._edit.rig, self._edit.action)

    def _let_go(self, context: Context) -> None:
        _state.grip, _state.is_dragging = None, False
        context.window.cursor_modal_restore()
        redraw_views()


class FOOTFALL_GT_footfalls(Gizmo):
    """Draws nothing. Being a gizmo is what lets the bars have a click before the active tool does."""

    bl_idname = "FOOTFALL_GT_footfalls"

    def draw(self, context: Context) -> None:
        # The mouse can leave the view without a last `test_select`.
        if _state.grip and not (self.is_highlight or _state.is_dragging):
            _state.grip = None
            context.area.tag_redraw()

    def test_select(self, context: Context, location: tuple[int, int]) -> int:
        grip = None
        with suppress(FootfallError):
            grip = _grip_at(context, *location)
        if grip != _state.grip and not _state.is_dragging:
            _state.grip = grip
            context.area.tag_redraw()
        return 0 if grip else -1


class FOOTFALL_GGT_footfalls(GizmoGroup):
    bl_idname = "FOOTFALL_GGT_footfalls"
    bl_label = "Footfall Chart"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"PERSISTENT", "SCALE"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(context.window_manager.footfall_show_chart and context.space_data.overlay.show_overlays)

    def setup(self, context: Context) -> None:
        gizmo = self.gizmos.new(FOOTFALL_GT_footfalls.bl_idname)
        gizmo.target_set_operator(FOOTFALL_OT_drag_footfall.bl_idname)
        gizmo.use_tooltip = False


CLASSES = (FOOTFALL_OT_drag_footfall, FOOTFALL_GT_footfalls, FOOTFALL_GGT_footfalls)


def register(hooks: Hooks) -> None:
    show = BoolProperty(
        name="Footfall Chart",
        description="Show in the viewport when each foot is down, as bars that can be dragged",
        update=lambda _manager, _context: redraw_views(),
    )
    compare = BoolProperty(
        name="Compare",
        description="Overlay this clip's footfalls on the chart, to see whether it blends with the selected clip",
        options=set(),
        update=lambda _action, _context: redraw_views(),
    )
    hooks.properties(WindowManager, footfall_show_chart=show)
    hooks.properties(Action, footfall_compare=compare)
    hooks.drawing(_draw)
