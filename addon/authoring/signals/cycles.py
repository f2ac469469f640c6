"""Signals that repeat once per clip. Phase runs from 0 to 1, and sampled signals have time on the first axis."""

from collections.abc import Sequence

import numpy as np

from ....runtime.arrays import TINY, Array


def wave(phase: Array, peak: Array | float = 0.0, cycles: float = 1) -> Array:
    """A cosine that is 1 at `peak`."""
    return np.cos(2 * np.pi * cycles * (phase - peak))


def spline(keys: Sequence[tuple[float, float]], phase: Array) -> Array:
    """A looping curve through `(phase, value)` keys, with no corner and no overshoot. No keys give zero."""
    if not keys:
        return np.zeros_like(phase)
    x, y = np.array(sorted({key % 1: value for key, value in keys}.items())).T
    # The last key is repeated before the loop and the first two after it, so that every piece has neighbours.
    order = np.arange(-1, len(x) + 2)
    x, y = x[order % len(x)] + order // len(x), y[order % len(x)]
    width = x[1:] - x[:-1]
    slope = (y[1:] - y[:-1]) / width
    # The harmonic mean of the neighbouring slopes keeps each piece monotonic.
    product = slope[:-1] * slope[1:]
    tangent = 2 * np.maximum(product, 0) / np.where(product > 0, slope[:-1] + slope[1:], 1)

    phase = x[1] + (phase - x[1]) % 1
    piece = np.minimum(np.searchsorted(x, phase, side="right") - 1, len(x) - 3)
    t = (phase - x[piece]) / width[piece]
    start, end = tangent[piece - 1] - slope[piece], tangent[piece] - slope[piece]
    return y[piece] + width[piece] * t * (slope[piece] + (1 - t) * (start * (1 - t) - end * t))


def _filtered(signal: Array, gains: Array) -> Array:
    """Multiply each of the `_harmonics` of `signal` by its gain, and drop the mean."""
    spectrum = np.fft.rfft(signal, axis=0)[1:] * gains
    return np.fft.irfft(np.concatenate([np.zeros_like(spectrum[:1]), spectrum]), len(signal), axis=0)


def _harmonics(signal: Array) -> Array:
    """1, 2 and on, along the first axis of `signal`."""
    return np.arange(1, len(signal) // 2 + 1).reshape(-1, *[1] * (signal.ndim - 1))


def trail(signal: Array, lag: Array | float) -> Array:
    """How something soft follows `signal` about its mean: `lag` later in phase, with the jolts damped.

    Several lags broadcast against one sample of `signal`.
    """
    harmonics = _harmonics(signal)
    return _filtered(signal, np.exp(-2j * np.pi * harmonics * lag) / (1 + (2 * harmonics * lag) ** 2))


def integrate_twice(acceleration: Array, duration: float) -> Array:
    """The looping displacement, about its mean, that has this acceleration."""
    step = duration / len(acceleration)
    return _filtered(acceleration, -((step / 2 / np.sin(np.pi * _harmonics(acceleration) / len(acceleration))) ** 2))


def noise(random: np.random.Generator, phase: Array, cycles: float) -> Array:
    """Smooth looping noise within -1..1 that starts at 0 and swings about `cycles` times."""
    harmonics = np.arange(1, max(2, round(2 * cycles)) + 1)
    strength = random.uniform(0.5, 1, len(harmonics)) / (1 + (harmonics / cycles) ** 3)
    signal = wave(phase[:, None] * harmonics, random.random(len(harmonics))) @ strength
    signal -= signal[0]
    return signal / max(np.abs(signal).max(), TINY)
