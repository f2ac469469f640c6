"""Whether locking a clip's feet has made it better: by its trunk and head as well as its feet."""

import numpy as np

from ....runtime.anatomy import Anatomy
from ....runtime.arrays import TINY, Array, length
from ....runtime.clip import Clip
from ..analysis.contacts import ON_THE_GROUND
from ..analysis.tracks import bearing_steps, carried
from ..posing.body import trunk_ends
from ..timing.travel import own_path

MOST_SLIP = 0.03
"""The `slip_of` a good repaired gait."""

# In hip heights: the most that a repair may move the shoulders, the hips and the head up or down.
_MOST_MOVED = np.array([0.15, 0.15, 0.22])
_PARTS = ("shoulders", "hips", "head")


def slip_of(anatomy: Anatomy, clip: Clip) -> float:
    """How far the soles slide while they are on the ground, as a share of the way that they have to go."""
    poses = clip.poses.astype(np.float64)
    path = own_path(clip, clip.phases)
    soles = anatomy.sole_points(anatomy.skeleton.to_model(poses))
    is_keyed = np.ptp(poses[:, 0], axis=0).any()
    soles = soles if is_keyed else carried(path, soles)
    heights = soles[..., 2].min(-1) / (ON_THE_GROUND * anatomy.body_length)
    weights = 2 - 2 ** np.maximum(heights[1:], heights[:-1]).clip(0, 1)
    steps = length(bearing_steps(soles, anatomy.body_length))
    return float((steps * weights).sum() / max(steps.sum(), TINY))


def body_change(anatomy: Anatomy, before: Clip, after: Clip) -> tuple[float, str]:
    """How far the worst of the trunk's ends and the head has moved, where 1 is too far; and that in words."""
    was, now = (anatomy.skeleton.to_model(clip.poses.astype(np.float64)) for clip in (before, after))
    heights, lowered = _heights(anatomy, was), _heights(anatomy, was) - _heights(anatomy, now)
    # A clip that hovers as a whole may come down by that much.
    hover = max(float(anatomy.sole_points(was)[..., 2].min((0, 2)).min()), 0.0)
    moved = np.maximum(lowered - hover, -lowered)
    # A part that is near the ground already has less room.
    room = np.minimum(_MOST_MOVED * anatomy.hip_height, np.maximum(heights / 2, _MOST_MOVED * anatomy.hip_height / 3))
    frame, part = np.unravel_index((moved / room).argmax(), moved.shape)
    words = f"move its {_PARTS[part]} by {moved[frame, part] / anatomy.hip_height:.0%} of its hip height"
    return float((moved / room).max()), words


def _heights(anatomy: Anatomy, model: Array) -> Array:
    """`[frame, 3]` of the `_PARTS`."""
    ends = trunk_ends(anatomy, model)[..., 2]
    return np.column_stack([ends, ends[:, 0] if anatomy.head is None else model[:, anatomy.head, 6]])
