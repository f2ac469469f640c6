# SPDX-License-Identifier: MIT
"""First- and third-person cameras. They follow the root and the view angles, never a bone."""

import math
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import quat, springs
from ..anatomy import Anatomy
from ..arrays import LEFT, UP, Array
from ..errors import FootfallError
from ..motion.ground import Ground
from ..plane import direction

Person = Literal["first", "third"]

# In units of sqrt(hip height / g): the half-life with which the height follows the ground.
_HALF_LIFE = 0.6
# In body lengths: the third person's arm, and how far before the head joint the first person's eye is.
_ARM, _BEFORE_HEAD = 4.5, 0.45
# In hip heights: how far above the ground a camera keeps, and the most that its height trails the root's.
_CLEARANCE, _MOST_LAG = 0.5, 3.0
_STEEPEST_PITCH = math.radians(89)


class View(NamedTuple):
    position: Array
    """`[..., 3]` in world space."""
    rotation: Array
    """`[..., 4]` for a camera that looks along its -Z with Y up, as in Blender and glTF. It never rolls."""
    pivot: Array
    """`[..., 3]` the point that it turns about."""
    distance: float
    """Metres from the pivot back along the view; 0 in the first person."""


class Camera:
    """Follows the root exactly in world X and Y. Its height is on a spring, and it ignores the ground's slope."""

    def __init__(self, anatomy: Anatomy, person: Person = "third") -> None:
        if person not in ("first", "third"):
            raise FootfallError(f"There is no '{person}' person camera. Choose first or third.")
        head = anatomy.skeleton.model_rest[anatomy.spine[-1] if anatomy.head is None else anatomy.head, 4:]
        is_first, self._size = person == "first", anatomy.hip_height
        self.distance = 0.0 if is_first else _ARM * anatomy.body_length
        """Metres of arm. Change it to zoom."""
        self._ahead = (_BEFORE_HEAD * anatomy.body_length - float(head[1])) * is_first
        self._above = max(float(head[2]), self._size) if is_first else self._size
        self._half_life = _HALF_LIFE * math.sqrt(self._size / anatomy.gravity)
        self._spring: tuple[Array, Array] | None = None

    def cut(self) -> None:
        """Jump to the animal at the next `follow`, after a rewind or a teleport."""
        self._spring = None

    def follow(self, roots: Array, yaw: ArrayLike, pitch: ArrayLike, dt: float, ground: Ground | None = None) -> View:
        """The view from `roots` `[..., 7]`, `dt` seconds after the last. With a `ground`, it stays above that.

        `yaw` is in radians to the left of -Y, and `pitch` in radians above the level.
        """
        yaws = np.broadcast_to(np.asarray(yaw, np.float64), roots.shape[:-1])
        pitches = np.broadcast_to(np.clip(np.asarray(pitch, np.float64), -_STEEPEST_PITCH, _STEEPEST_PITCH), yaws.shape)
        pivot = roots[..., 4:] + direction(yaws, np.zeros_like(yaws)) * self._ahead + UP * self._above
        arm = direction(yaws, pitches) * -self.distance
        goal = pivot[..., 2]
        if ground is not None:
            tops = pivot + arm
            tops[..., 2] = np.maximum(tops[..., 2], goal + self.distance / 2)
            goal = np.fmax(goal, ground.probe(tops).heights + _CLEARANCE * self._size - arm[..., 2])
        height, rate = self._spring or (goal, np.zeros_like(goal))
        height, rate = springs.follow(height, rate, goal, self._half_life, dt)
        pivot[..., 2] = np.clip(height, goal - _MOST_LAG * self._size, goal + _MOST_LAG * self._size)
        self._spring = pivot[..., 2].copy(), rate
        rotation = quat.multiply(quat.about(UP, yaws + np.pi), quat.about(LEFT, pitches + np.pi / 2))
        return View(pivot + arm, rotation, pivot, self.distance)
