"""The gaits that a game rig is driven with: the animator's picks, and the clips that are kept for driving."""

from collections.abc import Sequence
from dataclasses import replace

from bpy.types import Action

from ....runtime.clip import Clip
from ....runtime.errors import FootfallError
from ....runtime.graph.nodes import GaitSelector
from ....runtime.parsing import known
from ...authoring.gaits import GaitRecipe, generate_gait
from ...authoring.graph.gait_selection import GaitRequest, Selection, select_gaits
from ...authoring.graph.speed_slots import PLACES, for_empty_places, missing_gaits
from ...export.names import free_name
from ...scene.clips.actions import clip_actions, clip_info, clip_infos, clip_name, read_clip, recipe_kind
from ...scene.clips.info import ClipInfo
from ...scene.game_rig import GameRig
from ...scene.graph.gait_picks import store_picks, stored_picks
from ...scene.graph.own_graph import own_graph
from ...scene.graph.playable import playable, request_of, rig_clips
from ...scene.rig.species import species_of
from ..clips.creating import add_clip, authoring_anatomy, derived_from, make_grounded, require_clip
from ..clips.recipes import recipe_of


def choose_gait(rig: GameRig, gait: str, clip: Action | str | None) -> None:
    """Play `clip` as the `gait` (`walk`, `trot`, `gallop` or another forward gait), or with None choose automatically.

    `clip` is a clip's name, its action, or the animator's action that it was baked from. The pick is kept with the game
    rig, and holds for the preview, takes, exports and Build Graph. A clip that cannot serve raises a `FootfallError`.
    """
    gait = known(gait, PLACES, "gait")
    picks = {other: action for other, action in stored_picks(rig.object).items() if other != gait}
    if clip is not None:
        action = require_clip(rig, clip)
        # Only a long take, which is no loop, has strides for several.
        is_one_gait = clip_info(action).loop
        picks = {other: each for other, each in picks.items() if not (each == action and is_one_gait)} | {gait: action}
        _check_pick(rig, gait, replace(request_of(rig), picks={key: clip_name(each) for key, each in picks.items()}))
    store_picks(rig.object, picks)


def _check_pick(rig: GameRig, gait: str, request: GaitRequest) -> None:
    name, clips = request.picks[gait], _possible_gaits(rig)
    refusal = f"Clip '{name}' cannot be the {gait}"
    if name in request.left_out:
        raise FootfallError(f"{refusal}: it is not ticked for export. Tick it in the Export panel.")
    before = {choice.gait for choice in select_gaits(rig.anatomy, clips, request_of(rig)).choices if choice.is_picked}
    after = select_gaits(rig.anatomy, clips, request).choices
    for failed in sorted(({gait} | before & request.picks.keys()) - {each.gait for each in after if each.is_picked}):
        losers = [other for choice in after if choice.gait == failed for other in choice.others]
        if failed != gait:
            raise FootfallError(
                f"{refusal}: its speed leaves no room for '{request.picks[failed]}', your pick for the {failed}. "
                f"Set the {failed} back to automatic first."
            )
        why = losers[0].why_not if losers else _why_no_gait(read_clip(rig, require_clip(rig, name)))
        raise FootfallError(f"{refusal}: {why}. Choose another clip.")
    if own_graph(rig.object):
        (picked,) = (choice.clip for choice in after if choice.gait == gait)
        nodes = playable(rig, request=request).graph.nodes
        rows = [row.clip for node in nodes if isinstance(node, GaitSelector) for row in node.gaits]
        if picked is None or picked.name not in rows:
            raise FootfallError(
                f"{refusal}: '{rig.object.name}' has a graph of its own, which does not play it. "
                "Pick the clip in the graph's Gait Selector node, or remove the graph."
            )


