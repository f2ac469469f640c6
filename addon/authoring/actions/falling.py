"""Clips for an animal that has been knocked over: flailing in the air, and getting up again."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ....runtime import quat
from ....runtime.anatomy import Anatomy
from ....runtime.clip import Clip
from ....runtime.graph.spine import along_spine, neck_and_head
from ....runtime.motion.states.fallen import FLAIL, GET_UP
from ....runtime.parsing import known
from ..behaviours import generate_behaviour
from ..gaits.species import Species
from ..gaits.suggesting import suggest_species
from ..posing.body import aimed, along_chain, at_rest, euler, pitch_bone, turns_from_rest
from ..signals.cycles import wave
from .common import action_clip

GET_UPS = {"left": -1, "right": 1, "belly": 0}
"""What it lies on, and which way that rolls it."""

# In units of sqrt(hip height / gravity).
_FLAIL_TIME = 3.6


def fall_role(clip: Clip) -> str | None:
    """What a fallen animal would play `clip` for. The animator's own are known by name: `GetUp_Left`, `flail`."""
    if clip.recipe.get("kind") in (GET_UP, FLAIL):
        return str(clip.recipe["kind"])
    if clip.origin != "original" or clip.gait not in (None, "idle"):
        return None
    name = re.sub("[^a-z]", "", clip.name.lower())
    return GET_UP if "getup" in name or "standup" in name else FLAIL if FLAIL in name else None


def missing_fall_clips(
    anatomy: Anatomy, clips: Iterable[Clip], fps: float = 30, species: Species | None = None
) -> list[Clip]:
    """The flail, and a get-up for each way of lying, as far as `clips` have none."""
    roles = [(fall_role(clip), clip) for clip in clips]
    covered = {_lies_on(anatomy, clip) for role, clip in roles if role == GET_UP}
    missing = [get_up(anatomy, side, fps, species) for side in GET_UPS if side not in covered]
    return missing if any(role == FLAIL for role, _ in roles) else [*missing, flail(anatomy, fps)]


def _lies_on(anatomy: Anatomy, clip: Clip) -> str:
    turn = turns_from_rest(anatomy.skeleton, anatomy.skeleton.to_model(clip.poses[:1]), anatomy.spine[-1])
    left_is_up = quat.to_matrix(turn[0])[2, 0]
    return min(GET_UPS, key=lambda side: abs(GET_UPS[side] - left_is_up))


def get_up(anatomy: Anatomy, side: str, fps: float = 30, species: Species | str | None = None) -> Clip:
    """From lying on `side` to the neutral pose, as `species` does it, or the one that the anatomy suggests."""
    side = known(side, GET_UPS, "side to get up from")
    (clip,) = generate_behaviour(anatomy, GET_UP, species or suggest_species(anatomy), fps, part=side)
    return replace(clip, recipe={"kind": GET_UP, "side": side, "fps": fps})


def flail(anatomy: Anatomy, fps: float = 30) -> Clip:
    """A loop of paddling legs and a twisting neck, for motors to pull a flying ragdoll towards."""
    anatomy = anatomy.at_ease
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
