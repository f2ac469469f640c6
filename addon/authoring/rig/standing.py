"""Bring an animal that floats, rears, lies or is caught mid-stride to stand on four feet."""

import numpy as np

from ....runtime import quat, rigid
from ....runtime.anatomy import FORE, HIND, Anatomy
from ....runtime.arrays import LEFT, TINY, Array, length
from ....runtime.feet.legs import LegSolver
from ..posing.clearance import tail_clear

LEVEL = 0.005
"""Soles whose heights differ by less than this share of the body length stand on one ground."""

# Above this share of the body length, a difference is a pose and not a modeller's slip.
_POSED = 0.03
_MID_STRIDE = 0.2
# In hip heights: the farthest that a standing sole is ahead of the top of its leg, or behind.
_UNDER_THE_BODY = 0.3
_IN_THE_AIR = 0.08
# The room under a tail and a sprawler's belly, as a share of the animal's height.
_CLEAR = 0.075
_MIRROR = np.array([-1, 1, 1])
_OTHER_SIDE = [1, 0, 3, 2]
_PASSES = 12
# Shares of a leg's full length: a folded leg is shorter than the first, and is stood up to the second.
_FOLDED, _STANDING = 0.62, 0.88
# In the same unit: the room that a sprawler gets under its belly, and the most that it is raised for that.
_BELLY_ROOM, _MOST_PUSH_UP = 0.2, 0.45


def is_off_ground(anatomy: Anatomy) -> bool:
    """Whether a foot of the rest pose is in the air, and not just a little higher than the others."""
    return bool(np.ptp(anatomy.soles.points[..., 2].min(1)) > _IN_THE_AIR * anatomy.body_length)


def standing_pose(anatomy: Anatomy, is_posed: bool, height: float) -> Array | None:
    """A model pose `[bone, 7]` with every sole on z = 0, or None if the rest pose is one already.

    `is_posed` says that the rest was taken from a clip, so that feet which are out of step are squared up too.
    `height` is that of the whole animal. Nothing but its feet is left near the ground.
    """
    skeleton, clear = anatomy.skeleton, _CLEAR * height
    model = _on_four_feet(anatomy, is_posed, clear)
    local = skeleton.to_local(skeleton.model_rest.astype(np.float64) if model is None else model)[None]
    lifted = tail_clear(anatomy, local, clear)
    return model if lifted is local else skeleton.to_model(lifted)[0]


def _on_four_feet(anatomy: Anatomy, is_posed: bool, clear: float) -> Array | None:
    skeleton, size = anatomy.skeleton, anatomy.body_length
    model = skeleton.model_rest.astype(np.float64)
    heights = anatomy.soles.points[..., 2].min(1)
    ankles = model[anatomy.feet, 4:]
    stagger = np.abs(ankles - ankles[_OTHER_SIDE] * _MIRROR).max() / size
    must_square = stagger > (_POSED if is_posed or is_off_ground(anatomy) else _MID_STRIDE)
    solver = LegSolver(anatomy)
    rise = _rise_to_stand(anatomy, solver, model, clear)
    if np.abs(heights).max() < LEVEL * size and not must_square and not rise:
        return None

    feet = _squared_feet(anatomy, model, heights) if must_square else model[anatomy.feet]
    if is_posed and must_square and not anatomy.is_sprawled:
        # A frame of a run may have the feet gathered, or flung out.
        ahead = anatomy.soles.points[..., 1].mean(1) - model[anatomy.tops, 5]
        ahead = (ahead + ahead[_OTHER_SIDE]) / 2
        feet[:, 5] -= np.where(np.abs(ahead) > _UNDER_THE_BODY * anatomy.hip_height, ahead, 0)
    local = solver.solve(skeleton.to_local(model), feet)
    local = _levelled(anatomy, local, size)
    feet[:, 4:] = skeleton.to_model(local)[anatomy.feet, 4:]
    if rise and min(len(leg.segments) for leg in anatomy.legs) == 1:
        # A leg of one bone cannot push, so the body rises on it.
        model = skeleton.to_model(local)
        model[skeleton.subtree(anatomy.body) & ~np.any([skeleton.subtree(top) for top in anatomy.tops], 0), 6] += rise
        local = skeleton.to_local(model)
    elif rise:
        local[anatomy.body, 6] += rise
        feet[:, 4:] = _drawn_in(anatomy, solver, skeleton.to_model(local), feet[:, 4:])
    for _ in range(_PASSES):
        model = skeleton.to_model(solver.solve(local, feet))
        # A leg that cannot reach the ground brings the body down to it.
        local[anatomy.body, 6] -= max((model[anatomy.feet, 6] - feet[:, 6]).max(), 0)
        feet[:, 6] = model[anatomy.feet, 6] - _heights(anatomy, model)
    model = skeleton.to_model(solver.solve(local, feet))
    if must_square or is_off_ground(anatomy):
        model[1:, 5] -= anatomy.sole_points(model)[..., 1].mean()
    model[anatomy.targets] = model[anatomy.feet]
    return model


