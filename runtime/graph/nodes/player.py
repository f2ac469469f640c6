# SPDX-License-Identifier: MIT
"""Nodes that play one clip, alone or as a layer over a pose, and the rest pose node."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ...feet.goals import standing_goals
from ...state import Arrays, spread
from ..blending import Adder, Space, blended, reference_of, unit
from ..masks import Part, bone_weights
from ..node import Context, Node, PoseOp, socket
from ..pose import Mix, Pose
from ..tick import Tick


@dataclass(frozen=True)
class ClipPlayer(Node):
    """Plays a clip while it has weight. A loop wraps, and any other clip holds its last pose."""

    clip: str = socket("clip")
    """The clip to play. An additive clip makes the output an additive."""
    rate: str | float = socket("float", 1.0)
    """1 is the authored pace; below zero plays backwards."""

    engine = "Unreal: Sequence Player. Unity: a clip state. Godot: AnimationNodeAnimation"

    def compile(self, context: Context) -> PoseOp:
        return _Player(self.clip, self.rate, context)


@dataclass(frozen=True)
class Layer(Node):
    """Plays a clip over a pose, on a clock and with a length of its own.

    An additive clip is added; any other replaces the pose. A clip that does not loop starts again each time the
    weight rises from zero.
    """

    base: str = socket("pose")
    """The pose underneath."""
    clip: str = socket("clip")
    """The clip to play over it."""
    weight: str | float = socket("float", 1.0)
    """How much of it shows, from 0 to 1."""
    rate: str | float = socket("float", 1.0)
    """1 is the authored pace."""
    space: Space = "local"
    """For an additive: local turns each bone about its own axes, and model about the animal's."""
    mask: tuple[Part, ...] = ()
    """The bones that it moves; all of them if there are no rows."""
    all_curves: bool = False
    """Show all of the clip's bone scale and shape keys, even outside the mask."""

    engine = "Unreal: Layered Blend per Bone. Unity: a layer with an avatar mask. Godot: a filtered Blend2 or Add2"

    def compile(self, context: Context) -> PoseOp:
        return _Layer(self, context)


@dataclass(frozen=True)
class RestPose(Node):
    """The animal standing as it was built."""

    engine = "Unreal: Local Space Ref Pose. Unity: an empty state. Godot: the RESET animation"

    def compile(self, context: Context) -> PoseOp:
        return _Rest(context)


class _Player(PoseOp):
    reports_events = True

    def __init__(self, clip: str, rate: str | float, context: Context) -> None:
        self._rate = rate
        self._bank = context.bank
        self.clip = context.clip(clip)
        self._index = np.array([context.indices[clip]])
        self.kind = "additive" if self.clip.reference else "pose"
        self.reference = reference_of(context.anatomy, self.clip)

    def start(self, count: int) -> Arrays:
        return {"phase": spread(count) * self.clip.loop}

    def restart(self, state: Arrays, animals: Array) -> None:
        state["phase"] = np.where(animals, 0.0, state["phase"])

    def remaining(self, tick: Tick, state: Arrays) -> Array | None:
        if self.clip.loop:
            return None
        left = (1 - state["phase"]) * self.clip.duration
        return np.divide(left, rate := tick.value(self._rate), out=np.full(tick.count, np.inf), where=rate > 0)

    def update(self, tick: Tick, state: Arrays, weight: Array) -> None:
        # An animal's clock waits while it has no weight, or it would depend on the rest of the herd.
        before = state["phase"]
        phase = before + (weight > 0) * tick.value(self._rate).astype(float) * (tick.dt / self.clip.duration)
        state["phase"] = after = phase % 1 if self.clip.loop else phase.clip(0, 1)
        if self.clip.events:
            laps = np.rint(phase - after)[:, None]
            tick.crossings.add(self._index, before[:, None], after[:, None], weight[:, None], laps)

    def pose(self, tick: Tick, state: Arrays) -> Mix:
        return self._bank.mix(self._index, state["phase"][:, None], np.ones((tick.count, 1), np.float32))


class _Layer(PoseOp):
    stage = True
    reports_events = True

    def __init__(self, node: Layer, context: Context) -> None:
        self._node, self._bank = node, context.bank
        self._player = _Player(node.clip, node.rate, context)
        self._mask = bone_weights(context.anatomy, node.mask)
        self._add = Adder(context.bank, self._mask, node.space, self._player.reference)
        self.bypass = node.base

    def start(self, count: int) -> Arrays:
        return self._player.start(count)

    def restart(self, state: Arrays, animals: Array) -> None:
        self._player.restart(state, animals)

    def update(self, tick: Tick, state: Arrays, weight: Array) -> None:
        tick.weigh(self._node.base, weight)
        share = tick.value(self._node.weight)
        if not self._player.clip.loop:
            self.restart(state, (share <= 0) & (weight > 0))
        if share.any():
            self._player.update(tick, state, weight * unit(share))

    def pose(self, tick: Tick, state: Arrays) -> Pose | Mix:
        share = tick.value(self._node.weight)
        if not share.any():
            return tick.result(self._node.base)
        base, over = tick.pose(self._node.base), self._bank.sample(self._player.pose(tick, state))
        share = unit(share)
        curve_shares = share[:, None] if self._node.all_curves else None
        if self._player.kind == "additive":
            return self._add(base, over, share, curve_shares)
        return blended(self._bank, base, over, share[:, None] * self._mask, curve_shares)


class _Rest(PoseOp):
    def __init__(self, context: Context) -> None:
        anatomy = context.anatomy
        local, goals = anatomy.skeleton.rest[None], standing_goals(anatomy, anatomy.skeleton.model_rest[None])
        self._pose = Pose(local.astype(np.float32), goals, context.bank.curves.rest[None])

    def pose(self, tick: Tick, state: Arrays) -> Pose:
        return self._pose.rows(np.zeros(tick.count, np.intp))
