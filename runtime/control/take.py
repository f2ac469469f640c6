# SPDX-License-Identifier: MIT
"""Poses gathered tick by tick, as one clip with the travel on the root bone."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ..anatomy import Anatomy
from ..arrays import Array
from ..channels import Channel, Channels, values_of
from ..clip import Clip, Contacts
from ..errors import FootfallError
from ..graph.curves import CurveTable
from ..graph.events import FOOTFALLS
from ..herd import TICK_RATE, Herd

TAKE = "take"
MAX_FPS = 1000

# A change is a step if the channel moves by less than this share of it in the tick before or the tick after.
_STILL = 0.25
# A curve that stays this near to its rest value is left out.
_AT_REST = 1e-6


class Frame(NamedTuple):
    """One animal at one tick."""

    local: Array
    """`[bone, 7]` with the travel on the root."""
    curves: Array
    """`[column]` of `table`, which changes if the herd is given another program."""
    table: CurveTable
    down: Array
    """`[foot]`."""
    events: tuple[str, ...]
    """Those of the tick that led to it. Footfalls are left to `down`."""

    @classmethod
    def of(cls, herd: Herd, animal: int) -> "Frame":
        return cls(
            np.concatenate([herd.roots[animal][None], herd.poses[animal, 1:]], dtype=np.float32),
            herd.curves[animal].copy(),
            herd.program.bank.curves,
            herd.contacts[animal] > 0.5,
            tuple(name for name in herd.events_of(animal) if name not in FOOTFALLS),
        )


class TakeRecorder:
    """Call `add` at the start and after every tick. `fps` changes the sampling, never the motion."""

    def __init__(self, herd: Herd, animal: int = 0, fps: float = 30) -> None:
        if not 1 <= fps <= MAX_FPS:
            raise FootfallError(f"A take cannot have {fps} frames a second. Choose from 1 to {MAX_FPS}.")
        herd.checked("animal", 0, animal)
        self._herd, self._animal, self._fps = herd, animal, fps
        self._frames: list[Frame] = []

    def add(self) -> None:
        self._frames.append(Frame.of(self._herd, self._animal))

    def clip(self, name: str = TAKE) -> Clip:
        anatomy = self._herd.program.anatomy
        return in_whole_frames(anatomy, tick_clip(anatomy, self._frames, name), self._fps)


def tick_clip(anatomy: Anatomy, frames: Sequence[Frame], name: str = TAKE) -> Clip:
    """A take with a pose for each tick."""
    poses, last = np.array([frame.local for frame in frames]), len(frames) - 1
    curves, flags = _curves(anatomy, frames)
    holds = {
        channel: flagged[:-1] & _is_step(values_of(channel, poses, curves))
        for channel, flagged in flags.items()
        if channel in curves or channel.kind in ("rotation", "location")
    }
    return Clip(
        name,
        poses,
        TICK_RATE,
        contacts=_spans(np.array([frame.down for frame in frames])),
        events=tuple((tick / last, event) for tick, frame in enumerate(frames) if tick for event in frame.events),
        origin="generated",
        recipe={"kind": "take"},
        curves=curves,
        holds=holds,
    )


def in_whole_frames(anatomy: Anatomy, ticks: Clip, fps: float) -> Clip:
    """A `tick_clip` at `fps`, with the IK targets on the feet. Its last pose fills the last frame."""
    phases = np.arange(math.ceil(ticks.duration * fps) + 1) / (fps * ticks.duration)
    end = float(phases[-1])
    return ticks.at(
        phases,
        poses=anatomy.with_targets(ticks.sample(phases)),
        fps=fps,
        contacts=tuple(
            tuple((land / end, lift / end if lift < 1 else 1.0) for land, lift in spans) for spans in ticks.contacts
        ),
        events=tuple((phase / end, name) for phase, name in ticks.events),
    )


def _curves(anatomy: Anatomy, frames: Sequence[Frame]) -> tuple[Channels, Channels]:
    """`[tick, width]` the curves that leave their rest values, and `[tick]` the hold flags."""
    curves: dict[Channel, Array] = {}
    flags: dict[Channel, Array] = {}
    start = 0
    for table, run in groupby(frames, key=lambda frame: frame.table):
        rows = np.array([frame.curves for frame in run])
        ticks, start = slice(start, start + len(rows)), start + len(rows)
        for channel, values in table.channels(rows).items():
            rest = channel.at_rest(anatomy.shapes)
            if np.abs(values - rest).max() > _AT_REST:
                curves.setdefault(channel, np.tile(rest, (len(frames), 1)))[ticks] = values
        for channel, flagged in table.holds(rows).items():
            flags.setdefault(channel, np.zeros(len(frames), bool))[ticks] = flagged
    return curves, flags


def _is_step(values: Array) -> Array:
    """`[tick - 1]` False where a channel moves steadily, as a held one does in a blend or under leg IK."""
    change = np.abs(np.diff(values, axis=0)).max(1)
    around = np.pad(change, 1, constant_values=np.inf)
    return (change < _AT_REST) | (np.minimum(around[:-2], around[2:]) < _STILL * change)


def _spans(down: Array) -> Contacts:
    """Contacts from `[tick, foot]` flags."""
    edges = (np.flatnonzero(np.diff(foot, prepend=False, append=False)).reshape(-1, 2) - [0, 1] for foot in down.T)
    return tuple(tuple((land, lift) for land, lift in (spans / (len(down) - 1)).tolist()) for spans in edges)
