# SPDX-License-Identifier: MIT
"""Leg IK for one to four segments, in closed form, for all legs of all animals at once.

A mammal's leg works like a pantograph: thigh and metatarsus stay parallel while the shin turns between them, and a
loaded foreleg bends at the elbow alone. So each segment belongs to one of two groups that turn as a piece. The sums
of the two groups make a two-bone problem, which has one solution for a given bend direction.

A leg of one segment cannot fold. It points at its target, and slides along itself into the body.
"""

import cmath
from typing import NamedTuple

import numpy as np

from .. import quat, rigid
from ..anatomy import Anatomy
from ..arrays import FORWARD, LEFT, TINY, Array, cross, dot, length, normalize

_TIGHTEST_FOLD = np.radians(160)
# A pose bent this far the wrong way (as a sine) was meant so, and keeps its bend.
_OVERBENT = 0.1
# How strongly the hinge of a nearly straight leg prefers the animal's sideways axis to its own bend.
_SIDEWAYS_PULL, _SPRAWLED_PULL = 0.5, 0.1
# The share of its soft zone that a leg leaves unused, however far away the target is.
_NEVER_STRAIGHT = 0.2
# The dot products that a fold needs, among the first group, the second, the hinge and the groups' cross product.
_FACTORS = np.array([[0, 1, 0, 0, 1, 3], [0, 1, 1, 2, 2, 2]])


class Legs(NamedTuple):
    """Posed legs as two-bone problems. Arrays are `[..., foot]`, and vectors are in model space."""

    joints: Array
    """`[..., foot, joint, 7]` from the top of the leg to the foot."""
    segments: Array
    """`[..., foot, segment, 3]` from each joint to the next."""
    first: Array
    """`[..., foot, 3]` the sum of the first group's segments."""
    second: Array
    hinge: Array
    """`[..., foot, 3]` the unit axis about which the second group turns."""
    bend: Array
    """Radians from straight; negative if the leg is bent the wrong way."""
    squares: Array
    """With `product`, the law of cosines: the squared reach is `squares + product * cos(bend)`."""
    product: Array

    def reach(self, bend: Array | float) -> Array:
        """The distance from the top of the leg to the ankle at a `bend`."""
        return np.sqrt(np.abs(self.squares + self.product * np.cos(bend)))


