"""The commands that jump, push, tie and haul."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from .....runtime import TICK_RATE, FootfallError, rigid
from .....runtime.arrays import UP, smoothstep
from .....runtime.parsing import setting
from .....runtime.plane import spatial
from .base import FARTHEST, MAX_SECONDS, Command, CommandContext, Point

# In hip heights: how far up a post a rope is tied.
_KNOT = 0.9


@dataclass(frozen=True, kw_only=True)
class Jump(Command):
    """Jump to a target, or without one straight ahead. A moving animal first runs up to it."""

    target: Point | None = None
    clamp: bool = False
    """Land as near as it can to a target that is out of range."""

    def run(self, context: CommandContext) -> Iterator[None]:
        herd, target = context.herd, None if self.target is None else context.world(self.target)
        last = math.inf
        while target is not None and herd.speeds[0]:
            left = math.dist(herd.roots[0, 4:6], target)
            if left <= herd.jump_ranges[0].mean() or left > last:
                break
            last = left
            yield
        herd.jump(None if target is None else target + context.formation, self.clamp)
        while (herd.motion_states == "jump").any():
            yield


@dataclass(frozen=True, kw_only=True)
class Perform(Command):
    """Play a clip of the graph's motion slot, and travel by its root motion."""

    role: str

    def run(self, context: CommandContext) -> Iterator[None]:
        context.herd.perform(self.role)
        while (context.herd.motion_states == "animated").any():
            yield


@dataclass(frozen=True, kw_only=True)
class Push(Command):
    """Add a velocity to the animal's own left and ahead, and up, in units of sqrt(g * hip height)."""

    velocity: Point
    up: float = setting(0.0, 0, 100)

    def run(self, context: CommandContext) -> Iterable[None]:
        level = complex(*self.velocity).conjugate() * np.exp(1j * context.herd.headings)
        unit = context.herd.program.anatomy.unit_speed
        context.herd.push(unit * spatial(level, self.up))
        return ()


@dataclass(frozen=True, kw_only=True)
class Tether(Command):
    """Tie every animal to a prop, or without one, each of the others to the first."""

    to: str | None = None
    lengths: float | None = setting(None, 0, FARTHEST)
    """Without it, the rope is just taut."""

    def run(self, context: CommandContext) -> Iterable[None]:
        herd, metres = context.herd, None if self.lengths is None else self.lengths * context.length
        if self.to is not None:
            # A post's own origin is its top.
            herd.tether(self.to, metres, -UP * (1 - _KNOT) * herd.program.anatomy.hip_height)
        elif herd.count > 1:
            herd.tether(0, metres, animals=slice(1, None))
        else:
            raise FootfallError("A lone animal needs a prop to be tied to. Name one with 'to'.")
        return ()


@dataclass(frozen=True, kw_only=True)
class Reel(Command):
    """Shorten or pay out every rope."""

    lengths: float = setting(1.0, 0, FARTHEST)
    wait: bool = True

    def run(self, context: CommandContext) -> Iterator[None]:
        herd, metres = context.herd, self.lengths * context.length
        if not (tied := ~np.isnan(herd.rope_lengths)).any():
            raise FootfallError("There is no rope to reel. Put a 'tether' command first.")
        herd.reel(metres, animals=tied)
        while self.wait and (np.abs(herd.rope_lengths - metres) > 1e-6 * context.length).any():
            yield


@dataclass(frozen=True, kw_only=True)
class Untether(Command):
    def run(self, context: CommandContext) -> Iterable[None]:
        context.herd.untether()
        return ()


@dataclass(frozen=True, kw_only=True)
class Haul(Command):
    """Move a cart by some body lengths, to the left and ahead, and turn it. It starts and stops gently."""

    prop: str
    by: Point = (0.0, 0.0)
    degrees: float = setting(0.0, -3600, 3600)
    seconds: float = setting(2.0, 0.1, MAX_SECONDS)

    def run(self, context: CommandContext) -> Iterator[None]:
        herd, ticks = context.herd, round(self.seconds * TICK_RATE)
        start = next((at.copy() for prop, at in herd.props.items() if prop.name == self.prop), rigid.IDENTITY)
        for share in smoothstep(np.arange(1, ticks + 1) / ticks):
            half = math.radians(self.degrees) * share / 2
            moved = rigid.compose(start, np.array([math.cos(half), 0, 0, math.sin(half), 0, 0, 0]))
            moved[4:6] += context.world(self.by) * share
            herd.move_prop(self.prop, moved)
            yield
