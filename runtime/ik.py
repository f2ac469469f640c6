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


class LegSolver:
    """Moves the feet of one anatomy, normal or reverse-chain, to targets."""

    def __init__(self, anatomy: Anatomy, steady: bool = False) -> None:
        """With `steady`, the first axis is time, and each leg bends in every frame the way it does in most."""
        self.anatomy, self._steady = anatomy, steady
        most = max(len(leg.segments) for leg in anatomy.legs)
        # `[foot, joint]` bones. Shorter legs repeat the foot, which adds segments of no length.
        self.chain = np.array([[*leg.segments, *[leg.foot] * (most + 1 - len(leg.segments))] for leg in anatomy.legs])
        self._parents = anatomy.skeleton.parents[self.chain]
        bones = np.union1d(self.chain, self._parents)
        self._leg_model = Kinematics(anatomy.skeleton.parents, bones)
        self._off_root = np.flatnonzero(bones)
        self._in_leg_model = bones.searchsorted(self.chain), bones.searchsorted(self._parents)
        self._is_foot = (self.chain == anatomy.feet[:, None])[..., None]
        knee_forward = np.array([[leg.knee_forward] for leg in anatomy.legs])
        order = np.arange(most)
        self._second = np.where(knee_forward, order == 1, order >= 1)[..., None]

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
        first, second = map(length, self._groups(joints))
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

        solved = np.empty((*turns.shape[:-2], *joints.shape[-2:]), joints.dtype)
        solved[..., :-1, :4] = quat.multiply(turns, joints[..., :-1, :4])
        solved[..., :4] = np.where(self._is_foot, targets[..., None, :4], solved[..., :4])
        solved[..., 0, 4:] = top
        solved[..., 1:, 4:] = quat.rotate(turns, segments)
        solved[..., 4:] = solved[..., 4:].cumsum(-2)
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

    def headroom(self, model: Array, targets: Array) -> Array:
        """`[..., foot]` how far each leg's top could rise and still reach its target; negative if it must sink."""
        joints = model.take(self._in_leg_model[0], axis=-2)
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
    along_hinge = dot(first, hinge) * dot(second, hinge)
    squares = dot(first, first) + dot(second, second) + 2 * along_hinge
    cosine: Array = dot(first, second) - along_hinge
    sine = dot(cross(first, second), hinge)
    product = np.maximum(np.hypot(cosine, sine), TINY)

    span = np.sqrt(squares + 2 * product)
    ease_from = np.maximum(span * (1 - softness), np.sqrt(np.maximum(squares + 2 * cosine, 0)))
    room = np.maximum(span * (1 - _NEVER_STRAIGHT * softness) - ease_from, TINY)
    distance = np.minimum(distance, ease_from) + room * np.tanh(np.maximum(distance - ease_from, 0) / room)

    tightest = np.minimum(_TIGHTEST_FOLD, cosine / product)
    bend = np.arccos(np.minimum(np.maximum((distance * distance - squares) / (2 * product), tightest), 1))
    leaning = (sine / product).mean(0) if steady else sine / product
    return np.copysign(bend, leaning + _OVERBENT) - np.arctan2(sine, cosine)
