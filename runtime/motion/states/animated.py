# SPDX-License-Identifier: MIT
"""Root motion: the clip moves the root."""

import numpy as np

from ...arrays import TINY, Array, smoothstep
from ...plane import flat, spatial, upright
from ...state import Arrays
from .base import MotionState, Step

# In units of sqrt(hip height / g): how long the clip takes to come and go, and the body to straighten from a turn.
_FADE = 0.6
_TURN_POSTURE = ("glance", "turn_angle", "bend", "lean", "face_angle", "bracing")


class Animated(MotionState):
    """Plays a clip once, over the ground. The velocity that the animal came with gives way as the clip fades in."""

    name = "animated"

    def start(self, count: int) -> Arrays:
        return {"entry": np.zeros(count, complex), "come_in": np.zeros(count)}

    def begin(self, step: Step, animals: Array, clips: Array | int) -> None:
        own = step.own(self.name)
        own["entry"][animals], own["come_in"][animals] = flat(step.body["velocity"][animals]), 0
        step.body["drift"][animals] = step.body["spin"][animals] = step.body["clip_share"][animals] = 0
        # A share above zero says that the clip is in use.
        step.show(animals, clips, 0.0, TINY)
        step.switch(animals, self.name)

    def move(self, step: Step, own: Arrays, animals: Array) -> None:
        clips = step.body["clip"][animals]
        phases = np.minimum(step.body["clip_phase"][animals] + step.dt / self.context.roots.durations[clips], 1)
        moved, lift = self.play(step, own, animals, phases)
        with step.part(animals) as part:
            part["root"] = upright(part["root"][:, 4:] + spatial(moved), part["heading"])
            step.follow_ground(part, step.previous_root[animals])
            part["root"][:, 6] += lift
        if (is_over := phases == 1).any():
            step.walk_on(animals[is_over], step.body["velocity"][animals[is_over]], settle=False)

    def play(self, step: Step, own: Arrays, animals: Array, phases: Array) -> tuple[Array, Array]:
        """Show and turn to `phases`. Returns how far the root must go, X + iY in the world, and its height."""
        body, dt = step.body, step.dt
        clips, fade = body["clip"][animals], _FADE * self.beat
        before, after = self.context.roots.travel(clips, np.stack([body["clip_phase"][animals], phases]))
        own["come_in"][animals] = share = np.minimum(own["come_in"][animals] + dt / fade, 1)
        step.show(animals, clips, phases, np.minimum(share, (1 - phases) * self.context.roots.durations[clips] / fade))

        share, turn = smoothstep(share), after[:, 3] - before[:, 3]
        moved = flat(after - before) * np.exp(1j * (body["heading"][animals] - before[:, 3]))
        moved = moved * share * np.cos(body["slope_pitch"][animals]) + own["entry"][animals] * dt * (1 - share)
        body["heading"][animals] += turn
        body["turn_rate"][animals] = turn / dt
        body["speed"][animals] = body["step_speed"][animals] = np.abs(moved) / dt
        for name in _TURN_POSTURE:
            body[name][animals] *= np.exp(-dt / fade)
        return moved, after[:, 2] * share
