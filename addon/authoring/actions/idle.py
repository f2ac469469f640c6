"""Additive idles: breathing, weight shifts, head, ears and tail, with nothing on the feet."""

import tomllib
from dataclasses import dataclass

import numpy as np

from ....runtime import quat, rigid
from ....runtime.anatomy import Anatomy
from ....runtime.arrays import FORWARD, LEFT, Array, smoothstep
from ....runtime.clip import ALWAYS_DOWN, Clip
from ....runtime.errors import FootfallError
from ....runtime.graph.spine import along_spine, neck_and_head
from ....runtime.parsing import known
from ..data import DATA
from ..posing.body import (
    aimed,
    along_chain,
    at_rest,
    chain_directions,
    euler,
    is_trunk,
    raised,
    swung,
    trunk_ends,
    turns_from_rest,
)
from ..posing.feet import on_its_feet
from ..signals.cycles import noise, wave
from .common import (
    swung_dangler,
)

_LONGEST = 300  # seconds
# Seconds that a glance, a shift of weight and a swish of the tail take.
_GLANCE, _SHIFT, _SWISH = 0.6, 1.5, 1.1
_SHIFT_RATE = 0.16  # a second


@dataclass(frozen=True)
class Mood:
    """Lengths are in hip heights, angles in degrees either way from the middle, and rates per second."""

    seconds: float
    breath_rate: float
    breath: float
    weight_shift: float
    look: float
    glance_rate: float
    tail_swing: float
    tail_rate: float
    ear_flick: float
    chest_drop: float = 0.0
    hips_drop: float = 0.0
    neck_drop: float = 0.0
    tail_lift: float = 0.0
    ears_back: float = 0.0

    @property
    def has_posture(self) -> bool:
        return any((self.chest_drop, self.hips_drop, self.neck_drop, self.tail_lift, self.ears_back))


MOODS = {name: Mood(**data) for name, data in tomllib.loads((DATA / "moods.toml").read_text("utf-8")).items()}


@dataclass(frozen=True, eq=False)
class _Signals:
    """Looping signals that all start at zero, scaled by the idle's strength."""

    phase: Array
    seconds: float
    strength: float
    random: np.random.Generator

    def cycles(self, rate: float) -> int:
        return max(1, round(rate * self.seconds))

    def breath(self, rate: float) -> Array:
        """From 0 (out) to about 1 (in), drawn in faster than it is let go. No two breaths are alike."""
        count = self.cycles(rate)
        lengths, depths = self.random.uniform(0.75, 1.25, count), self.random.uniform(0.65, 1.1, count)
        passed = np.interp(self.phase, np.append(0, lengths.cumsum()) / lengths.sum(), np.arange(count + 1))
        cycle = passed % 1
        return self.strength * depths[passed.astype(int)] * (1 - wave(cycle + 0.06 * (1 - wave(cycle)))) / 2

    def drift(self, rate: float) -> Array:
        return self.strength * noise(self.random, self.phase, max(1.0, rate * self.seconds))

    def moments(self, count: int) -> Array:
        """`count` phases at uneven gaps."""
        gaps = self.random.uniform(0.35, 1.65, count + 1)
        return gaps.cumsum()[:-1] / gaps.sum()

    def holds(self, rate: float, seconds: float, lags: Array) -> Array:
        """`[2, frame, lag]` two signals that move together to new values within -1..1 in `seconds`, and stay a while.

        The first goes mostly from side to side. `lags` delay them, as shares of one move.
        """
        count = self.cycles(rate) + 1
        starts, sides = self.moments(count), np.cumprod(self.random.choice([-1, 1], count - 1, p=[0.75, 0.25]))
        aims = np.array([self.random.uniform(0.25, 1, count - 1) * sides, self.random.uniform(-1, 1, count - 1)])
        moves = np.diff(np.pad(aims, [(0, 0), (1, 1)]))
        room = np.diff(np.append(starts, 1)) / (1.1 + lags.max())
        widths = np.minimum(seconds / self.seconds * (0.6 + 0.4 * np.abs(moves[0])), room)
        done = smoothstep((self.phase[:, None, None] - starts) / widths - lags[:, None])
        return self.strength * np.moveaxis(done @ moves.T, -1, 0)

    def flicks(self, rate: float) -> Array:
        """Brief twitches from 0 to 1."""
        near = 1 - np.abs(self.phase[:, None] - self.moments(self.cycles(rate))) / min(0.18 / self.seconds, 0.03)
        return self.strength * smoothstep(near).max(1)

    def swishes(self, rate: float, lags: Array) -> Array:
        """`[frame, lag]` bursts of a swing or two, `rate` swings a second in all. `lags` are shares of a swing."""
        count = self.cycles(rate / 2)
        starts, swings = self.moments(count), self.random.uniform(1, 2.4, count)
        sizes = self.random.uniform(0.5, 1.2, count) * self.random.choice([-1, 1], count)
        period = np.minimum(min(_SWISH, 1 / rate) / self.seconds, (1 - starts) / (swings + lags.max() + 0.1))
        done = ((self.phase[:, None, None] - starts) / period - lags[:, None]).clip(0, swings)
        return self.strength * np.tanh((np.sin(2 * np.pi * done) * np.sin(np.pi * done / swings)) @ sizes)


