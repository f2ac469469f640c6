# SPDX-License-Identifier: MIT
"""The whole animal laid on the slope that it stands on."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, get_args

import numpy as np

from ... import quat, rigid
from ...arrays import Array, times
from ...errors import FootfallError
from ...motion.ground import tipped
from ...state import Arrays
from ...toes import footprints, toe_shares
from ..bank import normalized
from ..blending import unit
from ..node import Context, Node, PoseOp, socket
from ..pose import Mix, Pose
from ..tick import Tick
from ..trunk import Hangers

Method = Literal["tilt", "pitch", "full"]
METHODS: tuple[str, ...] = get_args(Method)

_LEVEL = np.array([1, 1, 0], np.float32)
_ROUNDING = 1e-6
_BONES, _TARGETS, _SOLES = np.s_[:5], np.s_[1:5], np.s_[5:]


@dataclass(frozen=True)
class SlopePose:
    """How the animal stands on one slope."""

    clip: str = socket("clip")
    """Its first frame, posed on level ground, is added to the gait as its difference from the rest pose."""
    degrees: float = 0.0
    """By how much the ground rises ahead, or to the left."""


@dataclass(frozen=True)
class Slope(Node):
    """Tips the body and the IK targets to the ground. All that comes before it works as on level ground."""

    pose: str = socket("pose")
    """The pose as it is on level ground."""
    method: Method = "full"
    """`tilt` follows the normal under the root, and `pitch` the ground under the fore and hind feet. `full` adds
    the slope poses, pitches and rolls, and lets the foot placement that reads this node work."""
    pitches: tuple[SlopePose, ...] = ()
    """From the steepest way down to the steepest way up."""
    rolls: tuple[SlopePose, ...] = ()
    """From the hill on the right to the hill on the left."""

    engine = "Unreal: Transform (Modify) Bone under an Aim Offset. Unity and Godot: a script and an additive blend"

    def compile(self, context: Context) -> PoseOp:
        checked_method(self.method)
        for rows in (self.pitches, self.rolls):
            if not all(abs(row.degrees) <= 90 for row in rows):
                raise FootfallError("a slope pose's 'degrees' must be from -90 to 90.")
            for lower, higher in pairwise(rows):
                if not higher.degrees > lower.degrees:
                    raise FootfallError(f"'{higher.clip}' must be for more degrees than '{lower.clip}'.")
        return _Tip(self, context)


def checked_method(method: str) -> Method:
    if method not in METHODS:
        raise FootfallError(f"There is no terrain method '{method}'. Choose one of: {', '.join(METHODS)}.")
    return method  # type: ignore[return-value]


def _ramps(node: Slope) -> Array:
    """`[rising or falling, 3, pose]` from (pitch, roll, 1) to a weight: 1 at a pose's angle, 0 at its neighbour's."""
    ramps = np.zeros((2, 3, len(node.pitches) + len(node.rolls)))
    ramps[:, 2] = 1
    for axis, (rows, first) in enumerate(((node.pitches, 0), (node.rolls, len(node.pitches)))):
        for pose, (lower, higher) in enumerate(pairwise(np.radians([row.degrees for row in rows])), first):
            ramps[0, [axis, 2], pose + 1] = np.array([1, -lower]) / (higher - lower)
            ramps[1, [axis, 2], pose] = np.array([-1, higher]) / (higher - lower)
    return ramps


class _Tip(PoseOp):
    stage = True

    def __init__(self, node: Slope, context: Context) -> None:
        self._node = node
        anatomy = context.anatomy
        self._hangers = Hangers(anatomy)
        self._ramps = _ramps(node)
        self._parts = np.array([anatomy.body, *anatomy.targets, *anatomy.targets])
        self.bypass = node.pose

        skeleton = anatomy.skeleton
        poses = np.array([skeleton.rest, *(context.clip(row.clip).poses[0] for row in node.pitches + node.rolls)])
        changes = rigid.difference(skeleton.rest, poses[1:]) - rigid.IDENTITY
        # Leg IK bends the legs; all that a pose says about them is where the feet go.
        legs = [bone for leg in anatomy.legs for bone in (*leg.segments, leg.foot, *leg.toes, leg.target)]
        changes[:, [0, *legs]] = 0
        prints = footprints(anatomy.sole_points(skeleton.to_model(poses)), toe_shares(anatomy))
        self._changed = np.flatnonzero((np.abs(changes) > _ROUNDING).any((0, 2)))
        self._changes = changes[:, self._changed].reshape(len(changes), skeleton.rest[self._changed].size)
        self._steps = ((prints[1:] - prints[0]) * _LEVEL).reshape(len(changes), prints[0].size)

    def start(self, count: int) -> Arrays:
        # The turn that the targets were given, and the height of the plane under each.
        return {"turn": np.tile(quat.IDENTITY, (count, 1)), "under": np.zeros((count, 4), np.float32)}

    def pose(self, tick: Tick, state: Arrays) -> Pose | Mix:
        node = self._node
        if tick.is_flat:
            return tick.result(node.pose)
        pose, is_full = tick.pose(node.pose), node.method == "full"
        gradient = tick.facet if node.method == "tilt" else tick.incline
        turn = tipped(1j * gradient.imag if node.method == "pitch" else gradient)[:, None]

        local, soles = pose.local.copy(), pose.prints * _LEVEL
        if is_full and len(self._changes):
            weights = self._weights(tick)
            if len(self._changed):
                change = times(weights, self._changes).reshape(tick.count, -1, 7) + rigid.IDENTITY
                local[:, self._changed] = rigid.add(local.take(self._changed, axis=1), normalized(change))
            soles += times(weights, self._steps).reshape(soles.shape)
        # The body, the targets and the soles turn together. In the full method a foot then lifts straight up.
        parts = local.take(self._parts, axis=1)
        if is_full:
            parts[:, _TARGETS, 4:] += soles - pose.prints
        parts[:, _SOLES, 4:] = soles if is_full else pose.prints
        parts = rigid.turned(turn, parts)
        if is_full:
            parts[:, _TARGETS, 6] += pose.prints[..., 2]
        local[:, self._parts[_BONES]] = parts[:, _BONES]
        self._hangers.carry_legs(pose.local, local)

        prints = parts[:, _SOLES, 4:].copy()
        prints[..., 2] = pose.prints[..., 2]
        state["turn"], state["under"] = turn[:, 0], parts[:, _SOLES, 6]
        return Pose(local, prints, pose.contacts, pose.curves)

    def _weights(self, tick: Tick) -> Array:
        """`[animal, pose]`. Beyond the steepest pose, it holds."""
        angles = np.array([tick.value("slope_pitch"), tick.value("slope_roll"), np.ones(tick.count)])
        rising, falling = angles.T @ self._ramps
        return unit(np.minimum(rising, falling))
