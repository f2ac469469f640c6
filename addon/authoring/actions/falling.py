"""Clips for an animal that has been knocked over: flailing in the air, and getting up again."""

import re
from collections.abc import Iterable
from functools import partial

import numpy as np

from ....runtime import quat, rigid
from ....runtime.anatomy import Anatomy
from ....runtime.arrays import Array, smoothstep
from ....runtime.clip import Clip
from ....runtime.graph.spine import along_spine, neck_and_head
from ....runtime.motion.states.fallen import FLAIL, GET_UP
from ....runtime.parsing import known
from ....runtime.physics.ragdoll import Ragdoll
from ....runtime.physics.setup import GROUPS, RagdollSetup
from ..posing.body import aimed, along_chain, at_rest, euler, is_trunk, pitch_bone, raised, trunk_ends, turns_from_rest
from ..posing.feet import Prints, footing_of
from ..signals.cycles import wave
from ..signals.smoothing import envelope
from .common import (
    action_clip,
)

GET_UPS = {"left": -1, "right": 1, "belly": 0}
"""What it lies on, and which way that rolls it."""

# Times are in units of sqrt(hip height / gravity), counted from when it lies on its belly. Lengths are in hip heights.
_ROLLING = 3.4
_RISING = 6.0
_CHEST_RISES, _HIPS_RISE = (0.4, 3.0), (2.0, 5.0)
_ON_ITS_SIDE = np.radians(86)
_LYING_HEIGHT = 0.3
# It lies this far behind where it will stand, so that its folded legs have room in front.
_LYING_BACK = 0.28
_TUCKED = 0.5
_DENT = 0.02
_PASSES = 5
_ENDS = (("head", "neck", "forelegs"), ("hindlegs",))
_FLAIL_TIME = 3.6


def fall_role(clip: Clip) -> str | None:
    """What a fallen animal would play `clip` for. The animator's own are known by name: `GetUp_Left`, `flail`."""
    if clip.recipe.get("kind") in (GET_UP, FLAIL):
        return str(clip.recipe["kind"])
    if clip.origin != "original" or clip.gait not in (None, "idle"):
        return None
    name = re.sub("[^a-z]", "", clip.name.lower())
    return GET_UP if "getup" in name or "standup" in name else FLAIL if FLAIL in name else None


def missing_fall_clips(anatomy: Anatomy, clips: Iterable[Clip], fps: float = 30) -> list[Clip]:
    """The flail, and a get-up for each way of lying, as far as `clips` have none. `anatomy` needs a ragdoll."""
    roles = [(fall_role(clip), clip) for clip in clips]
    covered = {_lies_on(anatomy, clip) for role, clip in roles if role == GET_UP}
    missing = [get_up(anatomy, anatomy.ragdolls[0], side, fps) for side in GET_UPS if side not in covered]
    return missing if any(role == FLAIL for role, _ in roles) else [*missing, flail(anatomy, fps)]


def _lies_on(anatomy: Anatomy, clip: Clip) -> str:
    turn = turns_from_rest(anatomy.skeleton, anatomy.skeleton.to_model(clip.poses[:1]), anatomy.spine[-1])
    left_is_up = quat.to_matrix(turn[0])[2, 0]
    return min(GET_UPS, key=lambda side: abs(GET_UPS[side] - left_is_up))


