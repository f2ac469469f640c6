# SPDX-License-Identifier: MIT
"""A graph as plain data: what an editor edits and a file stores."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from ..errors import FootfallError
from ..motion.settings import Falling, Jumping, Proxy, Riding
from ..motion.steering import Steering
from ..parsing import parse
from .node import Node
from .nodes import NODE_TYPES

VERSION = 1


@dataclass(frozen=True)
class Parameter:
    """A value that the caller sets for each animal, and that value inputs read by name."""

    name: str
    """What callers and inputs call it."""
    kind: Literal["float", "bool", "vector"] = "float"
    """What it holds."""
    default: float = 0.0
    """For a vector, each of its three components."""


@dataclass(frozen=True)
class Graph:
    """Named nodes, in any order. A link is an input that holds another node's name."""

    nodes: tuple[Node, ...]
    output: str
    parameters: tuple[Parameter, ...] = ()
    steering: Steering = field(default_factory=Steering)
    jumping: Jumping = field(default_factory=Jumping)
    riding: Riding = field(default_factory=Riding)
    proxy: Proxy = field(default_factory=Proxy)
    falling: Falling = field(default_factory=Falling)

    def to_json(self) -> dict[str, Any]:
        nodes = [{"type": type(node).__name__, **asdict(node)} for node in self.nodes]
        return {"version": VERSION, **asdict(self), "nodes": nodes}

    @classmethod
    def from_json(cls, data: Any) -> "Graph":
        if not isinstance(data, dict) or not isinstance(data.get("nodes"), list) or "version" not in data:
            raise FootfallError("This is not a Footfall graph: it needs a version and a list of nodes.")
        if data["version"] != VERSION:
            raise FootfallError(
                f"The graph is of version {data['version']}, and this Footfall reads {VERSION}. Update it."
            )
        settings = {key: value for key, value in data.items() if key != "version"}
        graph = parse(cls, {**settings, "nodes": []}, "The graph")
        return replace(graph, nodes=tuple(map(_read_node, data["nodes"])))


def _read_node(data: Any) -> Node:
    settings = dict(data) if isinstance(data, dict) else {}
    where, kind = f"Node '{settings.get('name', '?')}'", str(settings.pop("type", ""))
    if kind not in NODE_TYPES:
        raise FootfallError(f"{where} has the unknown type '{kind}'. Use one of {', '.join(NODE_TYPES)}.")
    return parse(NODE_TYPES[kind], settings, where)
