# SPDX-License-Identifier: MIT
"""All the clips of a program in one table, so that any blend of them is a gather and a matrix product."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from .. import quat, rigid
from ..anatomy import Anatomy
from ..arrays import TINY, Array, dot, times
from ..clip import Clip
from ..feet.footholds import landings
from ..feet.goals import animated_goals
from ..feet.toes import footprints, toe_shares
from ..plane import flat
from .curves import CurveTable
from .events import EventTable
from .pose import Mix, Pose

# Gather this many bytes at a time, so that the rows are still in the processor's cache for the product.
_CHUNK_BYTES = 1 << 19
_NEIGHBOURS = np.arange(2)
# In frames: how far short of a key a clock may fall by rounding.
_ON_KEY = 1e-4
_SUM_OF_FOUR = np.pad(np.ones((4, 4), np.float32), (0, 3))


class _Rows(NamedTuple):
    local: Array
    feet: Array
    """`[row, 4, foot]` complex: the goals' place, sweep, travel, and lift + i * contact."""
    curves: Array


class ClipBank:
    """Clips by index. An additive is stored as its difference from its reference pose.

    A `Mix` counts one row for each pose. Behind those lie the `Clip.arrivals` of the clips that have holds, which
    `sample` takes in place of the second row of a pair.
    """

    def __init__(self, anatomy: Anatomy, clips: Sequence[Clip]) -> None:
        self.anatomy, self.clips = anatomy, tuple(clips)
        self.events, self.curves = EventTable(clips), CurveTable(anatomy, clips)
        self._bones = len(anatomy.skeleton)
        self.frames = np.array([clip.frames for clip in clips])
        self._first = np.cumsum(self.frames + 1) - (self.frames + 1)
        keys, arrivals = zip(*(_baked(anatomy, self.curves, clip) for clip in clips), strict=True)
        baked = [*keys, *filter(None, arrivals)]
        self._poses = np.concatenate([pose.local.reshape(len(pose.local), -1) for pose in baked])
        self._feet = np.concatenate([pose.feet.reshape(len(pose.feet), -1) for pose in baked]).view(float)
        self._curves = np.concatenate([pose.curves for pose in baked], dtype=np.float32)
        self._towards = self._arrival_rows() if any(arrivals) else None

    def _arrival_rows(self) -> Array:
        """`[row]` the row that each pose moves towards. A clip's last stays where it is."""
        towards, free = np.arange((self.frames + 1).sum()), (self.frames + 1).sum()
        for clip, first in zip(self.clips, self._first, strict=True):
            towards[first : first + clip.frames] = (free if clip.holds else first + 1) + np.arange(clip.frames)
            free += clip.frames * bool(clip.holds)
        return towards

    def mix(self, clips: Array, phases: Array, weights: Array) -> Mix:
        """Blend `clips` (`[term]` or `[animal, term]`) at `phases` 0..1 by `weights` `[animal, term]`."""
        frames = self.frames[clips]
        position = phases * frames
        if self._towards is None:
            before = np.minimum(position.astype(np.intp), frames - 1)
            rows = (before + self._first[clips])[..., None] + _NEIGHBOURS
        else:
            # A step has happened on its key, even where that is the clip's last or rounding falls just short of it.
            before = np.minimum((position + _ON_KEY).astype(np.intp), frames)
            position = np.maximum(position, before)
            rows = np.stack([before, np.minimum(before + 1, frames)], axis=-1) + self._first[clips][..., None]
        shares = np.empty((*before.shape, 2), np.float32)
        shares[..., 1] = weights * (position - before)
        shares[..., 0] = weights - shares[..., 1]
        return Mix(rows.reshape(len(rows), -1), shares.reshape(len(rows), -1))

    def unmixed(self, mix: Mix) -> tuple[Array, Array, Array]:
        """The clips, phases and weights `[animal, term]` that `mix` was made from."""
        rows, later = mix.rows[:, ::2], mix.weights[:, 1::2].astype(float)
        clips, weights = self._first.searchsorted(rows, side="right") - 1, mix.weights[:, ::2] + later
        return clips, (rows - self._first[clips] + later / np.maximum(weights, TINY)) / self.frames[clips], weights

    def pose_at(self, clips: Array, phases: Array) -> Pose:
        """One clip for each of `phases` `[animal]`, unblended. `clips` is `[animal]`, or `[1]` for all."""
        return self.sample(self.mix(clips[:, None], phases[:, None], np.ones((len(phases), 1))))

    def sample(self, mix: Mix) -> Pose:
        count, terms = mix.rows.shape
        rows, weights = mix.rows, mix.weights[:, None]
        if self._towards is not None:
            rows = rows.copy()
            rows[:, 1::2] = self._towards[rows[:, ::2]]
        local = np.empty((count, 1, self._poses.shape[1]), np.float32)
        chunk = max(1, _CHUNK_BYTES // (terms * self._poses[0].nbytes))
        for start in range(0, count, chunk):
            some = slice(start, start + chunk)
            np.matmul(weights[some], self._poses.take(rows[some], axis=0), out=local[some])
            normalized(local[some].reshape(-1, self._bones, 7))
        feet = (weights @ self._feet.take(rows, axis=0)).view(complex).reshape(count, 4, -1)
        place, sweep, travel, rest = feet.swapaxes(0, 1).copy()
        local = local.reshape(count, -1, 7)
        goals = animated_goals(local.take(self.anatomy.targets, axis=1), place, rest.real, rest.imag, sweep, travel)
        curves = (weights @ self._curves.take(rows, axis=0))[:, 0] if self._curves.size else local[:, 0, :0]
        return Pose(local, goals, curves)


def normalized(local: Array) -> Array:
    """Give the rotations of `local` `[animal, bone, 7]` unit length, in place."""
    # Whole rows of seven are several times quicker for numpy than four numbers out of every seven.
    lengths = times(local * local, _SUM_OF_FOUR)
    lengths += _floor(local.shape[1])
    local /= np.sqrt(lengths, out=lengths)
    return local


@cache
def _floor(bones: int) -> Array:
    """`[bone, 7]` added to the squared lengths: 1 leaves translations alone, and `TINY` avoids dividing by 0."""
    return np.tile(np.array([TINY] * 4 + [1] * 3, np.float32), (bones, 1))


def _baked(anatomy: Anatomy, table: CurveTable, clip: Clip) -> tuple[_Rows, _Rows | None]:
    """A row for each pose, and for a clip with holds a row for each of its arrivals."""
    curves, arriving = table.rows(clip)
    contacts = (clip.planted(clip.phases) | (clip.origin == "grounded")) & (not clip.reference)
    # Each arrival goes between its two poses, so that all are signed as one track.
    poses = np.insert(clip.poses, np.arange(1, len(clip.poses)), clip.arrivals, axis=0) if clip.holds else clip.poses
    local, prints = _additive(anatomy, poses, clip.reference) if clip.reference else _full(anatomy, poses)
    toes, lifts = flat(prints), prints[..., 2]
    keys = slice(None, None, 2 if clip.holds else 1)
    ahead = np.zeros((2, *contacts.shape)) if clip.reference else landings(clip, toes[keys])
    at_keys = _Rows(local[keys], np.stack([toes[keys], *ahead, lifts[keys] + 1j * contacts], axis=1), curves)
    if not clip.holds:
        return at_keys, None
    feet = at_keys.feet[1:].copy()
    feet[:, 0], feet[:, -1].real = toes[1::2], lifts[1::2]
    return at_keys, _Rows(local[1::2], feet, arriving)


def _full(anatomy: Anatomy, poses: Array) -> tuple[Array, Array]:
    """Local poses and footprints."""
    skeleton = anatomy.skeleton
    model = skeleton.to_model(poses)
    local = poses.copy()
    # The root belongs to the motion state, so its children take over whatever the clip does with it.
    top = skeleton.parents == 0
    local[:, top], local[:, 0] = model[:, top], rigid.IDENTITY
    local[:, anatomy.targets] = model[:, anatomy.feet]
    return _signed(local, skeleton.rest), footprints(anatomy.sole_points(model), toe_shares(anatomy))


def _additive(anatomy: Anatomy, poses: Array, reference: str) -> tuple[Array, Array]:
    local = rigid.difference(anatomy.skeleton.rest if reference == "rest" else poses[0], poses)
    local[:, [0, *anatomy.targets]] = rigid.IDENTITY
    return _signed(local, rigid.IDENTITY), np.zeros((len(local), len(anatomy.legs), 3))


def _signed(local: Array, reference: Array) -> Array:
    """Sign each bone's whole track towards `reference`, so that a plain sum blends any two clips."""
    rotations = quat.unroll(local[..., :4])
    away = dot(rotations, reference[..., :4]).sum(0) < 0
    return rigid.make(np.where(away[:, None], -rotations, rotations), local[..., 4:])
