# SPDX-License-Identifier: MIT
"""Named actions, each played once over a pose."""

from dataclasses import dataclass

import numpy as np

from ...arrays import TINY, Array, smoothstep
from ...errors import FootfallError
from ...feet.goals import Goals
from ...feet.solver import FootSolver
from ...state import Arrays, drawn
from ..blending import Adder, are_additive, blended
from ..masks import Part, bone_weights
from ..node import NOT_NEGATIVE, Context, Node, PoseOp, limited, socket
from ..pose import Mix, Pose
from ..tick import Tick

_NONE = -1
# In hip heights: in a standing action, a foot keeps its place up to the first lift, and has the clip's by the second.
_CLEAR, _FREE = 0.02, 0.3
# In hip heights: the most that the trunk comes down to reach feet that stand elsewhere than in the clip.
_GIVE = 0.35


@dataclass(frozen=True)
class Variant:
    """One way to perform an action."""

    action: str = "action"
    """The name that the caller gives to `act`. Rows of one name are its variants."""
    clip: str = socket("clip")
    """The clip to play once."""
    chance: float = 1.0
    """How likely it is, beside the action's other variants."""
    standing: bool = True
    """Brake first, hold the animal still until the end, and leave its planted feet where they stood."""
    hold: bool = False
    """Stay at the last pose until the caller next asks to move, or asks for an action."""


@dataclass(frozen=True)
class OneShot(Node):
    """Plays an action once when the caller asks, then returns to the base. No variant plays twice in a row.

    One action plays at a time; the last one asked for meanwhile follows it. Leg IK must come after this node.
    """

    base: str = socket("pose")
    """The pose between actions, which keeps playing under them."""
    variants: tuple[Variant, ...] = ()
    """The actions and their clips: all additives, or none."""
    fade_in: float = limited(0.25, NOT_NEGATIVE)
    """Seconds to blend into an action."""
    fade_out: float = limited(0.3, NOT_NEGATIVE)
    """Seconds to blend back, ending with the clip, or once a held action is let go."""
    settle: float = limited(1.0, NOT_NEGATIVE)
    """The most seconds that a standing action waits, once the animal has stopped, for its feet to settle."""
    seed: int = limited(0, NOT_NEGATIVE)
    """Changes which variants are drawn."""
    mask: tuple[Part, ...] = ()
    """The bones that the actions move; all of them if there are no rows."""

    engine = "Unreal: a montage Slot. Unity: a trigger to a state from Any State. Godot: AnimationNodeOneShot"

    def compile(self, context: Context) -> PoseOp:
        if not self.variants:
            raise FootfallError("it has no actions. Add a clip.")
        for variant in self.variants:
            if not (variant.action and variant.chance > 0):
                raise FootfallError(f"clip '{variant.clip}' needs an action's name and a chance above zero.")
        return _Shot(self, context)


