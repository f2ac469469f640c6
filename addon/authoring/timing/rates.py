"""Frame rates for clips, such that a loop ends on a whole frame of the scene."""

import math
from numbers import Real
from typing import cast

from ....runtime.anatomy import Anatomy
from ....runtime.clip import Clip
from ....runtime.errors import FootfallError
from .retiming import resampled, sped_up

SLOWEST, FASTEST = 10, 240
"""Frames a second. Any slower, and a gallop's stride has too few frames to hold four footfalls."""

# A graph plays between frames, where a hoof that is keyed to flip in one frame would swing through the ground.
_DRIVING_FPS = 120


class SceneRate(float):
    """A rate that was read from the scene. Unlike one that was typed, it may be no whole number, such as 29.97."""


def checked_rate(fps: float) -> int:
    if isinstance(fps, SceneRate):
        return cast(int, fps)
    if not isinstance(fps, Real) or fps not in range(SLOWEST, FASTEST + 1):
        shown = f"{float(fps):g}" if isinstance(fps, Real) else repr(fps)
        raise FootfallError(f"A frame rate of {shown} will not do. Give a whole number from {SLOWEST} to {FASTEST}.")
    return int(fps)


def usable_rate(scene_fps: float) -> float:
    """`scene_fps`, or the nearest multiple or fraction of it that clips can be made at."""
    rate = scene_fps * math.ceil(SLOWEST / scene_fps) / math.ceil(scene_fps / FASTEST)
    return round(rate) if math.isclose(rate, round(rate), rel_tol=1e-6) else rate


def driving_rate(scene_fps: float) -> float:
    """The multiple of the scene's rate at which a gait is repaired for driving."""
    return usable_rate(scene_fps * max(round(_DRIVING_FPS / scene_fps), 1))


def on_scene_frames(anatomy: Anatomy, clip: Clip, scene_fps: float) -> Clip:
    """A clip at the `driving_rate`, retimed to last a whole number of the scene's frames. Any other is left alone."""
    keys = max(round(clip.fps / scene_fps), 1)
    if not math.isclose(clip.fps, driving_rate(scene_fps)) or clip.frames % keys == 0:
        return clip
    frames = keys * max(round(clip.frames / keys), 1)
    return resampled(anatomy, sped_up(clip, clip.frames / frames), clip.fps)
