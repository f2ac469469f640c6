"""Where an animal stands, which way it faces and how big it is: the way from world space to game space."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

from ....runtime.anatomy import FORE, HIND
from ....runtime.arrays import UP, Array, dot, length, normalize
from ....runtime.errors import FootfallError
from .hierarchy import arrange
from .mapping import Mapping
from .soles import standing_points
from .survey import Survey

BELIEVABLE_HIP_HEIGHTS = (0.05, 4.0)
"""Metres. Outside this range, the scene's units are taken to be off by `UNIT_SLIP`."""
UNIT_SLIP = 100

# A lopsided animal that faces this nearly along a world axis was modelled along it.
_SNAP = math.radians(2.5)
_SQUARE = math.radians(0.05)
_NOTHING = 1e-4
HIP_HEIGHTS = (0.005, 50.0)
"""Metres: from a shrew to a monster."""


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
    notes: tuple[str, ...] = ()


def place(survey: Survey, mapping: Mapping, hip_height: float | None = None) -> Placement:
    """Measure the surveyed animal. `hip_height` is its real one in metres, if the animator has said."""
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
    scale, notes = (hip_height / measured, ()) if hip_height else _believed_scale(survey, measured)

    origin = tops.mean(0)
    origin += forward * dot(stands.mean(0) - origin, forward)
    origin[2] = ground
    to_game = np.eye(4)
    to_game[:3, :3] = scale * np.array([np.cross(UP, forward), -forward, UP])
    to_game[:3, 3] = -to_game[:3, :3] @ origin
    return Placement(forward, measured, scale, to_game, notes)


def _facing(along: Array, tops: Array) -> Array:
    forward = normalize(along)
    is_square = np.abs(normalize(tops[::2] - tops[1::2]) @ forward).max() < _SQUARE
    axis = forward.round() + 0.0
    is_near = np.abs(forward).max() > math.cos(_SQUARE if is_square else _SNAP)
    return axis if is_near else forward


def _believed_scale(survey: Survey, measured: float) -> tuple[float, tuple[str, ...]]:
    lowest, highest = BELIEVABLE_HIP_HEIGHTS
    declared = measured * survey.unit
    if lowest <= declared <= highest:
        return survey.unit, ()
    if declared > highest:
        factor = float(UNIT_SLIP) ** -math.ceil(math.log(declared / highest, UNIT_SLIP))
    else:
        factor = float(UNIT_SLIP) ** math.ceil(math.log(lowest / declared, UNIT_SLIP))
    note = (
        f"The hips of '{survey.name}' are {declared:.4g} m high, so its units are read as off by a factor of "
        f"{max(factor, 1 / factor):g}, giving {declared * factor:.3g} m. Set the hip height if that is wrong."
    )
    return survey.unit * factor, (note,)


def checked_hip_height(metres: float) -> float:
    low, high = HIP_HEIGHTS
    if not (isinstance(metres, Real) and low <= metres <= high):
        shown = f"{float(metres):g}" if isinstance(metres, Real) else repr(metres)
        raise FootfallError(f"A hip height of {shown} will not do. Give metres, from {low:g} to {high:g}.")
    return metres
