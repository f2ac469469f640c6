"""Single F-curves: their keys as arrays, and stretching them in time."""

import hashlib
from array import array
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np
from bpy.types import ID, Action, FCurve, FModifier, bpy_struct

from ....runtime.arrays import Array
from ...authoring.rig.following import just_before, steps
from ..bulk import column
from ..transaction.backups import plain_settings
from ..transaction.snapshot import set_values

_CONSTANT, _LINEAR, _BEZIER = 0, 1, 2
# Settings that only change how the interface looks.
_COSMETIC = {"active", "show_expanded", "name"}
_SAME_FRAME = 1e-3
# The settings that are counted in frames, by type of modifier.
_RANGE = ("frame_start", "frame_end", "blend_in", "blend_out")
_IN_FRAMES = {"NOISE": ("scale", "offset"), "STEPPED": ("frame_step", "frame_offset"), "LIMITS": ("min_x", "max_x")}


def keys_of(curve: FCurve, part: str = "co") -> Array:
    """`[key, 2]` frames and values."""
    return column(curve.keyframe_points, part, 2)


def keys_stamp(action: Action | None, curves: Iterable[FCurve]) -> str:
    """A digest of all that decides what `curves` play, and of the range and markers of their `action`."""
    found = hashlib.sha256()
    if action:
        span = action.use_frame_range and (tuple(action.frame_range), action.use_cyclic)
        found.update(repr([span, sorted((marker.frame, marker.name) for marker in action.pose_markers)]).encode())
    for address, curve in sorted(((f"{c.data_path}{c.array_index}", c) for c in curves), key=lambda pair: pair[0]):
        points = curve.keyframe_points
        kinds = column(points, "interpolation", 1, np.int32)
        found.update(
            f"{address}{curve.mute}{curve.extrapolation}".encode() + kinds.tobytes() + keys_of(curve).tobytes()
        )
        most = max(kinds.ravel().tolist(), default=_LINEAR)
        if most >= _BEZIER:
            found.update(keys_of(curve, "handle_left").tobytes() + keys_of(curve, "handle_right").tobytes())
        if most > _BEZIER:
            found.update(repr([(key.easing, key.back, key.amplitude, key.period) for key in points]).encode())
        for modifier in curve.modifiers:
            envelope = [settings_of(point) for point in getattr(modifier, "control_points", ())]
            found.update(repr([modifier.type, settings_of(modifier), envelope]).encode())
    return found.hexdigest()[:32]


def settings_of(struct: bpy_struct) -> dict[str, Any]:
    """The settings of a modifier, constraint or driver target that affect its result."""
    return {name: value for name, value in plain_settings(struct).items() if name not in _COSMETIC}


def set_keys(curve: FCurve, frames: Array, values: Array, held: Array | None = None) -> None:
    """Replace the curve's keys with new ones. They are linear, but for those that `held` `[key - 1]` makes constant."""
    curve.keyframe_points.clear()
    set_linear_keys(curve, np.column_stack([frames, values]).astype(np.float32).ravel(), held)


def set_linear_keys(curve: FCurve, keys: Array, held: Array | None = None) -> None:
    """`set_keys` from interleaved float32 frames and values. It is fast if the curve has that many keys already."""
    points, count = curve.keyframe_points, len(keys) // 2
    if (present := len(points)) != count:
        if present:
            points.clear()
        points.add(count)
    points.foreach_set("interpolation", _linear(count) if held is None else np.append(~held, True).astype(np.int32))
    points.foreach_set("co", keys)
    curve.update()


def is_playing(curve: FCurve | None) -> bool:
    return not (curve is None or curve.mute or curve.is_empty or (curve.group and curve.group.mute))


def _evaluated(curve: FCurve, frames: Array) -> Array:
    return np.array([curve.evaluate(frame) for frame in frames.tolist()], np.float32)


