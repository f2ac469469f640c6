"""Building, opening and editing a graph."""

from typing import Any

from bpy.props import EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Event, Node, NodeTree, OperatorProperties

from ....runtime import FootfallError
from ....runtime.graph.node import POSE_KINDS
from ....runtime.motion.body import MOTION_VALUES
from ...jobs.graph.own_graph import ready_graph
from ...scene.graph import node_tree, own_graph
from ...scene.transaction import transaction
from ...scene.transaction.backups import keep_whole
from ..clips.playback import selected_clip
from ..common import Button, GameRigOperator, Operator, active_rig
from ..rig.operators import make_drivable
from . import drawing, editing
from .areas import open_editor
from .tree import show, tidy

STYLES = [
    ("gaited", "Gaited", "Walk, trot and gallop, each played near its own speed, as for a wolf"),
    ("blended", "Blended", "One blend space over speed and turning, as for a boar"),
]
NO_GRAPH = "This animal has no graph of its own. Press Build Graph first"

_CONSTANT = " "
# Blender keeps no reference to the strings of a dynamic enum.
_sources: list[tuple[str, str, str, str, int]] = []


def has_own_graph(context: Context) -> bool:
    rig = active_rig(context)
    return rig is not None and own_graph.GRAPH_PROPERTY in rig.object


class FOOTFALL_OT_build_graph(Operator):
    """Wire a complete animation graph from the animal's clips, making any that it lacks, and open it as nodes"""

    bl_idname = "footfall.build_graph"
    bl_label = "Build Graph"

    style: EnumProperty(name="Style", description="How the animal gets about", items=STYLES)

    def invoke(self, context: Context, event: Event) -> set[str]:
        if has_own_graph(context):
            message = "Your changes to the present graph will be lost"
            return set(context.window_manager.invoke_confirm(self, event, message=message, confirm_text="Replace"))
        return self.execute(context)

    def run(self, context: Context) -> str:
        rig = make_drivable(context, self.progress)
        tried = selected_clip(context) if context.window_manager.footfall_try_selected else None
        graph = ready_graph(rig, self.style, self.progress, tried)
        open_editor(context, show(rig, graph))
        return f"Built a graph of {len(graph.nodes)} nodes"


class _OwnGraphOperator(GameRigOperator):
    needs = (*GameRigOperator.needs, (has_own_graph, NO_GRAPH))


class FOOTFALL_OT_open_graph(_OwnGraphOperator):
    """Show the animal's graph in a node editor"""

    bl_idname = "footfall.open_graph"
    bl_label = "Open Graph"

    def run(self, context: Context) -> None:
        tree = own_graph.tree_of(self.rig.object)
        if (tree is None or tree.bl_idname != node_tree.TREE_TYPE) and (graph := own_graph.own_graph(self.rig.object)):
            tree = show(self.rig, graph)
        open_editor(context, tree)


class FOOTFALL_OT_remove_graph(_OwnGraphOperator):
    """Delete the animal's own graph. It then plays a ready-made one, which always follows its clips"""

    bl_idname = "footfall.remove_graph"
    bl_label = "Remove Graph"

    def run(self, context: Context) -> None:
        own_graph.remove_graph(self.rig.object)


def edited_tree(context: Context) -> NodeTree | None:
    """The graph in the current editor, or else the active animal's."""
    tree = getattr(context.space_data, "edit_tree", None)
    if tree is None and (rig := active_rig(context)):
        tree = own_graph.tree_of(rig.object)
    return tree if tree and tree.bl_idname == node_tree.TREE_TYPE else None


class _TreeOperator(Button):
    """Subclasses write `edit`. Unlike the sidebar's operators, these leave the preview's copy in place."""

    bl_options = {"UNDO", "INTERNAL"}
    needs = ((edited_tree, NO_GRAPH),)

    def run(self, context: Context) -> None:
        tree = edited_tree(context)
        with editing.batch(), transaction():
            keep_whole(tree)
            self.edit(tree)
        editing.check(tree)
        for area in editing.editors():
            area.tag_redraw()

    def edit(self, tree: NodeTree) -> None:
        raise NotImplementedError


class FOOTFALL_OT_tidy_graph(_TreeOperator):
    """Lay the nodes out afresh, from clips on the left to the output on the right"""

    bl_idname = "footfall.tidy_graph"
    bl_label = "Tidy"

    def edit(self, tree: NodeTree) -> None:
        tidy(tree)


