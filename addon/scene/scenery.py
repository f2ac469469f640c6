"""Telling the scenery that Footfall laid, and may replace or delete, from the animator's copies of it."""

from bpy.types import Object

_NAME_PROPERTY = "footfall_laid_as"


def mark_as_laid(obj: Object) -> None:
    obj[_NAME_PROPERTY] = obj.name


def is_as_laid(obj: Object) -> bool:
    """A duplicate inherits every mark, but has another name. Renaming the original makes it the animator's too."""
    return not obj.library and obj.get(_NAME_PROPERTY, obj.name) == obj.name
