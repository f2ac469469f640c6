"""Run, test, lint or build Footfall from a checkout. Each command sets up what it needs.

python scripts/dev.py demo [--species NAME] [-o DIR]   the main job on a sample animal
python scripts/dev.py test [PYTEST ARGUMENTS]          the test suite
python scripts/dev.py lint                             ruff, mypy and import-linter
python scripts/dev.py build [ZIP]                      the validated extension zip, in dist/
"""

# Any Python 3 must get as far as being told which version to use, so this file keeps to old syntax.
import importlib.util
import subprocess
import sys

BPY_PYTHONS = ((3, 11), (3, 13))
LINT_MODULES = ("ruff", "mypy", "importlinter", "numpy")
USAGE_ERROR = 2
INTERRUPTED = 130


def run(command: str, arguments: "list[str]") -> int:
    from environment import CHECKOUT, SetupError, prepare, prepare_readers

    scripts = CHECKOUT / "scripts"
    try:
        if command == "demo":
            return subprocess.call([prepare("headless"), scripts / "headless.py", "demo", *arguments])
        if command == "test":
            prepare_readers()
            return subprocess.call([prepare("headless", "test"), "-m", "pytest", *arguments], cwd=CHECKOUT)
        if command == "lint":
            python = sys.executable if can_import(*LINT_MODULES) else prepare("lint")
            return subprocess.call([python, scripts / "lint.py"])
        python = sys.executable if can_import("bpy") else prepare("headless")
        return subprocess.call([python, scripts / "build_extension.py", *arguments])
    except SetupError as error:
        return refuse(str(error))
    except KeyboardInterrupt:
        return INTERRUPTED


def can_import(*modules: str) -> bool:
    return all(importlib.util.find_spec(module) for module in modules)


def refuse(message: str) -> int:
    print(message, file=sys.stderr)
    return USAGE_ERROR


def main(argv: "list[str]") -> int:
    if argv[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return 0
    if not argv or argv[0] not in ("demo", "test", "lint", "build"):
        return refuse(__doc__)
    if sys.version_info[:2] not in BPY_PYTHONS:
        return refuse(
            f"Blender's module, bpy, is not published for Python {sys.version.split()[0]}. "
            f"Use Python 3.11 or 3.13, for example: python3.11 scripts/dev.py {argv[0]}"
        )
    return run(argv[0], argv[1:])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
