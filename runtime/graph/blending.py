# SPDX-License-Identifier: MIT
"""The arithmetic that nodes share: blending poses, and adding to them."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from .. import quat, rigid
from ..anatomy import Anatomy
from ..arrays import Array
from ..clip import Clip
from ..errors import FootfallError
from ..feet.goals import blended_goals
from .bank import ClipBank, normalized
from .pose import Pose, mapped

Space = Literal["local", "model"]


def unit(value: Array) -> Array:
    """`value` kept within 0..1, as float32."""
    return np.minimum(np.maximum(value, 0), 1, dtype=np.float32)


def blended(bank: ClipBank, base: Pose, other: Pose, shares: Array, curve_shares: Array | None = None) -> Pose:
    """`shares` `[animal, bone]` is the share of `other`. Goals follow their feet, and by default so do curves."""
    feet, curves = shares[:, bank.anatomy.feet], base.curves
    if curves.size:
        curve_shares = bank.curves.shares(shares) if curve_shares is None else curve_shares
        curves = curves + (other.curves - curves) * curve_shares
    return Pose(rigid.blend(base.local, other.local, shares), blended_goals(base.goals, other.goals, feet), curves)


def averaged(poses: Sequence[Pose], shares: Array) -> Pose:
    """The blend of `poses` by `shares` `[animal, pose]`, which sum to 1."""

    def average(*arrays: Array) -> Array:
        stack, are_transforms = np.stack(arrays, axis=1), arrays[0].ndim == 3
        if are_transforms:
            strongest = stack[np.arange(len(stack)), shares.argmax(1), None, :, :4]
            stack[..., :4] = quat.align(stack[..., :4], strongest)
        mean = np.einsum("ap,ap...->a...", shares, stack)
        return normalized(np.ascontiguousarray(mean)) if are_transforms else mean

    return mapped(average, *poses)


def scaled(change: Array, shares: Array) -> Array:
    """`shares` `[animal, bone]` of the additive `change` `[animal, bone, 7]`, along the arc as engines take it."""
    if (shares == 1).all():
        return change
    shares = shares[..., None]
    return rigid.make(quat.from_vector(quat.to_vector(change[..., :4]) * shares), change[..., 4:] * shares)


def reference_of(anatomy: Anatomy, clip: Clip) -> Array:
    """`[bone, 7]` the local pose that an additive is measured from."""
    return clip.poses[0] if clip.reference == "first_frame" else anatomy.skeleton.rest


def are_additive(clips: Sequence[Clip]) -> bool:
    """Whether `clips`, which one node plays in turn or together, are additives; they must agree."""
    for clip in clips:
        if bool(clip.reference) != bool(clips[0].reference):
            raise FootfallError(f"only one of '{clips[0].name}' and '{clip.name}' is an additive. Use one kind.")
    return bool(clips[0].reference)


class Adder:
    """Lays additives over poses. The foot goals stay those of the base."""

    def __init__(self, bank: ClipBank, mask: Array, space: Space = "local", reference: Array | None = None) -> None:
        anatomy, self._curves = bank.anatomy, bank.curves
        self._skeleton, self._mask, self._space = anatomy.skeleton, mask, space
        self._reference = anatomy.skeleton.rest if reference is None else reference
        self._back = quat.inverse(self._skeleton.to_model(self._reference)[:, :4])

    def __call__(self, base: Pose, change: Pose, share: Array, curve_shares: Array | None = None) -> Pose:
        """`share` is `[animal]`. `curve_shares` is as for `blended`."""
        some = np.flatnonzero(share)
        if not len(some):
            return base
        under, part = base.local[some], scaled(change.local[some], share[some, None] * self._mask)
        added = rigid.add(under, part)
        if self._space == "model":
            added[:, 1:, :4] = self._turned_in_model(under, part)
        local = base.local.copy()
        local[some] = added
        if not base.curves.size:
            return base._replace(local=local)
        shares = self._curves.shares(share[:, None] * self._mask) if curve_shares is None else curve_shares
        return base._replace(local=local, curves=self._curves.added(base.curves, change.curves, shares))

    def _turned_in_model(self, under: Array, change: Array) -> Array:
        """Local rotations, but for the root's, once each bone has turned about the axes it was posed about."""
        skeleton = self._skeleton
        turns = quat.multiply(skeleton.to_model(rigid.add(self._reference, change))[..., :4], self._back)
        model = quat.multiply(turns, skeleton.to_model(under)[..., :4])
        return quat.multiply(quat.inverse(model[:, skeleton.parents[1:]]), model[:, 1:])
