"""What all commands share."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from .....runtime import TICK_RATE, Clip, FootfallError, Herd, Pilot
from .....runtime.arrays import Array
from .....runtime.parsing import known, setting
from ..courses import Section

MAX_SECONDS = 600
FARTHEST = 10_000
"""Body lengths from the start."""

Point = tuple[float, ...]
"""Body lengths to the left of the start, and ahead of it."""

# Typical v² / (g * hip height), to find the nearest gait to one that an animal lacks.
_FROUDE = {"walk": 0.2, "trot": 1.0, "gallop": 4.0}


@dataclass(frozen=True, eq=False)
class CommandContext:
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
        name = one_of(name, {**_FROUDE, **by_name}, "gait")
        if name in by_name:
            return by_name[name]
        typical = math.sqrt(_FROUDE[name]) * self.herd.program.anatomy.unit_speed
        return min(self.gaits, key=lambda clip: abs(math.log(clip.speed / typical)))


@dataclass(frozen=True, kw_only=True)
class Command:
    at: float | None = setting(None, 0, MAX_SECONDS)
    """Seconds from the start. With it, the command runs then, beside the others, and not in its turn."""

    def __post_init__(self) -> None:
        check_points(self)

    def run(self, context: CommandContext) -> Iterable[None]:
        raise NotImplementedError


def wait(seconds: float) -> Iterator[None]:
    return (None for _ in range(round(seconds * TICK_RATE)))


def check_points(settings: Any) -> None:
    """Check every field of a dataclass that holds a `Point`, or a list of them."""
    for item in fields(settings):
        value = getattr(settings, item.name)
        is_point = item.type in (Point, Point | None) and value is not None
        for point in [value] if is_point else value if item.type == tuple[Point, ...] else ():
            if len(point) != 2 or max(map(abs, point)) > FARTHEST:
                raise FootfallError(f"'{item.name}' has {list(point)}. Give two numbers, neither beyond {FARTHEST}.")


def one_of(name: str, names: Iterable[str], what: str) -> str:
    """Forgiving of case on both sides, since the animator names actions and parameters."""
    names = list(names)
    by_key = {each.lower().replace("-", "_").replace(" ", "_"): each for each in names}
    if not names:
        raise FootfallError(f"There is no {what} '{name}': the graph has none.")
    return name if name in names else by_key[known(name, by_key, what)]
