"""The Behaviours panel: what the animal can do besides getting about, and which clip plays each."""

from typing import Any

import bpy
from bpy.props import EnumProperty, FloatProperty, PointerProperty, StringProperty
from bpy.types import Context, Event, PropertyGroup, UILayout

from ... import api
from ...authoring.behaviours.generate import SPEEDS, STRENGTHS
from ...authoring.graph.own_actions import BEHAVIOUR, MATCHABLE, match_of
from ...jobs.clips import behaviours
from ...jobs.clips.behaviours import ALL, AUTO, NONE
from ...jobs.clips.creating import require_clip
from ...preview.hooks import Hooks
from ...scene.clips.actions import clip_info
from ...scene.clips.info import ClipInfo
from ...scene.files.own_files import SUFFIX
from ..common import (
    NO_GAME_RIG,
    GameRigOperator,
    SidebarPanel,
    active_armature,
    active_rig,
    clip_fps,
    draw_refusal,
    editing,
    fact,
    paragraph,
    require_rig,
    title,
)
from .playback import ClipOperator, select_clip, selected_clip

_MATCHES = [
    (AUTO, "By Its Name", "Footfall decides from the clip's name"),
    (NONE, "Nothing", "It is only an action under its own name"),
    *((name, title(name), f"It plays in place of the generated {name}") for name in MATCHABLE),
]


def _selected(context: Context) -> ClipInfo | None:
    action = selected_clip(context)
    return clip_info(action) if action else None


def _selected_recipe(context: Context) -> dict[str, Any]:
    info = _selected(context)
    return info.recipe if info and info.recipe_kind == BEHAVIOUR else {}


class FOOTFALL_OT_generate_behaviour(GameRigOperator):
    """Make this behaviour's clips, in the way of the animal's species"""

    bl_idname = "footfall.generate_behaviour"
    bl_label = "Generate Behaviour"

    behaviour: StringProperty(name="Behaviour", description="Its name, or all", default=ALL)

    def run(self, context: Context) -> str:
        made = api.generate_behaviour(self.rig.object, self.behaviour, fps=clip_fps(), progress=self.progress)
        if made:
            select_clip(context, self.rig, made[0])
        return f"Made {len(made)} clip{'s' * (len(made) != 1)}"


class FOOTFALL_OT_show_behaviour(GameRigOperator):
    """Select the first clip of this behaviour, to play or to change it"""

    bl_idname = "footfall.show_behaviour"
    bl_label = "Show Behaviour"

    clip: StringProperty(name="Clip", description="The clip to select")

    def run(self, context: Context) -> None:
        select_clip(context, self.rig, require_clip(self.rig, self.clip))


class FOOTFALL_OT_load_behaviour(GameRigOperator):
    """Generate the behaviour in a TOML file. Its clips keep a copy of it"""

    bl_idname = "footfall.load_behaviour"
    bl_label = "Load Behaviour"

    filepath: StringProperty(name="File", description="The behaviour to read", subtype="FILE_PATH")
    filter_glob: StringProperty(default=f"*{SUFFIX}", options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Context) -> None:
        made = api.generate_behaviour(self.rig.object, bpy.path.abspath(self.filepath), fps=clip_fps())
        select_clip(context, self.rig, made[0])


