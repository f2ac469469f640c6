"""The motion of a take's props, written into the file's first clip."""

from pathlib import Path

import numpy as np

from ..scene.props import decomposed, drive_track, key_track
from .glb import Document
from .stage import Stage

_TO_Y_UP = np.array([(1, 0, 0, 0), (0, 0, 1, 0), (0, -1, 0, 0), (0, 0, 0, 1)], float)
# The frame at which `Stage.stash_actions` starts a strip.
_STRIP_START = 1


def key_props(stage: Stage) -> None:
    for obj, track in stage.props:
        key_track(obj, track, np.arange(len(track)))


def drive_props(stage: Stage) -> None:
    """For FBX, whose exporter would make each prop's action a take of its own."""
    for obj, track in stage.props:
        in_units = track.copy()
        in_units[:, :3, 3] *= stage.preset.fbx_units
        drive_track(obj, in_units @ np.array(obj.matrix_basis), np.arange(len(track)) + _STRIP_START)


def add_props(stage: Stage, path: Path) -> None:
    """To a written .glb. Blender's exporter merges the actions of several objects differently in each version."""
    if not stage.props:
        return
    document = Document(path)
    animation = next(item for item in document.json["animations"] if item["name"] == stage.actions[0].name)
    nodes = {node.get("name"): index for index, node in enumerate(document.json["nodes"])}
    times = document.add_floats(np.arange(len(stage.props[0][1]))[:, None] / stage.scene.render.fps)
    for obj, track in stage.props:
        rotation, location, scale = np.split(decomposed(_TO_Y_UP @ track @ _TO_Y_UP.T), [4, 7], axis=1)
        for key, values in {"rotation": np.roll(rotation, -1, 1), "translation": location, "scale": scale}.items():
            document.json["nodes"][nodes[obj.name]][key] = values[0].tolist()
            target = {"node": nodes[obj.name], "path": key}
            animation["channels"].append({"sampler": len(animation["samplers"]), "target": target})
            animation["samplers"].append({"input": times, "output": document.add_floats(values)})
    document.save(path)
