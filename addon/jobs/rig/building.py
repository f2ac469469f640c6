"""Building the game rig, and keeping it up to date with the animator's own."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from bpy.types import Object

from ....runtime.errors import FootfallError
from ....runtime.parsing import is_number
from ...authoring.rig.mapping import Mapping
from ...authoring.rig.rebuild import listed
from ...authoring.rig.sizing import checked_hip_height
from ...scene.clips.actions import clip_actions, clip_info
from ...scene.files.own_files import find_species
from ...scene.game_rig import SOURCE_PROPERTY, source_and_link
from ...scene.progress import Progress, Steps, finished, silent, within
from ...scene.rig.building import GameRig, build_game_rig, game_rig_of
from ...scene.rig.meshes import source_name
from ...scene.rig.ownership import LAST_RIG, height_of_left_clips, remember
from ...scene.rig.parts import source_parts
from ...scene.source.actions import stray_actions
from ...scene.source.capture import Capture, capturing
from ...scene.source.mappings import mapping_of, store_mapping
from ...scene.source.model_stamp import model_stamp
from ...scene.source.sync_state import sync_state
from ...scene.transaction import scratch, transaction
from ...scene.transaction.backups import is_linked
from ..clips.analysing import analysed
from ..clips.originals import is_copy, update_originals
from . import lookup, tempo
from .neutral import idle_stamps, with_fitting_neutral
from .tempo import HIP_HEIGHT_PROPERTY

_NO_CLIP = "Key them on your own rig, or on a duplicate of a clip."


def build(
    obj: Object, hip_height: float | None, species: str | None, progress: Progress, everything: bool = True
) -> GameRig:
    """Without `everything`, an action is baked again only if it, or the skeleton, has changed."""
    return finished(build_in_steps(obj, hip_height, species, everything), progress)


def build_in_steps(
    obj: Object, hip_height: float | None, species: str | None, everything: bool = True
) -> Steps[GameRig]:
    source = lookup.require_source(obj)
    existing = lookup.find_game_rig(obj)
    if hip_height is None and existing and is_number(kept := existing.object.get(HIP_HEIGHT_PROPERTY)):
        hip_height = kept
    if hip_height is None and not existing:
        hip_height = height_of_left_clips(source)
    if hip_height is not None:
        checked_hip_height(hip_height)
    chosen = find_species(species) if species else lookup.chosen_species(source)
    yield 0, "Finding the anatomy"
    earlier = _before_rebuilding(existing) if existing else []
    mapping = mapping_of(source)
    yield 0.1, "Building the game rig"
    rig = build_game_rig(source, mapping, hip_height, existing and GameRig(existing.object))
    store_mapping(source, mapping)
    notes, news = yield from within(update_originals(rig, everything), 0.3, 1)
    _remember_news(rig, [*earlier, *news])
    rig = _with_notes(rig, [*mapping.doubts, *rig.notes, *earlier, *news, *notes])
    replace(sync_state(rig), model=model_stamp(source, rig)).store(rig)
    is_resized = hip_height != rig.object.get(HIP_HEIGHT_PROPERTY)
    if hip_height is not None:
        rig.object[HIP_HEIGHT_PROPERTY] = float(hip_height)
    remember(source, rig, hip_height)
    if chosen:
        tempo.choose_species(rig.object, chosen)
    return with_fitting_neutral(tempo.with_fitting_tempo(rig) if is_resized or not existing else GameRig(rig.object))


@transaction()
def up_to_date(obj: Object, progress: Progress = silent, model: bool = True) -> GameRig:
    """The animal's game rig, once all that has changed in its source has reached it.

    Without `model`, only actions are looked at. Clips made from those that changed are left stale.
    """
    return finished(update_in_steps(obj, model), progress)


def update_in_steps(obj: Object, model: bool = True) -> Steps[GameRig]:
    rig = lookup.require_game_rig(obj)
    if rig.source is None or rig.record.link is None or is_linked(rig.object):
        return rig
    if model and has_new_model(rig):
        return (yield from build_in_steps(rig.object, None, None, everything=False))
    idles = idle_stamps(rig)
    notes, news = yield from update_originals(rig)
    if idles != idle_stamps(rig):
        rig = with_fitting_neutral(GameRig(rig.object))
    if strays := [action.name for action in stray_actions(rig)]:
        news.append(f"These play on the game rig but are no clips, so they do not ship: {listed(strays)}. {_NO_CLIP}")
    _remember_news(rig, news)
    return _with_notes(rig, [*rig.notes, *news, *notes])


def forget_news(rig: GameRig) -> None:
    """Once they have been reported: drop the notes of what happened, and keep those of how the rig is."""
    if (state := sync_state(rig)).news and not is_linked(rig.object):
        _with_notes(rig, [note for note in rig.notes if note not in state.news])
        replace(state, news=()).store(rig)


def add_news(rig: GameRig, notes: Sequence[str]) -> None:
    """Notes of what a job has just done, which are reported once."""
    if notes:
        _remember_news(rig, notes)
        _with_notes(rig, [*GameRig(rig.object).notes, *notes])


def _remember_news(rig: GameRig, notes: Sequence[str]) -> None:
    replace(state := sync_state(rig), news=tuple(dict.fromkeys([*state.news, *notes]))).store(rig)


def has_new_model(rig: GameRig) -> bool:
    """Whether the source's bones or meshes are no longer those that the game rig has."""
    if (
        rig.source
        and rig.record.link
        and not {*filter(None, rig.record.link.drivers)} <= {*rig.source.pose.bones.keys()}
    ):
        return True
    source, _ = source_and_link(rig)
    shipped = {each.name for each in source_parts(source, rig) if each.ships}
    return sync_state(rig).model != model_stamp(source, rig) or bool(shipped - set(map(source_name, rig.meshes)))


def trial_clips(rig: GameRig, progress: Progress, real: GameRig | None = None) -> Capture:
    """The source's actions as analysed clips of a `trial_rig`, with the corrections made on the `real` game rig."""
    baked = finished(capturing(rig), progress)
    infos = (clip_info(action) for action in (clip_actions(real) if real else ()) if is_copy(action))
    earlier = {info.recipe["action"]: info for info in infos if "part" not in info.recipe}
    clips = [analysed(rig.anatomy, clip, earlier.get(clip.recipe["action"])) for clip in baked.clips]
    return replace(baked, clips=clips)


@contextmanager
def trial_rig(source: Object, mapping: Mapping, hip_height: float | None) -> Iterator[GameRig]:
    """A game rig that lasts for the block. One that the source has already is left alone."""
    with scratch():
        while existing := game_rig_of(source):
            del existing.object[SOURCE_PROPERTY]
        LAST_RIG.write(source, None)
        yield build_game_rig(source, mapping, hip_height)


def _before_rebuilding(rig: GameRig) -> list[str]:
    """Compare version 1's copies with their actions while they still have their own keys. Returns notes."""
    if not sync_state(rig).rig and not is_linked(rig.object):
        # Bones that are gone or renamed are what the rebuild is about to mend.
        with suppress(FootfallError), transaction():
            source_and_link(rig)
            return finished(update_originals(rig))[1]
    return []


def _with_notes(rig: GameRig, notes: Sequence[str]) -> GameRig:
    rig = GameRig(rig.object)
    if (unique := tuple(dict.fromkeys(notes))) != rig.notes:
        replace(rig.record, notes=unique).store(rig.object)
    return GameRig(rig.object)
