"""Time Footfall's tick beside Blender's NLA playing nine blended strips on the same 50-bone rig, a slider and a bake.

python scripts/bench.py [--json] [--rounds N] [--cpu]   (where Python has bpy)
blender -b --python scripts/bench.py -- [--json]
"""

import argparse
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent))

from headless import arguments, import_checkout

ARGUMENTS = arguments()
import_checkout()

import bpy  # noqa: E402
from bpy_extras import anim_utils  # noqa: E402

from footfall.addon import api  # noqa: E402
from footfall.addon.authoring.clipset import default_clips  # noqa: E402
from footfall.addon.authoring.courses import sheet  # noqa: E402
from footfall.addon.authoring.graphs import default_graph  # noqa: E402
from footfall.addon.authoring.motion_layers import with_motion  # noqa: E402
from footfall.addon.authoring.slopes import missing_slope_poses  # noqa: E402
from footfall.addon.cli.console import hushed  # noqa: E402
from footfall.addon.jobs.falling import ready_to_fall  # noqa: E402
from footfall.addon.preview.writeback import PoseWriter  # noqa: E402
from footfall.addon.scene import compat  # noqa: E402
from footfall.addon.scene.capture import capture_clips  # noqa: E402
from footfall.addon.scene.clips import read_clip, write_clip  # noqa: E402
from footfall.addon.scene.game_rig import GameRig, build_game_rig  # noqa: E402
from footfall.addon.scene.mappings import mapping_of  # noqa: E402
from footfall.addon.scene.sample import add_sample  # noqa: E402
from footfall.runtime import TICK_RATE, Anatomy, Clip, Ground, Herd, MeshGround, Program, compile_graph  # noqa: E402
from footfall.runtime.graph.bank import ClipBank  # noqa: E402

BONES, STRIPS, HERD, CROWD, FPS = 50, 9, 100, 1000, 30
# Calls in a row, so that each kind of work is timed with its data in the processor's cache.
BURST = 4
KEYED = ("location", "rotation_quaternion")
STILL = 1e-5
BAKED_FRAMES = 300
READERS = Path(__file__).resolve().parents[1] / "tests" / "readers"
# Metres along a side of the terrain, and squares along it: 9,800 triangles, and just over a million.
FIELD, COARSE, FINE = 120, 70, 708

Work = Callable[[], object]


def build_rig() -> GameRig:
    """The sample wolf's game rig, with its tail lengthened until it has `BONES` bones."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.render.fps = FPS
    source = add_sample("wolf")
    mapping = mapping_of(source)
    missing = BONES - len(build_game_rig(source, mapping).anatomy.skeleton)
    bpy.ops.object.mode_set(mode="EDIT")
    tail = list(mapping.tail)
    for _ in range(missing):
        parent, bone = source.data.edit_bones[tail[-1]], source.data.edit_bones.new("tail_tip")
        bone.parent, bone.head, bone.tail = parent, parent.tail, parent.tail + parent.vector / 2
        tail.append(bone.name)
    bpy.ops.object.mode_set(mode="OBJECT")
    return build_game_rig(source, replace(mapping, tail=tuple(tail)))


def new_scene(rig: GameRig, count: int) -> tuple[bpy.types.Scene, list[bpy.types.Object]]:
    """A scene of nothing but `count` objects that share the rig's armature."""
    scene = bpy.data.scenes.new("Bench")
    objects = [bpy.data.objects.new("Animal", rig.object.data) for _ in range(count)]
    for obj in objects:
        scene.collection.objects.link(obj)
    scene.view_layers[0].update()
    return scene, objects


def lean_action(rig: GameRig, clip: Clip) -> bpy.types.Action:
    """`clip` as cheap for the NLA as it can be: no modifiers, and no curves that stay at zero."""
    action = write_clip(rig, replace(clip, loop=False))
    for curve in compat.fcurves(action):
        curve.mute = all(abs(key.co.y) < STILL for key in curve.keyframe_points)
    return action


def nla_work(rig: GameRig, actions: list[bpy.types.Action], count: int) -> Work:
    scene, objects = new_scene(rig, count)
    for obj, (layer, action) in itertools.product(objects, enumerate(actions)):
        strip = obj.animation_data_create().nla_tracks.new().strips.new(action.name, 0, action)
        compat.assign_strip_slot(strip, obj)
        strip.repeat = 100
        # The strips' own fade-in gives each a partial weight without the cost of an influence curve.
        strip.blend_in = strip.frame_end if layer else 0
    frames = itertools.cycle(range(100, 400))
    return lambda: scene.frame_set(next(frames))


