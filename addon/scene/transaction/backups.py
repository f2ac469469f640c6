"""Changing and deleting data that is already in the file, in ways that a `transaction` can take back.

What is kept for a failure is *set aside*: still in the file, but under another name and without Footfall's properties.
"""

import uuid
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import Any

import bpy
from bpy.types import ID, Action, Armature, FCurve, Mesh, NodeTree, Object

from .. import compat
from ..bulk import column
from . import is_open, is_protected, on_failure, on_success
from .readings import reading_of, readings
from .snapshot import our_properties, set_our_properties, set_values

_ASIDE_PROPERTY = "footfall_set_aside"
_ACTION_SETTINGS = ("use_fake_user", "use_frame_range", "frame_start", "frame_end", "use_cyclic")
_KEY_COLUMNS = {
    **dict.fromkeys(("interpolation", "easing", "type", "handle_left_type", "handle_right_type"), (1, "i")),
    **dict.fromkeys(("select_control_point", "select_left_handle", "select_right_handle"), (1, "?")),
    **dict.fromkeys(("back", "amplitude", "period"), (1, "f")),
    **dict.fromkeys(("co", "handle_left", "handle_right"), (2, "f")),
}


def is_set_aside(block: ID) -> bool:
    """Whether it is a backup, or is waiting to be deleted. Either way it is to be passed over."""
    return _ASIDE_PROPERTY in block


def is_linked(block: ID) -> bool:
    """Whether it comes from a library, overridden or not. What is added to an override is not reliably saved."""
    return bool(block.library or block.override_library)


def assign(owner: Any, name: str, value: Any) -> None:
    """Set a built-in property, and restore it on failure."""
    before = getattr(owner, name)
    on_failure(partial(setattr, owner, name, before.copy() if hasattr(before, "freeze") else before))
    setattr(owner, name, value)


def discard(blocks: Iterable[ID]) -> None:
    """Delete data. Its names are free at once."""
    blocks = list(blocks)
    protected = [block for block in blocks if is_protected(block)]
    bpy.data.batch_remove([block for block in blocks if block not in protected])
    for block in protected:
        on_failure(partial(set_our_properties, block, our_properties(block)))
        on_failure(partial(setattr, block, "use_fake_user", block.use_fake_user))
        _set_aside(block)
    if protected:
        on_success(partial(bpy.data.batch_remove, protected))


def discard_objects(objects: Sequence[Object]) -> None:
    """Delete objects, and their data if nothing else uses it."""
    discard([*objects, *used_only_by(obj.data for obj in objects)])


def used_only_by(uses: Iterable[ID | None]) -> list[ID]:
    """The blocks that have no users but `uses`, which names one once for each use."""
    return [block for block, count in Counter(uses).items() if block and block.users <= count and not block.library]


def replace_data(obj: Object, data: Armature) -> None:
    """Give `obj` other bones. Unless another object shares the old ones, they go and leave `data` their name."""
    old, name = obj.data, obj.data.name
    if is_protected(obj) and obj.pose:
        # Blender forgets the settings of the bones that `data` lacks.
        kept = {
            bone.name: (plain_settings(bone), [(each.type, plain_settings(each)) for each in bone.constraints])
            for bone in obj.pose.bones
        }
        on_failure(partial(_restore_pose_bones, obj, kept))
    is_own = bool(used_only_by([old]))
    assign(obj, "data", data)
    if is_own:
        discard([old])
        data.name = name


def keep_whole(block: Mesh | NodeTree) -> None:
    """Call before changing it in any way. After a failure, a backup replaces it and takes its name."""
    if is_protected(block):
        among = bpy.data.meshes if isinstance(block, Mesh) else bpy.data.node_groups
        backup = _backup(block)
        on_failure(partial(_reinstate, among, backup, block.name, block.use_fake_user, our_properties(block)))


