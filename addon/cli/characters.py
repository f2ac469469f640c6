"""From a file and its settings to an animal that is ready to export."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Action, Object

from ...runtime.errors import FootfallError
from ...runtime.parsing import located
from .. import api
from ..jobs.clips import behaviours, repairing
from ..jobs.clips.recipes import recipe_kind
from ..jobs.export import exporting, reviewing
from ..jobs.export.character import check_character
from ..jobs.rig import lookup, setup
from ..scene import compat
from ..scene.clips.actions import clip_actions, clip_infos, clip_name
from ..scene.files import loading
from ..scene.progress import Progress, part
from ..scene.source.survey import find_rig
from ..scene.transaction.readings import keeping_readings
from .settings import EXPORT_KEYS, Settings


@contextmanager
def opened(file: str | None, settings: Settings, progress: Progress) -> Iterator[Object]:
    """Load the file and give its armature, with the legs where the settings put them."""
    if file is not None:
        progress(0, f"Reading {Path(file).name}")
        loading.load(file, settings.allow_scripts)
    elif not bpy.data.filepath and not bpy.data.armatures:
        raise FootfallError("No FILE was given. Name a model file, or try sample:wolf.")
    if not bpy.data.armatures:
        raise FootfallError(
            f"There is no armature in '{file or bpy.data.filepath}'. Give a file with a rigged four-legged animal."
        )
    with compat.in_window():
        rig = find_rig(settings.armature)
        if file and (sample := loading.sample_name(file)):
            api.set_species(rig, sample)
        if file and Path(file).suffix.lower() == ".bvh":
            lookup.stand_up(rig, settings.feet)
        if settings.mapping:
            lookup.apply_preset(rig, settings.mapping)
        elif settings.feet:
            api.detect(rig, settings.feet)
        yield rig


@contextmanager
def baked(file: str | None, settings: Settings, progress: Progress, read: list[Path]) -> Iterator[Object]:
    """Give the game rig with every clip that the settings ask for. The files that they drew on are added to `read`."""
    donor = None
    if settings.retarget:
        if file is None:
            raise FootfallError("--retarget opens another file. Name the FILE to bake as well.")
        # The other animal is read first, since loading a file replaces the scene.
        with opened(settings.retarget, Settings(allow_scripts=settings.allow_scripts), progress) as other:
            read += loading.referred_to(Path(settings.retarget))
            donor = repairing.donor_of(other)
    with opened(file, settings, progress) as source, keeping_readings():
        read += loading.referred_to(Path(file).expanduser()) if file else []
        rig = set_up(source, settings, part(progress, 0.3, 0.7))
        if donor:
            repairing.retarget_clips(lookup.require_game_rig(rig), donor, None, settings.fps, part(progress, 0.7, 0.7))
            api.set_up(rig, gaits=(), fps=settings.fps)
        _add_extras(rig, settings, part(progress, 0.7, 1))
        choose_gaits(rig, settings)
        if settings.starts and not settings.as_is:
            api.make_starts_and_stops(rig)
        yield rig


def set_up(obj: Object, settings: Settings, progress: Progress, own_gaits: bool = False) -> Object:
    rig = lookup.find_game_rig(obj)
    if rig and (settings.mapping or settings.feet):
        # The file's game rig was built for other legs.
        api.build_game_rig(obj)
    needs_rig = (
        settings.split or settings.repairs or settings.kinds or settings.plays_as or settings.neutral or settings.as_is
    )
    if needs_rig and (rig is None or settings.hip_height):
        api.build_game_rig(obj, settings.hip_height, None if rig else settings.species)
    for name, ranges in settings.split.items():
        api.split(obj, _clip(obj, name), ranges)
    set_kinds(obj, settings)
    for name, behaviour in settings.plays_as.items():
        with located(f"plays_as.{name}"):
            api.match_clip(obj, _clip(obj, name), behaviour)
    if settings.neutral:
        with located("neutral"):
            api.set_neutral_pose(obj, _clip(obj, settings.neutral))
    for name, recipe in settings.repairs.items():
        api.repair(obj, _clip(obj, name), **{"fps": settings.fps} | recipe)
    if not settings.as_is or settings.generate or settings.repair or settings.species or settings.tempo:
        api.set_up(
            obj,
            gaits=settings.generate or () if settings.as_is else settings.generate,
            hip_height=settings.hip_height,
            species=settings.species,
            tempo=settings.tempo,
            fps=settings.fps,
            repair=settings.repair,
            own_gaits=own_gaits,
            progress=progress,
        )
    for name, recipe in settings.gaits.items():
        with located(f"gaits.{name}"):
            _style_gait(obj, name, recipe, settings.fps)
    if settings.gaits and not settings.as_is:
        api.set_up(obj, gaits=(), fps=settings.fps, own_gaits=own_gaits)
    return lookup.require_game_rig(obj).object


def set_kinds(obj: Object, settings: Settings) -> None:
    """Kinds are kept with the game rig, which is built if need be."""
    if settings.kinds and not lookup.find_game_rig(obj):
        api.build_game_rig(obj, settings.hip_height, settings.species)
    for name, kind in settings.kinds.items():
        with located(f"kinds.{name}"):
            api.set_clip_kind(obj, _clip(obj, name), kind)


def choose_gaits(rig: Object, settings: Settings) -> None:
    for gait, name in settings.gait_clips.items():
        with located(f"gait_clips.{gait}"):
            api.choose_gait(rig, gait, _clip(rig, name))


def check_export(path: Path, settings: Settings) -> None:
    """Refuse settings that do not go together, before any work is done."""
    preset = exporting.choose_preset(settings.engine, path, settings.import_script)
    exporting.check_skeleton(settings.skeleton, path, settings.reverse_chain)
    if settings.character:
        check_character(path, preset, settings.skeleton, settings.reverse_chain)


def export(rig: Object, path: Path, settings: Settings, progress: Progress) -> dict[str, Any]:
    written = api.export(rig, path, progress=progress, **{key: getattr(settings, key) for key in EXPORT_KEYS})
    if bpy.app.autoexec_fail and not settings.allow_scripts:
        written["notes"].append(
            "The file's scripts and Python drivers were not run. If you trust it, use --allow-scripts."
        )
    return written


def review(rig: Object, settings: Settings, progress: Progress) -> dict[str, Any]:
    return reviewing.review(rig, settings.fps, settings.limits, progress, settings.blend_spaces, settings.transitions)


def _clip(obj: Object, name: str) -> Action | str:
    """The clip that a config file names, in any letter case; or the name, for the API to look up or refuse."""
    alike = (a for a in clip_actions(lookup.require_game_rig(obj)) if clip_name(a).casefold() == name.casefold())
    return next(alike, name)


def _style_gait(obj: Object, name: str, recipe: dict[str, Any], fps: int) -> None:
    """Change the generated gait of that name, which may have given way to one of the file's; or else add it."""
    gaits = {clip_name(a).casefold(): a for a in clip_actions(lookup.require_game_rig(obj)) if recipe_kind(a) == "gait"}
    if action := gaits.get(name.casefold()) or gaits.get(f"{name}_generated".casefold()):
        api.update_gait(obj, action, **recipe)
    else:
        values: dict[str, Any] = {"gait": name, "fps": fps} | recipe
        api.generate_gait(obj, values.pop("gait"), name=name, **values)


def _add_extras(rig: Object, settings: Settings, progress: Progress) -> None:
    """The families, behaviours and idles that were asked for. Those that the file has are kept as they are."""
    if settings.families:
        api.set_up(rig, gaits=settings.families, fps=settings.fps)
    game_rig = lookup.require_game_rig(rig)
    for done, gait in enumerate(settings.families):
        share = part(progress, done / len(settings.families), (done + 1) / len(settings.families))
        api.make_family(rig, setup.gait_action(game_rig, gait), progress=share)
    behaviours.add_missing(game_rig, settings.behaviours, settings.fps, progress)
    present = {info.recipe.get("mood") for info in clip_infos(game_rig)}
    for mood in settings.idles:
        if mood not in present:
            api.make_idle(rig, mood=mood, fps=settings.fps)
