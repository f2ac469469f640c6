"""A temporary scene that holds what a file will hold, and nothing else, under the names it will have."""

import re
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

import bpy
import numpy as np
from bpy.types import ID, Action, Image, Material, NodeTree, Object, Scene
from mathutils import Matrix

from ...runtime import Anatomy, Clip
from ...runtime.arrays import Array
from ...runtime.scaling import floored
from ..scene import compat
from ..scene.clips.actions import write_clip
from ..scene.clips.shape_curves import driven_shapes
from ..scene.rig.armatures import object_mode
from ..scene.rig.building import GameRig, copy_game_rig
from ..scene.rig.meshes import source_name
from ..scene.scenario.props import decomposed, is_prop, track_of
from ..scene.transaction import scratch
from .adapting import safe_name
from .animation import SCALE, TO_Y_UP, Animation, animation_of, to_matrices
from .contents import Contents
from .engines.presets import PLAIN, Preset
from .names import free_name
from .packing import drop_paths, pack_materials
from .source_copy import copy_source, disconnect_bones, file_unit

_SPECK = 0.02
_ADDED_TO_NAMES = re.compile(r"((_game|_export|(?<=^Terrain))(\.\d{3})?)+$")


@dataclass(frozen=True)
class ExportScene:
    scene: Scene
    rig: Object
    preset: Preset
    """Whose axes and units the file is in."""
    animation: Animation
    """Nothing in the scene moves. Each writer adds this."""
    actions: tuple[Action, ...]
    """For a .blend: one for each take, with the clip's range, markers and metadata."""
    is_source: bool
    """Whether `rig` is a copy of the animator's own armature."""
    collider: tuple[Object, ...]
    """The hull, and for an FBX the static mesh that it belongs to. Only a .blend shows them in its scene."""
    stamp: str | None
    """For a .glb to carry, so that it changes whenever what goes with it does."""


@contextmanager
def export_scene(contents: Contents, suffix: str, stamp: str | None) -> Iterator[ExportScene]:
    """Build the scene for a format and make it the context's. The open file is restored, even after a failure."""
    preset, unit = contents.preset if suffix == ".fbx" else PLAIN, file_unit(suffix)
    with compat.in_window(), object_mode(), ExitStack() as names, scratch(), ExitStack() as passing:
        scene = passing.enter_context(_new_scene(contents.fps))
        if contents.source:
            preset = replace(preset, fbx_top_node=None)
            objects = copy_source(contents.rig, contents.source_parts, scene.collection)
            objects = _as_no_commands(contents, objects) if contents.preset.object_commands else objects
        else:
            objects = _copied_game_rig(contents, scene, preset, is_upright=suffix == ".glb" or preset.fbx_up == "Y")
        title, rig = objects[0]
        props = _add_scenery(contents, scene, objects)
        collider = _add_collider(contents, scene, objects, suffix) if contents.has_collider_mesh else ()
        if suffix == ".blend" or (suffix == ".fbx" and any(image.library for image in bpy.data.images)):
            copies = pack_materials(scene.objects, passing, pack=suffix == ".blend")
            drop_paths([*copies.values(), *scene.objects, *(obj.data for obj in scene.objects if obj.data)])
            for kind, base in (("materials", Material), ("node_groups", NodeTree), ("images", Image)):
                _claim_names(names, kind, [(old.name, new) for old, new in copies.items() if isinstance(old, base)])
        _claim_names(names, "scenes", [(title, scene)])
        _claim_names(names, "objects", objects)
        _claim_names(names, "meshes", [(name, obj.data) for name, obj in objects if obj.type == "MESH"])
        _claim_names(names, "armatures", [(title, rig.data)])
        if contents.preset.name == "godot":
            _add_missing_uvs(rig)
        morphs = {obj.name: driven_shapes(obj) for obj in rig.children if obj.type == "MESH"}
        animation = animation_of(contents, morphs, {obj.name: track for obj, track in props.items()})
        with _entered(scene):
            _set_shapes_at_rest(rig, contents.anatomy, keep_drivers=suffix == ".blend")
            actions = _new_actions(contents, rig) if suffix == ".blend" else []
            _claim_names(names, "actions", actions)
            if contents.source:
                scene.unit_settings.system, scene.unit_settings.scale_length = "METRIC", unit
            else:
                _store_in_file_space(scene, preset)
            # The FBX exporter reads the pose, which a new armature has only once it is evaluated in the active scene.
            rig.update_tag()
            bpy.context.evaluated_depsgraph_get()
            for obj in collider if suffix != ".blend" else ():
                scene.collection.objects.unlink(obj)
            keyed = tuple(action for _, action in actions)
            yield ExportScene(scene, rig, preset, animation, keyed, bool(contents.source), collider, stamp)


