"""Clips as ordinary actions of a game rig, with their `ClipInfo` stored beside the keys."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import bpy
import numpy as np
from bpy.types import Action

from ....runtime.clip import MOST_FRAMES, Clip
from ....runtime.errors import FootfallError
from .. import compat
from ..game_rig import SOURCE_PROPERTY, GameRig
from ..storage.properties import CLIP_PROPERTY, Property, Size
from ..transaction.backups import assign, discard, is_set_aside, keep_action
from ..transaction.readings import readings
from .channels import blank_action, read_keys, scene_fps, set_cyclic, write_keys
from .fcurves import stretch_keys
from .info import ClipInfo
from .markers import MarkerEdits, marker_edits, show_markers
from .shape_curves import set_shapes

BASELINE_PROPERTY = "footfall_made"
"""Holds the clip's `Baseline` and `Provenance`; see `baseline`."""

_SEPARATOR = "|"
_LABEL_BYTES = 24
_RIG_KEY = re.compile(r'"rig":\s*"(\w+)"')


@dataclass(frozen=True)
class _Stored:
    rig: str
    """The key of its game rig."""
    step: Size
    """The scene's frames to one of the clip's."""
    meaning: ClipInfo
    action: str | None = None
    """The action's name when this was written."""
    renamed: bool = False


_CLIP = Property(CLIP_PROPERTY, _Stored, "Clip '{}'", f"Delete its custom property '{CLIP_PROPERTY}', or the action.")


def write_clip(
    rig: GameRig, clip: Clip, action: Action | None = None, *, keep_curves: bool = False, stretch: float = 1.0
) -> Action:
    """Key `clip` from frame 0, at the scene's rate, into `action`, the rig's clip of that name, or a new one.

    Hand edits are lost, but for those to markers. `edits.write_over` keeps them, with the help of `keep_curves` and
    of `stretch`, which spreads the keys.
    """
    rig.check_bones()
    names = rig.anatomy.skeleton.names
    if clip.poses.shape[1] != len(names):
        raise FootfallError(f"Clip '{clip.name}' was made for another skeleton than '{rig.object.name}'. Remake it.")
    if not np.isfinite(clip.poses).all():
        raise FootfallError(f"Clip '{clip.name}' has a pose that is not finite. Check the keys that it comes from.")
    namesake = find_action(rig, clip.name)
    action = action or namesake
    if action is not None:
        check_editable(action)
    if namesake not in {None, action} and clip_name(action) != clip.name:
        raise FootfallError(f"'{rig.object.name}' already has a clip called '{clip.name}'. Choose another name.")
    step = scene_fps() / clip.fps
    # A rate that is the scene's but for rounding should give whole frames.
    step = round(step) if abs(step - round(step)) < 1e-5 * step else step
    stored = _Stored(rig.record.key, step, ClipInfo.of(clip), renamed=action is not None and is_renamed(action))
    _CLIP.text(stored)

    edits = MarkerEdits()
    if action is None:
        action = blank_action(rig, clip.loop)
        action.name = _action_name(rig.object.name, clip.name)
    else:
        keep_action(action, rig.object)
        if before := _CLIP.read_if_sound(action):
            edits = edited_markers(action)
            if keep_curves and before.meaning.loop != clip.loop:
                set_cyclic(rig, action, clip.loop)
        if CLIP_PROPERTY not in action or clip_name(action) != clip.name:
            action.name = _action_name(rig.object.name, clip.name)
    for bone in rig.object.pose.bones:
        if bone.rotation_mode != "QUATERNION" and bone.name in names:
            assign(bone, "rotation_mode", "QUATERNION")
    frames = np.arange(clip.frames + 1) * step * stretch
    write_keys(rig, action, clip, frames, keep_curves)
    action.pop(BASELINE_PROPERTY, None)
    action.use_fake_user = action.use_frame_range = True
    action.frame_start, action.frame_end = 0, frames[-1]
    _store(action, stored, edits)
    return action


