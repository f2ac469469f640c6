"""The path of each foot over the ground."""

import numpy as np

from ....runtime import quat
from ....runtime.anatomy import FORE, HIND
from ....runtime.arrays import FORWARD, LEFT, TINY, UP, Array, dot, length, normalize, smoothstep
from ..signals.cycles import spline
from .plan import ARC_POWER, Plan

# Room left between feet that pass each other, in foot widths.
_PASSING_ROOM = 1.15
# For each metre that a foot overreaches: how far it rises as the leg swings out on its arc, and how much farther out a
# stretch takes it. It rises to at most the last share of the leg's height.
_FLUNG_UP, _FLUNG_OUT, _HIGHEST_FLING = 0.75, 0.4, 0.62
_FLUNG_FOR = 0.55  # swings
# In hip heights: the height within which the lowest vertices of a sole count as touching.
_TOUCHING = 0.003


def toe_paths(plan: Plan, centres: Array) -> Array:
    """`[sample, foot, 2]` toe positions, for toes at `centres` at mid-stance."""
    seconds = plan.lag * plan.timing.duration
    turned = (centres[:, 0] + 1j * centres[:, 1]) * np.exp(-1j * plan.timing.turn_rate * seconds)
    early, late = _flings(plan) ** 2 * plan.overreach[:, None] * plan.height
    out = _FLUNG_OUT * np.hstack([late[:, FORE], -early[:, HIND]])[..., None] * normalize(plan.timing.velocity)
    return np.dstack([turned.real, turned.imag]) - seconds[..., None] * plan.timing.velocity + out


def heights(plan: Plan) -> Array:
    """`[sample, foot]` metres under each foot. It leaves the ground briskly and is set down with care."""
    swing = plan.timing.swing
    arc = np.sin(np.pi * swing ** np.array([0.95, 0.95, 0.85, 0.85])) ** ARC_POWER
    curves = [plan.recipe.curve("fore_step", swing[:, FORE]), plan.recipe.curve("hind_step", swing[:, HIND])]
    flung = _FLUNG_UP * (_flings(plan) * plan.overreach[:, None]).sum(0) * plan.height
    # The foot stays well under the top of its leg.
    room = np.maximum(_HIGHEST_FLING * plan.anatomy.skeleton.model_rest[plan.anatomy.tops, 6] - arc * plan.lift, TINY)
    return (arc * plan.lift + room * np.tanh(flung / room)) * np.maximum(1 + np.concatenate(curves, axis=1), 0.2)


def _flings(plan: Plan) -> Array:
    """`[2, sample, foot]` a hump early in each swing, and one late in it."""
    swing = plan.timing.swing
    return np.sin(np.pi * np.minimum(np.array([swing, (1 - swing) % 1]) / _FLUNG_FOR, 1)) ** 2


def creep(plan: Plan, soles: Array) -> Array:
    """`[sample, foot, 2]` how far the lowest skin of `soles` `[sample, foot, vertex, 3]` slides from mid-stance.

    It returns to the next landing's value in swing.
    """
    timing, after = plan.timing, np.roll(soles, -1, axis=0)
    seconds, heights = timing.duration / len(soles), np.maximum(soles[..., 2], after[..., 2])
    ground = timing.velocity + timing.turn_rate * soles[..., 1::-1] * [-1, 1]
    touching = np.exp((heights.min(-1, keepdims=True) - heights) / (_TOUCHING * plan.height))
    slides = (after - soles)[..., :2] + seconds * ground
    slides = (slides * touching[..., None]).sum(2) / touching.sum(2)[..., None]
    is_down = timing.swing == 0
    slides *= (is_down & np.roll(is_down, -1, axis=0))[..., None]
    slides -= slides.sum(0) * (plan.airborne / plan.airborne.sum(0))[..., None]
    slid = slides.cumsum(0) - slides
    return slid - (slid * is_down[..., None]).sum(0) / is_down.sum(0)[:, None]


def over_step(plan: Plan, stance_keys: list[tuple[float, float]], swing_keys: list[tuple[float, float]]) -> Array:
    """`[sample, foot]` a smooth curve through keys given as shares of each foot's stance and swing."""
    timing = plan.timing
    values = np.empty_like(timing.since_landing)
    for duty in set(timing.duty.tolist()):
        keys = [(at * duty, value) for at, value in stance_keys]
        keys += [(duty + at * (1 - duty), value) for at, value in swing_keys]
        values[:, timing.duty == duty] = spline(keys, timing.since_landing[:, timing.duty == duty])
    return values


def travel_directions(plan: Plan, points: Array) -> Array:
    """`[foot, 2]` the way that the body moves over each of `points`."""
    return normalize(plan.timing.velocity + plan.timing.turn_rate * points[:, ::-1] * [-1, 1])


def keep_apart(plan: Plan, centres: Array, aside: Array) -> Array:
    """Mid-stance toe positions `[foot, 2]`, moved into lanes of their own wherever two feet would meet.

    `aside` `[foot]` is how far the middle of each sole is to the left of its toe.
    """
    soles = plan.anatomy.soles.points
    width, foot_length = (np.ptp(soles[..., axis], axis=1).mean() for axis in (0, 1))
    to_middle = aside[:, None] * quat.rotate(quat.about(UP, np.repeat(plan.end_yaw, 2)), LEFT)[:, :2]
    centres = centres + to_middle
    along = travel_directions(plan, centres)

    for end, pair in enumerate((FORE, HIND)):
        facing = quat.about(UP, plan.end_yaw[end])
        left, forward = quat.rotate(facing, LEFT)[:2], quat.rotate(facing, FORWARD)[:2]
        travel = normalize(along[pair].sum(0))
        across = np.array([-travel[1], travel[0]])
        across *= 1 if dot(across, left + 0.1 * forward) >= 0 else -1
        room = _PASSING_ROOM * (width * abs(dot(across, left)) + foot_length * abs(dot(across, forward)))
        gap = -np.diff(toe_paths(plan, centres)[:, pair], axis=1)[:, 0]
        if np.abs(gap @ travel).min() < room or np.ptp(np.sign(gap @ travel)):
            centres[pair] += np.array([[0.5], [-0.5]]) * across * max(room - (gap @ across).mean(), 0)

    # Hind feet that reach the fore feet pass outside them.
    if plan.timing.turn_rate == 0 and abs(along[0, 0]) < 0.5:
        toes = toe_paths(plan, centres)
        nearest = (toes[:, HIND, 1] - toes[:, FORE, 1]).min()
        need = _PASSING_ROOM * width * smoothstep((2.5 * foot_length - nearest) / max(foot_length, TINY))
        side = np.array([1, -1])
        outside = (centres[HIND, 0] - centres[FORE, 0]) * side
        short = np.maximum(need - outside, 0) * (outside > -need)
        spare = np.maximum((length(centres[0] - centres[1]) - _PASSING_ROOM * width) / 2, 0)
        inward = np.minimum(short / 2, spare)
        centres[FORE, 0] -= side * inward
        centres[HIND, 0] += side * (short - inward)
    return centres - to_middle
