"""The Played Gaits panel: which clip fills each gait and why, with a menu to pick another."""

from bpy.props import StringProperty
from bpy.types import Context, Menu, UILayout

from ...authoring.graph.gait_selection import Choice
from ...authoring.graph.speed_slots import PLACES
from ...jobs.graph import driving
from ..clips import status
from ..common import GameRigOperator, SidebarPanel, active_rig, fact, paragraph, require_rig, title
from ..gaits.panel import FOOTFALL_PT_gaits

_LABEL_SHARE = 0.25


class FOOTFALL_OT_choose_gait(GameRigOperator):
    """Play this clip as the gait in the preview, takes and exports. Automatic leaves the choice to Footfall"""

    bl_idname = "footfall.choose_gait"
    bl_label = "Choose Gait"
    bl_options = {"UNDO", "INTERNAL"}

    gait: StringProperty(name="Gait", description="The gait to fill, such as walk, trot or gallop", default="walk")
    clip: StringProperty(name="Clip", description="The clip to play; none for the automatic choice")

    def run(self, context: Context) -> None:
        driving.choose_gait(self.rig, self.gait, self.clip or None)


class _GaitMenu(Menu):
    """A menu takes no arguments, so each gait has a class of its own."""

    gait = ""

    def draw(self, context: Context) -> None:
        choices = status.gait_choices(require_rig(context))
        for choice in (choice for choice in choices if choice.gait == self.gait):
            self._item("", "Automatic", "RADIOBUT_OFF" if choice.is_picked else "RADIOBUT_ON")
            if choice.others:
                self.layout.separator()
            for other in choice.others:
                self._item(other.name, f"{other.name}: {other.why_not}", "BLANK1")

    def _item(self, clip: str, text: str, icon: str) -> None:
        button = self.layout.operator(FOOTFALL_OT_choose_gait.bl_idname, text=text, icon=icon, translate=False)
        button.gait, button.clip = self.gait, clip


_MENUS = {
    gait: type(
        f"FOOTFALL_MT_choose_{gait}",
        (_GaitMenu,),
        {"gait": gait, "bl_label": title(gait), "__doc__": f"Pick another {gait}, and see why each was passed over"},
    )
    for gait in PLACES
}


class FOOTFALL_PT_played_gaits(SidebarPanel):
    bl_label = "Played Gaits"
    bl_parent_id = FOOTFALL_PT_gaits.__name__

    def fill(self, layout: UILayout, context: Context) -> None:
        rig = active_rig(context)
        choices = status.gait_choices(rig) if rig else ()
        for choice in choices:
            _draw_choice(layout.column(align=True), choice)
        if not choices:
            paragraph(layout, context, "No gait plays yet.")


def _draw_choice(layout: UILayout, choice: Choice) -> None:
    row, name = fact(layout, title(choice.gait), _LABEL_SHARE), choice.clip.name if choice.clip else "None"
    if choice.gait in _MENUS and (choice.others or choice.is_picked):
        row.menu(_MENUS[choice.gait].__name__, text=name, translate=False)
    else:
        row.label(text=name, translate=False)
    reason = fact(layout, "", _LABEL_SHARE)
    reason.active, reason.scale_y = False, 0.8
    reason.label(text=choice.reason[0].upper() + choice.reason[1:])


CLASSES = (FOOTFALL_OT_choose_gait, *_MENUS.values(), FOOTFALL_PT_played_gaits)
