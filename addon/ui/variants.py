"""The Variants panel: what a game needs besides the gaits themselves."""

from bpy.types import Context, UILayout

from .. import api
from ..jobs import rigs
from ..scene.clips import clip_meaning
from .common import GameRigOperator, SidebarPanel, active_rig, cursor_progress, require_rig
from .playback import ClipOperator, select_clip, select_some_clip, selected_clip


class FOOTFALL_OT_make_grounded(ClipOperator):
    """Make or update the selected clip's twin with every foot on the ground, which the animal blends to as it stops"""

    bl_idname = "footfall.make_grounded"
    bl_label = "Grounded Variant"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        if obstacle := super().obstacle(context):
            return obstacle
        origin = clip_meaning(selected_clip(context))["origin"]
        return f"The selected clip is {origin}. Select a gait" if origin in ("grounded", "additive") else None

    def run(self, context: Context) -> None:
        rig = require_rig(context)
        select_clip(context, rig, api.make_grounded(rig.object, selected_clip(context)))


class FOOTFALL_OT_make_idle(GameRigOperator):
    """Make or update the idle that plays on top of any stance: breath, weight shifts, head and tail"""

    bl_idname = "footfall.make_idle"
    bl_label = "Additive Idle"

    def run(self, context: Context) -> None:
        rig = require_rig(context)
        select_clip(context, rig, api.make_idle(rig.object))


class FOOTFALL_OT_make_reverse_chain(GameRigOperator):
    """Make or refresh a second skeleton whose legs hang from the feet, with every clip baked onto it"""

    bl_idname = "footfall.make_reverse_chain"
    bl_label = "Reverse-Chain Rig"

    def run(self, context: Context) -> str:
        rig = require_rig(context)
        with cursor_progress(context) as progress:
            made = api.make_reverse_chain(rig.object, progress=progress)
        select_some_clip(context, rig)
        return f"'{made.name}' has every clip of '{rig.object.name}'"


class FOOTFALL_PT_variants(SidebarPanel):
    bl_label = "Variants"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: UILayout, context: Context) -> None:
        rig = active_rig(context)
        column = layout.column()
        column.operator(FOOTFALL_OT_make_grounded.bl_idname, icon="CON_FLOOR")
        column.operator(FOOTFALL_OT_make_idle.bl_idname, icon="ADD")
        label = "Refresh Reverse-Chain Rig" if rig and rigs.find_reverse_rig(rig) else "Reverse-Chain Rig"
        column.operator(FOOTFALL_OT_make_reverse_chain.bl_idname, text=label, icon="CON_KINEMATIC")


CLASSES = (FOOTFALL_OT_make_grounded, FOOTFALL_OT_make_idle, FOOTFALL_OT_make_reverse_chain, FOOTFALL_PT_variants)
