"""The clips that make an animal drivable."""

from collections.abc import Sequence

from ....runtime.anatomy import Anatomy
from ....runtime.clip import Clip
from ..actions.idle import additive_idle
from ..gaits import GaitRecipe, generate_gait
from ..gaits.species import Species
from ..gaits.suggesting import suggest_species
from ..variants.grounded import grounded


def default_clips(
    anatomy: Anatomy, species: Species | None = None, gaits: Sequence[str] | None = None, fps: float = 30
) -> list[Clip]:
    """The gaits (by default the species' own), a grounded variant of each, and the additive idle."""
    species = species or suggest_species(anatomy)
    names = species.default_gaits if gaits is None else gaits
    cycles = [generate_gait(anatomy, GaitRecipe(gait, species, fps=fps)) for gait in names]
    return [*cycles, *(grounded(anatomy, clip) for clip in cycles), additive_idle(anatomy, fps)]
