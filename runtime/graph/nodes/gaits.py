"""Discrete gaits, chosen by speed and played at the rate that keeps their feet planted."""

from dataclasses import dataclass
from itertools import pairwise, permutations

import numpy as np

from ...arrays import Array
from ...errors import FootfallError
from ...state import Arrays, spread
from ..node import Context, Node, PoseOp, require_positive, socket
from ..pose import Mix
from ..tick import Tick

# Phases at which one gait is compared with another.
_MATCH_STEPS = 64
# Moments of a blend at which they are compared.
_MATCH_MOMENTS = np.linspace(0, 1, 5)
# A foot that is down in one gait and up in the other counts as this many body lengths out of place.
_CONTACT_MISMATCH = 0.2


@dataclass(frozen=True)
class Gait:
    clip: str = socket("clip")
    grounded: str | None = socket("clip", None)
    """The same cycle with every foot on the ground."""
    from_speed: float = 0.0
    """Metres a second from which it replaces the gait before it."""


@dataclass(frozen=True)
class GaitSelector(Node):
    """Plays one gait at `speed / authored speed`, so at speed zero the cycle freezes.

    A new gait comes in at the phase whose feet best match the old one's.
    """

    gaits: tuple[Gait, ...] = ()
    """Slowest first."""
    speed: str | float = socket("float", "speed")
    grounding: str | float = socket("float", 0.0)
    """The share of the grounded variants, which play at the same phase."""
    hysteresis: float = 0.08
    """The share by which the speed must pass a threshold to change the gait."""
    blend: float = 0.2
    """Seconds that a change of gait takes."""

    engine = "Unreal: Blend Poses by Int with play rates. Unity: states with a speed multiplier"

    def compile(self, context: Context) -> PoseOp:
        require_positive(self, "blend")
        if not self.gaits:
            raise FootfallError("it has no gaits. Add a walk, a trot or a gallop.")
        if not 0 <= self.hysteresis < 1:
            raise FootfallError(f"'hysteresis' is {self.hysteresis}. Keep it from 0 to under 1.")
        for gait in self.gaits:
            for clip in map(context.clip, (gait.clip, gait.grounded or gait.clip)):
                if clip.reference or not clip.loop:
                    raise FootfallError(f"clip '{clip.name}' is not a looping gait. Choose another.")
            if not context.clip(gait.clip).speed:
                raise FootfallError(f"clip '{gait.clip}' has no speed. Choose a clip that travels.")
        for slower, faster in pairwise(self.gaits):
            if not faster.from_speed > slower.from_speed:
                raise FootfallError(f"'{faster.clip}' must start at a higher speed than '{slower.clip}'.")
        return _Selector(self, context)


class _Selector(PoseOp):
    def __init__(self, node: GaitSelector, context: Context) -> None:
        self._node = node
        self._bank = context.bank
        self._order = np.arange(len(node.gaits))
        names = [gait.clip for gait in node.gaits] + [gait.grounded or gait.clip for gait in node.gaits]
        self._clips = np.array([context.indices[name] for name in names])
        self._gait_of = np.tile(self._order, 2)
        clips = [context.clip(gait.clip) for gait in node.gaits]
        self._strides = np.array([clip.speed * clip.duration for clip in clips])
        thresholds = np.array([gait.from_speed for gait in node.gaits[1:]])
        self._up, self._down = thresholds * (1 + node.hysteresis), thresholds * (1 - node.hysteresis)
        self._entries = self._match_phases(context.anatomy.body_length)
        self._stance = self._squarest_phase(context)

    def _feet(self, gait: int, phases: Array, length: float) -> Array:
        """`[phase, foot, 4]` where the feet are, in body lengths, and whether they are down."""
        column = phases.reshape(-1, 1) % 1
        pose = self._bank.sample(self._bank.mix(self._clips[[gait]], column, np.ones_like(column)))
        return np.dstack([pose.prints / length, pose.contacts * _CONTACT_MISMATCH])

    def _match_phases(self, length: float) -> Array:
        """`[from gait, to gait, phase step]` the phase at which to enter."""
        phases = np.arange(_MATCH_STEPS) / _MATCH_STEPS
        entries = np.tile(phases, (len(self._order), len(self._order), 1))
        for pair in permutations(range(len(self._order)), 2):
            distances = _MATCH_MOMENTS * self._node.blend * self._node.gaits[max(pair)].from_speed
            old, new = (
                self._feet(gait, phases[:, None] + distances / self._strides[gait], length).reshape(_MATCH_STEPS, -1)
                for gait in pair
            )
            entries[pair] = phases[((old[:, None] - new) ** 2).sum(-1).argmin(1)]
        return entries

    def _squarest_phase(self, context: Context) -> float:
        """The phase of the slowest gait in which the animal stands most as it does at rest."""
        anatomy, clip = context.anatomy, context.clip(self._node.gaits[0].clip)
        feet = anatomy.skeleton.to_model(clip.poses[:-1])[:, anatomy.feet, 4:6]
        apart = feet - anatomy.skeleton.model_rest[anatomy.feet, 4:6]
        return float(clip.phases[(apart**2).sum((1, 2)).argmin()])

    def start(self, count: int) -> Arrays:
        return {
            "gait": np.zeros(count, np.intp),
            "progress": np.tile(self._order == 0, (count, 1)).astype(np.float32),
            "phases": np.tile((spread(count)[:, None] + self._stance) % 1, len(self._order)),
        }

    def update(self, tick: Tick, state: Arrays, weight: Array) -> None:
        active = weight > 0
        speed = np.maximum(tick.value(self._node.speed), 0)
        gait = np.minimum(np.maximum(state["gait"], self._up.searchsorted(speed)), self._down.searchsorted(speed))
        changing = np.flatnonzero((gait != state["gait"]) & active)
        if len(changing):
            self._enter(state, changing, gait[changing])
        dt = (active * tick.dt)[:, None]
        state["phases"] = (state["phases"] + speed[:, None] * dt / self._strides) % 1
        step = np.where(state["gait"][:, None] == self._order, dt, -dt) / self._node.blend
        state["progress"] = np.minimum(np.maximum(state["progress"] + step, 0), 1, dtype=np.float32)

    def _enter(self, state: Arrays, animals: Array, gaits: Array) -> None:
        """Begin to change gait. A change under way ends first, since a gait on show cannot jump in phase."""
        phases, progress = state["phases"], state["progress"]
        free = np.count_nonzero(progress[animals], axis=1) == 1
        animals, gaits = animals[free], gaits[free]
        shown = progress[animals].argmax(1)
        step = np.rint(phases[animals, shown] * _MATCH_STEPS).astype(np.intp) % _MATCH_STEPS
        phases[animals, gaits] = self._entries[shown, gaits, step]
        state["gait"][animals] = gaits

    def pose(self, tick: Tick, state: Arrays) -> Mix:
        progress = state["progress"]
        shares = progress * progress * (3 - 2 * progress)
        shares = shares / shares.sum(1, keepdims=True)
        grounded = shares * np.minimum(np.maximum(tick.value(self._node.grounding), 0), 1)[:, None]
        weights = np.concatenate([shares - grounded, grounded], axis=1)
        playing = np.flatnonzero(weights.any(0))
        return self._bank.mix(self._clips[playing], state["phases"][:, self._gait_of[playing]], weights[:, playing])
