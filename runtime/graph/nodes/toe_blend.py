# SPDX-License-Identifier: MIT
"""Feet that blend by their toes, and so do not sweep through the ground."""

from dataclasses import dataclass

import numpy as np

from ... import quat, rigid
from ...arrays import Array, dot
from ...kinematics import Kinematics
from ...state import Arrays
from ...toes import footprints, toe_shares
from ..bank import ClipBank
from ..node import Context, Node, PoseOp, socket
from ..pose import Mix, Pose
from ..tick import Tick

# A clip with this share of a blend is as good as alone.
_ALONE = 0.999
# Body lengths by which a sole may dip between two frames of one clip before that is corrected too.
_DIP = 0.004


@dataclass(frozen=True)
class ToeBlend(Node):
    """Moves each IK target so that its toe and the height of its sole are the blend of the clips' own.

    Halfway between a folded foot and a flat one, a foot that turns about its ankle points into the ground. On a
    reverse-chain skeleton the foot moves with its target, so no IK is needed.
    """

    pose: str = socket("pose")
    """A blend of clips, straight from the node that blends them."""

    engine = "Unreal: Foot Placement. Unity and Godot: a script that moves the feet or their IK targets"

    def compile(self, context: Context) -> PoseOp:
        return _Correct(self, context)


class _Correct(PoseOp):
    stage = True

    def __init__(self, node: ToeBlend, context: Context) -> None:
        self._node = node
        self._anatomy = anatomy = context.anatomy
        self._shares = toe_shares(anatomy)
        self._feet = Kinematics(anatomy.skeleton.parents, np.concatenate([anatomy.feet, anatomy.sole_bones]))
        self._moved = np.array([anatomy.targets, anatomy.feet][: 1 + anatomy.is_reversed])
        self._dips = np.concatenate([self._dips_of(context.bank, index) for index in range(len(context.bank.clips))])
        self.bypass = node.pose

    def _dips_of(self, bank: ClipBank, index: int) -> Array:
        """For each row of a clip: whether a foot turns so far by the next frame that it dips on the way."""
        clip, anatomy = bank.clips[index], self._anatomy
        if clip.reference or not (clip.speed or clip.turn_rate):
            return np.zeros(clip.frames + 1, bool)
        halves = clip.phases[:-1, None] + 0.5 / clip.frames
        pose = bank.sample(bank.mix(np.array([index]), halves, np.ones_like(halves)))
        lowest = anatomy.sole_points(anatomy.skeleton.to_model(pose.local))[..., 2].min(-1)
        return np.append((lowest < -_DIP * anatomy.body_length).any(1), False)

    def _in_need(self, mix: Mix) -> Array:
        dips = dot(self._dips.take(mix.rows[:, ::2]), mix.weights[:, ::2]) > 0
        return (dips | (mix.largest_share < _ALONE)).nonzero()[0]

    def pose(self, tick: Tick, state: Arrays) -> Pose | Mix:
        source = tick.result(self._node.pose)
        some = self._in_need(source) if isinstance(source, Mix) else np.arange(tick.count)
        if not len(some):
            return source
        anatomy, pose = self._anatomy, tick.pose(self._node.pose)
        model, legs = self._feet(pose.local.take(some, axis=0)), len(anatomy.feet)
        to_target = rigid.compose(pose.local[some[:, None], anatomy.targets], rigid.inverse(model[:, :legs]))
        turns = quat.to_matrix(to_target[..., :4]).swapaxes(-1, -2)
        prints = footprints(anatomy.skinned_soles(model[:, legs:]) @ turns, self._shares) + to_target[..., 4:]
        local = pose.local.copy()
        local[some[:, None, None], self._moved, 4:] += (pose.prints[some] - prints)[:, None]
        return pose._replace(local=local)
