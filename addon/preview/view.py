"""A 3D view that keeps up with the animal, and goes back to where it was afterwards."""

from copy import copy

import bpy
import numpy as np
from mathutils import Vector

DISTANCE = 6.0
"""From the eye to the animal when the preview starts, in hip heights."""

# The distance that frames a rig, in lengths of its diagonal, and the ratio by which a view may be off that.
_FRAMING, _LEEWAY = 2.6, 1.6
_SETTINGS = ("view_perspective", "view_location", "view_rotation", "view_distance")


class FollowingView:
    """Moves by as much as the animal does, so orbiting, panning and zooming work as usual."""

    def __init__(self, space: bpy.types.SpaceView3D) -> None:
        # The animator may close the view at any time, and a reference to it would then crash Blender.
        self._address = space.as_pointer()
        self._before = {name: copy(getattr(space.region_3d, name)) for name in _SETTINGS}
        self._last: Vector | None = None

    def is_in(self, area: bpy.types.Area | None) -> bool:
        return area is not None and area.spaces.active.as_pointer() == self._address

    def follow(self, centre: Vector, hip_height: float) -> None:
        """Both are in world space."""
        if (view := self._view()) is None:
            return
        if self._last is None:
            if view.view_perspective == "CAMERA":
                view.view_perspective = "PERSP"
            view.view_location, view.view_distance = centre, DISTANCE * hip_height
        else:
            view.view_location += centre - self._last
        self._last = centre

    def restore(self) -> None:
        if view := self._view():
            for name, value in self._before.items():
                setattr(view, name, value)

    def _view(self) -> bpy.types.RegionView3D | None:
        spaces = (space for screen in bpy.data.screens for area in screen.areas for space in area.spaces)
        views = (space for space in spaces if space.type == "VIEW_3D")
        return next((space.region_3d for space in views if space.as_pointer() == self._address), None)


def redraw_views() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()


def bring_into_view(rig: bpy.types.Object) -> None:
    """Frame a rig in the view at hand, unless it is there already at about the right size.

    A game rig is in metres, so beside a source in centimetres it is otherwise a speck.
    """
    space = bpy.context.space_data
    if space is None or space.type != "VIEW_3D" or not rig.data.bones:
        return
    joints = np.array([rig.matrix_world @ bone.head for bone in rig.pose.bones])
    centre = Vector((joints.min(0) + joints.max(0)) / 2)
    distance = _FRAMING * float(np.linalg.norm(np.ptp(joints, axis=0)))
    view = space.region_3d
    is_near = (view.view_location - centre).length < view.view_distance / _FRAMING / 2
    if distance and not (is_near and distance / _LEEWAY < view.view_distance < distance * _LEEWAY):
        view.view_location, view.view_distance = centre, distance
