"""Hand edits as layers: how a bone's keys depart from those that were made for it, by phase.

A layer keeps the resolution that it was keyed at and is never resampled in place, so it loses no detail however
often the clip under it is made again.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ....runtime import quat, rigid
from ....runtime.arrays import Array, normalize
from ....runtime.clip import Clip

Layer = Array
"""`[key, 8]`: a phase, then a `rigid.difference` whose offset is in hip heights."""

SAME_PHASE = 1e-5
# Smaller departures are rounding: in quaternion components and hip heights.
_SAME = 1e-5
# A layer gets keys between frames where the frames alone would miss more than this share of its peak.
_MOST_MISSED = 0.02


def layer_between(written: Array, edited: Array, phases: Array, hip_height: float) -> Layer | None:
    """What turns one bone's transforms `written` `[key, 7]` into `edited`; None if they are the same."""
    difference = rigid.difference(_unit(written), _unit(edited))
    difference[:, 4:] /= hip_height
    if np.abs(difference - rigid.IDENTITY).max() < _SAME:
        return None
    return np.column_stack([phases, quat.unroll(difference[:, :4]), difference[:, 4:]])


def layered(made: Array, layers: Sequence[Layer], hip_height: float) -> tuple[Array, Array]:
    """The phases `[key]` and transforms `[key, 7]` to key for a bone with evenly spaced `made` `[pose, 7]`."""
    frames = np.linspace(0, 1, len(made))
    if not layers:
        return frames, made
    phases = merged_phases(frames, *(_missed(layer, frames) for layer in layers))
    keys = _unit(interpolated(phases, frames, made))
    for layer in layers:
        difference = _unit(interpolated(phases, layer[:, 0], layer[:, 1:]))
        difference[:, 4:] *= hip_height
        keys = rigid.add(keys, difference)
    return phases, keys


def with_edits_of(clip: Clip, made: Clip, edited: Clip) -> Clip:
    """`clip`, changed at each phase as `made` was to give `edited`."""
    difference = rigid.difference(made.sample(clip.phases), edited.sample(clip.phases))
    return replace(clip, poses=rigid.add(clip.poses, difference))


def merged_phases(phases: Array, *others: Array) -> Array:
    """`phases`, and whichever of `others` lie between them, in order."""
    for more in others:
        is_new = (np.abs(more[:, None] - phases).min(1) > SAME_PHASE) & (more > 0) & (more < 1)
        phases = np.union1d(phases, more[is_new])
    return phases


def interpolated(phases: Array, known: Array, values: Array) -> Array:
    """`values` `[known, channel]` at `phases`, channel by channel as linear F-curves give them."""
    return np.column_stack([np.interp(phases, known, channel) for channel in values.T])


def _missed(layer: Layer, frames: Array) -> Array:
    """The phases of the layer's keys that are too sharp for `frames` to show."""
    phases, values = layer[:, 0], layer[:, 1:]
    shown = interpolated(phases, frames, interpolated(frames, phases, values))
    return phases[np.abs(shown - values).max(1) > _MOST_MISSED * np.abs(values - rigid.IDENTITY).max()]


def _unit(transforms: Array) -> Array:
    rotation = transforms[:, :4].astype(np.float64)
    rotation = np.where(rotation.any(1, keepdims=True), rotation, quat.IDENTITY)
    return rigid.make(normalize(rotation), transforms[:, 4:])
