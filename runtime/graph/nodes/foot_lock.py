# SPDX-License-Identifier: MIT
"""Planted feet held where they landed, through blends and turns."""

from dataclasses import dataclass

import numpy as np

from ... import quat
from ...anatomy import FEET
from ...arrays import LEFT, TINY, Array, smoothstep
from ...feet.goals import Goals
from ...plane import flat
from ...state import Arrays
from ..node import POSITIVE, Context, Node, PoseOp, limited, socket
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
    """Holds the place and the yaw of each planted foot in the world. Leg IK must follow it.

    The shift is an offset, so the foot still rolls over its toe as the clip has it. On terrain it runs after
    the slope node, wherever it is linked.
    """

    pose: str = socket("pose")
    """The pose whose foot goals are held."""
    reach: float = limited(0.16, POSITIVE)
    """The largest offset, in body lengths. Beyond it the foot takes a small step of its own."""
    release: float = limited(0.05, POSITIVE)
    """The half-life, in seconds, of the offset of a lifted foot."""

    engine = "Unreal: Foot Placement. Unity and Godot: a script that moves the IK targets"

    def compile(self, context: Context) -> PoseOp:
        return _Lock(self, context)


class _Lock(PoseOp):
    on_terrain = True

    def __init__(self, node: FootLock, context: Context) -> None:
        self._node = node
        self._lefts = quat.rotate(quat.inverse(context.anatomy.skeleton.model_rest[context.anatomy.feet, :4]), LEFT)
        self._reach = node.reach * context.anatomy.body_length
        self.bypass = node.pose
        self.stage = not context.anatomy.is_reversed

    def start(self, count: int) -> Arrays:
        # X + iY in model space, which keeps its precision anywhere and lets an animal be placed elsewhere.
        feet = (count, len(FEET))
        return {
            **{name: np.zeros(feet, complex) for name in ("places", "offsets", "lefts")},
            **{name: np.zeros(feet) for name in ("twists", "steps")},
            "seen": np.full(count, -2),
        }

    def pose(self, tick: Tick, state: Arrays) -> Pose:
        (local, goals, curves), (turn, offset, _) = tick.pose(self._node.pose), tick.travel
        grip = np.minimum(np.maximum((goals.contact - _NO_GRIP) / (_FULL_GRIP - _NO_GRIP), 0.0), 1.0)
        kept = 0.5 ** (tick.dt / self._node.release)
        released = state["offsets"] * kept
        offsets = released + (state["places"] * turn + offset - goals.place - released) * grip
        if np.count_nonzero(is_stale := tick.resumes(self._node.name, state["seen"])):
            offsets[is_stale] = state["steps"][is_stale] = state["twists"][is_stale] = grip[is_stale] = 0
        strain = np.abs(offsets) / self._reach
        if np.count_nonzero(strain > 1.0) or np.count_nonzero(state["steps"]):
            offsets = self._step(tick, state, offsets, strain)
            lift, is_down = _STEP_HEIGHT * self._reach * np.sin(np.pi * state["steps"]), state["steps"] == 0
            goals, grip = goals._replace(lift=goals.lift + lift, contact=goals.contact * is_down), grip * is_down
        state["offsets"], state["places"] = offsets, goals.place + offsets
        yaw = self._yaw(state, goals, turn, grip, kept)
        return Pose(local, goals._replace(place=state["places"], yaw=yaw), curves)

    def _step(self, tick: Tick, state: Arrays, offsets: Array, strain: Array) -> Array:
        """`offsets`, with overstrained feet stepping home. One waits, and drags, while the other of its pair is up."""
        before = state["steps"]
        worse = (strain > strain[:, _OTHER_SIDE]) & (before + before[:, _OTHER_SIDE] == 0)
        before = np.where(worse & (strain > 1), 1, before)
        state["steps"] = left = np.maximum(before - tick.dt / (_STEP_TIME * self._node.release), 0)
        stepping = state["offsets"] * (smoothstep(left) / np.maximum(smoothstep(before), TINY))
        return np.where(before > 0, stepping, offsets / np.maximum(strain, 1))

    def _yaw(self, state: Arrays, goals: Goals, turn: Array, grip: Array, kept: float) -> Array:
        """`Goals.yaw`, twisted so that a planted foot keeps its heading in the world."""
        # The sideways axis tells the heading, however far the foot has rolled over its toe.
        lefts = flat(quat.rotate(goals.ankle[..., :4], self._lefts))
        held = state["lefts"] * turn * (lefts * np.exp(1j * goals.yaw)).conj()
        released = state["twists"] * kept
        twists = released + (np.arctan2(held.imag, held.real) - released) * grip
        state["twists"] = np.minimum(np.maximum(twists, -_MOST_TWIST), _MOST_TWIST)
        yaw = goals.yaw + state["twists"]
        state["lefts"] = lefts * np.exp(1j * yaw)
        return yaw
