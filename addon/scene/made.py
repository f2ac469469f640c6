"""What a clip's action remembers of its making: its keys as they were written, the edits since, and its inputs."""

import json
import uuid
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from bpy.types import Action

from ...runtime import rigid
from ...runtime.arrays import Array
from ...runtime.channels import Channel, Channels
from ..authoring.derived.edits import Layer
from .clips import MADE_PROPERTY, is_action
from .stored import LARGEST, check_version, number, reading, size, texts, typed

VERSION = 2
"""Version 1 had no curves, holds or steps."""

WIDTH = len(rigid.IDENTITY)

Layers = dict[str, list[Layer]]
Steps = dict[tuple[str, str], Array]
"""By a bone's name and `rotation` or `location`: the phases at which the animator has made it jump."""


@dataclass(frozen=True)
class Provenance:
    """What a clip was made from."""

    inputs: dict[str, Action | None] = field(default_factory=dict)
    """Other clips, by their role. One that has been deleted is None."""
    stamp: str = ""
    """Sums up the state that the rig and the inputs were in."""


@dataclass(frozen=True, eq=False)
class Made:
    bones: tuple[str, ...]
    hip_height: float
    basis: Array
    """`[pose, bone, 7]` float32 as made, before any layer."""
    curves: Channels
    holds: Channels
    layers: Layers
    steps: Steps


def store_made(action: Action, made: Made, provenance: Provenance) -> None:
    record = {
        "bones": made.bones,
        "hip_height": made.hip_height,
        "layers": {bone: [layer.tolist() for layer in own] for bone, own in made.layers.items()},
        "curves": list(made.curves),
        "holds": [[*channel, np.flatnonzero(held).tolist()] for channel, held in made.holds.items()],
        "steps": [[*key, phases.tolist()] for key, phases in made.steps.items()],
    }
    action[MADE_PROPERTY] = {
        "version": VERSION,
        "record": json.dumps(record),
        "basis": np.hstack([made.basis.reshape(len(made.basis), -1), *made.curves.values()]).astype("<f4").tobytes(),
        "inputs": {role: source for role, source in provenance.inputs.items() if source},
        "stamp": provenance.stamp,
        "token": uuid.uuid4().hex,
    }


def made_of(action: Action) -> Made | None:
    """None for a clip that was not written by `edits.write_over`."""
    if provenance_of(action) is None:
        return None
    stored = action[MADE_PROPERTY]
    with _reading(action):
        record = _parsed(stored["record"])
        bones, channels = record["bones"], record["curves"]
        ends = np.cumsum([len(bones) * WIDTH, *(channel.width for channel in channels)])
        table = np.frombuffer(stored["basis"], "<f4").reshape(-1, ends[-1])
        if len(table) < 2 or not np.isfinite(table).all():
            raise ValueError("its keys are unusable")
        basis, *curves = np.split(table, ends[:-1], axis=1)
        holds = {channel: np.isin(np.arange(len(table) - 1), frames) for channel, frames in record["holds"].items()}
        arrays = basis.reshape(len(table), -1, WIDTH), dict(zip(channels, curves, strict=True)), holds
        return Made(bones, record["hip_height"], *arrays, record["layers"], record["steps"])


def provenance_of(action: Action) -> Provenance | None:
    """None for a clip that was not written by `write_over`."""
    stored = action.get(MADE_PROPERTY)
    if stored is None:
        return None
    with _reading(action):
        check_version(stored["version"], VERSION)
        inputs = {role: source if is_action(source) else None for role, source in stored["inputs"].items()}
        return Provenance(inputs, typed(stored["stamp"], str))


def redirect_inputs(action: Action, replacements: dict[Action, Action]) -> None:
    """Make a clip that has just been copied come from the copies of its inputs."""
    provenance = provenance_of(action)
    for role, source in provenance.inputs.items() if provenance else ():
        if source in replacements:
            action[MADE_PROPERTY]["inputs"][role] = replacements[source]


def write_token(action: Action) -> str | None:
    """Changes whenever the clip is made again. Unlike a fingerprint, it costs nothing."""
    return str(action[MADE_PROPERTY].get("token")) if provenance_of(action) else None


def _reading(action: Action) -> AbstractContextManager[None]:
    return reading(f"Clip '{action.name}'", f"Delete its custom property '{MADE_PROPERTY}', or the action.")


@lru_cache(maxsize=64)
def _parsed(text: str) -> dict[str, Any]:
    data = json.loads(text)
    bones = texts(data["bones"])
    return {
        "bones": bones,
        "hip_height": size(data["hip_height"]),
        "layers": {bone: [_layer(rows) for rows in typed(own, list)] for bone, own in data["layers"].items()},
        "curves": [_channel(bones, *channel) for channel in data.get("curves", ())],
        "holds": {_channel(bones, *key): list(map(number, frames)) for *key, frames in data.get("holds", ())},
        "steps": {(bone, kind): np.array(list(map(number, phases))) for bone, kind, phases in data.get("steps", ())},
    }


def _channel(bones: tuple[str, ...], kind: Any, target: Any) -> Channel:
    if kind == "shape":
        return Channel(kind, typed(target, str))
    if kind not in ("rotation", "location", "scale") or typed(target, int) not in range(len(bones)):
        raise ValueError("a channel is unknown")
    return Channel(kind, target)


def _layer(rows: list[list[float]]) -> Layer:
    layer = np.array(rows, float).reshape(len(rows), 1 + WIDTH)
    if not (len(layer) and (np.abs(layer) < LARGEST).all()):
        raise ValueError("an edit is unusable")
    return layer
