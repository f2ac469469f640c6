"""A ready-made graph for a game rig to keep, and the clips that its own graph plays."""

from dataclasses import replace

from bpy.types import Action

from ...runtime import Clip, Graph
from ..authoring.graph.casting import cast, favoured
from ..authoring.graph.forms import clip_names, with_clips_renamed
from ..authoring.graph.gears import completed
from ..authoring.graph.graphs import default_graph
from ..authoring.graph.motion_layers import as_played
from ..scene.clips import clip_actions, clip_name, read_clip
from ..scene.game_rig import GameRig
from . import rigs
from .clips import add_clip, authoring_anatomy, require_clip
from .makers import kind_of
from .progress import Progress


def own_clips(rig: GameRig, graph: Graph) -> list[Clip]:
    """Those that `graph` names and the rig has, in place: the runtime moves the root."""
    names = clip_names(graph)
    clips = (read_clip(rig, action) for action in clip_actions(rig) if clip_name(action) in names)
    return as_played(rig.anatomy, graph, clips)


def ready_graph(rig: GameRig, style: str, progress: Progress, tried: Action | None = None) -> Graph:
    """The clips that `style` needs besides become actions, so that the animator can pick and edit them.

    The gaits are those that the preview plays while the clip `tried` is on trial.
    """
    progress(0, "Making the clips")
    own = [read_clip(rig, action) for action in clip_actions(rig) if kind_of(action) != "take"]
    selected = next((clip for clip in own if tried and clip.name == clip_name(tried)), None)
    clips = cast(rig.anatomy, own, favoured(own, selected)).clips
    every = completed(authoring_anatomy(rig), clips, style, rigs.species_of(rig))
    graph, made = default_graph(every, style), [clip for clip in every if clip not in own]
    names: dict[str, str] = {}
    for done, clip in enumerate(made):
        progress(done / len(made), f"Keying {clip.name}")
        source = clip.source and names.get(clip.source, clip.source)
        inputs = {"source": require_clip(rig, source)} if source else {}
        names[clip.name] = clip_name(add_clip(rig, replace(clip, source=source), inputs))
    return with_clips_renamed(graph, names)
