"""Most bones of a large rig hold still in most clips, and need working out only once."""

from collections.abc import Callable

import numpy as np

from ....runtime.arrays import Array


def moves(values: Array, least: Array | float = 0.0) -> Array:
    """`[bone]` whether any number of `values` `[pose, bone, number]` varies by more than `least`."""
    return (np.ptp(values, axis=0) > least).any(-1)


def for_each_bone(convert: Callable[[Array, Array], Array], values: Array) -> Array:
    """`convert(values, bones)` for all of `values` `[pose, bone, number]`. It must treat each bone by itself."""
    converted = convert(values[:1], np.arange(values.shape[1])).repeat(len(values), 0)
    if len(moving := np.flatnonzero(moves(values))):
        converted[:, moving] = convert(values[:, moving], moving)
    return converted
