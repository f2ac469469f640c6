"""Feet put on their IK targets."""

from dataclasses import dataclass

from ...errors import FootfallError
from ...ik import LegSolver
from ...state import Arrays
from ..node import Context, Node, PoseOp, socket
from ..pose import Pose
from ..tick import Tick


@dataclass(frozen=True)
class LegIK(Node):
    """Solves every leg to its target bone, which blends move with the foot and additives leave alone.

    On a reverse-chain skeleton the feet are there already, so it starts switched off.
    """

    pose: str = socket("pose")
    """The pose whose legs are solved."""
    softness: float = 0.0
    """The last share of a leg's reach, over which it eases towards straight and falls short."""

    engine = "Unreal: Leg IK. Unity: Two Bone or Chain IK Constraint. Godot: an IK skeleton modifier"

    def compile(self, context: Context) -> PoseOp:
        if not 0 <= self.softness < 1:
            raise FootfallError(f"'softness' is {self.softness}. Keep it from 0 to under 1.")
        return _Solve(self, context)


class _Solve(PoseOp):
    def __init__(self, node: LegIK, context: Context) -> None:
        self._node = node
        self._solver = LegSolver(context.anatomy)
        self._targets = context.anatomy.targets
        self.bypass = node.pose
        self.stage = not context.anatomy.is_reversed

    def pose(self, tick: Tick, state: Arrays) -> Pose:
        pose = tick.pose(self._node.pose)
        targets = pose.local.take(self._targets, axis=1)
        return pose._replace(local=self._solver.solve(pose.local, targets, self._node.softness))
