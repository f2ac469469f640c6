"""Build, copy and remove game rigs: an armature of the game skeleton, with copies of the meshes bound to it."""

import uuid
from collections import Counter, abc
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import bpy
import numpy as np
from bpy.types import Action, Armature, Collection, Object

from ....runtime.anatomy import Anatomy
from ....runtime.arrays import Array, length
from ....runtime.clip import Clip
from ....runtime.errors import FootfallError
from ...authoring.gaits.suggesting import suggest_species
from ...authoring.rig.layout import Layout, lay_out
from ...authoring.rig.mapping import Mapping
from ...authoring.rig.placement import Placement, place
from ...authoring.rig.rebuild import carry_over, changes, renamed_bones, with_names
from ...authoring.rig.sizing import unit_factor
from ...authoring.rig.survey import Survey
from ..clips.actions import CLIP_PROPERTY, clip_actions, write_clip
from ..clips.baseline import provenance_of
from ..clips.edits import read_as_made, rename_bones, write_over
from ..clips.shape_curves import curve_names, driven_shapes, set_shapes
from ..game_rig import RIG_PROPERTY, SOURCE_PROPERTY, GameRig, Link, Record, game_rig_of
from ..graph.own_graph import remove_graph
from ..source.attachments import SKIN_PROPERTY, played_actions, skinned_meshes
from ..source.isolation import playing, rest_pose
from ..source.mappings import mapping_of
from ..source.mesh_stamp import part_stamp
from ..source.survey import stance_action, survey
from ..transaction import on_failure, on_success, transaction
from ..transaction.backups import assign, discard, discard_objects, is_linked, is_set_aside, keep_action, replace_data
from .additions import added_bones, added_sockets, keep_on_bones
from .armatures import NAME_PROPERTY, draw_bones, new_armature, object_mode, unused_shapes
from .meshes import Fresh, attach, is_copy, is_stamped, own_meshes, remove_meshes, replace_meshes, source_name
from .ownership import duplicates_of, key_for, part_from_duplicates
from .parts import Part, left_out_notes, names_of, source_parts
from .skins import Transfer, copy_for_bones, copy_skins

__all__ = ["GameRig", "build_game_rig", "copy_game_rig", "game_rig_of", "refresh_copy", "remove_game_rig"]

_SUFFIX = "_game"
_COLLECTION_PROPERTY = "footfall_collection"
# From the source's flank to the game rig's middle, in hip heights.
_GAP = 1.25
# A joint that moves by less than this, in hip heights, counts as unmoved.
_STEADY = 1e-4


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
        if old:
            _restore_names(old)
        parts = source_parts(source, old)
        surveyed, placement, layout, species = _laid_out(source, mapping, hip_height, parts, old)
        link = _link(source, surveyed, mapping, placement, layout)
        differences = changes(old.anatomy, layout.anatomy) if old else []
        renames = renamed_bones(old.anatomy, layout.anatomy) if old else {}
        clips = _carried_clips(old, layout.anatomy) if old and differences else {}
        if old and differences:
            differences += part_from_duplicates(old)
        key, found = (old.record.key, []) if old else key_for(source, layout.anatomy)

        transfer = _transfer(source, surveyed, placement, layout)
        fresh, losses = _fresh_meshes(parts, transfer)
        anatomy = replace(layout.anatomy, shapes=old.anatomy.shapes, tempo=old.anatomy.tempo) if old else layout.anatomy
        data = new_armature(source.name + _SUFFIX, anatomy, added=_added_lengths(old, layout) if old else None)

        if old:
            obj = old.object
            differences += _replace_parts(old, anatomy, data, fresh, _unstamped_copies(old, transfer))
        else:
            obj = _new_object(source.name + _SUFFIX, data, _new_collection(source.name + _SUFFIX))
            obj.location = _beside(surveyed, anatomy)
            obj[SOURCE_PROPERTY] = source
            for mesh in fresh:
                attach(mesh, obj)
        notes = (*layout.notes, *left_out_notes(parts), *losses, *differences, *found)
        left_out = tuple(part.name for part in parts if not part.ships)
        Record(key, anatomy, link, notes, layout.sockets, left_out, species).store(obj)
        draw_bones(obj, layout.anatomy)
        rig = GameRig(obj)
        for action, clip in clips.items():
            if renames:
                rename_bones(rig, action, renames)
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
    *,
    is_lasting: bool = False,
) -> GameRig:
    """A rig at the origin with the skin of `rig`, no source and no clips.

    `anatomy` has the same bones at the same rest, of which sockets may be missing, in any order and hierarchy.
    `bone_names` maps old names to new where they differ. With `upright_root` the root bone points up, which glTF
    stores as no rotation; `write_clip` and `read_clip` allow for that. With `is_lasting` the copy is meant to stay in
    the file, so its meshes are stamped to detect the animator's edits. Call it in a `transaction`.
    """
    rig.check_bones()
    heirs = _heirs(rig, anatomy, bone_names or {})
    with object_mode():
        obj = _new_object(name, new_armature(name, anatomy, upright_root), collection)
        uses = Counter(heirs.values())
        sockets = tuple(heirs[socket] for socket in rig.record.sockets if uses[heirs[socket]] == 1)
        Record(uuid.uuid4().hex, anatomy, sockets=sockets).store(obj)
        draw_bones(obj, anatomy)
        set_shapes(obj, anatomy.shapes)
        for mesh in _copied_meshes(rig, heirs, name, is_lasting):
            attach(mesh, obj)
    return GameRig(obj)


