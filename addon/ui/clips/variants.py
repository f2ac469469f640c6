"""The Variants panel: what a game needs besides the gaits themselves."""

from collections.abc import Callable

from bpy.props import EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Action, Context, Event, UILayout

from ... import api
from ...authoring.actions.idle import MOODS
from ...jobs.rig import lookup
from ...scene.clips.actions import clip_actions, clip_info, clip_name
from ..common import GameRigOperator, SidebarPanel, active_rig, clip_fps, require_rig, title
from ..gaits.details import GaitOperator
from .clip_list import KIND_ICONS
from .playback import (
    ClipOperator,
    FullClipOperator,
    listing_order,
    select_clip,
    select_some_clip,
    selected_clip,
    selected_info,
)

_NOISE = ("noise", "Noise Layer", "A long, slight layer to play over anything, so that no two loops look alike")
_MOODS = [*((mood, title(mood), f"Stand and look {mood}") for mood in MOODS if mood != _NOISE[0]), _NOISE]


class FOOTFALL_OT_make_grounded(FullClipOperator):
    """Make or update the selected clip's twin with every foot on the ground, which the animal blends to as it stops"""

    bl_idname = "footfall.make_grounded"
    bl_label = "Grounded Variant"

    def run(self, context: Context) -> None:
        select_clip(context, self.rig, api.make_grounded(self.rig.object, selected_clip(context)))


class FOOTFALL_OT_make_start_and_stop(FullClipOperator):
    """Make or update the clips that lead from the stance into the selected gait and back, with root motion"""

    bl_idname = "footfall.make_start_and_stop"
    bl_label = "Start and Stop"

    def run(self, context: Context) -> None:
        select_clip(context, self.rig, api.make_starts_and_stops(self.rig.object, selected_clip(context))[0])


class FOOTFALL_OT_mirror(ClipOperator):
    """Make or update the selected clip's twin with left and right exchanged"""

    bl_idname = "footfall.mirror"
    bl_label = "Mirror"

    def run(self, context: Context) -> None:
        select_clip(context, self.rig, api.mirror(self.rig.object, selected_clip(context)))


