"""How far planted feet stray when a clip is sampled again at another rate."""

import numpy as np

from ...runtime import Anatomy, Clip, rigid
from ...runtime.arrays import Array, length

_SAMPLES_A_FRAME = 4
_SAME_TIME = 1e-6


def added_slide(anatomy: Anatomy, clip: Clip, fps: int, import_fps: int | None) -> float:
    """In body lengths, for `clip` written in whole frames at `fps`, and then sampled by an importer."""
    frames = max(round(clip.duration * fps), 1)
    grids = [np.linspace(0, 1, frames + 1)] * (frames != clip.frames)
    if import_fps and import_fps != fps:
        grids.append(np.append(np.arange(0, 1 - _SAME_TIME, fps / frames / import_fps), 1))
    phases = np.linspace(0, 1, clip.frames * _SAMPLES_A_FRAME + 1)
    planted = clip.planted(phases)
    # A grounded variant's feet skim along in their swing, and it is only shown at a stop.
    if not (grids and planted.any()) or clip.origin == "grounded":
        return 0.0
    keys, poses = clip.phases, clip.poses
    for grid in (*grids, phases):
        keys, poses = grid, _sampled(keys, poses, grid)
    before, after = (anatomy.skeleton.to_model(each)[:, anatomy.feet, 4:6] for each in (clip.sample(phases), poses))
    return float(length(after - before)[planted].max() / anatomy.body_length)


def _sampled(keys: Array, poses: Array, phases: Array) -> Array:
    place = np.interp(phases, keys, np.arange(len(keys)))
    before = np.minimum(place.astype(int), len(keys) - 2)
    return rigid.blend(poses[before], poses[before + 1], (place - before)[:, None])
