"""Blender properties for the entries of a node type, and property groups for the rows of its lists."""

import json
from functools import partial
from typing import Any

from bpy import props
from bpy.types import Action, Context, PropertyGroup

from ...authoring.graph.node_fields import Entry
from ...scene.clips.actions import clip_actions, clip_name, find_action
from ...scene.graph import node_tree
from ...scene.graph.node_tree import entries_in, given_key, has_switch, name_key, picker_key, value_key
from ..common import title
from . import editing

_NUMBERS = {
    "float": partial(props.FloatProperty, precision=2, step=1),
    "int": props.IntProperty,
    "bool": props.BoolProperty,
}


def declare(entries: tuple[Entry, ...], owner: str, groups: list[type]) -> dict[str, Any]:
    """Annotations for a holder of `entries`. The groups that they need are added to `groups`, innermost first."""
    declared = {}
    for entry in entries:
        # A graph reads its settings once, so keys on them would do nothing.
        words = {"name": entry.label, "description": entry.tooltip or entry.label, "options": set()}
        if entry.shape in {"input", "clip"}:
            bound = entry.default if isinstance(entry.default, str) else ""
            declared[name_key(entry)] = props.StringProperty(
                **words, default=bound, update=_edited if entry.shape == "input" else None
            )
        if entry.shape == "clip":
            declared[picker_key(entry)] = _picker(entry, words)
        if has_switch(entry):
            declared[given_key(entry)] = props.BoolProperty(**words, default=entry.default is not None, update=_edited)
        if entry.shape in {"list", "group"}:
            name = f"{owner}_{entry.name}"
            annotations = declare(entry.entries, name, groups) | {
                "uid": props.StringProperty(default=entry.name),
                "last_name": props.StringProperty(),
                "is_open": props.BoolProperty(name="Details", description="Show this row's settings", options=set()),
            }
            groups.append(type(name, (PropertyGroup,), {"__annotations__": annotations}))
            make = props.CollectionProperty if entry.shape == "list" else props.PointerProperty
            declared[value_key(entry)] = make(**words, type=groups[-1])
        elif entry.shape != "input" or entry.constant:
            declared[value_key(entry)] = _single(entry, words)
    return declared


def _single(entry: Entry, words: dict[str, Any]) -> Any:
    shape, default = entry.constant or entry.shape, entry.default
    if shape == "clip":
        return props.PointerProperty(**words, type=Action, update=_edited)
    if shape == "choice":
        items = [(choice, title(choice), entry.tooltip) for choice in entry.choices]
        return props.EnumProperty(**words, items=items, default=default or entry.choices[0], update=_edited)
    if shape in _NUMBERS:
        given = {"default": default} if isinstance(default, int | float) else {}
        return _NUMBERS[shape](**words, **given, update=_edited)
    if shape == "other":
        return props.StringProperty(**words, default=json.dumps(default), update=_edited)
    if entry.name == "name":
        return props.StringProperty(**words, default=default or "", update=_renamed)
    offer = {"search": lambda holder, _context, _text: _suggestions(holder, entry)}
    return props.StringProperty(**words, **offer, default=default or "", update=_edited)


def _edited(holder: Any, context: Context | None = None) -> None:
    editing.settle(holder.id_data)


def _picker(entry: Entry, words: dict[str, Any]) -> Any:
    def pick(holder: Any, name: str) -> None:
        rig = editing.rig_of(holder.id_data)
        setattr(holder, name_key(entry), name)
        setattr(holder, value_key(entry), find_action(rig, name) if rig else None)

    def offer(holder: Any, context: Context, text: str) -> list[str]:
        rig = editing.rig_of(holder.id_data)
        return [clip_name(action) for action in clip_actions(rig)] if rig else []

    return props.StringProperty(
        **words, get=lambda holder: node_tree.clip_in(holder, entry), set=pick, search=offer, search_options={"SORT"}
    )


def _renamed(row: Any, context: Context) -> None:
    """Inputs follow a parameter to its new name, and transitions follow a state."""
    old, new, owner = row.last_name, row.value_name, node_tree.locate(row)[0]
    row.last_name = new
    if old and not editing.is_paused():
        with editing.batch():
            if owner == row.id_data:
                inputs = (item for node in owner.nodes for item in node_tree.inputs_of(node, entries_in(node)))
                uses = [(item.holder, name_key(item.entry)) for item in inputs]
            else:
                uses = [(other, value_key(entry)) for other, entry in _row_texts(owner) if entry.name != "name"]
            for holder, key in uses:
                if getattr(holder, key) == old:
                    setattr(holder, key, new)
    _edited(row)


def _suggestions(holder: Any, entry: Entry) -> list[str]:
    """The rig's bones, or the names of the node's rows, such as its states."""
    node, rig = node_tree.locate(holder)[0], editing.rig_of(holder.id_data)
    names = [row.value_name for row, inner in _row_texts(node) if inner.name == "name"]
    return list(rig.anatomy.skeleton.names) if rig and "bone" in entry.name else names


def _row_texts(node: Any) -> list[tuple[Any, Entry]]:
    lists = (entry for entry in entries_in(node) if entry.shape == "list")
    rows = ((row, entry) for entry in lists for row in getattr(node, value_key(entry)))
    return [(row, inner) for row, entry in rows for inner in entry.entries if inner.shape == "text"]
