"""How big a model is exported, and how quickly it moves: two separate questions."""

import math
from collections.abc import Iterable
from dataclasses import replace
from numbers import Real

import numpy as np

from ....runtime.anatomy import TEMPOS, Anatomy
from ....runtime.clip import Contacts
from ....runtime.errors import FootfallError
from ..gaits.patterns import GAITS
from ..gaits.recipe import GaitRecipe
from ..gaits.species import Species
from ..gaits.timing import time_gait

HIP_HEIGHTS = (0.005, 50.0)
"""Metres: from a shrew to a monster."""
UNIT_SLIP = 100.0
"""Centimetres taken for metres, or the reverse."""

_REAL_HIP_HEIGHTS = (0.04, 4.0)
# Seconds that a stride of the slowest gait may take, so that it reads as one.
_STRIDE_SECONDS = (0.47, 2.3)
# At this rate, whole frames hardly round a stride's duration.
_FINE_RATE = 120


def unit_factor(declared: float, species: Species, earlier: float | None = None, is_bare: bool = False) -> float:
    """What to scale a model by whose hips are `declared` metres high: 1, unless its units are plainly off.

    `earlier` is the hip height of the game rig that this one replaces, whose reading of the units stands.
    A skeleton that `is_bare` of skin was most likely captured from a real animal, of whatever species.
    """
    if earlier:
        return float(UNIT_SLIP ** round(math.log(earlier / declared, UNIT_SLIP)))
    low, high = _REAL_HIP_HEIGHTS if is_bare else species.hip_heights
    slips = [UNIT_SLIP**power for power in (0, -1, 1, -2, 2, -3, 3, -4, 4)]
    believable = (factor for factor in slips if low <= declared * factor <= high)
    possible = (factor for factor in slips if HIP_HEIGHTS[0] <= declared * factor <= HIP_HEIGHTS[1])
    return next(believable, None) or next(possible, 1.0)


def suggest_tempo(anatomy: Anatomy, species: Species, own: Iterable[tuple[str, float, Contacts]] = ()) -> float:
    """That of the rig's `own` gaits, each as its name, seconds and contacts. Else of its size, or of its species."""
    anatomy = replace(anatomy, tempo=1.0)
    low, high = _REAL_HIP_HEIGHTS if anatomy.hull is None else species.hip_heights
    own = list(own)
    # An artist's walk is close to life, where a run may be slowed down to read well.
    own = [each for each in own if each[0] == "walk"] or own
    tempos = [
        stride_seconds(anatomy, species, gait) * strides / seconds
        for gait, seconds, contacts in own
        if gait in GAITS and (strides := float(np.median([len(foot) for foot in contacts])))
    ]
    if tempos:
        tempo = float(np.median(tempos))
    else:
        tempo = 1.0 if low <= anatomy.hip_height <= high else math.sqrt(anatomy.hip_height / math.sqrt(low * high))
    slowest = stride_seconds(anatomy, species)
    return float(f"{np.clip(tempo, slowest / _STRIDE_SECONDS[1], slowest / _STRIDE_SECONDS[0]):.3g}")


def stride_seconds(anatomy: Anatomy, species: Species, gait: str | None = None) -> float:
    """How long a stride of `gait` takes at its usual speed. The default is the species' slowest."""
    recipe = GaitRecipe(gait=gait or species.default_gaits[0], species=species, fps=_FINE_RATE)
    # Worked out at the tempo of an animal 1 m high, where a stride always has a sensible number of frames.
    tempo = math.sqrt(anatomy.hip_height)
    return time_gait(replace(anatomy, tempo=tempo), recipe, recipe.pattern).duration * tempo / anatomy.tempo


def checked_hip_height(metres: float) -> float:
    return _checked(metres, HIP_HEIGHTS, "A hip height", "metres")


def checked_tempo(tempo: float) -> float:
    return _checked(tempo, TEMPOS, "A tempo", "a factor")


def _checked(value: float, limits: tuple[float, float], what: str, unit: str) -> float:
    if not (isinstance(value, Real) and limits[0] <= value <= limits[1]):
        shown = f"{float(value):g}" if isinstance(value, Real) else repr(value)
        raise FootfallError(f"{what} of {shown} will not do. Give {unit}, from {limits[0]:g} to {limits[1]:g}.")
    return value
