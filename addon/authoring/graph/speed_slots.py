"""The three speed slots (*places*) of walk, trot and gallop, and how well a clip suits its slot."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ....runtime.anatomy import Anatomy
from ....runtime.clip import Clip
from ..check.single import words_of
from ..gaits import GaitRecipe
from ..posing.body import trunk_ends

PLACES = {"walk": 0, "sneak": 0, "hop": 0, "trot": 1, "pace": 1, "amble": 1, "canter": 2, "gallop": 2, "bound": 2}
USUAL_GAITS = ("walk", "trot", "gallop")
"""By place."""
LEAST_RATIO = 1.22
"""Neighbours that are closer in speed leave no room to change gait."""

# A gait that is generated to fill a gap keeps this ratio of speed from its neighbours.
_COMFORTABLE_RATIO = 1.4
_USUAL_FROUDE = (0.2, 1.0, 4.0)
_PLAIN_NAMES = {"walk", "walking", "trot", "trotting", "run", "running", "gallop", "cycle", "loop", "forward", "fwd"}
# Below this Froude number any pattern of footfalls is the animal's way of walking.
_STROLLING = 0.25
# A crouch of a tenth of the hip height is as unusual as twice or half the usual Froude number.
_CROUCH_WEIGHT = 7.0


def place_of(anatomy: Anatomy, clip: Clip) -> int:
    is_strolling = clip.origin != "generated" and _froude(anatomy, clip) < _STROLLING
    return 0 if is_strolling else PLACES.get(clip.gait or "", 0)


def oddness(anatomy: Anatomy, clip: Clip) -> float:
    """How unlike the everyday gait of its place a clip is: by its speed, its crouch, its footfalls and its name."""
    place, skeleton = place_of(anatomy, clip), anatomy.skeleton
    now, rest = (trunk_ends(anatomy, model)[..., 2] for model in (skeleton.to_model(clip.poses), skeleton.model_rest))
    crouch = abs(float(now.mean() - rest.mean())) / anatomy.hip_height
    words = words_of(clip.source or clip.name)
    is_plainly_named = bool(_PLAIN_NAMES.intersection(words))
    return (
        abs(math.log(_froude(anatomy, clip) / _USUAL_FROUDE[place]))
        + _CROUCH_WEIGHT * crouch
        + (clip.gait != USUAL_GAITS[place])
        + 2 * (not is_plainly_named)
        + sum(word not in _PLAIN_NAMES for word in words)
    )


def for_empty_places(gaits: dict[int, Clip], wanted: Sequence[GaitRecipe]) -> dict[int, GaitRecipe]:
    """The first of `wanted` for each place that `gaits` leave empty."""
    places = {PLACES.get(recipe.pattern.family, 0): recipe for recipe in reversed(wanted)}
    return {place: recipe for place, recipe in places.items() if place not in gaits}


def missing_gaits(anatomy: Anatomy, gaits: dict[int, Clip], wanted: Sequence[GaitRecipe]) -> list[GaitRecipe]:
    """Those of `wanted` whose place is empty, each at a speed that fits between its neighbours, if there is one."""
    speeds = {place: clip.speed for place, clip in gaits.items()}
    missing = []
    # The middle comes first, since it has the least room.
    for place, recipe in sorted(for_empty_places(gaits, wanted).items(), key=lambda pair: (pair[0] != 1, pair[0])):
        slower = max((speed for at, speed in speeds.items() if at < place), default=0.0)
        faster = min((speed for at, speed in speeds.items() if at > place), default=math.inf)
        if faster < slower * LEAST_RATIO**2:
            continue
        usual = math.sqrt(recipe.pattern.froude * anatomy.gravity * anatomy.hip_height)
        low, high = slower * _COMFORTABLE_RATIO, faster / _COMFORTABLE_RATIO
        speeds[place] = min(max(usual, low), high) if low < high else math.sqrt(slower * faster)
        missing.append(replace(recipe, speed=speeds[place]))
    return missing


def _froude(anatomy: Anatomy, clip: Clip) -> float:
    return clip.speed**2 / (anatomy.gravity * anatomy.hip_height)
