# SPDX-License-Identifier: MIT
"""From a frozen stride into the stance, by small steps, and out of it again."""

from dataclasses import dataclass

import numpy as np

from ... import quat, rigid
from ...anatomy import FEET
from ...arrays import LEFT, TINY, Array, smoothstep
from ...errors import FootfallError
from ...feet.goals import Goals
from ...feet.solver import FootSolver
from ...state import Arrays, spread
from ..blending import blended
from ..node import NOT_NEGATIVE, POSITIVE, Context, Node, PoseOp, limited, socket
from ..pose import Mix, Pose
from ..spine import ReversedLegs
from ..stance import Idle, IdleStance, NeutralStance
from ..tick import Tick
from .gaits import Selector

# `[foot, foot]` the most that may be left of the second's step when the first lifts. Diagonal feet overlap.
_CLEAR = np.where(np.eye(4)[::-1], 0.65, np.where(np.eye(4), 0.0, 0.1))
# The share of a step at each end in which the foot only rises or sinks, and the radians by which its toe drops.
_UPRIGHT, _TOE_DROP = 0.16, 0.55
# How many times as quickly it settles while an action waits.
_URGENCY = 2.0
# In hip heights: the most that the trunk stays down for feet that have yet to step.
_GIVE = 0.35
# From a square stance the first steps must be short, so the gait plays faster by this share at first. That dies away
# over a number of strides, which is up to one more for other animals, so that a herd falls out of step.
_HASTE, _HASTY_STRIDES = 1.0, 0.8
# In units of sqrt(g * hip height).
_AT_REST = 0.1
# In body lengths: the furthest that a foot is left from the gait's place, and what counts as none.
_FURTHEST, _JOINED = 0.5, 1e-3


@dataclass(frozen=True)
class Stand(Node):
    """After a stop, steps the feet into the stance and raises the body into it. The animal can move off at any time.

    The stance is an idle, or else the neutral pose. Put it before the slope and the foot lock; leg IK must follow.
    """

    pose: str = socket("pose")
    """The gaits, which freeze at a stop."""
    gaits: str | None = socket("pose", None)
    """The gait selector before this node, which then moves off from its squarest phase, with short steps."""
    idles: tuple[Idle, ...] = ()
    """The first plays most, and the others now and then. With none, the stance is the neutral pose."""
    frozen: bool = False
    """Stay in the stride that the animal stopped in."""
    speed: str | float = socket("float", "step_speed")
    """It stands while this is zero."""
    wait: float = limited(0.3, NOT_NEGATIVE)
    """Seconds for which it stays frozen, unless an action is waiting."""
    step: float = limited(0.3, POSITIVE)
    """Seconds that a step takes."""
    rise: float = limited(0.8, POSITIVE)
    """Seconds to blend into the stance."""
    leave: float = limited(0.2, POSITIVE)
    """Seconds to blend out of it."""
    tolerance: float = limited(0.06, POSITIVE)
    """A foot that is within this many body lengths of its place in the stance takes no step."""
    height: float = limited(0.07, POSITIVE)
    """Of a step, in body lengths."""
    every: float = limited(12.0, POSITIVE)
    """The mean seconds for which the first idle plays between two others."""
    seed: int = limited(0, NOT_NEGATIVE)
    """Changes which idles are drawn, and when."""
    keeps_facing: bool = False
    """Stay frozen while the animal faces a target, since the stance points the way that it travelled."""

    engine = "Unreal: an Idle state with stop clips. Unity and Godot: an idle state, and a script that steps IK targets"

    def compile(self, context: Context) -> PoseOp:
        selector = context.ops[self.gaits] if self.gaits else None
        if not isinstance(selector, Selector | None):
            raise FootfallError(f"'{self.gaits}' is not a gait selector. Link the one that comes before, or nothing.")
        return _Stand(self, context, selector)


