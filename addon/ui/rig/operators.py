"""The Rig panel's operators: one button from a bare rig to a drivable animal, and the way back."""

from dataclasses import replace

from bpy.props import BoolProperty, FloatProperty
from bpy.types import Context, Event, Object, OperatorProperties

from ....runtime import FootfallError
from ... import api
from ...authoring.rig.corrections import was_built_from
from ...authoring.rig.sizing import HIP_HEIGHTS
from ...jobs.clips import regenerating, starting
from ...jobs.rig import removing, setup
from ...preview import live
from ...preview.viewport.framing import bring_into_view, face_from_the_front
from ...scene.clips.actions import clip_infos
from ...scene.progress import Steps, silent, within
from ...scene.rig.building import GameRig
from ...scene.rig.species import species_of
from ...scene.source.hiding import hide_rig, show_rig
from ...scene.source.mappings import mapping_of, store_mapping, stored_mapping
from ...scene.source.survey import skinned_meshes
from ..clips.playback import select_some_clip
from ..common import (
    NO_SOURCE,
    GameRigOperator,
    Operator,
    SourceOperator,
    active_armature,
    active_rig,
    active_source,
    clip_fps,
    cursor_progress,
    require_rig,
    wrapped,
)
from ..stepping import SteppedOperator

_DIALOG_WIDTH = 340


def is_outdated(rig: GameRig) -> bool:
    """Whether the anatomy was corrected after the game rig was built."""
    source, link = rig.source, rig.record.link
    mapping = stored_mapping(source) if source else None
    return bool(mapping and link and not was_built_from(mapping, rig.anatomy, link.drivers))


def rebuild(context: Context, progress: api.Progress) -> GameRig:
    old = active_rig(context)
    was_corrected = bool(old and is_outdated(old))
    rig = GameRig(api.build_game_rig(active_source(context), progress=progress))
    if was_corrected:
        regenerating.refresh(rig)
    return rig


def make_drivable(context: Context, progress: api.Progress) -> GameRig:
    """Set up what the animal lacks, without bringing back gaits that the animator has removed."""
    rig = active_rig(context)
    infos = clip_infos(rig) if rig else []
    has_gait = any(info.recipe_kind == "gait" and not info.variant for info in infos)
    return GameRig(
        api.set_up(
            active_armature(context), gaits=() if has_gait else None, fps=clip_fps(), own_gaits=True, progress=progress
        )
    )


class FOOTFALL_OT_set_up(SteppedOperator):
    """Find the anatomy, and make what is missing of the game rig, gaits, grounded variants, starts, stops and idle"""

    bl_idname = "footfall.set_up"
    bl_label = "Set Up Quadruped"

    def steps(self, context: Context) -> Steps[str]:
        if (old := active_rig(context)) and is_outdated(old):
            yield 0, "Building the game rig"
            rebuild(context, silent)
        making = setup.set_up(active_armature(context), None, None, None, clip_fps(), own_gaits=False)
        rig = GameRig((yield from within(making, 0, 0.6)).object)
        yield from within(starting.add_missing_starts(rig), 0.6, 1)
        select_some_clip(context, rig)
        if old is None:
            face_from_the_front(rig.object)
        bring_into_view(rig.object)
        animal = f"{species_of(rig).name}, hips {rig.anatomy.hip_height:.3g} m high"
        return f"'{rig.object.name}' is ready to drive ({animal}), with {len(clip_infos(rig))} clips"


class FOOTFALL_OT_build(SourceOperator):
    """Build the game rig from your rig, or bring it up to date with your bones, skin, actions and corrections"""

    bl_idname = "footfall.build"
    bl_label = "Build Game Rig"

    def run(self, context: Context) -> str:
        with cursor_progress(context) as progress:
            rig = rebuild(context, progress)
        select_some_clip(context, rig)
        return f"Built '{rig.object.name}', with {len(rig.anatomy.skeleton)} bones"


