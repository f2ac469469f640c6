"""A temporary scene that holds what a file will hold, and nothing else, under the names it will have."""

import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

import bpy
import numpy as np
from bpy.types import ID, Action, FCurve, Object, Scene
from mathutils import Matrix

from ...runtime.arrays import Array
from ..scene import compat
from ..scene.armatures import object_mode
from ..scene.clips import write_clip
from ..scene.colliders import add_collider_mesh
from ..scene.curves import keys_of, set_linear_keys
from ..scene.game_rig import copy_game_rig
from ..scene.props import is_prop, track_of
from ..scene.transaction import scratch
from .contents import Contents
from .prepare import free_name
from .presets import PLAIN, Preset
from .tailoring import safe_name

_ADDED_TO_NAMES = re.compile(r"((_game|_export|(?<=^Terrain))(\.\d{3})?)+$")
_NUMBERS_A_BONE = 7
# The rounding of float32, in a quaternion or as a share of the skeleton's size.
_STILL = 1e-6
_TO_Y_UP = Matrix(((1, 0, 0, 0), (0, 0, 1, 0), (0, -1, 0, 0), (0, 0, 0, 1)))


@dataclass(frozen=True)
class Stage:
    scene: Scene
    rig: Object
    actions: tuple[Action, ...]
    preset: Preset
    """Whose axes and units it is in."""
    props: tuple[tuple[Object, Array], ...] = ()
    """Scenery that moves, with its `[frame, 4, 4]` track through the first clip, which each writer adds."""

    def stash_actions(self) -> None:
        """Give each action a track, which is how both exporters are told what belongs to the rig."""
        animation = self.rig.animation_data_create()
        for action in self.actions:
            track = animation.nla_tracks.new()
            # Nothing plays on the scene's own frame, so the pose that an FBX's nodes hold is the rest pose.
            strip = track.strips.new(action.name, 1, action)
            strip.extrapolation = "NOTHING"
            track.name = strip.name = action.name
            compat.assign_strip_slot(strip, self.rig)

    def thin_still_channels(self) -> None:
        """Keep only the first and last key where a bone does not turn, or does not shift, in a whole clip.

        That is over half of all keys, and the glTF exporter handles each on its own. The root keeps them all, and
        `glb.mend` puts the others back at its times.
        """
        reach = max(bone.head_local.length for bone in self.rig.data.bones)
        for action in self.actions:
            curves = compat.fcurves(action, self.rig)
            for first in range(_NUMBERS_A_BONE, len(curves), _NUMBERS_A_BONE):
                bone = curves[first : first + _NUMBERS_A_BONE]
                _thin(bone[:4], _STILL)
                _thin(bone[4:], _STILL * reach)

    def stop_skinning(self) -> None:
        """The FBX exporter plays the scene to read the bones, and would deform every mesh on every frame."""
        for mesh in self.rig.children:
            for modifier in mesh.modifiers:
                modifier.show_viewport = False

    def show_first_action(self) -> None:
        """Make the scene play something when it is opened."""
        if self.actions:
            action = self.actions[0]
            compat.assign_action(self.rig, action)
            self.scene.frame_end = round(action.frame_range[1]) - action.use_cyclic
        self.scene.view_layers[0].objects.active = self.rig


@contextmanager
def staged(contents: Contents, suffix: str) -> Iterator[Stage]:
    """The stage for a format, as the context's scene. Afterwards the open file is as it was, even after a failure."""
    preset = contents.preset if suffix == ".fbx" else PLAIN
    contents = _in_units(contents, preset.fbx_units)
    is_upright = suffix == ".glb" or preset.fbx_up == "Y"
    with compat.in_window(), object_mode(), ExitStack() as names, scratch(), _new_scene(contents.fps) as scene:
        rig = copy_game_rig(contents.rig, contents.anatomy, scene.collection, "export", is_upright, contents.bone_names)
        viewpoint = contents.twin or contents.rig.object
        scenery = [(obj.name, _frozen_copy(obj, viewpoint, scene)) for obj in contents.scenery]
        props = _tracks(contents, [copy for _, copy in scenery])
        objects = _object_names(contents, rig.object, scenery)
        title = objects[0][0]
        if contents.collider:
            # Unreal's convention: the prefix, the name of the mesh that it belongs to, and a number.
            skin = next((name for name, obj in objects if obj.parent), title)
            hull = free_name(f"UCX_{skin}_00", "mesh", [name for name, _ in objects])
            objects.append((hull, add_collider_mesh(contents.rig, scene)))
        _claim_names(names, "scenes", [(title, scene)])
        _claim_names(names, "objects", objects)
        _claim_names(names, "meshes", [(name, obj.data) for name, obj in objects[1:]])
        _claim_names(names, "armatures", [(title, rig.object.data)])
        with _entered(scene):
            actions = [(clip.name, write_clip(rig, clip)) for clip in contents.clips]
            _claim_names(names, "actions", actions)
            _store_in_file_space(scene, preset)
            yield Stage(scene, rig.object, tuple(action for _, action in actions), preset, props)


