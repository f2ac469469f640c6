"""The command line as a process of its own: the `footfall` script and `scripts/headless.py` start here."""

import contextlib
import ctypes
import importlib
import os
import re
import shutil
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import NoReturn

from ..runtime.errors import FootfallError

BAD_INPUT = 2
# Python's own status for an uncaught exception is 1, which `check` uses for findings.
CRASHED = 70
INTERRUPTED = 130

# What the bpy wheels link against and a server or container may lack, with its Debian and Ubuntu package.
LIBRARY_PACKAGES = {
    "libGL.so.1": "libgl1",
    "libgomp.so.1": "libgomp1",
    "libICE.so.6": "libice6",
    "libSM.so.6": "libsm6",
    "libX11.so.6": "libx11-6",
    "libXext.so.6": "libxext6",
    "libXfixes.so.3": "libxfixes3",
    "libXi.so.6": "libxi6",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libXrender.so.1": "libxrender1",
    "libXt.so.6": "libxt6",
    "libXxf86vm.so.1": "libxxf86vm1",
}


def main(argv: list[str] | None = None) -> NoReturn:
    """Run one command and end the process with its status."""
    try:
        start_blender()
        status = _run(sys.argv[1:] if argv is None else argv)
    except FootfallError as error:
        print(f"footfall: {error}", file=sys.stderr)
        status = BAD_INPUT
    except KeyboardInterrupt:
        status = INTERRUPTED
    except Exception:  # noqa: BLE001
        traceback.print_exc()
        status = CRASHED
    leave(status)


def start_blender() -> ModuleType:
    """Import bpy, keeping what Blender says at start-up off standard output."""
    try:
        with _discarding_output():
            return importlib.import_module("bpy")
    except ImportError as error:
        raise FootfallError(_explain(error)) from error


def leave(status: int) -> NoReturn:
    """End the process without Blender's shutdown, which prints and, in the bpy module, can crash or hang."""
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(BrokenPipeError):
            stream.flush()
    with contextlib.suppress(FootfallError):
        bpy = start_blender()
        # Shutdown would have removed this. Blender falls back to the system's folder if it cannot make one.
        session_folder = Path(bpy.app.tempdir)
        if session_folder.name.startswith("blender_"):
            shutil.rmtree(session_folder, ignore_errors=True)
    os._exit(status)


def _run(argv: list[str]) -> int:
    from . import cli

    try:
        return cli.main(argv)
    except SystemExit as request:
        if isinstance(request.code, str):
            raise FootfallError(request.code) from request
        return request.code or 0


@contextlib.contextmanager
def _discarding_output() -> Iterator[None]:
    """Drop what is written to standard output in the block, and what C code had buffered before it."""
    kept = os.dup(1)
    with Path(os.devnull).open("wb") as sink:
        os.dup2(sink.fileno(), 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush(None)
        os.dup2(kept, 1)
        os.close(kept)


def _explain(error: ImportError) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name == "bpy":
        return (
            "Blender's Python module, bpy, is not installed. With Python 3.11 or 3.13, run "
            '`pip install ".[headless]"` in the Footfall folder; or use `blender -c footfall`.'
        )
    match = re.search(r"([^\s/]+): cannot open shared object file", str(error))
    if not match:
        return f"Blender's Python module, bpy, does not load ({error}). Reinstall it for this Python."
    library = match[1]
    if library not in LIBRARY_PACKAGES:
        return (
            f"Blender needs the system library {library}. Install the package that provides it; "
            f"on Debian and Ubuntu, `apt-file search {library}` names it."
        )
    # The loader stops at the first missing library. Naming the rest saves a round for each.
    packages = [package for name, package in LIBRARY_PACKAGES.items() if name == library or not _loads(name)]
    return (
        f"Blender needs the system library {library}. On Debian and Ubuntu: sudo apt-get install {' '.join(packages)}"
    )


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
