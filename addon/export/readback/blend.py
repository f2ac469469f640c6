"""The armature and actions of a .blend, linked for as long as it takes to read them."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Action, Object

from ....runtime.arrays import Array, normalize
from ...scene import compat
from ...scene.bulk import column
from ...scene.clips.channels import bone_path
from ...scene.clips.fcurves import keys_of
from ...scene.clips.shape_curves import driven_shapes, shape_path
from ..animation import to_matrices
from .reading import Locals, Reading, Take, locals_of, place

_DEFAULTS = {"rotation_quaternion": (1, 0, 0, 0), "location": (0, 0, 0), "scale": (1, 1, 1)}


class _Keys(NamedTuple):
    """An action, as arrays that outlast it."""

    curves: dict[tuple[str, int], tuple[Array, Array]]
    """By data path and index: `[key, 2]` frames and values, and `[key, 1]` interpolation modes."""
    last: float
    fps: int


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
        rest = list((np.linalg.inv(model[parents]) @ model[:-1])[:, None])
        shapes = {(mesh.name, key): shape_path(name) for mesh in meshes for key, name in driven_shapes(mesh).items()}
        keys = {action.name: _keys(action) for action in wanted.actions if action.name in times}
    finally:
        bpy.data.libraries.remove(wanted.objects[0].library)
    takes = {name: partial(_take, own, names, rest, shapes, times[name]) for name, own in keys.items()}
    return Reading(names, parents, [True] * len(names), rest, takes, lambda name: (keys[name], shapes), np.eye(3))


def _world(obj: Object | None) -> Array:
    return np.eye(4) if obj is None else _world(obj.parent) @ np.array(obj.matrix_parent_inverse @ obj.matrix_basis)


def _keys(action: Action) -> _Keys:
    curves = {
        (curve.data_path, curve.array_index): (keys_of(curve), column(curve.keyframe_points, "interpolation", 1, "i"))
        for curve in compat.fcurves(action)
    }
    return _Keys(curves, action.frame_range[1], bpy.context.scene.render.fps)


def _take(keys: _Keys, names: list[str], rest: Locals, shapes: Mapping[tuple[str, str], str], at: Array) -> Take:
    frames = (at * keys.fps).astype(np.float32).astype(float)
    played = {address: _played(*curve, frames) for address, curve in keys.curves.items()}
    still = {path: np.tile(np.array(values, float), (len(names), 1)) for path, values in _DEFAULTS.items()}
    moving: dict[str, dict[int, Array]] = {path: {} for path in _DEFAULTS}
    for path, values in _DEFAULTS.items():
        for node, name in enumerate(names):
            rows = [played.get((bone_path(name, path), index), [value]) for index, value in enumerate(values)]
            if all(len(row) == 1 for row in rows):
                still[path][node] = np.concatenate(rows)
            else:
                moving[path][node] = np.transpose(np.broadcast_arrays(*rows))
    weights = {shape: played[path, 0] for shape, path in shapes.items() if (path, 0) in played}
    local = [own @ basis for own, basis in zip(rest, locals_of(still, moving, _matrices), strict=True)]
    return Take(keys.last / keys.fps, local, weights)


def _matrices(values: Mapping[str, Array]) -> Array:
    rotation, location, scale = (values[path] for path in _DEFAULTS)
    return to_matrices(np.concatenate([normalize(rotation), location, scale], axis=-1))


def _played(points: Array, modes: Array, frames: Array) -> Array:
    """`[frame]`, or `[1]` for a curve that is level."""
    keys, values = points.astype(float).T
    if (values == values[0]).all():
        return values[:1]
    first, share = place(keys, frames)
    # Constant is mode 0.
    return values[first] + np.diff(values)[first] * np.where(modes[first, 0], share, np.floor(share))
