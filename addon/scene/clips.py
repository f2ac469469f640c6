"""Clips as ordinary actions of a game rig, with their meaning kept beside the keys."""

import json
from dataclasses import fields
from functools import lru_cache
from typing import Any

import bpy
import numpy as np
from bpy.types import Action

from ...runtime.anatomy import FEET
from ...runtime.clip import MOST_FRAMES, Clip
from ...runtime.errors import MALFORMED, FootfallError
from ...runtime.plain import is_number
from . import compat
from .backups import assign, discard, is_set_aside, keep_action
from .channels import read_keys, scene_fps, write_keys
from .rig_record import SOURCE_PROPERTY, GameRig

CLIP_PROPERTY = "footfall_clip"
MADE_PROPERTY = "footfall_made"
"""The keys as they were made, and what from; see `edits`."""
VERSION = 1

_SEPARATOR = "|"
_LABEL_BYTES = 24
_LARGEST = 1e6
# From 1. A contact may run into a second lap.
_FARTHEST_PHASE = 2.0
_MEANING = {item.name for item in fields(Clip)} - {"poses"}


def write_clip(rig: GameRig, clip: Clip, action: Action | None = None, *, keep_curves: bool = False) -> Action:
    """Key `clip` from frame 0, at the scene's rate, into `action`, the rig's clip of that name, or a new one.

    Hand edits are lost. `edits.write_over` keeps them, with the help of `keep_curves`.
    """
    rig.check_bones()
    names = rig.anatomy.skeleton.names
    if clip.poses.shape[1] != len(names):
        raise FootfallError(f"Clip '{clip.name}' was made for another skeleton than '{rig.object.name}'. Remake it.")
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

    if action is None:
        action = bpy.data.actions.new(_action_name(rig.object.name, clip.name))
    else:
        keep_action(action, rig.object)
        if CLIP_PROPERTY not in action or clip_name(action) != clip.name:
            action.name = _action_name(rig.object.name, clip.name)
    for bone in rig.object.pose.bones:
        if bone.rotation_mode != "QUATERNION" and bone.name in names:
            assign(bone, "rotation_mode", "QUATERNION")
    frames = np.arange(clip.frames + 1) * step
    write_keys(rig, action, clip.poses, frames, clip.loop, keep_curves)
    action.pop(MADE_PROPERTY, None)
    action.use_fake_user = action.use_frame_range = True
    action.frame_start, action.frame_end = 0, frames[-1]
    _store(action, stored)
    return action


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
    poses = read_keys(rig, action, np.linspace(start, end, count + 1))
    return Clip.from_meaning(meaning, rig.anatomy.with_targets(poses))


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
    if unknown := changes.keys() - _MEANING:
        raise TypeError(f"A clip has no {', '.join(sorted(unknown))}")
    check_editable(action)
    stored: dict[str, Any] = _stored(action) | {"meaning": clip_meaning(action) | changes}
    _encoded(stored)
    keep_action(action)
    name = stored["meaning"]["name"]
    if name != clip_name(action):
        if _find(stored["rig"], name):
            raise FootfallError(f"There is already a clip called '{name}'. Choose another name.")
        action.name = _action_name(action.name.partition(_SEPARATOR)[0], name)
    _store(action, stored)


def clip_name(action: Action) -> str:
    """What the clip is called: the end of the action's name."""
    stored = _parsed(action.get(CLIP_PROPERTY))
    # Blender may have cut or numbered the name it was given.
    if stored and stored.get("action") == action.name:
        return str(stored["meaning"]["name"])
    return str(action.name.rpartition(_SEPARATOR)[2] or action.name)


def clip_actions(rig: GameRig) -> list[Action]:
    """The rig's clips, in the order of their actions' names."""
    return _owned(rig.record.key)


def find_action(rig: GameRig, clip_name: str) -> Action | None:
    return _find(rig.record.key, clip_name)


def remove_clip(action: Action) -> None:
    """Delete a clip. Those that came from it keep its last name as their source."""
    check_editable(action)
    for other in bpy.data.actions:
        if other.get(SOURCE_PROPERTY) == action and other.is_editable:
            keep_action(other)
            _store(other, dict(_stored(other), meaning=clip_meaning(other)))
            other.pop(SOURCE_PROPERTY, None)
    discard([action])


def is_action(pointer: Any) -> bool:
    """Whether a stored pointer leads to an action that has not been deleted."""
    return isinstance(pointer, Action) and not is_set_aside(pointer)


def _owned(key: str) -> list[Action]:
    return [action for action in bpy.data.actions if _parsed(action.get(CLIP_PROPERTY)).get("rig") == key]


