"""The commands that drive the graph: actions, looks and parameters."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .....runtime.parsing import setting
from .base import FARTHEST, MAX_SECONDS, Command, CommandContext, Point, one_of, wait


@dataclass(frozen=True, kw_only=True)
class Act(Command):
    """Perform one of the graph's actions. A posture or a hold is waited for until it gets there, and `seconds` more."""

    action: str
    wait: bool = True
    seconds: float = setting(0.0, 0, MAX_SECONDS)
    if_able: bool = False
    """Pass over an action that the animal does not have."""

    def run(self, context: CommandContext) -> Iterator[None]:
        herd = context.herd
        if self.if_able and self.action.strip().lower() not in herd.program.actions:
            return
        action = one_of(self.action, herd.program.actions, "action")
        herd.act(action)
        while self.wait and herd.is_acting(action)[0]:
            yield
            if herd.is_holding()[0] and herd.is_acting(action)[0]:
                break
        yield from wait(self.seconds)


@dataclass(frozen=True, kw_only=True)
class Look(Command):
    """Turn the head to a target, `height` hip heights up. Without one, look ahead again."""

    target: Point | None = None
    height: float = setting(1.0, -FARTHEST, FARTHEST)

    def run(self, context: CommandContext) -> Iterable[None]:
        height = self.height * context.herd.program.anatomy.hip_height
        context.herd.look_at(None if self.target is None else (*context.world(self.target), height))
        return ()


@dataclass(frozen=True, kw_only=True)
class Set(Command):
    """Set a parameter of the graph."""

    parameter: str
    value: tuple[float, ...] | float | bool

    def run(self, context: CommandContext) -> Iterable[None]:
        names = [parameter.name for parameter in context.herd.program.graph.parameters]
        context.herd.set(one_of(self.parameter, names, "parameter"), self.value)
        return ()
