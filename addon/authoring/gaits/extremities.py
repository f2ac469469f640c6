"""Neck, head, tail and ears: what the trunk carries."""

import numpy as np

from ....runtime import quat
from ....runtime.anatomy import HIND
from ....runtime.arrays import FORWARD, LEFT, UP, Array, length, smoothstep
from ..posing.body import aimed, along_chain, chain_directions, euler, neck_and_head, swung, turns_from_rest
from ..posing.clearance import tail_clear
from ..signals.cycles import trail, wave
from .plan import Plan
from .trunk import fore_load

# The head keeps looking ahead: it takes only this share of the neck's pitch.
_HEAD_PITCH_SHARE = 0.35
# Delays, as phase, of the neck behind the withers and of a chain's tip behind its base.
_NECK_LAG = 0.04
_TIP_LAG = 0.3
# Phases: when a whipped tail's base is highest after the hind feet land, and how much later its tip is.
_TAIL_HIGHEST, _WHIP_LAG = 0.57, 0.26
# The `tail_whip` from which a tail no longer trails loosely, and the share of the pelvis's pitch that it then takes.
_FULL_WHIP, _WITH_PELVIS = 40, 0.85
# Radians that a chain leans for each hip height that its base is displaced.
_TAIL_GIVE = 3.0
_DANGLER_GIVE = 2.5
# In hip heights: the room under the joints of a chain, and under the skin of the tail.
_CLEARANCE, _SKIN_CLEARANCE = 0.1, 0.04
_WINCING_NOD = np.radians([-16, 7])
_STICKING_OUT = np.radians(15)
_TAIL_SAG = np.radians(75)


def pose_extremities(plan: Plan, local: Array) -> Array:
    anatomy, skeleton = plan.anatomy, plan.anatomy.skeleton
    model = skeleton.to_model(local)
    if anatomy.tail:
        local = tail_clear(anatomy, _pose_tail(plan, local, model), _SKIN_CLEARANCE * plan.height)
    if anatomy.head is None:
        return local
    local = aimed(anatomy, local, neck_and_head(anatomy), _neck_turns(plan, model))
    if not anatomy.danglers:
        return local
    model = skeleton.to_model(local)
    head = turns_from_rest(skeleton, model, [anatomy.head])
    for chain in anatomy.danglers:
        local = _trailing(plan, local, chain, head, _jolt(plan, model, chain) * _DANGLER_GIVE, away=-1)
    return local


def _neck_turns(plan: Plan, model: Array) -> Array:
    """`[sample, neck bones + head, 4]`."""
    anatomy, pattern = plan.anatomy, plan.pattern
    bones = neck_and_head(anatomy)
    base = model[:, bones[0], 6]
    rest = anatomy.skeleton.model_rest[bones, 4:]
    lever = max(length(rest[-1] - rest[0]), 0.5 * plan.height)
    steadying = pattern.head_steadiness * (base - base.mean()) / lever
    nod = np.radians(pattern.head_nod) / 2 * trail(fore_load(plan), _NECK_LAG)
    # The head is thrown up to spare a foreleg, and down to spare a hind one.
    nod += plan.wince @ _WINCING_NOD
    # An upright neck has far to drop; one that is already level has not.
    upright = smoothstep(np.array(0.45 + (rest[-1, 2] - rest[0, 2]) / lever)) if pattern.neck_drop > 0 else 1
    carriage = np.radians(pattern.neck_drop) * upright - plan.curve("neck_lift")

    neck = (carriage + steadying + nod)[:, None] * np.linspace(0.85, 1.1, len(anatomy.neck))
    head = _HEAD_PITCH_SHARE * carriage + 0.7 * nod - plan.curve("head_lift")
    share = along_chain(bones)
    yaw = plan.end_yaw[0] + (plan.head_yaw - plan.end_yaw[0] + plan.curve("head_turn"))[:, None] * share
    return euler(np.column_stack([neck, head]), yaw)


def _jolt(plan: Plan, model: Array, chain: tuple[int, ...]) -> Array:
    """`[sample, 3]` hip heights by which a chain is left behind by its base's motion."""
    base = model[:, chain[0], 4:]
    return (base.mean(0) - base) / plan.height


