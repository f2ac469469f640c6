"""Copy the animator's meshes into game space, weighted to the game skeleton."""

from collections.abc import Sequence
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Mesh, Object, Scene
from mathutils import Matrix
from mathutils.kdtree import KDTree

from ...runtime.arrays import TINY, Array, transformed
from ..authoring.rigging.binding import blended
from ..authoring.rigging.layout import Layout
from ..authoring.rigging.rebuild import listed
from ..authoring.rigging.survey import INFLUENCES, Skin
from .backups import discard_objects
from .bulk import column, positions
from .isolation import changed, evaluate, side_scene

SKIN_PROPERTY = "footfall_skin"
"""Marks the mesh objects that a build made, and the next may replace."""

# Modifiers that act on the moving mesh. All others shape it, and are applied.
_MOTION_MODIFIERS = {
    *("ARMATURE", "CLOTH", "COLLISION", "CORRECTIVE_SMOOTH", "DYNAMIC_PAINT", "EXPLODE", "FLUID", "HOOK"),
    *("MESH_CACHE", "MESH_DEFORM", "PARTICLE_SYSTEM", "SOFT_BODY", "SURFACE_DEFORM", "WAVE"),
}
_NOTICEABLE_WEIGHT = 0.02


@dataclass(frozen=True, eq=False)
class Transfer:
    """What takes a mesh from the source rig to the game rig."""

    source: Object
    names: tuple[str, ...]
    """The source's bones, in the survey's order."""
    to_game: Array
    """`[bone, 4, 4]` from the source's armature space at rest to game space in the surveyed pose."""
    layout: Layout


def copy_skins(meshes: Sequence[Object], transfer: Transfer) -> tuple[list[Object], list[str]]:
    """Unlinked copies of `meshes`, ready to `attach`, and notes on what they lose."""
    stand_ins = [_stand_in(obj) for obj in meshes]
    made: list[Object] = []
    losses: dict[str, list[str]] = {}
    rig = transfer.source
    try:
        with (
            changed(rig.data, "pose_position", "REST"),
            changed(rig, "hide_viewport", False),
            side_scene([rig, *stand_ins]) as scene,
        ):
            graph = evaluate(scene)
            to_rig = np.linalg.inv(rig.evaluated_get(graph).matrix_world)
            places = [to_rig @ np.array(obj.evaluated_get(graph).matrix_world) for obj in stand_ins]
            for obj, stand_in, place in zip(meshes, stand_ins, places, strict=True):
                made.append(bpy.data.objects.new(obj.name, _shaped(stand_in, scene)))
                if obj.data.shape_keys:
                    _keep_shape_keys(stand_in, made[-1], scene)
                for loss in [*_bind(obj, made[-1], place, transfer), *_lost_effects(obj, made[-1])]:
                    losses.setdefault(loss, []).append(obj.name)
                _keep_look(obj, made[-1])
    except BaseException:
        discard_objects(made)
        raise
    finally:
        for stand_in in stand_ins:
            bpy.data.objects.remove(stand_in)
    return made, [f"{listed(names)}: {loss}." for loss, names in losses.items()]


def attach(mesh: Object, armature: Object) -> None:
    mesh[SKIN_PROPERTY] = True
    mesh.parent = armature
    mesh.modifiers.new("Armature", "ARMATURE").object = armature


def own_meshes(armature: Object) -> list[Object]:
    """Those that were attached, as against the animator's."""
    return [child for child in armature.children if SKIN_PROPERTY in child]


def _stand_in(obj: Object) -> Object:
    """A copy that can be evaluated unposed even if `obj` is hidden or linked."""
    copy = obj.copy()
    copy.hide_viewport = False
    for modifier in list(copy.modifiers):
        if modifier.type in _MOTION_MODIFIERS or not modifier.show_viewport:
            copy.modifiers.remove(modifier)
    copy.show_only_shape_key, copy.active_shape_key_index = True, 0
    return copy


def _shaped(stand_in: Object, scene: Scene) -> Mesh:
    if not stand_in.modifiers:
        mesh = stand_in.data.copy()
    else:
        graph = evaluate(scene)
        evaluated = stand_in.evaluated_get(graph)
        mesh = bpy.data.meshes.new_from_object(evaluated, preserve_all_data_layers=True, depsgraph=graph)
    mesh.use_fake_user = False
    return mesh