def keep_action(action: Action, player: Object | None = None) -> None:
    """Call before changing its settings, markers or properties, or the curves that it plays on `player`."""
    if player:
        readings().pop(action.session_uid, None)
    if not is_protected(action):
        return
    markers = [(marker.name, marker.frame) for marker in action.pose_markers]
    settings = {name: getattr(action, name) for name in _ACTION_SETTINGS}
    on_failure(partial(_restore_settings, action, settings, markers, our_properties(action)))
    if player:
        # Copying takes a fraction of a millisecond, and reading the keys as long as writing them.
        on_failure(partial(_restore_curves, action, _backup(action), player))


def copy_of_template(owner: ID, question: Hashable, make: Callable[[], Action]) -> Action:
    """What `make` gives, with no name yet. Within a transaction it is made once for each `owner` and `question`."""
    if not is_open():
        return make()
    uid, what = owner.session_uid, f"template {hash(question)}"

    def template() -> Action:
        _set_aside(made := make())
        on_success(partial(bpy.data.batch_remove, [made]))
        on_success(lambda: readings().get(uid, {}).pop(what, None))
        return made

    copy = reading_of(uid, what, question, template).copy()
    del copy[_ASIDE_PROPERTY]
    return copy


def _backup(block: ID) -> ID:
    backup = block.copy()
    _set_aside(backup)
    on_success(partial(bpy.data.batch_remove, [backup]))
    return backup


def _set_aside(block: ID) -> None:
    set_our_properties(block, {_ASIDE_PROPERTY: True})
    block.name, block.use_fake_user = f".{uuid.uuid4().hex}", False


def _reinstate(among: Any, backup: ID, name: str, is_kept: bool, properties: dict[str, Any]) -> None:
    if (spoilt := among.get((name, None))) not in (None, backup):
        spoilt.user_remap(backup)
        among.remove(spoilt)
    set_our_properties(backup, properties)
    backup.name, backup.use_fake_user = name, is_kept


def _restore_settings(
    action: Action, settings: dict[str, Any], markers: list[tuple[str, int]], properties: dict[str, Any]
) -> None:
    set_values(action, settings)
    set_our_properties(action, properties)
    for marker in list(action.pose_markers):
        action.pose_markers.remove(marker)
    for name, frame in markers:
        action.pose_markers.new(name).frame = frame


def _restore_curves(action: Action, backup: Action, player: Object) -> None:
    """In place, since a script may hold on to the action."""
    kept = compat.fcurves(backup, player)
    channels = [(curve.data_path, curve.array_index, curve.group.name if curve.group else "") for curve in kept]
    compat.clear_fcurves(action, player)
    for curve, old in zip(compat.new_fcurves(action, player, channels), kept, strict=True):
        if old.group:
            set_values(curve.group, plain_settings(old.group))
        elif curve.group:
            curve.group = None
        _copy_curve(old, curve)
    action.update_tag()


def _copy_curve(old: FCurve, curve: FCurve) -> None:
    set_values(curve, plain_settings(old))
    for modifier in old.modifiers:
        copy = curve.modifiers.new(modifier.type)
        set_values(copy, plain_settings(modifier))
        for point in getattr(modifier, "control_points", ()):
            set_values(copy.control_points.add(point.frame), plain_settings(point))
    curve.keyframe_points.add(len(old.keyframe_points))
    for name, (width, kind) in _KEY_COLUMNS.items():
        curve.keyframe_points.foreach_set(name, column(old.keyframe_points, name, width, kind).ravel())


def _restore_pose_bones(obj: Object, kept: dict[str, Any]) -> None:
    bpy.context.view_layer.update()
    for bone in obj.pose.bones:
        settings, constraints = kept.get(bone.name, ({}, []))
        set_values(bone, settings)
        for kind, values in constraints[len(bone.constraints) :]:
            set_values(bone.constraints.new(kind), values)


def plain_settings(struct: Any) -> dict[str, Any]:
    """The struct's writable values and ID pointers. Matrices are left out, since they follow from the rest."""
    found = {}
    for item in struct.bl_rna.properties:
        if item.is_readonly or item.type == "COLLECTION" or item.subtype == "MATRIX":
            continue
        value = getattr(struct, item.identifier)
        if item.type != "POINTER" or value is None or isinstance(value, ID):
            found[item.identifier] = tuple(value) if getattr(item, "is_array", False) else value
    return found
