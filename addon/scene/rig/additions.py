"""What the animator has added to a game rig, and keeping it attached through a rebuild."""

from collections.abc import Iterator
from functools import partial

import bpy
import numpy as np
from bpy.types import Armature, Bone, Constraint, Mesh, Object
from mathutils import Matrix

from ....runtime import rigid
from ....runtime.anatomy import Anatomy
from ....runtime.arrays import Array
from ...authoring.rig.sockets import AddedSocket
from ..bulk import positions
from ..game_rig import GameRig
from ..source.attachments import carried_empties, carriers, main_carrier, rest_places
from ..transaction import on_failure
from ..transaction.backups import assign
from .armatures import NAME_PROPERTY
from .mesh_copy import nearest

_SAME = 1e-6


def added_bones(rig: GameRig) -> list[Bone]:
    """Those that were added by hand, now or before an earlier rebuild. Parents come first."""
    built, sockets = rig.anatomy.skeleton.names, rig.record.sockets
    bones = rig.object.data.bones
    return [bone for bone in bones if bone.name not in built or (bone.name in sockets and NAME_PROPERTY not in bone)]


def added_sockets(rig: GameRig, anatomy: Anatomy) -> list[AddedSocket]:
    """The bones and empties that were added to `rig`, for `anatomy`, which is rebuilt from the source alone."""
    obj, scale = rig.object, anatomy.hip_height / rig.anatomy.hip_height
    names, root = set(anatomy.skeleton.names), anatomy.skeleton.names[0]
    bones = [bone for bone in added_bones(rig) if bone.name not in names]
    names |= {bone.name for bone in bones}
    empties = carried_empties(obj)
    wanted = [(bone.name, bone.parent, np.array(bone.matrix_local)) for bone in bones]
    for empty, place in zip(empties, rest_places(empties, obj), strict=True):
        wanted.append((empty.name, obj.data.bones[main_carrier(empty, obj)], place))

    def socket(name: str, parent: Bone | None, place: Array) -> AddedSocket:
        while parent and parent.name not in names:
            parent = parent.parent
        local = rigid.from_matrix(np.linalg.inv(parent.matrix_local) @ place if parent else place)
        return AddedSocket(name, parent.name if parent else root, rigid.make(local[:4], local[4:] * scale))

    return [socket(*each) for each in wanted if np.linalg.det(each[2])]


def keep_on_bones(obj: Object, data: Armature, scale: float) -> None:
    """Before `obj` gets the bones `data`, `scale` times the size: keep what follows a bone in its place on it.

    What followed a bone that is gone follows the nearest one above it.
    """
    old, new, resize = obj.data.bones, data.bones, Matrix.Scale(scale, 4)

    def heir(name: str) -> str:
        return next((bone.name for bone in (old[name], *old[name].parent_recursive) if bone.name in new), new[0].name)

    def offset(name: str) -> Matrix:
        """From the space of the old bone's joint to that of the bone that replaces it."""
        above = old.get(heir(name), old[name])
        return resize @ above.matrix_local.inverted() @ old[name].matrix_local

    for child in obj.children:
        if child.parent_type == "BONE" and child.parent_bone in old and child.is_editable:
            # Blender hangs a child from the bone's tail.
            name = child.parent_bone
            tails = [Matrix.Translation((0, bone.length, 0)) for bone in (old[name], new[heir(name)])]
            _set_parent(child, obj, "BONE", heir(name), tails[1].inverted() @ offset(name) @ tails[0])
    for constraint in _constraints_on(obj):
        if (name := getattr(constraint, "subtarget", "")) in old:
            if getattr(constraint, "type", "") == "CHILD_OF":
                assign(constraint, "inverse_matrix", _unless_identity(offset(name)) @ constraint.inverse_matrix)
            assign(constraint, "subtarget", heir(name))


def keep_on_vertices(mesh: Object, data: Mesh) -> None:
    """Before `mesh` gets `data`: what is parented to its vertices stays on the nearest ones."""
    children = [child for child in mesh.children if child.parent_type in ("VERTEX", "VERTEX_3") and child.is_editable]
    for child in children if len(data.vertices) not in (0, len(mesh.data.vertices)) else ():
        points = positions(mesh.data).take(child.parent_vertices, axis=0, mode="clip")
        on_failure(partial(setattr, child, "parent_vertices", tuple(child.parent_vertices)))
        child.parent_vertices = nearest(points, positions(data))


def hand_to_armature(mesh: Object, obj: Object) -> None:
    """Before a game mesh goes: what follows it follows its armature `obj` instead."""
    children = [child for child in mesh.children if child.is_editable]
    for child, place in zip(children, rest_places(children, obj), strict=True):
        bone = obj.data.bones[main_carrier(child, obj)] if carriers(child, obj) and not child.constraints else None
        tail = bone.matrix_local @ Matrix.Translation((0, bone.length, 0)) if bone else Matrix()
        own = (child.matrix_parent_inverse @ child.matrix_basis).inverted_safe()
        shift = mesh.matrix_basis if child.constraints else tail.inverted() @ Matrix(place.tolist()) @ own
        _set_parent(child, obj, "BONE" if bone else "OBJECT", bone.name if bone else "", shift)
    for constraint in _constraints_on(mesh):
        name = getattr(constraint, "subtarget", None)
        # In this order, a failure puts the target back before the group's name.
        if name is not None:
            assign(constraint, "subtarget", name)
        assign(constraint, "target", obj)
        if name is not None:
            constraint.subtarget = name if name in obj.data.bones else ""


def _constraints_on(target: Object) -> Iterator[Constraint]:
    """The constraints of objects, and targets of their Armature constraints, that point to `target`."""
    for obj in bpy.data.objects:
        for constraint in obj.constraints if obj.is_editable else ():
            pointers = (constraint, *getattr(constraint, "targets", ()))
            yield from (each for each in pointers if getattr(each, "target", None) == target)


def _unless_identity(matrix: Matrix) -> Matrix:
    """Rounding must not add up from one rebuild to the next."""
    return Matrix() if np.allclose(matrix, np.eye(4), rtol=0, atol=_SAME) else matrix


def _set_parent(child: Object, parent: Object, kind: str, bone: str, shift: Matrix) -> None:
    """`shift` takes the old parent's space to the new one's."""

    def apply(parent: Object, kind: str, bone: str, inverse: Matrix) -> None:
        child.parent, child.parent_type, child.parent_bone = parent, kind, bone
        # Last, since setting a parent resets it.
        child.matrix_parent_inverse = inverse

    inverse = child.matrix_parent_inverse.copy()
    on_failure(partial(apply, child.parent, child.parent_type, child.parent_bone, inverse))
    apply(parent, kind, bone, _unless_identity(shift) @ inverse)
