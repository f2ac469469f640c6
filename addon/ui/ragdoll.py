"""The Ragdoll panel: named set-ups, their parts, and the capsules drawn over the rig."""

from contextlib import suppress
from math import degrees, radians
from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty, FloatVectorProperty, PointerProperty, StringProperty
from bpy.types import Context, PropertyGroup, UILayout, WindowManager

from ...runtime.errors import FootfallError
from ...runtime.physics.setup import Part, RagdollSetup
from .. import api
from ..jobs.ragdoll import fitting
from ..preview.hooks import Hooks
from ..preview.overlays.capsules import draw_ragdoll
from ..preview.viewport.framing import redraw_views
from ..scene.rig.ragdolls import stored_ragdolls
from .common import (
    GameRigOperator,
    SidebarPanel,
    active_rig,
    draw_refusal,
    editing,
    fact,
    overlay,
    paragraph,
    require_rig,
)

_TOPIC = "ragdoll"


def _setups(context: Context) -> tuple[RagdollSetup, ...]:
    rig = active_rig(context)
    return stored_ragdolls(rig) if rig else ()


def _setup(context: Context) -> RagdollSetup | None:
    """The chosen set-up, or else the first."""
    setups, chosen = _setups(context), context.window_manager.footfall_ragdoll.chosen_setup
    return next((setup for setup in setups if setup.name == chosen), setups[0] if setups else None)


def _part(context: Context) -> Part | None:
    setup, chosen = _setup(context), context.window_manager.footfall_ragdoll.chosen_part
    return next((part for part in setup.parts if part.bone == chosen), setup.parts[0]) if setup else None


def _field(name: str, label: str, description: str, **options: Any) -> Any:
    """A property that is a view of the stored set-up, or of its chosen part."""
    of_part, angles = name not in ("friction", "tone"), options.get("subtype") == "EULER"
    is_vector = options.get("subtype") in ("EULER", "TRANSLATION")

    def read(_fields: PropertyGroup) -> Any:
        with suppress(FootfallError):
            if owner := (_part if of_part else _setup)(bpy.context):
                return tuple(map(radians, getattr(owner, name))) if angles else getattr(owner, name)
        return (0.0, 0.0, 0.0) if is_vector else 0.0

    def write(_fields: PropertyGroup, value: Any) -> None:
        with editing(_TOPIC):
            setup, part = _setup(bpy.context), _part(bpy.context)
            if setup and part:
                value = tuple(map(degrees, value)) if angles else value
                bone = part.bone if of_part else None
                api.change_ragdoll(require_rig(bpy.context).object, setup.name, bone, **{name: value})
        redraw_views()

    make = FloatVectorProperty if is_vector else FloatProperty
    return make(name=label, description=description, get=read, set=write, **options)


def _choice(name: str) -> dict[str, Any]:
    """A search field among the set-ups or the parts, which shows what is in effect."""

    def read(_fields: PropertyGroup) -> str:
        with suppress(FootfallError):
            if (setup := _setup(bpy.context)) and (part := _part(bpy.context)):
                return setup.name if name == "setup" else part.bone
        return ""

    def write(fields: PropertyGroup, value: str) -> None:
        setattr(fields, f"chosen_{name}", value)
        redraw_views()

    def search(_fields: PropertyGroup, context: Context, _typed: str) -> list[str]:
        setup = _setup(context)
        parts = [part.bone for part in setup.parts] if setup else []
        return [each.name for each in _setups(context)] if name == "setup" else parts

    return {"get": read, "set": write, "search": search, "search_options": set()}


class FOOTFALL_PG_ragdoll(PropertyGroup):
    show: BoolProperty(name="Show Capsules", description="Draw the ragdoll over the game rig", default=False)
    chosen_setup: StringProperty(options={"HIDDEN"})
    chosen_part: StringProperty(options={"HIDDEN"})
    setup_name: StringProperty(name="Set-Up", description="The set-up to edit", **_choice("setup"))
    part_name: StringProperty(name="Part", description="The bone whose part to edit", **_choice("part"))
    friction: _field("friction", "Friction", "Against the ground", min=0, max=5)
    tone: _field("tone", "Tone", "How far joints resist being moved", min=0, max=1, subtype="FACTOR")
    mass: _field("mass", "Mass", "Of this part", min=1e-6, unit="MASS")
    radius: _field("radius", "Radius", "Of its capsule", min=1e-4, step=0.2, unit="LENGTH")
    start: _field("start", "From", "One end of the capsule, at rest", subtype="TRANSLATION", step=0.2)
    end: _field("end", "To", "The other end, at rest", subtype="TRANSLATION", step=0.2)
    low: _field("low", "Least", "The least turn from rest, about the animal's axes", subtype="EULER")
    high: _field("high", "Most", "The greatest turn from rest, about the animal's axes", subtype="EULER")


