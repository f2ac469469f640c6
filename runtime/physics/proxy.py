# SPDX-License-Identifier: MIT
"""The whole animal as one upright rigid body of mass 1, free to slide and to turn about Z.

Its velocity is `speed` along its heading, which the legs take up as steps, plus `drift`, a skid that they brake.
Level vectors are complex: X + iY in the world.
"""

import numpy as np

from ..anatomy import FORE, Anatomy
from ..arrays import TINY, Array
from ..motion.settings import Proxy
from ..plane import spatial, upright
from ..state import Arrays

# In body lengths: the radius of gyration about Z, and the arm at which the feet resist a spin.
_GYRATION, _FOOT_ARM = 0.45, 0.5
# In units of sqrt(hip height / g): the half-life of the lean against a skid or a rope.
_BRACE_LAG = 0.4
# The share of a level force, against the weight, that shows as lean.
_LEANING = 0.45
_RELAXED = 0.01
# Radians in a time of sqrt(hip height / g): the fastest that a push spins an animal on its feet.
_FASTEST_SPIN = 3.0


def collar_of(anatomy: Anatomy) -> tuple[int, Array]:
    """The bone that a rope is tied to, and the knot in model space at rest."""
    bone = anatomy.neck[len(anatomy.neck) // 2] if anatomy.neck else anatomy.spine[-1]
    rest = anatomy.skeleton.model_rest[:, 4:]
    return bone, (rest[bone] if anatomy.neck else rest[anatomy.tops[FORE]].mean(0)) * [0, 1, 1]


class ProxyBody:
    def __init__(self, settings: Proxy, anatomy: Anatomy) -> None:
        self._settings, self.length = settings, anatomy.body_length
        self.size, self.beat, self.gravity = anatomy.hip_height, anatomy.beat, anatomy.gravity
        self.inertia = (_GYRATION * anatomy.body_length) ** 2
        self.collar = collar_of(anatomy)[1]

    def shove(self, body: Arrays, animals: Array, impulse: Array, arm: Array) -> None:
        """Apply `impulse`, in metres a second, at `arm` from the root."""
        spin = body["spin"][animals] + (arm.conj() * impulse).imag / self.inertia
        body["spin"][animals] = np.clip(spin, -_FASTEST_SPIN / self.beat, _FASTEST_SPIN / self.beat)
        forward = -1j * np.exp(1j * body["heading"][animals])
        velocity = body["speed"][animals] * forward + body["drift"][animals] + impulse
        body["speed"][animals] = speed = np.maximum((velocity / forward).real, 0)
        body["drift"][animals] = velocity - speed * forward

    def skid(self, body: Arrays, dt: float) -> None:
        """After steering: slide and spin, brake both, and turn to go with the slide."""
        braking = self._settings.grip * self.gravity * dt
        drift, spin = body["drift"], body["spin"]
        drift = drift * np.maximum(1 - braking / (np.abs(drift) + TINY), 0)
        spin = spin * np.maximum(1 - braking * _FOOT_ARM * self.length / self.inertia / (np.abs(spin) + TINY), 0)
        aside = (drift / np.exp(1j * body["heading"])).real
        body["heading"] = body["heading"] + (spin + self._settings.stumble * aside / self.length) * dt
        body["root"] = upright(body["root"][:, 4:] + spatial(drift * dt), body["heading"])
        body["drift"], body["spin"] = drift, spin

    def brace(self, body: Arrays, pull: Array, dt: float) -> None:
        """Lean against the skid and against a rope's `pull`, in metres a second squared."""
        drift = body["drift"]
        load = pull + drift / np.maximum(np.abs(drift) / (self._settings.grip * self.gravity), self.beat / 2)
        lean = -_LEANING * load / (self.gravity * np.exp(1j * body["heading"]))
        brace_for(body, lean, (load != 0) * 1.0, _BRACE_LAG * self.beat, dt)


def brace_for(body: Arrays, lean: Array, share: Array, half_life: float, dt: float) -> None:
    """Filter the values that drive the brace poses. `lean` is in model space: level metres for each metre up."""
    taken = 1 - 0.5 ** (dt / half_life) if half_life else 1.0
    wanted = {"brace_pitch": np.arctan(-lean.imag), "brace_roll": np.arctan(lean.real), "bracing": share}
    for name, value in wanted.items():
        body[name] = body[name] + (value - body[name]) * taken
    body["bracing"] *= (share > 0) | (body["bracing"] > _RELAXED)
