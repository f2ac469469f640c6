"""How each kind of clip is made from its recipe. Add a kind to `CLIP_BUILDERS`, and it goes stale and refreshes."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

from bpy.types import Action

from ....runtime.clip import Clip
from ....runtime.errors import FootfallError
from ....runtime.parsing import Range, parse_value
from ...authoring.actions.bracing import brace_row
from ...authoring.actions.bridges import BRIDGE, bridge
from ...authoring.actions.falling import flail, get_up
from ...authoring.actions.idle import additive_idle
from ...authoring.actions.jumping import jump
from ...authoring.actions.looks import look_pose
from ...authoring.actions.rearing import rear_up
from ...authoring.actions.slopes import slope_pose
from ...authoring.behaviours import remake_behaviour
from ...authoring.gaits import GaitRecipe, family_recipes, generate_gait
from ...authoring.graph.starts import PARTS, start_or_stop
from ...authoring.repair import RepairRecipe, cut_strides, repair
from ...authoring.timing.rates import on_scene_frames
from ...authoring.variants.additives import apply_additive, make_additive
from ...authoring.variants.edits import with_edits_of
from ...authoring.variants.grounded import grounded
from ...authoring.variants.mirror import mirrored
from ...scene.clips.actions import clip_info, clip_name, find_action, read_clip, recipe_kind
from ...scene.clips.channels import scene_fps
from ...scene.clips.edits import has_edits, read_as_made
from ...scene.clips.info import FASTEST
from ...scene.game_rig import GameRig
from ...scene.rig.species import species_of
from ...scene.storage.properties import reading

Recipe = dict[str, Any]


class ClipBuilder(NamedTuple):
    make: Callable[..., Clip]
    """Takes the rig, the recipe and one action for each of `inputs`."""
    inputs: tuple[str, ...] = ()
    """The roles of the clips that it is made from. `source` is the one that `Clip.source` names."""
    identity: tuple[str, ...] = ()
    """The keys of the recipe that tell apart clips of this kind with one source."""


def recipe_of(action: Action) -> GaitRecipe:
    return parsed_recipe(recipe_text(action))


@lru_cache(maxsize=32)
def parsed_recipe(text: str) -> GaitRecipe:
    return GaitRecipe.from_json(json.loads(text))


def recipe_text(action: Action) -> str:
    if recipe_kind(action) != "gait":
        raise FootfallError(f"Clip '{clip_name(action)}' is not a generated gait. Choose one that is.")
    return json.dumps(clip_info(action).recipe)


def remake(rig: GameRig, recipe: Recipe, *inputs: Action) -> Clip:
    """A clip from the recipe that was stored with it."""
    with reading("Its recipe", "Delete the clip, and make it again."):
        parse_value(Annotated[float, Range(1, FASTEST)] | None, recipe.get("fps"), "Its rate")
        return CLIP_BUILDERS[recipe["kind"]].make(rig, recipe, *inputs)


def family_of(rig: GameRig, recipe: Recipe, source: Action) -> dict[str, GaitRecipe]:
    return family_recipes(
        rig.anatomy, recipe_of(source), speeds=recipe["speeds"], looks=recipe["looks"], name=recipe["family"]
    )


def _one_for_each(key: str, generate: Callable[..., Clip]) -> ClipBuilder:
    """A kind with one clip for each value of the recipe's `key`, made by `generate(anatomy, value, fps)`."""
    return ClipBuilder(lambda rig, recipe: generate(rig.anatomy, recipe[key], recipe["fps"]), identity=(key,))


def _get_up(rig: GameRig, recipe: Recipe) -> Clip:
    return get_up(rig.anatomy, recipe["side"], recipe["fps"], species_of(rig))


def _idle(rig: GameRig, recipe: Recipe) -> Clip:
    return additive_idle(rig.anatomy, **{key: value for key, value in recipe.items() if key != "kind"})


def _grounded(rig: GameRig, recipe: Recipe, source: Action) -> Clip:
    return grounded(rig.anatomy, read_clip(rig, source), recipe["settle"])


