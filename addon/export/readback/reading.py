"""What every reader gives."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....runtime.arrays import Array
from ..animation import TO_Y_UP, world_matrices

FROM_Y_UP = TO_Y_UP[:3, :3].T
_SAME_TIME = 1e-9


class Take(NamedTuple):
    seconds: float
    local: Array
    """`[time, node, 4, 4]` at the times that were asked for."""
    weights: dict[tuple[str, str], Array]
    """`[time]` for each mesh and shape key that is keyed."""


@dataclass(frozen=True, eq=False)
class Reading:
    """All the nodes of a file, bones or not, in its own order, axes and units."""

    names: list[str]
    parents: list[int]
    """-1 at the top."""
    is_bone: list[bool]
    rest: Array
    """`[1, node, 4, 4]` local matrices with no clip playing."""
    takes: dict[str, Take]
    to_model: Array
    """`[3, 3]` from the file's axes and units to model space."""

    def matrices(self, local: Array, nodes: list[int]) -> Array:
        """`[time, node, 3, 4]` of `nodes` in model space, for the local matrices `[time, node, 4, 4]` of all."""
        world = world_matrices(self.parents, local.swapaxes(0, 1))
        return self.to_model @ np.stack([world[node][:, :3] for node in nodes], axis=1)


def place(keys: Array, at: Array) -> tuple[Array, Array]:
    """The key that each time follows, and the share of the way to the next. The share is 1 only at the last key."""
    first = (keys.searchsorted(at + _SAME_TIME, side="right") - 1).clip(0, len(keys) - 2)
    share = ((at - keys[first]) / (keys[first + 1] - keys[first])).clip(0, 1)
    return first, np.where(at + _SAME_TIME >= keys[-1], 1.0, share)
