"""A clip's poses, curves and holds to and from the F-curves of a game rig's armature."""

from functools import lru_cache

import bpy
import numpy as np
from bpy.types import Action, FCurve
from mathutils import Euler, Quaternion

from ....runtime import rigid
from ....runtime.arrays import Array, length
from ....runtime.channels import Channel, Channels, bone_scales, with_scales
from ....runtime.clip import Clip
from ....runtime.scaling import floored, from_inherited, to_inherited
from ...authoring.rig.following import with_carried_holds
from ...authoring.signals.stillness import for_each_bone, moves
from .. import compat
from ..game_rig import GameRig
from ..rig.armatures import NAME_PROPERTY
from ..transaction.backups import copy_of_template
from ..transaction.readings import reading_of, readings
from .fcurves import played, set_keys, set_linear_keys
from .shape_curves import shape_at, shape_path

# In the order of a rigid transform's seven numbers.
_CHANNELS = (*(("rotation_quaternion", i) for i in range(4)), *(("location", i) for i in range(3)))
_PROPERTIES = {"rotation": "rotation_quaternion", "location": "location", "scale": "scale"}
_SHAPE_GROUP = "Shape Keys"
# In quaternion components and hip heights. Poses that were read from Blender's matrices vary this much by rounding.
_STILL = 2e-6

Address = tuple[str, int]
"""An F-curve's data path and array index."""
Curves = dict[Address, FCurve]


def scene_fps() -> float:
    render = bpy.context.scene.render
    return float(render.fps / render.fps_base)


def curves_of(rig: GameRig, action: Action) -> Curves:
    return {(curve.data_path, curve.array_index): curve for curve in compat.fcurves(action, rig.object)}


def to_basis(rig: GameRig, clip: Clip) -> Array:
    """`[pose, bone, 7]` float32 what the pose bones' rotation and location must hold. A still bone's is constant."""
    skeleton, frame = rig.anatomy.skeleton, _root_frame(rig)
    poses = clip.poses.copy()
    for part, least in ((rigid.ROTATION, _STILL), (rigid.TRANSLATION, _STILL * rig.anatomy.hip_height)):
        is_still = ~moves(poses[part], least)
        poses[part][:, is_still] = poses[part][:1, is_still]
    local = to_inherited(skeleton, poses, clip.scales)
    basis = for_each_bone(lambda poses, bones: rigid.relative(skeleton.rest[bones], poses), local)
    basis[:, 0] = rigid.relative(frame, rigid.compose(local[:, 0], frame))
    return basis.astype("<f4", copy=False)


def from_basis(rig: GameRig, basis: Array, scales: Array | None = None) -> Array:
    skeleton, frame = rig.anatomy.skeleton, _root_frame(rig)
    local = for_each_bone(lambda poses, bones: rigid.compose(skeleton.rest[bones], poses), basis)
    local[:, 0] = rigid.compose(rigid.compose(frame, basis[:, 0]), rigid.inverse(frame))
    return from_inherited(skeleton, local, scales)


def blank_action(rig: GameRig, loop: bool) -> Action:
    """A new action with empty curves for `write_keys` to fill. Copying those is far quicker than making them."""
    names = rig.anatomy.skeleton.names

    def make() -> Action:
        action = bpy.data.actions.new("Blank")
        _new_curves(rig, action, loop)
        return action

    return copy_of_template(rig.object, (rig.object.name, names, loop), make)


def _new_curves(rig: GameRig, action: Action, loop: bool) -> list[FCurve]:
    curves = compat.new_fcurves(action, rig.object, all_channels(rig.anatomy.skeleton.names))
    if loop:
        _make_cyclic(curves)
    return curves


