"""Hiding and showing a rig with its meshes, such that those the animator had hidden stay hidden."""

import json
from collections.abc import Collection, Sequence
from contextlib import suppress

from bpy.types import Object

from ...runtime.errors import MALFORMED
from .stored import texts, versioned

HIDDEN_PROPERTY = "footfall_hidden_before"
"""On an armature while `hide_rig` has it hidden: the names of its parts that were hidden already."""
VERSION = 1


def hide_rig(armature: Object, parts: Sequence[Object]) -> None:
    armature[HIDDEN_PROPERTY] = json.dumps({"version": VERSION, "names": [obj.name for obj in parts if obj.hide_get()]})
    for obj in parts:
        obj.hide_set(True)


def show_rig(armature: Object, parts: Sequence[Object], left_out: Collection[str] = ()) -> None:
    """`left_out` names the meshes that stay hidden if the rig was hidden in some other way."""
    before = hidden_before(armature)
    armature.pop(HIDDEN_PROPERTY, None)
    for obj in parts:
        if obj.name not in (left_out if before is None else before):
            obj.hide_set(False)


def hidden_before(armature: Object) -> tuple[str, ...] | None:
    """The parts that were hidden before `hide_rig` hid the rest; None if it has not."""
    with suppress(*MALFORMED):
        return texts(versioned(armature[HIDDEN_PROPERTY], VERSION)["names"])
    return None