def _find(key: str, name: str) -> Action | None:
    return next((action for action in _owned(key) if clip_name(action) == name), None)


def _action_name(label: str, name: str) -> str:
    label = label.replace(_SEPARATOR, "_").encode()[:_LABEL_BYTES].decode(errors="ignore")
    return f"{label}{_SEPARATOR}{name}".encode()[: compat.MAX_NAME_BYTES].decode(errors="ignore")


def check_editable(action: Action) -> None:
    if action.library:
        raise FootfallError(f"Action '{action.name}' is linked from another file. Make it local first.")


@lru_cache(maxsize=1024)
def _decoded(text: str) -> dict[str, Any]:
    try:
        data = json.loads(text)
    except MALFORMED:
        return {}
    if not (isinstance(data, dict) and {"version", "meaning"} <= data.keys()):
        return {}
    # One that cannot be read is still the rig's, so that it is reported and not passed over.
    return data if _is_readable(data) else {"version": data["version"], "rig": data.get("rig")}


def _is_readable(data: dict[str, Any]) -> bool:
    try:
        meaning = data["meaning"]
        x, y = meaning["velocity"]
        feet = zip(FEET, meaning["contacts"], strict=True)
        phases = [phase for _, spans in feet for land, lift in spans for phase in (land, lift)]
        phases += [phase for phase, _ in meaning["events"]]
        words = [data["rig"], meaning["name"], meaning["origin"], *(name for _, name in meaning["events"])]
        words += [meaning[key] for key in ("gait", "variant", "source", "reference") if meaning[key] is not None]
        return (
            data["version"] == VERSION
            and meaning.keys() == _MEANING
            and isinstance(meaning["loop"], bool)
            and all(isinstance(word, str) for word in (*words, meaning["recipe"].get("kind", "")))
            and all(is_number(rate) and 1 / _LARGEST < rate < _LARGEST for rate in (data["step"], meaning["fps"]))
            and all(abs(number) < _LARGEST for number in (x, y, meaning["turn_rate"]))
            and all(abs(phase - 1) < _FARTHEST_PHASE for phase in phases)
        )
    except MALFORMED:
        return False


def _parsed(value: Any) -> dict[str, Any]:
    """What a custom property holds; empty unless it is a clip's record. Shared, so never to be changed."""
    return _decoded(value) if isinstance(value, str) else {}


def _stored(action: Action) -> dict[str, Any]:
    stored = _parsed(action.get(CLIP_PROPERTY))
    if not stored:
        raise FootfallError(f"Action '{action.name}' is not a clip of a game rig. Choose one that Footfall made.")
    if is_number(stored["version"]) and stored["version"] > VERSION:
        raise FootfallError(f"Clip '{action.name}' was made by a newer Footfall. Update the add-on.")
    if "meaning" not in stored:
        raise FootfallError(f"Clip '{action.name}' is damaged. Delete its custom property '{CLIP_PROPERTY}', or it.")
    return stored


def _encoded(stored: dict[str, Any]) -> str:
    return json.dumps(stored, default=_plain)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"A clip's meaning cannot hold a {type(value).__name__}")


def _store(action: Action, stored: dict[str, Any]) -> None:
    """Save the meaning, and mirror it in the action's own settings."""
    before = _parsed(action.get(CLIP_PROPERTY))
    action[CLIP_PROPERTY] = _encoded(stored | {"action": action.name})
    meaning = stored["meaning"]
    action.use_cyclic = bool(meaning["loop"])
    # A pointer follows the source through a change of name.
    source = _find(stored["rig"], meaning["source"]) if meaning["source"] else None
    if source is not None and source != action:
        action[SOURCE_PROPERTY] = source
    else:
        action.pop(SOURCE_PROPERTY, None)

    stale = {name for _, name in _markers(before["meaning"])} if "meaning" in before else set()
    for marker in [marker for marker in action.pose_markers if marker.name in stale]:
        action.pose_markers.remove(marker)
    start, end = action.frame_range
    for phase, name in _markers(meaning):
        action.pose_markers.new(name).frame = round(start + phase * (end - start))


def _markers(meaning: dict[str, Any]) -> list[tuple[float, str]]:
    """`(phase, name)` of every event, landing and lift-off."""
    markers = [(phase, name) for phase, name in meaning["events"]]
    for foot, spans in zip(FEET, meaning["contacts"], strict=True):
        for land, lift in spans:
            if lift - land < 1:
                markers += [(land, f"{foot} down"), (lift % 1 if meaning["loop"] else lift, f"{foot} up")]
    return sorted(markers)
