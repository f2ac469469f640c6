"""The clips that a game rig is driven with, in a take and in the preview."""

from collections.abc import Sequence
from dataclasses import replace

from ...runtime.clip import Clip
from ..authoring.gait import GaitRecipe, generate_gait
from ..authoring.graph.casting import Cast, cast, missing_gaits
from ..export.prepare import free_name
from ..scene.clips import clip_actions, clip_meaning, clip_name, read_clip
from ..scene.game_rig import GameRig
from . import rigs
from .clips import Meaning, add_clip, authoring_anatomy, meanings_of, require_clip
from .makers import recipe_kind, recipe_of


def driving_clips(rig: GameRig, generated: Sequence[str] | None = None) -> list[Clip]:
    """What to make a graph from, after `set_up`. `rig` may be a reverse-chain rig that is up to date."""
    normal = rigs.require_game_rig(rig.object)
    clips = cast_of(normal, generated).clips
    if normal.object == rig.object:
        return clips
    return [read_clip(rig, require_clip(rig, clip.name)) for clip in clips]


def cast_of(rig: GameRig, generated: Sequence[str] | None = None, only_gaits: bool = False) -> Cast:
    """The rig's own gaits where they will serve, except in the places of the `generated` gaits.

    With `only_gaits`, it is spared reading the clips that cannot be one, and its `clips` lack them.
    """
    actions = [action for action in clip_actions(rig) if recipe_kind(action) != "take"]
    if only_gaits:
        actions = [action for action in actions if _may_be_gait(clip_meaning(action))]
    species = rigs.species_of(rig)
    forced = {GaitRecipe(gait=gait, species=species).clip_name for gait in generated or ()}
    preferred = [clip_name(a) for a in actions if recipe_kind(a) == "gait" and recipe_of(a).clip_name in forced]
    return cast(rig.anatomy, [read_clip(rig, action) for action in actions], preferred)


def _may_be_gait(meaning: Meaning) -> bool:
    is_plain = meaning["origin"] == "generated" and not meaning["variant"]
    return is_plain or meaning["origin"] in ("original", "repaired")


def add_own_gaits(rig: GameRig, generated: Sequence[str] | None, fps: int) -> None:
    """Repair the own gaits that will be played. With no `generated` ones named, fill the places left empty."""
    anatomy, chosen = authoring_anatomy(rig), cast_of(rig, generated, only_gaits=True)
    if not chosen.has_own_gaits:
        return
    species = rigs.species_of(rig)
    wanted = [GaitRecipe(gait=gait, species=species, fps=fps) for gait in species.default_gaits if generated is None]
    fillers = [_filler(rig, recipe) for recipe in missing_gaits(anatomy, chosen.gaits, wanted)]
    present = {(meaning["origin"], meaning["name"]) for meaning in meanings_of(rig)}
    for clip in chosen.gaits.values():
        if (clip.origin, clip.name) not in present:
            add_clip(rig, clip, {"source": require_clip(rig, clip.source or "")})
    for clip in fillers:
        add_clip(rig, clip)


def _filler(rig: GameRig, recipe: GaitRecipe) -> Clip:
    """A generated gait that is too fast or slow for the own ones beside it is the animator's, and is left alone."""
    clip = generate_gait(rig.anatomy, recipe)
    taken = [meaning["name"] for meaning in meanings_of(rig)]
    return replace(clip, name=free_name(clip.name, "fitted" if recipe.speed else clip.origin, taken))
