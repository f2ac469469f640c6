"""The armature and actions of a .blend, linked for as long as it takes to read them."""

from collections.abc import Mapping
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Action, FCurve, Object

from ....runtime.arrays import Array, normalize
from ...scene import compat
from ...scene.clips.channels import bone_path
from ...scene.clips.fcurves import keys_of
from ...scene.clips.shape_curves import driven_shapes, shape_path
from ..animation import to_matrices
from .reading import Reading, Take, place

_DEFAULTS = {"rotation_quaternion": (1, 0, 0, 0), "location": (0, 0, 0), "scale": (1, 1, 1)}


def read_blend(path: Path, times: Mapping[str, Array]) -> Reading:
    """The file's frame rate is taken to be that of the context's scene."""
    # `bpy.data.temp_data` would spare the open file, but Blender can crash on leaving it.
    with bpy.data.libraries.load(str(path), link=True) as (found, wanted):
        wanted.objects, wanted.actions = found.objects, found.actions
    try:
        rig = next(obj for obj in wanted.objects if obj.type == "ARMATURE")
        bones, meshes = rig.data.bones, [obj for obj in wanted.objects if obj.type == "MESH"]
        names = list(bones.keys())
        parents = [names.index(bone.parent.name) if bone.parent else -1 for bone in bones]
        model = np.array([*(bone.matrix_local for bone in bones), np.linalg.inv(_world(rig))])
        rest = (np.linalg.inv(model[parents]) @ model[:-1])[None]
        shapes = {(mesh.name, key): shape_path(name) for mesh in meshes for key, name in driven_shapes(mesh).items()}
        takes = {a.name: _take(a, names, rest, shapes, times[a.name]) for a in wanted.actions if a.name in times}
    finally:
        bpy.data.libraries.remove(wanted.objects[0].library)
    return Reading(names, parents, [True] * len(names), rest, takes, np.eye(3))


def _world(obj: Object | None) -> Array:
    return np.eye(4) if obj is None else _world(obj.parent) @ np.array(obj.matrix_parent_inverse @ obj.matrix_basis)


def _take(action: Action, names: list[str], rest: Array, shapes: Mapping[tuple[str, str], str], at: Array) -> Take:
    fps = bpy.context.scene.render.fps
    frames = (at * fps).astype(np.float32).astype(float)
    played = {(curve.data_path, curve.array_index): _played(curve, frames) for curve in compat.fcurves(action)}

    def values(path: str, rest: tuple[int, ...]) -> Array:
        still = np.repeat(rest, len(at)).reshape(len(rest), -1)
        rows = [[played.get((bone_path(name, path), index), row) for index, row in enumerate(still)] for name in names]
        return np.array(rows, float).transpose(2, 0, 1)

    rotation, location, scale = (values(*channel) for channel in _DEFAULTS.items())
    weights = {shape: played[path, 0] for shape, path in shapes.items() if (path, 0) in played}
    local = rest @ to_matrices(np.dstack([normalize(rotation), location, scale]))
    return Take(action.frame_range[1] / fps, local, weights)


def _played(curve: FCurve, frames: Array) -> Array:
    keys, values = keys_of(curve).astype(float).T
    modes = np.empty(len(keys), np.int32)
    curve.keyframe_points.foreach_get("interpolation", modes)
    first, share = place(keys, frames)
    # Constant is mode 0.
    return values[first] + np.diff(values)[first] * np.where(modes[first], share, np.floor(share))
