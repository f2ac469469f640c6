"""A game rig's own animation graph, kept on its object as JSON.

The node editor writes it after every edit, and all else reads it from here. Playing and exporting therefore need
neither the node tree nor its classes.
"""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import Action, NodeTree, Object

from ....runtime import Graph
from ...authoring.graph.node_fields import with_clips_renamed
from ..clips.actions import clip_name, is_action
from ..storage.properties import Property
from ..transaction.backups import discard, keep_whole

GRAPH_PROPERTY = "footfall_graph"
TREE_PROPERTY = "footfall_graph_tree"
"""The same random text on a rig and on its tree. A pointer would put a copy of the tree into the dependency graph,
which crashes Blender 4.2 once the add-on has been disabled."""

# Pointers, which follow an action through a change of name.
_ACTIONS_PROPERTY = "footfall_graph_actions"


@dataclass(frozen=True)
class _Stored:
    graph: Any
    clips: tuple[str, ...]


_GRAPH = Property(GRAPH_PROPERTY, _Stored, "The graph of '{}'", "Build it again in the Graph panel.")


def own_graph(rig: Object) -> Graph | None:
    """The graph under its clips' present names, or None if the rig has none. It may not compile."""
    if (stored := _GRAPH.read(rig)) is None:
        return None
    with _GRAPH.reading(rig):
        renames = {stored.clips[int(index)]: clip_name(action) for index, action in _actions(rig).items()}
    return with_clips_renamed(Graph.from_json(stored.graph), renames)


def store_graph(rig: Object, graph: dict[str, Any], actions: Mapping[str, Action]) -> None:
    """Keep a graph's JSON form, and the action behind each clip name in it."""
    _GRAPH.write(rig, _Stored(graph, tuple(actions)))
    if _actions(rig) != (pointers := {str(index): action for index, action in enumerate(actions.values())}):
        rig[_ACTIONS_PROPERTY] = pointers


def remove_graph(rig: Object) -> None:
    tree = tree_of(rig)
    for key in (GRAPH_PROPERTY, TREE_PROPERTY, _ACTIONS_PROPERTY):
        rig.pop(key, None)
    if tree and not rigs_of(tree):
        discard([tree])


def tree_of(rig: Object) -> NodeTree | None:
    key = rig.get(TREE_PROPERTY)
    return next((tree for tree in bpy.data.node_groups if key and tree.get(TREE_PROPERTY) == key), None)


def tie(rig: Object, tree: NodeTree) -> None:
    if tree_of(rig) != tree:
        keep_whole(tree)
        rig[TREE_PROPERTY] = tree[TREE_PROPERTY] = uuid.uuid4().hex
        tree.use_fake_user = True


def rigs_of(tree: NodeTree) -> list[Object]:
    """A game rig and its duplicates share one tree."""
    key = tree.get(TREE_PROPERTY)
    return [obj for obj in bpy.data.objects if key and obj.get(TREE_PROPERTY) == key]


def _actions(rig: Object) -> dict[str, Action]:
    pointers = rig.get(_ACTIONS_PROPERTY)
    return {key: action for key, action in pointers.items() if is_action(action)} if hasattr(pointers, "items") else {}