def _copied_game_rig(contents: Contents, scene: Scene, preset: Preset, is_upright: bool) -> list[tuple[str, Object]]:
    """The armature and its meshes, with the names that they will have."""
    anatomy = _in_units(contents.anatomy, preset.fbx_units)
    rig = copy_game_rig(contents.rig, anatomy, scene.collection, "export", is_upright, contents.bone_names).object
    objects = [(_free_object_name(contents, contents.title or contents.rig.object.name, "rig", []), rig)]
    for mesh in rig.children:
        if source_name(mesh) in contents.meshes:
            objects.append((_free_object_name(contents, mesh.name, "mesh", objects), mesh))
        else:
            bpy.data.objects.remove(mesh)
    return objects


def _as_no_commands(contents: Contents, objects: list[tuple[str, Object]]) -> list[tuple[str, Object]]:
    """The source's objects keep their names, but for one that the importer would obey, or rename a bone for."""
    bones, commands = contents.file_skeleton.skeleton.names, contents.preset.object_commands
    named: list[tuple[str, Object]] = []
    for name, obj in objects:
        is_unsafe = name in bones or re.search(commands, re.sub(r"[-$]", "_", name), re.IGNORECASE)
        safe = free_name(safe_name(name, "mesh", commands), "mesh", [*bones, *dict(objects), *dict(named)])
        named.append((safe if is_unsafe else name, obj))
    return named


def _in_units(anatomy: Anatomy, units: int) -> Anatomy:
    """With `units` to the metre."""
    skeleton = replace(anatomy.skeleton, rest=anatomy.skeleton.rest * [1, 1, 1, 1, units, units, units])
    neutral = None if anatomy.neutral is None else anatomy.neutral * [1, 1, 1, 1, units, units, units]
    soles = replace(anatomy.soles, points=anatomy.soles.points * units)
    return replace(anatomy, skeleton=skeleton, soles=soles, neutral=neutral)


def _add_scenery(contents: Contents, scene: Scene, objects: list[tuple[str, Object]]) -> dict[Object, Array]:
    """Returns the `[key, 4, 4]` track of each prop through the first clip. A prop rests where that starts."""
    props, space = {}, np.array(contents.rig.object.matrix_world.inverted_safe())
    for obj in contents.scenery:
        copy = _frozen_copy(obj, contents.twin or contents.rig.object, scene)
        objects.append((_free_object_name(contents, obj.name, "mesh", objects), copy))
        if is_prop(obj) and contents.keys:
            local = decomposed(space @ track_of(obj, contents.keys[0].times))
            local[SCALE] = floored(local[SCALE])
            props[copy] = to_matrices(local)
            copy.matrix_basis = Matrix(props[copy][0].tolist())
    return props


