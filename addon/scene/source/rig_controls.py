"""Which bones and objects work the animator's rig, as against being moved by it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import bpy
from bpy.types import ID, FCurve, Object, bpy_struct

_BONE_PATH = re.compile(r'bones\["((?:[^"\\]|\\.)*)"\]')
# Each property of a constraint or modifier that names an object, and the one that names a bone of it.
_TARGETS = {
    "target": "subtarget",
    "pole_target": "pole_subtarget",
    "space_object": "space_subtarget",
    "object": "subtarget",
    "object_from": "bone_from",
    "object_to": "bone_to",
    "mirror_object": "",
    "offset_object": "",
    "origin": "",
}

Use = tuple[ID, str]
"""What is read, and which of its bones, if any."""


def controls_of(rig: Object, meshes: Sequence[Object]) -> tuple[frozenset[str], set[ID]]:
    """The names of the rig's control and mechanism bones, and the other data that the rig and its `meshes` read."""
    bones = rig.pose.bones if rig.pose else ()
    # The glTF importer gives every bone the same shape.
    shapes = Counter(bone.custom_shape for bone in bones)
    names = {bone.name for bone in bones if bone.custom_shape and 2 * shapes[bone.custom_shape] <= len(bones)}
    names |= {bone.name for bone in bones if bone.constraints}
    names |= {name for curve in _drivers(rig) for name in _bones_in(curve.data_path)}

    constraints = [each for bone in bones for each in bone.constraints]
    uses = [use for each in (*constraints, *rig.constraints) for use in _targets(each)]
    # The hooks of a Spline IK's curve are controls too.
    helpers = {block for block, _ in uses if block != rig}
    uses += [use for obj in (*meshes, *helpers) for modifier in obj.modifiers for use in _targets(modifier)]
    driven = [rig, rig.data, *meshes, *(getattr(obj.data, "shape_keys", None) for obj in meshes)]
    driven += [slot.material.node_tree for obj in meshes for slot in obj.material_slots if slot.material]
    uses += [use for block in driven for curve in _drivers(block) for use in _variables(curve)]
    names |= {name for block, name in uses if name and block in (rig, rig.data)}
    return frozenset(names), {above for block, _ in uses if block != rig for above in _lineage(block)}


def _drivers(block: ID | None) -> Sequence[FCurve]:
    animation = block and block.animation_data
    return animation.drivers if animation else ()


def _bones_in(path: str) -> list[str]:
    return [bpy.utils.unescape_identifier(name) for name in _BONE_PATH.findall(path)]


def _targets(struct: bpy_struct) -> Iterator[Use]:
    for each in (struct, *getattr(struct, "targets", ())):
        for pointer, bone in _TARGETS.items():
            if isinstance(target := getattr(each, pointer, None), Object):
                yield target, getattr(each, bone, "")


def _variables(curve: FCurve) -> Iterator[Use]:
    for target in (target for variable in curve.driver.variables for target in variable.targets if target.id):
        for name in (target.bone_target, *_bones_in(target.data_path)):
            yield target.id, name


def _lineage(block: ID | None) -> list[ID]:
    return [block, *_lineage(getattr(block, "parent", None))] if block else []
