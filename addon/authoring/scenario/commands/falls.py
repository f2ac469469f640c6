"""The commands that need a ragdoll: hits and explosions."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .....runtime import Herd, rigid
from .....runtime.parsing import setting
from .base import FARTHEST, Command, CommandContext, Point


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

    def run(self, context: CommandContext) -> Iterator[None]:
        herd = context.herd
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

    def run(self, context: CommandContext) -> Iterator[None]:
        herd = context.herd
        speed = self.strength * herd.program.anatomy.unit_speed
        centre = rigid.apply(herd.roots[0], np.append(context.world(self.near), 0))
        herd.explode(centre, speed, self.radius * context.length, self.seed)
        return self.until_up(herd)
