# SPDX-License-Identifier: MIT
"""Falling under gravity, until there is ground or a deck to land on."""

import numpy as np

from ...arrays import UP, Array
from ...state import Arrays
from ..incline import FASTEST_FALL, face_slope
from .attached import board
from .base import MotionState, StateContext, Step
from .jump import Leaps

# Hip heights above the root from which ground still catches an animal that comes in from the side.
_CATCH = 0.75
# In units of sqrt(hip height / g): how long the legs take to leave their gait, and the body to level out.
_TUCK = 0.7
# The share of a jump's flight whose pose is held in a long fall, and how long before the ground it reaches on.
_HELD, _REACH = 0.6, 0.8


class Airborne(MotionState):
    """It keeps the velocity that it left with, and shows the second half of a jump if the graph has one."""

    name = "airborne"
    stages = ("aim", "slope", "ik")

    def __init__(self, context: StateContext) -> None:
        super().__init__(context)
        self._leaps = Leaps(context)

    def start(self, count: int) -> Arrays:
        # The floor catches an animal that has no ground under it at all.
        return {"velocity": np.zeros((count, 3)), "floor": np.zeros(count)}

    def move(self, step: Step, own: Arrays, animals: Array) -> None:
        body, dt = step.body, step.dt
        before, velocity = body["root"][animals, 4:], own["velocity"][animals]
        after = before + velocity * dt - UP * (self.gravity * dt * dt / 2)
        velocity[:, 2] = np.maximum(velocity[:, 2] - self.gravity * dt, -FASTEST_FALL)
        own["velocity"][animals] = velocity
        body["ground_gradients"][animals] *= np.exp(-dt / (_TUCK * self.beat))
        face_slope(body, np.exp(1j * body["heading"][animals]), animals)

        tops = np.column_stack([after[:, :2], before[:, 2] + _CATCH * self.context.anatomy.hip_height])
        ground = step.ground.probe(tops).heights
        ground = np.where(np.isnan(ground), np.minimum(own["floor"][animals], before[:, 2]), ground)
        decks, deck_heights = step.props.under(tops)
        floor = np.fmax(ground, deck_heights)
        self._pose(step, animals, np.maximum(after[:, 2] - floor, 0), velocity[:, 2])

        lands = (after[:, 2] <= floor) & (velocity[:, 2] < 0)
        after[lands, 2] = floor[lands]
        body["root"][animals, 4:] = after
        on_deck = lands & (deck_heights >= ground)
        if on_deck.any():
            board(step, animals[on_deck], decks[on_deck], velocity[on_deck])
        if (on_ground := lands & ~on_deck).any():
            step.walk_on(animals[on_ground], velocity[on_ground])

    def _pose(self, step: Step, animals: Array, height: Array, rising: Array) -> None:
        leaps = self._leaps
        if not len(leaps.clips):
            return
        left = (rising + np.sqrt(rising**2 + 2 * self.gravity * height)) / self.gravity
        flown = 1 - (1 - _HELD) * np.minimum(left / (_REACH * self.beat), 1)
        leap = leaps.entry_speeds.argmin()
        phase = leaps.lifts[leap] + (leaps.lands[leap] - leaps.lifts[leap]) * flown
        share = np.minimum(step.body["clip_share"][animals] + step.dt / (_TUCK * self.beat), 1)
        goes_on = (step.body["clip"][animals] == leaps.clips[leap]) & (step.body["clip_share"][animals] > 0)
        phase = np.where(goes_on, np.maximum(phase, step.body["clip_phase"][animals]), phase)
        step.show(animals, leaps.clips[leap], np.minimum(phase, leaps.lands[leap]), share)
