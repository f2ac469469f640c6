"""Writing a clip over its earlier self without losing what the animator did to it.

The action remembers the keys as they were made. Whatever differs from them at the next write becomes a layer (see
`authoring.derived.edits`). Modifiers, muting and curves of other channels stay as they are, stretched to the
new length.
"""

import hashlib
import json
import uuid
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from bpy.types import Action, FCurve
from mathutils import Euler

from ...runtime import rigid
from ...runtime.arrays import Array
from ...runtime.clip import Clip
from ..authoring.derived.edits import SAME_PHASE, Layer, interpolated, layer_between, layered, merged_phases
from . import compat
from .backups import keep_action
from .channels import all_channels, bone_path, from_basis, to_basis
from .clips import MADE_PROPERTY, check_editable, clip_meaning, find_action, is_action, read_clip, write_clip
from .curves import added_modifiers, keys_of, keys_only, set_keys, stretch_keys, stretch_modifier
from .rig_record import GameRig
from .stored import LARGEST, check_version, reading, size, texts, typed

VERSION = 1

_WIDTH = len(rigid.IDENTITY)
# Where a curve is more than its keys, its fingerprint holds its values at this many phases.
_PROBES = 61

Curves = dict[tuple[str, int], FCurve]
Layers = dict[str, list[Layer]]


@dataclass(frozen=True)
class Provenance:
    """What a clip was made from."""

    inputs: dict[str, Action | None] = field(default_factory=dict)
    """Other clips, by their role. One that has been deleted is None."""
    stamp: str = ""
    """Sums up the state that the rig and the inputs were in."""


@dataclass(frozen=True, eq=False)
class _Made:
    bones: tuple[str, ...]
    hip_height: float
    layers: Layers
    basis: Array
    """`[pose, bone, 7]` as made, before any layer."""


def write_over(rig: GameRig, clip: Clip, provenance: Provenance, action: Action | None = None) -> Action:
    """As `write_clip`, but hand edits are kept at their phases."""
    rig.check_bones()
    action = action or find_action(rig, clip.name)
    made = _made(action) if action else None
    if action is None or made is None:
        return _remember(rig, write_clip(rig, clip, action), clip, {}, provenance)
    check_editable(action)
    names, curves = rig.anatomy.skeleton.names, _curves(rig, action)
    layers = dict(made.layers)
    for bone in _changed_bones(action, made, curves):
        if (layer := _new_layer(rig, action, made, curves, bone)) is not None:
            layers[bone] = [*layers.get(bone, []), layer]
    layers = {bone: found for bone, found in layers.items() if bone in names}
    spent = [curve for bone in made.bones for curve in _spent_curves(rig, curves, bone)]

    start, end = action.frame_range
    write_clip(rig, clip, action, keep_curves=True)
    compat.remove_fcurves(action, rig.object, spent)
    new_end = action.frame_range[1]
    if (start, end) != (0, new_end) and end > start:
        _stretch_additions(_curves(rig, action), names, start, new_end / (end - start))
    return _remember(rig, action, clip, layers, provenance)


def read_as_made(rig: GameRig, action: Action) -> Clip:
    """The clip without its hand edits."""
    made = _made(action)
    if made is None or made.bones != rig.anatomy.skeleton.names:
        return read_clip(rig, action)
    return Clip.from_meaning(clip_meaning(action), from_basis(rig, made.basis))


def clear_edits(rig: GameRig, action: Action) -> None:
    if provenance := provenance_of(action):
        clip = read_as_made(rig, action)
        check_editable(action)
        rig.check_bones()
        keep_action(action, rig.object)
        compat.clear_fcurves(action, rig.object)
        _remember(rig, write_clip(rig, clip, action), clip, {}, provenance)


def has_edits(rig: GameRig, action: Action) -> bool:
    made = _made(action)
    if made is None:
        return False
    curves = _curves(rig, action)
    return bool(
        made.layers
        or len(curves) != _WIDTH * len(made.bones)
        or any(curve.mute or added_modifiers(curve) for curve in curves.values())
        or _changed_bones(action, made, curves)
    )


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


