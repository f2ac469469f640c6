"""Keeping the doubles out of exporters, which announce themselves in no handler.

No flag on an object would do instead: glTF and FBX write hidden objects too, glTF those of every scene, and OBJ all
that a viewport can draw. An open file dialog gives away any exporter. One that a script calls runs between two ticks,
and can be noticed only by wrapping it, which is possible for those written in Python.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from typing import Any

import bpy
from bpy_extras.io_utils import ExportHelper


def is_choosing_file() -> bool:
    """Whether a file dialog is open. Every exporter in the File menu opens one first.

    A dialog lets go of its operator a moment before that runs, and only closes as it does.
    """
    return any(
        area.ui_type == "FILES" and (screen.is_temporary or screen.show_fullscreen or area.spaces[0].active_operator)
        for screen in (window.screen for window in bpy.context.window_manager.windows)
        for area in screen.areas
    )


@contextmanager
def announced(before: Callable[[], None]) -> Iterator[None]:
    """Meanwhile, exporters that are written in Python call `before` first, also when a script runs them."""
    with ExitStack() as undo:
        for cls in set(_descendants(ExportHelper)):
            if issubclass(cls, bpy.types.Operator) and not cls.__module__.startswith(__package__.split(".addon")[0]):
                undo.callback(_announce(cls, before))
        yield


def _announce(cls: Any, before: Callable[[], None]) -> Callable[[], None]:
    """Returns what takes it back."""
    own, original = vars(cls).get("execute"), getattr(cls, "execute", None)
    if original is None:
        return lambda: None

    @wraps(original)
    def execute(self: Any, context: Any) -> Any:
        before()
        context.view_layer.update()
        return original(self, context)

    cls.execute = execute
    return lambda: setattr(cls, "execute", own) if own else delattr(cls, "execute")


def _descendants(cls: Any) -> Iterator[type]:
    for child in cls.__subclasses__():
        yield child
        yield from _descendants(child)
