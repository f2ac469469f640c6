"""Fingerprints of one object's geometry, modifiers and place.

Selection, the mode, the pose and whatever is keyed or driven are left out, since no build depends on them.
"""

import zlib
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Mesh, Modifier, NodeTree, Object, bpy_struct

from ....runtime.arrays import Array
from ..bulk import column, deform_weights
from ..game_rig import digest
from ..rig.mesh_copy import shaping_modifiers
from .attachments import animated, carriers, is_deformed

# For each type of attribute: the property that holds its values, how many, and as what.
_ATTRIBUTES = {
    "FLOAT": ("value", 1, "f"),
    "INT": ("value", 1, "i"),
    "INT8": ("value", 1, "b"),
    "BOOLEAN": ("value", 1, "?"),
    "FLOAT2": ("vector", 2, "f"),
    "FLOAT_VECTOR": ("vector", 3, "f"),
    "FLOAT_COLOR": ("color", 4, "f"),
    "BYTE_COLOR": ("color", 4, "f"),
    "INT16_2D": ("value", 2, "i"),
    "INT32_2D": ("value", 2, "i"),
    "QUATERNION": ("value", 4, "f"),
}
# Blender adds and drops these as it likes while they hold nothing but zeros.
_OPTIONAL_ATTRIBUTES = {"material_index", "sharp_face", "sharp_edge", "uv_seam"}
_TOPOLOGY = {".edge_verts", ".corner_vert"}
# Properties that only say how something is drawn or edited.
_COSMETIC = {
    *("rna_type", "name", "label", "active", "is_active", "use_pin_to_last", "is_override_data", "hide", "hide_select"),
    *("width", "height", "location", "location_absolute", "color", "use_custom_color", "parent", "render_levels"),
    *("sculpt_levels", "active_textbox", "edit_format", "texspace_location", "texspace_size", "eval_time", "original"),
    *("animation_data", "shape_keys", "preview", "materials", "library", "override_library", "asset_data", "tag"),
    *(
        "use_fake_user",
        "use_extra_user",
        "is_runtime_data",
        "library_weak_reference",
        "node_warnings",
        "panels",
        "bakes",
    ),
}
_COSMETIC_PREFIXES = ("show_", "open_", "select", "bl_", "is_select")
_CHANNELS = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")
_DEEPEST = 5
_DECIMALS = 4


def part_stamp(obj: Object, rig: Object) -> str:
    """Of all that a game mesh takes from `obj`, but for its name and materials."""
    modifiers = [_modifier(modifier, rig, (obj,)) for modifier in shaping_modifiers(obj)]
    binding = is_deformed(obj, rig), sorted(carriers(obj, rig).items())
    return digest(repr([data_stamp(obj), modifiers, binding, placement(obj, rig)]))


def data_stamp(obj: Object) -> str:
    """Of the object's own geometry: for a mesh, its vertices, topology, attributes, weights and shape keys."""
    if obj.mode == "EDIT":
        obj.update_from_editmode()
    if obj.type != "MESH":
        return digest(repr(_settings(obj.data, None, (obj,), animated(obj.data))))
    with _readable(obj.data) as mesh:
        # Python's hash of numbers is the same in every run.
        weights = hash(tuple(map(hash, map(frozenset, deform_weights(mesh))))) if obj.vertex_groups else 0
        faces = _checksum(column(mesh.polygons, "loop_start", 1, "i"))
        return digest(repr([faces, _attributes(mesh), obj.vertex_groups.keys(), weights, _shape_keys(mesh)]))


@contextmanager
def _readable(mesh: Mesh) -> Iterator[Mesh]:
    """A mesh in Edit mode shows no attribute values, but its copy does."""
    if not mesh.is_editmode:
        yield mesh
        return
    copy = mesh.copy()
    try:
        yield copy
    finally:
        bpy.data.meshes.remove(copy)


def _checksum(values: Array) -> int:
    return zlib.crc32(values.tobytes())


def _attributes(mesh: Mesh) -> list[Any]:
    found = []
    for attribute in mesh.attributes:
        name = attribute.name
        # Blender shows the first shape key in place of the positions.
        is_unused = (name.startswith(".") and name not in _TOPOLOGY) or (name == "position" and mesh.shape_keys)
        if not is_unused and attribute.data_type in _ATTRIBUTES:
            values = column(attribute.data, *_ATTRIBUTES[attribute.data_type])
            if name not in _OPTIONAL_ATTRIBUTES or values.any():
                found.append((name, attribute.domain, _checksum(values)))
    if mesh.has_custom_normals and "custom_normal" not in mesh.attributes:
        found.append(("custom_normal", "CORNER", _checksum(column(mesh.corner_normals, "vector", 3))))
    return [sorted(found), mesh.uv_layers.keys(), [layer.active_render for layer in mesh.uv_layers]]


