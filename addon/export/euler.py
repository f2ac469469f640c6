"""XYZ Euler angles for an FBX, with tangents that keep their curves on the arc between two keys.

Straight Euler curves leave it when a bone turns fast about two axes, which puts a galloping foot out of place
between frames. No key is added or moved, so an importer that samples on frames sees no difference.
"""

import numpy as np

from ...runtime import quat
from ...runtime.arrays import Array, length

_THIRDS = np.array([1 / 3, 2 / 3])[:, None, None]
_CHECKS = np.array([0.15, 0.5, 0.85])[:, None, None]
# Radians. A curve that is nearer than this to the arc stays straight.
_CLOSE_ENOUGH = 1e-4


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
    angles = np.stack(
        [total + difference, 2 * np.arctan2(sizes[..., 1], sizes[..., 0]) - np.pi / 2, total - difference], -1
    )
    return np.degrees(np.unwrap((angles + np.pi) % (2 * np.pi) - np.pi, axis=0))


def bulge(leaving: Array, arriving: Array, share: Array) -> Array:
    """How far a cubic is from its chord, given by how much its slopes exceed the chord's, an interval."""
    return share * (1 - share) * (leaving * (1 - share) - arriving * share)


def extra_slopes(keys: Array) -> tuple[Array, Array]:
    """`[interval, node, 3]` degrees an interval beyond the chord's, at each end, for keys `[key, node, 3]`."""
    leaving, arriving = np.zeros((2, len(keys) - 1, *keys.shape[1:]))
    turns = from_euler(keys)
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
    is_better = (error(bulge(out, into, _CHECKS)) < error(0.0))[:, None]
    leaving[astray], arriving[astray] = out * is_better, into * is_better
    return leaving, arriving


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
