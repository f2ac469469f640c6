"""Drawing a footfall chart. It knows nothing of actions, so a running animal's last seconds can be shown as well."""

from dataclasses import dataclass
from itertools import cycle
from typing import NamedTuple

import bpy

from ....runtime.anatomy import FEET
from ....runtime.clip import Contacts
from ...authoring.chart import Box, ChartLayout, Grip, Verdict, pieces
from .drawing import CARD, DIM, GREY, WHITE, Colour, fill, rounded, text_width, write
from .parts import FOOT_COLOURS, FOOT_NAMES

VERDICT_COLOURS: dict[str, Colour] = {
    "good": (0.5, 0.9, 0.5, 1.0),
    "fair": (1.0, 0.8, 0.35, 1.0),
    "poor": (1.0, 0.48, 0.42, 1.0),
}

_TRACK: Colour = (1.0, 1.0, 1.0, 0.06)
_GRID: Colour = (1.0, 1.0, 1.0, 0.07)
_OVERLAY_COLOURS: tuple[Colour, ...] = (
    (0.92, 0.92, 0.92, 1.0),
    (0.72, 0.56, 1.0, 1.0),
    (1.0, 0.58, 0.82, 1.0),
    (0.72, 0.86, 0.38, 1.0),
)
_LIFTED = 0.68
"""The brightness of a bar while the playhead is off it."""
# In pixels, before Blender's interface scale.
_WIDEST, _NARROWEST, _MARGIN, _TICK_ROOM = 680, 260, 16, 30
_TITLE, _TEXT, _SMALL = 15, 12, 10


class Overlay(NamedTuple):
    name: str
    contacts: Contacts
    loop: bool
    verdict: Verdict


@dataclass(frozen=True)
class Chart:
    title: str
    contacts: Contacts
    loop: bool
    ticks: float
    """How many steps the ruler counts, such as frames."""
    playhead: float | None = None
    """A phase."""
    facts: str = ""
    overlays: tuple[Overlay, ...] = ()
    caption: tuple[str, Colour] | None = None
    grip: Grip | None = None
    """What to highlight."""


