"""What a scenario can tell its animals to do, in their own gaits, strides and body lengths.

To add a command, write a frozen dataclass with a `run` method and name it in `COMMANDS`. Its fields are its keys in
the file. `run` gives orders, and yields wherever a tick is due; the next command starts when it returns.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ...runtime import TICK_RATE, Clip, Curve, FootfallError, Herd, Pilot, rigid
from ...runtime.arrays import GRAVITY, Array
from ...runtime.state import spread
from .courses import Section, distance_to
from .settings import known, setting

MAX_SECONDS = 600
FARTHEST = 10_000
"""Body lengths from the start."""

Point = tuple[float, ...]
"""Body lengths to the left of the start, and ahead of it."""

# Typical v² / (g * hip height), to find the nearest gait to one that an animal lacks.
_FROUDE = {"walk": 0.2, "trot": 1.0, "gallop": 4.0}
# The share by which the animals of a herd differ in speed, so that they drift out of step.
_VARIETY = 0.08


@dataclass(frozen=True, eq=False)
class Cast:
    """What a command acts on. Every animal obeys, and the first decides when a command is over."""

    pilot: Pilot
    gaits: list[Clip]
    ground: tuple[Section, ...]

    @property
    def herd(self) -> Herd:
        return self.pilot.herd

    @property
    def length(self) -> float:
        """Metres in a body length."""
        return self.herd.program.anatomy.body_length

    @property
    def formation(self) -> Array:
        """`[animal, 2]` metres from the first animal."""
        return self.herd.roots[:, 4:6] - self.herd.roots[0, 4:6]

    def world(self, points: Point | tuple[Point, ...]) -> Array:
        """World X and Y."""
        return np.array(points) * (self.length, -self.length)

    def gait(self, name: str) -> Clip:
        """An animal that lacks a walk, a trot or a gallop uses its nearest gait."""
        by_name = {str(clip.gait): clip for clip in self.gaits}
        name = _one_of(name, {**_FROUDE, **by_name}, "gait")
        if name in by_name:
            return by_name[name]
        typical = math.sqrt(_FROUDE[name] * GRAVITY * self.herd.program.anatomy.hip_height)
        return min(self.gaits, key=lambda clip: abs(math.log(clip.speed / typical)))


@dataclass(frozen=True, kw_only=True)
class Command:
    at: float | None = setting(None, 0, MAX_SECONDS)
    """Seconds from the start. With it, the command runs then, beside the others, and not in its turn."""

    def run(self, cast: Cast) -> Iterable[None]:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Stand(Command):
    """Brake, and then stand still."""

    seconds: float = setting(1.0, 0, MAX_SECONDS)

    def run(self, cast: Cast) -> Iterator[None]:
        cast.pilot.release()
        while cast.herd.speeds.any():
            yield
        yield from wait(self.seconds)


@dataclass(frozen=True, kw_only=True)
class Wait(Command):
    """Let the last order run on."""

    seconds: float = setting(1.0, 0, MAX_SECONDS)

    def run(self, cast: Cast) -> Iterator[None]:
        return wait(self.seconds)


@dataclass(frozen=True, kw_only=True)
class _Travel(Command):
    gait: str = "walk"
    pace: float = setting(1.0, 0.05, 5)
    """The speed, as a share of the gait's authored speed."""

    def speeds(self, cast: Cast) -> Array:
        return cast.gait(self.gait).speed * self.pace * (1 + _VARIETY * np.sin(2 * np.pi * spread(cast.herd.count)))


@dataclass(frozen=True, kw_only=True)
class Move(_Travel):
    """Steer like a car. The conditions are met in the order of the fields."""

    turn: float = setting(0.0, -1, 1)
    """From 1, the tightest turn to the left, to -1."""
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

    def run(self, cast: Cast) -> Iterator[None]:
        herd, gait, speeds = cast.herd, cast.gait(self.gait), self.speeds(cast)
        program, left = herd.program, gait.speed * gait.duration * self.strides + cast.length * self.lengths
        cast.pilot.steer(speeds, self.turn)
        while self.steady and herd.speeds[0] != speeds[0]:
            yield
        began = herd.headings[0]
        while math.degrees(herd.headings[0] - began) * np.sign(self.turn) < self.degrees:
            yield
        while self.to_section and -herd.roots[0, 5] < distance_to(program.anatomy, cast.ground, self.to_section):
            yield
        yield from wait(self.seconds)
        while left > (program.motion.stopping_distance(herd.speeds)[0] if self.stand else 0):
            yield
            left -= herd.speeds[0] / TICK_RATE
        if self.stand:
            yield from Stand(seconds=self.stand).run(cast)


