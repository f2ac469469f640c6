"""The sample wolf at the size of a game's main character: a dense skin, shape keys, bones for fur, and many clips."""

import math

import bpy
import numpy as np
from bpy.types import Object

from footfall.addon import api
from footfall.addon.scene import compat
from footfall.addon.scene.bulk import positions
from footfall.addon.scene.clips.channels import bone_path
from footfall.runtime.arrays import Array, length

BONES, SHAPE_KEYS, FRAMES, KEYS = 300, 6, 100, 11
# In metres.
_BACK, _TUFT, _BULGE, _BULGE_RADIUS = 0.55, 0.015, 0.005, 0.08
_SWAY = 0.03
_TUFTS_TO_ONE_KEYED = 4


def save(path: str, vertices: int, clips: int) -> None:
    """Replaces the open file. The skin gets `vertices` or somewhat more."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.context.scene.render.fps = 30
    rig, random = api.add_sample("wolf"), np.random.default_rng(0)
    (skin,) = (child for child in rig.children if child.type == "MESH")
    _subdivide(skin, vertices)
    points, body = positions(skin.data), rig.data.bones.keys()
    back = np.flatnonzero(points[:, 2] > _BACK)
    tufts = _add_tufts(rig, skin, random.choice(back, BONES - len(body)))
    skin.shape_key_add(name="Basis")
    for number in range(SHAPE_KEYS):
        bulged = points + _BULGE * (length(points - points[random.choice(back)]) < _BULGE_RADIUS)[:, None]
        skin.shape_key_add(name=f"bulge{number}", from_mix=False).data.foreach_set("co", bulged.ravel())
    keyed = [*body, *tufts[::_TUFTS_TO_ONE_KEYED]]
    for number in range(clips):
        _add_sway(rig, f"sway{number:03}x", keyed, 6 * random.random(len(keyed)))
    bpy.ops.wm.save_as_mainfile(filepath=path)


def _subdivide(skin: Object, vertices: int) -> None:
    import bmesh

    mesh = bmesh.new()
    mesh.from_mesh(skin.data)
    parts = math.ceil(math.sqrt(vertices / len(mesh.verts)))
    bmesh.ops.subdivide_edges(mesh, edges=mesh.edges, cuts=parts - 1, use_grid_fill=True)
    mesh.to_mesh(skin.data)
    mesh.free()


def _add_tufts(rig: Object, skin: Object, roots: Array) -> list[str]:
    """A bone at each of the vertices `roots`, below the bone that moves that vertex most."""
    points, names = positions(skin.data), [f"fur{number}" for number in range(len(roots))]
    groups = [max(skin.data.vertices[root].groups, key=lambda each: each.weight).group for root in roots]
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    for name, root, group in zip(names, roots, groups, strict=True):
        bone = rig.data.edit_bones.new(name)
        bone.head, bone.tail = points[root], points[root] + np.array([0, 0, _TUFT])
        bone.parent = rig.data.edit_bones[skin.vertex_groups[group].name]
    bpy.ops.object.mode_set(mode="OBJECT")
    for name, root in zip(names, roots, strict=True):
        covered = np.flatnonzero(length(points - points[root]) < _TUFT)
        skin.vertex_groups.new(name=name).add(covered.tolist(), 0.5, "REPLACE")
    return names


def _add_sway(rig: Object, name: str, bones: list[str], phases: Array) -> None:
    action, turn = bpy.data.actions.new(name), np.linspace(0, 1, KEYS)
    action.use_fake_user = True
    curves = compat.new_fcurves(action, rig, [(bone_path(bone, "rotation_quaternion"), 1, bone) for bone in bones])
    for bone, curve, phase in zip(bones, curves, phases, strict=True):
        rig.pose.bones[bone].rotation_mode = "QUATERNION"
        curve.keyframe_points.add(KEYS)
        keys = np.column_stack([FRAMES * turn, _SWAY * np.sin(math.tau * turn + phase)])
        curve.keyframe_points.foreach_set("co", keys.ravel())
        curve.update()
