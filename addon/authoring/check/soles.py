"""Sole heights and foot sliding, measured on the skin in percent of the body length."""

from dataclasses import dataclass

import numpy as np

from ....runtime.anatomy import Anatomy
from ....runtime.arrays import Array, length
from ....runtime.clip import Clip
from ..timing.travel import travelled_path, with_root_motion

# Sliding stops counting at this height, or at half of it for a foot that barely lifts.
_BAND = 2.0
_BAND_OF_LIFT = 0.2
# The lowest share of a foot's frames, which is surely on the ground in any gait.
_LOWEST = 0.35
_SAME_HEIGHT = 0.01
_LEAST_DISTANCE = 20.0
# What a viewer sees depends on the rate, so faster clips are thinned to about this one.
VIEWING_RATE = 30


@dataclass(frozen=True, eq=False)
class SoleTracks:
    points: Array
    """`[frame, foot, vertex, 3]`."""

    @classmethod
    def of(cls, anatomy: Anatomy, poses: Array) -> "SoleTracks":
        return cls(anatomy.sole_points(anatomy.skeleton.to_model(poses)) * (100 / anatomy.body_length))

    @property
    def heights(self) -> Array:
        """`[frame, foot]` of the lowest skin."""
        return self.points[..., 2].min(-1)

    def strays(self, start: Array) -> Array:
        """`[frame, foot]` how far the stillest of each sole is from `start` `[foot, vertex, 3]`."""
        return length(self.points - start).min(-1)


def viewed_poses(clip: Clip) -> Array:
    frames = max(round(clip.duration * VIEWING_RATE), 1)
    return clip.sample(np.linspace(0, 1, frames + 1)) if frames < clip.frames else clip.poses


def slips(anatomy: Anatomy, clip: Clip) -> Array:
    """`[frame - 1, foot]` each foot's part of the clip's slip, which is their sum. Rolling over the toe is free."""
    is_in_place = travelled_path(anatomy, clip) is None
    on_belt = not clip.turn_rate and (clip.loop or is_in_place)
    if clip.turn_rate and is_in_place:
        clip = with_root_motion(anatomy, clip)
    points = SoleTracks.of(anatomy, viewed_poses(clip)).points
    steps, heights = np.diff(points[..., :2], axis=0), np.maximum(points[1:, ..., 2], points[:-1, ..., 2])
    if on_belt:
        belt = _belt(steps, heights)
        if is_in_place:
            meant = -np.array(clip.velocity) * clip.duration / len(steps) * 100 / anatomy.body_length
            # Feet that dwell at the end of each stroke make the ground seem to stand still.
            belt = meant if length(belt) < length(meant) / 2 else belt
        steps = steps - belt
    lowest = heights.min(-1)
    bearing = heights < lowest.clip(0)[..., None] + _BAND / 2
    slid = np.where(bearing, length(steps), np.inf).min(-1)
    bands = np.clip(_BAND_OF_LIFT * lowest.max(0), _BAND / 2, _BAND)
    weights = 2 - np.exp2(np.clip(lowest / bands, 0, 1))
    # By the feet, so that a turn on the spot covers a distance too.
    lap = steps.mean(2).sum(0) if clip.loop and on_belt else None
    distance = length(steps.mean(2)).sum(0).mean() if lap is None else length(lap).mean()
    return 100 * slid * weights / (lowest.shape[1] * max(float(distance), _LEAST_DISTANCE))


def _belt(steps: Array, heights: Array) -> Array:
    """The usual step of the lowest skin: the ground's own, under a clip that plays in place."""
    lowest = heights.min(-1)
    down = lowest <= np.minimum(np.quantile(lowest, _LOWEST, axis=0) + _SAME_HEIGHT, _BAND)
    bearing = np.take_along_axis(steps, heights.argmin(-1)[..., None, None], axis=2)[:, :, 0]
    return np.median(bearing[down], axis=0) if down.any() else np.zeros(2)
