"""Put a sample animal into the scene."""

import bpy
import numpy as np

from ....runtime.errors import FootfallError
from ...authoring.samples import Sample, build_sample

ROUGHNESS = 0.85


def add_sample(name: str) -> bpy.types.Object:
    """Link a sample's armature and skinned mesh to the active collection.

    Returns the armature, selected, active and in Object mode.
    """
    sample = build_sample(name)
    title = name.title()
    context = bpy.context
    if not _is_shown(context.view_layer.layer_collection, context.collection):
        raise FootfallError(
            f"The active collection '{context.collection.name}' is hidden, so the {name} cannot be added "
            "to it. Show the collection, or make another one active."
        )
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    for selected in context.selected_objects:
        selected.select_set(False)

    armature = bpy.data.objects.new(title, bpy.data.armatures.new(title))
    context.collection.objects.link(armature)
    armature.select_set(True)
    context.view_layer.objects.active = armature
    _add_bones(armature, sample)

    body = bpy.data.objects.new(f"{title}_body", _mesh(title, sample))
    context.collection.objects.link(body)
    _bind(body, armature, sample)
    context.view_layer.update()
    return armature


def _is_shown(layer: bpy.types.LayerCollection, collection: bpy.types.Collection) -> bool:
    """Whether `collection` is reached from `layer` through nothing hidden: bones need Edit mode."""
    if layer.exclude or layer.hide_viewport or layer.collection.hide_viewport:
        return False
    return layer.collection == collection or any(_is_shown(child, collection) for child in layer.children)


def _add_bones(armature: bpy.types.Object, sample: Sample) -> None:
    bpy.ops.object.mode_set(mode="EDIT")
    edit_bones = armature.data.edit_bones
    for bone in sample.bones:
        edit_bone = edit_bones.new(bone.name)
        edit_bone.head, edit_bone.tail = bone.head, bone.tail
        edit_bone.use_deform = bone.deforms
        # Every bone's X axis points left, so the same rotation bends any joint on either side.
        edit_bone.align_roll(np.cross((1, 0, 0), bone.tail - bone.head))
        if bone.parent:
            edit_bone.parent = edit_bones[bone.parent]
    bpy.ops.object.mode_set(mode="OBJECT")
    armature.data.display_type = "STICK"


def _mesh(title: str, sample: Sample) -> bpy.types.Mesh:
    mesh = bpy.data.meshes.new(f"{title}_body")
    mesh.from_pydata(sample.vertices.tolist(), [], sample.faces.tolist())
    for name, rgb in sample.palette.items():
        mesh.materials.append(_material(f"{title}_{name}", (*rgb, 1.0)))
    mesh.polygons.foreach_set("material_index", sample.colours.astype(np.int32))
    mesh.update()
    return mesh


def _material(name: str, rgba: tuple[float, ...]) -> bpy.types.Material:
    """Solid mode and Workbench read the material's own colour; Cycles and exporters read its shader."""
    material = bpy.data.materials.new(name)
    material.diffuse_color, material.roughness = rgba, ROUGHNESS
    if material.node_tree is None:
        material.use_nodes = True
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Base Color"].default_value = rgba
    shader.inputs["Roughness"].default_value = ROUGHNESS
    return material


def _bind(body: bpy.types.Object, armature: bpy.types.Object, sample: Sample) -> None:
    body.parent = armature
    body.modifiers.new("Armature", "ARMATURE").object = armature
    for bone, weights in zip(sample.bones, sample.weights.T, strict=True):
        if bone.deforms:
            group = body.vertex_groups.new(name=bone.name)
            for vertex in np.flatnonzero(weights).tolist():
                group.add([vertex], weights[vertex], "REPLACE")
