# SPDX-License-Identifier: MIT
"""The head turn, spine bend, lean and surge of an animal that turns or changes speed, as values for the graph."""

import math

import numpy as np

from ..anatomy import Anatomy
from ..arrays import Array
from ..plane import wrapped
from ..state import Arrays

# Radians that the head turns into the tightest turn.
_LOOK = math.radians(42)
# In units of sqrt(hip height / g): the lag of each of the head's two filters, of the body's facing, and of the lean.
_LOOK_LAG, _FACE_LAG, _LEAN_LAG = 0.2, 1.2, 0.3
# In units of sqrt(g * hip height): well below this speed the spine hardly bends.
_SUPPLE_FROM = 0.3
# Beyond any steered turn: they bind only when a body swings round after its course.
_MOST_BEND, _MOST_LEAN = math.radians(60), math.radians(40)
# The lag of each of the surge's two filters, in units of sqrt(hip height / g), and a surge too small to see.
_SURGE_LAG, _NO_SURGE = 0.35, 1e-3
# Below this speed, in units of sqrt(g * hip height), a start or a stop counts for less, down to the second share.
_EARNEST, _LEAST_EFFORT = 0.7, 0.55
# A target that passes behind is watched over the same shoulder until it is this far round the other.
_PAST_BEHIND = math.radians(25)


class TurnPosture:
    """Works out `turn_angle`, `bend`, `lean`, `face_angle`, `surge` and `step_speed` from the way the root moves."""

    def __init__(self, anatomy: Anatomy) -> None:
        self._length = anatomy.body_length
        beat = anatomy.beat
        self._look_lag, self._face_lag, self._lean_lag = _LOOK_LAG * beat, _FACE_LAG * beat, _LEAN_LAG * beat
        self._supple, self._gravity = _SUPPLE_FROM * anatomy.unit_speed, anatomy.gravity
        self._surge_lag, self._earnest = _SURGE_LAG * beat, _EARNEST * anatomy.unit_speed

    def follow(self, body: Arrays, steer: Array, sharpness: Array, dt: float) -> None:
        """Call after moving the root.

        `steer` is where the animal means to go, from 1 (hard left) to -1, and `sharpness` the share of its tightest
        turn that its speed allows.
        """
        speed, rate = body["speed"], body["turn_rate"]
        way = np.sign(speed)
        body["step_speed"] = np.where(way, speed * way, np.abs(rate) * (self._length / 2))

        look = _LOOK * _within(steer, 1.0) * np.sqrt(sharpness)
        _ease(body, "glance", look, dt / self._look_lag)
        _ease(body, "turn_angle", body["glance"], dt / self._look_lag)
        # The hips trail the chest as a trailer does its tractor, and catch up within a body length.
        # A clip that turns on the spot has its own bend.
        pace = np.hypot(speed, self._supple) / self._length
        _ease(body, "bend", _within(rate * way / pace, _MOST_BEND), 2 * pace * dt)
        _ease(body, "lean", _within(np.arctan(speed * rate / self._gravity), _MOST_LEAN), dt / self._lean_lag)
        self._face(body, dt)

    def surge(self, body: Arrays, speed: Array, dt: float) -> None:
        """Call before the root takes its new `speed`."""
        if np.count_nonzero(change := speed - body["speed"]) or np.count_nonzero(body["surge"]):
            pace = np.maximum(np.abs(speed), np.abs(body["wanted_speed"])) / self._earnest
            effort = np.minimum(np.maximum(pace, _LEAST_EFFORT), 1)
            _ease(body, "thrust", change * effort / (dt * self._gravity), dt / self._surge_lag)
            _ease(body, "surge", body["thrust"], dt / self._surge_lag)
            for name in ("surge", "thrust"):
                body[name] *= np.abs(body["surge"]) + np.abs(body["thrust"]) > _NO_SURGE

    def _face(self, body: Arrays, dt: float) -> None:
        # The body comes round only as the feet step, or it would drag them.
        lags = np.minimum(body["step_speed"] / self._supple, 1.0) * (dt / self._face_lag)
        if np.count_nonzero(np.isnan(body["face_target"])) == body["face_target"].size:
            _ease(body, "face_angle", body["glance"], lags)
            return
        towards = body["face_target"] - body["root"][:, 4:6]
        angle = wrapped(np.arctan2(towards[:, 0], -towards[:, 1]) - body["heading"])
        is_behind = (np.abs(angle) > np.pi - _PAST_BEHIND) & (np.abs(angle - body["face_angle"]) > 1.5 * np.pi)
        angle = np.where(is_behind, np.copysign(np.pi, body["face_angle"]), angle)
        _ease(body, "face_angle", np.where(np.isnan(angle), body["glance"], angle), lags)


def _within(value: Array, most: float) -> Array:
    return np.minimum(np.maximum(value, -most), most)


def _ease(body: Arrays, name: str, wanted: Array, lags: Array | float) -> None:
    """Let a value follow `wanted` for so many of its time constants."""
    body[name] = wanted + (body[name] - wanted) * (math.exp(-lags) if isinstance(lags, float) else np.exp(-lags))
