# SPDX-License-Identifier: MIT
"""What flows along a graph's links: a pose, or the recipe for one."""

from typing import NamedTuple

from ..arrays import Array


class Pose(NamedTuple):
    """The poses of a herd. Several nodes may read one, so none may write to its arrays."""

    local: Array
    """`[animal, bone, 7]`. The root is the identity, so the IK target bones are in model space."""
    prints: Array
    """`[animal, foot, 3]` in model space: the point that stands still under a planted foot, however the foot
    rolls. Z is the height of the lowest part of the sole."""
    contacts: Array
    """`[animal, foot]` 1 for a planted foot, 0 for a swinging one."""
    curves: Array
    """`[animal, column]` bone scale and shape keys, in the columns of the bank's `CurveTable`."""


class Mix(NamedTuple):
    """A pose not yet computed: a weighted sum of rows of the clip bank."""

    rows: Array
    """`[animal, term]`."""
    weights: Array
    """`[animal, term]` float32, summing to 1."""

    @property
    def largest_share(self) -> Array:
        """`[animal]` the weight of the strongest clip. Terms come in pairs: two frames of one clip."""
        return (self.weights[:, ::2] + self.weights[:, 1::2]).max(1)
