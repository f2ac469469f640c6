# SPDX-License-Identifier: MIT
"""Paths on the ground plane for animals to follow. Places are complex: X + iY."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import TINY, Array
from ..errors import FootfallError
from .limits import Limits

# Samples of the speed limit for each turn radius, and for a whole curve at most.
_SAMPLES, _MOST_SAMPLES = 8, 100_000
_LARGEST = 1e9


class Curve:
    """Straight lines through `points` `[point, 2 or 3]` in world space. Animals round the corners themselves."""

    def __init__(self, points: ArrayLike, closed: bool = False) -> None:
        try:
            array = np.asarray(points, np.float64)
        except (TypeError, ValueError):
            array = np.zeros(0)
        if array.ndim != 2 or array.shape[1] not in (2, 3) or not (np.abs(array) < _LARGEST).all():
            raise FootfallError("A curve needs a list of points, each with a finite X and Y.")
        places = array[:, 0] + 1j * array[:, 1]
        places = np.append(places, places[:1]) if closed else places
        self.places = places[np.abs(np.diff(places, prepend=np.inf)) > TINY]
        if len(self.places) < 2:
            raise FootfallError("A curve needs two or more points that are apart when seen from above.")
        self.closed = closed
        self.distances = np.append(0, np.abs(np.diff(self.places)).cumsum())
        self.length = float(self.distances[-1])

    def at(self, distance: Array) -> Array:
        return np.interp(distance % self.length if self.closed else distance, self.distances, self.places)

    def nearest(self, places: Array) -> Array:
        """Metres along the curve to about the point nearest each of `places`."""
        along = np.linspace(0, self.length, 256, endpoint=False)
        return along[np.abs(self.at(along) - places[:, None]).argmin(1)]

    def speed_limits(self, limits: Limits) -> tuple[Array, Array]:
        """Distances along it, and the speed at each that lets an animal brake for every bend ahead."""
        count = min(int(self.length / limits.radius * _SAMPLES) + 2, _MOST_SAMPLES)
        along = np.linspace(0, self.length, count)
        # A second lap shows the bends beyond the join.
        laps = np.append(along, along + self.length) if self.closed else along
        behind, here, ahead = (self.at(laps + shift * limits.radius) for shift in (-1, 0, 1))
        bends = np.angle((ahead - here) * (here - behind).conj() + TINY) / limits.radius
        room = 2 * limits.braking * laps
        squares = np.minimum.accumulate((limits.bend_speed(bends) ** 2 + room)[::-1])[::-1] - room
        return along, np.sqrt(np.maximum(squares[:count], 0))


class Routes:
    """Curves laid end to end, so that one look-up serves animals that are each on another."""

    def __init__(self, curves: Sequence[Curve], limits: Limits) -> None:
        self.lengths = np.array([curve.length for curve in curves])
        self.closed = np.array([curve.closed for curve in curves])
        self._starts = np.append(0, (self.lengths + 1).cumsum()[:-1])
        self._distances = np.concatenate([c.distances + start for c, start in zip(curves, self._starts, strict=True)])
        self._places = np.concatenate([curve.places for curve in curves])
        along, speeds = zip(*(curve.speed_limits(limits) for curve in curves), strict=True)
        self._along = np.concatenate([part + start for part, start in zip(along, self._starts, strict=True)])
        self._speeds = np.concatenate(speeds)

    def at(self, curve: Array, distance: Array) -> Array:
        return np.interp(self._key(curve, distance), self._distances, self._places)

    def speed_limit(self, curve: Array, distance: Array) -> Array:
        return np.interp(self._key(curve, distance), self._along, self._speeds)

    def _key(self, curve: Array, distance: Array) -> Array:
        length = self.lengths[curve]
        return self._starts[curve] + np.where(self.closed[curve], distance % length, np.clip(distance, 0, length))
