"""The script that a worker process runs. Its last argument is the folder that holds its job."""

import importlib
import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    # The very code that started it, which as an extension or a checkout is on no import path.
    spec = importlib.util.spec_from_file_location("footfall", Path(__file__).resolve().parents[2] / "__init__.py")
    assert spec and spec.loader
    sys.modules["footfall"] = importlib.util.module_from_spec(spec)
    launch = importlib.import_module("footfall.addon.launch")
    launch.start_blender()
    importlib.import_module("footfall.addon.cli.worker").work(Path(sys.argv[-1]))
    launch.leave(0)