def still_value(curve: FCurve) -> float | None:
    """The value of a curve that is two linear keys at one height, as those of a still bone are written."""
    points = curve.keyframe_points
    if len(points) != 2:
        return None
    first = points[0]
    value = first.co[1]
    return value if value == points[1].co[1] and first.interpolation == "LINEAR" else None


def played(curve: FCurve | None, frames: Array, default: float) -> tuple[Array | float, Array | None]:
    """What the curve plays at `frames`, or `default` if it does not; and its `held_frames`."""
    if curve is None or not is_playing(curve):
        return default, None
    if not added_modifiers(curve):
        if (value := still_value(curve)) is not None:
            return value, None
        if (values := _own_values(curve, frames)) is not None:
            return values, held_frames(curve, frames) if has_constant_keys(curve) else None
    return _evaluated(curve, frames), held_frames(curve, frames)


def has_constant_keys(curve: FCurve) -> bool:
    points = curve.keyframe_points
    kinds = array("i", bytes(4 * len(points)))
    points.foreach_get("interpolation", kinds)
    return _CONSTANT in kinds[:-1]


def has_steps(curve: FCurve) -> bool:
    """Whether it may jump: by a Constant key, or a Stepped modifier."""
    return has_constant_keys(curve) or any(each.type == "STEPPED" and not each.mute for each in added_modifiers(curve))


def held_frames(curve: FCurve | None, frames: Array) -> Array | None:
    """`[frame - 1]` whether the curve keeps each frame's value until the next; None if it has no steps."""
    if curve is None or not (has_steps(curve) and is_playing(curve)):
        return None
    if _own_values(curve, frames) is not None:
        return column(curve.keyframe_points, "interpolation", 1, np.int32)[:-1, 0] == _CONSTANT
    return steps(_evaluated(curve, frames)[:, None], _evaluated(curve, just_before(frames))[:, None])


def _own_values(curve: FCurve, frames: Array) -> Array | None:
    """The keys' values, if the curve has a key on each of `frames` and no others, and no modifier changes them."""
    if len(curve.keyframe_points) != len(frames) or added_modifiers(curve):
        return None
    times, values = keys_of(curve).T
    # Comparing bytes is ten times quicker, and settles it for keys that are as they were written.
    is_same = times.tobytes() == frames.astype(np.float32).tobytes() or np.abs(times - frames).max() < _SAME_FRAME
    return values if is_same else None


@lru_cache(maxsize=8)
def _linear(count: int) -> Array:
    return np.full(count, _LINEAR, np.int32)


def added_modifiers(curve: FCurve) -> list[FModifier]:
    """The curve's modifiers, without the leading Cycles modifier that makes a loop repeat."""
    modifiers = curve.modifiers
    count = len(modifiers)
    return [] if not count else modifiers[1:] if modifiers[0].type == "CYCLES" else modifiers[:]


@contextmanager
def keys_only(curve: FCurve) -> Iterator[None]:
    """Within the block, the curve evaluates without its `added_modifiers`."""
    active = [modifier for modifier in added_modifiers(curve) if not modifier.mute]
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
    in_frames = (*_RANGE, *_IN_FRAMES.get(modifier.type, ()))
    set_values(modifier, {name: getattr(modifier, name) * ratio for name in in_frames})
    if modifier.type == "FNGENERATOR":
        modifier.phase_multiplier /= ratio
    elif modifier.type == "ENVELOPE":
        for point in modifier.control_points:
            point.frame *= ratio
    elif modifier.type == "GENERATOR":
        for at, value in enumerate(modifier.coefficients[:]):
            # A factorised polynomial lists each factor's slope, then its constant.
            modifier.coefficients[at] = value / ratio ** (at if modifier.mode == "POLYNOMIAL" else 1 - at % 2)


def drive(owner: bpy_struct, name: str, source: ID, path: str) -> None:
    """Make the property `name` of `owner` copy the value at `path` of `source`, by a driver that needs no Python."""
    driver = owner.driver_add(name).driver
    driver.type = "AVERAGE"
    target = driver.variables.new().targets[0]
    target.id, target.data_path = source, path
