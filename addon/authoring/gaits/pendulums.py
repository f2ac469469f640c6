"""Legs of one bone: each swings as a pendulum and rocks from heel to toe, with the body riding over it."""

import numpy as np

from ....runtime import quat, rigid
from ....runtime.arrays import Array
from ....runtime.feet.trunk import end_maximum
from ..posing.body import aimed, euler, raised, trunk_ends
from ..posing.feet import footing_of
from ..signals.smoothing import envelope
from . import steps
from .plan import Plan

_PASSES = 6
# The share of a stride over which the body's dips are rounded off.
_EASING = 0.05
# In hip heights: the height within which the sole's lowest vertices count as touching.
_TOUCHING = 0.004


def swing_pendulums(plan: Plan, local: Array, centres: Array) -> Array:
    """Local poses with the legs stepping round the toe positions `centres` `[foot, 2]`, and the targets on the feet."""
    anatomy, skeleton, footing = plan.anatomy, plan.anatomy.skeleton, footing_of(plan.anatomy)
    rest, soles = skeleton.model_rest, anatomy.soles.points - anatomy.skeleton.model_rest[anatomy.feet, None, 4:]
    legs = rest[anatomy.feet, 4:] - rest[anatomy.tops, 4:]
    paths = steps.toe_paths(plan, centres - footing.rest.toe[0] + rest[anatomy.feet, 4:6])
    ankles = np.dstack([paths, np.broadcast_to(rest[anatomy.feet, 6], paths.shape[:2])])
    yaw, is_down = euler(0.0, plan.foot_yaw), plan.timing.swing == 0
    # A foot bone that carries skin stays flat. One that was added turns with its leg.
    has_foot = ((anatomy.soles.bones == anatomy.feet[:, None, None]) * anatomy.soles.weights).any((1, 2))
    for _ in range(_PASSES):
        model = skeleton.to_model(local)
        swings = quat.multiply(quat.between(quat.rotate(yaw, legs), ankles - model[:, anatomy.tops, 4:]), yaw)
        turns = np.where(has_foot[:, None], yaw, swings)
        flat, tipped = (quat.rotate(turn[:, :, None], soles) for turn in (yaw, turns))
        # The edge of the sole that is lowest stays where it would be if the foot lay flat.
        touching = np.exp((tipped[..., 2].min(-1, keepdims=True) - tipped[..., 2]) / (_TOUCHING * plan.height))
        ankles[..., :2] = paths + ((flat - tipped)[..., :2] * touching[..., None]).sum(2) / touching.sum(2)[..., None]
        ankles[..., 2] = steps.heights(plan) - tipped[..., 2].min(-1)
        need = end_maximum(np.where(is_down, footing.shortfall(model, rigid.make(turns, ankles), 1.0), -np.inf))
        # An end that has no foot down keeps its height, and only a vaulting gait rises to straighten its legs.
        need = np.where(np.isinf(need), 0, need.clip(0) if plan.pattern.bounces else need)
        closed = np.concatenate([need, need[:1]]) - need.min(0)
        drop = envelope(closed, _EASING * len(need), loop=True)[:-1] + need.min(0)
        local = raised(anatomy, local, trunk_ends(anatomy, model), -drop)
    # The legs do not twist with the trunk.
    local = aimed(anatomy, local, anatomy.tops.tolist(), swings)
    targets = rigid.make(quat.multiply(turns, rest[anatomy.feet, :4]), ankles)
    return anatomy.with_targets(footing.solver.solve(local, targets))
