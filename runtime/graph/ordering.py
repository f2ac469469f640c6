# SPDX-License-Identifier: MIT
"""The one rule about the order of the foot nodes: a foot is held after the slope has moved it."""

from dataclasses import Field, replace
from typing import Any

from .definition import Graph
from .node import Node, renamed, sockets
from .nodes import FootLock, LegIK, Slope


def locks_after_slopes(graph: Graph) -> Graph:
    """`graph` with each foot lock that leads straight to a slope node relinked to follow that node."""
    for name in [node.name for node in graph.nodes if isinstance(node, Slope)]:
        if lock := _lock_before(graph, name):
            links = {name: lock.name, lock.name: lock.pose}
            nodes = [renamed(node, links, _is_pose_link) for node in graph.nodes if node.name != lock.name]
            nodes.insert([node.name for node in nodes].index(name) + 1, replace(lock, pose=name))
            graph = replace(graph, nodes=tuple(nodes), output=lock.name if graph.output == name else graph.output)
    return graph


def _lock_before(graph: Graph, slope: str) -> FootLock | None:
    """The lock on the chain of poses that ends in `slope`, unless the chain branches or is solved on the way."""
    nodes = {node.name: node for node in graph.nodes}
    links = [link for node in graph.nodes for _, kind, link in sockets(node) if kind == "pose"]
    node: Node | None = nodes.pop(slope)
    while node is not None and not isinstance(node, FootLock | LegIK):
        source = getattr(node, "pose", None) or getattr(node, "base", "")
        node = nodes.pop(source, None) if links.count(source) == 1 and source != graph.output else None
    return node if isinstance(node, FootLock) and node.pose else None


def _is_pose_link(item: Field[Any]) -> bool:
    """A `slope` input refers to the slope node itself, so it is never relinked."""
    return item.metadata.get("kind") == "pose" and item.name != "slope"
