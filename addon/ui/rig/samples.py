"""Add > Armature > the sample animals."""

import bpy
import numpy as np
from bpy.props import EnumProperty
from bpy.types import Context, Menu, Object
from mathutils import Vector

from ....runtime.arrays import Array
from ... import api
from ...authoring.samples import SAMPLES
from ...preview.hooks import Hooks
from ...preview.viewport.framing import bring_into_view
from ...scene.source.survey import skinned_meshes
from ..common import Operator, title

# In sizes of the animal: what is lower than the first or larger than the second is taken for the ground.
_FLAT, _LANDSCAPE = 0.2, 10


class FOOTFALL_OT_add_sample(Operator):
    """Add a skinned sample animal at the 3D cursor, or beside whatever stands there"""

    bl_idname = "footfall.add_sample"
    bl_label = "Add Sample Animal"
    bl_options = {"REGISTER", "UNDO"}

    animal: EnumProperty(
        name="Animal",
        description="Which sample to add",
        items=[(name, title(name), f"A rigged, skinned {name}") for name in SAMPLES],
    )

    @classmethod
    def obstacle(cls, context: Context) -> None:
        return None

    def run(self, context: Context) -> None:
        others = [obj for obj in context.visible_objects if obj.type == "MESH"]
        armature = api.add_sample(self.animal)
        armature.location = context.scene.cursor.location
        if self.options.is_invoke or self.options.is_repeat:
            step_clear(context, armature, others)
            bring_into_view(armature)


def step_clear(context: Context, armature: Object, others: list[Object]) -> None:
    """Move a sample along +X until none of `others`, such as the default cube, hides it. The ground is no obstacle."""
    context.view_layer.update()
    low, high = _bounds(skinned_meshes(armature)[0])
    size, shift = high - low, 0.0
    for start, end in sorted(map(_bounds, others), key=lambda box: box[0][0]):
        is_ground = end[2] < low[2] + _FLAT * size[2] or (end - start).max() > _LANDSCAPE * size.max()
        aside = np.array([shift, 0, 0])
        if not is_ground and (start < high + aside).all() and (low + aside < end).all():
            shift = end[0] - low[0] + size[1]
    armature.location.x += shift
    context.view_layer.update()


def _bounds(obj: Object) -> tuple[Array, Array]:
    """The least and the greatest corner of its box, in the world."""
    corners = np.array([obj.matrix_world @ Vector(corner) for corner in obj.bound_box])
    return corners.min(0), corners.max(0)


class FOOTFALL_MT_samples(Menu):
    """Skinned four-legged animals to try Footfall on"""

    bl_label = "Footfall Animals"

    def draw(self, context: Context) -> None:
        self.layout.operator_context = "INVOKE_REGION_WIN"
        self.layout.operator_enum(FOOTFALL_OT_add_sample.bl_idname, "animal")


def _draw_menu(menu: Menu, context: Context) -> None:
    first = SAMPLES[0]
    menu.layout.separator()
    menu.layout.operator_context = "INVOKE_REGION_WIN"
    label = f"Footfall {title(first)}"
    menu.layout.operator(FOOTFALL_OT_add_sample.bl_idname, text=label, icon="OUTLINER_OB_ARMATURE").animal = first
    menu.layout.menu(FOOTFALL_MT_samples.__name__, icon="OUTLINER_OB_ARMATURE")


CLASSES = (FOOTFALL_OT_add_sample, FOOTFALL_MT_samples)


def register(hooks: Hooks) -> None:
    hooks.menu_entry(bpy.types.VIEW3D_MT_armature_add, _draw_menu)
