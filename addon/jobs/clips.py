"""Making one clip on a game rig: a gait, a grounded variant or the idle."""

from dataclasses import replace
from typing import Any

from bpy.types import Action

from ...runtime.anatomy import Anatomy
from ...runtime.clip import Clip
from ...runtime.errors import FootfallError
from ..authoring.gait import GaitRecipe, generate_gait
from ..authoring.grounded import grounded
from ..authoring.idle import additive_idle
from ..authoring.settings import arguments
from ..authoring.species import species_named
from ..export.prepare import free_name
from ..scene.clips import clip_actions, clip_meaning, clip_name, find_action, read_clip, write_clip
from ..scene.game_rig import GameRig
from . import checks, rigs

DEFAULT_FPS = 30

Meaning = dict[str, Any]


def make_gait(rig: GameRig, gait: str, name: str | None, settings: dict[str, Any]) -> Action:
    values = arguments(GaitRecipe, settings, "gait")
    species = values.get("species") or rigs.species_of(rig)
    values["species"] = species_named(species) if isinstance(species, str) else species
    if name is not None and not name.strip():
        raise FootfallError("A clip's name cannot be blank. Give one, or leave it out.")
    clip = generate_gait(authoring_anatomy(rig), GaitRecipe(gait=gait, **values), name)
    return write_clip(rig, named_among(clip, meanings_of(rig)))


def make_grounded(rig: GameRig, action: Action | str) -> Action:
    source = read_clip(rig, require_clip(rig, action))
    if source.origin in ("grounded", "additive"):
        raise FootfallError(f"Clip '{source.name}' is {source.origin} already. Choose a walk or another gait.")
    return write_clip(rig, named_among(grounded(authoring_anatomy(rig), source), meanings_of(rig)))


def make_idle(rig: GameRig, fps: int) -> Action:
    clip = additive_idle(authoring_anatomy(rig), checks.frame_rate(fps))
    return write_clip(rig, named_among(clip, meanings_of(rig)))


def authoring_anatomy(rig: GameRig) -> Anatomy:
    if rig.anatomy.is_reversed:
        raise FootfallError(
            f"Clips cannot be made on the reverse-chain rig '{rig.object.name}'. Start from the file that has the "
            "animator's rig."
        )
    return rig.anatomy


def meanings_of(rig: GameRig) -> list[Meaning]:
    return [clip_meaning(action) for action in clip_actions(rig)]


def require_clip(rig: GameRig, wanted: Action | str) -> Action:
    """The rig's clip that is `wanted`, is called that, or was baked from that action of the animator's."""
    actions = clip_actions(rig)
    if wanted in actions:
        return wanted
    name = wanted if isinstance(wanted, str) else wanted.name
    baked = (action for action in actions if clip_meaning(action)["recipe"].get("action") == name)
    found = next(baked, None) or find_action(rig, name if isinstance(wanted, str) else clip_name(wanted))
    if found is None:
        names = ", ".join(map(clip_name, actions)) or "none yet"
        raise FootfallError(f"'{rig.object.name}' has no clip '{name}'. Choose one of its clips: {names}.")
    return found


def named_among(clip: Clip, others: list[Meaning]) -> Clip:
    """`clip` under the name of the one it replaces, or else under a name that clashes with no other kind of clip."""
    alike = [other for other in others if _kind(other) == _kind(clip.meaning())]
    if clip.source and alike:
        return replace(clip, name=alike[0]["name"])
    name = free_name(clip.name, clip.origin, [other["name"] for other in others if other not in alike])
    same = (other["name"] for other in alike if other["name"].casefold() == name.casefold())
    return replace(clip, name=next(same, name))


def _kind(meaning: Meaning) -> tuple[str, str | None, str | None]:
    return meaning["origin"], meaning["source"], meaning["recipe"].get("kind")