def write_keys(rig: GameRig, action: Action, clip: Clip, frames: Array, keep: bool = False) -> None:
    """Replace all the curves of `action` with a key at each of `frames`: linear, or constant where `clip` holds.

    A bone that is no part of the anatomy, such as one for fur, has only the first and last while it holds still.
    With `keep`, modifiers stay, and so does every curve that is not a bone's rotation or location.
    """
    readings().pop(action.session_uid, None)
    names = rig.anatomy.skeleton.names
    wanted, curves = all_channels(names), compat.fcurves(action, rig.object)
    if keep:
        found = curves_of(rig, action)
        for at, (path, index, bone) in enumerate(wanted):
            if (path, index) not in found:
                found[path, index] = compat.new_fcurves(action, rig.object, [(path, index, bone)])[0]
                if clip.loop:
                    _make_cyclic([found[path, index]], at)
        curves = [found[path, index] for path, index, _ in wanted]
    # Making curves costs more than filling them, and sliders rewrite an action many times a second.
    elif len(curves) != len(wanted) or not all(
        curve.data_path == path and curve.array_index == index and _is_plain(curve, clip.loop)
        for curve, (path, index, _) in zip(curves, wanted, strict=True)
    ):
        compat.clear_fcurves(action, rig.object)
        curves = _new_curves(rig, action, clip.loop)
    basis = to_basis(rig, clip)
    is_part = rig.anatomy.carriers == np.arange(len(names))
    is_part[[int(channel.target) for channel in clip.holds if channel.kind != "shape"]] = True
    is_dense = np.transpose([is_part | moves(basis[part]) for part in (rigid.ROTATION, rigid.TRANSLATION)])
    is_dense = is_dense.repeat([4, 3], axis=1)
    holds = {address: held for channel, held in clip.holds.items() for address in addresses(names, channel)}
    for chosen, keyed in ((is_dense, np.arange(len(frames))), (~is_dense, np.array([0, -1]))):
        numbers = np.flatnonzero(chosen)
        keys = np.empty((len(numbers), len(keyed), 2), np.float32)
        keys[..., 0], keys[..., 1] = frames[keyed], basis.reshape(len(frames), -1)[keyed][:, numbers].T
        for at, row in zip(numbers.tolist(), keys.reshape(len(numbers), 2 * len(keyed)), strict=True):
            set_linear_keys(curves[at], row, holds.get(wanted[at][:2]))
    present = curves_of(rig, action) if keep and clip.curves else {}
    for channel, values in clip.curves.items():
        group = _SHAPE_GROUP if channel.kind == "shape" else names[int(channel.target)]
        for address, column in zip(addresses(names, channel), values.T, strict=True):
            if address not in present:
                (curve,) = compat.new_fcurves(action, rig.object, [(*address, group)])
                set_keys(curve, frames, column, holds.get(address))
                if clip.loop:
                    curve.modifiers.new("CYCLES")
    action.update_tag()
    if not (keep or clip.curves or clip.holds):
        reading_of(action.session_uid, "keys", _question(rig, frames), lambda: (basis, {}, {}))


def set_cyclic(rig: GameRig, action: Action, loop: bool) -> None:
    """Make the bones' curves repeat, or stop them repeating."""
    found = curves_of(rig, action)
    for at, (path, index, _) in enumerate(all_channels(rig.anatomy.skeleton.names)):
        if curve := found.get((path, index)):
            if loop and not curve.modifiers:
                _make_cyclic([curve], at)
            elif not loop and curve.modifiers and curve.modifiers[0].type == "CYCLES":
                curve.modifiers.remove(curve.modifiers[0])


def read_keys(rig: GameRig, action: Action, frames: Array) -> tuple[Array, Channels, Channels]:
    """The poses, curves and holds that `action` plays at `frames`. A channel with no curve is at rest."""
    basis, curves, holds = reading_of(
        action.session_uid, "keys", _question(rig, frames), lambda: _played_keys(rig, action, frames)
    )
    poses = from_basis(rig, for_each_bone(_normalized, basis), bone_scales(curves, len(rig.anatomy.skeleton)))
    return poses, dict(curves), with_carried_holds(rig.anatomy, curves, dict(holds))