def fingerprint(rig: GameRig, action: Action) -> str:
    """Changes when the clip's motion or meaning does, but not with its name."""
    meaning = clip_meaning(action) | {"name": None, "source": None}
    # Version 1 had no kind, and its stamps must still match.
    del meaning["kind"]
    start, end = action.frame_range
    digest = hashlib.sha256(json.dumps([meaning, start, end], sort_keys=True).encode())
    for (path, index), curve in sorted(_curves(rig, action).items()):
        keys = keys_of(curve)
        digest.update(f"{path}{index}{curve.mute or bool(curve.group and curve.group.mute)}".encode() + keys.tobytes())
        if added_modifiers(curve) or len(keys) <= round((end - start) * _keys_per_frame(keys)):
            values = [curve.evaluate(frame) for frame in np.linspace(start, end, _PROBES)]
            digest.update((np.round(values, 4) + 0.0).tobytes())
    return digest.hexdigest()


def _keys_per_frame(keys: Array) -> float:
    """At its densest. A curve with fewer keys than that would give it has gaps, which its handles shape."""
    return 1 / max(float((keys[1:, 0] - keys[:-1, 0]).min()), SAME_PHASE) if len(keys) > 1 else 0.0


def _remember(rig: GameRig, action: Action, clip: Clip, layers: Layers, provenance: Provenance) -> Action:
    """Key the layers on top of the clip that has just been written, and store both."""
    names, height = rig.anatomy.skeleton.names, rig.anatomy.hip_height
    basis = to_basis(rig, clip.poses).astype("<f4")
    curves = _curves(rig, action) if layers else {}
    for bone, own in layers.items():
        phases, keys = layered(basis[:, names.index(bone)], own, height)
        for curve, values in zip(_bone_curves(curves, bone), keys.T, strict=True):
            set_keys(curve, phases * action.frame_range[1], values)
    plain = {bone: [layer.tolist() for layer in own] for bone, own in layers.items()}
    action[MADE_PROPERTY] = {
        "version": VERSION,
        "record": json.dumps({"bones": names, "hip_height": height, "layers": plain}),
        "basis": basis.tobytes(),
        "inputs": {role: source for role, source in provenance.inputs.items() if source},
        "stamp": provenance.stamp,
        "token": uuid.uuid4().hex,
    }
    return action


def _made(action: Action) -> _Made | None:
    if provenance_of(action) is None:
        return None
    stored = action[MADE_PROPERTY]
    with _reading(action):
        bones, height, layers = _parsed(stored["record"])
        basis = np.frombuffer(stored["basis"], "<f4").reshape(-1, len(bones), _WIDTH)
        if len(basis) < 2 or not np.isfinite(basis).all():
            raise ValueError("its keys are unusable")
        return _Made(bones, height, layers, basis)


def _reading(action: Action) -> AbstractContextManager[None]:
    return reading(f"Clip '{action.name}'", f"Delete its custom property '{MADE_PROPERTY}', or the action.")


@lru_cache(maxsize=64)
def _parsed(text: str) -> tuple[tuple[str, ...], float, Layers]:
    data = json.loads(text)
    layers = {bone: [_layer(rows) for rows in typed(own, list)] for bone, own in data["layers"].items()}
    return texts(data["bones"]), size(data["hip_height"]), layers


def _layer(rows: list[list[float]]) -> Layer:
    layer = np.array(rows, float).reshape(len(rows), 1 + _WIDTH)
    if not (len(layer) and (np.abs(layer) < LARGEST).all()):
        raise ValueError("an edit is unusable")
    return layer


def _curves(rig: GameRig, action: Action) -> Curves:
    return {(curve.data_path, curve.array_index): curve for curve in compat.fcurves(action, rig.object)}


