"""What every panel and operator shares: the active animal, error reports, progress and wrapped text."""

import textwrap
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import wraps
from typing import Any, TypeVar

import bpy
from bpy.types import Context, Object, UILayout

from ...runtime import FootfallError
from ..authoring.timing.rates import SceneRate, usable_rate
from ..jobs.rig import lookup
from ..preview import live
from ..preview.graph.live_program import in_scene
from ..preview.overlays.drawing import text_width
from ..preview.rig.preview_rig import MARK
from ..scene.clips.channels import scene_fps
from ..scene.game_rig import RIG_PROPERTY
from ..scene.progress import Progress
from ..scene.rig.building import GameRig
from ..scene.transaction import is_open, transaction

NO_ANIMAL = "Select the armature or the mesh of a four-legged animal"
NO_GAME_RIG = "Press Set Up Quadruped first, to build the game rig"
NO_SOURCE = "The armature that this game rig was built from is gone"

# In pixels, before Blender's interface scale.
_SIDEBAR_EDGES, _ICON_AND_BOX = 38, 60

_POP_UP_LETTERS = 100

Need = tuple[Callable[[Context], object], str]
"""A test that must pass for a button to be enabled, and what to say while it fails."""

_refusals: dict[tuple[str, int], str] = {}
_drawing: list[dict[object, Any]] = []
"""While a panel draws: the answers of the functions that are asked `once_a_draw`."""

_Answer = TypeVar("_Answer")


def once_a_draw(find: Callable[[Context], _Answer]) -> Callable[[Context], _Answer]:
    """For what the getter of every field asks. Nothing changes while a panel draws, so one answer serves them all."""

    @wraps(find)
    def kept(context: Context) -> _Answer:
        if not _drawing:
            return find(context)
        if find not in _drawing[0]:
            _drawing[0][find] = find(context)
        answer: _Answer = _drawing[0][find]
        return answer

    return kept


def active_armature(context: Context) -> Object | None:
    """The active armature, the one that moves the active mesh, the one being driven, or else the only animal."""
    with suppress(FootfallError):
        return lookup.armature_of(context.view_layer.objects.active)
    if live.session and (driven := in_scene(live.session.rig_uid)):
        return driven
    armatures = (obj for obj in context.scene.objects if obj.type == "ARMATURE")
    own = [obj for obj in armatures if RIG_PROPERTY not in obj and MARK not in obj]
    return own[0] if len(own) == 1 else None


def has_armature(context: Context) -> bool:
    return any(obj.type == "ARMATURE" for obj in context.scene.objects)


@once_a_draw
def active_rig(context: Context) -> GameRig | None:
    return lookup.find_game_rig(active_armature(context))


def active_source(context: Context) -> Object | None:
    """The animator's own armature, also when its game rig is active."""
    armature = active_armature(context)
    return lookup.find_source(armature) if armature else None


def require_rig(context: Context) -> GameRig:
    if rig := active_rig(context):
        return rig
    raise FootfallError(f"{NO_GAME_RIG}.")


def clip_fps() -> Any:
    """The `fps` of every clip that the sidebar makes: the scene's rate, which may be no whole number."""
    rate = usable_rate(scene_fps())
    return rate if isinstance(rate, int) else SceneRate(rate)


class SidebarPanel(bpy.types.Panel):
    """Subclasses write `fill`. Damaged data that it meets is shown as a message."""

    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Footfall"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return has_armature(context)

    def draw(self, context: Context) -> None:
        if is_open():
            self.layout.label(text="Working. Esc cancels", icon="TIME")
            return
        self.layout.use_property_split = True
        self.layout.use_property_decorate = False
        try:
            _drawing.append({})
            self.fill(self.layout, context)
        except FootfallError as error:
            paragraph(self.layout, context, str(error), "ERROR", alert=True)
        finally:
            _drawing.clear()

    def fill(self, layout: UILayout, context: Context) -> None:
        raise NotImplementedError


