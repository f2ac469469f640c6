"""Sample animals: each one continuous, coloured, skinned low-poly body, built from a short description.

The animals that this makes, with their meshes, bones and colours, are dedicated to the public domain under CC0-1.0.
"""

from functools import cache

from ....runtime.errors import FootfallError
from .bear import BEAR
from .boar import BOAR
from .build import Sample, SampleBone, build_species
from .cat import CAT
from .deer import DEER
from .elephant import ELEPHANT
from .horse import HORSE
from .lizard import LIZARD
from .rabbit import RABBIT
from .wolf import WOLF

__all__ = ["SAMPLES", "Sample", "SampleBone", "build_sample"]

_SPECIES = {
    "wolf": WOLF,
    "cat": CAT,
    "horse": HORSE,
    "boar": BOAR,
    "deer": DEER,
    "bear": BEAR,
    "elephant": ELEPHANT,
    "rabbit": RABBIT,
    "lizard": LIZARD,
}
SAMPLES = tuple(_SPECIES)


@cache
def build_sample(name: str) -> Sample:
    """Build the animal called `name`, one of `SAMPLES`. The result is shared, and so read-only."""
    if name not in _SPECIES:
        raise FootfallError(f"There is no sample called '{name}'. Choose one of: {', '.join(SAMPLES)}.")
    return build_species(_SPECIES[name])
