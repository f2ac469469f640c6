# SPDX-License-Identifier: MIT
"""Planning a step: where a swinging foot will land, where it had better land, and what it must clear.

Places and gradients are complex, X + iY, in model space. Heights are above the root.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..anatomy import Anatomy
from ..arrays import Array, highest
from ..clip import Clip
from ..motion.ground import Ground, gradients, probe_at, rise
from .toes import footprints, toe_shares

STATIONS = 17
"""Evenly spaced places along a step, both ends included."""

# All in hip heights. Ground that is further above or below the animal's plane than this is out of a foot's reach.
_ABOVE, _BELOW = 0.6, 0.55
# The room that a foot needs round its sole, and that it would like before its toe and behind its heel.
_ROOM, _PLENTY = 0.045, 0.1
# A foot that rolls over its toe reaches ahead of it. That counts up to this height, and to this far.
_LOW, _MOST_OVERHANG = 0.13, 0.2
_SHIFTS = np.concatenate([1j * np.linspace(-0.27, 0.27, 19), [-0.12, -0.06, 0.06, 0.12]])
# Ground counts as even up to the first of these, and as an edge from the second.
_EVEN, _EDGE = 0.015, 0.06
# How far a foot would go to avoid an edge under its sole, and in the room just ahead, further ahead, just behind,
# further behind and to each side. Further off, only a riser matters, and not a drop.
_SOLE_COST, _ROOM_COSTS = 1.5, np.array([0.3, 0.4, 0.3, 0.09, 0.2, 0.2])
_DROP_COUNTS = np.array([1, 1, 1, 1, 1, 1, 0, 1, 0, 1, 1], float)
# The cost of moving a foothold that is already chosen, for a foot that has one hip height still to go.
_RESOLVE = 0.12
_SOLE = 5


class LocalGround(NamedTuple):
    """The ground as some animals see it. The arrays broadcast with the places asked about."""

    ground: Ground
    origin: Array
    """The root's place in the world."""
    level: Array
    """The root's height in the world."""
    facing: Array
    """The heading, as a complex number of length 1."""
    incline: Array
    """The gradient of the plane through the root."""
    hip_height: float

    def of(self, index: Any) -> "LocalGround":
        origin, level, facing, incline = self.origin[index], self.level[index], self.facing[index], self.incline[index]
        return LocalGround(self.ground, origin, level, facing, incline, self.hip_height)

    def probe(self, places: Array) -> tuple[Array, Array, Array]:
        """Heights, gradients, and where there is no ground, for which the animal's plane stands in."""
        heights, normals, is_void = self.hits(places)
        slopes = gradients(normals) * self.facing.conj()
        if np.count_nonzero(is_void):
            heights = np.where(is_void, rise(self.incline, places), heights)
            slopes = np.where(is_void, self.incline, slopes)
        return heights, slopes, is_void

    def hits(self, places: Array) -> tuple[Array, Array, Array]:
        """Heights, world normals, and where there is no ground, so that those two mean nothing."""
        plane = rise(self.incline, places) + self.level
        hits = probe_at(self.ground, self.origin + self.facing * places, plane + _ABOVE * self.hip_height)
        return hits.heights - self.level, hits.normals, ~(hits.heights >= plane - _BELOW * self.hip_height)


class Foothold(NamedTuple):
    shift: Array
    """From where the gait would put the toe."""
    height: Array
    gradient: Array


def landings(clip: Clip, toes: Array) -> tuple[Array, Array]:
    """`Goals.sweep` and `Goals.travel` `[frame, foot]` for a clip whose toes are at `toes` `[frame, foot]`.

    Both are zero for the first half of a stance, and then look ahead to the next landing.
    """
    ways, travels = np.zeros_like(toes), np.zeros_like(toes)
    for foot, spans in enumerate(clip.contacts):
        if not spans or clip.origin == "grounded" or any(lift - land >= 1 for land, lift in spans):
            continue
        lands, lifts = np.array(spans).T
        wait = lands - clip.phases[:, None]
        wait = wait % 1 if clip.loop else np.where(wait < 0, np.inf, wait)
        since = (clip.phases[:, None] - lands) % 1 if clip.loop else clip.phases[:, None] - lands
        is_stepping = ~((since >= 0) & (since <= (lifts - lands) / 2)).any(1) & np.isfinite(wait.min(1))
        seconds = np.where(is_stepping, wait.min(1), 0) * clip.duration
        landing = np.interp(lands % 1, clip.phases, toes[:, foot])[wait.argmin(1)]
        travel = complex(*clip.velocity) * seconds * np.exp(0.5j * clip.turn_rate * seconds)
        ways[:, foot] = (landing * np.exp(1j * clip.turn_rate * seconds) + travel - toes[:, foot]) * is_stepping
        travels[:, foot] = travel
    return ways - travels, travels