@dataclass(frozen=True, kw_only=True)
class View(_Travel):
    """Move at once the way that `stick` (right, forward) points in a view, in degrees to the left and up."""

    stick: Point = (0.0, 1.0)
    yaw: float = setting(0.0, -3600, 3600)
    pitch: float = setting(0.0, -90, 90)
    seconds: float = setting(1.0, 0, MAX_SECONDS)

    def __post_init__(self) -> None:
        check_points(stick=self.stick)

    def run(self, cast: Cast) -> Iterator[None]:
        cast.pilot.view(self.speeds(cast), self.stick, math.radians(self.yaw), math.radians(self.pitch))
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
        for point in self.points:
            check_points(points=point)
        Curve(self.points, self.closed)

    def run(self, cast: Cast) -> Iterator[None]:
        pilot, curve, heading = cast.pilot, Curve(cast.world(self.points), self.closed), cast.herd.headings[0]
        pilot.follow(curve, self.speeds(cast), cast.formation @ (math.cos(heading), math.sin(heading)))
        end = pilot.orders["progress"][0] + self.laps * curve.length if self.closed else curve.length
        while pilot.orders["progress"][0] < end or (self.stop and not self.closed and not pilot.arrived[0]):
            yield


@dataclass(frozen=True, kw_only=True)
class _Aimed(_Travel):
    target: Point

    def __post_init__(self) -> None:
        check_points(target=self.target)


@dataclass(frozen=True, kw_only=True)
class GoTo(_Aimed):
    """Go to within some body lengths of a target. A herd keeps its formation."""

    within: float = setting(0.0, 0, FARTHEST)
    stop: bool = True

    def run(self, cast: Cast) -> Iterator[None]:
        target, within = cast.world(self.target), self.within * cast.length
        if self.stop:
            cast.pilot.go_to(target + cast.formation, self.speeds(cast), within)
        else:
            cast.pilot.charge(target + cast.formation, self.speeds(cast))
        yield
        while not (cast.pilot.arrived[0] or math.dist(cast.herd.roots[0, 4:6], target) < within):
            yield


@dataclass(frozen=True, kw_only=True)
class Charge(_Aimed):
    """Run through a target without braking, some times over."""

    gait: str = "gallop"
    passes: int = setting(1, 1, 100)

    def run(self, cast: Cast) -> Iterator[None]:
        cast.pilot.charge(cast.world(self.target) + cast.formation, self.speeds(cast))
        for _ in range(self.passes):
            for wanted in (True, False):
                yield
                while cast.pilot.arrived[0] != wanted:
                    yield


@dataclass(frozen=True, kw_only=True)
class Circle(_Aimed):
    radius: float = setting(4.0, 0, FARTHEST)
    clockwise: bool = False
    laps: float = setting(1.0, 0, 100)

    def run(self, cast: Cast) -> Iterator[None]:
        centre, swept = cast.world(self.target), 0.0
        cast.pilot.circle(centre, self.speeds(cast), self.radius * cast.length, self.clockwise)
        while abs(swept) < self.laps * math.tau:
            before = complex(*cast.herd.roots[0, 4:6] - centre)
            yield
            swept += float(np.angle(complex(*cast.herd.roots[0, 4:6] - centre) * before.conjugate()))


@dataclass(frozen=True, kw_only=True)
class Wander(_Travel):
    centre: Point = (0.0, 0.0)
    radius: float = setting(10.0, 0, FARTHEST)
    seconds: float = setting(5.0, 0, MAX_SECONDS)

    def __post_init__(self) -> None:
        check_points(centre=self.centre)

    def run(self, cast: Cast) -> Iterator[None]:
        cast.pilot.wander(cast.world(self.centre), self.speeds(cast), self.radius * cast.length)
        return wait(self.seconds)


