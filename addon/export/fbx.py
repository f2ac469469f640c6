"""A binary FBX as Blender writes it, through Blender's own parser and encoder: XYZ Euler angles and no pivots."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, count
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np

from ...runtime.arrays import Array
from .animation import to_matrices
from .euler import from_euler

ROTATION, TRANSLATION, SCALING = b"Lcl Rotation", b"Lcl Translation", b"Lcl Scaling"

TICKS_A_SECOND = 46186158000
AXES = (b"d|X", b"d|Y", b"d|Z")
WEIGHT = b"DeformPercent"
CONSTANT, LINEAR, CUBIC = 0x2, 0x4, 0x8
"""A key's flags for its interpolation."""
AT_REST = {ROTATION: (0, 0, 0), TRANSLATION: (0, 0, 0), SCALING: (1, 1, 1)}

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


class Element(NamedTuple):
    """As Blender's parser gives them."""

    id: bytes
    props: list[Any]
    props_type: bytes
    """A letter of `_ADDERS` for each of `props`."""
    elems: Sequence["Element"] = ()


class Document:
    """Its nodes, bones or not, as parallel lists; and its objects and their connections, by key."""

    def __init__(self, path: Path) -> None:
        # It can be imported only while Blender's FBX add-on is on.
        from io_scene_fbx import parse_fbx

        self.root, self._version = parse_fbx.parse(str(path))
        self.objects = {element.props[0]: element for element in child(self.root, b"Objects").elems}
        self.nodes = [key for key, element in self.objects.items() if element.id == b"Model"]
        self.header = _settings(child(self.root, b"GlobalSettings"))
        self.names = [name_of(self.objects[key]) for key in self.nodes]
        self.is_bone = [self.objects[key].props[2] == b"LimbNode" for key in self.nodes]
        settings = [_settings(self.objects[key]) for key in self.nodes]
        self.rest = {key: np.array([own.get(key, value) for own in settings], float) for key, value in AT_REST.items()}
        self.below: dict[int, dict[int, bytes]] = defaultdict(dict)
        """What is connected to each object, with the property that it drives, if any."""
        for link in child(self.root, b"Connections").elems:
            self.below[link.props[2]][link.props[1]] = b"".join(link.props[3:])
        parents = {key: at for at, node in enumerate(self.nodes) for key in self.below[node]}
        self.parents = [parents.get(key, -1) for key in self.nodes]

    def shape_keys(self) -> Iterator[tuple[str, int, str, int]]:
        """The name of a mesh's node and its geometry, with the name of one of its shape keys and that key's channel."""
        for name, node in zip(self.names, self.nodes, strict=True):
            for geometry in self._of_class(node, b"Mesh"):
                for deformer in self._of_class(geometry, b"BlendShape"):
                    for channel in self._of_class(deformer, b"BlendShapeChannel"):
                        yield name, geometry, name_of(self.objects[channel]), channel

    def _of_class(self, owner: int, kind: bytes) -> list[int]:
        found = (self.objects[key] for key in self.below[owner])
        return [element.props[0] for element in found if element.id != b"Model" and element.props[2] == kind]

    def rename(self, node: str, name: str) -> None:
        element = next(each for each in self.objects.values() if each.id == b"Model" and name_of(each) == node)
        element.props[1] = name.encode() + element.props[1][len(node.encode()) :]

    def drop_folders(self) -> None:
        """Leave no path but the names of texture files. Importers unpack those side by side, so they must differ."""
        for row in child(child(child(self.root, b"FBXHeaderExtension"), b"SceneInfo"), b"Properties70").elems:
            if row.props[0].endswith((b"File", b"FileName", b"Url")):
                row.props[4] = b""
        names: dict[int, str] = {}
        for key in (key for key, element in self.objects.items() if element.id == b"Video"):
            file = PureWindowsPath(child(self.objects[key], b"RelativeFilename").props[0].decode(errors="replace"))
            options = chain([file.name], (f"{file.stem}_{number}{file.suffix}" for number in count(2)))
            names[key] = next(name for name in options if name.casefold() not in map(str.casefold, names.values()))
        for key, element in self.objects.items():
            if element.id in (b"Video", b"Texture"):
                name = next((names[video] for video in (key, *self.below[key]) if video in names), "").encode()
                for part in element.elems:
                    if part.id in (b"FileName", b"Filename", b"RelativeFilename"):
                        part.props[0] = name
                    for row in part.elems if part.id == b"Properties70" else ():
                        if row.props[0] in (b"Path", b"RelPath"):
                            row.props[4] = name

    def save(self, path: Path) -> None:
        from io_scene_fbx import encode_bin

        kind = encode_bin.FBXElem
        adders = {ord(code): getattr(kind, f"add_{name}") for code, name in _ADDERS.items()}
        encode_bin.write(str(path), _encoded(self.root, kind, adders), self._version)


def local_matrices(values: Mapping[bytes, Array]) -> Array:
    """`[..., 4, 4]` from the `[..., 3]` values of each of the three transform channels."""
    return to_matrices(np.concatenate([from_euler(values[ROTATION]), values[TRANSLATION], values[SCALING]], axis=-1))


def child(element: Any, kind: bytes) -> Any:
    return next(each for each in element.elems if each.id == kind)


def name_of(element: Any) -> str:
    return str(element.props[1].partition(b"\x00\x01")[0].decode())


def _settings(element: Any) -> dict[bytes, list[float]]:
    return {row.props[0]: row.props[4:] for row in child(element, b"Properties70").elems}


def _encoded(element: Any, kind: type, adders: Mapping[int, Callable[[Any, Any], None]]) -> Any:
    name, values, codes, children = element
    copy = kind(name)
    for at, code in enumerate(codes):
        adders[code](copy, values[at])
    if children:
        copy.elems = [_encoded(each, kind, adders) for each in children]
    return copy
