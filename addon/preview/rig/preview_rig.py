"""The temporary copy of an animal that the preview moves, so that the real one is never posed.

All that is needed to remove a preview rig is stored on it. One that comes back with an undo step or a recovered
file is therefore cleared away like any other.
"""

import json
from collections.abc import Iterable
from typing import NamedTuple

import bpy
from bpy.types import Mesh, Object
from mathutils import Matrix

from ...scene.clips.shape_curves import driven_shapes
from ...scene.source.survey import skinned_meshes

MARK = "footfall_preview"
"""On each object of a preview rig, and on mesh data of its own.

JSON: the object that it hides, by name, and whether that was selected.
"""


class PreviewRig(NamedTuple):
    armature: Object
    shaped: list[tuple[Mesh, dict[str, str]]]
    """Its meshes that have shape keys, with the curve that each key follows."""


def add_preview_rigs(rig: Object, hidden: Iterable[Object], count: int, space: Matrix) -> list[PreviewRig]:
    """Copy a game rig and its meshes `count` times, and hide the objects `hidden`.

    They all stand at the world matrix `space`, and share the originals' data, but for meshes with shape keys.
    """
    meshes = {mesh: driven_shapes(mesh) for mesh in skinned_meshes(rig)}
    preview_rigs = [_copy_animal(rig, meshes, space) for _ in range(count)]
    bpy.context.view_layer.update()
    shown = [obj for obj in set(hidden) if obj.visible_get()]
    preview_rigs[0].armature[MARK] = json.dumps({obj.name: obj.select_get() for obj in shown})
    for obj in shown:
        obj.hide_set(True)
    for preview_rig in preview_rigs:
        preview_rig.armature.hide_set(bool(meshes))
    return preview_rigs


def remove_preview_rigs() -> None:
    """Remove every preview rig in the file, and show again what it hid."""
    preview_rigs = [obj for obj in bpy.data.objects if MARK in obj and obj.library is None]
    for obj in preview_rigs:
        if hidden := json.loads(obj[MARK]):
            for scene in obj.users_scene or [bpy.context.scene]:
                _show(scene, hidden)
    if preview_rigs:
        bpy.data.batch_remove(preview_rigs)
    for mesh in [mesh for mesh in bpy.data.meshes if MARK in mesh and mesh.library is None]:
        bpy.data.meshes.remove(mesh)


def _copy_animal(rig: Object, meshes: dict[Object, dict[str, str]], space: Matrix) -> PreviewRig:
    copies = {original: _copy(original) for original in (rig, *meshes)}
    copies[rig].parent, copies[rig].matrix_basis = None, space
    for copy in copies.values():
        if copy.parent in copies:
            # Setting a parent resets this.
            inverse = copy.matrix_parent_inverse.copy()
            copy.parent = copies[copy.parent]
            copy.matrix_parent_inverse = inverse
        for modifier in copy.modifiers:
            if modifier.type == "ARMATURE" and modifier.object == rig:
                modifier.object = copies[rig]
    bones = copies[rig].pose.bones
    bones.foreach_set("scale", [1.0] * 3 * len(bones))
    return PreviewRig(copies[rig], [(_own_data(copies[mesh]), curves) for mesh, curves in meshes.items() if curves])


def _own_data(copy: Object) -> Mesh:
    """The original's shape keys are driven by the real game rig."""
    mesh = copy.data = copy.data.copy()
    mesh.name, mesh[MARK], mesh.use_fake_user = copy.name, "{}", False
    mesh.shape_keys.animation_data_clear()
    return mesh


def _copy(original: Object) -> Object:
    copy = original.copy()
    copy.name = f"{original.name} (preview)"
    copy.animation_data_clear()
    for key in list(copy.keys()):
        # Or Footfall would take the copy for a game rig.
        if key.startswith("footfall"):
            del copy[key]
    copy[MARK] = "{}"
    copy.hide_viewport, copy.hide_select, copy.hide_render = False, True, True
    bpy.context.scene.collection.objects.link(copy)
    return copy


def _show(scene: bpy.types.Scene, hidden: dict[str, bool]) -> None:
    layer = bpy.context.view_layer if scene == bpy.context.scene else scene.view_layers[0]
    layer.update()
    for name, selected in hidden.items():
        if obj := layer.objects.get(name):
            obj.hide_set(False, view_layer=layer)
            obj.select_set(selected, view_layer=layer)
