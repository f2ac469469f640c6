"""Making clips on a game rig: gaits, idles, and the clips that come from others."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bpy.types import Action

from ....runtime.anatomy import Anatomy
from ....runtime.clip import Clip
from ....runtime.errors import FootfallError
from ....runtime.parsing import arguments, is_number
from ...authoring.actions.idle import additive_idle
from ...authoring.gaits import GaitRecipe, generate_gait
from ...authoring.gaits.species import Species
from ...authoring.graph.starts import PARTS
from ...authoring.repair.mend import UNLOCKED
from ...authoring.timing.rates import checked_rate
from ...authoring.variants.additives import base_warnings
from ...authoring.variants.grounded import SETTLE
from ...export.names import free_name
from ...scene.clips.actions import (
    clip_actions,
    clip_info,
    clip_infos,
    clip_name,
    find_action,
    read_clip,
    recipe_kind,
    remove_clip,
)
from ...scene.clips.edits import is_touched, write_over
from ...scene.clips.info import ClipInfo
from ...scene.files.own_files import find_species
from ...scene.game_rig import GameRig
from ...scene.progress import Progress
from ...scene.rig.species import species_of
from .recipes import CLIP_BUILDERS, Recipe, family_of
from .staleness import inputs_of, provenance_now

DEFAULT_FPS = 30


def make_gait(rig: GameRig, gait: str, name: str | None, settings: dict[str, Any]) -> Action:
    values = gait_settings(settings)
    values["species"] = values.get("species") or species_of(rig)
    if name is not None and not name.strip():
        raise FootfallError("A clip's name cannot be blank. Give one, or leave it out.")
    return add_clip(rig, generate_gait(authoring_anatomy(rig), GaitRecipe(gait=gait, **values), name))


def gait_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """A caller's keyword arguments, checked, as fields of a `GaitRecipe`."""
    values = arguments(GaitRecipe, settings, "The gait")
    if (species := values.pop("species", None)) is not None:
        values["species"] = species if isinstance(species, Species) else find_species(species)
    return values


def make_idle(rig: GameRig, fps: int, mood: str, seconds: float | None, strength: float, seed: int) -> Action:
    if not (is_number(strength) and isinstance(seed, int) and (seconds is None or is_number(seconds))):
        raise FootfallError("An idle's seconds and strength are numbers, and its seed is a whole number.")
    anatomy, fps = authoring_anatomy(rig), checked_rate(fps)
    clip = additive_idle(anatomy, fps, mood, seconds=seconds, strength=strength, seed=seed)
    # Noise layers are meant to be stacked, so each seed is a clip of its own.
    return add_clip(rig, replace(clip, name=f"{clip.name}_{seed}") if seed and clip.variant == "noise" else clip)


def make_grounded(rig: GameRig, action: Action | str) -> Action:
    source = require_clip(rig, action)
    if (origin := clip_info(source).origin) in ("grounded", "additive"):
        raise FootfallError(f"Clip '{clip_name(source)}' is {origin} already. Choose a walk or another gait.")
    return derive(rig, {"kind": "grounded", "settle": SETTLE}, source)


def derive(rig: GameRig, recipe: Recipe, *sources: Action | str) -> Action:
    """Make or update the clip of `recipe`'s kind from `sources`, which are in the order of its builder's inputs."""
    authoring_anatomy(rig)
    builder, actions = CLIP_BUILDERS[recipe["kind"]], [require_clip(rig, source) for source in sources]
    return add_clip(rig, builder.make(rig, recipe, *actions), dict(zip(builder.inputs, actions, strict=True)))


