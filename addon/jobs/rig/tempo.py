"""The tempo of a game rig: the one that the animator chose, or else the one that suits it."""

from dataclasses import replace

from bpy.types import Object

from ....runtime.clip import Clip
from ....runtime.parsing import is_number
from ...authoring.gaits.species import Species
from ...authoring.rig.sizing import checked_tempo, suggest_tempo
from ...scene.clips.actions import clip_actions, clip_info, read_clip
from ...scene.clips.info import ClipInfo
from ...scene.game_rig import GameRig
from ...scene.rig.species import species_of
from ...scene.transaction.backups import is_linked
from . import lookup
from .neutral import with_fitting_neutral

TEMPO_PROPERTY = "footfall_tempo"
"""On the game rig: the tempo that the animator chose."""
HIP_HEIGHT_PROPERTY = "footfall_hip_height"
"""On the game rig: the height that the animator chose, which rebuilding keeps."""


def chosen_tempo(rig: GameRig) -> float | None:
    return float(tempo) if is_number(tempo := rig.object.get(TEMPO_PROPERTY)) else None


def choose_tempo(rig: GameRig, tempo: float | None) -> GameRig:
    """None leaves it to Footfall again. Generated clips are left stale."""
    if tempo is None:
        rig.object.pop(TEMPO_PROPERTY, None)
    else:
        rig.object[TEMPO_PROPERTY] = float(checked_tempo(tempo))
    return with_fitting_tempo(rig)


def choose_species(obj: Object, species: str | Species) -> None:
    """The tempo and the neutral pose follow it, except on a rig of the first release, which had neither."""
    was = (rig := lookup.find_game_rig(lookup.armature_of(obj))) and species_of(rig)
    lookup.set_species(obj, species)
    if rig and rig.record.species and was != species_of(rig):
        with_fitting_neutral(with_fitting_tempo(rig))


def with_fitting_tempo(rig: GameRig) -> GameRig:
    """The rig at its chosen or suggested tempo. A hip height that the animator gave is the real animal's."""
    tempo = chosen_tempo(rig) or (1.0 if HIP_HEIGHT_PROPERTY in rig.object else _suggested(rig))
    if tempo != rig.anatomy.tempo and not is_linked(rig.object):
        replace(rig.record, anatomy=replace(rig.anatomy, tempo=tempo)).store(rig.object)
    return GameRig(rig.object)


def sets_tempo(clip: Clip | ClipInfo) -> bool:
    """Whether it is one of the animator's own cycles, straight ahead. A take may hold several gaits."""
    return clip.origin == "original" and clip.kind == "gait" and clip.loop and not clip.variant


def _suggested(rig: GameRig) -> float:
    own = [
        (info.gait, read_clip(rig, action).duration, info.contacts)
        for action in clip_actions(rig)
        if (info := clip_info(action)).gait and sets_tempo(info)
    ]
    return suggest_tempo(rig.anatomy, species_of(rig), own)
