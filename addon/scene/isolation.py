"""Play a rig's actions one at a time, free of everything else in the scene, and leave no trace."""

import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Depsgraph, Object, Scene

from ...runtime.arrays import Array
from . import compat

_AT_REST = {
    "location": (0, 0, 0),
    "rotation_quaternion": (1, 0, 0, 0),
    "rotation_euler": (0, 0, 0),
    "scale": (1, 1, 1),
}
_NO_TURN = (0, 0, 1, 0)
_POSE_CHANNELS = {*_AT_REST, "rotation_axis_angle"}
_ACTION_ALONE = {
    "use_nla": False,
    "action_influence": 1.0,
    "action_blend_type": "REPLACE",
    "action_extrapolation": "HOLD",
}


@contextmanager
def side_scene(objects: Iterable[Object]) -> Iterator[Scene]:
    """A passing scene of `objects` alone. Blender evaluates there only them and what they depend on."""
    scene = bpy.data.scenes.new("Footfall")
    try:
        scene.render.fps, scene.render.fps_base = bpy.context.scene.render.fps, bpy.context.scene.render.fps_base
        scene.frame_current = bpy.context.scene.frame_current
        for obj in objects:
            scene.collection.objects.link(obj)
        yield scene
    finally:
        with compat.in_window():
            bpy.data.scenes.remove(scene)


def evaluate(scene: Scene, frame: float | None = None) -> Depsgraph:
    """Bring a `side_scene` up to date at `frame`. Nothing is written back to the objects themselves."""
    frame = scene.frame_current if frame is None else frame
    scene.frame_set(math.floor(frame), subframe=frame % 1)
    return scene.view_layers[0].depsgraph


@contextmanager
def changed(owner: Any, name: str, value: Any) -> Iterator[None]:
    """Give a property another value for a while."""
    before = getattr(owner, name)
    if before != value:
        setattr(owner, name, value)
    try:
        yield
    finally:
        if getattr(owner, name) != before:
            setattr(owner, name, before)


class Player:
    """Evaluates one rig's poses, without its meshes. Get one from `playing`."""

    def __init__(self, rig: Object, scene: Scene) -> None:
        self._rig, self._scene = rig, scene

    def sample(self, action: Action, frames: Array, bones: list[int]) -> tuple[Array, Array]:
        """Pose matrices `[frame, bone, 4, 4]` of `pose.bones[bones]`, and the object's own `[frame, 4, 4]`."""
        compat.assign_action(self._rig, action)
        # This makes Blender start again from the unposed rig, so nothing is left of the action before.
        self._rig.update_tag()
        every = np.empty((len(self._rig.pose.bones), 4, 4), np.float32)
        poses, bases = np.empty((len(frames), len(bones), 4, 4)), np.empty((len(frames), 4, 4))
        for at, frame in enumerate(frames.tolist()):
            evaluated = self._rig.evaluated_get(evaluate(self._scene, frame))
            evaluated.pose.bones.foreach_get("matrix", every.ravel())
            poses[at], bases[at] = every[bones], evaluated.matrix_basis
        return poses.swapaxes(-1, -2), bases


@contextmanager
def playing(rig: Object) -> Iterator[Player]:
    """Plays `rig` with no NLA, even if it is hidden. The open scene is neither stepped nor evaluated."""
    with silenced(rig), side_scene([rig]) as scene:
        yield Player(rig, scene)


@contextmanager
def silenced(rig: Object) -> Iterator[None]:
    """Stop all that animates `rig` but its drivers and constraints, and put it at rest, for a while."""
    if rig.mode == "EDIT":
        rig.update_from_editmode()
    with ExitStack() as undo:
        undo.callback(_set_pose, rig, _get_pose(rig))
        for path in _keyed_properties(rig):
            with suppress(ValueError):
                undo.callback(_set_property, rig, path, _copied(rig.path_resolve(path)))
        undo.enter_context(changed(rig, "hide_viewport", False))
        undo.enter_context(changed(rig.data, "pose_position", "POSE"))
        if rig.animation_data is None:
            rig.animation_data_create()
            undo.callback(rig.animation_data_clear)
        animation = rig.animation_data
        undo.enter_context(changed(animation, "use_tweak_mode", False))
        for name, value in _ACTION_ALONE.items():
            undo.enter_context(changed(animation, name, value))
        undo.callback(compat.restore_action, rig, animation.action, compat.assigned_slot(rig))
        if animation.action:
            _reset_switches(rig, animation.action)
        animation.action = None
        rest_pose(rig)
        yield


def rest_pose(rig: Object) -> None:
    """Clear every bone's location, rotation and scale."""
    count = len(rig.pose.bones)
    channels = {name: np.tile(np.array(value, np.float32), count) for name, value in _AT_REST.items()}
    _set_pose(rig, channels | {"rotation_axis_angle": np.tile(np.array(_NO_TURN, np.float32), count)})


def _get_pose(rig: Object) -> dict[str, Array]:
    sizes = {name: len(value) for name, value in _AT_REST.items()} | {"rotation_axis_angle": len(_NO_TURN)}
    channels = {name: np.empty(size * len(rig.pose.bones), np.float32) for name, size in sizes.items()}
    for name, values in channels.items():
        rig.pose.bones.foreach_get(name, values)
    return channels


def _set_pose(rig: Object, channels: dict[str, Array]) -> None:
    for name, values in channels.items():
        rig.pose.bones.foreach_set(name, values)
        # Bulk writes pass over whatever comes from a library, without a word.
        if rig.library or rig.override_library:
            for bone, value in zip(rig.pose.bones, values.reshape(len(rig.pose.bones), -1), strict=True):
                setattr(bone, name, value)
    rig.update_tag()


def _keyed_properties(rig: Object) -> set[str]:
    """The paths that any action could write to on `rig`, apart from its bones' transforms."""
    paths = {curve.data_path for action in bpy.data.actions for curve in compat.fcurves(action, rig)}
    return {path for path in paths if "." not in path or path.rpartition(".")[2] not in _POSE_CHANNELS}


def _copied(value: Any) -> Any:
    return tuple(value) if hasattr(value, "__len__") and not isinstance(value, str) else value


def owner_and_key(rig: Object, path: str) -> tuple[Any, str]:
    """What holds the property at `path`, custom or built in, and its key."""
    if path.endswith('"]'):
        head, _, key = path[:-2].rpartition('["')
        key = bpy.utils.unescape_identifier(key)
    else:
        head, _, key = path.rpartition(".")
    return (rig.path_resolve(head) if head else rig), key


def _set_property(rig: Object, path: str, value: Any) -> None:
    if _copied(rig.path_resolve(path)) == value:
        return
    owner, key = owner_and_key(rig, path)
    if path.endswith('"]'):
        owner[key] = value
    else:
        setattr(owner, key, value)


def _reset_switches(rig: Object, action: Action) -> None:
    """Put the custom properties that `action` has left its values in, such as IK switches, to their defaults."""
    for path in {curve.data_path for curve in compat.fcurves(action, rig) if curve.data_path.endswith('"]')}:
        with suppress(ValueError, KeyError, TypeError):
            owner, key = owner_and_key(rig, path)
            _set_property(rig, path, _copied(owner.id_properties_ui(key).as_dict()["default"]))
