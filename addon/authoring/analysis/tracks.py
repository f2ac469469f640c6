"""How the feet of a clip move, and the steady travel that best explains it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ....runtime import quat, rigid
from ....runtime.anatomy import Anatomy
from ....runtime.arrays import Array, dot, length, normalize
from ....runtime.clip import Clip
from ..posing.body import trunk_ends
from ..posing.feet import footing_of
from ..signals.smoothing import smoothed
from ..timing.travel import on_path, travelled_path

JITTER = 0.01
"""Seconds over which a captured marker's noise averages out."""

# Skin within about this many body lengths of a foot's lowest point bears its weight.
_PATCH = 0.004
# Frames in which no joint moves this share of its usual step are held.
_HELD = 0.02
# Drift to the side and turning below these shares of the speed are sloppiness, not intent.
_STRAIGHT = 0.25
_NOT_TURNING = 0.12


def bearing_steps(soles: Array, size: float) -> Array:
    """`[frame - 1, foot, 2]` how far the lowest skin of `soles` moves over the ground. Rolling is no movement."""
    heights = soles[1:, ..., 2] + soles[:-1, ..., 2]
    share = np.exp((heights.min(-1, keepdims=True) - heights) / (2 * _PATCH * size))
    return np.einsum("tfv,tfvi->tfi", share / share.sum(-1, keepdims=True), np.diff(soles[..., :2], axis=0))


def carried(path: Array, soles: Array) -> Array:
    """`soles` `[frame, foot, vertex, 3]` of an animal whose root is at `path` `[frame, 7]`."""
    return soles @ quat.to_matrix(path[:, :4]).swapaxes(1, 2)[:, None] + path[:, None, None, 4:]


def running_total(steps: Array) -> Array:
    return np.concatenate([np.zeros_like(steps[:1]), steps.cumsum(0)])


@dataclass(frozen=True, eq=False)
class Tracks:
    """The feet as seen from a smooth root that goes along with the body. A loop is laid out three times over."""

    soles: Array
    """`[frame, foot, vertex, 3]`."""
    toes: Array
    """`[frame, foot, 2]`."""
    trunk: Array
    """`[frame, 2]` its middle."""
    path: Array | None
    """`[frame, 7]` the root in the world, for a travelling clip that is no loop."""
    fps: float
    size: float
    """The body length."""

    @classmethod
    def of(cls, anatomy: Anatomy, clip: Clip) -> "Tracks":
        path = travelled_path(anatomy, clip)
        local = on_path(anatomy, clip.poses, rigid.IDENTITY if path is None else path)
        local[:, 0] = rigid.IDENTITY
        model = anatomy.skeleton.to_model(local)
        laps = np.arange(3 * clip.frames + 1) % clip.frames if clip.loop else np.s_[:]
        soles, toes = anatomy.sole_points(model)[laps], footing_of(anatomy).prints(model).toe[laps]
        if path is not None and not clip.loop:
            soles, toes = (smoothed(points, JITTER * clip.fps, loop=False) for points in (soles, toes))
        trunk = trunk_ends(anatomy, model).mean(1)[laps, :2]
        return cls(soles, toes, trunk, None if clip.loop else path, clip.fps, anatomy.body_length)

    @cached_property
    def heights(self) -> Array:
        """`[frame, foot]` of the lowest skin."""
        return self.soles[..., 2].min(-1)

    def reach(self, velocity: Array, turn_rate: float) -> Array:
        """`[frame, foot]` how far each toe is ahead, in the direction that this travel takes it."""
        return dot(self.toes, normalize(velocity + turn_rate * self.toes.mean(0)[:, ::-1] * [-1, 1]))

    def travel(self, contacts: list[tuple[int, int, int]], turning: bool = True) -> tuple[Array, float, Array]:
        """The velocity and turn rate that keep `(foot, first frame, last frame)` contacts stillest.

        Also the share of the planted feet's movement that this explains.
        """
        track, swept = self._bearing, self._swept
        rows, moved = [np.empty((0, 3))], [np.empty(0)]
        for foot, first, last in contacts:
            span = np.s_[first : last + 1, foot]
            frames = np.arange(first, last + 1.0)[:, None, None] * np.eye(2)
            terms = np.dstack([frames, swept[span] * turning]) / self.fps
            rows.append((terms - terms.mean(0)).reshape(-1, 3))
            moved.append((track[span].mean(0) - track[span]).ravel())
        return fit_travel(np.concatenate(rows), np.concatenate(moved), self.size)

    @cached_property
    def _bearing(self) -> Array:
        """`[frame, foot, 2]` how far the skin that bears each foot has moved."""
        return running_total(bearing_steps(self.soles, self.size))

    @cached_property
    def _swept(self) -> Array:
        """`[frame, foot, 2]` how far a turn of one radian a frame would have moved each foot."""
        middles = self.soles[..., :2].mean(2)
        return running_total((middles[1:] + middles[:-1])[..., ::-1] * [-0.5, 0.5])


def fit_travel(terms: Array, moved: Array, size: float) -> tuple[Array, float, Array]:
    """Least squares for `terms @ (velocity x, velocity y, turn rate) = moved`, with slight parts left out."""
    free = np.ones(3, bool)
    twist = np.linalg.lstsq(terms, moved, rcond=None)[0]
    speed = max(length(twist[:2]), abs(twist[2]) * size / 2)
    free[:2] = np.abs(twist[:2]) >= _STRAIGHT * speed
    free[2] = abs(twist[2]) * size / 2 >= _NOT_TURNING * speed * (1 + 2 * (length(twist[:2]) > 0.5 * speed))
    twist = np.linalg.lstsq(terms * free, moved, rcond=None)[0] * free + 0.0
    explained = 1 - np.square(terms @ twist - moved).sum() / max(np.square(moved).sum(), 1e-12)
    return twist[:2], float(twist[2]), explained


def frame_steps(anatomy: Anatomy, clip: Clip) -> Array:
    """`[frame - 1]` the farthest that a joint moves to the next frame; zero where the pose is held."""
    joints = anatomy.skeleton.to_model(clip.poses)[..., 4:]
    steps = length(np.diff(joints, axis=0)).max(1)
    return steps * (steps > max(_HELD * np.quantile(steps, 0.9), 1e-5 * anatomy.body_length))


def moving_range(anatomy: Anatomy, clip: Clip) -> tuple[int, int]:
    """The first and last pose of `clip` without the held frames at its ends."""
    moving = np.flatnonzero(frame_steps(anatomy, clip))
    return (int(moving[0]), int(moving[-1]) + 1) if len(moving) else (0, clip.frames)
