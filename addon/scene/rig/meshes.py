"""The meshes that a build binds to a game rig. One that the animator has edited is never deleted."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import bpy
import numpy as np
from bpy.types import Material, Object

from ....runtime.arrays import Array
from ..bulk import column, deform_weights, positions
from ..clips.shape_curves import drive_shapes, driven_shapes
from ..source.attachments import SKIN_PROPERTY
from ..source.mesh_stamp import data_stamp
from ..storage.properties import Property
from ..transaction import on_failure
from ..transaction.backups import assign, discard, discard_objects, keep_whole, used_only_by
from ..transaction.snapshot import our_properties, set_our_properties
from .additions import hand_to_armature, keep_on_vertices

MATERIALS_PROPERTY = "footfall_skin_materials"
"""The materials that the mesh was built with, by slot. Pointers, since a rename is no edit."""
_PARKED_PROPERTY = "footfall_edit_of"
"""On the kept copy of an edited mesh whose source stopped shipping: the stamp that the mesh was built with."""
_BUILT_NAME = re.compile(r"(_game|_reverse)+(\.\d{3})?$")
# In metres, weights or UV units.
_ROUNDING = 1e-4


@dataclass(frozen=True, eq=False)
class Fresh:
    """A new, unlinked copy of a mesh, in game space."""

    object: Object
    name: str
    """What it is to be called."""
    source: str
    """The name of the animator's mesh."""
    curves: Mapping[str, str]
    """The curve of each shape key."""
    source_stamp: str = ""


@dataclass(frozen=True)
class _Built:
    """The record on a game mesh. One from an older file has only `source`, taken from its name."""

    source: str
    source_stamp: str = ""
    stamp: str = ""
    """Its own `data_stamp` as it was built."""
    name: str = ""
    """Its name when it was built, which a duplicate does not share."""


_BUILT = Property(SKIN_PROPERTY, _Built)


def own_meshes(armature: Object) -> list[Object]:
    """The meshes that a build attached, without those that the animator added."""
    return [child for child in armature.children if SKIN_PROPERTY in child]


def source_name(mesh: Object) -> str:
    """The name of the animator's mesh that a mesh of a game rig stands for."""
    return _built(mesh).source if SKIN_PROPERTY in mesh else str(mesh.name)


def is_stamped(mesh: Object) -> bool:
    return bool(_built(mesh).stamp)


def attach(fresh: Fresh, armature: Object) -> None:
    """Bind it to the armature. Without a `source_stamp` it is a temporary copy, which is not stamped."""
    mesh = fresh.object
    mesh.name = mesh.data.name = fresh.name
    mesh.parent = armature
    mesh.modifiers.new("Armature", "ARMATURE").object = armature
    drive_shapes(mesh, armature, fresh.curves)
    for collection in armature.users_collection:
        collection.objects.link(mesh)
    _remember(mesh, fresh)


def replace_meshes(
    armature: Object, fresh: Sequence[Fresh], steady: Collection[str], unedited: Collection[Object]
) -> list[str]:
    """Bring the armature's meshes up to date, keeping the objects that it has. Returns notes.

    `steady` are the bones whose rest has not changed. Of the meshes with no stamp, all but the `unedited` are edited.
    """
    notes, waiting = [], list(fresh)
    for mesh, new in _paired(_without_duplicates(armature), fresh).items():
        is_edited = _is_edited(mesh, unedited)
        if new:
            waiting.remove(new)
        if new and is_edited and _still_fits(mesh, new, steady):
            _keep(mesh, new, armature)
            continue
        if is_edited:
            why = "has changed" if new else "no longer ships"
            notes.append(f"'{mesh.name}' was edited, and what it was built from {why}. {_set_apart(mesh, not new)}")
        if new:
            _refill(mesh, new, armature)
        else:
            hand_to_armature(mesh, armature)
            discard_objects([mesh])
    for new in waiting:
        attach(new, armature)
        notes += _take_edit_back(new, armature)
    return notes