class FOOTFALL_OT_edit_rows(_TreeOperator):
    """Add, move or remove a row of a list"""

    bl_idname = "footfall.edit_rows"
    bl_label = "Edit List"

    rows: StringProperty(name="List", description="The list's data path in the tree")
    change: EnumProperty(
        name="Change",
        description="What to do",
        items=[("ADD", "Add", "Add a row"), ("UP", "Up", "Move this row up"), ("REMOVE", "Remove", "Remove this row")],
    )
    index: IntProperty(name="Row", description="The row to move or remove", min=0)
    about: StringProperty(name="About", description="What the list holds, for the tooltip")

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        words = properties.bl_rna.properties["change"].enum_items[properties.change].description
        return f"{words}. {properties.about}".strip(". ")

    def edit(self, tree: NodeTree) -> None:
        rows = tree.path_resolve(self.rows)
        if self.change == "ADD":
            row = node_tree.add_row(rows)
            row.is_open = True
            if hasattr(row, "value_name"):
                taken, word = {other.value_name for other in rows}, self.rows.rpartition("value_")[2].removesuffix("s")
                row.value_name = next(name for n in range(1, len(rows) + 1) if (name := f"{word}_{n}") not in taken)
        elif self.change == "UP":
            rows.move(self.index, max(self.index - 1, 0))
        else:
            rows.remove(self.index)


def _gives_pose(node: Node) -> bool:
    return getattr(node.outputs[0], "kind", "") in POSE_KINDS


def _source_items(operator: Any, context: Context) -> list[tuple[str, str, str, str, int]]:
    tree = edited_tree(context)
    node = tree.nodes.get(operator.node) if tree else None
    item = drawing.input_at(node, operator.key) if node else None
    if tree is None or item is None:
        return []
    entry = item.entry
    names = [(name, "Comes from the animal's motion", "ORIENTATION_GIMBAL") for name in MOTION_VALUES]
    names *= entry.kind == "float"
    names += [
        (row.value_name, "A parameter", "DRIVER") for row in tree.value_parameters if row.value_kind == entry.kind
    ]
    others = (other for other in node_tree.working_nodes(tree) if other != node and other.outputs)
    names += [(other.name, "Link this node", "NODE") for other in others if _gives_pose(other) == entry.is_pose]
    fixed = (_CONSTANT, "Fixed Value" if entry.constant else "None", "Read nothing", "DOT", 0)
    _sources[:] = [fixed, *((name, name, note, icon, n) for n, (name, note, icon) in enumerate(names, 1))]
    return _sources


class FOOTFALL_OT_bind_input(_TreeOperator):
    """Choose what this input reads: a fixed value, the animal's motion, a parameter or another node"""

    bl_idname = "footfall.bind_input"
    bl_label = "Read From"
    bl_property = "source"

    node: StringProperty(name="Node", description="The name of the node")
    key: StringProperty(name="Input", description="The key of its input")
    source: EnumProperty(name="Source", description="What the input reads", items=_source_items)

    def invoke(self, context: Context, event: Event) -> set[str]:
        context.window_manager.invoke_search_popup(self)
        return {"RUNNING_MODAL"}

    def edit(self, tree: NodeTree) -> None:
        node, source = tree.nodes[self.node], self.source
        item, socket = drawing.input_at(node, self.key), node_tree.socket_for(node, self.key)
        assert item and socket
        for link in socket.links:
            tree.links.remove(link)
        socket.hide = item.holder != node
        setattr(item.holder, node_tree.name_key(item.entry), "" if source in tree.nodes else source.strip())
        if source in tree.nodes:
            node_tree.link(tree.nodes[source], socket)


class FOOTFALL_OT_solo_node(_TreeOperator):
    """Preview this node or state alone, with only what feeds it. Press again for the whole graph"""

    bl_idname = "footfall.solo_node"
    bl_label = "Preview Alone"
    bl_options = {"INTERNAL"}

    node: StringProperty(name="Node", description="The name of the node")

    def edit(self, tree: NodeTree) -> None:
        session = editing.session_of(tree)
        if session is None:
            raise FootfallError("The preview is not running. Press Drive first.")
        session.lead.solo = None if session.lead.solo == self.node else self.node


CLASSES = (
    FOOTFALL_OT_build_graph,
    FOOTFALL_OT_open_graph,
    FOOTFALL_OT_remove_graph,
    FOOTFALL_OT_tidy_graph,
    FOOTFALL_OT_edit_rows,
    FOOTFALL_OT_bind_input,
    FOOTFALL_OT_solo_node,
)