@dataclass(frozen=True, kw_only=True)
class Act(Command):
    """Perform one of the graph's actions."""

    action: str
    wait: bool = True

    def run(self, cast: Cast) -> Iterator[None]:
        action = _one_of(self.action, cast.herd.program.actions, "action")
        cast.herd.act(action)
        while self.wait and cast.herd.is_acting(action)[0]:
            yield


@dataclass(frozen=True, kw_only=True)
class Look(Command):
    """Turn the head to a target, `height` hip heights up. Without one, look ahead again."""

    target: Point | None = None
    height: float = setting(1.0, -FARTHEST, FARTHEST)

    def __post_init__(self) -> None:
        check_points(target=(0, 0) if self.target is None else self.target)

    def run(self, cast: Cast) -> Iterable[None]:
        height = self.height * cast.herd.program.anatomy.hip_height
        cast.herd.look_at(None if self.target is None else (*cast.world(self.target), height))
        return ()


@dataclass(frozen=True, kw_only=True)
class Set(Command):
    """Set a parameter of the graph."""

    parameter: str
    value: tuple[float, ...] | float | bool

    def run(self, cast: Cast) -> Iterable[None]:
        names = [parameter.name for parameter in cast.herd.program.graph.parameters]
        cast.herd.set(_one_of(self.parameter, names, "parameter"), self.value)
        return ()


@dataclass(frozen=True, kw_only=True)
class Fall(Command):
    """A command that needs the animal's ragdoll."""

    wait: bool = True
    """Until it is on its feet again."""

    def until_up(self, herd: Herd) -> Iterator[None]:
        while self.wait and herd.is_down.any():
            yield


@dataclass(frozen=True, kw_only=True)
class Hit(Fall):
    """A blow that pushes the body `towards` a side, in degrees to its left. From 0.8, or with `fells`, it falls."""

    strength: float = setting(0.5, 0, 20)
    """The speed that it gives, in units of sqrt(g * hip height)."""
    towards: float = setting(90.0, -360, 360)
    fells: bool = False

    def run(self, cast: Cast) -> Iterator[None]:
        herd = cast.herd
        way = herd.headings + math.radians(self.towards)
        speed = self.strength * herd.program.anatomy.unit_speed
        (herd.knock_down if self.fells else herd.hit)(speed * np.column_stack([np.sin(way), -np.cos(way), 0 * way]))
        return self.until_up(herd)


@dataclass(frozen=True, kw_only=True)
class Explode(Fall):
    """A blast on the ground, `near` the first animal: body lengths to its left, and ahead of it."""

    near: Point = (1.0, 0.3)
    strength: float = setting(2.6, 0, 20)
    """The speed that it gives at its centre, in units of sqrt(g * hip height)."""
    radius: float = setting(8.0, 0, FARTHEST)
    seed: int = setting(0, 0, 2**31)

    def __post_init__(self) -> None:
        check_points(near=self.near)

    def run(self, cast: Cast) -> Iterator[None]:
        herd = cast.herd
        speed = self.strength * herd.program.anatomy.unit_speed
        centre = rigid.apply(herd.roots[0], np.append(cast.world(self.near), 0))
        herd.explode(centre, speed, self.radius * cast.length, self.seed)
        return self.until_up(herd)


COMMANDS: dict[str, type[Command]] = {
    "stand": Stand,
    "wait": Wait,
    "move": Move,
    "view": View,
    "follow": Follow,
    "go_to": GoTo,
    "charge": Charge,
    "circle": Circle,
    "wander": Wander,
    "act": Act,
    "look": Look,
    "set": Set,
    "hit": Hit,
    "explode": Explode,
}
"""By the word after `do`."""


def wait(seconds: float) -> Iterator[None]:
    return (None for _ in range(round(seconds * TICK_RATE)))


def check_points(**points: Point) -> None:
    for name, point in points.items():
        if len(point) != 2 or max(map(abs, point)) > FARTHEST:
            raise FootfallError(f"'{name}' has {list(point)}. Give two numbers, neither beyond {FARTHEST}.")


def _one_of(name: str, names: Iterable[str], what: str) -> str:
    """Forgiving of case on both sides, since the animator names actions and parameters."""
    names = list(names)
    by_key = {each.lower().replace("-", "_").replace(" ", "_"): each for each in names}
    if not names:
        raise FootfallError(f"There is no {what} '{name}': the graph has none.")
    return name if name in names else by_key[known(name, by_key, what)]