class Button(bpy.types.Operator):
    """Subclasses list their `needs` and write `run`, which may report to `self.progress`."""

    needs: tuple[Need, ...] = ()

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        """Why the button is disabled, if it is."""
        return next((message for is_met, message in cls.needs if not is_met(context)), None)

    @classmethod
    def poll(cls, context: Context) -> bool:
        try:
            obstacle = cls.obstacle(context)
        except FootfallError as error:
            obstacle = str(error)
        if obstacle:
            cls.poll_message_set(obstacle)
        return not obstacle

    def execute(self, context: Context) -> set[str]:
        try:
            with self.guard(), cursor_progress(context) as self.progress:
                outcome = self.run(context)
        except FootfallError as error:
            self.warn(str(error), "ERROR")
            return {"CANCELLED"}
        if outcome:
            self.report({"INFO"}, outcome)
        return {"FINISHED"}

    def guard(self) -> AbstractContextManager[None]:
        """The context manager around `run`."""
        return nullcontext()

    def run(self, context: Context) -> str | None:
        """Do the work, and return what to say in the status bar."""
        raise NotImplementedError

    def warn(self, message: str, level: str = "WARNING") -> None:
        """Blender's pop-up does not wrap, so the advice at a message's end would be off the screen."""
        is_clicked = self.options.is_invoke and not bpy.app.background
        self.report({level}, textwrap.fill(message, _POP_UP_LETTERS) if is_clicked else message)


class Operator(Button):
    """Changes the animal, wholly or not at all, while the preview's copies are out of the way."""

    bl_options = {"UNDO"}
    needs: tuple[Need, ...] = ((active_armature, NO_ANIMAL),)

    def guard(self) -> AbstractContextManager[None]:
        live.suspend()
        _refusals.clear()
        return transaction()


class GameRigOperator(Operator):
    """`run` finds the active game rig in `self.rig`."""

    needs = (*Operator.needs, (active_rig, NO_GAME_RIG))

    def guard(self) -> AbstractContextManager[None]:
        guard = super().guard()
        self.rig = require_rig(bpy.context)
        return guard


class SourceOperator(Operator):
    needs = (*Operator.needs, (active_source, NO_SOURCE))


def overlay(draw: Callable[[Context], None]) -> Callable[[], None]:
    """Make a draw handler that is off during a preview and with the overlays. The panels report damaged data."""

    @wraps(draw)
    def handler() -> None:
        if not (live.session or is_open()) and bpy.context.space_data.overlay.show_overlays:
            with suppress(FootfallError):
                draw(bpy.context)

    return handler


@contextmanager
def cursor_progress(context: Context) -> Iterator[Progress]:
    """Progress as a percentage on the mouse cursor, which is all that Blender redraws while an operator works."""
    manager = context.window_manager
    manager.progress_begin(0, 1)
    try:
        yield lambda done, _step: manager.progress_update(done)
    finally:
        manager.progress_end()


@contextmanager
def editing(topic: str) -> Iterator[None]:
    """For a field's setter, which cannot report: an error is kept for `draw_refusal` until the next edit."""
    live.suspend()
    _refusals.clear()
    try:
        yield
    except FootfallError as error:
        _refusals[_about(topic)] = str(error)


def refusal(topic: str) -> str | None:
    return _refusals.get(_about(topic))


def _about(topic: str) -> tuple[str, int]:
    armature = active_armature(bpy.context)
    return topic, armature.session_uid if armature else 0


def draw_refusal(layout: UILayout, context: Context, topic: str) -> None:
    if message := refusal(topic):
        paragraph(layout, context, message, "ERROR", alert=True)


def paragraph(layout: UILayout, context: Context, text: str, icon: str = "INFO", alert: bool = False) -> None:
    """Text wrapped to the width of the sidebar."""
    width = context.region.width / (context.preferences.system.ui_scale or 1)
    wrapped(layout, width - _SIDEBAR_EDGES, text, icon, alert)


def wrapped(layout: UILayout, width: float, text: str, icon: str = "INFO", alert: bool = False) -> None:
    """`width` is in pixels, before Blender's interface scale."""
    column = layout.column(align=True)
    column.scale_y, column.alert = 0.8, alert
    for number, line in enumerate(_lines(text, width - _ICON_AND_BOX)):
        column.label(text=line, icon="BLANK1" if number else icon)


def _lines(text: str, width: float) -> list[str]:
    """By the width of the letters: Blender cuts the end off a label that is too long."""
    preferences = bpy.context.preferences
    scale, points = preferences.system.ui_scale or 1, preferences.ui_styles[0].widget.points
    lines: list[str] = []
    for word in text.split():
        if lines and text_width(f"{lines[-1]} {word}", points * scale) <= width * scale:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def big_button(layout: UILayout, operator: str, icon: str) -> None:
    row = layout.row()
    row.scale_y = 1.6
    row.operator(operator, icon=icon)


def fact(layout: UILayout, label: str, share: float = 0.4) -> UILayout:
    """A label in `share` of the width, by default aligned like a field's, and the place for its value."""
    split = layout.split(factor=share)
    left = split.row()
    left.alignment = "RIGHT"
    left.label(text=label)
    return split.row(align=True)


def title(name: str) -> str:
    return name.replace("_", " ").title()
