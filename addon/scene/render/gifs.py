"""Rendering a studio scene's frames to an animated GIF."""

import struct
from pathlib import Path

import bpy
import numpy as np

from ....runtime.files import scratch_folder
from ...authoring.gif import choose_palette, write_gif
from .. import compat, studio

PALETTE_FRAMES = 8
_TARGA_HEADER = 18


def shoot_gif(scene: bpy.types.Scene, path: Path) -> None:
    """Frames wait on disk, so a long take needs no more memory than a short one."""
    render = scene.render
    compat.set_image_output(render.image_settings, "TARGA_RAW")
    render.image_settings.color_mode = "RGB"
    with scratch_folder() as folder:
        files = studio.render_into(scene, folder, animation=True)
        palette = choose_palette(map(_read_targa, files[:: max(len(files) // PALETTE_FRAMES, 1)]))
        with path.open("wb") as file:
            write_gif(file, map(_read_targa, files), palette, render.fps / render.fps_base)


def _read_targa(path: Path) -> np.ndarray:
    """`[row, column, 3]` RGB, top row first. Blender writes it as BGR from the bottom up."""
    data = path.read_bytes()
    width, height, bits = struct.unpack_from("<HHB", data, 12)
    pixels = np.frombuffer(data, np.uint8, width * height * bits // 8, _TARGA_HEADER + data[0])
    return pixels.reshape(height, width, -1)[::-1, :, 2::-1]
