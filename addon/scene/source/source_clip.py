"""One of the animator's clips as it is in their file: an action, and the shape key actions that play with it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bpy.types import Action, FCurve, Key

from ..clips.fcurves import is_playing


class ShapeAction(NamedTuple):
    """The part of an action that animates one mesh's shape keys."""

    keys: Key
    action: Action
    slot: Any
    curves: list[FCurve]


@dataclass(eq=False)
class SourceClip:
    """All that plays when the animator plays one action."""

    action: Action
    name: str
    curves: list[FCurve]
    """Those that play on the armature. An action of shape keys alone has none."""
    shapes: list[ShapeAction] = field(default_factory=list)
    """Those that belong to it."""
    underneath: list[ShapeAction] = field(default_factory=list)
    """Those that are assigned to a mesh and belong to no clip, which Blender plays under every one."""

    @property
    def timed(self) -> list[FCurve]:
        """The curves that decide its length."""
        return [*self.curves, *(curve for shape in self.shapes for curve in shape.curves if is_playing(curve))]
