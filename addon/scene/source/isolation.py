"""Play a rig's actions one at a time, free of everything else in the scene, and leave no trace."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Action, Depsgraph, Key, Object, Scene

from ....runtime.arrays import Array
from .. import compat
from ..bulk import column
from ..clips.shape_curves import curve_names
from .default_pose import AT_REST, Defaults, Values, owner_and_key
from .source_clip import SourceClip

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
    """Evaluates one rig's poses and shape key values, without its meshes. Get one from `playing`."""

    def __init__(self, rig: Object, meshes: Sequence[Object], scene: Scene) -> None:
        self._rig, self._scene, self._names = rig, scene, curve_names(meshes)
        self._keys = list(dict.fromkeys(mesh.data.shape_keys for mesh in meshes))
        for at, keys in enumerate(self._keys):
            # This has Blender evaluate the keys' actions and drivers, and not their mesh.
            scene[f"shape keys {at}"] = keys

    def sample(self, action: Action | None, frames: Array, bones: list[int]) -> tuple[Array, Array]:
        """Pose matrices `[frame, bone, 4, 4]` of `pose.bones[bones]`, and the object's own `[frame, 4, 4]`."""
        return self.play(action and SourceClip(action, action.name, compat.fcurves(action, self._rig)), frames, bones)[
            :2
        ]

    def resting_shapes(self) -> dict[str, float]:
        """Each shape key's value with no action playing."""
        return {name: round(float(values[0]), 6) for name, values in self.play(None, np.zeros(1), [])[2].items()}

    def play(self, clip: SourceClip | None, frames: Array, bones: list[int]) -> tuple[Array, Array, dict[str, Array]]:
        """As `sample`, with each shape key's value `[frame]` by the name of its curve."""
        compat.assign_action(self._rig, clip.action if clip and clip.curves else None)
        shapes = {shape.keys: shape for shape in (*clip.shapes, *clip.underneath)} if clip else {}
        for keys in self._keys:
            compat.restore_action(keys, *(shapes[keys][1:3] if keys in shapes else (None, None)))
        # This makes Blender start again from the defaults, so nothing is left of the action before.
        for block in (self._rig, *self._keys):
            block.update_tag()
        every = np.empty((len(self._rig.pose.bones), 4, 4), np.float32)
        poses, bases = np.empty((len(frames), len(bones), 4, 4)), np.empty((len(frames), 4, 4))
        values = {keys: np.empty((len(frames), len(keys.key_blocks))) for keys in self._keys}
        for at, frame in enumerate(frames.tolist()):
            graph = evaluate(self._scene, frame)
            evaluated = self._rig.evaluated_get(graph)
            evaluated.pose.bones.foreach_get("matrix", every.ravel())
            poses[at], bases[at] = every[bones], evaluated.matrix_basis
            for keys, table in values.items():
                table[at] = _weights(keys.evaluated_get(graph))
        columns = {name: (mesh.data.shape_keys, key) for name, (mesh, key) in self._names.items()}
        named = {name: values[keys][:, keys.key_blocks.find(key)] for name, (keys, key) in columns.items()}
        return poses.swapaxes(-1, -2), bases, named


def _weights(keys: Key) -> Array:
    """`[key]` how much of each key's difference from the basis is showing."""
    blocks = keys.key_blocks
    is_on = ~column(blocks, "mute", 1, bool)[:, 0]
    if keys.use_relative:
        return column(blocks, "value", 1)[:, 0] * is_on
    times = [block.frame for block in blocks]
    return np.array([np.interp(keys.eval_time, times, own) for own in np.eye(len(blocks))])


@contextmanager
def playing(rig: Object, meshes: Sequence[Object] = ()) -> Iterator[Player]:
    """Plays `rig` and the shape keys of `meshes` with no NLA, even if hidden. The open scene is not stepped."""
    with silenced(rig, meshes), side_scene([rig]) as scene:
        yield Player(rig, meshes, scene)


@contextmanager
def silenced(rig: Object, meshes: Sequence[Object] = ()) -> Iterator[None]:
    """For a while, stop all that animates `rig` but its drivers and constraints, and give it its default pose.

    The shape keys of `meshes` get the same.
    """
    if rig.mode == "EDIT":
        rig.update_from_editmode()
    defaults = Defaults(rig, meshes)
    with ExitStack() as undo:
        undo.callback(_set_pose, rig, _get_pose(rig))
        undo.enter_context(changed(rig, "hide_viewport", False))
        undo.enter_context(changed(rig.data, "pose_position", "POSE"))
        rest_pose(rig)
        for owner in dict.fromkeys([rig, *(mesh.data.shape_keys for mesh in meshes)]):
            _silence(owner, defaults.of(owner), defaults.keyed, undo)
        yield


def _silence(owner: ID, defaults: Values, keyed: set[str], undo: ExitStack) -> None:
    # Bones' transforms are put back all at once.
    for path in {*keyed, *defaults}:
        if "." not in path or path.rpartition(".")[2] not in AT_REST:
            with suppress(ValueError):
                undo.callback(_set_property, owner, path, _copied(owner.path_resolve(path)))
    if owner.animation_data is None:
        owner.animation_data_create()
        undo.callback(owner.animation_data_clear)
    animation = owner.animation_data
    undo.enter_context(changed(animation, "use_tweak_mode", False))
    for name, value in _ACTION_ALONE.items():
        undo.enter_context(changed(animation, name, value))
    if compat.HAS_SLOTS:
        undo.callback(setattr, animation, "last_slot_identifier", animation.last_slot_identifier)
    undo.callback(compat.restore_action, owner, animation.action, compat.assigned_slot(owner))
    animation.action = None
    for path, numbers in defaults.items():
        now = _copied(owner.path_resolve(path))
        if isinstance(now, tuple) and len(now) == len(numbers):
            _set_property(owner, path, tuple(type(old)(new) for old, new in zip(now, numbers, strict=True)))
        elif isinstance(now, int | float):
            _set_property(owner, path, type(now)(numbers[0]))


@contextmanager
def pose_kept(rig: Object) -> Iterator[None]:
    """Keep what is posed and not yet keyed, which Blender would overwrite once its action has been assigned again."""
    pose = _get_pose(rig)
    yield
    bpy.context.view_layer.update()
    _set_pose(rig, pose)


def rest_pose(rig: Object) -> None:
    """Clear every bone's location, rotation and scale."""
    count = len(rig.pose.bones)
    _set_pose(rig, {name: np.tile(np.array(value, np.float32), count) for name, value in AT_REST.items()})


def _get_pose(rig: Object) -> dict[str, Array]:
    return {name: column(rig.pose.bones, name, len(value)).ravel() for name, value in AT_REST.items()}


def _set_pose(rig: Object, channels: dict[str, Array]) -> None:
    for name, values in channels.items():
        rig.pose.bones.foreach_set(name, values)
        # Bulk writes pass over whatever comes from a library, without a word.
        if rig.library or rig.override_library:
            for bone, value in zip(rig.pose.bones, values.reshape(len(rig.pose.bones), -1), strict=True):
                setattr(bone, name, value)
    rig.update_tag()


def _copied(value: Any) -> Any:
    return tuple(value) if hasattr(value, "__len__") and not isinstance(value, str) else value


def _set_property(block: ID, path: str, value: Any) -> None:
    if _copied(block.path_resolve(path)) == value:
        return
    owner, key = owner_and_key(block, path)
    if path.endswith('"]'):
        owner[key] = value
    else:
        setattr(owner, key, value)
