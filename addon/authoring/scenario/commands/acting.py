"""The commands that drive the graph: actions, looks and parameters."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .....runtime.parsing import setting
from .base import FARTHEST, Command, CommandContext, Point, one_of


@dataclass(frozen=True, kw_only=True)
class Act(Command):
    """Perform one of the graph's actions. One that holds its end is waited for only until it gets there."""

    action: str
    wait: bool = True

    def run(self, context: CommandContext) -> Iterator[None]:
        action = one_of(self.action, context.herd.program.actions, "action")
        context.herd.act(action)
        while self.wait and context.herd.is_acting(action)[0]:
            yield
            if context.herd.is_holding()[0]:
                return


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
