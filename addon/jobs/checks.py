"""Checks on what a person typed. Each returns the value in its proper form, or says how to put it right."""

from numbers import Real
from typing import cast

from ...runtime.errors import FootfallError
from ..authoring.tools.rates import FASTEST, SLOWEST

FRAME_RATES = range(SLOWEST, FASTEST + 1)
HIP_HEIGHTS = (0.005, 50.0)
"""Metres: from a shrew to a monster."""


class SceneRate(float):
    """A rate that was read from the scene. Unlike one that was typed, it may be no whole number, such as 29.97."""


def frame_rate(fps: float) -> int:
    if isinstance(fps, SceneRate):
        return cast(int, fps)
    if not isinstance(fps, Real) or fps not in FRAME_RATES:
        raise FootfallError(
            f"A frame rate of {_shown(fps)} will not do. "
            f"Give a whole number from {FRAME_RATES[0]} to {FRAME_RATES[-1]}."
        )
    return int(fps)


def hip_height(metres: float) -> float:
    low, high = HIP_HEIGHTS
    if not (isinstance(metres, Real) and low <= metres <= high):
        raise FootfallError(f"A hip height of {_shown(metres)} will not do. Give metres, from {low:g} to {high:g}.")
    return metres


def _shown(value: object) -> str:
    return f"{float(value):g}" if isinstance(value, Real) else repr(value)
