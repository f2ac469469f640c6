"""An operator for a long job, which shows its progress in the status bar and can be cancelled."""

import time
from typing import Any

import bpy
from bpy.types import Context, Event

from ...runtime import FootfallError
from ..scene.progress import Steps, finished
from .common import Operator

# Seconds of work between two redraws, unless one step takes longer.
_SLICE = 0.1
_TICK = 0.01


class SteppedOperator(Operator):
    """Subclasses write `steps`. Until it ends, the operator takes every event, so that nothing else can be edited."""

    def steps(self, context: Context) -> Steps[str]:
        """Do the work, and return what to say in the status bar."""
        raise NotImplementedError

    def run(self, context: Context) -> str:
        return finished(self.steps(context), self.progress)

    def invoke(self, context: Context, _event: Event) -> set[str]:
        if bpy.app.background or context.window is None:
            return self.execute(context)
        self._job = self._guarded()
        self._timer = context.window_manager.event_timer_add(_TICK, window=context.window)
        context.window_manager.modal_handler_add(self)
        context.window.cursor_modal_set("WAIT")
        self._show(context, 0, "Starting")
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        if event.type == "ESC":
            self.cancel(context)
            self.report({"INFO"}, f"{self.bl_label} was cancelled, and nothing has changed")
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"RUNNING_MODAL"}
        try:
            pause = time.monotonic() + _SLICE
            done, step = next(self._job)
            while time.monotonic() < pause:
                done, step = next(self._job)
        except StopIteration as over:
            self.cancel(context)
            self.report({"INFO"}, over.value)
            return {"FINISHED"}
        except BaseException as error:
            self.cancel(context)
            if not isinstance(error, FootfallError):
                raise
            self.warn(str(error), "ERROR")
            return {"CANCELLED"}
        self._show(context, done, step)
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        """Take back the job, unless it has ended. Blender calls this too, before it closes the file."""
        context.window_manager.event_timer_remove(self._timer)
        if context.window:
            context.window.cursor_modal_restore()
            context.workspace.status_text_set(None)
            for area in context.window.screen.areas:
                area.tag_redraw()
        self._job.close()

    def _guarded(self) -> Steps[str]:
        with self.guard():
            return (yield from self.steps(bpy.context))

    def _show(self, context: Context, done: float, step: str) -> None:
        def draw(bar: Any, _context: Context) -> None:
            row = bar.layout.row()
            row.ui_units_x = 20
            row.progress(factor=done, text=f"{step} ({done:.0%})")
            bar.layout.label(text="Cancel", icon="EVENT_ESC")

        context.workspace.status_text_set(draw)