def lay_out(chart: Chart, context: bpy.types.Context, clear_of: float = 0) -> ChartLayout:
    """At the bottom of the 3D view, between its toolbar, or the pixel `clear_of`, and its sidebar."""
    scale = context.preferences.system.ui_scale or 1
    covers = {region.type: region.width for region in context.area.regions}
    overlaps = context.preferences.system.use_region_overlap
    left, right = max(overlaps * covers["TOOLS"], clear_of), covers["WINDOW"] - overlaps * covers["UI"]
    width = max(min(right - left - 2 * _MARGIN * scale, _WIDEST * scale), _NARROWEST * scale)
    lines = len(chart.overlays) + bool(chart.caption)
    return ChartLayout((left + right - width) // 2, _MARGIN * scale, width, scale, len(chart.overlays), lines)


def draw_chart(chart: Chart, layout: ChartLayout) -> None:
    """For a `POST_PIXEL` handler."""
    scale = layout.scale
    fill(rounded(layout.card, 8 * scale, 8 * scale), CARD)
    facts = text_width(chart.facts, _TEXT * scale)
    write(chart.facts, layout.text_right - facts, layout.title_baseline, _TEXT * scale, GREY)
    title = _cut(chart.title, _TITLE * scale, layout.text_right - facts - layout.text_left - 10 * scale)
    write(title, layout.text_left, layout.title_baseline, _TITLE * scale, WHITE)
    _draw_ruler(chart, layout)
    for foot in range(len(FEET)):
        _draw_lane(chart, layout, foot)
    _draw_lines(chart, layout)
    if chart.playhead is not None:
        x, plot, size = round(layout.x_at(chart.playhead)), layout.plot, 5 * scale
        head = [(x, plot.top - size / 2), (x + size, plot.top + size), (x - size, plot.top + size)]
        fill([*rounded(Box(x - scale, plot.bottom, x + scale, plot.top)), *head], WHITE)


def _draw_ruler(chart: Chart, layout: ChartLayout) -> None:
    plot, size = layout.plot, _SMALL * layout.scale
    least = _TICK_ROOM * layout.scale * chart.ticks / (plot.right - plot.left)
    step = next(unit * 10**power for power in range(12) for unit in (1, 2, 5) if unit * 10**power >= least)
    lines: list[tuple[float, float]] = []
    for tick in range(0, int(chart.ticks) + 1, step):
        x = round(layout.x_at(tick / chart.ticks))
        lines += rounded(Box(x, plot.bottom, x + 1, plot.top))
        write(str(tick), x - text_width(str(tick), size) / 2, plot.top + 0.6 * size, size, DIM)
    fill(lines, _GRID)


def _draw_lane(chart: Chart, layout: ChartLayout, foot: int) -> None:
    scale, track, spans = layout.scale, layout.bar(foot), chart.contacts[foot]
    size, radius, colour = _TEXT * scale, 5 * scale, FOOT_COLOURS[FEET[foot]]
    baseline = (track.bottom + track.top) / 2 - 0.36 * size
    write(FOOT_NAMES[FEET[foot]], layout.text_left, baseline, size, colour)
    duty = f"{sum(lift - land for land, lift in spans):.0%}"
    write(duty, layout.text_right - text_width(duty, size), baseline, size, GREY)
    fill(rounded(track), _TRACK)
    for at, span in enumerate(spans):
        shown = pieces(span, chart.loop)
        held = chart.grip.part if chart.grip and chart.grip[:2] == (foot, at) and chart.grip.part != "lane" else None
        is_down = chart.playhead is None or any(start <= chart.playhead <= end for start, end in shown)
        ink = _mixed(colour, WHITE, 0.3) if held else colour if is_down else _mixed(CARD, colour, _LIFTED)
        for number, piece in enumerate(shown):
            # A square end shows that the contact carries on round the loop.
            fill(rounded(layout.bar(foot, piece), radius * (number == 0), radius * (number == len(shown) - 1)), ink)
        for part, phase in (("land", shown[0][0]), ("lift", shown[-1][1])):
            if held == part:
                x, half = layout.x_at(phase), 2.5 * scale
                fill(rounded(Box(x - half, track.bottom - half, x + half, track.top + half), half, half), WHITE)
    for number, (overlay, ink) in enumerate(zip(chart.overlays, cycle(_OVERLAY_COLOURS))):
        for piece in (piece for span in overlay.contacts[foot] for piece in pieces(span, overlay.loop)):
            fill(rounded(layout.bar(foot, piece, number)), ink)


def _draw_lines(chart: Chart, layout: ChartLayout) -> None:
    scale, left = layout.scale, layout.text_left
    size, swatch = _TEXT * scale, 20 * scale
    for line, (overlay, ink) in enumerate(zip(chart.overlays, cycle(_OVERLAY_COLOURS))):
        y, x = layout.line_baseline(line), left + swatch + text_width(overlay.name, size) + size / 2
        fill(rounded(Box(left, y + 2 * scale, left + 0.7 * swatch, y + 6 * scale)), ink)
        write(overlay.name, left + swatch, y, size, WHITE)
        level, text = overlay.verdict
        write(_cut(text, size, layout.text_right - x), x, y, size, VERDICT_COLOURS[level])
    if chart.caption:
        text, ink = chart.caption
        write(_cut(text, size, layout.text_right - left), left, layout.line_baseline(len(chart.overlays)), size, ink)


def _mixed(start: Colour, end: Colour, share: float) -> Colour:
    red, green, blue = (a + (b - a) * share for a, b in zip(start[:3], end[:3], strict=True))
    return red, green, blue, 1.0


def _cut(text: str, size: float, room: float) -> str:
    while len(text) > 1 and text_width(text, size) > room:
        text = text[:-2] + "…"
    return text
