"""Finding the gaits, leads, pivots and families among the selected clips, and making those that are missing."""

import json
import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Literal, get_args

import numpy as np

from ....runtime import Anatomy, Clip, FootfallError
from ....runtime.graph.sync import are_in_step, lead_of
from ..gaits import GaitRecipe, generate_gait
from ..gaits.family import family_recipes
from ..gaits.species import Species
from ..gaits.suggesting import suggest_species
from ..gaits.timing import FEWEST_FRAMES, time_gait
from ..timing.rates import usable_rate
from .motion_layers import missing_motion_clips
from .replacements import freely_named, grounded_variant, mirror_image

LocomotionStyle = Literal["gaited", "blended"]
STYLES: tuple[str, ...] = get_args(LocomotionStyle)
LEAST_SPEED_RATIO = 1.2
"""Gaits whose speeds are closer than this would leave no room for hysteresis between them."""

_FULL_POSES = ("repaired", "generated", "original")
# The speeds of a family made for the blended style, as shares of its trot's: from a walk's to where a gallop begins.
_FAMILY_SPEEDS = (0.4, 0.8, 1.4)
# Slowed to a walk's speed, a trot with any time in the air would float.
_FAMILY_DUTY = 0.5
# It is only ever played, and quick strides need this many samples: more for hips lower than this many metres.
_FAMILY_FPS, _SMALL = 60, 0.15
_ANIMALS_CACHED = 8
# A gait that goes straight back covers this many times as much ground that way as sideways.
_STRAIGHT = 5


def checked_style(style: str) -> str:
    if style not in STYLES:
        raise FootfallError(f"There is no style '{style}'. Choose one of: {', '.join(STYLES)}.")
    return style


def grounded_names(clips: Sequence[Clip]) -> dict[str | None, str]:
    """The grounded variant of each clip that has one, by name."""
    return {clip.source: clip.name for clip in clips if clip.origin == "grounded"}


def is_plain_gait(clip: Clip) -> bool:
    """Whether it steps straight ahead in a loop, and is no variant of another clip."""
    return clip.gait not in (None, "idle") and not clip.variant and clip.origin in _FULL_POSES and goes_forward(clip)


def choose_gaits(clips: Sequence[Clip]) -> list[Clip]:
    """Every plain gait of `clips`, slowest first; failing those, the members of families."""
    gaits = [clip for clip in clips if clip.gait not in (None, "idle") and clip.origin in _FULL_POSES]
    plain = [clip for clip in gaits if clip.variant in (None, "", "blend")]
    usable = [clip for clip in plain if is_plain_gait(clip)] or [clip for clip in plain if goes_forward(clip)]
    if not plain:
        raise FootfallError("There is no gait to play. Generate a walk, a trot or a gallop first.")
    if not usable:
        fault = "does not travel forward" if plain[0].loop else "does not loop"
        raise FootfallError(f"Clip '{plain[0].name}' {fault}, and no other gait will do. Generate one.")
    return sorted(usable, key=lambda clip: clip.speed)


def other_lead(clips: Sequence[Clip], gait: Clip) -> Clip | None:
    """The same gait, led by the other foreleg."""
    alike = (clip for clip in clips if clip.gait == gait.gait and clip.origin in _FULL_POSES and goes_forward(clip))
    ahead = (clip for clip in alike if "family" not in clip.recipe and not look_of(clip) and are_as_fast(clip, gait))
    return next((clip for clip in ahead if lead_of(clip) * lead_of(gait) == -1), None)


def pivots(clips: Sequence[Clip]) -> list[Clip]:
    """A turn on the spot to the left and one to the right, or nothing."""
    sides = {clip.turn_rate > 0: clip for clip in reversed(_turns(clips))}
    return [sides[True], sides[False]] if len(sides) == 2 else []


def backward(clips: Sequence[Clip]) -> Clip | None:
    """The slowest loop that steps straight back."""
    loops = (clip for clip in clips if clip.loop and clip.origin in _FULL_POSES and not clip.turn_rate)
    backs = (clip for clip in loops if clip.velocity[1] > _STRAIGHT * abs(clip.velocity[0]) and not look_of(clip))
    return min(backs, key=lambda clip: clip.speed, default=None)


def species_of(anatomy: Anatomy, gaits: Sequence[Clip]) -> Species:
    """The species that `gaits` were generated as, or else the one that the anatomy suggests."""
    made = (GaitRecipe.from_json(gait.recipe).species for gait in gaits if gait.recipe.get("kind") == "gait")
    return next(made, None) or suggest_species(anatomy)


def family_of(clips: Sequence[Clip], gait: Clip) -> list[Clip]:
    """The members of the largest family that has the footfalls of `gait`, one for each speed and look."""
    families: dict[str, dict[tuple[float, float], Clip]] = {}
    for clip in clips:
        is_member = clip.recipe.get("family") and clip.origin in _FULL_POSES and goes_forward(clip)
        if is_member and clip.gait == gait.gait and are_in_step(clip, gait):
            families.setdefault(clip.recipe["family"], {}).setdefault((clip.speed, look_of(clip)), clip)
    return list(max(families.values(), key=len, default={}).values())


