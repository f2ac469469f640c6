"""What the joints of a leg do of their own accord, before it is solved to its foot. All take and give local poses."""

import numpy as np

from ....runtime import quat
from ....runtime.anatomy import FORE
from ....runtime.arrays import UP, Array, dot, length, normalize
from ..posing.body import pitch_bone, shank_of, shift_leg
from . import steps
from .plan import Plan

# Hip heights that a shoulder joint rises on the chest at mid-stance, for each of fore-aft travel.
_SHOULDER_RISE = 0.2
# The blade slopes forward from its top, so the shoulder joint climbs as it goes forward.
_SHOULDER_SLOPE = 0.45
# With no blade to slide, the top of the leg itself moves, and the skin bears less of that.
_BLADELESS_TRAVEL = 0.7
_MOST_SHRUG = 0.16  # hip heights


def slide_shoulders(plan: Plan, local: Array, model: Array) -> Array:
    """Each shoulder joint travels with its foot. The blade swings as far as that allows, and slides the rest."""
    anatomy, skeleton, timing = plan.anatomy, plan.anatomy.skeleton, plan.timing
    lag = plan.lag[:, FORE]
    travel = plan.pattern.shoulder_travel * plan.height
    chest_forward = np.array([np.sin(plan.end_yaw[0]), -np.cos(plan.end_yaw[0]), 0])
    ahead = -lag / np.ptp(lag, axis=0) * dot(normalize(timing.velocity), chest_forward[:2])
    load = steps.over_step(plan, [(0.05, -1), (0.5, 1), (0.95, -1)], [(0.5, -0.6)])[:, FORE]
    moves = travel * (ahead[..., None] * (chest_forward + _SHOULDER_SLOPE * UP) + _SHOULDER_RISE * load[..., None] * UP)

    local = local.copy()
    for leg, model_move in zip(anatomy.legs[FORE], moves.swapaxes(0, 1), strict=True):
        top = leg.segments[0]
        bone = top if leg.girdle is None else leg.girdle
        to_parent = quat.inverse(model[:, skeleton.parents[bone], :4])
        move = quat.rotate(to_parent, model_move)
        if leg.girdle is None:
            local[:, top, 4:] += _BLADELESS_TRAVEL * move
            continue
        blade = quat.rotate(local[:, bone, :4], local[:, top, 4:])
        # A stub of a blade would spin, so it is taken to be at least twice as long as its travel.
        lever = normalize(blade) * np.maximum(length(blade), 2 * travel)[:, None]
        swing = quat.between(lever, lever + move)
        local[:, bone, :4] = quat.multiply(swing, local[:, bone, :4])
        local[:, bone, 4:] += blade + move - quat.rotate(swing, blade)
    return local


def prop_on_wrists(plan: Plan, local: Array, room: Array) -> Array:
    """A foreleg whose only joint is the wrist would buckle under load, so its shoulder rides up instead."""
    skeleton, most = plan.anatomy.skeleton, _MOST_SHRUG * plan.height
    for foot, leg in enumerate(plan.anatomy.legs[FORE]):
        if leg.knee_forward and len(leg.segments) == 2:
            rise = np.hypot(room[:, foot].clip(0), 0.1 * most) - 0.1 * most
            shift_leg(skeleton, local, skeleton.to_model(local), leg, np.outer(most * np.tanh(rise / most), UP))
    return local


def fold_wrists_and_hocks(plan: Plan, local: Array) -> Array:
    """Wrists fold in swing and hind cannons trail, both starting as the heel lifts."""
    wrist = plan.folding * steps.over_step(plan, [(0, 0), (0.75, 0), (1, 0.1)], [(0.42, 1), (0.66, 0.68), (0.97, 0)])
    # A leg that is flung out ahead is straight.
    wrist = wrist * (1 - plan.opened)
    hock = plan.folding * steps.over_step(plan, [(0, 0), (0.5, 0), (1, 0.5)], [(0.25, 1), (0.8, 0)])
    skeleton, local = plan.anatomy.skeleton, local.copy()
    for foot, leg in enumerate(plan.anatomy.legs):
        fore = foot < 2
        shank = shank_of(leg, fore)
        if shank is not None and (fore or leg.knee_forward):
            angle = np.radians(plan.pattern.wrist_fold * wrist if fore else plan.pattern.hock_lag * hock)[:, foot]
            pitch_bone(skeleton, local, shank, angle)
            if fore:
                # The joint above closes as much, or the solver would take the leg to be bent the other way.
                pitch_bone(skeleton, local, skeleton.parents[shank], -angle)
    return local


def bend_toes(plan: Plan, local: Array, roll: Array) -> Array:
    """Toes stay on the ground as the heel lifts, then flick back and open again."""
    legs = plan.recipe.species.legs
    pressed = steps.over_step(plan, [(0, 0), (0.5, 1), (0.85, 1), (1, 0.6)], [(0.2, 0), (0.9, 0)])
    curled = plan.folding * steps.over_step(plan, [(0, 0), (1, 0)], [(0.35, 1), (0.85, 0)])
    angle = np.radians(0.4 * legs.curl) * curled - legs.flat_toes * pressed * np.maximum(roll, 0)
    local = local.copy()
    for foot, leg in enumerate(plan.anatomy.legs):
        if leg.toes:
            pitch_bone(plan.anatomy.skeleton, local, leg.toes[0], angle[:, foot])
    return local


def straighten_cannons(plan: Plan, local: Array, tilt: Array) -> Array:
    """A hoofed animal's hind cannon stays nearer the line of its leg; `tilt` `[sample, foot]` is how far it left."""
    local = local.copy()
    for foot in (2, 3):
        leg = plan.anatomy.legs[foot]
        if leg.knee_forward and (shank := shank_of(leg, fore=False)) is not None:
            angle = plan.recipe.species.legs.upright * tilt[:, foot]
            pitch_bone(plan.anatomy.skeleton, local, shank, angle)
    return local
