"""Godot's text notation for values and for the sections of a scene. All text goes through `quoted`."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, is_dataclass
from itertools import chain, count
from typing import Any

import numpy as np

_PLAIN_KEY = re.compile(r"[A-Za-z0-9_/]+")
_ESCAPED = re.compile(r'["\\\x00-\x1f\x7f]')
_NOT_IN_NAMES = re.compile(r'[.:@/"%\\\x00-\x1f\x7f]')


@dataclass(frozen=True)
class Raw:
    """Notation that is written as it is."""

    text: str


def quoted(text: str) -> str:
    return '"' + _ESCAPED.sub(lambda m: f"\\{m[0]}" if m[0] in '"\\' else f"\\u{max(ord(m[0]), 1):04x}", text) + '"'


def call(kind: str, text: str) -> Raw:
    """Such as `NodePath("a")`."""
    return Raw(f"{kind}({quoted(text)})")


def string_name(text: str) -> Raw:
    return Raw(f"&{quoted(text)}")


def node_name(wanted: str, taken: Collection[str] = ()) -> str:
    """As near to `wanted` as a node of a scene or of a blend tree may be called."""
    name = _NOT_IN_NAMES.sub("_", wanted).strip() or "Node"
    return next(each for each in chain([name], (f"{name} {n}" for n in count(2))) if each not in taken)


def record(value: Any, *without: str) -> dict[str, Any]:
    """The fields of a dataclass."""
    return {item.name: getattr(value, item.name) for item in fields(value) if item.name not in without}


def written(value: Any) -> str:
    """An array is a Vector3 or a PackedVector3Array, and a dataclass is a dictionary."""
    match value:
        case Raw():
            return value.text
        case None:
            return "null"
        case bool() | np.bool_():
            return "true" if value else "false"
        case int() | np.integer():
            return str(value)
        case float() | np.floating():
            return repr(float(f"{value:.9g}") + 0.0)
        case str():
            return quoted(value)
        case np.ndarray():
            numbers = ", ".join(f"{number + 0.0:.6g}" for number in value.astype(float).round(8).ravel())
            return f"{'Vector3' if value.ndim == 1 else 'PackedVector3Array'}({numbers})"
        case Mapping():
            return "{\n" + ",\n".join(f"{quoted(key)}: {written(item)}" for key, item in value.items()) + "\n}"
    return written(record(value)) if is_dataclass(value) else f"[{', '.join(map(written, value))}]"


def section(tag: str, header: Mapping[str, Any], properties: Mapping[str, Any] | None = None) -> str:
    head = " ".join([tag, *(f"{key}={written(value)}" for key, value in header.items())])
    lines = (
        f"{key if _PLAIN_KEY.fullmatch(key) else quoted(key)} = {written(value)}\n"
        for key, value in (properties or {}).items()
    )
    return f"[{head}]\n{''.join(lines)}"


class Resources:
    """The resources of one scene, in an order in which they can be read."""

    def __init__(self) -> None:
        self._external: list[str] = []
        self._own: list[str] = []

    def external(self, kind: str, path: str) -> Raw:
        self._external.append(section("ext_resource", {"type": kind, "path": path, "id": str(len(self._external) + 1)}))
        return call("ExtResource", str(len(self._external)))

    def add(self, kind: str, properties: Mapping[str, Any] | None = None, key: str | None = None) -> Raw:
        key = key or f"{kind}_{len(self._own) + 1}"
        self._own.append(section("sub_resource", {"type": kind, "id": key}, properties))
        return call("SubResource", key)

    def scene(self, *sections: str) -> str:
        return "\n".join([section("gd_scene", {"format": 3}), "".join(self._external), *self._own, *sections])
