# SPDX-License-Identifier: MIT
"""Discrete gaits, chosen by speed and played at the rate that keeps their feet planted."""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise, permutations
from typing import NamedTuple

import numpy as np

from ...anatomy import Anatomy
from ...arrays import Array
from ...clip import Clip
from ...errors import FootfallError
from ...plane import spatial
from ...state import Arrays, spread
from ..blending import unit
from ..node import POSITIVE, UNDER_ONE, Context, Node, PoseOp, limited, socket
from ..pose import Mix
from ..sync import lead_of
from ..tick import Tick
from .blend_space import Space
from .stride_warp import StrideScale

# Phases at which one gait is compared with another.
_MATCH_STEPS = 64
# Moments of a blend at which they are compared.
_MATCH_MOMENTS = np.linspace(0, 1, 5)
# A foot that is down in one gait and up in the other counts as this many body lengths out of place.
_CONTACT_MISMATCH = 0.2
# A stance up to this many times as far from square as the best is as good, and up to the second will do.
_AS_SQUARE, _NEARLY_AS_SQUARE = 1.02, 2.0
# The sideways acceleration from which a turn calls for the inside lead.
_LEAD_CHANGE = 0.08
# The stride with which it moves off from a stance, as a share of the authored one.
_FIRST_STRIDE = 0.65


@dataclass(frozen=True)
class Gait:
    """One gait of a selector."""

    clip: str = socket("clip")
    """A loop that travels forward."""
    grounded: str | None = socket("clip", None)
    """The same cycle with every foot on the ground."""
    from_speed: float = 0.0
    """Metres a second from which it replaces the gait before it."""
    other_lead: str | None = socket("clip", None)
    """The same canter or gallop led by the other foreleg. In a turn, the inside one leads."""
    space: str | None = socket("pose", None)
    """A blend space with the clip's footfalls, which plays in its place."""


@dataclass(frozen=True)
class Pivot:
    """A turn on the spot, which plays while the animal turns that way without travelling."""

    clip: str = socket("clip")
    """A loop that turns left or right."""
    grounded: str | None = socket("clip", None)
    """The same cycle with every foot on the ground."""


@dataclass(frozen=True)
class GaitSelector(Node):
    """Plays one gait at `speed / authored speed`, so at speed zero the cycle freezes.

    A new gait comes in at the phase whose feet best match the old one's.
    """

    gaits: tuple[Gait, ...] = ()
    """The gaits, slowest first."""
    speed: str | float = socket("float", "speed")
    """Metres a second that choose the gait, and that the feet must match."""
    grounding: str | float = socket("float", 0.0)
    """The share of the grounded variants, which play at the same phase."""
    hysteresis: float = limited(0.06, UNDER_ONE)
    """The share by which the speed must pass a threshold to change the gait."""
    blend: float = limited(0.2, POSITIVE)
    """Seconds that a change of gait takes."""
    turn_rate: str | float = socket("float", "turn_rate")
    """Radians a second to the left, which choose the lead and drive the pivots."""
    pivots: tuple[Pivot, ...] = ()
    """Turns on the spot: none, or one each way."""
    backward: str | None = socket("clip", None)
    """A loop that travels backward, which plays while the speed is below zero."""
    backward_grounded: str | None = socket("clip", None)
    """The same cycle with every foot on the ground."""

    engine = "Unreal: Blend Poses by Int with play rates. Unity: states with a speed multiplier"

    def compile(self, context: Context) -> PoseOp:
        if not self.gaits:
            raise FootfallError("it has no gaits. Add a walk, a trot or a gallop.")
        for gait in self.gaits:
            _check_gait(gait, context)
        for slower, faster in pairwise(self.gaits):
            if not faster.from_speed > slower.from_speed:
                raise FootfallError(f"'{faster.clip}' must start at a higher speed than '{slower.clip}'.")
        for pivot in self.pivots:
            _check_loops(context, pivot.clip, pivot.grounded)
        if sorted(np.sign([context.clip(pivot.clip).turn_rate for pivot in self.pivots])) not in ([], [-1, 1]):
            raise FootfallError("its pivots must be one clip that turns left and one that turns right, or none.")
        _check_loops(context, self.backward, self.backward_grounded)
        if self.backward and not context.clip(self.backward).velocity[1] > 0:
            raise FootfallError(f"clip '{self.backward}' does not travel backward. Choose one that does, or none.")
        return Selector(self, context)


