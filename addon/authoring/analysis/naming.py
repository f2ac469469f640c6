"""Naming a gait by its footfalls."""

import re
from dataclasses import dataclass

import numpy as np

from ....runtime.arrays import Array

# Shares of a stride.
_ALTERNATING = 0.37
_TOGETHER = 0.09
_LEAST_WALKING_DUTY = 0.52
# In hip heights: the stride at a Froude number of about 0.3, whatever the size and the tempo.
_LONGEST_WALK = 1.6
_GAIT_WORDS = r"walk|trot|run|gallop|canter|pace|amble|bound|hop|sprint|sneak|crawl|limp|strafe"


@dataclass(frozen=True)
class Footfalls:
    gait: str
    kind: str
    """As `gait`, but telling the kinds of gallop and bound apart."""
    lead: str | None = None
    """The side of the fore foot that lands second, in a gait that has a lead."""

    @property
    def is_paired(self) -> bool:
        """Whether left and right land close together, and not by turns."""
        return self.gait in ("canter", "gallop", "bound")


def names_a_gait(name: str) -> bool:
    """A hint, for a clip whose feet leave doubt."""
    return bool(re.search(_GAIT_WORDS, name.lower()))


def circular_mean(phases: Array) -> Array:
    return np.angle(np.exp(2j * np.pi * phases).sum(0)) / (2 * np.pi) % 1


def _signed(phase: float) -> float:
    return (phase + 0.5) % 1 - 0.5


def name_gait(middles: Array, duty: Array, stride: float) -> Footfalls:
    """From the phase of each foot's mid-stance, which sloppy contacts disturb less than they do a landing.

    `stride` is in hip heights.
    """
    fore_left, fore_right, hind_left, hind_right = middles.tolist()
    fore, hind = _signed(fore_right - fore_left), _signed(hind_right - hind_left)
    if (abs(fore) + abs(hind)) / 2 > _ALTERNATING:
        delay = float(circular_mean(np.array([fore_left - hind_left, fore_right - hind_right])))
        if abs(delay - 0.5) < _TOGETHER:
            return Footfalls("trot", "trot")
        if abs(_signed(delay)) < _TOGETHER:
            return Footfalls("pace", "pace")
        running = duty.max() < _LEAST_WALKING_DUTY and stride > _LONGEST_WALK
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
