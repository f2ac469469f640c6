"""Approximate signed distances to an animal's forms: negative inside, in centimetres."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from .species import Form, Point, Species, Station

FAR = 1e3
TINY = 1e-6
STEEPEST_TAPER = 0.9

Coordinates = Sequence[np.ndarray] | np.ndarray
"""x, y and z, as three arrays that broadcast together."""


def form_distance(form: Form, xyz: Coordinates) -> np.ndarray:
    return np.minimum.reduce([_span_distance(form, *span, xyz) for span in _spans(form)])


def solid_distance(forms: Iterable[Form], xyz: Coordinates) -> np.ndarray:
    """Distance to the nearest of the forms that add flesh."""
    distances = [form_distance(form, xyz) for form in forms if not form.carve]
    return np.minimum.reduce([np.full(np.shape(xyz[0]), FAR), *distances])


def sample_body(species: Species) -> tuple[np.ndarray, np.ndarray]:
    """The left half's distances on a grid [x, y, z], and the position [3] of its first node.

    The first two layers of nodes straddle the midline and the ground.
    """
    cell = species.cell
    forms = [form for part in species.parts for form in part.forms]
    low, high = _bounds([station for form in forms for station in form.stations], 4 * cell)
    origin = np.array([-cell / 2, low[1], -cell / 2])
    axes = [np.arange(origin[k], high[k], cell, dtype=np.float32) for k in range(3)]
    body = np.full([len(axis) for axis in axes], FAR, np.float32)
    for form in forms:
        _blend_in(body, axes, form, form.blend + 2 * cell)
    body[0] = body[1]
    body[:, :, 0] = np.abs(body[:, :, 1]) + TINY
    return body, origin


def _blend_in(body: np.ndarray, axes: list[np.ndarray], form: Form, margin: float) -> None:
    box = _box(axes, form.stations, margin)
    near = [axis[cut] for axis, cut in zip(axes, box, strict=True)]
    distance = np.full_like(body[box], FAR)
    for span in _spans(form):
        inner = _box(near, span, margin)
        xyz = np.ix_(*(axis[cut] for axis, cut in zip(near, inner, strict=True)))
        np.minimum(distance[inner], _span_distance(form, *span, xyz), out=distance[inner])
    sign = -1 if form.carve else 1
    before, blend = sign * body[box], max(form.blend, TINY)
    overlap = np.maximum(blend - np.abs(before - distance), 0)
    body[box] = sign * (np.minimum(before, distance) - overlap * overlap / (4 * blend))


def _spans(form: Form) -> list[tuple[Station, Station]]:
    return list(pairwise(form.stations)) or [(form.stations[0], form.stations[0])]


def _bounds(stations: Sequence[Station], margin: float) -> tuple[np.ndarray, np.ndarray]:
    table = np.array(stations, float)
    reach = table[:, 3:].max(axis=1, keepdims=True) + margin
    return (table[:, :3] - reach).min(axis=0), (table[:, :3] + reach).max(axis=0)


def _box(axes: list[np.ndarray], stations: Sequence[Station], margin: float) -> tuple[slice, ...]:
    low, high = _bounds(stations, margin)
    return tuple(slice(*np.searchsorted(axes[k], (low[k], high[k]))) for k in range(3))


def _span_distance(form: Form, start: Station, end: Station, xyz: Coordinates) -> np.ndarray:
    """A cone with round ends, squashed across by the ratio of width to depth."""
    frame, length = _span_frame(form.across, start, end)
    x, y, z = (xyz[k] - start[k] for k in range(3))
    u, v, w = (x * a + y * b + z * c for a, b, c in frame)

    share = np.clip(w / length, 0, 1)
    squash = (start[4] + share * (end[4] - start[4])) / (start[3] + share * (end[3] - start[3]))
    u = u * squash
    radial = u * u + v * v
    taper = min(max((end[4] - start[4]) / length, -STEEPEST_TAPER), STEEPEST_TAPER)
    share = np.clip((w + np.sqrt(radial) * (taper / (1 - taper**2) ** 0.5)) / length, 0, 1)
    squared = radial + (w - share * length) ** 2 + TINY
    slope = np.sqrt(1 + u * u * (squash * squash - 1) / squared)
    return (np.sqrt(squared) - (start[4] + share * (end[4] - start[4]))) / slope


@cache
def _span_frame(across: Point, start: Station, end: Station) -> tuple[list[list[float]], float]:
    """The unit vectors across, through and along a span, and its length."""
    along = np.subtract(end[:3], start[:3], dtype=float)
    length = max(float(np.linalg.norm(along)), TINY)
    along = along / length if along.any() else np.cross(across, (0, 0, 1))
    deep = np.cross(along, across)
    frame = np.array([np.cross(deep, along), deep, along], float)
    frame /= np.linalg.norm(frame, axis=1, keepdims=True)
    return frame.tolist(), length