class _Shot(PoseOp):
    stage = True
    reports_events = True

    def __init__(self, node: OneShot, context: Context) -> None:
        self._node, self._anatomy, self._bank = node, context.anatomy, context.bank
        self.bypass = node.base
        self.actions = tuple(dict.fromkeys(variant.action for variant in node.variants))
        clips = [context.clip(variant.clip) for variant in node.variants]
        self._clips = np.array([context.indices[clip.name] for clip in clips])
        self._durations = np.array([clip.duration for clip in clips])
        self._action_of = np.array([self.actions.index(variant.action) for variant in node.variants])
        self._chances = np.array([variant.chance for variant in node.variants])
        self._standing = np.array([variant.standing for variant in node.variants])
        self._holds = np.array([variant.hold for variant in node.variants])
        self._mask = bone_weights(context.anatomy, node.mask)
        self._add = Adder(context.bank, self._mask) if are_additive(clips) else None
        # A reverse chain plays without leg IK, and nothing else would bring its legs to the feet.
        self._solver = FootSolver(context.anatomy) if context.anatomy.is_reversed else None
        self._first_places = self._bank.pose_at(self._clips, np.zeros(len(clips))).goals.place

    def start(self, count: int) -> Arrays:
        return {
            # Indices of variants, or -1.
            "playing": np.full(count, _NONE),
            "next": np.full(count, _NONE),
            "phase": np.zeros(count),
            # For an action that holds: whether a move has been asked for since it began, and the seconds since it was
            # let go.
            "called_away": np.zeros(count, bool),
            "released": np.zeros(count),
            # `[animal, variant]` the one of each action that played last.
            "last": np.zeros((count, len(self._clips)), bool),
            "plays": np.zeros(count, np.uint64),
            "stood": np.full(count, np.inf),
            "seen": np.zeros(count, np.intp),
        }

    def restart(self, state: Arrays, animals: Array) -> None:
        state["playing"][animals] = state["next"][animals] = _NONE

    def update(self, tick: Tick, state: Arrays, weight: Array) -> None:
        tick.weigh(self._node.base, weight)
        active = weight > 0
        if tick.dt:
            # An action that lost its weight, or was switched off, does not resume later.
            self.restart(state, ~active | (state["seen"] < tick.index - 1))
            state["seen"][active] = tick.index
            state["stood"] = np.where(tick.is_still, state["stood"] + tick.dt, 0)
            for index, action in enumerate(self.actions):
                if len(animals := np.flatnonzero(tick.asked(action) & active)):
                    state["next"][animals] = self._drawn(state, animals, index)
        if max(state["playing"].max(), state["next"].max()) == _NONE:
            return
        if tick.dt:
            self._advance(tick, state)
        if self._holds.any():
            holding = self._is_at_held_end(state) & ~self._is_leaving(state)
            tick.holding |= holding
            if not (self._add or self._node.mask):
                # The base plays on unseen, perhaps for ever, and a dead animal must not fire its idle's events.
                tick.crossings.mute(holding & (weight >= 1))
        for variants in (state["playing"], state["next"]):
            tick.held |= (variants != _NONE) & self._standing[variants]
            tick.perform(self.actions, np.where(variants != _NONE, self._action_of[variants], _NONE))

    def _drawn(self, state: Arrays, animals: Array, action: int) -> Array:
        theirs = self._action_of == action
        repeats = state["last"][animals] & (theirs.sum() > 1)
        bounds = (self._chances * (theirs & ~repeats)).cumsum(1)
        draws = drawn(self._node.seed, animals, state["plays"][animals])
        return (bounds > draws[:, None] * bounds[:, -1:]).argmax(1)

    def _is_at_held_end(self, state: Arrays) -> Array:
        return (state["playing"] != _NONE) & self._holds[state["playing"]] & (state["phase"] >= 1)

    def _is_leaving(self, state: Arrays) -> Array:
        return state["called_away"] | (state["next"] != _NONE) | (state["released"] > 0)

    def _ended(self, tick: Tick, state: Arrays) -> Array:
        """`[animal]` whose action is over. One that holds is over once it has been let go and has faded out."""
        if not self._holds.any():
            return state["phase"] >= 1
        asked, held = tick.body["move_asked"], self._is_at_held_end(state)
        state["called_away"] = np.where(asked, asked > 0, state["called_away"])
        state["released"] = state["released"] + tick.dt * (held & self._is_leaving(state))
        return np.where(held, state["released"] > self._node.fade_out, state["phase"] >= 1)

    def _advance(self, tick: Tick, state: Arrays) -> None:
        playing, following = state["playing"], state["next"]
        playing[self._ended(tick, state)] = _NONE
        stands = tick.is_still & (tick.is_planted | (state["stood"] >= self._node.settle))
        begins = np.flatnonzero((playing == _NONE) & (following != _NONE) & (stands | ~self._standing[following]))
        if len(begins):
            variants = following[begins]
            playing[begins], following[begins], state["phase"][begins] = variants, _NONE, 0
            state["called_away"][begins], state["released"][begins] = False, 0
            state["last"][begins] &= self._action_of != self._action_of[variants, None]
            state["last"][begins, variants] = True
            state["plays"][begins] += np.uint64(1)
        before, on = state["phase"], playing != _NONE
        state["phase"] = after = np.minimum(before + tick.dt / self._durations[playing], 1) * on
        laps = np.zeros((tick.count, 1))
        tick.crossings.add(self._clips[playing, None], before[:, None], after[:, None], on[:, None], laps)

    def pose(self, tick: Tick, state: Arrays) -> Pose | Mix:
        node = self._node
        some = np.flatnonzero(state["playing"] != _NONE)
        if not len(some):
            return tick.result(node.base)
        variants, phase = state["playing"][some], state["phase"][some]
        durations, holds = self._durations[variants], self._holds[variants]
        # Fades that are longer than the clip shrink to fit it.
        lengths = np.maximum(durations, node.fade_in + node.fade_out * ~holds)
        rising = phase * lengths / max(node.fade_in, TINY)
        left = np.where(holds, node.fade_out - state["released"][some], (1 - phase) * lengths)
        falling = left / node.fade_out if node.fade_out else 1
        share = smoothstep(np.minimum(rising, falling)).astype(np.float32)

        whole = tick.pose(node.base)
        base = whole.rows(some)
        shot = self._bank.pose_at(self._clips[variants], phase)
        if self._add:
            return whole.with_rows(some, self._add(base, shot, share))
        shares = share[:, None] * self._mask
        posed = blended(self._bank, base, shot, shares)
        if len(standing := np.flatnonzero(self._standing[variants])):
            shift = (base.goals.place - self._first_places[variants]) * shares[:, self._anatomy.feet]
            kept = posed._replace(goals=self._kept(posed.goals, shift, shot.goals.lift, share)).rows(standing)
            if self._solver:
                solved = self._solver.solve(self._solver.start(len(standing)), kept.local, kept.goals, 0.0)
                kept = Pose(*solved, kept.curves)
            posed = posed.with_rows(standing, kept)
        return whole.with_rows(some, posed)

    def _kept(self, goals: Goals, shift: Array, lift: Array, share: Array) -> Goals:
        """`goals` with each foot that the clip has low moved by `shift`, back to where the animal stood."""
        height, eased = self._anatomy.hip_height, smoothstep(10 * share)[:, None]
        return goals._replace(
            place=goals.place + shift * (1 - smoothstep((lift / height - _CLEAR) / (_FREE - _CLEAR))),
            refit=np.maximum(goals.refit, eased),
            give=np.maximum(goals.give, eased * _GIVE * height),
        )
