"""Key reduction: fitting few Bézier keys to many samples, within a tolerance."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ....runtime.arrays import Array

# The curve is also held near the samples' own interpolation, at this many points in each gap.
_POINTS_IN_GAP = 3
_WHOLE = 1e-3
_FLAT = 1e-12


@dataclass(frozen=True, eq=False)
class Keys:
    """Channels that share their keys' times. Handles are aligned, and reach a third of the way to the next key."""

    times: Array
    """`[key]`."""
    values: Array
    """`[key, channel]`."""
    slopes: Array
    """`[key, channel]` per unit of time."""

    def __call__(self, times: Array) -> Array:
        """`[time, channel]` what the curves play."""
        if len(self.times) == 1:
            return np.repeat(self.values, len(times), axis=0)
        piece, (start, end, out, into) = _hermite(self.times, times)
        from_values = start * self.values[piece] + end * self.values[piece + 1]
        return from_values + out * self.slopes[piece] + into * self.slopes[piece + 1]

    def points(self) -> Array:
        """`[3, channel, key, 2]` the time and value of the left handles, the keys and the right handles."""
        gaps = np.diff(self.times) / 3 if len(self.times) > 1 else np.ones(1)
        # The ends borrow each other's gaps, as a loop would.
        before, after = np.append(gaps[-1], gaps), np.append(gaps, gaps[0])
        reach = np.array([-before, 0 * before, after])[:, None, : len(self.times)]
        return np.stack(np.broadcast_arrays(self.times + reach, self.values.T + self.slopes.T * reach), axis=-1)


def through(times: Array, values: Array, loop: bool) -> Keys:
    """A smooth curve through all of `values` `[time, channel]` that keeps straight runs straight (Akima's)."""
    rates = np.diff(values, axis=0) / np.diff(times)[:, None]
    rates = np.pad(rates, [(2, 2), (0, 0)], mode="wrap" if loop else "edge")
    bends = np.abs(np.diff(rates, axis=0)) + _FLAT
    return Keys(times, values, (bends[2:] * rates[1:-2] + bends[:-2] * rates[2:-1]) / (bends[2:] + bends[:-2]))


def fit(times: Array, values: Array, tolerance: Array | float, loop: bool) -> Keys:
    """Keys, on some of `times`, that play `values` `[time, channel]` to within `tolerance` (one, or `[time]`).

    Whole times are preferred. A loop's ends share their slope, and what never moves gets a single key.
    """
    tolerance = np.broadcast_to(tolerance, times.shape)
    if np.ptp(values, axis=0).max() <= tolerance.min():
        return Keys(times[:1], values.mean(0, keepdims=True), np.zeros_like(values[:1]))
    dense = np.interp(np.arange(_POINTS_IN_GAP * (len(times) - 1) + 1) / _POINTS_IN_GAP, np.arange(len(times)), times)
    wanted, allowed = through(times, values, loop)(dense), np.interp(dense, times, tolerance)

    def attempt(is_key: Array) -> tuple[Keys, Array]:
        keys = _with_best_slopes(times[is_key], values[is_key], dense, wanted, allowed, loop)
        return keys, np.abs(keys(dense) - wanted).max(1) / allowed

    is_key = np.isin(np.arange(len(times)), (0, len(times) - 1))
    is_whole = np.abs(times - times.round()) < _WHOLE
    keys, misses = attempt(is_key)
    while misses.max() > 1 and not is_key.all():
        is_key[_splits(times, is_key, is_whole, dense, misses)] = True
        keys, misses = attempt(is_key)
    for index in sorted(np.flatnonzero(is_key)[1:-1], key=lambda index: bool(is_whole[index])):
        is_key[index] = False
        fewer, misses = attempt(is_key)
        if misses.max() <= 1:
            keys = fewer
        else:
            is_key[index] = True
    return keys


def _splits(times: Array, is_key: Array, is_whole: Array, dense: Array, misses: Array) -> list[int]:
    """A new key for each piece that misses badly, near its worst point."""
    knots = np.flatnonzero(is_key)
    chosen = []
    for start, end in pairwise(knots):
        inside = slice(start * _POINTS_IN_GAP, end * _POINTS_IN_GAP + 1)
        if misses[inside].max() > max(1, misses.max() / 2):
            free = np.arange(start + 1, end)
            free = free[is_whole[free]] if is_whole[free].any() else free
            # A piece with no room left is being bent by its neighbours.
            free = free if len(free) else np.flatnonzero(~is_key)
            chosen.append(int(free[np.abs(times[free] - dense[inside][misses[inside].argmax()]).argmin()]))
    return chosen


def _hermite(knots: Array, times: Array) -> tuple[Array, Array]:
    """Each time's piece, and `[4, time, 1]` the weights of the values and slopes at that piece's ends."""
    piece = np.clip(np.searchsorted(knots, times, side="right") - 1, 0, len(knots) - 2)
    width = knots[piece + 1] - knots[piece]
    t = (times - knots[piece]) / width
    rise = t * t * (3 - 2 * t)
    return piece, np.array([1 - rise, rise, width * t * (1 - t) ** 2, width * t * t * (t - 1)])[..., None]


def _with_best_slopes(knots: Array, values: Array, times: Array, wanted: Array, allowed: Array, loop: bool) -> Keys:
    piece, (start, end, out, into) = _hermite(knots, times)
    left = (wanted - start * values[piece] - end * values[piece + 1]) / allowed[:, None]
    out, into = out[:, 0] / allowed, into[:, 0] / allowed
    count = len(knots) - loop
    normal, right = np.zeros((count, count)), np.zeros((count, values.shape[1]))
    ends = ((piece, out), ((piece + 1) % count, into))
    for row, weight in ends:
        np.add.at(right, row, weight[:, None] * left)
        for column, other in ends:
            np.add.at(normal, (row, column), weight * other)
    return Keys(knots, values, np.linalg.solve(normal, right)[np.arange(len(knots)) % count])
