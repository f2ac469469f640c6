"""Turn the evaluated poses of the animator's rig into poses of the game skeleton."""

from dataclasses import replace

import numpy as np

from ....runtime import quat, rigid
from ....runtime.anatomy import Anatomy
from ....runtime.arrays import UP, Array, length
from ....runtime.channels import Channel, Channels
from ....runtime.clip import Clip
from ....runtime.scaling import Decomposed, decomposed
from ..timing.travel import travels_steadily

GAINED_FRAME = "gained_frame"
"""In a captured clip's recipe: whether its last frame was added, to close its loop."""
NOTICEABLE = 0.01
"""Shear below this is not worth a word."""

_RIGID = 1e-4
# How long before a frame to look for a step, as a share of a frame; and the least change that is one.
_INSTANT, LEAST_STEP = 0.02, 2e-4
# Nearer to upside down than this, a transform has no heading to speak of.
_HAS_HEADING = 0.3
# As shares of the body length:
_CLOSED, _ROUNDING = 0.005, 1e-5
_LANDMARK = 0.1
_TRAVELS = 0.2
_FEWEST_IN_CYCLE = 6
# Some foot is on the ground for longer than this share of a clip. One that dips well under it, as in a death, is not.
_SUNKEN_SHARE = 0.35
# The gap between a cycle's ends, in steps from one frame to the next: a frame is missing above the first.
_MISSING_FRAME = 0.6
_WIDEST_SEAM = 2.0
# The same gap as a share of the farthest that the pose gets from its first.
_RETURNED = 0.75


def follow(anatomy: Anatomy, matrices: Array) -> Decomposed:
    """The poses and scales of `matrices` `[frame, bone, 4, 4]`, which are in game space.

    The root keeps only its travel over the ground and its heading; whatever else it did goes to the body.
    """
    matrices = matrices.copy()
    matrices[:, 0] = rigid.to_matrix(on_ground(rigid.from_matrix(matrices[:, 0])))
    matrices[:, anatomy.targets] = matrices[:, :1]
    poses, scales, shear = decomposed(anatomy.skeleton, matrices)
    # A socket that was added to a target rides on it.
    riders = np.any([anatomy.skeleton.subtree(target) for target in anatomy.targets], axis=0)
    poses[:, riders] = anatomy.skeleton.rest[riders]
    poses = anatomy.with_targets(poses)
    poses[..., :4] = quat.align(poses[..., :4], anatomy.skeleton.rest[:, :4])
    return Decomposed(poses, scales, shear)


def just_before(frames: Array) -> Array:
    """`[frame - 1]` the instant before each frame but the first."""
    return frames[1:] - _INSTANT * np.diff(frames)


def steps(values: Array, before: Array) -> Array:
    """`[frame - 1, ...]` whether `values` `[frame, ..., number]` reach the next frame more by a jump than by sliding.

    `before` has their values `just_before` those frames.
    """
    return length(values[1:] - before) > np.maximum(length(before - values[:-1]), LEAST_STEP)


def with_carried_holds(anatomy: Anatomy, curves: Channels, holds: Channels) -> dict[Channel, Array]:
    """`holds`, and those that follow from them: a step in scale moves the joints below."""
    skeleton = anatomy.skeleton
    carried = {c: held for c, held in holds.items() if c.kind in ("rotation", "location") or c in curves}
    for channel, held in list(carried.items()):
        if channel.kind == "scale":
            jumps = held & np.diff(curves[channel], axis=0).any(1)
            for bone in np.flatnonzero(skeleton.subtree(int(channel.target)))[1:].tolist():
                carried[Channel("location", bone)] = jumps | carried.get(Channel("location", bone), False)
    return carried


def on_ground(transforms: Array) -> Array:
    """`[frame, 7]` with only their heading and their place on the ground plane."""
    w, z = transforms[:, 0], transforms[:, 3]
    known = np.flatnonzero(np.hypot(w, z) > _HAS_HEADING)
    heading = np.zeros(len(transforms))
    if len(known):
        heading = np.interp(np.arange(len(transforms)), known, np.unwrap(2 * np.arctan2(z, w)[known]))
    return rigid.make(quat.about(UP, heading), transforms[:, 4:] * (1, 1, 0))


