"""Animals as other pipelines deliver them. Each function adds one to the scene and returns its armature."""

import itertools
import math

import bpy
import numpy as np
from mathutils import Matrix, Vector

from footfall.addon.scene.source.sample import add_sample

BOX_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def nameless(species):
    """A sample whose names give nothing away."""
    rig = add_sample(species)
    for block in (rig, rig.data, body(rig), body(rig).data, *body(rig).data.materials):
        block.name = "thing"
    return rig


def body(rig):
    return rig.children[0]


def edit(rig, change):
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    change(rig.data.edit_bones)
    bpy.ops.object.mode_set(mode="OBJECT")


def reshape(rig, move):
    """Send every joint and vertex through `move`."""

    def move_bones(bones):
        for bone in bones:
            bone.head, bone.tail = move(bone.head.copy()), move(bone.tail.copy())

    edit(rig, move_bones)
    for vertex in body(rig).data.vertices:
        vertex.co = move(vertex.co.copy())
    return rig


def sized(species, height):
    rig = nameless(species)
    factor = height / max(vertex.co.z for vertex in body(rig).data.vertices)
    return reshape(rig, lambda point: point * factor)


def add_box(rig, bone, low, high, rigid=False):
    mesh = bpy.data.meshes.new("box")
    mesh.from_pydata(list(itertools.product(*zip(low, high, strict=True))), [], BOX_FACES)
    obj = bpy.data.objects.new("box", mesh)
    bpy.context.collection.objects.link(obj)
    obj.parent = rig
    if rigid:
        obj.parent_type, obj.parent_bone = "BONE", bone
        bpy.context.view_layer.update()
        obj.matrix_world = Matrix()
    else:
        obj.vertex_groups.new(name=bone).add(range(8), 1, "REPLACE")
        obj.modifiers.new("Armature", "ARMATURE").object = rig


def blocks(leg=0.75, width=0.25, trunk=1.1, rigid=False, flat=False):
    """Boxes, with one bone a leg. With `flat`, every bone hangs from the root and points up."""
    rig = bpy.data.objects.new("thing", bpy.data.armatures.new("thing"))
    bpy.context.collection.objects.link(rig)
    end, top = trunk / 2, leg + 0.6
    parts = {
        "a": ((0, end, leg + 0.3), (0, -end, leg + 0.3), (-0.38, -end, leg), (0.38, end, top)),
        "b": (
            (0, -end, top - 0.1),
            (0, -end - 0.4, top - 0.1),
            (-0.25, -end - 0.4, top - 0.35),
            (0.25, -end, top + 0.15),
        ),
    }
    for name, (x, y) in zip("cdef", itertools.product((0.25, -0.25), (end - width / 2, width / 2 - end)), strict=True):
        half = width / 2
        parts[name] = (x, y, leg), (x, y, 0), (x - half, y - half, 0), (x + half, y + half, leg)

    def add_bones(bones):
        root = bones.new("root")
        root.tail = (0, 0, 0.2)
        for name, (head, tail, _, _) in parts.items():
            bone = bones.new(name)
            bone.head, bone.tail = head, Vector(head) + Vector((0, 0, 0.2)) if flat else tail
            bone.parent = root if flat or name == "a" else bones["a"]

    edit(rig, add_bones)
    for name, (_, _, low, high) in parts.items():
        add_box(rig, name, low, high, rigid)
    return rig


def rested_in(rig, turns, lift=0.0):
    """Make a pose the rest pose: `turns` gives degrees about each bone's X, and `lift` raises the pelvis."""
    for name, degrees in turns.items():
        rig.pose.bones[name].matrix_basis = Matrix.Rotation(math.radians(degrees), 4, "X")
    bpy.context.view_layer.update()
    pelvis = rig.pose.bones["pelvis"]
    pelvis.matrix = Matrix.Translation((0, 0, lift)) @ pelvis.matrix
    bpy.context.view_layer.update()
    posed = body(rig).evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices
    for vertex, place in zip(body(rig).data.vertices, [each.co.copy() for each in posed], strict=True):
        vertex.co = place
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.armature_apply()
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def mid_stride():
    turns = {"upper_arm_l": -35, "upper_arm_r": 28, "forearm_r": -10, "thigh_l": 30, "thigh_r": -28, "shin_l": 15}
    return rested_in(nameless("wolf"), turns)