def _shape_keys(mesh: Mesh) -> list[Any]:
    keys = mesh.shape_keys
    if keys is None:
        return []
    keyed = animated(keys)
    return [keys.use_relative] + [
        (
            *(block.name, block.relative_key.name, block.vertex_group, block.interpolation, block.frame),
            *(block.slider_min, block.slider_max, block.mute and block.path_from_id("mute") not in keyed),
            _checksum(column(block.points, "co", 3)),
        )
        for block in keys.key_blocks
    ]


def _modifier(modifier: Modifier, rig: Object, seen: tuple[ID, ...]) -> list[Any]:
    keyed, inputs = animated(modifier.id_data), []
    # Only Geometry Nodes has custom properties: its inputs.
    with suppress(TypeError):
        own = [(key, value) for key, value in modifier.items() if f'{modifier.path_from_id()}["{key}"]' not in keyed]
        inputs = [(key, _value(value, rig, seen, keyed, 0)) for key, value in own]
    return [modifier.type, _settings(modifier, rig, seen, keyed), inputs]


def placement(obj: Object, rig: Object, seen: tuple[ID, ...] = ()) -> list[Any]:
    """What decides where `obj` is on the rig at rest, without evaluating anything."""
    if obj == rig or obj in seen:
        return []
    keyed, seen = animated(obj), (*seen, obj)
    if not (_hangs_from(obj, rig) or carriers(obj, rig) or _is_moving(obj) or _is_moving(rig)):
        relative = np.linalg.pinv(_parented_matrix(rig)) @ _parented_matrix(obj)
        return list((relative.round(_DECIMALS) + 0.0).ravel().tolist())
    found: list[Any] = [tuple(getattr(obj, name)) for name in _CHANNELS if name not in keyed]
    found += [obj.rotation_mode, *(tuple(getattr(obj, f"delta_{name}")) for name in _CHANNELS if "axis" not in name)]
    found += [(each.type, _settings(each, rig, seen, keyed)) for each in obj.constraints]
    if obj.parent:
        found += [obj.parent_type, obj.parent_bone, tuple(obj.parent_vertices)]
        found += [np.array(obj.matrix_parent_inverse).tolist(), placement(obj.parent, rig, seen)]
    return found


def _lineage(obj: Object) -> list[Object]:
    return [obj, *_lineage(obj.parent)] if obj else []


def _hangs_from(obj: Object, rig: Object) -> bool:
    return rig in _lineage(obj)


def _is_moving(obj: Object) -> bool:
    return any(not animated(each).keys().isdisjoint(_CHANNELS) for each in _lineage(obj))


def _parented_matrix(obj: Object) -> Array:
    own = np.array(obj.matrix_basis)
    return _parented_matrix(obj.parent) @ np.array(obj.matrix_parent_inverse) @ own if obj.parent else own


def _settings(
    struct: bpy_struct, rig: Object | None, seen: tuple[ID, ...], keyed: Container[str], depth: int = 0
) -> list[Any]:
    """The values of a modifier, constraint, node or curve, and of what it holds."""
    found = []
    for item in struct.bl_rna.properties if depth <= _DEEPEST else ():
        name = item.identifier
        is_derived = item.is_readonly and item.type not in ("POINTER", "COLLECTION")
        if not (is_derived or name in _COSMETIC or name.startswith(_COSMETIC_PREFIXES) or _is_in(keyed, struct, name)):
            found.append(_value(getattr(struct, name), rig, seen, keyed, depth + 1))
    return found


def _is_in(paths: Container[str], struct: bpy_struct, name: str) -> bool:
    with suppress(ValueError):
        return bool(paths) and struct.path_from_id(name) in paths
    return False


def _value(value: Any, rig: Object | None, seen: tuple[ID, ...], keyed: Container[str], depth: int) -> Any:
    if isinstance(value, ID):
        return _used_block(value, rig, seen)
    if isinstance(value, bpy_struct):
        return _settings(value, rig, seen, keyed, depth)
    if isinstance(value, set):
        return sorted(value)
    if value is None or isinstance(value, str | bytes | int | float):
        return value
    return [_value(each, rig, seen, keyed, depth) for each in value]


def _used_block(block: ID, rig: Object | None, seen: tuple[ID, ...]) -> Any:
    """What a modifier or constraint takes from a block that it points to."""
    if block == rig or block in seen:
        return True
    if isinstance(block, Object):
        shape = block.type in ("MESH", "LATTICE", "CURVE") and rig is not None and data_stamp(block)
        return [rig and placement(block, rig, seen), shape]
    if isinstance(block, NodeTree):
        keyed, seen = animated(block), (*seen, block)
        nodes = sorted((node.name, repr(_settings(node, rig, seen, keyed, _DEEPEST - 1))) for node in block.nodes)
        ends = ((link.from_socket, link.to_socket, link.is_muted) for link in block.links)
        return [nodes, sorted((start.path_from_id(), end.path_from_id(), is_muted) for start, end, is_muted in ends)]
    return _settings(block, rig, (*seen, block), animated(block)) if block.id_type == "TEXTURE" else block.name_full
