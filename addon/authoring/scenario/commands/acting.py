"""The commands that speak to the graph: actions, looks and parameters."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .....runtime.parsing import setting
from .base import FARTHEST, Cast, Command, Point, check_points, one_of


@dataclass(frozen=True, kw_only=True)
class Act(Command):
    """Perform one of the graph's actions. One that holds its end is waited for only until it gets there."""

    action: str
    wait: bool = True

    def run(self, cast: Cast) -> Iterator[None]:
        action = one_of(self.action, cast.herd.program.actions, "action")
        cast.herd.act(action)
        while self.wait and cast.herd.is_acting(action)[0]:
            yield
            if cast.herd.is_holding()[0]:
                return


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
        cast.herd.set(one_of(self.parameter, names, "parameter"), self.value)
        return ()
