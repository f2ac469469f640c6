"""Time Footfall's tick beside Blender's NLA playing nine blended strips on the same 50-bone rig, a slider and a bake.

python scripts/bench.py [--json] [--rounds N] [--cpu] [--full] [--production]   (where Python has bpy)
blender -b --python scripts/bench.py -- [--json]
"""

import argparse
import json
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent))

from headless import arguments, import_checkout

ARGUMENTS = arguments()
import_checkout()

from benchmarks import growth, production, ratios  # noqa: E402

from footfall.addon import launch  # noqa: E402
from footfall.addon.cli.console import hushed  # noqa: E402


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    parser.add_argument("--rounds", type=int, default=15, help="more give steadier figures (default: 15)")
    parser.add_argument("--cpu", action="store_true", help="count processor time, for a busy machine")
    parser.add_argument("--full", action="store_true", help="add cost against size, and memory (several minutes)")
    parser.add_argument("--production", action="store_true", help="add bakes of a hero character (several minutes)")
    parser.add_argument("--ticks", type=int, default=100_000, help="for which --full watches memory (default: 100000)")
    options = parser.parse_args(ARGUMENTS)
    if min(options.rounds, options.ticks) < 1:
        parser.error("--rounds and --ticks must be 1 or more")
    clock = time.process_time if options.cpu else time.perf_counter
    with hushed(verbose=True):
        # This comes first, since a process's peak memory counts that of the one that started it.
        hero = production.measure() if options.production or options.full else {}
        result = ratios.measure(options.rounds, clock) | {"clock": "cpu" if options.cpu else "wall"} | hero
        if options.full:
            result |= growth.measure(options.ticks, clock)
    if options.json:
        print(json.dumps(result, indent=2))
        return
    for key, value in result.items():
        print(f"{key}:", *(f"\n  {k}: {v}" for k, v in value.items()) if isinstance(value, dict) else [value])


if __name__ == "__main__":
    try:
        main()
    except SystemExit as refusal:
        launch.leave(int(refusal.code or 0))
    launch.leave(0)
