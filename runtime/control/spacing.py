# SPDX-License-Identifier: MIT
"""Crowd separation. Each animal tests a few neighbours in a spatial grid, so the cost is linear in the count."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Array
from ..motion.ground import rise

# In units of the room that two animals want between them: how far they see each other.
_SIGHT = 2.5
# Of a crowded cell, this many are seen.
_MOST_IN_CELL = 8
# A pair that would meet dead ahead passes on the right, as if it were this share of the room to one side.
_KEEP_RIGHT = 0.05
# How much a near miss ahead counts, against being too close now.
_FORESIGHT = 1.5
# Even the largest animal gives way this much, since a small one may be too slow to.
_LEAST_SHARE = 0.8
_ROW = 1 << 31
_ROWS = np.array([-_ROW, 0, _ROW])


class Group(NamedTuple):
    """Animals of one size. Places and velocities are `[animal]` complex: X + iY."""

    places: Array
    velocities: Array
    radius: float
    """Metres of room that each wants."""


def pushes(groups: Sequence[Group]) -> list[Array]:
    """For each group, `[animal]` complex: the way to give room, of length 1 or more where it is urgent."""
    return [sum((_push(group, other) for other in groups), np.zeros_like(group.places)) for group in groups]


def neighbours(places: Array, others: Array, reach: float) -> tuple[Array, Array]:
    """Pairs of indices into `places` and `others`: all within `reach`, unless many share a cell, and some beyond."""
    keys = _keys(others, reach)
    order = keys.argsort(kind="stable")
    keys = keys[order]
    # `searchsorted` is several times faster with sorted queries.
    mine = _keys(places, reach)
    asking = mine.argsort(kind="stable")
    wanted = (_ROWS[:, None] + mine[asking]).ravel()
    edges = np.stack([keys.searchsorted(wanted + column) for column in (-1, 0, 1, 2)])
    counts = np.minimum(np.diff(edges, axis=0), _MOST_IN_CELL).ravel()
    totals = counts.cumsum()
    found = (edges[:-1].ravel() - totals + counts).repeat(counts) + np.arange(totals[-1])
    return np.tile(asking, 3 * len(_ROWS)).repeat(counts), order[found]


def _keys(places: Array, cell: float) -> Array:
    return np.floor(places.real / cell).astype(np.int64) + np.floor(places.imag / cell).astype(np.int64) * _ROW


def _push(group: Group, other: Group) -> Array:
    room = group.radius + other.radius
    mine, theirs = neighbours(group.places, other.places, _SIGHT * room)
    away = (group.places[mine] - other.places[theirs]) / room
    seen = np.flatnonzero((np.abs(away) < _SIGHT) & ((mine != theirs) | (group is not other)))
    mine, theirs, away = mine[seen], theirs[seen], away[seen]
    # Two animals on exactly the same spot are separated by their indices.
    away = np.where(away == 0, np.sign(mine - theirs + 0.5) * _KEEP_RIGHT, away)
    distance = np.abs(away)
    push = away / distance * 2 * np.maximum(1 - distance, 0)

    closing = group.velocities[mine] - other.velocities[theirs]
    pace = np.abs(closing)
    closing /= np.maximum(pace, TINY)
    ahead = np.maximum(-rise(closing, away), 0)
    miss = away + closing * (ahead - 1j * _KEEP_RIGHT)
    gap = np.maximum(np.abs(miss), TINY)
    # Two that travel together have hardly any closing speed, and its direction means nothing.
    share = np.minimum(2 * pace / np.maximum(np.abs(group.velocities[mine]), TINY), 1)
    urgency = _FORESIGHT * np.maximum(1 - gap, 0) * np.minimum(2 * (1 - distance / _SIGHT), 1) * share * (ahead > 0)
    push += (miss / gap - closing / 2) * urgency
    # The smaller animal gives more of the way.
    push *= max(2 * other.radius / room, _LEAST_SHARE)
    count = len(group.places)
    return np.bincount(mine, push.real, count) + 1j * np.bincount(mine, push.imag, count)
