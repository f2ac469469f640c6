"""Bringing edits of the animator's rig into a running preview, with the checks spread thinly over its ticks."""

import zlib

import bpy
from bpy.types import Action, Object

from ...preview import live
from ...preview.graph.library import edits_of
from ...preview.graph.live_program import in_scene
from ...scene import compat
from ...scene.clips.actions import CLIP_PROPERTY
from ...scene.clips.fcurves import keys_of
from ...scene.game_rig import GameRig
from ...scene.source.isolation import pose_kept
from ...scene.source.survey import skinned_meshes
from ...scene.transaction import transaction
from ..clips.regenerating import ready
from ..rig.building import has_new_model

# Seconds between checks of the updates that Blender has reported.
_INTERVAL = 0.1
# Blender reports no edit that a script makes to an action that is not playing, so keys are also compared, in turns.
_CURVES_A_SECOND = 10_000


class SourceWatch:
    """Call it before each tick, with the seconds since the last. It holds no Blender data."""

    def __init__(self, rig: GameRig) -> None:
        self._uid = rig.object.session_uid
        self._since_look = self._curves_allowed = 0.0
        self._turn = 0
        self._note_source(rig.source)

    def _note_source(self, source: Object | None) -> None:
        self._keys = {action.session_uid: _checksum(action)[0] for action in _actions()}
        self._reports, self._has_new_keys = _reports(source), False

    def __call__(self, seconds: float) -> None:
        self._compare_keys(seconds)
        self._since_look += seconds
        if self._since_look < _INTERVAL or _is_dragging():
            return
        self._since_look, obj = 0.0, in_scene(self._uid)
        source = obj and GameRig(obj).source
        if not source or bpy.context.mode not in ("OBJECT", "POSE"):
            return
        reports = _reports(source)
        if self._has_new_keys or reports != self._reports:
            if is_remodelled := reports[1] != self._reports[1] and has_new_model(GameRig(obj)):
                live.suspend()
            with pose_kept(source), transaction():
                ready(obj, model=is_remodelled)
            self._note_source(source)

    def _compare_keys(self, seconds: float) -> None:
        self._curves_allowed = min(self._curves_allowed, 0) + min(seconds, _INTERVAL) * _CURVES_A_SECOND
        actions = _actions() if self._curves_allowed > 0 else []
        for _ in actions:
            self._turn = (self._turn + 1) % len(actions)
            action = actions[self._turn]
            checksum, count = _checksum(action)
            self._has_new_keys |= self._keys.get(action.session_uid) != checksum
            self._keys[action.session_uid] = checksum
            # Small actions need not be read on every tick.
            self._curves_allowed -= max(count, 2 * _CURVES_A_SECOND * _INTERVAL / len(actions))
            if self._curves_allowed <= 0:
                break


def _actions() -> list[Action]:
    return [action for action in bpy.data.actions if CLIP_PROPERTY not in action]


def _checksum(action: Action) -> tuple[int, int]:
    """A checksum of the keys and markers, and the number of curves that were read."""
    curves = [*compat.fcurves(action), *(curve for _, own in compat.shape_fcurves(action) for curve in own)]
    found = zlib.crc32(repr([(marker.name, marker.frame) for marker in action.pose_markers]).encode())
    for curve in curves:
        found = zlib.crc32(keys_of(curve).tobytes(), found + len(curve.modifiers))
    return found, len(curves)


def _reports(source: Object | None) -> tuple[object, object]:
    """The names and reported updates of the actions, and those of the rig and its meshes."""
    actions, parts = _actions(), [source, *skinned_meshes(source)] if source else []
    return (
        ([action.name for action in actions], edits_of(actions)),
        ([part.name for part in parts], edits_of(part.data for part in parts)),
    )


def _is_dragging() -> bool:
    """Whether a transform is running. Baking swaps the rig's action for a moment, which would disturb it."""
    operators = (each for window in bpy.context.window_manager.windows for each in window.modal_operators)
    return any(each and each.bl_idname.startswith("TRANSFORM_OT") for each in operators)
