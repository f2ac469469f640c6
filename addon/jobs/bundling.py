"""A game rig as a bundle, which plays just as the preview does."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...runtime import Anatomy, Bundle, Clip, save_bundle
from ...runtime.bundle import StoredClip
from ..authoring.graph.forms import clip_names
from ..authoring.graph.gears import completed
from ..authoring.graph.graphs import default_graph
from ..authoring.graph.motion_layers import with_motion
from ..authoring.rigging.reverse import convert_clip
from ..scene import files
from ..scene.game_rig import GameRig
from ..scene.graphs import own_graph
from ..scene.ragdolls import stored_ragdolls
from . import rigs
from .driving import driving_clips
from .falling import ready_to_fall
from .graphs import own_clips


def write_bundle(
    rig: GameRig, anatomy: Anatomy, chosen: Sequence[Clip], path: Path
) -> tuple[list[Clip], dict[str, StoredClip]]:
    """Write the graph's clips as they were made, and the rest of `chosen`, which are on `anatomy` already."""
    if graph := own_graph(rig.object):
        played = own_clips(rig, graph)
    else:
        played = completed(rig.anatomy, driving_clips(rig), "gaited", rigs.species_of(rig))
        graph = default_graph(played)
        played = [clip for clip in played if clip.name in clip_names(graph)]
    if ragdolls := stored_ragdolls(rig):
        played = ready_to_fall(rig, played, keep=False)[1]
        graph = with_motion(graph, played)
    if anatomy is not rig.anatomy:
        played = [convert_clip(clip, rig.anatomy, anatomy) for clip in played]
    clips = list({clip.name: clip for clip in (*chosen, *played)}.values())
    with files.atomic_output(path) as temporary:
        return clips, save_bundle(Bundle(replace(anatomy, ragdolls=ragdolls), tuple(clips), graph), temporary)
