"""What a character's file needs besides an ordinary export's, and what it can do without."""

from dataclasses import replace

import numpy as np

from ....runtime import Anatomy, Clip, Graph
from ....runtime.clip import ALWAYS_DOWN
from ....runtime.graph.node import renamed, sockets
from ....runtime.graph.nodes import Additive, MotionSlot

STANCE = "stance"
"""The `variant` of the clip that holds the neutral pose."""


def stance_clip(anatomy: Anatomy, name: str, fps: float) -> Clip:
    poses = anatomy.with_targets(np.stack([anatomy.at_ease.skeleton.rest] * 2))
    return Clip(name, poses, fps, contacts=ALWAYS_DOWN, variant=STANCE, origin="generated")


def without_motion_states(graph: Graph, engine: str) -> tuple[Graph, list[str]]:
    """`graph` without the nodes that only the runtime's jumps, falls and pushes drive; and a note on them."""
    bypassed = []
    for name in [node.name for node in graph.nodes]:
        node = next(node for node in graph.nodes if node.name == name)
        if isinstance(node, MotionSlot) or (isinstance(node, Additive) and node.weight == "bracing"):
            links = {name: node.base}
            graph = renamed(graph, links, lambda item: item.metadata.get("kind") == "pose" or item.name == "output")
            bypassed.append(f"'{name}'")
    nodes, used = {node.name: node for node in graph.nodes}, [graph.output]
    for name in used:
        used += {link for _, kind, link in sockets(nodes[name]) if kind != "clip" and link in nodes} - {*used}
    note = (
        f"No {engine} form for {' and '.join(bypassed)}: the animal keeps its gait or its stance through a jump, "
        "a fall or a push."
    )
    return replace(graph, nodes=tuple(node for node in graph.nodes if node.name in used)), [note] * bool(bypassed)
