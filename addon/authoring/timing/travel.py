"""Where a clip's travel is keyed: nowhere (in place), or on a smooth root with the sway left on the hips."""

from dataclasses import replace

import numpy as np

from ....runtime import quat, rigid
from ....runtime.anatomy import Anatomy
from ....runtime.arrays import UP, Array, length
from ....runtime.clip import Clip
from ....runtime.feet.trunk import end_points
from ..posing.body import trunk_ends
from ..signals.smoothing import smoothed

# A loop that ends nearer than this to its start (body lengths, radians) does not travel or turn.
_STILL = 0.05
_STRAIGHT = np.radians(4)
# A root that changes less (metres, quaternion components) is still.
_KEYED = 1e-4
# A clip that is no loop has to go this many body lengths to count as travelling: a fall does not.
_ROAMING = 1.0
# A loop is never this many body lengths ahead of its mean pace, or behind.
_UNSTEADY = 0.6
# An in-place loop may stand this far from the origin, and face this far from ahead, and be left as it is.
_OFF_CENTRE = 0.75
_ASKEW = np.radians(30)
# Half a stride, in units of sqrt(hip height / gravity): wide enough to smooth every step away.
_HALF_STRIDE = 1.5


def steady_path(velocity: Array | tuple[float, float], turn_rate: float, seconds: Array) -> Array:
    """`[time, 7]` where a steady velocity and turn rate carry the root: a line or an arc."""
    heading = turn_rate * seconds
    # The chord of an arc points half-way through its turn.
    chord = np.outer(seconds * np.sinc(heading / (2 * np.pi)), (*velocity, 0))
    return rigid.make(quat.about(UP, heading), quat.rotate(quat.about(UP, heading / 2), chord))


def own_path(clip: Clip, phase: Array) -> Array:
    """`[time, 7]` the root at `phase`, by the clip's velocity and turn rate."""
    return steady_path(clip.velocity, clip.turn_rate, phase * clip.duration)


def headings(transforms: Array) -> Array:
    """Radians about Z, read from the sideways axis, which no amount of pitch disturbs."""
    left = quat.to_matrix(transforms[..., :4])[..., 0]
    return np.arctan2(left[..., 1], left[..., 0])


def travelled_path(anatomy: Anatomy, clip: Clip) -> Array | None:
    """`[pose, 7]` a smooth path on the ground under the trunk, or None if the clip is in place."""
    skeleton = anatomy.skeleton
    trunk, carriers = skeleton.leading_to(anatomy.tops)
    model = trunk.to_model(clip.poses[:, carriers].astype(np.float64))
    ends = end_points(model[:, carriers.searchsorted(anatomy.tops), 4:])
    axis = ends[:, 0] - ends[:, 1]
    yaw = np.unwrap(np.arctan2(axis[:, 0], -axis[:, 1]))
    rest = trunk_ends(anatomy, skeleton.model_rest).mean(0)
    under = (ends.mean(1) - quat.rotate(quat.about(UP, yaw), rest)) * [1, 1, 0]
    if clip.loop:
        return _steady_through(anatomy, clip, under, yaw)
    if length(under - under[0]).max() < _ROAMING * anatomy.body_length:
        return None
    spread = _HALF_STRIDE * anatomy.beat * clip.fps
    return rigid.make(quat.about(UP, _trend(yaw, spread)), _trend(under, spread))


def travels_steadily(anatomy: Anatomy, clip: Clip) -> bool:
    """Whether the trunk stays in place or keeps to one pace. A take from one stand to another does neither."""
    middle = trunk_ends(anatomy, anatomy.skeleton.to_model(clip.poses)).mean(1)[:, :2]
    if length(middle[-1] - middle[0]) < _ROAMING * anatomy.body_length:
        return True
    gone = np.append(0, length(np.diff(middle, axis=0)).cumsum())
    return bool(np.abs(gone - gone[-1] * clip.phases).max() < _UNSTEADY * anatomy.body_length)


