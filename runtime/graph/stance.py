# SPDX-License-Identifier: MIT
"""A standing clip fitted to an animal that stopped with its feet somewhere else."""

import numpy as np

from .. import rigid
from ..anatomy import Anatomy
from ..arrays import Array, dot, smoothstep
from ..ik import LegSolver
from ..toes import footprints, toe_shares
from .pose import Pose

_LEVEL = np.array([1, 1, 0], np.float32)
# In hip heights: a foot keeps its place until it is this high, and has the clip's own by the next.
_CLEAR, _FREE = 0.02, 0.3
# The share of its span that a leg may use.
_STRAIGHTEST = 0.995


class Stance:
    """Keeps the feet of one anatomy, normal or reverse-chain."""

    def __init__(self, anatomy: Anatomy) -> None:
        self._anatomy, self._solver, self._toes = anatomy, LegSolver(anatomy), toe_shares(anatomy)

    def kept(self, pose: Pose, shift: Array, heights: Array, share: Array) -> Pose:
        """`pose` with each low foot's target moved by `shift` `[animal, foot, 3]`, and the body within their reach.

        `heights` `[animal, foot]` are those of the clip's own feet, and `share` `[animal]` is how much of it shows.
        """
        anatomy = self._anatomy
        low = 1 - smoothstep((heights / anatomy.hip_height - _CLEAR) / (_FREE - _CLEAR))
        prints = pose.prints + shift * _LEVEL * low[..., None]
        local, model = pose.local.copy(), anatomy.skeleton.to_model(pose.local)
        # Feet are placed by the toe, which a blend of two tilts would otherwise swing about the ankle.
        to_target = rigid.compose(model[:, anatomy.targets], rigid.inverse(model[:, anatomy.feet]))
        soles = rigid.apply(to_target[:, :, None], anatomy.sole_points(model))
        eased = smoothstep(10 * share)
        local[:, anatomy.targets, 4:] += (prints - pose.prints) + eased[:, None, None] * (
            pose.prints - footprints(soles, self._toes)
        )

        legs = model[:, anatomy.tops, 4:] - local[:, anatomy.targets, 4:]
        reach = self._solver.span(model[:, self._solver.chain]) * _STRAIGHTEST
        highest = np.sqrt(np.maximum(reach**2 - dot(legs[..., :2], legs[..., :2]), (reach / 2) ** 2))
        drop = np.maximum((legs[..., 2] - highest) * low, 0).max(1) * eased
        local[:, anatomy.body, 6] -= drop
        if anatomy.is_reversed:
            # Here the legs hang from the feet, and no leg IK need follow.
            local[:, anatomy.feet, 6] -= drop[:, None]
            local = self._solver.solve(local, local[:, anatomy.targets])
        return Pose(local, prints, pose.contacts, pose.curves)
