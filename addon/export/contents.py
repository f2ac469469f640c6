"""What goes into a file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...runtime import Anatomy, Clip, Graph, Skeleton
from ...runtime.arrays import Array, transformed
from ..authoring.rig.source_skeleton import SourceSkeleton
from ..scene.rig.building import GameRig
from ..scene.rig.colliders import collider_of
from .engines.presets import PLAIN, Preset
from .keys import Keys
from .sampling import Sampler


class FileSkeleton(NamedTuple):
    skeleton: Skeleton
    first: int
    """The first bone that the file has. It is 1 where bone 0 stands for the armature object."""
    to_world: Array
    """`[4, 4]` from the skeleton's space to the file's, in metres with Z up."""


@dataclass(frozen=True, eq=False)
class Contents:
    rig: GameRig
    """Gives the meshes, and the names of the objects."""
    anatomy: Anatomy
    """The skeleton to write: the rig's own, or its reverse chain."""
    clips: tuple[Clip, ...]
    """On that skeleton, at `fps`, under their final names."""
    keys: tuple[Keys, ...]
    """What is written of each of `clips`, on the `file_skeleton`."""
    fps: int
    meshes: frozenset[str]
    """Those that ship, by the animator's names."""
    sockets: tuple[str, ...]
    """The same for sockets."""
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
    """Whether the engine is to get the collider."""
    twin: Object | None = None
    """The reverse-chain rig, if the scenery is placed relative to that."""
    source: SourceSkeleton | None = None
    """The animator's own skeleton, if the file has that in place of `anatomy`'s."""
    source_parts: tuple[Object, ...] = ()
    """With `source`: the animator's meshes and socket empties that ship."""
    title: str | None = None
    """The armature's name in the file, in place of the rig's."""

    @property
    def file_skeleton(self) -> FileSkeleton:
        if self.source:
            return FileSkeleton(self.source.skeleton, 1, self.source.to_world)
        return FileSkeleton(self.anatomy.skeleton, 0, np.eye(4))

    @property
    def has_collider_mesh(self) -> bool:
        return self.collider and not self.preset.script_collider

    @property
    def hull(self) -> tuple[Array, Array]:
        """The collider's `[vertex, 3]` in the file's world, and its `[triangle, 3]`."""
        collider, to_world = collider_of(self.rig), self.source.from_game if self.source else np.eye(4)
        return transformed(to_world, collider.vertices), collider.triangles[:, :: int(np.sign(np.linalg.det(to_world)))]

    @property
    def sampler(self) -> Sampler:
        return Sampler(self.anatomy, self.source, self.fps)

    @property
    def size(self) -> float:
        """The file's metres to one of the game rig's."""
        return self.source.size if self.source else 1.0
