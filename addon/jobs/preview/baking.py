"""Keeping what the preview has recorded, as an action on the game rig."""

from collections.abc import Callable
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Action, Object

from ....runtime.clip import Clip
from ...authoring.scenario.playground import Course
from ...preview.graph.live_program import in_scene
from ...preview.session import Session
from ...scene.clips.actions import clip_infos, start_at, write_clip
from ...scene.clips.channels import scene_fps
from ...scene.compat import assign_action
from ...scene.game_rig import GameRig
from ...scene.scenario.scenery import is_as_laid, new_scenery, reshape
from ...scene.transaction import transaction
from ...scene.transaction.backups import assign

_NAME = "shot"
_COURSE, _COURSE_PROPERTY = "Obstacle Course", "footfall_course"


def bake_take(session: Session, leave: Callable[[], None]) -> Action:
    """Key the lead's run from the scene's first frame, and fit the preview range to it. No earlier take is replaced.

    `leave` ends the preview. It is called once there is known to be something to bake.
    """
    scene, fps = bpy.context.scene, scene_fps()
    clip, course = session.take(fps), session.scenery.course
    start = scene.frame_start + session.driver.run.history.first_second * fps
    leave()
    return _keep(GameRig(in_scene(session.rig_uid)), clip, start, course)


@transaction()
def _keep(rig: GameRig, clip: Clip, start: float, course: Course | None) -> Action:
    scene = bpy.context.scene
    taken = {info.name.casefold() for info in clip_infos(rig)}
    name = next(name for number in range(1, len(taken) + 2) if (name := f"{_NAME}_{number}") not in taken)
    action = write_clip(rig, replace(clip, name=name))
    # Moving terrain and keyed inputs are in step with these frames.
    start_at(rig, action, start)
    assign_action(rig.object, action)
    if scene.use_preview_range:
        scene.frame_preview_end, scene.frame_preview_start = round(action.frame_end), round(start)
    if course:
        _lay_course(course, rig)
    return action


def course_of(rig: GameRig) -> Object | None:
    # Version 1 marked it with the rig's name.
    marks = (rig.record.key, rig.object.name)
    return next(
        (obj for obj in bpy.context.scene.objects if obj.get(_COURSE_PROPERTY) in marks and is_as_laid(obj)), None
    )


def _lay_course(course: Course, rig: GameRig) -> None:
    """The preview only draws the course, and the take needs it to stand on."""
    terrain = course.whole
    obj = course_of(rig) or new_scenery(_COURSE, _COURSE_PROPERTY, rig.record.key)
    assign(obj, "matrix_world", rig.object.matrix_world)
    reshape(obj, terrain.vertices, terrain.faces)
    colours = np.ones((len(terrain.faces), 3, 4), np.float32) * (0.5, 0.5, 0.5, 1)
    colours[: len(course.colours), :, :3] = course.colours[:, None]
    attribute = obj.data.color_attributes.new("Colour", "BYTE_COLOR", "CORNER")
    attribute.data.foreach_set("color_srgb", colours.ravel())
