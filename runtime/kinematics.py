# SPDX-License-Identifier: MIT
"""Forward kinematics for many poses at once."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from . import quat
from .arrays import SMALL_PRODUCT, Array

# Up to this many transforms, the number of numpy calls costs more than the arithmetic.
_FEW = 400
# Bones in one round for many poses. A wider one would leave room in a product for too few poses to loop over quickly.
_WIDEST = 8

_BASIS = np.eye(4, dtype=np.float32)
_PRODUCT = quat.multiply(_BASIS[:, None], _BASIS)
# From the products parent[i] * child[j]: parent * child's rotation, then parent * child's translation.
_FIRST = np.zeros((4, 7, 8), np.float32)
_FIRST[:, :4, :4], _FIRST[:, 4:, 4:] = _PRODUCT, _PRODUCT[:, 1:]
_FIRST = _FIRST.reshape(28, 8).T.copy()
# From the products parent[i] * half_turned[j]: the vector part of half_turned * inverse(parent).
_SECOND = quat.multiply(_BASIS, quat.inverse(_BASIS)[:, None])[..., 1:].reshape(16, 3).T.copy()

# From a child's numbers: its matrix for the parent's seven numbers and the sixteen products of its rotation.
_RIDING, _CARRIED = np.zeros((7, 23, 7), np.float32), np.zeros((23, 7), np.float32)
_RIDING[:4, :4, :4] = _PRODUCT.swapaxes(0, 1)
_RIDING[4:, 7:, 4:] = quat.SANDWICH.reshape(16, 3, 3).transpose(2, 0, 1)
_RIDING, _CARRIED[4:7, 4:] = _RIDING.reshape(7, -1), np.eye(3)

# For one pose, a transform is a row of eight numbers of which the last is 1.
_ONE = 7


def _composing_terms() -> tuple[Array, Array, Array, Array]:
    """Indices i, j, k and a matrix, with which `(parent[i] * parent[j] * child[k]) @ matrix` is the composed row."""
    table = np.zeros((8, 8, 8, 8), np.float32)
    i, j, k, sums = quat.TURNING
    table[i, j, k + 4, 4:7] = sums
    table[:4, _ONE, :4, :4] = _PRODUCT
    table[4:, _ONE, _ONE, 4:] = np.eye(4)
    i, j, k = np.nonzero(table.any(axis=3))
    return i, j, k, table[i, j, k]


*_FACTORS, _SUMS = _composing_terms()
_PICK_FIRST, _PICK_SECOND, _PICK_CHILD = (np.eye(8, dtype=np.float32)[:, picks].copy() for picks in _FACTORS)
_NOTHING = np.array([1, 0, 0, 0, 0, 0, 0, 1], np.float32)


class Kinematics:
    """Model transforms of some bones of a tree. Only they and their ancestors are computed.

    It works with the poses on the last axis, where numpy is several times faster.
    """

    def __init__(self, parents: Array, bones: Array) -> None:
        """`parents` `[bone]` as in a skeleton; `bones` is an array of indices of any shape."""
        needed = np.isin(np.arange(len(parents)), bones)
        for bone in range(len(parents) - 1, 0, -1):
            needed[parents[bone]] |= needed[bone]
        depth = np.zeros(len(parents), int)
        for bone in range(1, len(parents)):
            depth[bone] = depth[parents[bone]] + 1
        self._order = np.flatnonzero(needed)[np.argsort(depth[needed], kind="stable")]
        place = np.zeros(len(parents), np.intp)
        place[self._order] = np.arange(len(self._order))
        ends = np.cumsum(np.bincount(depth[needed])).tolist()
        above = place[np.maximum(parents[self._order], 0)]
        self._wanted = place[bones]
        widest = np.bincount(depth[needed]).max()
        self._chunk = max(1, SMALL_PRODUCT // (_FIRST.size * widest))
        self._long_chunk = SMALL_PRODUCT // (_FIRST.size * min(widest, _WIDEST))

        # Two ways to the same result: one round for each depth, or fewer and wider rounds, in each of which
        # every bone takes in as many ancestors again as it has already.
        self._by_depth = [(level, above[level]) for level in map(slice, ends, ends[1:])]
        pieces = (
            slice(at, min(at + _WIDEST, end)) for start, end in pairwise(ends) for at in range(start, end, _WIDEST)
        )
        self._by_pieces = [(piece, above[piece]) for piece in pieces]
        self._by_doubling = []
        for power in range((len(ends) - 1).bit_length()):
            deep = slice(ends[2**power - 1], None)
            self._by_doubling.append((deep, above[deep]))
            above = above[above]

    def __call__(self, local: Array) -> Array:
        """`[..., *bones.shape, 7]` for local poses `[..., bone, 7]`."""
        poses = local.reshape(-1, *local.shape[-2:])
        if len(poses) == 1:
            return self._one(poses[0]).reshape(*local.shape[:-2], *self._wanted.shape, 7)
        model = np.empty((len(poses), *self._wanted.shape, 7), local.dtype)
        rounds = self._by_doubling if len(poses) * len(self._order) <= _FEW else self._by_depth
        rounds, chunk = (rounds, self._chunk) if len(poses) <= self._chunk else (self._by_pieces, self._long_chunk)
        for start in range(0, len(poses), chunk):
            some = slice(start, start + chunk)
            work = poses[some].take(self._order, axis=1).T.copy()
            for bones, ancestors in rounds:
                _compose(work.take(ancestors, axis=1), work[:, bones])
            model[some] = work.T.take(self._wanted, axis=1)
        return model.reshape(*local.shape[:-2], *model.shape[1:])

    @cached_property
    def _for_one(self) -> list[Array]:
        """The doubling rounds for all bones at once. One that is done takes in a last row, which does nothing."""
        rounds = [np.full(len(self._order) + 1, -1) for _ in self._by_doubling]
        for everyone, (deep, ancestors) in zip(rounds, self._by_doubling, strict=True):
            everyone[:-1][deep] = ancestors
        return rounds

    def _one(self, local: Array) -> Array:
        """The same for one pose `[bone, 7]`, in the fewest numpy calls."""
        rows = np.empty((len(self._order) + 1, len(_NOTHING)), local.dtype)
        rows[:] = _NOTHING
        rows[:-1, :_ONE] = local.take(self._order, 0)
        for ancestors in self._for_one:
            parents = rows.take(ancestors, 0)
            rows = (parents.dot(_PICK_FIRST) * parents.dot(_PICK_SECOND) * rows.dot(_PICK_CHILD)).dot(_SUMS)
        return rows[:, :_ONE].take(self._wanted, 0)


def add_riders(model: Array, bones: Array, parents: Array, local: Array) -> None:
    """Fill in `bones` of `model` `[pose, bone, 7]`, which keep the transforms `local` under their finished `parents`.

    Each is then linear in its parent's numbers and their products, so one matrix serves all of a parent's.
    """
    matrices = (local @ _RIDING).reshape(len(bones), -1, 7) + _CARRIED
    bearers, places = np.unique(parents, return_inverse=True)
    above = model[:, bearers].swapaxes(0, 1)
    terms = np.dstack([above, (above[..., :4, None] * above[..., None, :4]).reshape(*above.shape[:2], 16)])
    ridden = np.empty((len(bones), len(model), 7), model.dtype)
    for place, matrix, out in zip(places.tolist(), matrices.astype(model.dtype), ridden, strict=True):
        np.dot(terms[place], matrix, out=out)
    model[:, bones] = ridden.swapaxes(0, 1)


def _compose(parent: Array, child: Array) -> None:
    """`rigid.compose` for `[7, bone, pose]` arrays, written over `child`."""
    turn = parent[:4, None]
    first = np.dot(_FIRST, (turn * child).reshape(28, -1)).reshape(8, *child.shape[1:])
    offset = np.dot(_SECOND, (turn * first[4:]).reshape(16, -1)).reshape(3, *child.shape[1:])
    child[:4] = first[:4]
    np.add(offset, parent[4:], out=child[4:])