def _check_loops(context: Context, *names: str | None) -> None:
    for clip in map(context.clip, filter(None, names)):
        if clip.reference or not clip.loop:
            raise FootfallError(f"clip '{clip.name}' is not a looping gait. Choose another.")


def _check_gait(gait: Gait, context: Context) -> None:
    _check_loops(context, gait.clip, gait.grounded, gait.other_lead)
    for name in filter(None, (gait.clip, gait.other_lead)):
        if not context.clip(name).speed:
            raise FootfallError(f"clip '{name}' has no speed. Choose a clip that travels.")
    if gait.other_lead and lead_of(context.clip(gait.clip)) * lead_of(context.clip(gait.other_lead)) != -1:
        raise FootfallError(f"'{gait.clip}' and '{gait.other_lead}' do not have opposite leads. Mirror one.")
    if gait.space and not isinstance(context.ops[gait.space], Space):
        raise FootfallError(f"the gait's space '{gait.space}' is not a blend space. Link one, or nothing.")


class Cycle(NamedTuple):
    clip: Clip
    grounded: Clip
    """The clip itself if it has no grounded variant."""
    speed: float
    """Metres a second, or for a pivot radians."""
    drives: tuple[float, float]
    """The factors of the animal's speed and turn rate that give what the feet must match."""
    squarest: tuple[float, float]
    entries: Array
    """`[cycle, phase step]` the phase at which to enter each other cycle from this one."""


