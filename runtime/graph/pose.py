# SPDX-License-Identifier: MIT
"""What a pose link carries: a sampled `Pose`, or a `Mix` of clips that is yet to be sampled."""

from collections.abc import Callable
from typing import NamedTuple

from ..arrays import Array
from ..feet.goals import Goals


class Pose(NamedTuple):
    """The poses of a herd. Several nodes may read one, so none may write to its arrays."""

    local: Array
    """`[animal, bone, 7]`. The root is the identity. The IK target bones are set from `goals` at the very end."""
    goals: Goals
    curves: Array
    """`[animal, column]` bone scale and shape keys, in the columns of the bank's `CurveTable`."""

    def rows(self, animals: Array) -> "Pose":
        return mapped(lambda array: array[animals], self)

    def with_rows(self, animals: Array, rows: "Pose") -> "Pose":
        return mapped(lambda array, part: with_rows(array, animals, part), self, rows)


class FinalPose(NamedTuple):
    """What a tick shows. `local` and `curves` are as in a `Pose`, and the others as in its goals."""

    local: Array
    toes: Array
    contacts: Array
    curves: Array


def mapped(function: Callable[..., Array], *poses: Pose) -> Pose:
    """The pose whose arrays are `function` of the matching arrays of `poses`."""
    local, goals, curves = zip(*poses, strict=True)
    return Pose(function(*local), Goals(*map(function, *goals)), function(*curves))


def with_rows(array: Array, rows: Array, values: Array) -> Array:
    array = array.copy()
    array[rows] = values
    return array


class Mix(NamedTuple):
    """A pose not yet computed: a weighted sum of rows of the clip bank."""

    rows: Array
    """`[animal, term]`."""
    weights: Array
    """`[animal, term]` float32, summing to 1."""
