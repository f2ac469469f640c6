"""A whole `footfall bake` of a hero character beside Blender's own export of it, each in a process of its own."""

import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from footfall.addon.cli.worker import command

_SCRIPTS = Path(__file__).resolve().parents[1]
_START = f"""
import sys
sys.path.insert(0, {str(_SCRIPTS)!a})
import bpy
"""
_WITH_FOOTFALL = """
import headless
headless.import_checkout()
from footfall.addon import launch
"""
_MAKE = """
from benchmarks import hero
hero.save(sys.argv[-3], int(sys.argv[-2]), int(sys.argv[-1]))
launch.leave(0)
"""
_BAKE = """
from footfall.addon import cli
launch.leave(cli.main(["bake", sys.argv[-2], "-o", sys.argv[-1]]))
"""
_YARDSTICK = """
import os
bpy.ops.wm.open_mainfile(filepath=sys.argv[-2])
rig = next(obj for obj in bpy.data.objects if obj.type == "ARMATURE")
rig.animation_data_create().action = action = bpy.data.actions[0]
if hasattr(action, "slots"):
    rig.animation_data.action_slot = action.slots[0]
bpy.ops.export_scene.gltf(filepath=sys.argv[-1], export_animation_mode="ACTIVE_ACTIONS")
os._exit(0)
"""

VERTICES, CLIPS, GROWTH = 20_000, 15, 10


class Cost(NamedTuple):
    seconds: float
    """Of processor time."""
    megabytes: float
    """The most that was resident."""


def measure() -> dict[str, object]:
    """`production_vs_blender` should be 5 at most, and each ratio of growth at most `GROWTH`. Linux only."""
    with tempfile.TemporaryDirectory() as folder:
        file, output = str(Path(folder) / "hero.blend"), str(Path(folder) / "hero.glb")

        def bake(vertices: int, clips: int) -> Cost:
            _run(_WITH_FOOTFALL + _MAKE, file, str(vertices), str(clips))
            return _run(_WITH_FOOTFALL + _BAKE, file, output)

        usual, yardstick = bake(VERTICES, CLIPS), _run(_YARDSTICK, file, output)
        larger = {"vertices": bake(GROWTH * VERTICES, CLIPS), "clips": bake(VERTICES, GROWTH * CLIPS)}
    result: dict[str, object] = {
        "production_vs_blender": round(usual.seconds / yardstick.seconds, 2),
        "production_seconds": round(usual.seconds, 1),
        "production_megabytes": round(usual.megabytes),
    }
    for name, cost in larger.items():
        ratios = {"time": cost.seconds / usual.seconds, "memory": cost.megabytes / usual.megabytes}
        result[f"production_growth_by_{name}"] = {key: round(ratio, 2) for key, ratio in ratios.items()}
    return result


def _run(code: str, *arguments: str) -> Cost:
    process = subprocess.Popen([*command(_START + code), *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise RuntimeError(f"A process of the production benchmark ended with status {process.returncode}.")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
