# SPDX-License-Identifier: MIT
"""From a pose and its foot goals to the finished pose: model space once, then the trunk, then the legs."""

import math

import numpy as np

from .. import quat, rigid
from ..anatomy import Anatomy
from ..arrays import TINY, Array, dot, length, smoothstep
from ..kinematics import Kinematics
from ..state import Arrays
from .goals import Goals, PegFit, SkinFit, ankle_targets
from .legs import Legs, LegSolver
from .trunk import TrunkFit, end_points, shortfall, trunk_move

# The share of its full length to which a leg is ever stretched. Any straighter, and its knee would snap.
_STRAIGHTEST = 0.995
# The trunk rises again rather than fold a planted leg by more than this.
_DEEPEST_FOLD = math.radians(120)
# In hip heights: a foot that is lifted this high no longer pulls the trunk down, and falls short instead.
_NO_PULL = 0.08
# Along the animated leg, an ankle stays at least this share of the animated distance from the top of the leg.
_NEAREST = 0.45
# A leg in which a bone would turn by more than the first angle in one tick turns each bone by at most the second,
# which keeps the turn between any two of them under the first.
_FLIP, _FASTEST = math.radians(80), math.radians(40)


class FootSolver:
    """Solves the poses of one anatomy, normal or reverse-chain."""

    def __init__(self, anatomy: Anatomy, crouch: float = 0.0, softness: float = 0.0) -> None:
        self._anatomy, self._softness = anatomy, softness
        self._legs, self._trunk, self._skin = LegSolver(anatomy), TrunkFit(anatomy, crouch), SkinFit(anatomy)
        self._pegs = pegs if (pegs := PegFit(anatomy)).is_peg.any() else None
        parents = anatomy.skeleton.parents
        wanted = self._legs.chain, parents[self._legs.chain], self._skin.bones
        bones = np.unique(np.concatenate([each.ravel() for each in wanted]))
        self._model = Kinematics(parents, bones)
        self._joints, self._parents, self._soles = (bones.searchsorted(each) for each in wanted)
        self._carried = np.array([anatomy.body, *anatomy.feet] if anatomy.is_reversed else [anatomy.body])

    def start(self, count: int) -> Arrays:
        """`rotations` are those of the legs' joints in the last tick, in model space; zero to allow any next pose."""
        return self._trunk.start(count) | {"rotations": np.zeros((count, *self._legs.chain.shape, 4), np.float32)}

    def solve(self, state: Arrays, local: Array, goals: Goals, dt: float) -> tuple[Array, Goals]:
        """A copy of `local` `[animal, bone, 7]` that meets `goals`, and the goals without the work that is now done."""
        model, local = self._model(local), local.copy()
        if np.count_nonzero(goals.refit):
            some = goals.refit.any(1).nonzero()[0]
            goals = goals._replace(ankle=self._skin.ankles(goals, some, model[some[:, None], self._soles]))
        local[:, self._anatomy.targets] = targets = ankle_targets(goals)
        legs = self._legs.measure(model.take(self._joints, axis=1))
        tops, posed, span = legs.joints[:, :, 0, 4:], legs.reach(legs.bend), legs.reach(0.0)

        if self._pegs:
            targets[..., 4:] = self._pegs.ankles(goals, legs.joints[:, :, 0], targets[..., 4:])
        pull = smoothstep(1.0 - goals.lift / (_NO_PULL * self._anatomy.hip_height))
        reach = np.maximum(posed, span * np.minimum(1.0 - goals.slack, _STRAIGHTEST))
        folded, wanted = np.minimum(posed, legs.reach(_DEEPEST_FOLD)), (targets[..., 4:] - tops).astype(float)
        drops = self._trunk.drops(state, goals, pull, shortfall(wanted, reach), length(wanted) - folded, dt)
        move = _lowering(end_points(tops), drops) if np.count_nonzero(drops) else None
        if move is not None:
            if self._pegs:
                targets[..., 4:] = self._pegs.ankles(goals, rigid.compose(move, legs.joints[:, :, 0]), targets[..., 4:])
            # Moving the four targets the other way is the same to the legs, and cheaper than moving every bone.
            targets = rigid.relative(move, targets)

        wanted = _in_front(legs, targets[..., 4:] - tops)
        distance = np.minimum(length(wanted), reach + np.maximum(_STRAIGHTEST * span - reach, 0.0) * pull)
        joints = self._legs.bent(legs, wanted, distance, targets[..., :4], self._softness)
        model[:, self._joints] = joints = self._without_flips(joints, state["rotations"]) if dt else joints
        state["rotations"] = joints[..., :4].copy()
        local[:, self._legs.chain] = rigid.relative(model.take(self._parents, axis=1), joints)
        if move is not None:
            local[:, self._carried] = rigid.compose(move, local.take(self._carried, axis=1))
        done = np.zeros(goals.drop.shape)
        return local, goals._replace(refit=done, drop=done)

    def _without_flips(self, joints: Array, before: Array) -> Array:
        """`joints`, with a leg that would flip taking a few ticks over it. Wild goals and sudden blends cause that."""
        rotations = joints[..., :4]
        if np.abs(dot(rotations, before)).min() > math.cos(_FASTEST / 2):
            return joints
        turns = quat.multiply(rotations, quat.inverse(before))
        folds = quat.multiply(quat.inverse(rotations[:, :, :-1]), rotations[:, :, 1:])
        folded = quat.multiply(quat.inverse(before[:, :, :-1]), before[:, :, 1:])
        least = np.minimum(np.abs(turns[..., 0]).min(2), np.abs(dot(folds, folded)).min(2))
        flips = ((least < math.cos(_FLIP / 2)) & before.any((2, 3)))[..., None, None]
        if not flips.any():
            return joints
        turns = quat.to_vector(turns)
        turns /= np.maximum(length(turns) / _FASTEST, 1)[..., None]
        return np.where(flips, self._legs.rotated(joints, quat.multiply(quat.from_vector(turns), before)), joints)


def _lowering(ends: Array, drops: Array) -> Array:
    """`[animal, 1, 7]` the move that lowers the trunk. The steeper it stands, the more both ends drop together."""
    axis = ends[:, 0] - ends[:, 1]
    steepness = axis[:, 2] ** 2 / (dot(axis, axis) + TINY)
    return trunk_move(ends, (drops - np.maximum(drops, drops[:, ::-1])) * steepness[:, None] - drops)[:, None]


def _in_front(legs: Legs, wanted: Array) -> Array:
    """`wanted`, kept away from the top of the leg. A goal that passed close by it would spin the leg round."""
    posed = legs.first + legs.second
    short = _NEAREST - dot(wanted, posed) / (dot(posed, posed) + TINY)
    return wanted + posed * np.maximum(short, 0.0)[..., None]
