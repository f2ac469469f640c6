"""The legs: where the feet go and how they roll, and the body brought down until all of that is in reach."""

from dataclasses import replace

import numpy as np

from ....runtime import quat
from ....runtime.arrays import TINY, UP, Array, dot
from ....runtime.feet.trunk import end_maximum, shortfall
from ....runtime.plane import flat
from ..posing.body import euler, raised, shank_of, trunk_ends
from ..posing.feet import Footing, Prints, footing_of
from . import steps
from .joints import bend_toes, fold_wrists_and_hocks, prop_on_wrists, slide_shoulders, straighten_cannons
from .pendulums import swing_pendulums
from .plan import Plan
from .timing import sprawled_lanes

# How far the middle of a stance may move from where the foot rests, in hip heights.
_CENTRE_SHIFTS = np.linspace(-0.3, 0.3, 61)
_FARTHEST_AHEAD = 0.25
# A long foot rolls only until its heel has come this many hip heights, or it would fold the leg flat.
_LONGEST_HEEL_ARC = 0.62
_CENTRE_PULL = np.array([2.0, 1.0])
# When one end of the trunk must come down, the other follows this far.
_LEVELLING = 0.5
_SWING_SOFTNESS, _SPRAWLED_SOFTNESS = 0.05, 0.12
_LEAST_CREEP = 0.005  # strides
_BELLY_ROOM = 0.06  # hip heights
# How far out a sprawled foot swings, for each metre that it lifts.
_SWING_ARC = 0.8
_POINTED = np.radians(50)
_TIGHTEST_STEP = np.radians(145)
# The share of a swing, at each end, in which the body rather than the foot must make up for a short leg.
_NEAR_THE_GROUND = 0.045


def pose_legs(plan: Plan, local: Array) -> Array:
    """Local poses with the legs stepping under a posed trunk, and the IK targets on the feet."""
    anatomy, skeleton = plan.anatomy, plan.anatomy.skeleton
    footing, roll = footing_of(anatomy), _roll(plan)
    limit = footing.extension_limit(plan.recipe.species.legs.extension)

    # The trunk's own ends, before the shoulders slide on it.
    model = skeleton.to_model(local)
    ends = trunk_ends(anatomy, model)
    if anatomy.is_sprawled:
        return _sprawl(plan, footing, bend_toes(plan, local, roll), ends, roll)
    if any(len(leg.segments) == 1 for leg in anatomy.legs):
        return swing_pendulums(plan, local, _rest_centres(plan, footing, ends, max(plan.recipe.stance_width, 1)))
    local = bend_toes(plan, fold_wrists_and_hocks(plan, slide_shoulders(plan, local, model)), roll)
    model = skeleton.to_model(local)
    centres, ankles = _placed(plan, footing, model, ends, roll)

    room = -footing.shortfall(model, ankles, limit)
    drop = np.maximum(_drop(plan, room, _rise_to_tuck(footing, model, ankles)), _deepest_drop(plan, model))
    local = raised(anatomy, local, ends, np.tile(drop, (len(local), 1)))
    local = prop_on_wrists(plan, local, (room - np.repeat(drop, 2)) * (1 - plan.airborne) ** 2)
    model = skeleton.to_model(local)

    # In the air a foot hangs from its leg, so it takes the pitch that the leg has with the foot roughly in place.
    joints = footing.solver.solve_joints(model[:, footing.solver.chain], ankles, _SWING_SOFTNESS)
    leg_pitch, shank_pitch = _pitches(plan, footing, joints)
    prints = _prints(plan, footing, centres, _hanging(plan, roll, shank_pitch))
    if plan.recipe.species.legs.upright:
        local = straighten_cannons(plan, local, _soft_positive((leg_pitch - shank_pitch) * (1 - plan.airborne)))
        model = skeleton.to_model(local)

    # A folded leg is shorter. Its foot rises to suit, or else the elbow would have to straighten.
    relaxed = limit + plan.airborne * (1 - plan.opened) * np.minimum(footing.rest_extension - 0.02 - limit, 0)
    rise = _arc_over(plan, footing.shortfall(model, footing.ankles(model, prints), relaxed))
    prints = replace(prints, height=prints.height + rise)
    return _planted(plan, footing, local, prints, model)


