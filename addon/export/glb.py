"""A binary glTF file: a JSON document and a buffer."""

import json
import struct
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from bpy.types import Object

from ...runtime.arrays import Array, normalize, transformed
from ..scene.bulk import column, positions
from .animation import TO_Y_UP, Animation, in_file_frames, to_matrices
from .keys import Tracks, tracks_of

_HEADER = struct.Struct("<4sIII4s")
_CHUNK_HEADER = struct.Struct("<I4s")
_FLOAT = 5126
_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4}
_AT_REST = {"rotation": (0, 0, 0, 1), "translation": (0, 0, 0), "scale": (1, 1, 1)}


class Document:
    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        end = _HEADER.size + _HEADER.unpack_from(data)[3]
        self.json: dict[str, Any] = json.loads(data[_HEADER.size : end])
        self._buffer = bytearray(memoryview(data)[end + _CHUNK_HEADER.size :])
        self._ends: dict[tuple[bytes, int], int] = {}

    def hierarchy(self) -> tuple[list[int], dict[str, Array]]:
        """Each node's parent (-1 for none), and `[node, number]` the rest values of each transform path."""
        nodes = self.json["nodes"]
        parents = {child: at for at, node in enumerate(nodes) for child in node.get("children", ())}
        rest = {path: np.array([node.get(path, value) for node in nodes], float) for path, value in _AT_REST.items()}
        return [parents.get(at, -1) for at in range(len(nodes))], rest

    def floats(self, index: int) -> Array:
        """`[element, number]` a view of an accessor."""
        accessor = self.json["accessors"][index]
        start = self.json["bufferViews"][accessor["bufferView"]].get("byteOffset", 0) + accessor.get("byteOffset", 0)
        count, width = accessor["count"], _WIDTHS[accessor["type"]]
        return np.frombuffer(self._buffer, "<f4", count * width, start).reshape(count, width)

    def add_floats(self, values: Array) -> int:
        """Append `[element, number]` to the buffer, and return the new accessor."""
        views, accessors = self.json.setdefault("bufferViews", []), self.json.setdefault("accessors", [])
        start, data = len(self._buffer), values.astype("<f4").tobytes()
        self._buffer += data
        self.json.setdefault("buffers", [{}])[0]["byteLength"] = len(self._buffer)
        views.append({"buffer": 0, "byteOffset": start, "byteLength": len(data)})
        kind = next(kind for kind, width in _WIDTHS.items() if width == values.shape[1])
        accessors.append({"bufferView": len(views) - 1, "componentType": _FLOAT, "count": len(values), "type": kind})
        return len(accessors) - 1

    def add_track(self, values: Array) -> int:
        """`add_floats`, but tracks of two keys that are alike share an accessor. A still bone has one in each clip."""
        if len(values) > 2:
            return self.add_floats(values)
        key = values.astype("<f4").tobytes(), values.shape[1]
        if key not in self._ends:
            self._ends[key] = self.add_floats(values)
        return self._ends[key]

    def save(self, path: Path) -> None:
        text = json.dumps(self.json, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        chunk = _CHUNK_HEADER.pack(len(self._buffer), b"BIN") if self._buffer else b""
        size = _HEADER.size + len(text) + len(chunk) + len(self._buffer)
        with path.open("wb") as file:
            file.writelines([_HEADER.pack(b"glTF", 2, size, len(text), b"JSON"), text, chunk, self._buffer])


def local_matrices(values: Mapping[str, Array]) -> Array:
    """`[..., 4, 4]` from the values of each transform path. glTF has a quaternion's w last."""
    rotation = np.roll(normalize(values["rotation"]), 1, -1)
    return to_matrices(np.concatenate([rotation, values["translation"], values["scale"]], axis=-1))


def finish(path: Path, animation: Animation, stamp: str | None, hull: Object | None) -> None:
    """Add the animation to a file that Blender wrote without any."""
    document = Document(path)
    _lift_skinned_meshes(document.json)
    if animation.takes:
        _animate(document, animation)
    if stamp:
        document.json["asset"]["extras"] = {"footfall_stamp": stamp}
    if hull:
        _add_collider(document, hull)
    document.save(path)


def _lift_skinned_meshes(gltf: dict[str, Any]) -> None:
    """glTF wants them at the top of the scene, and Blender hangs them under the armature."""
    nodes = gltf["nodes"]
    for node in nodes:
        if skinned := [child for child in node.get("children", ()) if "skin" in nodes[child]]:
            node["children"] = [child for child in node["children"] if child not in skinned]
            gltf["scenes"][0]["nodes"] += skinned


def _add_collider(document: Document, hull: Object) -> None:
    """As the OMI physics extensions have it. No node draws the mesh."""
    gltf, corners = document.json, column(hull.data.loops, "vertex_index", 1, "i")[:, 0]
    points = transformed(TO_Y_UP, positions(hull.data))[corners].astype(np.float32)
    accessor = document.add_floats(points)
    gltf["accessors"][accessor] |= {"min": points.min(0).tolist(), "max": points.max(0).tolist()}
    gltf.setdefault("meshes", []).append({"name": hull.name, "primitives": [{"attributes": {"POSITION": accessor}}]})
    shape = {"type": "convex", "convex": {"mesh": len(gltf["meshes"]) - 1}}
    gltf.setdefault("extensions", {})["OMI_physics_shape"] = {"shapes": [shape]}
    gltf.setdefault("extensionsUsed", []).extend(["OMI_physics_shape", "OMI_physics_body"])
    gltf["scenes"][0]["nodes"].append(len(gltf["nodes"]))
    gltf["nodes"].append({"name": hull.name, "extensions": {"OMI_physics_body": {"collider": {"shape": 0}}}})


def _animate(document: Document, animation: Animation) -> None:
    nodes = document.json["nodes"]
    meshes = {node.get("name"): at for at, node in enumerate(nodes) if "mesh" in node}
    ours = _bone_nodes(document.json, animation) + [meshes[name] for name in animation.names[animation.bones :]]
    parents, rest = document.hierarchy()
    takes = in_file_frames(animation, ours, parents, local_matrices(rest), TO_Y_UP)
    # One track holds all the weights of a mesh, in the order of its targets.
    morphs = {
        meshes[mesh]: [curves[key] for key in keys]
        for mesh, curves in animation.morphs.items()
        if mesh in meshes and animation.shaped.intersection(curves.values())
        if (keys := document.json["meshes"][nodes[meshes[mesh]]["mesh"]].get("extras", {}).get("targetNames"))
    }
    document.json["animations"] = []
    for take in takes:
        writer = _AnimationWriter(document, take.name)
        for path, (keyed, values) in zip(_AT_REST, animation.parts(take), strict=True):
            stored = np.roll(values, -1, -1) if path == "rotation" else values
            writer.add(path, [ours[node] for node in keyed], take.times, stored)
        for node, curves in morphs.items():
            writer.add("weights", [node], take.times, np.transpose([take.weights[name] for name in curves])[:, None])


def _bone_nodes(gltf: dict[str, Any], animation: Animation) -> list[int]:
    """A bone of the animator's own skeleton may share its name with an object, so joints come first."""
    joints = [joint for skin in gltf.get("skins", ()) for joint in skin["joints"]]
    named = {gltf["nodes"][at].get("name"): at for at in (*reversed(range(len(gltf["nodes"]))), *joints)}
    return [named[name] for name in animation.names[: animation.bones]]


class _AnimationWriter:
    def __init__(self, document: Document, name: str) -> None:
        self._document = document
        self._inputs: dict[bytes, int] = {}
        self._json: dict[str, Any] = {"name": name, "channels": [], "samplers": []}
        document.json["animations"].append(self._json)

    def add(self, path: str, nodes: Sequence[int], times: Array, values: Array) -> None:
        """`values` is `[key, node, number]`."""
        for found in tracks_of(times, values, path == "rotation"):
            tracks, mode = (found, "STEP") if found.only_holds else (found.with_leads(), "LINEAR")
            seconds = self._input(tracks)
            for target, keys in zip(tracks.targets.tolist(), tracks.values.swapaxes(0, 1), strict=True):
                output = self._document.add_track(keys.reshape(-1, 1) if path == "weights" else keys)
                self._json["samplers"].append({"input": seconds, "interpolation": mode, "output": output})
                channel = {"sampler": len(self._json["samplers"]) - 1, "target": {"node": nodes[target], "path": path}}
                self._json["channels"].append(channel)

    def _input(self, tracks: Tracks) -> int:
        times = tracks.times.astype(np.float32)
        # A step that was rounded up would be missed by a player that samples on its frame.
        is_late = np.append(False, tracks.held) & (times > tracks.times)
        times[is_late] = np.nextafter(times[is_late], np.float32(0))
        if times.tobytes() not in self._inputs:
            self._inputs[times.tobytes()] = index = self._document.add_floats(times[:, None])
            self._document.json["accessors"][index] |= {"min": [float(times[0])], "max": [float(times[-1])]}
        return self._inputs[times.tobytes()]
