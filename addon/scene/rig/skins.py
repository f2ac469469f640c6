"""Copy the animator's meshes into game space, weighted to the game skeleton."""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from bpy.types import Mesh, Object
from mathutils import Matrix

from ....runtime.arrays import TINY, Array, transformed
from ...authoring.rig.binding import Binding, blended
from ...authoring.rig.layout import Layout
from ...authoring.rig.rebuild import listed
from ...authoring.rig.survey import INFLUENCES, Skin
from ..bulk import column, deform_weights, positions, weight_table
from ..source.attachments import carriers, is_deformed, rest_places
from ..source.survey import corrected_places
from .mesh_copy import MOTION_MODIFIERS, nearest, shaped_copy

_NOTICEABLE_WEIGHT = 0.02


@dataclass(frozen=True, eq=False)
class Transfer:
    """The matrices and bone layout that move a mesh from the source rig to the game rig."""

    source: Object
    names: tuple[str, ...]
    """The source's bones, in the survey's order."""
    to_game: Array
    """`[bone, 4, 4]` from the source's armature space at rest to game space in the surveyed pose."""
    layout: Layout
    skin_correction: Array | None


def copy_skins(meshes: Sequence[Object], transfer: Transfer) -> tuple[list[Object], list[str]]:
    """Unlinked copies of `meshes`, in game space, and notes on what they lose. Call it in a `transaction`."""
    made: list[Object] = []
    losses: dict[str, list[str]] = {}
    for obj, place in zip(meshes, corrected_places(meshes, transfer.source, transfer.skin_correction), strict=True):
        made.append(shaped_copy(obj, transfer.source))
        for loss in [*_bind(obj, made[-1], place, transfer), *_lost_effects(obj)]:
            losses.setdefault(loss, []).append(obj.name)
    return made, [f"{listed(names)}: {loss}." for loss, names in losses.items()]


def copy_at_rest(obj: Object, rig: Object) -> Object:
    """An unlinked `shaped_copy` with its own weights, whose `matrix_basis` is its place in the space of `rig`.

    A rigid part gets vertex groups for the bones that carry it, which need not be deforming bones.
    """
    (place,) = rest_places([obj], rig)
    made = shaped_copy(obj, rig)
    if carriers(obj, rig):
        names = rig.data.bones.keys()
        _set_weights(made, _source_skin(obj, made, positions(made.data), rig, names), names)
    made.matrix_basis = Matrix(place.tolist())
    # An object's own transform holds no shear.
    if not np.allclose(made.matrix_basis, place, atol=1e-5):
        _move(made.data, np.linalg.pinv(np.array(made.matrix_basis)) @ place[None])
    return made


def copy_for_bones(obj: Object, rig: Object, heirs: Mapping[str, str]) -> Object:
    """An unlinked copy of a mesh of the game rig `rig`, in the rig's space. `heirs` renames or merges the bones."""
    made = copy_at_rest(obj, rig)
    if made.matrix_basis != Matrix.Identity(4):
        _move(made.data, np.array(made.matrix_basis)[None])
        made.matrix_basis = Matrix.Identity(4)
    groups = [(group, heirs[group.name]) for group in made.vertex_groups if group.name in heirs]
    if len({name for _, name in groups}) < len(groups):
        names = list(dict.fromkeys(heirs.values()))
        skin = _skin_of(made, positions(made.data), {old: names.index(new) for old, new in heirs.items()}, [])
        _set_weights(made, Binding(np.arange(len(names))).reweigh(skin), names)
        return made
    # In two steps, since one group's new name may be another's old one.
    for group, _ in groups:
        group.name = uuid.uuid4().hex
    for group, name in groups:
        group.name = name
    return made


def game_skin(obj: Object, rig: Object, names: Sequence[str]) -> Skin:
    """Every vertex of a mesh of the game rig `rig`, in the rig's space, with its strongest of the bones `names`."""
    (place,) = rest_places([obj], rig)
    skin = _source_skin(obj, obj, transformed(place, positions(obj.data)), rig, names)
    return Binding(np.arange(len(names))).reweigh(skin)


def _lost_effects(obj: Object) -> Iterator[str]:
    active = [modifier for modifier in obj.modifiers if modifier.show_viewport]
    if any(modifier.type in MOTION_MODIFIERS - {"ARMATURE"} for modifier in active):
        yield "modifiers that act on the moving mesh are left off"
    if any(modifier.type == "ARMATURE" and modifier.use_deform_preserve_volume for modifier in active):
        yield "Preserve Volume is left off, as in a game"


