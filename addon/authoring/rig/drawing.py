"""Where each bone of a game skeleton appears to end. A skeleton has joints only; this is for the eye."""

from itertools import pairwise

import numpy as np

from ....runtime import quat
from ....runtime.anatomy import Anatomy
from ....runtime.arrays import Array, dot, length, normalize

# As shares of the hip height:
_SHORTEST = 0.04
_LONGEST_END = 0.15
_ROOT_LENGTH = 0.4
_TARGET_LENGTH = 0.12
# An end bone is drawn this much shorter than the one before it.
_TAPER = 0.7
# A bone points at a joint if it does within this cosine.
_POINTS_AT = 0.9


def points_along_limbs(anatomy: Anatomy) -> bool:
    """Whether the bones' Y axes run along the legs, as Blender draws them. Rigs from other tools often use X."""
    segments = [bone for leg in anatomy.legs for bone in leg.segments]
    return bool(np.median(normalize(bone_reaches(anatomy)[segments])[:, 1]) > _POINTS_AT)


def bone_reaches(anatomy: Anatomy) -> Array:
    """`[bone, 3]` in each bone's own space: to the next joint, or onward for a bone that ends a chain."""
    skeleton, hip = anatomy.skeleton, anatomy.hip_height
    joints = skeleton.model_rest[:, 4:]
    following = {int(parent): bone for bone, parent in reversed(list(enumerate(skeleton.parents)))}
    head = () if anatomy.head is None else (anatomy.head,)
    legs = [(*([leg.girdle] if leg.girdle else []), *leg.segments, leg.foot, *leg.toes) for leg in anatomy.legs]
    for chain in (*legs, (*anatomy.spine, *anatomy.neck, *head), anatomy.tail, *anatomy.danglers):
        following |= dict(pairwise(chain))
    for bone in head:
        following.pop(bone, None)
    reaches = np.zeros_like(joints)
    for bone, parent in enumerate(skeleton.parents):
        onward = joints[bone] - joints[parent]
        end = normalize(onward) * min(_TAPER * length(onward), _LONGEST_END * hip)
        reaches[bone] = joints[following[bone]] - joints[bone] if bone in following else end
    for chain, sole in zip(legs, anatomy.soles.points, strict=True):
        reaches[chain[-1]] = (sole[:, 0].mean(), sole[:, 1].min(), 0) - joints[chain[-1]]
    return quat.rotate(quat.inverse(skeleton.model_rest[:, :4]), reaches)


def bone_lengths(anatomy: Anatomy) -> Array:
    """`[bone]` along each bone's Y axis, up to the joint that it points at. One that points at none is short."""
    skeleton, hip = anatomy.skeleton, anatomy.hip_height
    joints = skeleton.model_rest[:, 4:]
    along = quat.rotate(skeleton.model_rest[:, :4], np.array([0.0, 1, 0]))
    sizes = np.zeros(len(skeleton))
    if points_along_limbs(anatomy):
        reaches = bone_reaches(anatomy)
        sizes = np.where(normalize(reaches)[:, 1] > _POINTS_AT, reaches[:, 1], length(reaches) / 2)
        # A spine that runs backwards points at its other neighbours.
        for bone in np.flatnonzero(normalize(reaches)[:, 1] <= _POINTS_AT):
            offsets = joints[skeleton.parents == bone] - joints[bone]
            ahead = dot(offsets, along[bone])[dot(normalize(offsets), along[bone]) > _POINTS_AT]
            sizes[bone] = ahead.min() if len(ahead) else sizes[bone]
    sizes[0], sizes[anatomy.targets] = _ROOT_LENGTH * hip, _TARGET_LENGTH * hip
    return np.maximum(sizes, _SHORTEST * hip)
