"""The Clips panel: the selected clip's analysis, and repairing, cutting and retargeting."""

from dataclasses import fields
from functools import lru_cache
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, StringProperty
from bpy.types import Action, Context, Event, Object, UILayout

from ....runtime import FootfallError
from ....runtime.anatomy import FEET
from ... import api
from ...authoring.repair import RepairRecipe
from ...jobs.clips import analysing
from ...jobs.clips.recipes import recipe_kind
from ...jobs.rig import lookup
from ...preview.rig.preview_rig import MARK
from ...scene.clips.actions import CLIP_PROPERTY, clip_actions, clip_info, clip_infos, clip_name, read_clip
from ...scene.game_rig import RIG_PROPERTY
from ...scene.rig.building import GameRig
from ...scene.source.actions import actions_for, tidy_names
from ..common import (
    GameRigOperator,
    SidebarPanel,
    active_rig,
    clip_fps,
    fact,
    paragraph,
    require_rig,
    title,
)
from .clip_list import KINDS, kind_of
from .playback import ClipOperator, FullClipOperator, listing_order, select_clip, selected_clip, selected_info

# A foot whose own speed is this share off the clip's is shown in red.
_SLIDING = 0.1
_REPAIR_OPTIONS = [item.name for item in fields(RepairRecipe) if item.name != "fps"]


_OWN_CLIP = (
    *ClipOperator.needs,
    (lambda context: selected_info(context).origin == "original", "Select one of your own clips"),
)


class FOOTFALL_OT_analyse(ClipOperator):
    """Find the selected clip's contacts, speed and gait again from its keys. Contacts you corrected are replaced"""

    bl_idname = "footfall.analyse"
    bl_label = "Analyse Again"
    needs = _OWN_CLIP

    def run(self, context: Context) -> str:
        found = api.analyse(self.rig.object, selected_clip(context), afresh=True)
        return f"'{found['name']}': {_gait_text(found)}"


class FOOTFALL_OT_set_kind(ClipOperator):
    """Say what kind of clip this is. Its loop flag and its place in the graph follow"""

    bl_idname = "footfall.set_kind"
    bl_label = "Kind"
    needs = _OWN_CLIP

    kind: EnumProperty(
        name="Kind",
        description="How the clip plays",
        items=[
            *((key, shown.title, shown.info, shown.icon, at) for at, (key, shown) in enumerate(KINDS.items())),
            ("auto", "Guess", "Go by the clip's motion and name", "QUESTION", len(KINDS)),
        ],
    )

    def run(self, context: Context) -> str:
        action = analysing.set_kind(self.rig, selected_clip(context), self.kind)
        select_clip(context, self.rig, action)
        return f"'{clip_name(action)}': {KINDS[kind_of(clip_info(action))].title}"


def _other_loops(_operator: object, context: Context, _typed: str) -> list[str]:
    infos = map(clip_info, sorted(clip_actions(require_rig(context)), key=listing_order))
    gaits = (each for each in infos if each.loop and each.gait not in (None, "idle"))
    return [each.name for each in gaits if each.origin != "grounded"]


def repair_and_select(context: Context, rig: GameRig, clip: Action | str, settings: dict[str, Any]) -> Action:
    """A graph prefers clips that have a grounded variant, so the repair gets one if its source has."""
    made = api.repair(rig.object, clip, fps=clip_fps(), **settings)
    grounded = {info.source for info in clip_infos(rig) if info.origin == "grounded"}
    if clip_info(made).source in grounded:
        api.make_grounded(rig.object, made)
    select_clip(context, rig, made)
    return made


