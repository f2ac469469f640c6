"""Clips as ordinary actions of a game rig, with their meaning kept beside the keys."""

import json
import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

import bpy
import numpy as np
from bpy.types import Action

from ...runtime.clip import MOST_FRAMES, Clip
from ...runtime.errors import MALFORMED, FootfallError
from . import compat
from .backups import assign, discard, is_set_aside, keep_action
from .channels import read_keys, scene_fps, set_cyclic, write_keys
from .curves import stretch_keys
from .markers import MarkerEdits, marker_edits, show_markers
from .meanings import FIELDS, check_meaning
from .rig_record import SOURCE_PROPERTY, GameRig
from .shape_curves import set_shapes
from .stored import CLIP_PROPERTY, reading, size, typed, versioned

MADE_PROPERTY = "footfall_made"
"""The keys as they were made, and what from; see `made`."""
VERSION = 2

_SEPARATOR = "|"
_LABEL_BYTES = 24
_RIG_KEY = re.compile(r'"rig":\s*"(\w+)"')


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
    stored = {"version": VERSION, "rig": rig.record.key, "step": step, "meaning": clip.meaning()}
    _encoded(stored)

    edits = MarkerEdits()
    if action is None:
        action = bpy.data.actions.new(_action_name(rig.object.name, clip.name))
    else:
        keep_action(action, rig.object)
        stored["renamed"] = is_renamed(action)
        if before := _parsed(action.get(CLIP_PROPERTY)).get("meaning"):
            edits = edited_markers(action)
            if keep_curves and before["loop"] != clip.loop:
                set_cyclic(rig, action, clip.loop)
        if CLIP_PROPERTY not in action or clip_name(action) != clip.name:
            action.name = _action_name(rig.object.name, clip.name)
    for bone in rig.object.pose.bones:
        if bone.rotation_mode != "QUATERNION" and bone.name in names:
            assign(bone, "rotation_mode", "QUATERNION")
    frames = np.arange(clip.frames + 1) * step * stretch
    write_keys(rig, action, clip, frames, keep_curves)
    action.pop(MADE_PROPERTY, None)
    action.use_fake_user = action.use_frame_range = True
    action.frame_start, action.frame_end = 0, frames[-1]
    _store(action, stored, edits)
    return action


def stretch_of(action: Action, frames: int) -> float:
    """By how much the animator has lengthened the frame range of a clip that was written with `frames`."""
    start, end = action.frame_range
    stretch = float((end - start) / (frames * _stored(action)["step"]))
    return stretch if stretch and abs(stretch - 1) > 1e-4 else 1.0


def start_at(rig: GameRig, action: Action, frame: float) -> None:
    """Move a clip that has just been written, with its markers, to start at `frame`."""
    for curve in compat.fcurves(action, rig.object):
        stretch_keys(curve, -frame, 1)
    action.frame_end, action.frame_start = frame + action.frame_range[1], frame
    show_markers(action, clip_meaning(action), MarkerEdits())


def read_clip(rig: GameRig, action: Action) -> Clip:
    """The clip that `action` now plays over its frame range, edits included, with the IK targets on the feet.

    Its duration is counted at the scene rate that it was written at.
    """
    if CLIP_PROPERTY in action:
        stored, meaning = _stored(action), clip_meaning(action)
        step, fps = stored["step"], stored["meaning"]["fps"]
    else:
        meaning, step, fps = {"name": clip_name(action), "loop": action.use_cyclic}, 1, scene_fps()
    start, end = action.frame_range
    steps = (end - start) / step or 1
    if steps > MOST_FRAMES:
        raise FootfallError(
            f"Clip '{clip_name(action)}' is {steps:,.0f} frames long, and the limit is {MOST_FRAMES:,}. "
            "Shorten its action's frame range."
        )
    count = max(round(steps), 1)
    meaning["fps"] = fps if abs(count - steps) < 1e-5 * count else fps * count / steps
    events = meaning.get("events", ())
    if any(edits := marker_edits(action, events)):
        meaning["events"] = edits.applied(events)
    poses, curves, holds = read_keys(rig, action, np.linspace(start, end, count + 1))
    return Clip.from_meaning(meaning, rig.anatomy.with_targets(poses), curves=curves, holds=holds)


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
    return marker_edits(action, _stored(action)["meaning"]["events"])


def is_renamed(action: Action) -> bool:
    """Whether the animator gave the clip its name, by renaming or duplicating the action."""
    stored = _parsed(action.get(CLIP_PROPERTY))
    return bool(stored.get("renamed") or stored.get("action", action.name) != action.name)


def clip_meaning(action: Action) -> dict[str, Any]:
    """`Clip.meaning()` as JSON gives it back, under the present names. No keys are read."""
    meaning = dict(_stored(action)["meaning"], name=clip_name(action))
    meaning["recipe"] = json.loads(json.dumps(meaning["recipe"]))
    source = action.get(SOURCE_PROPERTY)
    if is_action(source):
        meaning["source"] = clip_name(source)
    return meaning


