"""What an editor needs to know of a node type, read from its dataclass: fields, tooltips, title and family."""

import ast
import inspect
import re
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, fields, is_dataclass, replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from ....runtime import Graph
from ....runtime.graph.node import POSE_KINDS, Node, ValueOp, renamed, sockets

T = TypeVar("T")

Shape = Literal["input", "clip", "float", "int", "bool", "text", "choice", "group", "list", "other"]
Family = Literal["Clips", "Blends", "Logic", "Adjust", "Values"]

_PLAIN: dict[Any, Shape] = {float: "float", int: "int", bool: "bool", str: "text"}
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z])(?=[A-Z][a-z])")


@dataclass(frozen=True)
class Entry:
    """One field of a node, or of a row in one of its lists."""

    name: str
    shape: Shape
    """`other` is a type that the editor has no field for, and shows as JSON."""
    tooltip: str = ""
    default: Any = None
    is_optional: bool = False
    kind: str = ""
    """What an input's link carries."""
    constant: Shape | None = None
    """What an input may hold in place of a link."""
    choices: tuple[str, ...] = ()
    entries: tuple["Entry", ...] = ()
    """Of a group, or of each row of a list."""
    is_bare: bool = False
    """Whether a list holds plain values. Its rows then have one entry."""

    @property
    def label(self) -> str:
        return self.name.replace("_", " ").title()

    @property
    def is_pose(self) -> bool:
        return self.shape == "input" and self.kind in POSE_KINDS


@cache
def entries_of(cls: type, without: tuple[str, ...] = ()) -> tuple[Entry, ...]:
    hints, notes = get_type_hints(cls), _field_notes(cls)
    defaults = {item.name: item.default for item in fields(cls) if item.default is not MISSING}
    return tuple(
        _entry(name, hints[name], item.metadata.get("kind", ""), notes.get(name, ""), defaults.get(name))
        for item in fields(cls)
        if (name := item.name) not in without
    )


def node_entries(cls: type) -> tuple[Entry, ...]:
    return entries_of(cls, ("name",))


def all_entries(entries: tuple[Entry, ...]) -> list[Entry]:
    """With those of their groups and rows."""
    return [found for entry in entries for found in (entry, *all_entries(entry.entries))]


def title_of(cls: type) -> str:
    return _WORD_START.sub(" ", cls.__name__)


def tooltip_of(cls: type[Node]) -> str:
    engines = getattr(cls, "engine", "").replace(". ", "\n")
    return f"{_prose(inspect.getdoc(cls) or '')}.\n\n{engines}".strip()


def family_of(cls: type[Node]) -> Family:
    """By what it takes and gives. A node that lays something over a `base` pose is a blend."""
    result = cls.compile.__annotations__.get("return")
    if isinstance(result, type) and issubclass(result, ValueOp):
        return "Values"
    entries = node_entries(cls)
    names = {entry.name for entry in all_entries(entries)}
    if names & {"condition", "action"}:
        return "Logic"
    if not any(entry.is_pose for entry in entries):
        return "Clips"
    return "Blends" if "base" in names else "Adjust"


def clip_names(graph: Graph) -> set[str]:
    return {name for node in graph.nodes for _, kind, name in sockets(node) if kind == "clip"}


def spliced(graph: Graph, old: Node, *new: Node) -> Graph:
    """`graph` with the nodes `new` in the place of `old`."""
    at = graph.nodes.index(old)
    return replace(graph, nodes=(*graph.nodes[:at], *new, *graph.nodes[at + 1 :]))


def with_clips_renamed(settings: T, names: Mapping[str, str]) -> T:
    """A graph, or any part of one, with other names in its clip fields."""
    result: T = renamed(settings, names, lambda item: item.metadata.get("kind") == "clip")
    return result


def _entry(name: str, hint: Any, kind: str, tooltip: str, default: Any) -> Entry:
    options = get_args(hint) if get_origin(hint) in (UnionType, Union) else (hint,)
    entry = Entry(name, "other", tooltip, default, NoneType in options)
    hint, *others = (option for option in options if option is not NoneType)
    if get_origin(hint) is tuple:
        row = get_args(hint)[0]
        if isinstance(row, type) and is_dataclass(row):
            return replace(entry, shape="list", entries=entries_of(row))
        return replace(entry, shape="list", entries=(_entry(name, row, kind, tooltip, None),), is_bare=True)
    if kind:
        constant = next((_PLAIN[option] for option in (hint, *others) if option in (float, int, bool)), None)
        return replace(entry, shape="clip" if kind == "clip" else "input", kind=kind, constant=constant)
    if get_origin(hint) is Literal:
        return replace(entry, shape="choice", choices=get_args(hint))
    if isinstance(hint, type) and is_dataclass(hint):
        return replace(entry, shape="group", entries=entries_of(hint))
    return entry if others else replace(entry, shape=_PLAIN.get(hint, "other"))


def _field_notes(cls: type) -> dict[str, str]:
    """Python drops the docstring under a field, so it is read from the source."""
    notes = {}
    for base in filter(is_dataclass, reversed(cls.__mro__)):
        for field, note in pairwise(_class_bodies(inspect.getfile(base)).get(base.__name__, [])):
            if isinstance(field, ast.AnnAssign) and isinstance(note, ast.Expr) and isinstance(note.value, ast.Constant):
                notes[ast.unparse(field.target)] = _prose(str(note.value.value))
    return notes


@cache
def _class_bodies(file: str) -> dict[str, list[ast.stmt]]:
    statements = ast.parse(Path(file).read_bytes()).body
    return {item.name: item.body for item in statements if isinstance(item, ast.ClassDef)}


def _prose(docstring: str) -> str:
    """Blender ends a tooltip with its own full stop."""
    return " ".join(docstring.replace("`", "").split()).rstrip(".")
