"""How a game rig plays shape keys: each follows a custom property of the armature, which a clip's action keys.

One action then holds a whole clip in every Blender version. The drivers need no Python, so they work in any file.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

import bpy
from bpy.types import Object

from .. import compat
from .fcurves import drive

_PREFIX = "shape:"
_PATH = re.compile(rf'\["{_PREFIX}(.*)"\]', re.DOTALL)
# Leaves room in a property's name for the prefix and a number.
_NAME_BYTES = compat.MAX_NAME_BYTES - len(_PREFIX) - 4


def curve_names(meshes: Iterable[Object]) -> dict[str, tuple[Object, str]]:
    """The mesh and the shape key behind each curve. A key that several meshes have gains its mesh's name."""
    keys = [
        (mesh, block.name)
        for mesh in sorted(meshes, key=lambda mesh: mesh.name)
        if mesh.type == "MESH" and mesh.data.shape_keys
        for block in mesh.data.shape_keys.key_blocks[1:]
    ]
    uses, named = Counter(key for _, key in keys), dict[str, tuple[Object, str]]()
    for mesh, key in keys:
        stem = (key if uses[key] == 1 else f"{key} ({mesh.name})").encode()[:_NAME_BYTES].decode(errors="ignore")
        names = (f"{stem} {number}" if number > 1 else stem for number in range(1, len(keys) + 1))
        named[next(name for name in names if name not in named)] = mesh, key
    return named


def shape_path(name: str) -> str:
    """The data path, on the armature object, of the curve called `name`."""
    return f'["{bpy.utils.escape_identifier(_PREFIX + name)}"]'


def shape_at(path: str) -> str | None:
    """The reverse of `shape_path`; None for any other path."""
    found = _PATH.fullmatch(path)
    return bpy.utils.unescape_identifier(found[1]) if found else None


def set_shapes(armature: Object, values: Mapping[str, float]) -> None:
    """Give the armature a property for each of `values`, and none for any other shape key."""
    for key in [key for key in armature.keys() if key.startswith(_PREFIX)]:  # noqa: SIM118
        if key.removeprefix(_PREFIX) not in values:
            del armature[key]
    for name, value in values.items():
        armature[_PREFIX + name] = float(value)
    armature.update_tag()


def drive_shapes(mesh: Object, armature: Object, curves: Mapping[str, str]) -> None:
    """Make the mesh's shape keys follow `armature`, and nothing else. `curves` names the curve of each key."""
    keys = mesh.data.shape_keys
    if keys is None:
        return
    keys.animation_data_clear()
    for key, name in curves.items():
        if _PREFIX + name not in armature:
            armature[_PREFIX + name] = float(keys.key_blocks[key].value)
        drive(keys.key_blocks[key], "value", armature, shape_path(name))


def driven_shapes(mesh: Object) -> dict[str, str]:
    """What `drive_shapes` was given: the curve that each of the mesh's shape keys follows."""
    keys = mesh.data.shape_keys
    drivers = keys.animation_data.drivers if keys and keys.animation_data else ()
    paths = {curve.data_path: [v.targets[0].data_path for v in curve.driver.variables] for curve in drivers}
    read = {block.name: paths.get(block.path_from_id("value"), []) for block in (keys.key_blocks if drivers else ())}
    return {key: name for key, found in read.items() if len(found) == 1 and (name := shape_at(found[0])) is not None}
