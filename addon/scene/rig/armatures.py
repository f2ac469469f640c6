"""Make the Blender armature of a game skeleton."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import bpy
import numpy as np
from bpy.types import Armature, Object
from mathutils import Matrix, Vector

from ....runtime import quat, rigid
from ....runtime.anatomy import Anatomy
from ....runtime.arrays import LEFT
from ...authoring.rig.drawing import bone_lengths, bone_reaches, points_along_limbs

NAME_PROPERTY = "footfall_name"
"""On each bone but those added by hand: the name it was built with."""

_SHAPE_PROPERTY = "footfall_bone_shape"
_WAIST = 0.08
_COLOURS = {"Root and IK targets": "THEME09", "Left legs": "THEME04", "Right legs": "THEME01", "Body": "DEFAULT"}


def new_armature(
    name: str, anatomy: Anatomy, upright_root: bool = False, added: Mapping[str, float] | None = None
) -> Armature:
    """Unconnected deforming bones at the skeleton's rest. Call it within `object_mode` and a `transaction`.

    `added` gives the length of each bone that is the animator's own.
    """
    skeleton, added = anatomy.skeleton, added or {}
    rest = skeleton.model_rest.astype(np.float64)
    if upright_root:
        rest[0, :4] = quat.about(LEFT, np.pi / 2)
    data = bpy.data.armatures.new(name)
    with edited(data):
        for at, (matrix, size) in enumerate(zip(rigid.to_matrix(rest), bone_lengths(anatomy), strict=True)):
            bone = data.edit_bones.new(skeleton.names[at])
            if bone.name not in added:
                bone[NAME_PROPERTY] = bone.name
            bone.tail = (0, added.get(bone.name, size), 0)
            bone.matrix = Matrix(matrix.tolist())
            if at:
                bone.parent = data.edit_bones[skeleton.names[skeleton.parents[at]]]
    _sort_into_collections(data, anatomy)
    return data


def draw_bones(obj: Object, anatomy: Anatomy) -> None:
    """Show bones from joint to joint even if their Y axes, which Blender draws, point elsewhere."""
    bpy.context.view_layer.update()
    shape = None if points_along_limbs(anatomy) or obj.pose is None else _bone_shape()
    for at, reach in enumerate(map(Vector, bone_reaches(anatomy))):
        name = anatomy.skeleton.names[at]
        if at and at not in anatomy.targets and obj.pose and NAME_PROPERTY in obj.data.bones[name]:
            bone = obj.pose.bones[name]
            bone.custom_shape, bone.use_custom_shape_bone_size = shape, False
            bone.custom_shape_rotation_euler = Vector((0, 1, 0)).rotation_difference(reach).to_euler()
            bone.custom_shape_scale_xyz = (max(reach.length, bone.bone.length),) * 3


def unused_shapes() -> list[Object]:
    return [obj for obj in bpy.data.objects if _SHAPE_PROPERTY in obj and not obj.users]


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
def edited(data: Armature) -> Iterator[None]:
    """Edit mode on a temporary object, so that the real one may be hidden or in another scene."""
    holder: Object = bpy.data.objects.new(data.name, data)
    try:
        bpy.context.scene.collection.objects.link(holder)
        bpy.context.view_layer.objects.active = holder
        _set_mode(holder, "EDIT")
        yield
        _set_mode(holder, "OBJECT")
    finally:
        # Also if Ctrl+C came in the middle of either change: `data` could never leave Edit mode without its object.
        _set_mode(holder, "OBJECT")
        bpy.data.objects.remove(holder)


def _set_mode(obj: Object, mode: str) -> None:
    if obj.mode != mode:
        with bpy.context.temp_override(active_object=obj, object=obj):
            bpy.ops.object.mode_set(mode=mode)


def _bone_shape() -> Object:
    """The one mesh that every game rig draws its bones with. It is in no scene."""
    shape = next((obj for obj in bpy.data.objects if _SHAPE_PROPERTY in obj and not obj.library), None)
    if shape is None:
        mesh = bpy.data.meshes.new("Footfall bone")
        waist = [(_WAIST * x, _WAIST, _WAIST * z) for x, z in ((1, 1), (-1, 1), (-1, -1), (1, -1))]
        sides = [(at, (at + 1) % 4) for at in range(4)]
        mesh.from_pydata([*waist, (0, 0, 0), (0, 1, 0)], [], [f for a, b in sides for f in ((4, a, b), (5, b, a))])
        shape = bpy.data.objects.new(mesh.name, mesh)
        shape[_SHAPE_PROPERTY] = True
    return shape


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
