"""The locomotion commands."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .....runtime import TICK_RATE, Curve, FootfallError
from .....runtime.arrays import Array
from .....runtime.parsing import setting
from .....runtime.plane import wrapped
from .....runtime.state import spread
from ..courses import distance_to
from .base import FARTHEST, MAX_SECONDS, Command, CommandContext, Point, check_points, wait

# The share by which the animals of a herd differ in speed, so that they drift out of step.
_VARIETY = 0.08
_HEADED = math.radians(5)


@dataclass(frozen=True, kw_only=True)
class Stand(Command):
    """Brake, and then stand still."""

    seconds: float = setting(1.0, 0, MAX_SECONDS)

    def run(self, context: CommandContext) -> Iterator[None]:
        context.pilot.release()
        while context.herd.speeds.any():
            yield
        yield from wait(self.seconds)


@dataclass(frozen=True, kw_only=True)
class Wait(Command):
    """Let the last order run on."""

    seconds: float = setting(1.0, 0, MAX_SECONDS)

    def run(self, context: CommandContext) -> Iterator[None]:
        return wait(self.seconds)


@dataclass(frozen=True, kw_only=True)
class _Travel(Command):
    gait: str = "walk"
    pace: float = setting(1.0, 0.05, 5)
    """The speed, as a share of the gait's authored speed."""

    def speeds(self, context: CommandContext) -> Array:
        return context.gait(self.gait).speed * self.pace * _variety(context)


def _variety(context: CommandContext) -> Array:
    return 1 + _VARIETY * np.sin(2 * np.pi * spread(context.herd.count))


@dataclass(frozen=True, kw_only=True)
class Move(_Travel):
    """Steer like a car. The conditions are met in the order of the fields."""

    turn: float = setting(0.0, -1, 1)
    """From 1, the tightest turn to the left, to -1."""
    speed: float | None = setting(None, -1000, 1000)
    """Metres a second, in place of the gait's. Below zero it backs up, and at zero a `turn` is on the spot."""
    heading: float | None = setting(None, -3600, 3600)
    """Degrees to the left of the start to head for, in place of a `turn`. Go on until the animal points that way."""
    steady: bool = False
    """Go on until the animal has reached the speed."""
    degrees: float = setting(0.0, 0, 3600)
    """Until it has come round by this much."""
    to_section: float = setting(0.0, 0, FARTHEST)
    """Until it has passed this many sections of the ground."""
    seconds: float = setting(0.0, 0, MAX_SECONDS)
    lengths: float = setting(0.0, 0, FARTHEST)
    strides: float = setting(0.0, 0, FARTHEST)
    """With `lengths`, the distance, braking included."""
    stand: float = setting(0.0, 0, MAX_SECONDS)
    """Seconds to stand still at the end; 0 runs on into the next command."""

    def __post_init__(self) -> None:
        if self.degrees and not self.turn:
            raise FootfallError("With 'degrees', give a 'turn' too: from 1, hard left, to -1.")
        if self.turn and self.heading is not None:
            raise FootfallError("Give a 'turn' or a 'heading', not both.")
        if self.speed is not None and self.speed <= 0 and self.to_section:
            raise FootfallError("With 'to_section', the 'speed' must be above zero.")
        if self.speed == 0 and (self.lengths or self.strides):
            raise FootfallError("At a 'speed' of zero it covers no distance. Give 'seconds' or 'degrees' instead.")

    def speeds(self, context: CommandContext) -> Array:
        if self.speed is None:
            return super().speeds(context)
        fastest_back = context.herd.program.graph.steering.back_speed or math.inf
        return np.maximum(self.speed * self.pace * _variety(context), -fastest_back)

    def run(self, context: CommandContext) -> Iterator[None]:
        herd, gait, speeds = context.herd, context.gait(self.gait), self.speeds(context)
        program, left = herd.program, gait.speed * gait.duration * self.strides + context.length * self.lengths
        context.pilot.steer(speeds, self.turn)
        if self.heading is not None:
            context.pilot.release()
            herd.move(speeds, heading=(heading := math.radians(self.heading)))
            while abs(wrapped(herd.headings - heading)[0]) > _HEADED:
                yield
        while self.steady and herd.speeds[0] != speeds[0]:
            yield
        began = herd.headings[0]
        while math.degrees(herd.headings[0] - began) * np.sign(self.turn) < self.degrees:
            yield
        while self.to_section and -herd.roots[0, 5] < distance_to(program.anatomy, context.ground, self.to_section):
            yield
        yield from wait(self.seconds)
        while left > (program.motion.stopping_distance(herd.speeds)[0] if self.stand else 0):
            yield
            left -= abs(herd.speeds[0]) / TICK_RATE
        if self.stand:
            yield from Stand(seconds=self.stand).run(context)


