"""Finds the animator's rig and reads it, with its skin, into a `Survey`."""

from collections.abc import Sequence
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import ID, Action, Bone, Mesh, Object
from mathutils import Matrix

from ....runtime.arrays import Array, transformed
from ....runtime.errors import FootfallError, suggestion
from ...authoring.rig.mapping import DEFAULT_POSE
from ...authoring.rig.skin_fit import skin_correction, without_strays
from ...authoring.rig.survey import INFLUENCES, Empty, Skin, Survey
from ..bulk import deform_weights, positions, weight_table
from ..game_rig import game_rig_of
from ..rig.parts import Part, source_parts
from .attachments import carried_empties, carriers, is_deformed, main_carrier, rest_places, skinned_meshes
from .isolation import playing
from .rig_controls import controls_of

__all__ = ["find_rig", "posed_surveys", "skinned_meshes", "survey"]

MOST_BONES = 5_000
"""In the animator's rig, controls included. Detection compares every bone with every other."""
VERTEX_BUDGET = 30_000
"""Blender hands out weights one at a time, so a denser mesh is sampled."""
LOW_SHARE = 0.1
"""The bottom of a mesh, as a share of its height: the soles are there, so it gets a budget of its own."""
LEAST_COVERED = 0.5
"""The share of the weighted bones that the shipped meshes must cover to stand for the animal."""
MOST_SUBDIVISIONS = 2
SHAPING_MODIFIERS = {"MIRROR", "ARRAY", "SOLIDIFY", "SUBSURF", "SKIN", "MASK", "NODES"}


def find_rig(name: str | None = None) -> Object:
    """The armature of that name, or else the one that moves the most skin, hidden or not."""
    rigs = [obj for obj in bpy.context.scene.objects if obj.type == "ARMATURE"]
    rigs = rigs or [obj for obj in bpy.data.objects if obj.type == "ARMATURE"]
    if not rigs:
        raise FootfallError("There is no armature in this file. Open or import a rigged four-legged animal.")
    if name is None:
        return max(rigs, key=_importance)
    for rig in (*rigs, *bpy.data.objects):
        if rig.name == name and rig.type == "ARMATURE":
            return rig
    names = [rig.name for rig in rigs]
    cure = f"{suggestion(name, names)}Choose one of: {', '.join(names)}."
    raise FootfallError(f"There is no armature called '{name}'. {cure}")


def survey(rig: Object, stance: tuple[str, float] | None = None, parts: Sequence[Part] | None = None) -> Survey:
    """The rig at rest, or as it stands at one frame of an action. The scene is left as it was.

    `parts` are its `source_parts`, by default those of the game rig that it has.
    """
    if rig.mode == "EDIT":
        rig.update_from_editmode()
    bpy.context.view_layer.update()
    if (count := len(rig.data.bones)) > MOST_BONES:
        raise FootfallError(
            f"The armature '{rig.name}' has {count:,} bones, and the limit is {MOST_BONES:,}. Remove some from a copy."
        )
    bones = _parents_first(rig)
    if not bones:
        raise FootfallError(f"The armature '{rig.name}' has no bones. Choose the one that moves the animal.")
    index = {bone.name: i for i, bone in enumerate(bones)}
    world = np.array(_rest_world(rig))
    parts = source_parts(rig, game_rig_of(rig)) if parts is None else parts
    controls, used = controls_of(rig, [part.object for part in parts])
    rest = Survey(
        name=rig.name,
        names=tuple(index),
        parents=np.array([index[bone.parent.name] if bone.parent else -1 for bone in bones]),
        matrices=world @ np.array([bone.matrix_local for bone in bones]),
        tails=transformed(world, np.array([bone.tail_local for bone in bones])),
        deform=np.array([bone.use_deform for bone in bones]),
        skin=_skin(rig, index, parts, np.eye(4)),
        unit=bpy.context.scene.unit_settings.scale_length,
        controls=controls,
        empties=_empties(rig, index, used),
    )
    if (correction := skin_correction(without_strays(rest))) is not None:
        # The skin is what the animal looks like, so it keeps its size in metres.
        unit, own = rest.unit / np.cbrt(np.linalg.det(correction)), np.linalg.inv(world) @ correction @ world
        rest = replace(rest, skin=_skin(rig, index, parts, own), unit=float(unit), skin_correction=own)
    rest = without_strays(rest)
    return rest if stance is None else posed_surveys(rig, rest, stance_action(rig, stance), [stance[1]])[0]


def stance_action(rig: Object, stance: tuple[str, float]) -> Action | None:
    """The action that a `Mapping.stance` names; None for the rig's default pose."""
    action = bpy.data.actions.get(stance[0])
    if action is None and stance[0] != DEFAULT_POSE:
        raise FootfallError(
            f"'{rig.name}' takes its stance from the action '{stance[0]}', which is gone. Detect the anatomy again."
        )
    return action


def posed_surveys(rig: Object, rest: Survey, action: Action | None, frames: Sequence[float]) -> list[Survey]:
    """The rig's rest survey moved to frames of an action, or to its default pose, without reading the meshes again."""
    holder = np.array(_rest_world(rig)) @ np.linalg.pinv(np.array(rig.matrix_basis))
    with playing(rig) as player:
        poses, bases = player.sample(action, np.array(frames), [rig.pose.bones.find(name) for name in rest.names])
    return [rest.moved(holder @ basis @ pose) for pose, basis in zip(poses, bases, strict=True)]


def _importance(rig: Object) -> tuple[int, bool, int]:
    vertices = sum(len(mesh.data.vertices) for mesh in skinned_meshes(rig) if mesh.type == "MESH")
    return vertices, rig.visible_get(), len(rig.data.bones)


