"""Planted feet held where they landed, through blends and turns."""

from dataclasses import dataclass

import numpy as np

from ... import rigid
from ...anatomy import FEET
from ...arrays import length
from ...state import Arrays
from ..node import Context, Node, PoseOp, require_positive, socket
from ..pose import Pose
from ..tick import Tick

_LEVEL = np.array([1, 1, 0], np.float32)
# A foot is gripped fully from this contact weight up, and not at all from the next one down.
_FULL_GRIP, _NO_GRIP = 0.9, 0.5


@dataclass(frozen=True)
class FootLock(Node):
    """Shifts each IK target so that its footprint stands still in the world. Leg IK must follow it.

    The shift is an offset, so the foot still rolls over its toe as the clip has it.
    """

    pose: str = socket("pose")
    reach: float = 0.2
    """The largest offset, in body lengths. Beyond it the foot is dragged."""
    release: float = 0.05
    """The half-life, in seconds, of the offset of a lifted foot."""

    engine = "Unreal: Foot Placement. Unity and Godot: a script that moves the IK targets"

    def compile(self, context: Context) -> PoseOp:
        require_positive(self, "reach", "release")
        return _Lock(self, context)


class _Lock(PoseOp):
    def __init__(self, node: FootLock, context: Context) -> None:
        self._node = node
        self._targets = context.anatomy.targets
        self._reach = node.reach * context.anatomy.body_length
        self.bypass = node.pose
        self.stage = not context.anatomy.is_reversed

    def start(self, count: int) -> Arrays:
        # In model space, which keeps its precision anywhere and lets an animal be placed elsewhere.
        points = np.zeros((count, len(FEET), 3), np.float32)
        return {"prints": points, "offsets": points.copy(), "seen": np.full(count, -2)}

    def pose(self, tick: Tick, state: Arrays) -> Pose:
        pose = tick.pose(self._node.pose)
        held = (rigid.apply(tick.travel[:, None], state["prints"]) - pose.prints) * _LEVEL
        grip = np.minimum(np.maximum((pose.contacts - _NO_GRIP) / (_FULL_GRIP - _NO_GRIP), 0), 1)[..., None]
        released = state["offsets"] * 0.5 ** (tick.dt / self._node.release)
        offsets = released + (held - released) * grip
        offsets *= (self._reach / np.maximum(length(offsets), self._reach))[..., None]
        # After a tick without this node, the old footprints mean nothing.
        offsets[state["seen"] < tick.index - 1] = 0

        state["seen"][tick.weights[self._node.name] > 0] = tick.index
        state["offsets"], state["prints"] = offsets, pose.prints + offsets
        local = pose.local.copy()
        local[:, self._targets, 4:] += offsets
        return Pose(local, state["prints"], pose.contacts)
