"""The node editor for a game rig's animation graph. Its nodes are made from the runtime's table of node types."""

from . import editing, operators, panels, tree

CLASSES = (*tree.CLASSES, *operators.CLASSES, *panels.CLASSES)


def register() -> None:
    editing.register()
    panels.register()


def unregister() -> None:
    operators.cancel_framing()
    panels.unregister()
    editing.unregister()
