"""Copy a mesh as a game needs it: with its modifiers applied, and each shape key as a plain offset from the basis."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import bpy
import numpy as np
from bpy.types import Mesh, Modifier, Object, Scene
from mathutils.kdtree import KDTree

from ....runtime.arrays import Array
from ..bulk import column, deform_weights, positions
from ..source.attachments import animated
from ..source.isolation import changed, evaluate, side_scene
from ..transaction.backups import discard_objects

MOTION_MODIFIERS = {
    *("ARMATURE", "CLOTH", "COLLISION", "CORRECTIVE_SMOOTH", "DYNAMIC_PAINT", "EXPLODE", "FLUID", "HOOK"),
    *("MESH_CACHE", "MESH_DEFORM", "PARTICLE_SYSTEM", "SOFT_BODY", "SURFACE_DEFORM", "WAVE"),
}
"""Modifiers that act on the moving mesh. All others shape it, and are applied."""

# A key that changes the topology, as by leaving a Mirror's seam, is evaluated at a smaller weight and scaled up.
_TRIAL_WEIGHTS = (1, 1 / 8, 1 / 64, 1 / 512, 1 / 4096)
# Blender's own limit. Curved interpolation gives absolute keys weights outside 0 to 1.
_WIDEST_SLIDER = 10


def shaping_modifiers(obj: Object) -> list[Modifier]:
    return [each for each in obj.modifiers if each.show_viewport and each.type not in MOTION_MODIFIERS]


def shaped_copy(obj: Object, rig: Object) -> Object:
    """An unlinked mesh object with the geometry, vertex groups and materials of `obj`, in its own space.

    Each shape key at 1 has the shape that Blender shows for it, and none is keyed or driven. `rig` is held at rest.
    """
    made = bpy.data.objects.new(obj.name, obj.data.copy() if obj.type == "MESH" else bpy.data.meshes.new(obj.name))
    try:
        made.data.use_fake_user = False
        made.data.animation_data_clear()
        if obj.type != "MESH" or shaping_modifiers(obj):
            _apply_modifiers(obj, rig, made)
        elif not _has_plain_keys(obj):
            _set_shape_keys(made, obj, _basis(obj), list(_key_offsets(obj)))
        elif made.data.shape_keys:
            made.data.shape_keys.animation_data_clear()
            made.data.vertices.foreach_set("co", _basis(obj).ravel())
        made.color = obj.color
        for at, slot in enumerate(obj.material_slots[: len(made.data.materials)]):
            made.data.materials[at] = slot.material
    except BaseException:
        discard_objects([made])
        raise
    return made


def nearest(points: Array, among: Array) -> list[int]:
    """For each of `points` `[point, 3]`, the index of the nearest of `among`."""
    tree = KDTree(len(among))
    for at, point in enumerate(among.tolist()):
        tree.insert(point, at)
    tree.balance()
    return [tree.find(point)[1] for point in points.tolist()]


def _basis(obj: Object) -> Array:
    return column(obj.data.shape_keys.key_blocks[0].points, "co", 3)


def _has_plain_keys(obj: Object) -> bool:
    keys = obj.data.shape_keys
    if keys is None:
        return True
    basis, *blocks = keys.key_blocks
    return keys.use_relative and not any(b.mute or b.vertex_group or b.relative_key != basis for b in blocks)


def _key_offsets(obj: Object) -> Iterator[Array]:
    """`[vertex, 3]` for each key but the basis: how far it moves the mesh at full weight, before the modifiers."""
    keys = obj.data.shape_keys
    basis, *blocks = keys.key_blocks
    keyed = animated(keys)
    weights = list(deform_weights(obj.data)) if any(block.vertex_group for block in blocks) else []
    for block in blocks:
        start = block.relative_key if keys.use_relative else basis
        offsets = column(block.points, "co", 3) - column(start.points, "co", 3)
        if keys.use_relative and block.mute and block.path_from_id("mute") not in keyed:
            offsets[:] = 0
        elif keys.use_relative and weights and (group := obj.vertex_groups.get(block.vertex_group)):
            index = group.index
            offsets *= np.array([dict(pulls).get(index, 0) for pulls in weights], np.float32)[:, None]
        yield offsets


def _set_shape_keys(made: Object, obj: Object, basis: Array, offsets: Sequence[Array]) -> None:
    """Give `made` the shape keys of `obj`, with these `offsets` from `basis`."""
    keys = obj.data.shape_keys
    _clear_shape_keys(made)
    made.data.vertices.foreach_set("co", basis.ravel())
    made.shape_key_add(name=keys.key_blocks[0].name, from_mix=False)
    for block, offset in zip(keys.key_blocks[1:], offsets, strict=True):
        key = made.shape_key_add(name=block.name, from_mix=False)
        key.points.foreach_set("co", (basis + offset).astype(np.float32).ravel())
        # Blender keeps each end of the range within the other.
        key.slider_min, key.slider_max, key.value = -_WIDEST_SLIDER, _WIDEST_SLIDER, 0
        if keys.use_relative:
            key.slider_min, key.slider_max, key.value = block.slider_min, block.slider_max, block.value
    made.data.update()


def _clear_shape_keys(obj: Object) -> None:
    """Blender counts a user too many for the keys of a copied mesh. Left behind, they make saving report errors."""
    uid = obj.data.shape_keys and obj.data.shape_keys.session_uid
    obj.shape_key_clear()
    bpy.data.batch_remove([keys for keys in bpy.data.shape_keys if keys.session_uid == uid])


def _apply_modifiers(obj: Object, rig: Object, made: Object) -> None:
    """Blender cannot apply modifiers to a mesh with shape keys, so each key goes through them on its own."""
    has_keys, cage = obj.type == "MESH" and obj.data.shape_keys, made.data
    if has_keys:
        _clear_shape_keys(made)
        cage.vertices.foreach_set("co", _basis(obj).ravel())
    try:
        with _stand_in(obj, rig, cage) as (stand_in, scene):
            graph = evaluate(scene)
            evaluated = stand_in.evaluated_get(graph)
            made.data = bpy.data.meshes.new_from_object(evaluated, preserve_all_data_layers=True, depsgraph=graph)
            if has_keys:
                stack = _Stack(stand_in, scene, _basis(obj))
                shaped = positions(made.data)
                _set_shape_keys(made, obj, shaped, [stack.passed(offsets, shaped) for offsets in _key_offsets(obj)])
    finally:
        if made.data != cage:
            bpy.data.meshes.remove(cage)


@contextmanager
def _stand_in(obj: Object, rig: Object, cage: Mesh) -> Iterator[tuple[Object, Scene]]:
    """A copy with only the shaping modifiers, which can be evaluated even if `obj` is hidden or linked."""
    copy = obj.copy()
    try:
        copy.animation_data_clear()
        copy.hide_viewport = False
        if obj.type == "MESH":
            copy.data = cage
        for modifier in set(copy.modifiers) - set(shaping_modifiers(copy)):
            copy.modifiers.remove(modifier)
        with changed(rig.data, "pose_position", "REST"), side_scene([copy]) as scene:
            yield copy, scene
    finally:
        bpy.data.objects.remove(copy)


class _Stack:
    """Evaluates a stand-in's modifiers on other vertex positions."""

    def __init__(self, stand_in: Object, scene: Scene, basis: Array) -> None:
        self._stand_in, self._scene, self._basis = stand_in, scene, basis
        self._at_rest: dict[int, tuple[Array, Array]] = {}

    def passed(self, offsets: Array, shaped: Array) -> Array:
        """`offsets` of the unmodified vertices as offsets of `shaped`, which are the modified ones."""
        if not (offsets.any() and len(shaped)):
            return np.zeros_like(shaped)
        # Decimate and Remesh give other vertices for any change. The nearest vertex before them then stands in.
        results = (self._through(count, offsets) for count in range(len(self._stand_in.modifiers), 0, -1))
        points, moves = next(filter(None, results), (self._basis, offsets))
        is_same = points.shape == shaped.shape and np.allclose(points, shaped, atol=1e-6)
        return moves if is_same else moves[nearest(shaped, points)]

    def _through(self, count: int, offsets: Array) -> tuple[Array, Array] | None:
        """The vertices after the first `count` modifiers and their offsets, if the topology holds."""
        if count not in self._at_rest:
            self._at_rest[count] = self._evaluated(count, self._basis)
        rest, edges = self._at_rest[count]
        for weight in _TRIAL_WEIGHTS:
            points, new_edges = self._evaluated(count, self._basis + offsets * weight)
            if len(points) == len(rest) and np.array_equal(new_edges, edges):
                return rest, (points - rest) / weight
        return None

    def _evaluated(self, count: int, points: Array) -> tuple[Array, Array]:
        for at, modifier in enumerate(self._stand_in.modifiers):
            modifier.show_viewport = at < count
        self._stand_in.data.vertices.foreach_set("co", points.astype(np.float32).ravel())
        self._stand_in.data.update()
        mesh = self._stand_in.evaluated_get(evaluate(self._scene)).data
        return positions(mesh), column(mesh.edges, "vertices", 2, np.int32)
