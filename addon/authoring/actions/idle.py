"""Additive idles: breathing, weight shifts, head, ears and tail, with nothing on the feet."""

import tomllib
from dataclasses import dataclass

import numpy as np

from ....runtime import quat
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
from ..signals.cycles import noise, spline, wave
from .common import (
    swung_dangler,
)

_LONGEST = 300  # seconds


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
        """From 0 (out) to 1 (in), drawn in faster than it is let go."""
        cycle = self.phase * self.cycles(rate) % 1
        return self.strength * (1 - wave(cycle + 0.06 * (1 - wave(cycle)))) / 2

    def drift(self, rate: float) -> Array:
        return self.strength * noise(self.random, self.phase, max(1.0, rate * self.seconds))

    def glances(self, rate: float) -> Array:
        """Quick turns to one side and the other, each held a while."""
        count = self.cycles(rate) + 1
        starts = (np.arange(1, count + 1) - self.random.uniform(0.35, 0.75, count)) / count
        turn = min(0.6 / self.seconds, 0.3 / count)
        aims = [0.0, *(self.random.uniform(0.4, 1, count - 1) * (-1) ** np.arange(count - 1)), 0.0]
        keys = [key for n, at in enumerate(starts) for key in ((at, aims[n]), (at + turn, aims[n + 1]))]
        return self.strength * spline(keys, self.phase)

    def flicks(self, rate: float) -> Array:
        """Brief twitches from 0 to 1."""
        times = self.random.uniform(0.1, 0.9, self.cycles(rate))
        near = 1 - np.abs(self.phase[:, None] - times) / min(0.22 / self.seconds, 0.1)
        return self.strength * smoothstep(near).max(1)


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

    local = _tail(anatomy, _head(anatomy, _trunk(anatomy, settings, signals), settings, signals), settings, signals)
    local = on_its_feet(anatomy, local)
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


def _trunk(anatomy: Anatomy, mood: Mood, signals: _Signals) -> Array:
    skeleton, height = anatomy.skeleton, anatomy.hip_height
    breath = mood.breath * signals.breath(mood.breath_rate)
    side, ahead, twist = (mood.weight_shift * signals.drift(rate) for rate in (0.16, 0.2, 0.25))
    along = along_spine(anatomy)
    turns = euler(5 * breath[:, None] * (along - 0.5), 2 * twist[:, None] * (along - 0.5), np.outer(side, 1.6 - along))
    local = aimed(anatomy, at_rest(skeleton, len(breath)), anatomy.spine, turns)

    ends, rest = trunk_ends(anatomy, skeleton.to_model(local)), trunk_ends(anatomy, skeleton.model_rest)
    rise = height * (np.outer(breath, [0.8, 0.2]) - [mood.chest_drop, mood.hips_drop])
    local = raised(anatomy, local, ends, rest[:, 2] + rise - ends[..., 2])
    local[:, anatomy.body, 4:] += height * (np.outer(side, LEFT) + np.outer(0.6 * ahead, FORWARD))
    return local


def _head(anatomy: Anatomy, local: Array, mood: Mood, signals: _Signals) -> Array:
    if anatomy.head is None:
        return local
    look = np.radians(mood.look)
    bones = neck_and_head(anatomy)
    share = along_chain(bones)
    yaw = look * (signals.glances(mood.glance_rate) + 0.12 * signals.drift(0.5))
    pitch = 0.3 * look * signals.drift(0.3) - 2 * mood.breath * signals.breath(mood.breath_rate)
    lowered = np.radians(mood.neck_drop) * np.where(share < 1, 1, 0.25)
    turns = euler(lowered + np.outer(pitch, share), np.outer(yaw, share), np.outer(-0.15 * yaw, share))
    local = aimed(anatomy, local, bones, turns)

    for chain in anatomy.danglers:
        # A trunk sways where an ear would twitch.
        twitch = signals.drift(0.4) if is_trunk(chain) else signals.flicks(0.25) + 0.2 * signals.drift(0.4)
        back = np.radians(mood.ears_back + mood.ear_flick * twitch)
        push = np.outer(back, np.linspace(0.6, 1, len(chain)))[..., None] * -FORWARD
        local = swung_dangler(anatomy, local, chain, turns, push)
    return local


def _tail(anatomy: Anatomy, local: Array, mood: Mood, signals: _Signals) -> Array:
    skeleton, tail = anatomy.skeleton, anatomy.tail
    if not tail:
        return local
    along = along_chain(tail)
    # The wag travels down the tail, and swells and fades over the loop.
    wag = wave(signals.phase[:, None] * signals.cycles(mood.tail_rate), 0.25 + 0.25 * along)
    swell = (1 - wave(signals.phase)) / 2 * (signals.strength + 0.4 * signals.drift(0.3))
    push = (np.radians(mood.tail_swing) * wag * np.outer(swell, along))[..., None] * LEFT
    lifted = euler(np.radians(mood.tail_lift) * (0.6 + 0.4 * along))
    turns = quat.multiply(swung(quat.rotate(lifted, chain_directions(anatomy, tail)), push), lifted)
    hips = turns_from_rest(skeleton, skeleton.to_model(local), [skeleton.parents[tail[0]]])
    return aimed(anatomy, local, tail, quat.multiply(hips, turns))
