"""The 3D view's Graph panel, and the node editor's sidebar, header and Add menu."""

from typing import get_args

import bpy
from bpy.types import Context, Menu, Panel, UILayout

from ....runtime.graph.nodes import NODE_TYPES
from ...authoring.graph import node_fields
from ...preview.hooks import Hooks
from ...scene.graph import node_tree
from ..common import SidebarPanel, big_button, paragraph
from ..preview.operators import draw_actions
from . import drawing, editing
from .operators import has_own_graph

FAMILIES = get_args(node_fields.Family)


class FOOTFALL_PT_graph(SidebarPanel):
    bl_label = "Graph"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: UILayout, context: Context) -> None:
        layout.use_property_split = False
        has_graph = has_own_graph(context)
        if has_graph:
            big_button(layout, "footfall.open_graph", "NODETREE")
        layout.row().prop(context.scene, "footfall_style", expand=True)
        row = layout.row(align=True)
        row.scale_y = 1 if has_graph else 1.6
        text, icon = ("Build Again", "FILE_REFRESH") if has_graph else ("Build Graph", "NODETREE")
        row.operator("footfall.build_graph", text=text, icon=icon).style = context.scene.footfall_style.lower()
        if has_graph:
            row.operator("footfall.remove_graph", text="", icon="TRASH")


def _is_graph_editor(context: Context) -> bool:
    return getattr(context.space_data, "tree_type", "") == node_tree.TREE_TYPE and bool(context.space_data.edit_tree)


class FOOTFALL_PT_graph_settings(Panel):
    bl_label = "Graph"
    bl_space_type = "NODE_EDITOR"
    bl_region_type = "UI"
    bl_category = "Footfall"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return _is_graph_editor(context)

    def draw(self, context: Context) -> None:
        tree = context.space_data.edit_tree
        if (report := editing.report_of(tree)).problem:
            paragraph(self.layout, context, f"{report.node}: {report.problem}".lstrip(": "), "ERROR", alert=True)
        if session := editing.session_of(tree):
            draw_actions(self.layout, session)
        drawing.draw_entries(self.layout, tree, node_tree.GRAPH_ENTRIES, None)


def _add_entry(layout: UILayout, idname: str, text: str) -> None:
    button = layout.operator("node.add_node", text=text)
    button.type, button.use_transform = idname, True


def _family_menu(family: str) -> type:
    def draw(menu: Menu, context: Context) -> None:
        for name, cls in sorted(NODE_TYPES.items()):
            if node_fields.family_of(cls) == family:
                _add_entry(menu.layout, node_tree.NODE_PREFIX + name, node_fields.title_of(cls))

    return type(f"FOOTFALL_MT_add_{family.lower()}", (Menu,), {"bl_label": family, "draw": draw})


def _draw_add_menu(menu: Menu, context: Context) -> None:
    if _is_graph_editor(context):
        for family in FAMILIES:
            menu.layout.menu(f"FOOTFALL_MT_add_{family.lower()}")
        menu.layout.separator()
        for idname, text in ((node_tree.OUTPUT_TYPE, "Output"), ("NodeFrame", "Frame"), ("NodeReroute", "Reroute")):
            _add_entry(menu.layout, idname, text)


def _draw_header(menu: Menu, context: Context) -> None:
    if not _is_graph_editor(context):
        return
    layout, tree = menu.layout, context.space_data.edit_tree
    report, session = editing.report_of(tree), editing.session_of(tree)
    layout.operator("footfall.tidy_graph")
    if session and session.lead.solo:
        layout.operator(
            "footfall.solo_node", text=f"{session.lead.solo} alone", icon="SOLO_ON"
        ).node = session.lead.solo
    if report.problem:
        row = layout.row()
        row.alert = True
        row.label(text=f"Fault in {report.node or 'the graph'}", icon="ERROR")


CLASSES = (FOOTFALL_PT_graph, FOOTFALL_PT_graph_settings, *map(_family_menu, FAMILIES))


def register(hooks: Hooks) -> None:
    hooks.menu_entry(bpy.types.NODE_MT_add, _draw_add_menu)
    hooks.menu_entry(bpy.types.NODE_MT_editor_menus, _draw_header)
