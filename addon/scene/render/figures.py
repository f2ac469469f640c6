"""A game rig's meshes as one light, coloured figure."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
from bpy.types import Image, Material, Mesh, Node, NodeSocket, Object

from ....runtime.arrays import TINY, Array
from ...authoring.review import Figure, bone_figure, simplified
from ...authoring.rig.survey import INFLUENCES, Skin
from ..bulk import column, positions
from ..game_rig import GameRig
from ..rig.shape_offsets import shape_offsets

MOST_TRIANGLES = 12_000
_PLAIN = (0.32, 0.29, 0.26)
_GAMMA = 2.2


def figure_of(rig: GameRig) -> Figure:
    """The rig's meshes, simplified and coloured; or its bones, if it has no mesh."""
    meshes = [obj for obj in rig.meshes if obj.data.polygons]
    if not meshes:
        return bone_figure(rig.anatomy)
    points = [positions(obj.data) for obj in meshes]
    starts = np.cumsum([0, *map(len, points)])
    faces = [column(obj.data.loop_triangles, "vertices", 3, np.int32) for obj in meshes]
    triangles = np.concatenate([own + start for own, start in zip(faces, starts, strict=False)])
    vertices, kept, triangles = simplified(np.concatenate(points), triangles, MOST_TRIANGLES)
    if not len(kept):
        return bone_figure(rig.anatomy)
    index = {name: at for at, name in enumerate(rig.anatomy.skeleton.names)}
    chosen = np.split(vertices, np.searchsorted(vertices, starts[1:-1]))
    rows = (_pulls(obj, own - start, index) for obj, own, start in zip(meshes, chosen, starts, strict=False))
    pulls = np.array(list(chain.from_iterable(rows)))
    weights = pulls[..., 0] / pulls[..., 0].sum(axis=1, keepdims=True)
    skin = Skin(np.concatenate(points)[vertices], pulls[..., 1].astype(np.intp), weights)
    colours = np.concatenate([_colours(obj) for obj in meshes])[kept]
    return Figure(skin, triangles, colours, shape_offsets(meshes, vertices))


def _pulls(obj: Object, vertices: Array, index: dict[str, int]) -> Iterator[list[tuple[float, int]]]:
    """The strongest `(weight, bone)` pairs of each vertex. One with none follows the root."""
    bone_of = {group.index: index[group.name] for group in obj.vertex_groups if group.name in index}
    for vertex in vertices.tolist():
        own = [(pull.weight, bone_of[pull.group]) for pull in obj.data.vertices[vertex].groups if pull.group in bone_of]
        yield [*sorted(own, reverse=True), *[(TINY, 0)] * INFLUENCES][:INFLUENCES]


def _colours(obj: Object) -> Array:
    """`[triangle, 3]` linear RGB: each material's base colour, be it plain, a texture or painted on the vertices."""
    mesh = obj.data
    corners = column(mesh.loop_triangles, "loops", 3, np.int32)
    slots = column(mesh.loop_triangles, "material_index", 1, np.int32)[:, 0]
    colours = _painted(mesh, corners) if mesh.color_attributes else np.tile(_PLAIN, (len(corners), 1))
    for number, slot in enumerate(obj.material_slots):
        if slot.material is None:
            continue
        own, socket = slots == number, _base_colour(slot.material)
        nodes = list(upstream(socket)) if socket else []
        images = [node.image for node in nodes if node.type == "TEX_IMAGE" and node.image]
        if images and not images[0].size[0]:  # Its file is missing.
            colours[own] = _PLAIN
        elif images and mesh.uv_layers:
            colours[own] = _sampled(images[0], column(mesh.uv_layers[0].data, "uv", 2)[corners[own]].mean(axis=1))
        elif not (mesh.color_attributes and any(node.type in ("VERTEX_COLOR", "ATTRIBUTE") for node in nodes)):
            colours[own] = (socket.default_value if socket and not nodes else slot.material.diffuse_color)[:3]
    return colours


def _base_colour(material: Material) -> NodeSocket | None:
    nodes = material.node_tree.nodes if material.node_tree else ()
    shaders = (node for node in nodes if node.type in ("BSDF_PRINCIPLED", "BSDF_DIFFUSE", "EMISSION"))
    return next((node.inputs[0] for node in shaders if node.outputs[0].is_linked), None)


def upstream(socket: NodeSocket) -> Iterator[Node]:
    """The nodes that feed `socket`, depth first."""
    for link in socket.links:
        if link.is_valid:
            yield link.from_node
            for earlier in link.from_node.inputs:
                yield from upstream(earlier)


def _painted(mesh: Mesh, corners: Array) -> Array:
    layer = mesh.color_attributes[max(mesh.color_attributes.render_color_index, 0)]
    at = corners if layer.domain == "CORNER" else column(mesh.loop_triangles, "vertices", 3, np.int32)
    return column(layer.data, "color", 4)[at, :3].mean(axis=1)


def _sampled(image: Image, uv: Array) -> Array:
    width, height = image.size
    pixels = np.empty(width * height * image.channels, np.float32)
    image.pixels.foreach_get(pixels)
    x, y = np.minimum(np.nan_to_num(uv) % 1 * (width, height), (width - 1, height - 1)).astype(int).T
    found = pixels.reshape(height, width, -1)[y, x, :3]
    return found if image.is_float else found**_GAMMA
