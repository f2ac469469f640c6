"""The nodes and linear animations of a .glb, played as the specification says."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ....runtime import quat
from ....runtime.arrays import Array, normalize
from ..glb import Document
from .reading import FROM_Y_UP, Reading, Take, matrices

_DEFAULTS = {"rotation": (0, 0, 0, 1), "translation": (0, 0, 0), "scale": (1, 1, 1)}


def read_glb(path: Path, times: Mapping[str, Array]) -> Reading:
    file = Document(path)
    document, floats = file.json, file.floats
    nodes = document["nodes"]
    parents = {child: at for at, node in enumerate(nodes) for child in node.get("children", ())}
    rest = {key: np.array([[node.get(key, value) for node in nodes]], float) for key, value in _DEFAULTS.items()}

    def take(animation: dict[str, Any], at: Array) -> Take:
        values = {key: value.repeat(len(at), 0) for key, value in rest.items()}
        # Channels that share their key times are played together.
        groups: dict[tuple[int, str], dict[int, Array]] = {}
        for channel in animation["channels"]:
            sampler, target = animation["samplers"][channel["sampler"]], channel["target"]
            if target["path"] in values:
                groups.setdefault((sampler["input"], target["path"]), {})[target["node"]] = floats(sampler["output"])
        for (keys, key), tracks in groups.items():
            values[key][:, list(tracks)] = _played(floats(keys)[:, 0], np.stack(list(tracks.values()), 1), at)
        return Take(max(float(floats(keys)[-1, 0]) for keys, _ in groups), _local(values))

    return Reading(
        [node.get("name", "") for node in nodes],
        [parents.get(at, -1) for at in range(len(nodes))],
        _local(rest),
        {a["name"]: take(a, times[a["name"]]) for a in document.get("animations", ()) if a["name"] in times},
        FROM_Y_UP,
    )


def _played(keys: Array, values: Array, at: Array) -> Array:
    """`values` `[key, node, 3 or 4]` at the times `at`. Quaternions follow the shorter arc."""
    place = np.interp(at, keys, np.arange(len(keys)))
    first = place.astype(int)
    share = (place - first)[:, None, None]
    before, after = values[first].astype(float), values[np.minimum(first + 1, len(keys) - 1)].astype(float)
    if values.shape[-1] == 3:
        return before + (after - before) * share
    after = quat.align(after, before)
    turn = np.arccos(np.minimum((before * after).sum(-1, keepdims=True), 1)) / np.pi
    return before * (1 - share) * np.sinc(turn * (1 - share)) + after * share * np.sinc(turn * share)


def _local(values: Mapping[str, Array]) -> Array:
    rotation = quat.to_matrix(normalize(np.roll(values["rotation"], 1, axis=-1)))
    return matrices(rotation, values["translation"], values["scale"])
