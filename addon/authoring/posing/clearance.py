"""Keeping a tail off the ground: it lies along it, and does not curl away from it."""

import numpy as np

from ....runtime import quat
from ....runtime.anatomy import Anatomy
from ....runtime.arrays import TINY, UP, Array, cross, length, normalize
from .body import aimed, chain_directions, turns_from_rest

_STEEPEST_LIFT = np.radians(40)


def tail_clear(anatomy: Anatomy, local: Array, least: float) -> Array:
    """Local poses `[frame, bone, 7]` with the skin of the tail at least `least` metres up, where its base allows."""
    skeleton, tail = anatomy.skeleton, list(anatomy.tail)
    if not tail or anatomy.underside_points(skeleton.to_model(local))[1][..., 2].min() >= least:
        return local
    thickness, model = tail_thickness(anatomy), skeleton.to_model(local)
    points = anatomy.underside_points(model)[1]
    for at, bone in enumerate(tail):
        joint = model[:, bone, None, 4:]
        # This bone carries its own far end, and the near end of the next.
        ends = [_farthest(points[:, at], joint)]
        if at + 1 < len(tail):
            ends.append(model[:, tail[at + 1], 4:] - UP * thickness[at + 1])
        arms = np.stack(ends, axis=1) - joint
        now, wanted = (
            np.arcsin((z / (length(arms) + TINY)).clip(-1, 1)) for z in (arms[..., 2], least - joint[..., 2])
        )
        lift = (np.minimum(wanted, _STEEPEST_LIFT) - now).max(1).clip(0)
        if not lift.any():
            continue
        turns = turns_from_rest(skeleton, model, tail)
        # One that hangs straight down is lifted backwards.
        axis = normalize(cross(normalize(arms[:, -1]) + np.array([0, 0.3, 0]), UP))
        turns[:, at] = quat.multiply(quat.about(axis, lift), turns[:, at])
        local = aimed(anatomy, local, tail, turns)
        model = skeleton.to_model(local)
        points = anatomy.underside_points(model)[1]
    return local


def _farthest(points: Array, joint: Array) -> Array:
    """`[frame, 3]` of `points` `[frame, point, 3]`, the lowest that lies in the far half of its bone."""
    apart = length(points - joint)
    lowest = np.where(apart >= 0.6 * apart.max(1, keepdims=True), points[..., 2], np.inf).argmin(1)
    return points[np.arange(len(points)), lowest]


def tail_thickness(anatomy: Anatomy) -> Array:
    """`[tail bone]` metres from the line of each bone to the underside of its skin."""
    rest = anatomy.skeleton.model_rest
    offsets = anatomy.underside_points(rest)[1] - rest[list(anatomy.tail), None, 4:]
    return length(cross(offsets, chain_directions(anatomy, anatomy.tail)[:, None])).max(1)
