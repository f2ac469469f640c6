"""What goes into a file."""

from dataclasses import dataclass

from bpy.types import Object

from ...runtime.anatomy import Anatomy
from ...runtime.clip import Clip
from ..scene.game_rig import GameRig


@dataclass(frozen=True, eq=False)
class Contents:
    rig: GameRig
    """Gives the meshes, and the names of the objects."""
    anatomy: Anatomy
    """The skeleton to write: the rig's own, or its reverse chain."""
    clips: tuple[Clip, ...]
    """On that skeleton, at `fps`, under their final names."""
    fps: int
    scenery: tuple[Object, ...] = ()
    """Meshes that keep their place relative to the rig."""
