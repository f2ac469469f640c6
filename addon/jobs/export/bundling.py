"""A game rig as a bundle, which plays just as the preview does."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ....runtime import Anatomy, Bundle, Clip, save_bundle
from ....runtime.bundle import StoredClip
from ...authoring.graph.node_fields import clip_names
from ...authoring.rig.reverse import convert_clip
from ...scene.files import outputs
from ...scene.graph.playable import playable
from ...scene.rig.building import GameRig
from ...scene.rig.ragdolls import stored_ragdolls
from ..clips.creating import DEFAULT_FPS
from ..ragdoll.falling import ready_to_fall
from ..rig import lookup


def write_bundle(
    rig: GameRig, anatomy: Anatomy, chosen: Sequence[Clip], path: Path
) -> tuple[list[Clip], dict[str, StoredClip]]:
    """Write the graph's clips as they were made, and the rest of `chosen`, which are on `anatomy` already."""
    ragdolls = stored_ragdolls(rig)
    falls = ready_to_fall(rig, DEFAULT_FPS, keep=False)[1] if ragdolls else None
    graph, played = playable(rig, species=lookup.species_of(rig), falls=falls)
    played = [clip for clip in played if clip.name in clip_names(graph)]
    if anatomy is not rig.anatomy:
        played = [convert_clip(clip, rig.anatomy, anatomy) for clip in played]
    clips = list({clip.name: clip for clip in (*chosen, *played)}.values())
    with outputs.atomic_output(path) as temporary:
        return clips, save_bundle(Bundle(replace(anatomy, ragdolls=ragdolls), tuple(clips), graph), temporary)
