"""Nudging folded legs towards their targets.

The leg solver bends one hinge and swings the whole leg, which is unstable once the ankle is near the hip. Here every
segment turns as little as it can, by damped least squares, so a leg keeps the shape that it was given.
"""

import numpy as np

from ....runtime import quat
from ....runtime.arrays import TINY, Array, length, normalize
from .feet import Footing

# As a share of the leg's length.
_DAMPING = 0.1
_STEPS = 8


def nudged(footing: Footing, model: Array, ankles: Array, floors: Array, weight: Array) -> Array:
    """Model poses with each ankle the share `weight` `[frame, foot]` of the way to `ankles`, if that is easy.

    `floors` `[frame, foot, segment]` are the heights below which the far end of each segment is not pushed.
    """
    anatomy, chain = footing.anatomy, footing.solver.chain
    joints = model[:, chain]
    given = links = np.diff(joints[..., 4:], axis=2)
    lengths = length(links)[..., None]
    wanted = links.sum(2) + (ankles - joints[:, :, -1, 4:]) * weight[..., None]
    whole = (lengths**2).sum(2) + (_DAMPING * lengths.sum(2)) ** 2 + TINY
    longest = 2 * _DAMPING * lengths.sum(2)
    least = np.minimum(floors, joints[:, :, 1:, 6]) - joints[:, :, :1, 6]
    for _ in range(_STEPS):
        error = wanted - links.sum(2)
        error *= np.minimum(longest / (length(error)[..., None] + TINY), 1)
        pull = np.linalg.solve(whole[..., None] * np.eye(3) - links.swapaxes(2, 3) @ links, error[..., None])
        links = normalize(links + lengths**2 * pull.swapaxes(2, 3) - links * (links @ pull)) * lengths
        for link in range(links.shape[2] - 1):
            links[:, :, link, 2] += (least[:, :, link] - links[:, :, : link + 1, 2].sum(2)).clip(0)
            links[:, :, link] = normalize(links[:, :, link]) * lengths[:, :, link]
    rotations = joints[..., :4].copy()
    rotations[:, :, :-1] = quat.multiply(quat.between(given, links), rotations[:, :, :-1])
    local = footing.solver.with_joints(
        anatomy.skeleton.to_local(model), model, footing.solver.rotated(joints, rotations)
    )
    return anatomy.skeleton.to_model(local)