def set_meaning(action: Action, **changes: Any) -> None:
    """Change fields of the clip's meaning, leaving its keys alone. A new `name` renames the action."""
    if unknown := changes.keys() - FIELDS:
        raise TypeError(f"A clip has no {', '.join(sorted(unknown))}")
    check_editable(action)
    stored: dict[str, Any] = _stored(action) | {
        "meaning": clip_meaning(action) | changes,
        "renamed": is_renamed(action),
    }
    _encoded(stored)
    keep_action(action)
    name = stored["meaning"]["name"]
    if name != clip_name(action):
        if _find(stored["rig"], name):
            raise FootfallError(f"There is already a clip called '{name}'. Choose another name.")
        action.name = _action_name(action.name.partition(_SEPARATOR)[0], name)
    _store(action, stored, edited_markers(action))


def clip_name(action: Action) -> str:
    """What the clip is called: the end of the action's name."""
    stored = _parsed(action.get(CLIP_PROPERTY))
    # Blender may have cut or numbered the name it was given.
    if stored.get("action") == action.name:
        return str(stored["meaning"]["name"])
    return str(action.name.rpartition(_SEPARATOR)[2] or action.name)


def clip_actions(rig: GameRig) -> list[Action]:
    """The rig's clips, in the order of their actions' names."""
    return clips_with_key(rig.record.key)


def captured_names(rig: GameRig) -> set[str]:
    """The names of the animator's actions that the rig has clips of. A damaged record is passed over."""
    with suppress(FootfallError):
        recipes = (_parsed(a[CLIP_PROPERTY]).get("meaning", {}).get("recipe", {}) for a in clip_actions(rig))
        return {recipe["action"] for recipe in recipes if recipe.get("kind") == "captured"}
    return set()


def find_action(rig: GameRig, clip_name: str) -> Action | None:
    return _find(rig.record.key, clip_name)


def remove_clip(action: Action) -> None:
    """Delete a clip. Those that came from it keep its last name as their source."""
    check_editable(action)
    for other in bpy.data.actions:
        if other.get(SOURCE_PROPERTY) == action and other.is_editable:
            set_meaning(other)
            other.pop(SOURCE_PROPERTY, None)
    discard([action])


def copy_clip(action: Action, key: str, label: str, name: str | None = None) -> Action:
    """The same clip for the rigs with `key`, one of which is called `label`; or, with a new `name`, for any."""
    meaning = clip_meaning(action) | {"name": name or clip_name(action)}
    stored, copy = _stored(action) | {"rig": key, "meaning": meaning}, action.copy()
    copy.name, copy.use_fake_user = _action_name(label, meaning["name"]), True
    copy[CLIP_PROPERTY] = _encoded(stored | {"action": copy.name})
    return copy


def is_action(pointer: Any) -> bool:
    """Whether a stored pointer leads to an action that has not been deleted."""
    return isinstance(pointer, Action) and not is_set_aside(pointer)


def clips_with_key(key: str) -> list[Action]:
    return [action for action in bpy.data.actions if _parsed(action.get(CLIP_PROPERTY)).get("rig") == key]


def _find(key: str, name: str) -> Action | None:
    return next((action for action in clips_with_key(key) if clip_name(action) == name), None)


def _action_name(label: str, name: str) -> str:
    label = label.replace(_SEPARATOR, "_").encode()[:_LABEL_BYTES].decode(errors="ignore")
    return f"{label}{_SEPARATOR}{name}".encode()[: compat.MAX_NAME_BYTES].decode(errors="ignore")


def check_editable(action: Action) -> None:
    if action.library:
        raise FootfallError(f"Action '{action.name}' is linked from another file. Make it local first.")


@lru_cache(maxsize=1024)
def _decoded(text: str) -> dict[str, Any]:
    with suppress(*MALFORMED):
        return _checked(text)
    # One that cannot be read is still the rig's, so that it is reported and not passed over.
    key = _RIG_KEY.search(text)
    return {"rig": key[1]} if key else {}


def _checked(text: str) -> dict[str, Any]:
    stored = versioned(text, VERSION)
    typed(stored["rig"], str)
    size(stored["step"])
    if stored["version"] == 1:
        stored["version"], stored["meaning"] = VERSION, stored["meaning"] | {"kind": None}
    check_meaning(stored["meaning"])
    return stored


def _parsed(value: Any) -> dict[str, Any]:
    """What a custom property holds; without a meaning unless it is sound. Shared, so never to be changed."""
    return _decoded(value) if isinstance(value, str) else {}


def _stored(action: Action) -> dict[str, Any]:
    text = action.get(CLIP_PROPERTY)
    if text is None:
        raise FootfallError(f"Action '{action.name}' is not a clip of a game rig. Choose one that Footfall made.")
    if "meaning" in (stored := _parsed(text)):
        return stored
    with reading(f"Clip '{action.name}'", f"Delete its custom property '{CLIP_PROPERTY}', or the action."):
        return _checked(text)


def _encoded(stored: dict[str, Any]) -> str:
    return json.dumps(stored, default=_plain)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"A clip's meaning cannot hold a {type(value).__name__}")


def _store(action: Action, stored: dict[str, Any], edits: MarkerEdits) -> None:
    """Save the meaning, and mirror it in the action's own settings."""
    action[CLIP_PROPERTY] = _encoded(stored | {"action": action.name})
    meaning = stored["meaning"]
    action.use_cyclic = bool(meaning["loop"])
    # A pointer follows the source through a change of name.
    source = _find(stored["rig"], meaning["source"]) if meaning["source"] else None
    if source is not None and source != action:
        action[SOURCE_PROPERTY] = source
    else:
        action.pop(SOURCE_PROPERTY, None)

    show_markers(action, meaning, edits)
