"""The species that a rig has stored."""

import json

from bpy.types import Object

from ...authoring.gaits.species import SPECIES, Species, species_named
from ...authoring.gaits.suggesting import suggest_species
from ..storage.properties import reading
from .building import GameRig

SPECIES_PROPERTY = "footfall_species"
"""On the game rig; until there is one, on the animator's rig. A built-in's name, or a whole species as JSON."""


def stored_species(*holders: Object | None) -> Species | None:
    """That of the first of `holders` that has one."""
    for holder in holders:
        if holder and (text := holder.get(SPECIES_PROPERTY)):
            with reading(f"The species of '{holder.name}'", "Choose it again."):
                return Species.from_json(json.loads(text)) if text.startswith("{") else species_named(text)
    return None


def species_of(rig: GameRig) -> Species:
    return stored_species(rig.object, rig.source) or suggested_species(rig)


def suggested_species(rig: GameRig) -> Species:
    return species_named(rig.record.species) if rig.record.species in SPECIES else suggest_species(rig.anatomy)
