"""The legs: shoulder blades slide, wrists fold, feet roll, and the body comes down until all of it is in reach."""

from dataclasses import replace

import numpy as np

from ....runtime import quat
from ....runtime.anatomy import FORE
from ....runtime.arrays import TINY, UP, Array, dot, length, normalize
from ..tools.footing import Footing, Prints, headroom
from ..tools.posing import euler, pitch_bone, raised, shank_of, trunk_ends
from . import steps
from .plan import Plan

# Hip heights that a shoulder joint rises on the chest at mid-stance, for each of fore-aft travel.
_SHOULDER_RISE = 0.2
# The blade slopes forward from its top, so the shoulder joint climbs as it goes forward.
_SHOULDER_SLOPE = 0.45
# With no blade to slide, the top of the leg itself moves, and the skin bears less of that.
_BLADELESS_TRAVEL = 0.7
# How far the middle of a stance may move from where the foot rests, in hip heights.
_CENTRE_SHIFTS = np.linspace(-0.3, 0.3, 61)
_FARTHEST_AHEAD = 0.25
# A long foot rolls only until its heel has come this many hip heights, or it would fold the leg flat.
_LONGEST_HEEL_ARC = 0.62
_CENTRE_PULL = np.array([2.0, 1.0])
# When one end of the trunk must come down, the other follows this far.
_LEVELLING = 0.5
_MOST_SHRUG = 0.16  # hip heights
_SWING_SOFTNESS = 0.05
_TIGHTEST_STEP = np.radians(145)
# The share of a swing, at each end, in which the body rather than the foot must make up for a short leg.
_NEAR_THE_GROUND = 0.045


def pose_legs(plan: Plan, local: Array) -> Array:
    """Local poses with the legs stepping under a posed trunk, and the IK targets on the feet."""
    anatomy, skeleton = plan.anatomy, plan.anatomy.skeleton
    footing = Footing(anatomy)
    airborne = np.sin(np.pi * plan.timing.swing) ** 2
    limit = footing.extension_limit(plan.recipe.species.legs.extension)
    roll = _roll(plan)

    # The trunk's own ends, before the shoulders slide on it.
    ends = trunk_ends(anatomy, skeleton.to_model(local))
    centres = _rest_centres(plan, footing, ends)
    local = _bend_toes(plan, _fold(plan, _slide_shoulders(plan, local)), roll)
    model = skeleton.to_model(local)
    centres = _balanced(plan, footing, model, _prints(plan, footing, centres, roll), centres)
    # The skin that a foot rolls over may lie well to one side of it.
    aside = anatomy.soles.points[..., 0].mean(1) - footing.rest.toe[0, :, 0]
    centres = steps.keep_apart(plan, centres, aside)
    prints = _prints(plan, footing, centres, roll)

    # One steady drop for each end keeps the bob as it was planned.
    room = _headroom(footing, model, prints, limit)
    spare = np.where(_low(plan), room, np.inf).min(0)
    spare = spare.reshape(2, 2).min(1)
    drop = np.minimum(spare, 0)
    drop = np.minimum(drop, _LEVELLING * drop[::-1])
    drop = np.maximum(drop, np.minimum(_rise_to_tuck(footing, model, prints), spare))
    local = raised(anatomy, local, ends, np.tile(drop, (len(local), 1)))
    local = _prop_on_wrists(plan, local, (room - np.repeat(drop, 2)) * (1 - airborne) ** 2)
    model = skeleton.to_model(local)

    # In the air a foot hangs from its leg, so it takes the pitch that the leg has with the foot roughly in place.
    joints = footing.solver.solve_joints(model[:, footing.solver.chain], footing.ankles(model, prints), _SWING_SOFTNESS)
    leg_pitch, shank_pitch = _pitches(plan, footing, joints)
    hanging = plan.folding * steps.over_step(plan, [(0, 0), (1, 0)], [(0.28, 1), (0.55, 0.85), (0.95, 0)])
    curl = np.radians(plan.recipe.species.legs.curl) * min(1, plan.pattern.wrist_fold / 60)
    curled = _soft_positive(shank_pitch + curl - roll / 2) + roll / 2
    pitched = _prints(plan, footing, centres, roll + hanging * (curled - roll))
    local = _straighten_cannons(plan, local, (leg_pitch - shank_pitch) * (1 - airborne))
    model = skeleton.to_model(local)

    # A folded leg is shorter. Its foot rises to suit, or else the elbow would have to straighten.
    relaxed = limit + airborne * np.minimum(footing.rest_extension - 0.02 - limit, 0)
    rise = _arc_over(plan, -_headroom(footing, model, pitched, relaxed))
    return footing.plant(local, replace(pitched, height=pitched.height + rise), _SWING_SOFTNESS * airborne**0.5)


