"""Build, copy and remove game rigs: an armature of the game skeleton, with copies of the meshes bound to it."""

import uuid
from collections import abc
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import bpy
import numpy as np
from bpy.types import Action, Armature, Collection, Object

from ...runtime.anatomy import Anatomy
from ...runtime.arrays import Array
from ...runtime.clip import Clip
from ...runtime.errors import FootfallError
from ..authoring.rigging.layout import Layout, lay_out
from ..authoring.rigging.mapping import Mapping
from ..authoring.rigging.placement import Placement, place
from ..authoring.rigging.rebuild import carry_over, changes, listed
from ..authoring.rigging.survey import Survey
from .armatures import NAME_PROPERTY, draw_bones, new_armature, object_mode, unused_shapes
from .backups import discard, discard_objects, is_linked, keep_action, replace_data
from .clips import clip_actions, write_clip
from .edits import provenance_of, read_as_made, write_over
from .game_meshes import attach, own_meshes, source_name
from .graphs import remove_graph
from .isolation import playing, rest_pose
from .ownership import duplicates_of, key_for, part_from_duplicates
from .parts import left_out_notes, source_parts
from .rig_record import RIG_PROPERTY, SOURCE_PROPERTY, GameRig, Link, Record, game_rig_of
from .shape_curves import curve_names, driven_shapes, set_shapes
from .skins import Transfer, copy_for_bones, copy_skins
from .survey import survey
from .transaction import on_failure, on_success, transaction

__all__ = ["GameRig", "build_game_rig", "copy_game_rig", "game_rig_of", "remove_game_rig", "replace_parts"]

_SUFFIX = "_game"
_COLLECTION_PROPERTY = "footfall_collection"
# From the source's flank to the game rig's middle, in hip heights.
_GAP = 1.25


@transaction()
def build_game_rig(
    source: Object, mapping: Mapping, hip_height: float | None = None, old: GameRig | None = None
) -> GameRig:
    """Make the game rig of `source`, or bring the one it has up to date, clips included.

    `hip_height` is the animal's real one in metres. `old` says which game rig to update, where there are duplicates.
    """
    if source.type != "ARMATURE":
        raise FootfallError(f"'{source.name}' is not an armature. Select the animal's rig.")
    if RIG_PROPERTY in source:
        raise FootfallError(f"'{source.name}' is a game rig already. Select the rig that it was built from.")
    old = old or game_rig_of(source)
    if old and is_linked(old.object):
        raise FootfallError(f"The game rig '{old.object.name}' is linked. Rebuild it in its own file.")
    with object_mode():
        parts = source_parts(source, old)
        surveyed = survey(source, mapping.stance, parts)
        placement = place(surveyed, mapping, hip_height)
        layout = lay_out(surveyed, mapping, placement, old.anatomy.skeleton.names if old else ())
        link = _link(source, surveyed, mapping, placement, layout)
        if old:
            _restore_names(old)
        differences = changes(old.anatomy, layout.anatomy) if old else []
        clips = _carried_clips(old, layout.anatomy) if old and differences else {}
        if old and differences:
            differences += part_from_duplicates(old)
        key, found = (old.record.key, []) if old else key_for(source, layout.anatomy)

        originals = [part.object for part in parts if part.ships]
        rests = np.array([source.data.bones[name].matrix_local for name in surveyed.names])
        skinning = placement.to_game @ surveyed.matrices @ np.linalg.inv(rests)
        meshes, losses = copy_skins(originals, Transfer(source, surveyed.names, skinning, layout))
        data = new_armature(source.name + _SUFFIX, layout.anatomy)

        if old:
            obj = old.object
            differences += replace_parts(old, data)
        else:
            obj = _new_object(source.name + _SUFFIX, data, _new_collection(source.name + _SUFFIX))
            obj.location = _beside(surveyed, layout.anatomy)
            obj[SOURCE_PROPERTY] = source
        notes = (*placement.notes, *layout.notes, *left_out_notes(parts), *losses, *differences, *found)
        anatomy = replace(layout.anatomy, shapes=old.anatomy.shapes) if old else layout.anatomy
        Record(key, anatomy, link, notes, left_out=tuple(part.name for part in parts if not part.ships)).store(obj)
        curves = curve_names(part.object for part in parts)
        for mesh, original in zip(meshes, originals, strict=True):
            mesh.name = mesh.data.name = original.name + _SUFFIX
            attach(mesh, obj, original.name, {key: name for name, (owner, key) in curves.items() if owner == original})
        draw_bones(obj, layout.anatomy)
        rig = GameRig(obj)
        for action, clip in clips.items():
            if provenance := provenance_of(action):
                write_over(rig, clip, provenance, action)
            else:
                write_clip(rig, clip, action)
    return rig


