"""A clip's target poses at any phase, and the residuals between those and a pose of the rig.

Poses are `[bone, 4, 4]` matrices of the game bones in model space. Unlike a clip's, they may be stretched.
"""

from collections.abc import Sequence

import numpy as np

from ....runtime import rigid
from ....runtime.anatomy import FEET, Anatomy
from ....runtime.arrays import Array, length, normalize
from ....runtime.clip import Clip
from ..posing.feet import Prints, footing_of
from ..signals.bezier import through
from .parts import bones_of_parts

LEVER = 0.15
"""A bone's turn counts as the movement of a point this many hip heights from its joint."""

# Where the rig cannot do everything, the sole comes first, then the foot, then the joints above it.
_SOLE_WEIGHT = 10.0
_FOOT_WEIGHT = 2.0
# A tail shows by its angles. Chasing the places of its joints, on controls with other pivots, only twists it.
_TRAILING_WEIGHT = 0.05
# Hip heights over which "lowest" passes from toe to heel.
_BLUR = 0.002
_ON_FRAME = 1e-4


def poses_at(anatomy: Anatomy, clip: Clip, phases: Array) -> Array:
    """`[phase, bone, 4, 4]` the clip made smooth, with its feet planted between its frames as well."""

    def smooth(values: Array) -> Array:
        flat = values.reshape(len(values), -1).astype(np.float64)
        return through(clip.phases, flat, clip.loop)(phases).reshape(len(phases), *values.shape[1:])

    skeleton, footing = anatomy.skeleton, footing_of(anatomy)
    local = smooth(clip.poses)
    local[..., :4] = normalize(local[..., :4])
    between = np.abs(phases * clip.frames - np.round(phases * clip.frames)) > _ON_FRAME
    if between.any():
        keyed = footing.prints(skeleton.to_model(clip.poses))
        rotation = skeleton.to_model(local)[:, anatomy.feet, :4]
        prints = Prints(smooth(keyed.toe), smooth(keyed.height), rotation)
        local[between] = footing.plant(local, prints)[between]
    return rigid.to_matrix(skeleton.to_model(local))


class Goals:
    """Measures poses against each other, in hip heights."""

    def __init__(self, anatomy: Anatomy, drivers: Sequence[str | None]) -> None:
        """`drivers` names the source bone that each game bone follows."""
        self._anatomy, self._bones = anatomy, bones_of_parts(anatomy)
        weights = np.ones((len(drivers), 1, 4))
        weights[self._bones["tail"] + self._bones["ears"], :, 3] = _TRAILING_WEIGHT
        for leg in anatomy.legs:
            # A foot that the game rig added turns with the shin on the animator's rig.
            is_added = drivers[leg.foot] == drivers[leg.segments[-1]]
            weights[[leg.foot, *leg.toes]] = 0 if is_added else _FOOT_WEIGHT
        self._weights = weights * np.array([LEVER, LEVER, LEVER, 1 / anatomy.hip_height])
        soles = anatomy.soles
        unbound = rigid.inverse(anatomy.skeleton.model_rest[soles.bones])
        points = rigid.apply(unbound, soles.points[:, :, None])
        self._sole_points = np.concatenate([points, np.ones_like(points[..., :1])], -1) * soles.weights[..., None]

    def misses(self, pose: Array, goal: Array, parts: Sequence[str]) -> list[Array]:
        """For each of `parts`, numbers that are all zero when it is at `goal`."""
        apart = (pose - goal)[:, :3] * self._weights
        misses = {part: apart[self._bones[part]].ravel() for part in parts}
        if misses.keys() & FEET:
            for foot, miss in zip(FEET, self.sole_misses(pose, goal), strict=True):
                misses[foot] = np.append(misses.get(foot, ()), _SOLE_WEIGHT * miss)
        return [misses[part] for part in parts]

    def sole_misses(self, pose: Array, goal: Array) -> Array:
        """`[foot, 3]` how far the skin that should touch is from its place, and the lowest skin from its height."""
        soles, wanted = self._soles(pose), self._soles(goal)
        (_, height), (share, wanted_height) = _lowest(soles), _lowest(wanted)
        return np.column_stack([np.einsum("fvi,fv->fi", (soles - wanted)[..., :2], share), height - wanted_height])

    def joint_miss(self, pose: Array, goal: Array, part: str) -> float:
        """How far the worst joint of `part` is from its place."""
        return float(length((pose - goal)[self._bones[part], :3, 3]).max(initial=0) / self._anatomy.hip_height)

    def _soles(self, pose: Array) -> Array:
        moved = np.einsum("fvbij,fvbj->fvi", pose[self._anatomy.soles.bones, :3], self._sole_points)
        return moved / self._anatomy.hip_height


def _lowest(soles: Array) -> tuple[Array, Array]:
    """Each vertex's share `[foot, vertex]` in the contact, and a smooth minimum `[foot]` of their heights."""
    lowest = soles[..., 2].min(1)
    near = np.exp((lowest[:, None] - soles[..., 2]) / _BLUR)
    share = near / near.sum(1, keepdims=True)
    return share, (share * soles[..., 2]).sum(1)
