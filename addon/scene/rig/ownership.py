"""Which game rig a clip belongs to, once rigs have been duplicated or deleted.

Clips carry their rig's key. Duplicates of a rig have the same key, and so share the clips while their bones agree.
"""

import uuid
from contextlib import suppress
from dataclasses import dataclass, replace

import bpy
from bpy.types import Action, Object

from ....runtime.anatomy import Anatomy
from ....runtime.errors import FootfallError
from ...authoring.rig.rebuild import listed
from .. import compat
from ..clips.actions import clip_actions, clip_name, clips_with_key, copy_clip
from ..clips.baseline import redirect_inputs
from ..game_rig import RIG_PROPERTY, SOURCE_PROPERTY, GameRig, build_stamp
from ..storage.properties import Property, Size
from ..transaction.backups import assign, is_linked


@dataclass(frozen=True)
class _LastRig:
    """On the animator's rig: the game rig that was built last."""

    key: str
    build: str
    """Its `build_stamp`."""
    hip_height: Size | None = None
    """The one that the animator chose."""


LAST_RIG = Property("footfall_last_game_rig", _LastRig)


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
    if (last := _deleted_rig(source)) is None:
        return uuid.uuid4().hex, []
    left = clips_with_key(last.key)
    if last.build == build_stamp(anatomy):
        return last.key, [f"The clips of the deleted game rig are back: {listed(list(map(clip_name, left)))}."]
    names = listed([action.name for action in left])
    return uuid.uuid4().hex, [f"A deleted game rig of other bones or size left these actions behind: {names}."]


def height_of_left_clips(source: Object) -> float | None:
    """The hip height that was chosen for a deleted game rig, if clips of it are waiting for the next."""
    return last.hip_height if (last := _deleted_rig(source)) else None


def remember(source: Object, rig: GameRig, hip_height: float | None) -> None:
    """Record `rig` on its source, so that a later game rig can take over its clips. A linked source is skipped."""
    if not is_linked(source):
        LAST_RIG.write(source, _LastRig(rig.record.key, build_stamp(rig.anatomy), hip_height))


def _deleted_rig(source: Object) -> _LastRig | None:
    """The last game rig, if it is gone and has left clips behind."""
    last = LAST_RIG.read_if_sound(source)
    return last if last and clips_with_key(last.key) and not _with_key(last.key) else None


def _with_key(key: str) -> list[GameRig]:
    found = []
    for rig in (GameRig(obj) for obj in bpy.data.objects if RIG_PROPERTY in obj and obj.users_collection):
        # A damaged record on another rig must not stop work on this one.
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
