"""A clip's baseline, stored on its action: the keys as they were written, the edits since, and its inputs."""

import json
import uuid
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from bpy.types import Action

from ....runtime import rigid
from ....runtime.arrays import Array
from ....runtime.channels import Channel, Channels
from ....runtime.parsing import parse, parse_value
from ...authoring.variants.edits import Layer
from ..storage.properties import LARGEST, Number, Size, migrated, reading, version_of
from .actions import BASELINE_PROPERTY, is_action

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
    """A digest of the rig and the inputs at that time."""


@dataclass(frozen=True, eq=False)
class Baseline:
    bones: tuple[str, ...]
    hip_height: float
    basis: Array
    """`[pose, bone, 7]` float32 as made, before any layer."""
    curves: Channels
    holds: Channels
    layers: Layers
    steps: Steps


def store_baseline(action: Action, baseline: Baseline, provenance: Provenance) -> None:
    record = {
        "bones": baseline.bones,
        "hip_height": baseline.hip_height,
        "layers": {bone: [layer.tolist() for layer in own] for bone, own in baseline.layers.items()},
        "curves": list(baseline.curves),
        "holds": [[*channel, np.flatnonzero(held).tolist()] for channel, held in baseline.holds.items()],
        "steps": [[*key, phases.tolist()] for key, phases in baseline.steps.items()],
    }
    action[BASELINE_PROPERTY] = {
        "version": version_of(BASELINE_PROPERTY),
        "record": json.dumps(record),
        "basis": np.hstack([baseline.basis.reshape(len(baseline.basis), -1), *baseline.curves.values()])
        .astype("<f4")
        .tobytes(),
        "inputs": {role: source for role, source in provenance.inputs.items() if source},
        "stamp": provenance.stamp,
        "token": uuid.uuid4().hex,
    }


def baseline_of(action: Action) -> Baseline | None:
    """None for a clip that was not written by `edits.write_over`."""
    if provenance_of(action) is None:
        return None
    stored = action[BASELINE_PROPERTY]
    with _reading(action):
        record = _parsed(stored["version"], stored["record"])
        bones, channels = record.bones, [_channel(record.bones, *channel) for channel in record.curves]
        ends = np.cumsum([len(bones) * WIDTH, *(channel.width for channel in channels)])
        table = np.frombuffer(stored["basis"], "<f4").reshape(-1, ends[-1])
        if len(table) < 2 or not np.isfinite(table).all():
            raise ValueError("its keys are unusable")
        basis, *curves = np.split(table, ends[:-1], axis=1)
        holds = {_channel(bones, *key): np.isin(np.arange(len(table) - 1), frames) for *key, frames in record.holds}
        steps = {(bone, kind): np.array(phases) for bone, kind, phases in record.steps}
        arrays = basis.reshape(len(table), -1, WIDTH), dict(zip(channels, curves, strict=True)), holds
        return Baseline(bones, record.hip_height, *arrays, {k: list(v) for k, v in record.layers.items()}, steps)


def provenance_of(action: Action) -> Provenance | None:
    """None for a clip that was not written by `write_over`."""
    stored = action.get(BASELINE_PROPERTY)
    if stored is None:
        return None
    with _reading(action):
        migrated(BASELINE_PROPERTY, {"version": stored["version"]})
        inputs = {role: source if is_action(source) else None for role, source in stored["inputs"].items()}
        return Provenance(inputs, parse_value(str, stored["stamp"], "Its stamp"))


def redirect_inputs(action: Action, replacements: dict[Action, Action]) -> None:
    """Point the inputs of a clip that has just been copied at the copies of those inputs."""
    provenance = provenance_of(action)
    for role, source in provenance.inputs.items() if provenance else ():
        if source in replacements:
            action[BASELINE_PROPERTY]["inputs"][role] = replacements[source]


def write_token(action: Action) -> str | None:
    """Changes whenever the clip is made again. Unlike a fingerprint, it reads no keys."""
    return str(action[BASELINE_PROPERTY].get("token")) if provenance_of(action) else None


def _reading(action: Action) -> AbstractContextManager[None]:
    return reading(f"Clip '{action.name}'", f"Delete its custom property '{BASELINE_PROPERTY}', or the action.")


def _channel(bones: tuple[str, ...], kind: Any, target: Any) -> Channel:
    if kind == "shape":
        return Channel(kind, parse_value(str, target, "A shape key"))
    if kind not in ("rotation", "location", "scale") or type(target) is not int or target not in range(len(bones)):
        raise ValueError("a channel is unknown")
    return Channel(kind, target)


def _layer(rows: list[list[float]]) -> Layer:
    layer = np.array(rows, float).reshape(len(rows), 1 + WIDTH)
    if not (len(layer) and (np.abs(layer) < LARGEST).all()):
        raise ValueError("an edit is unusable")
    return layer


@dataclass(frozen=True, eq=False)
class _Record:
    """A `Baseline` as it is stored, without its keys. A channel is its kind and its target."""

    bones: tuple[str, ...]
    hip_height: Size
    layers: dict[str, tuple[Annotated[Layer, _layer], ...]]
    curves: tuple[tuple[str, Any], ...]
    holds: tuple[tuple[str, Any, tuple[Number, ...]], ...]
    steps: tuple[tuple[str, str, tuple[Number, ...]], ...]


@lru_cache(maxsize=64)
def _parsed(version: int, text: str) -> _Record:
    return parse(_Record, migrated(BASELINE_PROPERTY, json.loads(text) | {"version": version}), "It")
