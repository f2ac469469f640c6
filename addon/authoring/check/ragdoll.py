"""Poses that a ragdoll's joint limits would fight."""

import numpy as np

from ....runtime import rigid
from ....runtime.clip import Clip
from ....runtime.physics.ragdoll import Ragdoll
from .findings import Finding, Limits


def ragdoll_findings(ragdoll: Ragdoll, clip: Clip, limits: Limits) -> list[Finding]:
    excess = np.degrees(ragdoll.beyond_limits(ragdoll.joints(rigid.IDENTITY, clip.poses)))
    frame, part = np.unravel_index(excess.argmax(), excess.shape)
    if excess.max() <= limits.ragdoll:
        return []
    bone, phase = ragdoll.setup.parts[part].bone, float(clip.phases[frame])
    return [Finding("ragdoll", clip.name, phase, bone, None, float(excess.max()), limits.ragdoll)]
