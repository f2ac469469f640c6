"""What the tests of the API, export and command line share."""

import json
import struct

import bpy
import numpy as np
from file_state import plain

TARGETS = {"ik_foot_fl", "ik_foot_fr", "ik_foot_hl", "ik_foot_hr"}
_KINDS = ("objects", "actions", "armatures", "meshes", "materials", "collections", "scenes", "libraries")


def scene_state():
    """All that a failed call or an export must leave alone."""
    context = bpy.context
    return {
        "names": {kind: sorted((b.name, b.session_uid, b.users) for b in getattr(bpy.data, kind)) for kind in _KINDS},
        "properties": {obj.name: {key: str(plain(value)) for key, value in obj.items()} for obj in bpy.data.objects},
        "selected": sorted(obj.name for obj in context.view_layer.objects.selected),
        "active": context.view_layer.objects.active,
        "scene": (context.scene.name, context.scene.frame_current, context.scene.render.fps, context.mode),
    }


class Glb:
    """A .glb read without Blender."""

    def __init__(self, path):
        data = path.read_bytes()
        (size,) = struct.unpack_from("<I", data, 12)
        self.json, self._binary = json.loads(data[20 : 20 + size]), data[28 + size :]
        self.nodes = [node["name"] for node in self.json["nodes"]]
        self.joints = [self.nodes[joint] for skin in self.json.get("skins", ()) for joint in skin["joints"]]
        self.parents = {self.nodes[c]: node["name"] for node in self.json["nodes"] for c in node.get("children", ())}
        self.modes = {}
        self.clips = {clip["name"]: self._tracks(clip) for clip in self.json.get("animations", ())}

    def _tracks(self, clip):
        """`(times, values)` by `(node name, path)`."""
        tracks = {}
        for channel in clip["channels"]:
            sampler, target = clip["samplers"][channel["sampler"]], channel["target"]
            self.modes[clip["name"], self.nodes[target["node"]], target["path"]] = sampler["interpolation"]
            times, values = self._floats(sampler["input"]), self._floats(sampler["output"])
            tracks[self.nodes[target["node"]], target["path"]] = times, values.reshape(len(times), -1)
        return tracks

    def _floats(self, index):
        accessor = self.json["accessors"][index]
        start = self.json["bufferViews"][accessor["bufferView"]].get("byteOffset", 0) + accessor.get("byteOffset", 0)
        width = {"SCALAR": 1, "VEC3": 3, "VEC4": 4}[accessor["type"]]
        return np.frombuffer(self._binary, "<f4", accessor["count"] * width, start)
