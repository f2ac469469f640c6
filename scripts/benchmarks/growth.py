"""How cost grows with animals, bones and frames, and memory with time."""

import gc
import mmap
import sys
from pathlib import Path

from footfall.addon.authoring.graph.default_clips import default_clips
from footfall.addon.scene.rig.building import GameRig
from footfall.runtime import Herd

from . import works
from .frame import milliseconds
from .works import COARSE, HERD, Clock, Work

ANIMALS, BONES, FRAMES = (100, 1000, 10_000), (50, 250, 1000), (100, 1000, 10_000)
SMALL_HERD = 10
CALLS = 3
WARM_UP_TICKS = 500
_PAGES = Path("/proc/self/statm")


def measure(ticks: int, clock: Clock) -> dict[str, object]:
    """Microseconds for each animal, bone or frame, which stay level if the cost is linear."""

    def each(work: Work, size: int, calls: int = CALLS) -> float:
        return round(float(milliseconds(work, calls, clock).min()) * 1000 / size, 1)

    bones = {}
    for count in BONES:
        rig = works.build_rig(count)
        bones[count] = each(works.tick_work(rig, _on_hills(rig, SMALL_HERD)), count * SMALL_HERD)
    rig = works.build_rig()
    herd = _on_hills(rig, HERD)
    return {
        "microseconds_by_animals": {count: each(works.resized(herd, count).step, count) for count in ANIMALS},
        "microseconds_by_bones": bones,
        "microseconds_by_frames": {count: each(works.bake_works(rig, count)["bake"][0], count, 1) for count in FRAMES},
        "memory_growth": _growth(works.tick_work(rig, works.resized(herd, 1)), ticks),
    }


def _on_hills(rig: GameRig, count: int) -> Herd:
    return works.busy_herd(
        works.full_program(rig.anatomy, default_clips(rig.anatomy)), count, works.rolling_hills(COARSE)
    )


def _growth(tick: Work, ticks: int) -> dict[str, int]:
    marks = []
    for count in (WARM_UP_TICKS, ticks):
        for _ in range(count):
            tick()
        gc.collect()
        marks.append(_memory())
    return {"ticks": ticks} | {name: marks[1][name] - marks[0][name] for name in marks[0]}


def _memory() -> dict[str, int]:
    """Python's own count, and on Linux the whole process's, which includes Blender and numpy."""
    memory = {"python_objects": sys.getallocatedblocks()}
    if _PAGES.exists():
        memory["resident_kilobytes"] = int(_PAGES.read_text().split()[1]) * mmap.PAGESIZE // 1024
    return memory
