# SPDX-License-Identifier: MIT
"""Leg IK for two to four segments, in closed form, for all legs of all animals at once.

A mammal's leg works like a pantograph: thigh and metatarsus stay parallel while the shin turns between them, and a
loaded foreleg bends at the elbow alone. So each segment belongs to one of two groups that turn as a piece. The sums
of the two groups make a two-bone problem, which has one solution for a given bend direction: nothing can flip.
"""

import cmath

import numpy as np

from . import quat, rigid
from .anatomy import Anatomy
from .arrays import LEFT, TINY, Array, cross, dot, length, normalize
from .kinematics import Kinematics

_TIGHTEST_FOLD = np.cos(np.radians(160))
# A pose bent this far the wrong way (as a sine) was meant so, and keeps its bend.
_OVERBENT = 0.1
# How strongly the hinge of a nearly straight leg prefers the animal's sideways axis to its own bend.
_SIDEWAYS_PULL = 0.5
# The share of its soft zone that a leg leaves unused, however far away the target is.
_NEVER_STRAIGHT = 0.2
# The dot products that a fold needs, among the first group, the second, the hinge and the groups' cross product.
_FACTORS = np.array([[0, 1, 0, 0, 1, 3], [0, 1, 1, 2, 2, 2]])


class LegSolver:
    """Moves the feet of one anatomy, normal or reverse-chain, to targets."""

    def __init__(self, anatomy: Anatomy, steady: bool = False) -> None:
        """With `steady`, the first axis is time, and each leg bends in every frame the way it does in most."""
        self.anatomy, self._steady = anatomy, steady
        most = max(len(leg.segments) for leg in anatomy.legs)
        # `[foot, joint]` bones. Shorter legs repeat the foot, which adds segments of no length.
        self.chain = np.array([[*leg.segments, *[leg.foot] * (most + 1 - len(leg.segments))] for leg in anatomy.legs])
        self._parents = anatomy.skeleton.parents[self.chain]
        bones = np.union1d([anatomy.body, *self.chain.flat], self._parents)
        self._leg_model = Kinematics(anatomy.skeleton.parents, bones)
        self._off_root = slice(int(bones[0] == 0), None)
        on_root = np.flatnonzero(anatomy.skeleton.parents[bones] == 0)
        self._on_root = bones[on_root], on_root
        self._in_leg_model = bones.searchsorted(self.chain), bones.searchsorted(self._parents)
        self._is_foot = (self.chain == anatomy.feet[:, None])[..., None]
        knee_forward = np.array([[leg.knee_forward] for leg in anatomy.legs])
        order = np.arange(most)
        self._second = np.where(knee_forward, order == 1, order >= 1)[..., None]

        self._sums = np.tri(most + 1, most, -1, np.float32)
        self._in_second = self._second.swapaxes(1, 2).astype(np.float32)

        rest = anatomy.skeleton.model_rest[self.chain]
        first, second = self._groups(rest)
        sideways = np.where(knee_forward, LEFT, -LEFT)
        bend = cross(normalize(first), normalize(second))
        hinge = bend * (dot(bend, sideways) > 0)[:, None] + _SIDEWAYS_PULL * sideways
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

    def solve_joints(self, joints: Array, targets: Array, softness: Array | float = 0.0) -> Array:
        """New model transforms of `joints` `[..., foot, joint, 7]`, with the feet at `targets` `[..., foot, 7]`.

        A foot that is out of reach stays on its leg and takes the target's rotation. `softness` (`[..., foot]` or
        one number) is the last share of the span, over which the leg eases towards straight and falls short of the
        target. A target where the foot already is changes nothing.
        """
        top = joints[..., 0, 4:]
        segments = joints[..., 1:, 4:] - joints[..., :-1, 4:]
        first, second = self._groups(joints, segments)
        hinge = quat.rotate(joints[..., 0, :4], self._hinge)
        wanted = targets[..., 4:] - top
        turn = quat.about(hinge, _fold(first, second, hinge, length(wanted), softness, self._steady))
        swing = quat.between(first + quat.rotate(turn, second), wanted)[..., None, :]
        turns = np.where(self._second, quat.multiply(swing, turn[..., None, :]), swing)

        # Each joint's rotation and the segment that starts there turn together.
        links = rigid.turned(turns, np.concatenate([joints[..., :-1, :4], segments], axis=-1))
        solved = np.empty((*turns.shape[:-2], *joints.shape[-2:]), joints.dtype)
        solved[..., :-1, :4] = links[..., :4]
        np.copyto(solved[..., :4], targets[..., None, :4], where=self._is_foot)
        solved[..., 4:] = top[..., None, :] + self._sums @ links[..., 4:]
        return solved

    def with_joints(self, local: Array, model: Array, joints: Array) -> Array:
        """A copy of `local`, whose model pose is `model`, with the legs at the model transforms `joints`."""
        model, local = model.copy(), local.copy()
        model[..., self.chain, :] = joints
        local[..., self.chain, :] = rigid.relative(model[..., self._parents, :], joints)
        return local

    def solve(self, local: Array, targets: Array, softness: Array | float = 0.0) -> Array:
        """A copy of the local poses `[..., bone, 7]` with the feet at the model-space `targets`."""
        return self.solve_from(local, self.leg_model(local), targets, softness)

    def leg_model(self, local: Array) -> Array:
        """Model transforms of just the bones that `headroom` and `solve_from` need."""
        return self._leg_model(local)

    def joints(self, model: Array) -> Array:
        """`[..., foot, joint, 7]` a copy of the legs in a `leg_model`."""
        return model.take(self._in_leg_model[0], axis=-2)

    def carried(self, model: Array) -> Array:
        """A view of the part of a `leg_model` that moves with the trunk."""
        return model[..., self._off_root, :]

    def follow(self, local: Array, model: Array) -> None:
        """Put the trunk and the legs of `local`, in place, where the `carried` part of its `leg_model` was moved."""
        bones, rows = self._on_root
        local[..., bones, :] = model.take(rows, axis=-2)

    def headroom(self, model: Array, targets: Array) -> Array:
        """`[..., foot]` how far each leg's top could rise and still reach its target; negative if it must sink."""
        joints = self.joints(model)
        apart = joints[..., 0, 4:] - targets[..., 4:]
        return np.sqrt(np.maximum(self.span(joints) ** 2 - dot(apart[..., :2], apart[..., :2]), 0)) - apart[..., 2]

    def lower(self, local: Array, model: Array, depth: Array) -> None:
        """Bring the body and the legs down by `depth` `[...]`, in place, in `local` and in its `leg_model`."""
        local[..., self.anatomy.body, 6] -= depth
        model[..., self._off_root, 6] -= depth[..., None]

    def solve_from(self, local: Array, model: Array, targets: Array, softness: Array | float = 0.0) -> Array:
        """`solve`, given the `leg_model`, which it overwrites."""
        chain, parents = self._in_leg_model
        joints = model[..., chain, :] = self.solve_joints(model.take(chain, axis=-2), targets, softness)
        local = local.copy()
        local[..., self.chain, :] = rigid.relative(model.take(parents, axis=-2), joints)
        return local


