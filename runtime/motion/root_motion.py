# SPDX-License-Identifier: MIT
"""The travel in clips, for the motion states that move the root by it."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array
from ..clip import Clip
from ..plane import heading_of, spatial


class RootMotion:
    """A *place* is `[..., 4]`: X, Y, Z, and radians to the left, in the clip's own space."""

    def __init__(self, clips: Sequence[Clip]) -> None:
        self.durations = np.array([clip.duration for clip in clips])
        self._frames = np.array([clip.frames for clip in clips])
        self._first = np.cumsum(self._frames + 1) - (self._frames + 1)
        self._keyed = np.concatenate([_keyed(clip) for clip in clips])
        self._travel = self._keyed + np.concatenate([_implied(clip) for clip in clips])

    def keyed(self, clips: Array, phases: Array) -> Array:
        """The place of the root bone."""
        return self._at(self._keyed, clips, phases)

    def travel(self, clips: Array, phases: Array) -> Array:
        """The same, plus the way that an in-place clip has gone by its velocity and turn rate."""
        return self._at(self._travel, clips, phases)

    def _at(self, table: Array, clips: Array, phases: Array) -> Array:
        position = phases * self._frames[clips]
        before = np.minimum(position.astype(np.intp), self._frames[clips] - 1)
        rows = self._first[clips] + before
        return table[rows] + (table[rows + 1] - table[rows]) * (position - before)[..., None]


def _keyed(clip: Clip) -> Array:
    root = clip.poses[:, 0].astype(np.float64)
    return np.column_stack([root[:, 4:], np.unwrap(heading_of(root))])


def _implied(clip: Clip) -> Array:
    turned = clip.turn_rate * clip.duration * clip.phases
    steps = complex(*clip.velocity) / clip.fps * np.exp(0.5j * (turned[1:] + turned[:-1]))
    return np.column_stack([spatial(np.concatenate([[0], steps.cumsum()])), turned])
