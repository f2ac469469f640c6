"""Rolling hills in the animal's own size. It starts in a valley, and meets a slope whichever way it goes."""

import math

import numpy as np

from ....runtime import Anatomy
from ....runtime.arrays import Array, smoothstep
from ...authoring.scenario.courses import sheet
from ...authoring.scenario.playground import Course

STEEPEST = 25.0
"""Degrees."""

# In body lengths: how far the hills reach, the rim over which they sink to the floor, and how far that reaches.
_REACH, _RIM, _FLOOR = 48, 14, 400
# In body lengths from crest to crest. They share no multiple nearby, so that no two hills are alike.
_HILLS, _SWELL = 17.0, 41.0
# In body lengths: keeps the valleys clear of the floor and of Blender's grid, which would flicker through.
_CLEARANCE = 0.004
_VALLEY, _CREST, _STRIPE = (0.38, 0.56, 0.38), (0.62, 0.7, 0.45), 0.92


def rolling_hills(anatomy: Anatomy) -> Course:
    steps = np.arange(-_REACH, _REACH + 1.0)
    x, y = np.meshgrid(steps, steps)
    heights = _heights(x, y)
    hills = sheet(np.stack([x, y, heights + _CLEARANCE], axis=-1) * anatomy.body_length)
    shades = np.where((x + y) % 2, _STRIPE, 1.0)[:-1, :-1, None]
    colours = shades * (_VALLEY + (heights / heights.max())[:-1, :-1, None] * np.subtract(_CREST, _VALLEY))
    corners = np.stack([*np.meshgrid((-1, 1), (-1, 1)), np.zeros((2, 2))], axis=-1)
    return Course(hills, colours.reshape(-1, 3).repeat(2, axis=0), sheet(corners * _FLOOR * anatomy.body_length))


def _heights(x: Array, y: Array) -> Array:
    """Over a grid of whole body lengths, and in them."""
    hills = 1 - np.cos(math.tau * x / _HILLS) * np.cos(math.tau * y / _HILLS)
    swell = 1 - np.cos(math.tau * (0.8 * x + 0.6 * y) / _SWELL)
    inland = (_REACH - np.maximum(abs(x), abs(y))) / _RIM
    heights = (hills + 0.7 * swell) * smoothstep(inland)
    return np.asarray(heights * math.tan(math.radians(STEEPEST)) / np.hypot(*np.gradient(heights)).max())
