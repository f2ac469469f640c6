"""Rewriting a clip's action without losing the animator's edits to it.

The action stores its keys as written, the `Baseline`. Whatever differs from them at the next write becomes a layer (see
`authoring.variants.edits`). Modifiers, muting and curves of other channels stay as they are, stretched to the
new length.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from bpy.types import Action, FCurve
from mathutils import Euler

from ....runtime import rigid
from ....runtime.arrays import Array, length
from ....runtime.channels import Channel, bone_scales
from ....runtime.clip import Clip
from ...authoring.variants.edits import SAME_PHASE, Layer, interpolated, layer_between, layered, merged_phases
from .. import compat
from ..bulk import column
from ..game_rig import GameRig
from ..transaction.backups import keep_action
from ..transaction.readings import reading_of
from .actions import (
    BASELINE_PROPERTY,
    check_editable,
    clip_info,
    copy_clip,
    edited_markers,
    find_action,
    is_renamed,
    read_clip,
    stretch_of,
    write_clip,
)
from .baseline import WIDTH, Baseline, Provenance, Steps, baseline_of, provenance_of, store_baseline
from .channels import Curves, addresses, all_channels, bone_path, curves_of, from_basis, to_basis
from .fcurves import (
    added_modifiers,
    has_constant_keys,
    has_steps,
    held_frames,
    is_playing,
    keys_of,
    keys_only,
    set_keys,
    still_value,
    stretch_keys,
    stretch_modifier,
)
from .markers import MarkerEdits, show_markers

# Where a curve is more than its keys, its fingerprint holds its values at this many phases.
_PROBES = 61
# A quaternion that was written, or keyed from a pose, is this near to unit length.
_UNIT = 1e-4


def write_over(rig: GameRig, clip: Clip, provenance: Provenance, action: Action | None = None) -> Action:
    """As `write_clip`, but hand edits are kept at their phases, and a changed frame range in proportion."""
    rig.check_bones()
    action = action or find_action(rig, clip.name)
    baseline = baseline_of(action) if action else None
    if action is None or baseline is None:
        return _remember(rig, write_clip(rig, clip, action), _baseline(rig, clip), provenance)
    check_editable(action)
    names, curves = rig.anatomy.skeleton.names, curves_of(rig, action)
    layers = dict(baseline.layers)
    for bone in _changed_bones(action, baseline, curves):
        if (layer := _new_layer(rig, action, baseline, curves, bone)) is not None:
            layers[bone] = [*layers.get(bone, []), layer]
    layers = {bone: found for bone, found in layers.items() if bone in names}
    steps = {key: phases for key, phases in _edited_steps(action, baseline, curves).items() if key[0] in names}
    spent = [curve for bone in baseline.bones for curve in _spent_curves(rig, curves, bone)]
    spent += _unedited_curves(action, baseline, curves)
    (start, end), stretch = action.frame_range, stretch_of(action, len(baseline.basis) - 1)
    if spent:
        keep_action(action, rig.object)
        compat.remove_fcurves(action, rig.object, spent)
        curves = curves_of(rig, action)
    write_clip(rig, clip, action, keep_curves=True, stretch=stretch)
    new_end = action.frame_range[1]
    if (start, end) != (0, new_end) and end > start:
        _stretch_additions(curves, names, start, new_end / (end - start))
    return _remember(rig, action, replace(_baseline(rig, clip), layers=layers, steps=steps), provenance)


def note_as_made(rig: GameRig, action: Action, clip: Clip, provenance: Provenance) -> None:
    """Leave the keys as they are, and count all in which they differ from `clip` as hand edits."""
    keep_action(action)
    store_baseline(action, _baseline(rig, clip), provenance)


def read_as_made(rig: GameRig, action: Action) -> Clip:
    """The clip without its hand edits."""
    baseline = baseline_of(action)
    if baseline is None or baseline.bones != rig.anatomy.skeleton.names:
        return read_clip(rig, action)
    poses = from_basis(rig, baseline.basis, bone_scales(baseline.curves, len(baseline.bones)))
    return clip_info(action).with_poses(poses, curves=baseline.curves, holds=baseline.holds)


def clear_edits(rig: GameRig, action: Action) -> None:
    if provenance := provenance_of(action):
        clip = read_as_made(rig, action)
        check_editable(action)
        rig.check_bones()
        keep_action(action, rig.object)
        show_markers(action, clip_info(action), MarkerEdits())
        compat.clear_fcurves(action, rig.object)
        _remember(rig, write_clip(rig, clip, action), _baseline(rig, clip), provenance)


def split_off_edits(rig: GameRig, action: Action, name: str) -> Action:
    """A new clip called `name` that is `action` as it is now. `action` is left empty, to be written afresh."""
    kept = copy_clip(action, rig.record.key, rig.object.name, name)
    keep_action(action, rig.object)
    compat.clear_fcurves(action, rig.object)
    action.pop(BASELINE_PROPERTY, None)
    return kept


def rename_bones(rig: GameRig, action: Action, names: Mapping[str, str]) -> None:
    """Hand the curves and the edits of some bones to their new `names`."""
    keep_action(action, rig.object)
    for curve in compat.fcurves(action, rig.object):
        for old, new in names.items():
            if curve.data_path.startswith(prefix := bone_path(old, "")):
                curve.data_path = bone_path(new, curve.data_path.removeprefix(prefix))
                if curve.group and curve.group.name == old:
                    curve.group.name = new
    if (baseline := baseline_of(action)) and (provenance := provenance_of(action)):
        layers = {names.get(bone, bone): found for bone, found in baseline.layers.items()}
        steps = {(names.get(bone, bone), kind): phases for (bone, kind), phases in baseline.steps.items()}
        bones = tuple(names.get(bone, bone) for bone in baseline.bones)
        store_baseline(action, replace(baseline, bones=bones, layers=layers, steps=steps), provenance)


def has_edits(rig: GameRig, action: Action) -> bool:
    baseline = baseline_of(action)
    if baseline is None:
        return False
    curves, extras = curves_of(rig, action), sum(channel.width for channel in baseline.curves)
    return bool(
        baseline.layers
        or stretch_of(action, len(baseline.basis) - 1) != 1
        or len(curves) != WIDTH * len(baseline.bones) + extras
        or len(_unedited_curves(action, baseline, curves)) != extras
        or any(curve.mute or added_modifiers(curve) for curve in curves.values())
        or _changed_bones(action, baseline, curves)
        or _edited_steps(action, baseline, curves)
        or any(edited_markers(action))
    )


def is_touched(rig: GameRig, action: Action) -> bool:
    """Whether the animator has edited, renamed or duplicated the clip."""
    return is_renamed(action) or has_edits(rig, action)


def bones_keyed_by_hand(rig: GameRig, action: Action, clip: Clip) -> set[str]:
    """For an action with no baseline: the bones with keys that baking a clip like `clip` cannot have produced."""
    skeleton, curves, found = rig.anatomy.skeleton, curves_of(rig, action), set()
    least = _UNIT * rig.anatomy.hip_height
    stays = np.abs(clip.poses[..., 4:] - skeleton.rest[:, 4:]).max((0, 2)) < least
    for bone, is_fixed in zip(skeleton.names, stays, strict=True):
        own = [curve for curve in _bone_curves(curves, bone) if curve and is_playing(curve)]
        is_plain = len(own) == WIDTH and not any(added_modifiers(curve) or has_steps(curve) for curve in own)
        is_plain = is_plain and not (any(_euler_curves(curves, bone)) or (bone_path(bone, "scale"), 0) in curves)
        if is_plain and len({len(curve.keyframe_points) for curve in own}) == 1:
            keys = np.array([keys_of(curve)[:, 1] for curve in own]).T
            is_shifted = is_fixed and np.abs(keys[:, 4:]).max() > 10 * least
            if not is_shifted and np.abs(length(keys[:, :4]) - 1).max() < _UNIT:
                continue
        found.add(bone)
    return found


def fingerprint(rig: GameRig, action: Action) -> str:
    """Changes when the clip's motion or info does, but not with its name."""
    fields = vars(clip_info(action)) | {"name": None, "source": None}
    # Version 1 had no kind, and its stamps must still match.
    del fields["kind"]
    if any(edits := edited_markers(action)):
        fields["events"] = edits.applied(clip_info(action).events)
    heading = json.dumps([fields, *action.frame_range], sort_keys=True)
    return reading_of(action.session_uid, "fingerprint", heading, lambda: _digest(rig, action, heading))


