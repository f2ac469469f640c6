# SPDX-License-Identifier: MIT
"""Herds of any species, stepped together under their controllers."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array
from ..errors import FootfallError
from ..herd import Herd, Snapshot, whole_ticks
from ..motion.ground import STEEPEST, probe_at
from ..plane import flat
from .pilot import Pilot
from .spacing import Group, pushes

ROOM = 1.1
"""The room that an animal wants round its root, in body lengths, or in hip heights if those are longer."""

_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
# The area that `scatter` gives each animal, as a multiple of that of its room.
_ELBOW_ROOM = 2.0


class Crowd:
    """One herd for each species, each with a `Pilot`. One animal under a controller is a crowd of one."""

    def __init__(self, herds: Sequence[Herd], keep_apart: bool = True) -> None:
        if not herds:
            raise FootfallError("A crowd needs one herd or more.")
        self.herds = tuple(herds)
        self.pilots = tuple(Pilot(herd) for herd in herds)
        self.keep_apart = keep_apart
        self._spare = 0.0

    @property
    def count(self) -> int:
        return sum(herd.count for herd in self.herds)

    @property
    def ticks(self) -> int:
        return self.herds[0].ticks

    def scatter(self, centre: ArrayLike = (0, 0), heading: float = 0.0) -> float:
        """Stand everyone apart on a spiral, with the very first in the middle. Returns its radius."""
        areas = np.concatenate([np.full(herd.count, _room(herd) ** 2 * _ELBOW_ROOM) for herd in self.herds])
        # Species stand in rings, so that a small animal's place is never sized for it beside a large one.
        radii = np.sqrt(areas.cumsum() - areas[0])
        starts = np.cumsum([0, *(herd.count for herd in self.herds)])
        for index in range(1, len(self.herds)):
            inner = radii[starts[index] - 1] + _room(self.herds[index - 1]) + _room(self.herds[index])
            rest = radii[starts[index] :]
            rest[:] = np.sqrt(rest**2 + max(inner**2 - rest[0] ** 2, 0))
        angles = np.arange(len(radii)) * _GOLDEN_ANGLE
        places = np.stack([radii * np.cos(angles), radii * np.sin(angles)], axis=1)
        middle = self.herds[0].checked("centre", centre, 0, (2,))
        for herd, some in zip(self.herds, np.split(places, starts[1:-1]), strict=True):
            herd.place(middle, heading)
            herd.roots[:, 6] = _heights_on_foot(herd, flat(some))
            herd.place(some + middle, heading)
        return float(radii[-1])

    def step(self) -> None:
        """Play one tick."""
        for pilot, push in zip(self.pilots, self._pushes(), strict=True):
            pilot.drive(push)
        for herd in self.herds:
            herd.step()

    def due(self, seconds: float) -> int:
        """How many ticks to play for `seconds` more. The remainder is kept for the next call."""
        ticks, self._spare = whole_ticks(self._spare, seconds, "crowd")
        return ticks

    def advance(self, seconds: float) -> int:
        """Play the whole ticks that fit, and return how many it was."""
        ticks = self.due(seconds)
        for _ in range(ticks):
            self.step()
        return ticks

    def snapshot(self) -> tuple[Snapshot, ...]:
        return tuple(herd.snapshot() for herd in self.herds)

    def restore(self, snapshots: Sequence[Snapshot]) -> None:
        if [len(snapshot.state["motion"]["root"]) for snapshot in snapshots] != [herd.count for herd in self.herds]:
            raise FootfallError("The snapshot is of other herds. Make a crowd of the same sizes for it.")
        for herd, snapshot in zip(self.herds, snapshots, strict=True):
            herd.restore(snapshot)

    def _pushes(self) -> Sequence[Array | None]:
        if not (self.keep_apart and self.count > 1 and any(pilot.is_automatic.any() for pilot in self.pilots)):
            return [None] * len(self.herds)
        return pushes([_group(herd) for herd in self.herds])


def _heights_on_foot(herd: Herd, ways: Array) -> Array:
    """`[animal]` how high each would be after walking its way, X + iY: up a hill, not on a floor beneath it."""
    start, heights, step = flat(herd.roots[:, 4:]), herd.roots[:, 6], herd.program.anatomy.hip_height
    for share in np.linspace(0, 1, math.ceil(np.abs(ways).max() / step) + 1):
        found = probe_at(herd.ground, start + share * ways, heights + STEEPEST * step).heights
        heights = np.where(np.isnan(found), heights, found)
    return heights


def _room(herd: Herd) -> float:
    anatomy = herd.program.anatomy
    return ROOM * max(anatomy.body_length, anatomy.hip_height)


def _group(herd: Herd) -> Group:
    return Group(herd.roots[:, 4] + 1j * herd.roots[:, 5], -1j * np.exp(1j * herd.headings) * herd.speeds, _room(herd))
