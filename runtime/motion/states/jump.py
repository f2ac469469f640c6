# SPDX-License-Identifier: MIT
"""A jump: root motion that is stretched in the air, and only there, to come down on a chosen spot."""

import numpy as np

from ...arrays import TINY, Array, smoothstep
from ...clip import Clip
from ...errors import FootfallError
from ...plane import flat, spatial, upright, wrapped
from ...state import Arrays
from ..ground import probe_at, rise
from ..incline import face_slope
from .animated import Animated
from .base import STAGES, StateContext, Step

JUMP = "jump"
"""The role of jump clips."""
ARRIVAL = "jump_arrive"
"""The event at which the root is on the target. Without it, that is the clip's end."""

_SAMPLES = 1024
# A running clip plays this much slower or faster on the ground, to keep the animal's speed.
_RATES = (0.7, 1.5)
# In units of sqrt(g * hip height): a clip that starts slower than this is a standing jump.
_STANDING = 0.2
# The last share of the flight, in which the feet look for the ground again.
_REACHING = 0.15
# The share of the climb from take-off to landing that the body pitches to in mid-air.
_PITCHING = 0.6
# Targets tried on the way back from one that is out of range.
_FALLBACKS = 12
_TERRAIN = STAGES.index("terrain")


class Leaps:
    """What the graph's jump clips do. Arrays are `[leap]`; phases are `lifts`, `lands` and `arrivals`."""

    def __init__(self, context: StateContext) -> None:
        self.clips = context.roles.get(JUMP, np.zeros(0, np.intp))
        clips = [context.bank.clips[index] for index in self.clips]
        self.lifts, self.lands = np.array([_flight(clip) for clip in clips]).reshape(-1, 2).T
        arrivals = [next((phase for phase, name in clip.events if name == ARRIVAL), 1.0) for clip in clips]
        self.arrivals = np.clip(arrivals, self.lands, 1)
        frame = np.array([1 / clip.frames for clip in clips])
        phases = np.stack([0 * frame, frame, self.lifts, (self.lifts + self.lands) / 2, self.lands, self.arrivals])
        start, second, lift, top, land, arrival = context.roots.travel(self.clips, phases)
        durations = context.roots.durations[self.clips]
        self.entry_speeds = np.abs(flat(second - start)) / (frame * durations)
        self.run_ups, self.flights, self.run_outs = (
            np.abs(flat(b - a)) for a, b in ((start, lift), (lift, land), (land, arrival))
        )
        self.apexes = top[:, 2] - (lift[:, 2] + land[:, 2]) / 2
        self.air_times = (self.lands - self.lifts) * durations


def _flight(clip: Clip) -> tuple[float, float]:
    """The phases that bound the longest time with no foot down."""
    phases = np.linspace(0, 1, _SAMPLES + 1)
    down = np.flatnonzero(clip.planted(phases).any(1))
    if len(down) < 2 or np.diff(down).max() < 2:
        raise FootfallError(
            f"Clip '{clip.name}' cannot be a jump: it needs feet on the ground, then none, then a landing. "
            "Mark its contacts, or give it another role."
        )
    gap = np.diff(down).argmax()
    return phases[down[gap] + 1], phases[down[gap + 1] - 1]


