"""The ground of a scenario, as data in the animal's own size, and the mesh that it makes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....runtime import Anatomy, FootfallError
from ....runtime.arrays import Array

# In body lengths: half the width of the track, and the level ground before and after it.
HALF_WIDTH, _RUN_OFF = 1.5, 4.0
_COLUMNS, _ROWS_A_LENGTH = 9, 5
_LONGEST, _MOST_RISERS, _STEEPEST = 1000, 1000, 60


class Terrain(NamedTuple):
    vertices: Array
    """`[vertex, 3]` in game space."""
    faces: Array
    """`[face, corner]` vertex indices, anticlockwise from above."""


@dataclass(frozen=True)
class Section:
    """A piece of a straight track that runs forward from the origin."""

    length: float = 0.0
    """In body lengths, over the map."""
    climb: float = 0.0
    """Degrees by which it rises ahead."""
    bank: float = 0.0
    """Degrees by which it rises to the left."""
    eased: bool = False
    """Come gradually from the slope of the section before, rather than at a crease."""
    risers: int = 0
    """Makes it a flight of stairs, up or (if negative) down, whose treads give it its length."""
    riser: float = 0.15
    """In hip heights, like the next."""
    tread: float = 0.5

    def __post_init__(self) -> None:
        if not (0 < self.length <= _LONGEST or 0 < abs(self.risers) <= _MOST_RISERS):
            raise FootfallError(f"A section of ground needs a length up to {_LONGEST}, or up to {_MOST_RISERS} risers.")
        if not (abs(self.climb) <= _STEEPEST and abs(self.bank) <= _STEEPEST):
            raise FootfallError(f"A section of ground climbs and banks by {_STEEPEST} degrees at most.")
        if not (0 < self.riser <= 1 and 0 < self.tread <= _LONGEST):
            raise FootfallError("Stairs need a riser above 0 and up to 1 hip height, and a tread above 0.")

    def metres(self, anatomy: Anatomy) -> float:
        return abs(self.risers) * self.tread * anatomy.hip_height or self.length * anatomy.body_length


def distance_to(anatomy: Anatomy, sections: Sequence[Section], count: float) -> float:
    """Metres from the start to the end of `count` sections, which need not be whole."""
    ends = np.cumsum([0.0, *(section.metres(anatomy) for section in sections)])
    return float(np.interp(count, np.arange(len(ends)), ends))


def track(anatomy: Anatomy, sections: Sequence[Section], half_width: float = HALF_WIDTH) -> Terrain:
    """Triangles, so that every program sees the same surface."""
    rows = [(-_RUN_OFF * anatomy.body_length, 0.0, 0.0), (0.0, 0.0, 0.0)]
    before = Section(1)
    for section in (*sections, Section(_RUN_OFF)):
        rows += _rows(anatomy, section, before, rows[-1])
        before = section
    along, height, lean = np.array(rows).T[..., None]
    across = np.linspace(-1, 1, _COLUMNS) * half_width * anatomy.body_length
    return sheet(np.stack(np.broadcast_arrays(across, -along, height + lean * across), axis=-1)[::-1])


def sheet(points: Array) -> Terrain:
    """Triangles over `points` `[row, column, 3]`, whose rows go along +Y and columns along +X."""
    index = np.arange(points[..., 0].size).reshape(points.shape[:2])
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    return Terrain(points.reshape(-1, 3).astype(np.float32), np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3))


def _rows(
    anatomy: Anatomy, section: Section, before: Section, start: tuple[float, float, float]
) -> list[tuple[float, float, float]]:
    """Cross-sections after `start`: metres along, height, and rise for each metre to the left."""
    along, height, lean = start
    climb, bank = math.tan(math.radians(section.climb)), math.tan(math.radians(section.bank))
    if section.risers:
        riser, tread = math.copysign(section.riser, section.risers), section.tread
        corners = ((step + end, step + 1) for step in range(abs(section.risers)) for end in (0, 1))
        size = anatomy.hip_height
        return [(along + treads * tread * size, height + risers * riser * size, bank) for treads, risers in corners]
    metres = section.metres(anatomy)
    if not section.eased:
        return [(along, height, bank)] * (bank != lean) + [(along + metres, height + climb * metres, bank)]
    was = math.tan(math.radians(before.climb))
    shares = np.linspace(0, 1, math.ceil(section.length * _ROWS_A_LENGTH) + 1)[1:]
    heights = height + metres * shares * (was + (climb - was) * shares / 2)
    return list(zip(along + metres * shares, heights, lean + (bank - lean) * shares, strict=True))
