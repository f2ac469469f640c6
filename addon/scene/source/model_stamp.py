"""A fingerprint of the animator's model, which tells whether the game rig must be built again.

Selection, the mode, the pose and whatever is keyed or driven are left out, since no build depends on them.
"""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ..bulk import column
from ..clips.shape_curves import curve_names
from ..game_rig import GameRig, digest
from ..rig.additions import added_bones
from ..rig.parts import source_parts
from .attachments import animated, carried_empties
from .mappings import stored_mapping
from .mesh_stamp import part_stamp, placement
from .rig_controls import controls_of

_SCALE_DIGITS = 5
_AXIS_DECIMALS = 2


def model_stamp(source: Object, rig: GameRig | None) -> str:
    """Changes when `rig`, the game rig of `source`, must be built again. Take it after a build, not before.

    Edits still in Edit mode count, and so do bones and empties that were added to the game rig.
    """
    for obj in (source, rig.object if rig else source):
        if obj.mode == "EDIT":
            obj.update_from_editmode()
    mapping, parts = stored_mapping(source), sorted(source_parts(source, rig), key=lambda part: part.name)
    objects = [part.object for part in parts]
    meshes = [(p.name, part_stamp(p.object, source), _material_names(p.object)) for p in parts if p.ships]
    curves = [name for name, (obj, _) in curve_names(objects).items() if parts[objects.index(obj)].ships]
    size = bpy.context.scene.unit_settings.scale_length, _scale(source)
    sockets = _socket_evidence(source, rig, objects), rig and _additions(rig)
    return digest(repr([_bones(source), mapping and mapping.to_json(), size, meshes, curves, sockets]))


def _socket_evidence(source: Object, rig: GameRig | None, meshes: list[Object]) -> list[Any]:
    """What tells a socket from a control. It does not matter for a bone of the animal itself."""
    controls, used = controls_of(source, meshes)
    animal = set(rig.anatomy.skeleton.names) - set(rig.record.sockets) if rig else set()
    empties = [(obj.name, obj in used, repr(placement(obj, source))) for obj in carried_empties(source)]
    return [sorted(controls - animal), sorted(empties)]


def _additions(rig: GameRig) -> list[Any]:
    names, obj = {bone.name for bone in added_bones(rig)}, rig.object
    empties = sorted((empty.name, repr(placement(empty, obj))) for empty in carried_empties(obj))
    return [[row for row in _bones(obj) if row[0] in names], empties]


def _bones(rig: Object) -> list[Any]:
    bones = rig.data.bones
    # A visit to Edit mode changes the last digits of the matrices, but not of the joints.
    joints = np.hstack([column(bones, "head_local", 3), column(bones, "tail_local", 3)])
    axes = column(bones, "matrix_local", 16)[:, :3].astype(float).round(_AXIS_DECIMALS) + 0.0
    rows = zip(bones, joints.tolist(), axes.tolist(), strict=True)
    return sorted((bone.name, bone.parent.name if bone.parent else "", bone.use_deform, *row) for bone, *row in rows)


def _scale(rig: Object) -> list[str]:
    scale, obj = np.ones(3), rig
    while obj is not None:
        if "scale" not in animated(obj):
            scale *= np.multiply(obj.scale, obj.delta_scale)
        if obj.parent:
            scale *= obj.matrix_parent_inverse.to_scale()
        obj = obj.parent
    return [f"{each:.{_SCALE_DIGITS}g}" for each in scale]


def _material_names(obj: Object) -> list[str | None]:
    return [slot.material and slot.material.name_full for slot in obj.material_slots]
