"""Single F-curves: their keys as arrays, and stretching them in time."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import numpy as np
from bpy.types import FCurve, FModifier

from ...runtime.arrays import Array
from .bulk import column

_LINEAR = 1
# The settings that are counted in frames, by type of modifier.
_RANGE = ("frame_start", "frame_end", "blend_in", "blend_out")
_IN_FRAMES = {"NOISE": ("scale", "offset"), "STEPPED": ("frame_step", "frame_offset"), "LIMITS": ("min_x", "max_x")}


def keys_of(curve: FCurve, part: str = "co") -> Array:
    """`[key, 2]` frames and values."""
    return column(curve.keyframe_points, part, 2)


def set_keys(curve: FCurve, frames: Array, values: Array) -> None:
    """Replace the curve's keys with new, linear ones."""
    curve.keyframe_points.clear()
    set_linear_keys(curve, np.column_stack([frames, values]).astype(np.float32).ravel())


def set_linear_keys(curve: FCurve, keys: Array) -> None:
    """The same from float32 frames and values by turns. It is quick where the curve has that many already."""
    points, count = curve.keyframe_points, len(keys) // 2
    if len(points) != count or points[0].interpolation != "LINEAR":
        points.clear()
        points.add(count)
        points.foreach_set("interpolation", _linear(count))
    points.foreach_set("co", keys)
    curve.update()


@lru_cache(maxsize=8)
def _linear(count: int) -> Array:
    return np.full(count, _LINEAR, np.int32)


def added_modifiers(curve: FCurve) -> list[FModifier]:
    """All but the one that makes a loop repeat."""
    modifiers = curve.modifiers
    count = len(modifiers)
    return [] if not count else modifiers[1:] if modifiers[0].type == "CYCLES" else modifiers[:]


@contextmanager
def keys_only(curve: FCurve) -> Iterator[None]:
    """Within the block, the curve evaluates without its modifiers."""
    active = [modifier for modifier in curve.modifiers if not modifier.mute]
    for modifier in active:
        modifier.mute = True
    try:
        yield
    finally:
        for modifier in active:
            modifier.mute = False


def stretch_keys(curve: FCurve, start: float, ratio: float) -> None:
    """Move frame `start` to 0, and multiply the time from there by `ratio`."""
    for part in ("co", "handle_left", "handle_right"):
        keys = keys_of(curve, part)
        keys[:, 0] = (keys[:, 0].astype(np.float64) - start) * ratio
        curve.keyframe_points.foreach_set(part, keys.ravel())
    curve.update()


def stretch_modifier(modifier: FModifier, ratio: float) -> None:
    """Make it do at frame `t * ratio` what it did at `t`."""
    values = {name: getattr(modifier, name) * ratio for name in (*_RANGE, *_IN_FRAMES.get(modifier.type, ()))}
    # Twice, since Blender keeps each end of a range within the other's old value.
    for name, value in 2 * list(values.items()):
        setattr(modifier, name, value)
    if modifier.type == "FNGENERATOR":
        modifier.phase_multiplier /= ratio
    elif modifier.type == "ENVELOPE":
        for point in modifier.control_points:
            point.frame *= ratio
    elif modifier.type == "GENERATOR":
        for at, value in enumerate(modifier.coefficients[:]):
            # A factorised polynomial lists each factor's slope, then its constant.
            modifier.coefficients[at] = value / ratio ** (at if modifier.mode == "POLYNOMIAL" else 1 - at % 2)
