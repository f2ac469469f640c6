"""A ready-made graph for a game rig to keep, and the clips that its own graph plays."""

from dataclasses import replace

from bpy.types import Action

from ...runtime import Anatomy, Clip, FootfallError, Graph, compile_graph
from ..authoring.graph.casting import cast, favoured
from ..authoring.graph.forms import clip_names, with_clips_renamed
from ..authoring.graph.gears import completed
from ..authoring.graph.graphs import default_graph
from ..authoring.graph.motion_layers import as_played
from ..authoring.rigging.rebuild import listed
from ..scene.clips import clip_actions, clip_name, read_clip
from ..scene.game_rig import GameRig
from ..scene.graphs import own_graph
from . import rigs
from .clips import add_clip, authoring_anatomy, require_clip
from .driving import cast_of
from .makers import recipe_kind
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
    own = [read_clip(rig, action) for action in clip_actions(rig) if recipe_kind(action) != "take"]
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


def sidecar_graph(
    rig: GameRig, anatomy: Anatomy, clips: list[Clip], unique: list[Clip], is_whole: bool
) -> tuple[Graph | None, list[str]]:
    """The rig's own graph or else the default one, under the names of `unique`; and why the own one is left out."""
    try:
        graph = own_graph(rig.object)
        if graph and (is_whole or {clip.name for clip in clips}.issuperset(clip_names(graph))):
            compile_graph(graph, anatomy, clips)
            if missing := sorted(set(clip_names(graph)) - {clip.name for clip in clips}):
                raise FootfallError(f"It names {listed(missing)}, which the file lacks. Remove those nodes.")
            return with_clips_renamed(graph, {old.name: new.name for old, new in zip(clips, unique, strict=True)}), []
    except FootfallError as error:
        return None, [f"The sidecar has no graph. {error}"]
    try:
        passed_over = _passed_over(rig, clips)
        return default_graph(new for old, new in zip(clips, unique, strict=True) if old.name not in passed_over), []
    except FootfallError:
        return None, []


def _passed_over(rig: GameRig, clips: list[Clip]) -> set[str]:
    """The gaits among `clips` that the preview does not play, if they hold all those that it does."""
    if all(clip.origin != "repaired" for clip in clips):
        return set()
    chosen = cast_of(rig, only_gaits=True)
    played = {clip.name for clip in chosen.gaits.values()}
    gaits = {clip.name for clip in clips if clip.speed and not clip.variant and clip.origin != "grounded"}
    return gaits - played if chosen.has_own_gaits and played <= gaits else set()
