"""Time the sample wolf as a Godot character on hills, beside a bare AnimationTree on the same clips. Nothing is drawn.

python scripts/bench_godot.py [--json] [--count N] [--rounds N] [--cpu] [--project DIR]   (where Python has bpy)

It needs Godot 4 as GODOT or on the PATH.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent))

from headless import arguments, import_checkout

ARGUMENTS = arguments()
import_checkout()

from footfall.addon import api, launch  # noqa: E402
from footfall.addon.cli.console import hushed  # noqa: E402
from footfall.addon.jobs.export import showcase  # noqa: E402
from footfall.addon.scene.files import loading  # noqa: E402
from footfall.addon.scene.progress import silent  # noqa: E402
from footfall.addon.scene.source.survey import find_rig  # noqa: E402

FRAME = 1e6 / 60  # microseconds
SCRIPT = Path(__file__).resolve().with_name("benchmarks") / "herd.gd"


def measure(godot: str, project: Path, count: int, rounds: int, cpu: bool) -> dict[str, float]:
    command = [godot, "--headless", "--path", str(project)]
    if not (project / "animals" / "wolf.tscn").exists():
        with hushed(verbose=True):
            loading.load("sample:wolf")
            rig = api.set_up(find_rig(None))
            api.generate_behaviour(rig, "all")
            showcase.write_godot_project(rig, project, "wolf", silent)
        subprocess.run([*command, "--import"], check=True, capture_output=True)
    size = json.loads((project / "animals" / "wolf.glb.json").read_text(encoding="utf-8"))["body_length"]
    command += ["--fixed-fps", "60", "--script", str(SCRIPT), "--", "res://animals/wolf.tscn"]
    done = subprocess.run([*command, *map(str, (size, count, rounds, cpu))], check=True, capture_output=True, text=True)
    times = json.loads(next(line for line in done.stdout.splitlines() if line.startswith("{")))
    empty = statistics.median(times.pop("empty"))
    each = {kind: (statistics.median(bursts) - empty) / count for kind, bursts in times.items()}
    return {
        "bare_tree_us": round(each["bare"], 1),
        "character_us": round(each["whole"], 1),
        "far_character_us": round(each["far"], 1),
        "character_vs_bare_tree": round(each["whole"] / each["bare"], 2),
        "characters_in_a_frame": int((FRAME - empty) / each["whole"]),
        "far_characters_in_a_frame": int((FRAME - empty) / each["far"]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    parser.add_argument("--count", type=int, default=50, help="animals in the herd (default: 50)")
    parser.add_argument("--rounds", type=int, default=3, help="more give steadier figures (default: 3)")
    parser.add_argument("--cpu", action="store_true", help="count processor time, for a busy machine (Linux)")
    parser.add_argument("--project", type=Path, help="keep the Godot project here, and use it again")
    options = parser.parse_args(ARGUMENTS)
    if min(options.rounds, options.count) < 1:
        parser.error("--rounds and --count must be 1 or more")
    if not (godot := shutil.which(os.environ.get("GODOT") or "godot")):
        parser.error("Godot was not found. Set GODOT, or put `godot` on the PATH")
    with tempfile.TemporaryDirectory() as temporary:
        result = measure(
            godot, (options.project or Path(temporary)).absolute(), options.count, options.rounds, options.cpu
        )
    print(json.dumps(result, indent=2) if options.json else "\n".join(f"{k}: {v}" for k, v in result.items()))


if __name__ == "__main__":
    try:
        main()
    except SystemExit as refusal:
        launch.leave(int(refusal.code or 0))
    launch.leave(0)