def _parents_first(rig: Object) -> list[Bone]:
    bones, pending = [], [bone for bone in rig.data.bones if bone.parent is None][::-1]
    while pending:
        bones.append(pending.pop())
        pending += reversed(bones[-1].children.values())
    return bones


def _rest_world(obj: Object) -> Matrix:
    """The world matrix with parent bones at rest. Blender does not keep one for a disabled object."""
    if obj.constraints and obj.visible_get():
        return obj.matrix_world
    if obj.parent is None:
        return obj.matrix_basis
    parent = _rest_world(obj.parent)
    bone = obj.parent.data.bones.get(obj.parent_bone) if obj.parent_type == "BONE" else None
    if bone and not bone.use_relative_parent:
        parent = parent @ bone.matrix_local @ Matrix.Translation((0, bone.length, 0))
    return parent @ obj.matrix_parent_inverse @ obj.matrix_basis


def _empties(rig: Object, index: dict[str, int], used: set[ID]) -> tuple[Empty, ...]:
    objects, found = sorted(carried_empties(rig), key=lambda obj: obj.name), []
    for obj, place in zip(objects, rest_places(objects, rig), strict=True):
        bone = rig.data.bones[main_carrier(obj, rig)]
        found.append(Empty(obj.name, index[bone.name], np.linalg.pinv(bone.matrix_local) @ place, obj in used))
    return tuple(found)


def _skin(rig: Object, index: dict[str, int], parts: Sequence[Part], correction: Array) -> Skin:
    """That of the meshes that ship, unless most of the animal is among the others."""
    objects, world = [part.object for part in parts], np.array(_rest_world(rig))
    places = corrected_places(objects, rig, correction)
    skins = [_object_skin(obj, world @ place, rig, index) for obj, place in zip(objects, places, strict=True)]
    whole, shipped = _joined(skins), _joined([skin for skin, part in zip(skins, parts, strict=True) if part.ships])
    weighted, covered = (len(np.unique(skin.bones[skin.weights > 0])) for skin in (whole, shipped))
    return shipped if covered >= LEAST_COVERED * weighted else whole


def corrected_places(objects: Sequence[Object], rig: Object, correction: Array | None) -> list[Array]:
    """Their `rest_places`, with a `Survey.skin_correction`. A part that is parented to a bone is in place already."""
    places = zip(objects, rest_places(objects, rig), strict=True)
    return [correction @ at if correction is not None and is_deformed(obj, rig) else at for obj, at in places]


def _joined(skins: list[Skin]) -> Skin:
    skins = [Skin.empty(), *skins]
    return Skin(
        np.concatenate([skin.points for skin in skins]),
        np.concatenate([skin.bones for skin in skins]),
        np.concatenate([skin.weights for skin in skins]),
    )


def _object_skin(obj: Object, world: Array, rig: Object, index: dict[str, int]) -> Skin:
    is_shaped = any(modifier.type in SHAPING_MODIFIERS and modifier.show_viewport for modifier in obj.modifiers)
    if obj.type == "MESH" and not is_shaped:
        return _mesh_skin(obj, obj.data, world, rig, index)
    # A copy can be shown and undeformed even when the original is hidden or linked.
    copy = obj.copy()
    try:
        copy.animation_data_clear()
        copy.hide_viewport = False
        for modifier in copy.modifiers:
            modifier.show_viewport &= modifier.type in SHAPING_MODIFIERS
            if modifier.type == "SUBSURF":
                modifier.levels = min(modifier.levels, MOST_SUBDIVISIONS)
        bpy.context.scene.collection.objects.link(copy)
        mesh = copy.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh()
        return _mesh_skin(obj, mesh, world, rig, index) if mesh else Skin.empty()
    finally:
        bpy.data.objects.remove(copy)


def _mesh_skin(obj: Object, mesh: Mesh, world: Array, rig: Object, index: dict[str, int]) -> Skin:
    points = transformed(world, positions(mesh).astype(float))
    chosen = _sample(points)
    deforming = {bone.name for bone in rig.data.bones if bone.use_deform} if is_deformed(obj, rig) else set()
    bone_of = {group.index: index[group.name] for group in obj.vertex_groups if group.name in deforming}
    own = deform_weights(mesh, chosen.tolist()) if bone_of else [[]] * len(chosen)
    bones, weights = weight_table([[(bone_of[g], w) for g, w in row if g in bone_of] for row in own], INFLUENCES)
    strongest = np.lexsort((bones, weights))[:, : -INFLUENCES - 1 : -1]
    bones, weights = (np.take_along_axis(each, strongest, 1) for each in (bones, weights))
    loose = weights[:, 0] <= 0
    pulls = [(weight, index[name]) for name, weight in carriers(obj, rig).items()]
    for column, (weight, bone) in enumerate(sorted(pulls, reverse=True)[:INFLUENCES]):
        weights[loose, column], bones[loose, column] = weight, bone
    moved = weights[:, 0] > 0
    weights = weights[moved]
    return Skin(points[chosen][moved], bones[moved], weights / weights.sum(1, keepdims=True))


def _sample(points: Array) -> Array:
    """Indices of the vertices to read: all of them, unless the mesh is very dense."""
    if len(points) <= 2 * VERTEX_BUDGET:
        return np.arange(len(points))
    heights = points[:, 2]
    low = heights < heights.min() + LOW_SHARE * np.ptp(heights)
    order = np.random.default_rng(0).permutation(len(points))
    return np.sort(np.concatenate([order[low[order]][:VERTEX_BUDGET], order[~low[order]][:VERTEX_BUDGET]]))
