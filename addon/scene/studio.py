"""A throwaway scene to render in: engine, light, materials and floor, alike in Workbench and Cycles."""

import contextlib
import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector

from ...runtime.files import scratch_folder
from .bulk import column

WORKBENCH = "BLENDER_WORKBENCH"
CYCLES = "CYCLES"

Colour = tuple[float, float, float]
BACKGROUND: Colour = (0.76, 0.81, 0.87)
FLOOR_TILES: tuple[Colour, Colour] = ((0.92, 0.92, 0.9), (0.85, 0.86, 0.85))  # sRGB, unlike the others
TOWARDS_SUN = Vector((-0.25, -0.3, 1.0)).normalized()
SUNLIGHT = 1.0
FILL_LIGHT, FILL_CONTRAST = 0.36, 0.14
STILL_SAMPLES = 8
MOVIE_SAMPLES = 2
PROBE_SECONDS = 60

_KINDS = (
    "scenes",
    "objects",
    "armatures",
    "meshes",
    "curves",
    "fonts",
    "cameras",
    "lights",
    "worlds",
    "materials",
    "images",
    "actions",
)
_PROBE = """
import os, bpy
render = bpy.context.scene.render
render.engine, render.resolution_x, render.resolution_y = {engine!r}, 4, 4
bpy.context.scene.display.render_aa = "OFF"
render.filepath = {picture!r}
bpy.ops.render.render(write_still=True)
os._exit(0)
"""


@functools.cache
def best_engine() -> str:
    """Workbench if OpenGL works here, else Cycles.

    Blender aborts the process when it finds no OpenGL, so another process tries first.
    """
    if not bpy.app.background:
        return WORKBENCH
    if bpy.app.binary_path:
        command = [bpy.app.binary_path, "--background", "--factory-startup", "--python-expr"]
    else:
        command = [sys.executable, "-c"]
    with scratch_folder() as folder:
        picture = folder / "probe.png"
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(
                [*command, _PROBE.format(engine=WORKBENCH, picture=str(picture))],
                env=os.environ | dict.fromkeys(("TMPDIR", "TEMP"), str(folder)),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=PROBE_SECONDS,
                check=False,
            )
        return WORKBENCH if picture.exists() else CYCLES


@contextlib.contextmanager
def open_studio(size: tuple[int, int], engine: str | None) -> Iterator[bpy.types.Scene]:
    """A lit, empty scene of `size` pixels with a camera. Data made in the block is removed after it."""
    before = _all_data()
    try:
        scene = bpy.data.scenes.new("Footfall studio")
        render, source = scene.render, bpy.context.scene.render
        render.engine = engine or best_engine()
        render.resolution_x, render.resolution_y = size
        render.resolution_percentage = 100
        render.fps, render.fps_base = source.fps, source.fps_base
        render.dither_intensity = 0.0
        render.use_stamp_filename = False
        scene.view_settings.view_transform = "Standard"
        scene.camera = add_object(scene, bpy.data.cameras.new("Camera"))
        scene.world = bpy.data.worlds.new("Backdrop")
        (_set_up_cycles if render.engine == CYCLES else _set_up_workbench)(scene)
        yield scene
    finally:
        bpy.data.batch_remove(_all_data() - before)


def add_object(scene: bpy.types.Scene, data: bpy.types.ID, *, shadow: bool = True) -> bpy.types.Object:
    obj = bpy.data.objects.new(data.name, data)
    obj.display.show_shadows = obj.visible_shadow = shadow
    scene.collection.objects.link(obj)
    return obj


def matte(colour: Colour, image: bpy.types.Image | None = None) -> bpy.types.Material:
    """A material of one linear colour, or of an image.

    In Cycles the fill light is emitted by the surface itself, so a few samples give a picture without noise.
    """
    material = bpy.data.materials.new("Matte")
    material.diffuse_color = (*colour, 1.0)
    material.cycles.emission_sampling = "NONE"
    tree = _empty_tree(material)
    sunlit, fill = tree.nodes.new("ShaderNodeBsdfDiffuse"), tree.nodes.new("ShaderNodeEmission")
    total = tree.nodes.new("ShaderNodeAddShader")
    tree.links.new(_fill_strength(tree), fill.inputs["Strength"])
    tree.links.new(sunlit.outputs[0], total.inputs[0])
    tree.links.new(fill.outputs[0], total.inputs[1])
    tree.links.new(total.outputs[0], tree.nodes.new("ShaderNodeOutputMaterial").inputs["Surface"])
    for shader in (sunlit, fill):
        shader.inputs["Color"].default_value = material.diffuse_color
    if image:
        texture = tree.nodes.active = tree.nodes.new("ShaderNodeTexImage")
        texture.image = image
        for shader in (sunlit, fill):
            tree.links.new(texture.outputs["Color"], shader.inputs["Color"])
    return material


