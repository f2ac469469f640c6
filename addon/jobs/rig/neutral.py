"""The neutral pose of a game rig: the animator's, or else from the rig's own idle, or else the relaxed bind pose."""

from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Action

from ....runtime import rigid
from ....runtime.arrays import Array
from ....runtime.errors import FootfallError
from ...authoring.graph.own_idle import own_idle
from ...authoring.posing.neutral import idle_pose, relaxed_pose, standing_as
from ...scene.clips.actions import clip_actions, clip_info, read_clip
from ...scene.clips.baseline import provenance_of
from ...scene.game_rig import GameRig
from ...scene.rig.species import species_of
from ...scene.storage.properties import Number, Property
from ...scene.transaction.backups import is_linked

_DIGITS = 5
# A pose that differs from the rest pose by less than this is the rest pose.
_SAME = 1e-3
_Transform = tuple[Number, Number, Number, Number, Number, Number, Number]


@dataclass(frozen=True)
class _Choice:
    bones: dict[str, _Transform] | None = None
    """Each posed bone relative to its rest, with its move in hip heights. None leaves the pose to Footfall."""


_CHOICE = Property("footfall_neutral", _Choice, "The neutral pose of '{}'", "Set it again, or reset it.")


def has_chosen_neutral(rig: GameRig) -> bool:
    return bool((choice := _CHOICE.read(rig.object)) and choice.bones is not None)


def choose_neutral(rig: GameRig, pose: Array | None) -> GameRig:
    """`pose` `[bone, 7]` is local; None leaves it to Footfall. Generated clips are left stale."""
    if is_linked(rig.object):
        raise FootfallError(f"The game rig '{rig.object.name}' is linked. Set its neutral pose in its own file.")
    skeleton, bones = rig.anatomy.skeleton, None
    if pose is not None:
        moves = rigid.relative(skeleton.rest, pose) / np.repeat([1, rig.anatomy.hip_height], [4, 3])
        bones = {name: tuple(move) for name, move in zip(skeleton.names, moves.round(_DIGITS).tolist(), strict=True)}
    _CHOICE.write(rig.object, _Choice(bones))
    return with_fitting_neutral(rig)


def with_fitting_neutral(rig: GameRig) -> GameRig:
    """The rig with its neutral pose up to date. One of the first release keeps its bind pose until asked."""
    choice, anatomy = _CHOICE.read(rig.object), replace(rig.anatomy, neutral=None)
    if is_linked(rig.object) or not (choice or rig.record.species):
        return rig
    skeleton = anatomy.skeleton
    if choice and choice.bones is not None:
        moves = np.array([choice.bones.get(name, rigid.IDENTITY) for name in skeleton.names], float)
        pose = standing_as(anatomy, rigid.compose(skeleton.rest, moves * np.repeat([1, anatomy.hip_height], [4, 3])))
    else:
        idle, species = own_idle(read_clip(rig, action) for action in _own_idles(rig)), species_of(rig)
        pose = idle_pose(anatomy, idle, species) if idle else relaxed_pose(anatomy, species)
    was = skeleton.rest if rig.anatomy.neutral is None else rig.anatomy.neutral
    if np.abs(pose - was).max() > _SAME:
        neutral = pose.round(_DIGITS).astype(np.float32) if np.abs(pose - skeleton.rest).max() > _SAME else None
        replace(rig.record, anatomy=replace(anatomy, neutral=neutral)).store(rig.object)
    return GameRig(rig.object)


def idle_stamps(rig: GameRig) -> list[object]:
    """Changes when one of the animator's idles is baked again, added or removed."""
    return [(clip_info(action), provenance_of(action)) for action in _own_idles(rig)]


def _own_idles(rig: GameRig) -> list[Action]:
    return [a for a in clip_actions(rig) if clip_info(a).origin == "original" and clip_info(a).kind == "idle"]
