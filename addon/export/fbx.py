"""A binary FBX as Blender writes it, through Blender's own parser and encoder: XYZ Euler angles and no pivots."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ...runtime import quat
from ...runtime.arrays import Array

ROTATION, TRANSLATION, SCALING = b"Lcl Rotation", b"Lcl Translation", b"Lcl Scaling"

_TICKS_A_SECOND = 46186158000
_AXES = (b"d|X", b"d|Y", b"d|Z")
_CUBIC, _OWN_BROKEN_TANGENTS = 0x8, 0xC00
# Two tangent weights of a third, packed into the bits of one float.
_PLAIN_WEIGHTS = np.array(0x0D050D05, np.uint32).view(np.float32)
_ADDERS = {
    "B": "bool",
    "C": "char",
    "Z": "int8",
    "Y": "int16",
    "I": "int32",
    "L": "int64",
    "F": "float32",
    "D": "float64",
    "R": "bytes",
    "S": "string",
    "b": "bool_array",
    "c": "byte_array",
    "i": "int32_array",
    "l": "int64_array",
    "f": "float32_array",
    "d": "float64_array",
}


class Curve:
    """One number over time."""

    def __init__(self, element: Any) -> None:
        self._parts = {child.id: child.props for child in element.elems}
        self.times = np.asarray(self._parts[b"KeyTime"][0]) / _TICKS_A_SECOND
        self.values = np.asarray(self._parts[b"KeyValueFloat"][0], float)

    def at(self, seconds: Array) -> Array:
        line = np.interp(seconds, self.times, self.values)
        if not self._parts[b"KeyAttrFlags"][0][0] & _CUBIC:
            return line
        place = np.interp(seconds, self.times, np.arange(len(self.times)))
        key = np.minimum(place.astype(int), len(self.times) - 2)
        slopes = np.reshape(self._parts[b"KeyAttrDataFloat"][0], (-1, 4))[key, :2].T
        leaving, arriving = slopes * np.diff(self.times)[key] - np.diff(self.values)[key]
        return line + bulge(leaving, arriving, place - key)

    def set_slopes(self, leaving: Array, arriving: Array) -> None:
        """Make it cubic. Both are `[interval]`, in units a second."""
        count = len(self.times)
        data = np.zeros((count, 4), np.float32)
        data[:-1, 0], data[:-1, 1], data[:, 2] = leaving, arriving, _PLAIN_WEIGHTS
        self._parts[b"KeyAttrFlags"][0] = np.full(count, _CUBIC | _OWN_BROKEN_TANGENTS, np.int32)
        self._parts[b"KeyAttrDataFloat"][0] = data.ravel()
        self._parts[b"KeyAttrRefCount"][0] = np.ones(count, np.int32)


class Document:
    """Its nodes, bones or not, as parallel lists; and its takes."""

    def __init__(self, path: Path) -> None:
        # It can be imported only while Blender's FBX add-on is on.
        from io_scene_fbx import parse_fbx

        self._root, self._version = parse_fbx.parse(str(path))
        self._objects = objects = {element.props[0]: element for element in _child(self._root, b"Objects").elems}
        nodes = {key: at for at, key in enumerate(key for key in objects if objects[key].id == b"Model")}
        self.header = _settings(_child(self._root, b"GlobalSettings"))
        self.names = [_name(objects[key]) for key in nodes]
        self.settings = [_settings(objects[key]) for key in nodes]
        self.parents = [-1] * len(nodes)
        self.takes = {_name(element): key for key, element in objects.items() if element.id == b"AnimationStack"}
        self._below: dict[int, dict[int, bytes]] = defaultdict(dict)
        self._driven: dict[int, tuple[int, bytes]] = {}
        for link in _child(self._root, b"Connections").elems:
            child, parent, channel = link.props[1], link.props[2], b"".join(link.props[3:])
            self._below[parent][child] = channel
            if parent in nodes and channel in (ROTATION, TRANSLATION, SCALING):
                self._driven[child] = nodes[parent], channel
            elif parent in nodes and child in nodes:
                self.parents[nodes[child]] = nodes[parent]

    def tracks(self, take: str, channel: bytes) -> Iterator[tuple[int, list[Curve]]]:
        """Each node that the take moves in that way, with its X, Y and Z curves."""
        for group in (group for layer in self._below[self.takes[take]] for group in self._below[layer]):
            node, driven = self._driven.get(group, (-1, b""))
            if driven == channel:
                curves = {axis: curve for curve, axis in self._below[group].items()}
                yield node, [Curve(self._objects[curves[axis]]) for axis in _AXES]

    def rename(self, node: str, name: str) -> None:
        element = next(each for each in self._objects.values() if each.id == b"Model" and _name(each) == node)
        element.props[1] = name.encode() + element.props[1][len(node.encode()) :]

    def save(self, path: Path) -> None:
        from io_scene_fbx import encode_bin

        kind = encode_bin.FBXElem
        adders = {ord(code): getattr(kind, f"add_{name}") for code, name in _ADDERS.items()}
        encode_bin.write(str(path), _encoded(self._root, kind, adders), self._version)


def from_euler(degrees: Array) -> Array:
    """Quaternions `[..., 4]` for XYZ angles `[..., 3]`."""
    x, y, z = (quat.about(axis, np.radians(degrees[..., at])) for at, axis in enumerate(np.eye(3)))
    return quat.multiply(z, quat.multiply(y, x))


def bulge(leaving: Array, arriving: Array, share: Array) -> Array:
    """How far a cubic is from its chord, given by how much its slopes exceed the chord's, an interval."""
    return share * (1 - share) * (leaving * (1 - share) - arriving * share)


def _child(element: Any, kind: bytes) -> Any:
    return next(child for child in element.elems if child.id == kind)


def _name(element: Any) -> str:
    return str(element.props[1].partition(b"\x00\x01")[0].decode())


def _settings(element: Any) -> dict[bytes, list[float]]:
    return {row.props[0]: row.props[4:] for row in _child(element, b"Properties70").elems}


def _encoded(element: Any, kind: type, adders: Mapping[int, Callable[[Any, Any], None]]) -> Any:
    name, values, codes, children = element
    copy = kind(name)
    for at, code in enumerate(codes):
        adders[code](copy, values[at])
    if children:
        copy.elems = [_encoded(child, kind, adders) for child in children]
    return copy