@dataclass(frozen=True, kw_only=True)
class View(_Travel):
    """Move at once the way that `stick` (right, forward) points in a view, in degrees to the left and up."""

    stick: Point = (0.0, 1.0)
    yaw: float = setting(0.0, -3600, 3600)
    pitch: float = setting(0.0, -90, 90)
    seconds: float = setting(1.0, 0, MAX_SECONDS)

    def run(self, context: CommandContext) -> Iterator[None]:
        context.pilot.view(self.speeds(context), self.stick, math.radians(self.yaw), math.radians(self.pitch))
        return wait(self.seconds)


@dataclass(frozen=True, kw_only=True)
class Follow(_Travel):
    """Follow a curve to its end, or a closed one for some laps. A herd keeps to its lanes."""

    points: tuple[Point, ...]
    closed: bool = False
    laps: float = setting(1.0, 0, 100)
    stop: bool = True
    """False runs on into the next command, instead of braking for the end."""

    def __post_init__(self) -> None:
        check_points(self)
        Curve(self.points, self.closed)

    def run(self, context: CommandContext) -> Iterator[None]:
        pilot, curve, heading = context.pilot, Curve(context.world(self.points), self.closed), context.herd.headings[0]
        pilot.follow(curve, self.speeds(context), context.formation @ (math.cos(heading), math.sin(heading)))
        end = pilot.orders["progress"][0] + self.laps * curve.length if self.closed else curve.length
        while pilot.orders["progress"][0] < end or (self.stop and not self.closed and not pilot.arrived[0]):
            yield


@dataclass(frozen=True, kw_only=True)
class _Aimed(_Travel):
    target: Point


@dataclass(frozen=True, kw_only=True)
class GoTo(_Aimed):
    """Go to within some body lengths of a target. A herd keeps its formation."""

    within: float = setting(0.0, 0, FARTHEST)
    stop: bool = True

    def run(self, context: CommandContext) -> Iterator[None]:
        target, within = context.world(self.target), self.within * context.length
        if self.stop:
            context.pilot.go_to(target + context.formation, self.speeds(context), within)
        else:
            context.pilot.charge(target + context.formation, self.speeds(context))
        yield
        while not (context.pilot.arrived[0] or math.dist(context.herd.roots[0, 4:6], target) < within):
            yield


@dataclass(frozen=True, kw_only=True)
class Charge(_Aimed):
    """Run through a target without braking, some times over."""

    gait: str = "gallop"
    passes: int = setting(1, 1, 100)

    def run(self, context: CommandContext) -> Iterator[None]:
        context.pilot.charge(context.world(self.target) + context.formation, self.speeds(context))
        for _ in range(self.passes):
            for wanted in (True, False):
                yield
                while context.pilot.arrived[0] != wanted:
                    yield


@dataclass(frozen=True, kw_only=True)
class Circle(_Aimed):
    radius: float = setting(4.0, 0, FARTHEST)
    clockwise: bool = False
    laps: float = setting(1.0, 0, 100)

    def run(self, context: CommandContext) -> Iterator[None]:
        centre, swept = context.world(self.target), 0.0
        context.pilot.circle(centre, self.speeds(context), self.radius * context.length, self.clockwise)
        while abs(swept) < self.laps * math.tau:
            before = complex(*context.herd.roots[0, 4:6] - centre)
            yield
            swept += float(np.angle(complex(*context.herd.roots[0, 4:6] - centre) * before.conjugate()))


@dataclass(frozen=True, kw_only=True)
class Wander(_Travel):
    centre: Point = (0.0, 0.0)
    radius: float = setting(10.0, 0, FARTHEST)
    seconds: float = setting(5.0, 0, MAX_SECONDS)

    def run(self, context: CommandContext) -> Iterator[None]:
        context.pilot.wander(context.world(self.centre), self.speeds(context), self.radius * context.length)
        return wait(self.seconds)
