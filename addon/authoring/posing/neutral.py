"""The neutral pose, which every generated clip starts from: relaxed from the bind pose, or taken from another pose."""

from dataclasses import replace

import numpy as np

from ....runtime import quat, rigid
from ....runtime.anatomy import Anatomy
from ....runtime.arrays import FORWARD, LEFT, Array, cross, length, normalize
from ....runtime.clip import Clip
from ..gaits.species import Species
from ..variants.mirror import mirrored
from .body import aimed, at_rest, chain_directions, euler, neck_and_head, pitch_bone, turns_from_rest
from .clearance import tail_clear, tail_thickness
from .feet import Prints, footing_of

# In hip heights: the room under a hanging tail.
_TAIL_ROOM = 0.08
# In the same unit: a tail shorter than the first stays as it is. One that tapers from a radius over the second, as a
# dinosaur's does, holds itself up.
_STUB, _MUSCULAR, _MUSCULAR_DROOP = 0.2, 0.17, np.radians(14)
# A tail was laid out for skinning if it is this straight, and within this angle of level.
_STRAIGHT, _STICKS_OUT = 0.9, np.radians(24)
# How far out a left wing's bones point when it is folded, how far back, and how far up: arm, forearm and hand.
_FOLDED = normalize(np.array([[0.3, 0.95, 0.1], [0.15, -0.85, 0.45], [0.1, 0.95, -0.25]]))
_LEFT_ALONE = np.radians(14)
_ALONG = np.array([0.0, 1.0, 0.0])
_SWEPT_BACK = normalize(np.array([0.2, 1.0, 0.12]))
# A wing's first bone is a shoulder, which stays, if it is under this share of the whole.
_SHOULDER = 0.12


def relaxed_pose(anatomy: Anatomy, species: Species) -> Array:
    """`[bone, 7]` the bind pose with the tail and the head as the species carries them, jaw shut and wings folded."""
    local = _carried_head(anatomy, _hanging_tail(anatomy, at_rest(anatomy.skeleton, 1), species), species)
    if anatomy.jaw is not None:
        pitch_bone(anatomy.skeleton, local, anatomy.jaw, np.array([-anatomy.gape]))
    for wing in anatomy.wings:
        local = _folded(anatomy, local, wing)
    return local[0]


