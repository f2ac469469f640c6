"""The value that each channel of the animator's rig has where an action does not key it.

Blender has no such value: the channel keeps whatever it had last. That is the file's own default unless an action
left it there, so defaults are worked out once, while that can still be told, and are then remembered on the rig.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Action, FCurve, Object

from .. import compat
from ..bulk import column
from ..storage.properties import CLIP_PROPERTY, Number, Property
from ..transaction.backups import is_linked, is_set_aside

AT_REST = {
    "location": (0, 0, 0),
    "rotation_quaternion": (1, 0, 0, 0),
    "rotation_euler": (0, 0, 0),
    "rotation_axis_angle": (0, 0, 1, 0),
    "scale": (1, 1, 1),
}

Values = dict[str, tuple[float, ...]]
"""By data path."""

_SAME = 1e-4
_MOST_FRAMES_TRIED = 2000


class Defaults:
    """Those of a rig and of its meshes' shape keys. A shape key's path starts with its mesh's name and a slash."""

    def __init__(self, rig: Object, meshes: Iterable[Object]) -> None:
        self._rig = rig
        self._owners: dict[str, ID] = {"": rig} | {f"{mesh.data.name}/": mesh.data.shape_keys for mesh in meshes}
        actions = [action for action in bpy.data.actions if CLIP_PROPERTY not in action]
        now, curves = _posed(rig), _curves_by_path((action, compat.fcurves(action, rig)) for action in actions)
        for prefix, keys in list(self._owners.items())[1:]:
            now |= {prefix + path: value for path, value in _shaped(keys).items()}
            played = ((each, own) for each in actions for _, own in compat.shape_fcurves(each))
            curves |= {prefix + path: found for path, found in _curves_by_path(played).items()}
        remembered, was_keyed = _remembered(rig) or (None, ())
        self.keyed = {*curves, *was_keyed}
        """The paths that an action keys, or once did."""
        if remembered is None:
            remembered = {path: now[path] for path in now if not self._is_left_over(path, now[path], curves.get(path))}
        # A channel that is posed and keyed later goes back to rest, and not to that pose.
        self._kept = {path: value for path, value in remembered.items() if path in self.keyed or path in now}
        self._kept = {p: value for p, value in self._kept.items() if p in self.keyed or _is_same(value, now[p])}
        self.values: Values = {path: value for path, value in now.items() if path not in self.keyed} | self._kept
        """The defaults that are not the rest pose, a custom property's own default, or a shape key's zero."""

    def of(self, owner: ID) -> Values:
        """The default of every channel of the rig or of some shape keys that is keyed or not at rest."""
        prefix = next(prefix for prefix, known in self._owners.items() if known == owner)
        paths = (path.removeprefix(prefix) for path in {*self.keyed, *self.values} if path.startswith(prefix))
        found = {path: self.values.get(prefix + path) or _neutral(owner, path) for path in paths}
        return {path: value for path, value in found.items() if value is not None and _exists(owner, path)}

    def remember(self) -> None:
        _store(self._rig, self._kept, self.keyed)

    def _is_left_over(self, path: str, value: tuple[float, ...], keying: dict[Action, list[FCurve]] | None) -> bool:
        """Whether one of the actions that key `path` is playing, or has `value` on some frame."""
        playing = {action for owner in self._owners.values() for action in _playing(owner)}
        for action, curves in (keying or {}).items():
            start, end = action.frame_range
            frames = np.union1d(np.arange(np.floor(start), min(end, start + _MOST_FRAMES_TRIED)), [start, end])
            frames = np.union1d(frames, column(curves[0].keyframe_points, "co", 2)[:, 0])
            own = [(curve, value[curve.array_index]) for curve in curves if curve.array_index < len(value)]
            if action in playing or any(all(abs(c.evaluate(f) - v) < _SAME for c, v in own) for f in frames.tolist()):
                return True
        return False


def note_imported(rig: Object, meshes: Iterable[Object]) -> None:
    """Call between an importer's making of the nodes and of their animation, when the pose is the file's own."""
    values = _posed(rig)
    for mesh in meshes:
        values |= {f"{mesh.data.name}/{path}": value for path, value in _shaped(mesh.data.shape_keys).items()}
    if values:
        _store(rig, values, ())


@dataclass(frozen=True)
class _Remembered:
    values: dict[str, tuple[Number, ...]]
    keyed: tuple[str, ...]


