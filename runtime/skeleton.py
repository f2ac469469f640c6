# SPDX-License-Identifier: MIT
"""A game skeleton: one tree of rigid bones."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from . import rigid
from .arrays import Array
from .errors import FootfallError
from .kinematics import Kinematics, add_riders

# From this many poses, and this many bones that hold still and have no children, those bones are worked out apart.
_LEAST_RIDING, _LEAST_RIDERS = 16, 48
_PARTS_KEPT = 16


@dataclass(frozen=True, eq=False)
class Skeleton:
    """Bones as parallel arrays, parents before children. Metres, Z up, facing -Y, left is +X.

    Bone 0 is the root. At rest it is the identity, on the ground between the feet, and the animal stands.
    """

    names: tuple[str, ...]
    parents: Array
    """`[bone]` index of the parent; -1 for the root."""
    rest: Array
    """`[bone, 7]` float32 local rest pose, which is also the skin's bind pose."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "parents", np.asarray(self.parents, np.intp))
        object.__setattr__(self, "rest", np.asarray(self.rest, np.float32))
        count = len(self.names)
        if not count or self.parents.shape != (count,) or self.rest.shape != (count, 7):
            raise FootfallError("A skeleton needs one name, one parent and one rest transform for each bone.")
        if len(set(self.names)) != count:
            twice = next(name for name in self.names if self.names.count(name) > 1)
            raise FootfallError(f"Two bones are called '{twice}'. Rename one.")
        misplaced = (self.parents >= np.arange(count)) | ((self.parents < 0) != (np.arange(count) == 0))
        if misplaced.any():
            name = self.names[misplaced.argmax()]
            raise FootfallError(f"Bone '{name}' must come after its parent, under one root.")

    @classmethod
    def from_model(cls, names: tuple[str, ...], parents: Array, model_rest: Array) -> "Skeleton":
        """Build from a rest pose in model space."""
        return cls(names, parents, _to_local(np.asarray(parents), model_rest))

    def __len__(self) -> int:
        return len(self.names)

    def index(self, name: str) -> int:
        if name not in self.names:
            raise FootfallError(f"The skeleton has no bone '{name}'. Check its spelling, or rebuild the game rig.")
        return self.names.index(name)

    @cached_property
    def model_rest(self) -> Array:
        """`[bone, 7]` rest pose in model space."""
        return self.to_model(self.rest.astype(np.float64)).astype(np.float32)

    @cached_property
    def levels(self) -> tuple[tuple[Array, Array], ...]:
        """`(bones, their parents)` for each depth below the root."""
        depth = np.zeros(len(self), int)
        for bone in range(1, len(self)):
            depth[bone] = depth[self.parents[bone]] + 1
        groups = (np.flatnonzero(depth == level) for level in range(1, depth.max() + 1))
        return tuple((bones, self.parents[bones]) for bones in groups)

    def subtree(self, bone: int) -> Array:
        """`[bone]` mask of `bone` and all below it."""
        inside = np.arange(len(self)) == bone
        for bones, parents in self.levels:
            inside[bones] |= inside[parents]
        return inside

    def to_model(self, local: Array) -> Array:
        """Forward kinematics: local poses `[..., bone, 7]` to model space."""
        if local.size < _LEAST_RIDING * len(self) * 7 or self._is_leaf.sum() < _LEAST_RIDERS:
            return self._kinematics(local)
        poses = local.reshape(-1, *local.shape[-2:])
        rides = self._is_leaf & (poses == poses[0]).all(0).all(1)
        if rides.sum() < _LEAST_RIDERS:
            return self._kinematics(local)
        part, kept = self.leading_to(np.flatnonzero(~rides))
        model = np.empty(poses.shape, local.dtype)
        model[:, kept] = part._kinematics(poses.take(kept, 1))
        add_riders(model, np.flatnonzero(rides), self.parents[rides], poses[0, rides])
        return model.reshape(local.shape)

    @cached_property
    def _is_leaf(self) -> Array:
        return ~np.isin(np.arange(len(self)), self.parents)

    @cached_property
    def _kinematics(self) -> Kinematics:
        return Kinematics(self.parents, np.arange(len(self)))

    def leading_to(self, bones: Array) -> tuple["Skeleton", Array]:
        """The skeleton of just `bones` and their ancestors, and the sorted indices that those have in this one."""
        key = tuple(bones.tolist())
        if key not in self._parts:
            if len(self._parts) >= _PARTS_KEPT:
                self._parts.clear()
            needed = np.isin(np.arange(len(self)), bones)
            for bone in range(len(self) - 1, 0, -1):
                needed[self.parents[bone]] |= needed[bone]
            kept = np.flatnonzero(needed)
            parents = np.append(-1, kept.searchsorted(self.parents[kept[1:]]))
            self._parts[key] = Skeleton(tuple(self.names[bone] for bone in kept), parents, self.rest[kept]), kept
        return self._parts[key]

    @cached_property
    def _parts(self) -> dict[tuple[int, ...], tuple["Skeleton", Array]]:
        return {}

    def model_of(self, bones: Array, local: Array) -> Array:
        """`to_model` for just `bones`, at no cost for the bones that they do not hang from."""
        part, kept = self.leading_to(bones)
        return part.to_model(local.take(kept, -2)).take(kept.searchsorted(bones), -2)

    def to_local(self, model: Array) -> Array:
        return _to_local(self.parents, model)

    def to_json(self) -> dict[str, Any]:
        return {"names": list(self.names), "parents": self.parents.tolist(), "rest": self.rest.tolist()}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Skeleton":
        return cls(tuple(data["names"]), np.array(data["parents"]), np.array(data["rest"]))


def _to_local(parents: Array, model: Array) -> Array:
    local = rigid.relative(model[..., parents, :], model)
    local[..., 0, :] = model[..., 0, :]
    return local