def _take_edit_back(new: Fresh, armature: Object) -> list[str]:
    """If a mesh ships again, as it was, give it the edit that was set apart when it stopped."""
    mesh, stamp = new.object, _built(new.object).stamp
    parked = next((obj for obj in bpy.context.scene.objects if stamp and obj.get(_PARKED_PROPERTY) == stamp), None)
    if parked is None:
        return []
    built, note = mesh.data, f"'{mesh.name}' ships again, with your edit from '{parked.name}'."
    mesh.data = parked.data.copy()
    bpy.data.meshes.remove(built)
    mesh.data.name = mesh.name
    drive_shapes(mesh, armature, _curves_for(mesh, new))
    discard_objects([parked])
    return [note]


def _curves_for(mesh: Object, new: Fresh) -> dict[str, str]:
    """The curves of `new` for the shape keys that `mesh` has."""
    blocks = mesh.data.shape_keys.key_blocks if mesh.data.shape_keys else ()
    return {key: name for key, name in new.curves.items() if key in blocks}


def remove_meshes(armature: Object, unedited: Collection[Object], keep_edited: bool) -> list[str]:
    """Delete the armature's meshes, but for a copy of each that was edited. Returns notes."""
    meshes = _without_duplicates(armature)
    edited = [mesh for mesh in meshes if keep_edited and (len(mesh.modifiers) > 1 or _is_edited(mesh, unedited))]
    notes = [f"'{mesh.name}' was edited. {_set_apart(mesh)}" for mesh in edited]
    for mesh in meshes:
        hand_to_armature(mesh, armature)
    discard_objects(meshes)
    return notes


def is_copy(mesh: Object, fresh: Object, scale: float = 1.0) -> bool:
    """Whether `mesh` is `fresh` at `scale` times the size, but for rounding."""
    if _materials(mesh) != _materials(fresh) or len(mesh.data.vertices) != len(fresh.data.vertices):
        return False
    ours, theirs = _contents(mesh, 1), _contents(fresh, scale)
    return all(
        key in theirs and values.shape == theirs[key].shape and np.allclose(values, theirs[key], 0, _ROUNDING)
        for key, values in ours.items()
    )


def _contents(obj: Object, scale: float) -> dict[tuple[str, str], Array]:
    mesh = obj.data
    weights = np.zeros((len(obj.vertex_groups), len(mesh.vertices)), np.float32)
    for vertex, pulls in enumerate(deform_weights(mesh)):
        for group, weight in pulls:
            weights[group : group + 1, vertex] = weight
    blocks = mesh.shape_keys.key_blocks if mesh.shape_keys else ()
    return {
        ("mesh", "points"): positions(mesh) * scale,
        ("mesh", "corners"): column(mesh.loops, "vertex_index", 1, "i"),
        ("mesh", "slots"): column(mesh.polygons, "material_index", 1, "i"),
        **{("weights", group.name): weights[group.index] for group in obj.vertex_groups},
        **{("shape", block.name): column(block.points, "co", 3) * scale for block in blocks},
        **{("uv", layer.name): column(layer.uv, "vector", 2) for layer in mesh.uv_layers},
        **{("colour", layer.name): column(layer.data, "color", 4) for layer in mesh.color_attributes},
    }


def _built(mesh: Object) -> _Built:
    return _BUILT.read_if_sound(mesh) or _Built(_BUILT_NAME.sub("", mesh.name))


def _store(mesh: Object, built: _Built) -> None:
    on_failure(partial(set_our_properties, mesh, our_properties(mesh)))
    _BUILT.write(mesh, built)


def _remember(mesh: Object, fresh: Fresh) -> None:
    _store(mesh, _Built(fresh.source, fresh.source_stamp, fresh.source_stamp and data_stamp(mesh), mesh.name))
    mesh[MATERIALS_PROPERTY] = _materials(mesh)


def _materials(mesh: Object) -> dict[str, Material]:
    return {str(at): slot.material for at, slot in enumerate(mesh.material_slots) if slot.material}


def _has_built_materials(mesh: Object, built: Object) -> bool:
    """Whether `mesh` has the materials that `built` was built with."""
    return _materials(mesh) == {at: each for at, each in built.get(MATERIALS_PROPERTY, {}).items() if each}


