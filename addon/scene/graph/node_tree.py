"""A Blender node tree to and from a graph's JSON form.

A *holder* is the tree, a node, or a row of a list: whatever has a property for each `Entry`. Sockets carry only
links. What an input holds while it has no link is in its holder.
"""

import json
import uuid
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Action, Node, NodeSocket, NodeTree

from ....runtime import Graph
from ....runtime.errors import MALFORMED
from ....runtime.graph.nodes import NODE_TYPES
from ...authoring.graph.node_fields import Entry, entries_of, node_entries
from ..clips.actions import clip_name, is_action
from ..storage.properties import migrated, reading
from ..transaction.backups import keep_whole

TREE_TYPE, SOCKET_TYPE, OUTPUT_TYPE = "FootfallGraph", "FootfallSocket", "FootfallOutput"
NODE_PREFIX = "FootfallNode"
VERSION_PROPERTY = "footfall_version"
VERSION = 1

GRAPH_ENTRIES = entries_of(Graph, ("nodes", "output"))

Links = dict[tuple[str, str], str]
"""For a node's name and an input's key, the name of the node that feeds it."""


class Input(NamedTuple):
    key: str
    """Lasts while rows are added, moved and removed."""
    label: str
    holder: Any
    entry: Entry


def value_key(entry: Entry) -> str:
    """The property with an entry's value. The prefix keeps it apart from a node's own, such as `width`."""
    return f"value_{entry.name}"


def name_key(entry: Entry) -> str:
    """The property with the parameter that an input reads, or with the last name of a clip."""
    return f"name_{entry.name}"


def given_key(entry: Entry) -> str:
    """The property that says whether an optional number or choice has a value."""
    return f"given_{entry.name}"


def picker_key(entry: Entry) -> str:
    """The property that shows and sets a clip by its own name, which is shorter than its action's."""
    return f"pick_{entry.name}"


def is_tucked_away(entry: Entry) -> bool:
    """Whether a row draws this input itself, so that its socket shows only while it is linked."""
    return not entry.is_pose or entry.is_optional


def has_switch(entry: Entry) -> bool:
    return entry.is_optional and (entry.constant or entry.shape) not in {"input", "clip", "text", "other"}


def type_name(node: Node) -> str:
    return str(node.bl_idname.removeprefix(NODE_PREFIX))


def entries_in(node: Node) -> tuple[Entry, ...]:
    return node_entries(NODE_TYPES[type_name(node)]) if type_name(node) in NODE_TYPES else ()


def add_row(rows: Any) -> Any:
    row = rows.add()
    row.uid = uuid.uuid4().hex[:8]
    return row


def inputs_of(holder: Any, entries: tuple[Entry, ...], label: str = "") -> Iterator[Input]:
    for entry in entries:
        if entry.shape == "input":
            is_alone = label and not is_tucked_away(entry) and sum(other.is_pose for other in entries) == 1
            yield Input(
                input_key(holder, entry), label if is_alone else f"{label} {entry.label}".strip(), holder, entry
            )
        elif entry.shape == "group":
            yield from inputs_of(getattr(holder, value_key(entry)), entry.entries, entry.label)
        elif entry.shape == "list":
            for number, row in enumerate(getattr(holder, value_key(entry)), 1):
                name = _row_name(row, entry) or f"{label} {entry.label.removesuffix('s')} {number}".strip()
                yield from inputs_of(row, entry.entries, name)


def locate(holder: Any) -> tuple[Any, str]:
    """The node or tree that a holder is in, and the start of its data paths, which Blender cannot give for a row."""
    tree = holder.id_data
    owners = [(tree, GRAPH_ENTRIES, ""), *((node, entries_in(node), f"{node.path_from_id()}.") for node in tree.nodes)]
    return next((owner[0], path) for owner in owners for other, path in _holders(*owner) if other == holder)


def socket_for(node: Node, key: str) -> NodeSocket | None:
    return next((socket for socket in node.inputs if socket.key == key), None)