def _bind(obj: Object, made: Object, place: Array, transfer: Transfer) -> list[str]:
    """Move `made` into the game rest pose and weight it to game bones. Returns what it loses."""
    if not made.data.vertices:
        return []
    losses = []
    skin = _source_skin(obj, made, transformed(place, positions(made.data)), transfer.source, transfer.names)
    loose = np.flatnonzero(skin.weights.sum(1) == 0)
    if len(loose):
        _adopt(skin, loose, transfer)
        losses.append("vertices with no weight now move with the nearest skin")
    if np.sort(skin.weights, axis=1)[:, :-INFLUENCES].sum(1).max() > _NOTICEABLE_WEIGHT:
        losses.append(f"each vertex keeps its {INFLUENCES} strongest bones, as in a game")

    binding = transfer.layout.binding
    matrices = blended(transfer.to_game, skin)
    skin = binding.reweigh(Skin(transformed(matrices, skin.points), skin.bones, skin.weights))
    if binding.moves is not None:
        matrices = blended(binding.moves, skin) @ matrices
    _move(made.data, matrices @ place)
    _set_weights(made, skin, transfer.layout.anatomy.skeleton.names)
    return losses


def _source_skin(obj: Object, made: Object, points: Array, rig: Object, names: Sequence[str]) -> Skin:
    """Every weight of every vertex of `made`, the copy of `obj`. Rows sum to 1, or to 0 where no bone pulls."""
    index = {name: at for at, name in enumerate(names)}
    deforming = {bone.name: index[bone.name] for bone in rig.data.bones if bone.use_deform}
    carried = [(index[name], weight) for name, weight in carriers(obj, rig).items()]
    return _skin_of(made, points, deforming if is_deformed(obj, rig) else {}, carried)


def _skin_of(mesh: Object, points: Array, index: Mapping[str, int], otherwise: list[tuple[int, float]]) -> Skin:
    """The weights in the vertex groups that `index` numbers. A vertex with none has the weights `otherwise`."""
    bone_of = {group.index: index[group.name] for group in mesh.vertex_groups if group.name in index}
    pulls = [
        [(bone_of[group], weight) for group, weight in own if weight > 0 and group in bone_of] or otherwise
        for own in deform_weights(mesh.data)
    ]
    bones, weights = weight_table(pulls)
    return Skin(points, bones, weights / np.maximum(weights.sum(1, keepdims=True), TINY))


def _adopt(skin: Skin, loose: Array, transfer: Transfer) -> None:
    """Give the `loose` vertices the weights of the nearest weighted one, or else of the body."""
    weighted = np.flatnonzero(skin.weights.any(axis=1))
    if not len(weighted):
        layout = transfer.layout
        skin.bones[:, 0], skin.weights[:, 0] = transfer.names.index(layout.drivers[layout.anatomy.body] or ""), 1
        return
    donors = weighted[nearest(skin.points[loose], skin.points[weighted])]
    skin.bones[loose], skin.weights[loose] = skin.bones[donors], skin.weights[donors]


def _move(mesh: Mesh, matrices: Array) -> None:
    """Move each vertex by its own matrix, or all by one, in every shape key."""
    blocks = mesh.shape_keys.key_blocks if mesh.shape_keys else ()
    layers = [mesh.vertices, *(block.points for block in blocks)]
    moved = [transformed(matrices, column(layer, "co", 3)) for layer in layers]
    # Blender turns what else has a direction, such as custom normals.
    mesh.transform(Matrix(matrices[0].tolist()))
    for layer, points in zip(layers, moved, strict=True):
        layer.foreach_set("co", points.astype(np.float32).ravel())
    if np.linalg.det(matrices[0]) < 0:
        mesh.flip_normals()
    mesh.update()


def _set_weights(made: Object, skin: Skin, names: Sequence[str]) -> None:
    made.vertex_groups.clear()
    for bone in np.unique(skin.bones[skin.weights > 0]).tolist():
        group = made.vertex_groups.new(name=names[bone])
        vertices, columns = np.nonzero((skin.bones == bone) & (skin.weights > 0))
        for vertex, weight in zip(vertices.tolist(), skin.weights[vertices, columns].tolist(), strict=True):
            group.add((vertex,), weight, "REPLACE")
