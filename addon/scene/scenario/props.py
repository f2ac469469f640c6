"""The props of a take as keyed mesh objects. The next take replaces them."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Object

from ....runtime import quat
from ....runtime.arrays import TINY, Array, length, normalize
from ...authoring.scenario.props import Moving
from .. import compat, studio
from ..clips.channels import scene_fps
from ..clips.fcurves import keys_of, set_keys
from ..transaction.backups import discard, used_only_by
from .scenery import is_as_laid, new_scenery, reshape

_PROPERTY = "footfall_prop"
_PATHS = (("rotation_quaternion", 4), ("location", 3), ("scale", 3))
_CHANNELS = [(path, index, "Object Transforms") for path, width in _PATHS for index in range(width)]


def is_prop(obj: Object) -> bool:
    return _PROPERTY in obj and obj.type == "MESH" and not obj.library


def props_in(scene: bpy.types.Scene) -> list[Object]:
    return [obj for obj in scene.objects if is_prop(obj)]


def lay_props(props: Sequence[Moving], space: Array, fps: float) -> tuple[Object, ...]:
    """`space` `[4, 4]` takes game space to the world."""
    remove_props(bpy.context.scene)
    made = []
    materials = {colour: studio.matte(colour) for colour in {prop.colour for prop in props}}
    for prop in props:
        obj = new_scenery(prop.name, _PROPERTY, True)
        reshape(obj, prop.mesh.vertices, prop.mesh.faces)
        obj.data.materials.append(materials[prop.colour])
        key_track(obj, space @ prop.track, np.arange(len(prop.track)) * scene_fps() / fps)
        made.append(obj)
    return tuple(made)


def remove_props(scene: bpy.types.Scene) -> None:
    """Delete the props, with the meshes, actions and materials that nothing else uses."""
    objects = [obj for obj in props_in(scene) if is_as_laid(obj)]
    meshes = used_only_by(obj.data for obj in objects)
    actions = used_only_by(obj.animation_data.action for obj in objects if obj.animation_data)
    discard([*objects, *meshes, *actions, *used_only_by(material for mesh in meshes for material in mesh.materials)])


def decomposed(track: Array) -> Array:
    """`[frame, 10]` a quaternion, a location and a scale, from `[frame, 4, 4]`."""
    scale = length(track[:, :3, :3].swapaxes(1, 2))
    rotation = quat.unroll(quat.from_matrix(track[:, :3, :3] / np.maximum(scale, TINY)[:, None]))
    return np.hstack([rotation, track[:, :3, 3], scale])


def key_track(obj: Object, track: Array, frames: Array) -> None:
    action = bpy.data.actions.new(f"{obj.name} Motion")
    curves, values = compat.new_fcurves(action, obj, _CHANNELS), decomposed(track)
    obj.rotation_mode = "QUATERNION"
    obj.rotation_quaternion, obj.location, obj.scale = np.split(values[0], [4, 7])
    for curve, column in zip(curves, values.T, strict=True):
        set_keys(curve, frames, column)
    compat.assign_action(obj, action)


def track_of(obj: Object, seconds: Array) -> Array:
    """`[time, 4, 4]` in the world, by its keys."""
    action = obj.animation_data.action if obj.animation_data else None
    keys = {(c.data_path, c.array_index): keys_of(c) for c in (compat.fcurves(action, obj) if action else ())}
    columns = [
        np.interp(seconds * scene_fps(), *keys[path, index].T)
        if len(keys.get((path, index), ()))
        else np.full(len(seconds), getattr(obj, path)[index])
        for path, index, _ in _CHANNELS
    ]
    rotation, location, scale = np.split(np.column_stack(columns), [4, 7], axis=1)
    track = np.tile(np.eye(4), (len(seconds), 1, 1))
    track[:, :3, :3], track[:, :3, 3] = quat.to_matrix(normalize(rotation)) * scale[:, None], location
    return track