def copy_game_rig(
    rig: GameRig,
    anatomy: Anatomy,
    collection: Collection,
    name: str,
    upright_root: bool = False,
    bone_names: abc.Mapping[str, str] | None = None,
) -> GameRig:
    """A rig at the origin with the skin of `rig`, no source and no clips.

    `anatomy` has the same bones at the same rest, of which sockets may be missing: under the same names in any order
    and hierarchy, as `bone_names` maps them, or all under other names in the same order.
    With `upright_root` the root bone points up, which glTF
    stores as no rotation at all; `write_clip` and `read_clip` allow for that.
    """
    rig.check_bones()
    heirs, originals = _heirs(rig, anatomy, bone_names), rig.meshes
    with object_mode():
        obj = _new_object(name, new_armature(name, anatomy, upright_root), collection)
        sockets = tuple(
            heirs[socket] for socket in rig.record.sockets if list(heirs.values()).count(heirs[socket]) == 1
        )
        Record(uuid.uuid4().hex, anatomy, sockets=sockets).store(obj)
        draw_bones(obj, anatomy)
        set_shapes(obj, anatomy.shapes)
        for original in originals:
            mesh = copy_for_bones(original, rig.object, heirs)
            mesh.name = mesh.data.name = f"{original.name.removesuffix(_SUFFIX)}_{name}"
            attach(mesh, obj, source_name(original), driven_shapes(original))
    return GameRig(obj)


def replace_parts(old: GameRig, data: Armature) -> list[str]:
    """Give the old object new bones, at rest, and take its meshes away. Returns notes."""
    obj, before = old.object, old.object.data
    foreign = [bone.name for bone in before.bones if bone.name not in old.anatomy.skeleton.names]
    discard_objects(own_meshes(obj))
    data.display_type, data.show_names = before.display_type, before.show_names
    replace_data(obj, data)
    bpy.context.view_layer.update()
    rest_pose(obj)
    return [f"Bones added to the game rig by hand are gone: {listed(foreign)}. Add them to the source."] * bool(foreign)


@transaction()
def remove_game_rig(rig: GameRig, spared: Sequence[Action] = ()) -> None:
    """Delete the armature, the meshes made for it, its clips and graph, and its collection if that is then empty.

    What the animator has parented to it stays where it is.
    """
    obj, meshes = rig.object, own_meshes(rig.object)
    homes = [home for home in obj.users_collection if _COLLECTION_PROPERTY in home]
    # A damaged rig cannot say which clips are its own, but must still go.
    with suppress(FootfallError):
        if not duplicates_of(rig):
            discard(action for action in clip_actions(rig) if action not in spared and not action.library)
    remove_graph(obj)
    for child in obj.children:
        if child not in meshes and child.is_editable:
            on_success(partial(_let_go, child))
    if obj.mode != "OBJECT" and bpy.ops.object.mode_set.poll():
        bpy.ops.object.mode_set(mode="OBJECT")
    discard_objects([*meshes, obj])
    on_success(partial(_clear_away, homes))


