"""The start and stop clips of a game rig's gaits."""

from bpy.types import Action

from ...authoring.graph.starts import PARTS
from ...scene.clips.actions import clip_name, find_action, recipe_kind
from ...scene.game_rig import GameRig
from ...scene.progress import Steps
from ..graph import driving
from .creating import add_clip, derive, derived_from, require_clip


def make_start_and_stop(rig: GameRig, gait: Action | str) -> list[Action]:
    return [derive(rig, {"kind": part}, gait) for part in PARTS]


def add_missing_starts(rig: GameRig) -> Steps[list[Action]]:
    """The starts and stops that the played gaits lack. A gait that is repaired on the fly is stored first."""
    gaits, made = [] if rig.anatomy.is_reversed else driving.selection_of(rig).gaits, []
    for done, gait in enumerate(gaits):
        yield done / len(gaits), f"Starting and stopping the {gait.name}"
        action = find_action(rig, gait.name) or add_clip(rig, gait, {"source": require_clip(rig, gait.source or "")})
        present = {recipe_kind(other) for other in derived_from(rig, action)}
        made += [derive(rig, {"kind": part}, clip_name(action)) for part in PARTS if part not in present]
    return made