def get_up(anatomy: Anatomy, setup: RagdollSetup, side: str, fps: float = 30) -> Clip:
    """From lying on `side` to the rest pose: head first, a roll onto the belly, then forelegs, then hind."""
    side = known(side, GET_UPS, "side to get up from")
    skeleton, size, way = anatomy.skeleton, anatomy.hip_height, GET_UPS[side]
    start = -_ROLLING if way else -1.0
    frames = max(round((_RISING - start) * np.sqrt(size / anatomy.gravity) * fps), 12)
    time = np.linspace(start, _RISING, frames + 1)

    eased = partial(_eased, time)

    # The chest rolls before the hips do.
    along = along_spine(anatomy)
    roll = way * _ON_ITS_SIDE * (1 - smoothstep((time[:, None] + 2.3 + 0.45 * along) / 2.3))
    up = np.column_stack([eased(*_CHEST_RISES), eased(*_HIPS_RISE)])
    arch = 0.5 * (up[:, 0] - up[:, 1])[:, None] * (along - 0.5)
    local = aimed(anatomy, at_rest(skeleton, len(time)), anatomy.spine, euler(arch, 0.0, roll))
    ends, rest = trunk_ends(anatomy, skeleton.to_model(local)), trunk_ends(anatomy, skeleton.model_rest)
    wanted = rest[:, 2] - (rest[:, 2] - _LYING_HEIGHT * rest[:, 2]) * (1 - up)
    local = raised(anatomy, local, ends, wanted - ends[..., 2])
    local[:, anatomy.body, 4] -= ends[..., 0].mean(1) - rest[:, 0].mean()
    local[:, anatomy.body, 5] += _LYING_BACK * size * (1 - eased(1.4, _RISING - 0.6))

    local = _extremities(anatomy, local, roll, time)

    tucked, placed = eased(start + 0.3, start + 1.6), eased(-1.9, 0) if way else np.ones_like(time)
    ragdoll = Ragdoll(setup, anatomy)
    gap = _clearance(ragdoll, local, "trunk")
    rise = np.outer(-gap * (1 - up).min(1), [1, 1])
    for _ in range(_PASSES):
        # Whatever is still in the ground, such as a folded hock or an antler, props up its end of the body.
        local = raised(anatomy, local, trunk_ends(anatomy, skeleton.to_model(local)), rise)
        posed = _feet_under(anatomy, local, roll, tucked, placed)
        front, hind = (_clearance(ragdoll, posed, "trunk", *groups) for groups in _ENDS)
        sunk = (-np.column_stack([front, hind]) - _DENT * size).clip(0)
        rise = envelope(sunk, 0.04 * frames, loop=False) * (1 - up) ** 0.25

    landed = float(np.searchsorted(time, 0) / frames) if way else 0.0
    recipe = {"kind": GET_UP, "side": side, "fps": fps}
    return action_clip(f"get_up_{side}", posed, fps, recipe, contacts=(((landed, 1.0),),) * 4)


def _eased(time: Array, begin: float, end: float) -> Array:
    return smoothstep((time - begin) / (end - begin))


def _extremities(anatomy: Anatomy, local: Array, roll: Array, time: Array) -> Array:
    eased, start = partial(_eased, time), time[0]
    # The head comes up first, and is thrown forward and down to lift the hips.
    if bones := neck_and_head(anatomy):
        share = along_chain(bones)
        awake = eased(start, start + 1.4)[:, None]
        nod = 0.45 * (1 - awake) + 0.45 * (eased(1.8, 3.2) - eased(3.6, _RISING))[:, None]
        pitch = nod * (1 - 0.5 * share) * np.cos(roll[:, -1:])
        local = aimed(anatomy, local, bones, euler(pitch, 0.0, roll[:, -1:] * (1 - 0.75 * awake * share)))
    for trunk in (chain for chain in anatomy.danglers if is_trunk(chain)):
        curl = -np.outer(1 - eased(3.4, _RISING), np.linspace(0.8, 1.9, len(trunk)))
        local = aimed(anatomy, local, trunk, quat.multiply(euler(0.0, 0.0, roll[:, -1:] / 2), euler(curl)))
    if anatomy.tail:
        lift = (1 - eased(3.4, _RISING))[:, None] * np.full(len(anatomy.tail), _droop(anatomy))
        local = aimed(anatomy, local, anatomy.tail, quat.multiply(euler(0.0, 0.0, roll[:, :1]), euler(lift)))
    return local


