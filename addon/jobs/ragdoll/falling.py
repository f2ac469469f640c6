"""Making an animal ready to be hit, knocked down and blown up."""

from dataclasses import replace

from ....runtime import Anatomy, Clip
from ...authoring.actions.falling import fall_role, missing_fall_clips
from ...scene.clips.actions import clip_actions, read_clip
from ...scene.game_rig import GameRig
from ...scene.rig.species import species_of
from ..clips.creating import add_clip, authoring_anatomy
from .fitting import ragdolls_of


def ready_to_fall(rig: GameRig, fps: float, keep: bool = True) -> tuple[Anatomy, list[Clip]]:
    """The rig's anatomy with its ragdolls, and its get-ups and flail.

    Those that the rig lacks are generated, and with `keep` become actions that the animator can edit.
    """
    anatomy = replace(authoring_anatomy(rig), ragdolls=ragdolls_of(rig))
    present = [clip for action in clip_actions(rig) if fall_role(clip := read_clip(rig, action))]
    made = missing_fall_clips(anatomy, present, fps, species_of(rig))
    if keep:
        made = [read_clip(rig, add_clip(rig, clip)) for clip in made]
    # The animator's own come first, so they are preferred where two clips start from the same lying pose.
    return anatomy, sorted([*present, *made], key=lambda clip: clip.origin != "original")