def fit_sockets(node: Node) -> None:
    """Give a node one socket for each input, poses first. Those that stay keep their links."""
    wanted = sorted(inputs_of(node, entries_in(node)), key=lambda item: not item.entry.is_pose)
    keys = [item.key for item in wanted]
    for socket in [socket for socket in node.inputs if socket.key not in keys]:
        node.inputs.remove(socket)
    for index, item in enumerate(wanted):
        socket = socket_for(node, item.key)
        if socket is None:
            socket = node.inputs.new(SOCKET_TYPE, item.label, identifier=item.key)
            socket.key, socket.kind, socket.description = item.key, item.entry.kind, item.entry.tooltip
            socket.display_shape = "CIRCLE" if item.entry.is_pose else "DIAMOND"
            socket.hide = item.holder != node and is_tucked_away(item.entry)
        if socket.name != item.label:
            socket.name = item.label
        if (place := list(node.inputs).index(socket)) != index:
            node.inputs.move(place, index)


def link(source: Node, socket: NodeSocket) -> None:
    socket.hide = False
    source.id_data.links.new(source.outputs[0], socket)


def links_of(tree: NodeTree) -> Links:
    """Reroutes and muted nodes pass on their first input, and a muted link is no link."""
    feeders = {item.to_socket.as_pointer(): item.from_node for item in tree.links if not item.is_muted}
    links = {}
    for node in tree.nodes:
        for socket in node.inputs:
            source, passed = feeders.get(socket.as_pointer()), []
            while source and (source.mute or source.type == "REROUTE"):
                passed.append(source)
                source = feeders.get(source.inputs[0].as_pointer()) if source.inputs else None
                source = None if source in passed else source
            if source and hasattr(socket, "key"):
                links[node.name, socket.key] = source.name
    return links


def output_of(tree: NodeTree) -> Node | None:
    return next((node for node in tree.nodes if node.bl_idname == OUTPUT_TYPE), None)


def working_nodes(tree: NodeTree) -> list[Node]:
    """Without the output, frames and reroutes."""
    return [node for node in tree.nodes if node.bl_idname != OUTPUT_TYPE and node.type not in {"FRAME", "REROUTE"}]


def check_readable(tree: NodeTree) -> None:
    cure = f"Set its custom property '{VERSION_PROPERTY}' to {VERSION}, or build the graph again."
    with reading(f"The node tree '{tree.name}'", cure):
        migrated(VERSION_PROPERTY, {"version": tree.get(VERSION_PROPERTY, VERSION)})


def read_tree(tree: NodeTree) -> tuple[dict[str, Any], dict[str, Action]]:
    """The graph's JSON form, whether or not it is sound, and the action behind each clip name in it."""
    check_readable(tree)
    reader, output = _Reader(links_of(tree)), output_of(tree)
    nodes = [
        {"type": type_name(node), "name": node.name, **reader.table(node, entries_in(node), node.name)}
        for node in sorted(working_nodes(tree), key=lambda node: node.name)
    ]
    last = reader.links.get((output.name, output.inputs[0].key), "") if output else ""
    return Graph((), last).to_json() | reader.table(tree, GRAPH_ENTRIES, "") | {"nodes": nodes}, reader.actions


def write_tree(tree: NodeTree, graph: Graph, actions: dict[str, Action]) -> None:
    """Replace all that is in the tree. The nodes are left for the caller to arrange."""
    data, writer = graph.to_json(), _Writer(actions, {node.name for node in graph.nodes})
    keep_whole(tree)
    tree.nodes.clear()
    tree[VERSION_PROPERTY] = VERSION
    writer.table(tree, GRAPH_ENTRIES, data, "")
    nodes = {}
    for settings in data["nodes"]:
        node = nodes[settings["name"]] = tree.nodes.new(NODE_PREFIX + settings["type"])
        node.name = settings["name"]
        writer.table(node, entries_in(node), settings, settings["name"])
        fit_sockets(node)
    for (name, key), source in writer.links.items():
        link(nodes[source], socket_for(nodes[name], key))
    output = tree.nodes.new(OUTPUT_TYPE)
    if graph.output in nodes:
        link(nodes[graph.output], output.inputs[0])


