"""Sample animals: each one continuous, coloured, skinned low-poly body, built from a short description."""

from ....runtime.errors import FootfallError
from .build import Sample, SampleBone, build_species
from .wolf import WOLF

__all__ = ["SAMPLES", "Sample", "SampleBone", "build_sample"]

_SPECIES = {"wolf": WOLF}
SAMPLES = tuple(_SPECIES)


def build_sample(name: str) -> Sample:
    """Build the animal called `name`, one of `SAMPLES`."""
    if name not in _SPECIES:
        raise FootfallError(f"There is no sample called '{name}'. Choose one of: {', '.join(SAMPLES)}.")
    return build_species(_SPECIES[name])
