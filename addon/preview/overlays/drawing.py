"""Lines, dots, boxes and text for the viewport's draw handlers."""

import math
from collections.abc import Sequence
from itertools import pairwise

import blf
import bpy
import gpu
from bpy_extras.view3d_utils import location_3d_to_region_2d
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix, Vector

from ...authoring.chart import Box

Colour = tuple[float, float, float, float]

WHITE: Colour = (1.0, 1.0, 1.0, 1.0)
GREY: Colour = (0.78, 0.78, 0.78, 1.0)
DIM: Colour = (0.58, 0.58, 0.58, 1.0)
ACCENT: Colour = (1.0, 0.74, 0.3, 1.0)
SHADE: Colour = (0.06, 0.06, 0.06, 0.8)
CARD: Colour = (0.07, 0.07, 0.08, 0.9)

_ARC_STEPS = 5
_FONT = 0
_CIRCLE = [Matrix.Rotation(math.tau * step / 12, 2) @ Vector((1, 0)) for step in range(13)]


def draw_chain(points: Sequence[Vector], colour: Colour, width: float = 4, dot: float = 4.5) -> None:
    """A dark-edged line through world `points`, with a dot on each. For a `POST_PIXEL` handler."""
    context = bpy.context
    flat = [location_3d_to_region_2d(context.region, context.region_data, point) for point in points]
    if any(point is None for point in flat):
        return
    scale = context.preferences.system.ui_scale
    for ink, extra in ((SHADE, 1.2), (colour, 0.0)):
        corners = ribbon(flat, (width + 2 * extra) * scale)
        for point in flat:
            corners += fan(point, [point + spoke * (dot + extra) * scale for spoke in _CIRCLE])
        fill(corners, ink)


def ribbon(points: Sequence[Vector], width: float) -> list[Vector]:
    """The corners of triangles that make a line through `points` on the screen."""
    corners = []
    for start, end in pairwise(points):
        side = (end - start).orthogonal().normalized() * width / 2
        corners += [start - side, start + side, end + side, start - side, end + side, end - side]
    return corners


def fan(centre: Vector, rim: Sequence[Vector]) -> list[Vector]:
    """The corners of triangles from `centre` to each edge of `rim`."""
    return [corner for edge in pairwise(rim) for corner in (centre, *edge)]


def rounded(box: Box, left: float = 0, right: float = 0) -> Sequence[tuple[float, float]]:
    """Triangles that fill `box`, with corners of these radii at its two ends."""
    left, right = (min(radius, (box.right - box.left) / 2) for radius in (left, right))
    centres = (
        (box.right - right, box.top - right, right),
        (box.left + left, box.top - left, left),
        (box.left + left, box.bottom + left, left),
        (box.right - right, box.bottom + right, right),
    )
    rim = [
        (x + radius * math.cos(angle), y + radius * math.sin(angle))
        for quarter, (x, y, radius) in enumerate(centres)
        for angle in ((quarter + step / _ARC_STEPS) * math.pi / 2 for step in range(_ARC_STEPS + 1 if radius else 1))
    ]
    return [corner for at in range(1, len(rim) - 1) for corner in (rim[0], rim[at], rim[at + 1])]


def fill(triangles: Sequence[Sequence[float]], colour: Colour) -> None:
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.uniform_float("color", colour)
    gpu.state.blend_set("ALPHA")
    batch_for_shader(shader, "TRIS", {"pos": triangles}).draw(shader)
    gpu.state.blend_set("NONE")


def text_width(text: str, size: float) -> float:
    blf.size(_FONT, size)
    return float(blf.dimensions(_FONT, text)[0])


def write(text: str, x: float, y: float, size: float, colour: Colour) -> None:
    blf.size(_FONT, size)
    blf.color(_FONT, *colour)
    blf.position(_FONT, x, y, 0)
    blf.draw(_FONT, text)
