"""The node editor for a game rig's animation graph. Its nodes are made from the runtime's table of node types."""

from ...preview.hooks import Hooks
from . import areas, editing, operators, panels, tree

CLASSES = (*tree.CLASSES, *operators.CLASSES, *panels.CLASSES)


def register(hooks: Hooks) -> None:
    editing.register(hooks)
    panels.register(hooks)
    hooks.may_time(areas.frame_all)
