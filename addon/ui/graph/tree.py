"""The tree, its socket, and a Blender node for each of the runtime's node types."""

import bpy
from bpy.props import StringProperty
from bpy.types import Context, NodeTree, UILayout

from ....runtime import Graph
from ....runtime.graph.node import Node as GraphNode
from ....runtime.graph.nodes import NODE_TYPES
from ...authoring.graph import node_fields
from ...authoring.graph.arranging import arrange
from ...scene.clips.actions import clip_actions, clip_name
from ...scene.graph import node_tree, own_graph
from ...scene.rig.building import GameRig
from . import drawing, editing
from .properties import declare

SOCKET_COLOURS = {
    "pose": (0.95, 0.95, 0.95, 1.0),
    "additive": (0.35, 0.85, 0.5, 1.0),
    "float": (0.5, 0.62, 0.75, 1.0),
    "bool": (0.8, 0.65, 0.84, 1.0),
    "vector": (0.39, 0.39, 0.78, 1.0),
}
NARROW, WIDE = 165, 225
"""Widths of a node without and with lists or clips."""

_groups: list[type] = []


class FootfallGraph(NodeTree):
    """The animation graph of a Footfall game rig"""

    bl_idname = node_tree.TREE_TYPE
    bl_label = "Footfall Graph"
    bl_icon = "ARMATURE_DATA"
    bl_use_group_interface = False

    def update(self) -> None:
        editing.store(self)


FootfallGraph.__annotations__ = declare(node_tree.GRAPH_ENTRIES, node_tree.TREE_TYPE, _groups)


class FootfallSocket(bpy.types.NodeSocket):
    bl_idname = node_tree.SOCKET_TYPE
    bl_label = "Footfall Link"

    key: StringProperty()
    kind: StringProperty(default="pose")

    def draw(self, context: Context, layout: UILayout, node: bpy.types.Node, text: str) -> None:
        item = None if self.is_output else drawing.input_at(node, self.key)
        if item and not item.entry.is_pose and not self.is_linked:
            drawing.draw_input(layout, item.holder, item.entry, node, text)
        elif item and item.holder != node and self.kind == "pose" and self.links and editing.session_of(node.id_data):
            row, source = layout.row(align=True), self.links[0].from_node
            row.progress(factor=min(drawing.weight_of(source), 1), text=text)
            drawing.draw_solo(row, source)
        else:
            layout.label(text=self.kind.title() if self.is_output else text)

    def draw_color(self, context: Context, node: bpy.types.Node) -> tuple[float, ...]:
        return SOCKET_COLOURS.get(self.kind, SOCKET_COLOURS["float"])

    @classmethod
    def draw_color_simple(cls) -> tuple[float, ...]:
        return SOCKET_COLOURS["pose"]


class _InGraph:
    @classmethod
    def poll(cls, tree: NodeTree) -> bool:
        return bool(tree.bl_idname == node_tree.TREE_TYPE)


class FootfallOutput(_InGraph, bpy.types.Node):
    """The pose that the animal shows"""

    bl_idname = node_tree.OUTPUT_TYPE
    bl_label = "Output"

    def init(self, context: Context) -> None:
        self.inputs.new(node_tree.SOCKET_TYPE, "Pose").key = "pose"

    def draw_buttons(self, context: Context, layout: UILayout) -> None:
        drawing.draw_status(layout, self)


class _Working(_InGraph):
    """A mix-in, since Blender would register a common base that was a node itself."""

    def init(self: bpy.types.Node, context: Context) -> None:
        cls, entries = NODE_TYPES[node_tree.type_name(self)], node_tree.entries_in(self)
        is_value = node_fields.family_of(cls) == "Values"
        with editing.batch():
            output = self.outputs.new(node_tree.SOCKET_TYPE, "Result")
            output.kind, output.display_shape = ("float", "DIAMOND") if is_value else ("pose", "CIRCLE")
            node_tree.fit_sockets(self)
            self.width = WIDE if any(entry.shape in {"list", "clip"} for entry in entries) else NARROW
            editing.paint(self)

    def draw_label(self: bpy.types.Node) -> str:
        return str(self.name)

    def draw_buttons(self: bpy.types.Node, context: Context, layout: UILayout) -> None:
        drawing.draw_status(layout, self)
        drawing.draw_entries(layout, self, node_tree.entries_in(self), self)


def show(rig: GameRig, graph: Graph) -> NodeTree:
    """Make `graph` the rig's own, as a tidy tree."""
    tree = own_graph.tree_of(rig.object)
    if tree is None or tree.bl_idname != node_tree.TREE_TYPE or tree.library:
        tree = bpy.data.node_groups.new(f"{rig.object.name} Graph", node_tree.TREE_TYPE)
    with editing.batch():
        node_tree.write_tree(tree, graph, {clip_name(action): action for action in clip_actions(rig)})
        tidy(tree)
        for node in tree.nodes:
            node.select = False
    own_graph.tie(rig.object, tree)
    editing.store(tree)
    return tree


def tidy(tree: NodeTree) -> None:
    nodes = {node.name: node for node in tree.nodes if node.type != "FRAME"}
    inputs = {
        name: [link.from_node.name for slot in node.inputs for link in slot.links] for name, node in nodes.items()
    }
    sizes = {name: (node.width, drawing.height_of(node)) for name, node in nodes.items()}
    output = node_tree.output_of(tree)
    for name, place in arrange(inputs, sizes, output.name if output else "").items():
        nodes[name].parent, nodes[name].location = None, place


def _node_class(name: str, cls: type[GraphNode]) -> type:
    idname = node_tree.NODE_PREFIX + name
    members = {
        "bl_idname": idname,
        "bl_label": node_fields.title_of(cls),
        "bl_description": node_fields.tooltip_of(cls),
        "__annotations__": declare(node_fields.node_entries(cls), idname, _groups),
    }
    return type(idname, (_Working, bpy.types.Node), members)


_nodes = [_node_class(name, cls) for name, cls in NODE_TYPES.items()]

CLASSES = (*_groups, FootfallGraph, FootfallSocket, FootfallOutput, *_nodes)
