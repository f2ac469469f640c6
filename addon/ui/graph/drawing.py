"""The fields of a node or a row, drawn from its entries."""

from typing import Any

from bpy.types import Node, UILayout

from ...authoring.graph.node_fields import Entry
from ...scene.graph import node_tree
from ...scene.graph.node_tree import given_key, has_switch, name_key, value_key
from ..common import wrapped
from . import editing


def draw_status(layout: UILayout, node: Node) -> None:
    """The node's fault, and in a running preview its weight and the button that plays it alone."""
    report, session = editing.report_of(node.id_data), editing.session_of(node.id_data)
    if report.node == node.name:
        wrapped(layout.box(), node.width, report.problem, "ERROR")
    if session and node.outputs and node.outputs[0].kind in {"pose", "additive"}:
        row, weight = layout.row(align=True), weight_of(node)
        row.progress(factor=min(weight, 1), text=f"{weight:.0%}" if weight else "")
        draw_solo(row, node)


def draw_solo(layout: UILayout, node: Node) -> None:
    session = editing.session_of(node.id_data)
    icon = "SOLO_ON" if session and session.lead.solo == node.name else "SOLO_OFF"
    layout.operator("footfall.solo_node", text="", icon=icon).node = node.name


def weight_of(node: Node) -> float:
    session = editing.session_of(node.id_data)
    herd = session.driver.herd if session else None
    return float(herd.weight(node.name)[0]) if herd and node.name in herd.program.ops else 0.0


def input_at(node: Node, key: str) -> Any:
    """The node's input with this socket key, or None."""
    return next((item for item in node_tree.inputs_of(node, node_tree.entries_in(node)) if item.key == key), None)


def draw_entries(layout: UILayout, holder: Any, entries: tuple[Entry, ...], node: Node | None) -> None:
    """A node's own inputs are left to its sockets."""
    column = layout.column(align=True)
    for entry in entries:
        if entry.shape == "list":
            _draw_list(layout, holder, entry, node)
            column = layout.column(align=True)
        elif entry.shape == "group":
            layout.label(text=entry.label)
            draw_entries(layout, getattr(holder, value_key(entry)), entry.entries, node)
            column = layout.column(align=True)
        elif entry.shape != "input":
            _draw_field(column, holder, entry, entry.label)
        elif holder != node and node_tree.is_tucked_away(entry):
            draw_input(column, holder, entry, node, entry.label)


def draw_input(layout: UILayout, holder: Any, entry: Entry, node: Node, label: str) -> None:
    """A value input: its number or what it reads, and the button that chooses between them."""
    row, source = layout.row(align=True), _source(holder, entry, node)
    if source or not entry.constant:
        row = row.split(factor=0.36, align=True)
        row.label(text=label)
        button = row.operator("footfall.bind_input", text=source or "None", icon="LINKED")
    else:
        _draw_field(row, holder, entry, label)
        button = row.operator("footfall.bind_input", text="", icon="DECORATE_LINKED")
    button.node, button.key = node.name, node_tree.input_key(holder, entry)


def summary(row: Any, entries: tuple[Entry, ...], node: Node | None) -> str:
    """A row in one line: what it is called, or which clip it plays, and its first numbers."""
    values = {entry.name: _shown(row, entry, node) for entry in entries}
    if {"source", "target", "condition"} <= values.keys():
        when = f"{'not ' * bool(values.get('negate'))}{values['condition']}" if values["condition"] else ""
        when = " and ".join(filter(None, [when, "at its end" * bool(values.get("at_end"))]))
        return f"{values['source'] or 'Any'} → {values['target'] or '?'}{': ' * bool(when)}{when}"
    words = [values[entry.name] for entry in entries if entry.shape in {"text", "choice"}]
    words += [values[entry.name] or "No clip" for entry in entries if entry.shape == "clip"][:1]
    numbers = [f"{values[entry.name]:.3g}" for entry in entries if entry.shape == "float"][:2]
    return "  ·  ".join(filter(None, [*words, ", ".join(numbers)]))


def _shown(row: Any, entry: Entry, node: Node | None) -> Any:
    if entry.shape == "input":
        return _source(row, entry, node)
    return node_tree.clip_in(row, entry) if entry.shape == "clip" else getattr(row, value_key(entry))


def height_of(node: Node) -> float:
    """About how tall it is drawn in a running preview. Blender knows only once it has drawn it."""
    lines = 3 + sum(not socket.hide for socket in node.inputs) + 4 * (editing.report_of(node.id_data).node == node.name)
    for entry in node_tree.entries_in(node):
        if entry.shape == "list":
            rows = getattr(node, value_key(entry))
            lines += 1.7 + sum(1 + row.is_open * (len(entry.entries) + 1) for row in rows)
        elif entry.shape != "input":
            lines += 1 + len(entry.entries)
    return float(22 * lines + 10)


def _source(holder: Any, entry: Entry, node: Node | None) -> str:
    socket = node and node_tree.socket_for(node, node_tree.input_key(holder, entry))
    return str(socket.links[0].from_node.name if socket and socket.is_linked else getattr(holder, name_key(entry)))


def _draw_field(layout: UILayout, holder: Any, entry: Entry, label: str) -> None:
    row = layout.row(align=True)
    if has_switch(entry):
        row.prop(holder, given_key(entry), text="")
        row = row.row(align=True)
        row.active = getattr(holder, given_key(entry))
    if label and entry.shape in {"clip", "text", "choice", "other"}:
        row = row.split(factor=0.33, align=True)
        row.label(text=label)
        label = ""
    if entry.shape == "clip":
        row.prop(holder, node_tree.picker_key(entry), text="", icon="ACTION")
    else:
        row.prop(holder, value_key(entry), text=label)


def _draw_list(layout: UILayout, holder: Any, entry: Entry, node: Node | None) -> None:
    column = layout.box().column(align=True)
    head, path = column.row(align=True), node_tree.locate(holder)[1] + value_key(entry)
    head.label(text=entry.label)
    _row_button(head, path, entry, "ADD", "ADD")
    for index, row in enumerate(getattr(holder, value_key(entry))):
        line = column.row(align=True)
        if entry.is_bare and entry.entries[0].shape != "input":
            _draw_field(line, row, entry.entries[0], "")
        else:
            icon = "DOWNARROW_HLT" if row.is_open else "RIGHTARROW"
            line.prop(row, "is_open", text="", icon=icon, emboss=False)
            line.label(text=summary(row, entry.entries, node) or "Empty")
        if row.is_open and index:
            _row_button(line, path, entry, "UP", "TRIA_UP", index)
        _row_button(line, path, entry, "REMOVE", "X", index)
        if row.is_open:
            draw_entries(column, row, entry.entries, node)
            column.separator()


def _row_button(layout: UILayout, path: str, entry: Entry, change: str, icon: str, index: int = 0) -> None:
    button = layout.operator("footfall.edit_rows", text="", icon=icon, emboss=False)
    button.rows, button.change, button.index = path, change, index
    button.about = entry.tooltip
