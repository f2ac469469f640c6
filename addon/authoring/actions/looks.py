"""The four additive poses that looking and aiming blend: as far as the animal turns its head each way."""

from typing import NamedTuple

import numpy as np

from ....runtime.anatomy import Anatomy
from ....runtime.arrays import LEFT
from ....runtime.clip import Clip
from ....runtime.parsing import known
from ..posing.body import aimed, along_chain, along_spine, at_rest, euler, neck_and_head, raised, trunk_ends
from ..posing.feet import on_its_feet
from .common import (
    additive_pose,
)


class Look(NamedTuple):
    yaw: float
    """Degrees to the left."""
    pitch: float
    """Degrees down."""
    chest_drop: float
    """In hip heights."""


LOOKS = {"left": Look(80, 0, 0), "right": Look(-80, 0, 0), "up": Look(0, -45, 0), "down": Look(0, 50, 0.03)}

# Shares of the head's turn. The chest takes so little that the legs reach the ground in any stride.
_CHEST, _TAIL, _HEAD_TILT = 0.07, -0.15, -0.08
_SWAY = 0.015  # hip heights for each radian of yaw
# The range that is left to an animal whose neck is no length at all, and the length that gives the whole.
_NO_NECK, _FULL_NECK = 0.55, 0.3


def look_pose(anatomy: Anatomy, side: str, fps: float = 30) -> Clip:
    """A held pose, as full poses with the feet at rest. It adds its difference from the rest pose."""
    side = known(side, LOOKS, "side to look to")
    look, skeleton = LOOKS[side], anatomy.skeleton
    chain = neck_and_head(anatomy)
    neck = np.linalg.norm(np.diff(skeleton.model_rest[chain, 4:], axis=0), axis=1).sum() / anatomy.hip_height
    yaw, pitch = np.radians([look.yaw, look.pitch]) * np.interp(neck, [0, _FULL_NECK], [_NO_NECK, 1])

    # With nothing above the spine, the chest is what looks, and one end crouches to tip it.
    along = along_spine(anatomy) if chain or len(anatomy.spine) > 1 else np.ones(1)
    local = aimed(anatomy, at_rest(skeleton, 1), anatomy.spine, euler(0.0, yaw * _CHEST * along**2)[None])
    ends = trunk_ends(anatomy, skeleton.to_model(local))
    tip = 0.0 if chain else pitch * _CHEST * np.ptp(ends[..., 1])
    local = raised(anatomy, local, ends, np.array([[-look.chest_drop * anatomy.hip_height - max(tip, 0), min(tip, 0)]]))
    local[:, anatomy.body, 4:] -= LEFT * yaw * _SWAY * anatomy.hip_height
    if chain:
        share = along_chain(chain)
        turns = euler(pitch * share, yaw * (_CHEST + (1 - _CHEST) * share), yaw * _HEAD_TILT * share)
        local = aimed(anatomy, local, chain, turns[None])
    if anatomy.tail:
        yaws = yaw * _TAIL * np.linspace(0.4, 1, len(anatomy.tail))
        local = aimed(anatomy, local, anatomy.tail, euler(0.0, yaws)[None])
    poses = np.repeat(anatomy.with_targets(on_its_feet(anatomy, local)), 2, axis=0)
    return additive_pose(f"look_{side}", poses, fps, {"kind": "look", "side": side, "fps": fps})