class FOOTFALL_OT_repair(FullClipOperator):
    """Make a copy of the selected clip whose planted feet stand still on the ground, and whose loop closes"""

    bl_idname = "footfall.repair"
    bl_label = "Repair"
    bl_options = {"REGISTER", "UNDO"}

    lock_feet: BoolProperty(name="Lock Feet", description="Make planted feet stand still, at one speed", default=True)
    ground_feet: BoolProperty(
        name="Ground Feet", description="Bring planted feet that sink or hover onto the ground", default=True
    )
    trim: BoolProperty(name="Trim Held Frames", description="Drop frames at the ends that do not move", default=True)
    close_loop: BoolProperty(name="Close Loop", description="Make the clip end as it begins", default=True)
    root_motion: BoolProperty(name="Root Motion", description="Key the travel on the root, with the sway on the hips")
    speed: FloatProperty(name="Speed", description="0 keeps the clip's own", min=0, max=100, unit="VELOCITY")
    stride: FloatProperty(name="Stride", description="0 follows from the speed", min=0, max=100, unit="LENGTH")
    shift: FloatProperty(name="Shift", description="The share of the loop by which all comes later", min=-1, max=1)
    align_with: StringProperty(
        name="Line Up With", description="A clip whose footfalls this one should match", search=_other_loops
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        """Start from the selected clip's own settings: the last clip's speed would be wrong for this one."""
        action = selected_clip(context)
        own = RepairRecipe.from_json(clip_info(action).recipe if recipe_kind(action) == "repaired" else {})
        for name in _REPAIR_OPTIONS:
            self.properties.property_unset(name)
            if (value := getattr(own, name)) is not None:
                setattr(self, name, value)
        return self.execute(context)

    def run(self, context: Context) -> str:
        settings = {name: getattr(self, name) for name in _REPAIR_OPTIONS}
        settings |= {name: settings[name] or None for name in ("speed", "stride", "align_with")}
        return f"Made '{clip_name(repair_and_select(context, self.rig, selected_clip(context), settings))}'"


class FOOTFALL_OT_cut_strides(FullClipOperator):
    """Split a long take by gait, and cut the best stride of each into a straight, clean loop"""

    bl_idname = "footfall.cut_strides"
    bl_label = "Cut Strides"

    def run(self, context: Context) -> str:
        made = api.cut_strides(self.rig.object, selected_clip(context), fps=clip_fps())
        select_clip(context, self.rig, made[0])
        return f"Made {', '.join(map(clip_name, made))}"


def _other_animals(context: Context) -> list[Object]:
    """Each animal once: by its own armature, or by a game rig that has lost it."""
    rig = require_rig(context)
    armatures = (obj for obj in context.scene.objects if obj.type == "ARMATURE" and MARK not in obj)
    animals = (obj for obj in armatures if RIG_PROPERTY not in obj or lookup.find_source(obj) is None)
    return [obj for obj in animals if obj not in (rig.object, rig.source) and lookup.NORMAL_PROPERTY not in obj]


def _animal_names(_operator: object, context: Context, _typed: str) -> list[str]:
    return [obj.name for obj in _other_animals(context)]


def _their_clips(operator: Any, context: Context, _typed: str) -> list[str]:
    obj = context.scene.objects.get(operator.source)
    if obj is None or obj.type != "ARMATURE":
        return []
    if rig := lookup.find_game_rig(obj):
        return [each.name for each in clip_infos(rig) if each.origin not in ("grounded", "additive")]
    return tidy_names(obj, actions_for(obj))


class FOOTFALL_OT_retarget(GameRigOperator):
    """Give this animal the clips of another quadruped in the scene, with their contacts planted"""

    bl_idname = "footfall.retarget"
    bl_label = "Retarget From"
    needs = (*GameRigOperator.needs, (_other_animals, "Import another quadruped first"))

    source: StringProperty(name="Animal", description="The armature that has the clips", search=_animal_names)
    clip: StringProperty(name="Clip", description="Leave it empty for all of them", search=_their_clips)

    def invoke(self, context: Context, event: Event) -> set[str]:
        if self.source not in (names := _animal_names(self, context, "")):
            self.source, self.clip = names[0], ""
        return set(context.window_manager.invoke_props_dialog(self))

    def run(self, context: Context) -> str:
        source = context.scene.objects.get(self.source)
        if source is None:
            raise FootfallError(f"There is no object '{self.source}' in the scene. Choose the other animal's armature.")
        clips = [self.clip] if self.clip else None
        made = api.retarget(self.rig.object, source, clips, fps=clip_fps(), progress=self.progress)
        select_clip(context, self.rig, made[0])
        return f"Made {', '.join(map(clip_name, made))}"


class FOOTFALL_PT_clips(SidebarPanel):
    bl_label = "Clips"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: UILayout, context: Context) -> None:
        rig, action = active_rig(context), selected_clip(context)
        if rig and action:
            _draw_analysis(
                layout, _analysis(rig.object.session_uid, action.session_uid, action.name, action[CLIP_PROPERTY])
            )
        else:
            paragraph(layout, context, "Select a clip in the Gaits list to see its speed and contacts.")
        column = layout.column()
        row = column.row(align=True)
        row.operator(FOOTFALL_OT_repair.bl_idname, icon="MODIFIER")
        row.operator(FOOTFALL_OT_analyse.bl_idname, text="", icon="FILE_REFRESH")
        column.operator(FOOTFALL_OT_cut_strides.bl_idname, icon="MOD_TIME")
        column.operator(FOOTFALL_OT_retarget.bl_idname, text="Retarget From...", icon="ARMATURE_DATA")


