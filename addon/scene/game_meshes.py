"""The meshes that a build binds to a game rig."""

import json
from collections.abc import Mapping

from bpy.types import Object

from .attachments import SKIN_PROPERTY
from .shape_curves import drive_shapes


def attach(mesh: Object, armature: Object, source: str, curves: Mapping[str, str]) -> None:
    """Bind an unlinked copy of the mesh called `source`. `curves` names the curve of each shape key."""
    mesh[SKIN_PROPERTY] = json.dumps({"version": 1, "source": source})
    mesh.parent = armature
    mesh.modifiers.new("Armature", "ARMATURE").object = armature
    drive_shapes(mesh, armature, curves)
    for collection in armature.users_collection:
        collection.objects.link(mesh)


def own_meshes(armature: Object) -> list[Object]:
    """Those that were attached, as against the animator's."""
    return [child for child in armature.children if SKIN_PROPERTY in child]


def source_name(mesh: Object) -> str:
    """The name of the animator's mesh that a mesh of a game rig stands for."""
    text = mesh.get(SKIN_PROPERTY)
    return str(json.loads(text)["source"] if isinstance(text, str) else mesh.name.removesuffix("_game"))
