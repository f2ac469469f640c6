"""What each command does. Each checks its input and outputs first, and returns its result ready for JSON."""

import argparse
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object

from ...runtime.errors import FootfallError
from .. import api
from ..authoring.samples import SAMPLES
from ..authoring.scenarios import load_scenario
from ..authoring.settings import known
from ..export import atomic_outputs, check_output
from ..jobs import controls, driving, exporting, repairing, rigs, setup, showcase
from ..jobs.clips import meanings_of
from ..jobs.progress import Progress, part
from ..scene import compat, files
from ..scene.render import movie
from ..scene.survey import find_rig
from .settings import Settings, settings_from

Result = dict[str, Any]


def demo(arguments: argparse.Namespace, progress: Progress) -> Result:
    name = known(arguments.species, SAMPLES, "sample")
    suffixes = {"blend": ".blend", "glb": ".glb", "sheet": ".png", "movie": ".mp4"}
    paths = {kind: files.check_writable(Path(arguments.output, name + end)) for kind, end in suffixes.items()}
    with _character(files.SAMPLE_PREFIX + name, Settings(), progress) as source, _together(paths) as temporary:
        rig = api.set_up(source, progress=part(progress, 0.05, 0.1))
        clips = api.export(rig, temporary["glb"], progress=part(progress, 0.1, 0.15))["clips"]
        showcase.save_working_file(rig, temporary["blend"])
        showcase.render_preview(rig, temporary["sheet"], temporary["movie"], part(progress, 0.15, 1))
    return {"species": name, "files": {kind: str(path) for kind, path in paths.items()}, "clips": clips}


def inspect(arguments: argparse.Namespace, progress: Progress) -> Result:
    settings = settings_from(arguments)
    with _character(arguments.file, settings, progress) as source:
        progress(0.5, "Looking at the rig")
        return api.inspect(source, hip_height=settings.hip_height, species=settings.species)


def check(arguments: argparse.Namespace, progress: Progress) -> Result:
    settings = settings_from(arguments)
    with _character(arguments.file, settings, progress) as source:
        if rigs.find_source(source) and (settings.mapping or settings.feet or settings.hip_height):
            api.build_game_rig(source, settings.hip_height)
        return api.check(
            source,
            limits=settings.limits,
            clips=arguments.clips and [name.strip() for name in arguments.clips.split(",")],
            blend_spaces=settings.blend_spaces,
            transitions=settings.transitions,
            progress=part(progress, 0.2, 1),
        )


def bake(arguments: argparse.Namespace, progress: Progress) -> Result:
    settings = settings_from(arguments)
    output = check_output(arguments.output)
    _protect_input(arguments.file, output)
    exporting.choose_preset(settings.engine, output, settings.import_script)
    if arguments.controls:
        _check_for_controls(output, settings)
    donor = _donor(arguments.file, settings.retarget, output, progress) if settings.retarget else None
    with _character(arguments.file, settings, progress) as source:
        rig = _set_up(source, settings, part(progress, 0.2, 0.4))
        if donor:
            repairing.retarget_clips(rigs.require_game_rig(rig), donor, None, settings.fps, part(progress, 0.4, 0.4))
            api.set_up(rig, gaits=(), fps=settings.fps)
        _add_extras(rig, settings, part(progress, 0.4, 0.6))
        if arguments.controls:
            return controls.save_gaits(rigs.require_game_rig(rig), output, part(progress, 0.6, 1))
        return api.export(
            rig,
            output,
            engine=settings.engine,
            import_script=settings.import_script,
            reverse_chain=settings.reverse_chain,
            root_motion=settings.root_motion,
            fps=settings.fps,
            progress=part(progress, 0.6, 1),
        )


def play(arguments: argparse.Namespace, progress: Progress) -> Result:
    settings = settings_from(arguments)
    scenario = load_scenario(arguments.scenario)
    paths = {"file": check_output(arguments.output)}
    if arguments.video:
        paths["video"] = _check_video(arguments.video)
    _protect_input(arguments.file, paths["file"])
    with _character(arguments.file, settings, progress) as source, _together(paths) as temporary:
        rig = _set_up(source, settings, part(progress, 0.1, 0.2), own_gaits=True)
        passed_over = driving.cast_of(rigs.require_game_rig(rig), settings.generate).notes
        take = api.play(
            rig,
            scenario,
            style=arguments.style,
            terrain=arguments.terrain,
            gaits=settings.generate,
            reverse_chain=settings.reverse_chain,
            fps=settings.fps,
            progress=part(progress, 0.2, 0.3),
        )
        written = api.export(
            take.rig,
            temporary["file"],
            reverse_chain=settings.reverse_chain,
            root_motion=True,
            fps=settings.fps,
            actions=[take.action, *take.others],
            scenery=[take.terrain],
            progress=part(progress, 0.3, 0.4),
        )
        if arguments.video:
            rendering = part(progress, 0.4, 1)
            movie(take.rig, take.action, temporary["video"], progress=lambda done: rendering(done, "Rendering"))
    written["notes"] += passed_over
    return written | {"scenario": scenario.name} | {kind: str(path) for kind, path in paths.items()}


