"""Baking one character in a process of its own, where a crash costs only that character.

The two sides talk through files in one temporary folder, because Blender prints on both standard streams.
"""

import ctypes
import json
import os
import select
import signal
import subprocess
import sys
import traceback
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import bpy

from ...runtime.errors import FootfallError
from ...runtime.files import scratch_folder
from ..scene.files.loading import sample_name
from ..scene.files.own_files import is_path
from ..scene.progress import Progress, part
from . import characters
from .bake_cache import hashes
from .config import Character, Output
from .console import Stopped, stoppable
from .settings import Settings

_ROOT = Path(__file__).resolve().parents[2]
_START = """
import sys
from footfall.addon import launch
from footfall.addon.cli import worker
worker.work(sys.argv[-1])
launch.leave(0)
"""
_JOB, _PROGRESS, _ANSWER, _LOG = "job.json", "progress.txt", "answer.json", "log.txt"
_SECONDS_TO_STOP = 20

Answer = dict[str, Any]
"""`outputs` (a result and file hashes, by path), `inputs` (file hashes), and `review` or `error` if there is one."""


class Worker:
    """The parent's handle on a baking process. `outputs` are those of the character that need making."""

    def __init__(self, character: Character, outputs: Sequence[Output], review: bool) -> None:
        self._scratch = ExitStack()
        self._folder = self._scratch.enter_context(scratch_folder())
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
                env=_environment(self._folder),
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
        self._scratch.close()


def command(code: str = _START) -> list[str]:
    """Runs `code` in the Blender that is running now, be it an executable or a Python module."""
    if bpy.app.binary_path:
        flags = ["--background", "--factory-startup", "--python-use-system-env", "--python-exit-code", "1"]
        return [bpy.app.binary_path, *flags, "--python-expr", code, "--"]
    # -P keeps the working folder's modules from hiding others of the same name.
    return [sys.executable, "-P", "-c", code]


def _environment(folder: Path) -> dict[str, str]:
    """An environment in which `footfall` imports this code: an extension or a checkout is on no import path."""
    (folder / "footfall").mkdir()
    (folder / "footfall" / "__init__.py").write_text(f"__path__ = [{str(_ROOT)!a}]\n", encoding="ascii")
    inherited = dict(os.environ)
    if sys.flags.ignore_environment:
        inherited = {name: value for name, value in inherited.items() if not name.startswith("PYTHON")}
    if sys.flags.no_user_site:
        inherited["PYTHONNOUSERSITE"] = "1"
    path = os.pathsep.join(filter(None, [str(folder), inherited.get("PYTHONPATH")]))
    # Blender's own scratch folder goes with the rest, even after a crash.
    return inherited | {"PYTHONPATH": path, "TMPDIR": str(folder), "TEMP": str(folder)}


def work(job_folder: str) -> None:
    """The entry point of the baking process."""
    folder = Path(job_folder)

    def progress(done: float, step: str) -> None:
        _stop_if_asked()
        with (folder / _PROGRESS).open("a", encoding="utf-8") as file:
            print(json.dumps([done, step]), file=file)

    job = json.loads((folder / _JOB).read_text(encoding="utf-8"))
    answer: Answer = {"outputs": {}, "inputs": {}}
    try:
        with stoppable():
            _listen_for_stop()
            _bake(job, answer, progress)
    except FootfallError as error:
        answer["error"] = str(error)
    except (Stopped, KeyboardInterrupt):
        answer["error"] = "The bake was stopped. Run it again."
    except Exception as error:  # noqa: BLE001
        traceback.print_exc()
        answer["error"] = f"A fault in Footfall ({error!r}). --verbose shows a traceback to report."
    if sys.platform != "win32":
        signal.signal(signal.SIGIO, signal.SIG_IGN)
    (folder / _ANSWER).write_text(json.dumps(answer), encoding="utf-8")


def _stop_if_asked(*_: object) -> None:
    """Standard input closes when the parent asks for a stop, and also when it is killed."""
    if sys.platform == "win32":
        import msvcrt

        pipe = ctypes.c_void_p(msvcrt.get_osfhandle(0))
        is_closed = not ctypes.windll.kernel32.PeekNamedPipe(pipe, None, 0, None, None, None)
    else:
        is_closed = bool(select.select([0], [], [], 0)[0])
    if is_closed:
        signal.raise_signal(signal.SIGTERM)


def _listen_for_stop() -> None:
    """Have the system signal the closing at once, even during a wait. On Windows it is seen at the next step."""
    if sys.platform != "win32":
        import fcntl

        signal.signal(signal.SIGIO, _stop_if_asked)
        fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(0, fcntl.F_SETFL, fcntl.fcntl(0, fcntl.F_GETFL) | os.O_ASYNC)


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
    return [Path(path) for path in (*models, settings.mapping, species, *filter(is_path, settings.behaviours)) if path]
