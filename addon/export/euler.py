"""XYZ Euler angles for an FBX, with tangents that keep their curves on the arc between two keys.

Straight Euler curves leave it when a bone turns fast about two axes, which puts a galloping foot out of place
between frames. Near gimbal lock a cubic leaves it too, and there the bone gets more keys.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...runtime import quat
from ...runtime.arrays import Array, length, normalize
from ...runtime.plane import wrapped
from .keys import Tracks

_THIRDS = np.array([1 / 3, 2 / 3])[:, None, None]
_CHECKS = np.array([0.15, 0.5, 0.85])[:, None, None]
# Radians. A curve that is nearer than this to the arc stays straight.
_CLOSE_ENOUGH = 1e-4
# Radians. An interval whose cubic is farther from the arc is halved, so many times at most.
_ASTRAY, _MOST_HALVINGS = 2e-4, 7


class EulerTracks(NamedTuple):
    tracks: Tracks
    """In degrees."""
    extra: Array
    """`[interval, node, 3, 2]` degrees an interval by which the slope at each end exceeds the chord's."""


def euler_tracks(tracks: Tracks, halvings: int = _MOST_HALVINGS) -> Iterator[EulerTracks]:
    """Curves that follow `tracks` of unrolled quaternions. A node that needs more keys comes in a group of its own."""
    degrees = to_euler(normalize(tracks.values))
    extra, error = _fitted(degrees, tracks.values)
    extra[tracks.held] = error[tracks.held] = 0
    is_done = (error.max(0) <= _ASTRAY) | (halvings == 0)
    if is_done.any():
        done = tracks._replace(targets=tracks.targets[is_done], values=degrees[:, is_done])
        yield EulerTracks(done, extra[:, is_done])
    for node in np.flatnonzero(~is_done):
        split, turns = np.flatnonzero(error[:, node] > _ASTRAY), tracks.values[:, [node]]
        # A middle that is left unnormalised keeps the timing of the whole interval.
        times, turns = (np.insert(a, split + 1, (a[split] + a[split + 1]) / 2, axis=0) for a in (tracks.times, turns))
        finer = Tracks(tracks.targets[[node]], times, turns, np.insert(tracks.held, split, False))
        yield from euler_tracks(finer, halvings - 1)


def from_euler(degrees: Array) -> Array:
    """Quaternions `[..., 4]` for XYZ angles `[..., 3]`."""
    x, y, z = (quat.about(axis, np.radians(degrees[..., at])) for at, axis in enumerate(np.eye(3)))
    return quat.multiply(z, quat.multiply(y, x))


def to_euler(turns: Array) -> Array:
    """Degrees `[key, node, 3]` that change least from key to key, for unrolled quaternions `[key, node, 4]`."""
    w, x, y, z = np.moveaxis(turns, -1, 0)
    # Their angles are half the sum and half the difference of X and Z. At gimbal lock one is zero, and the other exact.
    pair = np.stack([(w - y) + 1j * (x + z), (w + y) + 1j * (x - z)], -1)
    to_lock = np.arctan2(np.abs(pair), np.abs(pair[..., ::-1]))
    swing = np.abs(np.angle(pair[1:] * pair[:-1].conj()))
    # Whether Y passing through the lock is a smaller change than X and Z swinging round it.
    passes = np.pi * (swing - np.pi / 2) > 4 * to_lock[1:] * to_lock[:-1]
    signs = 1 - 2 * (np.insert(passes, 0, False, axis=0).cumsum(0) % 2)
    total, difference = np.moveaxis(np.angle(pair * signs), -1, 0)
    sizes = np.abs(pair) * signs
    pitch = 2 * np.arctan2(sizes[..., 1], sizes[..., 0]) - np.pi / 2
    angles = np.stack([total + difference, pitch, total - difference], -1)
    return np.degrees(np.unwrap(wrapped(angles), axis=0))


def bulge(leaving: Array, arriving: Array, share: Array) -> Array:
    """How far a cubic is from its chord, given by how much its slopes exceed the chord's, an interval."""
    return share * (1 - share) * (leaving * (1 - share) - arriving * share)


def _fitted(keys: Array, turns: Array) -> tuple[Array, Array]:
    """The `EulerTracks.extra` of `keys` `[key, node, 3]`, and the `[interval, node]` radians that it leaves."""
    extra, errors = np.zeros((len(keys) - 1, *keys.shape[1:], 2)), np.zeros((len(keys) - 1, keys.shape[1]))
    middles = quat.blend(turns[:-1], turns[1:], 0.5)
    astray = _apart(from_euler((keys[:-1] + keys[1:]) / 2), middles) > _CLOSE_ENOUGH
    start, chord = keys[:-1][astray], np.diff(keys, axis=0)[astray]

    def arc(shares: Array) -> Array:
        return quat.blend(turns[:-1][astray], turns[1:][astray], shares[..., 0])

    def error(extra: Array | float) -> Array:
        return _apart(from_euler(start + chord * _CHECKS + extra), arc(_CHECKS)).max(0)

    # The cubic through the arc's own angles at a third and at two thirds of the way.
    first, second = _offset_to(arc(_THIRDS), start + chord * _THIRDS)
    out, into = 4.5 * (2 * first - second), 4.5 * (first - 2 * second)
    # Right at gimbal lock the angles jump, and a cubic may do worse than the line.
    curved, straight = error(bulge(out, into, _CHECKS)), error(0.0)
    extra[astray] = np.stack([out, into], -1) * (curved < straight)[:, None, None]
    errors[astray] = np.minimum(curved, straight)
    return extra, errors


def _apart(a: Array, b: Array) -> Array:
    """Radians, for small turns."""
    return 2 * length(quat.align(a, b) - b)


def _offset_to(turns: Array, degrees: Array) -> Array:
    """The least change to the XYZ angles `degrees` that makes them the rotations `turns`."""
    m = quat.to_matrix(turns)
    pitch = np.arctan2(-m[..., 2, 0], np.hypot(m[..., 0, 0], m[..., 1, 0]))
    roll, yaw = np.arctan2(m[..., 2, 1], m[..., 2, 2]), np.arctan2(m[..., 1, 0], m[..., 0, 0])
    one = np.degrees(np.stack([roll, pitch, yaw], -1))
    near, other = ((angles - degrees + 180) % 360 - 180 for angles in (one, 180 + one * [1, -1, 1]))
    return np.where((length(near) <= length(other))[..., None], near, other)
