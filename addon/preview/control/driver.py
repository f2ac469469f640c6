"""Turns the animator's controls into a recorded run of the herds. Nothing here touches Blender."""

import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Literal

from ....runtime import TICK_RATE, Herd
from ....runtime.control import Crowd
from ...authoring.scenario.props import StageProp, set_stage
from .herd_commands import own_actions, perform
from .orders import Aims, Orders
from .run import Run, World

Control = Literal["faster", "slower", "left", "right"]

TAP = 1.12
"""The ratio by which one press changes the speed."""
DOUBLING_TIME = 0.9
"""Seconds for which a control must be held to double or halve the speed."""
CRAWL, SPRINT = 0.5, 1.2
"""The speeds on offer, as shares of the slowest and of the fastest gait's own."""

_PEDALS = ("faster", "slower")
# The share of its fastest at which it backs up.
_BACKING = 0.5
# About a walk, a trot and a gallop, in units of sqrt(g * hip height).
_ANY_SPEEDS = (0.5, 1.0, 2.0)
# The tick time is a mean over this many, since some systems count processor time in steps longer than a tick.
_TIMED_TICKS = 120


class Driver:
    """The speed asked for holds until it is changed; steering lasts while its control is held.

    "slower", pressed while no speed is asked for, backs up for as long as it is held.

    Any control that is used while the playhead is in the past records from there on.
    """

    def __init__(
        self, herds: Sequence[Herd], world: World = lambda _tick, _carries: None, props: Sequence[StageProp] = ()
    ) -> None:
        self.crowd = Crowd(herds)
        self.crowd.scatter()
        set_stage(herds[0], props)
        self.herd = herds[0]
        """The lead is its first animal."""
        self.run = Run(self.crowd, world)
        self.aims = Aims()
        self.wanted_speed = 0.0
        self.is_paused = False
        self.script: Callable[[int], tuple[float, float]] | None = None
        """In place of the controls: the speed and the turn for a tick."""
        self._times: deque[float] = deque(maxlen=_TIMED_TICKS)
        self._orders = Orders(self.crowd)
        self._held: set[Control] = set()
        self._backs = False

    @property
    def gaits(self) -> list[str]:
        """Slowest first."""
        return list(self.herd.program.speeds)

    @property
    def gait(self) -> str | None:
        return self.run.moment.gait

    @property
    def speed(self) -> float:
        return self.run.moment.speed

    @property
    def tick_time(self) -> float:
        """Seconds of processor time that a tick has lately taken."""
        return sum(self._times) / max(len(self._times), 1)

    def press(self, control: Control) -> None:
        if control not in self._held:
            self.take_over()
            self._held.add(control)
            self._backs = control == "slower" and self.wanted_speed <= 0 if control in _PEDALS else self._backs
            if self.aims.mode != "VIEW":
                self._scale_speed({"faster": TAP, "slower": 1 / TAP}.get(control, 1.0))

    def release(self, control: Control) -> None:
        self._held.discard(control)

    def release_all(self) -> None:
        self._held.clear()

    def choose_gait(self, index: int) -> None:
        """Go at the speed that one of `gaits` was made for. Past the last gait, that is the fastest."""
        self.take_over()
        speeds = self._speeds()
        self.wanted_speed = speeds[min(index, len(speeds) - 1)]

    def stop(self) -> None:
        self.take_over()
        self.release_all()
        self.wanted_speed = 0.0

    def act(self, action: str) -> None:
        self.take_over()
        if own_actions(self.herd).get(action) in self.herd.program.holds:
            # The speed is asked for again on every tick, which would end the hold at once.
            self.stop()
        perform(self.herd, action)

    def switch(self, stage: str, on: bool) -> None:
        self.herd.switch(stage, on)
        for herd in self.crowd.herds[1:]:
            if any(item.name == stage for item in herd.program.stages):
                herd.switch(stage, on)
        self.run.retake()

    def take_over(self) -> None:
        if not self.run.is_recording:
            self.wanted_speed = self.run.moment.wanted_speed
            self.run.take_over()

    def toggle_pause(self) -> None:
        self.is_paused = not self.is_paused

    def scrub(self, tick: int) -> None:
        """Pause, and show a tick of the run."""
        self.is_paused = True
        self.run.show(tick)

    def step(self, ticks: int = 1) -> None:
        """Pause, and go back or on. Past the end of the run, that plays new ticks."""
        self.scrub(self.run.tick + min(ticks, 0))
        self.play(ticks)

    def replay(self) -> None:
        self.is_paused = False
        self.run.replay()

    def restart(self) -> None:
        self.wanted_speed, self.is_paused = 0.0, False
        self.run.restart()

    def advance(self, seconds: float) -> None:
        """Play on, and pause where a review or a replay ends.

        Controls act once a tick, so the motion is the same however the time is divided.
        """
        for _ in range(self.crowd.due(seconds)):
            if self.is_paused:
                return
            was_recording = self.run.is_recording
            self.play(1)
            self.is_paused = self.run.is_recording and not was_recording

    def play(self, ticks: int) -> None:
        for _ in range(ticks):
            is_new, began = self.run.tick == self.run.history.last, time.thread_time()
            self.run.step(self._give_orders)
            if is_new:
                self._times.append(time.thread_time() - began)

    def _give_orders(self) -> float:
        left, forward = float(self._axis("left", "right")), self._axis("faster", "slower")
        if self.script:
            (self.wanted_speed, left), forward = self.script(self.run.tick), 1
        elif self.aims.mode != "VIEW":
            self._scale_speed(math.exp2(forward / (DOUBLING_TIME * TICK_RATE)))
        # With the view controller the keys give only the direction, and holding one must move the animal.
        least = self._speeds()[0] if self.aims.mode == "VIEW" else 0.0
        if self._backs and "slower" in self._held and self.aims.mode == "CAR" and not self.wanted_speed:
            least = -_BACKING * self.herd.program.graph.steering.back_speed
        self._orders.give(self.aims, self.wanted_speed or least, left, forward)
        return self.wanted_speed

    def _speeds(self) -> list[float]:
        """A graph with no gait in it can still be given speeds that suit the animal."""
        unit = self.herd.program.anatomy.unit_speed
        return list(self.herd.program.speeds.values()) or [unit * share for share in _ANY_SPEEDS]

    def _axis(self, positive: Control, negative: Control) -> int:
        return (positive in self._held) - (negative in self._held)

    def _scale_speed(self, ratio: float) -> None:
        speeds = self._speeds()
        wanted = min(self.wanted_speed * ratio, SPRINT * max(speeds))
        if not wanted and ratio > 1:
            wanted = min(speeds)
        self.wanted_speed = wanted if wanted >= CRAWL * min(speeds) else 0.0
