# SPDX-License-Identifier: MIT
"""The procedural motion state: the animal speeds up, brakes and steers, head first."""

import math
from dataclasses import dataclass

import numpy as np

from ..anatomy import Anatomy
from ..arrays import TINY, Array, smoothstep
from ..errors import FootfallError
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
# An animal begins to wheel for a heading that is the first angle away, and does so fully from the second.
_WHEEL_FROM, _WHEEL_FULLY = math.radians(60), math.radians(110)
# The share of its grip that a wheel uses.
_WHEEL_GRIP = 0.6
# A standing animal turns on the spot until its heading is this near, and then moves off.
_SETS_OFF = math.radians(50)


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
    back_speed: float = 0.0
    """The most metres a second at which it backs up. Leave it 0 unless the graph has a clip for that."""
    wheel_radius: float = 0.8
    """The turn, in body lengths, that it slows for when it is sent the other way. 0 keeps its speed."""

    def __post_init__(self) -> None:
        require_in_range(self, "steering", ("creep", "pivot_rate", "back_speed", "wheel_radius"))


class Steered:
    """Moves roots over the ground towards the wanted speed and heading."""

    def __init__(self, steering: Steering, anatomy: Anatomy) -> None:
        self._acceleration = steering.acceleration * anatomy.gravity
        self._braking = steering.braking * anatomy.gravity
        self._cornering = steering.cornering * anatomy.gravity
        self._radius = steering.turn_radius * anatomy.body_length
        self._pivot_rate = steering.pivot_rate
        self._back_speed = steering.back_speed
        self._wheel_radius = min(steering.wheel_radius * anatomy.body_length, self._radius)
        self._wheel_speed = math.sqrt(_WHEEL_GRIP * self._cornering * self._wheel_radius)
        self._creep = 0.0 if steering.pivot_rate else steering.creep * anatomy.unit_speed
        self._lag = _STEERING_LAG * anatomy.beat
        self._posture = TurnPosture(anatomy)

    def stopping_distance(self, speed: Array) -> Array:
        return speed * speed / (2 * self._braking)

    def require_backing(self, has_course: bool = False) -> None:
        """Raise unless a negative speed can be obeyed."""
        if has_course:
            raise FootfallError("A speed along a course cannot be negative. Give the opposite course instead.")
        if not self._back_speed:
            raise FootfallError(
                "The speed is negative, and the graph cannot back up. Give its gait selector a backward clip and its "
                "steering a 'back_speed', or build the graph again."
            )

    def step(self, body: Arrays, ground: Ground, dt: float) -> None:
        by_turn = np.isnan(body["wanted_heading"])
        steer, wants_to_turn = body["wanted_turn"], body["wanted_turn"] != 0
        if has_heading := np.count_nonzero(by_turn) < len(by_turn):
            steer = np.where(by_turn, steer, wrapped(body["wanted_heading"] - body["heading"]))
            wants_to_turn = np.where(by_turn, wants_to_turn, np.abs(steer) > _NEAR_ENOUGH)
        has_course = ~np.isnan(body["wanted_course"])
        wanted_speed, speed = body["wanted_speed"], body["speed"]
        radius: Array | float = self._radius
        if has_heading and np.count_nonzero(is_far := (np.abs(steer) > _SETS_OFF) & ~(by_turn | has_course)):
            wanted_speed, radius = self._turning_round(body, np.abs(steer) * is_far)
        if any_stays := np.count_nonzero(wanted_speed <= 0):
            stays = wanted_speed == 0
            creep = (stays & wants_to_turn & ~has_course) * self._creep
            wanted_speed = np.maximum(wanted_speed, -self._back_speed) + creep
        speed = np.minimum(np.maximum(wanted_speed, speed - self._braking * dt), speed + self._acceleration * dt)
        pace = np.abs(speed)

        if any_stays:
            radius = np.where(stays & (pace <= self._creep), _CREEPING_RADIUS * self._radius, radius)
        most = np.minimum(pace / radius, self._cornering / np.maximum(pace, TINY))
        lag: Array | float = max(self._lag, dt)
        if np.count_nonzero(has_course):
            lag = np.where(has_course, max(_NIMBLE_LAG * self._lag, dt), lag)
            most = np.where(has_course, _NIMBLE_TURN / lag, most)
        wanted = steer * (np.where(by_turn, most, 1 / (_HEADING_LAGS * lag)) if has_heading else most)
        if has_heading:
            wanted *= wants_to_turn | (pace > 0)
        rate = body["turn_rate"] + (np.minimum(np.maximum(wanted, -most), most) - body["turn_rate"]) * (dt / lag)
        if np.count_nonzero(np.abs(rate) > most):
            # One that moves off out of a turn on the spot eases into its wider turn.
            most = np.where((pace > np.abs(body["speed"])) & (pace < self._wheel_speed), np.inf, most)
            rate = np.minimum(np.maximum(rate, -most), most)
        rate *= (wanted != 0) | (np.abs(rate) > _STILL)
        if any_stays:
            steer = steer * ((pace > 0) | (wants_to_turn & bool(self._pivot_rate)))
            if self._pivot_rate:
                rate = np.where(pace > 0, rate, self._pivot(body["turn_rate"], steer, by_turn, dt))

        self._posture.surge(body, speed, dt)
        self._move(body, speed, rate, dt)
        sharpness = np.minimum(1, self._cornering * self._radius / np.maximum(speed * speed, TINY))
        self._posture.follow(body, steer, sharpness, dt)

    def _turning_round(self, body: Arrays, angle: Array) -> tuple[Array, Array]:
        """The speed and the turn radius for animals whose heading is `angle` away; 0 for one that is near enough."""
        speed = body["wanted_speed"]
        wheeling = smoothstep((angle - _WHEEL_FROM) / (_WHEEL_FULLY - _WHEEL_FROM)) * (speed > 0)
        wheeling *= bool(self._wheel_radius)
        speed = speed - np.maximum(speed - self._wheel_speed, 0) * np.minimum(3 * wheeling, 1)
        pivots = (body["speed"] == 0) & (angle > 0) & bool(self._pivot_rate)
        return speed * ~pivots, self._radius + (self._wheel_radius - self._radius) * wheeling

    def _pivot(self, rate: Array, steer: Array, by_turn: Array, dt: float) -> Array:
        """The next turn rate on the spot. It changes steadily, so that no foot hangs in the air as a turn dies away."""
        change = self._pivot_rate / self._lag
        in_time = np.minimum(np.sqrt(change * np.abs(steer)), self._pivot_rate)
        wanted = np.where(by_turn, steer * self._pivot_rate, np.sign(steer) * in_time)
        return np.minimum(np.maximum(wanted, rate - change * dt), rate + change * dt)

    def _move(self, body: Arrays, speed: Array, turn_rate: Array, dt: float) -> None:
        midway = body["heading"] + turn_rate * (dt / 2)
        midway = np.where(np.isnan(body["wanted_course"]), midway, body["wanted_course"])
        # Speed is along the slope, so that a stride is as long there as on the level.
        distance = speed * dt * np.cos(body["slope_pitch"])
        body.update(speed=speed, turn_rate=turn_rate, heading=body["heading"] + turn_rate * dt)
        body["root"] = root = upright(body["root"][:, 4:], body["heading"])
        root[:, 4] += np.sin(midway) * distance
        root[:, 5] -= np.cos(midway) * distance
