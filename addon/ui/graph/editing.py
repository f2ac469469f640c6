"""What follows an edit of a tree: its rig's graph is stored at once, and a timer checks it for errors."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import bpy
from bpy.types import Area, Node, NodeTree

from ....runtime import FootfallError, Graph, GraphError, compile_graph
from ....runtime.graph.node import Context
from ....runtime.graph.nodes import NODE_TYPES
from ...authoring.graph.node_fields import Family, family_of
from ...preview import live
from ...preview.graph.library import Library
from ...preview.hooks import Hooks
from ...preview.session import Session
from ...scene import transaction
from ...scene.graph import node_tree, own_graph
from ...scene.rig.building import GameRig

Colour = tuple[float, float, float]

COLOURS: dict[Family, Colour] = {
    "Clips": (0.16, 0.29, 0.2),
    "Blends": (0.15, 0.24, 0.36),
    "Logic": (0.29, 0.2, 0.37),
    "Adjust": (0.35, 0.27, 0.15),
    "Values": (0.22, 0.25, 0.26),
}
FAULT_COLOUR: Colour = (0.55, 0.07, 0.07)
PLAIN_COLOUR: Colour = (0.19, 0.19, 0.19)

# Seconds between checks of the open editors.
_DRIVING_INTERVAL, _IDLE_INTERVAL = 0.1, 0.4


@dataclass
class Report:
    """What the last check of a tree found."""

    node: str = ""
    """The one at fault."""
    problem: str = ""
    checked: object = None
    library: Library = field(default_factory=Library)


_reports: dict[int, Report] = {}
_pauses: list[None] = []


@contextmanager
def batch() -> Iterator[None]:
    """Within the block, edits trigger no updates."""
    _pauses.append(None)
    try:
        yield
    finally:
        _pauses.pop()


def is_paused() -> bool:
    return bool(_pauses)


def store(tree: NodeTree) -> None:
    if is_paused():
        return
    # `check` reports a tree that cannot be read.
    with suppress(FootfallError):
        if rigs := [rig for rig in own_graph.rigs_of(tree) if not rig.library]:
            graph, actions = node_tree.read_tree(tree)
            for rig in rigs:
                own_graph.store_graph(rig, graph, actions)


def settle(tree: NodeTree) -> None:
    """Bring names and sockets into line with the settings, and store the graph."""
    if is_paused() or tree.library:
        return
    try:
        node_tree.check_readable(tree)
    except FootfallError:
        return
    with batch():
        for node in node_tree.working_nodes(tree):
            if node.label:
                # Blender's Rename sets the label, but a graph knows its nodes by name.
                node.name, node.label = node.label, ""
            if node_tree.type_name(node) in NODE_TYPES:
                node_tree.fit_sockets(node)
    store(tree)


def report_of(tree: NodeTree) -> Report:
    return _reports.setdefault(tree.session_uid, Report())


def rig_of(tree: NodeTree) -> GameRig | None:
    return next(map(GameRig, own_graph.rigs_of(tree)), None)


def session_of(tree: NodeTree) -> Session | None:
    """The running preview, if it plays this tree."""
    session = live.session
    return session if session and any(rig.session_uid == session.rig_uid for rig in own_graph.rigs_of(tree)) else None


def check(tree: NodeTree) -> bool:
    """Compile the tree if it or a clip has changed, and mark the node at fault. Returns whether the mark changed."""
    settle(tree)
    report = report_of(tree)
    before = report.node, report.problem
    try:
        _compile(tree, report)
    except GraphError as error:
        report.node, report.problem = error.node, error.problem[:1].upper() + error.problem[1:]
        if report.problem.startswith("There is no clip ''"):
            report.problem = "It has no clip yet. Choose one."
    except FootfallError as error:
        output = node_tree.output_of(tree)
        report.node, report.problem = output.name if output else "", str(error)
    for node in tree.nodes:
        if node.bl_idname == node_tree.OUTPUT_TYPE or node_tree.type_name(node) in NODE_TYPES:
            paint(node, node.name == report.node)
    return before != (report.node, report.problem)


def paint(node: Node, is_at_fault: bool = False) -> None:
    """A colour of the animator's own is left alone."""
    cls = NODE_TYPES.get(node_tree.type_name(node))
    usual = COLOURS[family_of(cls)] if cls else PLAIN_COLOUR
    present, wanted = tuple(round(part, 3) for part in node.color), FAULT_COLOUR if is_at_fault else usual
    if not node.use_custom_color or (present != wanted and present in {usual, FAULT_COLOUR}):
        node.use_custom_color, node.color = True, wanted


def editors() -> list[Area]:
    areas = (area for window in bpy.context.window_manager.windows for area in window.screen.areas)
    return [area for area in areas if area.ui_type == node_tree.TREE_TYPE]


def register(hooks: Hooks) -> None:
    bpy.app.timers.register(_watch, first_interval=_IDLE_INTERVAL, persistent=True)
    hooks.may_time(_watch)
    hooks.handler(_forget, "load_pre")
    hooks.callback(_forget)


def _compile(tree: NodeTree, report: Report) -> None:
    checked, report.checked = report.checked, None
    rig, (data, _) = rig_of(tree), node_tree.read_tree(tree)
    if rig is None:
        raise FootfallError("This graph belongs to no game rig. Press Build Graph in the 3D view's Graph panel.")
    if session := session_of(tree):
        report.library = session.library
    else:
        report.library.refresh(rig, thorough=False)
    report.checked = data, report.library.clips
    if report.checked == checked:
        return
    report.node = report.problem = ""
    if not data["output"]:
        raise FootfallError("Nothing leads to the output. Connect a pose to an Output node.")
    for settings in data["nodes"]:
        try:
            Graph.from_json(Graph((), "").to_json() | {"nodes": [settings]})
        except FootfallError as error:
            raise GraphError(settings["name"], str(error)) from error
    program = compile_graph(Graph.from_json(data), rig.anatomy, report.library.clips)
    ops = dict(program.ops)
    for node in program.graph.nodes:
        # Compile unlinked value nodes too, so that their sockets have the colour of their type.
        if node.name not in ops and family_of(type(node)) == "Values":
            with suppress(FootfallError, KeyError):
                ops[node.name] = node.compile(Context(rig.anatomy, program.bank, {}))
    for name, op in ops.items():
        if (socket := tree.nodes[name].outputs[0]).kind != op.kind:
            socket.kind = op.kind


def _watch() -> float:
    for area in editors():
        tree = area.spaces.active.edit_tree
        if (
            tree
            and not (bpy.app.is_job_running("RENDER") or transaction.is_open())
            and (check(tree) or session_of(tree))
        ):
            area.tag_redraw()
    return _DRIVING_INTERVAL if live.session else _IDLE_INTERVAL


def _forget(*_: object) -> None:
    _reports.clear()
