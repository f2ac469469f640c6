"""Smoothing what is sampled once a frame. Time is the first axis, and a loop's last sample repeats its first."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ....runtime.arrays import Array


def _windows(signal: Array, radius: int, loop: bool) -> Array:
    """`[frame, ..., 2 * radius + 1]` each sample's neighbours."""
    around = np.arange(-radius, len(signal) + radius)
    padded = signal[around % max(len(signal) - 1, 1) if loop else around.clip(0, len(signal) - 1)]
    return sliding_window_view(padded, 2 * radius + 1, axis=0)


def _bell(spread: float) -> Array:
    radius = int(np.ceil(3 * spread))
    return np.exp(-0.5 * (np.arange(-radius, radius + 1) / max(spread, 1e-3)) ** 2)


def smoothed(signal: Array, spread: float, loop: bool) -> Array:
    """A Gaussian average, `spread` frames wide."""
    bell = _bell(spread)
    return _windows(signal, len(bell) // 2, loop) @ (bell / bell.sum())


def rounded_up(signal: Array, spread: float) -> Array:
    """`signal` with its corners rounded from above. Unlike an `envelope`, it leaves level stretches as they are."""
    highest = _windows(signal, round(spread), loop=False).max(-1)
    return np.maximum(smoothed(highest, spread, loop=False), signal)


def envelope(need: Array, spread: float, loop: bool) -> Array:
    """A gentle curve that is never below `need`, which is zero or more, and fades within a few `spread` frames."""
    bell = _bell(1.5 * spread)
    humps = (_windows(need, len(bell) // 2, loop) * bell).max(-1)
    return np.maximum(1.06 * smoothed(humps, 0.5 * spread, loop), need)
