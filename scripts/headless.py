"""Footfall's command line from a checkout, with nothing installed.

blender -b [FILE] --python scripts/headless.py -- COMMAND ...
python scripts/headless.py COMMAND ...                             (where Python has bpy)
"""

import importlib.util
import sys
from pathlib import Path


def import_checkout() -> None:
    """Import the folder above this one as `footfall`, whatever it is called."""
    spec = importlib.util.spec_from_file_location("footfall", Path(__file__).resolve().parents[1] / "__init__.py")
    assert spec and spec.loader
    sys.modules["footfall"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["footfall"])


def arguments() -> list[str]:
    if "bpy" not in sys.modules:
        return sys.argv[2:] if sys.argv[1:2] == ["--"] else sys.argv[1:]
    # Blender is running this script, and the arguments before `--` are its own.
    return sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []


if __name__ == "__main__":
    import_checkout()
    from footfall.addon import launch

    launch.main(arguments())
