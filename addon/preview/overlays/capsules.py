"""A ragdoll's capsules, drawn over the rig in its present pose."""

from math import pi

import bpy
from bpy.types import Object
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Matrix, Vector

from ....runtime.physics.setup import Part, RagdollSetup
from .drawing import ACCENT, fan, fill, ribbon

_COLOURS = {
    "trunk": (0.3, 0.62, 1.0),
    "neck": (0.45, 0.85, 0.85),
    "head": (0.45, 0.85, 0.85),
    "tail": (0.75, 0.55, 1.0),
    "forelegs": (0.45, 0.9, 0.45),
    "hindlegs": (0.95, 0.5, 0.6),
}
_HALF_CIRCLE = [Matrix.Rotation(pi * step / 10, 2) for step in range(11)]
_OUTLINE = 1.6  # pixels


def draw_ragdoll(rig: Object, setup: RagdollSetup, active: str | None) -> None:
    """The part on the bone `active` stands out. For a `POST_PIXEL` handler."""
    for part in sorted(setup.parts, key=lambda part: part.bone == active):
        if rim := _rim(rig, part):
            red, green, blue = ACCENT[:3] if part.bone == active else _COLOURS[part.group]
            fill(fan(rim[0], rim), (red, green, blue, 0.6 if part.bone == active else 0.22))
            fill(ribbon(rim, _OUTLINE), (red, green, blue, 0.95))


def _rim(rig: Object, part: Part) -> list[Vector]:
    """The capsule's outline on the screen, closed; empty when it is behind the view or its bone is gone."""
    context, bone = bpy.context, rig.pose.bones.get(part.bone)
    if bone is None:
        return []
    to_world = rig.matrix_world @ bone.matrix @ bone.bone.matrix_local.inverted()
    start, end = to_world @ Vector(part.start), to_world @ Vector(part.end)
    across = context.region_data.view_rotation @ Vector((part.radius * rig.matrix_world.median_scale, 0, 0))
    flat = [location_3d_to_region_2d(context.region, context.region_data, at) for at in (start, end, start + across)]
    if any(point is None for point in flat):
        return []
    along = flat[1] - flat[0]
    side = (along.orthogonal().normalized() if along.length > 1e-3 else Vector((1, 0))) * (flat[2] - flat[0]).length
    rim = [centre + turn @ (side * way) for centre, way in ((flat[0], 1), (flat[1], -1)) for turn in _HALF_CIRCLE]
    return [*rim, rim[0]]
