"""Making a loop of a clip: trimming its still ends, and closing the gap between its last pose and its first."""

from dataclasses import replace

import numpy as np

from ....runtime import quat, rigid
from ....runtime.anatomy import Anatomy
from ....runtime.arrays import Array, smoothstep
from ....runtime.channels import Channel, values_of
from ....runtime.clip import Clip
from ..analysis.tracks import frame_steps, moving_range
from ..timing.retiming import cut

# The share of a loop, at its end, in which a curve returns to its first value.
_CURVE_RETURN = 0.2
# A curve that changes by less than this in a frame is still.
_STILL = 1e-5


def trimmed(anatomy: Anatomy, clip: Clip) -> Clip:
    """`clip` without the frames at its ends in which nothing happens. Events there move to the new ends."""
    kept = np.zeros(clip.frames, bool)
    kept[slice(*moving_range(anatomy, clip))] = True
    if clip.gait in (None, "idle"):
        for values in clip.curves.values():
            kept |= np.abs(np.diff(values, axis=0)).max(1) > _STILL
    # The still frames of a stepped loop are its timing.
    kept |= clip.loop and _stepped_poses(clip).any()
    start, end = (np.flatnonzero(kept)[[0, -1]] + [0, 1]) / clip.frames
    events = tuple((min(max(phase, float(start)), float(end)), name) for phase, name in clip.events)
    return cut(replace(clip, events=events), float(start), float(end), clip.loop)


def without_stall(anatomy: Anatomy, clip: Clip) -> Clip:
    """A cycle whose keys end early holds its last pose, and then jumps to its first. It goes on through the hold."""
    moving = np.flatnonzero(frame_steps(anatomy, clip)[:-1])
    if clip.gait in (None, "idle") or not len(moving):
        return clip
    last, poses = moving[-1] + 1, clip.poses.copy()
    going_on = rigid.blend(poses[last], poses[-1], np.linspace(0, 1, len(poses) - last)[:, None])
    poses[last:] = np.where(_stepped_poses(clip), poses[last:], going_on)
    return replace(clip, poses=poses)


def closed(clip: Clip) -> Clip:
    """The gap between the last pose and the first is made up little by little over the whole clip.

    A channel that moves only in steps takes one more across the gap instead.
    """
    poses = clip.poses.astype(np.float64)
    gap = np.where(_stepped_poses(clip), rigid.IDENTITY, rigid.difference(poses[-1], poses[0]))
    share = (clip.phases - 0.5)[:, None, None]
    poses = rigid.add(poses, rigid.make(quat.from_vector(share * quat.to_vector(gap[:, :4])), share * gap[:, 4:]))
    poses[-1] = poses[0]

    stepped = _stepped(clip)
    holds = {**clip.holds, **{channel: np.append(clip.holds[channel][:-1], True) for channel in stepped}}
    # Spread over the whole clip, a curve's gap would half show a hidden part or half close an eye throughout.
    returning, curves = smoothstep(1 + (clip.phases[:, None] - 1) / _CURVE_RETURN), {}
    for channel, values in clip.curves.items():
        returned = values + (values[0] - values[-1]) * returning * (channel not in stepped)
        curves[channel] = returned.clip(values.min(0), values.max(0))
        curves[channel][-1] = values[0]

    def joined(spans: tuple[tuple[float, float], ...]) -> tuple[tuple[float, float], ...]:
        wraps = len(spans) > 1 and spans[0][0] <= 0 and spans[-1][1] >= 1 and not clip.loop
        return (*spans[1:-1], (spans[-1][0], spans[0][1] + 1)) if wraps else spans

    return replace(clip, poses=poses, curves=curves, holds=holds, loop=True, contacts=tuple(map(joined, clip.contacts)))


def _stepped(clip: Clip) -> list[Channel]:
    """The channels that move only in the steps of Constant keys."""
    return [
        channel
        for channel, held in clip.holds.items()
        if np.abs(np.diff(values_of(channel, clip.poses, clip.curves), axis=0))[~held].max(initial=0) <= _STILL
    ]


def _stepped_poses(clip: Clip) -> Array:
    """`[bone, 7]` the numbers of a pose that are `_stepped`."""
    stepped = np.zeros(clip.poses.shape[1:], bool)
    for kind, bone in _stepped(clip):
        if kind in ("rotation", "location"):
            stepped[int(bone), np.s_[:4] if kind == "rotation" else np.s_[4:]] = True
    return stepped
