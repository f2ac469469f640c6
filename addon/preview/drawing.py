"""Lines, dots and cards of text for the viewport's draw handlers."""

from collections.abc import Sequence
from itertools import pairwise
from math import tau
from typing import NamedTuple

import blf
import bpy
import gpu
from bpy_extras.view3d_utils import location_3d_to_region_2d
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix, Vector

Colour = tuple[float, float, float, float]

WHITE: Colour = (1.0, 1.0, 1.0, 1.0)
GREY: Colour = (0.78, 0.78, 0.78, 1.0)
ACCENT: Colour = (1.0, 0.74, 0.3, 1.0)
SHADE: Colour = (0.06, 0.06, 0.06, 0.8)

# In pixels, before Blender's interface scale.
_TEXT, _TITLE, _LINE, _PADDING, _MARGIN = 12, 18, 19, 12, 16
_FONT = 0
_CIRCLE = [Matrix.Rotation(tau * step / 12, 2) @ Vector((1, 0)) for step in range(13)]


class Row(NamedTuple):
    key: str
    text: str
    colour: Colour = ACCENT
    """Of the key."""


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


def draw_card(title: str, rows: Sequence[Row]) -> None:
    """A table in the bottom left corner of the view, clear of the toolbar. For a `POST_PIXEL` handler."""
    scale = bpy.context.preferences.system.ui_scale
    line, padding = _LINE * scale, _PADDING * scale
    toolbar = max(region.width for region in bpy.context.area.regions if region.type == "TOOLS")
    left, bottom = toolbar + _MARGIN * scale, _MARGIN * scale
    keys = max(text_width(row.key, _TEXT * scale) for row in rows) + padding
    texts = max(text_width(row.text, _TEXT * scale) for row in rows)
    right = left + max(keys + texts, text_width(title, _TITLE * scale)) + 2 * padding
    top = bottom + (len(rows) + 1.2) * line + 2 * padding
    fill([(left, bottom), (right, bottom), (right, top), (left, bottom), (right, top), (left, top)], SHADE)
    write(title, left + padding, top - padding - 0.8 * line, _TITLE * scale, WHITE)
    for index, row in enumerate(reversed(rows)):
        height = bottom + padding + index * line
        write(row.key, left + padding, height, _TEXT * scale, row.colour)
        write(row.text, left + padding + keys, height, _TEXT * scale, GREY)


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