class FOOTFALL_OT_fit_ragdoll(GameRigOperator):
    """Fit capsules, masses and joint limits to the skin and the clips, replacing any set-up of that name"""

    bl_idname = "footfall.fit_ragdoll"
    bl_label = "Fit Ragdoll"
    bl_options = {"REGISTER", "UNDO"}

    name: StringProperty(name="Name", description="What motion states call it", default=fitting.DEFAULT)

    def run(self, context: Context) -> str:
        setup = api.fit_ragdoll(self.rig.object, self.name)
        fields = context.window_manager.footfall_ragdoll
        fields.setup_name, fields.show = self.name, True
        return f"'{self.name}' has {len(setup['parts'])} parts"


class _SetupOperator(GameRigOperator):
    needs = (*GameRigOperator.needs, (_setup, "Press Fit Ragdoll first"))


class FOOTFALL_OT_widen_ragdoll(_SetupOperator):
    """Open the joint limits until every clip keeps them, so that no pose fights the ragdoll"""

    bl_idname = "footfall.widen_ragdoll"
    bl_label = "Widen Limits to Clips"

    def run(self, context: Context) -> None:
        fitting.widen(self.rig, context.window_manager.footfall_ragdoll.setup_name)


class FOOTFALL_OT_remove_ragdoll(_SetupOperator):
    """Delete this ragdoll set-up from the game rig"""

    bl_idname = "footfall.remove_ragdoll"
    bl_label = "Remove Ragdoll"

    def run(self, context: Context) -> None:
        fitting.remove(self.rig, context.window_manager.footfall_ragdoll.setup_name)


class FOOTFALL_PT_ragdoll(SidebarPanel):
    bl_label = "Ragdoll"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: UILayout, context: Context) -> None:
        setup, fields = _setup(context), context.window_manager.footfall_ragdoll
        if setup is None:
            layout.operator(FOOTFALL_OT_fit_ragdoll.bl_idname, icon="PHYSICS")
            paragraph(layout, context, "Without one, a fall uses a ragdoll fitted for the occasion.")
            return
        row = layout.row(align=True)
        row.prop(fields, "setup_name", text="")
        taken = {each.name for each in _setups(context)}
        fresh = next(name for number in range(2, len(taken) + 3) if (name := f"Ragdoll {number}") not in taken)
        row.operator(FOOTFALL_OT_fit_ragdoll.bl_idname, text="", icon="FILE_REFRESH").name = setup.name
        row.operator(FOOTFALL_OT_fit_ragdoll.bl_idname, text="", icon="ADD").name = fresh
        row.operator(FOOTFALL_OT_remove_ragdoll.bl_idname, text="", icon="REMOVE")
        fact(layout, "Mass").label(text=f"{sum(part.mass for part in setup.parts):.3g} kg in {len(setup.parts)} parts")
        column = layout.column(align=True)
        column.prop(fields, "friction")
        column.prop(fields, "tone")
        layout.prop(fields, "show")
        layout.operator(FOOTFALL_OT_widen_ragdoll.bl_idname, icon="CON_ROTLIMIT")
        draw_refusal(layout, context, _TOPIC)


class FOOTFALL_PT_ragdoll_part(SidebarPanel):
    bl_label = "Part"
    bl_parent_id = FOOTFALL_PT_ragdoll.__name__
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        with suppress(FootfallError):
            return _setup(context) is not None
        return False

    def fill(self, layout: UILayout, context: Context) -> None:
        fields, part = context.window_manager.footfall_ragdoll, _part(context)
        layout.prop(fields, "part_name", text="", icon="BONE_DATA")
        column = layout.column(align=True)
        column.prop(fields, "mass")
        column.prop(fields, "radius")
        layout.use_property_split = False
        for pair in [("start", "end"), *([("low", "high")] if part and part.parent else [])]:
            row = layout.row()
            for name in pair:
                row.column().prop(fields, name)


@overlay
def _draw_capsules(context: Context) -> None:
    if context.window_manager.footfall_ragdoll.show and (setup := _setup(context)) and (part := _part(context)):
        draw_ragdoll(require_rig(context).object, setup, part.bone)


CLASSES = (
    FOOTFALL_PG_ragdoll,
    FOOTFALL_OT_fit_ragdoll,
    FOOTFALL_OT_widen_ragdoll,
    FOOTFALL_OT_remove_ragdoll,
    FOOTFALL_PT_ragdoll,
    FOOTFALL_PT_ragdoll_part,
)


def register(hooks: Hooks) -> None:
    hooks.properties(WindowManager, footfall_ragdoll=PointerProperty(type=FOOTFALL_PG_ragdoll))
    hooks.drawing(_draw_capsules)