def _fold(first: Array, second: Array, hinge: Array, distance: Array, softness: Array | float, steady: bool) -> Array:
    """The angle to turn `second` about `hinge` so that `first + second` is `distance` long."""
    vectors = np.array([first, second, hinge, cross(first, second)])
    products = dot(vectors.take(_FACTORS[0], 0), vectors.take(_FACTORS[1], 0))
    first_squared, second_squared, both, first_along, second_along, sine = products
    along_hinge = first_along * second_along
    squares = first_squared + second_squared + 2 * along_hinge
    cosine = both - along_hinge
    product = np.maximum(np.hypot(cosine, sine), TINY)

    if np.count_nonzero(softness):
        span = np.sqrt(squares + 2 * product)
        ease_from = np.maximum(span * (1 - softness), np.sqrt(np.maximum(squares + 2 * cosine, 0)))
        room = np.maximum(span * (1 - _NEVER_STRAIGHT * softness) - ease_from, TINY)
        distance = np.minimum(distance, ease_from) + room * np.tanh(np.maximum(distance - ease_from, 0) / room)

    tightest = np.minimum(_TIGHTEST_FOLD, cosine / product)
    bend = np.arccos(np.minimum(np.maximum((distance * distance - squares) / (2 * product), tightest), 1))
    leaning = (sine / product).mean(0) if steady else sine / product
    return np.copysign(bend, leaning + _OVERBENT) - np.arctan2(sine, cosine)
