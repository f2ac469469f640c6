# SPDX-License-Identifier: MIT
"""The body in a turn: the head looks into it, the spine arcs along it, and the whole animal leans."""

from dataclasses import dataclass

import numpy as np

from ... import quat, rigid
from ...anatomy import Anatomy
from ...arrays import FORWARD, Array, Bilinear
from ...kinematics import Kinematics
from ...plane import flat_view
from ...state import Arrays
from ..node import Context, Node, PoseOp, socket
from ..pose import Mix, Pose
from ..tick import Tick

# Shares of the bend by which the chest and the hips, and so their feet, turn from the root.
_ENDS = np.array([0.5, 0.5, -0.5, -0.5], np.float32)
_HALF_ENDS = 0.5j * _ENDS
_TAIL_TIP = -1.3
_STRAIGHT = 1e-4
_ANY_ANGLE = np.ones(3, bool)
_MEAN_OF_LEGS = np.full(4, 0.25, np.complex64)
# Of a rotation with itself: the world's upright in the space that it turns from.
_upright = Bilinear(quat.SANDWICH[:, :, 2])


@dataclass(frozen=True)
class SpineBend(Node):
    """Spreads a turn over the spine about the world's upright, whichever way the spine's hierarchy runs.

    The IK targets go round with the shoulders and the hips, so a foot lock and leg IK should follow.
    """

    pose: str = socket("pose")
    """The pose to bend."""
    bend: str | float = socket("float", "bend")
    """Radians by which the chest points left of the hips."""
    look: str | float = socket("float", "turn_angle")
    """Radians by which the head points left of the way the animal travels. The neck takes what the chest leaves."""
    lean: str | float = socket("float", "lean")
    """Radians by which the body tips to the left over its feet."""

    engine = "Unreal: Transform (Modify) Bone in component space. Unity: Multi-Rotation. Godot: a skeleton modifier"

    def compile(self, context: Context) -> PoseOp:
        return _Bend(self, context.anatomy)


def _yaw_shares(anatomy: Anatomy) -> Array:
    """`[bone, 2]` each bone's turn in model space, for one radian of bend and for one of look."""
    spine, neck = list(anatomy.spine), [*anatomy.neck, *([] if anatomy.head is None else [anatomy.head])]
    chest = _ENDS[0] if len(spine) > 1 else 0.0
    own = {bone: (share, 0.0) for bone, share in zip(spine, np.linspace(-chest, chest, len(spine)), strict=True)}
    for done, bone in enumerate(neck, 1):
        own[bone] = (chest * (1 - done / len(neck)), done / len(neck))
    for done, bone in enumerate(anatomy.tail, 1):
        own[bone] = (-chest + (_TAIL_TIP + chest) * done / len(anatomy.tail), 0.0)
    shares = np.zeros((len(anatomy.skeleton), 2), np.float32)
    for bone, parent in enumerate(anatomy.skeleton.parents[1:], 1):
        shares[bone] = own.get(bone, shares[parent])
    return shares


def _carriers(anatomy: Anatomy) -> Array:
    """`[foot]` the bone of the trunk that each leg hangs from, or would if it were not reversed."""
    if anatomy.is_reversed:
        return np.array([anatomy.spine[-1]] * 2 + [anatomy.spine[0]] * 2)
    return anatomy.skeleton.parents[anatomy.tops]


