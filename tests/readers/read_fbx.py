"""Prints what ufbx makes of FBX files, as JSON: `python read_fbx.py SAMPLES_A_SECOND FILE...`.

It has a process to itself, since the binding crashes when Python frees some of its objects. None is ever freed.
"""

import json
import os
import sys

import ufbx

KEPT = []


def keep(value):
    KEPT.append(value)
    return value


def each(items):
    return [keep(item) for item in keep(items)]


def trs(transform):
    turn = transform.rotation
    return [turn.w, turn.x, turn.y, turn.z, *transform.translation, *transform.scale]


def take(stack, nodes, shapes, rate):
    anim = keep(stack.anim)
    times = [stack.time_begin + at / rate for at in range(round((stack.time_end - stack.time_begin) * rate) + 1)]
    local = [[trs(ufbx.evaluate_transform(anim, node, time)) for node in nodes] for time in times]
    weights = {shape.name: [ufbx.evaluate_blend_weight(anim, shape, time) for time in times] for shape in shapes}
    return {"start": stack.time_begin, "end": stack.time_end, "local": local, "weights": weights}


def read(path, rate):
    scene = keep(ufbx.load_file(path))
    settings = keep(scene.settings)
    nodes = [node for node in each(scene.nodes) if not node.is_root]
    return {
        "metres": settings.unit_meters,
        "axes": [axis.name for axis in (settings.axes.right, settings.axes.up, settings.axes.front)],
        "fps": settings.frames_per_second,
        "names": [node.name for node in nodes],
        "parents": [keep(node.parent).name for node in nodes],
        "rest": [trs(node.local_transform) for node in nodes],
        "vertices": [list(vertex) for mesh in each(scene.meshes) for vertex in keep(mesh.vertices)],
        "bind": {keep(skin.bone_node).name: list(skin.bind_to_world.c3) for skin in each(scene.skin_clusters)},
        "materials": [material.name for material in each(scene.materials)],
        "shapes": {
            shape.name: [list(offset) for offset in keep(shape.position_offsets)] for shape in each(scene.blend_shapes)
        },
        "key_counts": sorted({len(keep(curve.keyframes)) for curve in each(scene.anim_curves)}),
        "takes": {
            stack.name: take(stack, nodes, each(scene.blend_channels), rate) for stack in each(scene.anim_stacks)
        },
    }


print(json.dumps([read(path, float(sys.argv[1])) for path in sys.argv[2:]]), flush=True)
os._exit(0)
