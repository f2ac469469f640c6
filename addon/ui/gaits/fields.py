"""The selected gait's recipe as fields. They hold nothing themselves: setting one makes the clip again."""

from collections.abc import Callable
from dataclasses import fields
from functools import lru_cache
from typing import Any, NamedTuple

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, PointerProperty
from bpy.types import Action, Context, PropertyGroup

from ....runtime.anatomy import FEET, Anatomy
from ....runtime.errors import FootfallError
from ...authoring.gaits import GaitRecipe
from ...authoring.gaits.patterns import SIDES
from ...authoring.gaits.style import Style
from ...authoring.gaits.timing import time_gait
from ...jobs.clips import regenerating
from ...jobs.clips.creating import derived_from
from ...jobs.clips.recipes import parsed_recipe, recipe_kind, recipe_text
from ...preview import live
from ...preview.hooks import Hooks
from ...scene.rig.building import GameRig
from ..clips.playback import select_clip, selected_clip
from ..common import SidebarPanel, editing, once_a_draw, require_rig, title

MAIN_SLIDERS = ("exaggeration", "weight", "energy", "crouch", "step_height", "stance_width")
DETAIL_SLIDERS = tuple(item.name for item in fields(Style) if item.name not in MAIN_SLIDERS)
OVERRIDES = ("stride", "frequency", "duty", "phases")
"""Each has a switch, `set_stride` and so on. While that is off, the field shows the automatic value."""

_FIELDS = {item.name: item for item in fields(GaitRecipe)}
# Fields are float32, whose 0.3 would be stored as 0.30000001.
_DIGITS = 4


class Settings(NamedTuple):
    recipe: GaitRecipe
    timing: dict[str, Any]
    """What speed and `OVERRIDES` come to, whether set or automatic."""


def selected_gait(context: Context) -> Action | None:
    action = selected_clip(context)
    return action if action and recipe_kind(action) == "gait" and action.is_editable else None


@once_a_draw
def settings_of(context: Context) -> Settings | None:
    try:
        action = selected_gait(context)
        return _settings(require_rig(context).anatomy, recipe_text(action)) if action else None
    except FootfallError:
        return None


def change_gait(context: Context, **changes: Any) -> None:
    """If that proves impossible, the Gaits panel says why."""
    with editing("clip"):
        if action := selected_gait(context):
            rig = require_rig(context)
            regenerating.update_gait(rig, action, changes)
            show_changes(context, rig, action)


def show_changes(context: Context, rig: GameRig, action: Action) -> None:
    select_clip(context, rig, action)
    if live.session:
        # The preview plays a gait together with its grounded variant.
        grounded = [other for other in derived_from(rig, action) if recipe_kind(other) == "grounded"]
        regenerating.refresh_clips(rig, grounded)


class GaitSubPanel(SidebarPanel):
    bl_parent_id = "FOOTFALL_PT_gaits"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return settings_of(context) is not None


@lru_cache(maxsize=4)
def _settings(anatomy: Anatomy, text: str) -> Settings:
    recipe = parsed_recipe(text)
    timing = time_gait(anatomy, recipe, recipe.pattern)
    values = {"speed": timing.speed, "stride": timing.stride, "frequency": 1 / timing.duration}
    return Settings(recipe, values | {"duty": tuple(timing.duty.tolist()), "phases": tuple(timing.land.tolist())})


def _getter(name: str, fallback: Any) -> Callable[[PropertyGroup], Any]:
    def get(_group: PropertyGroup) -> Any:
        settings = settings_of(bpy.context)
        if settings is None:
            return fallback
        # A stride takes whole frames, so a field that showed the outcome would stick while it is dragged.
        asked = getattr(settings.recipe, name)
        return settings.timing[name] if asked is None or name in ("duty", "phases") else asked

    return get


def _rounded(value: Any) -> Any:
    return round(value, _DIGITS) if isinstance(value, float) else tuple(map(_rounded, value))


def _number(name: str, label: str = "", **options: Any) -> Any:
    item = _FIELDS[name]
    is_per_foot = "size" in options
    default = item.metadata["low"] if item.default is None else item.default
    default = (default,) * len(FEET) if is_per_foot and not isinstance(default, tuple) else default
    return (FloatVectorProperty if is_per_foot else FloatProperty)(
        name=label or title(name),
        description=item.metadata["description"],
        default=default,
        min=item.metadata["low"],
        max=item.metadata["high"],
        options=set(),
        get=_getter(name, default),
        set=lambda _group, value: change_gait(bpy.context, **{name: _rounded(value)}),
        **{"step": 1} | options,
    )


def _switch(name: str) -> Any:
    def get(_group: PropertyGroup) -> bool:
        settings = settings_of(bpy.context)
        return settings is not None and getattr(settings.recipe, name) is not None

    def put(_group: PropertyGroup, is_set: bool) -> None:
        if settings := settings_of(bpy.context):
            change_gait(bpy.context, **{name: _rounded(settings.timing[name]) if is_set else None})

    description = f"Set the {name} yourself, rather than have the animal's size and speed decide"
    return BoolProperty(name=f"Set {title(name)}", description=description, options=set(), get=get, set=put)


def _get_side(_group: PropertyGroup) -> int:
    settings = settings_of(bpy.context)
    return 1 + SIDES.index(settings.recipe.side) if settings and settings.recipe.side else 0


class FootfallGait(PropertyGroup):
    __annotations__ = {
        **{name: _number(name) for name in (*MAIN_SLIDERS, *DETAIL_SLIDERS)},
        **{f"set_{name}": _switch(name) for name in OVERRIDES},
        "speed": _number("speed", "Speed (m/s)", soft_min=0.1, soft_max=25, step=5),
        "stride": _number("stride", "Stride (m)", soft_min=0.05, soft_max=10),
        "frequency": _number("frequency", "Frequency", soft_min=0.2, soft_max=6),
        "duty": _number("duty", size=len(FEET)),
        "phases": _number("phases", size=len(FEET)),
        "limp": _number("limp", size=len(FEET)),
        "look": _number("look", "Look (°)", step=100, precision=0),
        "side": EnumProperty(
            name="Lead",
            description="The leading leg, or the way to step or turn",
            items=[("auto", "Auto", "The gait's usual side"), *((side, title(side), "") for side in SIDES)],
            options=set(),
            get=_get_side,
            set=lambda _group, index: change_gait(bpy.context, side=(None, *SIDES)[index]),
        ),
    }


CLASSES = (FootfallGait,)


def register(hooks: Hooks) -> None:
    hooks.properties(bpy.types.Scene, footfall_gait=PointerProperty(type=FootfallGait))
