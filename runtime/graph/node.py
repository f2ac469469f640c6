# SPDX-License-Identifier: MIT
"""What a node is: frozen data with typed inputs, which compiles to an operation."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import Field, dataclass, field, fields, is_dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from ..anatomy import Anatomy
from ..arrays import Array
from ..clip import Clip
from ..errors import FootfallError
from ..state import Arrays
from .bank import ClipBank
from .pose import Mix, Pose

if TYPE_CHECKING:
    from .tick import Tick

Kind = Literal["pose", "additive", "float", "bool", "vector"]
"""What a link carries."""
POSE_KINDS = ("pose", "additive")
Limit = tuple[Callable[[float], bool], str]
"""A test that a setting must pass, and what the error advises if it does not."""
POSITIVE: Limit = (lambda value: value > 0, "Make it more than zero.")
NOT_NEGATIVE: Limit = (lambda value: value >= 0, "Make it zero or more.")
UNDER_ONE: Limit = (lambda value: 0 <= value < 1, "Keep it from 0 to under 1.")


class GraphError(FootfallError):
    """A fault in one node of a graph, which an editor can mark."""

    def __init__(self, node: str, problem: str) -> None:
        super().__init__(node, problem)
        self.node, self.problem = node, problem

    def __str__(self) -> str:
        return f"Node '{self.node}': {self.problem}"


def socket(kind: Kind | Literal["clip"], default: str | float | None = "") -> Any:
    """A field that names a node, a parameter or a clip. A float input may hold a number; None is no input."""
    return field(default=default, metadata={"kind": kind})


def limited(default: float, limit: Limit) -> Any:
    """A numeric field that the compiler checks."""
    return field(default=default, metadata={"limit": limit})


def sockets(settings: Any) -> Iterator[tuple[str, str, str]]:
    """`(field, kind, the name it holds)` for a node, and for the rows of any list in it."""
    for item in fields(settings):
        value = getattr(settings, item.name)
        if "kind" in item.metadata and isinstance(value, str):
            yield item.name, item.metadata["kind"], value
        elif isinstance(value, tuple):
            for row in filter(is_dataclass, value):
                yield from sockets(row)


def renamed(settings: Any, names: Mapping[str, str], is_chosen: Callable[[Field[Any]], bool]) -> Any:
    """A graph, or any part of one, with `names` applied to the chosen fields at every depth."""

    def visit(value: Any, renames: bool) -> Any:
        if isinstance(value, tuple):
            return tuple(visit(row, renames) for row in value)
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **{f.name: visit(getattr(value, f.name), is_chosen(f)) for f in fields(value)})
        return names.get(value, value) if renames else value

    return visit(settings, False)


@dataclass(frozen=True)
class Context:
    """What a node compiles against. Every clip that a node's sockets name is in it."""

    anatomy: Anatomy
    bank: ClipBank
    indices: Mapping[str, int]
    """Each clip's index in the bank."""
    nodes: Mapping[str, "Node"] = field(default_factory=dict)
    """All that lead to the output."""
    ops: dict[str, "Op"] = field(default_factory=dict)
    """The nodes compiled so far, which include every input of the one in hand."""

    def clip(self, name: str) -> Clip:
        return self.bank.clips[self.indices[name]]

    def sub_graph(self, output: str) -> list[str]:
        """The pose node `output`, and the pose nodes that lead to it."""
        found = [output]
        for name in found:
            found += sorted({link for _, kind, link in sockets(self.nodes[name]) if kind in POSE_KINDS} - {*found})
        return found


@dataclass(frozen=True)
class Node:
    name: str
    """What links to it hold; no other node or parameter may have it."""

    engine: ClassVar[str]
    """What does the same job in a game engine."""

    def compile(self, context: Context) -> "Op":
        """Raises `FootfallError` on bad settings; the compiler adds the node's name."""
        raise NotImplementedError


class Op:
    """A compiled node. It holds no changing state, so any number of herds can share it."""

    kind: Kind = "pose"
    stage: bool | None = None
    """None if it cannot be switched off, which a value node never can; otherwise whether it starts on."""
    on_terrain = False
    """Whether a stage that starts off is on all the same where the ground is uneven."""
    bypass: str | None = None
    """The input that stands in for a pose node that is switched off."""
    actions: tuple[str, ...] = ()
    """The names that it answers to in `Herd.act`."""
    reference: Array | None = None
    """For an additive: the local pose `[bone, 7]` that it is measured from, if not the rest pose."""
    warnings: tuple[str, ...] = ()
    """What will play, but look wrong."""

    def start(self, count: int) -> Arrays:
        """Its state for `count` new animals."""
        return {}


class ValueOp(Op):
    kind: Kind = "float"

    def value(self, tick: "Tick", state: Arrays) -> Array:
        """Advance by one tick and return `[animal, ...]`. Called on every tick, inputs first."""
        raise NotImplementedError


class PoseOp(Op):
    reports_events = False
    """Whether it calls `Crossings.add` for whatever should fire. If not, and it has clips, their events are read from
    how its `Mix` moves, which must be by less than half a loop in a tick."""
    sets_targets = False
    """Whether its pose has the IK target bones on its goals already."""
    keeps_targets = False
    """Whether it leaves the goals and those bones as its `bypass` has them."""

    def update(self, tick: "Tick", state: Arrays, weight: Array) -> None:
        """Advance clocks, and pass `weight` `[animal]` on to the inputs with `tick.weigh`.

        Called from the output backwards, and only if the node matters to some animal.
        """
        if self.bypass is not None:
            tick.weigh(self.bypass, weight)

    def pose(self, tick: "Tick", state: Arrays) -> Pose | Mix:
        """Called at most once a tick, after every update. Ask only for inputs that `tick.matters`."""
        raise NotImplementedError

    def restart(self, state: Arrays, animals: Array) -> None:
        """Go back to the beginning for `animals`, an `[animal]` mask, as they enter the state that it is in."""

    def remaining(self, tick: "Tick", state: Arrays) -> Array | None:
        """`[animal]` seconds to its end, if it has one."""
        return None
