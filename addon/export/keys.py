"""The keys that a file holds of a clip, and the tracks that they make."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...runtime import Clip
from ...runtime.arrays import Array, normalize
from ..authoring.signals.stillness import moves

# Of the largest number in a track, or of 1. A smaller change is rounding.
_UNCHANGED = 5e-6
LEAD = 1.1e-3
"""Seconds from the last key before a step to the step. Blender merges keys within a hundredth of a frame."""


class Keys(NamedTuple):
    """A clip's poses and curves keyed at arbitrary times, linear in between.

    A time that is given twice is a step: the first key is what leads up to it, and the second what follows. Unlike a
    flag on a channel, that stays true in any hierarchy and any space.
    """

    times: Array
    """`[key]` seconds, from 0."""
    samples: Clip
    """One pose for each key. Its own rate means nothing."""


class Tracks(NamedTuple):
    """Channels of one kind that have their keys at the same times."""

    targets: Array
    """`[target]` indices into the values that were given to `tracks_of`."""
    times: Array
    """`[key]` seconds, rising."""
    values: Array
    """`[key, target, number]`"""
    held: Array
    """`[key - 1]` whether the value stays until the next key."""

    @property
    def only_holds(self) -> bool:
        """Whether they change only in steps, and so can use step interpolation."""
        return bool(self.held.any() and not _changes(self.values)[~self.held].any())

    def with_leads(self) -> "Tracks":
        """With a key just before each step, so that they hold for a player that knows only linear keys."""
        steps = np.flatnonzero(self.held & (np.diff(self.times) > 2 * LEAD))
        return self._replace(
            times=np.insert(self.times, steps + 1, self.times[steps + 1] - LEAD),
            values=np.insert(self.values, steps + 1, self.values[steps], axis=0),
            held=np.insert(self.held, steps + 1, True),
        )


def tracks_of(times: Array, values: Array, is_rotation: bool = False) -> Iterator[Tracks]:
    """`values` `[key, target, number]` at the `times` of `Keys`, each target with only the steps that it takes.

    A target that never changes has only the first and the last key.
    """
    first = values[0]
    is_moving = moves(values, _UNCHANGED * np.maximum(np.abs(first).max(-1, keepdims=True), 1))
    if len(still := np.flatnonzero(~is_moving)):
        yield Tracks(still, times[[0, -1]], np.stack([first[still]] * 2), np.zeros(1, bool))
    if len(moving := np.flatnonzero(is_moving)):
        for tracks in _stepped_tracks(times, values[:, moving], is_rotation):
            yield tracks._replace(targets=moving[tracks.targets])


def _stepped_tracks(times: Array, values: Array, is_rotation: bool) -> Iterator[Tracks]:
    leading = np.flatnonzero(np.diff(times) == 0)
    changes = _changes(values)
    jumps = changes[leading]
    glides = jumps & changes[leading - 1]
    # A target that moves until it steps keeps its leading key, a little early.
    spans, early, values = times[leading] - times[leading - 1], times.copy(), values.copy()
    shares = np.minimum(LEAD / spans, 0.5)
    early[leading] -= shares * spans
    values[leading] += (values[leading - 1] - values[leading]) * shares[:, None, None]
    if is_rotation:
        values[leading] = normalize(values[leading])
    groups: dict[bytes, list[int]] = {}
    for target in range(values.shape[1]):
        groups.setdefault(jumps[:, target].tobytes() + glides[:, target].tobytes(), []).append(target)
    for targets in groups.values():
        jump, glide = jumps[:, targets[0]], glides[:, targets[0]]
        is_kept, held = np.ones(len(times), bool), np.zeros(len(times), bool)
        is_kept[leading] = glide
        held[leading[jump] - ~glide[jump]] = True
        yield Tracks(np.array(targets), early[is_kept], values[is_kept][:, targets], held[is_kept][:-1])


def _changes(values: Array) -> Array:
    """`[key - 1, target]` whether the next key differs."""
    sizes = np.maximum(np.abs(values).max((0, 2)), 1)
    return np.abs(np.diff(values, axis=0)).max(-1) > _UNCHANGED * sizes
