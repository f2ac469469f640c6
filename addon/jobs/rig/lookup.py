"""From any object of an animal to its rigs, its mapping and its species."""

import json
import math
import os
from collections.abc import Sequence

import bpy
from bpy.types import Object

from ....runtime.errors import FootfallError
from ...authoring.gaits.species import SPECIES, Species, species_named
from ...authoring.rig.mapping import Mapping
from ...scene.files.own_files import find_species
from ...scene.game_rig import RIG_PROPERTY
from ...scene.rig.building import GameRig, game_rig_of
from ...scene.rig.species import SPECIES_PROPERTY, stored_species
from ...scene.source.mappings import detect_mapping, load_preset, store_mapping

NORMAL_PROPERTY = "footfall_reverse_of"
"""On a reverse-chain rig: the game rig that it was made from."""


def armature_of(obj: Object | None) -> Object:
    """`obj` if it is an armature; else the one that deforms or carries it."""
    if not isinstance(obj, Object | None):
        raise FootfallError(f"{obj!r} is not an object. Give the animal's rig itself, from `bpy.data.objects`.")
    found = obj
    while found is not None and found.type != "ARMATURE":
        found = found.find_armature() or found.parent
    if found is None:
        what = f"'{obj.name}' has no armature" if obj else "Nothing is selected"
        raise FootfallError(f"{what}. Select the animal's rig, or a mesh that it moves.")
    return found


def find_game_rig(obj: Object | None) -> GameRig | None:
    """The animal's game rig, if it has one. A reverse-chain rig leads to the normal one."""
    rig = game_rig_of(obj)
    normal = rig and rig.object.get(NORMAL_PROPERTY)
    return GameRig(normal) if isinstance(normal, Object) and RIG_PROPERTY in normal and normal.users_collection else rig


def require_game_rig(obj: Object) -> GameRig:
    rig = find_game_rig(armature_of(obj))
    if rig is None:
        raise FootfallError(f"'{obj.name}' has no game rig yet. Build the game rig first.")
    return rig


def find_reverse_rig(rig: GameRig) -> GameRig | None:
    made = (obj for obj in bpy.data.objects if obj.get(NORMAL_PROPERTY) == rig.object)
    return next((GameRig(obj) for obj in made if obj.users_collection), None)


def find_source(obj: Object) -> Object | None:
    """The animator's own rig; None for a game rig that has lost it."""
    armature = armature_of(obj)
    return require_game_rig(armature).source if RIG_PROPERTY in armature else armature


def require_source(obj: Object) -> Object:
    source = find_source(obj)
    if source is None:
        raise FootfallError(
            f"'{armature_of(obj).name}' is a game rig, and the rig it was built from is not in this file. "
            "Start from the file that has it."
        )
    return source


def posed_armature(obj: Object) -> Object:
    """The animator's rig if `obj` belongs to that, and otherwise the game rig."""
    rig = require_game_rig(obj)
    return rig.source if armature_of(obj) == rig.source else rig.object


def detect(obj: Object, feet: Sequence[str] | None) -> Mapping:
    source = require_source(obj)
    mapping = detect_mapping(source, feet)
    store_mapping(source, mapping)
    return mapping


def stand_up(source: Object, feet: Sequence[str] | None) -> None:
    """Turn a rig that was imported as Y-up, if only Z-up makes an animal of it. BVH files do not say which."""
    try:
        detect_mapping(source, feet)
    except FootfallError as refusal:
        source.rotation_euler.x -= math.pi / 2
        try:
            detect_mapping(source, feet)
        except FootfallError:
            source.rotation_euler.x += math.pi / 2
            raise refusal from None


def apply_preset(obj: Object, path: str | os.PathLike[str]) -> None:
    store_mapping(require_source(obj), load_preset(path))


def set_species(obj: Object, wanted: str | os.PathLike[str] | Species) -> None:
    rig = find_game_rig(armature_of(obj))
    holder = rig.object if rig else armature_of(obj)
    if holder.library:
        raise FootfallError(f"'{holder.name}' is linked from another file. Build a game rig for it here first.")
    species = wanted if isinstance(wanted, Species) else find_species(wanted)
    is_built_in = species.name in SPECIES and species == species_named(species.name)
    # The user's own is stored whole, so that the file works on a machine that lacks it.
    holder[SPECIES_PROPERTY] = species.name if is_built_in else json.dumps(species.to_json())


def chosen_species(obj: Object) -> Species | None:
    rig = find_game_rig(armature_of(obj))
    return stored_species(rig.object, rig.source) if rig else stored_species(armature_of(obj))
