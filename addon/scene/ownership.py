"""Which game rig a clip belongs to, once rigs have been duplicated or deleted.

Clips carry their rig's key. Duplicates of a rig have the same key, and so share the clips while their bones agree.
"""

import json
import uuid
from contextlib import suppress
from dataclasses import replace

import bpy
from bpy.types import Action, Object

from ...runtime.anatomy import Anatomy
from ...runtime.errors import MALFORMED, FootfallError
from ..authoring.rigging.rebuild import listed
from . import compat
from .backups import assign, is_linked
from .clips import clip_actions, clip_name, clips_with_key, copy_clip
from .made import redirect_inputs
from .rig_record import RIG_PROPERTY, SOURCE_PROPERTY, GameRig, build_stamp
from .stored import typed, versioned

LAST_PROPERTY = "footfall_last_game_rig"
"""On the animator's rig: the key, the `build_stamp` and the chosen hip height of the game rig that was built last."""
VERSION = 1


def duplicates_of(rig: GameRig) -> list[GameRig]:
    return [other for other in _with_key(rig.record.key) if other.object != rig.object]


def part_from_duplicates(rig: GameRig) -> list[str]:
    """Before the bones of `rig` change, give its duplicates copies of the clips to go on with. Returns notes."""
    others = [other for other in duplicates_of(rig) if other.object.is_editable]
    if not others:
        return []
    key = uuid.uuid4().hex
    copies = {action: copy_clip(action, key, others[0].object.name) for action in clip_actions(rig)}
    for copy in copies.values():
        if copy.get(SOURCE_PROPERTY) in copies:
            copy[SOURCE_PROPERTY] = copies[copy[SOURCE_PROPERTY]]
        redirect_inputs(copy, copies)
    for other in others:
        replace(other.record, key=key).store(other.object)
        _play_instead(other.object, copies)
    return [f"These duplicates keep the old bones, with clips of their own: {listed([o.object.name for o in others])}."]


def key_for(source: Object, anatomy: Anatomy) -> tuple[str, list[str]]:
    """The key for a new game rig, and notes. It takes over the clips of a deleted one that had the same bones."""
    with suppress(*MALFORMED):
        last = versioned(source[LAST_PROPERTY], VERSION)
        key = typed(last["key"], str)
        if (left := clips_with_key(key)) and not _with_key(key):
            if last["build"] == build_stamp(anatomy):
                return key, [f"The clips of the deleted game rig are back: {listed(list(map(clip_name, left)))}."]
            names = listed([action.name for action in left])
            return uuid.uuid4().hex, [f"A deleted game rig of other bones or size left these actions behind: {names}."]
    return uuid.uuid4().hex, []


def height_of_left_clips(source: Object) -> float | None:
    """The hip height that was chosen for a deleted game rig, if clips of it are waiting for the next."""
    with suppress(*MALFORMED):
        last = versioned(source[LAST_PROPERTY], VERSION)
        if clips_with_key(key := typed(last["key"], str)) and not _with_key(key):
            return float(last["hip_height"])
    return None


def remember(source: Object, rig: GameRig, hip_height: float | None) -> None:
    """For the next game rig, should this one be deleted. A linked rig cannot."""
    if not is_linked(source):
        last = {"version": VERSION, "key": rig.record.key, "build": build_stamp(rig.anatomy)}
        source[LAST_PROPERTY] = json.dumps(last | {"hip_height": hip_height and float(hip_height)})


def _with_key(key: str) -> list[GameRig]:
    found = []
    for rig in (GameRig(obj) for obj in bpy.data.objects if RIG_PROPERTY in obj and obj.users_collection):
        # Another animal's damage is not this one's concern.
        with suppress(FootfallError):
            found += [rig] * (rig.record.key == key)
    return found


def _play_instead(obj: Object, copies: dict[Action, Action]) -> None:
    animation = obj.animation_data
    if animation is None or animation.use_tweak_mode:
        return
    if animation.action in copies:
        compat.assign_action(obj, copies[animation.action])
    for strip in (strip for track in animation.nla_tracks for strip in track.strips if strip.action in copies):
        assign(strip, "action", copies[strip.action])
        compat.assign_strip_slot(strip, obj)