def _add_collider(
    contents: Contents, scene: Scene, objects: list[tuple[str, Object]], suffix: str
) -> tuple[Object, ...]:
    name = free_name(f"{safe_name(objects[0][0], 'rig')}_collider", "mesh", [name for name, _ in objects])
    vertices, triangles = contents.hull
    vertices = vertices / (file_unit(suffix) if contents.source else 1)
    shapes = {name: vertices}
    if suffix == ".fbx":
        # Unreal takes `UCX_<mesh>_00` as the collision of a static mesh, here a speck inside the animal.
        middle = vertices.mean(0)
        shapes = {f"UCX_{name}_00": vertices, name: middle + (vertices - middle) * _SPECK}
    for title, points in shapes.items():
        obj = bpy.data.objects.new(title, bpy.data.meshes.new(title))
        obj.data.from_pydata(points.tolist(), [], triangles.tolist())
        obj.display_type, obj.hide_render = "WIRE", True
        scene.collection.objects.link(obj)
        objects.append((title, obj))
    return tuple(obj for _, obj in objects[-len(shapes) :])


def _add_missing_uvs(rig: Object) -> None:
    """Godot reports an error for each shape key of a mesh that has none."""
    for mesh in (child.data for child in rig.children if child.type == "MESH"):
        if mesh.shape_keys and not mesh.uv_layers:
            mesh.uv_layers.new()


def _set_shapes_at_rest(rig: Object, anatomy: Anatomy, keep_drivers: bool) -> None:
    """The exporters take a shape key's present value for the file's default."""
    for mesh in (child for child in rig.children if child.type == "MESH" and child.data.shape_keys):
        keys, curves = mesh.data.shape_keys, driven_shapes(mesh)
        if not keep_drivers:
            keys.animation_data_clear()
        for key, curve in curves.items():
            keys.key_blocks[key].value = anatomy.shapes.get(curve, keys.key_blocks[key].value)


def _new_actions(contents: Contents, rig: Object) -> list[tuple[str, Action]]:
    if not contents.source:
        return [(clip.name, write_clip(GameRig(rig), clip)) for clip in contents.clips]
    disconnect_bones(rig)
    return [(clip.name, _plain_action(clip)) for clip in contents.clips]


def _plain_action(clip: Clip) -> Action:
    action = bpy.data.actions.new(clip.name)
    action.use_fake_user = action.use_frame_range = True
    action.frame_start, action.frame_end, action.use_cyclic = 0, clip.frames, clip.loop
    for phase, name in clip.events:
        action.pose_markers.new(name).frame = round(phase * clip.frames)
    return action


def _store_in_file_space(scene: Scene, preset: Preset) -> None:
    """Put vertices and bones in an FBX's own axes and units. The objects turn back, which the exporter undoes."""
    if preset.fbx_up is None:
        return
    scene.unit_settings.system, scene.unit_settings.scale_length = "METRIC", 1 / preset.fbx_units
    turn = Matrix((TO_Y_UP if preset.fbx_up == "Y" else np.eye(4)).tolist())
    for obj in scene.objects:
        if obj.type == "MESH":
            obj.data.transform(turn @ Matrix.Scale(preset.fbx_units, 4), shape_keys=True)
        elif preset.fbx_up == "Y":
            obj.data.transform(turn)
        if obj.parent is None:
            obj.matrix_basis = obj.matrix_basis @ turn.transposed()
            obj.location *= preset.fbx_units


@contextmanager
def _new_scene(fps: int) -> Iterator[Scene]:
    scene = bpy.data.scenes.new("export")
    try:
        scene.render.fps = fps
        scene.frame_start = scene.frame_end = scene.frame_current = 0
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


def _free_object_name(contents: Contents, name: str, kind: str, objects: list[tuple[str, Object]]) -> str:
    """The animator's name. Engines find bones by name, so no object may share one's."""
    own, preset = _ADDED_TO_NAMES.sub("", name) or name, contents.preset
    taken = [*contents.anatomy.skeleton.names, *(other for other, _ in objects)]
    return free_name(safe_name(own, kind, preset.object_commands) if preset.name else own, kind, taken)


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