def idle_pose(anatomy: Anatomy, idle: Clip, species: Species) -> Array:
    """`[bone, 7]` all but the trunk and the legs as `idle` has them on average, and alike on both sides.

    What it leaves in the bind pose was not animated, and is relaxed.
    """
    skeleton, relaxed = anatomy.skeleton, relaxed_pose(anatomy, species)
    some = replace(idle, poses=idle.poses[:: 1 + idle.frames // 24].repeat(2, 0), curves={}, holds={})
    both = np.concatenate([some.poses, mirrored(anatomy, some).poses]).astype(np.float64)
    mean = rigid.make(normalize(quat.align(both[..., :4], both[0, :, :4]).mean(0)), both[..., 4:].mean(0))
    stays = np.any([skeleton.subtree(top) for top in anatomy.tops], axis=0)
    stays[[0, anatomy.body, *anatomy.spine, *anatomy.targets, *filter(None, (leg.girdle for leg in anatomy.legs))]] = (
        True
    )
    is_posed = (np.abs(both - skeleton.rest).max((0, 2)) > 0.02) & ~stays
    for chain in (anatomy.tail, neck_and_head(anatomy), *anatomy.wings):
        is_posed[list(chain)] = is_posed[list(chain)].any()
    mean[0] = rigid.IDENTITY
    if anatomy.tail:
        # A tail that only wags round its bind pose was left there.
        joints = np.array([skeleton.model_rest, skeleton.to_model(mean)])[:, list(anatomy.tail), 4:]
        then, now = joints[:, -1] - joints[:, 0]
        is_posed[list(anatomy.tail)] &= length(now - then) >= _LEFT_ALONE * length(then)
    local = np.where(is_posed[:, None], mean, relaxed)[None]
    # The head and the tail keep their angle to the ground, however the idle holds the trunk.
    if ends := [bone for bone in (*neck_and_head(anatomy), *anatomy.tail) if is_posed[bone]]:
        local = aimed(anatomy, local, ends, turns_from_rest(skeleton, skeleton.to_model(mean[None]), ends))
    return tail_clear(anatomy, local, _TAIL_ROOM * anatomy.hip_height)[0]


def standing_as(anatomy: Anatomy, pose: Array) -> Array:
    """`[bone, 7]` the local `pose` round the origin, with its feet flat on the ground where it has them."""
    skeleton, footing = anatomy.skeleton, footing_of(anatomy)
    local = pose[None].astype(np.float64)
    local[:, 0] = rigid.IDENTITY
    now = footing.prints(skeleton.to_model(local))
    shift = np.append((footing.rest.toe - now.toe).mean((0, 1)), -now.height.min())
    local[:, anatomy.body, 4:] += shift
    prints = Prints(now.toe + shift[:2], footing.rest.height, footing.rest.rotation)
    still = Clip("", local.repeat(2, 0), 1)
    return footing.plant(footing.within_reach(local.repeat(2, 0), prints, still, 1.0)[:1], prints)[0]


def _hanging_tail(anatomy: Anatomy, local: Array, species: Species) -> Array:
    if not anatomy.tail:
        return local
    directions = chain_directions(anatomy, anatomy.tail)
    droops, whole = np.arctan2(-directions[:, 2], directions[:, 1]), directions.mean(0)
    joints = anatomy.skeleton.model_rest[list(anatomy.tail), 4:] / anatomy.hip_height
    is_laid_out = length(whole) > _STRAIGHT and abs(np.arctan2(whole[2], whole[1])) < _STICKS_OUT
    if not is_laid_out or length(joints[-1] - joints[0]) < _STUB:
        return local
    wanted = np.interp(np.linspace(0, 2, len(droops)), [0, 1, 2], np.radians(species.tail_droop))
    root, *rest = tail_thickness(anatomy) / anatomy.hip_height
    if root > max(_MUSCULAR, *rest[1:], 0):
        wanted = np.minimum(wanted, _MUSCULAR_DROOP)
    hanging = aimed(anatomy, local, anatomy.tail, euler(droops - wanted)[None])
    return tail_clear(anatomy, hanging, _TAIL_ROOM * anatomy.hip_height)


def _carried_head(anatomy: Anatomy, local: Array, species: Species) -> Array:
    """A neck that slopes more or less than the species' ever does is brought into range. The head keeps its aim."""
    if anatomy.head is None or not anatomy.neck:
        return local
    joints = anatomy.skeleton.model_rest[:, 4:]
    _, back, up = joints[anatomy.head] - joints[anatomy.neck[0]]
    slope = np.arctan2(up, -back)
    lowering = slope - np.clip(slope, *np.radians(species.neck_slope))
    return aimed(
        anatomy, local, neck_and_head(anatomy), euler(np.append(np.full(len(anatomy.neck), lowering), 0))[None]
    )


def _folded(anatomy: Anatomy, local: Array, wing: tuple[int, ...]) -> Array:
    """The wing folded in a Z against the flank, with its fingers laid along its last bone."""
    skeleton, joints = anatomy.skeleton, anatomy.skeleton.model_rest[:, 4:]
    side = np.sign(joints[list(wing), 0].sum())
    lengths = length(np.diff(joints[list(wing)], axis=0))
    chain = wing[1:] if len(wing) > 2 and lengths[0] < _SHOULDER * lengths.sum() else wing
    aims = dict(zip(chain, _FOLDED[np.minimum(np.arange(len(chain)), 2)], strict=True))
    aims = aims if len(chain) > 2 else dict.fromkeys(chain, _SWEPT_BACK)
    bones, turns = np.flatnonzero(skeleton.subtree(chain[0])).tolist(), []
    for bone in bones:
        onward = [child for child in bones if skeleton.parents[child] == bone]
        onward = [child for child in onward if child in chain] or onward
        link, axis = joints[bone] - joints[skeleton.parents[bone]], quat.rotate(skeleton.model_rest[bone, :4], _ALONG)
        # A last bone points along its own axis, if that leads outwards.
        own = axis if side * axis[0] > 0.2 else link if len(wing) > 1 else side * LEFT
        now = normalize(joints[onward[0]] - joints[bone] if onward else own)
        wanted = aims.get(bone, aims[chain[-1]]) * (side, 1, 1)
        # The upper face of the wing comes to face outwards.
        turn = quat.between(now, wanted)
        face, outwards = quat.rotate(turn, side * cross(now, -FORWARD)), side * LEFT + (0, 0, 0.4)
        twist = np.arctan2(cross(face, outwards) @ wanted, face @ (outwards - wanted * (outwards @ wanted)))
        turns.append(quat.multiply(quat.about(wanted, twist), turn))
    return aimed(anatomy, local, bones, np.array(turns)[None])
