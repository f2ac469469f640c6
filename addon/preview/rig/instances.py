"""Animals with no armature: the graphics card skins one copy of the meshes for each. They have no shape keys."""

from functools import cache
from typing import NamedTuple

import bpy
import gpu
import numpy as np
from bpy.types import Material, Object
from gpu.types import Buffer, GPUBatch, GPUShader, GPUShaderCreateInfo, GPUStageInterfaceInfo, GPUTexture
from gpu_extras.batch import batch_for_shader

from ....runtime import Skeleton, rigid
from ....runtime.arrays import Array
from ....runtime.scaling import from_inherited, model_matrices
from ...scene.bulk import column
from ...scene.rig.skins import game_skin
from ...scene.source.survey import skinned_meshes

_UNPAINTED = (0.8, 0.8, 0.8, 1.0)

# A row of `bones` has three texels for each bone's matrix. The first row undoes the rest pose.
_VERTEX = """
vec3 moved(vec3 point, int bone, int row) {
    vec4 whole = vec4(point, 1.0);
    return vec3(
        dot(texelFetch(bones, ivec2(3 * bone, row), 0), whole),
        dot(texelFetch(bones, ivec2(3 * bone + 1, row), 0), whole),
        dot(texelFetch(bones, ivec2(3 * bone + 2, row), 0), whole));
}
void main() {
    vec3 skinned = vec3(0.0);
    for (int pull = 0; pull < 4; pull++) {
        int bone = int(joints[pull]);
        skinned += weights[pull] * moved(moved(position, bone, 0), bone, gl_InstanceID + 1);
    }
    seen = (view * vec4(skinned, 1.0)).xyz;
    place = uv;
    gl_Position = projection * vec4(seen, 1.0);
}
"""
_FRAGMENT = """
void main() {
    vec3 normal = normalize(cross(dFdx(seen), dFdy(seen)));
    normal *= sign(dot(normal, -seen));
    float light = 0.1 + 0.5 * max(dot(normal, vec3(-0.3, 0.5, 0.8)), 0.0);
    shown = vec4(texture(paint, place).rgb * light, 1.0);
}
"""


class _Surface(NamedTuple):
    """The triangles of one mesh that have one material."""

    corners: dict[str, Array]
    """By the shader's input."""
    colour: tuple[float, ...]
    image: str


class Instances:
    """It holds no Blender data, and needs no graphics card until it is drawn."""

    def __init__(self, rig: Object, skeleton: Skeleton) -> None:
        self._skeleton = skeleton
        self._surfaces = [surface for mesh in skinned_meshes(rig) for surface in _surfaces(mesh, rig, skeleton)]
        self._batches: list[GPUBatch] = []
        self._unrest = rigid.to_matrix(rigid.inverse(skeleton.model_rest))[None]
        self.matrices = self._unrest[:0]
        """`[animal, bone, 4, 4]` in the space that the herd moves in."""

    def pose(self, local: Array, roots: Array, scales: Array | None) -> None:
        """As `PoseWriter.write_poses`. `local` is written over."""
        local[:, 0] = roots
        if scales is None:
            self.matrices = rigid.to_matrix(self._skeleton.to_model(local))
        else:
            self.matrices = model_matrices(self._skeleton, from_inherited(self._skeleton, local, scales), scales)

    def draw(self, is_textured: bool) -> None:
        """For a `POST_VIEW` handler."""
        shader = _shader()
        self._batches = self._batches or [batch_for_shader(shader, "TRIS", each.corners) for each in self._surfaces]
        rows = np.concatenate([self._unrest, self.matrices])[:, :, :3]
        shader.bind()
        shader.uniform_float("view", gpu.matrix.get_model_view_matrix())
        shader.uniform_float("projection", gpu.matrix.get_projection_matrix())
        shader.uniform_sampler("bones", bones := _texture(rows.reshape(len(rows), -1, 4)))
        for surface, batch in zip(self._surfaces, self._batches, strict=True):
            image = bpy.data.images.get(surface.image) if is_textured else None
            paint = gpu.texture.from_image(image) if image else _texture(np.array([[surface.colour]]))
            shader.uniform_sampler("paint", paint)
            batch.draw_instanced(shader, instance_count=bones.height - 1)


def _surfaces(obj: Object, rig: Object, skeleton: Skeleton) -> list[_Surface]:
    mesh, skin = obj.data, game_skin(obj, rig, skeleton.names)
    loops = column(mesh.loop_triangles, "loops", 3, np.int32)
    vertices = column(mesh.loop_triangles, "vertices", 3, np.int32)
    slots = column(mesh.loop_triangles, "material_index", 1, np.int32).ravel()
    layer = mesh.uv_layers.active
    uv = column(layer.uv, "vector", 2) if layer else np.zeros((len(mesh.loops), 2))
    surfaces = []
    for slot in np.unique(slots).tolist():
        own = vertices[slots == slot].ravel()
        corners = {"position": skin.points[own], "joints": skin.bones[own], "weights": skin.weights[own]}
        corners["uv"] = uv[loops[slots == slot].ravel()]
        material = obj.material_slots[slot].material if slot < len(obj.material_slots) else None
        colour = tuple(material.diffuse_color) if material else _UNPAINTED
        surfaces.append(
            _Surface({name: own.astype(np.float32) for name, own in corners.items()}, colour, _image(material))
        )
    return surfaces


def _image(material: Material | None) -> str:
    """The name of the image that gives the base colour, if one does."""
    links = material.node_tree.links if material and material.node_tree else ()
    images = (getattr(link.from_node, "image", None) for link in links if link.to_socket.name == "Base Color")
    return next((image.name for image in images if image), "")


def _texture(texels: Array) -> GPUTexture:
    """Of `[row, column, 4]`."""
    numbers = np.ascontiguousarray(texels, np.float32).ravel()
    return GPUTexture(texels.shape[1::-1], format="RGBA32F", data=Buffer("FLOAT", len(numbers), numbers))


@cache
def _shader() -> GPUShader:
    passed = GPUStageInterfaceInfo("footfall_instances")
    passed.smooth("VEC3", "seen")
    passed.smooth("VEC2", "place")
    info = GPUShaderCreateInfo()
    for slot, (kind, name) in enumerate(
        (("VEC3", "position"), ("VEC4", "joints"), ("VEC4", "weights"), ("VEC2", "uv"))
    ):
        info.vertex_in(slot, kind, name)
    for slot, name in enumerate(("bones", "paint")):
        info.sampler(slot, "FLOAT_2D", name)
    for name in ("view", "projection"):
        info.push_constant("MAT4", name)
    info.vertex_out(passed)
    info.fragment_out(0, "VEC4", "shown")
    info.vertex_source(_VERTEX)
    info.fragment_source(_FRAGMENT)
    return gpu.shader.create_from_info(info)