def stretch_of(action: Action, frames: int) -> float:
    """By how much the animator has lengthened the frame range of a clip that was written with `frames`."""
    start, end = action.frame_range
    stretch = float((end - start) / (frames * _stored(action).step))
    return stretch if stretch and abs(stretch - 1) > 1e-4 else 1.0


def start_at(rig: GameRig, action: Action, frame: float) -> None:
    """Move a clip that has just been written, with its markers, to start at `frame`."""
    readings().pop(action.session_uid, None)
    for curve in compat.fcurves(action, rig.object):
        stretch_keys(curve, -frame, 1)
    action.frame_end, action.frame_start = frame + action.frame_range[1], frame
    show_markers(action, clip_info(action), MarkerEdits())


def read_clip(rig: GameRig, action: Action) -> Clip:
    """The clip that `action` now plays over its frame range, edits included, with the IK targets on the feet.

    Its duration is counted at the scene rate that it was written at.
    """
    if CLIP_PROPERTY in action:
        info, step = clip_info(action), _stored(action).step
    else:
        blank = Clip(clip_name(action), np.stack([rig.anatomy.skeleton.rest] * 2), scene_fps(), action.use_cyclic)
        info, step = replace(ClipInfo.of(blank), kind=None), 1
    start, end = action.frame_range
    steps = (end - start) / step or 1
    if steps > MOST_FRAMES:
        raise FootfallError(
            f"Clip '{clip_name(action)}' is {steps:,.0f} frames long, and the limit is {MOST_FRAMES:,}. "
            "Shorten its action's frame range."
        )
    count = max(round(steps), 1)
    if abs(count - steps) >= 1e-5 * count:
        info = replace(info, fps=info.fps * count / steps)
    if any(edits := marker_edits(action, info.events)):
        info = replace(info, events=edits.applied(info.events))
    poses, curves, holds = read_keys(rig, action, np.linspace(start, end, count + 1))
    return info.with_poses(rig.anatomy.with_targets(poses), curves=curves, holds=holds)


def play_clip(rig: GameRig, action: Action | None) -> None:
    """Assign a clip to the rig, with no scale or shape key left over from the one before."""
    animation = rig.object.animation_data
    if animation and animation.action not in (None, action):
        for curve in compat.fcurves(animation.action, rig.object):
            if curve.data_path.endswith(".scale") and curve.data_path.startswith("pose.bones"):
                with suppress(ValueError):
                    rig.object.path_resolve(curve.data_path)[curve.array_index] = 1
        if rig.anatomy.shapes:
            set_shapes(rig.object, rig.anatomy.shapes)
    compat.assign_action(rig.object, action)


def edited_markers(action: Action) -> MarkerEdits:
    return marker_edits(action, _stored(action).meaning.events)


def is_renamed(action: Action) -> bool:
    """Whether the animator gave the clip its name, by renaming or duplicating the action."""
    stored = _CLIP.read_if_sound(action)
    return stored is not None and (stored.renamed or stored.action not in (None, action.name))


def clip_info(action: Action) -> ClipInfo:
    """The clip's info, with the current names of the clip and its source. No keys are read.

    It is cached, so its recipe must not be changed.
    """
    stored, source = _stored(action), action.get(SOURCE_PROPERTY)
    info = stored.meaning
    name = info.name if stored.action == action.name else clip_name(action)
    source = clip_name(source) if is_action(source) else info.source
    return info if (name, source) == (info.name, info.source) else replace(info, name=name, source=source)


def recipe_kind(action: Action) -> str | None:
    return _stored(action).meaning.recipe_kind


def clip_infos(rig: GameRig) -> list[ClipInfo]:
    return [clip_info(action) for action in clip_actions(rig)]


def set_info(action: Action, **changes: Any) -> None:
    """Change fields of the clip's info, leaving its keys alone. A new `name` renames the action."""
    check_editable(action)
    stored = replace(_stored(action), meaning=replace(clip_info(action), **changes), renamed=is_renamed(action))
    _CLIP.text(stored)
    keep_action(action)
    if (name := stored.meaning.name) != clip_name(action):
        if _find(stored.rig, name):
            raise FootfallError(f"There is already a clip called '{name}'. Choose another name.")
        action.name = _action_name(action.name.partition(_SEPARATOR)[0], name)
    _store(action, stored, edited_markers(action))