def _bridge(rig: GameRig, recipe: Recipe, source: Action) -> Clip:
    others = (find_action(rig, recipe[key]) if recipe[key] else None for key in ("from", "idle"))
    (start, idle), loop = (read_clip(rig, action) if action else None for action in others), read_clip(rig, source)
    start, end = (loop, None) if recipe["part"] == "out" else (start, loop)
    return bridge(rig.anatomy, recipe["action"], recipe["part"], start, end, idle)


def _start_or_stop(rig: GameRig, recipe: Recipe, source: Action) -> Clip:
    return start_or_stop(rig.anatomy, read_clip(rig, source), recipe["kind"])


def _difference(rig: GameRig, _recipe: Recipe, source: Action, base: Action) -> Clip:
    return make_additive(rig.anatomy, read_clip(rig, source), read_clip(rig, base))


def _layered(rig: GameRig, recipe: Recipe, source: Action, additive: Action) -> Clip:
    return apply_additive(rig.anatomy, read_clip(rig, additive), read_clip(rig, source), recipe["weight"])


def _family_member(rig: GameRig, recipe: Recipe, source: Action) -> Clip:
    member = family_of(rig, recipe, source)[recipe["member"]]
    clip = generate_gait(rig.anatomy, member, recipe["member"])
    if has_edits(rig, source):
        clip = with_edits_of(clip, read_as_made(rig, source), read_clip(rig, source))
    return replace(clip, source=clip_name(source), recipe=recipe | {"look": member.look})


def _repaired(rig: GameRig, recipe: Recipe, source: Action) -> Clip:
    settings = RepairRecipe.from_json(recipe)
    other = find_action(rig, settings.align_with) if settings.align_with else None
    if settings.align_with and other is None:
        raise FootfallError(
            f"The repair of '{clip_name(source)}' is aligned with '{settings.align_with}', which was renamed or "
            "deleted. Repair it again, aligned with another clip or with none."
        )
    clip = repair(rig.anatomy, read_clip(rig, source), settings, read_clip(rig, other) if other else None)
    return clip if settings.speed else on_scene_frames(rig.anatomy, clip, scene_fps())


def _stride(rig: GameRig, recipe: Recipe, source: Action) -> Clip:
    for loop in cut_strides(rig.anatomy, read_clip(rig, source), recipe["fps"]):
        if loop.recipe["gait"] == recipe["gait"]:
            return on_scene_frames(rig.anatomy, loop, scene_fps())
    raise FootfallError(f"Clip '{clip_name(source)}' no longer has a {recipe['gait']}. Delete the loop cut from it.")


CLIP_BUILDERS = {
    "gait": ClipBuilder(lambda rig, recipe: generate_gait(rig.anatomy, GaitRecipe.from_json(recipe))),
    "idle": ClipBuilder(_idle),
    "look": _one_for_each("side", look_pose),
    "slope": _one_for_each("variant", slope_pose),
    "rear": _one_for_each("style", rear_up),
    "get_up": ClipBuilder(_get_up, identity=("side",)),
    "flail": ClipBuilder(lambda rig, recipe: flail(rig.anatomy, recipe["fps"])),
    "jump": _one_for_each("style", jump),
    "brace": _one_for_each("variant", brace_row),
    "behaviour": ClipBuilder(lambda rig, recipe: remake_behaviour(rig.anatomy, recipe), identity=("action", "part")),
    BRIDGE: ClipBuilder(_bridge, ("source",), identity=("action", "part")),
    "grounded": ClipBuilder(_grounded, ("source",)),
    "mirror": ClipBuilder(lambda rig, _, source: mirrored(rig.anatomy, read_clip(rig, source)), ("source",)),
    **dict.fromkeys(PARTS, ClipBuilder(_start_or_stop, ("source",))),
    "difference": ClipBuilder(_difference, ("source", "base"), identity=("base",)),
    "layered": ClipBuilder(_layered, ("source", "additive"), identity=("additive",)),
    "family": ClipBuilder(_family_member, ("source",), identity=("member",)),
    "repaired": ClipBuilder(_repaired, ("source",)),
    "stride": ClipBuilder(_stride, ("source",), identity=("gait",)),
}