def _thin(curves: Sequence[FCurve], tolerance: float) -> None:
    """Drop all keys but the ends from linear curves with the same key times, if none of them changes."""
    if len(curves[0].keyframe_points) <= 2:
        return
    keys = np.array([keys_of(curve) for curve in curves])
    if np.abs(keys[..., 1] - keys[:, :1, 1]).max() <= tolerance:
        for curve, ends in zip(curves, keys[:, [0, -1]], strict=True):
            set_linear_keys(curve, ends.ravel())


def _in_units(contents: Contents, units: int) -> Contents:
    """The skeleton and clips with `units` to the metre."""
    if units == 1:
        return contents
    anatomy, factors = contents.anatomy, np.array([1, 1, 1, 1, units, units, units], np.float32)
    skeleton = replace(anatomy.skeleton, rest=anatomy.skeleton.rest * factors)
    soles = replace(anatomy.soles, points=anatomy.soles.points * units)
    clips = tuple(replace(clip, poses=clip.poses * factors) for clip in contents.clips)
    return replace(contents, anatomy=replace(anatomy, skeleton=skeleton, soles=soles), clips=clips)


def _store_in_file_space(scene: Scene, preset: Preset) -> None:
    """Put vertices and bones in an FBX's own axes and units. The objects turn back, which the exporter undoes."""
    if preset.fbx_up is None:
        return
    scene.unit_settings.system, scene.unit_settings.scale_length = "METRIC", 1 / preset.fbx_units
    turn = _TO_Y_UP if preset.fbx_up == "Y" else Matrix.Identity(4)
    for obj in scene.objects:
        if obj.type == "MESH":
            obj.data.transform(turn @ Matrix.Scale(preset.fbx_units, 4), shape_keys=True)
        elif preset.fbx_up == "Y":
            obj.data.transform(turn)
        if obj.parent is None:
            obj.matrix_basis = turn.transposed()
    bpy.context.view_layer.update()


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
    window = bpy.context.window
    shown, layer = window.scene, window.view_layer
    window.scene = scene
    try:
        with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
            bpy.context.view_layer.update()
            yield
    finally:
        window.scene, window.view_layer = shown, layer


def _frozen_copy(obj: Object, rig: Object, scene: Scene) -> Object:
    """The mesh as it looks now, placed as it is from the rig's point of view."""
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    copy = bpy.data.objects.new(obj.name, bpy.data.meshes.new_from_object(evaluated))
    if not is_prop(obj):
        copy.data.transform(rig.matrix_world.inverted_safe() @ obj.matrix_world)
    scene.collection.objects.link(copy)
    return copy


def _tracks(contents: Contents, copies: list[Object]) -> tuple[tuple[Object, Array], ...]:
    if not contents.clips:
        return ()
    seconds = np.arange(contents.clips[0].frames + 1) / contents.fps
    space = np.array(contents.rig.object.matrix_world.inverted_safe())
    pairs = zip(contents.scenery, copies, strict=True)
    return tuple((copy, space @ track_of(obj, seconds)) for obj, copy in pairs if is_prop(obj))


def _object_names(contents: Contents, rig: Object, scenery: list[tuple[str, Object]]) -> list[tuple[str, Object]]:
    """The animator's names, the rig's first. Engines find bones by name, so no object may share one's."""
    wanted = [(contents.rig.object.name, "rig", rig)]
    wanted += [(name, "mesh", obj) for name, obj in (*scenery, *((mesh.name, mesh) for mesh in rig.children))]
    taken, named, preset = list(contents.anatomy.skeleton.names), [], contents.preset
    for name, kind, obj in wanted:
        own = _ADDED_TO_NAMES.sub("", name) or name
        taken.append(free_name(safe_name(own, kind, preset.object_commands) if preset.name else own, kind, taken))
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