def _keep_shape_keys(stand_in: Object, made: Object, scene: Scene) -> None:
    """Put each shape key through the modifiers, which Blender cannot apply to a mesh that has any."""
    if not stand_in.modifiers:
        # Drivers would tie the copy to the source rig.
        made.data.shape_keys.animation_data_clear()
        return
    made.shape_key_clear()
    for at, block in enumerate(stand_in.data.shape_keys.key_blocks):
        stand_in.active_shape_key_index = at
        points = positions(stand_in.evaluated_get(evaluate(scene)).data)
        if len(points) == len(made.data.vertices):
            key = made.shape_key_add(name=block.name, from_mix=False)
            key.data.foreach_set("co", points.ravel())
            key.slider_min, key.slider_max, key.value = block.slider_min, block.slider_max, block.value


def _keep_look(obj: Object, made: Object) -> None:
    made.color = obj.color
    for at, slot in enumerate(obj.material_slots[: len(made.data.materials)]):
        made.data.materials[at] = slot.material


def _lost_effects(obj: Object, made: Object) -> list[str]:
    keys, kept = obj.data.shape_keys, made.data.shape_keys
    active = [modifier for modifier in obj.modifiers if modifier.show_viewport]
    effects = {
        "modifiers that act on the moving mesh are left off": any(
            modifier.type in _MOTION_MODIFIERS - {"ARMATURE"} for modifier in active
        ),
        "Preserve Volume is left off, as in a game": any(
            modifier.type == "ARMATURE" and modifier.use_deform_preserve_volume for modifier in active
        ),
        "shape keys are kept without their drivers and keys": keys and keys.animation_data,
        "shape keys that change the number of vertices are dropped": keys
        and len(keys.key_blocks) > (len(kept.key_blocks) if kept else 0),
    }
    return [effect for effect, is_lost in effects.items() if is_lost]


def _bind(obj: Object, made: Object, place: Array, transfer: Transfer) -> list[str]:
    """Move `made` into the game rest pose and weight it to game bones. Returns what it loses."""
    if not made.data.vertices:
        return []
    losses = []
    skin = _source_skin(obj, made, transformed(place, positions(made.data)), transfer)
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


def _source_skin(obj: Object, made: Object, points: Array, transfer: Transfer) -> Skin:
    """Every weight of every vertex, to source bones. Rows sum to 1, or to 0 where no bone pulls."""
    rig = transfer.source
    index = {name: at for at, name in enumerate(transfer.names)}
    is_deformed = (obj.parent == rig and obj.parent_type == "ARMATURE") or any(
        modifier.type == "ARMATURE" and modifier.object == rig for modifier in obj.modifiers
    )
    deforming = {bone.name for bone in rig.data.bones if bone.use_deform and is_deformed}
    bone_of = {group.index: index[group.name] for group in made.vertex_groups if group.name in deforming}
    pulls = [
        [(bone_of[pull.group], pull.weight) for pull in vertex.groups if pull.group in bone_of]
        for vertex in made.data.vertices
    ]
    most = max(1, *map(len, pulls))
    table = np.array([row + [(0, 0.0)] * (most - len(row)) for row in pulls])
    bones, weights = table[..., 0].astype(np.intp), table[..., 1]
    while obj.parent and obj.parent != rig:
        obj = obj.parent
    if obj.parent == rig and obj.parent_type == "BONE" and obj.parent_bone in index:
        loose = weights.sum(1) == 0
        bones[loose, 0], weights[loose, 0] = index[obj.parent_bone], 1
    return Skin(points, bones, weights / np.maximum(weights.sum(1, keepdims=True), TINY))


def _adopt(skin: Skin, loose: Array, transfer: Transfer) -> None:
    """Give the `loose` vertices the weights of the nearest weighted one, or else of the body."""
    weighted = np.flatnonzero(skin.weights.any(axis=1))
    if not len(weighted):
        layout = transfer.layout
        skin.bones[:, 0], skin.weights[:, 0] = transfer.names.index(layout.drivers[layout.anatomy.body] or ""), 1
        return
    tree = KDTree(len(weighted))
    for vertex in weighted.tolist():
        tree.insert(skin.points[vertex], vertex)
    tree.balance()
    nearest = [tree.find(point)[1] for point in skin.points[loose]]
    skin.bones[loose], skin.weights[loose] = skin.bones[nearest], skin.weights[nearest]


def _move(mesh: Mesh, matrices: Array) -> None:
    """Move each vertex by its own matrix, in every shape key."""
    blocks = mesh.shape_keys.key_blocks if mesh.shape_keys else ()
    layers = [mesh.vertices, *(block.data for block in blocks)]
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
