"""The procedural motion state: the animal speeds up, brakes and steers like a car."""

import math
from dataclasses import asdict, dataclass

import numpy as np

from ..anatomy import Anatomy
from ..arrays import GRAVITY, TINY, Array
from ..errors import FootfallError
from ..state import Arrays
from .body import upright
from .ground import Ground

# In units of sqrt(hip height / g): how long the turn rate takes to follow the steering.
_STEERING_LAG = 0.5
# A wanted heading is approached over this many lags, the fewest that do not overshoot.
_HEADING_LAGS = 4


@dataclass(frozen=True)
class Steering:
    """Limits that suit an animal of any size."""

    acceleration: float = 0.25
    """In units of gravity, like the next two."""
    braking: float = 0.3
    cornering: float = 0.6
    """The most sideways acceleration, which widens fast turns."""
    turn_radius: float = 2.0
    """The tightest turn, in body lengths."""

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if not 0 < value < math.inf:
                raise FootfallError(f"The steering's '{name}' is {value}. Make it a number above zero.")


class Steered:
    """Moves roots over the ground towards the wanted speed and heading. Turning needs forward speed."""

    def __init__(self, steering: Steering, anatomy: Anatomy) -> None:
        self._acceleration = steering.acceleration * GRAVITY
        self._braking = steering.braking * GRAVITY
        self._cornering = steering.cornering * GRAVITY
        self._radius = steering.turn_radius * anatomy.body_length
        self._lag = _STEERING_LAG * math.sqrt(anatomy.hip_height / GRAVITY)
        self._probe_from = np.array([0, 0, anatomy.hip_height])

    def stopping_distance(self, speed: Array) -> Array:
        return speed * speed / (2 * self._braking)

    def step(self, body: Arrays, ground: Ground, dt: float) -> None:
        speed = body["speed"]
        speed = np.minimum(
            np.maximum(body["wanted_speed"], speed - self._braking * dt), speed + self._acceleration * dt
        )
        turn_rate = self._turn_rate(body, speed, dt)
        midway = body["heading"] + turn_rate * (dt / 2)
        position = body["root"][:, 4:].copy()
        position[:, 0] += np.sin(midway) * speed * dt
        position[:, 1] -= np.cos(midway) * speed * dt
        body.update(speed=speed, turn_rate=turn_rate, heading=body["heading"] + turn_rate * dt)
        body["root"] = upright(self.on_ground(position, ground), body["heading"])

    def on_ground(self, position: Array, ground: Ground) -> Array:
        """Set the heights of `position` `[animal, 3]` in place. Over a hole an animal keeps its height."""
        heights = ground.probe(position + self._probe_from).heights
        np.copyto(position[:, 2], heights, where=np.isfinite(heights))
        return position

    def _turn_rate(self, body: Arrays, speed: Array, dt: float) -> Array:
        most = np.minimum(speed / self._radius, self._cornering / np.maximum(speed, TINY))
        lag = max(self._lag, dt)
        error = (body["wanted_heading"] - body["heading"] + np.pi) % (2 * np.pi) - np.pi
        wanted = np.where(np.isnan(error), body["wanted_turn"] * most, error / (_HEADING_LAGS * lag))
        rate = body["turn_rate"] + (wanted - body["turn_rate"]) * (dt / lag)
        return np.minimum(np.maximum(rate, -most), most)