def clip_name(action: Action) -> str:
    """What the clip is called: the end of the action's name."""
    # Blender may have cut or numbered the name it was given.
    if (stored := _CLIP.read_if_sound(action)) and stored.action == action.name:
        return stored.meaning.name
    return str(action.name.rpartition(_SEPARATOR)[2] or action.name)


def clip_actions(rig: GameRig) -> list[Action]:
    """The rig's clips, in the order of their actions' names."""
    return clips_with_key(rig.record.key)


def actions_but_takes(rig: GameRig) -> list[Action]:
    """A take is a recording on its own ground, so it is not played by a graph, checked or retargeted."""
    return [action for action in clip_actions(rig) if recipe_kind(action) != "take"]


def captured_names(rig: GameRig) -> set[str]:
    """The names of the animator's actions that the rig has clips of. A damaged record is passed over."""
    with suppress(FootfallError):
        infos = (stored.meaning for action in clip_actions(rig) if (stored := _CLIP.read_if_sound(action)))
        return {info.recipe["action"] for info in infos if info.recipe_kind == "captured"}
    return set()


def find_action(rig: GameRig, clip_name: str) -> Action | None:
    return _find(rig.record.key, clip_name)


def remove_clip(action: Action) -> None:
    """Delete a clip. Those that came from it keep its last name as their source."""
    check_editable(action)
    for other in bpy.data.actions:
        if other.get(SOURCE_PROPERTY) == action and other.is_editable:
            set_info(other)
            other.pop(SOURCE_PROPERTY, None)
    discard([action])


def copy_clip(action: Action, key: str, label: str, name: str | None = None) -> Action:
    """A copy of the clip for the rigs with `key`. `label` starts the action's name, and `name` renames the clip."""
    info, copy = replace(clip_info(action), name=name or clip_name(action)), action.copy()
    copy.name, copy.use_fake_user = _action_name(label, info.name), True
    _CLIP.write(copy, replace(_stored(action), rig=key, meaning=info, action=copy.name))
    return copy


def is_action(pointer: Any) -> bool:
    """Whether a stored pointer leads to an action that has not been deleted."""
    return isinstance(pointer, Action) and not is_set_aside(pointer)


def clips_with_key(key: str) -> list[Action]:
    return [a for a in bpy.data.actions if isinstance(text := a.get(CLIP_PROPERTY), str) and _rig_key(text) == key]


def _find(key: str, name: str) -> Action | None:
    return next((action for action in clips_with_key(key) if clip_name(action) == name), None)


def _action_name(label: str, name: str) -> str:
    label = label.replace(_SEPARATOR, "_").encode()[:_LABEL_BYTES].decode(errors="ignore")
    return f"{label}{_SEPARATOR}{name}".encode()[: compat.MAX_NAME_BYTES].decode(errors="ignore")


def check_editable(action: Action) -> None:
    if action.library:
        raise FootfallError(f"Action '{action.name}' is linked from another file. Make it local first.")


@lru_cache(maxsize=1024)
def _rig_key(text: str) -> str | None:
    """The rig's key, found by pattern so that a clip with a damaged record is reported and not skipped."""
    return key[1] if (key := _RIG_KEY.search(text)) else None


def _stored(action: Action) -> _Stored:
    if (stored := _CLIP.read_if_sound(action) or _CLIP.read(action)) is None:
        raise FootfallError(f"Action '{action.name}' is not a clip of a game rig. Choose one that Footfall made.")
    return stored


def _store(action: Action, stored: _Stored, edits: MarkerEdits) -> None:
    """Save the record, and mirror it in the action's own settings."""
    _CLIP.write(action, replace(stored, action=action.name))
    info = stored.meaning
    action.use_cyclic = bool(info.loop)
    # A pointer follows the source through a change of name.
    source = _find(stored.rig, info.source) if info.source else None
    if source is not None and source != action:
        action[SOURCE_PROPERTY] = source
    else:
        action.pop(SOURCE_PROPERTY, None)
    show_markers(action, info, edits)
