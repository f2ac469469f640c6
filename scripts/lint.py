"""ruff, mypy and import-linter, from the Python that runs this file. Start it with `dev.py lint`."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from environment import CHECKOUT

IMPORT_LINTER = "from importlinter.cli import lint_imports_command; lint_imports_command()"


def stage_sources(stage: Path) -> None:
    """Copy the source to a folder named `footfall`: mypy and import-linter name a package by its folder."""
    bytecode = shutil.ignore_patterns("__pycache__")
    for package in ("addon", "runtime"):
        shutil.copytree(CHECKOUT / package, stage / "footfall" / package, ignore=bytecode)
    shutil.copy2(CHECKOUT / "__init__.py", stage / "footfall")
    shutil.copytree(CHECKOUT / "scripts", stage / "scripts", ignore=bytecode)
    shutil.copy2(CHECKOUT / "pyproject.toml", stage)


def passes(title: str, folder: Path, *arguments: str) -> bool:
    result = subprocess.run(
        [sys.executable, *arguments],
        cwd=folder,
        env=os.environ | {"PYTHONUTF8": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=False,
    )
    print(f"{title}: {'FAILED' if result.returncode else 'ok'}", flush=True)
    if result.returncode:
        for line in result.stdout.splitlines():
            print(line.removeprefix(f"footfall{os.sep}"))
    return result.returncode == 0


def main() -> int:
    with tempfile.TemporaryDirectory() as temporary:
        stage = Path(temporary)
        stage_sources(stage)
        cache = f"--cache-dir={CHECKOUT / '.mypy_cache'}"
        results = [
            passes("ruff check", CHECKOUT, "-m", "ruff", "check", "--output-format=concise"),
            passes("ruff format", CHECKOUT, "-m", "ruff", "format", "--check", "--output-format=concise"),
            passes("mypy", stage, "-m", "mypy", cache, "footfall", "scripts"),
            passes("import-linter", stage, "-c", IMPORT_LINTER, "--no-cache", "--no-logo"),
        ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
