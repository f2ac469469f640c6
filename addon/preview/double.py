"""The temporary copy of an animal that the preview moves, so that the real one is never posed.

All that is needed to take a double down is stored on it. One that comes back with an undo step or a recovered
file is therefore cleared away like any other.
"""

import json
from collections.abc import Iterable

import bpy
from bpy.types import Object

from ..scene.survey import skinned_meshes

MARK = "footfall_preview"
"""On each object of a double. JSON: the object that it hides, by name, and whether that was selected."""


def put_up(rig: Object, also_hidden: Iterable[Object] = ()) -> Object:
    """Copy a game rig and its meshes, hide the originals and `also_hidden`, and return the copied armature."""
    meshes = skinned_meshes(rig)
    copies = {original: _copy(original) for original in (rig, *meshes)}
    for copy in copies.values():
        if copy.parent in copies:
            # Setting a parent resets this.
            inverse = copy.matrix_parent_inverse.copy()
            copy.parent = copies[copy.parent]
            copy.matrix_parent_inverse = inverse
        for modifier in copy.modifiers:
            if modifier.type == "ARMATURE" and modifier.object == rig:
                modifier.object = copies[rig]
    bpy.context.view_layer.update()
    double = copies[rig]
    shown = [obj for obj in {*copies, *also_hidden} if obj.visible_get()]
    double[MARK] = json.dumps({obj.name: obj.select_get() for obj in shown})
    for obj in shown:
        obj.hide_set(True)
    double.hide_set(bool(meshes))
    return double


def take_down() -> None:
    """Remove every double in the file, and show again what it hid."""
    for obj in [obj for obj in bpy.data.objects if MARK in obj and obj.library is None]:
        for scene in obj.users_scene or [bpy.context.scene]:
            _show(scene, json.loads(obj[MARK]))
        bpy.data.objects.remove(obj)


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
