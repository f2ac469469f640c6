"""Write a clip as a new action on the animator's controls, and measure how well that action plays."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Action

from ....runtime import rigid
from ....runtime.anatomy import FEET
from ....runtime.arrays import Array, length
from ....runtime.clip import Clip
from ...authoring.controls.goals import LEVER, Goals, poses_at
from ...authoring.controls.parts import ControlMap, bones_of_parts
from .. import compat
from ..clips.channels import scene_fps
from .evaluator import RigEvaluator
from .finding import is_offered, probe_chosen
from .keying import Track, fitted_track, key_switches, rotation_track, write_tracks
from .matching import match
from .probing import Control, Prober
from .record import note_written

_SUFFIX = "_controls"
# Short clips are solved between frames too. So are all clips on FK legs, whose feet swing on arcs between keys.
_FEWEST_POSES = 24
_MOST_IN_FRAME = 4
# The share of the tolerance that each control under a planted foot gets.
_PLANTED_SHARE = 0.2
_AT_REST = 1e-4
_WHOLE = 1e-4


@dataclass(frozen=True)
class Written:
    """An action on the animator's rig. Errors are the worst distances from the clip, in hip heights."""

    action: Action
    foot_error: float
    """Of a planted sole, on frames and between them."""
    trunk_error: float
    """Of a joint of the spine."""
    keys: int
    """How many keys the action's curves hold in all."""


def write_action(
    evaluator: RigEvaluator,
    chosen: ControlMap,
    clip: Clip,
    lift: float,
    tolerance: float,
    progress: Callable[[float], None],
) -> Written:
    """`lift` is how far capturing raises this rig's clips, in metres; `tolerance` is in hip heights."""
    source, anatomy = evaluator.source, evaluator.anatomy
    controls = probe_chosen(evaluator, chosen)
    has_ik = _has_ik_legs(evaluator, controls)
    controls += _extras(evaluator, controls, clip)
    times = _times(clip, has_ik)
    phases = times / times[-1]
    checked = np.sort(np.concatenate([phases, (phases[1:] + phases[:-1]) / 2]))
    goals = poses_at(anatomy, clip, checked)
    goals[:, 1:, 2, 3] -= lift
    bases = match(evaluator, controls, goals[::2], progress)

    # `[phase, foot]`. Without known contacts, any foot may be down.
    down = clip.planted(checked) if any(clip.contacts) else np.ones((len(checked), len(FEET)), bool)
    tracks = []
    for control, poses in zip(controls, bases.swapaxes(0, 1), strict=True):
        allowed = tolerance * np.where(_bears_weight(control.part, down[::2], has_ik), _PLANTED_SHARE, 1)
        tracks += _tracks(evaluator, control, times, poses, allowed, clip.loop)
    stem = clip.name.encode()[: compat.MAX_NAME_BYTES - len(_SUFFIX)].decode(errors="ignore")
    action = bpy.data.actions.new(stem + _SUFFIX)
    keyed = {track.path for track in tracks}
    tracks += [track for track in _resting_tracks(evaluator, times[[0, -1]]) if track.path not in keyed]
    write_tracks(source, action, tracks, clip.loop)
    key_switches(source, action, chosen.switches)
    action.use_fake_user = action.use_frame_range = True
    action.frame_start, action.frame_end, action.use_cyclic = 0, times[-1], clip.loop
    note_written(action, source, clip, anatomy.hip_height)

    keys = sum(len(curve.keyframe_points) for curve in compat.fcurves(action, source))
    return Written(action, *_errors(evaluator, action, checked * times[-1], goals, down), keys)


def _has_ik_legs(evaluator: RigEvaluator, controls: list[Control]) -> bool:
    movers = [control.bone for control in controls if control.part == "trunk" and control.shifts.all()]
    prober = Prober(evaluator)
    is_rigged = any(each.type == "IK" for bone in evaluator.bones for each in bone.constraints)
    return is_rigged and not any(prober.fk_legs(bone).any() for bone in movers)


