"""Naming a gait by its footfalls."""

from dataclasses import dataclass

import numpy as np

from ....runtime.arrays import Array

# Shares of a stride.
_ALTERNATING = 0.37
_TOGETHER = 0.09
_LEAST_WALKING_DUTY = 0.52
_FASTEST_WALK = 0.42  # Froude number


@dataclass(frozen=True)
class Footfalls:
    gait: str
    kind: str
    """As `gait`, but telling the kinds of gallop and bound apart."""
    lead: str | None = None
    """The side of the fore foot that lands second, in a gait that has a lead."""


def circular_mean(phases: Array) -> Array:
    return np.angle(np.exp(2j * np.pi * phases).sum(0)) / (2 * np.pi) % 1


def _signed(phase: float) -> float:
    return (phase + 0.5) % 1 - 0.5


def name_gait(middles: Array, duty: Array, froude: float) -> Footfalls:
    """From the phase of each foot's mid-stance, which sloppy contacts disturb less than they do a landing."""
    fore_left, fore_right, hind_left, hind_right = middles.tolist()
    fore, hind = _signed(fore_right - fore_left), _signed(hind_right - hind_left)
    if (abs(fore) + abs(hind)) / 2 > _ALTERNATING:
        delay = float(circular_mean(np.array([fore_left - hind_left, fore_right - hind_right])))
        if abs(delay - 0.5) < _TOGETHER:
            return Footfalls("trot", "trot")
        if abs(_signed(delay)) < _TOGETHER:
            return Footfalls("pace", "pace")
        running = duty.mean() < _LEAST_WALKING_DUTY and froude > _FASTEST_WALK
        return Footfalls("amble", "amble") if running else Footfalls("walk", "walk")

    lead = "right" if fore > 0 else "left"
    if abs(hind) < _TOGETHER:
        return Footfalls("bound", "bound") if abs(fore) < _TOGETHER else Footfalls("bound", "half_bound", lead)
    if fore * hind < 0:
        return Footfalls("gallop", "rotary_gallop", lead)
    diagonal = fore_left - hind_right if fore > 0 else fore_right - hind_left
    if abs(_signed(diagonal)) < _TOGETHER:
        return Footfalls("canter", "canter", lead)
    return Footfalls("gallop", "transverse_gallop", lead)
