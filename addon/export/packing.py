"""Copies of the exported materials that refer to no file, so that a file is whole and holds no local path."""

import re
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from typing import Any

import bpy
from bpy.types import ID, Image, Object

from ..scene.rig.meshes import MATERIALS_PROPERTY

_LONGEST_PATH = 1023
_LOCAL_PATH = re.compile(r"""(^|[\s"'=])(~?/+[^/\s]+/|[A-Za-z]:[\\/]|\\\\\w|file:)""")


def pack_materials(objects: Iterable[Object], undo: ExitStack, pack: bool) -> dict[ID, ID]:
    """Give `objects` local copies of their materials, node groups and images. Returns the copy of each original.

    Without `pack`, each image gets the absolute path of its file, which an exporter cannot work out for a linked one.
    """
    copies: dict[ID, ID] = {}
    undo.callback(lambda: bpy.data.batch_remove(list(copies.values())))

    def packed(block: ID) -> ID:
        if block not in copies:
            copy = copies[block] = block.copy()
            if isinstance(copy, Image):
                file = bpy.path.abspath(block.filepath_raw, library=block.library)
                if pack:
                    _pack(copy, file)
                else:
                    copy.filepath_raw = file
            tree = getattr(copy, "node_tree", copy)
            for node in getattr(tree, "nodes", ()):
                for pointer in ("image", "node_tree"):
                    if used := getattr(node, pointer, None):
                        setattr(node, pointer, packed(used))
        return copies[block]

    for obj in objects:
        obj.pop(MATERIALS_PROPERTY, None)
        for slot in obj.material_slots:
            shown, slot.link = slot.material, "DATA"
            slot.material = shown and packed(shown)
    return copies


def drop_paths(blocks: Iterable[Any]) -> None:
    """Delete the custom properties of `blocks` that hold a local path, at any depth."""
    for block in blocks:
        for name, value in list(block.items()):
            if isinstance(value, str) and _LOCAL_PATH.search(value):
                del block[name]
            elif hasattr(value, "to_dict"):
                drop_paths([value])


def _pack(image: Image, file: str) -> None:
    """A movie, or a file that is missing, cannot be packed. Blender will look for it beside the .blend."""
    if file and not image.packed_file:
        image.filepath_raw = file
        with suppress(RuntimeError):
            image.pack()
    for holder, name in ((image, "filepath_raw"), *((packed, "filepath") for packed in image.packed_files)):
        if path := getattr(holder, name):
            # Blender saves the whole buffer, with whatever a longer path left after the end of this one.
            setattr(holder, name, "_" * _LONGEST_PATH)
            setattr(holder, name, "//" + path.replace("\\", "/").rpartition("/")[2])