@contextmanager
def _character(file: str | None, settings: Settings, progress: Progress) -> Iterator[Object]:
    """Load the file and give its armature, with the legs where the settings put them."""
    if file is not None:
        progress(0, f"Reading {Path(file).name}")
        files.load(file)
    elif not bpy.data.filepath and not bpy.data.armatures:
        raise FootfallError("No FILE was given. Name a model file, or try sample:wolf.")
    if not bpy.data.armatures:
        raise FootfallError(
            f"There is no armature in '{file or bpy.data.filepath}'. Give a file with a rigged four-legged animal."
        )
    with compat.in_window():
        rig = find_rig(settings.armature)
        if file and (sample := files.sample_name(file)):
            api.set_species(rig, sample)
        if file and Path(file).suffix.lower() == ".bvh":
            rigs.stand_up(rig, settings.feet)
        if settings.mapping:
            rigs.apply_preset(rig, settings.mapping)
        elif settings.feet:
            api.detect(rig, settings.feet)
        yield rig


def _donor(file: str | None, other: str, output: Path, progress: Progress) -> repairing.Donor:
    """The other animal is read first, since loading a file replaces the scene."""
    if file is None:
        raise FootfallError("--retarget opens another file. Name the FILE to bake as well.")
    _protect_input(other, output)
    with _character(other, Settings(), progress) as source:
        return repairing.donor_of(source)


def _set_up(obj: Object, settings: Settings, progress: Progress, own_gaits: bool = False) -> Object:
    if (settings.mapping or settings.feet) and (rig := rigs.find_game_rig(obj)):
        # The file's game rig was built for other legs.
        api.build_game_rig(obj, rig.anatomy.hip_height)
    return api.set_up(
        obj,
        gaits=settings.generate,
        hip_height=settings.hip_height,
        species=settings.species,
        fps=settings.fps,
        repair=settings.repair,
        own_gaits=own_gaits,
        progress=progress,
    )


def _add_extras(rig: Object, settings: Settings, progress: Progress) -> None:
    """The families and idles that were asked for. Gaits and idles that the file has are kept as they are."""
    if settings.families:
        api.set_up(rig, gaits=settings.families, fps=settings.fps)
    game_rig = rigs.require_game_rig(rig)
    for done, gait in enumerate(settings.families):
        share = part(progress, done / len(settings.families), (done + 1) / len(settings.families))
        api.make_family(rig, setup.gait_action(game_rig, gait), progress=share)
    present = {meaning["recipe"].get("mood") for meaning in meanings_of(game_rig)}
    for mood in settings.idles:
        if mood not in present:
            api.make_idle(rig, mood=mood, fps=settings.fps)


def _protect_input(file: str | None, output: Path) -> None:
    source = Path(file or bpy.data.filepath).expanduser()
    if output.exists() and source.is_file() and output.samefile(source):
        raise FootfallError(f"Writing '{output}' would overwrite the input. Choose another name.")


def _check_for_controls(output: Path, settings: Settings) -> None:
    if output.suffix.lower() != ".blend":
        raise FootfallError(f"'{output.name}' cannot hold a rig's controls. With --controls, write a .blend.")
    if settings.reverse_chain or settings.root_motion:
        raise FootfallError("--reverse-chain and --root-motion are for a game skeleton. Leave them out, or --controls.")


def _check_video(path: str) -> Path:
    if Path(path).suffix.lower() != ".mp4":
        raise FootfallError(f"Cannot write the video '{path}': its name must end in .mp4.")
    return files.check_writable(path)


@contextmanager
def _together(paths: dict[str, Path]) -> Iterator[dict[str, Path]]:
    """Temporary paths for several outputs, none of which appears until all are written."""
    with ExitStack() as stack:
        yield {kind: stack.enter_context(atomic_outputs(path)) for kind, path in paths.items()}
