"""The trunk: hips and shoulders each ride on their own pair of legs, and the spine bends between them."""

import numpy as np

from ....runtime import quat
from ....runtime.anatomy import FORE, HIND
from ....runtime.arrays import TINY, Array, length, smoothstep
from ..posing.body import aimed, along_spine, at_rest, euler, raised, trunk_ends
from ..signals.cycles import integrate_twice, wave
from .plan import Plan

# Phases after a foot lands.
_LOWEST_IN_A_VAULT = 0.06
_HIP_MOST_ROLLED = 0.1
_BACK_ROUNDEST = -0.1
# The share of a stride for which a leap rises before its feet leave the ground, and sinks after they land.
_LEAP_OVERLAP = 0.2
# In hip heights: how far an end of the trunk is hitched up over a sore foot.
_HITCH = np.array([0.025, 0.04])
# Radians for each hip height of `gather`: a back rounds much farther than it hollows.
_GATHERED_ARCH = 0.7
# The chest rolls less than the pelvis, since the shoulder blades slide.
_END_SWING = np.array([0.35, 1.0])


def pose_trunk(plan: Plan) -> Array:
    """`[sample, bone, 7]` local poses with the spine bent and the body at its natural height."""
    anatomy, skeleton = plan.anatomy, plan.anatomy.skeleton
    local = aimed(anatomy, at_rest(skeleton, len(plan.timing.phase)), anatomy.spine, _spine_turns(plan))
    ends, rest = trunk_ends(anatomy, skeleton.to_model(local)), trunk_ends(anatomy, skeleton.model_rest)

    curves = np.stack([plan.curve("chest_height"), plan.curve("hips_height")], axis=1)
    wanted = rest[:, 2] * (1 - plan.pattern.crouch) + _bob(plan) + plan.height * (curves + _HITCH * plan.wince)
    local = raised(anatomy, local, ends, wanted - ends[..., 2])

    towards_planted = plan.left_minus_right(plan.timing.duty / 2).mean(1)
    local[:, anatomy.body, 4:6] += rest.mean(0)[:2] - ends.mean(1)[:, :2]
    local[:, anatomy.body, 4] += plan.height * (plan.pattern.sway / 2 * towards_planted + plan.curve("body_sway"))
    return local


def _bob(plan: Plan) -> Array:
    """`[sample, 2]` metres that the shoulders and the hips are above their mean."""
    timing, pattern = plan.timing, plan.pattern
    if not pattern.bounces:
        feet = -wave(timing.since_landing, _LOWEST_IN_A_VAULT, cycles=2) * pattern.bob * plan.height / 2
        return feet.reshape(-1, 2, 2).mean(2)

    # Each pair holds up its own end, and between pushes that end falls freely. So the middle is truly ballistic
    # in flight. The ends' difference is the rocking, which a stiff trunk keeps smaller than free ends would.
    push = np.maximum(np.sin(np.pi * timing.stance), 0) ** pattern.spring * (timing.stance < 1)
    pairs = push.reshape(-1, 2, 2).sum(2)
    ends = integrate_twice(plan.anatomy.gravity * (pairs / pairs.mean(0) - 1), timing.duration)
    middle = ends.mean(1, keepdims=True)
    rocking = ends - middle
    trunk = length(np.subtract(*trunk_ends(plan.anatomy, plan.anatomy.skeleton.model_rest)))
    most = np.radians(pattern.pitch) * trunk / 2
    return middle + rocking * min(1, most / max(np.ptp(rocking[:, 0]), TINY)) + _leap(plan)[:, None]


def _leap(plan: Plan) -> Array:
    """`[sample]` metres: an arc from the last lift-off of one pair of feet to the first landing of the other."""
    timing, (pushing, landing) = plan.timing, (HIND, FORE) if plan.pattern.leaps_stretched else (FORE, HIND)
    start = timing.land[pushing][0]
    lands = start + (timing.land[pushing] - start + 0.5) % 1 - 0.5
    lift, land = (lands + timing.duty[pushing]).max(), lands.min() + ((timing.land[landing] - lands.min()) % 1).min()
    away, flight = (timing.phase - (lift + land) / 2 + 0.5) % 1 - 0.5, max(land - lift, 0)
    arc = np.cos(np.pi * np.clip(away / (flight + 2 * _LEAP_OVERLAP), -0.5, 0.5)) ** 2
    return plan.pattern.leap * plan.height * arc


def _spine_turns(plan: Plan) -> Array:
    pattern, along = plan.pattern, along_spine(plan.anatomy)
    share = np.stack([along, 1 - along])

    yaw = plan.girdle_yaw * [pattern.chest_swing, 1]
    yaw += plan.end_yaw + plan.curve("spine_bend")[:, None] * [0.5, -0.5]
    roll = np.radians(pattern.pelvis_roll) / 2 * plan.left_minus_right(_HIP_MOST_ROLLED) * _END_SWING

    # Hind feet that land together round the back once a stride; feet that alternate, twice.
    hind = plan.timing.since_landing[:, HIND]
    once = wave(hind, _BACK_ROUNDEST).mean(1)
    twice = wave(hind, cycles=2).mean(1) * (1 - np.ptp(once) / 2) ** 4
    arch = np.radians(pattern.flex) / 2 * (once + twice) + _GATHERED_ARCH * pattern.gather + plan.curve("spine_arch")
    # The loins bend most, so the pelvis tucks under more than the chest dips.
    profile = smoothstep(along**0.75)
    return quat.align(euler(arch[:, None] * (profile - profile.mean()), yaw @ share, roll @ share), quat.IDENTITY)


def fore_load(plan: Plan) -> Array:
    """`[sample]` from -1 to 1: how much weight is on the forelegs."""
    since, middle = plan.timing.since_landing[:, FORE], plan.timing.duty[FORE] / 2
    once = wave(since, middle).mean(1)
    load = once + wave(since, middle, cycles=2).mean(1) * (1 - np.ptp(once) / 2) ** 4
    return load / max(np.abs(load).max(), TINY)
