"""Local poses of a game skeleton to and from the F-curves of its armature."""

from functools import lru_cache

import bpy
import numpy as np
from bpy.types import Action, FCurve
from mathutils import Euler, Quaternion

from ...runtime import rigid
from ...runtime.arrays import Array, length
from . import compat
from .armatures import NAME_PROPERTY
from .curves import set_linear_keys
from .rig_record import GameRig

# In the order of a rigid transform's seven numbers.
_CHANNELS = (*(("rotation_quaternion", i) for i in range(4)), *(("location", i) for i in range(3)))
_SAME_FRAME = 1e-3


def scene_fps() -> float:
    render = bpy.context.scene.render
    return float(render.fps / render.fps_base)


def to_basis(rig: GameRig, local: Array) -> Array:
    """What the pose bones' rotation and location must hold for local poses `[..., bone, 7]`."""
    basis = rigid.relative(rig.anatomy.skeleton.rest, local)
    frame = _root_frame(rig)
    basis[..., 0, :] = rigid.relative(frame, rigid.compose(local[..., 0, :], frame))
    return basis


def from_basis(rig: GameRig, basis: Array) -> Array:
    local = rigid.compose(rig.anatomy.skeleton.rest, basis)
    frame = _root_frame(rig)
    local[..., 0, :] = rigid.compose(rigid.compose(frame, basis[..., 0, :]), rigid.inverse(frame))
    return local


def write_keys(rig: GameRig, action: Action, local: Array, frames: Array, loop: bool, keep: bool = False) -> None:
    """Replace all the curves of `action` with linear keys of `local` `[frame, bone, 7]` at `frames`.

    With `keep`, only the keys of the skeleton's own channels are replaced: modifiers and other curves stay.
    """
    wanted = all_channels(rig.anatomy.skeleton.names)
    curves = compat.fcurves(action, rig.object)
    if keep:
        found = {(curve.data_path, curve.array_index): curve for curve in curves}
        for at, channel in enumerate(wanted):
            if channel[:2] not in found:
                found[channel[:2]] = compat.new_fcurves(action, rig.object, [channel])[0]
                if loop:
                    _make_cyclic([found[channel[:2]]], at)
        curves = [found[channel[:2]] for channel in wanted]
    # Making curves costs more than filling them, and sliders rewrite an action many times a second.
    elif len(curves) != len(wanted) or not all(
        curve.data_path == path and curve.array_index == index and _is_plain(curve, loop)
        for curve, (path, index, _) in zip(curves, wanted, strict=True)
    ):
        compat.clear_fcurves(action, rig.object)
        curves = compat.new_fcurves(action, rig.object, wanted)
        if loop:
            _make_cyclic(curves)

    count = len(frames)
    keys = np.empty((len(curves), count, 2), np.float32)
    keys[..., 0] = frames
    keys[..., 1] = to_basis(rig, local).reshape(count, -1).T
    for curve, row in zip(curves, keys.reshape(len(curves), -1), strict=True):
        set_linear_keys(curve, row)
    action.update_tag()


def read_keys(rig: GameRig, action: Action, frames: Array) -> Array:
    """Local poses `[frame, bone, 7]` as `action` plays at `frames`. A channel with no curve is at rest."""
    curves = {(curve.data_path, curve.array_index): curve for curve in compat.fcurves(action, rig.object)}
    # Blender carries a bone's new name into some actions and not others.
    renamed = {bone.get(NAME_PROPERTY): bone.name for bone in rig.object.data.bones}

    def values(bone: str, channel: str, defaults: tuple[float, ...]) -> Array:
        path = bone_path(bone, channel)
        if bone not in rig.object.data.bones and (path, 0) not in curves:
            path = bone_path(renamed.get(bone, bone), channel)
        return np.array([_values(curves.get((path, i)), frames, value) for i, value in enumerate(defaults)]).T

    names = rig.anatomy.skeleton.names
    basis = np.empty((len(frames), len(names), 7), np.float32)
    for at, name in enumerate(names):
        # A deleted bone's curves are still there to read, and a rebuild relies on that.
        mode = getattr(rig.object.pose.bones.get(name), "rotation_mode", "QUATERNION")
        if mode == "QUATERNION":
            basis[:, at, :4] = values(name, "rotation_quaternion", (1, 0, 0, 0))
        elif mode == "AXIS_ANGLE":
            basis[:, at, :4] = [Quaternion(v[1:], v[0]) for v in values(name, "rotation_axis_angle", (0, 0, 1, 0))]
        else:
            basis[:, at, :4] = [Euler(v, mode).to_quaternion() for v in values(name, "rotation_euler", (0, 0, 0))]
        basis[:, at, 4:] = values(name, "location", (0, 0, 0))
    size = length(basis[..., :4])[..., None]
    basis[..., :4] = np.where(size > 0, basis[..., :4], rigid.IDENTITY[:4]) / np.where(size > 0, size, 1)
    return from_basis(rig, basis)


def _root_frame(rig: GameRig) -> Array:
    """The root bone's axes in Blender: the identity, unless the rig was made with an upright root."""
    root = rig.object.data.bones.get(rig.anatomy.skeleton.names[0])
    return np.array([*root.matrix_local.to_quaternion(), 0, 0, 0], np.float32) if root else rigid.IDENTITY


def bone_path(bone: str, channel: str) -> str:
    return f'pose.bones["{bpy.utils.escape_identifier(bone)}"].{channel}'


@lru_cache(maxsize=256)
def all_channels(names: tuple[str, ...]) -> list[tuple[str, int, str]]:
    """`(data path, array index, bone)` of every number in a pose of these bones."""
    return [(bone_path(name, channel), index, name) for name in names for channel, index in _CHANNELS]


def _is_plain(curve: FCurve, loop: bool) -> bool:
    modifiers = curve.modifiers
    return not curve.mute and len(modifiers) == loop and (not loop or modifiers[0].type == "CYCLES")


def _make_cyclic(curves: list[FCurve], first: int = 0) -> None:
    for at, curve in enumerate(curves, first):
        cycles = curve.modifiers.new("CYCLES")
        # The root's travel adds up from one cycle to the next.
        if at < len(_CHANNELS) and _CHANNELS[at][0] == "location":
            cycles.mode_before = cycles.mode_after = "REPEAT_OFFSET"


def _values(curve: FCurve | None, frames: Array, default: float) -> Array:
    if curve is None or curve.mute or curve.is_empty or (curve.group and curve.group.mute):
        return np.full(len(frames), default, np.float32)
    if len(curve.keyframe_points) == len(frames) and _is_plain(curve, bool(curve.modifiers)):
        keys = np.empty(2 * len(frames), np.float32)
        curve.keyframe_points.foreach_get("co", keys)
        times = keys[::2]
        # Comparing bytes is ten times quicker, and settles it for keys that are as they were written.
        if times.tobytes() == frames.astype(np.float32).tobytes() or np.abs(times - frames).max() < _SAME_FRAME:
            return keys[1::2]
    return np.array([curve.evaluate(frame) for frame in frames.tolist()], np.float32)