def object_travel(motion: Array) -> Array:
    """What counts of an object's keyed `motion` `[frame, 4, 4]` from its built place, in game space.

    Where the object happened to be when the rig was built does not: travel starts at the origin.
    """
    start = motion[0]
    is_still = np.abs(motion - start).max() < _RIGID
    is_resized = abs(np.linalg.det(start) - 1) > 3 * NOTICEABLE
    if not (is_still or is_resized):
        start = rigid.to_matrix(on_ground(rigid.from_matrix(motion[:1])))[0]
    return np.linalg.pinv(start) @ motion


def as_loop(anatomy: Anatomy, clip: Clip, repeats: bool = False) -> Clip:
    """`clip` as a loop if it `repeats` or ends as it began at a steady pace, and otherwise as it is."""
    poses = _closed(anatomy, clip.poses)
    if poses is not None and not repeats and not travels_steadily(anatomy, clip):
        poses = None
    if poses is None or len(poses) == len(clip.poses):
        return replace(clip, loop=repeats or poses is not None)
    return replace(
        clip,
        poses=poses,
        loop=True,
        curves={channel: np.concatenate([values, values[:1]]) for channel, values in clip.curves.items()},
        holds={channel: np.append(held, True) for channel, held in clip.holds.items()},
        events=tuple((phase * clip.frames / (clip.frames + 1), name) for phase, name in clip.events),
        recipe=clip.recipe | {GAINED_FRAME: True},
    )


def _closed(anatomy: Anatomy, poses: Array) -> Array | None:
    """Local `poses` `[frame, bone, 7]` as a loop, or None if they do not end as they began, travel aside.

    A cycle that stops one frame short of its first pose, as is usual for playback in Blender, gains that frame.
    """
    points = landmarks(anatomy, poses).reshape(len(poses), -1, 3)
    away = np.sqrt(np.square(points - points[0]).sum(-1).mean(-1))
    step = np.median(np.sqrt(np.square(np.diff(points, axis=0)).sum(-1).mean(-1)))
    comes_back = len(poses) > _FEWEST_IN_CYCLE and away[-1] < min(_WIDEST_SEAM * step, _RETURNED * away.max())
    if not comes_back:
        return poses if length(points[-1] - points[0]).max() < _CLOSED * anatomy.body_length else None
    if away[-1] < max(_MISSING_FRAME * step, _ROUNDING * anatomy.body_length):
        return poses
    closing = poses[0].copy()
    closing[0] = rigid.compose(poses[-1, 0], rigid.relative(poses[-2, 0], poses[-1, 0]))
    # Travel on the body goes on as well.
    around = anatomy.skeleton.parents == 0
    shifts = poses[[0, 1, -2, -1], anatomy.body, 4:6]
    travel = shifts[3] - shifts[0] + (shifts[1] - shifts[0] + shifts[3] - shifts[2]) / 2
    if length(travel) > _TRAVELS * anatomy.body_length:
        closing[around, 4:6] += travel
    return np.concatenate([poses, closing[None]])


def landmarks(anatomy: Anatomy, poses: Array) -> Array:
    """`[frame, bone - 1, 3, 3]` points a little off each joint, so that its turn shows too, without any travel."""
    poses = poses.copy()
    poses[:, 0] = rigid.IDENTITY
    model = anatomy.skeleton.to_model(poses)[:, 1:]
    points = quat.to_matrix(model[..., :4]).swapaxes(-1, -2) * (_LANDMARK * anatomy.body_length) + model[..., None, 4:]
    points[..., :2] -= points[..., :2].mean((1, 2), keepdims=True)
    return points


def floor_of(anatomy: Anatomy, poses: Array) -> float:
    """The height of the ground that local `poses` `[frame, bone, 7]` tread on."""
    heights = anatomy.sole_points(anatomy.skeleton.to_model(poses))[..., 2].min(-1)
    lowest, usual = np.median(heights.min(0)), np.quantile(heights.min(1), _SUNKEN_SHARE)
    return float(lowest if usual - lowest < _LANDMARK / 2 * anatomy.body_length else usual)
