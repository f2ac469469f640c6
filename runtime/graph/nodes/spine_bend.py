# SPDX-License-Identifier: MIT
"""The body in a turn: the head looks into it, the spine arcs along it, and the whole animal leans."""

from dataclasses import dataclass

import numpy as np

from ... import rigid
from ...anatomy import Anatomy
from ...plane import flat
from ...state import Arrays
from ..node import Context, Node, PoseOp, socket
from ..pose import Mix, Pose
from ..spine import ReversedLegs, SpineTurn, leg_parents, neck_and_head
from ..tick import Tick

# Shares of the bend by which the chest and the hips, and so their feet, turn from the root.
_ENDS = np.array([0.5, 0.5, -0.5, -0.5])
_MEAN_OF_LEGS = np.full(4, 0.25, complex)
_TAIL_TIP = -1.3
# Radians that are too few to see.
_STRAIGHT = 1e-4


@dataclass(frozen=True)
class SpineBend(Node):
    """Spreads a turn over the spine and the neck, and leans the body into it.

    The foot goals go round with the shoulders and the hips, so a foot lock and leg IK should follow.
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


def yaw_shares(anatomy: Anatomy) -> dict[int, tuple[float, float]]:
    """Each bone's turn in model space, for one radian of bend and for one of look."""
    spine, neck = list(anatomy.spine), neck_and_head(anatomy)
    chest = _ENDS[0] if len(spine) > 1 else 0.0
    own = {bone: (share, 0.0) for bone, share in zip(spine, np.linspace(-chest, chest, len(spine)), strict=True)}
    for done, bone in enumerate(neck, 1):
        own[bone] = (chest * (1 - done / len(neck)), done / len(neck))
    for done, bone in enumerate(anatomy.tail, 1):
        own[bone] = (-chest + (_TAIL_TIP + chest) * done / len(anatomy.tail), 0.0)
    return own


class _Bend(PoseOp):
    def __init__(self, node: SpineBend, anatomy: Anatomy) -> None:
        self._node, self._body, self._reversed_legs = node, anatomy.body, ReversedLegs(anatomy)
        self._turn = turn = SpineTurn(anatomy, yaw_shares(anatomy))
        skeleton, rest = anatomy.skeleton, anatomy.skeleton.model_rest
        self._tops, self._ankles = flat(rest[anatomy.tops, 4:]), rest[anatomy.feet, 6].mean()
        self._half_width, self._leg_heights = np.abs(self._tops.real).max(), rest[anatomy.tops, 6] - self._ankles
        # Seen from above, each bone swings the legs that it carries about its head: by its turn, less its parent's.
        carries = np.array([skeleton.subtree(bone)[leg_parents(anatomy)] for bone in turn.bones]).reshape(-1, 4)
        arms = (self._tops - flat(rest[turn.bones, 4:])[:, None]) * carries
        self._swings = np.vstack([arms, -arms])
        self._shares = 1j * turn.shares[np.append(turn.bones, skeleton.parents[turn.bones]), 0].astype(float)
        self.bypass = node.pose
        self.stage = not anatomy.is_reversed

    def pose(self, tick: Tick, state: Arrays) -> Pose | Mix:
        node = self._node
        angles = np.array([tick.value(node.bend), tick.value(node.look), tick.value(node.lean)], float)
        angles *= np.abs(angles) > _STRAIGHT
        if not np.count_nonzero(angles):
            return tick.result(node.pose)
        before, goals, curves = tick.pose(node.pose)
        local, bend, lean = before.copy(), angles[0, :, None], angles[2]
        sine, cosine, none = np.sin(lean), np.cos(lean), np.zeros(tick.count)
        # The axis is the world's upright once the body leans, or a head that is turned into the lean would dip.
        self._turn.apply(local, np.array([-sine, none, cosine], np.float32).T, angles[:2].T.astype(np.float32))
        moved = np.exp(bend * self._shares).dot(self._swings)
        middle = moved.dot(_MEAN_OF_LEGS)

        # The body tips about the line of the ankles, comes down so that the outer legs reach, and stays centred.
        x, y = -sine * self._ankles - middle.real, -middle.imag
        z = (1.0 - cosine) * self._ankles - self._half_width * np.abs(sine)
        tip = np.array([np.cos(0.5 * lean), none, np.sin(0.5 * lean), none, x, y, z], np.float32).T
        local[:, self._body] = rigid.compose(tip, local[:, self._body])
        self._reversed_legs.follow(before, local)

        # Each foot goes round with the top of its leg, and a lifted one stays in the plane of the leaning leg.
        yaw, tops = bend * _ENDS, self._tops + sine[:, None] * self._leg_heights
        turn = np.exp(1j * yaw)
        place = (goals.place + goals.lift * sine[:, None] - tops) * turn + tops + moved - middle[:, None]
        return Pose(local, goals._replace(place=place, sweep=goals.sweep * turn, yaw=goals.yaw + yaw), curves)
