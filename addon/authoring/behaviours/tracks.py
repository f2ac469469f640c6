"""Curves through the keys of a score."""

from dataclasses import dataclass

import numpy as np

from ....runtime.arrays import Array, smoothstep
from ..signals.smoothing import rounded_up
from .behaviour import Score, Wave
from .poses import CHANNELS, Pose

# The share of a swing over which it fades in, and out.
_FADE = 0.25
# How many times its average speed a pose has as it arrives with an impact.
_IMPACT = 2.0
_EASING = 0.17  # beats


@dataclass(frozen=True, eq=False)
class Tracks:
    """Each number of a pose at `times`."""

    score: Score
    times: Array
    """`[frame]` in beats."""
    values: dict[str, Array]
    overlap: float
    easing: float = 0.0
    """In frames: how gently a part rides over what stops it."""

    def __getitem__(self, channel: str) -> Array:
        return self.values[channel]

    def angle(self, channel: str, lag: Array | float | None = None) -> Array:
        """`[frame]` in radians, or with `lag` `[bone]` that many overlaps late: `[frame, bone]`."""
        values = np.radians(self.values[channel])
        if lag is None:
            return values
        # The delay fades out at both ends, where clips must match.
        room = np.minimum(self.times, self.times[-1] - self.times)[:, None]
        delay = np.atleast_1d(lag) * self.overlap + 1e-9
        return np.interp(self.times[:, None] - delay * np.tanh(0.6 * room / delay), self.times, values)

    @property
    def inside(self) -> Array:
        """`[frame]` 0 at both ends, where clips must match, and 1 away from them."""
        return smoothstep(np.minimum(self.times, self.times[-1] - self.times) / (4 * _EASING))

    def eased(self, need: Array) -> Array:
        """A gentle curve that is never below `need` `[frame, ...]`, and is the same at both ends."""
        if not self.easing:
            return need
        return need + ((rounded_up(need, self.easing) - need).T * self.inside).T

    def through(self, values: Array) -> Array:
        """`[frame, ...]` a curve through `values` `[key, ...]`, which never overshoots and is still at both ends."""
        at, (key, share) = key_times(self.score), self.between()
        flat = values.reshape(len(at), -1).astype(float)
        widths = np.diff(at)[:, None]
        slopes = np.diff(flat, axis=0) / widths
        product = slopes[:-1] * slopes[1:]
        inner = 2 * product.clip(0) / np.where(product > 0, slopes[:-1] + slopes[1:], 1)
        tangents = np.pad(inner, [(1, 1), (0, 0)])
        impacts = np.array([[each.impact] for each in self.score.keys[1:]])
        start, end = (tangents[:-1] - slopes)[key], (np.where(impacts, _IMPACT * slopes, tangents[1:]) - slopes)[key]
        t = share[:, None]
        curve = flat[key] + widths[key] * t * (slopes[key] + (1 - t) * (start * (1 - t) - end * t))
        return curve.reshape(len(t), *values.shape[1:])

    def between(self) -> tuple[Array, Array]:
        """`[frame]` the key that each frame follows, and the share of the way to the next."""
        at = key_times(self.score)
        key = (at.searchsorted(self.times, side="right") - 1).clip(0, len(at) - 2)
        return key, (self.times - at[key]) / np.diff(at)[key]


def key_times(score: Score) -> Array:
    return np.array([key.at for key in score.keys], float)


def at_keys(score: Score) -> Tracks:
    """The key poses alone, with no waves and no overlap."""
    values = {name: np.array([getattr(key.pose, name) for key in score.keys], float) for name in CHANNELS}
    return Tracks(score, key_times(score), values, 0.0)


def sampled(score: Score, frames: int, strength: float) -> Tracks:
    """`strength` scales the waves, and the whole of a clip that starts and ends standing."""
    keys = at_keys(score)
    tracks = Tracks(
        score, np.linspace(0, keys.times[-1], frames + 1), {}, score.overlap, _EASING * frames / keys.times[-1]
    )
    gain = strength if score.keys[0].pose == score.keys[-1].pose == Pose() else 1.0
    curves = tracks.through(np.column_stack(list(keys.values.values())))
    for (name, item), curve in zip(CHANNELS.items(), curves.T, strict=True):
        waves = sum(_wave(wave, tracks.times) for wave in score.waves if wave.on == name)
        usual = getattr(Pose, name)
        value = usual + (curve - usual) * (1.0 if name == "anchor" else gain) + strength * waves
        tracks.values[name] = value.clip(item.metadata["low"], item.metadata["high"])
    return tracks


def _wave(wave: Wave, times: Array) -> Array:
    share = ((times - wave.start) / ((times[-1] if wave.end is None else wave.end) - wave.start)).clip(0, 1)
    angle = 2 * np.pi * wave.cycles * share
    if wave.shape == "pulse":
        return wave.size * (1 - np.cos(angle)) / 2
    return wave.size * np.sin(angle) * smoothstep(np.minimum(share, 1 - share) / _FADE)
