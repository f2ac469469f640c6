# SPDX-License-Identifier: MIT
"""Longer or shorter strides, so that a gait can change speed and keep its tempo."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...anatomy import Anatomy
from ...arrays import Array
from ...clip import Clip
from ...errors import FootfallError
from ...state import Arrays
from ..node import UNDER_ONE, Context, Node, PoseOp, limited, socket, sockets
from ..pose import Mix, Pose
from ..tick import Tick

# In strides. A planted foot cannot follow a sudden change, and a standing animal must not shuffle.
_HALF_LIFE = 0.3
_UNWARPED = 1e-3


@dataclass(frozen=True)
class StrideWarp(Node):
    """Scales the sweep of the feet, while the gaits play slower or faster to match. Leg IK must follow it."""

    pose: str = socket("pose")
    """The pose whose foot goals are moved."""
    gaits: str = socket("pose")
    """The gait selector or blend space, before this node, whose strides are warped."""
    rate_range: float = limited(0.2, UNDER_ONE)
    """The share by which the play rate may differ from the authored one while the stride can take up the rest."""
    shortest: float = 0.65
    """The shortest stride, as a share of the authored one."""
    longest: float = 1.18
    """The longest stride, as a share of the authored one."""

    engine = "Unreal: Stride Warping. Unity and Godot: a script that moves the IK targets"

    def compile(self, context: Context) -> PoseOp:
        if not 0 < self.shortest <= 1 <= self.longest:
            raise FootfallError("'shortest' must be above 0 and at most 1, and 'longest' at least 1.")
        if "stride" not in context.ops[self.gaits].start(1):
            raise FootfallError(f"'{self.gaits}' has no strides to warp. Link a gait selector or a blend space.")
        return _Warp(self, context)


class StrideScale:
    """For a node that plays gaits: the length of its strides, if a stride warp names it or a node that plays it."""

    def __init__(self, context: Context, gaits: str) -> None:
        users = [name for name, node in context.nodes.items() if ("space", "pose", gaits) in sockets(node)]
        self._warps = [n for n in context.nodes.values() if isinstance(n, StrideWarp) and n.gaits in (gaits, *users)]

    def eased(self, tick: Tick, scales: Array, ratio: Array, played: Array) -> Array:
        """Stride `scales` after `played` more strides at `ratio` times the authored speed."""
        for warp in self._warps:
            if tick.is_at_work(warp.name):
                # Animals share a change of speed about evenly between tempo and stride.
                rate = np.minimum(np.maximum(np.sqrt(ratio), 1 - warp.rate_range), 1 + warp.rate_range)
                wanted = np.minimum(np.maximum(ratio / rate, warp.shortest), warp.longest)
                return wanted + (scales - wanted) * np.exp2(played / -_HALF_LIFE)
        return np.ones_like(scales)


class _Warp(PoseOp):
    def __init__(self, node: StrideWarp, context: Context) -> None:
        self._node = node
        anatomy = context.anatomy
        self._middles = anatomy.soles.points[..., 1].mean(1).astype(float)
        self._drop = stride_drop(anatomy, context.bank.clips)
        self.bypass = node.pose
        self.stage = not anatomy.is_reversed

    def pose(self, tick: Tick, state: Arrays) -> Pose | Mix:
        source, stretch = tick.result(self._node.pose), tick.state(self._node.gaits)["stride"] - 1
        stretch = stretch * (np.abs(stretch) > _UNWARPED)
        if not np.count_nonzero(stretch):
            return source
        local, goals, curves = tick.pose(self._node.pose)
        stretch = stretch[:, None]
        goals = goals._replace(
            place=goals.place + 1j * ((goals.place.imag - self._middles) * stretch),
            sweep=goals.sweep * (1 + stretch),
            travel=goals.travel * (1 + stretch),
            drop=goals.drop + np.maximum(stretch, 0) * self._drop,
        )
        return Pose(local, goals, curves)


def stride_drop(anatomy: Anatomy, clips: Sequence[Clip]) -> float:
    """Metres by which the trunk comes down for a stride twice as long, since the legs then reach less far down."""
    return max(_half_sweep(clip, anatomy.hip_height) for clip in clips) ** 2 / anatomy.hip_height


def _half_sweep(clip: Clip, hip_height: float) -> float:
    """Half the ground that a planted foot covers in one clip, in metres."""
    stances = [lift - land for spans in clip.contacts for land, lift in spans if lift - land < 1]
    return min(max(stances, default=0) * clip.speed * clip.duration, hip_height) / 2
