"""A run with a playhead: recording at its end, and reviewing or replaying anywhere before."""

from collections.abc import Callable

from ....runtime import TICK_RATE
from ....runtime.arrays import Array
from ....runtime.control import Crowd, Recorder
from .history import History, Moment

LONGEST = 300.0
"""Seconds that are kept. A large herd keeps less."""
_MOST_BYTES = 2**28
_SHORTEST = 2.0

World = Callable[[int, bool], None]
"""Brings the ground to a tick. The flag says whether it carries the animals with it."""


class Run:
    """The playhead shows recorded moments from the history. The simulated crowd stays at its last tick."""

    def __init__(self, crowd: Crowd, world: World) -> None:
        self._crowd, self._world, self._origin = crowd, world, crowd.snapshot()
        each_second = TICK_RATE * sum(herd.poses.nbytes + herd.curves.nbytes for herd in crowd.herds)
        self._recorder = Recorder(crowd, min(max(_MOST_BYTES / each_second, _SHORTEST), LONGEST))
        self.history = History()
        self.tick = 0
        """The playhead."""
        self.is_replaying = False
        self._carried: Array | None = None
        self._begin()

    @property
    def moment(self) -> Moment:
        return self.history.at(self.tick)

    @property
    def playhead(self) -> float:
        """From 0 at the first tick of the history to 1 at its last."""
        return (self.tick - self.history.first) / max(self.history.last - self.history.first, 1)

    @property
    def is_recording(self) -> bool:
        """Whether the next tick is a new one."""
        return self.tick == self.history.last and not self.is_replaying

    def restart(self) -> None:
        self._world(0, False)
        self._crowd.restore(self._origin)
        for herd in self._crowd.herds:
            # This stands them on the ground as it is now.
            herd.ground = herd.ground
        self._recorder.clear()
        self._begin()

    def step(self, give_orders: Callable[[], float]) -> None:
        """Go one tick on. For a new one, `give_orders` is called, and returns the speed that it asked for."""
        if self.tick < self.history.last:
            self.tick += 1
            return
        lead, self._carried = self._crowd.herds[0], None
        self._world(self.tick, False)
        self._world(self.tick + 1, not self.is_replaying)
        if self.is_replaying:
            self._recorder.seek(self.tick + 1)
            wanted = float(self._crowd.pilots[0].orders["speed"][0])
            self.is_replaying = lead.ticks < self._recorder.last
        else:
            wanted, self._carried = give_orders(), lead.roots[0].copy()
            self._recorder.step()
        self.tick = lead.ticks
        self.history.add(self._crowd.herds, wanted, self._carried)
        self.history.keep(self._recorder.first, self.tick)

    def show(self, tick: int) -> None:
        """Move the playhead, no further than the history goes."""
        self.tick = min(max(tick, self.history.first), self.history.last)

    def retake(self) -> None:
        """Record the last moment again, so that a switch shows while the run is paused there."""
        if self.tick == self.history.last:
            self.history.add(self._crowd.herds, self.moment.wanted_speed, self._carried)

    def take_over(self) -> None:
        """Record from the playhead on, in place of what followed."""
        if self.tick < self.history.last:
            self._world(self.tick, False)
            self._recorder.seek(self.tick, lambda: self._world(self._crowd.ticks + 1, False))
            self.history.keep(0, self.tick)
        self.is_replaying = False

    def replay(self) -> None:
        """Play the recorded input from its start, with the graph, clips and switches as they are now."""
        self._world(self._recorder.first, False)
        self._recorder.rewind()
        self._begin()
        self.is_replaying = self.tick < self._recorder.last

    def _begin(self) -> None:
        self.history, self.tick, self.is_replaying = History(), self._crowd.ticks, False
        self._carried = None
        self.history.add(self._crowd.herds, 0.0)
