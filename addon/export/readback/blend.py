"""The armature and actions of a .blend, linked for as long as it takes to read them."""

from collections.abc import Mapping
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Action

from ....runtime import rigid
from ....runtime.arrays import Array, normalize
from ...scene import compat
from ...scene.channels import all_channels
from ...scene.curves import keys_of
from .reading import Reading, Take


def read_blend(path: Path, times: Mapping[str, Array]) -> Reading:
    """The file's frame rate is taken to be that of the context's scene."""
    # `bpy.data.temp_data` would spare the open file, but Blender can crash on leaving it.
    with bpy.data.libraries.load(str(path), link=True) as (found, wanted):
        wanted.armatures, wanted.actions = found.armatures, found.actions
    try:
        bones = wanted.armatures[0].bones
        names = list(bones.keys())
        parents = [names.index(bone.parent.name) if bone.parent else -1 for bone in bones]
        model = np.array([*(bone.matrix_local for bone in bones), np.eye(4)])
        rest = (np.linalg.inv(model[parents]) @ model[:-1])[None]
        takes = {a.name: _take(a, names, rest, times[a.name]) for a in wanted.actions if a.name in times}
    finally:
        bpy.data.libraries.remove(wanted.armatures[0].library)
    return Reading(names, parents, rest, takes, np.eye(3))


def _take(action: Action, names: list[str], rest: Array, at: Array) -> Take:
    fps = bpy.context.scene.render.fps
    keys = {(curve.data_path, curve.array_index): keys_of(curve) for curve in compat.fcurves(action)}
    tracks = [np.interp(at * fps, *keys[path, index].T) for path, index, _ in all_channels(tuple(names))]
    basis = np.array(tracks).T.reshape(len(at), len(names), 7)
    basis[..., :4] = normalize(basis[..., :4])
    return Take(action.frame_range[1] / fps, rest @ rigid.to_matrix(basis))