def _rise_to_stand(anatomy: Anatomy, solver: LegSolver, model: Array, clear: float) -> float:
    """Metres by which the body must rise, if its belly lies on the ground or all its legs are folded."""
    spans, legs = solver.span(model[solver.chain]), model[anatomy.tops, 4:] - model[anatomy.feet, 4:]
    if anatomy.is_sprawled:
        belly, room = anatomy.underside_points(model)[0][..., 2].min(), _BELLY_ROOM * spans.mean()
        is_down = belly < max(room / 2, clear)
        return float(min(max(room, clear) - belly, _MOST_PUSH_UP * spans.mean())) if is_down else 0.0
    return float((_STANDING * spans - legs[:, 2]).min()) if (length(legs) / spans).max() < _FOLDED else 0.0


def _drawn_in(anatomy: Anatomy, solver: LegSolver, model: Array, ankles: Array) -> Array:
    """`ankles` `[foot, 3]`, moved over the ground towards the tops of their legs until those need not stretch."""
    legs, reach = ankles - model[anatomy.tops, 4:], _STANDING * solver.span(model[solver.chain])
    share = np.sqrt(np.maximum(reach**2 - legs[:, 2] ** 2, 0)) / (length(legs[:, :2]) + TINY)
    return ankles - legs * (1, 1, 0) * (1 - np.minimum(share, 1))[:, None]


def _heights(anatomy: Anatomy, model: Array) -> Array:
    return anatomy.sole_points(model)[..., 2].min(1)


def _squared_feet(anatomy: Anatomy, model: Array, heights: Array) -> Array:
    """`[foot, 7]` each pair side by side, both lying as the lower of the two does."""
    feet = model[anatomy.feet]
    ankles = feet[:, 4:].copy()
    to_sole = anatomy.soles.points.mean(1) - ankles
    is_higher = heights > heights[_OTHER_SIDE]
    wanted = np.where(is_higher[:, None], to_sole[_OTHER_SIDE] * _MIRROR, to_sole)
    feet[:, :4] = quat.multiply(quat.between(to_sole, wanted), feet[:, :4])
    feet[:, 4:] = (ankles + ankles[_OTHER_SIDE] * _MIRROR) / 2
    feet[:, 6] = np.where(is_higher, ankles[_OTHER_SIDE, 2], ankles[:, 2])
    return feet


def _levelled(anatomy: Anatomy, local: Array, size: float) -> Array:
    """`local` with the body pitched until fore and hind feet are level, and lowered onto the ground."""
    model = anatomy.skeleton.to_model(local)
    heights = _heights(anatomy, model)
    rise = heights[FORE].min() - heights[HIND].min()
    ankles = model[anatomy.feet, 4:]
    span = ankles[FORE].mean(0) - ankles[HIND].mean(0)
    # Feet keep their own tilt, so it is the ankles that the pitch has to bring level.
    wanted = np.arcsin(np.clip((span[2] - rise) / np.hypot(span[1], span[2]), -1, 1))
    angle = np.arctan2(span[2], -span[1]) - wanted if abs(rise) > LEVEL * size else 0.0
    turn = quat.about(LEFT, angle)
    pivot = ankles[HIND].mean(0)
    shift = pivot - quat.rotate(turn, pivot) - (0, 0, heights[HIND].min())
    local = local.copy()
    local[anatomy.body] = rigid.compose(rigid.make(turn, shift), local[anatomy.body])
    return local
