"""Runs one session against the clock, draws its overlays, and keeps it clear of undo, files and exporters."""

import time
from contextlib import ExitStack

import bpy
from bpy.app import handlers

from ...runtime import FootfallError
from . import double, exporters, hud, library, marks
from .session import Session
from .view import redraw_views

INTERVAL = 1 / 120
"""Seconds of rest between ticks."""

session: Session | None = None
"""The one that is running."""
failure = ""
"""Why the last session ended, if not by the animator's wish."""

_hooks = ExitStack()
_last_tick = 0.0


def start(new: Session) -> None:
    """Raises, with nothing changed, if the session cannot play its first tick."""
    global session, failure, _last_tick  # noqa: PLW0603
    stop()
    session, failure = new, ""
    _hooks.callback(new.close)
    try:
        new.tick(0.0)
    except BaseException:
        stop()
        raise
    _last_tick = time.perf_counter()
    _hooks.enter_context(exporters.announced(suspend))
    view = bpy.types.SpaceView3D
    for draw, stage in ((_draw_marks, "POST_VIEW"), (_draw_hud, "POST_PIXEL")):
        _hooks.callback(view.draw_handler_remove, view.draw_handler_add(draw, (), "WINDOW", stage), "WINDOW")
    if not bpy.app.timers.is_registered(_on_timer):
        bpy.app.timers.register(_on_timer)


def stop() -> None:
    global session  # noqa: PLW0603
    if session:
        session = None
        _hooks.close()
        redraw_views()


def suspend() -> None:
    """Call before changing or exporting the scene. The preview carries on afterwards, with the changes."""
    if session:
        session.suspend()


def tick(seconds: float) -> None:
    """Play the running session on. One that cannot carry on is stopped, and `failure` says why."""
    global failure  # noqa: PLW0603
    if session is None:
        return
    try:
        if session.tick(seconds):
            redraw_views()
    except FootfallError as error:
        failure = str(error)
        stop()
    except BaseException:
        stop()
        raise


def register() -> None:
    for event, handler in _HANDLERS.items():
        getattr(handlers, event).append(handler)


def unregister() -> None:
    stop()
    if bpy.app.timers.is_registered(_on_timer):
        bpy.app.timers.unregister(_on_timer)
    for event, handler in _HANDLERS.items():
        getattr(handlers, event).remove(handler)


def _on_timer() -> float | None:
    global _last_tick
    before, _last_tick = _last_tick, time.perf_counter()
    # A render reads the scene from another thread.
    if bpy.app.is_job_running("RENDER"):
        return INTERVAL
    if exporters.is_choosing_file():
        suspend()
    else:
        tick(_last_tick - before)
    return INTERVAL if session else None


def _draw_marks() -> None:
    if session and session.double:
        marks.draw_marks(session)


def _draw_hud() -> None:
    if session and session.view and session.view.is_in(bpy.context.area):
        hud.draw_hud(session)


@handlers.persistent
def _clear_scene(*_: object) -> None:
    suspend()
    double.take_down()


@handlers.persistent
def _end(*_: object) -> None:
    global failure  # noqa: PLW0603
    failure = ""
    stop()


_HANDLERS = {
    **dict.fromkeys(("undo_pre", "undo_post", "redo_pre", "redo_post", "save_pre", "load_post"), _clear_scene),
    "load_pre": _end,
    "depsgraph_update_post": library.note_edits,
}
