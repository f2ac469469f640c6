"""Make the Blender armature of a game skeleton."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
import numpy as np
from bpy.types import Armature, Object
from mathutils import Matrix

from ...runtime import quat, rigid
from ...runtime.anatomy import Anatomy
from ...runtime.arrays import LEFT, Array, length, normalize

NAME_PROPERTY = "footfall_name"
"""On each bone: the name it was built with."""

# As shares of the hip height:
_SHORTEST = 0.04
_LONGEST_END = 0.25
_ROOT_LENGTH = 0.4
_TARGET_LENGTH = 0.12
# A bone that points at the next joint within this cosine is drawn up to it.
_POINTS_AT = 0.9
_COLOURS = {"Root and IK targets": "THEME09", "Left legs": "THEME04", "Right legs": "THEME01", "Body": "DEFAULT"}


def new_armature(name: str, anatomy: Anatomy, upright_root: bool = False) -> Armature:
    """Unconnected deforming bones at the skeleton's rest. Needs Object mode, which `object_mode` gives."""
    skeleton = anatomy.skeleton
    rest = skeleton.model_rest.astype(np.float64)
    if upright_root:
        rest[0, :4] = quat.about(LEFT, np.pi / 2)
    data = bpy.data.armatures.new(name)
    try:
        with _edited(data):
            for at, (matrix, size) in enumerate(zip(rigid.to_matrix(rest), _lengths(anatomy), strict=True)):
                bone = data.edit_bones.new(skeleton.names[at])
                bone[NAME_PROPERTY] = skeleton.names[at]
                bone.tail = (0, size, 0)
                bone.matrix = Matrix(matrix.tolist())
                if at:
                    bone.parent = data.edit_bones[skeleton.names[skeleton.parents[at]]]
        _sort_into_collections(data, anatomy)
    except BaseException:
        bpy.data.armatures.remove(data)
        raise
    return data


@contextmanager
def object_mode() -> Iterator[None]:
    """Object mode with nothing selected; afterwards the selection and mode are as they were."""
    layer = bpy.context.view_layer
    active = layer.objects.active
    mode = active.mode if active else "OBJECT"
    # An object that is hidden cannot be asked to change its mode, and does not get in the way.
    must_leave = mode != "OBJECT" and bpy.ops.object.mode_set.poll()
    if must_leave:
        bpy.ops.object.mode_set(mode="OBJECT")
    selected = {obj.name for obj in layer.objects.selected}
    active_name = active.name if active else ""
    for obj in list(layer.objects.selected):
        obj.select_set(False)
    try:
        yield
    finally:
        # By name, since a rebuilt mesh takes the place of the old one.
        layer.update()
        for name in selected.intersection(layer.objects.keys()):
            layer.objects[name].select_set(True)
        layer.objects.active = layer.objects.get(active_name)
        if must_leave and layer.objects.active:
            bpy.ops.object.mode_set(mode=mode)


@contextmanager
def _edited(data: Armature) -> Iterator[None]:
    """Edit mode on a passing object, so that it does not matter where the real one lives."""
    holder: Object = bpy.data.objects.new(data.name, data)
    try:
        bpy.context.scene.collection.objects.link(holder)
        bpy.context.view_layer.objects.active = holder
        with bpy.context.temp_override(active_object=holder, object=holder):
            bpy.ops.object.mode_set(mode="EDIT")
            try:
                yield
            finally:
                bpy.ops.object.mode_set(mode="OBJECT")
    finally:
        bpy.data.objects.remove(holder)


def _lengths(anatomy: Anatomy) -> Array:
    """`[bone]` up to the joint that each bone points at. One that points at none is short."""
    skeleton, hip = anatomy.skeleton, anatomy.hip_height
    joints = skeleton.model_rest[:, 4:]
    along = quat.rotate(skeleton.model_rest[:, :4], np.array([0.0, 1, 0]))
    sizes = np.zeros(len(skeleton))
    for bone in range(1, len(skeleton)):
        # The parent counts too, for spines that run backwards and for reverse chains.
        linked = [*np.flatnonzero(skeleton.parents == bone), skeleton.parents[bone]]
        offsets = joints[[other for other in linked if other]] - joints[bone]
        facing = normalize(offsets) @ along[bone]
        if (facing > _POINTS_AT).any():
            sizes[bone] = length(offsets)[facing > facing.max() - 0.01].min()
        elif len(linked) == 1:
            sizes[bone] = min(0.7 * sizes[linked[0]], _LONGEST_END * hip)
    for leg, sole in zip(anatomy.legs, anatomy.soles.points, strict=True):
        last = (leg.foot, *leg.toes)[-1]
        reach = ((sole - joints[last]) @ along[last]).max()
        sizes[last] = min(reach, joints[last, 2] / max(-along[last, 2], 1e-3))
    sizes[0], sizes[anatomy.targets] = _ROOT_LENGTH * hip, _TARGET_LENGTH * hip
    return np.maximum(sizes, _SHORTEST * hip)


def _sort_into_collections(data: Armature, anatomy: Anatomy) -> None:
    skeleton = anatomy.skeleton
    titles = list(_COLOURS)
    group = np.full(len(skeleton), titles.index("Body"))
    for foot, leg in enumerate(anatomy.legs):
        for top in {leg.girdle or leg.foot, leg.segments[0], leg.foot}:
            group[skeleton.subtree(top)] = 1 + foot % 2
    group[[0, *anatomy.targets]] = 0
    collections = [data.collections.new(title) for title in titles]
    for name, at in zip(skeleton.names, group, strict=True):
        collections[at].assign(data.bones[name])
        data.bones[name].color.palette = _COLOURS[titles[at]]
