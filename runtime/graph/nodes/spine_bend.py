"""The body in a turn: the head looks into it, the spine arcs along it, and the whole animal leans."""

from dataclasses import dataclass

import numpy as np

from ... import quat, rigid
from ...anatomy import Anatomy
from ...arrays import FORWARD, UP, Array
from ...kinematics import Kinematics
from ...state import Arrays
from ..node import Context, Node, PoseOp, socket
from ..pose import Mix, Pose
from ..tick import Tick

# Shares of the bend by which the chest and the hips, and so their feet, turn from the root.
_ENDS = np.array([0.5, 0.5, -0.5, -0.5], np.float32)
_TAIL_TIP = -1.3
_STRAIGHT = 1e-4
_ANY_ANGLE = np.ones(3, bool)
_MEAN_OF_LEGS = np.full(4, 0.25, np.float32)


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
        self._before = Kinematics(skeleton.parents, np.concatenate([carriers, skeleton.parents[self._bones]]))
        self._trunk_ends = Kinematics(skeleton.parents, carriers)
        self._ankles = UP * rest[anatomy.feet, 6].mean()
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
        self._lean(bent, angles[:, 2])
        # A lifted foot stays in the plane of its leaning leg.
        inward = feet[..., 2] * np.sin(angles[:, 2:])
        bent[:, anatomy.targets, 4] += inward
        feet[..., 0] += inward
        # After the lean, or a head that is turned into it would dip.
        if np.count_nonzero(angles[:, :2]):
            feet = self._arc(bent, feet, angles[:, :2])
        if anatomy.is_reversed:
            # These legs hang from their feet, and would be left behind by the trunk.
            held = rigid.relative(self._trunk_ends(pose.local[some]), bent[:, anatomy.feet])
            bent[:, anatomy.feet] = rigid.compose(self._trunk_ends(bent), held)
        local[some], prints[some] = bent, feet
        return pose._replace(local=local, prints=prints)

    def _arc(self, local: Array, prints: Array, angles: Array) -> Array:
        """Bend `local` in place about the middle of the trunk, and return the moved `prints`."""
        anatomy, legs = self._anatomy, len(_ENDS)
        model = self._before(local)
        upright = quat.rotate(quat.inverse(model[:, legs:, :4]), UP)
        turns = quat.about(upright, angles @ self._steps)
        local[:, self._bones, :4] = quat.multiply(turns, local[:, self._bones, :4])
        before, after = rigid.apply(np.array([model[:, :legs], self._trunk_ends(local)]), self._sockets)
        back = _MEAN_OF_LEGS.dot(before - after)[:, None]
        local[:, anatomy.body, 4:] += back[:, 0]

        targets, yaw = local.take(anatomy.targets, axis=1), quat.about(UP, angles[:, :1] * _ENDS)
        after += back
        after[..., 2] = before[..., 2]
        targets[..., :4] = quat.multiply(yaw, targets[..., :4])
        targets[..., 4:], prints = quat.rotate(yaw, np.array([targets[..., 4:], prints]) - before) + after
        local[:, anatomy.targets] = targets
        return prints

    def _lean(self, local: Array, lean: Array) -> None:
        """Tip the body in place about the line of the ankles, and lower it so that the outer legs still reach."""
        tip, body = quat.about(-FORWARD, lean), local[:, self._anatomy.body]
        body[:, :4] = quat.multiply(tip, body[:, :4])
        body[:, 4:] = quat.rotate(tip, body[:, 4:] - self._ankles) + self._ankles
        body[:, 6] -= self._half_width * np.abs(np.sin(lean))
