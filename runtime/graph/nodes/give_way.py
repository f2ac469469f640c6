# SPDX-License-Identifier: MIT
"""The trunk lowered and twisted for legs that would not reach."""

import math
from dataclasses import dataclass

import numpy as np

from ... import quat
from ...anatomy import Anatomy
from ...arrays import FORWARD, TINY, Array, length, paired
from ...errors import FootfallError
from ...ik import LegSolver
from ...springs import lags
from ...state import Arrays
from ..node import Context, Node, PoseOp, require_positive, socket
from ..pose import Mix, Pose
from ..tick import Tick
from ..trunk import Hangers
from .foot_placement import FootPlacement

# In units of sqrt(hip height / g): the lag of the filters that follow the footholds, that take the trunk further
# down for a leg that is about to fall short, and that bring it back up.
_LAG, _HASTE, _RECOVERY = 0.25, 0.1, 0.6
# Radians of roll for each hip height between the feet of a pair, the least and the most.
_TWIST, _LEAST_TWIST, _MOST_TWIST = 0.9, 0.015, 0.16
# The share by which an end of the trunk follows footholds above its plane.
_RISE = 0.6
# A foot lifted this many hip heights has no more pull on the trunk, and falls short instead.
_NO_PULL = 0.08
_DEEPEST_FOLD = math.radians(120)
# A leg is never asked to lie flatter than this sine.
_FLATTEST = 0.35
_STRAIGHTEST = 0.995
_NEGLIGIBLE = 1e-6
_MIDDLE_AND_AXIS = np.array([[0.25, -0.5], [0.25, -0.5], [0.25, 0.5], [0.25, 0.5]], complex)
_SINK_AND_TIP = np.array([[-0.5j, 1j], [-0.5j, -1j]])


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
        self._beat = anatomy.beat
        steps = _roll_steps(anatomy)
        self._bones = np.flatnonzero(steps.any(1))
        self._steps = steps[self._bones].T.copy()
        self._axes = quat.rotate(quat.inverse(anatomy.skeleton.model_rest[self._bones, :4]), FORWARD)
        self.bypass = node.pose

    def start(self, count: int) -> Arrays:
        # `[animal, drop or roll * end, goal and filters]`, and `[animal, end]` the further drop after each filter.
        return {"eased": np.zeros((count, 4, 3)), "leading": np.zeros((count, 2)), "forced": np.zeros((count, 2))}

    def pose(self, tick: Tick, state: Arrays) -> Pose | Mix:
        node = self._node
        source, feet = tick.result(node.pose), tick.state(node.feet)
        if tick.is_flat or not np.count_nonzero(feet["seen"] == tick.index):
            return source
        pose = tick.pose(node.pose)
        drop, roll = self._eased(tick, state, feet["sag"])
        local = pose.local.astype(np.float32, order="C")
        tick.within_reach.add(node.name)
        # A roll too slight to see is not worth its time.
        roll = roll - np.minimum(np.maximum(roll, -_LEAST_TWIST), _LEAST_TWIST)
        if np.count_nonzero(roll):
            twists = quat.about(self._axes, roll.astype(np.float32) @ self._steps)
            local[:, self._bones, :4] = quat.multiply(local.take(self._bones, axis=1)[..., :4], twists)
            self._hangers.carry_legs(pose.local, local)
        self._lower(tick, state, local, drop, pose.prints[..., 2].astype(float))
        return Pose(local, pose.prints, pose.contacts, pose.curves)

    def _lower(self, tick: Tick, state: Arrays, local: Array, drop: Array, lift: Array) -> None:
        """Bring each end of the trunk down, in place: by `drop`, and by whatever more its legs need."""
        node, anatomy, feet = self._node, self._anatomy, tick.state(self._node.feet)
        model = self._solver.leg_model(local)
        joints = self._solver.joints(model).astype(float)
        targets = local.take(anatomy.targets, axis=1)[..., 4:].astype(float)
        tops, (span, folded) = joints[:, :, 0, 4:], self._solver.span_at(joints, _DEEPEST_FOLD)
        posed = length(joints[:, :, -1, 4:] - tops)
        reach, folded = np.maximum(posed, node.extension * span), np.minimum(posed, folded)
        lifted = np.minimum(np.abs(lift) / (_NO_PULL * anatomy.hip_height), 1.0)
        pull = 1.0 - lifted * lifted * (3.0 - 2.0 * lifted)
        # The trunk moves in its side view, where a place is the complex Y + iZ.
        sides, ankles = _side_view(tops), _side_view(targets)
        across = tops[..., 0] - targets[..., 0]
        trunk = sides.dot(_MIDDLE_AND_AXIS).T
        turn, shift = _lowering(trunk, drop)
        legs: Array = sides * turn + shift - ankles
        along, above, reach_squared = legs.real, legs.imag, reach * reach
        apart = across * across + along * along
        need = above - np.sqrt(np.maximum(reach_squared - apart, _FLATTEST**2 * reach_squared))
        room = above - np.sqrt(np.maximum(folded * folded - apart, 0.0))
        landing = np.maximum(pull, feet["nearness"])
        soon = np.maximum(_of_pairs((need + feet["descent"]) * landing), 0.0)
        ceiling = -_of_pairs((landing - 1.0) * anatomy.hip_height - room)
        now = _of_pairs(need + (pull - 1) * (anatomy.hip_height * node.most))
        forced = self._forced(tick, state, now, np.maximum(np.minimum(soon, ceiling), now), ceiling)
        turn, shift = _lowering(trunk, np.minimum(drop + forced, node.most * anatomy.hip_height))
        _move(self._solver.carried(model), turn.astype(np.complex64), shift.astype(np.complex64))
        self._solver.follow(local, model)
        tick.leg_models[node.name] = local, model

        # What is still out of reach is drawn in, so that no knee snaps straight.
        legs = sides * turn + shift - ankles
        reach += np.maximum(_STRAIGHTEST * span - reach, 0.0) * pull
        distance = np.hypot(np.abs(legs), across)
        if np.count_nonzero(distance * (1 - _NEGLIGIBLE) > reach):
            short = 1 - reach / np.maximum(distance, reach + TINY)
            local[:, anatomy.targets, 4:] += (np.array([across, legs.real, legs.imag]) * short).transpose(1, 2, 0)

    def _forced(self, tick: Tick, state: Arrays, now: Array, soon: Array, ceiling: Array) -> Array:
        """`[animal, end]` the further drop: all that is needed `now`, and on the way to what will be `soon`.

        It comes back up slowly, unless it is beyond the `ceiling`, where a planted leg has folded as far as it likes.
        """
        most, leading = self._node.most * self._anatomy.hip_height, state["leading"]
        soon = np.minimum(np.maximum(soon, -most), most)
        quick, slow = (math.exp(-tick.dt / (lag * self._beat)) for lag in (_HASTE, _RECOVERY))
        is_urgent = (soon > leading) | (ceiling < leading)
        state["leading"] = leading = soon + (leading - soon) * np.where(is_urgent, quick, slow)
        state["forced"] = np.maximum(leading + (state["forced"] - leading) * quick, np.minimum(now, most))
        return state["forced"]

    def _eased(self, tick: Tick, state: Arrays, sag: Array) -> tuple[Array, Array]:
        """`[animal, end]` the drop and the roll that suit footholds `sag` `[animal, foot]` under the plane."""
        left, right = sag[:, ::2], sag[:, 1::2]
        lower, eased = np.maximum(left, right), state["eased"]
        twist = np.tanh((right - left) * (_TWIST / _MOST_TWIST / self._anatomy.hip_height)) * _MOST_TWIST
        eased[:, :2, 0], eased[:, 2:, 0] = np.maximum(lower, _RISE * lower), twist
        kept = math.exp(-tick.dt / (_LAG * self._beat)) if tick.index else 0
        state["eased"] = eased = eased @ lags(kept, 3)
        return eased[:, :2, -1], eased[:, 2:, -1]


def _move(transforms: Array, turn: Array, shift: Array) -> None:
    """Turn and shift float32 `[animal, bone, 7]` model transforms in the side view, in place."""
    # A quaternion is two complex numbers, and a turn about X multiplies both by its half angle.
    rotation, side, half = paired(transforms[..., :4]), _side_view(transforms), np.sqrt(turn)
    rotation[..., 0] *= half
    rotation[..., 1] *= half
    side[:] = side * turn + shift


def _side_view(places: Array) -> Array:
    """The last two of `[..., number]`, Y and Z, as Y + iZ in the same memory."""
    return paired(places[..., -2:])[..., 0]


def _of_pairs(feet: Array) -> Array:
    return np.maximum(feet[:, ::2], feet[:, 1::2])


def _lowering(trunk: Array, drop: Array) -> tuple[Array, Array]:
    """`[animal, 1]` the turn and the shift, in the side view, that lower the `trunk`'s two ends by `drop`."""
    middle, axis, moves = trunk[0], trunk[1], drop.dot(_SINK_AND_TIP)
    turn = (axis + moves[:, 1]) * axis.conj() + TINY
    turn /= np.abs(turn)
    return turn[:, None], (middle - middle * turn + moves[:, 0])[:, None]
