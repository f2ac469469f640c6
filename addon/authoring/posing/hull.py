"""The skin by which a body rests on the ground, sorted into the parts that can be moved clear of it."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from ....runtime import rigid
from ....runtime.anatomy import Anatomy, Hull
from ....runtime.arrays import FORWARD, TINY, Array, length
from .body import chain_directions, neck_and_head
from .tails import bases_of_tail

# In hip heights, for an animal with no hull: the radii of its trunk, its neck and head, and its limbs; its muzzle.
_TRUNK_RADIUS, _HEAD_RADIUS, _LIMB_RADIUS, _MUZZLE = 0.18, 0.09, 0.03, 0.25
_BALL = np.vstack([np.eye(3), -np.eye(3)])


class Patch:
    """Some vertices of a hull, ready to be skinned."""

    def __init__(self, anatomy: Anatomy, hull: Hull, chosen: Array) -> None:
        points, bones, weights = hull.points[chosen].astype(float), hull.bones[chosen], hull.weights[chosen]
        self._bones = np.unique(bones[weights > 0])
        shares = ((bones[..., None] == self._bones) * weights[..., None]).sum(1)[..., None]
        own = rigid.apply(rigid.inverse(anatomy.skeleton.model_rest[self._bones]), points[:, None])
        self._own = np.concatenate([own * shares, shares], axis=2).reshape(len(points), 4 * len(self._bones)).T
        # What is in the ground at rest may stay that deep, so that the rest pose is never corrected.
        self._allowed = np.minimum(points[:, 2], 0)
        self.size = len(points)

    def points(self, model: Array) -> Array:
        """`[frame, vertex, 3]` for model poses `[frame, bone, 7]`."""
        if not self.size:
            return np.zeros((len(model), 0, 3))
        rows = rigid.to_matrix(model[:, self._bones])[..., :3, :].swapaxes(1, 2)
        points = (rows.reshape(3 * len(model), -1) @ self._own).reshape(len(model), 3, -1)
        points[:, 2] -= self._allowed
        return points.swapaxes(1, 2)

    def lowest(self, model: Array) -> Array:
        """`[frame]` the least height; infinite if there is no vertex."""
        return self.points(model)[..., 2].min(1, initial=np.inf)


class BodyHull:
    """The hull of one anatomy. One that has none gets a ball round each joint."""

    def __init__(self, anatomy: Anatomy) -> None:
        self.anatomy, hull = anatomy, anatomy.hull or _bare_hull(anatomy)
        self._hull, self.rest = hull, hull.points
        self.parts = anatomy.carriers[hull.bones[:, 0]]
        """`[vertex]` the bone that each counts with."""
        self.starts = anatomy.skeleton.model_rest[:, 4:].astype(float)
        """`[bone, 3]` the point about which each bone turns, at rest."""
        if (bases := bases_of_tail(anatomy)) is not None:
            self.starts[list(anatomy.tail)] = bases
        self.along = np.ones(len(self.parts))
        """`[vertex]` the share of its bone's length at which each lies, for legs, tail, ears and trunk."""
        self.links = np.zeros_like(self.starts)
        """`[bone, 3]` from the start of each of those bones to its end, at rest."""
        for chain in (*((*leg.segments, leg.foot) for leg in anatomy.legs), anatomy.tail, *anatomy.danglers):
            for bone, after in pairwise(chain):
                self._measure(bone, self.starts[after] - self.starts[bone])
            if chain:
                self._measure(chain[-1], self._last_link(chain))

    def _last_link(self, chain: Sequence[int]) -> Array:
        arms = self.rest[self.parts == chain[-1]] - self.starts[chain[-1]]
        way = chain_directions(self.anatomy, chain)[-1]
        if len(chain) == 1 and len(arms):
            return 2 * arms.mean(0)
        return way * (arms @ way).max(initial=_LIMB_RADIUS * self.anatomy.hip_height)

    def _measure(self, bone: int, link: Array) -> None:
        own = self.parts == bone
        self.links[bone] = link
        self.along[own] = (self.rest[own] - self.starts[bone]) @ link / (link @ link + TINY)

    def on(self, *bones: int | None) -> Array:
        """`[vertex]` mask of those that count with `bones`."""
        return np.isin(self.parts, [bone for bone in bones if bone is not None])

    def patch(self, chosen: Array) -> Patch:
        return Patch(self.anatomy, self._hull, chosen)

    def muzzle(self) -> Array:
        """`[3]` from the head's joint to the tip of its nose, at rest. Antlers and ears are passed over."""
        head = self.anatomy.head
        arms = self.rest[self.on(head)] - self.starts[head or 0]
        if not len(arms) or length(arms).max() < TINY:
            return _MUZZLE * self.anatomy.hip_height * FORWARD
        return arms[(arms @ (0, -1, -0.6) - np.abs(arms[:, 0])).argmax()] * (0, 1, 1)


@lru_cache(maxsize=16)
def hull_of(anatomy: Anatomy) -> BodyHull:
    return BodyHull(anatomy)


def _bare_hull(anatomy: Anatomy) -> Hull:
    joints, size = anatomy.skeleton.model_rest[:, 4:], anatomy.hip_height
    balls = [(bone, joints[bone], _TRUNK_RADIUS) for bone in anatomy.spine]
    for end, tops in ((anatomy.spine[-1], anatomy.tops[:2]), (anatomy.spine[0], anatomy.tops[2:])):
        balls.append((end, joints[tops].mean(0), _TRUNK_RADIUS))
    balls += [(bone, joints[bone], _HEAD_RADIUS) for bone in neck_and_head(anatomy)]
    if anatomy.head is not None:
        balls.append((anatomy.head, joints[anatomy.head] + _MUZZLE * size * FORWARD, _LIMB_RADIUS))
    for chain in (*((*leg.segments, leg.foot) for leg in anatomy.legs), anatomy.tail, *anatomy.danglers):
        balls += [(bone, joints[after], _LIMB_RADIUS) for bone, after in pairwise(chain)]
    points = np.concatenate([centre + radius * size * _BALL for _, centre, radius in balls])
    bones = np.repeat([bone for bone, _, _ in balls], len(_BALL))[:, None]
    return Hull(points, bones, np.ones(bones.shape))
