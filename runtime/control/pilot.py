# SPDX-License-Identifier: MIT
"""The controllers: each animal of a herd has one, and it turns an order into the herd's actions every tick."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import TINY, Array
from ..errors import FootfallError
from ..graph.nodes.look_at import LOOK_TARGET, LOOKING
from ..herd import KEPT, Herd
from ..motion.ground import rise
from ..physical_actions import EVERY, Animals
from ..plane import direction, flat, wrapped
from ..state import Arrays
from .curve import Curve, Routes
from .limits import Limits

MODES = ("free", "steer", "view", "follow", "go_to", "circle", "charge", "wander")
"""`free` leaves an animal to `Herd.move`. From `follow` on, animals find their own way and keep apart."""
_FREE, _STEER, _VIEW, _FOLLOW, _GO_TO, _CIRCLE, _CHARGE, _WANDER = range(len(MODES))
_OWNER = f"{KEPT}pilot"

_MOST_LOOK = math.pi / 2
# In body lengths: how near the root is when it has arrived, and how far off the point is that the head follows.
_NEAR, _GAZE = 0.35, 20.0

# In turn radii: the smallest circle that leaves room to correct.
_SMALLEST_CIRCLE = 1.1
# The radians by which a full push from a neighbour turns an animal, and the most speed that it adds or takes.
_SWERVE, _HURRY, _YIELD = 1.6, 0.3, 0.95
# An animal turns round for a point that is further round than the first angle, and until it is within the second.
_BEHIND, _LINED_UP = math.radians(110), math.radians(25)
# From this push on, giving room comes before turning round.
_CROWDED = 0.1
# Irrational steps that scatter the goals of wandering animals, without a random generator to snapshot.
_SCATTER = np.array([0.7548776662466927, 0.5698402909980532])


class _Plan(NamedTuple):
    """For some animals: a point to steer for, as an offset on the map, and a speed."""

    offset: Array
    speed: Array


class Pilot:
    """Give orders, and call `drive` before each tick of the herd; `Crowd` does so.

    An order holds until the next. Its numbers are one for all of `animals`, or one for each. Speeds are in metres
    a second, and angles in radians to the left of -Y. Orders are part of the herd's snapshots.
    """

    def __init__(self, herd: Herd) -> None:
        self.herd = herd
        self.curves: list[Curve] = []
        self._routes: tuple[object, Routes] | None = None
        herd.state.setdefault(_OWNER, _no_orders(herd.count))

    @property
    def orders(self) -> Arrays:
        """`[animal]` arrays to read: `mode` indexes `MODES`, and `target` and `aim` are complex, X + iY."""
        if _OWNER not in self.herd.state:
            self.herd.state[_OWNER] = _no_orders(self.herd.count)
        return self.herd.state[_OWNER]

    @property
    def arrived(self) -> Array:
        """`[animal]` who is at its target, or at the end of its curve."""
        return self.orders["arrived"]

    @property
    def is_automatic(self) -> Array:
        """`[animal]` who is steered automatically, from the mode `follow` on."""
        return self.orders["mode"] >= _FOLLOW

    def release(self, animals: Animals = EVERY) -> None:
        """Stop, and leave the animals to the herd's own actions."""
        self._order(_FREE, animals, 0.0)
        self.herd.stop(animals)

    def steer(self, speed: ArrayLike, turn: ArrayLike = 0.0, animals: Animals = EVERY) -> None:
        """Like a car: `turn` goes from 1, full lock to the left, to -1. Below zero, `speed` backs up."""
        self._order(_STEER, animals, speed, turn=turn)

    def view(
        self, speed: ArrayLike, stick: ArrayLike, yaw: ArrayLike, pitch: ArrayLike = 0.0, animals: Animals = EVERY
    ) -> None:
        """Move at once the way that `stick` (right, forward) points in a view of `yaw`, as fast sideways as ahead.

        The body turns after the travel. The head follows the view up to 90 degrees, beyond which a standing body turns.
        """
        right, forward = np.moveaxis(self.herd.checked("stick", stick, animals, (2,)), -1, 0)
        speed = self.herd.checked("speed", speed, animals) * np.minimum(np.hypot(right, forward), 1)
        self._order(_VIEW, animals, speed, turn=np.arctan2(-right, forward), yaw=yaw, pitch=pitch)

    def follow(self, curve: Curve, speed: ArrayLike, offset: ArrayLike = 0.0, animals: Animals = EVERY) -> None:
        """Join `curve` where it is nearest and keep `offset` metres to its left, slowing for bends and for its end."""
        index = self.curves.index(curve) if curve in self.curves else len(self.curves)
        orders, chosen = self.orders, np.zeros(self.herd.count, bool)
        is_new = (orders["mode"] != _FOLLOW) | (orders["curve"] != index)
        self._order(_FOLLOW, animals, speed, offset=offset, curve=index)
        self.curves[index:] = self.curves[index:] or [curve]
        chosen[animals] = True
        is_new &= chosen
        orders["progress"][is_new], orders["arrived"][is_new] = curve.nearest(flat(self.herd.roots[is_new, 4:])), False

    def go_to(self, target: ArrayLike, speed: ArrayLike, within: ArrayLike = 0.0, animals: Animals = EVERY) -> None:
        """Stop `within` metres of a world X and Y. Call it again whenever the target moves."""
        self._order(_GO_TO, animals, speed, target, radius=within)

    def circle(
        self, target: ArrayLike, speed: ArrayLike, radius: ArrayLike, clockwise: bool = False, animals: Animals = EVERY
    ) -> None:
        """Go round a world X and Y, no tighter and no faster than the animal can."""
        self._order(_CIRCLE, animals, speed, target, radius=radius, turn=-1 if clockwise else 1)

    def charge(self, target: ArrayLike, speed: ArrayLike, animals: Animals = EVERY) -> None:
        """Run through a world X and Y without braking, come round, and charge again."""
        self._order(_CHARGE, animals, speed, target, radius=0)

    def wander(self, centre: ArrayLike, speed: ArrayLike, radius: ArrayLike, animals: Animals = EVERY) -> None:
        """Roam within about `radius` metres of a world X and Y, each animal on a path of its own."""
        self._order(_WANDER, animals, speed, centre, radius=radius)

    def drive(self, push: Array | None = None) -> None:
        """Ask the herd for this tick's actions. `push` `[animal]` is complex: the way to give room, up to about 1."""
        # Carrying out a standing order is no new request, and so does not end an action that holds.
        asked = self.herd.state["motion"]["move_asked"].copy()
        self._drive(push)
        self.herd.state["motion"]["move_asked"][:] = asked

    def _drive(self, push: Array | None) -> None:
        orders, mode = self.orders, self.orders["mode"]
        present = np.bincount(mode, minlength=len(MODES))
        if present[_STEER]:
            some = np.flatnonzero(mode == _STEER)
            self.herd.move(orders["speed"][some], orders["turn"][some], animals=some)
        if present[_VIEW]:
            self._drive_by_view(np.flatnonzero(mode == _VIEW))
        if not present[_FOLLOW:].any():
            return
        limits, places = Limits.of(self.herd.program), flat(self.herd.roots[:, 4:])
        offsets, speeds = np.zeros_like(places), np.zeros(len(places))
        planners = self._plan_follow, self._plan_go_to, self._plan_circle, self._plan_charge, self._plan_wander
        for kind, planner in enumerate(planners, _FOLLOW):
            if present[kind]:
                some = np.flatnonzero(mode == kind)
                offsets[some], speeds[some] = planner(some, places[some], limits)
        orders["aim"] = places + offsets
        some = np.flatnonzero(self.is_automatic)
        self._pursue(some, _Plan(offsets[some], speeds[some]), None if push is None else push[some], limits)

    def _order(
        self, mode: int, animals: Animals, speed: ArrayLike, target: ArrayLike | None = None, **numbers: ArrayLike
    ) -> None:
        herd, orders = self.herd, self.orders
        checked = {name: herd.checked(name, value, animals) for name, value in {"speed": speed, **numbers}.items()}
        if mode == _STEER and (checked["speed"] < 0).any():
            herd.program.motion.require_backing()
        for name in () if mode == _STEER else ("speed", "radius"):
            if name in checked and (checked[name] < 0).any():
                raise FootfallError(f"A controller's {name} cannot be negative.")
        if target is not None:
            point = herd.checked("target", target, animals, (2,))
            checked["target"] = point[..., 0] + 1j * point[..., 1]
        changed = np.zeros(herd.count, bool)
        changed[animals] = orders["mode"][animals] != mode
        if (viewing := changed & (orders["mode"] == _VIEW)).any() and self._can_look():
            herd.look_at(None, animals=viewing)
        orders["arrived"][changed], orders["progress"][changed] = False, 0
        orders["mode"][animals] = mode
        goes = (checked["speed"] != 0) | (mode == _STEER and checked["turn"] != 0)
        herd.state["motion"]["move_asked"][animals] = np.where(goes, 1, -1)
        for name, value in checked.items():
            orders[name][animals] = value

    def _can_look(self) -> bool:
        return {LOOK_TARGET, LOOKING} <= {parameter.name for parameter in self.herd.program.graph.parameters}

    def _drive_by_view(self, some: Array) -> None:
        herd, orders = self.herd, self.orders
        speed, yaw, heading = orders["speed"][some], orders["yaw"][some], herd.headings[some]
        aside = wrapped(yaw - heading)
        look = aside.clip(-_MOST_LOOK, _MOST_LOOK)
        last = herd.state["motion"]["wanted_course"][some]
        course = np.where(speed > 0, yaw + orders["turn"][some], np.where(np.isnan(last), heading, last))
        is_moving = (speed > 0) | (herd.speeds[some] > 0)
        herd.move(speed, heading=np.where(is_moving, course, heading + aside - look), animals=some, course=course)
        if self._can_look():
            anatomy = herd.program.anatomy
            # As the view passes behind, the head comes back to the middle instead of whipping across.
            look *= np.minimum(1, (np.pi - np.abs(aside)) / (_MOST_LOOK / 2))
            gaze = direction(heading + look, orders["pitch"][some])
            points = herd.roots[some, 4:] + gaze * (_GAZE * anatomy.body_length)
            points[:, 2] += anatomy.hip_height
            herd.look_at(points, animals=some)

    def _pursue(self, some: Array, plan: _Plan, push: Array | None, limits: Limits) -> None:
        """Steer along the arc that passes through the point aimed at, or turn round for one that is behind."""
        speed, forward = self.herd.speeds[some], -1j * np.exp(1j * self.herd.headings[some])
        bearing, wanted = np.angle(plan.offset / forward), plan.speed
        turns_round = np.abs(bearing) > np.where(self._is_nimble(some), _LINED_UP, _BEHIND)
        heading = self.herd.headings[some] + bearing
        distance = np.clip(np.abs(plan.offset), limits.body_length, limits.aim(speed))
        if push is not None:
            push = push / forward
            urgency = np.minimum(np.abs(push), 1)
            turns_round &= urgency < _CROWDED
            bearing = bearing.clip(-np.pi / 2, np.pi / 2) * (1 - urgency) + _SWERVE * push.imag.clip(-1, 1)
            wanted = wanted * (1 + np.where(push.real > 0, _HURRY, _YIELD) * push.real.clip(-1, 1))
        curvature = 2 * np.sin(bearing.clip(-np.pi / 2, np.pi / 2)) / distance
        wanted = np.minimum(wanted, limits.bend_speed(curvature))
        self.herd.move(wanted, limits.turn(curvature, speed) * (wanted > 0), animals=some)
        if self.herd.program.graph.steering.pivot_rate and (turns_round := turns_round & (wanted > 0)).any():
            self.herd.move(wanted[turns_round], heading=heading[turns_round], animals=some[turns_round])

    def _is_nimble(self, some: Array) -> Array:
        """Who is free of the turning circle: it stands and can turn on the spot, or is turning round already."""
        is_turning = ~np.isnan(self.herd.state["motion"]["wanted_heading"][some])
        return (is_turning | (self.herd.speeds[some] == 0)) & bool(self.herd.program.graph.steering.pivot_rate)

    def _reachable(self, some: Array, offset: Array, slack: Array | float, limits: Limits) -> Array:
        """`offset`, or straight ahead while it is inside the turning circle, where steering would only orbit it."""
        forward = -1j * np.exp(1j * self.herd.headings[some])
        local = offset / forward
        from_centre = np.hypot(local.real, np.abs(local.imag) - limits.radius)
        is_inside = (from_centre < limits.radius - slack) & ~self._is_nimble(some)
        return np.where(is_inside, forward * limits.radius, offset)

    def _arrive(self, some: Array, offset: Array, within: Array | float, limits: Limits) -> _Plan:
        orders, near = self.orders, _NEAR * limits.body_length
        distance, reach = np.abs(offset), np.maximum(within, near)
        arrived = distance <= np.where(orders["arrived"][some], reach + 2 * near, reach)
        orders["arrived"][some] = arrived
        speed = np.minimum(orders["speed"][some], limits.stop_speed(distance - reach + near / 2)) * ~arrived
        return _Plan(self._reachable(some, offset, reach / 2, limits), speed)

    def _plan_go_to(self, some: Array, places: Array, limits: Limits) -> _Plan:
        return self._arrive(some, self.orders["target"][some] - places, self.orders["radius"][some], limits)

    def _plan_charge(self, some: Array, places: Array, limits: Limits) -> _Plan:
        orders = self.orders
        offset = orders["target"][some] - places
        distance = np.abs(offset)
        orders["arrived"][some] = distance < limits.body_length
        forward = -1j * np.exp(1j * self.herd.headings[some])
        # It runs on far enough for the next charge to have a straight run-up.
        run_out = 2 * limits.radius + limits.aim(orders["speed"][some])
        runs_on = ((rise(forward, offset) < 0) & (distance < run_out)) | orders["arrived"][some]
        offset = self._reachable(some, offset, limits.body_length / 2, limits)
        return _Plan(np.where(runs_on, forward * limits.radius, offset), orders["speed"][some])

    def _plan_circle(self, some: Array, places: Array, limits: Limits) -> _Plan:
        orders = self.orders
        radius = np.maximum(orders["radius"][some], _SMALLEST_CIRCLE * limits.radius)
        outward = places - orders["target"][some]
        ahead = 2 * np.arcsin(np.minimum(limits.aim(self.herd.speeds[some]) / (2 * radius), 0.7))
        ahead = np.maximum(ahead, np.arccos(radius / np.maximum(np.abs(outward), radius)))
        aim = radius * np.exp(1j * (np.angle(outward) + ahead * orders["turn"][some]))
        return _Plan(aim - outward, np.minimum(orders["speed"][some], limits.bend_speed(1 / radius)))

    def _plan_wander(self, some: Array, places: Array, limits: Limits) -> _Plan:
        orders = self.orders
        seed = orders["progress"][some] + some * math.pi**2 + limits.body_length
        share, angle = ((seed * seed)[:, None] * _SCATTER % 1).T
        goal = orders["target"][some] + orders["radius"][some] * np.sqrt(share) * np.exp(2j * np.pi * angle)
        orders["progress"][some] += np.abs(goal - places) < 2 * limits.radius
        return _Plan(goal - places, orders["speed"][some])

    def _plan_follow(self, some: Array, places: Array, limits: Limits) -> _Plan:
        """The point aimed at keeps its distance ahead of the animal, and never goes back."""
        key = (limits, len(self.curves))
        if self._routes is None or self._routes[0] != key:
            self._routes = key, Routes(self.curves, limits)
        orders, routes = self.orders, self._routes[1]
        curve, progress, lane = orders["curve"][some], orders["progress"][some], orders["offset"][some]

        def beside(distance: Array) -> Array:
            along = routes.at(curve, distance + limits.radius) - routes.at(curve, distance - limits.radius)
            return routes.at(curve, distance) + 1j * lane * along / np.maximum(np.abs(along), TINY) - places

        aim, end = limits.aim(self.herd.speeds[some]), np.where(routes.closed[curve], np.inf, routes.lengths[curve])
        progress = np.minimum(progress + np.maximum(aim - np.abs(beside(progress)), 0), end)
        orders["progress"][some] = progress
        offset = beside(progress)
        distance = np.abs(offset)
        speed = np.minimum(orders["speed"][some], routes.speed_limit(curve, progress - np.minimum(distance, aim)))
        speed = np.minimum(speed, limits.stop_speed(end - progress + distance))
        if (last := progress >= end).any():
            offset[last], arriving = self._arrive(some[last], offset[last], 0.0, limits)
            speed[last] = np.minimum(speed[last], arriving)
        return _Plan(offset, speed)


def _no_orders(count: int) -> Arrays:
    return {
        **{name: np.zeros(count, np.intp) for name in ("mode", "curve")},
        **{name: np.zeros(count) for name in ("speed", "turn", "yaw", "pitch", "radius", "offset", "progress")},
        **{name: np.zeros(count, complex) for name in ("target", "aim")},
        "arrived": np.zeros(count, bool),
    }
