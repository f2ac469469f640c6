"""Rigs and measurements for the tests of writing to controls."""

import itertools

import bpy
import numpy as np

from footfall.addon import api

_CORNERS = np.array(list(itertools.product((-1, 1), (0, 1), (-1, 1))))
_FACES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])


def skin_with_boxes(rig):
    """Give a bare rig a box on each bone of its body, and four level soles."""
    mapping = api.detect(rig)
    mapped = {name for _, name in mapping.parts()}
    bones = rig.data.bones
    halves = {child.name for leg in mapping.legs for name in leg.segments for child in bones[name].children}
    height = bones[mapping.legs[2].segments[0]].head_local.z
    ends = {leg.bones[-1] for leg in mapping.legs}
    boxes = {}
    for name in sorted(mapped | {name for name in halves if bones[name].use_deform}):
        bone = bones[name]
        radius = height * (0.1 if name in mapping.spine else 0.03)
        matrix = np.array(bone.matrix_local)
        boxes[name] = (_CORNERS * (radius, bone.length, radius)) @ matrix[:3, :3].T + matrix[:3, 3]
    floor = min(boxes[name][:, 2].min() for name in ends)
    for name in ends:
        boxes[name][np.argsort(boxes[name][:, 2])[:4], 2] = floor
    mesh = bpy.data.meshes.new("Skin")
    faces = np.concatenate([_FACES + 8 * at for at in range(len(boxes))])
    mesh.from_pydata(np.concatenate(list(boxes.values())).tolist(), [], faces.tolist())
    obj = bpy.data.objects.new("Skin", mesh)
    bpy.context.scene.collection.objects.link(obj)
    for at, name in enumerate(boxes):
        obj.vertex_groups.new(name=name).add(range(8 * at, 8 * at + 8), 1, "REPLACE")
    obj.parent = rig
    obj.modifiers.new("Armature", "ARMATURE").object = rig
    bpy.context.view_layer.update()
    return obj
