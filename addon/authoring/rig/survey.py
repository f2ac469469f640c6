"""The animator's rig as plain arrays: all that detection and the game skeleton know of it."""

from dataclasses import dataclass, replace

import numpy as np

from ....runtime.arrays import Array

INFLUENCES = 4


@dataclass(frozen=True, eq=False)
class Skin:
    """The vertices of every mesh that a rig moves. Empty arrays when it moves none."""

    points: Array
    """`[vertex, 3]` in world space, in the surveyed pose."""
    bones: Array
    """`[vertex, 4]` the strongest bones. A mesh parented to a bone counts as weighted to it."""
    weights: Array
    """`[vertex, 4]`, summing to 1."""

    @classmethod
    def empty(cls) -> "Skin":
        return cls(np.zeros((0, 3)), np.zeros((0, INFLUENCES), np.intp), np.zeros((0, INFLUENCES)))


@dataclass(frozen=True, eq=False)
class Empty:
    """An empty object that follows a bone."""

    name: str
    bone: int
    local: Array
    """`[4, 4]` in the bone's space."""
    is_control: bool
    """Whether a constraint, driver or modifier of the animal reads it."""


@dataclass(frozen=True, eq=False)
class Survey:
    """One armature in one pose, in world space and scene units. Parents come before children."""

    name: str
    names: tuple[str, ...]
    parents: Array
    """`[bone]` index of the parent, or -1."""
    matrices: Array
    """`[bone, 4, 4]` float64, with whatever scale the object has."""
    tails: Array
    """`[bone, 3]`. Importers guess these, so they are a last resort."""
    deform: Array
    """`[bone]` Blender's Deform flag."""
    skin: Skin
    unit: float = 1.0
    """Metres per scene unit, as the scene declares it, and times what the skin was shrunk by."""
    controls: frozenset[str] = frozenset()
    """The bones that have a shape of their own, a constraint or a driver, or that one of those reads."""
    empties: tuple[Empty, ...] = ()
    skin_correction: Array | None = None
    """`[4, 4]` in the armature's space: what moved the deformed meshes at rest, so that they lie round their bones."""

    def __post_init__(self) -> None:
        # A vertex that a broken modifier or import left nowhere says nothing of the animal.
        skin = self.skin
        if not (is_finite := np.isfinite(skin.points).all(1)).all():
            object.__setattr__(
                self, "skin", Skin(*(part[is_finite] for part in (skin.points, skin.bones, skin.weights)))
            )

    @property
    def heads(self) -> Array:
        return self.matrices[:, :3, 3]

    def moved(self, matrices: Array) -> "Survey":
        """The same rig with its bones at other world matrices `[bone, 4, 4]`; tails and skin follow."""
        motion = matrices @ np.linalg.pinv(self.matrices)
        turns, shifts = motion[:, :3, :3], motion[:, :3, 3]
        skin = self.skin
        pulled = np.einsum("vkij,vj->vki", turns[skin.bones], skin.points) + shifts[skin.bones]
        return replace(
            self,
            matrices=matrices,
            tails=np.einsum("bij,bj->bi", turns, self.tails) + shifts,
            skin=replace(skin, points=np.einsum("vki,vk->vi", pulled, skin.weights)),
        )
