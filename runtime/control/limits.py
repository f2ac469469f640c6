# SPDX-License-Identifier: MIT
"""What an animal's steering can do, in metres and seconds, for controllers that plan ahead."""

from dataclasses import dataclass

import numpy as np

from ..arrays import TINY, Array
from ..graph.program import Program

# A plan uses this share of the grip and the brakes, and leaves the rest for corrections.
_SPARE = 0.75
# An animal aims this many turn radii ahead. Above 1, it cannot orbit the point that it aims at.
_NEAREST_AIM = 1.05
# In units of sqrt(hip height / g): how far ahead in time it aims at speed.
_AIM_TIME = 2.6


@dataclass(frozen=True)
class Limits:
    radius: float
    """Metres: the tightest turn."""
    cornering: float
    """Metres a second squared, like the next."""
    braking: float
    aim_time: float
    body_length: float

    @classmethod
    def of(cls, program: Program) -> "Limits":
        steering, anatomy = program.graph.steering, program.anatomy
        return cls(
            steering.turn_radius * anatomy.body_length,
            steering.cornering * anatomy.gravity,
            _SPARE * steering.braking * anatomy.gravity,
            _AIM_TIME * anatomy.beat,
            anatomy.body_length,
        )

    def aim(self, speed: Array) -> Array:
        """Metres ahead to steer for."""
        return np.maximum(_NEAREST_AIM * self.radius, speed * self.aim_time)

    def bend_speed(self, curvature: Array) -> Array:
        """The most speed for a bend of `curvature`, in radians a metre."""
        return np.sqrt(_SPARE * self.cornering / np.clip(np.abs(curvature), TINY, 1 / self.radius))

    def stop_speed(self, distance: Array) -> Array:
        """The most speed from which it stops within `distance`."""
        return np.sqrt(2 * self.braking * np.maximum(distance, 0))

    def turn(self, curvature: Array, speed: Array) -> Array:
        """The `turn` of `Herd.move` that gives `curvature`."""
        return (curvature * np.maximum(self.radius, speed * speed / self.cornering)).clip(-1, 1)
