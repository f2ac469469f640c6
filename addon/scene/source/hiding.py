"""Hiding and showing a rig with its meshes, such that those the animator had hidden stay hidden."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bpy.types import Object

from ..storage.properties import Property


@dataclass(frozen=True)
class _Hidden:
    """On an armature while `hide_rig` has it hidden: the names of its parts that were hidden already."""

    names: tuple[str, ...]


_HIDDEN = Property("footfall_hidden_before", _Hidden)


def hide_rig(armature: Object, parts: Sequence[Object]) -> None:
    _HIDDEN.write(armature, _Hidden(tuple(obj.name for obj in parts if obj.hide_get())))
    for obj in parts:
        obj.hide_set(True)


def show_rig(armature: Object, parts: Sequence[Object], left_out: Collection[str] = ()) -> None:
    """`left_out` names the meshes that stay hidden if the rig was hidden in some other way."""
    before = hidden_before(armature)
    _HIDDEN.write(armature, None)
    for obj in parts:
        if obj.name not in (left_out if before is None else before):
            obj.hide_set(False)


def hidden_before(armature: Object) -> tuple[str, ...] | None:
    """The parts that were hidden before `hide_rig` hid the rest; None if it has not."""
    return hidden.names if (hidden := _HIDDEN.read_if_sound(armature)) else None
