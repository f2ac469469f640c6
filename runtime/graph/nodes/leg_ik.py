# SPDX-License-Identifier: MIT
"""Feet put on their IK targets."""

from dataclasses import dataclass

import numpy as np

from ...arrays import GRAVITY
from ...errors import FootfallError
from ...ik import LegSolver
from ...state import Arrays
from ..node import Context, Node, PoseOp, require_not_negative, socket
from ..pose import Pose
from ..tick import Tick

# In units of sqrt(hip height / g): the half-life of a crouch that is no longer needed.
_RISE = 0.5
# In units of sqrt(g * hip height): the fastest that the body comes down, so that a landing does not jolt it.
_SINK = 0.12
# Hip heights: a shortfall this small is rounding, and a crouch this shallow is over.
_NEGLIGIBLE = 1e-4


@dataclass(frozen=True)
class LegIK(Node):
    """Solves every leg to its target bone, which blends move with the foot and additives leave alone.

    On a reverse-chain skeleton the feet are there already, so on flat ground it starts switched off.
    """

    pose: str = socket("pose")
    """The pose whose legs are solved."""
    softness: float = 0.0
    """The last share of a leg's reach, over which it eases towards straight and falls short."""
    crouch: float = 0.1
    """The most that the body comes down so that a planted foot stays in reach, in hip heights."""

    engine = "Unreal: Leg IK. Unity: Two Bone or Chain IK Constraint. Godot: an IK skeleton modifier"

    def compile(self, context: Context) -> PoseOp:
        if not 0 <= self.softness < 1:
            raise FootfallError(f"'softness' is {self.softness}. Keep it from 0 to under 1.")
        require_not_negative(self, "crouch")
        return _Solve(self, context)


class _Solve(PoseOp):
    on_terrain = True

    def __init__(self, node: LegIK, context: Context) -> None:
        self._node = node
        self._solver = LegSolver(context.anatomy)
        self._targets = context.anatomy.targets
        self._height = context.anatomy.hip_height
        self._rise = _RISE * (self._height / GRAVITY) ** 0.5
        self._sink = _SINK * (self._height * GRAVITY) ** 0.5
        self.bypass = node.pose
        self.stage = not context.anatomy.is_reversed

    def start(self, count: int) -> Arrays:
        return {"depth": np.zeros(count, np.float32)}

    def pose(self, tick: Tick, state: Arrays) -> Pose:
        pose = tick.pose(self._node.pose)
        targets = pose.local.take(self._targets, axis=1)
        local, model = tick.leg_models.pop(self._node.pose, (None, None))
        if local is not pose.local or model is None:
            model = self._solver.leg_model(pose.local)
        local = pose.local
        if self._node.pose in tick.within_reach:
            return pose._replace(local=self._solver.solve_from(local, model, targets, self._node.softness))
        needed = -(self._solver.headroom(model, targets) * pose.contacts).min(1)
        needed = np.minimum(needed, state["depth"] + self._sink * tick.dt)
        depth = np.maximum(needed, state["depth"] * 0.5 ** (tick.dt / self._rise))
        depth = np.minimum(depth, self._node.crouch * self._height) * (depth > _NEGLIGIBLE * self._height)
        # The crouch waits for an animal that has no weight here, so that none depends on the rest of its herd.
        np.copyto(state["depth"], depth, where=tick.weights[self._node.name] > 0)
        if depth.any():
            self._solver.lower(local := local.copy(), model, depth)
        return pose._replace(local=self._solver.solve_from(local, model, targets, self._node.softness))
