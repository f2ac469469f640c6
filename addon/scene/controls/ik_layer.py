"""Foot controls and poles for a rig whose legs have none, added only when asked and removable again."""

import itertools
import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import bpy
import numpy as np
from bpy.types import Constraint, Object, PoseBone
from mathutils import Matrix, Vector

from ....runtime.anatomy import FEET, Leg
from ....runtime.errors import FootfallError
from .. import compat
from ..clips.fcurves import drive
from ..game_rig import GameRig, source_and_link
from ..rig.armatures import edited, object_mode
from ..source.actions import actions_for
from ..source.isolation import changed, evaluate, side_scene
from ..storage.properties import UNREADABLE, NewerError, migrated, version_of
from ..transaction import on_failure, on_success
from ..transaction.backups import discard_objects, is_linked
from .keying import key_switches

LAYER_PROPERTY = "footfall_ik_layer"

_NAME = "Footfall IK"
_SWITCH = "ik"
# As shares of the leg's length:
_POLE_DISTANCE = 1.0
_HANDLE_SIZE = 0.2


@dataclass(frozen=True)
class _Plan:
    """One leg's controls, in armature space."""

    label: str
    chain: tuple[str, ...]
    """The bones that the IK bends, from the top."""
    foot: str | None
    ankle: Vector
    pole: Vector
    pole_angle: float
    size: float


def has_ik_layer(source: Object) -> bool:
    return LAYER_PROPERTY in source


def add_ik_layer(rig: GameRig) -> list[str]:
    """Add the controls, switched off, and return their names. Each action gains a key that holds them off."""
    source, link = source_and_link(rig)
    _check_editable(source)
    if has_ik_layer(source):
        raise FootfallError(f"'{source.name}' has IK controls already. Remove them first to make them again.")
    plans = [_plan(rig, foot, leg) for foot, leg in zip(FEET, rig.anatomy.legs, strict=True)]
    actions = [action for action in actions_for(source) if action.is_editable]
    on_failure(partial(_strip, source))
    with _edit_mode(source):
        made = [_add_bones(source, plan, link.drivers[0]) for plan in plans]
    switches, shape = {}, _new_shape()
    collection = source.data.collections.new(_NAME)
    for plan, names in zip(plans, made, strict=True):
        handle, pole, tip = (source.pose.bones[name] for name in names)
        for bone in (handle, pole, tip):
            collection.assign(bone.bone)
            bone.bone.color.palette = "THEME04" if plan.label.endswith("l") else "THEME01"
        handle.custom_shape = pole.custom_shape = shape
        switches[_constrain(source, plan, handle, pole, tip)] = 0.0
    for action in actions:
        key_switches(source, action, switches, action.frame_range[0])
    source[LAYER_PROPERTY] = json.dumps({"version": version_of(LAYER_PROPERTY)})
    return [name for names in made for name in names[:2]]


def remove_ik_layer(source: Object) -> None:
    """Take away the bones, constraints, drivers and keys that belong to the layer."""
    _check_editable(source)
    if not has_ik_layer(source):
        raise FootfallError(f"'{source.name}' has no IK controls of Footfall's. There is nothing to remove.")
    if _is_newer(source):
        raise FootfallError(f"The IK controls of '{source.name}' are from a newer Footfall. Update the add-on.")
    del source[LAYER_PROPERTY]
    on_success(partial(_strip, source))


def _strip(source: Object) -> None:
    """Remove as much of the layer as there is."""
    names = {bone.name for bone in source.data.bones if LAYER_PROPERTY in bone}
    _evaluate(source)
    paths = tuple(source.pose.bones[name].path_from_id() for name in names)
    homes = {_NAME, *(home.name for name in names for home in source.data.bones[name].collections)}
    shapes = {source.pose.bones[name].custom_shape for name in names} - {None}
    for action in actions_for(source):
        if action.is_editable:
            curves = [curve for curve in compat.fcurves(action, source) if curve.data_path.startswith(paths)]
            compat.remove_fcurves(action, source, curves)
    for bone in source.pose.bones:
        for constraint in [each for each in bone.constraints if getattr(each, "subtarget", None) in names]:
            constraint.driver_remove("influence")
            bone.constraints.remove(constraint)
    with _edit_mode(source):
        for name in names:
            source.data.edit_bones.remove(source.data.edit_bones[name])
    for home in [home for home in source.data.collections_all if home.name in homes and not home.bones]:
        source.data.collections.remove(home)
    discard_objects([shape for shape in shapes if LAYER_PROPERTY in shape and not shape.users])


def _check_editable(source: Object) -> None:
    if is_linked(source) or is_linked(source.data):
        raise FootfallError(f"'{source.name}' is linked, so its bones cannot change. Do this in its own file.")
    if source.data.users - source.data.use_fake_user > 1:
        raise FootfallError(f"'{source.name}' shares its armature with another object. Make it single-user first.")


