"""A ready-made graph for a game rig to keep, and the graph that goes with an exported file."""

from collections.abc import Sequence
from dataclasses import replace

from bpy.types import Action

from ....runtime import Clip, FootfallError, Graph, compile_graph
from ...authoring.graph.gait_selection import on_trial
from ...authoring.graph.node_fields import clip_names, with_clips_renamed
from ...authoring.graph.replacements import polished_clips
from ...authoring.rig.rebuild import listed
from ...scene.clips.actions import clip_name
from ...scene.game_rig import GameRig
from ...scene.graph.gait_picks import store_picks
from ...scene.graph.own_graph import GRAPH_PROPERTY
from ...scene.graph.playable import playable, request_of, rig_clips
from ...scene.progress import Progress
from ..clips.creating import add_clip, authoring_anatomy, require_clip


def ready_graph(rig: GameRig, style: str, progress: Progress, tried: Action | None = None) -> Graph:
    """Build the graph for `style`. The extra clips that it needs become actions, so that they can be edited.

    The gaits are those that the preview plays while the animator is trying out the clip `tried`.
    """
    progress(0, "Making the clips")
    own = rig_clips(rig)
    selected = next((clip for clip in own if tried and clip.name == clip_name(tried)), None)
    request = on_trial(authoring_anatomy(rig), own, request_of(rig), selected)
    graph, every = playable(rig, own, request, style, afresh=True)
    made = [clip for clip in every if all(clip.name != other.name for other in own)]
    names: dict[str, str] = {}
    for done, clip in enumerate(made):
        progress(done / len(made), f"Keying {clip.name}")
        source = clip.source and names.get(clip.source, clip.source)
        inputs = {"source": require_clip(rig, source)} if source else {}
        names[clip.name] = clip_name(add_clip(rig, replace(clip, source=source), inputs))
    if selected and selected.name in polished_clips(own):
        # Without a pick, the polished clip would take the place of the one that was tried.
        store_picks(rig.object, {gait: require_clip(rig, name) for gait, name in request.picks.items()})
    return with_clips_renamed(graph, names)


def shipped_graph(
    rig: GameRig, clips: Sequence[Clip], is_whole: bool, completes: bool = False
) -> tuple[Graph | None, list[Clip], list[str]]:
    """The graph for a file that holds `clips`, the other clips that the file must then hold, and notes.

    Only the names of `clips` count, and the graph uses the rig's names. The other clips are repairs and variants of
    gaits that the rig does not keep: on its own anatomy, in place, and at their own rates. `is_whole` says that
    `clips` are all those that are ticked for export. If not, nothing is added, and the graph makes do with them.
    With `completes`, a whole graph also gets what the preview's does, such as the turns on the spot.
    """
    names, kept, request = {clip.name for clip in clips}, rig_clips(rig), request_of(rig)
    absent = {clip.name for clip in kept} - names
    request = replace(request, left_out=absent, may_make=request.may_make and is_whole)

    def shipped(afresh: bool) -> tuple[Graph, list[Clip], list[Clip]]:
        graph, played = playable(rig, kept, request, "gaited" if completes and is_whole else None, afresh=afresh)
        return graph, played, [clip for clip in played if clip.name in clip_names(graph) - names - absent]

    try:
        if GRAPH_PROPERTY in rig.object:
            graph, played, extras = shipped(afresh=False)
            missing = sorted(clip_names(graph) - names - {clip.name for clip in extras})
            if is_whole or not missing:
                compile_graph(graph, rig.anatomy, played)
                if missing:
                    raise FootfallError(f"It names {listed(missing)}, which the file lacks. Remove those nodes.")
                return graph, extras, []
    except FootfallError as error:
        return None, [], [f"The sidecar has no graph. {error}"]
    try:
        graph, _, extras = shipped(afresh=True)
    except FootfallError:
        return None, [], []
    return graph, extras, []
