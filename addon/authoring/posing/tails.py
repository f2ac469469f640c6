"""Tails that were built from the tip, as Rigify's wolf and cat have them.

Each such bone has its joint at its far end, and the game skeleton keeps the animator's joints. Turned about them, the
tail would come apart into slats. So a pose also moves each joint as if the bone had turned about its other end.
"""

from functools import lru_cache

import numpy as np

from ....runtime import quat, rigid
from ....runtime.anatomy import Anatomy
from ....runtime.arrays import Array, dot, normalize
from ..rig.drawing import points_along_limbs

_ALONG_BONE = np.array([0.0, 1.0, 0.0])
_POINTS_AT = 0.999  # a cosine


@lru_cache(maxsize=16)
def bases_of_tail(anatomy: Anatomy) -> Array | None:
    """`[tail bone, 3]` in model space at rest, where each bone leaves the one before. None for an ordinary tail."""
    skeleton, tail = anatomy.skeleton, list(anatomy.tail)
    joints = skeleton.model_rest[tail, 4:]
    aims = quat.rotate(skeleton.model_rest[tail, :4], _ALONG_BONE)
    inward = skeleton.model_rest[skeleton.parents[tail], 4:] - joints
    if len(tail) < 2 or (dot(aims, normalize(inward))[1:] < _POINTS_AT).any() or not points_along_limbs(anatomy):
        return None
    reach = dot(aims, inward)
    return joints + aims * reach[:, None] if reach[0] > 0 else None


def hinged_at_base(anatomy: Anatomy, local: Array) -> Array:
    """Local poses `[frame, bone, 7]`, changed in place so that each bone of such a tail stays on its base."""
    if (bases := bases_of_tail(anatomy)) is not None:
        skeleton, tail = anatomy.skeleton, list(anatomy.tail)
        own = rigid.apply(rigid.inverse(skeleton.model_rest[tail]), bases)
        local[:, tail, 4:] = rigid.apply(skeleton.rest[tail], own) - quat.rotate(local[:, tail, :4], own)
    return local
