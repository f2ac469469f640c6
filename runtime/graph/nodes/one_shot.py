# SPDX-License-Identifier: MIT
"""Named actions over a pose: played once, held at their end, or entered, looped and left as a posture."""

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

STAND = "stand"
"""The action that ends a posture or a hold."""

_NONE = -1
# The stages of an action.
_ENTERING, _STAYING, _LEAVING = range(3)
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
    loop: str | None = socket("clip", None)
    """Makes it a posture, which holds by playing this again and again."""
    leave: str | None = socket("clip", None)
    """For one that holds: the way back to standing. Without it, the pose fades out."""
    after: str = ""
    """Only for going straight on from the posture of this name, without standing up."""

    @property
    def stays(self) -> bool:
        return self.hold or bool(self.loop)


@dataclass(frozen=True)
class OneShot(Node):
    """Plays an action once when the caller asks, then returns to the base. No variant plays twice in a row.

    One action plays at a time; the last one asked for meanwhile follows it. A posture or a hold lasts until the caller
    asks to move, or asks for `stand` or another action. Leg IK must come after this node.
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
            if variant.loop and not context.clip(variant.loop).loop:
                raise FootfallError(f"clip '{variant.loop}' does not loop. Choose one that does, or tick 'hold'.")
            if all(other.after for other in self.variants if other.action == variant.action):
                raise FootfallError(f"'{variant.action}' only follows other postures. Add a row with no 'after'.")
        return _Shot(self, context)


class _Shot(PoseOp):
    stage = True
    reports_events = True

    def __init__(self, node: OneShot, context: Context) -> None:
        self._node, self._anatomy, self._bank = node, context.anatomy, context.bank
        self.bypass, rows = node.base, node.variants
        self._named = tuple(dict.fromkeys(row.action for row in rows))
        self._stays = np.array([row.stays for row in rows])
        self.actions = tuple(dict.fromkeys([*self._named, *[STAND] * bool(self._stays.any())]))
        names = [(row.clip, row.loop or row.clip, row.leave or row.clip) for row in rows]
        # `[variant, stage]`.
        self._clips = np.array([[context.indices[name] for name in each] for each in names])
        self._durations = np.array([[context.clip(name).duration for name in each] for each in names])
        self._loops, self._leaves = np.array([(bool(row.loop), bool(row.leave)) for row in rows]).T
        self._action_of = np.array([self._named.index(row.action) for row in rows])
        self._chances = np.array([row.chance * (not row.after) for row in rows])
        self._standing = np.array([row.standing for row in rows])
        # `[variant, action]` the variant that leads straight from one to the other.
        self._shortcuts = np.full((len(rows), len(self._named)), _NONE)
        for at, row in enumerate(rows):
            self._shortcuts[[other.action == row.after and other.stays for other in rows], self._action_of[at]] = at
        self._mask = bone_weights(context.anatomy, node.mask)
        self._add = Adder(context.bank, self._mask) if are_additive([*map(context.clip, np.ravel(names))]) else None
        # A reverse chain plays without leg IK, and nothing else would bring its legs to the feet.
        self._solver = FootSolver(context.anatomy) if context.anatomy.is_reversed else None
        self._first_places = self._bank.pose_at(self._clips[:, _ENTERING], np.zeros(len(rows))).goals.place

    def start(self, count: int) -> Arrays:
        return {
            # Indices of variants, or -1. `first` is the one that began from standing.
            **{name: np.full(count, _NONE) for name in ("playing", "next", "first")},
            "stage": np.zeros(count, np.intp),
            "phase": np.zeros(count),
            # The clip and the phase that a loop was left at, and the seconds for which they have yet to fade.
            "old_clip": np.zeros(count, np.intp),
            **{name: np.zeros(count) for name in ("old_phase", "old_time")},
            # For an action that stays: whether it has been told to end, and the seconds for which it has faded since.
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
            if tick.is_asked:
                self._listen(tick, state, active)
        if max(state["playing"].max(), state["next"].max()) == _NONE:
            return
        if tick.dt:
            self._advance(tick, state)
        if self._stays.any():
            is_playing, is_leaving = state["playing"] != _NONE, self._is_leaving(state)
            holding = is_playing & (state["stage"] == _STAYING) & ~is_leaving
            tick.holding |= holding
            tick.perform(
                (STAND,), np.where(is_playing & state["called_away"] & self._stays[state["playing"]], 0, _NONE)
            )
            if not (self._add or self._node.mask):
                # The base plays on unseen, perhaps for ever, and a dead animal must not fire its idle's events.
                tick.crossings.mute(holding & (weight >= 1))
        for variants in (state["playing"], state["next"]):
            tick.held |= (variants != _NONE) & self._standing[variants]
            tick.perform(self._named, np.where(variants != _NONE, self._action_of[variants], _NONE))

    def _listen(self, tick: Tick, state: Arrays, active: Array) -> None:
        for index, action in enumerate(self._named):
            if len(animals := np.flatnonzero(tick.asked(action) & active)):
                playing = state["playing"][animals]
                # It is in that posture already, and only forgets what was to follow.
                is_in = (playing != _NONE) & self._loops[playing] & (self._action_of[playing] == index)
                is_in &= state["stage"][animals] != _LEAVING
                state["next"][animals] = np.where(is_in, _NONE, self._drawn(state, animals, index))
                state["called_away"][animals[is_in]] = False
        if STAND in self.actions and STAND not in self._named:
            state["called_away"] |= tick.asked(STAND)
            state["next"][tick.asked(STAND) & self._stays[state["next"]]] = _NONE

    def _drawn(self, state: Arrays, animals: Array, action: int) -> Array:
        theirs = (self._action_of == action) & (self._chances > 0)
        repeats = state["last"][animals] & (theirs.sum() > 1)
        bounds = (self._chances * (theirs & ~repeats)).cumsum(1)
        draws = drawn(self._node.seed, animals, state["plays"][animals])
        return (bounds > draws[:, None] * bounds[:, -1:]).argmax(1)

    def _is_leaving(self, state: Arrays) -> Array:
        return state["called_away"] | (state["next"] != _NONE) | (state["released"] > 0)

    def _go_on(self, tick: Tick, state: Arrays) -> None:
        """Move those that stay from stage to stage."""
        playing, following, stage, phase = (state[name] for name in ("playing", "next", "stage", "phase"))
        asked, is_playing = tick.body["move_asked"], playing != _NONE
        state["called_away"] |= asked > 0
        state["called_away"] &= (asked >= 0) | (stage == _LEAVING)
        arrives = is_playing & self._stays[playing] & (stage == _ENTERING) & (phase >= 1)
        stage[arrives], phase[arrives & self._loops[playing]] = _STAYING, 0
        goes = is_playing & (stage == _STAYING) & self._is_leaving(state)
        if not goes.any():
            return
        shortcuts = np.where(goes & (following != _NONE), self._shortcuts[playing, self._action_of[following]], _NONE)
        cuts = shortcuts != _NONE
        leaves = goes & ~cuts & self._leaves[playing]
        state["released"] += tick.dt * (goes & ~cuts & ~leaves)
        some = np.flatnonzero(cuts | leaves)
        state["old_clip"][some], state["old_phase"][some] = self._clips[playing[some], _STAYING], phase[some]
        state["old_time"][some], phase[some] = self._node.fade_out, 0
        stage[leaves], stage[cuts] = _LEAVING, _ENTERING
        playing[cuts], following[cuts], state["called_away"][cuts] = shortcuts[cuts], _NONE, False

    def _advance(self, tick: Tick, state: Arrays) -> None:
        playing, following, stage = state["playing"], state["next"], state["stage"]
        if self._stays.any():
            self._go_on(tick, state)
        playing[np.where(stage == _STAYING, state["released"] > self._node.fade_out, state["phase"] >= 1)] = _NONE
        stands = tick.is_still & (tick.is_planted | (state["stood"] >= self._node.settle))
        begins = np.flatnonzero((playing == _NONE) & (following != _NONE) & (stands | ~self._standing[following]))
        if len(begins):
            playing[begins] = state["first"][begins] = variants = following[begins]
            following[begins] = _NONE
            for name in ("stage", "phase", "old_time", "called_away", "released"):
                state[name][begins] = 0
            state["last"][begins] &= self._action_of != self._action_of[variants, None]
            state["last"][begins, variants] = True
            state["plays"][begins] += np.uint64(1)
        before, on = state["phase"], playing != _NONE
        after = before + tick.dt / self._durations[playing, stage]
        laps = np.floor(after) * (self._loops[playing] & (stage == _STAYING))
        state["phase"], state["old_time"] = np.minimum(after - laps, 1) * on, state["old_time"] - tick.dt
        clocks = self._clips[playing, stage], before, state["phase"], on, laps
        tick.crossings.add(*(each[:, None] for each in clocks))

    def pose(self, tick: Tick, state: Arrays) -> Pose | Mix:
        some = np.flatnonzero(state["playing"] != _NONE)
        if not len(some):
            return tick.result(self._node.base)
        own = {name: array[some] for name, array in state.items()}
        variants, share, whole = own["playing"], self._share(own), tick.pose(self._node.base)
        old = smoothstep(own["old_time"] / max(self._node.fade_out, TINY))
        clips = np.column_stack([self._clips[variants, own["stage"]], np.where(old, own["old_clip"], 0)])
        mix = self._bank.mix(clips, np.column_stack([own["phase"], own["old_phase"]]), np.column_stack([1 - old, old]))
        base, shot = whole.rows(some), self._bank.sample(mix)
        if self._add:
            return whole.with_rows(some, self._add(base, shot, share))
        shares = share[:, None] * self._mask
        posed = blended(self._bank, base, shot, shares)
        if len(standing := np.flatnonzero(self._standing[variants])):
            shift = (base.goals.place - self._first_places[own["first"]]) * shares[:, self._anatomy.feet]
            goals = self._kept(posed.goals, shift, shot.goals.lift, share)
            kept = posed._replace(
                goals=goals._replace(resting=shares[:, self._anatomy.feet] * self._stays[variants, None])
            )
            kept = kept.rows(standing)
            if self._solver:
                solved = self._solver.solve(self._solver.start(len(standing)), kept.local, kept.goals, 0.0)
                kept = Pose(*solved, kept.curves)
            posed = posed.with_rows(standing, kept)
        return whole.with_rows(some, posed)

    def _share(self, own: Arrays) -> Array:
        """`[animal]` how much of its action shows, for the state `own` of animals that play one."""
        node, variants, stage, phase = self._node, own["playing"], own["stage"], own["phase"]
        rises, falls = (stage == _ENTERING) & (variants == own["first"]), (stage == _LEAVING) | ~self._stays[variants]
        # Fades that are longer than the clip shrink to fit it.
        lengths = np.maximum(self._durations[variants, stage], node.fade_in * rises + node.fade_out * falls)
        rising = np.where(rises, phase * lengths / max(node.fade_in, TINY), 1)
        left = np.where(falls, (1 - phase) * lengths, node.fade_out - own["released"])
        return smoothstep(np.minimum(rising, left / node.fade_out if node.fade_out else 1)).astype(np.float32)

    def _kept(self, goals: Goals, shift: Array, lift: Array, share: Array) -> Goals:
        """`goals` with each foot that the clip has low moved by `shift`, back to where the animal stood."""
        height, eased = self._anatomy.hip_height, smoothstep(10 * share)[:, None]
        return goals._replace(
            place=goals.place + shift * (1 - smoothstep((lift / height - _CLEAR) / (_FREE - _CLEAR))),
            refit=np.maximum(goals.refit, eased),
            give=np.maximum(goals.give, eased * _GIVE * height),
        )