def _digest(rig: GameRig, action: Action, heading: str) -> str:
    (start, end), digest = action.frame_range, hashlib.sha256(heading.encode())
    has_gaps: dict[bytes, bool] = {}
    for (path, index), curve in sorted(curves_of(rig, action).items()):
        keys = keys_of(curve)
        if (times := keys[:, 0].tobytes()) not in has_gaps:
            has_gaps[times] = len(keys) <= round((end - start) * _keys_per_frame(keys))
        digest.update(f"{path}{index}{curve.mute or bool(curve.group and curve.group.mute)}".encode() + keys.tobytes())
        is_shaped = len(keys) == 2 and end - start > 1 and curve.keyframe_points[0].interpolation != "LINEAR"
        if has_gaps[times] or is_shaped or added_modifiers(curve):
            values = [curve.evaluate(frame) for frame in np.linspace(start, end, _PROBES)]
            digest.update((np.round(values, 4) + 0.0).tobytes())
        elif has_constant_keys(curve):
            digest.update(column(curve.keyframe_points, "interpolation", 1, np.int32).tobytes())
    return digest.hexdigest()


def _keys_per_frame(keys: Array) -> float:
    """The highest key density of a curve. With fewer keys than this gives, it has gaps that its handles shape."""
    return 1 / max(float((keys[1:, 0] - keys[:-1, 0]).min()), SAME_PHASE) if len(keys) > 1 else 0.0