def additive_idle(
    anatomy: Anatomy,
    fps: float = 30,
    mood: str = "calm",
    *,
    seconds: float | None = None,
    strength: float = 1.0,
    seed: int = 0,
) -> Clip:
    """A looping idle, as full poses in which the feet never move. `strength` scales its motion."""
    mood = known(mood, MOODS, "mood")
    settings = MOODS[mood]
    recipe = {"kind": "idle", "fps": fps, "mood": mood, "seconds": seconds, "strength": strength, "seed": seed}
    seconds = settings.seconds if seconds is None else seconds
    if not (1 <= seconds <= _LONGEST and 0 <= strength <= 3 and seed >= 0):
        raise FootfallError(f"An idle lasts 1 to {_LONGEST} seconds, at a strength of 0 to 3 and a seed of 0 or more.")
    frames = max(round(seconds * fps), 2)
    signals = _Signals(np.arange(frames) / frames, frames / fps, strength, np.random.default_rng(seed))

    eased, breath = anatomy.at_ease, settings.breath * signals.breath(settings.breath_rate)
    local = _head(eased, _trunk(eased, settings, signals, breath), settings, signals, breath)
    local = _tail(eased, local, settings, signals)
    if settings.has_posture:
        # It is measured from the rest pose, and would add the neutral pose to clips that already have it.
        local = rigid.add(anatomy.skeleton.rest, rigid.difference(eased.skeleton.rest, local))
    local = on_its_feet(anatomy if settings.has_posture else eased, local)
    return Clip(
        "idle" if mood == "calm" else f"idle_{mood}",
        np.concatenate([local, local[:1]]),
        fps,
        loop=True,
        contacts=ALWAYS_DOWN,
        gait="idle",
        variant=None if mood == "calm" else mood,
        origin="additive",
        reference="rest" if settings.has_posture else "first_frame",
        recipe=recipe,
    )


def _trunk(anatomy: Anatomy, mood: Mood, signals: _Signals, breath: Array) -> Array:
    skeleton, height = anatomy.skeleton, anatomy.hip_height
    side, ahead = mood.weight_shift * signals.holds(_SHIFT_RATE, _SHIFT, np.zeros(1))[..., 0]
    side, twist = side + 0.2 * mood.weight_shift * signals.drift(0.3), mood.weight_shift * signals.drift(0.2)
    along = along_spine(anatomy)
    turns = euler(5 * breath[:, None] * (along - 0.5), 2 * twist[:, None] * (along - 0.5), np.outer(side, 1.6 - along))
    local = aimed(anatomy, at_rest(skeleton, len(breath)), anatomy.spine, turns)

    ends, rest = trunk_ends(anatomy, skeleton.to_model(local)), trunk_ends(anatomy, skeleton.model_rest)
    rise = height * (np.outer(breath, [0.8, 0.2]) - [mood.chest_drop, mood.hips_drop])
    local = raised(anatomy, local, ends, rest[:, 2] + rise - ends[..., 2])
    local[:, anatomy.body, 4:] += height * (np.outer(side, LEFT) + np.outer(0.6 * ahead, FORWARD))
    return local


def _head(anatomy: Anatomy, local: Array, mood: Mood, signals: _Signals, breath: Array) -> Array:
    if anatomy.head is None:
        return local
    look = np.radians(mood.look)
    bones = neck_and_head(anatomy)
    share = along_chain(bones)
    # The head leads a glance, and the neck follows.
    aside, down = signals.holds(mood.glance_rate, _GLANCE, 0.6 * (1 - share))
    yaw = look * (aside + 0.08 * signals.drift(0.5)[:, None]) * share
    pitch = 0.3 * look * down + (0.08 * look * signals.drift(0.3) - 2 * breath)[:, None] * share
    lowered = np.radians(mood.neck_drop) * np.where(share < 1, 1, 0.25)
    turns = euler(lowered + pitch, yaw, -0.15 * yaw)
    local = aimed(anatomy, local, bones, turns)

    for chain in anatomy.danglers:
        # A trunk sways where an ear would twitch.
        twitch = signals.drift(0.4) if is_trunk(chain) else signals.flicks(0.2) + 0.2 * signals.drift(0.4)
        back = np.radians(mood.ears_back + mood.ear_flick * twitch)
        push = np.outer(back, np.linspace(0.6, 1, len(chain)))[..., None] * -FORWARD
        local = swung_dangler(anatomy, local, chain, turns, push)
    return local


def _tail(anatomy: Anatomy, local: Array, mood: Mood, signals: _Signals) -> Array:
    skeleton, tail = anatomy.skeleton, anatomy.tail
    if not tail:
        return local
    along = along_chain(tail)
    # Each swish travels down the tail.
    wag = signals.swishes(mood.tail_rate, 0.25 * along) + 0.25 * signals.drift(0.2)[:, None]
    push = (np.radians(mood.tail_swing) * wag * along)[..., None] * LEFT
    lifted = euler(np.radians(mood.tail_lift) * (0.6 + 0.4 * along))
    turns = quat.multiply(swung(quat.rotate(lifted, chain_directions(anatomy, tail)), push), lifted)
    hips = turns_from_rest(skeleton, skeleton.to_model(local), [skeleton.parents[tail[0]]])
    return aimed(anatomy, local, tail, quat.multiply(hips, turns))