@transaction()
def refresh_copy(copy: GameRig, rig: GameRig, anatomy: Anatomy) -> GameRig:
    """Bring a lasting `copy_game_rig` up to date with `rig`. It keeps its objects, which the animator may have used."""
    obj, heirs = copy.object, _heirs(rig, anatomy, {})
    with object_mode():
        part_from_duplicates(copy)
        data, meshes = new_armature(obj.name, anatomy), _copied_meshes(rig, heirs, obj.name, is_lasting=True)
        scale = copy.anatomy.hip_height / anatomy.hip_height
        unedited = [mesh for mesh in _unstamped(obj) if any(is_copy(mesh, new.object, scale) for new in meshes)]
        notes = _replace_parts(copy, anatomy, data, meshes, unedited)
        Record(copy.record.key, anatomy, notes=tuple(notes), sockets=rig.record.sockets).store(obj)
        draw_bones(obj, anatomy)
        set_shapes(obj, anatomy.shapes)
    return GameRig(obj)


@transaction()
def remove_game_rig(rig: GameRig, spared: Sequence[Action] = (), keep_edited: bool = True) -> list[str]:
    """Delete the armature, the meshes made for it, its clips and graph, and its collection if that is then empty.

    What the animator has parented to it stays where it is, and so do their own actions that it plays. With
    `keep_edited`, so does a copy of each mesh that they edited. Returns notes.
    """
    obj = rig.object
    homes = [home for home in obj.users_collection if _COLLECTION_PROPERTY in home]
    if any(each.mode != "OBJECT" for each in (obj, *own_meshes(obj))) and bpy.ops.object.mode_set.poll():
        bpy.ops.object.mode_set(mode="OBJECT")
    for action in played_actions(obj):
        if CLIP_PROPERTY not in action and action.is_editable:
            assign(action, "use_fake_user", True)
    notes = remove_meshes(obj, _removable_unstamped(rig), keep_edited)
    # A damaged rig cannot say which clips are its own, but must still go.
    with suppress(FootfallError):
        if not duplicates_of(rig):
            discard(action for action in clip_actions(rig) if action not in spared and not action.library)
    remove_graph(obj)
    for child in obj.children:
        if not is_set_aside(child) and child.is_editable:
            on_success(partial(_let_go, child))
    discard_objects([obj])
    on_success(partial(_clear_away, homes))
    return notes