def _baseline(rig: GameRig, clip: Clip) -> Baseline:
    basis = to_basis(rig, clip)
    return Baseline(rig.anatomy.skeleton.names, rig.anatomy.hip_height, basis, clip.curves, clip.holds, {}, {})


def _remember(rig: GameRig, action: Action, baseline: Baseline, provenance: Provenance) -> Action:
    """Key the layers and steps on top of the clip that has just been written, and store it all."""
    edited = {*baseline.layers, *(bone for bone, _ in baseline.steps)}
    curves = curves_of(rig, action) if edited else {}
    for bone in edited:
        phases, keys = layered(
            baseline.basis[:, baseline.bones.index(bone)], baseline.layers.get(bone, []), baseline.hip_height
        )
        for channel, values in zip(_pose_channels(baseline, bone), (keys[:, :4], keys[:, 4:]), strict=True):
            held = _held(baseline.steps.get((bone, channel.kind), _baseline_steps(baseline, channel)), phases)
            for address, numbers in zip(addresses(baseline.bones, channel), values.T, strict=True):
                set_keys(curves[address], phases * action.frame_range[1], numbers, held)
    store_baseline(action, baseline, provenance)
    return action


def _pose_channels(baseline: Baseline, bone: str) -> tuple[Channel, Channel]:
    return Channel("rotation", baseline.bones.index(bone)), Channel("location", baseline.bones.index(bone))


def _baseline_steps(baseline: Baseline, channel: Channel) -> Array:
    return (np.flatnonzero(baseline.holds.get(channel, ())) + 1) / (len(baseline.basis) - 1)


def _held(steps: Array, phases: Array) -> Array:
    """`[key - 1]` for keys at `phases`: whether one of `steps` comes by the next key."""
    return np.diff(np.searchsorted(steps, phases + SAME_PHASE)) > 0


def _edited_steps(action: Action, baseline: Baseline, curves: Curves) -> Steps:
    """The steps of each rotation and location whose held frames differ from the baseline's."""
    stepped = {address: curve for address, curve in curves.items() if has_steps(curve)}
    if not (stepped or baseline.holds):
        return {}
    start, end = action.frame_range
    phases = np.linspace(0, 1, len(baseline.basis))
    found: Steps = {}
    for bone in baseline.bones:
        for channel in _pose_channels(baseline, bone):
            held = np.zeros(len(phases) - 1, bool)
            for curve in filter(None, map(stepped.get, addresses(baseline.bones, channel))):
                with keys_only(curve):
                    own = held_frames(curve, start + phases * (end - start))
                held |= False if own is None else own
            earlier = baseline.steps.get((bone, channel.kind))
            if earlier is not None and (held == _held(earlier, phases)).all():
                found[bone, channel.kind] = earlier
            elif (held != baseline.holds.get(channel, False)).any():
                found[bone, channel.kind] = phases[1:][held]
    return found


