"""From an animal's clips to the graph that it plays and the clips that the graph needs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ....runtime import Anatomy, Clip, FootfallError, Graph
from ....runtime.graph.nodes import GaitSelector
from ..actions.falling import fall_role
from ..gaits.species import Species
from .default_graph import default_graph
from .gait_selection import Candidate, Choice, GaitRequest, Selection, select_gaits
from .gait_set import completed, goes_forward, is_plain_gait
from .motion_layers import as_played, with_motion
from .node_fields import clip_names, with_clips_renamed
from .own_actions import joined
from .replacements import grounded_variant, is_polished, mirror_image, original_of, origins_of, polished_clips
from .speed_slots import USUAL_GAITS, place_of
from .starts import PARTS

_ONE_SHOTS = ("one_shot", "hold")


class Playable(NamedTuple):
    graph: Graph
    clips: list[Clip]
    """In place, but for those whose own travel moves the root. A ready-made graph may not name them all."""


def assemble(
    anatomy: Anatomy,
    clips: Sequence[Clip],
    request: GaitRequest | None = None,
    own: Graph | None = None,
    style: str | None = "gaited",
    species: Species | None = None,
    falls: Sequence[Clip] | None = None,
) -> Playable:
    """The animal's `own` graph, or else the ready-made one of `style`, with polished clips in their origins' places.

    With no `style`, it is the gaited graph, and nothing is made but what the gaits themselves need. `falls` replace the
    get-ups and the flail among `clips`. Clips that are made have names that none of `clips` has.
    """
    request = request or GaitRequest()
    if own:
        graph, played = with_motion(own, falls) if falls else own, [*clips, *(falls or ())]
    else:
        played = _selected_clips(anatomy, clips, request, select_gaits(anatomy, clips, request))
        if falls is not None:
            played = [*(clip for clip in played if not fall_role(clip)), *falls]
        if style:
            played = completed(anatomy, played, style, species, request.fps, clips)
        played = joined(anatomy, played, request.may_make)
        graph = default_graph(played, style or "gaited", anatomy.gravity)
    known = list({clip.name: clip for clip in (*clips, *played)}.values())
    stand_ins = _stand_ins(anatomy, clip_names(graph), known, request)
    graph = with_clips_renamed(graph, {name: clip.name for name, clip in stand_ins.items()})
    final = {clip.name: clip for clip in (stand_ins.get(clip.name, clip) for clip in played)}
    names = clip_names(graph) if own else final.keys()
    return Playable(graph, as_played(anatomy, graph, (clip for name, clip in final.items() if name in names)))


def gait_choices(
    anatomy: Anatomy, clips: Sequence[Clip], request: GaitRequest, own: Graph | None
) -> tuple[Choice, ...]:
    """Which clip fills each gait of what `assemble` gives, and why."""
    if own is None:
        return select_gaits(anatomy, clips, request).choices
    by_name = {clip.name: clip for clip in clips}
    polished = polished_clips(clips, request.left_out, request.picks.values())
    rows = (row for node in own.nodes if isinstance(node, GaitSelector) for row in node.gaits)
    choices = []
    for clip in (by_name[row.clip] for row in rows if row.clip in by_name):
        gait = clip.gait if clip.origin == "generated" or not clip.speed else USUAL_GAITS[place_of(anatomy, clip)]
        choice, stand_in = Choice(gait or "gait", clip, "in your graph"), polished.get(clip.name)
        if stand_in and _is_picked(clip, request):
            gait = next(gait for gait, name in request.picks.items() if name in (clip.name, clip.source))
            choice = Choice(gait, clip, "your pick", (Candidate(stand_in.name, "you picked another"),), True)
        elif stand_in:
            loser = Candidate(clip.name, f"'{stand_in.name}' is polished from it")
            choice = Choice(choice.gait, stand_in, f"polished from '{clip.name}'", (loser,))
        choices.append(choice)
    return tuple(choices)


def _is_picked(clip: Clip, request: GaitRequest) -> bool:
    return any(name == clip.name or (clip.origin, clip.source) == ("repaired", name) for name in request.picks.values())


def _selected_clips(anatomy: Anatomy, clips: Sequence[Clip], request: GaitRequest, chosen: Selection) -> list[Clip]:
    """The gaits, the clips that go with them, and the grounded variants of both."""
    if not chosen.gaits:
        faults = (f"'{other.name}': {other.why_not}. " for choice in chosen.choices for other in choice.others)
        raise FootfallError(f"There is no gait to play. {''.join(faults)}Generate a walk, a trot or a gallop first.")
    gaits = [replace(gait, variant=None) if gait.variant else gait for gait in chosen.gaits]
    names = {gait.name for gait in gaits}
    shipping = [clip for clip in clips if clip.name not in request.left_out and clip.name not in names]
    extras = [clip for clip in shipping if _is_extra(clip, clips, request) and not _is_others_lead(clip, gaits, clips)]
    # The animator's own get-ups come first, and so win where two lie alike.
    extras.sort(key=lambda clip: not (fall_role(clip) and clip.origin == "original"))
    names |= {clip.name for clip in extras}
    grounded = [c for c in shipping if c.origin == "grounded" and c.source in names and not original_of(c, clips)]
    bare = [gait for gait in gaits if gait.origin != "generated" and all(gait.name != c.source for c in grounded)]
    made = [grounded_variant(anatomy, gait, clips) for gait in bare if request.may_make]
    return [*gaits, *extras, *grounded, *(clip for clip in made if clip.name not in request.left_out)]


def _is_extra(clip: Clip, clips: Sequence[Clip], request: GaitRequest) -> bool:
    """Whether a graph may use it beside the gaits: an idle, an action, a look pose, a turn or a family's member."""
    if clip.origin == "grounded" or clip.recipe.get("kind") in ("take", *PARTS) or is_plain_gait(clip):
        return False
    if original_of(clip, clips) and clip.kind not in _ONE_SHOTS:
        return False
    # One that was written to the controls plays by taking its origin's place.
    is_stand_in = any(origin.name not in request.left_out for origin in origins_of(clip, clips))
    return clip.origin != "original" or not (clip.kind == "gait" or is_stand_in)