def _planted(plan: Plan, footing: Footing, local: Array, prints: Prints, model: Array | None = None) -> Array:
    """Local poses with the feet at `prints`, and the skin that touches the ground standing still on it.

    A sole that is weighted partly to the shin warps as the leg swings, so that holding its toe is not enough.
    """
    softness = (_SPRAWLED_SOFTNESS if plan.anatomy.is_sprawled else _SWING_SOFTNESS) * plan.airborne**0.5
    planted = footing.plant(local, prints, softness, model)
    creep = steps.creep(plan, plan.anatomy.sole_points(plan.anatomy.skeleton.to_model(planted)))
    if np.abs(creep).max() < _LEAST_CREEP * plan.timing.stride:
        return planted
    return footing.plant(local, replace(prints, toe=prints.toe - creep), softness, model)


def _sprawl(plan: Plan, footing: Footing, local: Array, ends: Array, roll: Array) -> Array:
    """Each upper limb sweeps round about the vertical, and the foot swings forward in an arc outside its track."""
    anatomy, skeleton = plan.anatomy, plan.anatomy.skeleton
    rest, side = skeleton.model_rest, np.array([1, -1, 1, -1])
    # The ankle passes its hip or shoulder at mid-stance, wherever it was modelled.
    offsets = np.column_stack([sprawled_lanes(anatomy, plan.pattern), rest[anatomy.tops, 5]]) - rest[anatomy.feet, 4:6]
    offsets += footing.rest.toe[0] - np.repeat(trunk_ends(anatomy, rest)[:, :2], 2, axis=0)
    centres = _under(plan, ends, offsets)
    prints = _prints(plan, footing, centres, roll)
    prints.toe[..., 0] += side * plan.airborne * _SWING_ARC * plan.lift
    model = skeleton.to_model(local)
    ankles = footing.ankles(model, prints)
    need = footing.shortfall(model, ankles, footing.extension_limit(plan.recipe.species.legs.extension)) * _low(plan)
    drop = np.maximum(-end_maximum(need.max(0)).clip(0), _deepest_drop(plan, model))
    local = raised(anatomy, local, ends, np.tile(drop, (len(local), 1)))
    model = skeleton.to_model(local)
    posed, wanted = (flat(feet[..., 4:] - model[:, anatomy.tops, 4:]) for feet in (model[:, anatomy.feet], ankles))
    swept = quat.multiply(quat.about(UP, np.angle(wanted * posed.conj())), model[:, anatomy.tops, :4])
    local[:, anatomy.tops, :4] = quat.multiply(quat.inverse(model[:, skeleton.parents[anatomy.tops], :4]), swept)
    return _planted(plan, footing, local, prints)


def _deepest_drop(plan: Plan, model: Array) -> float:
    """The least rise, mostly well below nothing, at which the belly still clears the ground."""
    belly = plan.anatomy.underside_points(model)[0][..., 2].min()
    return float(min(_BELLY_ROOM * plan.height - belly, 0))


def _placed(plan: Plan, footing: Footing, model: Array, ends: Array, roll: Array) -> tuple[Array, Array]:
    """`[foot, 2]` where each toe is at mid-stance, and `[sample, foot, 7]` the ankles for that."""
    resting = _rest_centres(plan, footing, ends, plan.pattern.track)
    ankles = footing.ankles(model, _prints(plan, footing, resting, roll))
    # The skin that a foot rolls over may lie well to one side of it.
    aside = plan.anatomy.soles.points[..., 0].mean(1) - footing.rest.toe[0, :, 0]
    centres = steps.keep_apart(plan, _balanced(plan, footing, model, ankles, resting), aside)
    ankles[..., 4:6] += steps.toe_paths(plan, centres) - steps.toe_paths(plan, resting)
    return centres, ankles


def _drop(plan: Plan, room: Array, to_tuck: Array) -> Array:
    """`[2]` how far each end of the trunk rises, mostly by less than nothing. One steady amount keeps the bob."""
    spare = np.where(_low(plan), room, np.inf).min(0).reshape(2, 2).min(1)
    drop = np.minimum(spare, 0)
    drop = np.minimum(drop, _LEVELLING * drop[::-1])
    return np.maximum(drop, np.minimum(to_tuck, spare))


def _rise_to_tuck(footing: Footing, model: Array, ankles: Array) -> Array:
    """`[2]` how far each end must rise for its feet to pass under it. Legs that rest folded can fold no more."""
    _, shortest = footing.solver.span_at(model[:, footing.solver.chain], _TIGHTEST_STEP)
    apart = model[:, footing.anatomy.tops, 4:] - ankles[..., 4:]
    squared = shortest**2 - dot(apart[..., :2], apart[..., :2])
    return np.where(squared > 0, np.sqrt(squared.clip(0)) - apart[..., 2], -np.inf).max(0).reshape(2, 2).max(1)


