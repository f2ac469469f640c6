"""The anatomy as a character describes it."""

from collections.abc import Sequence

import numpy as np

from ....runtime import FEET, Anatomy, Clip
from ....runtime.arrays import Array
from ....runtime.feet.legs import LegSolver
from ....runtime.feet.toes import toe_shares
from .description import Body, Leg, SolePart

_POINTS = 12
_MOST_FRAMES = 40
# A bone with less than this weight in every point does not move the sole.
_LEAST_WEIGHT = 1e-3
# A sole with a point that has this much weight on the leg above the foot turns with the leg.
_ON_THE_LEG, _REFITS = 0.2, 2


def y_up(vectors: Array) -> Array:
    """`[..., 3]` from model space to the description's."""
    return np.asarray(vectors, float)[..., [0, 2, 1]] * [1, 1, -1]


def body_of(anatomy: Anatomy, clips: Sequence[Clip]) -> Body:
    """`clips` show the ways in which the feet meet the ground."""
    skeleton, solver = anatomy.skeleton, LegSolver(anatomy)
    poses = np.concatenate([clip.poses[:: 1 + clip.frames // _MOST_FRAMES] for clip in clips])
    heights = anatomy.sole_points(skeleton.to_model(poses))[..., 2]
    hinges = solver.measure(skeleton.model_rest[solver.chain]).hinge
    limbs = [0, *(bone for leg in anatomy.legs for bone in (*leg.segments, leg.foot, *leg.toes, leg.target))]
    return Body(
        skeleton.names[anatomy.body],
        tuple(_leg(anatomy, foot, hinges[foot], _lowest(heights[:, foot])) for foot in range(len(FEET))),
        tuple(skeleton.names[bone] for bone in limbs),
        anatomy.hip_height,
        anatomy.body_length,
        anatomy.gravity,
    )


def _lowest(heights: Array) -> list[int]:
    """The vertices among `heights` `[frame, vertex]` whose lowest comes nearest to the lowest of all."""
    above = heights - heights.min(1, keepdims=True)
    gaps, chosen = np.full(len(above), np.inf), []
    for _ in range(_POINTS):
        chosen.append(int((np.minimum(above, gaps[:, None]) ** 2).sum(0).argmin()))
        gaps = np.minimum(gaps, above[:, chosen[-1]])
    return chosen


def _leg(anatomy: Anatomy, foot: int, hinge: Array, chosen: list[int]) -> Leg:
    leg, soles, names = anatomy.legs[foot], anatomy.soles, anatomy.skeleton.names
    points, shares, on_foot = soles.points[foot], toe_shares(anatomy)[foot], anatomy.skeleton.subtree(leg.foot)
    weights = {
        int(bone): ((soles.bones[foot] == bone) * soles.weights[foot]).sum(1) for bone in np.unique(soles.bones[foot])
    }
    weights = {bone: own for bone, own in weights.items() if max(own[chosen].max(), own @ shares) > _LEAST_WEIGHT}
    total = np.maximum(np.sum(list(weights.values()), axis=0), _LEAST_WEIGHT)
    parts, toe_total = [], sum(float(own @ shares) for own in weights.values())
    for bone, own in weights.items():
        weight = float(own @ shares)
        toe = (own * shares) @ points / weight if weight else points[0]
        parts.append(SolePart(names[bone], tuple((own / total)[chosen].tolist()), y_up(toe), weight / toe_total))
    on_leg = sum((own[chosen] for bone, own in weights.items() if not on_foot[bone]), np.zeros(_POINTS))
    last = len(leg.segments) - 1
    return Leg(
        FEET[foot],
        tuple(names[bone] for bone in (*leg.segments, leg.foot)),
        names[leg.target],
        min(last, 1) if leg.knee_forward or anatomy.is_sprawled else last,
        y_up(hinge),
        y_up(points[chosen]),
        tuple(parts),
        _REFITS * bool(on_leg.max() > _ON_THE_LEG),
        -float(points[:, 1].mean()),
        y_up((points[points[:, 1].argmax()] - shares @ points) * [1, 1, 0]),
    )
