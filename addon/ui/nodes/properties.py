"""Blender properties for the entries of a node type, and property groups for the rows of its lists."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from bpy import props
from bpy.types import Action, Context, PropertyGroup

from ...authoring.forms import Entry
from ...scene.clips import clip_actions, clip_name
from ...scene.node_tree import entries_in, given_key, has_switch, name_key, value_key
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
        if has_switch(entry):
            declared[given_key(entry)] = props.BoolProperty(**words, default=entry.default is not None, update=_edited)
        if entry.shape in {"list", "group"}:
            name = f"{owner}_{entry.name}"
            annotations = declare(entry.entries, name, groups) | {
                "uid": props.StringProperty(default=entry.name),
                "is_open": props.BoolProperty(name="Details", description="Show this row's settings", options=set()),
            }
            groups.append(type(name, (PropertyGroup,), {"__annotations__": annotations}))
            make = props.CollectionProperty if entry.shape == "list" else props.PointerProperty
            declared[value_key(entry)] = make(**words, type=groups[-1])
        elif entry.shape != "input" or entry.constant:
            declared[value_key(entry)] = _single(entry, words)
    return declared


def node_of(holder: Any) -> Any:
    """The node that holds a row. For a setting of the whole graph, the tree."""
    tree = holder.id_data
    path = "" if holder == tree else holder.path_from_id()
    return next((node for node in tree.nodes if path.startswith(node.path_from_id())), tree)


def _single(entry: Entry, words: dict[str, Any]) -> Any:
    shape, default = entry.constant or entry.shape, entry.default
    if shape == "clip":
        return props.PointerProperty(
            **words, type=Action, poll=_is_own_clip, update=lambda holder, _: _picked(holder, entry)
        )
    if shape == "choice":
        items = [(choice, title(choice), entry.tooltip) for choice in entry.choices]
        return props.EnumProperty(**words, items=items, default=default or entry.choices[0], update=_edited)
    if shape in _NUMBERS:
        given = {"default": default} if isinstance(default, int | float) else {}
        return _NUMBERS[shape](**words, **given, update=_edited)
    if shape == "other":
        return props.StringProperty(**words, default=json.dumps(default), update=_edited)
    offer = {} if entry.name == "name" else {"search": lambda holder, _context, _text: _suggestions(holder, entry)}
    return props.StringProperty(**words, **offer, default=default or "", update=_edited)


def _edited(holder: Any, context: Context | None = None) -> None:
    editing.settle(holder.id_data)


def _picked(holder: Any, entry: Entry) -> None:
    action = getattr(holder, value_key(entry))
    setattr(holder, name_key(entry), clip_name(action) if action else "")
    _edited(holder)


def _is_own_clip(holder: Any, action: Action) -> bool:
    rig = editing.rig_of(holder.id_data)
    return rig is not None and action in clip_actions(rig)


def _suggestions(holder: Any, entry: Entry) -> list[str]:
    """The rig's bones, or the names of the node's rows, such as its states."""
    node, rig = node_of(holder), editing.rig_of(holder.id_data)
    names = list(_row_names(node, entries_in(node)))
    return list(rig.anatomy.skeleton.names) if rig and "bone" in entry.name else names


def _row_names(holder: Any, entries: tuple[Entry, ...]) -> Iterator[str]:
    for entry in entries:
        if entry.shape == "list":
            yield from (row.value_name for row in getattr(holder, value_key(entry)) if hasattr(row, "value_name"))