_DEFAULT_POSE = Property("footfall_default_pose", _Remembered, "The default pose of '{}'")


def _store(rig: Object, values: Values, keyed: Iterable[str]) -> None:
    if not is_linked(rig):
        _DEFAULT_POSE.write(rig, _Remembered(dict(sorted(values.items())), tuple(sorted(keyed))))


def _remembered(rig: Object) -> tuple[Values, tuple[str, ...]] | None:
    return (dict(stored.values), stored.keyed) if (stored := _DEFAULT_POSE.read(rig)) else None


def _posed(rig: Object) -> Values:
    """The channels that are not at rest, but for those that a driver sets."""
    bones, found = rig.pose.bones if rig.pose else (), {}
    for name, rest in AT_REST.items() if bones else ():
        values = column(bones, name, len(rest))
        for at in np.flatnonzero(np.abs(values - rest).max(1) > _SAME).tolist():
            found[bones[at].path_from_id(name)] = tuple(values[at].tolist())
    for owner in (rig, *bones):
        head = "" if owner == rig else owner.path_from_id()
        paths = [f'{head}["{bpy.utils.escape_identifier(key)}"]' for key in owner.keys()]  # noqa: SIM118
        for path in (*paths, *(constraint.path_from_id("influence") for constraint in owner.constraints)):
            value = as_numbers(rig.path_resolve(path))
            if value is not None and not path.startswith('["footfall') and value != _neutral(rig, path):
                found[path] = value
    return _undriven(rig, found)


def _shaped(keys: ID) -> Values:
    found = {block.path_from_id("value"): (block.value,) for block in keys.key_blocks[1:] if block.value}
    return _undriven(keys, found | ({"eval_time": (keys.eval_time,)} if keys.eval_time else {}))


def _undriven(owner: ID, values: Values) -> Values:
    driven = {curve.data_path for curve in owner.animation_data.drivers} if owner.animation_data else set()
    return {path: value for path, value in values.items() if path not in driven and np.isfinite(value).all()}


def _neutral(owner: ID, path: str) -> tuple[float, ...] | None:
    """A channel's value at rest; None for one that has none, such as the object's own place."""
    name = path.rpartition(".")[2]
    if path.endswith('"]'):
        with suppress(ValueError, KeyError, TypeError):
            holder, key = owner_and_key(owner, path)
            return as_numbers(holder.id_properties_ui(key).as_dict().get("default"))
        return None
    if path.startswith("pose.bones") and name in AT_REST:
        return AT_REST[name]
    return {"influence": (1.0,), "value": (0.0,), "eval_time": (0.0,)}.get(name)


def as_numbers(value: Any) -> tuple[float, ...] | None:
    """A property's number or numbers; None if it holds anything else."""
    items = [value] if isinstance(value, int | float) else value
    is_listed = hasattr(items, "__len__") and not (isinstance(items, str | bytes | ID) or hasattr(items, "keys"))
    return tuple(map(float, items)) if is_listed and all(isinstance(item, int | float) for item in items) else None


def owner_and_key(block: ID, path: str) -> tuple[Any, str]:
    """What holds the property at `path`, custom or built in, and its key."""
    if path.endswith('"]'):
        head, _, key = path[:-2].rpartition('["')
        key = bpy.utils.unescape_identifier(key)
    else:
        head, _, key = path.rpartition(".")
    return (block.path_resolve(head) if head else block), key


def _exists(owner: ID, path: str) -> bool:
    try:
        owner.path_resolve(path)
    except ValueError:
        return False
    return True


def _is_same(one: tuple[float, ...], other: tuple[float, ...]) -> bool:
    return len(one) == len(other) and np.allclose(one, other, atol=_SAME)


def _playing(owner: ID) -> Iterator[Action]:
    if animation := owner.animation_data:
        yield animation.action
        yield from (strip.action for track in animation.nla_tracks if not track.mute for strip in track.strips)


def _curves_by_path(played: Iterable[tuple[Action, list[FCurve]]]) -> dict[str, dict[Action, list[FCurve]]]:
    found: dict[str, dict[Action, list[FCurve]]] = {}
    for action, curves in played:
        for curve in () if is_set_aside(action) else curves:
            found.setdefault(curve.data_path, {}).setdefault(action, []).append(curve)
    return found