def _laid_out(
    source: Object, mapping: Mapping, hip_height: float | None, parts: list[Part], old: GameRig | None
) -> tuple[Survey, Placement, Layout, str]:
    """Ends with the species that is suggested."""
    surveyed = survey(source, mapping.stance, parts)
    placement = place(surveyed, mapping, hip_height)
    earlier = (old.anatomy.skeleton.names, old.record.sockets) if old else ((), ())
    layout = lay_out(surveyed, mapping, placement, *earlier)
    species, notes = suggest_species(layout.anatomy, layout.skin, names_of(source, parts)), []
    declared = placement.hip_height * placement.scale
    factor = unit_factor(declared, species, old.anatomy.hip_height if old else None, not len(surveyed.skin.points))
    if not hip_height and factor != 1:
        placement = place(surveyed, mapping, declared * factor)
        layout = lay_out(surveyed, mapping, placement, *earlier)
        notes.append(
            f"The hips of '{source.name}' are {declared:.4g} m high, so its units are read as off by a factor of "
            f"{max(factor, 1 / factor):g}, giving {declared * factor:.3g} m. Set the hip height if that is wrong."
        )
    # What was added to the game rig is placed by the new bones and size.
    if old and (added := added_sockets(old, layout.anatomy)):
        layout = lay_out(surveyed, mapping, placement, *earlier, added)
    layout = replace(layout, notes=(*notes, *layout.notes))
    return surveyed, placement, layout, old.record.species if old else species.name


def _added_lengths(old: GameRig, layout: Layout) -> dict[str, float]:
    scale, bones = layout.anatomy.hip_height / old.anatomy.hip_height, old.source.data.bones if old.source else ()
    return {bone.name: bone.length * scale for bone in added_bones(old) if bone.name not in bones}


def _transfer(source: Object, surveyed: Survey, placement: Placement, layout: Layout) -> Transfer:
    rests = np.array([source.data.bones[name].matrix_local for name in surveyed.names])
    to_game = placement.to_game @ surveyed.matrices @ np.linalg.inv(rests)
    return Transfer(source, surveyed.names, to_game, layout, surveyed.skin_correction)


def _fresh_meshes(parts: list[Part], transfer: Transfer) -> tuple[list[Fresh], list[str]]:
    """Copies of the parts that ship, and notes."""
    originals, curves = [part.object for part in parts if part.ships], curve_names(part.object for part in parts)
    copies, losses = copy_skins(originals, transfer)
    fresh = []
    for copy, obj in zip(copies, originals, strict=True):
        own = {key: name for name, (owner, key) in curves.items() if owner == obj}
        fresh.append(Fresh(copy, obj.name + _SUFFIX, obj.name, own, part_stamp(obj, transfer.source)))
    return fresh, losses


def _copied_meshes(rig: GameRig, heirs: dict[str, str], name: str, is_lasting: bool) -> list[Fresh]:
    fresh = []
    for obj in rig.meshes:
        copy, title = copy_for_bones(obj, rig.object, heirs), f"{obj.name.removesuffix(_SUFFIX)}_{name}"
        stamp = part_stamp(obj, rig.object) if is_lasting else ""
        fresh.append(Fresh(copy, title, source_name(obj), driven_shapes(obj), stamp))
    return fresh


def _replace_parts(
    old: GameRig, anatomy: Anatomy, data: Armature, meshes: list[Fresh], unedited: list[Object]
) -> list[str]:
    """Give the old object the bones `data` of `anatomy`, at rest, and new meshes. Returns notes."""
    obj, before = old.object, old.object.data
    notes = replace_meshes(obj, meshes, _steady_bones(old.anatomy, anatomy), unedited)
    keep_on_bones(obj, data, anatomy.hip_height / old.anatomy.hip_height)
    data.display_type, data.show_names = before.display_type, before.show_names
    replace_data(obj, data)
    bpy.context.view_layer.update()
    rest_pose(obj)
    return notes


