"""The reverse-chain skeleton: feet under the root, so that nothing done to the body can move them."""

from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ....runtime.anatomy import Anatomy, Leg
from ....runtime.arrays import Array
from ....runtime.channels import Channel, renumbered, with_scales
from ....runtime.clip import Clip
from ....runtime.scaling import decomposed, model_matrices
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
    return _rearranged(anatomy, parents, tree_order(parents.tolist(), range(len(parents))))


def without_bones(anatomy: Anatomy, names: Collection[str]) -> Anatomy:
    """`anatomy` without bones that are no part of the animal and carry no skin, such as sockets."""
    skeleton = anatomy.skeleton
    parents = skeleton.parents.copy()
    for bone, name in enumerate(skeleton.names):
        if name in names:
            parents[parents == bone] = parents[bone]
    order = [bone for bone, name in enumerate(skeleton.names) if name not in names]
    return anatomy if len(order) == len(skeleton) else _rearranged(anatomy, parents, order)


def convert_clip(clip: Clip, from_anatomy: Anatomy, to_anatomy: Anatomy) -> Clip:
    """`clip` for another hierarchy of the same bones, or of some of them: each keeps its model transform."""
    before, after = from_anatomy.skeleton, to_anatomy.skeleton
    order = [before.index(name) for name in after.names]
    poses, scales = convert_poses(clip.poses, clip.scales, before, after)
    moved_to = {old: new for new, old in enumerate(order)}
    converted = replace(clip, poses=poses, curves=clip.curves if scales is None else with_scales(clip.curves, scales))
    holds = renumbered(clip.holds, moved_to)
    for bone, old in enumerate(order if clip.holds else ()):
        if bone and order[after.parents[bone]] != before.parents[old]:
            # Its new local transform is made of those of the bones between it and its new parent.
            between = _lineage(before, old) ^ _lineage(before, order[after.parents[bone]])
            held = np.any([np.zeros(clip.frames), *(v for c, v in clip.holds.items() if c.target in between)], axis=0)
            holds |= {Channel(kind, bone): held for kind in ("rotation", "location", "scale")}
    kept = {c: held for c, held in holds.items() if c.kind in ("rotation", "location") or c in converted.curves}
    return replace(converted, holds=kept)


def convert_poses(poses: Array, scales: Array | None, before: Skeleton, after: Skeleton) -> tuple[Array, Array | None]:
    """The same for local `poses` `[pose, bone, 7]` and `scales` `[pose, bone, 3]`."""
    order = [before.index(name) for name in after.names]
    if scales is None:
        return after.to_local(before.to_model(poses.astype(np.float64))[:, order]), None
    return decomposed(after, model_matrices(before, poses, scales)[:, order])[:2]


def _lineage(skeleton: Skeleton, bone: int) -> set[int]:
    return {bone, *_lineage(skeleton, int(skeleton.parents[bone]))} if bone >= 0 else set()


def _rearranged(anatomy: Anatomy, parents: Array, order: list[int]) -> Anatomy:
    """The bones that `order` lists, in that order, under new `parents`. Both are in the old indices."""
    skeleton = anatomy.skeleton
    moved_to = np.zeros(len(skeleton), np.intp)
    moved_to[order] = np.arange(len(order))
    names = tuple(skeleton.names[bone] for bone in order)
    parents = np.where(parents < 0, -1, moved_to[parents])[order]

    def one(bone: int | None) -> int | None:
        return None if bone is None else int(moved_to[bone])

    def each(bones: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(int(moved_to[bone]) for bone in bones)

    def leg_moved(leg: Leg) -> Leg:
        foot, target = each((leg.foot, leg.target))
        return Leg(one(leg.girdle), each(leg.segments), foot, each(leg.toes), target, leg.knee_forward)

    rearranged = Skeleton.from_model(names, parents, skeleton.model_rest[order].astype(np.float64))
    return replace(
        anatomy,
        skeleton=rearranged,
        legs=tuple(map(leg_moved, anatomy.legs)),
        spine=each(anatomy.spine),
        neck=each(anatomy.neck),
        head=one(anatomy.head),
        tail=each(anatomy.tail),
        danglers=tuple(map(each, anatomy.danglers)),
        soles=replace(anatomy.soles, bones=moved_to[anatomy.soles.bones]),
        hull=anatomy.hull and replace(anatomy.hull, bones=moved_to[anatomy.hull.bones]),
        jaw=one(anatomy.jaw),
        wings=tuple(map(each, anatomy.wings)),
        neutral=None if anatomy.neutral is None else rearranged.to_local(skeleton.to_model(anatomy.neutral)[order]),
    )