def _why_no_gait(clip: Clip) -> str:
    if clip.origin in ("grounded", "additive"):
        return f"it is {clip.origin}"
    if clip.kind != "gait":
        return f"its kind is {str(clip.kind).replace('_', '-')}, not gait"
    return f"it is a variant ({clip.variant})" if clip.variant else "it does not step straight ahead"


def request_for(rig: GameRig, generated: Sequence[str] | None) -> GaitRequest:
    """The rig's `GaitRequest`, with the `generated` gaits preferred to the animator's own."""
    species = species_of(rig)
    forced = {GaitRecipe(gait=gait, species=species).clip_name for gait in generated or ()}
    gaits = (action for action in clip_actions(rig) if recipe_kind(action) == "gait")
    return replace(request_of(rig), preferred=[clip_name(a) for a in gaits if recipe_of(a).clip_name in forced])


def selection_of(rig: GameRig, generated: Sequence[str] | None = None, only_gaits: bool = True) -> Selection:
    """Which clip fills each gait. With `only_gaits`, the clips that cannot be one are not read."""
    clips = _possible_gaits(rig) if only_gaits else rig_clips(rig)
    return select_gaits(rig.anatomy, clips, request_for(rig, generated))


def _possible_gaits(rig: GameRig) -> list[Clip]:
    """The clips that could be a gait, and the clips that any action on the controls was written from."""
    infos = {action: clip_info(action) for action in clip_actions(rig)}
    origins = {info.recipe.get("written_from") for info in infos.values()}
    return [read_clip(rig, action) for action, each in infos.items() if _may_be_gait(each) or each.name in origins]


def _may_be_gait(info: ClipInfo) -> bool:
    if info.origin == "generated":
        return info.gait not in (None, "idle") and info.variant in (None, "", "blend")
    return info.origin in ("original", "repaired") and info.recipe_kind != "take"


def keep_own_gaits(rig: GameRig, generated: Sequence[str] | None) -> None:
    """Store the repairs of the selected own gaits as actions, and make grounded variants of the unrepaired ones."""
    present = {info.name for info in clip_infos(rig)}
    for clip in selection_of(rig, generated).gaits:
        if clip.name not in present:
            add_clip(rig, clip, {"source": require_clip(rig, clip.source or "")})
        elif clip.origin == "original" and not rig.anatomy.is_reversed:
            action = require_clip(rig, clip.name)
            if all(recipe_kind(other) != "grounded" for other in derived_from(rig, action)):
                make_grounded(rig, action)


def fill_gaps(rig: GameRig, fps: float) -> None:
    """Generate a gait for each speed slot that the own gaits leave empty, at its usual speed or one that fits."""
    anatomy, clips, request = rig.anatomy, _possible_gaits(rig), request_of(rig)
    chosen = select_gaits(anatomy, clips, request)
    if not chosen.has_own_gaits:
        return
    species, names = species_of(rig), [info.name for info in clip_infos(rig)]
    wanted = [GaitRecipe(gait=gait, species=species, fps=fps) for gait in species.default_gaits]
    made = {clip.gait for clip in clips if clip.recipe.get("kind") == "gait" and not clip.variant}
    unticked = {clip.gait for clip in clips if clip.name in request.left_out and clip.origin == "generated"}
    wanted = [recipe for recipe in wanted if recipe.pattern.family not in unticked]

    def generated(recipe: GaitRecipe, ending: str = "") -> Clip:
        clip = generate_gait(authoring_anatomy(rig), recipe)
        return replace(clip, name=free_name(clip.name + ending, "fitted" if ending else clip.origin, names))

    usual = [generated(r) for r in for_empty_places(chosen.by_place, wanted).values() if r.pattern.family not in made]
    chosen = select_gaits(anatomy, [*clips, *usual], request)
    fitted = [generated(recipe, "_fitted") for recipe in missing_gaits(anatomy, chosen.by_place, wanted)]
    for clip in select_gaits(anatomy, [*clips, *usual, *fitted], request).gaits:
        if clip in usual or clip in fitted:
            add_clip(rig, clip)
