"""The reverse-chain skeleton: feet under the root, so that nothing done to the body can move them."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ....runtime.anatomy import Anatomy, Leg
from ....runtime.clip import Clip
from ....runtime.skeleton import Skeleton
from .hierarchy import tree_order


def reverse_anatomy(anatomy: Anatomy) -> Anatomy:
    """The same bones and rest pose, each foot under the root and each segment under the one below it.

    Girdles stay on the body, and toes and twist halves on their bones. Bone indices change.
    """
    if anatomy.is_reversed:
        return anatomy
    skeleton = anatomy.skeleton
    parents = skeleton.parents.copy()
    for leg in anatomy.legs:
        for parent, bone in pairwise([0, leg.foot, *reversed(leg.segments)]):
            parents[bone] = parent
    order = tree_order(parents.tolist(), range(len(parents)))
    moved_to = np.argsort(order)
    names = tuple(skeleton.names[bone] for bone in order)
    parents = np.where(parents < 0, -1, moved_to[parents])[order]

    def one(bone: int | None) -> int | None:
        return None if bone is None else int(moved_to[bone])

    def each(bones: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(int(moved_to[bone]) for bone in bones)

    def leg_moved(leg: Leg) -> Leg:
        foot, target = each((leg.foot, leg.target))
        return Leg(one(leg.girdle), each(leg.segments), foot, each(leg.toes), target, leg.knee_forward)

    return Anatomy(
        Skeleton.from_model(names, parents, skeleton.model_rest[order].astype(np.float64)),
        tuple(map(leg_moved, anatomy.legs)),
        each(anatomy.spine),
        each(anatomy.neck),
        one(anatomy.head),
        each(anatomy.tail),
        tuple(map(each, anatomy.danglers)),
        replace(anatomy.soles, bones=moved_to[anatomy.soles.bones]),
        anatomy.ragdolls,
    )


def convert_clip(clip: Clip, from_anatomy: Anatomy, to_anatomy: Anatomy) -> Clip:
    """`clip` for another hierarchy of the same bones: each keeps its model transform on every frame."""
    order = [from_anatomy.skeleton.index(name) for name in to_anatomy.skeleton.names]
    model = from_anatomy.skeleton.to_model(clip.poses.astype(np.float64))
    return replace(clip, poses=to_anatomy.skeleton.to_local(model[:, order]))
