"""Which objects a rig moves, by which bones, and where they are while it is at rest."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

import bpy
import numpy as np
from bpy.types import ID, Action, Constraint, FCurve, MeshVertex, Object

from ....runtime.arrays import Array
from .. import compat
from ..transaction.backups import is_set_aside
from .isolation import changed, evaluate, side_scene

SKIN_PROPERTY = "footfall_skin"
"""Marks the mesh objects that a build made, and the next may replace."""
PREVIEW_PROPERTY = "footfall_preview"
"""On each temporary object of the preview. JSON: a table whose keys name the objects that it hides."""

Weights = dict[str, float]
"""By bone name, summing to 1."""

_FULL_INFLUENCE = 0.5
_LONGEST_CHAIN = 32


def skinned_meshes(rig: Object) -> list[Object]:
    """The meshes that the rig deforms, and the mesh, curve, text and surface objects that its bones carry."""
    return [obj for obj in _candidates(rig) if _has_surface(obj) and (is_deformed(obj, rig) or carriers(obj, rig))]


def carried_empties(rig: Object) -> list[Object]:
    """The animator's empties that follow a bone."""
    empties = (obj for obj in _candidates(rig) if obj.type == "EMPTY" and carriers(obj, rig))
    return [obj for obj in empties if not any(key.startswith("footfall") for key in obj.keys())]  # noqa: SIM118


def is_deformed(obj: Object, rig: Object) -> bool:
    """Whether its vertex groups tie it to the rig's bones."""
    if obj.type != "MESH":
        return False
    if obj.parent == rig and obj.parent_type == "ARMATURE":
        return True
    return any(modifier.type == "ARMATURE" and modifier.object == rig for modifier in obj.modifiers)


def carriers(obj: Object, rig: Object, below: tuple[Object, ...] = ()) -> Weights:
    """The bones that move the object as a whole, by parenting or constraints, directly or through other objects."""
    if obj == rig or obj in below or len(below) > _LONGEST_CHAIN:
        return {}
    below = (*below, obj)
    for constraint in reversed(obj.constraints):
        if _attaches(constraint) and (found := _followed(constraint, rig, below)):
            return found
    parent = obj.parent
    if parent is None:
        return {}
    if parent == rig:
        return {obj.parent_bone: 1.0} if obj.parent_type == "BONE" and obj.parent_bone in rig.data.bones else {}
    if obj.parent_type in ("VERTEX", "VERTEX_3") and is_deformed(parent, rig):
        vertices, count = parent.data.vertices, 1 if obj.parent_type == "VERTEX" else 3
        held = [vertices[at] for at in obj.parent_vertices[:count] if at < len(vertices)]
        return _vertex_weights(parent, held, rig) or carriers(parent, rig, below)
    return carriers(parent, rig, below)


def main_carrier(obj: Object, rig: Object) -> str:
    """The strongest of its `carriers`, of which it must have one."""
    weights = carriers(obj, rig)
    return max(weights, key=weights.__getitem__)


def rest_places(objects: Sequence[Object], rig: Object) -> list[Array]:
    """`[4, 4]` the matrix of each object in the rig's armature space, with every bone at rest."""
    places = {
        obj: np.array(obj.matrix_parent_inverse @ obj.matrix_basis)
        for obj in objects
        if obj.parent == rig and obj.parent_type in ("OBJECT", "ARMATURE") and not obj.constraints
    }
    if others := [obj for obj in objects if obj not in places]:
        places |= zip(others, _evaluated_places(others, rig), strict=True)
    return [places[obj] for obj in objects]


def animated(block: ID | None) -> dict[str, FCurve]:
    """By data path, a curve of each property that the block's action, NLA strips or drivers write to."""
    animation = getattr(block, "animation_data", None)
    if animation is None:
        return {}
    curves = [curve for action in played_actions(block) for curve in compat.fcurves(action, block)]
    return {curve.data_path: curve for curve in (*curves, *animation.drivers)}


def played_actions(block: ID) -> list[Action]:
    """Those of the block's NLA strips, then the one that is assigned."""
    animation = block.animation_data
    strips = [strip for track in animation.nla_tracks for strip in track.strips] if animation else []
    return list(dict.fromkeys(each.action for each in (*strips, animation) if each and each.action))