class FOOTFALL_OT_set_hip_height(GameRigOperator):
    """Say how high the real animal's hips are, which sets its timing. The game rig is scaled to match"""

    bl_idname = "footfall.set_hip_height"
    bl_label = "Set Hip Height"

    metres: FloatProperty(
        name="Metres",
        description="From the ground to the hip joints of the real animal",
        default=0.6,
        min=HIP_HEIGHTS[0],
        max=HIP_HEIGHTS[1],
        precision=3,
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.metres = require_rig(context).anatomy.hip_height
        return set(context.window_manager.invoke_props_dialog(self, width=_DIALOG_WIDTH))

    def draw(self, context: Context) -> None:
        self.layout.prop(self, "metres")
        wrapped(
            self.layout, _DIALOG_WIDTH, "About 0.25 for a cat, 0.6 for a wolf, 1.3 for a horse and 2 for an elephant."
        )

    def run(self, context: Context) -> None:
        with cursor_progress(context) as progress:
            obj = require_rig(context).object
            rig = GameRig(api.set_up(obj, gaits=(), hip_height=self.metres, fps=clip_fps(), progress=progress))
        select_some_clip(context, rig)
        bring_into_view(rig.object)


class FOOTFALL_OT_set_neutral(GameRigOperator):
    """Start every generated clip from the pose that the selected rig has now: tail, head, jaw, wings and stance"""

    bl_idname = "footfall.set_neutral"
    bl_label = "Set Neutral Pose"

    reset: BoolProperty(name="Reset", description="Leave the pose to Footfall again", options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        return "Take the neutral pose from your idle, or else relax the bind pose" if properties.reset else ""

    def run(self, context: Context) -> None:
        with cursor_progress(context) as progress:
            api.set_neutral_pose(active_armature(context), None if self.reset else api.SHOWN, progress=progress)


class FOOTFALL_OT_dismiss_warnings(Operator):
    """Accept the animal as it is, and put these messages away"""

    bl_idname = "footfall.dismiss_warnings"
    bl_label = "Dismiss"

    def run(self, context: Context) -> None:
        if source := active_source(context):
            store_mapping(source, replace(mapping_of(source), doubts=()))
        if rig := active_rig(context):
            replace(rig.record, notes=()).store(rig.object)


class FOOTFALL_OT_toggle_rig(Operator):
    """Hide or show this rig together with its meshes. Meshes that you had hidden stay hidden"""

    bl_idname = "footfall.toggle_rig"
    bl_label = "Hide or Show"
    bl_options = {"UNDO", "INTERNAL"}

    is_source: BoolProperty(name="Your Rig", description="Act on your own rig, rather than on the game rig")

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        if live.session:
            return "The preview hides your rigs. Leave it, or tick Hands Off to see them"
        return super().obstacle(context)

    def run(self, context: Context) -> None:
        armature = active_source(context) if self.is_source else require_rig(context).object
        if armature is None:
            raise FootfallError(f"{NO_SOURCE}.")
        parts = layer_parts(context, armature)
        if any(obj.visible_get() for obj in parts):
            hide_rig(armature, parts)
        else:
            _show(context, armature)


def _show(context: Context, armature: Object) -> None:
    rig = active_rig(context)
    show_rig(armature, layer_parts(context, armature), rig.record.left_out if rig else ())


def layer_parts(context: Context, armature: Object) -> list[Object]:
    """The armature and its meshes, but for any that the view layer leaves out."""
    present = set(context.view_layer.objects)
    return [obj for obj in (armature, *skinned_meshes(armature)) if obj in present]


class FOOTFALL_OT_remove_game_rig(GameRigOperator):
    """Delete the game rig with its meshes, clips, graph and ragdolls. Your own rig and its actions stay"""

    bl_idname = "footfall.remove_game_rig"
    bl_label = "Remove Game Rig"

    keep_edited: BoolProperty(
        name="Keep Edited Clips",
        description="Leave takes, clips with hand edits and the clips that they come from in the file, as actions",
        default=True,
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        rig = require_rig(context)
        self._edited = len(removing.edited_clips(rig))
        heading = f"Remove '{rig.object.name}'?"
        manager = context.window_manager
        return set(manager.invoke_props_dialog(self, width=_DIALOG_WIDTH, title=heading, confirm_text="Remove"))

    def draw(self, context: Context) -> None:
        fate = "Your own rig and its actions stay." if active_source(context) else "No rig is left to build it from."
        wrapped(self.layout, _DIALOG_WIDTH, f"Its clips, graph and ragdolls go with it. {fate}", "ERROR")
        if self._edited:
            self.layout.prop(self, "keep_edited", text=f"Keep takes and hand-edited clips ({self._edited})")

    def run(self, context: Context) -> str:
        obj, source = require_rig(context).object, active_source(context)
        name = obj.name
        live.stop()
        # Or the viewport would be left empty.
        if source and not any(part.visible_get() for part in layer_parts(context, source)):
            _show(context, source)
        kept = api.remove_game_rig(obj, keep_edited=self.keep_edited)
        if source:
            bring_into_view(source)
        return f"Removed '{name}'" + f", and kept {len(kept)} of its clips" * bool(kept)


CLASSES = (
    FOOTFALL_OT_set_up,
    FOOTFALL_OT_build,
    FOOTFALL_OT_set_hip_height,
    FOOTFALL_OT_set_neutral,
    FOOTFALL_OT_dismiss_warnings,
    FOOTFALL_OT_toggle_rig,
    FOOTFALL_OT_remove_game_rig,
)