def level_stride():
    """Mid-stride, with all four feet on the ground."""
    turns = {"upper_arm_l": -22, "upper_arm_r": 20, "thigh_l": 18, "thigh_r": -24}
    return rested_in(
        nameless("wolf"), turns | {"fore_paw_l": 22, "fore_paw_r": -20, "hind_paw_l": -18, "hind_paw_r": 24}
    )


def folded():
    """Lying on its chest."""
    turns = {"upper_arm": 35, "forearm": -115, "thigh": -55, "shin": 85, "metatarsus": -105, "hind_paw": 70}
    turns = {f"{name}_{side}": degrees for name, degrees in (turns | {"fore_paw": 70}).items() for side in "lr"}
    return rested_in(nameless("wolf"), turns, -0.35)


def hips_as_object(rig=None):
    """The pelvis is the armature object itself, so that the spine, the tail and the hind legs have no parent."""
    rig = rig or nameless("wolf")
    place = rig.data.bones["pelvis"].matrix_local.copy()
    edit(rig, lambda bones: [bones.remove(bones[name]) for name in ("pelvis", "root")])
    rig.data.transform(place.inverted())
    body(rig).data.transform(place.inverted())
    rig.matrix_world = place
    return rig


def crocodile():
    """Four metres long, with its belly and its tail on the ground."""
    return reshape(nameless("lizard"), lambda p: Vector((2.2 * p.x, 2.7 * p.y, 2 * max(0.3 * p.z, p.z - 0.035))))


def turtle():
    def move(p):
        return Vector((p.x * 1.1, 0.7 * min(p.y, 0.33) + 0.12 * max(p.y - 0.33, 0), p.z + 3 * max(p.z - 0.19, 0)))

    return reshape(nameless("lizard"), move)


def dragon():
    """A wolf with a tail twice its length that drags on the ground, and wings that hang almost to it."""
    rig = nameless("wolf")
    base = rig.data.bones["tail_01"].head_local.copy()
    tail = [bone.name for bone in rig.data.bones if bone.name.startswith("tail")]
    groups = {body(rig).vertex_groups[name].index for name in tail}

    def stretched(point):
        away = point - base
        return Vector((point.x, base.y + 4 * away.y, max(base.z + 2.2 * away.z, 0.06 + 0.1 * away.z)))

    def change(bones):
        for name in tail:
            bones[name].head, bones[name].tail = stretched(bones[name].head), stretched(bones[name].tail)
        for side in (1, -1):
            joints = [(0.1, -0.2, 0.8), (0.5, -0.1, 1.0), (0.9, 0.0, 0.7), (1.1, 0.1, 0.12)]
            parent = bones["chest"]
            for at, (head, end) in enumerate(itertools.pairwise(np.array(joints) * (side, 1, 1))):
                bone = bones.new(f"w{side}{at}")
                bone.head, bone.tail, bone.parent = head, end, parent
                parent = bone

    edit(rig, change)
    for vertex in body(rig).data.vertices:
        vertex.co = vertex.co.lerp(stretched(vertex.co), sum(g.weight for g in vertex.groups if g.group in groups))
    for bone in [bone for bone in rig.data.bones if bone.name.startswith("w")]:
        ends = np.array([bone.head_local, bone.tail_local])
        add_box(rig, bone.name, ends.min(0) - (0, 0.05, 0), np.add(ends.max(0), (0, 0.2, 0)))
    return rig


def skin_apart(scale=2.0, shift=(0, 0, 0), degrees=0):
    """The mesh at another size, place or angle than the bones."""
    rig = nameless("wolf")
    body(rig).data.transform(
        Matrix.Translation(shift) @ Matrix.Rotation(math.radians(degrees), 4, "X") @ Matrix.Scale(scale, 4)
    )
    return rig


def strays():
    """With a few loose vertices far from the body, which a foot and the head move."""
    rig = nameless("wolf")
    mesh = body(rig).data
    for bone, place in (("hind_paw_l", (0.3, 2, -9)), ("head", (0, -30, 4))):
        mesh.vertices.add(1)
        mesh.vertices[-1].co = place
        body(rig).vertex_groups[bone].add([len(mesh.vertices) - 1], 1, "REPLACE")
    return rig
