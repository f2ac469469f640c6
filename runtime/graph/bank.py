"""All the clips of a program in one table, so that any blend of them is a gather and a matrix product."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from .. import quat, rigid
from ..anatomy import Anatomy
from ..arrays import TINY, Array, dot, times
from ..clip import Clip
from ..toes import footprints, toe_shares
from .events import EventTable
from .pose import Mix, Pose

# Gather this many bytes at a time, so that the rows are still in the processor's cache for the product.
_CHUNK_BYTES = 1 << 19
_NEIGHBOURS = np.arange(2)
_SUM_OF_FOUR = np.pad(np.ones((4, 4), np.float32), (0, 3))


class ClipBank:
    """Clips by index. An additive is stored as its difference from its reference pose."""

    def __init__(self, anatomy: Anatomy, clips: Sequence[Clip]) -> None:
        self.clips = tuple(clips)
        self.events = EventTable(clips)
        self._bones = len(anatomy.skeleton)
        self.frames = np.array([clip.frames for clip in clips])
        self._first = np.cumsum(self.frames + 1) - (self.frames + 1)
        baked = [_additive(anatomy, clip) if clip.reference else _full(anatomy, clip) for clip in clips]
        self._poses = np.concatenate([pose.local.reshape(len(pose.local), -1) for pose in baked])
        feet = np.concatenate([np.dstack([pose.prints, pose.contacts]) for pose in baked])
        self._feet = feet.reshape(len(feet), -1).astype(np.float32)

    def mix(self, clips: Array, phases: Array, weights: Array) -> Mix:
        """Blend `clips` (`[term]` or `[animal, term]`) at `phases` 0..1 by `weights` `[animal, term]`."""
        frames = self.frames[clips]
        position = phases * frames
        before = np.minimum(position.astype(np.intp), frames - 1)
        shares = np.empty((*before.shape, 2), np.float32)
        shares[..., 1] = weights * (position - before)
        shares[..., 0] = weights - shares[..., 1]
        rows = (before + self._first[clips])[..., None] + _NEIGHBOURS
        return Mix(rows.reshape(len(rows), -1), shares.reshape(len(rows), -1))

    def unmixed(self, mix: Mix) -> tuple[Array, Array, Array]:
        """The clips, phases and weights `[animal, term]` that `mix` was made from."""
        rows, later = mix.rows[:, ::2], mix.weights[:, 1::2].astype(float)
        clips, weights = self._first.searchsorted(rows, side="right") - 1, mix.weights[:, ::2] + later
        return clips, (rows - self._first[clips] + later / np.maximum(weights, TINY)) / self.frames[clips], weights

    def sample(self, mix: Mix) -> Pose:
        count, terms = mix.rows.shape
        weights = mix.weights[:, None]
        local = np.empty((count, 1, self._poses.shape[1]), np.float32)
        chunk = max(1, _CHUNK_BYTES // (terms * self._poses[0].nbytes))
        for start in range(0, count, chunk):
            some = slice(start, start + chunk)
            np.matmul(weights[some], self._poses.take(mix.rows[some], axis=0), out=local[some])
            normalized(local[some].reshape(-1, self._bones, 7))
        feet = (weights @ self._feet.take(mix.rows, axis=0)).reshape(count, -1, 4)
        return Pose(local.reshape(count, -1, 7), feet[..., :3], feet[..., 3])


def normalized(local: Array) -> Array:
    """Give the rotations of `local` `[animal, bone, 7]` unit length, in place."""
    # Whole rows of seven are several times quicker for numpy than four numbers out of every seven.
    lengths = times(local * local, _SUM_OF_FOUR)
    lengths += _floor(local.shape[1])
    local /= np.sqrt(lengths, out=lengths)
    return local


@cache
def _floor(bones: int) -> Array:
    """A translation is divided by 1, and a rotation that cancelled out by something other than 0."""
    return np.tile(np.array([TINY] * 4 + [1] * 3, np.float32), (bones, 1))


def _full(anatomy: Anatomy, clip: Clip) -> Pose:
    skeleton = anatomy.skeleton
    model = skeleton.to_model(clip.poses)
    local = clip.poses.copy()
    # The root belongs to the motion state, so its children take over whatever the clip does with it.
    top = skeleton.parents == 0
    local[:, top], local[:, 0] = model[:, top], rigid.IDENTITY
    local[:, anatomy.targets] = model[:, anatomy.feet]
    contacts = clip.planted(clip.phases) | (clip.origin == "grounded")
    prints = footprints(anatomy.sole_points(model), toe_shares(anatomy))
    return Pose(_signed(local, skeleton.rest), prints, contacts)


def _additive(anatomy: Anatomy, clip: Clip) -> Pose:
    reference = anatomy.skeleton.rest if clip.reference == "rest" else clip.poses[0]
    local = rigid.difference(reference, clip.poses)
    # The targets keep the feet's place from before the additive, for leg IK to return to.
    local[:, [0, *anatomy.targets]] = rigid.IDENTITY
    feet = np.zeros((len(local), len(anatomy.legs), 4))
    return Pose(_signed(local, rigid.IDENTITY), feet[..., :3], feet[..., 3])


def _signed(local: Array, reference: Array) -> Array:
    """Sign each bone's whole track towards `reference`, so that a plain sum blends any two clips."""
    rotations = quat.unroll(local[..., :4])
    away = dot(rotations, reference[..., :4]).sum(0) < 0
    return rigid.make(np.where(away[:, None], -rotations, rotations), local[..., 4:])