def rolling_hills(squares: int) -> MeshGround:
    """Slopes of up to 30 degrees, with bumps on them."""
    y, x = np.meshgrid(*[np.linspace(-FIELD / 2, FIELD / 2, squares + 1)] * 2, indexing="ij")
    z = 1.6 * np.sin(x / 4) * np.cos(y / 3.5) + 0.06 * np.sin(1.3 * x + y) * np.sin(1.1 * y)
    return MeshGround(*sheet(np.stack([x, y, z], axis=-1)))


def busy_herd(program: Program, count: int, ground: Ground | None = None) -> Herd:
    """Animals turning at every speed from a gallop to a standstill; a lone one trots."""
    herd = Herd(program, count, ground)
    random = np.random.default_rng(0)
    herd.place(random.uniform(-FIELD / 6, FIELD / 6, (count, 2)), random.uniform(0, 2 * np.pi, count))
    speeds = np.resize([program.speeds["trot"], 0, *program.speeds.values()], count)
    herd.move(speeds, turn=0.3)
    herd.advance(3)
    return herd


def ragdoll_work(rig: GameRig, clips: list[Clip], ground: Ground) -> Work:
    """The whole tick of one animal that has been felled at a trot, in the moments when it meets the ground."""
    anatomy, clips = ready_to_fall(rig, clips, keep=False)
    herd = busy_herd(compile_graph(with_motion(default_graph(clips), clips), anatomy, clips), 1, ground)
    herd.knock_down((2, 0, 0))
    herd.advance(0.2)
    landing, tick = herd.snapshot(), tick_work(rig, herd)

    def work() -> None:
        if herd.ticks > landing.ticks + TICK_RATE // 2:
            herd.restore(landing)
        tick()

    return work


def tick_work(rig: GameRig, herd: Herd) -> Work:
    scene, objects = new_scene(rig, herd.count)
    writer, layer = PoseWriter(rig.anatomy.skeleton, objects), scene.view_layers[0]

    def tick() -> None:
        herd.step()
        writer.write(herd)
        layer.update()

    return tick


def core_work(anatomy: Anatomy, clips: list[Clip]) -> Work:
    bank, rng = ClipBank(anatomy, clips), np.random.default_rng(0)
    phases, weights = rng.random((CROWD, STRIPS)), rng.dirichlet(np.ones(STRIPS), CROWD)
    return lambda: anatomy.skeleton.to_model(bank.sample(bank.mix(np.arange(STRIPS), phases, weights)).local)


def slider_work(rig: GameRig, gait: str) -> Work:
    """A speed slider on the move, from the new value to the keys written, on a clip with a hand edit to keep."""
    action = api.generate_gait(rig.object, gait)
    compat.fcurves(action, rig.object)[7 * rig.anatomy.body].keyframe_points[2].co.y += 0.05
    usual = read_clip(rig, action).speed
    # Far enough apart that the frame count changes too.
    speeds = itertools.cycle([0.8 * usual, 1.2 * usual])
    return lambda: api.update_gait(rig.object, action, speed=next(speeds))


def keying_work(rig: GameRig, frames: int) -> Work:
    """The baseline for a slider: a script keys one pose a frame for one stride, computing nothing."""
    obj = new_scene(rig, 1)[1][0]

    def key() -> None:
        for frame, bone, channel in itertools.product(range(frames + 1), obj.pose.bones, KEYED):
            bone.keyframe_insert(channel, frame=frame)

    return key


def bake_works(rig: GameRig) -> dict[str, tuple[Work, int]]:
    """One long action of the source rig, captured and keyed on the game rig; and Blender's Bake Action on it."""
    source = rig.source
    assert source is not None
    action = bpy.data.actions.new("long")
    channels = [(bone.path_from_id("rotation_quaternion"), 1, bone.name) for bone in source.pose.bones]
    for curve in compat.new_fcurves(action, source, channels):
        for frame in np.linspace(0, BAKED_FRAMES - 1, 14).round():
            curve.keyframe_points.insert(frame, 0.1 * np.sin(frame))
    # Blender is spared the meshes. The channels are those that its dialog starts with.
    for obj in bpy.context.scene.objects:
        obj.hide_viewport = obj.type == "MESH"
    wanted = {"do_pose", "do_visual_keying", "do_location", "do_rotation", "do_scale", "do_bbone", "do_custom_props"}
    options = anim_utils.BakeOptions(**{item.name: item.name in wanted for item in fields(anim_utils.BakeOptions)})

    def footfall() -> None:
        bpy.data.actions.remove(write_clip(rig, capture_clips(rig, [action])[0]))

    def blender() -> None:
        compat.assign_action(source, action)
        baked = anim_utils.bake_action(source, action=None, frames=range(BAKED_FRAMES), bake_options=options)
        bpy.data.actions.remove(baked)

    return {"bake": (footfall, 1), "blender_bake_action": (blender, 1)}


