"""Baking one character in a process of its own, where a crash costs only that character.

The two sides talk through files in one temporary folder, because Blender prints on both standard streams.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import bpy

from ...runtime.errors import FootfallError
from ..jobs.progress import Progress, part
from ..scene.files import sample_name
from ..scene.own_species import is_path
from . import characters
from .config import Character, Output
from .console import Stopped, stoppable
from .ledger import hashes
from .settings import Settings

_START = Path(__file__).with_name("worker_start.py")
_JOB, _PROGRESS, _ANSWER, _LOG = "job.json", "progress.txt", "answer.json", "log.txt"
_SECONDS_TO_STOP = 20

Answer = dict[str, Any]
"""`outputs` (a result and file hashes, by path), `inputs` (file hashes), and `review` or `error` if there is one."""


class Worker:
    """The side that waits. `outputs` are those of the character that need making."""

    def __init__(self, character: Character, outputs: Sequence[Output], review: bool) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="footfall-", ignore_cleanup_errors=True)
        self._folder = Path(self._scratch.name)
        job = {
            "file": character.file,
            "outputs": {str(output.path): asdict(output.settings) for output in outputs},
            "review": asdict(character.outputs[0].settings) if review else None,
        }
        (self._folder / _JOB).write_text(json.dumps(job, default=str), encoding="utf-8")
        with (self._folder / _LOG).open("wb") as log:
            self._process = subprocess.Popen(
                [*command(), str(self._folder)],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                # Blender's own scratch folder goes with the rest, even after a crash.
                env=os.environ | dict.fromkeys(("TMPDIR", "TEMP"), str(self._folder)),
            )

    @property
    def is_done(self) -> bool:
        return self._process.poll() is not None

    @property
    def log(self) -> str:
        return (self._folder / _LOG).read_text(encoding="utf-8", errors="replace")

    def progress(self) -> tuple[float, str]:
        with suppress(OSError, ValueError, IndexError):
            done, step = json.loads((self._folder / _PROGRESS).read_text(encoding="utf-8").splitlines()[-1])
            return done, step
        return 0, "Starting Blender"

    def answer(self) -> Answer:
        with suppress(OSError, ValueError):
            return dict(json.loads((self._folder / _ANSWER).read_text(encoding="utf-8")))
        status = self._process.returncode
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        error = f"Blender stopped ({how}) at the step '{self.progress()[1]}'. --verbose shows its last words."
        return {"outputs": {}, "inputs": {}, "error": error}

    def interrupt(self) -> None:
        """Ask the process to stop, which it does tidily."""
        assert self._process.stdin
        self._process.stdin.close()

    def close(self) -> None:
        self.interrupt()
        try:
            self._process.wait(_SECONDS_TO_STOP)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._scratch.cleanup()


def command() -> list[str]:
    """Starts the Blender that is running now, be it an executable or a Python module."""
    if bpy.app.binary_path:
        return [
            bpy.app.binary_path,
            "-b",
            "--factory-startup",
            "--python-exit-code",
            "1",
            "--python",
            str(_START),
            "--",
        ]
    # -P keeps this folder's modules from hiding others of the same name.
    return [sys.executable, "-P", str(_START)]


def work(folder: Path) -> None:
    """The side that bakes."""

    def progress(done: float, step: str) -> None:
        with (folder / _PROGRESS).open("a", encoding="utf-8") as file:
            print(json.dumps([done, step]), file=file)

    job = json.loads((folder / _JOB).read_text(encoding="utf-8"))
    answer: Answer = {"outputs": {}, "inputs": {}}
    try:
        with stoppable():
            threading.Thread(target=_stop_with_parent, daemon=True).start()
            _bake(job, answer, progress)
    except FootfallError as error:
        answer["error"] = str(error)
    except (Stopped, KeyboardInterrupt):
        answer["error"] = "The bake was stopped. Run it again."
    except Exception as error:  # noqa: BLE001
        traceback.print_exc()
        answer["error"] = f"A fault in Footfall ({error!r}). --verbose shows a traceback to report."
    (folder / _ANSWER).write_text(json.dumps(answer), encoding="utf-8")


def _stop_with_parent() -> None:
    """Standard input closes when the parent asks for a stop, and also when it is killed."""
    os.read(0, 1)
    if hasattr(signal, "pthread_kill"):
        # Aimed at the main thread, it also breaks into a wait for a slow disk.
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
    else:
        signal.raise_signal(signal.SIGTERM)


def _bake(job: dict[str, Any], answer: Answer, progress: Progress) -> None:
    """Clips are made afresh for each frame rate, rather than resampled, so that their feet stay planted."""
    outputs = {Path(path): Settings(**values) for path, values in job["outputs"].items()}
    review = job["review"] and Settings(**job["review"])
    by_rate = {settings.fps: settings for settings in (*outputs.values(), review) if settings}
    for number, (fps, settings) in enumerate(by_rate.items()):
        share = part(progress, number / len(by_rate), (number + 1) / len(by_rate))
        # Hashed before they are read: a file that is saved during the bake must not pass for baked.
        answer["inputs"] = hashes(named_inputs(job["file"], settings)) | answer["inputs"]
        read: list[Path] = []
        with characters.baked(job["file"], settings, part(share, 0, 0.5), read) as rig:
            answer["inputs"] = hashes(read) | answer["inputs"]
            paths = [path for path in outputs if outputs[path].fps == fps]
            for done, path in enumerate(paths):
                writing = part(part(share, 0.5, 0.85), done / len(paths), (done + 1) / len(paths))
                result = characters.export(rig, path, outputs[path], writing)
                written = hashes([path, *(path.parent / name for name in result["beside"])])
                answer["outputs"][str(path)] = {"result": result, "files": written}
            if review and review.fps == fps:
                answer["review"] = characters.review(rig, review, part(share, 0.85, 1))


def named_inputs(file: str, settings: Settings) -> list[Path]:
    models = (model for model in (file, settings.retarget) if model and not sample_name(model))
    species = settings.species if settings.species and is_path(settings.species) else None
    return [Path(path) for path in (*models, settings.mapping, species) if path]
