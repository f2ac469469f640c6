"""A motion-capture file as studios get them, made from a generated take."""

import numpy as np
from animals import animal
from mathutils import Quaternion

from footfall.addon.authoring.gaits import GaitRecipe, generate_gait
from footfall.addon.authoring.graph.default_graph import gaited_graph
from footfall.runtime import TICK_RATE, Clip, Herd, compile_graph, quat, rigid

RATE = 120
CENTIMETRES = 100
Y_UP = rigid.make(quat.about(np.array([1.0, 0, 0]), np.array(-np.pi / 2)), np.zeros(3))


def wandering_take(seconds):
    """The wolf, going through `seconds` of each gait while it steers from side to side; and each gait's speed."""
    anatomy = animal("wolf")
    clips = [generate_gait(anatomy, GaitRecipe(gait=gait)) for gait in seconds]
    herd, poses = Herd(compile_graph(gaited_graph(clips), anatomy, clips)), []
    for clip in clips:
        for _ in range(round(seconds[clip.gait] * TICK_RATE)):
            herd.move(clip.speed, 0.12 * np.sin(0.9 * herd.time) + 0.04)
            herd.step()
            poses.append(np.concatenate([herd.roots, herd.poses[0, 1:]]))
    return anatomy, Clip("take", np.array(poses), TICK_RATE), {clip.gait: clip.speed for clip in clips}


def write_bvh(path, anatomy, clip):
    """Y up, in centimetres, at 120 Hz. With no rotation, every bone points the same way: no stance at all."""
    skeleton, hips = anatomy.skeleton, anatomy.body
    poses = clip.sample(np.linspace(0, 1, round(clip.duration * RATE) + 1))
    poses[:, hips] = rigid.compose(Y_UP, rigid.compose(poses[:, 0], poses[:, hips]))
    lines, order = ["HIERARCHY"], []

    def describe(bone):
        order.append(bone)
        offset = (0, 0, 0) if bone == hips else skeleton.rest[bone, 4:] * CENTIMETRES
        channels = "6 Xposition Yposition Zposition" if bone == hips else "3"
        lines.append(f"{'ROOT' if bone == hips else 'JOINT'} joint{len(order)}\n{{\nOFFSET {_numbers(offset)}")
        lines.append(f"CHANNELS {channels} Zrotation Xrotation Yrotation")
        children = np.flatnonzero(skeleton.parents == bone)
        for child in children:
            describe(child)
        lines.append("}" if len(children) else "End Site\n{\nOFFSET 0 4 0\n}\n}")

    describe(hips)
    lines.append(f"MOTION\nFrames: {len(poses)}\nFrame Time: {1 / RATE:.6f}")
    for pose in poses:
        eulers = [Quaternion(pose[bone, :4]).to_euler("YXZ") for bone in order]
        angles = np.degrees([(euler.z, euler.x, euler.y) for euler in eulers])
        lines.append(_numbers([*pose[hips, 4:] * CENTIMETRES, *angles.ravel()]))
    path.write_text("\n".join(lines) + "\n")
    return path


def _numbers(values):
    return " ".join(f"{value:.4f}" for value in values)