def _plan(rig: GameRig, foot: str, leg: Leg) -> _Plan:
    source, link = source_and_link(rig)
    top, last, paw = (source.pose.bones[link.drivers[bone]] for bone in (leg.segments[0], leg.segments[-1], leg.foot))
    line = [last, *last.parent_recursive]
    if top not in line:
        raise FootfallError(f"'{last.name}' does not hang from '{top.name}', so IK cannot bend that leg. Parent it.")
    chain = line[line.index(top) :: -1]
    if steered := next((bone for bone in (*chain, paw) if bone.constraints), None):
        raise FootfallError(
            f"'{steered.name}' has constraints, so '{source.name}' is no plain FK rig. Write to its own controls."
        )
    hip = top.bone.head_local
    ankle = (paw.bone.matrix_local @ Matrix(link.offsets[leg.foot].tolist())).translation
    along = (ankle - hip).normalized()
    forward = Vector(np.linalg.solve(link.to_game[:3, :3], (0, -1 if leg.knee_forward else 1, 0)))
    out = (forward - forward.project(along)).normalized()
    # Blender turns the leg until this mix of the top bone's X and Z axes faces the pole.
    x, _, z = top.bone.matrix_local.to_3x3().col
    side = along.cross(out)
    angle = math.atan2(-x.dot(side), z.dot(side))
    if (x * math.cos(angle) + z * math.sin(angle)).dot(out) < 0:
        angle -= math.copysign(math.pi, angle)
    size = (ankle - hip).length
    pole = (hip + ankle) / 2 + out * size * _POLE_DISTANCE
    names = tuple(bone.name for bone in chain)
    return _Plan(foot.lower(), names, None if paw == last else paw.name, ankle, pole, angle, size * _HANDLE_SIZE)


def _add_bones(source: Object, plan: _Plan, root: str | None) -> tuple[str, ...]:
    """The foot control, the pole, and a tip that ends at the ankle wherever the last bone's tail points."""
    bones = source.data.edit_bones
    top, last = bones[plan.chain[0]], bones[plan.chain[-1]]
    step = (plan.pole - plan.ankle).normalized() * plan.size
    handle, pole, tip = (bones.new(f"{kind}_{plan.label}") for kind in ("foot_control", "pole", "ik_tip"))
    for bone in (handle, pole, tip):
        bone[LAYER_PROPERTY], bone.use_deform = True, False
    handle.head, handle.tail, handle.parent = plan.ankle, plan.ankle + step, bones.get(root or "")
    if plan.foot:
        handle.matrix = bones[plan.foot].matrix
    pole.head, pole.tail, pole.parent = plan.pole, plan.pole + step / 2, top.parent
    tip.head, tip.tail, tip.parent = last.head.lerp(plan.ankle, 1 / 2), plan.ankle, last
    return handle.name, pole.name, tip.name


def _new_shape() -> Object:
    """A wire cube, in no scene. A foot control drawn as a bone would hide inside the foot's own."""
    corners = list(itertools.product((-0.5, 0.5), repeat=3))
    edges = [(at, at | axis) for at in range(len(corners)) for axis in (1, 2, 4) if not at & axis]
    mesh = bpy.data.meshes.new(_NAME)
    mesh.from_pydata(corners, edges, [])
    shape = bpy.data.objects.new(_NAME, mesh)
    shape[LAYER_PROPERTY] = True
    return shape


def _constrain(source: Object, plan: _Plan, handle: PoseBone, pole: PoseBone, tip: PoseBone) -> str:
    """Tie the leg to its controls, and return the path of its switch."""
    handle[_SWITCH] = 0.0
    handle.id_properties_ui(_SWITCH).update(
        min=0.0, max=1.0, default=0.0, description="How much the leg follows this control rather than its own keys"
    )
    path = f'{handle.path_from_id()}["{_SWITCH}"]'
    tip.lock_ik_x = tip.lock_ik_y = tip.lock_ik_z = True
    tip.lock_location = tip.lock_rotation = pole.lock_rotation = (True,) * 3
    tip.bone.hide_select = True
    ik = _switched(source, tip, "IK", handle, path)
    ik.chain_count, ik.use_stretch = len(plan.chain) + 1, False
    ik.pole_target, ik.pole_subtarget, ik.pole_angle = source, pole.name, plan.pole_angle
    if plan.foot:
        foot = source.pose.bones[plan.foot]
        _switched(source, foot, "COPY_ROTATION", handle, path)
        if tip.parent not in foot.parent_recursive:
            _switched(source, foot, "COPY_LOCATION", handle, path)
    return path


def _switched(source: Object, bone: PoseBone, kind: str, target: PoseBone, switch: str) -> Constraint:
    constraint = bone.constraints.new(kind)
    constraint.name, constraint.target, constraint.subtarget, constraint.influence = _NAME, source, target.name, 0
    drive(constraint, "influence", source, switch)
    return constraint


@contextmanager
def _edit_mode(source: Object) -> Iterator[None]:
    """Edit Mode on a temporary object, so that it does not matter whether the real one is shown."""
    with object_mode(), changed(source.data, "use_mirror_x", False), edited(source.data):
        yield
    _evaluate(source)


def _evaluate(source: Object) -> None:
    """Bring the pose's bones into line with the armature's."""
    source.update_tag()
    with side_scene([source]) as scene:
        evaluate(scene)


def _is_newer(source: Object) -> bool:
    """Whether a later version wrote the record. A damaged one does not block removal: the bones are marked too."""
    try:
        migrated(LAYER_PROPERTY, json.loads(source[LAYER_PROPERTY]))
    except UNREADABLE as error:
        return isinstance(error, NewerError)
    return False
