"""A 3D view that keeps up with the animal, and goes back to where it was afterwards."""

import math
from copy import copy
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Matrix, Quaternion, Vector

from ....runtime import TICK_RATE, Anatomy, Ground
from ....runtime.arrays import Array
from ....runtime.control import Camera
from ..choices import CameraMode
from ..control.history import Moment

DISTANCE = 6.0
"""From the eye to the animal when the preview starts, in hip heights."""
EYE_LEVEL = 0.8
"""The point that the orbiting view looks at, in hip heights above the ground."""

_SETTINGS = ("view_perspective", "view_location", "view_rotation", "view_distance")
# Radians above the level at which each camera starts.
_PITCHES = {"THIRD": -0.35, "FIRST": -0.12}
# In hip heights. Blender's view needs some distance from its pivot.
_FIRST_PERSON_ARM = 0.02
_THIRD_PERSON_ARM = 7.0
# A jump of more ticks than this is a cut.
_CUT = 20


class Subject(NamedTuple):
    anatomy: Anatomy
    space: Matrix
    """The world matrix of the space that it moves in."""
    ground: Ground


class FollowingView:
    """Keeps the view's angles and distance as the animator leaves them, so orbiting and zooming work as usual."""

    def __init__(self, space: bpy.types.SpaceView3D) -> None:
        # The animator may close the view at any time, and a reference to it would then crash Blender.
        self._address = space.as_pointer()
        self._before = {name: copy(getattr(space.region_3d, name)) for name in _SETTINGS}
        self._mode: CameraMode | None = None
        self._camera: Camera | None = None
        self._last: Moment | None = None

    def is_in(self, area: bpy.types.Area | None) -> bool:
        return area is not None and area.spaces.active.as_pointer() == self._address

    def angles(self, space: Matrix) -> tuple[float, float]:
        """Radians by which the view looks to the left of -Y in `space`, and above the level."""
        if (view := self._view()) is None:
            return 0.0, 0.0
        rotation = space.to_quaternion().inverted() @ view.view_rotation
        # Unlike the line of sight, the view's right has a direction on the map when it looks straight down.
        right, ahead = rotation @ Vector((1, 0, 0)), rotation @ Vector((0, 0, -1))
        return math.atan2(-right.y, -right.x), math.asin(min(max(ahead.z, -1), 1))

    def eye(self, space: Matrix) -> Array | None:
        """Where the view is seen from, in `space`."""
        view = self._view()
        return np.array((view.view_matrix @ space).inverted_safe().translation) if view else None

    def follow(self, mode: CameraMode, subject: Subject, moment: Moment, swings: bool) -> None:
        """A first- or third-person view that `swings` turns as the animal does."""
        if (view := self._view()) is None:
            return
        yaw, pitch = self.angles(subject.space)
        if mode != self._mode or self._last is None:
            yaw, pitch = moment.heading, _PITCHES.get(mode, 0.0)
            self._cut_to(mode, view, subject, moment)
        last, self._last = self._last or moment, moment
        if mode == "ORBIT":
            view.view_location += _centre(subject, moment) - _centre(subject, last)
        elif self._camera:
            ticks = abs(moment.tick - last.tick)
            if ticks > _CUT:
                self._camera.cut()
            self._camera.distance = view.view_distance / subject.space.median_scale * (mode == "THIRD")
            yaw += (moment.heading - last.heading) * swings
            shot = self._camera.follow(moment.roots[0][0], yaw, pitch, ticks / TICK_RATE, subject.ground)
            view.view_location = subject.space @ Vector(shot.pivot)
            view.view_rotation = subject.space.to_quaternion() @ Quaternion(shot.rotation)

    def _cut_to(self, mode: CameraMode, view: bpy.types.RegionView3D, subject: Subject, moment: Moment) -> None:
        was, self._mode, self._last = self._mode, mode, None
        self._camera = Camera(subject.anatomy, "first" if mode == "FIRST" else "third") if mode in _PITCHES else None
        if mode == "FREE" and was != "FIRST":
            return
        if view.view_perspective == "CAMERA" or self._camera:
            view.view_perspective = "PERSP"
        arm = {"FIRST": _FIRST_PERSON_ARM, "THIRD": _THIRD_PERSON_ARM}.get(mode, DISTANCE)
        view.view_location = _centre(subject, moment)
        view.view_distance = arm * subject.anatomy.hip_height * subject.space.median_scale

    def restore(self) -> None:
        if view := self._view():
            for name, value in self._before.items():
                setattr(view, name, value)

    def _view(self) -> bpy.types.RegionView3D | None:
        spaces = (space for screen in bpy.data.screens for area in screen.areas for space in area.spaces)
        views = (space for space in spaces if space.type == "VIEW_3D")
        return next((space.region_3d for space in views if space.as_pointer() == self._address), None)


def _centre(subject: Subject, moment: Moment) -> Vector:
    return subject.space @ (Vector(moment.roots[0][0, 4:]) + Vector((0, 0, EYE_LEVEL * subject.anatomy.hip_height)))
