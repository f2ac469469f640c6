# SPDX-License-Identifier: MIT
"""The toe: the point of the skin that a foot rolls over, and that stands still while the foot is planted."""

import numpy as np

from .. import quat
from ..anatomy import Anatomy
from ..arrays import LEFT, Array

# The toe is the part of the sole that touches when the heel is this far up.
_ROLL = np.radians(20)
_PATCH = 0.002  # hip heights


def toe_shares(anatomy: Anatomy) -> Array:
    """`[foot, vertex]` weights, summing to 1, that average a foot's sole points into its toe."""
    rolled = quat.rotate(quat.about(LEFT, _ROLL), anatomy.soles.points)[..., 2]
    shares = np.exp((rolled.min(1, keepdims=True) - rolled) / (_PATCH * anatomy.hip_height))
    return shares / shares.sum(1, keepdims=True)


def footprints(soles: Array, shares: Array) -> Array:
    """`[..., foot, 3]` each toe of `soles` `[..., foot, vertex, 3]`, at the height of their lowest point."""
    prints = np.einsum("...fvi,fv->...fi", soles, shares)
    prints[..., 2] = soles[..., 2].min(-1)
    return prints