def _extras(evaluator: RigEvaluator, controls: list[Control], clip: Clip) -> list[Control]:
    """Plain bones outside the parts, such as a jaw, that the clip moves. They are placed, not solved for."""
    anatomy = evaluator.anatomy
    mapped = {bone for bones in bones_of_parts(anatomy).values() for bone in bones}
    taken = {-1, *(control.bone for control in controls), *evaluator.drivers[list(mapped)]}
    is_moved = np.abs(clip.poses - anatomy.skeleton.rest).max((0, 2)) > _AT_REST
    extras = []
    for carrier, at in enumerate(evaluator.drivers.tolist()):
        bone = evaluator.bones[at]
        if at not in taken and is_offered(bone) and not bone.constraints:
            # A bone that hangs from another parent in the game rig has to be keyed even if it is still there.
            parent = evaluator.index[bone.parent.name] if bone.parent else -1
            if is_moved[carrier] or parent != evaluator.drivers[anatomy.skeleton.parents[carrier]]:
                shifts = np.full(3, not bone.bone.use_connect)
                extras.append(Control(at, "", np.ones(3, bool), shifts, carrier, 0, 2 * LEVER, False))
    return extras


def _times(clip: Clip, has_ik: bool) -> Array:
    """The scene frames to solve: whole ones, some between, and the clip's end wherever that falls."""
    end = clip.duration * scene_fps()
    end = round(end) if abs(end - round(end)) < _WHOLE * end else end
    in_frame = max(
        math.ceil(_FEWEST_POSES / end), round(clip.frames / end) if has_ik else 2 * math.ceil(clip.frames / end)
    )
    step = 1 / min(in_frame, _MOST_IN_FRAME)
    return np.append(np.arange(max(round(end / step), 1)) * step, end)


def _bears_weight(part: str, down: Array, has_ik: bool) -> Array:
    """`[pose]` whether an error in `part` would move a foot that is down, or is about to be."""
    near = down | np.roll(down, 1, axis=0) | np.roll(down, -1, axis=0)
    if part in FEET:
        return near[:, FEET.index(part)]
    return near.any(1) & (part == "root" or (part == "trunk" and not has_ik))


def _tracks(
    evaluator: RigEvaluator, control: Control, times: Array, bases: Array, allowed: Array, loop: bool
) -> list[Track]:
    bone, tracks = evaluator.bones[control.bone], []
    if control.shifts.any():
        tracks.append(fitted_track(bone, "location", times, bases[:, 4:], allowed * evaluator.hip_height, loop))
    if control.turns.any():
        tracks.append(rotation_track(bone, times, bases[:, :4], allowed / control.lever, loop))
    return tracks


def _resting_tracks(evaluator: RigEvaluator, ends: Array) -> list[Track]:
    """The clip was matched from the rest pose, so it must hold at rest the bones whose default is another."""
    rest, exact, tracks = np.tile(rigid.IDENTITY, (2, 1)), np.full(2, _AT_REST), []
    for bone in evaluator.posed_by_default:
        tracks += [fitted_track(bone, "location", ends, rest[:, 4:], exact, False)]
        tracks += [rotation_track(bone, ends, rest[:, :4], exact, False)]
    return tracks


def _errors(evaluator: RigEvaluator, action: Action, frames: Array, goals: Array, down: Array) -> tuple[float, float]:
    """The worst misses of a planted sole and of the trunk, as Blender plays `action`."""
    measure = Goals(evaluator.anatomy, evaluator.link.drivers)
    compat.assign_action(evaluator.source, action)
    poses = list(zip(map(evaluator.pose, frames.tolist()), goals, strict=True))
    soles = length(np.array([measure.sole_misses(pose, goal) for pose, goal in poses]))
    return float(soles[down].max(initial=0)), max(measure.joint_miss(pose, goal, "trunk") for pose, goal in poses)
