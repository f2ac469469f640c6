# SPDX-License-Identifier: MIT
"""The end of the foot solver's flow: the trunk is fitted to the foot goals, and the legs are solved to them."""

from dataclasses import dataclass

import numpy as np

from ...feet.solver import FootSolver
from ...state import Arrays
from ..node import NOT_NEGATIVE, UNDER_ONE, Context, Node, PoseOp, limited, socket
from ..pose import Pose
from ..tick import Tick


@dataclass(frozen=True)
class LegIK(Node):
    """Lowers the trunk as far as the feet need, and solves every leg to its foot goal.

    On a reverse-chain skeleton the feet are there already, so on flat ground it starts switched off.
    """

    pose: str = socket("pose")
    """The pose whose legs are solved."""
    softness: float = limited(0.0, UNDER_ONE)
    """The last share of a leg's reach, over which it eases towards straight and falls short."""
    crouch: float = limited(0.1, NOT_NEGATIVE)
    """The most that an end of the trunk comes down to keep a foot in reach, in hip heights. Give Way allows more."""

    engine = "Unreal: Leg IK. Unity: Two Bone or Chain IK Constraint. Godot: an IK skeleton modifier"

    def compile(self, context: Context) -> PoseOp:
        return _Solve(self, context)


class _Solve(PoseOp):
    on_terrain = sets_targets = True

    def __init__(self, node: LegIK, context: Context) -> None:
        self._node, self._solver = node, FootSolver(context.anatomy, node.crouch, node.softness)
        self._curves = context.bank.curves
        self.bypass = node.pose
        self.stage = not context.anatomy.is_reversed

    def start(self, count: int) -> Arrays:
        return self._solver.start(count) | {"seen": np.full(count, -2)}

    def pose(self, tick: Tick, state: Arrays) -> Pose:
        (local, goals, curves), name = tick.pose(self._node.pose), self._node.name
        # An animal that had no weight here starts afresh, so that none depends on the rest of its herd.
        if np.count_nonzero(is_new := tick.resumes(name, state["seen"])):
            for key, array in self._solver.start(1).items():
                state[key][is_new] = array
        if self._curves.held_bones:
            # A Constant key is meant to jump.
            state["rotations"][curves[:, self._curves.held_bones].any(1)] = 0
        return Pose(*self._solver.solve(state, local, goals, tick.dt), curves)
