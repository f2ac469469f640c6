"""The obstacle course: slopes, stairs, a wall with a narrow gap and things to step over, in the animal's own size."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ....runtime import Anatomy
from ....runtime.arrays import Array
from ....runtime.plane import spatial
from .courses import Terrain

_Colour = tuple[float, float, float]
_Face = tuple[Array, _Colour]

_GRASS, _SAND, _CLAY = (0.45, 0.62, 0.42), (0.82, 0.7, 0.48), (0.8, 0.5, 0.38)
_SLATE, _STONE, _WOOD = (0.45, 0.57, 0.72), (0.66, 0.66, 0.68), (0.62, 0.46, 0.32)
# In body lengths: half the width of a lane, the distance between lanes, where they begin, and half the floor.
_HALF_LANE, _LANES_APART, _START, _FLOOR = 1.5, 5.0, 4.0, 400.0
# In hip heights.
_RISER, _TREAD, _RAMP_TOP, _WALL_TOP = 0.15, 0.5, 1.0, 1.3
_RISERS, _RINGS, _SPOKES = 5, 12, 32
_GAP = 1.5
"""In widths of the animal."""
_STRIPE = 0.9
"""The brightness of every other strip of a surface, against which feet can be judged."""


class Course(NamedTuple):
    obstacles: Terrain
    colours: Array
    """`[face, 3]` sRGB."""
    floor: Terrain

    @property
    def whole(self) -> Terrain:
        """The obstacles, and then the floor."""
        (vertices, faces), floor = self.obstacles, self.floor
        return Terrain(np.concatenate([vertices, floor.vertices]), np.concatenate([faces, floor.faces + len(vertices)]))


def obstacle_course(anatomy: Anatomy, width: float) -> Course:
    """Lanes side by side ahead of the origin, with the stairs straight on. `width` is the animal's, in metres."""
    length, height = anatomy.body_length, anatomy.hip_height
    half, apart, start = _HALF_LANE * length, _LANES_APART * length, _START * length
    beyond = start + 2 * _RISERS * _TREAD * height + 7 * length
    faces = [
        *_lane(0, half, start, _stairs(height, length), _SLATE),
        *_lane(apart, half, start, _ramp(30, height, length), _CLAY),
        *_lane(2 * apart, half, start, _ramp(15, height, length), _SAND),
        *_rubble(-apart, half, start, height, length),
        *_hill(-2.6 * apart, start + 5 * length, 5 * length),
        *_wall(beyond, 1.4 * apart, _GAP * width, height),
    ]
    corners = np.array([corners for corners, _ in faces], np.float32)
    has_area = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]).any(1)
    vertices, colours = corners[has_area].reshape(-1, 3), np.array([colour for _, colour in faces])[has_area]
    square = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], np.float32) * (_FLOOR * length)
    floor = Terrain(square, np.array([(0, 1, 2), (0, 2, 3)]))
    return Course(Terrain(vertices, np.arange(len(vertices)).reshape(-1, 3)), colours, floor)


def _stairs(height: float, length: float) -> list[tuple[float, float]]:
    """A profile: metres along a lane, and up."""
    riser, tread = _RISER * height, _TREAD * height
    up = [(step * tread, (step + top) * riser) for step in range(_RISERS) for top in (0, 1)]
    total = 2 * up[-1][0] + 2 * length
    return [*up, *((total - along, level) for along, level in reversed(up))]


def _ramp(degrees: float, height: float, length: float) -> list[tuple[float, float]]:
    top = _RAMP_TOP * max(height, length)
    run = top / math.tan(math.radians(degrees))
    strips = math.ceil(run / (_TREAD * height))
    up = [(run * strip / strips, top * strip / strips) for strip in range(strips + 1)]
    return [*up, *((2 * run + 2 * length - along, level) for along, level in reversed(up))]


def _rubble(middle: float, half: float, start: float, height: float, length: float) -> Iterator[_Face]:
    """Logs across the lane, each higher than the last, and then scattered slabs."""
    for index, share in enumerate((0.08, 0.14, 0.2)):
        top = share * height
        log = [(0, 0), (0, 0.6 * top), (0.5 * top, top), (1.3 * top, top), (1.8 * top, 0.6 * top), (1.8 * top, 0)]
        yield from _lane(middle, half, start + 1.5 * length * index, log, _WOOD)
    random = np.random.default_rng(0)
    for row, column in np.ndindex(5, 3):
        aside, ahead, size, top = random.uniform((-0.15, -0.2, 0.18, 0.05), (0.15, 0.2, 0.32, 0.18))
        side, level = size * length, top * height
        slab = [(0, 0), (0.1 * side, level), (1.9 * side, level), (2 * side, 0)]
        yield from _lane(middle + (column - 1 + aside) * length, side, start + (5 + row + ahead) * length, slab, _STONE)


def _wall(start: float, reach: float, gap: float, height: float) -> Iterator[_Face]:
    top, thickness, half = _WALL_TOP * height, 0.4 * height, (reach - gap / 2) / 2
    for side in (-1, 1):
        profile = [(0, 0), (0, top), (thickness, top), (thickness, 0)]
        yield from _lane(side * (gap / 2 + half), half, start, profile, _STONE)


def _hill(x: float, ahead: float, radius: float) -> Iterator[_Face]:
    """A round hill of 30 degrees at its steepest, to climb or to cross."""
    shares, angles = np.linspace(0, 1, _RINGS + 1)[:, None], np.linspace(0, math.tau, _SPOKES + 1)
    levels = radius * math.tan(math.radians(30)) / math.pi * (1 + np.cos(np.pi * shares))
    places = radius * shares * np.exp(1j * angles) + complex(x, -ahead)
    points = spatial(places, levels)
    for ring, spoke in np.ndindex(_RINGS, _SPOKES):
        corners = points[[ring, ring + 1, ring + 1, ring], [spoke, spoke, spoke + 1, spoke + 1]]
        yield from _quad(corners, _striped(_GRASS, ring + spoke))


def _lane(
    middle: float, half: float, start: float, profile: Sequence[tuple[float, float]], colour: _Colour
) -> Iterator[_Face]:
    """A solid with `profile` as its side, running forward from `start` metres ahead of the origin."""
    left, right, strips = middle + half, middle - half, 0
    for index in range(len(profile) - 1):
        (near, low), (far, high) = ((-start - along, level) for along, level in profile[index : index + 2])
        top = [(left, near, low), (right, near, low), (right, far, high), (left, far, high)]
        strips += near != far
        yield from _quad(top, _striped(colour, strips))
        yield from _quad([(left, near, 0), (left, near, low), (left, far, high), (left, far, 0)], colour)
        yield from _quad([(right, near, 0), (right, far, 0), (right, far, high), (right, near, low)], colour)


def _quad(corners: Sequence[Sequence[float]] | Array, colour: _Colour) -> list[_Face]:
    return [(np.array(corners)[half], colour) for half in ([0, 1, 2], [0, 2, 3])]


def _striped(colour: _Colour, index: int) -> _Colour:
    red, green, blue = (part * _STRIPE ** (index % 2) for part in colour)
    return red, green, blue
