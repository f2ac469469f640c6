"""What fits in one frame at 60 a second, and how evenly the ticks come."""

from collections.abc import Callable
from functools import partial

import numpy as np

from footfall.addon.scene.rig.building import GameRig
from footfall.runtime import Herd
from footfall.runtime.arrays import Array

from .works import Clock, Work, resized, tick_work, viewport_work

FRAME_MS = 16.7
# Ticks timed for a percentile, of one animal and of a herd; and for one size of herd.
SINGLE_TICKS, HERD_TICKS, TRIAL_TICKS = 600, 200, 11
# The search for the largest herd ends when it is known to this share.
NEAR_ENOUGH = 0.05


def frame_figures(rig: GameRig, one: Herd, many: Herd, clock: Clock) -> dict[str, object]:
    ticks = {
        "single": milliseconds(tick_work(rig, one), SINGLE_TICKS, clock),
        "herd": milliseconds(tick_work(rig, many), HERD_TICKS, clock),
    }
    return {
        "largest_herd": largest_herd(partial(tick_work, rig), many, clock),
        "largest_herd_skinned": largest_herd(partial(tick_work, rig, skinned=True), many, clock),
        "largest_herd_instanced": largest_herd(partial(viewport_work, rig), many, clock),
        "skin_vertices": sum(len(mesh.data.vertices) for mesh in rig.object.children),
        "tick_median_ms": {name: round(np.median(times), 2) for name, times in ticks.items()},
        "tick_p99_ms": {name: round(np.percentile(times, 99), 2) for name, times in ticks.items()},
    }


def milliseconds(work: Work, calls: int, clock: Clock) -> Array:
    """`[call]`, after one call that warms up."""
    work()
    moments = [clock()]
    for _ in range(calls):
        work()
        moments.append(clock())
    return np.diff(moments) * 1000


def largest_herd(tick_of: Callable[[Herd], Work], herd: Herd, clock: Clock) -> int:
    """The most animals like `herd`'s whose median tick, written back and the scene updated, fits a frame."""

    def fits(count: int) -> bool:
        work = tick_of(resized(herd, count))
        return bool(np.median(milliseconds(work, TRIAL_TICKS, clock)) <= FRAME_MS)

    enough, too_many = 0, 1
    while fits(too_many):
        enough, too_many = too_many, 4 * too_many
    while too_many - enough > max(1, NEAR_ENOUGH * enough):
        middle = (enough + too_many) // 2
        enough, too_many = (middle, too_many) if fits(middle) else (enough, middle)
    return enough
