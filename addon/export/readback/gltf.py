"""The nodes and animations of a .glb, played as the specification says."""

from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from ....runtime import quat
from ....runtime.arrays import TINY, Array, dot
from ..glb import Document, local_matrices
from .reading import FROM_Y_UP, Reading, Take, blocks, locals_of, place


def read_glb(path: Path, times: Mapping[str, Array]) -> Reading:
    file = Document(path)
    document, floats = file.json, cache(file.floats)
    nodes = document["nodes"]
    parents, rest = file.hierarchy()

    @cache
    def is_still(output: int) -> bool:
        return bool((floats(output) == floats(output)[0]).all())

    def take(animation: dict[str, Any], at: Array) -> Take:
        values = {key: value.copy() for key, value in rest.items()}
        moving: dict[str, dict[int, Array]] = {key: {} for key in rest}
        # Channels that share their key times are played together.
        groups: dict[tuple[int, str, bool], dict[int, Array]] = {}
        weights, seconds = {}, 0.0
        for channel in animation["channels"]:
            sampler, target = animation["samplers"][channel["sampler"]], channel["target"]
            keys, output = floats(sampler["input"])[:, 0], floats(sampler["output"])
            is_step, seconds = sampler.get("interpolation") == "STEP", max(seconds, float(keys[-1]))
            if target["path"] in values:
                if is_still(sampler["output"]):
                    values[target["path"]][target["node"]] = output[0]
                else:
                    groups.setdefault((sampler["input"], target["path"], is_step), {})[target["node"]] = output
                continue
            node = nodes[target["node"]]
            played = _played(keys, output.reshape(len(keys), -1, 1), at, is_step)[..., 0]
            for name, weight in zip(document["meshes"][node["mesh"]]["extras"]["targetNames"], played.T, strict=True):
                weights[node["name"], name] = weight
        for (index, path, is_step), tracks in groups.items():
            targets, outputs = list(tracks), list(tracks.values())
            for some in blocks(len(targets), len(at)):
                played = _played(floats(index)[:, 0], np.stack(outputs[some], 1), at, is_step)
                moving[path].update(zip(targets[some], played.swapaxes(0, 1), strict=True))
        return Take(seconds, locals_of(values, moving, local_matrices), weights)

    def stored(name: str) -> object:
        samplers = animations[name]["samplers"]
        targets = [(channel["sampler"], channel["target"]) for channel in animations[name]["channels"]]
        numbers = [floats(sampler[part]).tobytes() for sampler in samplers for part in ("input", "output")]
        modes, meshes = [each.get("interpolation") for each in samplers], document.get("meshes", ())
        layout = targets, modes, list(map(len, numbers)), [mesh.get("extras") for mesh in meshes]
        return repr(layout), np.frombuffer(b"".join(numbers), np.uint8)

    animations = {each["name"]: each for each in document.get("animations", ()) if each["name"] in times}
    joints = {joint for skin in document.get("skins", ()) for joint in skin["joints"]}
    return Reading(
        [node.get("name", "") for node in nodes],
        parents,
        [at in joints for at in range(len(nodes))],
        list(local_matrices(rest)[:, None]),
        {name: partial(take, animation, times[name]) for name, animation in animations.items()},
        stored,
        FROM_Y_UP,
    )


def _played(keys: Array, values: Array, at: Array, is_step: bool) -> Array:
    """`values` `[key, node, number]` at the times `at`. Four numbers are a quaternion, which takes the shorter arc."""
    first, share = place(keys.astype(float), at)
    share = (np.floor(share) if is_step else share)[:, None, None]
    before, after = values[:-1].astype(float), values[1:].astype(float)
    if values.shape[-1] < 4:
        return before[first] + (after - before)[first] * share
    after = quat.align(after, before)
    # With a floor under the angle, the sines are in proportion to the shares where the keys are alike.
    turn = np.maximum(np.arccos(np.minimum(dot(before, after), 1)), TINY)[first, :, None]
    return (before[first] * np.sin(turn * (1 - share)) + after[first] * np.sin(turn * share)) / np.sin(turn)