@lru_cache(maxsize=32)
def _analysis(_rig: int, _uid: int, _name: str, _info: str) -> dict[str, Any]:
    """Panels redraw on every frame, so the selected clip's keys are read only when its info changes."""
    rig = require_rig(bpy.context)
    return analysing.described(rig.anatomy, read_clip(rig, selected_clip(bpy.context)))


def _gait_text(found: dict[str, Any]) -> str:
    if found["sections"]:
        return "A long take"
    if found["gait"] is None:
        return "No steady gait"
    extras = [found["lead"] and f"{found['lead']} lead", found["variant"] and found["variant"].replace("_", " ")]
    return ", ".join(dict.fromkeys(filter(None, [title(found["footfalls"] or found["gait"]), *extras])))


def _draw_analysis(layout: UILayout, found: dict[str, Any]) -> None:
    column = layout.column(align=True)
    column.scale_y = 0.85
    fact(column, "Clip").label(text=found["name"])
    shown = KINDS[found["kind"]]
    menu = fact(column, "Kind")
    menu.enabled, menu.scale_y = found["origin"] == "original", 1.2
    menu.operator_menu_enum(FOOTFALL_OT_set_kind.bl_idname, "kind", text=shown.title, icon=shown.icon)
    fact(column, "Gait").label(text=_gait_text(found))
    fact(column, "Length").label(text=f"{found['seconds']:.2f} s, {'loops' if found['loop'] else 'plays once'}")
    for section in found["sections"]:
        fact(column, title(section["gait"])).label(text=f"{section['start']:.1f} to {section['end']:.1f} s")
    if found["footfalls"] is None or found["sections"]:
        return
    fact(column, "Speed").label(text=f"{found['speed']:.2f} m/s")
    count = f", {found['strides']} of them" if found["strides"] > 1 else ""
    fact(column, "Stride").label(text=f"{found['stride']:.2f} m{count}")

    speed = found["speed"]
    sliding = [foot for foot in FEET if speed and abs(found["foot_speeds"][foot] / speed - 1) > _SLIDING]
    table = layout.box().column(align=True)
    table.scale_y = 0.85
    _table_row(table, ["Foot", "m/s", "Down", "Lands"])
    for foot in FEET:
        speed, duty, phase = (found[key][foot] for key in ("foot_speeds", "duty", "phases"))
        _table_row(table, [foot, f"{speed:.2f}", f"{duty:.0%}", f"{phase:.0%}"], alert=foot in sliding)
    if sliding:
        table.label(text="The feet in red slide", icon="ERROR")


def _table_row(layout: UILayout, cells: list[str], alert: bool = False) -> None:
    row = layout.split()
    for index, text in enumerate(cells):
        cell = row.row()
        cell.alert = alert and index == 1
        cell.label(text=text)


CLASSES = (
    FOOTFALL_OT_analyse,
    FOOTFALL_OT_set_kind,
    FOOTFALL_OT_repair,
    FOOTFALL_OT_cut_strides,
    FOOTFALL_OT_retarget,
    FOOTFALL_PT_clips,
)
