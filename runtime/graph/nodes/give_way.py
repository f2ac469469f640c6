"""The trunk lowered and twisted for legs that would not reach."""

import math
from dataclasses import dataclass

import numpy as np

from ... import quat, rigid
from ...anatomy import Anatomy
from ...arrays import FORWARD, GRAVITY, LEFT, TINY, Array, length, smoothstep
from ...errors import FootfallError
from ...ik import LegSolver
from ...kinematics import Kinematics
from ...state import Arrays
from ..node import Context, Node, PoseOp, require_positive, socket
from ..pose import Mix, Pose
from ..tick import Tick
from ..trunk import Hangers
from .foot_placement import FootPlacement

# In units of sqrt(hip height / g): the lag of the filters that follow the footholds, that take the trunk further
# down for a leg that is about to fall short, and that bring it back up.
_LAG, _HASTE, _RECOVERY = 0.25, 0.1, 0.6
# Radians of roll for each hip height between the feet of a pair, and the most.
_TWIST, _MOST_TWIST = 0.9, 0.15
# The share by which an end of the trunk follows footholds above its plane.
_RISE = 0.6
# A foot lifted this many hip heights has no more pull on the trunk, and falls short instead.
_NO_PULL = 0.12
# A leg is never asked to lie flatter than this sine.
_FLATTEST = 0.35
_STRAIGHTEST = 0.995


@dataclass(frozen=True)
class GiveWay(Node):
    """Lowers and rolls the pelvis and the chest, over the spine between them, until every leg reaches its target."""

    pose: str = socket("pose")
    """The pose whose trunk is moved. Leg IK must follow."""
    feet: str = socket("pose")
    """The foot placement before this node. The trunk starts down as soon as that has chosen a low foothold."""
    extension: float = 0.96
    """The share of its full length to which a leg is stretched, unless the clip has it straighter."""
    most: float = 0.35
    """The farthest that an end of the trunk comes down, in hip heights."""

    engine = "Unreal: Full Body IK. Unity and Godot: a script that lowers the hips and the chest"

    def compile(self, context: Context) -> PoseOp:
        require_positive(self, "most")
        if not 0.5 <= self.extension <= 1:
            raise FootfallError(f"'extension' is {self.extension}. Keep it from 0.5 to 1.")
        if not isinstance(context.nodes.get(self.feet), FootPlacement):
            raise FootfallError(f"'{self.feet}' is not a foot placement. Link the one that comes before.")
        return _Yield(self, context.anatomy)


def _roll_steps(anatomy: Anatomy) -> Array:
    """`[bone, 2]` each bone's roll from its parent, for one radian of the chest and one of the pelvis."""
    along = np.linspace(0, 1, len(anatomy.spine)) if len(anatomy.spine) > 1 else [0.5]
    own = {bone: (share, 1 - share) for bone, share in zip(anatomy.spine, along, strict=True)}
    own |= dict.fromkeys([*anatomy.neck, *([] if anatomy.head is None else [anatomy.head])], (0.0, 0.0))
    parents, shares = anatomy.skeleton.parents, np.zeros((len(anatomy.skeleton), 2), np.float32)
    for bone in range(1, len(parents)):
        shares[bone] = own.get(bone, shares[parents[bone]])
    return shares - shares[np.maximum(parents, 0)]