def chequer() -> bpy.types.Material:
    """Floor tiles, two to a unit of texture space each way."""
    pixels = 128
    half = np.arange(pixels) < pixels // 2
    colours = np.ones((pixels, pixels, 4), np.float32)
    colours[..., :3] = np.array(FLOOR_TILES)[(half[:, None] ^ half).astype(int)]
    image = bpy.data.images.new("Tiles", pixels, pixels)
    image.pixels.foreach_set(colours.ravel())
    return matte(FLOOR_TILES[0], image)


def lay_tiles(mesh: bpy.types.Mesh, material: bpy.types.Material, plan: np.ndarray) -> None:
    """Cover `mesh` with a `chequer`; `plan` is each vertex's place on the floor, [vertex, 2], in tiles."""
    corners = column(mesh.loops, "vertex_index", 1, np.int32)
    while mesh.uv_layers:
        mesh.uv_layers.remove(mesh.uv_layers[0])
    mesh.uv_layers.new().data.foreach_set("uv", (plan[corners] / 2).ravel())
    mesh.materials.clear()
    mesh.materials.append(material)


def shoot(scene: bpy.types.Scene, path: Path, *, animation: bool = False) -> None:
    """Render the current frame, or the whole frame range, to exactly `path`."""
    # Blender would expand `#` and `{}` in the caller's path, so it never sees it.
    with scratch_folder() as folder:
        shutil.copyfile(render_into(scene, folder, animation=animation)[0], path)


def render_into(scene: bpy.types.Scene, folder: Path, *, animation: bool) -> list[Path]:
    """Render into an empty folder, and return its files in the order of their frames."""
    scene.display.render_aa = "FXAA" if animation else "5"
    if scene.render.engine == CYCLES:
        scene.cycles.samples = MOVIE_SAMPLES if animation else STILL_SAMPLES
    scene.render.filepath = str(folder / "shot")
    bpy.ops.render.render(animation=animation, write_still=not animation, scene=scene.name)
    return sorted(folder.iterdir(), key=lambda file: (len(file.name), file.name))


def _all_data() -> set[bpy.types.ID]:
    return {block for kind in _KINDS for block in getattr(bpy.data, kind)}


def _empty_tree(owner: bpy.types.ID) -> bpy.types.NodeTree:
    if owner.node_tree is None:
        owner.use_nodes = True
    owner.node_tree.nodes.clear()
    return owner.node_tree


def _seen_directly(tree: bpy.types.NodeTree) -> bpy.types.NodeSocket:
    """1 for the camera and 0 for other surfaces, which a glow would light with noise."""
    return tree.nodes.new("ShaderNodeLightPath").outputs["Is Camera Ray"]


def _fill_strength(tree: bpy.types.NodeTree) -> bpy.types.NodeSocket:
    """Light that wraps round from the sun's side to the far side, so that shaded parts keep their form."""
    sunward, wrapped, seen = (tree.nodes.new(f"ShaderNode{kind}") for kind in ("VectorMath", "Math", "Math"))
    sunward.operation, wrapped.operation, seen.operation = "DOT_PRODUCT", "MULTIPLY_ADD", "MULTIPLY"
    sunward.inputs[1].default_value = TOWARDS_SUN
    wrapped.inputs[1].default_value, wrapped.inputs[2].default_value = FILL_CONTRAST, FILL_LIGHT
    tree.links.new(tree.nodes.new("ShaderNodeNewGeometry").outputs["Normal"], sunward.inputs[0])
    tree.links.new(sunward.outputs["Value"], wrapped.inputs[0])
    tree.links.new(wrapped.outputs[0], seen.inputs[0])
    tree.links.new(_seen_directly(tree), seen.inputs[1])
    return seen.outputs[0]


def _set_up_workbench(scene: bpy.types.Scene) -> None:
    scene.world.color = BACKGROUND
    display, shading = scene.display, scene.display.shading
    # Workbench keeps this direction with Y up.
    display.light_direction = (TOWARDS_SUN.x, TOWARDS_SUN.z, -TOWARDS_SUN.y)
    shading.light = "STUDIO"
    shading.studio_light = "paint.sl"
    shading.color_type = "TEXTURE"
    shading.show_specular_highlight = False
    shading.show_shadows = True
    shading.shadow_intensity = 0.35


def _set_up_cycles(scene: bpy.types.Scene) -> None:
    cycles = scene.cycles
    cycles.use_adaptive_sampling = cycles.use_denoising = cycles.use_light_tree = False
    cycles.max_bounces = 0
    # With so few samples, the usual wide filter frays edges.
    cycles.pixel_filter_type = "BOX"
    scene.render.use_persistent_data = True

    tree = _empty_tree(scene.world)
    backdrop = tree.nodes.new("ShaderNodeBackground")
    backdrop.inputs["Color"].default_value = (*BACKGROUND, 1.0)
    tree.links.new(backdrop.outputs[0], tree.nodes.new("ShaderNodeOutputWorld").inputs["Surface"])
    tree.links.new(_seen_directly(tree), backdrop.inputs["Strength"])
    scene.world.cycles.sampling_method = "NONE"

    sun = add_object(scene, bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy, sun.data.angle = SUNLIGHT, 0.0
    sun.rotation_euler = TOWARDS_SUN.to_track_quat("Z", "Y").to_euler()