def _trend(signal: Array, spread: float) -> Array:
    """A smoothed signal that keeps its slope at both ends."""
    pad = min(int(3 * spread), len(signal) - 1)
    padded = np.pad(signal, [(pad, pad)] + [(0, 0)] * (signal.ndim - 1), mode="reflect", reflect_type="odd")
    return smoothed(padded, min(spread, pad / 3), loop=False)[pad:-pad]


def _steady_through(anatomy: Anatomy, clip: Clip, under: Array, yaw: Array) -> Array | None:
    """The line or arc that a loop follows."""
    root = clip.poses[:, 0].astype(np.float64)
    turned = yaw[-1] - yaw[0] if abs(yaw[-1] - yaw[0]) > _STRAIGHT else 0.0
    moved = under[-1] - under[0]
    travels = length(moved) > _STILL * anatomy.body_length
    if not (travels or turned) and length(under.mean(0)) < _OFF_CENTRE * anatomy.body_length:
        return None

    # Where the root already follows the body, its own facing stands: a strafing clip keeps looking aside.
    facing = np.mean(yaw - turned * clip.phases)
    slack = _STILL * anatomy.body_length + abs(turned) * anatomy.body_length
    follows = length(root[-1, 4:] - root[0, 4:] - moved) < slack
    start = headings(root[0]) if abs(facing - headings(root[0])) < _ASKEW or (follows and clip.gait) else facing
    chord = quat.rotate(quat.about(UP, -start - turned / 2), moved * travels) / np.sinc(turned / (2 * np.pi + 1e-6))
    path = steady_path(chord[:2], turned, clip.phases)
    path = rigid.compose(rigid.make(quat.about(UP, start), np.zeros(3)), path)
    offset = (under - path[:, 4:]).mean(0)
    near = length(offset - root[0, 4:] * [1, 1, 0]) < _OFF_CENTRE * anatomy.body_length
    path[:, 4:] += root[0, 4:] * [1, 1, 0] if near else offset
    return path


def on_path(anatomy: Anatomy, poses: Array, path: Array) -> Array:
    """The same model poses, with the root at `path` `[pose, 7]` or `[7]` and all else made up by its children."""
    poses = poses.astype(np.float64)
    children = anatomy.skeleton.parents == 0
    poses[:, children] = rigid.compose(rigid.relative(path, poses[:, 0])[:, None], poses[:, children])
    poses[:, 0] = path
    return poses


def in_place(anatomy: Anatomy, clip: Clip) -> Clip:
    """`clip` on the spot, with a still root. If it had no speed of its own, it takes that of its travel."""
    path = travelled_path(anatomy, clip)
    poses = on_path(anatomy, clip.poses, rigid.IDENTITY if path is None else path)
    poses[:, 0] = rigid.IDENTITY
    if path is None or clip.speed or clip.turn_rate:
        return replace(clip, poses=poses)
    steps = rigid.relative(path[:-1], path[1:])
    x, y = (steps[:, 4:6].mean(0) * clip.fps).tolist()
    return replace(clip, poses=poses, velocity=(x, y), turn_rate=float(headings(steps).mean() * clip.fps))


def with_root_motion(anatomy: Anatomy, clip: Clip) -> Clip:
    """`clip` with its travel on the root: that of its keys if it has any, or else from its velocity and turn rate."""
    path = travelled_path(anatomy, clip)
    if path is not None and not (clip.loop and clip.gait):
        return replace(clip, poses=on_path(anatomy, clip.poses, path))
    if not (clip.loop or clip.speed or clip.turn_rate) and np.ptp(clip.poses[:, 0], axis=0).max() > _KEYED:
        # A lunge or a turn on the spot, too short to have a path, keeps the root that it was given.
        return clip
    still = in_place(anatomy, clip)
    poses = still.poses.copy()
    poses[:, 0] = own_path(still, still.phases)
    return replace(still, poses=poses)
