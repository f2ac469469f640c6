"""The nodes and animations of a .glb, played as the specification says."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ....runtime import quat
from ....runtime.arrays import Array
from ..glb import Document, local_matrices
from .reading import FROM_Y_UP, Reading, Take, place


def read_glb(path: Path, times: Mapping[str, Array]) -> Reading:
    file = Document(path)
    document, floats = file.json, file.floats
    nodes = document["nodes"]
    parents, rest = file.hierarchy()

    def take(animation: dict[str, Any], at: Array) -> Take:
        values = {key: value[None].repeat(len(at), 0) for key, value in rest.items()}
        # Channels that share their key times are played together.
        groups: dict[tuple[int, str, bool], dict[int, Array]] = {}
        weights, seconds = {}, 0.0
        for channel in animation["channels"]:
            sampler, target = animation["samplers"][channel["sampler"]], channel["target"]
            keys, output = floats(sampler["input"])[:, 0], floats(sampler["output"])
            is_step, seconds = sampler.get("interpolation") == "STEP", max(seconds, float(keys[-1]))
            if target["path"] in values:
                groups.setdefault((sampler["input"], target["path"], is_step), {})[target["node"]] = output
                continue
            node = nodes[target["node"]]
            played = _played(keys, output.reshape(len(keys), -1, 1), at, is_step)[..., 0]
            for name, weight in zip(document["meshes"][node["mesh"]]["extras"]["targetNames"], played.T, strict=True):
                weights[node["name"], name] = weight
        for (index, path, is_step), tracks in groups.items():
            stacked = np.stack(list(tracks.values()), 1)
            values[path][:, list(tracks)] = _played(floats(index)[:, 0], stacked, at, is_step)
        return Take(seconds, local_matrices(values), weights)

    joints = {joint for skin in document.get("skins", ()) for joint in skin["joints"]}
    return Reading(
        [node.get("name", "") for node in nodes],
        parents,
        [at in joints for at in range(len(nodes))],
        local_matrices(rest)[None],
        {a["name"]: take(a, times[a["name"]]) for a in document.get("animations", ()) if a["name"] in times},
        FROM_Y_UP,
    )


def _played(keys: Array, values: Array, at: Array, is_step: bool) -> Array:
    """`values` `[key, node, number]` at the times `at`. Four numbers are a quaternion, which takes the shorter arc."""
    first, share = place(keys.astype(float), at)
    share = (np.floor(share) if is_step else share)[:, None, None]
    before, after = values[first].astype(float), values[first + 1].astype(float)
    if values.shape[-1] < 4:
        return before + (after - before) * share
    after = quat.align(after, before)
    turn = np.arccos(np.minimum((before * after).sum(-1, keepdims=True), 1)) / np.pi
    return before * (1 - share) * np.sinc(turn * (1 - share)) + after * share * np.sinc(turn * share)