def look_of(clip: Clip) -> float:
    """Radians by which a clip looks to the left of its travel."""
    return float(np.radians(clip.recipe.get("look", 0.0)))


def blended_gait(clips: Sequence[Clip]) -> Clip | None:
    """The gait whose family the blended style plays: the trot if it has one, or else the slowest that has."""
    plain = choose_gaits(clips)
    members = (clip for clip in clips if clip.variant == "blend" and all(clip.gait != gait.gait for gait in plain))
    gaits = [gait for gait in (*plain, *members) if gait.origin in _FULL_POSES and family_of(clips, gait)]
    return min(gaits, key=lambda gait: gait.gait != "trot", default=None)


def completed(
    anatomy: Anatomy,
    clips: Sequence[Clip],
    style: str,
    species: Species | None = None,
    fps: float = 30,
    others: Sequence[Clip] = (),
) -> list[Clip]:
    """`clips` and what `style` can use besides: the other lead, the pivots, the backward gait, and a family.

    Their grounded variants, the jumps and the brace poses come with them. Nothing can be made on a reverse-chain
    skeleton: complete the clips first, and then convert them. `fps` is the scene's rate, and no new clip takes the
    name of one of `others`.
    """
    clips, blends = list(clips), checked_style(style) == "blended"
    if anatomy.is_reversed:
        return clips
    gaits = choose_gaits(clips)

    def add(new: Iterable[Clip]) -> None:
        for clip in new:
            clips.append(freely_named(clip, [*clips, *others]))

    species = species or species_of(anatomy, gaits)
    for name, present in (("backward", backward(clips)), ("turn_left", _turns(clips))):
        if not present:
            add(_usual_gait(anatomy, json.dumps(GaitRecipe(name, species, fps=usable_rate(fps)).to_json())))
    lone = [gait for gait in gaits if lead_of(gait) and not other_lead(clips, gait)]
    lone += [] if pivots(clips) else _turns(clips)[:1]
    add([mirror_image(anatomy, clip, ()) for clip in lone])
    if blends and not blended_gait(clips):
        add(_new_family(anatomy, gaits, species, fps))
    family = family_of(clips, gait) if blends and (gait := blended_gait(clips)) else []
    covered, variants = grounded_names(clips), {clip.variant for clip in clips}
    stopping = filter(None, (*family, *pivots(clips), backward(clips)))
    add([grounded_variant(anatomy, clip, ()) for clip in stopping if clip.name not in covered])
    add(clip for clip in _motion_clips(anatomy, usable_rate(fps)) if clip.variant not in variants)
    return clips


# The preview completes its clips again after every edited key.
@lru_cache(_ANIMALS_CACHED)
def _motion_clips(anatomy: Anatomy, fps: float) -> list[Clip]:
    return missing_motion_clips(anatomy, [], fps)


@lru_cache(2 * _ANIMALS_CACHED)
def _usual_gait(anatomy: Anatomy, recipe: str) -> list[Clip]:
    """The gait of a recipe in JSON, or nothing if the animal cannot do it."""
    with suppress(FootfallError):
        return [generate_gait(anatomy, GaitRecipe.from_json(json.loads(recipe)))]
    return []


def _turns(clips: Sequence[Clip]) -> list[Clip]:
    return [clip for clip in clips if clip.loop and clip.turn_rate and not clip.speed and clip.origin in _FULL_POSES]


def _new_family(anatomy: Anatomy, gaits: list[Clip], species: Species, scene_fps: float) -> list[Clip]:
    """A family of the animal's trot, or of the gait that it has in a trot's place."""
    made = [gait for gait in gaits if gait.recipe.get("kind") == "gait"]
    has_trot = any(gait.gait == "trot" for gait in gaits)
    source = next((gait for gait in made if gait.gait == "trot"), made[0] if made and not has_trot else None)
    recipe = GaitRecipe.from_json(source.recipe) if source else GaitRecipe("trot", species)
    speed = (source or generate_gait(anatomy, recipe)).speed
    keys = math.ceil(_FAMILY_FPS * math.ceil(math.sqrt(_SMALL / anatomy.hip_height)) / scene_fps - 0.01)
    recipe = replace(recipe, fps=keys * scene_fps, duty=_FAMILY_DUTY if recipe.gait == "trot" else recipe.duty)
    recipes = family_recipes(anatomy, recipe, speeds=[speed * share for share in _FAMILY_SPEEDS])
    return [generate_gait(anatomy, _in_whole_frames(anatomy, each, keys), name) for name, each in recipes.items()]


def _in_whole_frames(anatomy: Anatomy, recipe: GaitRecipe, keys: int) -> GaitRecipe:
    """`recipe` with a stride that lasts a whole number of the scene's frames, each of which has `keys` of its own."""
    frames = time_gait(anatomy, recipe, recipe.pattern).frames
    whole = max(frames // keys, math.ceil(FEWEST_FRAMES / keys)) * keys
    return recipe if whole == frames else replace(recipe, frequency=recipe.fps / whole)


def goes_forward(clip: Clip) -> bool:
    return clip.loop and clip.velocity[1] < -abs(clip.velocity[0])


def are_as_fast(a: Clip, b: Clip) -> bool:
    return max(a.speed / b.speed, b.speed / a.speed) < LEAST_SPEED_RATIO