def _trailing(plan: Plan, local: Array, chain: tuple[int, ...], carried: Array, push: Array, away: int) -> Array:
    """Pose a chain that is `carried` `[sample, bone, 4]`, and follows `push` later and farther towards its tip.

    If it would touch the ground it curls up: backwards when `away` is 1, and forwards when it is -1.
    """
    anatomy, skeleton = plan.anatomy, plan.anatomy.skeleton
    along = along_chain(chain)
    reach = min(1.0, 0.4 * len(chain))
    pushes = trail(push[:, None], _TIP_LAG * reach * along[:, None]) * (0.3 + 0.9 * along[:, None])
    turns = quat.multiply(swung(quat.rotate(carried, chain_directions(anatomy, chain)), pushes), carried)
    clear = min(_CLEARANCE * plan.height, _lowest(skeleton.model_rest[None], chain))
    for curl in np.radians([0, 12, 25, 45, 70]):
        posed = aimed(anatomy, local, chain, quat.multiply(euler(away * curl * along), turns))
        if len(chain) < 3 or anatomy.is_sprawled or _lowest(skeleton.to_model(posed), chain) >= clear:
            break
    return posed


def _pose_tail(plan: Plan, local: Array, model: Array) -> Array:
    anatomy, pattern = plan.anatomy, plan.pattern
    tail = anatomy.tail
    directions = chain_directions(anatomy, tail)
    droop = np.arctan2(-directions @ UP, -directions @ FORWARD)
    # Up to 1 the tail streams out straight; beyond, or below 0, it is raised or tucked as a whole.
    streaming = np.clip(pattern.tail_raise, 0, 1)
    along = np.linspace(0.6, 1, len(tail))
    # With no neutral pose, a tail that was modelled sticking straight out hangs in a curve until speed lifts it.
    sag = _TAIL_SAG * smoothstep(2 - np.abs(droop).max() / _STICKING_OUT) * along**2 if len(tail) > 2 else 0
    sag *= plan.is_bind_pose and not anatomy.is_sprawled
    lift = (
        streaming * droop
        - (1 - streaming) * sag
        + ((pattern.tail_raise - streaming) + plan.curve("tail_lift")[:, None]) * along
    )
    # A whipped tail goes with the pelvis, and overshoots it, later and farther towards its tip.
    whipped, tip = min(pattern.tail_whip / _FULL_WHIP, 1), along_chain(tail)
    pelvis = quat.to_vector(turns_from_rest(anatomy.skeleton, model, [anatomy.spine[0]])) @ LEFT
    whip = wave(plan.timing.since_landing[:, HIND, None] - _WHIP_LAG * tip, _TAIL_HIGHEST).mean(1) * (0.5 + 0.5 * tip)
    lift = lift + whipped * _WITH_PELVIS * (pelvis - pelvis.mean()) + np.radians(pattern.tail_whip) / 2 * whip

    facing = quat.about(UP, plan.end_yaw[1])
    left = quat.rotate(facing, LEFT)
    wag = np.radians(pattern.tail_swing) / 2 * plan.left_minus_right(0.0)[:, 1]
    push = _jolt(plan, model, tail) * _TAIL_GIVE * (1 - whipped) + wag[:, None] * left

    # A standing wave: the base swings with the pelvis, and the tip the other way.
    swaying = pattern.tail_wave * np.outer(plan.girdle_yaw[:, 1], np.cos(np.linspace(0.1, 1.15, len(tail)) * np.pi))
    carried = euler(lift, plan.end_yaw[1] + swaying)
    aside = swung(quat.rotate(carried, directions), np.outer(plan.curve("tail_swing"), along)[..., None] * left)
    return _trailing(plan, local, tail, quat.multiply(aside, carried), push, away=1)


def _lowest(model: Array, chain: tuple[int, ...]) -> float:
    """The least height of a chain's joints and of its tip, taken to be as long as the link before."""
    heights = model[:, chain, 6]
    return float(min(heights.min(), (2 * heights[:, -1] - heights[:, -min(2, len(chain))]).min()))
