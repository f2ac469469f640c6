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
