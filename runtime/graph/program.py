# SPDX-License-Identifier: MIT
"""Compiling: a graph, an anatomy and clips become a frozen program, or an error that names the node."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from types import MappingProxyType
from typing import Any, Literal, get_args, get_origin

import numpy as np

from ..anatomy import Anatomy
from ..clip import Clip
from ..errors import FootfallError
from ..motion.body import MOTION_VALUES
from ..motion.states import compile_states
from ..motion.states.machine import Machine
from ..motion.steering import Steered
from .bank import ClipBank
from .definition import Graph
from .node import Context, GraphError, Node, Op, PoseOp, sockets
from .nodes import Additive, OneShot, RestPose, StateMachine
from .ordering import locks_after_slopes

MAX_DEPTH = 100
"""The longest chain of nodes from the output."""
MAX_NODES = 500
"""The most nodes that may lead to the output."""


@dataclass(frozen=True)
class Switch:
    """A node that can be switched off while the herd plays."""

    name: str
    engine: str
    """What does the same job in a game engine."""
    starts_on: bool


@dataclass(frozen=True, eq=False)
class Program:
    """All that herds of one kind of animal share."""

    graph: Graph
    anatomy: Anatomy
    bank: ClipBank
    ops: Mapping[str, Op]
    """The nodes that lead to the output, inputs before their users."""
    motion: Steered
    machine: Machine
    """The motion states."""
    stages: tuple[Switch, ...]
    speeds: Mapping[str, float]
    """Metres a second at which each gait was authored, slowest first."""
    strides: Mapping[str, float]
    """Metres that one cycle of each gait covers."""

    @property
    def actions(self) -> tuple[str, ...]:
        """The names that `Herd.act` takes."""
        return tuple(dict.fromkeys(action for op in self.ops.values() for action in op.actions))

    @property
    def holds(self) -> tuple[str, ...]:
        """The actions that may stay: holds and postures."""
        shots = (node for node in self.graph.nodes if isinstance(node, OneShot) and node.name in self.ops)
        return tuple(dict.fromkeys(row.action for node in shots for row in node.variants if row.stays))

    @property
    def roles(self) -> tuple[str, ...]:
        """What the motion slot has clips for: the names that `Herd.perform` takes."""
        return tuple(self.machine.context.roles)

    @property
    def watched(self) -> list[str]:
        """The nodes that play clips with events, and leave those to the tick."""
        marked = {("clip", clip.name) for clip in self.bank.clips if clip.events}
        players = (node.name for node in self.graph.nodes if any(socket[1:] in marked for socket in sockets(node)))
        return [name for name in players if isinstance(op := self.ops.get(name), PoseOp) and not op.reports_events]

    @property
    def events(self) -> tuple[str, ...]:
        """The names that `Herd.events` can hold."""
        return self.bank.events.names

    @property
    def warnings(self) -> list[GraphError]:
        """What will play but look wrong, such as a trot blended with a gallop."""
        return [GraphError(name, problem) for name, op in self.ops.items() for problem in op.warnings]


def compile_graph(graph: Graph, anatomy: Anatomy, clips: Iterable[Clip]) -> Program:
    """Nodes that do not lead to the output are ignored, as are clips that no node plays."""
    kinds: dict[str, str] = dict.fromkeys(MOTION_VALUES, "float")
    names = [*kinds, *(item.name for item in graph.parameters), *(node.name for node in graph.nodes)]
    for name, uses in Counter(names).items():
        if uses > 1:
            raise GraphError(name, "another node, a parameter or a built-in value has this name. Rename one.")
    kinds |= {parameter.name: parameter.kind for parameter in graph.parameters}

    ordered = locks_after_slopes(graph)
    nodes = _inputs_first(ordered)
    used = _clips_of(nodes, anatomy, {clip.name: clip for clip in clips})
    # A bank cannot be empty, and a graph of the rest pose alone plays nothing.
    used = used or [Clip("rest", np.stack([anatomy.skeleton.rest] * 2), 1)]
    indices = {clip.name: at for at, clip in enumerate(used)}
    context = Context(anatomy, ClipBank(anatomy, used), indices, {node.name: node for node in nodes})
    ops = context.ops
    for node in nodes:
        try:
            _check_settings(node)
            _check_inputs(node, kinds)
            ops[node.name] = node.compile(context)
        except FootfallError as error:
            raise GraphError(node.name, str(error)) from error
        kinds[node.name] = ops[node.name].kind
    if kinds[graph.output] != "pose":
        fault = _AdditiveOutputError if kinds[graph.output] == "additive" else GraphError
        raise fault(graph.output, f"the output must be a pose, and this is {_a(kinds[graph.output])}.")

    stages = (Switch(node.name, node.engine, on) for node in nodes if (on := ops[node.name].stage) is not None)
    gaits, steered = _gaits(used), Steered(graph.steering, anatomy)
    return Program(
        ordered,
        anatomy,
        context.bank,
        MappingProxyType(ops),
        steered,
        compile_states(graph, context, steered),
        tuple(stages),
        MappingProxyType({gait: clip.speed for gait, clip in gaits.items()}),
        MappingProxyType({gait: clip.speed * clip.duration for gait, clip in gaits.items()}),
    )


def compile_part(graph: Graph, anatomy: Anatomy, clips: Iterable[Clip], node: str, state: str | None = None) -> Program:
    """Compile only what leads to `node`, or to one `state` of that state machine, to preview it alone.

    An additive is shown on the rest pose. Faults in the rest of the graph do not matter.
    """
    nodes, clips = {item.name: item for item in graph.nodes}, list(clips)
    if node not in nodes:
        raise FootfallError(f"The graph has no node '{node}'. It has: {', '.join(nodes)}.")
    if state is not None:
        machine = nodes[node]
        poses = {row.name: row.pose for row in machine.states} if isinstance(machine, StateMachine) else {}
        if poses.get(state) not in nodes:
            raise GraphError(node, f"it has no state '{state}' with a pose. Its states: {', '.join(poses) or 'none'}.")
        node = poses[state]
    try:
        return compile_graph(replace(graph, output=node), anatomy, clips)
    except _AdditiveOutputError:
        rest = RestPose(f"Rest under {node}")
        shown = Additive(f"{node} on rest", rest.name, node)
        return compile_graph(replace(graph, nodes=(*graph.nodes, rest, shown), output=shown.name), anatomy, clips)


class _AdditiveOutputError(GraphError):
    pass


def _inputs_first(graph: Graph) -> list[Node]:
    nodes = {node.name: node for node in graph.nodes}
    if graph.output not in nodes:
        raise FootfallError(f"The graph has no node '{graph.output}' for its output. Connect a pose to it.")
    depths: dict[str, int] = {}

    def visit(name: str, path: tuple[str, ...]) -> int:
        if name in path:
            loop = " <- ".join((*path[path.index(name) :], name))
            raise GraphError(name, f"it feeds itself ({loop}). Remove one of these links.")
        if name not in depths and len(path) < MAX_DEPTH:
            links = [link for _, kind, link in sockets(nodes[name]) if kind != "clip" and link in nodes]
            depths[name] = 1 + max((visit(link, (*path, name)) for link in links), default=0)
        if len(path) + depths.get(name, 1) > MAX_DEPTH:
            raise GraphError(name, f"it is in a chain of more than {MAX_DEPTH} nodes. Shorten the chain.")
        return depths[name]

    visit(graph.output, ())
    if len(depths) > MAX_NODES:
        raise GraphError(graph.output, f"{len(depths)} nodes lead to it, and the limit is {MAX_NODES}. Remove some.")
    return [nodes[name] for name in depths]


def _clips_of(nodes: list[Node], anatomy: Anatomy, clips: Mapping[str, Clip]) -> list[Clip]:
    used = {}
    for node in nodes:
        for name in (name for _, kind, name in sockets(node) if kind == "clip"):
            if name not in clips:
                raise GraphError(node.name, f"there is no clip '{name}'. Generate it, or choose another.")
            bones, expected = clips[name].poses.shape[1], len(anatomy.skeleton)
            if bones != expected:
                raise GraphError(
                    node.name, f"clip '{name}' has {bones} bones and the skeleton {expected}. Bake it again."
                )
            used[name] = clips[name]
    return list(used.values())


def _check_settings(settings: Any) -> None:
    """A node's own settings, and those of its rows."""
    for item in fields(settings):
        label, value = item.name, getattr(settings, item.name)
        if isinstance(value, float) and not math.isfinite(value):
            raise FootfallError(f"'{label}' is {value}. Make it a finite number.")
        if get_origin(item.type) is Literal and value not in get_args(item.type):
            raise FootfallError(f"'{label}' is '{value}'. Make it one of {', '.join(get_args(item.type))}.")
        if (limit := item.metadata.get("limit")) and not limit[0](value):
            raise FootfallError(f"'{label}' is {value}. {limit[1]}")
        for row in filter(is_dataclass, value if isinstance(value, tuple) else ()):
            _check_settings(row)


def _check_inputs(node: Node, kinds: Mapping[str, str]) -> None:
    for label, kind, source in sockets(node):
        if kind == "clip":
            continue
        if not source:
            raise FootfallError(f"input '{label}' is loose. Connect {_a(kind)} to it.")
        if source not in kinds:
            raise FootfallError(f"input '{label}' reads '{source}', which is no node or parameter. Relink it.")
        if kinds[source] != kind:
            raise FootfallError(f"input '{label}' needs {_a(kind)}, and '{source}' is {_a(kinds[source])}.")


def _gaits(clips: list[Clip]) -> dict[str, Clip]:
    plain = [clip for clip in clips if clip.speed and not clip.variant and clip.origin != "grounded"]
    plain = [clip for clip in plain if clip.velocity[1] <= 0] or plain
    # A family stands in for a gait that has no plain clip.
    named = {clip.gait for clip in plain}
    plain += [clip for clip in clips if clip.variant == "blend" and clip.gait not in named]
    return {clip.gait or clip.name: clip for clip in sorted(plain, key=lambda clip: clip.speed)}


def _a(kind: str) -> str:
    return f"an {kind}" if kind == "additive" else f"a {kind}"
