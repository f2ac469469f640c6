"""Clips of the game skeleton, moved back onto the skeleton that it was built from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ....runtime import Anatomy, Clip, Skeleton, rigid, scaling
from ....runtime.arrays import Array, length
from ....runtime.channels import with_scales
from ..posing.feet import Footing

# Of the hip height:
_SAME_JOINT = 0.01
_SETTLED = 1e-4
_MOST_PASSES = 12


@dataclass(frozen=True, eq=False)
class SourceSkeleton:
    """The animator's bones in their armature's space, under a bone 0 that stands for the armature object."""

    skeleton: Skeleton
    tails: Array
    """`[bone, 3]` at rest."""
    to_world: Array
    """`[4, 4]` from the armature's space."""
    anatomy: Anatomy
    """The game rig's."""
    drivers: Sequence[str | None]
    offsets: Array
    to_game: Array
    """These three are as in the game rig's `Link`."""
    lift: float
    """Metres by which the animator's clips were raised when they were baked onto the game rig."""

    @cached_property
    def from_game(self) -> Array:
        """`[4, 4]` from the game rig's model space to the world."""
        return self.to_world @ np.linalg.inv(self.to_game) @ self._lowering

    @property
    def size(self) -> float:
        """Units of the world to one of the game rig's metres."""
        return float(np.cbrt(abs(np.linalg.det(self.from_game))))

    def converted(self, clip: Clip) -> Clip:
        """A clip of the game skeleton on this one. Each pose is converted on its own."""
        game, skeleton = self.anatomy.skeleton, self.skeleton
        model = scaling.model_matrices(game, self._on_own_feet(clip.poses.astype(np.float64)), clip.scales)
        # The game root stays on the ground, and was never raised.
        model[:, 1:] = self._lowering @ model[:, 1:]
        rest = rigid.to_matrix(skeleton.to_model(skeleton.rest.astype(np.float64)))
        unposed = np.linalg.inv(self.to_game) @ model @ np.linalg.pinv(self.offsets)
        moves = {bone: unposed[:, own] @ np.linalg.inv(rest[bone]) for bone, own in self._driven.items()}
        still = np.tile(np.eye(4), (len(model), 1, 1))
        # Without a root of its own, the whole skeleton goes where the game root goes.
        moves |= {0: still, -1: unposed[:, 0] @ self.offsets[0] @ self.to_game}
        matrices = np.stack([moves[leader] for leader in self._leaders], axis=1) @ rest
        poses, scales, _ = scaling.decomposed(skeleton, matrices)
        return replace(clip, poses=poses, curves=with_scales(clip.curves, scales), holds={})

    @property
    def _lowering(self) -> Array:
        return rigid.to_matrix(np.array([1, 0, 0, 0, 0, 0, -self.lift], float))

    @cached_property
    def _driven(self) -> dict[int, int]:
        """The game bone that each bone drives: the first, and the root only if there is no other."""
        order = [*range(1, len(self.drivers)), 0]
        return {self.skeleton.index(name): bone for bone in reversed(order) if (name := self.drivers[bone])}

    @cached_property
    def _leaders(self) -> list[int]:
        """For each bone, the one that it moves with as one piece; 0 to stay at rest, and -1 for the game root."""
        parents, heads = self.skeleton.parents.tolist(), self.skeleton.model_rest[:, 4:]
        root = self.skeleton.index(self.drivers[0]) if self.drivers[0] else None
        above_root = {0}
        bone = root or 0
        while bone > 0:
            above_root.add(bone := parents[bone])
        driven = np.array([bone for bone in self._driven if bone != root])
        ends = driven[~np.isin(driven, self.skeleton.parents[driven])]
        near = _SAME_JOINT * self.anatomy.hip_height / np.cbrt(abs(np.linalg.det(self.to_game)))
        leaders: list[int] = []
        for bone, parent in enumerate(parents):
            twins = driven[length(heads[driven] - heads[bone]) < near]
            tips = ends[length(self.tails[ends] - heads[bone]) < near]
            if bone in self._driven:
                leaders.append(bone)
            elif bone in above_root:
                leaders.append(0)
            elif len(twins):
                leaders.append(int(twins[length(self.tails[twins] - self.tails[bone]).argmin()]))
            elif len(tips) and parent not in self._driven.keys() - {root}:
                leaders.append(int(tips[0]))
            else:
                leaders.append(root or -1 if parent in above_root else leaders[parent])
        return leaders

    def _on_own_feet(self, local: Array) -> Array:
        """Where the game rig added a foot bone, move the leg so that its skin stands as it did with that bone."""
        anatomy, skeleton = self.anatomy, self.anatomy.skeleton
        shins = np.array([leg.segments[-1] for leg in anatomy.legs])
        is_added = np.array([self.drivers[leg.foot] == self.drivers[leg.segments[-1]] for leg in anatomy.legs])
        if not is_added.any():
            return local
        feet, footing = anatomy.feet[is_added], Footing(anatomy)
        fixed = rigid.from_matrix(np.linalg.pinv(self.offsets[shins[is_added]]) @ self.offsets[feet])
        model, stiff = skeleton.to_model(local), local.copy()
        wanted, ankles = footing.prints(model), model[:, anatomy.feet]
        for _ in range(_MOST_PASSES):
            stiff[:, feet] = fixed
            model = skeleton.to_model(stiff)
            found = footing.prints(model)
            miss = np.dstack([wanted.toe - found.toe, wanted.height - found.height]) * is_added[:, None]
            if np.abs(miss).max() < _SETTLED * anatomy.hip_height:
                break
            ankles[..., 4:] = model[:, anatomy.feet, 4:] + miss
            stiff = footing.solver.solve(local, ankles)
        return stiff
