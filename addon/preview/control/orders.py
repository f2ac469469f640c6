"""The chosen controller as orders to the pilots. The first animal of the first herd leads."""

from dataclasses import dataclass

import numpy as np

from ....runtime.arrays import Array
from ....runtime.control import Crowd, Curve, Pilot
from ....runtime.control.crowd import ROOM
from ....runtime.control.limits import Limits
from ..choices import NEED_TARGET, Controller

# In body lengths: how near a target an animal stops, the least circle round it, and how far animals roam.
_BESIDE, _CIRCLE, _ROAM = 1.2, 3.0, 12.0
# How much faster than the lead a follower may go, and how near its place it need be, in body lengths.
_CATCH_UP, _SLACK = 1.25, 1.0
_LANES = 3


@dataclass(frozen=True)
class Aims:
    """What the controller takes from the scene and the view, in the herd's space."""

    controller: Controller = "CAR"
    target: tuple[float, float] | None = None
    curve: Curve | None = None
    yaw: float = 0.0
    pitch: float = 0.0

    @property
    def mode(self) -> Controller:
        """A controller that lacks its target leaves the steering to the keys."""
        needed = self.curve if self.controller == "FOLLOW" else self.target
        return "CAR" if self.controller in NEED_TARGET and needed is None else self.controller


class Orders:
    def __init__(self, crowd: Crowd) -> None:
        """Each follower keeps the place beside the lead that it has now."""
        self._pilots = crowd.pilots
        self._places = [herd.roots[:, 4:6] - crowd.herds[0].roots[0, 4:6] for herd in crowd.herds]
        self._spread = max(float(np.linalg.norm(places, axis=1).max()) for places in self._places)

    def give(self, aims: Aims, speed: float, left: float, forward: float) -> None:
        """`left` and `forward` are the stick, from -1 to 1."""
        if aims.mode != "CAR":
            speed = max(speed, 0.0)
        if aims.mode == "CAR":
            self._pilots[0].steer(speed, left, animals=0)
        elif aims.mode == "VIEW":
            self._pilots[0].view(speed, (-left, forward), aims.yaw, aims.pitch, animals=0)
        for pilot, places in zip(self._pilots, self._places, strict=True):
            if aims.mode in {"CAR", "VIEW"}:
                self._keep_up(pilot, places)
            else:
                self._send(pilot, aims, min(speed, _CATCH_UP * max(pilot.herd.program.speeds.values(), default=speed)))

    def _keep_up(self, pilot: Pilot, places: Array) -> None:
        herd, lead = pilot.herd, self._pilots[0].herd
        followers = np.arange(herd is lead, herd.count)
        if not len(followers):
            return
        speed, heading, limits = max(float(lead.speeds[0]), 0.0), lead.headings[0], Limits.of(herd.program)
        slack, own = _SLACK * limits.body_length, herd.program.speeds.values()
        # A place that is only a stopping distance ahead would have the follower braking all the way.
        ahead = speed**2 / (2 * limits.braking) + (slack + limits.radius) * (speed > 0)
        forward = np.array([np.sin(heading), -np.cos(heading)])
        offsets = lead.roots[0, 4:6] + places[followers] - herd.roots[followers, 4:6]
        haste = (1 + offsets @ forward / (4 * limits.radius)).clip(1 / _CATCH_UP, _CATCH_UP)
        paces = np.minimum(speed * haste, _CATCH_UP * max(own, default=speed)) if speed else min(own, default=0.0)
        pilot.go_to(herd.roots[followers, 4:6] + offsets + ahead * forward, paces, slack, followers)

    def _send(self, pilot: Pilot, aims: Aims, speed: float) -> None:
        length = pilot.herd.program.anatomy.body_length
        lanes = np.arange(pilot.herd.count) % _LANES
        if aims.mode == "WANDER":
            pilot.wander((0, 0), speed, _ROAM * length + self._spread)
        elif aims.mode == "FOLLOW" and aims.curve:
            pilot.follow(aims.curve, speed, ((lanes + 1) % _LANES - 1) * 2 * ROOM * length)
        elif aims.mode == "GO_TO" and aims.target:
            pilot.go_to(aims.target, speed, _BESIDE * length + self._spread)
        elif aims.mode == "CIRCLE" and aims.target:
            pilot.circle(aims.target, speed, (_CIRCLE + 2 * ROOM * lanes) * length + self._spread)
        elif aims.target:
            pilot.charge(aims.target, speed)
