"""Poses gathered tick by tick, as one clip with the travel on the root bone."""

import math
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..clip import Clip, Contacts
from ..errors import FootfallError
from ..herd import TICK_RATE, Herd

TAKE = "take"
MAX_FPS = 1000


class Reel:
    """Call `add` at the start and after every tick. `fps` changes the sampling, never the motion."""

    def __init__(self, herd: Herd, animal: int = 0, fps: float = 30) -> None:
        if not 1 <= fps <= MAX_FPS:
            raise FootfallError(f"A take cannot have {fps} frames a second. Choose from 1 to {MAX_FPS}.")
        herd.checked("animal", 0, animal)
        self._herd, self._animal, self._fps = herd, animal, fps
        self._poses: list[Array] = []
        self._down: list[Array] = []

    def add(self) -> None:
        herd, animal = self._herd, self._animal
        self._poses.append(np.concatenate([herd.roots[animal][None], herd.poses[animal, 1:]], dtype=np.float32))
        self._down.append(herd.contacts[animal] > 0.5)

    def clip(self, name: str = TAKE) -> Clip:
        """In whole frames, with the IK targets on the feet."""
        anatomy = self._herd.program.anatomy
        ticks = Clip(name, np.array(self._poses), TICK_RATE)
        phases = np.arange(math.ceil(ticks.duration * self._fps) + 1) / (self._fps * ticks.duration)
        return replace(
            ticks,
            poses=anatomy.with_targets(ticks.sample(phases)),
            fps=self._fps,
            contacts=_spans(np.array(self._down), phases[-1]),
            origin="generated",
            recipe={"kind": "take"},
        )


def _spans(down: Array, end: float) -> Contacts:
    """Contacts from `[tick, foot]` flags, for a clip that is `end` times as long as they last."""
    spans = []
    for foot in down.T:
        edges = np.flatnonzero(np.diff(foot, prepend=False, append=False)).reshape(-1, 2) - [0, 1]
        phases = np.where(edges == len(foot) - 1, 1.0, edges / ((len(foot) - 1) * end))
        spans.append(tuple((land, lift) for land, lift in phases.tolist()))
    return tuple(spans)