def mixer_time(rig: GameRig, actions: list[bpy.types.Action]) -> dict[str, float]:
    """Microseconds an animal in three.js, blending the same clips; nothing unless the tests have installed it."""
    node = shutil.which("node")
    if not (node and (READERS / "node_modules").is_dir()):
        return {}
    with tempfile.TemporaryDirectory() as folder:
        path = api.export(rig.object, Path(folder, "bench.glb"), engine="threejs", actions=actions)["file"]
        return {"threejs_mixer": float(subprocess.check_output([node, READERS / "mixer_speed.mjs", path, str(HERD)]))}


def least_times(works: dict[str, tuple[Work, int]], rounds: int, clock: Callable[[], float]) -> dict[str, float]:
    """Microseconds an animal. The works take turns and the best time counts, which other load spoils least."""
    least = dict.fromkeys(works, np.inf)
    for _, (name, (work, count)), _ in itertools.product(range(rounds), works.items(), range(BURST)):
        start = clock()
        work()
        least[name] = min(least[name], (clock() - start) * 1e6 / count)
    return least


def measure(rounds: int, cpu: bool) -> dict[str, object]:
    rig = build_rig()
    anatomy = rig.anatomy
    clips = default_clips(anatomy)
    played = [*clips, *missing_slope_poses(anatomy, [])]
    program = compile_graph(default_graph(played), anatomy, played)
    cycles = itertools.cycle(clip for clip in clips if not clip.reference)
    nine = [replace(next(cycles), name=f"strip_{number}") for number in range(STRIPS)]
    actions = [lean_action(rig, clip) for clip in nine]
    hills, fine = rolling_hills(COARSE), rolling_hills(FINE)
    one, many = busy_herd(program, 1, hills), busy_herd(program, HERD, hills)
    clock = time.process_time if cpu else time.perf_counter
    times = least_times(
        {
            "nla_single": (nla_work(rig, actions, 1), 1),
            "single": (tick_work(rig, one), 1),
            "single_graph_only": (one.step, 1),
            "single_graph_million": (busy_herd(program, 1, fine).step, 1),
            "single_graph_flat": (busy_herd(program, 1).step, 1),
            "ragdoll": (ragdoll_work(rig, played, hills), 1),
            "nla_herd": (nla_work(rig, actions, HERD), HERD),
            "herd": (tick_work(rig, many), HERD),
            "herd_graph_only": (many.step, HERD),
            "herd_graph_million": (busy_herd(program, HERD, fine).step, HERD),
            "herd_graph_flat": (busy_herd(program, HERD).step, HERD),
            "core": (core_work(anatomy, nine), CROWD),
        },
        rounds,
        clock,
    )
    times |= mixer_time(rig, actions)
    sliders = {gait: (slider_work(rig, gait), 1) for gait in ("walk", "trot", "gallop")}
    edits = least_times(sliders | {"keyframe_insert": (keying_work(rig, clips[0].frames), 1)}, -(-rounds // 3), clock)
    edits |= least_times(bake_works(rig), -(-rounds // 15), clock)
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
        "microseconds_per_animal": {name: round(value, 1) for name, value in times.items()},
        "regenerate_ms": round(slider / 1000, 1),
        "regenerate_vs_keyframe_insert": round(slider / edits["keyframe_insert"], 3),
        "milliseconds_per_clip": {name: round(value / 1000, 1) for name, value in edits.items()},
        "bones": len(anatomy.skeleton),
        "herd_size": HERD,
        "tick_rate": TICK_RATE,
        "clock": "cpu" if cpu else "wall",
        "ground": f"hills of {2 * COARSE**2} triangles",
        "blender": bpy.app.version_string,
        "numpy": np.__version__,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    parser.add_argument("--rounds", type=int, default=15, help="more give steadier figures (default: 15)")
    parser.add_argument("--cpu", action="store_true", help="count processor time, for a busy machine")
    options = parser.parse_args(ARGUMENTS)
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    with hushed(verbose=True):
        result = measure(options.rounds, options.cpu)
    if options.json:
        print(json.dumps(result, indent=2))
        return
    for key, value in result.items():
        print(f"{key}:", *(f"\n  {k}: {v}" for k, v in value.items()) if isinstance(value, dict) else [value])


if __name__ == "__main__":
    main()
    sys.stdout.flush()
    # The bpy module can crash or hang while the interpreter shuts down.
    os._exit(0)
