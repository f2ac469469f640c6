"""Where an animal stands, which way it faces and how big it is: the way from world space to game space."""

import math
from dataclasses import dataclass

import numpy as np

from ....runtime.anatomy import FORE, HIND
from ....runtime.arrays import UP, Array, dot, length, normalize
from ....runtime.errors import FootfallError
from .hierarchy import arrange
from .mapping import Mapping
from .soles import standing_points
from .survey import Survey

# A lopsided animal that faces this nearly along a world axis was modelled along it.
_SNAP = math.radians(2.5)
_SQUARE = math.radians(0.05)
_NOTHING = 1e-4


@dataclass(frozen=True, eq=False)
class Placement:
    """Game space is in metres, with Z up, the animal facing -Y, and the origin on the ground between its feet."""

    forward: Array
    """The level unit vector, in world space, that the animal faces."""
    hip_height: float
    """From the ground to the hip joints, in world units."""
    scale: float
    """Metres per world unit."""
    to_game: Array
    """`[4, 4]` from world space to game space."""


def place(survey: Survey, mapping: Mapping, hip_height: float | None = None) -> Placement:
    """Measure the surveyed animal. `hip_height` is the one to give it, in metres; by default it keeps its size."""
    if hip_height is not None and not 0 < hip_height < math.inf:
        raise FootfallError(f"A hip height of {hip_height:g} m is not possible. Give one above zero.")
    stands = standing_points(survey, mapping, arrange(survey, mapping))
    tops = survey.heads[[survey.names.index(leg.segments[0]) for leg in mapping.legs]]
    ground = stands[:, 2].min()
    measured = float(tops[HIND, 2].mean() - ground)
    along = (tops[FORE] - tops[HIND]).mean(0) * (1, 1, 0)
    if min(measured, length(along)) <= _NOTHING * np.ptp([*tops, *stands], axis=0).max():
        raise FootfallError(
            f"'{survey.name}' does not stand on its four legs. Turn it upright with Z up, or choose a frame in "
            "which it stands."
        )
    forward = _facing(along, tops)
    scale = hip_height / measured if hip_height else survey.unit

    origin = tops.mean(0)
    origin += forward * dot(stands.mean(0) - origin, forward)
    origin[2] = ground
    to_game = np.eye(4)
    to_game[:3, :3] = scale * np.array([np.cross(UP, forward), -forward, UP])
    to_game[:3, 3] = -to_game[:3, :3] @ origin
    return Placement(forward, measured, scale, to_game)


def _facing(along: Array, tops: Array) -> Array:
    forward = normalize(along)
    is_square = np.abs(normalize(tops[::2] - tops[1::2]) @ forward).max() < _SQUARE
    axis = forward.round() + 0.0
    is_near = np.abs(forward).max() > math.cos(_SQUARE if is_square else _SNAP)
    return axis if is_near else forward
