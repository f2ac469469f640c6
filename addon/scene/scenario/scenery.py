"""The scenery that Footfall lays, and may replace or delete, and telling it from the animator's copies of it."""

import bpy
from bpy.types import Object

from ....runtime.arrays import Array
from ..transaction.backups import keep_whole

_NAME_PROPERTY = "footfall_laid_as"


def is_as_laid(obj: Object) -> bool:
    """Whether it still has the name it was made with. A duplicated or renamed object is the animator's."""
    return not obj.library and obj.get(_NAME_PROPERTY, obj.name) == obj.name


def new_scenery(name: str, mark: str, value: bool | str) -> Object:
    """An empty mesh in the scene, with the custom property `mark` to find it by."""
    obj = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    obj[mark] = value
    obj[_NAME_PROPERTY] = obj.name
    bpy.context.scene.collection.objects.link(obj)
    return obj


def reshape(ground: Object, vertices: Array, faces: Array) -> None:
    keep_whole(ground.data)
    ground.data.clear_geometry()
    ground.data.from_pydata(vertices.tolist(), [], faces.tolist())
