"""Planted feet held where they landed, through blends and turns."""

from dataclasses import dataclass

import numpy as np

from ... import quat, rigid
from ...anatomy import FEET
from ...arrays import LEFT, TINY, UP, Array, length, smoothstep
from ...plane import heading_of, wrapped
from ...state import Arrays
from ..node import Context, Node, PoseOp, require_positive, socket
from ..pose import Pose
from ..tick import Tick

_LEVEL = np.array([1, 1, 0], np.float32)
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
        # In model space, which keeps its precision anywhere and lets an animal be placed elsewhere.
        points = np.zeros((count, len(FEET), 3), np.float32)
        yaws = np.zeros((count, len(FEET)), np.float32)
        return {
            "prints": points,
            "offsets": points.copy(),
            "yaws": yaws,
            "twists": yaws.copy(),
            "steps": yaws.copy(),
            "seen": np.full(count, -2),
        }

    def pose(self, tick: Tick, state: Arrays) -> Pose:
        pose = tick.pose(self._node.pose)
        held = (rigid.apply(tick.level_travel[:, None], state["prints"]) - pose.prints) * _LEVEL
        grip = np.minimum(np.maximum((pose.contacts - _NO_GRIP) / (_FULL_GRIP - _NO_GRIP), 0), 1)[..., None]
        kept = 0.5 ** (tick.dt / self._node.release)
        released = state["offsets"] * (_LEVEL * kept)
        offsets = released + (held - released) * grip
        # After a tick without this node, the old footprints mean nothing.
        is_stale = state["seen"] < tick.index - 1
        if np.count_nonzero(is_stale):
            offsets[is_stale] = state["steps"][is_stale] = 0
        strain, contacts = length(offsets) / self._reach, pose.contacts
        if np.count_nonzero(strain > 1) or np.count_nonzero(state["steps"]):
            offsets = self._step(tick, state, offsets, strain)
            is_down = state["steps"] == 0
            grip, contacts = grip * is_down[..., None], contacts * is_down
        targets = pose.local.take(self._targets, axis=1)
        twists = self._twists(tick, state, targets, grip[..., 0], kept, is_stale)

        state["seen"][tick.weights[self._node.name] > 0] = tick.index
        state["offsets"], state["prints"] = offsets, pose.prints + offsets
        local = pose.local.copy()
        turn = quat.about(UP, twists)
        targets[..., :4] = quat.multiply(turn, targets[..., :4])
        targets[..., 4:] = quat.rotate(turn, targets[..., 4:] - pose.prints) + state["prints"]
        local[:, self._targets] = targets
        return pose._replace(local=local, prints=state["prints"], contacts=contacts)

    def _step(self, tick: Tick, state: Arrays, offsets: Array, strain: Array) -> Array:
        """`offsets`, with overstrained feet stepping home. One waits, and drags, while the other of its pair is up."""
        before = state["steps"]
        worse = (strain > strain[:, _OTHER_SIDE]) & (before + before[:, _OTHER_SIDE] == 0)
        before = np.where(worse & (strain > 1), 1, before)
        state["steps"] = left = np.maximum(before - tick.dt / (_STEP_TIME * self._node.release), 0)
        stepping = state["offsets"] * (smoothstep(left) / np.maximum(smoothstep(before), TINY))[..., None]
        stepping[..., 2] = _STEP_HEIGHT * self._reach * np.sin(np.pi * left)
        return np.where(before[..., None] > 0, stepping, offsets / np.maximum(strain, 1)[..., None])

    def _twists(self, tick: Tick, state: Arrays, targets: Array, grip: Array, kept: float, is_stale: Array) -> Array:
        """`[animal, foot]` radians to turn each foot about its print, so that a planted one keeps its yaw."""
        # The sideways axis tells the yaw, however far the foot has rolled over its toe.
        lefts = quat.rotate(targets[..., :4], self._lefts)
        yaws = np.arctan2(lefts[..., 1], lefts[..., 0])
        held = wrapped(state["yaws"] + heading_of(tick.travel)[:, None] - yaws)
        released = state["twists"] * kept
        twists = np.minimum(np.maximum(released + (held - released) * grip, -_MOST_TWIST), _MOST_TWIST)
        twists[is_stale] = 0
        state["twists"], state["yaws"] = twists, yaws + twists
        return twists
