# SPDX-License-Identifier: MIT
"""Looking and aiming, from four additive poses that an animator can edit."""

from dataclasses import dataclass

import numpy as np

from ... import quat, rigid
from ...arrays import FORWARD, Array
from ...errors import FootfallError
from ...kinematics import Kinematics
from ...plane import direction
from ...springs import follow
from ...state import Arrays
from ..blending import reference_of, scaled, unit
from ..node import NOT_NEGATIVE, Context, Node, PoseOp, limited, socket
from ..pose import Mix, Pose
from ..tick import Tick

LOOK_TARGET, LOOKING = "look_target", "looking"
"""The parameters that `Herd.look_at` sets: a vector and a float."""

_SIDES = ("left", "right", "up", "down")
_LEAST_TURN = np.radians(1)
# A target must come this far round the other side before the head swings across.
_BEHIND = np.radians(150)
_AT_REST = 1e-3
_ALONE = 0.999


@dataclass(frozen=True)
class LookAt(Node):
    """Turns the head towards a point by adding poses, so the base's own motion survives.

    It measures how far each pose turns the head, and turns no further. Edited poses therefore still aim true.
    """

    pose: str = socket("pose")
    """The pose to add to."""
    left: str = socket("clip")
    """An additive whose last frame looks as far left as the animal can."""
    right: str = socket("clip")
    """The same, to the right."""
    up: str = socket("clip")
    """The same, upwards."""
    down: str = socket("clip")
    """The same, downwards."""
    target: str = socket("vector")
    """The point to look at, in world space."""
    weight: str | float = socket("float", 1.0)
    """How much to look, from 0 to 1. The head eases to any change."""
    aim: float = limited(0.75, (lambda value: 0 <= value <= 1, "Keep it from 0 to 1."))
    """How much of the base's own turning of the head is cancelled. At 1 the head points exactly at the target."""
    half_life: float = limited(0.1, NOT_NEGATIVE)
    """Seconds for the head to cover half of a turn."""

    engine = "Unreal: Aim Offset. Unity: a 2D blend tree on an additive layer. Godot: BlendSpace2D under Add2"

    def compile(self, context: Context) -> PoseOp:
        return Look(self, context)


class Look(PoseOp):
    stage = True
    reports_events = True

    def __init__(self, node: LookAt, context: Context) -> None:
        self._node, self.bypass = node, node.pose
        anatomy = context.anatomy
        skeleton = anatomy.skeleton
        self.head = (*anatomy.spine, *anatomy.neck)[-1] if anatomy.head is None else anatomy.head
        self._has_head = self.head not in anatomy.spine
        self._head_model = Kinematics(skeleton.parents, np.array(self.head))
        self._gaze = quat.rotate(quat.inverse(skeleton.model_rest[self.head, :4]), FORWARD)
        self._rest = skeleton.model_rest[self.head]

        clips = [context.clip(getattr(node, side)) for side in _SIDES]
        indices = np.array([context.indices[clip.name] for clip in clips])
        self._poses = context.bank.pose_at(indices, np.ones(4)).local
        references = np.stack([reference_of(anatomy, clip) for clip in clips])
        turns = self._facing(rigid.add(references, self._poses)) - self._facing(references)
        self._most, self._least = turns[[0, 2], [0, 1]], turns[[1, 3], [0, 1]]
        self.reaches = tuple(turns[range(4), [0, 0, 1, 1]].tolist())
        """The radians by which each pose turns the head, to the left or up."""
        reaches = (self._most[0], -self._least[0], self._most[1], -self._least[1])
        for side, clip, reach in zip(_SIDES, clips, reaches, strict=True):
            if not clip.reference or reach < _LEAST_TURN:
                raise FootfallError(f"'{clip.name}' is not an additive that turns the head {side}. Choose another.")

    def _facing(self, local: Array) -> Array:
        return _angles(quat.rotate(self._head_model(local)[..., :4], self._gaze))

    def start(self, count: int) -> Arrays:
        return {
            # Radians left and up, then the weight.
            "look": np.zeros((count, 3)),
            "rate": np.zeros((count, 3)),
            # In model space: where the head last was, and how later nodes, such as a slope, then moved it.
            "head": np.tile(self._rest, (count, 1)),
            "is_comparable": np.zeros(count, bool),
            "carried": np.tile(rigid.IDENTITY, (count, 1)),
        }

    def update(self, tick: Tick, state: Arrays, weight: Array) -> None:
        node = self._node
        tick.weigh(node.pose, weight)
        share = tick.value(node.weight)
        if not (share.any() or state["look"].any()):
            return
        if len(some := state["is_comparable"].nonzero()[0]) and (shown := tick.last_poses) is not None:
            state["carried"][some] = rigid.compose(self._head_model(shown[some]), rigid.inverse(state["head"][some]))
        state["is_comparable"][:] = False
        space = rigid.compose(tick.root, state["carried"])
        wanted = _angles(rigid.apply(rigid.inverse(space), tick.value(node.target)) - state["head"][:, 4:])
        keeps_side = (np.abs(wanted[:, 0]) > _BEHIND) & (wanted[:, 0] * state["look"][:, 0] < 0)
        wanted[keeps_side, 0] *= -1
        goal = np.column_stack([wanted.clip(self._least, self._most), np.ones(tick.count)]) * unit(share)[:, None]
        look, rate = follow(state["look"], state["rate"], goal, node.half_life, tick.dt)
        moving = ((share > 0) | (np.abs(look).max(1) > _AT_REST))[:, None]
        active = (weight > 0)[:, None]
        state["look"] = np.where(active, look * moving, state["look"])
        state["rate"] = np.where(active, rate * moving, state["rate"])

    def pose(self, tick: Tick, state: Arrays) -> Pose | Mix:
        some = np.flatnonzero(state["look"].any(1) & (tick.weights[self._node.name] > 0))
        if not len(some):
            return tick.result(self._node.pose)
        base, look = tick.pose(self._node.pose), state["look"][some]
        posed, aim = base.local[some], self._node.aim * unit(look[:, 2:])
        own = self._facing(posed)
        turn = (look[:, :2] - own * aim).clip(self._least, self._most)
        shares = (turn / np.where(turn > 0, self._most, self._least)).astype(np.float32)
        sides = (turn < 0) + np.array([0, 2])
        # Pitch comes last, so that each bone nods about an axis that has turned with it.
        for axis in range(2):
            posed = rigid.add(posed, scaled(self._poses[sides[:, axis]], shares[:, axis, None]))

        # Two poses together do not turn the head by quite their sum; the head bone corrects the remainder.
        head = self._head_model(posed)
        wanted = quat.rotate(quat.inverse(head[:, :4]), direction(*(own + turn).T))
        rest = quat.to_vector(quat.between(self._gaze, wanted)) * unit(look[:, 2:])
        if self._has_head:
            for rotation in (posed[:, self.head, :4], head[:, :4]):
                rotation[:] = quat.multiply(rotation, quat.from_vector(rest))
        local = base.local.copy()
        local[some] = posed
        state["head"][some] = head
        # How an action or a blend turns the head is intended, so it is not corrected for.
        is_acting = np.any([np.zeros(tick.count, bool), *tick.performing.values()], axis=0)
        state["is_comparable"][some] = (~is_acting & (tick.weights[self._node.name] > _ALONE))[some]
        return base._replace(local=local)


def _angles(direction: Array) -> Array:
    """`[..., 2]` radians to the left of forward, and up."""
    x, y, z = np.moveaxis(direction, -1, 0)
    return np.stack([np.arctan2(x, -y), np.arctan2(z, np.hypot(x, y))], axis=-1)
