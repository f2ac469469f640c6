"""Set Up is cancelled with Esc, and then left to finish. It runs inside Blender's real window."""

import bpy
import window

from footfall.addon.scene import transaction
from footfall.addon.ui import common

KINDS = ("objects", "armatures", "meshes", "actions", "collections", "scenes")


def contents():
    return {kind: sorted(getattr(bpy.data, kind).keys()) for kind in KINDS}, sorted(bpy.context.object.keys())


def journey():
    yield from window.open_sidebar()
    window.operate("footfall.add_sample", "EXEC_DEFAULT", True, animal="wolf")
    before = contents()

    assert window.operate("footfall.set_up", "INVOKE_DEFAULT", True) == {"RUNNING_MODAL"}
    while not bpy.data.actions:
        yield
    assert transaction.is_open()
    yield from window.tap("ESC")
    assert not transaction.is_open()
    assert contents() == before

    window.operate("footfall.set_up", "INVOKE_DEFAULT", True)
    yield from window.tap("DEL")
    while transaction.is_open():
        yield
    assert common.active_rig(bpy.context).source
    assert any(action.name.endswith("walk_stop") for action in bpy.data.actions)
    window.operate("ed.undo")
    yield from window.settle()
    assert contents() == before


window.perform(journey())
