# SPDX-License-Identifier: MIT
"""Correcting blended feet by their toes and soles, so that they do not pass through the ground."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Array, dot, highest
from ...feet.goals import SkinFit
from ...kinematics import Kinematics
from ...state import Arrays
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
    """Has each foot placed by its skin, so that its toe and the height of its sole are the blend of the clips' own.

    Halfway between a folded foot and a flat one, a foot that turns about its ankle points into the ground. On a
    reverse-chain skeleton the foot itself is moved, so no IK is needed.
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
        self._skin = SkinFit(anatomy)
        self._reversed_feet = Kinematics(anatomy.skeleton.parents, self._skin.bones) if anatomy.is_reversed else None
        self._dips = np.concatenate([self._dips_of(context.bank, index) for index in range(len(context.bank.clips))])
        self.bypass = node.pose

    def _dips_of(self, bank: ClipBank, index: int) -> Array:
        """For each row of a clip: whether a foot turns so far by the next frame that it dips on the way."""
        clip, anatomy = bank.clips[index], self._anatomy
        if clip.reference or not (clip.speed or clip.turn_rate):
            return np.zeros(clip.frames + 1, bool)
        pose = bank.pose_at(np.array([index]), clip.phases[:-1] + 0.5 / clip.frames)
        lowest = anatomy.sole_points(anatomy.skeleton.to_model(pose.local))[..., 2].min(-1)
        return np.append((lowest < -_DIP * anatomy.body_length).any(1), False)

    def _in_need(self, mix: Mix) -> Array:
        """`[animal]`. The terms of a mix come in pairs: two frames of one clip."""
        dips = self._dips.take(mix.rows[:, ::2])
        if dips.shape[1] == 1:
            return dips[:, 0]
        shares = mix.weights[:, ::2] + mix.weights[:, 1::2]
        return (dot(dips, shares) > 0) | (highest(shares) < _ALONE)

    def pose(self, tick: Tick, state: Arrays) -> Pose | Mix:
        source = tick.result(self._node.pose)
        in_need = self._in_need(source) if isinstance(source, Mix) else np.ones(tick.count, bool)
        if not np.count_nonzero(in_need):
            return source
        local, goals, curves = tick.pose(self._node.pose)
        refitted = goals._replace(refit=np.maximum(goals.refit, in_need[:, None]))
        if self._reversed_feet is None:
            return Pose(local, refitted, curves)
        some, local = in_need.nonzero()[0], local.copy()
        ankle = self._skin.ankles(refitted, some, self._reversed_feet(local[some]))
        local[:, self._anatomy.feet, 4:] += (ankle - goals.ankle)[..., 4:]
        return Pose(local, goals._replace(ankle=ankle), curves)