class LegSolver:
    """Moves the feet of one anatomy, normal or reverse-chain, to targets."""

    def __init__(self, anatomy: Anatomy, steady: bool = False) -> None:
        """With `steady`, the first axis is time, and each leg bends in every frame the way it does in most."""
        self.anatomy, self._steady = anatomy, steady
        most = max(len(leg.segments) for leg in anatomy.legs)
        # `[foot, joint]` bones. Shorter legs repeat the foot, which adds segments of no length.
        self.chain = np.array([[*leg.segments, *[leg.foot] * (most + 1 - len(leg.segments))] for leg in anatomy.legs])
        self._parents = anatomy.skeleton.parents[self.chain]
        self._is_foot = (self.chain == anatomy.feet[:, None])[..., None]
        knee_forward = np.array([[leg.knee_forward] for leg in anatomy.legs])
        order, is_rigid = np.arange(most), np.array([len(leg.segments) == 1 for leg in anatomy.legs])
        self._is_rigid = is_rigid if is_rigid.any() else None
        self._second = np.where(knee_forward | anatomy.is_sprawled, order == 1, order >= 1)[..., None]

        self._sums = np.tri(most + 1, most, -1, np.float32)
        self._in_second = self._second.swapaxes(1, 2).astype(np.float32)

        rest = anatomy.skeleton.model_rest[self.chain]
        first, second = self._groups(rest)
        sideways = np.where(knee_forward, LEFT, -LEFT)
        bend = cross(normalize(first), normalize(second))
        hinge = bend * (dot(bend, sideways) > 0)[:, None] + _SIDEWAYS_PULL * sideways
        if anatomy.is_sprawled:
            # These legs fold across the body, about an axis that lies along it.
            along_body = np.outer([-1, 1, -1, 1], FORWARD)
            hinge = bend * (dot(bend, along_body) > 0)[:, None] + _SPRAWLED_PULL * along_body
        along = normalize(first + second)
        hinge = normalize(hinge - along * dot(hinge, along)[:, None])
        self._hinge = quat.rotate(quat.inverse(rest[:, 0, :4]), hinge)

    def _groups(self, joints: Array, segments: Array | None = None) -> tuple[Array, Array]:
        if segments is None:
            segments = joints[..., 1:, 4:] - joints[..., :-1, 4:]
        second = (self._in_second @ segments)[..., 0, :]
        return joints[..., -1, 4:] - joints[..., 0, 4:] - second, second

    def span(self, joints: Array) -> Array:
        """`[..., foot]` the farthest that each leg reaches, given `model[..., chain, :]`."""
        first, second = self._groups(joints)
        return length(first) + length(second)

    def span_at(self, joints: Array, fold: float) -> tuple[Array, Array]:
        """`[..., foot]` the `span`, and how far each leg reaches when folded by `fold` radians."""
        lengths = length(np.array(self._groups(joints)))
        first, second = lengths[0], lengths[1]
        return first + second, np.abs(first + second * cmath.exp(1j * fold))

    def measure(self, joints: Array) -> Legs:
        """The legs whose model transforms are `joints`, that is `model[..., chain, :]`."""
        segments = joints[..., 1:, 4:] - joints[..., :-1, 4:]
        first, second = self._groups(joints, segments)
        hinge = quat.rotate(joints[..., 0, :4], self._hinge)
        vectors = np.array([first, second, hinge, cross(first, second)])
        products = dot(vectors.take(_FACTORS[0], 0), vectors.take(_FACTORS[1], 0)).astype(float)
        first_squared, second_squared, both, first_along, second_along, sine = products
        along_hinge = first_along * second_along
        squares, cosine = first_squared + second_squared + 2.0 * along_hinge, both - along_hinge
        product = 2.0 * np.hypot(cosine, sine) + TINY
        return Legs(joints, segments, first, second, hinge, np.arctan2(sine, cosine), squares, product)

    def solve_joints(self, joints: Array, targets: Array, softness: Array | float = 0.0) -> Array:
        """New model transforms of `joints` `[..., foot, joint, 7]`, with the feet at `targets` `[..., foot, 7]`.

        A foot that is out of reach stays on its leg and takes the target's rotation. `softness` (`[..., foot]` or
        one number) is the last share of the span, over which the leg eases towards straight and falls short of the
        target. A target where the foot already is changes nothing.
        """
        wanted = targets[..., 4:] - joints[..., 0, 4:]
        return self.bent(self.measure(joints), wanted, length(wanted), targets[..., :4], softness)

    def bent(self, legs: Legs, towards: Array, distance: Array, rotations: Array, softness: Array | float) -> Array:
        """The joints of `legs` with each ankle `distance` along `towards` from the top, and the feet at `rotations`."""
        joints = legs.joints
        if np.count_nonzero(softness):
            distance = _softened(legs, distance, softness)
        cosine = np.minimum(np.maximum((distance * distance - legs.squares) / legs.product, -1.0), 1.0)
        bend = np.minimum(np.arccos(cosine), np.maximum(np.abs(legs.bend), _TIGHTEST_FOLD))
        leaning = np.sin(legs.bend).mean(0) if self._steady else np.sin(legs.bend)
        turn = quat.about(legs.hinge, (np.copysign(bend, leaning + _OVERBENT) - legs.bend).astype(towards.dtype))
        swing = quat.between(legs.first + quat.rotate(turn, legs.second), towards)[..., None, :]
        turns = np.where(self._second, quat.multiply(swing, turn[..., None, :]), swing)
        solved = self._turned(joints, legs.segments, turns, rotations)
        if self._is_rigid is not None:
            slide = np.minimum(distance - legs.reach(0.0), 0) * self._is_rigid
            solved[..., 4:] += (normalize(towards) * slide[..., None])[..., None, :]
        return solved

    def rotated(self, joints: Array, rotations: Array) -> Array:
        """`joints` with the model `rotations` `[..., foot, joint, 4]`, still joined to the top of the leg."""
        turns = quat.multiply(rotations, quat.inverse(joints[..., :4]))[..., :-1, :]
        return self._turned(joints, joints[..., 1:, 4:] - joints[..., :-1, 4:], turns, rotations[..., -1, :])

    def _turned(self, joints: Array, segments: Array, turns: Array, feet: Array) -> Array:
        """Each joint's rotation and the segment that starts there turn together. The feet take the rotations `feet`."""
        links = rigid.turned(turns, np.concatenate([joints[..., :-1, :4], segments], axis=-1))
        solved = np.empty((*turns.shape[:-2], *joints.shape[-2:]), joints.dtype)
        solved[..., :-1, :4] = links[..., :4]
        np.copyto(solved[..., :4], feet[..., None, :], where=self._is_foot)
        solved[..., 4:] = joints[..., :1, 4:] + self._sums @ links[..., 4:]
        return solved

    def with_joints(self, local: Array, model: Array, joints: Array) -> Array:
        """A copy of `local`, whose model pose is `model`, with the legs at the model transforms `joints`."""
        model, local = model.copy(), local.copy()
        model[..., self.chain, :] = joints
        local[..., self.chain, :] = rigid.relative(model[..., self._parents, :], joints)
        return local

    def solve(self, local: Array, targets: Array, softness: Array | float = 0.0) -> Array:
        """A copy of the local poses `[..., bone, 7]` with the feet at the model-space `targets`."""
        model = self.anatomy.skeleton.to_model(local)
        return self.with_joints(local, model, self.solve_joints(model[..., self.chain, :], targets, softness))


def _softened(legs: Legs, distance: Array, softness: Array | float) -> Array:
    """`distance`, eased so that it never quite straightens the leg. The leg's own pose is always allowed."""
    span = legs.reach(0.0)
    ease_from = np.maximum(span * (1 - softness), legs.reach(legs.bend))
    room = np.maximum(span * (1 - _NEVER_STRAIGHT * softness) - ease_from, TINY)
    return np.minimum(distance, ease_from) + room * np.tanh(np.maximum(distance - ease_from, 0) / room)