def _question(rig: GameRig, frames: Array) -> tuple[object, ...]:
    """All but an action's curves that decides its `_played_keys`."""
    modes = [(bone.name, bone.rotation_mode) for bone in rig.object.pose.bones]
    return rig.anatomy.skeleton.names, dict(rig.anatomy.shapes), modes, frames.astype(np.float32).tobytes()


def _played_keys(rig: GameRig, action: Action, frames: Array) -> tuple[Array, Channels, Channels]:
    """As `read_keys`, with the pose bones' own values in place of the poses."""
    found, skeleton = curves_of(rig, action), rig.anatomy.skeleton
    paths = {path for path, _ in found}
    # Blender carries a bone's new name into some actions and not others.
    renamed = {bone.get(NAME_PROPERTY): bone.name for bone in rig.object.data.bones}
    holds: dict[Channel, Array] = {}

    def values(channel: Channel, path: str, defaults: tuple[float, ...]) -> Array:
        rows = np.empty((len(defaults), len(frames)), np.float32)
        for index, default in enumerate(defaults):
            rows[index], held = played(found.get((path, index)), frames, default)
            if held is not None:
                holds[channel] = holds.get(channel, False) | held
        return rows.T

    basis, scales = np.empty((len(frames), len(skeleton), 7), np.float32), np.ones((len(frames), len(skeleton), 3))
    for at, name in enumerate(skeleton.names):
        # A deleted bone's curves are still there to read, and a rebuild relies on that.
        mode = getattr(rig.object.pose.bones.get(name), "rotation_mode", "QUATERNION")
        is_known = name in rig.object.data.bones or bone_path(name, "location") in paths
        bone, turn = bone_path(name if is_known else renamed.get(name, name), ""), Channel("rotation", at)
        if mode == "QUATERNION":
            basis[:, at, :4] = values(turn, f"{bone}rotation_quaternion", (1, 0, 0, 0))
        elif mode == "AXIS_ANGLE":
            axis_angles = values(turn, f"{bone}rotation_axis_angle", (0, 0, 1, 0))
            basis[:, at, :4] = [Quaternion(row[1:], row[0]) for row in axis_angles]
        else:
            eulers = values(turn, f"{bone}rotation_euler", (0, 0, 0))
            basis[:, at, :4] = [Euler(row, mode).to_quaternion() for row in eulers]
        basis[:, at, 4:] = values(Channel("location", at), f"{bone}location", (0, 0, 0))
        if f"{bone}scale" in paths:
            scales[:, at] = floored(values(Channel("scale", at), f"{bone}scale", (1, 1, 1)))
    shapes = ((Channel("shape", key), path) for path in sorted(paths) if (key := shape_at(path)) is not None)
    rest = rig.anatomy.shapes
    curves = {each: values(each, path, (rest[str(each.target)],)) for each, path in shapes if each.target in rest}
    return basis, with_scales(curves, scales) if any(path.endswith(".scale") for path in paths) else curves, holds


def _normalized(basis: Array, _bones: Array) -> Array:
    size = length(basis[..., :4])[..., None]
    rotation = np.where(size > 0, basis[..., :4], rigid.IDENTITY[:4]) / np.where(size > 0, size, 1)
    return rigid.make(rotation, basis[..., 4:])


def _root_frame(rig: GameRig) -> Array:
    """The root bone's axes in Blender: the identity, unless the rig was made with an upright root."""
    root = rig.object.data.bones.get(rig.anatomy.skeleton.names[0])
    return np.array([*root.matrix_local.to_quaternion(), 0, 0, 0], np.float32) if root else rigid.IDENTITY


def bone_path(bone: str, channel: str) -> str:
    return f'pose.bones["{bpy.utils.escape_identifier(bone)}"].{channel}'


def addresses(names: tuple[str, ...], channel: Channel) -> list[Address]:
    """The addresses of the curves that hold `channel`, for bones called `names`."""
    if isinstance(channel.target, str):
        return [(shape_path(channel.target), 0)]
    path = bone_path(names[channel.target], _PROPERTIES[channel.kind])
    return [(path, index) for index in range(channel.width)]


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