class Jump(Animated):
    """The ground is taken to be one plane before the flight and another after it."""

    name = "jump"

    def __init__(self, context: StateContext) -> None:
        super().__init__(context)
        self.leaps = Leaps(context)

    def start(self, count: int) -> Arrays:
        return super().start(count) | {
            "leap": np.zeros(count, np.intp),
            # Play rates on the ground and in the air, and the metres added to the top of the arc.
            **{name: np.ones(count) for name in ("rate", "air_rate")},
            **{name: np.zeros(count) for name in ("arc", "turn")},
            # The way that the flight must cover.
            "stretch": np.zeros(count, complex),
            # `[animal, start or target]` a point of each plane, its height, and its gradient.
            "places": np.zeros((count, 2), complex),
            "heights": np.zeros((count, 2)),
            "gradients": np.zeros((count, 2), complex),
        }

    def ranges(self, speed: Array) -> Array:
        """`[animal, 2]` metres to the nearest and the farthest target."""
        leaps, limits, leap = self.leaps, self.context.graph.jumping, self._nearest_leap(speed)[:, None]
        return leaps.run_ups[leap] + leaps.run_outs[leap] + leaps.flights[leap] * (limits.shortest, limits.longest)

    def _nearest_leap(self, speed: Array) -> Array:
        if not len(self.leaps.clips):
            raise FootfallError(f"The graph cannot jump. Add a MotionSlot node with a clip in the role '{JUMP}'.")
        return np.asarray(np.abs(self.leaps.entry_speeds - speed[:, None]).argmin(1))

    def aim(self, step: Step, animals: Array, targets: Array | None, clamp: bool) -> Array:
        """Start jumps to `targets`, X + iY, or else as far as the clip goes. Returns where each will land."""
        leaps, body, own = self.leaps, step.body, step.own(self.name)
        speed = body["speed"][animals]
        leap = self._nearest_leap(speed)
        here, heading = flat(body["root"][animals, 4:]), body["heading"][animals]
        targets, heights = self._within_range(step, animals, leap, targets, clamp or targets is None)

        there = {name: array[animals] for name, array in body.items()}
        there["heading"] = heading + wrapped(np.angle(1j * (targets - here)) - heading)
        there["root"] = upright(spatial(targets, heights), there["heading"])
        self.context.incline.settle(there, np.arange(len(animals)), step.ground)
        own["places"][animals] = np.stack([here, targets], 1)
        own["heights"][animals] = np.stack([body["root"][animals, 6], there["root"][:, 6]], 1)
        own["gradients"][animals] = np.stack([body["ground_gradients"][animals, 2], there["ground_gradients"][:, 2]], 1)
        entry = leaps.entry_speeds[leap]
        runs = entry > _STANDING * self.gravity * self.beat
        own["leap"][animals], own["rate"][animals] = leap, np.where(runs, (speed / (entry + TINY)).clip(*_RATES), 1)
        own["stretch"][animals] = own["turn"][animals] = own["arc"][animals] = 0
        self.begin(step, animals, leaps.clips[leap])
        return there["root"][:, 4:]

    def _within_range(
        self, step: Step, animals: Array, leap: Array, targets: Array | None, clamp: bool
    ) -> tuple[Array, Array]:
        """The targets, and the height of the ground at each."""
        leaps, limits, size = self.leaps, self.context.graph.jumping, self.context.anatomy.hip_height
        root, forward = step.body["root"][animals], -1j * np.exp(1j * step.body["heading"][animals])
        on_foot = leaps.run_ups[leap] + leaps.run_outs[leap]
        nearest, farthest = self.ranges(step.body["speed"][animals]).T
        way = on_foot + leaps.flights[leap] + 0j if targets is None else (targets - flat(root[:, 4:])) / forward
        widest = np.radians(limits.widest)
        distance, angle = np.abs(way).clip(nearest, farthest), np.angle(way).clip(-widest, widest)
        if not clamp:
            for row in np.flatnonzero(angle != np.angle(way))[:1]:
                raise FootfallError(
                    f"The target is {abs(np.degrees(np.angle(way[row]))):.0f} degrees to one side of animal "
                    f"{animals[row]}, which jumps up to {limits.widest:g}. Turn it first."
                )
            for row in np.flatnonzero(distance != np.abs(way))[:1]:
                raise FootfallError(
                    f"The target is {abs(way[row]):.2f} m from animal {animals[row]}, which at this speed jumps "
                    f"{nearest[row]:.2f} to {farthest[row]:.2f} m. Move the target, or change the speed."
                )
        tries = np.linspace(distance, nearest, _FALLBACKS if clamp else 1, axis=1)
        places = flat(root[:, None, 4:]) + tries * (forward * np.exp(1j * angle))[:, None]
        # From twice as high as it can land, so that it does not jump into a block that is too high.
        heights = probe_at(step.ground, places, root[:, 6:] + (2 * limits.highest + 1) * size).heights
        climb = (heights - root[:, 6:]) / size
        fits = (climb <= limits.highest) & (climb >= -limits.deepest)
        for row in np.flatnonzero(~fits.any(1))[:1]:
            raise FootfallError(
                f"Animal {animals[row]} has no ground to land on there, from {limits.deepest * size:.2f} m below it "
                f"to {limits.highest * size:.2f} m above. Choose another target."
            )
        chosen = np.arange(len(animals)), fits.argmax(1)
        return places[chosen], heights[chosen]

    def move(self, step: Step, own: Arrays, animals: Array) -> None:
        body, leaps, leap = step.body, self.leaps, own["leap"][animals]
        leap = np.minimum(leap, len(leaps.clips) - 1)
        before, lift, land = body["clip_phase"][animals], leaps.lifts[leap], leaps.lands[leap]
        rate = np.where((before >= lift) & (before < land), own["air_rate"][animals], own["rate"][animals])
        phases = np.minimum(before + rate * step.dt / self.context.roots.durations[leaps.clips[leap]], 1)
        moved, height = self.play(step, own, animals, phases)
        place = flat(body["root"][animals, 4:])
        was, flown = (((phase - lift) / (land - lift)).clip(0, 1) for phase in (before, phases))
        if (leaves := (before < lift) & (phases >= lift)).any():
            self._plan(step, own, animals[leaves], leap[leaves], (place + moved)[leaves])
        # In the air the plan is the whole travel; at its two ends the clip supplies the part on the ground.
        place += moved * (1 - (flown - was) * (land - lift) / np.maximum(phases - before, TINY))
        place += own["stretch"][animals] * (flown - was)
        body["heading"][animals] += own["turn"][animals] * (smoothstep(flown) - smoothstep(was))

        places, gradients = own["places"][animals], own["gradients"][animals]
        planes = own["heights"][animals] + rise(gradients, place[:, None] - places)
        ground = planes[:, 0] + (planes[:, 1] - planes[:, 0]) * flown
        gradient = gradients[:, 0] + (gradients[:, 1] - gradients[:, 0]) * smoothstep(flown)
        climb = np.diff(own["heights"][animals])[:, 0] / np.diff(places)[:, 0].conj()
        gradient += (climb - gradient) * _PITCHING * np.sin(np.pi * flown) ** 2
        arc = own["arc"][animals] * 4 * flown * (1 - flown)
        body["root"][animals] = upright(spatial(place, ground + height + arc), body["heading"][animals])
        body["ground_heights"][animals], body["ground_gradients"][animals] = ground[:, None], gradient[:, None]
        face_slope(body, np.exp(1j * body["heading"][animals]), animals)
        step.skipped[animals, _TERRAIN] = (flown > 0) & (flown < 1 - _REACHING)
        if (is_over := phases == 1).any():
            step.walk_on(animals[is_over], body["velocity"][animals[is_over]], settle=False)

    def _plan(self, step: Step, own: Arrays, animals: Array, leap: Array, place: Array) -> None:
        """Fit the flight to what is left of the way from `place`, where the feet have just left the ground."""
        leaps, body = self.leaps, step.body
        clips, heading = leaps.clips[leap], body["heading"][animals]
        roots = self.context.roots
        flown = roots.travel(clips, body["clip_phase"][animals]) - roots.travel(clips, leaps.lifts[leap])
        place = place - flat(flown) * np.exp(1j * heading) * np.cos(body["slope_pitch"][animals])
        places, gradients = own["places"][animals], own["gradients"][animals]
        way = places[:, 1] - place
        along = way / (np.abs(way) + TINY)
        way -= along * leaps.run_outs[leap] * np.cos(np.arctan(rise(gradients[:, 1], along)))
        own["stretch"][animals], own["turn"][animals] = way, wrapped(np.angle(1j * along) - heading)

        ends = own["heights"][animals] + rise(gradients, np.stack([place, place + way], 1) - places)
        climb, scale = ends[:, 1] - ends[:, 0], np.abs(way) / np.maximum(leaps.flights[leap], TINY)
        # The arc tops the higher end by its own height, and lasts as long as gravity takes.
        natural = self.gravity * leaps.air_times[leap] ** 2 / 8
        over = natural * scale / own["rate"][animals] / (1 + np.abs(climb) / natural)
        seconds = np.sqrt(2 * over / self.gravity) + np.sqrt(2 * (over + np.abs(climb)) / self.gravity)
        seconds = np.maximum(seconds, leaps.air_times[leap] / 2)
        own["air_rate"][animals] = leaps.air_times[leap] / seconds
        own["arc"][animals] = self.gravity * seconds**2 / 8 - leaps.apexes[leap]
