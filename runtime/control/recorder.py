# SPDX-License-Identifier: MIT
"""Record a run, rewind to any tick of it, play the same input again after a change, and keep part as a take."""

from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..clip import Clip
from ..errors import FootfallError
from ..graph.tick import owner
from ..herd import TICK_RATE, Snapshot
from .crowd import Crowd
from .take import TAKE, TakeRecorder

# What the graph works out. All other state is open to the caller, so a change in it between ticks is input.
_RESULTS = (owner(""), "pose", "weights", "holds", "performing", "events")
# About what Python spends on one `_Input`, beside its numbers.
_BYTES_AN_INPUT = 400
_FEWEST_SNAPSHOTS = 2

_Key = tuple[int, str, str]
"""Herd, owner and array."""


class _Input(NamedTuple):
    key: _Key
    animals: Array
    values: Array


class Recorder:
    """Call its `step` or `advance` in place of the crowd's, and give orders, actions and parameters as ever.

    It logs whatever those changed before each tick, and keeps a snapshot every `every` seconds. Half of `megabytes`
    is for each. When snapshots outgrow their half they are thinned; when the log does, or the run passes `seconds`,
    the oldest part is dropped. The program, the ground and the stage switches are not input: a replay uses the latest.
    """

    def __init__(self, crowd: Crowd, seconds: float = 600, megabytes: float = 128, every: float = 0.5) -> None:
        if not (0 < every <= seconds < np.inf and megabytes > 0):
            raise FootfallError("A recorder needs some memory, and a length no shorter than its gap between snapshots.")
        self.crowd = crowd
        self._most_ticks, self._most_bytes = max(round(seconds * TICK_RATE), 2), megabytes * 2**20 / 2
        self._usual_gap = self._gap = max(round(every * TICK_RATE), 1)
        self.clear()

    def clear(self) -> None:
        """Forget the run, and start another from the crowd as it is."""
        self._log: deque[tuple[_Input, ...]] = deque()
        self._log_bytes, self._gap = 0, self._usual_gap
        self._snapshots = {self.tick: self.crowd.snapshot()}
        self._seen = self._fingerprints()

    @property
    def tick(self) -> int:
        """Where the crowd is now, from `first` to `last`."""
        return self.crowd.ticks

    @property
    def first(self) -> int:
        return next(iter(self._snapshots))

    @property
    def last(self) -> int:
        return self.first + len(self._log)

    @property
    def nbytes(self) -> int:
        return self._log_bytes + len(self._snapshots) * self._snapshot_bytes()

    def step(self) -> None:
        """Play and record one tick. After a rewind, this replaces the rest of the run."""
        if not self.first <= self.tick <= self.last:
            self.clear()
        if self.tick < self.last:
            while self.tick < self.last:
                self._log_bytes -= _size(self._log.pop())
            self._snapshots = {tick: kept for tick, kept in self._snapshots.items() if tick <= self.tick}
        self._log.append(tuple(self._changes()))
        self._log_bytes += _size(self._log[-1])
        self.crowd.step()
        self._keep()
        self._drop_oldest()
        self._seen = self._fingerprints()

    def advance(self, seconds: float) -> int:
        """Play and record the whole ticks that fit, and return how many it was."""
        ticks = self.crowd.due(seconds)
        for _ in range(ticks):
            self.step()
        return ticks

    def seek(self, tick: int, each: Callable[[], None] | None = None) -> None:
        """Put the crowd as it was at `tick`, or at the nearer end. `each` is called after every tick on the way."""
        tick, kept = min(max(tick, self.first), self.last), list(self._snapshots)
        # A restored herd is posed afresh, which is not quite the pose that was played. So at least one tick is played.
        nearest = kept[max(bisect_left(kept, tick) - 1, 0)]
        if not nearest <= self.tick <= tick or self._fingerprints() != self._seen:
            self.crowd.restore(self._snapshots[nearest])
        while self.tick < tick:
            self._play_logged()
            if each:
                each()
        self._seen = self._fingerprints()

    def rewind(self) -> None:
        """Go to the start after a change of graph, clips or ground. From there, `seek` plays the same input anew."""
        self._snapshots = {self.first: self._snapshots[self.first]}
        self.crowd.restore(self._snapshots[self.first])
        self._seen = self._fingerprints()

    def replay(self, each: Callable[[], None] | None = None) -> None:
        """Play the whole run again after a change. `each` is called after every tick."""
        self.rewind()
        self.seek(self.last, each)

    def take(
        self, start: int | None = None, end: int | None = None, fps: float = 30, herd: int = 0, animal: int = 0
    ) -> Clip:
        """One animal from tick `start` to `end`, by default the whole run, with the travel on the root bone."""
        start, end = self.first if start is None else start, self.last if end is None else end
        if not self.first <= start < end <= self.last:
            raise FootfallError(
                f"Ticks {start} to {end} are not in the recording, which runs from {self.first} to {self.last}. "
                "Record more, or choose a range inside it."
            )
        if not 0 <= herd < len(self.crowd.herds):
            raise FootfallError(f"The crowd has herds 0 to {len(self.crowd.herds) - 1}, not {herd}.")
        recorder, now, seen = TakeRecorder(self.crowd.herds[herd], animal, fps), self.crowd.snapshot(), self._seen
        self.seek(start)
        recorder.add()
        for _ in range(start, end):
            self._play_logged()
            recorder.add()
        self.crowd.restore(now)
        self._seen = seen
        return recorder.clip(TAKE)

    def _play_logged(self) -> None:
        for (herd, name, part), animals, values in self._log[self.tick - self.first]:
            array = self.crowd.herds[herd].state.get(name, {}).get(part)
            # A parameter or an action may have gone from the graph since.
            if array is None or animals[-1] >= len(array):
                continue
            if (array.shape[1:], array.dtype) == (values.shape[1:], values.dtype):
                array[animals] = values
        self.crowd.step()
        self._keep()

    def _open_arrays(self) -> Iterator[tuple[_Key, Array]]:
        for index, herd in enumerate(self.crowd.herds):
            for name, arrays in herd.state.items():
                if not name.startswith(_RESULTS):
                    yield from (((index, name, part), array) for part, array in arrays.items())

    def _fingerprints(self) -> dict[_Key, bytes]:
        return {key: array.tobytes() for key, array in self._open_arrays()}

    def _changes(self) -> Iterator[_Input]:
        for key, array in self._open_arrays():
            now, before = array.tobytes(), self._seen.get(key, b"")
            if now == before or not now:
                continue
            animals = np.arange(len(array))
            if len(now) == len(before):
                differs = np.frombuffer(now, np.uint8) != np.frombuffer(before, np.uint8)
                animals = np.flatnonzero(differs.reshape(len(array), -1).any(1))
            yield _Input(key, animals, array[animals])

    def _snapshot_bytes(self) -> int:
        snapshots: tuple[Snapshot, ...] = self._snapshots[self.first]
        return sum(array.nbytes for each in snapshots for arrays in each.state.values() for array in arrays.values())

    def _keep(self) -> None:
        if self.tick - next(reversed(self._snapshots)) < self._gap:
            return
        self._snapshots[self.tick] = self.crowd.snapshot()
        if len(self._snapshots) > max(self._most_bytes / self._snapshot_bytes(), _FEWEST_SNAPSHOTS):
            self._snapshots = dict(list(self._snapshots.items())[::2])
            self._gap *= 2

    def _drop_oldest(self) -> None:
        while self._log and (len(self._log) > self._most_ticks or self._log_bytes > self._most_bytes):
            if len(self._snapshots) == 1:
                self._snapshots[self.tick] = self.crowd.snapshot()
            first = self.first
            del self._snapshots[first]
            for _ in range(self.first - first):
                self._log_bytes -= _size(self._log.popleft())


def _size(inputs: tuple[_Input, ...]) -> int:
    return sum(_BYTES_AN_INPUT + item.animals.nbytes + item.values.nbytes for item in inputs)
