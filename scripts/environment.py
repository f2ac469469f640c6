"""The checkout's own virtual environment, made on first use and remade when the requirements change."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
PIP_OPTIONS = ("--quiet", "--quiet", "--disable-pip-version-check", "--no-compile")


class SetupError(Exception):
    """Something that the user has to put right; the message says what."""


def requirements(*extras: str) -> list[str]:
    """What pyproject.toml requires, with the named extras."""
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    optional = project["optional-dependencies"]
    return [*project["dependencies"], *(line for extra in extras for line in optional[extra])]


def prepare(*extras: str) -> Path:
    """The Python of an environment that holds this checkout, editable, and the named extras."""
    folder = CHECKOUT / f".venv-{sys.version_info.major}.{sys.version_info.minor}"
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    record = folder / "footfall-installed.json"
    # The path is recorded because an environment stops working when its checkout is moved or copied.
    wanted = {str(CHECKOUT), *requirements(*extras)}
    installed = set(json.loads(record.read_text())) if record.exists() and python.exists() else set()
    if wanted <= installed:
        return python

    if str(CHECKOUT) not in installed:
        installed = set()
        _run_step(
            [sys.executable, "-m", "venv", "--clear", folder],
            f"Could not create {folder}. On Debian and Ubuntu, install the package python3-venv.",
        )
    print(f"Installing Footfall ({', '.join(extras)}) into {folder}; this happens once.", file=sys.stderr)
    _run_step(
        [python, "-m", "pip", "install", *PIP_OPTIONS, "--editable", f".[{','.join(extras)}]"],
        "pip could not install the requirements, for the reason above. "
        "They need network access, about 1.5 GB of disk, and a 64-bit system that Blender supports.",
    )
    record.write_text(json.dumps(sorted(wanted | installed)))
    return python


def prepare_readers() -> None:
    """Install three.js and the glTF validator for the tests. Without Node.js, those tests skip and say why."""
    folder, npm = CHECKOUT / "tests" / "readers", shutil.which("npm")
    lock, record = folder / "package-lock.json", folder / "node_modules" / "footfall-installed.json"
    if npm and lock.exists() and not (record.exists() and record.read_bytes() == lock.read_bytes()):
        command = [npm, "ci", "--ignore-scripts", "--no-audit", "--no-fund"]
        if subprocess.run(command, cwd=folder, stdout=sys.stderr, check=False).returncode == 0:
            shutil.copyfile(lock, record)


def _run_step(command: list[str | Path], failure: str) -> None:
    if subprocess.run(command, cwd=CHECKOUT, stdout=sys.stderr, check=False).returncode:
        raise SetupError(failure)
