"""How long one of the animator's actions plays, whether it repeats, and at which frames to sample it."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from bpy.types import Action, FCurve, FModifier

from ....runtime.arrays import Array
from ....runtime.clip import MOST_FRAMES
from ....runtime.errors import FootfallError
from ..clips.channels import scene_fps
from ..clips.fcurves import added_modifiers, keys_of

_COMMON_RATES = (24, 25, 30, 30 / 1.001, 48, 50, 60, 60 / 1.001, 100, 120)
# How far off its grid a key may lie, in steps of the grid.
_ON_GRID = 0.02
# Curves that would take more of the longest cycle than this to line up again are cut at the longest.
_MOST_CYCLES = 12


class Span(NamedTuple):
    start: float
    end: float
    repeats: bool
    """Whether Blender is set to play it over and over."""


def played_span(action: Action, curves: Sequence[FCurve]) -> Span:
    """The action's manual frame range, or else what `curves`, which are those that play, take to do everything once."""
    moving = [curve for curve in curves if _moves(curve)]
    endless = [curve for curve in moving if (cycles := _cycles(curve)) and not cycles.cycles_after]
    if action.use_frame_range:
        return Span(action.frame_range[0], action.frame_range[1], action.use_cyclic)
    if endless and not any(len(curve.keyframe_points) > 1 for curve in moving if curve not in endless):
        start = min(float(keys_of(curve)[0, 0]) for curve in endless)
        return Span(start, start + _common_period({_period(curve) for curve in endless}), True)
    frames = [frame for curve in curves if curve not in endless for frame in _extent(curve)] or [0.0]
    start = min(frames)
    return Span(start, max([*frames, *(start + _period(curve) for curve in endless)]), action.use_cyclic)


def sample_frames(action: Action, curves: Sequence[FCurve], span: Span, count: int = 0) -> tuple[Array, float]:
    """The scene frames to sample, and their rate a second: `count` steps, or else those of the keys' own grid."""
    start, end, rate = span.start, span.end, scene_fps()
    length = (end - start) or 1.0
    if length > MOST_FRAMES:
        raise FootfallError(
            f"Action '{action.name}' is {length:,.0f} frames long, and the limit is {MOST_FRAMES:,}. "
            "Delete its stray keys, or set its frame range."
        )
    keyed = np.unique(np.concatenate([np.empty(0), *(keys_of(curve)[:, 0] for curve in curves)]))
    offsets = np.append(keyed[(keyed >= start) & (keyed <= end)] - start, length)
    steps = (offsets * fps / rate for fps in (rate, *_COMMON_RATES))
    fitting = (round(at[-1]) for at in steps if np.abs(at - at.round()).max() < _ON_GRID)
    count = count or next(fitting, 0) or _even_steps(offsets[:-1], length) or math.ceil(length)
    return np.linspace(start, end, count + 1), float(f"{count * rate / length:.6g}")


def _even_steps(offsets: Array, span: float) -> int:
    """The number of steps between keys that are evenly spread at an unusual rate, or else 0."""
    count = len(offsets) - 1
    is_even = count >= span / 2 and np.abs(offsets * count / span - np.arange(count + 1)).max() < _ON_GRID
    return count if is_even else 0


def _moves(curve: FCurve) -> bool:
    values = keys_of(curve)[:, 1]
    return bool((values != values[:1]).any()) or any(not modifier.mute for modifier in added_modifiers(curve))


def _cycles(curve: FCurve) -> FModifier | None:
    """The modifier that repeats the curve after its last key."""
    first = curve.modifiers[0] if curve.modifiers and len(curve.keyframe_points) > 1 else None
    return first if first and first.type == "CYCLES" and not first.mute and first.mode_after != "NONE" else None


def _period(curve: FCurve) -> float:
    return float(np.ptp(keys_of(curve)[:, 0])) * (2 if curve.modifiers[0].mode_after == "MIRROR" else 1)


def _common_period(periods: set[float]) -> float:
    longest = max(periods)
    laps = math.lcm(*(Fraction(longest / period).limit_denominator(100).denominator for period in periods if period))
    return longest * laps if laps <= _MOST_CYCLES else longest


def _extent(curve: FCurve) -> list[float]:
    """Frames that the curve needs: its first and last key, and those to which a modifier carries it on."""
    times = keys_of(curve)[:, 0].tolist()
    frames = times[:1] + times[-1:]
    if cycles := _cycles(curve):
        frames.append(times[-1] + (times[-1] - times[0]) * cycles.cycles_after)
    for modifier in curve.modifiers:
        if (
            modifier.use_restricted_range
            and not modifier.mute
            and modifier.type in ("NOISE", "GENERATOR", "FNGENERATOR")
        ):
            frames += [modifier.frame_start, modifier.frame_end]
    return frames