def _rise_to_tuck(footing: Footing, model: Array, prints: Prints) -> Array:
    """`[2]` how far each end must rise for its feet to pass under it. Legs that rest folded can fold no more."""
    _, shortest = footing.solver.span_at(model[:, footing.solver.chain], _TIGHTEST_STEP)
    apart = model[:, footing.anatomy.tops, 4:] - footing.ankles(model, prints)[..., 4:]
    squared = shortest**2 - dot(apart[..., :2], apart[..., :2])
    return np.where(squared > 0, np.sqrt(squared.clip(0)) - apart[..., 2], -np.inf).max(0).reshape(2, 2).max(1)


def _arc_over(plan: Plan, needed: Array) -> Array:
    """`[sample, foot]` the least of two smooth humps, early and late in swing, that about covers `needed`."""
    swing = plan.timing.swing
    arc = np.zeros_like(needed)
    for near in (swing, (1 - swing) % 1):
        hump = near**1.5 * (1 - near) ** 4
        inside = (near > _NEAR_THE_GROUND) & (near <= 0.5)
        arc = arc + hump * np.where(inside, (needed - arc) / np.maximum(hump, TINY), 0).max(0, initial=0)
    return arc


def _soft_positive(angle: Array) -> Array:
    return 0.1 * np.logaddexp(0, angle / 0.1)


def _low(plan: Plan) -> Array:
    """`[sample, foot]` whether each foot is down or nearly so."""
    return np.abs(plan.timing.swing - 0.5) >= 0.5 - _NEAR_THE_GROUND


def _headroom(footing: Footing, model: Array, prints: Prints, extension: Array) -> Array:
    tops = model[:, footing.anatomy.tops, 4:]
    return headroom(tops, footing.ankles(model, prints)[..., 4:], footing.span(model) * extension)


def _roll(plan: Plan) -> Array:
    """`[sample, foot]` radians that each heel is up: flat under load, then over the toe and back."""
    roll, strike = plan.pattern.toe_roll, plan.recipe.species.legs.heel_strike * (plan.timing.velocity[1] < 0)
    stance = [(0, -strike), (0.2, 0), (0.55, 0), (1, roll)]
    return plan.folding * np.radians(steps.over_step(plan, stance, [(0.25, 1.45 * roll), (0.92, -strike)]))


def _prints(plan: Plan, footing: Footing, centres: Array, pitch: Array) -> Prints:
    toes, yaw = steps.toe_paths(plan, centres)
    heel = plan.anatomy.soles.points[..., 1].max(1) - footing.rest.toe[0, :, 1]
    pitch = pitch / (1 + (pitch * heel / (_LONGEST_HEEL_ARC * plan.height)) ** 4) ** 0.25
    # With the toe up it is the heel that stays put, and the toe that comes back a little.
    back = heel * (1 - np.cos(np.minimum(pitch, 0)))
    toes = toes + back[..., None] * np.dstack([-np.sin(yaw), np.cos(yaw)])
    heights = steps.heights(plan)
    return Prints(toes, heights, quat.multiply(euler(pitch, yaw), footing.rest.rotation), blur=0.25 * heights)


def _rest_centres(plan: Plan, footing: Footing, ends: Array) -> Array:
    """`[foot, 2]` where each toe stands under the trunk's posed `ends`, at the gait's track width."""
    anatomy = plan.anatomy
    rest_ends = np.repeat(trunk_ends(anatomy, anatomy.skeleton.model_rest), 2, axis=0)
    offsets = (np.pad(footing.rest.toe[0], [(0, 0), (0, 1)]) - rest_ends) * [plan.pattern.track, 1, 0]
    offsets[:, 1] = np.maximum(offsets[:, 1], -_FARTHEST_AHEAD * plan.height)
    ends = np.repeat(ends.mean(0), 2, axis=0)
    return (ends + quat.rotate(quat.about(UP, np.repeat(plan.end_yaw, 2)), offsets))[:, :2]


def _balanced(plan: Plan, footing: Footing, model: Array, prints: Prints, centres: Array) -> Array:
    """`centres`, slid along the way of travel so that landing and lift-off need about the same reach."""
    along = steps.travel_directions(plan, centres)
    shifts = _CENTRE_SHIFTS[:, None, None] * plan.height * along
    ankles = footing.ankles(model, prints)[..., 4:] + np.pad(shifts, [(0, 0), (0, 0), (0, 1)])[:, None]
    spare = headroom(model[:, plan.anatomy.tops, 4:], ankles, footing.span(model))
    spare = np.where(_low(plan), spare, np.inf).min(1).reshape(-1, 2, 2).min(2)
    # Short steps are in reach anywhere, and stay where the animal stands.
    best = (spare / plan.height - _CENTRE_PULL * _CENTRE_SHIFTS[:, None] ** 2).argmax(0)
    return centres + shifts[np.repeat(best, 2), np.arange(4)]