def _steady_bones(old: Anatomy, new: Anatomy) -> set[str]:
    """The bones whose rest joints have not moved."""
    was, now = (dict(zip(each.skeleton.names, each.skeleton.model_rest[:, 4:], strict=True)) for each in (old, new))
    return {name for name in was.keys() & now.keys() if length(now[name] - was[name]) < _STEADY * new.hip_height}


def _unstamped(armature: Object) -> list[Object]:
    return [mesh for mesh in own_meshes(armature) if not is_stamped(mesh)]


def _unstamped_copies(rig: GameRig, transfer: Transfer) -> list[Object]:
    """The meshes without a stamp, from an older file, that match a fresh build and so are unedited."""
    meshes = _unstamped(rig.object)
    copies, _ = copy_skins(skinned_meshes(transfer.source) if meshes else [], transfer)
    scale = rig.anatomy.hip_height / transfer.layout.anatomy.hip_height
    same = [mesh for mesh in meshes if any(is_copy(mesh, copy, scale) for copy in copies)]
    discard_objects(copies)
    return same


def _removable_unstamped(rig: GameRig) -> list[Object]:
    """`_unstamped_copies` outside a build. A mesh that cannot be compared with anything counts as edited."""
    meshes = _unstamped(rig.object)
    if meshes and (source := rig.source):
        with suppress(FootfallError):
            built = _laid_out(source, mapping_of(source), None, source_parts(source, rig), rig)
            return _unstamped_copies(rig, _transfer(source, *built[:3]))
    # A copied rig has the meshes of the one that it was copied from.
    others = [obj for obj in bpy.data.objects if SKIN_PROPERTY in obj and obj.parent != rig.object]
    return [mesh for mesh in meshes if any(is_copy(mesh, other) for other in others)]


def _link(source: Object, surveyed: Survey, mapping: Mapping, placement: Placement, layout: Layout) -> Link:
    body = mapping.spine[0]
    pose, basis = np.array(source.data.bones[body].matrix_local), np.array(source.matrix_basis)
    action, frame = mapping.stance or (None, 0.0)
    if mapping.stance:
        with playing(source) as player:
            poses, bases = player.sample(
                stance_action(source, mapping.stance), np.array([frame]), [source.pose.bones.find(body)]
            )
        pose, basis = poses[0, 0], bases[0]
    to_game = placement.to_game @ surveyed.matrices[surveyed.names.index(body)] @ np.linalg.inv(pose)
    return Link(layout.drivers, layout.offsets, to_game, basis, action, layout.is_rebound)


def _carried_clips(old: GameRig, anatomy: Anatomy) -> dict[Action, Clip]:
    actions = [action for action in clip_actions(old) if not action.library]
    renamed = with_names(old.anatomy, renamed_bones(old.anatomy, anatomy))
    return {action: carry_over(read_as_made(old, action), renamed, anatomy) for action in actions}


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
    gap = max(_GAP * anatomy.hip_height, 2 * anatomy.soles.points[..., 0].max())
    return np.array([points[:, 0].max() + gap, middle, 0])


def _heirs(rig: GameRig, anatomy: Anatomy, bone_names: abc.Mapping[str, str]) -> dict[str, str]:
    """For each bone of `rig`, the bone of `anatomy` that it becomes, or else the nearest above it that does."""
    old, new = rig.anatomy.skeleton.names, anatomy.skeleton.names
    heirs = {name: heir for name in old if (heir := bone_names.get(name, name)) in new}
    if len(set(heirs.values())) != len(new) or not heirs.keys() >= set(old) - set(rig.record.sockets):
        raise FootfallError(f"A copy must have the same bones as '{rig.object.name}'. Rebuild the game rig.")
    for bone in rig.object.data.bones:
        heirs[bone.name] = next(
            (heirs[each.name] for each in (bone, *bone.parent_recursive) if each.name in heirs), new[0]
        )
    return heirs
