"""Posing the trunk and its chains in model space, whichever way the skeleton's hierarchy runs.

Poses are `[frame, bone, 7]`. A *turn* is a model-space rotation. About `LEFT`, a positive angle drops the nose and
swings a leg back; about `UP`, it turns left; about `FORWARD`, it raises the left side.
"""

from collections.abc import Sequence

import numpy as np

from ....runtime import quat, rigid
from ....runtime.anatomy import Anatomy, Leg
from ....runtime.arrays import FORWARD, LEFT, UP, Array, cross, normalize
from ....runtime.feet.trunk import end_points, trunk_move
from ....runtime.graph.spine import along_spine as along_spine
from ....runtime.graph.spine import neck_and_head as neck_and_head
from ....runtime.skeleton import Skeleton
from .tails import bases_of_tail, hinged_at_base

_LONGEST_EAR = 3  # bones


def at_rest(skeleton: Skeleton, frames: int) -> Array:
    return np.tile(skeleton.rest.astype(np.float64), (frames, 1, 1))


def euler(pitch: Array | float, yaw: Array | float = 0.0, roll: Array | float = 0.0) -> Array:
    """The turn that rolls, then pitches, then yaws, in radians."""
    turn = quat.about(LEFT, pitch)
    if np.ndim(roll) or roll:
        turn = quat.multiply(turn, quat.about(FORWARD, roll))
    return quat.multiply(quat.about(UP, yaw), turn) if np.ndim(yaw) or yaw else turn


def turns_from_rest(skeleton: Skeleton, model: Array, bones: Array | Sequence[int] | int) -> Array:
    """How far `bones` of the model poses are turned from their rest."""
    return quat.multiply(model[:, bones, :4], quat.inverse(skeleton.model_rest[bones, :4]))


def aimed(anatomy: Anatomy, local: Array, bones: Sequence[int], turns: Array) -> Array:
    """Local poses with `bones` at `turns` `[frame, len(bones), 4]` from their rest. The others ride along."""
    skeleton, bones = anatomy.skeleton, list(bones)
    rotation = local[..., :4].copy()
    rotation[:, bones] = quat.multiply(turns, skeleton.model_rest[bones, :4])
    # Only what lies between the root and `bones` matters, and parents come first.
    riders: set[int] = set()
    above = set(skeleton.parents[bones].tolist()) - {0, *bones}
    while above:
        riders |= above
        above = set(skeleton.parents[list(above)].tolist()) - {0, *bones}
    for bone in sorted(riders):
        rotation[:, bone] = quat.multiply(rotation[:, skeleton.parents[bone]], rotation[:, bone])
    local, parents = local.copy(), rotation[:, skeleton.parents[bones]]
    # Without normalising, rounding would double with each call, and a long chain is aimed once for each bone.
    local[:, bones, :4] = normalize(quat.multiply(quat.inverse(parents), rotation[:, bones]))
    return hinged_at_base(anatomy, local) if anatomy.tail and anatomy.tail[0] in bones else local


def along_chain(chain: Sequence[int]) -> Array:
    """How far along a chain each of its bones ends, up to 1 for the last."""
    return np.arange(1, len(chain) + 1) / len(chain)


def is_trunk(dangler: Sequence[int]) -> bool:
    """Whether a chain on the head is long enough to be an elephant's trunk, and no ear."""
    return len(dangler) > _LONGEST_EAR


def trunk_ends(anatomy: Anatomy, model: Array) -> Array:
    """`[..., 2, 3]` the points midway between the shoulder joints and between the hip joints."""
    return end_points(model[..., anatomy.tops, 4:])


def raised(anatomy: Anatomy, local: Array, ends: Array, rise: Array) -> Array:
    """Local poses with the body moved as one piece so that its `trunk_ends` rise by `rise` `[frame, 2]`."""
    local = local.copy()
    local[:, anatomy.body] = rigid.compose(trunk_move(ends, rise), local[:, anatomy.body])
    return local


def chain_directions(anatomy: Anatomy, chain: Sequence[int]) -> Array:
    """`[len(chain), 3]` the way each bone points at rest. The last is taken to carry on from the one before."""
    skeleton = anatomy.skeleton
    if tuple(chain) == anatomy.tail and (bases := bases_of_tail(anatomy)) is not None:
        return normalize(skeleton.model_rest[list(chain), 4:] - bases)
    joints = skeleton.model_rest[[skeleton.parents[chain[0]], *chain], 4:]
    links = normalize(np.diff(joints, axis=0))
    return np.concatenate([links[1:], links[-1:]])


def swung(directions: Array, push: Array) -> Array:
    """Turns that lean bones pointing along `directions` towards `push` `[..., 3]`, whose length is radians."""
    return quat.from_vector(cross(directions, push))


def shank_of(leg: Leg, fore: bool) -> int | None:
    """The segment below the wrist or the hock. None where the foot itself is that."""
    above = 2 if leg.knee_forward != fore else 3 if fore else 1
    return leg.segments[above] if above < len(leg.segments) else None


def pitch_bone(skeleton: Skeleton, local: Array, bone: int, angle: Array) -> None:
    """Turn `bone` in place about its own copy of the animal's sideways axis."""
    axis = quat.rotate(quat.inverse(skeleton.model_rest[bone, :4]), LEFT)
    local[:, bone, :4] = quat.multiply(local[:, bone, :4], quat.about(axis, angle))


def shift_leg(skeleton: Skeleton, local: Array, model: Array, leg: Leg, move: Array) -> None:
    """Move a whole leg in place, with its girdle if it has one, by `move` `[frame, 3]` in the space of `model`."""
    bone = leg.segments[0] if leg.girdle is None else leg.girdle
    local[:, bone, 4:] += quat.rotate(quat.inverse(model[:, skeleton.parents[bone], :4]), move)


def along_axes_of(scale: Array, given: Array, wanted: Array, is_mirrored: bool = False) -> Array:
    """`scale` `[..., 3]` of a bone whose model rotation at rest is `given`, for one whose is `wanted`.

    Each axis takes the scale of the one that points most nearly its way, or its way in a mirror.
    """
    flip = np.array([-1 if is_mirrored else 1, 1, 1])[:, None]
    return scale[..., np.abs(quat.to_matrix(wanted).T @ (flip * quat.to_matrix(given))).argmax(1)]
