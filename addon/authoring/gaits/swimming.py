"""Paddling: each foot goes round a loop, stretched as it pushes back and folded as it comes forward."""

import numpy as np

from ....runtime import quat, rigid
from ....runtime.arrays import Array
from ..posing.body import euler, raised, trunk_ends
from ..posing.feet import footing_of
from .joints import fold_wrists_and_hocks
from .plan import Plan

# For the forelegs and the hind. Radians: how far back the middle of the stroke points, and the swing to either side.
_MIDDLE, _SWING = np.radians(np.repeat([-8, 24], 2)), np.radians(np.repeat([36, 28], 2))
# Shares of the leg's length in the middle of the push, and in the middle of the recovery.
_PUSHING, _RECOVERING = 0.93, np.repeat([0.56, 0.64], 2)
_OFF_THE_BOTTOM = 0.1  # hip heights
_TRAILING_FOOT = np.radians(35)
# In hip heights: the chest floats, and the hips hang.
_FLOATING = np.array([0.14, -0.03])


def paddle(plan: Plan, local: Array) -> Array:
    """Local poses with the legs paddling. A sprawler lays them back along its body, and sculls with its tail."""
    anatomy, skeleton, solver = plan.anatomy, plan.anatomy.skeleton, footing_of(plan.anatomy).solver
    rise = _FLOATING * (not anatomy.is_sprawled) * plan.height
    local = raised(anatomy, local, trunk_ends(anatomy, skeleton.to_model(local)), np.tile(rise, (len(local), 1)))
    rest, turn = skeleton.model_rest, 2 * np.pi * plan.timing.since_landing
    span, recovery = solver.span(rest[solver.chain]), (1 - np.sin(turn)) / 2
    if anatomy.is_sprawled:
        aside = np.radians(62 + 8 * np.sin(turn)) * [1, -1, 1, -1]
        turns, legs = euler(0.0, aside), (rest[anatomy.feet, 4:] - rest[anatomy.tops, 4:]) * (1.15, 1.15, 0.5)
        ankles, feet = quat.rotate(turns, legs), euler(_TRAILING_FOOT, 2 * aside)
    else:
        local, back = fold_wrists_and_hocks(plan, local), _MIDDLE - _SWING * np.cos(turn)
        reach = span * (_PUSHING + (_RECOVERING - _PUSHING) * recovery)
        ankles = np.dstack([0 * back, np.sin(back), -np.cos(back)]) * reach[..., None]
        feet = euler(back + _TRAILING_FOOT * (1 + recovery))
    tops = skeleton.to_model(local)[:, anatomy.tops, 4:]
    local = solver.solve(local, rigid.make(quat.multiply(feet, rest[anatomy.feet, :4]), tops + ankles))
    lowest = anatomy.sole_points(skeleton.to_model(local))[..., 2].min()
    local[:, anatomy.body, 6] += max(_OFF_THE_BOTTOM * plan.height - lowest, 0)
    return anatomy.with_targets(local)
