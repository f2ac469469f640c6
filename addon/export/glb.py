"""A binary glTF file: a JSON document and a buffer."""

import json
import struct
from pathlib import Path
from typing import Any

import numpy as np

from ...runtime import quat
from ...runtime.arrays import Array

_HEADER = struct.Struct("<4sIII4s")
_CHUNK_HEADER_BYTES = 8
_FLOAT = 5126
_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4}


class Document:
    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        end = _HEADER.size + _HEADER.unpack_from(data)[3]
        self.json: dict[str, Any] = json.loads(data[_HEADER.size : end])
        self._chunk = bytearray(data[end:])

    def floats(self, index: int) -> Array:
        """`[element, number]` a view of an accessor, which can be written to."""
        accessor = self.json["accessors"][index]
        start = self.json["bufferViews"][accessor["bufferView"]].get("byteOffset", 0) + accessor.get("byteOffset", 0)
        count, width = accessor["count"], _WIDTHS[accessor["type"]]
        return np.frombuffer(self._chunk, "<f4", count * width, _CHUNK_HEADER_BYTES + start).reshape(count, width)

    def add_floats(self, values: Array) -> int:
        """Append `[element, number]` to the buffer, and return the new accessor."""
        values, views, accessors = values.astype("<f4"), self.json["bufferViews"], self.json["accessors"]
        views.append(self._appended(values))
        kind = next(kind for kind, width in _WIDTHS.items() if width == values.shape[1])
        bounds = {"min": values.min(0).tolist(), "max": values.max(0).tolist()}
        accessors.append({"bufferView": len(views) - 1, "componentType": _FLOAT, "count": len(values), "type": kind})
        accessors[-1] |= bounds
        return len(accessors) - 1

    def set_floats(self, index: int, values: Array) -> None:
        """Give an accessor that has a buffer view to itself another number of elements, within the same bounds."""
        accessor = self.json["accessors"][index]
        accessor["count"] = len(values)
        self.json["bufferViews"][accessor["bufferView"]] = self._appended(values.astype("<f4"))

    def _appended(self, values: Array) -> dict[str, int]:
        start = len(self._chunk) - _CHUNK_HEADER_BYTES
        self._chunk += values.tobytes()
        self.json["buffers"][0]["byteLength"] = size = start + values.nbytes
        struct.pack_into("<I", self._chunk, 0, size)
        return {"buffer": 0, "byteOffset": start, "byteLength": values.nbytes}

    def save(self, path: Path) -> None:
        text = json.dumps(self.json, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        size = _HEADER.size + len(text) + len(self._chunk)
        path.write_bytes(_HEADER.pack(b"glTF", 2, size, len(text), b"JSON") + text + self._chunk)


def mend(path: Path) -> None:
    """Put right what Blender's exporter has no setting for."""
    document = Document(path)
    _lift_skinned_meshes(document.json)
    _unroll_rotations(document)
    _key_every_frame(document)
    document.save(path)


def _lift_skinned_meshes(gltf: dict[str, Any]) -> None:
    """glTF wants them at the top of the scene, and Blender hangs them under the armature."""
    nodes = gltf["nodes"]
    for node in nodes:
        if skinned := [child for child in node.get("children", ()) if "skin" in nodes[child]]:
            node["children"] = [child for child in node["children"] if child not in skinned]
            gltf["scenes"][0]["nodes"] += skinned


def _unroll_rotations(document: Document) -> None:
    """Blender negates a quaternion whose w passes zero, and a player that blends naively then spins the bone."""
    for animation in document.json.get("animations", ()):
        for channel in animation["channels"]:
            if channel["target"]["path"] == "rotation":
                keys = document.floats(animation["samplers"][channel["sampler"]]["output"])
                keys[:] = quat.unroll(keys)


def _key_every_frame(document: Document) -> None:
    """Repeat the value of each channel that `Stage.thin_still_channels` left with two keys."""
    accessors = document.json.get("accessors", ())
    for animation in document.json.get("animations", ()):
        inputs = {sampler["input"] for sampler in animation["samplers"]}
        times = document.floats(max(inputs, key=lambda index: accessors[index]["count"])).copy()
        for index in inputs:
            if accessors[index]["count"] < len(times):
                document.set_floats(index, times)
        for index in (sampler["output"] for sampler in animation["samplers"]):
            if accessors[index]["count"] < len(times):
                document.set_floats(index, document.floats(index)[:1].repeat(len(times), 0))