def _is_others_lead(clip: Clip, gaits: list[Clip], clips: Sequence[Clip]) -> bool:
    """Whether it would pass for the other lead of a polished gait, though it has none of the polish."""
    if not goes_forward(clip) or clip.recipe.get("family") or clip.name in polished_clips(clips):
        return False
    polished = (gait for gait in gaits if is_polished(gait) and gait.gait == clip.gait)
    return any(clip.source not in [each.name for each in (gait, *origins_of(gait, clips))] for gait in polished)


def _stand_ins(anatomy: Anatomy, names: set[str], clips: list[Clip], request: GaitRequest) -> dict[str, Clip]:
    """What plays for those of `names` that are polished, or are grounded or mirrored from a clip that is."""
    by_name = {clip.name: clip for clip in clips}
    polished = polished_clips(clips, request.left_out, request.picks.values())
    known = list(clips)

    def stand_in(clip: Clip, seen: tuple[Clip, ...] = ()) -> Clip | None:
        if _is_picked(clip, request) or clip in seen:
            return None
        derive = {"grounded": grounded_variant, "mirror": mirror_image}.get(clip.recipe.get("kind", ""))
        source = by_name.get(clip.source or "")
        if clip.name in polished or not (derive and source and (new := stand_in(source, (*seen, clip)))):
            return polished.get(clip.name)
        derived = derive(anatomy, new, known)
        if derived.name in request.left_out or not (request.may_make or derived in known):
            return None
        known.append(derived)
        return derived

    return {name: new for name in sorted(names & by_name.keys()) if (new := stand_in(by_name[name]))}
