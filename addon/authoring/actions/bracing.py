"""Brace poses: a grid of leaning stances, for when a push, a rope or a moving deck tilts apparent gravity.

Each clip is a row, from leaning right on its first frame to leaning left on its last. The rows lean back, not at all,
and ahead. All are additives with the feet where they rest, so they can be edited like any other clip.
"""

import numpy as np

from ....runtime.anatomy import Anatomy
from ....runtime.arrays import FORWARD, LEFT
from ....runtime.clip import Clip
from ....runtime.parsing import known
from ..posing.body import along_spine, at_rest, euler
from .common import (
    additive_pose,
    leaning,
    planted_as_in,
)

MOST_LEAN = 0.3
"""Radians, at the edges of the grid."""
BRACES = {"brace_back": -MOST_LEAN, "brace_level": 0.0, "brace_ahead": MOST_LEAN}
"""How far ahead each row leans."""

_COLUMNS = 5
# Hip heights: the body's way over its feet for each radian, its crouch when ready, and more at the grid's edge.
_SHIFT, _READY, _CROUCH = 0.7, 0.04, 0.08
# Shares of the lean that each part takes. The head stays level with the felt weight, and the tail swings against it.
_TRUNK_ROLL, _TRUNK_PITCH, _TAIL_SWING = 0.6, 0.3, 2.0
# Radians by which the neck is lowered when ready, and more at the edge; and the same for lifting the tail.
_NECK, _TAIL = (0.12, 0.2), (0.15, 0.3)


def brace_row(anatomy: Anatomy, variant: str, fps: float = 30) -> Clip:
    """One of `BRACES`."""
    variant = known(variant, BRACES, "brace pose")
    ahead, left = BRACES[variant], np.linspace(-MOST_LEAN, MOST_LEAN, _COLUMNS)[:, None]
    strain = np.minimum((ahead**2 + left**2) / MOST_LEAN**2, 1.4)
    rolls = -left * _TRUNK_ROLL * (0.8 + 0.4 * along_spine(anatomy))
    crouch = _READY + _CROUCH * strain + _TRUNK_PITCH * ahead * np.array([0.5, -0.5])
    shift = anatomy.hip_height * _SHIFT * (FORWARD * ahead + LEFT * left)
    lowered, lifted = _NECK[0] + _NECK[1] * strain, _TAIL[0] + _TAIL[1] * strain
    turns = dict.fromkeys(anatomy.neck, euler(lowered + 0.5 * ahead, 0.4 * left, -0.8 * left))
    for index, bone in enumerate(anatomy.tail, 1):
        turns[bone] = euler(lifted, -_TAIL_SWING * left * index / len(anatomy.tail), -left)
    if anatomy.head is not None:
        turns[anatomy.head] = euler(0.3 * lowered + ahead, 0.2 * left, -left)
    recipe = {"kind": "brace", "variant": variant, "fps": fps}
    clip = additive_pose(variant, at_rest(anatomy.skeleton, _COLUMNS), fps, recipe, gait="idle")
    return planted_as_in(anatomy, leaning(anatomy, _COLUMNS, rolls, crouch, shift, turns), clip)
