"""Recording and restoring the state of the open file that is cheap to record.

That is which data there is and under what names, what is hidden and selected, the scene's frame and preview range, and
the action, pose and Footfall properties of each armature that has any.
"""

import uuid
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Object

from .. import compat
from ..bulk import column

# Users come before what they use, so that one pass frees everything.
_OWNED_KINDS = ("armatures", "meshes", "materials")
_FREE_KINDS = ("objects", "actions", "collections")
# Whatever opens one of these closes it too, unless Ctrl+C comes at that very moment.
_TEMPORARY_KINDS = ("scenes", "libraries")
_KINDS = (*_TEMPORARY_KINDS, *_FREE_KINDS, "node_groups", *_OWNED_KINDS)
_OUR_PROPERTIES = "footfall_"
_FRAMES = ("frame_current", "frame_preview_start", "frame_preview_end", "use_preview_range")
_CHANNELS = {"location": 3, "rotation_quaternion": 4, "rotation_euler": 3, "rotation_axis_angle": 4, "scale": 3}


class Snapshot:
    def __init__(self) -> None:
        self.names = {block.session_uid: block.name for block in _blocks(_KINDS)}
        self._trees = set(bpy.data.node_groups.keys())
        self._scene, self._layer = bpy.context.scene, bpy.context.view_layer
        # Apply pending animation first, so that it is not mistaken for a change made in the transaction.
        self._layer.update()
        self._properties = our_properties(self._scene)
        self._frames = {name: getattr(self._scene, name) for name in _FRAMES}
        objects = self._layer.objects
        # Other armatures are skipped, since a crowd is slow to record. Code that poses one restores it itself.
        rigs = (obj for obj in _armatures() if obj == objects.active or our_properties(obj))
        self._rigs = {obj.session_uid: _RigState(obj) for obj in rigs}
        self._selected = {obj.session_uid for obj in objects.selected if obj}
        self._hidden = {obj.session_uid: obj.hide_get() for obj in objects if obj}
        self._active = objects.active.session_uid if objects.active else None
        self._mode = objects.active.mode if objects.active else "OBJECT"

    def restore(self) -> None:
        self._remove_additions()
        self._restore_names()
        set_our_properties(self._scene, self._properties)
        set_values(self._scene, self._frames)
        self._layer.update()
        for obj in _armatures():
            if state := self._rigs.get(obj.session_uid):
                state.restore(obj)
            else:
                set_our_properties(obj, {})
        self._restore_selection()

    def _remove_additions(self) -> None:
        for kind in _TEMPORARY_KINDS:
            for block in self._added(kind):
                with compat.in_window():
                    getattr(bpy.data, kind).remove(block)
        # A node tree or a mesh may be the backup of one that was there.
        trees = [tree for tree in self._added("node_groups") if tree.name not in self._trees]
        bpy.data.batch_remove([*self._added(*_FREE_KINDS), *trees])
        for kind in _OWNED_KINDS:
            bpy.data.batch_remove([block for block in self._added(kind) if not block.users])

    def _added(self, *kinds: str) -> list[ID]:
        return [block for block in _blocks(kinds) if block.session_uid not in self.names]

    def _restore_names(self) -> None:
        renamed = [block for block in _blocks(_KINDS) if self.names.get(block.session_uid, block.name) != block.name]
        # In two steps, since one may have another's name.
        for block in renamed:
            block.name = uuid.uuid4().hex
        for block in renamed:
            block.name = self.names[block.session_uid]

    def _restore_selection(self) -> None:
        layer = self._layer
        layer.update()
        for obj in layer.objects:
            if obj.hide_get() != (is_hidden := self._hidden.get(obj.session_uid, obj.hide_get())):
                obj.hide_set(is_hidden)
            if obj.select_get() != (obj.session_uid in self._selected):
                obj.select_set(obj.session_uid in self._selected)
        layer.objects.active = active = next((obj for obj in layer.objects if obj.session_uid == self._active), None)
        if active and active.mode != self._mode and bpy.ops.object.mode_set.poll():
            bpy.ops.object.mode_set(mode=self._mode)


class _RigState:
    def __init__(self, obj: Object) -> None:
        animation = obj.animation_data
        self._properties = our_properties(obj)
        self._playing = animation and (animation.action, compat.assigned_slot(obj))
        self._place = {name: tuple(getattr(obj, name)) for name in _CHANNELS}
        self._pose = _pose(obj)

    def restore(self, obj: Object) -> None:
        set_our_properties(obj, self._properties)
        if animation := obj.animation_data:
            if self._playing is None:
                obj.animation_data_clear()
            elif self._playing != (animation.action, compat.assigned_slot(obj)):
                compat.restore_action(obj, *self._playing)
        set_values(obj, self._place)
        for name, now in _pose(obj).items():
            was = self._pose.get(name, now)
            for bone in np.flatnonzero((was != now).any(1)).tolist() if was.shape == now.shape else ():
                setattr(obj.pose.bones[bone], name, was[bone])


def our_properties(block: ID) -> dict[str, Any]:
    """Footfall's custom properties, as values that do not change with them."""
    return {key: _plain(value) for key, value in block.items() if key.startswith(_OUR_PROPERTIES)}


def set_our_properties(block: ID, wanted: dict[str, Any]) -> None:
    present = our_properties(block)
    for key in present.keys() - wanted.keys():
        del block[key]
    for key, value in wanted.items():
        if key not in present or present[key] != value:
            block[key] = value


def set_values(owner: Any, values: dict[str, Any]) -> None:
    """Write those that differ. Arrays are given as tuples."""
    # Twice, since Blender keeps each end of a range within the other's old value.
    for name, value in 2 * list(values.items()):
        now = getattr(owner, name)
        if (tuple(now) if isinstance(value, tuple) else now) != value:
            setattr(owner, name, value)


def _blocks(kinds: tuple[str, ...]) -> Iterator[ID]:
    return (block for kind in kinds for block in getattr(bpy.data, kind))


def _armatures() -> list[Object]:
    return [obj for obj in bpy.data.objects if obj.type == "ARMATURE"]


def _pose(obj: Object) -> dict[str, Any]:
    return {name: column(obj.pose.bones, name, width) for name, width in _CHANNELS.items()} if obj.pose else {}


def _plain(value: Any) -> Any:
    return value.to_dict() if hasattr(value, "to_dict") else value.to_list() if hasattr(value, "to_list") else value
