# SPDX-License-Identifier: MIT
"""Turning the bones of the trunk by shares of an angle, on either kind of skeleton."""

from collections.abc import Mapping

import numpy as np

from .. import quat, rigid
from ..anatomy import Anatomy
from ..arrays import Array
from ..kinematics import Kinematics


def neck_and_head(anatomy: Anatomy) -> list[int]:
    return [*anatomy.neck, *([] if anatomy.head is None else [anatomy.head])]


def along_spine(anatomy: Anatomy) -> Array:
    """Each spine bone's place from 0 at the hips to 1 at the chest; a lone bone is at 0.5."""
    count = len(anatomy.spine)
    return np.linspace(0, 1, count) if count > 1 else np.array([0.5])


class SpineTurn:
    """Spreads two angles over the spine, neck and tail, whichever way their hierarchy runs."""

    def __init__(self, anatomy: Anatomy, own: Mapping[int, tuple[float, float]]) -> None:
        """`own` gives some bones' turns in model space, for one radian of each angle. Others follow their parents."""
        parents = anatomy.skeleton.parents
        self.shares = np.zeros((len(parents), 2), np.float32)
        """`[bone, angle]`."""
        for bone in range(1, len(parents)):
            self.shares[bone] = own.get(bone, self.shares[parents[bone]])
        steps = self.shares - self.shares[np.maximum(parents, 0)]
        self.bones = np.flatnonzero(steps.any(1))
        """Those that turn relative to their parents."""
        self._steps = steps[self.bones].T.copy()
        self._axes = quat.to_matrix(anatomy.skeleton.model_rest[self.bones, :4]).swapaxes(0, 1).reshape(3, -1)

    def apply(self, local: Array, axis: Array, angles: Array) -> None:
        """Turn `local` in place by float32 `angles` `[animal, 2]`, about `axis` `[..., 3]` of the rest pose."""
        turns = quat.about(axis.dot(self._axes).reshape(*axis.shape[:-1], -1, 3), angles.dot(self._steps))
        local[:, self.bones, :4] = quat.multiply(local.take(self.bones, axis=1)[..., :4], turns)


def leg_parents(anatomy: Anatomy) -> Array:
    """`[foot]` the bone that each leg hangs from, or would if the skeleton were not reversed."""
    if not anatomy.is_reversed:
        return anatomy.skeleton.parents[anatomy.tops]
    ends = [anatomy.spine[-1]] * 2 + [anatomy.spine[0]] * 2
    return np.array([end if leg.girdle is None else leg.girdle for end, leg in zip(ends, anatomy.legs, strict=True)])


class ReversedLegs:
    """A reversed leg hangs from its foot, and would stay behind when the trunk moves. Other legs need nothing."""

    def __init__(self, anatomy: Anatomy) -> None:
        self._parents = Kinematics(anatomy.skeleton.parents, leg_parents(anatomy)) if anatomy.is_reversed else None
        self._feet, rest = anatomy.feet, anatomy.skeleton.model_rest
        self._tops = Kinematics(anatomy.skeleton.parents, anatomy.tops) if anatomy.is_reversed else None
        self._sockets = rigid.relative(rest[leg_parents(anatomy)], rest[anatomy.tops])[:, 4:]

    def attach(self, local: Array, shares: Array) -> None:
        """Close `shares` `[animal, 1]` of the gap that a blend opens at the top of each leg, in place."""
        if self._parents and self._tops:
            gaps = rigid.apply(self._parents(local), self._sockets) - self._tops(local)[..., 4:]
            local[:, self._feet, 4:] += gaps * shares[..., None]

    def follow(self, before: Array, after: Array) -> None:
        """Move the legs of the local poses `after`, in place, as the trunk has moved since `before`."""
        if self._parents:
            was, now = self._parents(np.stack([before, after]))
            after[:, self._feet] = rigid.compose(now, rigid.relative(was, before[:, self._feet]))
