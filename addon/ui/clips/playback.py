"""The selected clip, which is simply the action that the game rig plays."""

import bpy
from bpy.types import Action, Context

from ...jobs.rig import lookup
from ...scene.clips.actions import clip_actions, clip_info, clip_name, find_action, play_clip
from ...scene.clips.info import ClipInfo
from ...scene.game_rig import SOURCE_PROPERTY
from ...scene.rig.building import GameRig
from ..common import GameRigOperator, active_rig, once_a_draw

POSE_KINDS = ("look", "slope", "brace")
"""Clips that only the graph has a use for."""

_Rank = tuple[int, bool, float, str]


@once_a_draw
def selected_clip(context: Context) -> Action | None:
    rig = active_rig(context)
    animation = rig and rig.object.animation_data
    return animation.action if rig and animation and animation.action in clip_actions(rig) else None


def selected_info(context: Context) -> ClipInfo:
    """Only where a clip is known to be selected."""
    return clip_info(selected_clip(context))


def select_clip(context: Context, rig: GameRig, action: Action) -> None:
    """Put a clip on the game rig and on its reverse-chain twin, and fit the preview range to it."""
    play_clip(rig, action)
    if twin := lookup.find_reverse_rig(rig):
        play_clip(twin, find_action(twin, clip_name(action)))
    start, end = map(round, action.frame_range)
    # A loop's last frame repeats its first.
    end = max(end - clip_info(action).loop, start)
    scene = context.scene
    scene.use_preview_range = True
    scene.frame_preview_start, scene.frame_preview_end = start, end
    if not start <= scene.frame_current <= end:
        scene.frame_current = start


def select_some_clip(context: Context, rig: GameRig) -> None:
    """Keep the selected clip, or else select the first that is listed."""
    if action := selected_clip(context) or min(clip_actions(rig), key=listing_order, default=None):
        select_clip(context, rig, action)


def listing_order(action: Action) -> list[_Rank]:
    """Generated gaits from slow to fast, the animator's own clips, and the rest; each with what comes from it."""
    line = [action]
    while isinstance(source := line[0].get(SOURCE_PROPERTY), Action) and source not in line:
        line.insert(0, source)
    return list(map(_rank, line))


def _rank(action: Action) -> _Rank:
    info = clip_info(action)
    speed = sum(part**2 for part in info.velocity)
    kind = info.recipe_kind
    if info.source:
        return kind == "family", info.origin != "grounded", 0, info.name
    groups = kind == "gait", info.origin in ("original", "repaired"), kind not in POSE_KINDS, True
    return groups.index(True), not speed, speed, info.name


def start_playing(context: Context) -> None:
    if not bpy.app.background and context.screen and not context.screen.is_animation_playing:
        bpy.ops.screen.animation_play()


class ClipOperator(GameRigOperator):
    needs = (*GameRigOperator.needs, (selected_clip, "Select a clip in the Gaits list"))


class FullClipOperator(ClipOperator):
    """For a clip that is neither a grounded variant nor an additive."""

    needs = (
        *ClipOperator.needs,
        (lambda context: selected_info(context).origin != "grounded", "The selected clip is grounded. Select a gait"),
        (lambda context: selected_info(context).origin != "additive", "The selected clip is additive. Select a gait"),
    )
