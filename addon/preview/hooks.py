"""Registers classes, properties and handlers with Blender, and undoes each registration on closing."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any

import bpy


class Hooks(ExitStack):
    """Each method adds something, and `close` takes it all away again, the latest first."""

    def classes(self, classes: Iterable[type]) -> None:
        for cls in classes:
            bpy.utils.register_class(cls)
            self.callback(bpy.utils.unregister_class, cls)

    def properties(self, owner: type, **definitions: Any) -> None:
        for name, definition in definitions.items():
            setattr(owner, name, definition)
            self.callback(delattr, owner, name)

    def handler(self, function: Callable[..., None], *events: str) -> None:
        """`events` are names in `bpy.app.handlers`. The handler stays when another file is opened."""
        for event in events:
            handlers = getattr(bpy.app.handlers, event)
            handlers.append(bpy.app.handlers.persistent(function))
            self.callback(handlers.remove, function)

    def drawing(self, draw: Callable[[], None], stage: str = "POST_PIXEL") -> None:
        """In every 3D view."""
        view = bpy.types.SpaceView3D
        self.callback(view.draw_handler_remove, view.draw_handler_add(draw, (), "WINDOW", stage), "WINDOW")

    def menu_entry(self, menu: Any, draw: Callable[..., None]) -> None:
        menu.append(draw)
        self.callback(menu.remove, draw)

    def may_time(self, timer: Callable[[], float | None]) -> None:
        """`timer` is started elsewhere, if at all, and is only cancelled here."""
        self.callback(lambda: bpy.app.timers.is_registered(timer) and bpy.app.timers.unregister(timer))
