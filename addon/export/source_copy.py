"""The animator's own armature, read as arrays and copied with nothing that moves it."""

from collections.abc import Iterable, Sequence

import bpy
import numpy as np
from bpy.types import Collection, Object
from mathutils import Matrix

from ...runtime import Skeleton, rigid
from ..authoring.rig.source_skeleton import SourceSkeleton
from ..scene.clips.shape_curves import curve_names, drive_shapes, set_shapes
from ..scene.game_rig import GameRig, source_and_link
from ..scene.rig.armatures import edited
from ..scene.rig.skins import copy_at_rest
from ..scene.source.attachments import carriers, is_deformed, main_carrier, rest_places
from ..scene.source.capture import lift_of
from ..scene.source.survey import skinned_meshes

# No bone can have this name.
_OBJECT = ""


def source_skeleton(rig: GameRig, suffix: str) -> SourceSkeleton:
    """As a file of that format will have it. Only an FBX takes account of the scene's unit."""
    source, link = source_and_link(rig)
    bones = sorted(source.data.bones, key=lambda bone: len(bone.parent_recursive))
    index = {_OBJECT: 0} | {bone.name: at for at, bone in enumerate(bones, 1)}
    parents = np.array([-1, *(index[bone.parent.name if bone.parent else _OBJECT] for bone in bones)])
    rest = rigid.from_matrix(np.array([np.eye(4), *(bone.matrix_local for bone in bones)]))
    world = np.diag([*[file_unit(suffix)] * 3, 1])
    for _, local in _lineage(rig):
        world = world @ np.array(local)
    tails = np.array([(0, 0, 0), *(bone.tail_local for bone in bones)])
    skeleton = Skeleton.from_model(tuple(index), parents, rest)
    return SourceSkeleton(skeleton, tails, world, rig.anatomy, link.drivers, link.offsets, link.to_game, lift_of(rig))


def file_unit(suffix: str) -> float:
    """Metres of a file to one unit of the open scene, as Blender's own exporters have it."""
    units = bpy.context.scene.unit_settings
    return float(units.scale_length) if suffix == ".fbx" and units.system != "NONE" else 1.0


def copy_source(rig: GameRig, parts: Sequence[Object], collection: Collection) -> list[tuple[str, Object]]:
    """The names and the copies of the source armature, of its `parts`, and of the objects that it hangs from.

    `parts` are meshes, and empties that follow a bone.
    """
    source, _ = source_and_link(rig)
    holders: list[tuple[str, Object]] = []
    for obj, local in _lineage(rig):
        copy = bpy.data.objects.new(obj.name, source.data.copy() if obj == source else None)
        copy.parent, copy.matrix_basis = holders[-1][1] if holders else None, local
        holders.append((obj.name, copy))
    armature = holders[-1][1]
    _make_plain(armature)
    set_shapes(armature, rig.anatomy.shapes)
    curves, copies = curve_names(skinned_meshes(source)), [holders.pop()]
    for part in parts:
        copies.append((part.name, _copied_part(part, source, armature)))
        if part.type == "MESH":
            drive_shapes(copies[-1][1], armature, {key: name for name, (mesh, key) in curves.items() if mesh == part})
    for _, copy in (*copies, *holders):
        collection.objects.link(copy)
    return copies + holders


def disconnect_bones(armature: Object) -> None:
    """A connected bone would ignore the keys of its location."""
    if any(bone.use_connect for bone in armature.data.bones):
        with edited(armature.data):
            for bone in armature.data.edit_bones:
                bone.use_connect = False


def _lineage(rig: GameRig) -> Iterable[tuple[Object, Matrix]]:
    """The source's parents from the top down, and then itself, each with its local matrix."""
    source, link = source_and_link(rig)
    # An action may have left the object anywhere.
    is_keyed = bool(source.animation_data and source.animation_data.action)
    obj, basis, line = source, Matrix(link.basis.tolist()) if is_keyed else source.matrix_basis, []
    while obj is not None:
        local = obj.matrix_parent_inverse @ basis if obj.parent else basis
        # An object's own transform holds no shear.
        line.append((obj, Matrix.LocRotScale(*local.decompose())))
        obj, basis = obj.parent, obj.parent and obj.parent.matrix_basis
    return reversed(line)


def _make_plain(armature: Object) -> None:
    """Make every bone inherit as in a game."""
    data = armature.data
    data.animation_data_clear()
    data.use_fake_user, data.pose_position = False, "POSE"
    for bone in data.bones:
        bone.use_inherit_rotation = bone.use_local_location = True
        bone.inherit_scale, bone.use_relative_parent, bone.bbone_segments = "FULL", False, 1


def _copied_part(part: Object, source: Object, armature: Object) -> Object:
    if part.type == "EMPTY":
        copy = bpy.data.objects.new(part.name, None)
        copy.matrix_basis = Matrix(rest_places([part], source)[0].tolist())
    else:
        copy = copy_at_rest(part, source)
    copy.parent, carrying = armature, carriers(part, source)
    if part.type == "EMPTY" or (len(carrying) == 1 and not is_deformed(part, source)):
        bone = armature.data.bones[main_carrier(part, source)]
        copy.parent_type, copy.parent_bone = "BONE", bone.name
        copy.matrix_basis = (bone.matrix_local @ Matrix.Translation((0, bone.length, 0))).inverted() @ copy.matrix_basis
        for group in list(copy.vertex_groups):
            copy.vertex_groups.remove(group)
        return copy
    for name in carrying:
        armature.data.bones[name].use_deform = True
    # Blender passes over the group of a bone that does not deform, and its exporters do not.
    for group in list(copy.vertex_groups):
        if group.name in source.data.bones and not (source.data.bones[group.name].use_deform or group.name in carrying):
            copy.vertex_groups.remove(group)
    copy.modifiers.new("Armature", "ARMATURE").object = armature
    return copy
