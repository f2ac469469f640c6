# SPDX-License-Identifier: MIT
"""The trunk lowered and twisted for legs that would not reach."""

import math
from dataclasses import dataclass

import numpy as np

from ...anatomy import Anatomy
from ...arrays import FORWARD, Array
from ...errors import FootfallError
from ...springs import lags
from ...state import Arrays
from ..node import POSITIVE, Context, Node, PoseOp, limited, socket
from ..pose import Mix, Pose
from ..spine import ReversedLegs, SpineTurn, along_spine, neck_and_head
from ..tick import Tick
from .foot_placement import Placement

# In units of sqrt(hip height / g): the time constant of each of the two filters that follow the footholds.
_LAG = 0.25
# Radians of roll for each hip height between the feet of a pair; and the least roll that is applied, and the most.
_TWIST, _LEAST_TWIST, _MOST_TWIST = 0.9, 0.015, 0.16
# The share by which an end of the trunk follows footholds above its plane.
_RISE = 0.6


@dataclass(frozen=True)
class GiveWay(Node):
    """Lowers and rolls the pelvis and the chest, over the spine between them, until every leg reaches its goal."""

    pose: str = socket("pose")
    """The pose whose trunk is moved. Leg IK must follow."""
    feet: str = socket("pose")
    """The foot placement before this node. The trunk starts down as soon as that has chosen a low foothold."""
    extension: float = limited(0.96, (lambda value: 0.5 <= value <= 1, "Keep it from 0.5 to 1."))
    """The share of its full length to which a leg is stretched, unless the clip has it straighter."""
    most: float = limited(0.35, POSITIVE)
    """The farthest that an end of the trunk comes down, in hip heights."""

    engine = "Unreal: Full Body IK. Unity and Godot: a script that lowers the hips and the chest"

    def compile(self, context: Context) -> PoseOp:
        if not isinstance(placement := context.ops[self.feet], Placement):
            raise FootfallError(f"'{self.feet}' is not a foot placement. Link the one that comes before.")
        return _GiveWay(self, context.anatomy, placement.is_wanted)


class _GiveWay(PoseOp):
    stage = True

    def __init__(self, node: GiveWay, anatomy: Anatomy, is_wanted: bool) -> None:
        self._node, self._anatomy, self._is_wanted = node, anatomy, is_wanted
        own = {bone: (share, 1 - share) for bone, share in zip(anatomy.spine, along_spine(anatomy), strict=True)}
        own |= dict.fromkeys(neck_and_head(anatomy), (0.0, 0.0))
        self._roll, self._reversed_legs = SpineTurn(anatomy, own), ReversedLegs(anatomy)
        self.bypass = node.pose

    def start(self, count: int) -> Arrays:
        # `[animal, drop or roll * end, wanted and after each filter]`.
        return {"eased": np.zeros((count, 4, 3))}

    def pose(self, tick: Tick, state: Arrays) -> Pose | Mix:
        node = self._node
        if tick.is_flat or not (self._is_wanted and tick.is_at_work(node.feet)):
            return tick.result(node.pose)
        before, goals, curves = tick.pose(node.pose)
        local, (drop, roll), most = before, self._eased(tick, state, goals.sag), node.most * self._anatomy.hip_height
        roll = (roll - np.minimum(np.maximum(roll, -_LEAST_TWIST), _LEAST_TWIST)) * (1.0 - goals.resting[:, ::2])
        if np.count_nonzero(roll):
            self._roll.apply(local := before.copy(), FORWARD, roll.astype(np.float32))
            self._reversed_legs.follow(before, local)
        goals = goals._replace(
            drop=goals.drop + np.minimum(drop, most).repeat(2, axis=1),
            give=np.maximum(goals.give, most),
            slack=np.maximum(goals.slack, 1 - node.extension),
        )
        return Pose(local, goals, curves)

    def _eased(self, tick: Tick, state: Arrays, sag: Array) -> tuple[Array, Array]:
        """`[animal, end]` the drop and the roll that suit footholds `sag` `[animal, foot]` under the plane."""
        left, right = sag[:, ::2], sag[:, 1::2]
        lower, eased = np.maximum(left, right), state["eased"]
        twist = np.tanh((right - left) * (_TWIST / _MOST_TWIST / self._anatomy.hip_height)) * _MOST_TWIST
        eased[:, :2, 0], eased[:, 2:, 0] = np.maximum(lower, _RISE * lower), twist
        kept = math.exp(-tick.dt / (_LAG * self._anatomy.beat)) if tick.index else 0
        state["eased"] = eased = eased @ lags(kept, 3)
        return eased[:, :2, -1], eased[:, 2:, -1]
