# SPDX-License-Identifier: MIT
"""Slope alignment: the body and the foot goals are tilted to the ground plane."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, get_args

import numpy as np

from ... import rigid
from ...arrays import Array, times
from ...errors import FootfallError
from ...feet.goals import standing_goals
from ...motion.ground import slope_angles, tipped
from ...state import Arrays
from ..bank import normalized
from ..blending import unit
from ..node import Context, Node, PoseOp, socket
from ..pose import Mix, Pose
from ..spine import ReversedLegs
from ..tick import Tick

Method = Literal["tilt", "pitch", "full"]
METHODS: tuple[str, ...] = get_args(Method)

_ROUNDING = 1e-6


@dataclass(frozen=True)
class SlopePose:
    """How the animal stands on one slope."""

    clip: str = socket("clip")
    """Its first frame, posed on level ground, is added to the gait as its difference from the rest pose."""
    degrees: float = 0.0
    """By how much the ground rises ahead, or to the left."""


@dataclass(frozen=True)
class Slope(Node):
    """Tips the body and the foot goals to the ground. All that comes before it works as on level ground."""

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
        self._body, self._reversed_legs = anatomy.body, ReversedLegs(anatomy)
        self._ramps = _ramps(node)
        self.bypass = node.pose

        skeleton = anatomy.skeleton
        poses = np.array([skeleton.rest, *(context.clip(row.clip).poses[0] for row in node.pitches + node.rolls)])
        changes = rigid.difference(skeleton.rest, poses[1:]) - rigid.IDENTITY
        # Leg IK bends the legs; all that a pose says about them is where the feet go.
        legs = [bone for leg in anatomy.legs for bone in (*leg.segments, leg.foot, *leg.toes, leg.target)]
        changes[:, [0, *legs]] = 0
        places = standing_goals(anatomy, skeleton.to_model(poses)).place
        self._changed = np.flatnonzero((np.abs(changes) > _ROUNDING).any((0, 2)))
        self._changes = changes[:, self._changed].reshape(len(changes), skeleton.rest[self._changed].size)
        self._steps = places[1:] - places[0]

    def pose(self, tick: Tick, state: Arrays) -> Pose | Mix:
        node = self._node
        if tick.is_flat:
            return tick.result(node.pose)
        before, goals, curves = tick.pose(node.pose)
        local, place, gradient = before.copy(), goals.place, tick.incline
        pitch, roll = tick.value("slope_pitch"), tick.value("slope_roll")
        if node.method != "full":
            facet = tick.body["ground_gradients"][:, 3]
            gradient = facet / tick.facing if node.method == "tilt" else 1j * gradient.imag
            pitch, roll = slope_angles(gradient)
        if node.method == "full" and len(self._changes):
            # Beyond the steepest pose, that pose holds.
            rising, falling = np.array([pitch, roll, np.ones(tick.count)]).T @ self._ramps
            weights = unit(np.minimum(rising, falling) * (1.0 - goals.resting[:, :1]))
            if len(self._changed):
                change = times(weights, self._changes).reshape(tick.count, -1, 7) + rigid.IDENTITY
                local[:, self._changed] = rigid.add(local.take(self._changed, axis=1), normalized(change))
            place = place + weights.dot(self._steps)
        local[:, self._body] = rigid.turned(tipped(pitch, roll), local[:, self._body])
        self._reversed_legs.follow(before, local)

        # The tipped X and Y axes, seen from above. A foot still lifts straight up.
        across, along = (np.cos(roll) + 1j * (np.sin(pitch) * np.sin(roll)))[:, None], np.cos(pitch)[:, None]
        goals = goals._replace(
            place=place.real * across + 1j * (place.imag * along),
            sweep=goals.sweep * along,
            travel=goals.travel * along,
            gradient=goals.gradient + gradient[:, None],
        )
        return Pose(local, goals, curves)