def _slide_shoulders(plan: Plan, local: Array) -> Array:
    """Each shoulder joint travels with its foot. The blade swings as far as that allows, and slides the rest."""
    anatomy, skeleton, timing = plan.anatomy, plan.anatomy.skeleton, plan.timing
    model = skeleton.to_model(local)
    lag = steps.lag(plan)[:, FORE]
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


def _prop_on_wrists(plan: Plan, local: Array, room: Array) -> Array:
    """A foreleg whose only joint is the wrist would buckle under load, so its shoulder rides up instead."""
    skeleton, most = plan.anatomy.skeleton, _MOST_SHRUG * plan.height
    for foot, leg in enumerate(plan.anatomy.legs[FORE]):
        if leg.knee_forward and len(leg.segments) == 2:
            bone = leg.segments[0] if leg.girdle is None else leg.girdle
            up = quat.rotate(quat.inverse(skeleton.to_model(local)[:, skeleton.parents[bone], :4]), UP)
            rise = np.hypot(room[:, foot].clip(0), 0.1 * most) - 0.1 * most
            local[:, bone, 4:] += up * most * np.tanh(rise / most)[:, None]
    return local


def _fold(plan: Plan, local: Array) -> Array:
    """Wrists fold in swing and hind cannons trail, both starting as the heel lifts."""
    wrist = plan.folding * steps.over_step(plan, [(0, 0), (0.75, 0), (1, 0.1)], [(0.42, 1), (0.66, 0.68), (0.97, 0)])
    hock = plan.folding * steps.over_step(plan, [(0, 0), (0.5, 0), (1, 0.5)], [(0.25, 1), (0.8, 0)])
    local = local.copy()
    for foot, leg in enumerate(plan.anatomy.legs):
        fore = foot < 2
        shank = shank_of(leg, fore)
        if shank is not None and (fore or leg.knee_forward):
            degrees = plan.pattern.wrist_fold * wrist if fore else plan.pattern.hock_lag * hock
            pitch_bone(plan.anatomy.skeleton, local, shank, np.radians(degrees[:, foot]))
            # The joint above closes as much, or the solver would take the leg to be bent the other way.
            pitch_bone(
                plan.anatomy.skeleton, local, plan.anatomy.skeleton.parents[shank], -np.radians(degrees[:, foot]) * fore
            )
    return local


def _bend_toes(plan: Plan, local: Array, roll: Array) -> Array:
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


def _straighten_cannons(plan: Plan, local: Array, tilt: Array) -> Array:
    """A hoofed animal's hind cannon stays nearer the line of its leg; `tilt` `[sample, foot]` is how far it left."""
    local = local.copy()
    for foot in (2, 3):
        leg = plan.anatomy.legs[foot]
        if leg.knee_forward and (shank := shank_of(leg, fore=False)) is not None:
            angle = plan.recipe.species.legs.upright * _soft_positive(tilt[:, foot])
            pitch_bone(plan.anatomy.skeleton, local, shank, angle)
    return local


def _pitches(plan: Plan, footing: Footing, joints: Array) -> tuple[Array, Array]:
    """`[sample, foot]` radians that each whole leg, and the part below its wrist or hock, is swung back from rest."""
    rest = plan.anatomy.skeleton.model_rest[footing.solver.chain]
    yaw = np.repeat(plan.end_yaw, 2)
    feet = np.arange(4)
    # A long flat hind foot takes after the whole leg, since its shin swings far as the knee folds.
    flat_footed = [
        foot >= 2 and leg.knee_forward and len(leg.segments) == 2 for foot, leg in enumerate(plan.anatomy.legs)
    ]
    last = np.where(flat_footed, 0, [len(leg.segments) - 1 for leg in plan.anatomy.legs])

    def pitch(start: Array) -> Array:
        now, then = (pose[..., feet, -1, 4:] - pose[..., feet, start, 4:] for pose in (joints, rest))
        back = now[..., 1] * np.cos(yaw) - now[..., 0] * np.sin(yaw)
        return np.arctan2(back, -now[..., 2]) - np.arctan2(then[..., 1], -then[..., 2])

    # A foreleg with no segment below its wrist folds at the foot.
    handed = [foot < 2 and shank_of(leg, fore=True) is None for foot, leg in enumerate(plan.anatomy.legs)]
    wrist = steps.over_step(plan, [(0, 0), (1, 0)], [(0.38, 1), (0.94, 0)])
    return pitch(np.zeros(4, int)), pitch(last) + np.radians(plan.pattern.wrist_fold) * wrist * handed
