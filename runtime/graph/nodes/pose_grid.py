# SPDX-License-Identifier: MIT
"""Poses picked by two values instead of by a clock."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...errors import FootfallError
from ...state import Arrays
from ..blending import are_additive, reference_of, unit
from ..node import Context, Node, PoseOp, socket
from ..pose import Mix
from ..tick import Tick


@dataclass(frozen=True)
class GridRow:
    """A clip whose frames are one row of poses."""

    clip: str = socket("clip")
    """Its first frame is the pose for the lowest time, and its last for the highest."""
    at: float = 0.0
    """The blend value at which this row alone shows."""


@dataclass(frozen=True)
class PoseGrid(Node):
    """A grid of poses: one input picks the frame within each row, and another blends between rows.

    Inputs beyond the grid hold its edge. Additive rows make the output an additive.
    """

    rows: tuple[GridRow, ...] = ()
    """One or more, in rising order."""
    time: str | float = socket("float", 0.0)
    """Picks the frame."""
    blend: str | float = socket("float", 0.0)
    """Picks the rows."""
    time_from: float = -1.0
    """The time value of the first frame."""
    time_to: float = 1.0
    """The time value of the last frame."""

    engine = "Unreal: Sequence Evaluators under a Blend. Unity: a blend tree with Motion Time. Godot: TimeSeek"

    def compile(self, context: Context) -> PoseOp:
        if not self.rows:
            raise FootfallError("it has no rows. Add a clip.")
        if self.time_from == self.time_to:
            raise FootfallError("'time_from' and 'time_to' are the same. Set them apart.")
        for lower, upper in pairwise(self.rows):
            if not upper.at > lower.at:
                raise FootfallError(f"row '{upper.clip}' must be at a higher value than '{lower.clip}'.")
        return _Grid(self, context)


class _Grid(PoseOp):
    reports_events = True

    def __init__(self, node: PoseGrid, context: Context) -> None:
        self._node, self._bank = node, context.bank
        clips = [context.clip(row.clip) for row in node.rows]
        self.kind = "additive" if are_additive(clips) else "pose"
        self.reference = reference_of(context.anatomy, clips[0])
        self._clips = np.array([context.indices[row.clip] for row in (*node.rows, node.rows[-1])])
        self._at = np.array([row.at for row in node.rows])

    def pose(self, tick: Tick, state: Arrays) -> Mix:
        node = self._node
        phase = unit((tick.value(node.time) - node.time_from) / (node.time_to - node.time_from))
        upper, row = np.modf(np.interp(tick.value(node.blend), self._at, np.arange(len(self._at))))
        clips = self._clips[row.astype(np.intp)[:, None] + np.arange(2)]
        return self._bank.mix(clips, phase[:, None], np.stack([1 - upper, upper], axis=1))
