"""Notes a glTF file's default pose as Blender imports it, before its first animation overwrites that pose."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from .default_pose import note_imported
from .survey import skinned_meshes

_ROOT_PACKAGE = __name__.rpartition(".addon.")[0]


def note_default_poses(importer: Any) -> None:
    """For the importer's hook between making the nodes and making their animation."""
    for obj in (getattr(node, "blender_object", None) for node in importer.vnodes.values()):
        if obj is not None and obj.type == "ARMATURE" and importer.data.animations:
            note_imported(obj, [mesh for mesh in skinned_meshes(obj) if getattr(mesh.data, "shape_keys", None)])


@contextmanager
def hooked() -> Iterator[None]:
    """The importer asks only the enabled add-ons for hooks, and the `footfall` command runs without being one."""
    addons = bpy.context.preferences.addons
    if _ROOT_PACKAGE in addons:
        yield
        return
    entry = addons.new()
    try:
        entry.module = _ROOT_PACKAGE
        yield
    finally:
        addons.remove(entry)
