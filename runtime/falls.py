# SPDX-License-Identifier: MIT
"""The actions of a herd that hand an animal to its ragdoll: hits, falls and explosions."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import FORWARD, UP, Array, cross, length, normalize
from .errors import FootfallError
from .motion.states.base import Step
from .motion.states.fallen import DOWN, Blasted, Jolted, Limp
from .motion.states.walking import Procedural, Pushed
from .physical_actions import EVERY, Animals, PhysicalActions
from .plane import flat

# Speeds are in units of sqrt(g * hip height), and spins in those speeds over the hip height.
_FASTEST = 25.0
_TOPPLING_SPIN = 1.3
_BLAST_SPEED, _BLAST_RADIUS = 2.6, 8.0
_BLAST_LIFT, _BLAST_SPIN = 1.2, 0.8
_CONE = np.radians(45)
# The share of a hit that the legs have to step out of; the rest only jolts the body.
_SKID = 0.4


class Falls(PhysicalActions):
    """A part of `Herd`. Its anatomy needs `ragdolls`; without get-up clips the animal just blends back up."""

    @property
    def is_down(self) -> Array:
        """`[animal]` who is falling, lying or getting up."""
        return self._between_ticks().is_in(*DOWN)

    def hit(self, velocity: ArrayLike, at: ArrayLike | None = None, animals: Animals = EVERY) -> None:
        """Strike with a blow that gives the whole body a world `velocity`, strongest `at` a world point.

        A walking animal is jolted and keeps going, unless the blow is more than the graph's `topples_at`.
        """
        step, chosen, kick, points = self._blow(velocity, at, animals)
        is_light = length(kick) < self.program.graph.falling.topples_at * self._pace
        stays = is_light & step.is_in(Procedural.name, Pushed.name, Jolted.name)[chosen]
        self._fell(step, chosen[~stays], kick[~stays], points[~stays])
        chosen, kick = chosen[stays], kick[stays]
        self._state(Jolted).strike(step, chosen, kick, points[stays], np.zeros_like(kick))
        self._state(Pushed).proxy.shove(step.body, chosen, _SKID * flat(kick), np.zeros(len(chosen), complex))

    def knock_down(
        self, velocity: ArrayLike = (0, 0, 0), at: ArrayLike | None = None, animals: Animals = EVERY
    ) -> None:
        """As `hit`, but the animal falls however light the blow. It gets up by itself, and carries on."""
        self._fell(*self._blow(velocity, at, animals))

    def explode(
        self, position: ArrayLike, speed: float | None = None, radius: float | None = None, seed: int = 0
    ) -> Array:
        """Throw and spin every animal within `radius` metres of a world `position`. Returns `[animal]` who that was.

        `speed` is the throw at the centre, in metres a second. Both default to suit the animal's size.
        """
        step, size = self._with_ragdoll(), self.program.anatomy.hip_height
        speed = float(self._not_negative("speed", _BLAST_SPEED * self._pace if speed is None else speed, 0)[0])
        radius = float(self._not_negative("radius", _BLAST_RADIUS * size if radius is None else radius, 0)[0])
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise FootfallError(f"An explosion's seed is a whole number from 0, not {seed}.")
        away = step.body["root"][:, 4:] + UP * size - self.checked("position", position, 0, (3,))
        is_caught = length(away) < radius
        chosen = np.flatnonzero(is_caught)
        tilt, turn, phase = np.random.default_rng(seed).random((self.count, 3))[chosen].T

        outward = normalize(away[chosen] * [1, 1, 0] + 1e-9 * FORWARD)
        speeds = min(speed, _FASTEST * self._pace) * np.sqrt(1 - length(away[chosen]) / radius)[:, None]
        # The spin is about the axis across the blast, strayed within a cone so that no two fly alike.
        stray, around = (_CONE / 2 * np.sqrt(tilt))[:, None], (2 * np.pi * turn)[:, None]
        axes = np.cos(stray) * cross(UP, outward) + np.sin(stray) * (np.cos(around) * UP + np.sin(around) * outward)
        kick = speeds * normalize(outward + _BLAST_LIFT * UP)
        self._state(Blasted).strike(step, chosen, kick, np.full_like(kick, np.nan), _BLAST_SPIN * speeds / size * axes)
        step.own(Blasted.name)["flail_phase"][chosen] = phase
        return is_caught

    @property
    def _pace(self) -> float:
        return self.program.anatomy.unit_speed

    def _with_ragdoll(self) -> Step:
        if not self.program.anatomy.ragdolls:
            raise FootfallError("This animal has no ragdoll. Fit one, and compile its graph again.")
        return self._between_ticks()

    def _blow(self, velocity: ArrayLike, at: ArrayLike | None, animals: Animals) -> tuple[Step, Array, Array, Array]:
        step, kick = self._with_ragdoll(), self._each("velocity", velocity, animals, (3,))
        kick = normalize(kick) * np.minimum(length(kick), _FASTEST * self._pace)[:, None]
        points = np.full_like(kick, np.nan) if at is None else self._each("at", at, animals, (3,))
        return step, self._chosen(animals), kick, points

    def _fell(self, step: Step, animals: Array, kick: Array, at: Array) -> None:
        """The feet are held by the ground while the body is not, so it tips over the way it is struck."""
        spin = _TOPPLING_SPIN * cross(UP, kick) / self.program.anatomy.hip_height
        self._state(Limp).strike(step, animals, kick, at, spin)
