# SPDX-License-Identifier: MIT
"""Ropes from an animal's collar to a point, a prop or another animal.

A rope is a one-sided distance constraint, solved by extended position-based dynamics (XPBD: Macklin, Müller and
Chentanez, 2016), with the rigid-body terms of Müller and others (2020). All ropes are solved at once, Jacobi fashion.
"""

import numpy as np

from .. import rigid
from ..arrays import TINY, Array, length
from ..motion.settings import Proxy
from ..plane import flat, spatial, upright
from ..state import Arrays
from .props import Props
from .proxy import ProxyBody

LOOSE, POINT, PROP, ANIMAL = range(4)
"""What the far end of a rope is tied to."""

_ITERATIONS = 3
# In units of sqrt(g * hip height): the most speed that a rope adds in a tick, so that one tied too short drags.
_HARDEST_YANK = 0.5
# In hip heights: a rope pulls no nearer than this, where its direction would be lost.
_NEAREST = 0.1


class Ropes:
    """Each animal has one rope of its own, and may be the far end of any number."""

    def __init__(self, settings: Proxy, proxy: ProxyBody) -> None:
        self._proxy = proxy
        self._compliance = settings.stretch * proxy.size / proxy.gravity

    def start(self, count: int) -> Arrays:
        return {
            "end": np.full(count, LOOSE),
            # The index of the prop or animal, and the point in the world or in the prop's space.
            "other": np.zeros(count, np.intp),
            "point": np.zeros((count, 3)),
            # Metres, and metres a second of the winch.
            **{name: np.zeros(count) for name in ("length", "wanted_length", "reel_speed")},
            # Metres a second squared, X + iY, that ropes gave each animal in the last tick.
            "force": np.zeros(count, complex),
        }

    def is_tied(self, ropes: Arrays) -> Array:
        """`[animal]` who is at either end of a rope."""
        tied = ropes["end"] != LOOSE
        tied[ropes["other"][ropes["end"] == ANIMAL]] = True
        return np.asarray(tied)

    def ends(self, ropes: Arrays, roots: Array, props: Props) -> Array:
        """`[animal, 2, 3]` in the world: the collar, and the far end, which is NaN without a rope."""
        collars, far = rigid.apply(roots, self._proxy.collar), np.full((len(roots), 3), np.nan)
        end, other, point = ropes["end"], ropes["other"], ropes["point"]
        far[end == POINT], far[end == ANIMAL] = point[end == POINT], collars[other[end == ANIMAL]]
        if (on_prop := (end == PROP) & (other < len(props))).any():
            far[on_prop] = rigid.apply(props.transforms[other[on_prop]], point[on_prop])
        return np.stack([collars, far], axis=1)

    def pull(self, ropes: Arrays, body: Arrays, animals: Array, props: Props, dt: float) -> None:
        """Hold `animals` to the ropes that they are at either end of. To them, all other animals are fixed."""
        ropes["force"][animals] = 0
        is_free = np.zeros(len(body["root"]), bool)
        is_free[animals] = True
        end, other = ropes["end"], ropes["other"]
        owners = np.flatnonzero((end != LOOSE) & (is_free | (end == ANIMAL) & is_free[other * (end == ANIMAL)]))
        if not len(owners):
            return
        most = ropes["reel_speed"][animals] * dt
        ropes["length"][animals] += np.clip(ropes["wanted_length"][animals] - ropes["length"][animals], -most, most)

        proxy, lightness = self._proxy, is_free * 1.0
        is_pair = end[owners] == ANIMAL
        pairs = np.stack([owners, np.where(is_pair, other[owners], owners)], axis=1)
        counts = np.stack([np.ones(len(owners)), is_pair], axis=1) * lightness[pairs]
        sharing = np.bincount(pairs.ravel(), counts.ravel(), len(is_free))[pairs]
        softness, tension = self._compliance / dt**2, np.zeros(len(owners))
        shift, turn = np.zeros(len(is_free), complex), np.zeros(len(is_free))
        for _ in range(_ITERATIONS):
            roots = upright(body["root"][:, 4:] + spatial(shift), body["heading"] + turn)
            ends = np.nan_to_num(self.ends(ropes, roots, props))[owners]
            span = ends[:, 1] - ends[:, 0]
            slack = np.sqrt(np.maximum(ropes["length"][owners] ** 2 - span[:, 2] ** 2, (_NEAREST * proxy.size) ** 2))
            toward = (flat(span) / (length(span[:, :2]) + TINY))[:, None] * [1, -1]
            levers = ((flat(ends) - flat(roots[pairs, 4:])).conj() * toward).imag
            give = (counts * sharing * (1 + levers**2 / proxy.inertia)).sum(1)
            more = (length(span[:, :2]) - slack - softness * tension) / (give + softness)
            more = (tension + more).clip(0, _HARDEST_YANK * proxy.gravity * proxy.beat * dt) - tension
            tension += more
            np.add.at(shift, pairs, counts * toward * more[:, None])
            np.add.at(turn, pairs, counts * levers * more[:, None] / proxy.inertia)

        body["heading"][animals] += turn[animals]
        body["root"][animals] = upright(body["root"][animals, 4:] + spatial(shift[animals]), body["heading"][animals])
        proxy.shove(body, animals, shift[animals] / dt, np.zeros(len(animals), complex))
        body["spin"][animals] += turn[animals] / dt
        pivoting = np.abs(body["turn_rate"][animals]) * proxy.length / 2
        body["step_speed"][animals] = np.minimum(body["step_speed"][animals], body["speed"][animals] + pivoting)
        ropes["force"][animals] = shift[animals] / dt**2
        if (tows := (end[owners] == PROP) & (other[owners] < len(props))).any():
            props.push(other[owners][tows], ends[tows, 1], spatial(toward[tows, 1] * tension[tows] / dt))
