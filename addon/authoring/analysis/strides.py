"""A clip's contacts, grouped into strides."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ....runtime.arrays import Array
from ....runtime.clip import Clip
from .naming import circular_mean

_HIND_LEFT = 2
_SAMPLES = 32


@dataclass(frozen=True, eq=False)
class Stride:
    """From one landing of the left hind foot to its next."""

    start: float
    """The clip's phase. `end` passes 1 where a stride wraps round a loop."""
    end: float
    land: Array
    """`[foot]` as a share of the stride."""
    duty: Array

    def middles(self, reach: Array, frames: int) -> Array:
        """`[foot]` when each foot passes back under the body, from `Tracks.reach` of a clip of `frames` frames."""
        share = np.arange(_SAMPLES) / _SAMPLES
        times = (self.start + share * (self.end - self.start)) * frames
        within = np.arange(int(times[0]), min(int(times[-1]) + 2, len(reach)))
        swings = np.array([np.interp(times, within, foot) for foot in reach[within].T])
        return (np.angle(swings @ np.exp(2j * np.pi * share)) / (2 * np.pi) + 0.25) % 1


def strides_of(clip: Clip) -> list[Stride]:
    """Every stride in which each foot is down exactly once."""
    laps = (-1, 0, 1) if clip.loop else (0,)
    feet = [np.array([np.add(span, lap) for lap in laps for span in spans]).reshape(-1, 2) for spans in clip.contacts]
    if not clip.loop:
        # A contact that the clip's ends cut short says nothing of timing.
        feet = [spans[(spans[:, 0] > 0) & (spans[:, 1] < 1)] for spans in feet]
    feet = [spans[spans[:, 0].argsort(kind="stable")] for spans in feet]
    landings = [spans[:, 0].copy() for spans in feet]
    strides = []
    for start, end in pairwise(landings[_HIND_LEFT].tolist()):
        # The window opens a little early, so that a foot that lands with the left hind counts once.
        window = np.array([start, end]) - 0.1 * (end - start)
        inside = [spans[slice(*at.searchsorted(window))] for spans, at in zip(feet, landings, strict=True)]
        if 0 <= start < 1 and all(len(spans) for spans in inside):
            land, lift = (np.array([spans[0] for spans in inside]).T - start) / (end - start)
            if (lift - land < 1).all() and sum(map(len, inside)) <= 5:
                strides.append(Stride(start, end, land % 1, lift - land))
    return strides


def mean_stride(strides: list[Stride]) -> Stride:
    span = float(np.mean([stride.end - stride.start for stride in strides]))
    land = circular_mean(np.array([stride.land for stride in strides]))
    return Stride(0.0, span, land, np.mean([stride.duty for stride in strides], axis=0))
