"""Cards of text over the viewport. For `POST_PIXEL` handlers."""

import bpy

from ...authoring.chart import Box
from .drawing import CARD, Colour, fill, rounded, text_width, write

# In pixels, before Blender's interface scale.
MARGIN, PADDING, LINE, TEXT, TITLE = 16, 12, 17, 11, 18
_RADIUS, _UNDER_CAPTION = 8, 56
_TRACK: Colour = (1.0, 1.0, 1.0, 0.1)


class Card:
    """Lines of text from the top down. Lengths are pixels before the interface scale."""

    def __init__(self, left: float, top: float, width: float, lines: float) -> None:
        self.scale = scale = bpy.context.preferences.system.ui_scale or 1
        box = Box(left, top - (lines * LINE + 2 * PADDING - 4) * scale, left + width * scale, top)
        fill(rounded(box, _RADIUS * scale, _RADIUS * scale), CARD)
        self._left, self._right = left + PADDING * scale, box.right - PADDING * scale
        self.bottom = box.bottom
        self._y = top - (PADDING - 5) * scale

    def down(self, lines: float = 1) -> None:
        self._y -= lines * LINE * self.scale

    def text(self, text: str, colour: Colour, at: float = 0, size: float = TEXT) -> None:
        write(text, self._left + at * self.scale, self._y, size * self.scale, colour)

    def figure(self, text: str, colour: Colour, size: float = TEXT) -> None:
        write(text, self._right - text_width(text, size * self.scale), self._y, size * self.scale, colour)

    def bar(self, share: float, colour: Colour, at: float = 0) -> None:
        left, radius = self._left + at * self.scale, 3 * self.scale
        track = Box(left, self._y + self.scale, self._right, self._y + 7 * self.scale)
        fill(rounded(track, radius, radius), _TRACK)
        if share > 0:
            fill(rounded(track._replace(right=left + min(share, 1) * (self._right - left)), radius, radius), colour)


def top_left() -> tuple[float, float]:
    """The pixel for a first card's corner: clear of the toolbar, the headers and the view's caption."""
    context = bpy.context
    scale, overlaps = context.preferences.system.ui_scale or 1, context.preferences.system.use_region_overlap
    regions = {region.type: region for region in context.area.regions}
    headers = (regions[name] for name in ("HEADER", "TOOL_HEADER") if regions[name].alignment == "TOP")
    top = context.region.height - overlaps * sum(header.height for header in headers) - _UNDER_CAPTION * scale
    return overlaps * regions["TOOLS"].width + MARGIN * scale / 2, top
