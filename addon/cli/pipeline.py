"""`bake --config`: every character that needs it, a few at a time, and one review page for them all."""

import argparse
import os
import re
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...runtime.errors import FootfallError
from ..export import check_output
from ..jobs.export import reviewing
from ..scene.files import outputs
from .bake_cache import BakeCache
from .characters import check_export
from .config import Character, Config, Output, read_config
from .console import Console
from .settings import flag_values
from .worker import Answer, Worker, named_inputs

_POLL_SECONDS = 0.05
# An absolute path, up to its last separator.
_FOLDERS = re.compile(r"""(?<![^\s'"(])([A-Za-z]:)?[/\\]([^'"/\\]*[/\\])*""")


@dataclass(eq=False)
class _Bake:
    """One character's state during a run."""

    character: Character
    cache: BakeCache
    stale: list[Output] = field(default_factory=list)
    made: list[Output] = field(default_factory=list)
    error: str | None = None

    @property
    def status(self) -> str:
        return "failed" if self.error else "baked" if self.made else "skipped"


def bake_all(arguments: argparse.Namespace, console: Console) -> dict[str, Any]:
    config = read_config(Path(arguments.config), flag_values(arguments))
    _check_places(config)
    config = config.only(arguments.only) if arguments.only else config
    wanted = None if arguments.no_report else arguments.report or config.report
    report = reviewing.check_page(wanted) if wanted else None
    bakes = [_Bake(character, BakeCache(config.path, character)) for character in config.characters]
    outputs.check_writable(bakes[0].cache.path)
    _run(bakes, arguments, report is not None, console)
    if report:
        outputs.sweep(report)
        reviewing.write_page(report, config.path.stem, [_reviewed(bake) for bake in bakes])
    return {
        "config": str(config.path),
        "report": report and str(report),
        "characters": [_described(bake) for bake in bakes],
        "failed": {bake.character.name: bake.error for bake in bakes if bake.error},
    }


def _check_places(config: Config) -> None:
    """No output may be written twice or over an input, even on a disk that ignores letter case."""

    def place(path: Path) -> str:
        return os.path.realpath(path).casefold()

    if not config.characters:
        raise FootfallError(f"{config.path} lists no characters. Add a [characters.NAME] table, or give FILE -o OUT.")
    read = (path for character in config.characters for path in named_inputs(character.file, character.settings))
    taken = dict.fromkeys(map(place, read), "is an input")
    for character in config.characters:
        where = f"{config.path}: character '{character.name}'"
        if not character.outputs:
            raise FootfallError(f'{where} has no outputs. Add a line such as outputs = ["build/{{name}}.glb"].')
        for output in character.outputs:
            if place(output.path) in taken:
                raise FootfallError(
                    f"{where} would overwrite '{output.path}', which {taken[place(output.path)]}. Choose another name."
                )
            taken[place(output.path)] = f"'{character.name}' writes"


def _run(bakes: list[_Bake], arguments: argparse.Namespace, review: bool, console: Console) -> None:
    waiting, finished = bakes[::-1], 0
    running: dict[_Bake, Worker] = {}
    try:
        while waiting or running:
            ended = [bake for bake, worker in running.items() if worker.is_done]
            for bake in ended:
                if arguments.verbose:
                    console.say(running[bake].log)
                _record(bake, running[bake].answer())
                _close(bake, running.pop(bake))
            if waiting and len(running) < arguments.jobs:
                bake = waiting.pop()
                if started := _start(bake, arguments.force, review):
                    running[bake] = started
                else:
                    ended.append(bake)
            elif running:
                steps = [(*worker.progress(), bake.character.name) for bake, worker in running.items()]
                done = (finished + len(ended) + sum(share for share, _, _ in steps)) / len(bakes)
                console(done, "; ".join(f"{name}: {step}" for _, step, name in steps))
                time.sleep(_POLL_SECONDS)
            for bake in ended:
                finished += 1
                console.say(f"[{finished}/{len(bakes)}] {bake.character.name}: {bake.status}")
    finally:
        for worker in running.values():
            worker.interrupt()
        for bake, worker in running.items():
            _close(bake, worker)


def _start(bake: _Bake, force: bool, review: bool) -> Worker | None:
    """None if there is nothing to do, or nothing that can be done."""
    bake.stale = [output for output in bake.character.outputs if force or not bake.cache.result(output)]
    review = review and (force or not bake.cache.result(None))
    try:
        for output in bake.stale:
            outputs.sweep(output.path)
            check_export(check_output(output.path), output.settings)
    except FootfallError as error:
        bake.error = str(error)
        return None
    return Worker(bake.character, bake.stale, review) if bake.stale or review else None


def _record(bake: _Bake, answer: Answer) -> None:
    bake.error = answer.get("error")
    for output in bake.stale:
        if made := answer["outputs"].get(str(output.path)):
            bake.made.append(output)
            bake.cache.note(output, made["result"], made["files"])
    if "review" in answer:
        bake.cache.note(None, answer["review"], {})
    if bake.made or "review" in answer:
        bake.cache.save(answer["inputs"])


def _close(bake: _Bake, worker: Worker) -> None:
    worker.close()
    for output in bake.stale:
        outputs.sweep(output.path)


def _reviewed(bake: _Bake) -> dict[str, Any]:
    character, review = bake.character, bake.cache.result(None)
    if bake.error or not review:
        return {"name": character.name, "error": _without_folders(bake.error or "", character)}
    return review | {"name": character.name, "facts": [*review["facts"], *(o.path.name for o in character.outputs)]}


def _without_folders(message: str, character: Character) -> str:
    """The page is for other people, and a folder may give away a user's name or a game's title."""
    named = [*named_inputs(character.file, character.settings), *(output.path for output in character.outputs)]
    folders = {str(folder) for path in named for folder in path.parents if folder.name}
    for folder in sorted(folders, key=len, reverse=True):
        message = message.replace(folder + os.sep, "").replace(folder, "")
    return _FOLDERS.sub("", message)


def _described(bake: _Bake) -> dict[str, Any]:
    def described(output: Output) -> dict[str, Any]:
        status = "baked" if output in bake.made else "failed" if output in bake.stale else "skipped"
        result = bake.cache.result(output) if status != "failed" else None
        return (result or {}) | {"file": str(output.path), "status": status}

    character = bake.character
    outputs = [described(output) for output in character.outputs]
    return {
        "name": character.name,
        "file": character.file,
        "status": bake.status,
        "error": bake.error,
        "outputs": outputs,
    }