class _Bend(PoseOp):
    def __init__(self, node: SpineBend, anatomy: Anatomy) -> None:
        self._node, self._anatomy = node, anatomy
        skeleton, shares = anatomy.skeleton, _yaw_shares(anatomy)
        steps = shares - shares[np.maximum(skeleton.parents, 0)]
        self._bones = np.flatnonzero(steps.any(1))
        self._steps = steps[self._bones].T.copy()
        carriers, rest = _carriers(anatomy), skeleton.model_rest
        self._sockets = rigid.relative(rest[carriers], rest[anatomy.tops])[:, 4:]
        self._shares = shares[np.array([self._bones, skeleton.parents[self._bones]])].swapaxes(1, 2) * 1j
        self._swings = np.array([skeleton.subtree(bone)[carriers] for bone in self._bones], np.complex64).reshape(-1, 4)
        self._before = Kinematics(skeleton.parents, np.concatenate([carriers, self._bones]))
        self._trunk_ends = Kinematics(skeleton.parents, carriers)
        self._ankles = rest[anatomy.feet, 6].mean()
        self._half_width = np.abs(rest[anatomy.tops, 4]).max()
        self.bypass = node.pose
        self.stage = not anatomy.is_reversed

    def pose(self, tick: Tick, state: Arrays) -> Pose | Mix:
        node, anatomy = self._node, self._anatomy
        angles = np.array([tick.value(node.bend), tick.value(node.look), tick.value(node.lean)], np.float32).T
        bending = (np.abs(angles) > _STRAIGHT).dot(_ANY_ANGLE).nonzero()[0]
        if not len(bending):
            return tick.result(node.pose)
        some = bending if len(bending) < tick.count else slice(None)
        pose, angles = tick.pose(node.pose), angles[some]
        local, prints = pose.local.copy(), pose.prints.copy()
        bent, feet = local[some], prints[some]
        sine = np.sin(angles[:, 2])
        self._lean(bent, angles[:, 2], sine)
        # A lifted foot stays in the plane of its leaning leg.
        inward = feet[..., 2] * sine[:, None]
        bent[:, anatomy.targets, 4] += inward
        feet[..., 0] += inward
        # After the lean, or a head that is turned into it would dip.
        if np.count_nonzero(angles[:, :2]):
            tick.leg_turns = np.ones(prints.shape[:2], complex)
            tick.leg_turns[some] = self._arc(bent, feet, angles[:, :2])
        if anatomy.is_reversed:
            # These legs hang from their feet, and would be left behind by the trunk.
            held = rigid.relative(self._trunk_ends(pose.local[some]), bent[:, anatomy.feet])
            bent[:, anatomy.feet] = rigid.compose(self._trunk_ends(bent), held)
        if some is bending:
            local[some], prints[some] = bent, feet
        return Pose(local, prints, pose.contacts, pose.curves)

    def _arc(self, local: Array, prints: Array, angles: Array) -> Array:
        """Bend `local` about the middle of the trunk and take the `prints` along, in place. Returns the legs' turns."""
        anatomy, legs = self._anatomy, len(_ENDS)
        model = self._before(local)
        upright = _upright(model[:, legs:, :4], model[:, legs:, :4])
        turns = quat.about(upright, angles @ self._steps)
        local[:, self._bones, :4] = quat.multiply(local.take(self._bones, axis=1)[..., :4], turns)

        # Seen from above, as X + iY: each bone swings the sockets of the legs that it carries about its own head.
        sockets, heads = flat_view(rigid.apply(model[:, :legs], self._sockets)), flat_view(model[:, legs:, 4:])
        own, inherited = np.exp(angles @ self._shares)
        swing = own - inherited
        moved = sockets * swing.dot(self._swings) - (heads * swing).dot(self._swings)
        drift = moved.dot(_MEAN_OF_LEGS)
        local[:, anatomy.body, 4] -= drift.real
        local[:, anatomy.body, 5] -= drift.imag

        targets, half = local.take(anatomy.targets, axis=1), np.exp(angles[:, :1] * _HALF_ENDS)
        turn = half * half
        shift = sockets - sockets * turn + moved - drift[:, None]
        targets[..., :4] = quat.yawed(targets[..., :4], half)
        for points in (flat_view(targets[..., 4:]), flat_view(prints)):
            points[:] = points * turn + shift
        local[:, anatomy.targets] = targets
        return turn

    def _lean(self, local: Array, lean: Array, sine: Array) -> None:
        """Tip the body in place about the line of the ankles, and lower it so that the outer legs still reach."""
        tip, body = quat.about(-FORWARD, lean), local[:, self._anatomy.body]
        body[:, 6] -= self._ankles
        body[:] = rigid.turned(tip, body)
        body[:, 6] += self._ankles - self._half_width * np.abs(sine)
