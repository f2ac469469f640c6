# SPDX-License-Identifier: MIT
"""The arrays that every motion state shares, so that one can take over from another."""

import numpy as np

from .. import rigid
from ..state import Arrays

MOTION_VALUES = (
    "speed",
    "turn_rate",
    "wanted_speed",
    "step_speed",
    "turn_angle",
    "bend",
    "lean",
    "surge",
    "face_angle",
    "slope_pitch",
    "slope_roll",
    "brace_pitch",
    "brace_roll",
    "bracing",
)
"""The arrays that any value input of a graph may read by name."""


def standing(count: int) -> Arrays:
    """Animals at rest at the origin. All float64: a float32 position moves in millimetre steps at 10 km."""
    return {
        # The world transform of the model's origin.
        "root": np.tile(rigid.IDENTITY.astype(np.float64), (count, 1)),
        # Radians to the left of -Y; it does not wrap.
        "heading": np.zeros(count),
        # Metres a second forward, and radians a second to the left.
        "speed": np.zeros(count),
        "turn_rate": np.zeros(count),
        # The caller's latest request since the last tick: 1 to move, -1 to stop, 0 for none.
        "move_asked": np.zeros(count, np.int8),
        # What the caller asked for. Where `wanted_heading` is NaN, `wanted_turn` (-1..1) steers.
        "wanted_speed": np.zeros(count),
        "wanted_turn": np.zeros(count),
        "wanted_heading": np.full(count, np.nan),
        # The way to travel, measured like `heading`; NaN for the way that the body points.
        "wanted_course": np.full(count, np.nan),
        # The world X and Y that the body keeps facing; NaN for none.
        "face_target": np.full((count, 2), np.nan),
        # Metres a second at which the feet cover ground, also in a turn on the spot.
        "step_speed": np.zeros(count),
        # Radians to the left: the head from the travel (`glance` leads it), the chest from the hips, the body from
        # upright, and what the body faces from the travel.
        **{name: np.zeros(count) for name in ("glance", "turn_angle", "bend", "lean", "face_angle")},
        # The forward acceleration in units of gravity, after each of two filters.
        **{name: np.zeros(count) for name in ("thrust", "surge")},
        # Radians by which the ground rises ahead and to the left, and metres a second of a fall from a cliff.
        **{name: np.zeros(count) for name in ("slope_pitch", "slope_roll", "fall_speed")},
        # The plane of the ground in world space, as fitted and after each of two filters. A gradient is complex,
        # X + iY, and the fourth is that of the face under the root.
        "ground_heights": np.zeros((count, 3)),
        "ground_gradients": np.zeros((count, 4), complex),
        # The third of those gradients, in model space.
        "incline": np.zeros(count, complex),
        # The index of the motion state, and the root's velocity in the world over the last tick.
        "state": np.zeros(count, np.intp),
        "velocity": np.zeros((count, 3)),
        # A skid on top of `speed` and `turn_rate`: X + iY in the world, and radians a second to the left.
        "drift": np.zeros(count, complex),
        "spin": np.zeros(count),
        # Radians of lean, ahead and to the left, against an outside acceleration; and the brace poses' weight.
        **{name: np.zeros(count) for name in ("brace_pitch", "brace_roll", "bracing")},
        # What the motion slot shows: an index in the clip bank, its phase now and a tick ago, and its share.
        "clip": np.zeros(count, np.intp),
        **{name: np.zeros(count) for name in ("clip_phase", "clip_before", "clip_share")},
    }