class FOOTFALL_OT_capture_behaviour(GameRigOperator):
    """Save what the selected rig does as a behaviour of your own, which any animal can then play"""

    bl_idname = "footfall.capture_behaviour"
    bl_label = "Capture Behaviour"
    bl_options: set[str] = set()

    name: StringProperty(name="Name", description="What to call it. One of yours by that name is replaced")
    what: EnumProperty(
        name="From",
        description="What to capture",
        items=[
            ("POSE", "This Pose", "A posture, with a way in, a breathing loop and a way out"),
            ("KEYS", "Its Action's Keys", "One key pose for each keyed frame of the action that the rig plays"),
        ],
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        return set(context.window_manager.invoke_props_dialog(self))

    def run(self, context: Context) -> str:
        posed = active_armature(context) or self.rig.object
        action = posed.animation_data.action if self.what == "KEYS" and posed.animation_data else None
        if self.what == "KEYS" and action is None:
            raise api.FootfallError(f"'{posed.name}' plays no action. Key some poses, or capture This Pose.")
        return f"Saved {api.capture_behaviour(posed, self.name, action)}"


class FOOTFALL_OT_match_clip(ClipOperator):
    """Choose the behaviour that the selected clip of yours plays, in place of the generated one"""

    bl_idname = "footfall.match_clip"
    bl_label = "Plays As"

    behaviour: EnumProperty(name="Behaviour", description="What the clip is", items=_MATCHES)

    def run(self, context: Context) -> None:
        api.match_clip(self.rig.object, selected_clip(context), self.behaviour)


def _slider(name: str, low: float, high: float, description: str, **options: float) -> Any:
    def put(_group: PropertyGroup, value: float) -> None:
        with editing(BEHAVIOUR):
            if recipe := _selected_recipe(bpy.context):
                rig, shown = require_rig(bpy.context), selected_clip(bpy.context)
                settings = {key: recipe[key] for key in ("fps", "speed", "strength")} | {name: round(value, 3)}
                behaviours.make_behaviour(rig, recipe["action"], **settings)
                select_clip(bpy.context, rig, shown)

    def get(_group: PropertyGroup) -> float:
        return float(_selected_recipe(bpy.context).get(name, 1))

    limits = {"default": 1, "min": low, "max": high, **options}
    return FloatProperty(name=title(name), description=description, options=set(), get=get, set=put, **limits)


class FootfallBehaviour(PropertyGroup):
    __annotations__ = {
        "speed": _slider("speed", *SPEEDS, "How quickly the selected behaviour is done", soft_min=0.4, soft_max=2.5),
        "strength": _slider("strength", *STRENGTHS, "How big its movements are"),
    }


class FOOTFALL_PT_behaviours(SidebarPanel):
    bl_label = "Behaviours"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: UILayout, context: Context) -> None:
        if (rig := active_rig(context)) is None:
            paragraph(layout, context, f"{NO_GAME_RIG}.")
            return
        layout.operator(FOOTFALL_OT_generate_behaviour.bl_idname, text="Generate All", icon="ADD").behaviour = ALL
        own, made, column = behaviours.stand_ins(rig), behaviours.generated(rig), layout.column(align=True)
        for name in dict.fromkeys([*behaviours.available(rig), *own]):
            row, clips = fact(column, title(name)), own.get(name) or [clip_info(a).name for a in made.get(name, ())]
            if clips:
                text, icon = (", ".join(clips), "USER") if name in own else ("Generated", "CHECKMARK")
                button = row.operator(FOOTFALL_OT_show_behaviour.bl_idname, text=text, icon=icon, translate=False)
                button.clip = clips[0]
            else:
                row.operator(FOOTFALL_OT_generate_behaviour.bl_idname, text="Generate", icon="ADD").behaviour = name
        _draw_selected(layout, context)
        row = layout.row(align=True)
        row.operator(FOOTFALL_OT_load_behaviour.bl_idname, text="Load...", icon="FILEBROWSER")
        row.operator(FOOTFALL_OT_capture_behaviour.bl_idname, text="Capture...", icon="ARMATURE_DATA")


def _draw_selected(layout: UILayout, context: Context) -> None:
    info = _selected(context)
    if recipe := _selected_recipe(context):
        column = layout.box().column(align=True)
        column.use_property_split = False
        column.label(text=title(recipe["action"]))
        for name in ("speed", "strength"):
            column.prop(context.scene.footfall_behaviour, name, slider=True)
        draw_refusal(layout, context, BEHAVIOUR)
    elif info and info.origin == "original" and info.kind not in ("gait", "pose"):
        box = layout.box()
        box.label(text=info.name, translate=False)
        text = title(match_of(info) or "nothing")
        fact(box, "Plays As").operator_menu_enum(FOOTFALL_OT_match_clip.bl_idname, "behaviour", text=text)


CLASSES = (
    FOOTFALL_OT_generate_behaviour,
    FOOTFALL_OT_show_behaviour,
    FOOTFALL_OT_load_behaviour,
    FOOTFALL_OT_capture_behaviour,
    FOOTFALL_OT_match_clip,
    FootfallBehaviour,
    FOOTFALL_PT_behaviours,
)


def register(hooks: Hooks) -> None:
    hooks.properties(bpy.types.Scene, footfall_behaviour=PointerProperty(type=FootfallBehaviour))
