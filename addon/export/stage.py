"""A temporary scene that holds what a file will hold, and nothing else, under the names it will have."""

import re
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import bpy
from bpy.types import ID, Action, Object, Scene

from ..scene import compat
from ..scene.armatures import object_mode
from ..scene.clips import write_clip
from ..scene.game_rig import copy_game_rig
from ..scene.transaction import scratch
from .contents import Contents
from .prepare import free_name

_ADDED_TO_NAMES = re.compile(r"((_game|_export|(?<=^Terrain))(\.\d{3})?)+$")


@dataclass(frozen=True)
class Stage:
    scene: Scene
    rig: Object
    actions: tuple[Action, ...]

    def stash_actions(self) -> None:
        """Give each action a track, which is how both exporters are told what belongs to the rig."""
        animation = self.rig.animation_data_create()
        for action in self.actions:
            track = animation.nla_tracks.new()
            strip = track.strips.new(action.name, 0, action)
            track.name = strip.name = action.name
            compat.assign_strip_slot(strip, self.rig)

    def show_first_action(self) -> None:
        """Make the scene play something when it is opened."""
        if self.actions:
            action = self.actions[0]
            compat.assign_action(self.rig, action)
            self.scene.frame_end = round(action.frame_range[1]) - action.use_cyclic
        self.scene.view_layers[0].objects.active = self.rig


@contextmanager
def staged(contents: Contents, upright_root: bool) -> Iterator[Stage]:
    """The stage, as the context's scene. Afterwards the open file is as it was, even after a failure."""
    with object_mode(), ExitStack() as names, scratch(), _new_scene(contents.fps) as scene:
        rig = copy_game_rig(contents.rig, contents.anatomy, scene.collection, "export", upright_root)
        scenery = [(obj.name, _frozen_copy(obj, contents.rig.object, scene)) for obj in contents.scenery]
        objects = _object_names(contents, rig.object, scenery)
        title = objects[0][0]
        _claim_names(names, "scenes", [(title, scene)])
        _claim_names(names, "objects", objects)
        _claim_names(names, "meshes", [(name, obj.data) for name, obj in objects[1:]])
        _claim_names(names, "armatures", [(title, rig.object.data)])
        with _entered(scene):
            actions = [(clip.name, write_clip(rig, clip)) for clip in contents.clips]
            _claim_names(names, "actions", actions)
            yield Stage(scene, rig.object, tuple(action for _, action in actions))


@contextmanager
def _new_scene(fps: int) -> Iterator[Scene]:
    scene = bpy.data.scenes.new("export")
    try:
        scene.render.fps = fps
        scene.frame_start = scene.frame_current = 0
        yield scene
    finally:
        bpy.data.scenes.remove(scene)


@contextmanager
def _entered(scene: Scene) -> Iterator[None]:
    # The glTF exporter changes the window's scene itself, so overriding the context is not enough.
    window = bpy.context.window or bpy.context.window_manager.windows[0]
    shown, layer = window.scene, window.view_layer
    window.scene = scene
    try:
        with bpy.context.temp_override(window=window, scene=scene, view_layer=scene.view_layers[0]):
            bpy.context.view_layer.update()
            yield
    finally:
        window.scene, window.view_layer = shown, layer


def _frozen_copy(obj: Object, rig: Object, scene: Scene) -> Object:
    """The mesh as it looks now, placed as it is from the rig's point of view."""
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    copy = bpy.data.objects.new(obj.name, bpy.data.meshes.new_from_object(evaluated))
    copy.data.transform(rig.matrix_world.inverted_safe() @ obj.matrix_world)
    scene.collection.objects.link(copy)
    return copy


def _object_names(contents: Contents, rig: Object, scenery: list[tuple[str, Object]]) -> list[tuple[str, Object]]:
    """The animator's names, the rig's first. Engines find bones by name, so no object may share one's."""
    wanted = [(contents.rig.object.name, "rig", rig)]
    wanted += [(name, "mesh", obj) for name, obj in (*scenery, *((mesh.name, mesh) for mesh in rig.children))]
    taken, named = list(contents.anatomy.skeleton.names), []
    for name, kind, obj in wanted:
        taken.append(free_name(_ADDED_TO_NAMES.sub("", name) or name, kind, taken))
        named.append((taken[-1], obj))
    return named


def _claim_names(undo: ExitStack, kind: str, wanted: list[tuple[str, ID]]) -> None:
    """Give each block its name exactly. Whatever had that name gets it back when `undo` closes."""
    ours = {block for _, block in wanted}
    for block in ours:
        block.name = uuid.uuid4().hex
    for name, block in wanted:
        holder = getattr(bpy.data, kind).get((name, None))
        if holder is not None and holder not in ours and holder.override_library is None:
            undo.callback(setattr, holder, "name", name)
            holder.name = uuid.uuid4().hex
        block.name = name
