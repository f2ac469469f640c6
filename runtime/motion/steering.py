# SPDX-License-Identifier: MIT
"""The procedural motion state: the animal speeds up, brakes and steers, head first."""

import math
from dataclasses import dataclass

import numpy as np

from ..anatomy import Anatomy
from ..arrays import TINY, Array
from ..plane import upright, wrapped
from ..state import Arrays
from .ground import Ground
from .settings import require_in_range
from .turn_posture import TurnPosture

# In units of sqrt(hip height / g): how long the turn rate takes to follow the steering.
_STEERING_LAG = 0.8
# A wanted heading is approached over this many lags, the fewest that do not overshoot.
_HEADING_LAGS = 4
# A standing animal does not take a step for a heading that is this near.
_NEAR_ENOUGH = math.radians(3)
# At a creep, the tightest turn is this share of the usual radius.
_CREEPING_RADIUS = 0.6
# Radians a second under which a turn that is dying away is over.
_STILL = 0.02
# For a body that turns after its course: its lag, as a share of the usual, and its most turn in that time.
_NIMBLE_LAG, _NIMBLE_TURN = 0.3, math.radians(20)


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
    creep: float = 0.25
    """The speed at which a standing animal moves off to turn, in units of sqrt(g * hip height). 0 stays put."""
    pivot_rate: float = 0.0
    """Radians a second at which it turns on the spot instead. Leave it 0 unless the graph has clips for that."""

    def __post_init__(self) -> None:
        require_in_range(self, "steering", ("creep", "pivot_rate"))


class Steered:
    """Moves roots over the ground towards the wanted speed and heading."""

    def __init__(self, steering: Steering, anatomy: Anatomy) -> None:
        self._acceleration = steering.acceleration * anatomy.gravity
        self._braking = steering.braking * anatomy.gravity
        self._cornering = steering.cornering * anatomy.gravity
        self._radius = steering.turn_radius * anatomy.body_length
        self._pivot_rate = steering.pivot_rate
        self._creep = 0.0 if steering.pivot_rate else steering.creep * anatomy.unit_speed
        self._lag = _STEERING_LAG * anatomy.beat
        self._posture = TurnPosture(anatomy)

    def stopping_distance(self, speed: Array) -> Array:
        return speed * speed / (2 * self._braking)

    def step(self, body: Arrays, ground: Ground, dt: float) -> None:
        by_turn = np.isnan(body["wanted_heading"])
        steer, wants_to_turn = body["wanted_turn"], body["wanted_turn"] != 0
        if has_heading := np.count_nonzero(by_turn) < len(by_turn):
            steer = np.where(by_turn, steer, wrapped(body["wanted_heading"] - body["heading"]))
            wants_to_turn = np.where(by_turn, wants_to_turn, np.abs(steer) > _NEAR_ENOUGH)
        has_course = ~np.isnan(body["wanted_course"])
        wanted_speed, stays = body["wanted_speed"], body["wanted_speed"] == 0
        if any_stays := np.count_nonzero(stays):
            wanted_speed = wanted_speed + (stays & wants_to_turn & ~has_course) * self._creep
        speed = body["speed"]
        speed = np.minimum(np.maximum(wanted_speed, speed - self._braking * dt), speed + self._acceleration * dt)

        radius: Array | float = self._radius
        if any_stays:
            radius = np.where(stays & (speed <= self._creep), _CREEPING_RADIUS * self._radius, radius)
        most = np.minimum(speed / radius, self._cornering / np.maximum(speed, TINY))
        if self._pivot_rate:
            most[speed == 0] = self._pivot_rate
        lag: Array | float = max(self._lag, dt)
        if np.count_nonzero(has_course):
            lag = np.where(has_course, max(_NIMBLE_LAG * self._lag, dt), lag)
            most = np.where(has_course, _NIMBLE_TURN / lag, most)
        wanted = steer * (np.where(by_turn, most, 1 / (_HEADING_LAGS * lag)) if has_heading else most)
        if has_heading:
            wanted *= wants_to_turn | (speed > 0)
        rate = body["turn_rate"] + (np.minimum(np.maximum(wanted, -most), most) - body["turn_rate"]) * (dt / lag)
        rate = np.minimum(np.maximum(rate, -most), most) * ((wanted != 0) | (np.abs(rate) > _STILL))

        self._move(body, speed, rate, dt)
        sharpness = np.minimum(1, self._cornering * self._radius / np.maximum(speed * speed, TINY))
        self._posture.follow(body, steer, sharpness, dt)

    def _move(self, body: Arrays, speed: Array, turn_rate: Array, dt: float) -> None:
        midway = body["heading"] + turn_rate * (dt / 2)
        midway = np.where(np.isnan(body["wanted_course"]), midway, body["wanted_course"])
        # Speed is along the slope, so that a stride is as long there as on the level.
        distance = speed * dt * np.cos(body["slope_pitch"])
        body.update(speed=speed, turn_rate=turn_rate, heading=body["heading"] + turn_rate * dt)
        body["root"] = root = upright(body["root"][:, 4:], body["heading"])
        root[:, 4] += np.sin(midway) * distance
        root[:, 5] -= np.cos(midway) * distance
