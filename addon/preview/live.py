"""Runs one session against the clock, draws its overlays, and keeps it clear of undo, files and exporters."""

import time
from collections.abc import Callable

import bpy

from ...runtime import FootfallError
from ..scene import transaction
from .graph import library
from .hooks import Hooks
from .overlays import hud, marks
from .rig import preview_rig
from .session import Session
from .viewport.framing import redraw_views

INTERVAL = 1 / 120
"""Seconds of rest between ticks."""

session: Session | None = None
"""The one that is running."""
failure = ""
"""Why the last session ended, unless the animator stopped it."""

_hooks = Hooks()
_last_tick = 0.0
_watches: list[Callable[[float], None]] = []


def start(new: Session, watch: Callable[[float], None] | None = None) -> None:
    """Raises, with nothing changed, if the session cannot play its first tick.

    `watch` is called before each later tick, with its seconds, and may change the rig.
    """
    global session, failure, _last_tick  # noqa: PLW0603
    stop()
    session, failure = new, ""
    _hooks.callback(new.close)
    _watches[:] = [watch] if watch else []
    try:
        new.tick(0.0)
    except BaseException:
        stop()
        raise
    _last_tick = time.perf_counter()
    _hooks.drawing(_draw_marks, "POST_VIEW")
    _hooks.drawing(_draw_hud)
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
        for watch in _watches:
            watch(seconds)
        if session.tick(seconds):
            redraw_views()
    except FootfallError as error:
        failure = str(error)
        stop()
    except BaseException:
        stop()
        raise


def register(hooks: Hooks) -> None:
    hooks.handler(_clear_scene, "undo_pre", "undo_post", "redo_pre", "redo_post", "save_pre", "load_post")
    hooks.handler(_end, "load_pre")
    hooks.handler(library.note_edits, "depsgraph_update_post")
    hooks.may_time(_on_timer)
    hooks.callback(_end)


def _on_timer() -> float | None:
    global _last_tick
    before, _last_tick = _last_tick, time.perf_counter()
    # A render reads the scene from another thread.
    if bpy.app.is_job_running("RENDER") or transaction.is_open():
        return INTERVAL
    if _is_choosing_file():
        suspend()
    else:
        tick(_last_tick - before)
    return INTERVAL if session else None


def _is_choosing_file() -> bool:
    """Whether a file dialog is open, as it is before every exporter in the File menu runs.

    Exporters fire no handler, and write hidden objects too. A dialog lets go of its operator a moment before that
    runs, and only closes as it does.
    """
    return any(
        area.ui_type == "FILES" and (screen.is_temporary or screen.show_fullscreen or area.spaces[0].active_operator)
        for screen in (window.screen for window in bpy.context.window_manager.windows)
        for area in screen.areas
    )


def _draw_marks() -> None:
    if session and session.preview_rig:
        marks.draw_marks(session)


def _draw_hud() -> None:
    if session and session.view and session.view.is_in(bpy.context.area):
        hud.draw_hud(session)


def _clear_scene(*_: object) -> None:
    suspend()
    preview_rig.remove_preview_rigs()


def _end(*_: object) -> None:
    global failure  # noqa: PLW0603
    failure = ""
    stop()
