"""Taking back what a block added to the open file.

Changes to data that was there before are not taken back, so jobs compute first and overwrite last.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
from bpy.types import ID

from .rig_record import RIG_PROPERTY

# Users come before what they use, so that one pass frees everything.
_OWNED_KINDS = ("armatures", "meshes", "materials")
_KINDS = ("objects", "actions", "collections", *_OWNED_KINDS)
_OUR_PROPERTIES = "footfall_"


@contextmanager
def transaction() -> Iterator[None]:
    """Take back what the block added if it fails. Also works as a decorator."""
    before = _Snapshot()
    try:
        yield
    except BaseException:
        before.restore()
        raise


@contextmanager
def scratch() -> Iterator[None]:
    """Take back what the block added, whatever happens."""
    before = _Snapshot()
    try:
        yield
    finally:
        before.restore()


class _Snapshot:
    def __init__(self) -> None:
        self.known = {block.session_uid for kind in _KINDS for block in getattr(bpy.data, kind)}
        self.settings = {block.session_uid: _settings(block) for block in _setting_holders()}
        objects = bpy.context.view_layer.objects
        self.selected = {obj.session_uid for obj in objects.selected if obj}
        self.active = objects.active.session_uid if objects.active else None

    def restore(self) -> None:
        # A rebuilt game rig's new meshes have taken the place of its old ones.
        objects = [obj for obj in self._added("objects") if not self._is_old_game_rig(obj.parent)]
        bpy.data.batch_remove([*objects, *self._added("actions"), *self._added("collections")])
        for kind in _OWNED_KINDS:
            bpy.data.batch_remove([block for block in self._added(kind) if not block.users])
        for block in _setting_holders():
            was = self.settings.get(block.session_uid, {})
            if (now := _settings(block)) != was:
                for key in now:
                    del block[key]
                for key, value in was.items():
                    block[key] = value
        self._restore_selection()

    def _added(self, kind: str) -> list[ID]:
        return [block for block in getattr(bpy.data, kind) if block.session_uid not in self.known]

    def _is_old_game_rig(self, obj: ID | None) -> bool:
        return obj is not None and obj.session_uid in self.known and RIG_PROPERTY in obj

    def _restore_selection(self) -> None:
        layer = bpy.context.view_layer
        layer.update()
        for obj in layer.objects:
            if obj.select_get() != (obj.session_uid in self.selected):
                obj.select_set(obj.session_uid in self.selected)
        layer.objects.active = next((obj for obj in layer.objects if obj.session_uid == self.active), None)


def _setting_holders() -> list[ID]:
    return [bpy.context.scene, *(obj for obj in bpy.data.objects if obj.type == "ARMATURE")]


def _settings(block: ID) -> dict[str, str]:
    """Footfall's text properties. A game rig's record is left out, since it must match its bones."""
    ours = ((key, value) for key, value in block.items() if key.startswith(_OUR_PROPERTIES))
    return {key: value for key, value in ours if key != RIG_PROPERTY and isinstance(value, str)}