def _unedited_curves(action: Action, baseline: Baseline, curves: Curves) -> list[FCurve]:
    """The scale and shape key curves that match the baseline. A changed one is kept whole, not as a layer."""
    frames, found = np.linspace(action.frame_range[0], action.frame_range[1], len(baseline.basis)), []
    for channel, values in baseline.curves.items():
        for address, numbers in zip(addresses(baseline.bones, channel), values.T, strict=True):
            curve = curves.get(address)
            if curve and not (curve.mute or added_modifiers(curve)) and len(keys := keys_of(curve)) == len(frames):
                held = held_frames(curve, frames)
                is_held_alike = np.all((False if held is None else held) == baseline.holds.get(channel, False))
                found += [curve] * bool(is_held_alike and np.allclose(keys, np.column_stack([frames, numbers])))
    return found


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
    """The curves to remove: those of a bone that the skeleton has lost, and Euler angles that became a layer."""
    if bone not in rig.anatomy.skeleton.names:
        return list(filter(None, _bone_curves(curves, bone)))
    return list(filter(None, _euler_curves(curves, bone))) if _euler_order(rig, curves, bone) else []


def _changed_bones(action: Action, baseline: Baseline, curves: Curves) -> list[str]:
    """The bones whose keys may differ from the baseline. All are compared at once, since most never differ."""
    count = len(baseline.basis)
    start, end = action.frame_range
    frames, slack = np.linspace(start, end, count), SAME_PHASE * (end - start)
    found = np.full((len(baseline.bones) * WIDTH, 2 * count), np.nan, np.float32)
    for row, (path, index, _) in zip(found, all_channels(baseline.bones), strict=True):
        if (curve := curves.get((path, index))) is None:
            continue
        if len(points := curve.keyframe_points) == count:
            points.foreach_get("co", row)
        elif (value := still_value(curve)) is not None:
            row[::2], row[1::2] = frames, value
    is_timed = np.abs(found[:, ::2] - frames) <= slack
    is_same = (
        (is_timed & (found[:, 1::2] == baseline.basis.reshape(count, -1).T)).reshape(len(baseline.bones), -1).all(1)
    )
    eulers = {path for path, _ in curves if path.endswith("rotation_euler")}
    return [
        bone
        for bone, same in zip(baseline.bones, is_same, strict=True)
        if not same or bone in baseline.layers or (eulers and bone_path(bone, "rotation_euler") in eulers)
    ]


def _new_layer(rig: GameRig, action: Action, baseline: Baseline, curves: Curves, bone: str) -> Layer | None:
    """What the animator has done to the bone's keys since they were last written."""
    start, end = action.frame_range
    known, written = layered(
        baseline.basis[:, baseline.bones.index(bone)], baseline.layers.get(bone, []), baseline.hip_height
    )
    own, order = _bone_curves(curves, bone), _euler_order(rig, curves, bone)
    keyed = ((keys_of(curve)[:, 0].astype(float) - start) / (end - start or 1) for curve in own if curve)
    # A frame range that was extended past the keys has frames that no key stands on.
    every_frame = np.linspace(0, 1, round((len(baseline.basis) - 1) * stretch_of(action, len(baseline.basis) - 1)) + 1)
    phases = merged_phases(known, every_frame, *keyed)
    frames = start + phases * (end - start)
    edited = _keyed_values(own, frames, rigid.IDENTITY)
    if order:
        angles = _keyed_values(_euler_curves(curves, bone), frames, np.zeros(3))
        edited[:, :4] = [Euler(row, order).to_quaternion() for row in angles]
    return layer_between(interpolated(phases, known, written), edited, phases, baseline.hip_height)


def _keyed_values(curves: list[FCurve | None], frames: Array, defaults: Array) -> Array:
    """`[frame, curve]` by the keys alone, since modifiers stay on the curves."""
    values = np.tile(defaults.astype(float), (len(frames), 1))
    for at, curve in enumerate(curves):
        if curve and len(curve.keyframe_points):
            with keys_only(curve):
                values[:, at] = [curve.evaluate(frame) for frame in frames.tolist()]
    return values


def _stretch_additions(curves: Curves, bones: tuple[str, ...], start: float, ratio: float) -> None:
    ours = {(path, index) for path, index, _ in all_channels(bones)}
    for channel, curve in curves.items():
        if channel not in ours:
            stretch_keys(curve, start, ratio)
        for modifier in added_modifiers(curve):
            stretch_modifier(modifier, ratio)
