"""Finding the steady strides of a long take, and its stretches of one gait.

A stride may begin at any foot's farthest reach, forward or back, so even two strides of a gait offer several.
"""

from dataclasses import dataclass

import numpy as np

from ....runtime.anatomy import Anatomy
from ....runtime.arrays import FORWARD, TINY, Array, length, normalize
from ....runtime.clip import Clip
from ..signals.smoothing import smoothed
from .contacts import runs, turning_points
from .naming import name_gait
from .report import analyse
from .strides import Stride
from .tracks import JITTER, Tracks

# The gap between a stride's ends, as a share of the feet's swing: above the first it is changing gait or speed, and
# above the second it is no cycle at all.
_STEADY, _BROKEN = 0.33, 0.7
# A gait has to stay steady for this many strides to count, unless the take has no such gait.
_STEADY_RUN = 1.3
# How far a stride's end may move to match its start, as a share of its length.
_SLACK = 0.12
_FEWEST_FRAMES = 4
# Every foot swings at least this share as far as the one that swings farthest.
_LEAST_SWING = 0.35


@dataclass(frozen=True, eq=False)
class Cycle:
    """A stride that could be made a loop."""

    gait: str
    stride: Stride
    gap: float
    """Between the places and speeds of the feet at its two ends, as a share of their swing."""


@dataclass(frozen=True)
class Section:
    """A stretch of a take in one gait. Its cycles overlap."""

    gait: str
    cycles: tuple[Cycle, ...]

    @property
    def phases(self) -> tuple[float, float]:
        return self.cycles[0].stride.start, max(cycle.stride.end for cycle in self.cycles)

    @property
    def strides(self) -> float:
        start, end = self.phases
        return (end - start) / float(np.mean([cycle.stride.end - cycle.stride.start for cycle in self.cycles]))


def split_by_gait(anatomy: Anatomy, clip: Clip) -> list[Section]:
    """The stretches of `clip` that keep to one gait, in order."""
    cycles = cycles_of(anatomy, clip)
    steady = _sections([cycle for cycle in cycles if cycle.gap < _STEADY])
    return [section for section in steady if section.strides >= _STEADY_RUN] or steady or _sections(cycles)


def _sections(cycles: list[Cycle]) -> list[Section]:
    sections: list[Section] = []
    for cycle in cycles:
        same = (at for at, each in enumerate(sections) if each.gait == cycle.gait)
        at = next((at for at in same if cycle.stride.start <= sections[at].phases[1]), None)
        if at is None:
            sections.append(Section(cycle.gait, (cycle,)))
        else:
            sections[at] = Section(cycle.gait, (*sections[at].cycles, cycle))
    return sections


def cycles_of(anatomy: Anatomy, clip: Clip) -> list[Cycle]:
    """Every stretch in which each foot steps once and comes back to about where it was, by their starts."""
    clip = clip if any(clip.contacts) else analyse(anatomy, clip).clip
    tracks = Tracks.of(anatomy, clip)
    travel = np.array(clip.velocity) if clip.speed else FORWARD[:2]
    # From the trunk, since the smooth root runs ahead of an animal that is about to speed up.
    reach = (tracks.toes - tracks.trunk[:, None])[: clip.frames + 1] @ normalize(travel)
    reach = smoothed(reach, 2 * JITTER * clip.fps, loop=False)
    rates, down = np.gradient(reach, axis=0), clip.planted(clip.phases)
    cycles = []
    for foot in range(4):
        turns = turning_points(reach[:, foot], tracks.size)
        for start, about in zip(turns, turns[2:], strict=False):
            if about - start < _FEWEST_FRAMES:
                continue
            end, gap = _matching_end(reach, rates, start, about)
            swings, spans = np.ptp(reach[start:end], axis=0), [_contact(each) for each in down[start:end].T]
            if gap > _BROKEN or swings.min() < _LEAST_SWING * swings.max() or None in spans:
                continue
            land, duty = np.array(spans).T
            stride = Stride(start / clip.frames, end / clip.frames, land, duty)
            covered = 0.9 * swings.mean() / duty.mean() / anatomy.hip_height
            cycles.append(Cycle(name_gait(stride.middles(reach, clip.frames), duty, covered).gait, stride, gap))
    return sorted(cycles, key=lambda cycle: cycle.stride.start)


def _matching_end(reach: Array, rates: Array, start: int, about: int) -> tuple[int, float]:
    """The frame near `about` that is most like `start`, and the `Cycle.gap` to it."""
    slack = round(_SLACK * (about - start))
    ends = np.arange(about - slack, min(about + slack + 1, len(reach)))
    moved = length(reach[ends] - reach[start])
    hastened = length(rates[ends] - rates[start]) * (about - start) / (4 * np.pi)
    gaps = np.hypot(moved, hastened) / max(length(np.ptp(reach[start:about], axis=0)) / 2, TINY)
    return int(ends[gaps.argmin()]), float(gaps.min())


def _contact(down: Array) -> tuple[float, float] | None:
    """When a foot lands and how long it stays, as shares of a cycle whose end runs on into its start."""
    if down.all() or not down.any():
        return None
    lifted = int(down.argmin())
    first, last = max(runs(np.roll(down, -lifted)), key=lambda run: run[1] - run[0])
    return (first + lifted - 0.5) / len(down) % 1, (last - first + 1) / len(down)
