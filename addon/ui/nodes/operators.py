"""Building, opening and editing a graph."""

from typing import Any

import bpy
import numpy as np
from bpy.props import EnumProperty, IntProperty, StringProperty
from bpy.types import Area, Context, Event, Node, NodeTree, OperatorProperties, Region

from ....runtime import FootfallError
from ....runtime.graph.node import POSE_KINDS
from ....runtime.motion.body import MOTION_VALUES
from ...jobs.graphs import ready_graph
from ...scene import graphs, node_tree
from ..common import GameRigOperator, Operator, active_rig, cursor_progress, require_rig
from ..rig import make_drivable
from . import editing
from .tree import show, tidy

STYLES = [
    ("gaited", "Gaited", "Walk, trot and gallop, each played near its own speed, as for a wolf"),
    ("blended", "Blended", "One blend space over speed and turning, as for a boar"),
]
NO_GRAPH = "This animal has no graph of its own. Press Build Graph first"

_EDITOR_SHARE = 0.49
_FRAMING_DELAY = 0.2
_FILL, _MOST_ZOOM_STEPS = 0.89, 12
_CONSTANT = " "
# Blender keeps no reference to the strings of a dynamic enum.
_sources: list[tuple[str, str, str, str, int]] = []


class FOOTFALL_OT_build_graph(Operator):
    """Wire a complete animation graph from the animal's clips, making any that it lacks, and open it as nodes"""

    bl_idname = "footfall.build_graph"
    bl_label = "Build Graph"

    style: EnumProperty(name="Style", description="How the animal gets about", items=STYLES)

    def invoke(self, context: Context, event: Event) -> set[str]:
        if _has_graph(context):
            message = "Your changes to the present graph will be lost"
            return set(context.window_manager.invoke_confirm(self, event, message=message, confirm_text="Replace"))
        return self.execute(context)

    def run(self, context: Context) -> str:
        with cursor_progress(context) as progress:
            rig = make_drivable(context, progress)
            graph = ready_graph(rig, self.style, progress)
        _open(context, show(rig, graph))
        return f"Built a graph of {len(graph.nodes)} nodes"


class _OwnGraphOperator(GameRigOperator):
    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return super().obstacle(context) or (None if _has_graph(context) else NO_GRAPH)


class FOOTFALL_OT_open_graph(_OwnGraphOperator):
    """Show the animal's graph in a node editor"""

    bl_idname = "footfall.open_graph"
    bl_label = "Open Graph"

    def run(self, context: Context) -> None:
        rig = require_rig(context)
        tree = graphs.tree_of(rig.object)
        if (tree is None or tree.bl_idname != node_tree.TREE_TYPE) and (graph := graphs.own_graph(rig.object)):
            tree = show(rig, graph)
        _open(context, tree)


class FOOTFALL_OT_remove_graph(_OwnGraphOperator):
    """Delete the animal's own graph. It then plays a ready-made one, which always follows its clips"""

    bl_idname = "footfall.remove_graph"
    bl_label = "Remove Graph"

    def run(self, context: Context) -> None:
        graphs.remove_graph(require_rig(context).object)


def edited_tree(context: Context) -> NodeTree | None:
    """The graph in the editor at hand, or else the active animal's."""
    tree = getattr(context.space_data, "edit_tree", None)
    if tree is None and (rig := active_rig(context)):
        tree = graphs.tree_of(rig.object)
    return tree if tree and tree.bl_idname == node_tree.TREE_TYPE else None


class _TreeOperator(bpy.types.Operator):
    """Subclasses write `edit`. Unlike the sidebar's operators, these leave the preview's copy in place."""

    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set(NO_GRAPH)
        return edited_tree(context) is not None

    def execute(self, context: Context) -> set[str]:
        tree = edited_tree(context)
        try:
            with editing.batch():
                self.edit(tree)
        except FootfallError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        editing.check(tree)
        for area in editing.editors():
            area.tag_redraw()
        return {"FINISHED"}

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
    inputs = node_tree.inputs_of(node, node_tree.entries_in(node)) if node else ()
    entry = next((item.entry for item in inputs if item.key == operator.key), None)
    if tree is None or entry is None:
        return []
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
        item = next(item for item in node_tree.inputs_of(node, node_tree.entries_in(node)) if item.key == self.key)
        socket = node_tree.socket_for(node, self.key)
        assert socket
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
        session.play_alone(None if session.solo == self.node else self.node)


def _has_graph(context: Context) -> bool:
    rig = active_rig(context)
    return rig is not None and graphs.GRAPH_PROPERTY in rig.object


def _open(context: Context, tree: NodeTree) -> None:
    """In a graph editor that is open already, or else in a new one under the 3D view."""
    if bpy.app.background:
        return
    area = next(iter(editing.editors()), None)
    if area is None:
        area = _new_area(context)
        area.ui_type = node_tree.TREE_TYPE
        area.spaces.active.show_region_ui = False
    area.spaces.active.node_tree = tree
    editing.check(tree)
    # Nodes have no size until they have been drawn.
    bpy.app.timers.register(_frame_all, first_interval=_FRAMING_DELAY)


def _new_area(context: Context) -> Area:
    screen = context.screen
    before = list(screen.areas)
    if context.area and not screen.show_fullscreen and bpy.ops.screen.area_split.poll():
        bpy.ops.screen.area_split(direction="HORIZONTAL", factor=_EDITOR_SHARE)
    if new := [area for area in screen.areas if area not in before]:
        return new[0]
    bpy.ops.wm.window_new()
    return context.window_manager.windows[-1].screen.areas[0]


def cancel_framing() -> None:
    if bpy.app.timers.is_registered(_frame_all):
        bpy.app.timers.unregister(_frame_all)


def _frame_all() -> None:
    for window in bpy.context.window_manager.windows:
        for area in set(window.screen.areas) & set(editing.editors()):
            region = next(region for region in area.regions if region.type == "WINDOW")
            with bpy.context.temp_override(window=window, area=area, region=region):
                if bpy.ops.node.view_all.poll():
                    _fill_view(area.spaces.active.edit_tree, region)


def _fill_view(tree: NodeTree, region: Region) -> None:
    """Blender's Frame All leaves a wide margin, in which the nodes of a long graph are too small to read."""
    view = bpy.context.preferences.view
    was_dirty, glide, view.smooth_view = bpy.context.preferences.is_dirty, view.smooth_view, 0
    bpy.ops.node.view_all()
    view.smooth_view, bpy.context.preferences.is_dirty = glide, was_dirty
    scale = bpy.context.preferences.system.ui_scale
    corners = [node.location * scale for node in tree.nodes if not node.parent]
    corners += [node.location * scale + node.dimensions.reflect((0, 1)) for node in tree.nodes if not node.parent]
    for _ in range(_MOST_ZOOM_STEPS if corners else 0):
        pixels = np.array([region.view2d.view_to_region(*corner, clip=False) for corner in corners])
        if (np.ptp(pixels, axis=0) / (region.width, region.height)).max() > _FILL:
            break
        bpy.ops.view2d.zoom_in()


CLASSES = (
    FOOTFALL_OT_build_graph,
    FOOTFALL_OT_open_graph,
    FOOTFALL_OT_remove_graph,
    FOOTFALL_OT_tidy_graph,
    FOOTFALL_OT_edit_rows,
    FOOTFALL_OT_bind_input,
    FOOTFALL_OT_solo_node,
)