class FOOTFALL_OT_make_family(GaitOperator):
    """Make or update a blend space: the selected gait at several speeds and looks, all with the same footfalls"""

    bl_idname = "footfall.make_family"
    bl_label = "Make Family"

    speeds: IntProperty(
        name="Speeds", description="How many, closest together at the slow end", default=4, min=2, max=12
    )
    looks: IntProperty(
        name="Looks a Side", description="How many looks to the left, and to the right", default=2, min=0, max=4
    )
    widest: IntProperty(
        name="Widest Look", description="In degrees. Far round, the animal strafes", default=180, min=10, max=180
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        return set(context.window_manager.invoke_props_dialog(self))

    def run(self, context: Context) -> str:
        looks = [round(self.widest * (step + 1) / self.looks) for step in range(self.looks)]
        made = api.make_family(
            self.rig.object, selected_clip(context), speeds=self.speeds, looks=looks, progress=self.progress
        )
        return f"The family of '{clip_name(selected_clip(context))}' has {len(made)} clips"


class FOOTFALL_OT_make_idle(GameRigOperator):
    """Make or update an idle that plays on top of any stance: breath, weight shifts, head and tail"""

    bl_idname = "footfall.make_idle"
    bl_label = "Additive Idle"
    bl_options = {"REGISTER", "UNDO"}

    mood: EnumProperty(name="Mood", description="How the animal stands", items=_MOODS, default="calm")
    strength: FloatProperty(name="Strength", description="Scales the motion", default=1, min=0, max=3)
    seconds: FloatProperty(name="Seconds", description="How long it lasts; 0 for the mood's own length", min=0, max=300)
    seed: IntProperty(
        name="Seed", description="Another number gives another performance, or another noise layer", min=0
    )

    def run(self, context: Context) -> None:
        seconds = max(self.seconds, 1) if self.seconds else None
        idle = api.make_idle(
            self.rig.object, mood=self.mood, seconds=seconds, strength=self.strength, seed=self.seed, fps=clip_fps()
        )
        select_clip(context, self.rig, idle)


def _clip_search(additive: bool) -> Callable[[object, Context, str], list[str]]:
    def names(_operator: object, context: Context, _typed: str) -> list[str]:
        others = (action for action in clip_actions(require_rig(context)) if action != selected_clip(context))
        infos = map(clip_info, sorted(others, key=listing_order))
        return [info.name for info in infos if bool(info.reference) == additive]

    return names


class _AdditiveOperator(ClipOperator):
    """Asks for a second clip, and warns of a base that will spoil the result."""

    needs = (
        *ClipOperator.needs,
        (lambda c: not selected_info(c).reference, "The selected clip is an additive. Select an ordinary clip"),
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        heading = f"{self.bl_label}: {clip_name(selected_clip(context))}"
        return set(context.window_manager.invoke_props_dialog(self, title=heading))

    def show(self, context: Context, action: Action) -> None:
        select_clip(context, self.rig, action)
        for warning in api.additive_warnings(self.rig.object, action):
            self.warn(warning)


class FOOTFALL_OT_make_additive(_AdditiveOperator):
    """Make an additive of what the selected clip has and another has not, such as a tired run minus the run"""

    bl_idname = "footfall.make_additive"
    bl_label = "Make Additive"

    base: StringProperty(name="Minus", description="The clip to subtract", search=_clip_search(additive=False))

    def run(self, context: Context) -> None:
        self.show(context, api.make_additive(self.rig.object, selected_clip(context), self.base))


class FOOTFALL_OT_apply_additive(_AdditiveOperator):
    """Make a clip of the selected one with an additive on top. Its feet stay where they were"""

    bl_idname = "footfall.apply_additive"
    bl_label = "Apply Additive"

    additive: StringProperty(name="Plus", description="The additive to lay over it", search=_clip_search(additive=True))
    weight: FloatProperty(name="Weight", description="How much of the additive", default=1, min=0, max=2)

    def run(self, context: Context) -> None:
        self.show(
            context, api.apply_additive(self.rig.object, self.additive, selected_clip(context), weight=self.weight)
        )


class FOOTFALL_OT_make_reverse_chain(GameRigOperator):
    """Make or refresh a second skeleton whose legs hang from the feet, with every clip baked onto it"""

    bl_idname = "footfall.make_reverse_chain"
    bl_label = "Reverse-Chain Rig"

    def run(self, context: Context) -> str:
        made = api.make_reverse_chain(self.rig.object, progress=self.progress)
        select_some_clip(context, self.rig)
        return f"'{made.name}' has every clip of '{self.rig.object.name}'"


class FOOTFALL_PT_variants(SidebarPanel):
    bl_label = "Variants"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: UILayout, context: Context) -> None:
        rig = active_rig(context)
        column = layout.column()
        column.operator(FOOTFALL_OT_make_grounded.bl_idname, icon=KIND_ICONS["grounded"])
        column.operator(FOOTFALL_OT_make_start_and_stop.bl_idname, icon=KIND_ICONS["start"])
        column.operator(FOOTFALL_OT_mirror.bl_idname, icon=KIND_ICONS["mirror"])
        column.operator(FOOTFALL_OT_make_family.bl_idname, text="Make Family...", icon=KIND_ICONS["family"])
        column.separator()
        column.operator_menu_enum(FOOTFALL_OT_make_idle.bl_idname, "mood", icon=KIND_ICONS["idle"])
        column.operator(FOOTFALL_OT_make_additive.bl_idname, text="Make Additive...", icon=KIND_ICONS["difference"])
        column.operator(FOOTFALL_OT_apply_additive.bl_idname, text="Apply Additive...", icon=KIND_ICONS["layered"])
        column.separator()
        label = "Refresh Reverse-Chain Rig" if rig and lookup.find_reverse_rig(rig) else "Reverse-Chain Rig"
        column.operator(FOOTFALL_OT_make_reverse_chain.bl_idname, text=label, icon="CON_KINEMATIC")


CLASSES = (
    FOOTFALL_OT_make_grounded,
    FOOTFALL_OT_make_start_and_stop,
    FOOTFALL_OT_mirror,
    FOOTFALL_OT_make_family,
    FOOTFALL_OT_make_idle,
    FOOTFALL_OT_make_additive,
    FOOTFALL_OT_apply_additive,
    FOOTFALL_OT_make_reverse_chain,
    FOOTFALL_PT_variants,
)
