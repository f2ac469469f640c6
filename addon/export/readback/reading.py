"""What every reader gives."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from ....runtime.arrays import Array, times
from ..animation import TO_Y_UP

FROM_Y_UP = TO_Y_UP[:3, :3].T
_SAME_TIME = 1e-9
_BLOCK = 4096

Locals = Sequence[Array]
"""Each node's local matrix: `[time, 4, 4]`, or `[1, 4, 4]` if it holds still."""
_Path = TypeVar("_Path")


class Take(NamedTuple):
    seconds: float
    local: Locals
    """At the times that were asked for."""
    weights: dict[tuple[str, str], Array]
    """`[time]` for each mesh and shape key that is keyed."""


@dataclass(frozen=True, eq=False)
class Reading:
    """All the nodes of a file, bones or not, in its own order, axes and units."""

    names: list[str]
    parents: list[int]
    """-1 at the top."""
    is_bone: list[bool]
    rest: Locals
    """With no clip playing."""
    takes: Mapping[str, Callable[[], Take]]
    """Each is played when it is called, so that only one is in memory."""
    stored: Callable[[str], object]
    """All that the file holds of a take, unplayed."""
    to_model: Array
    """`[3, 3]` from the file's axes and units to model space."""

    def posed(self, local: Locals) -> "Posed":
        """The nodes in model space."""
        return Posed(self.parents, local, np.pad(self.to_model, [(0, 0), (0, 1)]))

    def matrices(self, local: Locals, nodes: list[int]) -> Array:
        """`[time, node, 3, 4]` of `nodes` in model space."""
        return np.stack(np.broadcast_arrays(*map(self.posed(local).matrix, nodes)), axis=1)


class Posed:
    """A hierarchy's matrices, a node at a time. `top` `[3, 4]` is that of the parent -1."""

    def __init__(self, parents: Sequence[int], local: Locals, top: Array) -> None:
        self._parents, self._local, self._has_children = parents, local, set(parents)
        self._known = {-1: top[None]}

    def matrix(self, node: int) -> Array:
        """`[time, 3, 4]`, or `[1, 3, 4]` if it holds still. Ask for parents first, or a long chain recurses deeply."""
        if node in self._known:
            return self._known[node]
        above, local = self.matrix(self._parents[node]), self._local[node]
        matrix = times(above, local[0]) if len(local) == 1 else above @ local
        if node in self._has_children:
            self._known[node] = matrix
        return matrix

    def rides(self, node: int) -> bool:
        """Whether it has no children and holds still on its parent."""
        return len(self._local[node]) == 1 and node not in self._has_children

    def siblings(self, nodes: Sequence[int]) -> Array:
        """`[node, 4, time, 3]` the columns of the `matrix` of one node, or of several that ride on one parent."""
        if len(nodes) == 1:
            return self.matrix(nodes[0]).transpose(2, 0, 1)[None]
        above, local = self.matrix(self._parents[nodes[0]]), np.hstack([self._local[node][0] for node in nodes])
        return (local.T @ above.reshape(-1, 4).T).reshape(len(nodes), 4, -1, 3)


def locals_of(
    still: Mapping[_Path, Array],
    moving: Mapping[_Path, Mapping[int, Array]],
    to_matrices: Callable[[Mapping[_Path, Array]], Array],
) -> Locals:
    """From each transform path's `[node, number]`, and the `[time, number]` of the nodes on which it changes."""
    local = list(to_matrices(still)[:, None])
    if nodes := sorted({node for tracks in moving.values() for node in tracks}):
        count = next(len(track) for tracks in moving.values() for track in tracks.values())
        values = {path: rows[nodes, None].repeat(count, 1) for path, rows in still.items()}
        for path, tracks in moving.items():
            for node, track in tracks.items():
                values[path][bisect_left(nodes, node)] = track
        for some in blocks(len(nodes), count):
            for node, matrices in zip(nodes[some], to_matrices({p: v[some] for p, v in values.items()}), strict=True):
                local[node] = matrices
    return local


def blocks(nodes: int, count: int) -> Iterator[slice]:
    """Runs of nodes with `count` transforms each, short enough that numpy's working arrays stay in the cache."""
    size = max(_BLOCK // count, 1)
    return (slice(start, start + size) for start in range(0, nodes, size))


def place(keys: Array, at: Array) -> tuple[Array, Array]:
    """The key that each time follows, and the share of the way to the next. The share is 1 only at the last key."""
    first = (keys.searchsorted(at + _SAME_TIME, side="right") - 1).clip(0, len(keys) - 2)
    share = ((at - keys[first]) / (keys[first + 1] - keys[first])).clip(0, 1)
    return first, np.where(at + _SAME_TIME >= keys[-1], 1.0, share)
