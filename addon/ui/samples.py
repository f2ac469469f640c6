"""Add > Armature > the sample animals."""

import bpy
from bpy.props import EnumProperty
from bpy.types import Context, Menu

from .. import api
from ..authoring.samples import SAMPLES
from ..preview.hooks import Hooks
from .common import Operator, title


class FOOTFALL_OT_add_sample(Operator):
    """Add a skinned sample animal at the 3D cursor"""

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
        api.add_sample(self.animal).location = context.scene.cursor.location


class FOOTFALL_MT_samples(Menu):
    """Skinned four-legged animals to try Footfall on"""

    bl_label = "Footfall Animals"

    def draw(self, context: Context) -> None:
        self.layout.operator_enum(FOOTFALL_OT_add_sample.bl_idname, "animal")


def _draw_menu(menu: Menu, context: Context) -> None:
    first = SAMPLES[0]
    menu.layout.separator()
    label = f"Footfall {title(first)}"
    menu.layout.operator(FOOTFALL_OT_add_sample.bl_idname, text=label, icon="OUTLINER_OB_ARMATURE").animal = first
    menu.layout.menu(FOOTFALL_MT_samples.__name__, icon="OUTLINER_OB_ARMATURE")


CLASSES = (FOOTFALL_OT_add_sample, FOOTFALL_MT_samples)


def register(hooks: Hooks) -> None:
    hooks.menu_entry(bpy.types.VIEW3D_MT_armature_add, _draw_menu)
