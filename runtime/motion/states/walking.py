# SPDX-License-Identifier: MIT
"""The states of an animal on its own feet on the ground: steered, pushed about, or coming back from something else."""

import numpy as np

from ...arrays import Array
from ...physics.proxy import ProxyBody
from ...physics.rope import Ropes
from ...plane import spatial
from ...state import Arrays
from .base import MotionState, StateContext, Step

# In units of sqrt(hip height / g): how long a clip takes to fade after its state is over.
_FADE = 1.0


class Procedural(MotionState):
    """Steering moves the root, and the gaits match it."""

    name = "procedural"

    def move(self, step: Step, own: Arrays, animals: Array) -> None:
        if len(animals) == len(step.previous_root):
            self._walk(step, step.body, step.previous_root)
        else:
            with step.part(animals) as part:
                self._walk(step, part, step.previous_root[animals])
        _fall(step, animals)

    def _walk(self, step: Step, body: Arrays, previous_root: Array) -> None:
        self.context.steered.step(body, step.ground, step.dt)
        step.follow_ground(body, previous_root)


class Pushed(MotionState):
    """The animal is one rigid body, which still steers. It lasts until the skid is over and no rope is on it."""

    name = "proxy"

    def __init__(self, context: StateContext) -> None:
        super().__init__(context)
        self.proxy = ProxyBody(context.graph.proxy, context.anatomy)
        self.ropes = Ropes(context.graph.proxy, self.proxy)

    def start(self, count: int) -> Arrays:
        return self.ropes.start(count)

    def move(self, step: Step, own: Arrays, animals: Array) -> None:
        body, ropes = step.body, step.own(Pushed.name)
        with step.part(animals) as part:
            self.context.steered.step(part, step.ground, step.dt)
            self.proxy.skid(part, step.dt)
        self.ropes.pull(ropes, body, animals, step.props, step.dt)
        with step.part(animals) as part:
            self.proxy.brace(part, ropes["force"][animals], step.dt)
            step.follow_ground(part, step.previous_root[animals])
        self._leave(step, animals)
        _fall(step, animals)

    def _leave(self, step: Step, animals: Array) -> None:
        body = step.body
        is_busy = self.ropes.is_tied(step.own(Pushed.name)) | (body["drift"] != 0) | (body["spin"] != 0)
        step.switch(animals[~is_busy[animals] & (body["bracing"][animals] == 0)], Procedural.name)


class Recovering(Pushed):
    """The way back to walking from any state: the velocity is kept, and the clip on show plays on and fades."""

    name = "recovering"

    def start(self, count: int) -> Arrays:
        return {}

    def _leave(self, step: Step, animals: Array) -> None:
        step.switch(animals[fade_clip(step, animals) == 0], Pushed.name)


def fade_clip(step: Step, animals: Array) -> Array:
    """Play on whatever is on show, and return the share that is left of it."""
    clips, phases, shares = (step.body[name][animals] for name in ("clip", "clip_phase", "clip_share"))
    shares = np.maximum(shares - step.dt / (_FADE * step.context.anatomy.beat), 0)
    step.show(animals, clips, np.minimum(phases + step.dt / step.context.roots.durations[clips], 1), shares)
    return shares


def take_off(step: Step, animals: Array, velocity: Array) -> None:
    """Into the air, with a world `velocity` `[animal, 3]`."""
    own = step.own("airborne")
    own["velocity"][animals], own["floor"][animals] = velocity, step.body["root"][animals, 6]
    step.switch(animals, "airborne")


def _fall(step: Step, animals: Array) -> None:
    """Make airborne those of `animals` that have walked off an edge."""
    body = step.body
    if np.count_nonzero(body["fall_speed"]):
        animals = animals[body["fall_speed"][animals] > 0]
        level = -1j * np.exp(1j * body["heading"][animals]) * body["speed"][animals] + body["drift"][animals]
        take_off(step, animals, spatial(level, -body["fall_speed"][animals]))
        body["fall_speed"][animals] = 0
