# SPDX-License-Identifier: MIT
"""Where the clips of the motion states come into the graph."""

from dataclasses import dataclass

import numpy as np

from ... import rigid
from ...arrays import Array, smoothstep
from ...errors import FootfallError
from ...feet.goals import Goals
from ...motion.root_motion import RootMotion
from ...plane import flat, spatial, upright
from ...state import Arrays
from ..blending import blended
from ..node import Context, Node, PoseOp, socket
from ..pose import Mix, Pose
from ..tick import Tick

# In body lengths: a foot that has this far to go between the two poses takes a step, and how high.
_FAR, _CLEARANCE = 0.05, 0.05
# How much further it may have to go if both poses plant it.
_HELD = 0.1
# The step is at its full height for all but the ends of the blend; at 2, only in its middle.
_BRISK = 3.0


@dataclass(frozen=True)
class MotionClip:
    """A clip that a motion state may play."""

    role: str = ""
    """What it is for: `jump`, or any name for `Herd.perform`. Several clips may share a role."""
    clip: str = socket("clip")
    """Full poses. The travel of its root bone goes to the motion state."""


@dataclass(frozen=True)
class MotionSlot(Node):
    """Shows the clip that an animal's motion state plays, such as a jump. Put it before the foot lock."""

    base: str = socket("pose")
    """The pose while the motion state plays nothing."""
    clips: tuple[MotionClip, ...] = ()
    """What the motion states choose from."""

    engine = "Unreal: a Slot for root-motion montages. Unity: states with Apply Root Motion. Godot: a root motion track"

    def compile(self, context: Context) -> PoseOp:
        for row in self.clips:
            if not row.role:
                raise FootfallError(f"clip '{row.clip}' needs a role. Name what it is for, such as 'jump'.")
            if context.clip(row.clip).reference:
                raise FootfallError(f"clip '{row.clip}' is an additive. Choose one of full poses.")
        return _Slot(self, context)


class _Slot(PoseOp):
    reports_events = True

    def __init__(self, node: MotionSlot, context: Context) -> None:
        self._anatomy, self._bank, self._base = context.anatomy, context.bank, node.base
        self._roots = RootMotion(context.bank.clips)
        self._tops = np.flatnonzero(context.anatomy.skeleton.parents == 0)
        self.bypass = node.base

    def update(self, tick: Tick, state: Arrays, weight: Array) -> None:
        tick.weigh(self._base, weight)
        body = tick.body
        if tick.dt and body["clip_share"].any():
            columns = (body["clip"], body["clip_before"], body["clip_phase"], body["clip_share"] * weight)
            clips, before, after, shares = (column[:, None] for column in columns)
            tick.crossings.add(clips, before, after, shares, (after < before) * 1.0)

    def pose(self, tick: Tick, state: Arrays) -> Pose | Mix:
        body = tick.body
        if not len(some := np.flatnonzero(body["clip_share"])):
            return tick.result(self._base)
        clips, phases = body["clip"][some], body["clip_phase"][some]
        local, goals, curves = self._bank.pose_at(clips, phases)
        place = self._roots.keyed(clips, phases)
        back = rigid.inverse(upright(place[:, :3], place[:, 3]))[:, None].astype(np.float32)
        local[:, self._tops] = rigid.compose(back, local[:, self._tops])
        shares = np.repeat(smoothstep(body["clip_share"][some, None]), local.shape[1], axis=1).astype(np.float32)

        whole = tick.pose(self._base)
        base, toes = whole.rows(some), rigid.apply(back, spatial(goals.place, goals.lift))
        goals = goals._replace(ankle=rigid.turned(back[..., :4], goals.ankle), place=flat(toes), lift=toes[..., 2])
        goals = goals._replace(sweep=base.goals.sweep, travel=base.goals.travel)
        posed = blended(self._bank, base, Pose(local, goals, curves), shares)
        goals = self._stepping(posed.goals, base.goals, goals, shares[:, :1])
        return whole.with_rows(some, posed._replace(goals=goals))

    def _stepping(self, goals: Goals, base: Goals, clip: Goals, share: Array) -> Goals:
        """`goals`, with each foot lifted that the blend would drag over the ground. The foot lock holds the others."""
        size = self._anatomy.body_length
        apart = np.abs(clip.place - base.place) / size - _HELD * np.minimum(base.contact, clip.contact)
        blending = np.minimum(_BRISK * np.sqrt(share * (1 - share)), 1)
        need = smoothstep(apart / _FAR) * blending
        return goals._replace(
            lift=goals.lift + np.maximum(_CLEARANCE * size - goals.lift, 0) * need,
            contact=goals.contact * (1 - need),
            refit=np.maximum(goals.refit, blending),
        )