def _is_edited(mesh: Object, unedited: Collection[Object]) -> bool:
    if not is_stamped(mesh):
        return mesh not in unedited
    return data_stamp(mesh) != _built(mesh).stamp or not _has_built_materials(mesh, mesh)


def _without_duplicates(armature: Object) -> list[Object]:
    """The `own_meshes`, once those that were duplicated or separated from one have been made the animator's."""
    firsts: dict[str, Object] = {}
    for mesh in sorted(own_meshes(armature), key=lambda mesh: (mesh.name != _built(mesh).name, mesh.name)):
        if firsts.setdefault(_built(mesh).source, mesh) != mesh:
            on_failure(partial(set_our_properties, mesh, our_properties(mesh)))
            set_our_properties(mesh, {})
    return list(firsts.values())


def _paired(meshes: Sequence[Object], fresh: Sequence[Fresh]) -> dict[Object, Fresh | None]:
    """The new copy of each mesh's source, which is known by its name or, if that is gone, by its stamp."""
    named = {new.source: new for new in fresh}
    pairs = {mesh: named.pop(_built(mesh).source, None) for mesh in meshes}
    for mesh in (mesh for mesh in meshes if pairs[mesh] is None):
        stamp = _built(mesh).source_stamp
        pairs[mesh] = named.pop(next((name for name, new in named.items() if new.source_stamp == stamp), ""), None)
    return pairs


def _still_fits(mesh: Object, new: Fresh, steady: Collection[str]) -> bool:
    is_same_source = _built(mesh).source_stamp == new.source_stamp and _has_built_materials(new.object, mesh)
    return is_same_source and all(name in steady for name in new.object.vertex_groups.keys())  # noqa: SIM118


def _keep(mesh: Object, new: Fresh, armature: Object) -> None:
    curves = _curves_for(mesh, new)
    if curves != driven_shapes(mesh):
        keep_whole(mesh.data)
        drive_shapes(mesh, armature, curves)
    _store(mesh, replace(_built(mesh), source=new.source, name=mesh.name))
    discard_objects([new.object])


def _refill(mesh: Object, new: Fresh, armature: Object) -> None:
    """Give the object the new data, so that its settings and whatever refers to it stay."""
    old, data = mesh.data, new.object.data
    keep_on_vertices(mesh, data)
    unused = used_only_by([old])
    for slot in mesh.material_slots:
        if slot.link != "DATA":
            on_failure(partial(_link_slot, mesh, slot.slot_index, slot.material))
            slot.link = "DATA"
    assign(mesh, "data", data)
    on_failure(partial(setattr, mesh, "color", tuple(mesh.color)))
    mesh.color = new.object.color
    discard([new.object, *unused])
    if _built(mesh).source != new.source:
        mesh.name = new.name
    data.name = mesh.name
    drive_shapes(mesh, armature, new.curves)
    _remember(mesh, new)


def _link_slot(mesh: Object, at: int, material: Material | None) -> None:
    mesh.material_slots[at].link = "OBJECT"
    mesh.material_slots[at].material = material


def _set_apart(mesh: Object, may_return: bool = False) -> str:
    """Leave the animator a hidden, unbound copy, and return a sentence that says so."""
    copy = mesh.copy()
    copy.data = mesh.data.copy()
    copy.name = copy.data.name = f"{mesh.name} (edited)"
    set_our_properties(copy, {_PARKED_PROPERTY: _built(mesh).stamp} if may_return else {})
    copy.parent, copy.matrix_world, copy.hide_render = None, mesh.matrix_world, True
    for modifier in [modifier for modifier in copy.modifiers if modifier.type == "ARMATURE"]:
        copy.modifiers.remove(modifier)
    for key in driven_shapes(copy):
        copy.data.shape_keys.key_blocks[key].driver_remove("value")
    bpy.context.scene.collection.objects.link(copy)
    copy.hide_set(True)
    return f"Your version is kept as the hidden object '{copy.name}'."