def make_family(
    rig: GameRig, gait: Action | str, speeds: int | Sequence[float], looks: Sequence[float], progress: Progress
) -> list[Action]:
    """A gait has one family: members that are no longer asked for are removed, unless they were edited."""
    authoring_anatomy(rig)
    source = require_clip(rig, gait)
    for numbers in (looks, [] if isinstance(speeds, int) else speeds):
        if not isinstance(numbers, list | tuple) or not all(map(is_number, numbers)):
            raise FootfallError(
                f"A family's speeds are a count or a list of numbers, and its looks a list: {numbers!r}."
            )
    old = [action for action in derived_from(rig, source) if recipe_kind(action) == "family"]
    name = str(clip_info(old[0]).recipe.get("family")) if old else f"{clip_name(source)}_blend"
    recipe = {"kind": "family", "family": name, "speeds": speeds, "looks": looks}
    members, clips = family_of(rig, recipe, source), []
    for done, member in enumerate(members):
        progress(done / len(members), f"Generating {member}")
        clips.append(CLIP_BUILDERS["family"].make(rig, recipe | {"member": member}, source))
    provenance = provenance_now(rig, {"source": source})
    made = [write_over(rig, named_among(clip, clip_infos(rig)), provenance) for clip in clips]
    for action in old:
        if action not in made and not is_touched(rig, action):
            remove_clip(action)
    return made


def add_clip(rig: GameRig, clip: Clip, inputs: dict[str, Action] | None = None) -> Action:
    """Write a clip that was just made from `inputs`, replacing the earlier version if there is one."""
    return write_over(rig, named_among(clip, clip_infos(rig)), provenance_now(rig, inputs or {}))


def derived_from(rig: GameRig, source: Action) -> list[Action]:
    return [action for action in clip_actions(rig) if (inputs_of(action) or {}).get("source") == source]


def remove_by_products(rig: GameRig, action: Action) -> None:
    """Remove the grounded variant, start, stop and plain repairs of a clip, and theirs, unless they were touched."""
    for derived in derived_from(rig, action):
        recipe = clip_info(derived).recipe
        is_plain_repair = recipe["kind"] == "repaired" and recipe.keys() <= {"kind", "fps", UNLOCKED}
        is_by_product = is_plain_repair or recipe["kind"] in ("grounded", "stride", *PARTS)
        if is_by_product and derived.is_editable and not is_touched(rig, derived):
            remove_by_products(rig, derived)
            remove_clip(derived)


def additive_warnings(rig: GameRig, action: Action) -> list[str]:
    """Why the base of an additive, or of a clip with one laid over it, may spoil it."""
    role = {"difference": "base", "layered": "source"}.get(recipe_kind(action) or "")
    base = (inputs_of(action) or {}).get(role or "")
    return base_warnings(rig.anatomy, read_clip(rig, base)) if base else []


def authoring_anatomy(rig: GameRig) -> Anatomy:
    if rig.anatomy.is_reversed:
        raise FootfallError(
            f"Clips cannot be made on the reverse-chain rig '{rig.object.name}'. Start from the file that has the "
            "animator's rig."
        )
    return rig.anatomy


def require_clip(rig: GameRig, wanted: Action | str) -> Action:
    """The rig's clip that is `wanted`, is called that, or was baked from that action of the animator's."""
    actions = clip_actions(rig)
    if wanted in actions:
        return wanted
    name = wanted.name if isinstance(wanted, Action) else str(wanted)
    baked = (
        action for action in actions if recipe_kind(action) == "captured" and clip_info(action).recipe["action"] == name
    )
    found = next(baked, None) or find_action(rig, clip_name(wanted) if isinstance(wanted, Action) else name)
    if found is None:
        names = ", ".join(map(clip_name, actions)) or "none yet"
        raise FootfallError(f"'{rig.object.name}' has no clip '{name}'. Choose one of its clips: {names}.")
    return found


def named_among(clip: Clip, others: list[ClipInfo]) -> Clip:
    """`clip` under the name of the one it replaces, or else under a name that clashes with no other kind of clip."""
    alike = [other for other in others if _kind(other) == _kind(ClipInfo.of(clip))]
    if clip.source and alike:
        names = [other.name for other in alike]
        return replace(clip, name=clip.name if clip.name in names else names[0])
    name = free_name(clip.name, clip.origin, [other.name for other in others if other not in alike])
    same = (other.name for other in alike if other.name.casefold() == name.casefold())
    return replace(clip, name=next(same, name))


def _kind(info: ClipInfo) -> tuple[Any, ...]:
    recipe = info.recipe
    builder = CLIP_BUILDERS.get(info.recipe_kind or "")
    identity = (recipe.get(key) for key in (builder.identity if builder else ()))
    return info.origin, info.source, recipe.get("kind"), *identity
