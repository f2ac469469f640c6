"""An animal's anatomy and clips, described in its own file's terms."""

from collections.abc import Sequence
from typing import Any

from bpy.types import Object
from mathutils import Vector

from ....runtime.anatomy import FEET
from ....runtime.clip import Clip
from ...authoring.gaits.species import Species
from ...authoring.rig.placement import place
from ...authoring.rig.sizing import checked_hip_height, suggest_tempo
from ...scene.clips.actions import clip_actions, read_clip
from ...scene.files.own_files import find_species
from ...scene.progress import silent
from ...scene.rig.building import GameRig
from ...scene.rig.species import suggested_species
from ...scene.source.mappings import mapping_of
from ...scene.source.survey import survey
from ..clips.analysing import described
from . import building, lookup, tempo

_DIGITS = 6


def inspect(obj: Object, hip_height: float | None, species: str | None) -> dict[str, Any]:
    if hip_height is not None:
        checked_hip_height(hip_height)
    chosen = find_species(species) if species else lookup.chosen_species(obj)
    source, rig = lookup.find_source(obj), lookup.find_game_rig(obj)
    if source is None:
        found = _of_game_rig(lookup.require_game_rig(obj), hip_height)
    else:
        found = _of_source(source, rig, hip_height, chosen)
    return found | ({"species": chosen.name} if chosen else {})


def _of_source(
    source: Object, rig: GameRig | None, hip_height: float | None, species: Species | None
) -> dict[str, Any]:
    mapping = mapping_of(source)
    if rig and hip_height is None:
        hip_height = rig.anatomy.hip_height
    with building.trial_rig(source, mapping, hip_height) as trial:
        baked, anatomy, notes = building.trial_clips(trial, silent, rig), trial.anatomy, trial.notes
        suggested = suggested_species(rig or trial)
    placement = place(survey(source, mapping.stance), mapping, anatomy.hip_height)
    own = [(clip.gait, clip.duration, clip.contacts) for clip in baked.clips if clip.gait and tempo.sets_tempo(clip)]
    pace = rig.anatomy.tempo if rig else 1.0 if hip_height else suggest_tempo(anatomy, species or suggested, own)
    clips = [described(anatomy, clip, placement.scale) for clip in baked.clips]
    if rig:
        made = (clip for clip in _clips_of(rig) if clip.recipe.get("kind") != "captured")
        clips += [described(rig.anatomy, clip, rig.anatomy.hip_height / placement.hip_height) for clip in made]
    return {
        "armature": source.name,
        "forward": _rounded(placement.forward),
        "hip_height": float(f"{placement.hip_height:.{_DIGITS}g}"),
        "hip_height_metres": round(anatomy.hip_height, _DIGITS),
        "species": suggested.name,
        "tempo": pace,
        "legs": {foot: list(leg.bones) for foot, leg in zip(FEET, mapping.legs, strict=True)},
        "spine": list(mapping.spine),
        "neck": list(mapping.neck),
        "head": mapping.head,
        "tail": list(mapping.tail),
        "clips": clips,
        "unsure": list(mapping.doubts),
        "notes": [*notes, *baked.notes],
    }


def _of_game_rig(rig: GameRig, hip_height: float | None) -> dict[str, Any]:
    """A game rig on its own, as in an exported .blend, remembers its anatomy."""
    anatomy, world = rig.anatomy, rig.object.matrix_world
    size = world.median_scale

    def names(bones: Sequence[int]) -> list[str]:
        return [anatomy.skeleton.names[bone] for bone in bones]

    legs = (names((*leg.segments, leg.foot, *leg.toes)) for leg in anatomy.legs)
    return {
        "armature": rig.object.name,
        "forward": _rounded((world.to_3x3() @ Vector((0, -1, 0))).normalized()),
        "hip_height": round(anatomy.hip_height * size, _DIGITS),
        "hip_height_metres": round(hip_height or anatomy.hip_height, _DIGITS),
        "species": suggested_species(rig).name,
        "tempo": anatomy.tempo,
        "legs": dict(zip(FEET, legs, strict=True)),
        "spine": names(anatomy.spine),
        "neck": names(anatomy.neck),
        "head": None if anatomy.head is None else anatomy.skeleton.names[anatomy.head],
        "tail": names(anatomy.tail),
        "clips": [described(anatomy, clip, 1 / size) for clip in _clips_of(rig)],
        "unsure": [],
        "notes": list(rig.notes),
    }


def _clips_of(rig: GameRig) -> list[Clip]:
    return [read_clip(rig, action) for action in clip_actions(rig)]


def _rounded(vector: Any) -> list[float]:
    return [round(float(value), _DIGITS + 2) + 0.0 for value in vector]
