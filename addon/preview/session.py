"""The running preview: a driver, the double that shows it, and the view that follows.

Between ticks the session holds Blender data only through its double. `suspend` lets go of that, and the next tick
reads the rig and its clips again, so edits show at once and undo or saving never meet the double.
"""

from dataclasses import dataclass

import bpy
from bpy.types import Object
from mathutils import Vector

from ...runtime import Clip, FootfallError
from ..authoring.casting import cast, favoured
from ..scene.clips import clip_actions, clip_meaning, read_clip
from ..scene.game_rig import GameRig
from ..scene.survey import skinned_meshes
from . import double
from .driver import Driver
from .view import FollowingView
from .writeback import PoseWriter

LONGEST_STEP = 0.25
"""Seconds. After a longer stall the animal carries on from where it was, rather than race to catch up."""
EYE_LEVEL = 0.8
"""The point that the view looks at, in hip heights above the ground."""


@dataclass(frozen=True)
class _Shown:
    uid: int
    writer: PoseWriter


class Session:
    """Call `tick` as time passes, and `close` at the end. Nothing of the animator's is posed, keyed or moved."""

    def __init__(self, rig: GameRig, reverse_chain: bool = False, view: FollowingView | None = None) -> None:
        self.driver = Driver(rig.anatomy, _playable_clips(rig), reverse_chain)
        self.view = view
        self._reverse_chain = reverse_chain
        self._rig_uid = rig.object.session_uid
        self._shown: _Shown | None = None
        self._is_stale = False

    @property
    def double(self) -> Object | None:
        """The armature that is being posed; None before the first tick and while suspended."""
        return _in_scene(self._shown.uid) if self._shown else None

    def use_reverse_chain(self, reverse_chain: bool) -> None:
        self._reverse_chain = reverse_chain
        self.suspend()

    def tick(self, seconds: float) -> None:
        """Play on and pose the double. Raises if the rig or its gaits are gone."""
        obj = _in_scene(self._rig_uid)
        if obj is None:
            raise FootfallError("The preview has stopped, because its game rig is no longer in the scene.")
        shown, armature = self._shown, self.double
        if shown is None or armature is None:
            shown, armature = self._show(GameRig(obj))
        driver = self.driver
        driver.advance(min(seconds, LONGEST_STEP))
        shown.writer.write_poses(driver.poses, driver.herd.roots)
        if self.view:
            height, world = driver.anatomy.hip_height, armature.matrix_world
            centre = Vector(driver.herd.roots[0, 4:]) + Vector((0, 0, EYE_LEVEL * height))
            self.view.follow(world @ centre, world.median_scale * height)

    def suspend(self) -> None:
        """Put the scene back as it was, until the next tick."""
        self._shown, self._is_stale = None, True
        double.take_down()

    def close(self) -> None:
        self.suspend()
        if self.view:
            self.view.restore()

    def _show(self, rig: GameRig) -> tuple[_Shown, Object]:
        double.take_down()
        if self._is_stale:
            self.driver.load(rig.anatomy, _playable_clips(rig), self._reverse_chain)
        source = rig.source
        armature = double.put_up(rig.object, [source, *skinned_meshes(source)] if source else [])
        self._shown = _Shown(armature.session_uid, PoseWriter(rig.anatomy.skeleton, [armature]))
        return self._shown, armature


def _in_scene(uid: int) -> Object | None:
    """Unlike a name or a reference, a session uid lasts through renaming and undo."""
    return next((obj for obj in bpy.context.scene.objects if obj.session_uid == uid), None)


def _playable_clips(rig: GameRig) -> list[Clip]:
    """The selected clip says whether the animator is working on the generated gaits or on their own."""
    clips = {action: read_clip(rig, action) for action in clip_actions(rig) if clip_meaning(action)["gait"]}
    selected = clips.get(rig.object.animation_data and rig.object.animation_data.action)
    return cast(rig.anatomy, list(clips.values()), favoured(list(clips.values()), selected)).clips
