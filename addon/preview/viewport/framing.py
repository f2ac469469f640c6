"""Redrawing the 3D views, and pointing the one at hand at a rig."""

import bpy
import numpy as np
from mathutils import Euler, Vector

# The distance that frames a rig, in lengths of its diagonal, and the ratio by which a view may be off that.
_FRAMING, _LEEWAY = 2.6, 1.6
_THREE_QUARTER = Euler((1.3, 0.0, 0.55)).to_quaternion()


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


def face_from_the_front(rig: bpy.types.Object) -> None:
    """Turn the view at hand to a game rig's front left. From its side, it would cover the rig that it stands beside."""
    space = bpy.context.space_data
    if space and space.type == "VIEW_3D" and space.region_3d.view_perspective == "PERSP":
        space.region_3d.view_rotation = rig.matrix_world.to_quaternion() @ _THREE_QUARTER