class Selector(PoseOp):
    """It plays *cycles*: the gaits, their other leads, the backward gait and the pivots. Each has its own phase."""

    def __init__(self, node: GaitSelector, context: Context) -> None:
        self._node, self._bank, self._scale = node, context.bank, StrideScale(context, node.name)
        self._lead_change = _LEAD_CHANGE * context.anatomy.gravity
        leads = {row: gait.other_lead for row, gait in enumerate(node.gaits) if gait.other_lead}
        pivots = sorted(node.pivots, key=lambda pivot: context.clip(pivot.clip).turn_rate)
        rows = [
            *((gait.clip, gait.grounded) for gait in node.gaits),
            *((name, None) for name in leads.values()),
            *([(node.backward, node.backward_grounded)] if node.backward else []),
            *((pivot.clip, pivot.grounded) for pivot in pivots),
        ]
        clips = [context.clip(name) for name, _ in rows]
        self._order, self._has_leads = np.arange(len(rows)), bool(leads)
        names = [name for name, _ in rows] + [grounded or name for name, grounded in rows]
        self._clips = np.array([context.indices[name] for name in names])
        self._first_pivot = len(rows) - len(pivots)
        self._is_pivot = self._order >= self._first_pivot
        # `[speed or turn rate, cycle]` which of them plays each cycle, and with what sign.
        self._drives = np.array([~self._is_pivot, self._is_pivot * np.sign([clip.turn_rate for clip in clips])], float)
        if node.backward:
            self._drives[0, self._first_pivot - 1] = -1
        # Metres a second, or for a pivot radians.
        self._speeds = np.where(self._is_pivot, [abs(c.turn_rate) for c in clips], [c.speed for c in clips])
        self._strides = self._speeds * [clip.duration for clip in clips]
        # `[gait, side]` the cycle to play: before any turn, and after one to the left or (index -1) to the right.
        self.by_lead = np.tile(self._order[: len(node.gaits), None], 3)
        for cycle, row in enumerate(leads, len(node.gaits)):
            self.by_lead[row, lead_of(clips[cycle])] = cycle
        self._spaces = [
            (row, gait.space, *op.clock_at(clips[row]))
            for row, gait in enumerate(node.gaits)
            if gait.space and isinstance(op := context.ops[gait.space], Space)
        ]
        self._is_own = ~np.isin(self._order, [row for row, *_ in self._spaces])
        thresholds = np.array([gait.from_speed for gait in node.gaits[1:]])
        self._up, self._down = thresholds * (1 + node.hysteresis), thresholds * (1 - node.hysteresis)
        changes_at = [gait.from_speed for gait in node.gaits] + [node.gaits[row].from_speed for row in leads]
        changes_at += [0.0] * (len(rows) - len(changes_at))
        self._entries = self._match_phases(changes_at, context.anatomy.body_length)
        self._squarest = np.array([_squarest_phases(context.anatomy, clip) for clip in clips]).T
        self.stopped_curves = self._bank.pose_at(self._clips[[len(rows)]], np.zeros(1)).curves
        """`[1, column]` the curves of the slowest gait once it is grounded."""

    def cycles(self) -> list[Cycle]:
        """For an engine that is to play them in the same way."""
        clips, count = [self._bank.clips[index] for index in self._clips], len(self._order)
        drives, squarest = (list(map(tuple, each.T.tolist())) for each in (self._drives, self._squarest))
        rows = zip(clips[:count], clips[count:], self._speeds.tolist(), drives, squarest, self._entries, strict=True)
        return [Cycle(*row) for row in rows]

    def _feet(self, cycle: int, phases: Array, length: float) -> Array:
        """`[phase, foot, 4]` where the feet are, in body lengths, and whether they are down."""
        goals = self._bank.pose_at(self._clips[[cycle]], phases.ravel() % 1).goals
        return np.dstack([spatial(goals.place, goals.lift) / length, goals.contact * _CONTACT_MISMATCH])

    def _match_phases(self, speeds: list[float], length: float) -> Array:
        """`[from cycle, to cycle, phase step]` the phase at which to enter, given the speed at which each begins."""
        phases = np.arange(_MATCH_STEPS) / _MATCH_STEPS
        entries = np.tile(phases, (len(self._order), len(self._order), 1))

        @cache
        def feet(cycle: int, speed: float) -> Array:
            ahead = _MATCH_MOMENTS * self._node.blend * speed / self._strides[cycle]
            return self._feet(cycle, phases[:, None] + ahead, length).reshape(_MATCH_STEPS, -1)

        for pair in permutations(range(len(self._order)), 2):
            old, new = (feet(cycle, max(speeds[each] for each in pair)) for cycle in pair)
            entries[pair] = phases[((new**2).sum(1) - 2 * old @ new.T).argmin(1)]
        return entries

    def start(self, count: int) -> Arrays:
        return {
            "gait": np.zeros(count, np.intp),
            "cycle": np.zeros(count, np.intp),
            "side": np.zeros(count, np.intp),
            "progress": np.tile(self._order == 0, (count, 1)).astype(np.float32),
            "phases": np.tile((spread(count)[:, None] + self._squarest[0, 0]) % 1, len(self._order)),
            "scales": np.ones((count, len(self._order))),
            "stride": np.ones(count),
        }

    def update(self, tick: Tick, state: Arrays, weight: Array) -> None:
        node, active = self._node, weight > 0
        speed, turn_rate = tick.value(node.speed), tick.value(node.turn_rate)
        gait, cycle = self._wanted(state, speed, turn_rate)
        speeds = self._driven(speed, turn_rate)
        changing = ((cycle != state["cycle"]) & active).nonzero()[0]
        # A change under way ends first, since a gait on show cannot jump in phase.
        if len(changing) and len(changing := changing[np.count_nonzero(state["progress"][changing], axis=1) == 1]):
            self._enter(tick, state, changing, cycle[changing])
            state["gait"][changing] = gait[changing]

        dt = (active * tick.dt)[:, None]
        played = speeds * dt / (self._strides * state["scales"])
        state["phases"] = (state["phases"] + played * self._is_own) % 1
        state["scales"] = self._scale.eased(tick, state["scales"], speeds / self._speeds, played)
        state["scales"][:, self._first_pivot :] = 1
        is_wanted = state["cycle"][:, None] == self._order
        if np.count_nonzero(state["progress"] != is_wanted):
            step = np.where(is_wanted, dt, -dt) / node.blend
            state["progress"] = np.minimum(np.maximum(state["progress"] + step, 0), 1, dtype=np.float32)
        for row, space, start, units in self._spaces:
            if not tick.index:
                tick.state(space)["clock"] = start + units * state["phases"][:, row]
            tick.weigh(space, weight * _shares(state)[:, row])

    def _driven(self, speed: Array, turn_rate: Array) -> Array:
        """`[animal, cycle]` the speed that each cycle's feet must match."""
        return np.maximum(np.array([speed, turn_rate]).T.dot(self._drives), 0)

    def _wanted(self, state: Arrays, speed: Array, turn_rate: Array) -> tuple[Array, Array]:
        """The gait and the cycle. A lead, a pivot and the backward gait are kept until another is called for."""
        gait = np.minimum(np.maximum(state["gait"], self._up.searchsorted(speed)), self._down.searchsorted(speed))
        if self._has_leads:
            np.copyto(state["side"], np.sign(turn_rate), "unsafe", np.abs(speed * turn_rate) > self._lead_change)
        cycle = self.by_lead[gait, state["side"]]
        if np.count_nonzero(speed <= 0):
            still = np.where(self._drives[0, state["cycle"]] < 1, state["cycle"], cycle)
            if self._node.pivots:
                still = np.where(turn_rate, self._first_pivot + (turn_rate > 0), still)
            back = self._first_pivot - 1 if self._node.backward else cycle
            cycle = np.where(speed > 0, cycle, np.where(speed < 0, back, still))
        return gait, cycle

    def rewind(self, tick: Tick, animals: Array) -> None:
        """Cut to the squarest phase of the cycle that is wanted, for `animals` (indices) whose gait is not on show."""
        state, node = tick.state(self._node.name), self._node
        gait, cycle = self._wanted(state, tick.value(node.speed), tick.value(node.turn_rate))
        state["gait"][animals], state["cycle"][animals] = gait[animals], cycle[animals]
        state["progress"][animals] = cycle[animals, None] == self._order
        phases = self._squarest[animals % 2]
        state["phases"][animals], state["scales"][animals] = phases, _FIRST_STRIDE
        for row, space, start, units in self._spaces:
            tick.state(space)["clock"][animals] = start + units * phases[:, row]

    def hurry(self, tick: Tick, haste: Array) -> Array:
        """Play on by `haste` `[animal]` times this tick's own share. Returns the strides that the two make together."""
        state, node = tick.state(self._node.name), self._node
        played = self._driven(tick.value(node.speed), tick.value(node.turn_rate)) * (tick.dt / self._strides)
        state["phases"] = state["phases"] + played * haste[:, None]
        for row, space, _, units in self._spaces:
            tick.state(space)["clock"] += units * played[:, row] * haste
        return (played * _shares(state)).sum(1) * (1 + haste)

    def _enter(self, tick: Tick, state: Arrays, animals: Array, cycles: Array) -> None:
        phases, shown = state["phases"], state["progress"][animals].argmax(1)
        step = np.rint(phases[animals, shown] * _MATCH_STEPS).astype(np.intp) % _MATCH_STEPS
        phases[animals, cycles] = self._entries[shown, cycles, step]
        state["cycle"][animals] = cycles
        for row, space, start, units in self._spaces:
            entering = animals[cycles == row]
            tick.state(space)["clock"][entering] = start + units * phases[entering, row]

    def pose(self, tick: Tick, state: Arrays) -> Mix:
        shares, mixes = _shares(state), []
        for row, space, start, units in self._spaces:
            if tick.matters(space):
                mix, theirs = tick.result(space), tick.state(space)
                assert isinstance(mix, Mix)
                mixes.append(Mix(mix.rows, mix.weights * shares[:, row, None]))
                state["phases"][:, row] = (theirs["clock"] - start) / units % 1
                state["scales"][:, row] = theirs["stride"]
        state["stride"] = (shares * state["scales"]).sum(1)

        weights = shares * self._is_own if self._spaces else shares
        if np.count_nonzero(grounding := tick.value(self._node.grounding)):
            grounded = weights * unit(grounding)[:, None]
            weights = np.concatenate([weights - grounded, grounded], axis=1)
        if len(playing := weights.any(0).nonzero()[0]):
            phases = state["phases"].take(playing, axis=1, mode="wrap")
            mixes.append(self._bank.mix(self._clips[playing], phases, weights.take(playing, axis=1)))
        return mixes[0] if len(mixes) == 1 else Mix(*map(np.hstack, zip(*mixes, strict=True)))


def _squarest_phases(anatomy: Anatomy, clip: Clip) -> tuple[float, float]:
    """The phase of a gait in which the animal stands most as it does at rest, and its mirror image if it has one."""
    feet = anatomy.skeleton.to_model(clip.poses[:-1])[:, anatomy.feet, 4:6]
    costs = ((feet - anatomy.skeleton.model_rest[anatomy.feet, 4:6]) ** 2).sum((1, 2))
    # A walk has two such phases, mirror images, between which rounding must not be left to choose.
    best = np.flatnonzero(costs <= _AS_SQUARE * costs.min())[-1]
    is_mirrored = costs[best - clip.frames // 2] <= _NEARLY_AS_SQUARE * costs[best]
    return float(clip.phases[best]), float(clip.phases[best] + is_mirrored / 2) % 1


def _shares(state: Arrays) -> Array:
    """`[animal, cycle]` weights."""
    progress = state["progress"]
    if np.count_nonzero(progress) == np.count_nonzero(progress == 1) == len(progress):
        return progress
    shares = progress * progress * (3 - 2 * progress)
    return shares / shares.sum(1, keepdims=True)
