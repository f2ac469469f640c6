"""Put poses of controls into an action as sparse Bézier keys."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from bpy.types import Action, FCurve, Object, PoseBone
from mathutils import Euler, Quaternion

from ....runtime import quat
from ....runtime.arrays import Array, dot, length, normalize
from ...authoring.signals.bezier import Keys, fit, through
from .. import compat
from ..source.default_pose import owner_and_key

# A loop's ends that are this many tolerances apart are travel, which adds up from lap to lap.
_TRAVEL = 20
_NO_TURN = 1e-6
_AXIS_STEPS = 4


@dataclass(frozen=True, eq=False)
class Track:
    """One vector property of one bone."""

    path: str
    group: str
    keys: Keys


def rotation_track(bone: PoseBone, times: Array, rotations: Array, radians: Array, loop: bool) -> Track:
    """Quaternions `[time, 4]` in the bone's own rotation mode, to within `radians` `[time]`."""
    rotations = quat.unroll(np.concatenate([quat.IDENTITY[None], rotations]))[1:]
    if bone.rotation_mode == "QUATERNION":
        return fitted_track(bone, "rotation_quaternion", times, rotations, radians / 2, loop)
    if bone.rotation_mode == "AXIS_ANGLE":
        # The axis swings round quickly wherever the bone passes near its rest, so it may need keys in between.
        dense = np.interp(np.arange(_AXIS_STEPS * (len(times) - 1) + 1) / _AXIS_STEPS, np.arange(len(times)), times)
        values = _axis_angles(normalize(through(times, rotations, loop)(dense)), loop)
        return fitted_track(bone, "rotation_axis_angle", dense, values, np.interp(dense, times, radians), loop)
    eulers = [Euler((0, 0, 0), bone.rotation_mode)]
    for rotation in rotations.tolist():
        eulers.append(Quaternion(rotation).to_euler(bone.rotation_mode, eulers[-1]))
    return fitted_track(bone, "rotation_euler", times, np.array(eulers[1:]), radians, loop)


def write_tracks(source: Object, action: Action, tracks: Sequence[Track], loop: bool) -> None:
    """Replace the curves of `action`."""
    compat.clear_fcurves(action, source)
    for track in tracks:
        channels = [(track.path, index, track.group) for index in range(track.keys.values.shape[1])]
        curves = compat.new_fcurves(action, source, channels)
        for curve, points in zip(curves, track.keys.points().swapaxes(0, 1), strict=True):
            _fill(curve, points)
            if loop:
                cycles = curve.modifiers.new("CYCLES")
                if points[1, 0, 1] != points[1, -1, 1]:
                    cycles.mode_before = cycles.mode_after = "REPEAT_OFFSET"
    action.update_tag()


def key_switches(source: Object, action: Action, switches: dict[str, float], frame: float = 0) -> None:
    """Hold each custom property at its value throughout `action`."""
    channels = [(path, 0, owner_and_key(source, path)[0].name) for path in switches]
    for curve, value in zip(compat.new_fcurves(action, source, channels), switches.values(), strict=True):
        curve.keyframe_points.insert(frame, value).interpolation = "CONSTANT"


def fitted_track(bone: PoseBone, name: str, times: Array, values: Array, tolerance: Array, loop: bool) -> Track:
    """Sparse keys for the property `name` that stay within `tolerance` `[time]` of `values` `[time, width]`."""
    if loop:
        gap = values[-1] - values[0]
        is_closed = np.abs(gap) < _TRAVEL * tolerance.max()
        values = values.copy()
        # The last pose is more accurate: its solve started from the pose before, and the first one's could not.
        values[0, is_closed] = values[-1, is_closed]
    return Track(bone.path_from_id(name), bone.name, fit(times, values, tolerance, loop))


def _axis_angles(rotations: Array, loop: bool) -> Array:
    """`[time, 4]` angle and axis. The angle changes sign where the axis would otherwise flip."""
    sines = length(rotations[:, 1:])
    turning = np.flatnonzero(sines > _NO_TURN)
    if not len(turning):
        return np.tile([0.0, 0, 1, 0], (len(rotations), 1))
    axes = quat.unroll(rotations[turning, 1:] / sines[turning, None])
    flips = np.flatnonzero(np.diff(dot(axes, rotations[turning, 1:]) > 0)) + 1
    if loop and len(flips) % 2:
        # A loop must end on the axis that it began with, so the flip that shows least is left in.
        axes[flips[sines[turning[flips]].argmin()] :] *= -1
    axes = axes[np.searchsorted(turning, np.arange(len(rotations))).clip(max=len(turning) - 1)]
    halves = np.unwrap(np.arctan2((rotations[:, 1:] * axes).sum(1), rotations[:, 0]))
    return np.column_stack([2 * halves, axes])


def _fill(curve: FCurve, points: Array) -> None:
    """`points` `[3, key, 2]` are the left handles, the keys and the right handles."""
    keys = curve.keyframe_points
    keys.add(points.shape[1])
    for key in keys:
        key.interpolation = "BEZIER"
        key.handle_left_type = key.handle_right_type = "ALIGNED"
    for name, values in zip(("handle_left", "co", "handle_right"), points, strict=True):
        keys.foreach_set(name, values.astype(np.float32).ravel())
    curve.update()
