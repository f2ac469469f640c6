"""Making generated clips again in place, from their own recipes."""

from dataclasses import replace
from typing import Any

from bpy.types import Action

from ...runtime.errors import FootfallError
from ..authoring.gait import GaitRecipe, generate_gait
from ..authoring.grounded import grounded
from ..authoring.idle import additive_idle
from ..scene.clips import clip_actions, clip_meaning, write_clip
from ..scene.game_rig import GameRig
from .clips import authoring_anatomy, meanings_of


def recipe_of(action: Action) -> GaitRecipe:
    meaning = clip_meaning(action)
    if meaning["recipe"].get("kind") != "gait":
        raise FootfallError(f"Clip '{meaning['name']}' is not a generated gait. Choose one that is.")
    return GaitRecipe.from_json(meaning["recipe"])


def regenerate_gait(rig: GameRig, action: Action, **changes: Any) -> None:
    """Change fields of a gait's recipe, and make the gait and its grounded variant again."""
    anatomy = authoring_anatomy(rig)
    gait = generate_gait(anatomy, replace(recipe_of(action), **changes), clip_meaning(action)["name"])
    variants = [
        replace(grounded(anatomy, gait, other["recipe"]["settle"]), name=other["name"])
        for other in meanings_of(rig)
        if other["source"] == gait.name and other["recipe"].get("kind") == "grounded"
    ]
    write_clip(rig, gait, action)
    for variant in variants:
        write_clip(rig, variant)


def regenerate_all(rig: GameRig) -> None:
    """Fit the generated gaits and idles to a game rig whose anatomy has changed."""
    for action in clip_actions(rig):
        meaning = clip_meaning(action)
        kind = meaning["recipe"].pop("kind", None)
        if kind == "gait":
            regenerate_gait(rig, action)
        elif kind == "idle":
            write_clip(rig, replace(additive_idle(rig.anatomy, **meaning["recipe"]), name=meaning["name"]), action)
