"""The pieces of work that are timed, ours and Blender's."""

import itertools
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path

import bpy
import numpy as np
from bpy_extras import anim_utils

from footfall.addon import api
from footfall.addon.authoring.actions.slopes import missing_slope_poses
from footfall.addon.authoring.graph.default_graph import default_graph
from footfall.addon.authoring.graph.motion_layers import with_motion
from footfall.addon.authoring.scenario.courses import sheet
from footfall.addon.jobs.clips.regenerating import update_gait
from footfall.addon.jobs.ragdoll.falling import ready_to_fall
from footfall.addon.preview.choices import ARMATURES
from footfall.addon.preview.rig.display import HerdDisplay, shown_on
from footfall.addon.preview.rig.preview_rig import PreviewRig
from footfall.addon.preview.rig.writeback import PoseWriter
from footfall.addon.scene import compat
from footfall.addon.scene.clips.actions import read_clip, write_clip
from footfall.addon.scene.rig.building import GameRig, build_game_rig
from footfall.addon.scene.source.capture import capture_clips
from footfall.addon.scene.source.mappings import mapping_of
from footfall.addon.scene.source.sample import add_sample
from footfall.runtime import TICK_RATE, Anatomy, Clip, Ground, Herd, MeshGround, Program, compile_graph
from footfall.runtime.graph.bank import ClipBank

BONES, STRIPS, HERD, CROWD, FPS = 50, 9, 100, 1000, 30
KEYED = ("location", "rotation_quaternion")
STILL = 1e-5
SHORTEST_BONE = 0.002
BAKED_FRAMES = 300
READERS = Path(__file__).resolve().parents[2] / "tests" / "readers"
# Metres along a side of the terrain, and squares along it: 9,800 triangles, and just over a million.
FIELD, COARSE, FINE = 120, 70, 708

Work = Callable[[], object]
Clock = Callable[[], float]


def build_rig(bones: int = BONES) -> GameRig:
    """The sample wolf's game rig, with its tail lengthened until it has so many `bones`."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.render.fps = FPS
    source = add_sample("wolf")
    mapping = mapping_of(source)
    missing = bones - len(build_game_rig(source, mapping).anatomy.skeleton)
    bpy.ops.object.mode_set(mode="EDIT")
    tail = list(mapping.tail)
    last = source.data.edit_bones[tail[-1]]
    step = last.vector.normalized() * max(last.length / max(missing, 1), SHORTEST_BONE)
    for _ in range(missing):
        parent, bone = source.data.edit_bones[tail[-1]], source.data.edit_bones.new("tail_tip")
        bone.parent, bone.head, bone.tail = parent, parent.tail, parent.tail + step
        tail.append(bone.name)
    bpy.ops.object.mode_set(mode="OBJECT")
    return build_game_rig(source, replace(mapping, tail=tuple(tail)))


def new_scene(rig: GameRig, count: int, skinned: bool = False) -> tuple[bpy.types.Scene, list[bpy.types.Object]]:
    """A scene of nothing but `count` objects that share the rig's armature and, if `skinned`, its meshes."""
    scene = bpy.data.scenes.new("Bench")
    objects = [bpy.data.objects.new("Animal", rig.object.data) for _ in range(count)]
    for obj in objects:
        scene.collection.objects.link(obj)
        for mesh in rig.object.children if skinned else ():
            copy = mesh.copy()
            copy.parent, copy.hide_viewport = obj, False
            for modifier in copy.modifiers:
                modifier.object = obj
            scene.collection.objects.link(copy)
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


def full_program(anatomy: Anatomy, clips: list[Clip]) -> Program:
    """The default graph, with everything that it does on terrain."""
    played = [*clips, *missing_slope_poses(anatomy, [])]
    return compile_graph(default_graph(played), anatomy, played)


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


def resized(herd: Herd, count: int) -> Herd:
    """`count` animals that repeat those of `herd`, which spares a large herd the seconds of getting up to speed."""
    snapshot, originals = herd.snapshot(), np.arange(count) % herd.count
    state = {owner: {name: own[originals] for name, own in arrays.items()} for owner, arrays in snapshot.state.items()}
    copy = Herd(herd.program, count, herd.ground)
    copy.restore(replace(snapshot, state=state))
    return copy


def ragdoll_work(rig: GameRig, clips: list[Clip], ground: Ground) -> Work:
    """The whole tick of one animal that has been felled at a trot, in the moments when it meets the ground."""
    anatomy, falls = ready_to_fall(rig, 30, keep=False)
    clips = [*clips, *falls]
    herd = busy_herd(compile_graph(with_motion(default_graph(clips), clips), anatomy, clips), 1, ground)
    herd.knock_down((2, 0, 0))
    herd.advance(0.2)
    landing, tick = herd.snapshot(), tick_work(rig, herd)

    def work() -> None:
        if herd.ticks > landing.ticks + TICK_RATE // 2:
            herd.restore(landing)
        tick()

    return work


def tick_work(rig: GameRig, herd: Herd, skinned: bool = False) -> Work:
    scene, objects = new_scene(rig, herd.count, skinned)
    writer, layer = PoseWriter(rig.anatomy.skeleton, objects), scene.view_layers[0]

    def tick() -> None:
        herd.step()
        writer.write(herd)
        layer.update()

    return tick


def viewport_work(rig: GameRig, herd: Herd) -> Work:
    """The tick of skinned animals as the preview shows them by default: most are instances, with no armature."""
    scene, objects = new_scene(rig, min(herd.count, ARMATURES), skinned=True)
    skeleton, layer = rig.anatomy.skeleton, scene.view_layers[0]
    display = HerdDisplay(rig.object, skeleton, [PreviewRig(obj, []) for obj in objects], herd.count)

    def tick() -> None:
        herd.step()
        shown = shown_on(skeleton, skeleton, herd.poses, herd.curves, herd.program.bank.curves)
        display.show(shown, herd.roots, herd.roots[0, 4:])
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
    return lambda: update_gait(rig, action, {"speed": next(speeds)})


def keying_work(rig: GameRig, frames: int) -> Work:
    """The baseline for a slider: a script keys one pose a frame for one stride, computing nothing."""
    obj = new_scene(rig, 1)[1][0]

    def key() -> None:
        for frame, bone, channel in itertools.product(range(frames + 1), obj.pose.bones, KEYED):
            bone.keyframe_insert(channel, frame=frame)

    return key


def bake_works(rig: GameRig, frames: int = BAKED_FRAMES) -> dict[str, tuple[Work, int]]:
    """One long action of the source rig, captured and keyed on the game rig; and Blender's Bake Action on it."""
    source = rig.source
    assert source is not None
    action = bpy.data.actions.new("long")
    channels = [(bone.path_from_id("rotation_quaternion"), 1, bone.name) for bone in source.pose.bones]
    for curve in compat.new_fcurves(action, source, channels):
        for frame in np.linspace(0, frames - 1, 14).round():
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
        baked = anim_utils.bake_action(source, action=None, frames=range(frames), bake_options=options)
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
