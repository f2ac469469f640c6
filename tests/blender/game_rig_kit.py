"""A small rigged animal built from scratch, and ways to measure what Blender shows of it."""

import itertools

import bpy
import numpy as np

from footfall.addon.authoring.rig.mapping import LegMapping, Mapping
from footfall.addon.scene import compat
from footfall.addon.scene.files import loading
from footfall.runtime import quat, rigid
from footfall.runtime.anatomy import FEET
from footfall.runtime.clip import Clip

MAPPING = Mapping(
    tuple(LegMapping(None, (f"upper{f}", f"lower{f}"), f"paw{f}", (), f[0] == "H") for f in FEET),
    ("hips", "chest"),
    (),
    'the "head"',
    ("tail",),
)


def add_animal(name="Dog"):
    """The armature and mesh of an animal with hips 0.8 high and a body length of 1: a cube at each joint."""
    bones = [
        ("ground", None, (0, 0, 0), (0, 0.3, 0)),
        ("hips", "ground", (0, 0.5, 0.9), (0, -0.4, 0.9)),
        ("chest", "hips", (0, -0.4, 0.9), (0, -0.7, 1.1)),
        ('the "head"', "chest", (0, -0.7, 1.1), (0, -0.9, 1.1)),
        ("tail", "hips", (0, 0.7, 0.9), (0, 1, 0.8)),
    ]
    for foot in FEET:
        x, y = (0.15 if foot[1] == "L" else -0.15), (0.5 if foot[0] == "H" else -0.5)
        joints = [(x, y, 0.8), (x, y * 0.7, 0.45), (x, y, 0.05), (x, y - 0.1, 0.02)]
        chain = ["hips" if y > 0 else "chest", f"upper{foot}", f"lower{foot}", f"paw{foot}"]
        bones += [(chain[at + 1], chain[at], joints[at], joints[at + 1]) for at in range(3)]
    rig = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    bpy.context.scene.collection.objects.link(rig)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    for bone_name, parent, head, tail in bones:
        bone = rig.data.edit_bones.new(bone_name)
        bone.head, bone.tail, bone.parent = head, tail, rig.data.edit_bones.get(parent or "")
    bpy.ops.object.mode_set(mode="OBJECT")

    body = add_cubes(f"{name} body", [head for _, _, head, _ in bones[1:]])
    for at, (bone_name, *_) in enumerate(bones[1:]):
        body.vertex_groups.new(name=bone_name).add(range(8 * at, 8 * at + 8), 1, "REPLACE")
    body.parent = rig
    body.modifiers.new("Armature", "ARMATURE").object = rig
    return rig, body


def add_cubes(name, centres):
    corners = np.array(list(itertools.product((-0.05, 0.05), repeat=3)))
    sides = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
    mesh = bpy.data.meshes.new(name)
    points = (np.array(centres)[:, None] + corners).reshape(-1, 3)
    mesh.from_pydata(points.tolist(), [], [face for at in range(len(centres)) for face in (sides + 8 * at).tolist()])
    obj = bpy.data.objects.new(name, mesh)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def add_empty(name):
    obj = bpy.data.objects.new(name, None)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def add_bone(rig, name, parent):
    """An unweighted bone over the back."""

    def add(bones):
        bone = bones.new(name)
        bone.head, bone.tail, bone.parent = (0, -0.1, 1), (0, -0.1, 1.1), bones[parent]

    edit_bones(rig, add)


def hang(obj, rig, bone):
    obj.parent, obj.parent_type, obj.parent_bone = rig, "BONE", bone
    return obj


def add_action(rig, name, *curves):
    """Each curve is `(data path, index, {frame: value})`, keyed linearly."""
    action = bpy.data.actions.new(name)
    action.use_fake_user = True
    made = compat.new_fcurves(action, rig, [(path, index, "keys") for path, index, _ in curves])
    for curve, (*_, keys) in zip(made, curves, strict=True):
        for frame, value in keys.items():
            curve.keyframe_points.insert(frame, value).interpolation = "LINEAR"
    return action


def bend(bone, keys):
    return f'pose.bones["{bone}"].rotation_quaternion', 1, keys


def wobble(anatomy, name="wobble", frames=12, **meaning):
    """A loop that turns every bone, the root included."""
    rest = anatomy.skeleton.rest
    turns = np.random.default_rng(1).normal(0, 0.3, (len(rest), 3))
    swing = np.sin(np.linspace(0, 2 * np.pi, frames + 1))[:, None, None] * turns
    poses = rigid.compose(rest, rigid.make(quat.from_vector(swing), swing * 0.02))
    return Clip(name, anatomy.with_targets(poses), **{"fps": 30, "loop": True, **meaning})


def go_to(frame):
    bpy.context.scene.frame_set(int(frame // 1), subframe=frame % 1)


def skin_points(meshes, space=None):
    """The evaluated vertices, in the space of the object `space` or else of the world."""
    graph = bpy.context.evaluated_depsgraph_get()
    parts = []
    for mesh in (mesh.evaluated_get(graph) for mesh in meshes):
        points = np.empty(3 * len(mesh.data.vertices), np.float32)
        mesh.data.vertices.foreach_get("co", points)
        matrix = np.array(space.matrix_world.inverted() @ mesh.matrix_world if space else mesh.matrix_world)
        parts.append(points.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3])
    return np.concatenate(parts)


def joints(rig, names):
    """The evaluated joints in the armature's own space."""
    bones = rig.evaluated_get(bpy.context.evaluated_depsgraph_get()).pose.bones
    return np.array([bones[name].head for name in names])


def inventory():
    kinds = ("objects", "meshes", "armatures", "collections", "scenes", "actions", "shape_keys")
    return {kind: sorted(getattr(bpy.data, kind).keys()) for kind in kinds}


def edit_bones(rig, change):
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    change(rig.data.edit_bones)
    bpy.ops.object.mode_set(mode="OBJECT")


def overridden_animal(library, name="Dog"):
    """An override of the animal's armature, linked from a new `library` into an empty file, and the library's bytes."""
    collection = bpy.data.collections.new("Dog")
    for obj in add_animal(name):
        collection.objects.link(obj)
    bpy.data.libraries.write(str(library), {collection})
    saved = library.read_bytes()
    loading.clear()
    with bpy.data.libraries.load(str(library), link=True) as (_, wanted):
        wanted.collections = ["Dog"]
    bpy.context.scene.collection.children.link(wanted.collections[0])
    override = wanted.collections[0].override_hierarchy_create(bpy.context.scene, bpy.context.view_layer)
    bpy.context.view_layer.update()
    return override.objects[name], saved
