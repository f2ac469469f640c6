"""A foreleg held up in the air, as in a rear or a jump."""

import numpy as np

from ....runtime.anatomy import Leg
from ....runtime.arrays import Array
from ....runtime.skeleton import Skeleton
from ..posing.body import pitch_bone, shank_of

# The share of the forearm's rise that the shoulder takes.
_AT_SHOULDER = 0.3
_WRIST_FOLD, _PAW_CURL = np.radians(90), np.radians(30)


def fold_foreleg(skeleton: Skeleton, local: Array, leg: Leg, forward: Array, fold: Array) -> None:
    """Raise the forearm by `forward` radians from the chest, and let what is below it hang by the share `fold`."""
    shank = shank_of(leg, fore=True)
    arm = leg.segments if shank is None else leg.segments[: leg.segments.index(shank)]
    pitch_bone(skeleton, local, arm[max(len(arm) - 2, 0)], -_AT_SHOULDER * forward)
    pitch_bone(skeleton, local, arm[-1], (_AT_SHOULDER - 1) * forward)
    pitch_bone(skeleton, local, leg.foot if shank is None else shank, _WRIST_FOLD * fold)
    pitch_bone(skeleton, local, leg.foot, _PAW_CURL * fold)
