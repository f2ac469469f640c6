"""The trunk of a behaviour: how the spine is turned, and how high each end is above where it would rest."""

from typing import NamedTuple

import numpy as np

from ....runtime import quat
from ....runtime.anatomy import Anatomy
from ....runtime.arrays import LEFT, UP, Array, length
from ....runtime.feet.trunk import end_points
from ....runtime.kinematics import Kinematics
from ..posing.body import aimed, along_spine, at_rest, euler, raised, trunk_ends, turns_from_rest
from ..posing.hull import BodyHull
from ..posing.resting import NEAR, swing
from .tracks import Tracks

# For one unit of breath: radians that the back arches, and hip heights that the chest and the hips rise.
_BREATH_ARCH, _BREATH_RISE = 0.05, np.array([0.012, 0.004])
# The share of the way between hips and shoulders whose skin each end rests on.
_END = 0.3
# In overlaps: how long after the head the chest rolls and turns.
_CHEST_LAG = 0.4
# In hip heights: the least that an end is above the ground, and more for upright hips, which rest on folded legs.
_THINNEST, _HAUNCHES = 0.08, 0.17
_PASSES = 3


class Facing(NamedTuple):
    """`[frame, end]` radians of the chest and of the hips, as `euler` takes them."""

    yaw: Array
    roll: Array


class Trunk:
    def __init__(self, hull: BodyHull) -> None:
        anatomy = self.anatomy = hull.anatomy
        self.rest = trunk_ends(anatomy, anatomy.skeleton.model_rest).astype(float)
        own = hull.on(*anatomy.spine, *(leg.girdle for leg in anatomy.legs))
        own |= hull.on(*anatomy.tops, *anatomy.tail[:1]) & (hull.along <= NEAR)
        along = (self.rest[1, 1] - hull.rest[:, 1]) / (self.rest[1, 1] - self.rest[0, 1])
        self._ends = hull.patch(own & (along > 1 - _END)), hull.patch(own & (along < _END))
        self._tops = Kinematics(anatomy.skeleton.parents, anatomy.tops)
        self._whole = hull.patch(own)
        self._along = along[own].clip(0, 1)

    def _ends_of(self, local: Array) -> Array:
        return end_points(self._tops(local)[..., 4:])

    def turned(self, tracks: Tracks) -> tuple[Array, Facing]:
        """Local poses with the spine turned, and not yet in its place."""
        anatomy = self.anatomy
        along = np.append(along_spine(anatomy), [1, 0] if len(anatomy.spine) > 1 else [0.5, 0.5])
        lag = 1 - (1 - _CHEST_LAG) * along
        roll = -tracks.angle("roll", lag) - tracks.angle("twist", lag) * (1 - along)
        yaw = tracks.angle("yaw")[:, None] + tracks.angle("bend", lag) * (along - 0.5)
        arch = np.outer(tracks.angle("arch") + _BREATH_ARCH * tracks["breath"], along - 0.5)
        turns = quat.multiply(euler(0.0, yaw, roll), euler(arch))[:, :-2]
        local = aimed(anatomy, at_rest(anatomy.skeleton, len(roll)), anatomy.spine, turns)
        return local, Facing(yaw[:, -2:], roll[:, -2:])

    def placed(self, local: Array, tracks: Tracks, lowered: Array | float = 0.0) -> Array:
        """With each end at its height, less `lowered` `[frame, end]` metres, and never in the ground."""
        anatomy, size = self.anatomy, self.anatomy.hip_height
        shares = np.column_stack([tracks["chest"], tracks["hips"]])
        for _ in range(_PASSES):
            model = anatomy.skeleton.to_model(local)
            ends, floor = trunk_ends(anatomy, model), self.floor(model)
            wanted = np.maximum(floor + (self.rest[:, 2] - floor) * shares - lowered, floor)
            local = raised(anatomy, local, ends, wanted - ends[..., 2])
        local = self.lifted(local, self.sunk(anatomy.skeleton.to_model(local)))
        local = self.lifted(local, np.outer(tracks["breath"], _BREATH_RISE * size))

        ends, pitch = self._ends_of(local), tracks.angle("pitch")
        sideways = quat.rotate(euler(0.0, tracks.angle("yaw")), LEFT)
        pivot = np.where(pitch[:, None] > 0, ends[:, 1], ends[:, 0])
        swing(local, np.array([anatomy.body]), pivot, quat.about(sideways, -pitch))

        off = self.rest - self._ends_of(local)
        anchor = (1 + tracks["anchor"][:, None]) / 2
        shift = size * np.column_stack([tracks["left"], -tracks["forward"]])
        local[:, anatomy.body, 4:6] += (off[:, 0] * anchor + off[:, 1] * (1 - anchor))[:, :2] + shift
        return local

    def floor(self, model: Array) -> Array:
        """`[frame, end]` the height at which each end, turned as it is, would rest on the ground."""
        above = trunk_ends(self.anatomy, model)[..., 2] - np.column_stack([end.lowest(model) for end in self._ends])
        up = quat.rotate(turns_from_rest(self.anatomy.skeleton, model, self.anatomy.spine[0]), UP)
        least = self.anatomy.hip_height * (_THINNEST + np.outer(up[:, 2].clip(0), [0, _HAUNCHES]))
        return np.maximum(above, least)

    def lifted(self, local: Array, rise: Array) -> Array:
        """With the ends raised by `rise` `[frame, end]` metres."""
        return raised(self.anatomy, local, self._ends_of(local), rise)

    def sunk(self, model: Array) -> Array:
        """`[frame, end]` the rise that takes all of the trunk's skin out of the ground."""
        depths = -self._whole.points(model)[..., 2]
        shares = np.column_stack([self._along, 1 - self._along])
        return (depths[..., None] * shares / length(shares)[:, None] ** 2).max(1, initial=0)


def chest_pitch(anatomy: Anatomy, model: Array) -> Array:
    """`[frame]` radians by which the line from hips to shoulders points higher than at rest."""
    chest, hips = trunk_ends(anatomy, np.concatenate([anatomy.skeleton.model_rest[None], model])).swapaxes(0, 1)
    slopes = np.arctan2((chest - hips)[:, 2], length((chest - hips)[:, :2]))
    return slopes[1:] - slopes[0]
