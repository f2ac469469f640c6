"""The footfall chart as geometry: where its bars lie, what the mouse is on, and what a drag does to the contacts.

Lengths are pixels, with y up. Nothing here draws.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from ...runtime import rigid
from ...runtime.anatomy import FEET
from ...runtime.clip import Clip, Contacts
from .timing.retiming import aligning_shift, footfall_mismatch

Span = tuple[float, float]

# Before Blender's interface scale.
_PADDING, _TITLE, _RULER, _BAR, _THIN_BAR, _GAP, _LINE = 12, 24, 18, 16, 6, 7, 19
_LABELS, _FIGURES, _REACH = 76, 38, 7
# A contact dragged shorter than this share of the clip is gone.
_SHORTEST = 0.005
# Shares of the time that feet disagree. Two speeds of one gait stay under the first.
_CLEAN, _PASSABLE = 0.1, 0.18


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


class Grip(NamedTuple):
    """What the mouse holds: a bar by its middle or by an end, or the empty part of a lane."""

    foot: int
    span: int
    part: Literal["bar", "land", "lift", "lane"]


class Verdict(NamedTuple):
    level: Literal["good", "fair", "poor"]
    text: str


@dataclass(frozen=True)
class ChartLayout:
    """From the top: a title, a ruler, a lane for each foot, and lines of text."""

    left: float
    bottom: float
    width: float
    scale: float = 1.0
    overlays: int = 0
    """How many other clips have a thin bar in each lane."""
    lines: int = 0

    @property
    def card(self) -> Box:
        top = self.plot.top + (_RULER + _TITLE + _PADDING / 2) * self.scale
        return Box(self.left, self.bottom, self.left + self.width, top)

    @property
    def plot(self) -> Box:
        bottom = self.bottom + (_PADDING + self.lines * _LINE) * self.scale
        left, right = self.left + (_PADDING + _LABELS) * self.scale, self.left + self.width
        return Box(left, bottom, right - (_PADDING + _FIGURES) * self.scale, bottom + len(FEET) * self._lane_height)

    @property
    def text_left(self) -> float:
        return self.left + _PADDING * self.scale

    @property
    def text_right(self) -> float:
        return self.left + self.width - _PADDING * self.scale

    @property
    def title_baseline(self) -> float:
        return self.plot.top + (_RULER + _TITLE / 4) * self.scale

    def line_baseline(self, line: int) -> float:
        return self.plot.bottom - (line + 0.9) * _LINE * self.scale

    def x_at(self, phase: float) -> float:
        plot = self.plot
        return plot.left + phase * (plot.right - plot.left)

    def phase_at(self, x: float) -> float:
        plot = self.plot
        return (x - plot.left) / (plot.right - plot.left)

    def bar(self, foot: int, span: Span = (0, 1), overlay: int | None = None) -> Box:
        """Of the clip itself, or of one of the overlaid clips."""
        top, height = self.plot.top - foot * self._lane_height - _GAP / 2 * self.scale, _BAR * self.scale
        if overlay is not None:
            top, height = top - height - (overlay * _THIN_BAR + 2) * self.scale, (_THIN_BAR - 2) * self.scale
        return Box(self.x_at(span[0]), top - height, self.x_at(span[1]), top)

    def grip_at(self, x: float, y: float, contacts: Contacts, loop: bool) -> Grip | None:
        plot, reach = self.plot, _REACH * self.scale
        if not (plot.left - reach <= x <= plot.right + reach and plot.bottom < y <= plot.top):
            return None
        foot = int((plot.top - y) // self._lane_height)
        ends, bars = [], []
        for at, span in enumerate(contacts[foot]):
            shown = pieces(span, loop)
            # A short bar keeps a middle to be held by.
            inside = min(reach, (self.x_at(span[1]) - self.x_at(span[0])) / 3)
            land, lift = x - self.x_at(shown[0][0]), self.x_at(shown[-1][1]) - x
            ends += [(abs(land), Grip(foot, at, "land"))] * (-reach <= land <= inside)
            ends += [(abs(lift), Grip(foot, at, "lift"))] * (-reach <= lift <= inside)
            bars += [Grip(foot, at, "bar") for start, end in shown if start <= self.phase_at(x) <= end]
        if ends:
            return min(ends)[1]
        return bars[0] if bars else Grip(foot, 0, "lane") if plot.left <= x <= plot.right else None

    @property
    def _lane_height(self) -> float:
        return (_BAR + _GAP + self.overlays * _THIN_BAR) * self.scale


def pieces(span: Span, loop: bool) -> list[Span]:
    """The parts of a contact within 0 to 1, the landing's first: two where it wraps round a loop."""
    land, lift = span
    if loop and lift > 1 + 1e-9:
        return [(land, 1.0), (0.0, lift - 1)]
    return [(max(land, 0.0), min(lift, 1.0))]


def dragged(contacts: Contacts, loop: bool, grip: Grip, start: float, now: float, lengths: Span = (0, 1)) -> Contacts:
    """`contacts` after a drag from phase `start` to `now`.

    A bar stops at its neighbours and at the ends of a clip that does not loop, and its length stays within
    `lengths`. One that shrinks to nothing is removed, and a drag in an empty lane adds one.
    """
    spans, shift = list(contacts[grip.foot]), now - start
    land, lift = (start, start) if grip.part == "lane" else spans.pop(grip.span)
    if grip.part == "lane":
        grip = grip._replace(part="lift" if shift > 0 else "land")
    others = [(a + lap, b + lap) for a, b in spans for lap in ((-1, 0, 1) if loop else (0,))]
    earliest = max((b for a, b in others if a < land), default=-np.inf if loop else 0)
    latest = min((a for a, _ in others if a >= land), default=np.inf if loop else 1)
    if grip.part == "bar":
        shift = min(max(shift, earliest - land), latest - lift)
        land, lift = land + shift, lift + shift
    elif grip.part == "land":
        land = min(max(land + shift, earliest, lift - lengths[1]), lift - lengths[0])
    else:
        lift = max(min(lift + shift, latest, land + lengths[1]), land + lengths[0])
    length = round(lift - land, 6)
    land = round(land, 6) % 1 if loop else round(land, 6)
    if length >= _SHORTEST:
        spans.append((land, land + length) if length < 1 else (0.0, 1.0))
    return tuple(tuple(sorted(spans)) if foot == grip.foot else own for foot, own in enumerate(contacts))


@lru_cache(maxsize=64)
def blend_verdict(contacts: Contacts, other: Contacts) -> Verdict:
    """Whether two loops with these contacts blend when they play in step."""
    if not (any(contacts) and any(other)):
        return Verdict("fair", "has no footfalls to compare" if any(contacts) else "has nothing to be compared with")
    clip = Clip("chart", np.tile(rigid.IDENTITY, (2, 1, 1)), 1, loop=True, contacts=contacts)
    theirs = replace(clip, contacts=other)
    shift = aligning_shift(theirs, clip)
    now, best = footfall_mismatch(theirs, clip, np.array([0, shift]))
    if now <= _CLEAN:
        return Verdict("good", f"blends cleanly: feet disagree {now:.0%} of the time")
    if best <= _CLEAN and now - best > _CLEAN / 4:
        shift = (shift + 0.5) % 1 - 0.5
        return Verdict("fair", f"blends if played {abs(shift):.0%} of a stride {'later' if shift > 0 else 'earlier'}")
    if now <= _PASSABLE:
        return Verdict("fair", f"blends with some sliding: feet disagree {now:.0%} of the time")
    return Verdict("poor", f"will not blend: feet disagree {now:.0%} of the time")
