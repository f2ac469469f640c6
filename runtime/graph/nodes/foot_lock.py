# SPDX-License-Identifier: MIT
"""Planted feet held where they landed, through blends and turns."""

from dataclasses import dataclass

import numpy as np

from ... import quat
from ...anatomy import FEET
from ...arrays import LEFT, TINY, Array, smoothstep
from ...plane import flat, flat_view
from ...state import Arrays
from ..node import Context, Node, PoseOp, require_positive, socket
from ..pose import Pose
from ..tick import Tick

# A foot is gripped fully from this contact weight up, and not at all from the next one down.
_FULL_GRIP, _NO_GRIP = 0.9, 0.5
# Radians by which a planted foot may be twisted before it turns with its leg.
_MOST_TWIST = 0.7
# A step that recovers a foot lasts this many release half-lives, and is this share of the reach high.
_STEP_TIME, _STEP_HEIGHT = 4.5, 0.35
_OTHER_SIDE = np.array([1, 0, 3, 2])


@dataclass(frozen=True)
class FootLock(Node):
    """Holds the place and the yaw of each planted foot in the world, by its IK target. Leg IK must follow it.

    The shift is an offset, so the foot still rolls over its toe as the clip has it.
    """

    pose: str = socket("pose")
    """The pose whose IK targets are moved."""
    reach: float = 0.16
    """The largest offset, in body lengths. Beyond it the foot takes a small step of its own."""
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
        self._lefts = quat.rotate(quat.inverse(context.anatomy.skeleton.model_rest[context.anatomy.feet, :4]), LEFT)
        self._reach = node.reach * context.anatomy.body_length
        self.bypass = node.pose
        self.stage = not context.anatomy.is_reversed

    def start(self, count: int) -> Arrays:
        # X + iY in model space, which keeps its precision anywhere and lets an animal be placed elsewhere.
        feet = (count, len(FEET))
        return {
            **{name: np.zeros(feet, complex) for name in ("prints", "offsets", "lefts")},
            **{name: np.zeros(feet) for name in ("twists", "steps")},
            "seen": np.full(count, -2),
        }

    def pose(self, tick: Tick, state: Arrays) -> Pose:
        pose, (turn, offset, _) = tick.pose(self._node.pose), tick.travel
        toes, prints = flat(pose.prints), pose.prints.copy()
        # This node comes before the slope, and works as if the ground were level.
        offset = offset.copy()
        offset.imag /= np.cos(tick.body["slope_pitch"])[:, None]
        held: Array = state["prints"] * turn + offset - toes
        grip = np.minimum(np.maximum((pose.contacts.astype(float) - _NO_GRIP) / (_FULL_GRIP - _NO_GRIP), 0.0), 1.0)
        kept = 0.5 ** (tick.dt / self._node.release)
        released = state["offsets"] * kept
        offsets = released + (held - released) * grip
        # After a tick without this node, the old footprints mean nothing.
        is_stale = state["seen"] < tick.index - 1
        if np.count_nonzero(is_stale):
            offsets[is_stale] = state["steps"][is_stale] = state["twists"][is_stale] = grip[is_stale] = 0
        strain, contacts = np.abs(offsets) / self._reach, pose.contacts
        targets = pose.local.take(self._targets, axis=1)
        if np.count_nonzero(strain > 1.0) or np.count_nonzero(state["steps"]):
            offsets = self._step(tick, state, offsets, strain)
            lift, is_down = _STEP_HEIGHT * self._reach * np.sin(np.pi * state["steps"]), state["steps"] == 0
            targets[..., 6] += lift
            prints[..., 2] += lift
            grip, contacts = grip * is_down, contacts * is_down
        half = self._twist(state, targets, turn, grip, kept)

        state["seen"][tick.weights[self._node.name] > 0] = tick.index
        state["offsets"], state["prints"] = offsets, toes + offsets
        flat_view(prints)[:] = state["prints"]
        ankles = flat_view(targets[..., 4:])
        ankles[:] = (ankles - toes) * (half * half) + state["prints"]
        targets[..., :4] = quat.yawed(targets[..., :4], half.astype(np.complex64))
        local = pose.local.copy()
        local[:, self._targets] = targets
        return Pose(local, prints, contacts, pose.curves)

    def _step(self, tick: Tick, state: Arrays, offsets: Array, strain: Array) -> Array:
        """`offsets`, with overstrained feet stepping home. One waits, and drags, while the other of its pair is up."""
        before = state["steps"]
        worse = (strain > strain[:, _OTHER_SIDE]) & (before + before[:, _OTHER_SIDE] == 0)
        before = np.where(worse & (strain > 1), 1, before)
        state["steps"] = left = np.maximum(before - tick.dt / (_STEP_TIME * self._node.release), 0)
        stepping = state["offsets"] * (smoothstep(left) / np.maximum(smoothstep(before), TINY))
        return np.where(before > 0, stepping, offsets / np.maximum(strain, 1))

    def _twist(self, state: Arrays, targets: Array, turn: Array, grip: Array, kept: float) -> Array:
        """`[animal, foot]` half of the complex turn about its print by which a planted foot keeps its yaw."""
        # The sideways axis tells the yaw, however far the foot has rolled over its toe.
        lefts = flat(quat.rotate(targets[..., :4], self._lefts))
        held = state["lefts"] * turn * lefts.conj()
        released = state["twists"] * kept
        twists = released + (np.arctan2(held.imag, held.real) - released) * grip
        state["twists"] = np.minimum(np.maximum(twists, -_MOST_TWIST), _MOST_TWIST)
        half = np.exp(0.5j * state["twists"])
        state["lefts"] = lefts * half * half
        return half