def _overhangs(anatomy: Anatomy, clips: Sequence[Clip]) -> Array:
    """`[foot]` how far ahead of its toe the low part of each foot comes, in the slowest gait."""
    gaits = [clip for clip in clips if clip.velocity[1] < 0 and not clip.reference and clip.origin != "grounded"]
    model = anatomy.skeleton.to_model(min(gaits or clips, key=lambda clip: clip.speed).poses)
    soles = anatomy.sole_points(model)
    points = np.concatenate([soles, model[:, anatomy.feet, None, 4:]], axis=2)
    ahead = footprints(soles, toe_shares(anatomy))[..., 1:2] - points[..., 1]
    return np.where(points[..., 2] < _LOW * anatomy.hip_height, ahead, 0).max((0, 2))


class Planner:
    """Plans steps for the feet of one anatomy. Arrays are `[step]`, and `feet` says which foot takes each."""

    def __init__(self, anatomy: Anatomy, clips: Sequence[Clip]) -> None:
        self._height = height = anatomy.hip_height
        points = anatomy.soles.points
        around = points - footprints(points, toe_shares(anatomy))[:, None]
        (right, tip, _), (left, heel, _) = around.min(1).T, around.max(1).T
        across, along = (left + right) / 2, (tip + heel) / 2
        self.soles = np.stack([across, across, across, left, right], 1) + 1j * np.stack(
            [along, tip, heel, along, along], 1
        )
        """`[foot, point]` from the toe: the sole's middle, tip, heel and sides."""
        ahead = np.clip(_overhangs(anatomy, clips) / height + _ROOM, _PLENTY, _MOST_OVERHANG + _ROOM)
        room = np.stack(np.broadcast_arrays(-1j * _ROOM, -1j * ahead, 1j * _ROOM, 1j * _PLENTY, _ROOM, -_ROOM), axis=1)
        self._surroundings = np.hstack([self.soles, self.soles[:, [1, 1, 2, 2, 3, 4]] + height * room])
        # A step must clear with its heel, with all that it reaches ahead, and with room to each side.
        self._swept = self._surroundings[:, [2, _SOLE + 1, -2, -1]]
        self._along = along = np.linspace(0, 1, STATIONS)
        # `[station, station]` the lift at each that clears an obstacle at another, and at the two beside that.
        before, after = np.maximum(along - along[1], along[1]), np.maximum(1.0 - along - along[1], along[1])
        ramps = np.minimum(np.minimum(along / before[:, None], (1.0 - along) / after[:, None]), 1.0)
        self._humps = np.sin(ramps * (np.pi / 2))[1:-1].T.copy()

    def foothold(
        self, land: LocalGround, feet: Array, aim: Array, shift: Array, way: Array, may_shift: bool
    ) -> Foothold:
        """The best place near `aim` for feet that are `shift` off course and have `way` metres to go."""
        cost, best = self._judge(land, feet, aim, np.zeros((len(feet), 1), complex))
        best = Foothold(*(array[:, 0] for array in best))
        some = ((cost[:, 0] > 0) | (np.abs(shift) > way)).nonzero()[0]
        if may_shift and len(some):
            shifts = np.hstack([np.tile(_SHIFTS * self._height, (len(some), 1)), shift[some, None]])
            cost, options = self._judge(land.of(some), feet[some], aim[some], shifts)
            haste = _RESOLVE / np.maximum(way[some, None], _EVEN * self._height)
            chosen = (cost + np.abs(shifts) / self._height + haste * np.abs(shifts - shift[some, None])).argmin(1)
            for array, option in zip(best, options, strict=True):
                array[some] = option[np.arange(len(some)), chosen]
        return best

    def _judge(self, land: LocalGround, feet: Array, aim: Array, shifts: Array) -> tuple[Array, Foothold]:
        """`[step, shift]` how bad each place is, and how a foot would stand there."""
        offsets = self._surroundings[feet, None]
        heights, slopes, is_void = land.of(np.s_[:, None, None]).probe((aim[:, None] + shifts)[..., None] + offsets)
        gradient = slopes[..., :_SOLE].sum(-1) / _SOLE
        heights -= rise(gradient[..., None], offsets)
        height = highest(heights[..., :_SOLE])
        above = (heights - height[..., None]) / self._height
        uneven = (np.maximum(above, -above * _DROP_COUNTS) - _EVEN) / (_EDGE - _EVEN)
        edges = np.maximum(np.minimum(uneven, 1.0), is_void * _DROP_COUNTS)
        cost = _SOLE_COST * highest(edges[..., :_SOLE]) + edges[..., _SOLE:].dot(_ROOM_COSTS)
        return cost, Foothold(shifts, height, gradient)

    def path(self, land: LocalGround, feet: Array, places: Array, heights: Array, slopes: Array) -> Array:
        """`[step, station]` heights above its start that clear the ground. Arguments are `[step, its ends]`."""
        along = self._along[1:-1]
        place, height, slope = (ends[:, :1] + (ends[:, 1:] - ends[:, :1]) * along for ends in (places, heights, slopes))
        offsets = self._swept[feet, None]
        ground, _, is_void = land.of(np.s_[:, None, None]).hits(place[..., None] + offsets)
        in_the_way = ground - rise(slope[..., None], offsets) - height[..., None]
        in_the_way[is_void] = 0
        clearance = highest(np.maximum(highest(in_the_way), 0.0)[:, None] * self._humps)
        return clearance + (heights[:, 1:] - heights[:, :1]) * self._along