def _bone_curves(curves: Curves, bone: str) -> list[FCurve | None]:
    return [curves.get((path, index)) for path, index, _ in all_channels((bone,))]


def _euler_curves(curves: Curves, bone: str) -> list[FCurve | None]:
    path = bone_path(bone, "rotation_euler")
    return [curves.get((path, index)) for index in range(3)]


def _euler_order(rig: GameRig, curves: Curves, bone: str) -> str | None:
    """The bone's rotation mode, if the animator has switched it to Euler angles and keyed them in this clip."""
    mode = getattr(rig.object.pose.bones.get(bone), "rotation_mode", "QUATERNION")
    return mode if mode not in ("QUATERNION", "AXIS_ANGLE") and any(_euler_curves(curves, bone)) else None


def _spent_curves(rig: GameRig, curves: Curves, bone: str) -> list[FCurve]:
    """Those of a bone that the skeleton has lost, and Euler angles that have become a layer."""
    if bone not in rig.anatomy.skeleton.names:
        return list(filter(None, _bone_curves(curves, bone)))
    return list(filter(None, _euler_curves(curves, bone))) if _euler_order(rig, curves, bone) else []


def _changed_bones(action: Action, made: _Made, curves: Curves) -> list[str]:
    """The bones whose keys may differ from those made. One comparison serves all, since most never do."""
    count = len(made.basis)
    found = np.full((len(made.bones) * _WIDTH, 2 * count), np.nan, np.float32)
    for row, (path, index, _) in zip(found, all_channels(made.bones), strict=True):
        if (curve := curves.get((path, index))) and len(points := curve.keyframe_points) == count:
            points.foreach_get("co", row)
    start, end = action.frame_range
    is_timed = np.abs(found[:, ::2] - np.linspace(start, end, count)) <= SAME_PHASE * (end - start)
    is_same = (is_timed & (found[:, 1::2] == made.basis.reshape(count, -1).T)).reshape(len(made.bones), -1).all(1)
    eulers = {path for path, _ in curves if path.endswith("rotation_euler")}
    return [
        bone
        for bone, same in zip(made.bones, is_same, strict=True)
        if not same or bone in made.layers or (eulers and bone_path(bone, "rotation_euler") in eulers)
    ]


def _new_layer(rig: GameRig, action: Action, made: _Made, curves: Curves, bone: str) -> Layer | None:
    """What the animator has done to the bone's keys since they were last written."""
    start, end = action.frame_range
    known, written = layered(made.basis[:, made.bones.index(bone)], made.layers.get(bone, []), made.hip_height)
    own, order = _bone_curves(curves, bone), _euler_order(rig, curves, bone)
    keyed = ((keys_of(curve)[:, 0].astype(float) - start) / (end - start or 1) for curve in own if curve)
    phases = merged_phases(known, *keyed)
    frames = start + phases * (end - start)
    edited = _keyed_values(own, frames, rigid.IDENTITY)
    if order:
        angles = _keyed_values(_euler_curves(curves, bone), frames, np.zeros(3))
        edited[:, :4] = [Euler(row, order).to_quaternion() for row in angles]
    return layer_between(interpolated(phases, known, written), edited, phases, made.hip_height)


def _keyed_values(curves: list[FCurve | None], frames: Array, defaults: Array) -> Array:
    """`[frame, curve]` by the keys alone, since modifiers stay on the curves."""
    values = np.tile(defaults.astype(float), (len(frames), 1))
    for column, curve in enumerate(curves):
        if curve and len(curve.keyframe_points):
            with keys_only(curve):
                values[:, column] = [curve.evaluate(frame) for frame in frames.tolist()]
    return values


def _stretch_additions(curves: Curves, bones: tuple[str, ...], start: float, ratio: float) -> None:
    ours = {(path, index) for path, index, _ in all_channels(bones)}
    for channel, curve in curves.items():
        if channel not in ours:
            stretch_keys(curve, start, ratio)
        for modifier in added_modifiers(curve):
            stretch_modifier(modifier, ratio)
