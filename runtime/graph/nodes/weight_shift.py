# SPDX-License-Identifier: MIT
"""The body in a start and a stop: it crouches and pushes, or props its forelegs and sits back."""

from dataclasses import dataclass

import numpy as np

from ...anatomy import Anatomy
from ...arrays import LEFT
from ...state import Arrays
from ..node import NOT_NEGATIVE, Context, Node, PoseOp, limited, socket
from ..pose import Mix, Pose
from ..spine import ReversedLegs, SpineTurn, along_spine, neck_and_head
from ..tick import Tick

# Each is for one g: of speeding up, then of braking. Lengths are in hip heights, and angles in radians, nose down.
_AHEAD = np.array([0.3, -0.42], np.float32)
_DROPS = np.array([[0.42, 0.42, 0.3, 0.3], [0.1, 0.1, 0.52, 0.52]])
_NECK, _HEAD, _PELVIS = (0.7, -0.35), (0.2, 0.25), (-0.15, -0.5)
# In g: more than this changes the pose no further.
_MOST = 0.4
_SIGNS = np.array([1, -1], np.float32)


@dataclass(frozen=True)
class WeightShift(Node):
    """Moves the body over its feet by its acceleration. The foot goals stay, so leg IK must follow."""

    pose: str = socket("pose")
    """The pose whose trunk is moved."""
    surge: str | float = socket("float", "surge")
    """The forward acceleration, in units of gravity."""
    push: float = limited(1.0, NOT_NEGATIVE)
    """How much it crouches and reaches forward to speed up."""
    brake: float = limited(1.0, NOT_NEGATIVE)
    """How much it sits back behind its forelegs to slow down."""

    engine = "Unreal: an additive lean by acceleration. Unity and Godot: a script that moves the hips before IK"

    def compile(self, context: Context) -> PoseOp:
        return _Shift(self, context.anatomy)


def pitch_shares(anatomy: Anatomy) -> dict[int, tuple[float, float]]:
    """Each bone's turn in model space, nose down, for one g of speeding up and for one of braking."""
    tucks = (1 - along_spine(anatomy)) ** 2 * (len(anatomy.spine) > 1)
    own = {bone: (_PELVIS[0] * at, _PELVIS[1] * at) for bone, at in zip(anatomy.spine, tucks, strict=True)}
    own |= {bone: _HEAD if bone == anatomy.head else _NECK for bone in neck_and_head(anatomy)}
    return own | dict.fromkeys(anatomy.tail, (0.0, 0.0))


def room(anatomy: Anatomy) -> float:
    """The height that the drops are shares of. A belly that is near the ground has less room to come down."""
    belly = anatomy.underside_points(anatomy.skeleton.model_rest)[0][..., 2].min()
    return float(np.clip(2 * belly, 0, anatomy.hip_height))


class _Shift(PoseOp):
    def __init__(self, node: WeightShift, anatomy: Anatomy) -> None:
        self._node, self._body, self._height = node, anatomy.body, anatomy.hip_height
        self._gains = np.array([node.push, node.brake], np.float32)
        self._turn, self._reversed_legs = SpineTurn(anatomy, pitch_shares(anatomy)), ReversedLegs(anatomy)
        self._drops = _DROPS * room(anatomy)
        self.bypass = node.pose
        self.stage = not anatomy.is_reversed

    def pose(self, tick: Tick, state: Arrays) -> Pose | Mix:
        if not np.count_nonzero(surge := tick.value(self._node.surge)):
            return tick.result(self._node.pose)
        before, goals, curves = tick.pose(self._node.pose)
        efforts = np.minimum(np.maximum(surge[:, None] * _SIGNS, 0), _MOST, dtype=np.float32) * self._gains
        self._turn.apply(local := before.copy(), LEFT, efforts)
        local[:, self._body, 5] -= efforts.dot(_AHEAD) * self._height
        self._reversed_legs.follow(before, local)
        return Pose(local, goals._replace(drop=goals.drop + efforts.dot(self._drops)), curves)
