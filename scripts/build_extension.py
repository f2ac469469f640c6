"""Build the extension zip and validate it, with the tool inside bpy. Start it with `dev.py build [ZIP]`."""

import importlib.util
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from environment import CHECKOUT

# Whatever else lies in a checkout, such as a bake's output, stays out of the zip.
SHIPPED_FILES = ("blender_manifest.toml", "__init__.py", "LICENSE")
SHIPPED_FOLDERS = ("addon", "runtime")


def extension_tool() -> Path:
    """Blender's `extension` command, which is a plain script and needs no system library."""
    spec = importlib.util.find_spec("bpy")
    assert spec and spec.origin
    return next(Path(spec.origin).parent.glob("*/scripts/addons_core/bl_pkg/cli/blender_ext.py"))


def build(output: Path) -> None:
    tool = [sys.executable, str(extension_tool())]
    with tempfile.TemporaryDirectory() as temporary:
        source, archive = Path(temporary, "source"), Path(temporary, output.name)
        for folder in SHIPPED_FOLDERS:
            shutil.copytree(CHECKOUT / folder, source / folder)
        for file in SHIPPED_FILES:
            shutil.copy2(CHECKOUT / file, source)
        for step in (["build", f"--source-dir={source}", f"--output-filepath={archive}"], ["validate", str(archive)]):
            subprocess.run([*tool, *step], check=True, capture_output=True, text=True)
        output.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(archive, output)


def main(argv: list[str]) -> int:
    manifest = tomllib.loads((CHECKOUT / "blender_manifest.toml").read_text(encoding="utf-8"))
    output = Path(argv[0]) if argv else CHECKOUT / "dist" / f"{manifest['id']}-{manifest['version']}.zip"
    try:
        build(output)
    except subprocess.CalledProcessError as error:
        print(error.stdout + error.stderr, file=sys.stderr)
        return 1
    print(output)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