class _Stand(PoseOp):
    stage = reports_events = True

    def __init__(self, node: Stand, context: Context, selector: Selector | None) -> None:
        self._node, self._bank, self._selector, self._anatomy = node, context.bank, selector, context.anatomy
        self.bypass, self._length = node.pose, context.anatomy.body_length
        self._stance: IdleStance | NeutralStance
        if node.idles:
            self._stance = IdleStance(context, node.idles, node.every, node.seed)
        else:
            self._stance = NeutralStance(context, selector.stopped_curves if selector else self._bank.curves.rest[None])
        # A reverse chain plays without leg IK, and nothing else would bring its legs to the feet.
        self._solver = FootSolver(context.anatomy, _GIVE) if context.anatomy.is_reversed else None
        self._reversed_legs = ReversedLegs(context.anatomy)

    def start(self, count: int) -> Arrays:
        feet = (count, len(FEET))
        return self._stance.start(count) | {
            # Seconds since the stop; how far the stance has blended in; and from 1 to 0, what is left of moving off.
            **{name: np.zeros(count) for name in ("stood", "share", "leaving")},
            # X + iY in model space: each toe, and how far that is from the gait's.
            **{name: np.zeros(feet, complex) for name in ("places", "offsets")},
            # From 1 to 0, what is left of each foot's step.
            "steps": np.zeros(feet),
            # Metres that each of the gait's feet had to go to its landing, a tick ago.
            "ways": np.zeros(feet),
            # Who is past the wait, who was so a tick ago, who has no step left to take, and whose pose is changed.
            **{name: np.zeros(count, bool) for name in ("stands", "stood_before", "is_settled")},
            "is_shown": np.ones(count, bool),
            "seen": np.full(count, -2),
        }

    def update(self, tick: Tick, state: Arrays, weight: Array) -> None:
        node, speed = self._node, tick.value(self._node.speed)
        if node.frozen:
            state["is_shown"].fill(False)
        elif np.count_nonzero(speed) < tick.count or np.count_nonzero(state["is_shown"] + tick.body["clip_share"]):
            # Under a jump or a get-up that is coming to rest, the stance is taken at once.
            is_hidden = (tick.body["clip_share"] == 1) & (speed < _AT_REST * self._anatomy.unit_speed)
            self._advance(tick, state, ((speed == 0) | is_hidden) & (weight > 0), is_hidden)
            share = smoothstep(state["share"]).astype(np.float32)
            self._stance.advance(tick, state, weight * share)
            weight = weight * np.where(state["share"] < 1, np.maximum(1 - share, TINY), 0)
        else:
            tick.settling = ~state["is_shown"]
        tick.weigh(node.pose, weight)

    def _advance(self, tick: Tick, state: Arrays, is_still: Array, is_hidden: Array) -> None:
        node, homes = self._node, self._stance.homes(state)
        if np.count_nonzero(is_new := (tick.resumes(node.name, state["seen"]) & state["is_shown"]) | is_hidden):
            state["places"] = np.where(is_new[:, None], homes, state["places"])
            state["offsets"][is_new] = state["steps"][is_new] = state["leaving"][is_new] = 0
            state["share"][is_new] = state["stands"][is_new] = state["is_settled"][is_new] = is_still[is_new]
        state["stood"] = (state["stood"] + tick.dt) * is_still
        is_due = (state["stood"] > node.wait) | (tick.held & state["is_shown"])
        is_facing = node.keeps_facing and ~np.isnan(tick.body["face_target"][:, 0])
        state["stood_before"] = state["stands"]
        state["stands"] = stands = is_still & (state["stands"] | (is_due & np.logical_not(is_facing)))
        state["leaving"] = np.maximum(state["leaving"], stands)
        if np.count_nonzero(is_leaving := (state["leaving"] > 0) & ~is_still):
            self._move_off(tick, state, is_leaving)
        dt = np.where(tick.held, _URGENCY * tick.dt, tick.dt)
        change = stands * dt / node.rise - ~is_still * (tick.dt / node.leave)
        state["share"] = np.minimum(np.maximum(state["share"] + change, 0), 1)

        # An action that has begun holds the feet where they are.
        gaps = np.abs(homes - state["places"]) * (stands & ~(tick.held & state["is_settled"]))[:, None]
        gaps *= gaps > node.tolerance * self._length
        if tick.dt and (np.count_nonzero(gaps) or np.count_nonzero(state["steps"])):
            self._step(state, homes, gaps, dt)
        state["is_settled"] = stands & ~(gaps + state["steps"]).any(1)
        tick.settling = ~(state["is_settled"] | (is_facing & ~stands))
        is_astray = (np.abs(state["offsets"]) > _JOINED * self._length).any(1) | state["steps"].any(1)
        state["is_shown"] = is_still | is_astray | (state["share"] + state["leaving"] > 0)
        state["offsets"] = state["offsets"] * state["is_shown"][:, None]

    def _move_off(self, tick: Tick, state: Arrays, is_leaving: Array) -> None:
        strides: Array | float = tick.dt / (3 * self._node.step)
        if self._selector:
            if len(unseen := (is_leaving & (state["share"] == 1)).nonzero()[0]):
                self._selector.rewind(tick, unseen)
            strides = self._selector.hurry(tick, _HASTE * state["leaving"] * is_leaving)
        state["leaving"] = np.maximum(
            state["leaving"] - is_leaving * strides / (_HASTY_STRIDES + spread(tick.count)), 0
        )

    def _step(self, state: Arrays, homes: Array, gaps: Array, dt: Array) -> None:
        """Lift the furthest foot that may go, and carry the lifted ones towards their `homes`."""
        before = state["steps"]
        gaps = gaps * (before[:, None] <= _CLEAR).all(2)
        before = np.where((gaps > 0) & (gaps.argmax(1)[:, None] == np.arange(len(FEET))), 1, before)
        state["steps"] = after = np.maximum(before - dt[:, None] / self._node.step, 0)
        was, left = (smoothstep((each - _UPRIGHT) / (1 - 2 * _UPRIGHT)) for each in (before, after))
        covered = (was - left) / np.maximum(was, TINY)
        state["places"] = state["places"] + (homes - state["places"]) * covered

    def pose(self, tick: Tick, state: Arrays) -> Pose | Mix:
        node = self._node
        if not len(some := state["is_shown"].nonzero()[0]):
            return tick.result(node.pose)
        posed = stance = self._stance.pose(state, some)
        whole, places = tick.pose(node.pose) if tick.matters(node.pose) else None, state["places"][some]
        share = smoothstep(state["share"][some, None])
        if whole is not None and np.count_nonzero(share < 1):
            base = whole.rows(some)
            posed = blended(self._bank, base, stance, share.astype(np.float32).repeat(base.local.shape[1], 1))
            if self._solver:
                self._reversed_legs.attach(posed.local, np.minimum(8 * share * (1 - share), 1))
            places = self._followed(tick, state, some, base.goals, posed.goals.contact)
            refit = np.maximum(posed.goals.refit, (share > 0) & (share < 1))
            # A foot lands nearer to the gait's place than it is now, and sooner for the haste.
            offsets = state["offsets"][some]
            closing = offsets * np.minimum(state["ways"][some] / (np.abs(offsets) + TINY), 1)
            sweep = (base.goals.sweep - closing) * ~state["stands"][some, None]
            travel = base.goals.travel / (1 + _HASTE * state["leaving"][some, None] * bool(self._selector))
            posed = posed._replace(goals=posed.goals._replace(refit=refit, sweep=sweep, travel=travel))
        goals = posed.goals._replace(place=places + stance.goals.place * share)
        is_under_way = (share < 1) | ~state["is_settled"][some, None]
        goals = goals._replace(give=np.maximum(goals.give, is_under_way * (_GIVE * self._anatomy.hip_height)))
        if np.count_nonzero(steps := state["steps"][some]):
            goals = self._lifted(goals, steps, (self._stance.homes(state) - state["places"])[some])
        posed = posed._replace(goals=goals)
        if self._solver:
            posed = Pose(*self._solver.solve(self._solver.start(len(some)), posed.local, goals, 0.0), posed.curves)
        if len(some) == tick.count:
            return posed
        return (whole or posed.rows(np.zeros(tick.count, np.intp))).with_rows(some, posed)

    def _followed(self, tick: Tick, state: Arrays, some: Array, gait: Goals, contact: Array) -> Array:
        """The toes of `some`. Moving off, each keeps its offset from the `gait`, and loses it in its first swing."""
        places, offsets, (turn, shift, _) = state["places"][some], state["offsets"][some], tick.travel
        is_down, is_stepping = contact > 0.5, state["steps"][some] > 0
        # A step that has begun is finished, and a hurried gait would drag its planted feet.
        is_pinned = is_stepping | (is_down & (state["leaving"][some, None] > 0)) | state["stood_before"][some, None]
        # An offset closes as the foot goes its way, and never faster. A gait without contacts has no way to go by.
        ways, before = np.abs(gait.sweep + gait.travel), state["ways"][some]
        gone = np.maximum(before - ways, 0) / np.maximum(np.maximum(before, np.abs(offsets)), TINY)
        gone = np.where(before > 0, gone, tick.dt / (tick.dt + self._node.step))
        offsets *= 1 - gone * (~is_down & (state["stood"][some, None] == 0))
        state["ways"][some] = ways
        offsets = np.where(is_pinned, places * turn[some] + shift[some] - gait.place, offsets)
        offsets /= np.maximum(np.abs(offsets) / (_FURTHEST * self._length), 1)
        state["places"][some] = places = np.where(state["stands"][some, None], places, gait.place + offsets)
        state["offsets"][some] = places - gait.place
        return places

    def _lifted(self, goals: Goals, steps: Array, ways: Array) -> Goals:
        arc, is_down = np.sin(np.pi * steps), steps == 0
        return goals._replace(
            ankle=rigid.turned(quat.about(LEFT, (_TOE_DROP * arc * arc).astype(np.float32)), goals.ankle),
            lift=np.maximum(goals.lift, arc * self._node.height * self._length - is_down * self._length),
            contact=goals.contact * is_down,
            sweep=np.where(is_down, goals.sweep, ways),
            travel=goals.travel * is_down,
            refit=np.maximum(goals.refit, ~is_down),
        )
