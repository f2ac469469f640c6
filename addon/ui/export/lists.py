"""The Export panel's tick lists of meshes, sockets and clips."""

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, UILayout

from ... import api
from ...jobs.export import choosing
from ...scene.rig.building import GameRig
from ...scene.rig.parts import UNTICKED
from ..common import GameRigOperator

_TITLES: dict[choosing.Kind, str] = {"meshes": "Meshes", "sockets": "Sockets", "clips": "Clips"}


class FOOTFALL_OT_tick(GameRigOperator):
    """Choose whether this is exported"""

    bl_idname = "footfall.tick"
    bl_label = "Tick for Export"
    bl_options = {"UNDO", "INTERNAL"}

    kind: EnumProperty(name="List", description="Which list", items=[(*pair, "") for pair in _TITLES.items()])
    item: StringProperty(name="Name", description="The mesh, socket or clip. Empty means all", options={"SKIP_SAVE"})
    state: BoolProperty(name="Export", description="Whether it is exported")

    @classmethod
    def description(cls, context: Context, properties: bpy.types.OperatorProperties) -> str:
        what = f"'{properties.item}'" if properties.item else f"all the {properties.kind}"
        return f"Export {what}" if properties.state else f"Leave {what} out of exports"

    def run(self, context: Context) -> None:
        names = choosing.chosen(self.rig, self.kind, [self.item or "*"])
        choosing.set_ticks(self.rig, self.kind, names, self.state)
        if self.kind == "meshes" and self.rig.source:
            api.build_game_rig(self.rig.object, progress=self.progress)


def draw_lists(layout: UILayout, rig: GameRig) -> None:
    """A closed list is headed by how many of its rows ship."""
    for kind, title in _TITLES.items():
        if not (reasons := choosing.ticks(rig, kind)):
            continue
        header, body = layout.panel(f"footfall_export_{kind}", default_closed=True)
        header.label(text=f"{title}: {list(reasons.values()).count(None)} of {len(reasons)}")
        if body is None:
            continue
        if len(reasons) > 2:
            row = body.row(align=True)
            _button(row, kind, "", True, text="All")
            _button(row, kind, "", False, text="None")
        column = body.column(align=True)
        for name, reason in reasons.items():
            row = column.row(align=True)
            row.alignment = "LEFT"
            text = name if reason in (None, UNTICKED) else f"{name} ({reason.split()[0]})"
            icon = "CHECKBOX_DEHLT" if reason else "CHECKBOX_HLT"
            _button(row, kind, name, bool(reason), text=text, icon=icon, emboss=False, translate=False)


def _button(layout: UILayout, kind: str, item: str, state: bool, **look: str | bool) -> None:
    button = layout.operator(FOOTFALL_OT_tick.bl_idname, **look)
    button.kind, button.item, button.state = kind, item, state
