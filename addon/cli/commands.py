"""What each command does. Each checks its input and outputs first, and returns its result ready for JSON."""

import argparse
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import bpy

from ...runtime.errors import FootfallError
from ...runtime.parsing import known
from .. import api
from ..authoring.samples import SAMPLES
from ..authoring.scenario.scenarios import load_scenario
from ..export import check_output
from ..export.engines.godot_character import check_files
from ..jobs import controls
from ..jobs.export import reviewing, showcase
from ..jobs.graph import driving
from ..jobs.rig import lookup
from ..scene.files import loading, outputs
from ..scene.progress import Progress, part
from ..scene.render import check_movie, movie
from . import characters
from .config import settings_from
from .console import Console
from .pipeline import bake_all
from .settings import Settings

Result = dict[str, Any]


def demo(arguments: argparse.Namespace, progress: Progress) -> Result:
    name = known(arguments.species, SAMPLES, "sample")
    suffixes = {"blend": ".blend", "glb": ".glb", "sheet": ".png", "movie": ".mp4"}
    paths = {kind: outputs.check_writable(Path(arguments.output, name + end)) for kind, end in suffixes.items()}
    notes, project = outputs.backup_notes(paths["blend"]), paths["glb"].with_name("godot")
    check_files(outputs.check_writable(showcase.godot_model(project, name)))
    with characters.opened(loading.SAMPLE_PREFIX + name, Settings(), progress) as source, _together(paths) as temporary:
        rig = api.set_up(source, progress=part(progress, 0.05, 0.1))
        api.generate_behaviour(rig, "all")
        clips = api.export(rig, temporary["glb"], progress=part(progress, 0.1, 0.15))["clips"]
        showcase.save_working_file(rig, temporary["blend"])
        showcase.render_preview(rig, temporary["sheet"], temporary["movie"], part(progress, 0.15, 0.9))
        game, kept = showcase.write_godot_project(rig, project, name, part(progress, 0.9, 1))
    written = {kind: str(path) for kind, path in (paths | {"godot": game}).items()}
    return {"species": name, "files": written, "clips": clips, "notes": [*notes, *kept]}


def inspect(arguments: argparse.Namespace, progress: Progress) -> Result:
    settings = settings_from(arguments)
    with characters.opened(arguments.file, settings, progress) as source:
        characters.set_kinds(source, settings)
        progress(0.5, "Looking at the rig")
        found = api.inspect(source, hip_height=settings.hip_height, species=settings.species)
        return found | {"tempo": settings.tempo or found["tempo"]}


def check(arguments: argparse.Namespace, progress: Progress) -> Result:
    settings = settings_from(arguments)
    with characters.opened(arguments.file, settings, progress) as source:
        if lookup.find_source(source) and (settings.mapping or settings.feet or settings.hip_height):
            api.build_game_rig(source, settings.hip_height)
        characters.set_kinds(source, settings)
        return api.check(
            source,
            limits=settings.limits,
            clips=arguments.clips and [name.strip() for name in arguments.clips.split(",")],
            blend_spaces=settings.blend_spaces,
            transitions=settings.transitions,
            progress=part(progress, 0.2, 1),
        )


def bake(arguments: argparse.Namespace, console: Console) -> Result:
    if arguments.config and not (arguments.file or arguments.output or arguments.controls):
        return bake_all(arguments, console)
    if not arguments.output:
        raise FootfallError("Say what to write with -o/--output, or give no FILE and a --config that lists characters.")
    if arguments.only:
        raise FootfallError("--only picks a character of a --config. Leave it out, or leave out FILE and -o.")
    settings = settings_from(arguments)
    output = check_output(arguments.output)
    report = reviewing.check_page(arguments.report) if arguments.report else None
    for file in (arguments.file, *filter(None, [settings.retarget])):
        _protect_input(file, output)
    characters.check_export(output, settings)
    if arguments.controls:
        _check_for_controls(output, settings)
    outputs.sweep(output)
    with characters.baked(arguments.file, settings, part(console, 0, 0.5), []) as rig:
        # Gathered first, so that nothing is written if it fails.
        review = report and characters.review(rig, settings, part(console, 0.5, 0.6))
        if arguments.controls:
            result = controls.save_gaits(lookup.require_game_rig(rig), output, part(console, 0.6, 1))
        else:
            result = characters.export(rig, output, settings, part(console, 0.6, 1))
    if report and review:
        result["report"] = str(reviewing.write_page(report, output.name, [review | {"name": output.stem}]))
    return result


def play(arguments: argparse.Namespace, progress: Progress) -> Result:
    settings = settings_from(arguments)
    scenario = load_scenario(arguments.scenario)
    paths = {"file": check_output(arguments.output)}
    if arguments.video:
        check_movie(arguments.video, arguments.video_size, arguments.video_step)
        paths["video"] = outputs.check_writable(arguments.video)
    _protect_input(arguments.file, paths["file"])
    kept = outputs.backup_notes(paths["file"])
    with characters.opened(arguments.file, settings, progress) as source, _together(paths) as temporary:
        rig = characters.set_up(source, settings, part(progress, 0.1, 0.2), own_gaits=True)
        characters.choose_gaits(rig, settings)
        passed_over = driving.selection_of(lookup.require_game_rig(rig), settings.generate, only_gaits=True).notes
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
            meshes=settings.meshes,
            sockets=settings.sockets,
            actions=[take.action, *take.others],
            scenery=[take.terrain, *take.props],
            progress=part(progress, 0.3, 0.4),
        )
        if arguments.video:
            rendering = part(progress, 0.4, 1)
            movie(
                take.rig,
                take.action,
                temporary["video"],
                size=arguments.video_size,
                step=arguments.video_step,
                others=take.others,
                progress=lambda done: rendering(done, "Rendering"),
            )
    written["notes"] += [*passed_over, *kept]
    return written | {"scenario": scenario.name} | {kind: str(path) for kind, path in paths.items()}


def _protect_input(file: str | None, output: Path) -> None:
    source = Path(file or bpy.data.filepath).expanduser()
    if output.exists() and source.is_file() and output.samefile(source):
        raise FootfallError(f"Writing '{output}' would overwrite the input. Choose another name.")


def _check_for_controls(output: Path, settings: Settings) -> None:
    if output.suffix.lower() != ".blend":
        raise FootfallError(f"'{output.name}' cannot hold a rig's controls. With --controls, write a .blend.")
    if settings.skeleton == "source":
        raise FootfallError("--controls saves your own rig as it is. Leave --skeleton out, or --controls.")
    if settings.reverse_chain or settings.root_motion:
        raise FootfallError("--reverse-chain and --root-motion are for a game skeleton. Leave them out, or --controls.")


@contextmanager
def _together(paths: dict[str, Path]) -> Iterator[dict[str, Path]]:
    """Temporary paths for several outputs, none of which appears until all are written."""
    with ExitStack() as stack:
        yield {kind: stack.enter_context(outputs.atomic_output(path)) for kind, path in paths.items()}
