"""Footfall beside Blender, each measured in the same run."""

import itertools
from dataclasses import replace

import bpy
import numpy as np

from footfall.addon.authoring.actions.slopes import missing_slope_poses
from footfall.addon.authoring.graph.default_clips import default_clips
from footfall.addon.scene.clips.actions import write_clip
from footfall.runtime import TICK_RATE

from . import works
from .frame import frame_figures, milliseconds
from .works import COARSE, CROWD, FINE, HERD, STRIPS, Clock, Work

# Every workload is timed in bursts of about this length, so that background load affects quick and slow ones alike.
BURST_MS, FEWEST_CALLS = 12, 2
# Workloads whose ratios have targets get this many times the rounds, so that both sides get an undisturbed one.
AIMED_ROUNDS = 3


def least_times(timed: dict[str, tuple[Work, int]], rounds: int, clock: Clock) -> dict[str, float]:
    """Microseconds an animal in the best round. The workloads take turns, each with a burst of calls in a row."""
    calls, least = dict.fromkeys(timed, FEWEST_CALLS), dict.fromkeys(timed, np.inf)
    for _, (name, (work, _)) in itertools.product(range(rounds), timed.items()):
        # The calls before those that count bring the work's data into the processor's cache.
        for _ in range(calls[name] - FEWEST_CALLS):
            work()
        least[name] = min(least[name], milliseconds(work, calls[name], clock).mean() or np.inf)
        calls[name] = max(FEWEST_CALLS, round(BURST_MS / least[name]))
    return {name: least[name] * 1000 / count for name, (_, count) in timed.items()}


def measure(rounds: int, clock: Clock) -> dict[str, object]:
    rig = works.build_rig()
    anatomy = rig.anatomy
    clips = default_clips(anatomy)
    played = [*clips, *missing_slope_poses(anatomy, [])]
    program = works.full_program(anatomy, clips)
    cycles = itertools.cycle(clip for clip in clips if not clip.reference)
    nine = [replace(next(cycles), name=f"strip_{number}") for number in range(STRIPS)]
    actions = [works.lean_action(rig, clip) for clip in nine]
    dense = [write_clip(rig, replace(clip, name=f"{clip.name}_dense", loop=False)) for clip in nine]
    hills, fine = works.rolling_hills(COARSE), works.rolling_hills(FINE)
    one, many = works.busy_herd(program, 1, hills), works.busy_herd(program, HERD, hills)
    aimed = {
        "nla_single": (works.nla_work(rig, actions, 1), 1),
        "single": (works.tick_work(rig, one), 1),
        "ragdoll": (works.ragdoll_work(rig, played, hills), 1),
        "nla_herd": (works.nla_work(rig, actions, HERD), HERD),
        "herd": (works.tick_work(rig, many), HERD),
        "core": (works.core_work(anatomy, nine), CROWD),
    }
    parts = {
        "nla_single_every_curve": (works.nla_work(rig, dense, 1), 1),
        "single_graph_only": (one.step, 1),
        "single_graph_million": (works.busy_herd(program, 1, fine).step, 1),
        "single_graph_flat": (works.busy_herd(program, 1).step, 1),
        "herd_graph_only": (many.step, HERD),
        "herd_graph_million": (works.busy_herd(program, HERD, fine).step, HERD),
        "herd_graph_flat": (works.busy_herd(program, HERD).step, HERD),
    }
    times = least_times(aimed, AIMED_ROUNDS * rounds, clock) | least_times(parts, rounds, clock)
    times |= works.mixer_time(rig, actions)
    frame = frame_figures(rig, one, many, clock)
    sliders = {gait: (works.slider_work(rig, gait), 1) for gait in ("walk", "trot", "gallop")}
    edits = least_times(
        sliders | {"keyframe_insert": (works.keying_work(rig, clips[0].frames), 1)}, -(-rounds // 3), clock
    )
    edits |= least_times(works.bake_works(rig), -(-rounds // 5), clock)
    slider = max(edits[gait] for gait in sliders)
    return {
        "single_vs_nla": round(times["single"] / times["nla_single"], 3),
        "herd_vs_nla": round(times["herd"] / times["nla_herd"], 3),
        "core_vs_nla": round(times["core"] / times["nla_herd"], 3),
        "ragdoll_vs_nla": round(times["ragdoll"] / times["nla_single"], 3),
        "bake_vs_blender": round(edits["bake"] / edits["blender_bake_action"], 3),
        "million_vs_coarse": round(
            max(times[f"{size}_graph_million"] / times[f"{size}_graph_only"] for size in ("single", "herd")), 3
        ),
        **frame,
        "microseconds_per_animal": {name: round(value, 1) for name, value in times.items()},
        "regenerate_ms": round(slider / 1000, 1),
        "regenerate_vs_keyframe_insert": round(slider / edits["keyframe_insert"], 3),
        "milliseconds_per_clip": {name: round(value / 1000, 1) for name, value in edits.items()},
        "bones": len(anatomy.skeleton),
        "herd_size": HERD,
        "tick_rate": TICK_RATE,
        "ground": f"hills of {2 * COARSE**2} triangles",
        "blender": bpy.app.version_string,
        "numpy": np.__version__,
    }
