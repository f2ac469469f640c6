# SPDX-License-Identifier: MIT
"""Everything that changes while a herd plays: arrays `[animal, ...]`, by owner and by name."""

import numpy as np

from .arrays import Array

Arrays = dict[str, Array]
State = dict[str, Arrays]

_GOLDEN = (5**0.5 - 1) / 2


def spread(count: int) -> Array:
    """`[animal]` offsets in 0..1, well apart for any count, so that a herd is not in step. The first is 0."""
    return np.arange(count) * _GOLDEN % 1


def drawn(seed: int, animals: Array, draws: Array) -> Array:
    """`[animal]` in 0..1: a hash (SplitMix64's), so that no animal's draws depend on another's."""
    bits = (animals.astype(np.uint64) << np.uint64(32)) + draws + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return (bits >> np.uint64(11)) / 2.0**53


def copied(state: State) -> State:
    return {owner: {name: array.copy() for name, array in arrays.items()} for owner, arrays in state.items()}


def carried_over(old: State, fresh: State) -> State:
    """`fresh`, but with the old arrays of each owner whose layout is unchanged.

    An owner's arrays refer to one another, so it keeps all of them or none.
    """
    return {
        owner: old[owner] if owner in old and _layout(old[owner]) == _layout(arrays) else arrays
        for owner, arrays in fresh.items()
    }


def _layout(arrays: Arrays) -> dict[str, object]:
    return {name: (array.shape, array.dtype) for name, array in arrays.items()}