class _Yield(PoseOp):
    stage = True

    def __init__(self, node: GiveWay, anatomy: Anatomy) -> None:
        self._node, self._anatomy = node, anatomy
        self._solver, self._hangers = LegSolver(anatomy), Hangers(anatomy)
        self._legs = Kinematics(anatomy.skeleton.parents, self._solver.chain)
        self._beat = math.sqrt(anatomy.hip_height / GRAVITY)
        steps = _roll_steps(anatomy)
        self._bones = np.flatnonzero(steps.any(1))
        self._steps = steps[self._bones].T.copy()
        self._axes = quat.rotate(quat.inverse(anatomy.skeleton.model_rest[self._bones, :4]), FORWARD)
        self.bypass = node.pose

    def start(self, count: int) -> Arrays:
        # `[animal, filter, drop or roll, chest or pelvis]`, and `[animal, filter, end]` the further drop.
        return {"eased": np.zeros((count, 2, 2, 2), np.float32), "forced": np.zeros((count, 2, 2), np.float32)}

    def pose(self, tick: Tick, state: Arrays) -> Pose | Mix:
        node, anatomy = self._node, self._anatomy
        source, feet = tick.result(node.pose), tick.state(node.feet)
        if not (feet["seen"] == tick.index).any() or tick.is_flat:
            return source
        pose = tick.pose(node.pose)
        drop, roll = self._eased(tick, state, feet["sag"])
        local = pose.local.copy()
        local[:, self._bones, :4] = quat.multiply(local[:, self._bones, :4], quat.about(self._axes, roll @ self._steps))
        self._hangers.carry_legs(pose.local, local)

        joints, targets = self._legs(local), local[:, anatomy.targets, 4:]
        tops, span = joints[:, :, 0, 4:], self._solver.span(joints)
        reach = np.maximum(length(joints[:, :, -1, 4:] - tops), node.extension * span)
        pull = 1 - smoothstep(pose.prints[..., 2] / (_NO_PULL * anatomy.hip_height))
        legs = rigid.apply(_lowering(tops, drop)[:, None], tops) - targets
        room = np.sqrt(np.maximum(reach**2 - legs[..., 0] ** 2 - legs[..., 1] ** 2, (_FLATTEST * reach) ** 2))
        need = legs[..., 2] - room
        most = node.most * anatomy.hip_height
        forced = self._forced(tick, state, _of_pairs(need * pull), _of_pairs(need + feet["descent"]))
        move = _lowering(tops, np.minimum(drop + forced, most))[:, None]

        carried = [anatomy.body, *anatomy.feet] if anatomy.is_reversed else [anatomy.body]
        local[:, carried] = rigid.compose(move, local[:, carried])
        tops = rigid.apply(move, tops)
        reach += np.maximum(_STRAIGHTEST * span - reach, 0) * pull
        short = np.minimum(reach / np.maximum(length(targets - tops), TINY), 1)
        local[:, anatomy.targets, 4:] = tops + (targets - tops) * short[..., None]
        return pose._replace(local=local)

    def _forced(self, tick: Tick, state: Arrays, now: Array, soon: Array) -> Array:
        """`[animal, end]` the further drop: all that is needed `now`, and on the way to what will be `soon`."""
        soon = np.minimum(np.maximum(soon, 0), self._node.most * self._anatomy.hip_height)
        falling, rising = (math.exp(-tick.dt / (lag * self._beat)) for lag in (_HASTE, _RECOVERY))
        forced = state["forced"]
        forced[:, 0] = soon + (forced[:, 0] - soon) * np.where(soon > forced[:, 0], falling, rising)
        forced[:, 1] = np.maximum(forced[:, 0] + (forced[:, 1] - forced[:, 0]) * falling, np.minimum(now, soon))
        return forced[:, 1]

    def _eased(self, tick: Tick, state: Arrays, sag: Array) -> tuple[Array, Array]:
        """`[animal, end]` the drop and the roll that suit footholds `sag` `[animal, foot]` under the plane."""
        left, right = sag[:, ::2], sag[:, 1::2]
        lower = np.maximum(left, right)
        twist = (right - left) * (_TWIST / self._anatomy.hip_height)
        wanted = np.stack([np.maximum(lower, _RISE * lower), _MOST_TWIST * np.tanh(twist / _MOST_TWIST)], 1)
        kept, eased = math.exp(-tick.dt / (_LAG * self._beat)) if tick.index else 0, state["eased"]
        eased[:, 0] = wanted + (eased[:, 0] - wanted) * kept
        eased[:, 1] = eased[:, 0] + (eased[:, 1] - eased[:, 0]) * kept
        return eased[:, 1, 0], eased[:, 1, 1]


def _of_pairs(feet: Array) -> Array:
    return np.maximum(feet[:, ::2], feet[:, 1::2])


def _lowering(tops: Array, drop: Array) -> Array:
    """`[animal, 7]` moves of the trunk that lower the `tops` of the fore and hind legs by `drop` `[animal, end]`."""
    ends = (tops[:, ::2] + tops[:, 1::2]) / 2
    axis, middle = ends[:, 1] - ends[:, 0], (ends[:, 0] + ends[:, 1]) / 2
    turn = quat.about(LEFT, np.arctan2(drop[:, 0] - drop[:, 1], np.maximum(axis[:, 1], length(axis) / 2)))
    shift = middle - quat.rotate(turn, middle)
    shift[:, 2] -= (drop[:, 0] + drop[:, 1]) / 2
    return rigid.make(turn, shift)