def _droop(anatomy: Anatomy) -> float:
    """Radians by which the tail hangs below level at rest."""
    joints = anatomy.skeleton.model_rest[[anatomy.skeleton.parents[anatomy.tail[0]], *anatomy.tail], 4:]
    _, back, rise = joints[-1] - joints[min(1, len(joints) - 2)]
    return max(float(np.arctan2(-rise, back)), 0.0)


def _clearance(ragdoll: Ragdoll, local: Array, *groups: str) -> Array:
    """`[frame]` the least height of the ragdoll's parts in `groups`."""
    world = ragdoll.to_world(ragdoll.joints(rigid.IDENTITY, local))
    heights = rigid.apply(world[:, ragdoll.ball_parts], ragdoll.ball_centres)[..., 2] - ragdoll.ball_radii
    return heights[:, np.isin(np.array(GROUPS)[ragdoll.groups[ragdoll.ball_parts]], groups)].min(1)


def _feet_under(anatomy: Anatomy, local: Array, roll: Array, tucked: Array, placed: Array) -> Array:
    """Feet lie out from the body, are drawn in, and come to the spots where the animal will stand."""
    skeleton, footing = anatomy.skeleton, footing_of(anatomy)
    turn = euler(0.0, 0.0, roll[:, [-1, -1, 0, 0]])
    local = aimed(anatomy, local, anatomy.tops.tolist(), turn)
    tops = skeleton.to_model(local)[:, anatomy.tops, 4:]
    standing = np.pad(footing.rest.toe, [(0, 0), (0, 0), (0, 1)])
    legs = (standing - skeleton.model_rest[anatomy.tops, 4:]) * (0.9 - (0.9 - _TUCKED) * tucked)[:, None, None]
    legs[..., 1] -= _LYING_BACK * anatomy.hip_height * (0.3 + 0.7 * tucked)[:, None]
    loose = tops + quat.rotate(turn, legs)
    toes = loose + placed[:, None, None] * (standing - loose)
    rotation = quat.multiply(quat.blend(turn, quat.IDENTITY, placed[:, None]), footing.rest.rotation)
    clear = 0.08 * anatomy.hip_height * (1 - placed)[:, None]
    return footing.plant(local, Prints(toes[..., :2], (toes[..., 2] - clear).clip(0), rotation))


def flail(anatomy: Anatomy, fps: float = 30) -> Clip:
    """A loop of paddling legs and a twisting neck, for motors to pull a flying ragdoll towards."""
    skeleton = anatomy.skeleton
    frames = max(round(_FLAIL_TIME * anatomy.beat * fps), 8)
    phase = np.linspace(0, 1, frames + 1)[:, None]
    local = at_rest(skeleton, frames + 1)
    along = along_spine(anatomy) - 0.5
    local = aimed(anatomy, local, anatomy.spine, euler(0.35 * wave(phase) * along, 0.4 * wave(phase, 0.3) * along))
    for chain, reach in ((neck_and_head(anatomy), 0.5), (list(anatomy.tail), 0.9)):
        if chain:
            share = along_chain(chain)
            pitch = 0.5 * reach * share * wave(phase, 0.2 * share, 2)
            yaw = reach * share * wave(phase, 0.2 + 0.25 * share)
            local = aimed(anatomy, local, chain, euler(pitch, yaw))
    for leg, start in zip(anatomy.legs, (0.0, 0.21, 0.37, 0.11), strict=True):
        fold = (1 + wave(phase[:, 0], start + 0.12, 2)) / 2 * (1 if leg.knee_forward else -1)
        pitch_bone(skeleton, local, leg.segments[0], 0.55 * wave(phase[:, 0], start, 2) - 0.4 * fold)
        pitch_bone(skeleton, local, leg.segments[1], 0.8 * fold)
        pitch_bone(skeleton, local, (*leg.segments, leg.foot)[2], -0.8 * fold)
    return action_clip("flail", anatomy.with_targets(local), fps, {"kind": FLAIL, "fps": fps}, loop=True)