def clip_in(holder: Any, entry: Entry) -> str:
    """A clip whose action is gone keeps its name, so that it can be reported, and found when it is made again."""
    action = getattr(holder, value_key(entry))
    return clip_name(action) if is_action(action) else str(getattr(holder, name_key(entry)))


def input_key(holder: Any, entry: Entry) -> str:
    return f"{getattr(holder, 'uid', '')}_{entry.name}"


def _holders(holder: Any, entries: tuple[Entry, ...], path: str) -> Iterator[tuple[Any, str]]:
    yield holder, path
    for entry in entries:
        key = value_key(entry)
        if entry.shape == "group":
            yield from _holders(getattr(holder, key), entry.entries, f"{path}{key}.")
        elif entry.shape == "list":
            for index, row in enumerate(getattr(holder, key)):
                yield from _holders(row, entry.entries, f"{path}{key}[{index}].")


def _row_name(row: Any, rows: Entry) -> str:
    clips = (clip_in(row, entry) for entry in rows.entries if entry.shape == "clip")
    return getattr(row, "value_name", "") or next(clips, "").title()


class _Reader:
    def __init__(self, links: Links) -> None:
        self.links = links
        self.actions: dict[str, Action] = {}

    def table(self, holder: Any, entries: tuple[Entry, ...], node: str) -> dict[str, Any]:
        return {entry.name: self._value(holder, entry, node) for entry in entries}

    def _value(self, holder: Any, entry: Entry, node: str) -> Any:
        value, blank = getattr(holder, value_key(entry), ""), None if entry.is_optional else ""
        source = entry.shape == "input" and (
            self.links.get((node, input_key(holder, entry))) or getattr(holder, name_key(entry))
        )
        if source:
            value = source
        elif has_switch(entry) and not getattr(holder, given_key(entry)):
            value = None
        elif entry.shape == "clip":
            if is_action(value):
                self.actions[clip_name(value)] = value
            value = clip_in(holder, entry)
        elif entry.shape == "group":
            value = self.table(value, entry.entries, node)
        elif entry.shape == "list":
            rows = [self.table(row, entry.entries, node) for row in value]
            value = [row[entry.name] for row in rows] if entry.is_bare else rows
        elif entry.shape == "other":
            value = _parsed(value)
        elif isinstance(value, float):
            # The shortest number with the same 32 bits, so that 0.1 stays 0.1.
            value = float(str(np.float32(value)))
        return blank if value == "" else value


class _Writer:
    def __init__(self, actions: dict[str, Action], nodes: set[str]) -> None:
        self.links: Links = {}
        self._actions, self._nodes = actions, nodes

    def table(self, holder: Any, entries: tuple[Entry, ...], data: dict[str, Any], node: str) -> None:
        for entry in entries:
            value = data[entry.name]
            if has_switch(entry):
                setattr(holder, given_key(entry), value is not None)
            if entry.shape == "input":
                is_link = value in self._nodes
                setattr(holder, name_key(entry), value if isinstance(value, str) and not is_link else "")
                if is_link:
                    self.links[node, input_key(holder, entry)] = value
                elif isinstance(value, int | float):
                    setattr(holder, value_key(entry), value)
            elif entry.shape == "clip":
                setattr(holder, value_key(entry), self._actions.get(value))
                setattr(holder, name_key(entry), value or "")
            elif entry.shape == "list":
                rows = getattr(holder, value_key(entry))
                rows.clear()
                for row in value or ():
                    self.table(add_row(rows), entry.entries, {entry.name: row} if entry.is_bare else row, node)
            elif entry.shape == "other":
                setattr(holder, value_key(entry), json.dumps(value))
            elif value is not None and entry.shape == "group":
                self.table(getattr(holder, value_key(entry)), entry.entries, value, node)
            elif value is not None:
                setattr(holder, value_key(entry), value)


def _parsed(text: str) -> Any:
    """Text that is no JSON is left for the graph's own reader to refuse."""
    try:
        return json.loads(text)
    except MALFORMED:
        return text
