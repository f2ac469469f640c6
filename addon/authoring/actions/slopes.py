"""Slope poses: how an animal carries its weight on a hill.

Each is posed in the slope's own space, where the ground is level, so it can be edited like any other. The runtime
tips it to the slope.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ....runtime import quat
from ....runtime.anatomy import Anatomy
from ....runtime.arrays import FORWARD, LEFT, UP, Array
from ....runtime.clip import Clip
from ....runtime.parsing import known
from ..posing.body import aimed, along_spine, at_rest, euler, turns_from_rest
from .common import (
    additive_pose,
    leaning,
    planted_as_in,
)

PITCHES = {"pitch_down": -30.0, "pitch_down_half": -15.0, "pitch_level": 0.0, "pitch_up_half": 15.0, "pitch_up": 30.0}
"""Degrees by which the ground rises ahead, for each variant."""
ROLLS = {"roll_right": -30.0, "roll_right_half": -15.0, "roll_level": 0.0, "roll_left_half": 15.0, "roll_left": 30.0}
"""Degrees by which the ground rises to the left."""
SLOPE_POSES = PITCHES | ROLLS

# Hip heights for each unit of the slope's sine: how far the body moves uphill over its feet.
_AHEAD, _BACK, _ASIDE = 0.3, 0.3, 0.75
# The same for how far the shoulders and the hips come down. The uphill end crouches more.
_CLIMBING, _DESCENDING = np.array([0.24, 0.16]), np.array([0.09, 0.26])
_TRAVERSING = 0.42  # for each unit of the sine squared
# Shares of the slope that each part takes back towards level.
_HIPS_ROLL, _CHEST_ROLL, _HEAD_ROLL = 0.7, 0.8, 1.0
_NECK_PITCH, _HEAD_PITCH, _TAIL_PITCH = 0.6, 0.55, 0.5
# Hip heights, on the steepest slope there could be, at which a tail or a trunk is carried.
_CLEARANCE = 0.65
_CURLS = np.radians(np.arange(0, 200, 4))


def slope_pose(anatomy: Anatomy, variant: str, fps: float = 30) -> Clip:
    """One of `SLOPE_POSES`, as an additive held for a frame, with the feet where they rest."""
    variant = known(variant, SLOPE_POSES, "slope pose")
    pitch, roll = np.radians([PITCHES.get(variant, 0.0), ROLLS.get(variant, 0.0)])
    recipe = {"kind": "slope", "variant": variant, "fps": fps}
    clip = additive_pose(variant, at_rest(anatomy.skeleton, 2), fps, recipe)
    if not (pitch or roll):
        return clip

    rolls = -roll * (_HIPS_ROLL + (_CHEST_ROLL - _HIPS_ROLL) * along_spine(anatomy))
    crouch = (_CLIMBING if pitch > 0 else _DESCENDING) * abs(np.sin(pitch)) + _TRAVERSING * np.sin(roll) ** 2
    uphill = FORWARD * (_AHEAD if pitch > 0 else _BACK) * np.sin(pitch) + LEFT * _ASIDE * np.sin(roll)
    turns = dict.fromkeys(anatomy.neck, euler(_NECK_PITCH * pitch, 0.0, -_CHEST_ROLL * roll))
    turns |= dict.fromkeys(anatomy.tail, euler(_TAIL_PITCH * pitch, 0.0, -roll))
    if anatomy.head is not None:
        turns[anatomy.head] = euler(_HEAD_PITCH * pitch, 0.0, -_HEAD_ROLL * roll)
    local = leaning(anatomy, 2, rolls[None], crouch, anatomy.hip_height * uphill, turns)

    clearance = _CLEARANCE * anatomy.hip_height * np.sqrt(abs(np.sin(pitch + roll)))
    for chain, away in ((anatomy.tail, -FORWARD), *((chain, FORWARD) for chain in anatomy.danglers)):
        if len(chain) > 1:
            local = _curled(anatomy, local, chain, away, clearance)
    return planted_as_in(anatomy, local, clip)


def _curled(anatomy: Anatomy, local: Array, chain: Sequence[int], away: Array, clearance: float) -> Array:
    """The held pose with a hanging `chain` curled `away` from the legs, just enough to keep its tip off the hill."""
    skeleton, model = anatomy.skeleton, anatomy.skeleton.to_model(local[:1])
    angles = np.outer(_CURLS, np.linspace(0.3, 1, len(chain)) ** 2)
    turns = quat.multiply(quat.about(np.cross(away, UP), angles), turns_from_rest(skeleton, model, list(chain)))
    tries = aimed(anatomy, local[:1].repeat(len(_CURLS), 0), chain, turns)
    before, last = skeleton.to_model(tries)[:, chain[-2:], 6].T
    return tries[[np.minimum(2 * last - before, clearance).argmax()] * len(local)]


def missing_slope_poses(anatomy: Anatomy, recipes: Iterable[dict[str, Any]], fps: float = 30) -> list[Clip]:
    """Those that none of `recipes` made."""
    made = {recipe.get("variant") for recipe in recipes if recipe.get("kind") == "slope"}
    return [slope_pose(anatomy, variant, fps) for variant in SLOPE_POSES if variant not in made]
