# SPDX-License-Identifier: MIT
"""Events: the marks in clips that clocks cross, and feet that land."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..anatomy import FEET
from ..arrays import Array
from ..clip import Clip
from ..state import Arrays

FOOTFALLS = tuple(f"footfall_{foot}" for foot in FEET)
"""The events that every program has."""

# A contact that wavers in a blend must fall below the first before passing the second counts as a new landing.
_LIFTED, _LANDED = 0.3, 0.6
# An event on the last frame of a clip that does not loop is passed on reaching it.
_LAST_PHASE = 1 - 1e-9


class EventTable:
    """Every event of some clips. A *mark* is one event of one clip."""

    def __init__(self, clips: Sequence[Clip]) -> None:
        marks = [
            (index, phase % 1 if clip.loop else min(max(phase, 0), _LAST_PHASE), name)
            for index, clip in enumerate(clips)
            for phase, name in clip.events
            if name not in FOOTFALLS
        ]
        self.names = (*FOOTFALLS, *sorted({name for _, _, name in marks}))
        self.clips = np.array([clip for clip, _, _ in marks], np.intp)
        self.phases = np.array([phase for _, phase, _ in marks])
        self.loops = np.array([clips[clip].loop for clip in self.clips], bool)
        self.name_of = np.array([self.names.index(name) for _, _, name in marks], np.intp)
        # `[mark, mark]`: one name in one clip, and one name in two.
        namesakes, together = self.name_of[:, None] == self.name_of, self.clips[:, None] == self.clips
        self.repeats, self.twins = namesakes & together, namesakes & ~together

    def start(self, count: int, watched: Iterable[str]) -> Arrays:
        """`watched` names the nodes whose clocks are read from their mixes."""
        marks = (count, len(self.clips))
        state: Arrays = {"down": np.ones((count, len(FEET)), bool), "answered": np.zeros(marks, bool)}
        return state | {_clock(node): np.full(marks, np.nan) for node in watched}


def _clock(node: str) -> str:
    return f"phase/{node}"


class Crossings:
    """The marks that the clocks of one tick pass.

    Clips in a blend often mark the same moment at slightly different phases. The first to reach its mark fires
    the event and suppresses the others' upcoming marks (`answered`), whatever the blend weights are by then.
    """

    def __init__(self, table: EventTable, state: Arrays, count: int) -> None:
        self._table, self._state = table, state
        self._clocks: Arrays = {}
        self._is_idle = True
        self._heard: Array | bool = True
        self._passed = np.zeros((count, len(table.clips)), np.intp)
        # Phase to go to each mark, negative if it is nearer behind; NaN where its clip is not playing.
        self._ahead = self._passed + np.nan

    def add(self, clips: Array, before: Array, after: Array, weights: Array, laps: Array) -> None:
        """Report clocks that moved, shaped as for `ClipBank.mix`. `laps` counts loop seams, negative backwards."""
        table = self._table
        if not len(table.clips):
            return
        playing = (clips[..., None] == table.clips) & (weights[..., None] > 0)
        self._pass(before[..., None], after[..., None], laps[..., None], playing)

    def mute(self, animals: Array) -> None:
        """Clocks that are reported from now on fire nothing for `animals`, an `[animal]` mask."""
        self._heard = self._heard & ~animals[:, None, None]

    def watches(self, node: str) -> bool:
        return _clock(node) in self._state

    def watch(self, node: str, clips: Array, phases: Array, weights: Array) -> None:
        """Take a node's clocks from where its clips `[animal, term]` are now, and were a tick ago."""
        playing = (clips[..., None] == self._table.clips) & (weights[..., None] > 0)
        self._clocks[_clock(node)] = now = np.fmax.reduce(np.where(playing, phases[..., None], np.nan), axis=1)
        before = self._state[_clock(node)]
        before, after = np.nan_to_num(np.where(np.isnan(before), now, before))[:, None], np.nan_to_num(now)[:, None]
        self._pass(before, after, np.rint(before - after), playing.any(1, keepdims=True))

    def _pass(self, before: Array, after: Array, laps: Array, playing: Array) -> None:
        """Each argument broadcasts to `[animal, term, mark]`."""
        table, self._is_idle = self._table, False
        passed = laps * table.loops + (after > table.phases) - (before > table.phases)
        self._passed = np.maximum(self._passed, (np.abs(passed) * playing * self._heard).max(1).astype(np.intp))
        ahead = table.phases - after
        ahead = np.where(playing, ahead - np.rint(ahead) * table.loops, np.nan)
        self._ahead = np.fmax(self._ahead, np.fmax.reduce(ahead, axis=1))

    def fire(self, contacts: Array) -> Array:
        """`[animal, name]` how often each event happened, given the output's `contacts` `[animal, foot]`."""
        table, state = self._table, self._state
        fired = np.zeros((len(contacts), len(table.names)), np.intp)
        down = contacts > np.where(state["down"], _LIFTED, _LANDED)
        fired[:, : len(FEET)], state["down"] = down & ~state["down"], down
        for name in state.keys() - {"down", "answered"}:
            state[name] = self._clocks.get(name, np.full_like(self._ahead, np.nan))
        if self._is_idle:
            state["answered"].fill(False)
            return fired
        answered = state["answered"] & ~np.isnan(self._ahead)
        if self._passed.any():
            fresh = np.maximum(self._passed - answered, 0)
            per_clip = fresh @ table.repeats
            np.maximum.at(fired, (np.arange(len(fired))[:, None], table.name_of), per_clip)
            distance = np.abs(self._ahead)
            nearest = distance <= np.where(table.repeats, distance[:, None], np.inf).min(2)
            answered |= (fresh @ table.twins > 0) & nearest & (self._ahead >= 0)
            answered &= self._passed == 0
        state["answered"] = answered
        return fired