def _link(source: Object, surveyed: Survey, mapping: Mapping, placement: Placement, layout: Layout) -> Link:
    body = mapping.spine[0]
    pose, basis = np.array(source.data.bones[body].matrix_local), np.array(source.matrix_basis)
    action, frame = mapping.stance or (None, 0.0)
    if action is not None:
        with playing(source) as player:
            poses, bases = player.sample(bpy.data.actions[action], np.array([frame]), [source.pose.bones.find(body)])
        pose, basis = poses[0, 0], bases[0]
    to_game = placement.to_game @ surveyed.matrices[surveyed.names.index(body)] @ np.linalg.inv(pose)
    return Link(layout.drivers, layout.offsets, to_game, basis, action, layout.is_rebound)


def _carried_clips(old: GameRig, anatomy: Anatomy) -> dict[Action, Clip]:
    actions = [action for action in clip_actions(old) if not action.library]
    return {action: carry_over(read_as_made(old, action), old.anatomy, anatomy) for action in actions}


def _restore_names(rig: GameRig) -> None:
    """Rename bones back, which makes Blender mend the curves that it changed when they were renamed."""
    obj, bones = rig.object, rig.object.data.bones
    built = {name: bone.get(NAME_PROPERTY, name) for name, bone in bones.items()}
    # A bone that was duplicated by hand remembers the name of one that is still there.
    renamed = {wanted: name for name, wanted in built.items() if built.get(wanted) != wanted}
    for action in clip_actions(rig) if renamed else ():
        keep_action(action, obj)
    # In two steps, since two may have exchanged names.
    passing = {wanted: uuid.uuid4().hex for wanted in renamed}
    for old, new in (
        *((renamed[each], passing[each]) for each in renamed),
        *((passing[each], each) for each in renamed),
    ):
        on_failure(partial(_rename_bone, obj, new, old))
        _rename_bone(obj, old, new)


def _rename_bone(obj: Object, old: str, new: str) -> None:
    if old in obj.data.bones:
        obj.data.bones[old].name = new


def _let_go(child: Object) -> None:
    place = child.matrix_world.copy()
    child.parent = None
    child.matrix_world = place


def _clear_away(homes: list[Collection]) -> None:
    discard_objects(unused_shapes())
    discard(home for home in homes if not (home.objects or home.children))


def _new_collection(name: str) -> Collection:
    collection = bpy.data.collections.new(name)
    collection[_COLLECTION_PROPERTY] = True
    bpy.context.scene.collection.children.link(collection)
    return collection


def _new_object(name: str, data: Armature, collection: Collection) -> Object:
    obj = bpy.data.objects.new(name, data)
    obj.show_in_front = True
    collection.objects.link(obj)
    return obj


def _beside(surveyed: Survey, anatomy: Anatomy) -> Array:
    points = surveyed.skin.points if len(surveyed.skin.points) else surveyed.heads
    middle = (points[:, 1].min() + points[:, 1].max()) / 2
    return np.array([points[:, 0].max() + _GAP * anatomy.hip_height, middle, 0])


def _heirs(rig: GameRig, anatomy: Anatomy, bone_names: abc.Mapping[str, str] | None) -> dict[str, str]:
    """For each bone of `rig`, the bone of `anatomy` that it becomes, or else the nearest above it that does."""
    old, new = rig.anatomy.skeleton.names, anatomy.skeleton.names
    if bone_names is None:
        bone_names = dict(zip(old, new, strict=True)) if len(old) == len(new) and set(old) != set(new) else {}
    heirs = {name: heir for name in old if (heir := bone_names.get(name, name)) in new}
    if len(set(heirs.values())) != len(new) or not heirs.keys() >= set(old) - set(rig.record.sockets):
        raise FootfallError(f"A copy must have the same bones as '{rig.object.name}'. Rebuild the game rig.")
    for bone in rig.object.data.bones:
        heirs[bone.name] = next(
            (heirs[each.name] for each in (bone, *bone.parent_recursive) if each.name in heirs), new[0]
        )
    return heirs
