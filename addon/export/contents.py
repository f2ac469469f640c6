"""What goes into a file."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bpy.types import Object

from ...runtime import Anatomy, Clip, Graph
from ..scene.game_rig import GameRig
from .presets import PLAIN, Preset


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
    root_motion: bool = False
    graph: Graph | None = None
    preset: Preset = PLAIN
    bone_names: Mapping[str, str] = field(default_factory=dict)
    """From the rig's names to those of `anatomy`, where they may differ."""
    clip_names: Mapping[str, str] = field(default_factory=dict)
    """The same for clips."""
    references: Mapping[str, str] = field(default_factory=dict)
    """From each additive to the clip that holds its reference pose."""
    collider: bool = False
    """Also write the collider as a mesh."""
    twin: Object | None = None
    """The reverse-chain rig, if the scenery is placed relative to that."""