def _hanging(plan: Plan, roll: Array, shank_pitch: Array) -> Array:
    """`[sample, foot]` each foot's pitch: its `roll` on the ground, and curled back from its shank in the air."""
    share = plan.folding * steps.over_step(plan, [(0, 0), (1, 0)], [(0.28, 1), (0.55, 0.85), (0.95, 0)])
    curl = np.radians(plan.recipe.species.legs.curl) * min(1, plan.pattern.wrist_fold / 60)
    hanging = roll + share * (_soft_positive(shank_pitch + curl - roll / 2) - roll / 2)
    # A paw that reaches out points along its leg, until it comes down to land.
    pointing = plan.opened * (1, 1, 0, 0) * steps.over_step(plan, [(0, 0), (1, 0)], [(0.3, 1), (0.72, 1), (0.97, 0)])
    return hanging + pointing * (shank_pitch + _POINTED - hanging)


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


def _roll(plan: Plan) -> Array:
    """`[sample, foot]` radians that each heel is up: flat under load, then over the toe and back."""
    roll, strike = plan.pattern.toe_roll, plan.recipe.species.legs.heel_strike * (plan.timing.velocity[1] < 0)
    stance = [(0, -strike), (0.2, 0), (0.55, 0), (1, roll)]
    return plan.folding * np.radians(steps.over_step(plan, stance, [(0.25, 1.45 * roll), (0.92, -strike)]))


def _prints(plan: Plan, footing: Footing, centres: Array, pitch: Array) -> Prints:
    toes, yaw = steps.toe_paths(plan, centres), plan.foot_yaw
    heel = plan.anatomy.soles.points[..., 1].max(1) - footing.rest.toe[0, :, 1]
    pitch = pitch / (1 + (pitch * heel / (_LONGEST_HEEL_ARC * plan.height)) ** 4) ** 0.25
    # With the toe up it is the heel that stays put, and the toe that comes back a little.
    back = heel * (1 - np.cos(np.minimum(pitch, 0)))
    toes = toes + back[..., None] * np.dstack([-np.sin(yaw), np.cos(yaw)])
    heights = steps.heights(plan)
    return Prints(toes, heights, quat.multiply(euler(pitch, yaw), footing.rest.rotation), blur=0.25 * heights)


def _rest_centres(plan: Plan, footing: Footing, ends: Array, track: float) -> Array:
    """`[foot, 2]` where each toe stands under the trunk's posed `ends`, at `track` times its width at rest."""
    anatomy = plan.anatomy
    rest_ends = np.repeat(trunk_ends(anatomy, anatomy.skeleton.model_rest), 2, axis=0)
    offsets = (footing.rest.toe[0] - rest_ends[:, :2]) * [track, 1]
    offsets[:, 1] = np.maximum(offsets[:, 1], -_FARTHEST_AHEAD * plan.height)
    return _under(plan, ends, offsets)


def _under(plan: Plan, ends: Array, offsets: Array) -> Array:
    """`[foot, 2]` the points at `offsets` from the mean place of each foot's end of the trunk, as that end faces."""
    turned = quat.rotate(quat.about(UP, np.repeat(plan.end_yaw, 2)), np.pad(offsets, [(0, 0), (0, 1)]))
    return (np.repeat(ends.mean(0), 2, axis=0) + turned)[:, :2]


def _balanced(plan: Plan, footing: Footing, model: Array, ankles: Array, centres: Array) -> Array:
    """`centres`, slid along the way of travel so that landing and lift-off need about the same reach."""
    along = steps.travel_directions(plan, centres)
    shifts = _CENTRE_SHIFTS[:, None, None] * plan.height * along
    samples, feet = np.nonzero(_low(plan))
    tried = ankles[samples, feet, 4:] + np.pad(shifts, [(0, 0), (0, 0), (0, 1)])[:, feet]
    spare = -shortfall(tried - model[samples, plan.anatomy.tops[feet], 4:], footing.span(model)[samples, feet])
    spare = np.column_stack([spare[:, feet // 2 == end].min(1) for end in range(2)])
    # Short steps are in reach anywhere, and stay where the animal stands.
    best = (spare / plan.height - _CENTRE_PULL * _CENTRE_SHIFTS[:, None] ** 2).argmax(0)
    return centres + shifts[np.repeat(best, 2), np.arange(4)]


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
    return pitch(np.zeros(4, int)), pitch(last) + np.radians(plan.pattern.wrist_fold) * wrist * (
        1 - plan.opened
    ) * handed
