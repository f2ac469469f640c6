"""Every difference between Blender 4.2 and 5.3 that Footfall meets."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import bpy

HAS_SLOTS = bpy.app.version >= (4, 4, 0)
"""Whether an action keeps its curves in slots, one for each thing it animates."""
_POSE_BONES_SELECT = bpy.app.version >= (5, 0, 0)
_CONTEXT_KEEPS_SCENE = bpy.app.version < (4, 5, 0)

MAX_NAME_BYTES = 63
"""The longest name that every version keeps whole."""


def _channelbags(action: bpy.types.Action) -> list[Any]:
    return [bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags]


def _bag_for(action: bpy.types.Action, obj: bpy.types.Object | None) -> Any:
    """The curves of the slot that suits `obj` best, or None if the action has none for an object."""
    bags = [bag for bag in _channelbags(action) if bag.slot.target_id_type in {"OBJECT", "UNSPECIFIED"}]
    if len(bags) < 2 or obj is None:
        return max(bags, key=lambda bag: len(bag.fcurves), default=None)
    animation = obj.animation_data
    in_use = set()
    if animation:
        players = [animation, *(strip for track in animation.nla_tracks for strip in track.strips)]
        in_use = {player.action_slot_handle for player in players if player.action == action}
    bones = {bone.path_from_id() for bone in obj.pose.bones} if obj.pose else set()

    def suitability(bag: Any) -> tuple[bool, bool, bool, int]:
        moved = len(bones & {curve.data_path.rpartition(".")[0] for curve in bag.fcurves})
        return len(bag.fcurves) > 0, bag.slot_handle in in_use, bag.slot.name_display == obj.name, moved

    return max(bags, key=suitability)


def slot_for(action: bpy.types.Action, obj: bpy.types.Object) -> Any:
    """The slot of `action` that plays on `obj`; None before 4.4, or if there is none."""
    bag = _bag_for(action, obj) if HAS_SLOTS else None
    return bag.slot if bag else None


def assigned_slot(obj: bpy.types.ID) -> Any:
    """The slot that `obj` plays now, to hand back to `assign_action`; None before 4.4."""
    return obj.animation_data.action_slot if HAS_SLOTS and obj.animation_data else None


def assign_action(obj: bpy.types.Object, action: bpy.types.Action | None, slot: Any = None) -> None:
    """Make `action` the one that `obj` plays. Blender alone may leave it without a slot, and so frozen."""
    if action is None:
        if obj.animation_data:
            obj.animation_data.action = None
        return
    slot = slot or slot_for(action, obj)
    animation = obj.animation_data or obj.animation_data_create()
    animation.action = action
    if slot:
        animation.action_slot = slot


def assign_strip_slot(strip: bpy.types.NlaStrip, obj: bpy.types.Object) -> None:
    """Make a new NLA strip of `obj` really play its action."""
    if slot := slot_for(strip.action, obj):
        strip.action_slot = slot


def fcurves(action: bpy.types.Action, obj: bpy.types.Object | None = None) -> list[bpy.types.FCurve]:
    """The curves that `action` plays on `obj`; without `obj`, those of its fullest object slot."""
    if not HAS_SLOTS:
        # An action that has never been assigned has no kind, which 4.2 and 4.3 spell differently.
        return list(action.fcurves) if action.id_root in {"OBJECT", "UNSPECIFIED", ""} else []
    bag = _bag_for(action, obj)
    return list(bag.fcurves) if bag else []


def shape_fcurves(action: bpy.types.Action) -> list[tuple[Any, list[bpy.types.FCurve]]]:
    """Each slot of `action` that is for shape keys, with its curves. Before 4.4 the slot is None."""
    groups = [(bag.slot, bag.fcurves) for bag in _channelbags(action)] if HAS_SLOTS else [(None, action.fcurves)]
    paths = ("key_blocks", "eval_time")
    return [(slot, list(own)) for slot, own in groups if own and own[0].data_path.startswith(paths)]


def playing_fcurves(owner: bpy.types.ID) -> list[bpy.types.FCurve]:
    """The curves of the action that is assigned to any kind of data, such as a scene."""
    animation = owner.animation_data
    if not (animation and animation.action):
        return []
    if not HAS_SLOTS:
        return list(animation.action.fcurves)
    bags = (bag for bag in _channelbags(animation.action) if bag.slot_handle == animation.action_slot_handle)
    return [curve for bag in bags for curve in bag.fcurves]


def new_fcurves(
    action: bpy.types.Action, obj: bpy.types.Object, channels: Iterable[tuple[str, int, str]]
) -> list[bpy.types.FCurve]:
    """Add an empty curve for each `(data path, array index, group name)`, to be played on `obj`."""
    if not HAS_SLOTS:
        action.id_root = "OBJECT"
        return [action.fcurves.new(path, index=index, action_group=group) for path, index, group in channels]
    bag = _bag_for(action, obj)
    if bag is None:
        layer = action.layers[0] if action.layers else action.layers.new("Layer")
        strip = layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")
        bag = strip.channelbag(action.slots.new(id_type="OBJECT", name=obj.name), ensure=True)
    groups = {group.name: group for group in bag.groups}
    curves = []
    for path, index, group in channels:
        if group not in groups:
            groups[group] = bag.groups.new(group)
        curves.append(bag.fcurves.new(path, index=index))
        curves[-1].group = groups[group]
    return curves


def clear_fcurves(action: bpy.types.Action, obj: bpy.types.Object | None = None) -> None:
    """Remove the curves that `fcurves` lists, and their groups. The slot stays, so its users keep playing."""
    owner = _bag_for(action, obj) if HAS_SLOTS else action
    if owner is not None:
        owner.fcurves.clear()
        for group in list(owner.groups):
            owner.groups.remove(group)


def remove_fcurves(action: bpy.types.Action, obj: bpy.types.Object, curves: Iterable[bpy.types.FCurve]) -> None:
    """Remove some of the curves that `fcurves` lists."""
    for curve in curves:
        (_bag_for(action, obj) if HAS_SLOTS else action).fcurves.remove(curve)


def is_bone_selected(bone: bpy.types.PoseBone) -> bool:
    return bool((bone if _POSE_BONES_SELECT else bone.bone).select)


def select_bone(bone: bpy.types.PoseBone, selected: bool = True) -> None:
    (bone if _POSE_BONES_SELECT else bone.bone).select = selected


def set_output_format(image_settings: bpy.types.ImageFormatSettings, file_format: str) -> None:
    """Make renders go to a video file (`FFMPEG`) or to still images of `file_format`."""
    if hasattr(image_settings, "media_type"):
        image_settings.media_type = "VIDEO" if file_format == "FFMPEG" else "IMAGE"
    image_settings.file_format = file_format


def call_operator(operator: Any, **keywords: Any) -> set[str]:
    """Call a `bpy.ops` operator without the keywords that this version lacks."""
    known = set(operator.get_rna_type().properties.keys())
    return set(operator(**{key: value for key, value in keywords.items() if key in known}))


@contextmanager
def in_window() -> Iterator[None]:
    """A context with a window, in which scenes can safely be shown and removed.

    There is no window under `blender FILE -c` or after the file is replaced. Without one there is no active object,
    and removing a scene crashes.
    """
    windows = bpy.context.window_manager.windows
    _disown_context()
    try:
        with nullcontext() if bpy.context.window or not windows else bpy.context.temp_override(window=windows[0]):
            yield
    finally:
        _disown_context()


def _disown_context() -> None:
    """Make `bpy.context` forget a scene that may have been freed.

    In older versions, reading its `layer_collection` or `tool_settings`, as Rigify does, makes the scene its owner for
    good. Setting a property of `bpy.context.window` then tags that owner, and so writes to freed memory once the scene
    is gone. Reading again with no scene leaves no owner.
    """
    if _CONTEXT_KEEPS_SCENE:
        with bpy.context.temp_override(scene=None):
            _ = bpy.context.tool_settings


def restore_action(obj: bpy.types.ID, action: bpy.types.Action | None, slot: Any) -> None:
    """Put back an action and its `assigned_slot` exactly, even if that was no slot."""
    obj.animation_data.action = action
    if HAS_SLOTS and action is not None:
        obj.animation_data.action_slot = slot