def _candidates(rig: Object) -> list[Object]:
    """The objects that could be parts of the animal. Bone shapes and the preview's copies cannot."""
    widgets = {bone.custom_shape for bone in rig.pose.bones} if rig.pose else set()
    scene = bpy.context.scene
    objects = scene.objects if rig in scene.objects.values() else bpy.data.objects
    return [
        obj
        for obj in objects
        if obj not in widgets and not is_set_aside(obj) and (PREVIEW_PROPERTY in obj) == (PREVIEW_PROPERTY in rig)
        # A game rig may follow its source, and is no part of it.
        if not (SKIN_PROPERTY in obj and obj.parent != rig and not is_deformed(obj, rig))
    ]


def _has_surface(obj: Object) -> bool:
    if obj.type != "CURVE":
        return obj.type in ("MESH", "FONT", "SURFACE")
    curve = obj.data
    is_filled = curve.dimensions == "2D" and curve.fill_mode != "NONE" and any(s.use_cyclic_u for s in curve.splines)
    is_built = any(modifier.type in ("NODES", "SCREW") for modifier in obj.modifiers)
    return bool(curve.bevel_depth or curve.extrude or curve.bevel_object or is_filled or is_built)


def _attaches(constraint: Constraint) -> bool:
    """Whether it makes its owner go where its target goes, on every frame."""
    if constraint.type == "COPY_LOCATION":
        moves = constraint.use_x and constraint.use_y and constraint.use_z
    else:
        moves = constraint.type in ("CHILD_OF", "COPY_TRANSFORMS", "ARMATURE")
    if not moves or constraint.mute:
        return False
    curve = animated(constraint.id_data).get(constraint.path_from_id("influence"))
    influences = [key.co.y for key in curve.keyframe_points] if curve else [constraint.influence]
    return bool(curve and curve.driver) or min(influences, default=1) >= _FULL_INFLUENCE


def _followed(constraint: Constraint, rig: Object, below: tuple[Object, ...]) -> Weights:
    if constraint.type == "ARMATURE":
        pulls = [(each.subtarget, each.weight) for each in constraint.targets if each.target == rig]
        return _normalised((name, weight) for name, weight in pulls if name in rig.data.bones)
    target, name = constraint.target, constraint.subtarget
    if target is None:
        return {}
    if target == rig:
        return {name: 1.0} if name in rig.data.bones else {}
    if is_deformed(target, rig) and (group := target.vertex_groups.get(name)):
        members = (v for v in target.data.vertices if any(pull.group == group.index for pull in v.groups))
        return {name: 1.0} if name in rig.data.bones else _vertex_weights(target, islice(members, 3), rig)
    return carriers(target, rig, below)


def _vertex_weights(obj: Object, vertices: Iterable[MeshVertex], rig: Object) -> Weights:
    bones = rig.data.bones
    names = {g.index: g.name for g in obj.vertex_groups if g.name in bones and bones[g.name].use_deform}
    return _normalised((names[pull.group], pull.weight) for v in vertices for pull in v.groups if pull.group in names)


def _normalised(pulls: Iterable[tuple[str, float]]) -> Weights:
    sums: Weights = defaultdict(float)
    for name, weight in pulls:
        sums[name] += weight
    return {name: weight / sum(sums.values()) for name, weight in sums.items() if weight > 0}


def _evaluated_places(objects: Sequence[Object], rig: Object) -> list[Array]:
    # Copies can be evaluated even if the objects are disabled or linked.
    copies = [obj.copy() for obj in objects]
    try:
        for copy in copies:
            copy.animation_data_clear()
            copy.hide_viewport = False
            copy.modifiers.clear()
        with (
            changed(rig.data, "pose_position", "REST"),
            changed(rig, "hide_viewport", False),
            side_scene([rig, *copies]) as scene,
        ):
            graph = evaluate(scene)
            to_rig = np.linalg.pinv(np.array(rig.evaluated_get(graph).matrix_world))
            return [to_rig @ np.array(copy.evaluated_get(graph).matrix_world) for copy in copies]
    finally:
        bpy.data.batch_remove(copies)
