"""Bone scale carried from one bone to another."""

import numpy as np

from ....runtime import quat
from ....runtime.arrays import Array


def along_axes_of(scale: Array, given: Array, wanted: Array, is_mirrored: bool = False) -> Array:
    """`scale` `[..., 3]` of a bone whose model rotation at rest is `given`, for one whose is `wanted`.

    Each axis takes the scale of the one that points most nearly its way, or its way in a mirror.
    """
    flip = np.array([-1 if is_mirrored else 1, 1, 1])[:, None]
    return scale[..., np.abs(quat.to_matrix(wanted).T @ (flip * quat.to_matrix(given))).argmax(1)]
