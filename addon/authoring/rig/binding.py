"""Move skin from the animator's bones to the game skeleton's."""

from dataclasses import dataclass

import numpy as np

from ....runtime.arrays import TINY, Array, smoothstep
from .soles import weight_on
from .survey import INFLUENCES, Skin


@dataclass(frozen=True, eq=False)
class AddedFoot:
    """A foot bone that the source lacks. It takes over the skin at the bottom of its leg."""

    bone: int
    donors: Array
    """The game bones that give up weight."""
    ankle: float
    """The height of its joint, in game space."""
    sole: float


@dataclass(frozen=True, eq=False)
class Binding:
    """How the surveyed skin becomes the game rig's."""

    heirs: Array
    """`[source bone]` the game bone that takes its weights."""
    added_feet: tuple[AddedFoot, ...] = ()
    moves: Array | None = None
    """`[game bone, 4, 4]` from the surveyed pose to the game rest pose, if they differ."""

    def reweigh(self, skin: Skin) -> Skin:
        """Skin in game space with any number of source bones to a vertex, weighted to game bones."""
        skin = Skin(skin.points, self.heirs[skin.bones], skin.weights)
        for foot in self.added_feet:
            # All of it up to the ankle, fading out over as much again.
            share = smoothstep(1 - (skin.points[:, 2] - foot.ankle) / max(foot.ankle - foot.sole, TINY))
            left = skin.weights * (1 - share[:, None] * np.isin(skin.bones, foot.donors))
            skin = Skin(
                skin.points,
                np.column_stack([skin.bones, np.full(len(share), foot.bone)]),
                np.column_stack([left, share * weight_on(skin, foot.donors)]),
            )
        return _strongest(skin)


def blended(matrices: Array, skin: Skin) -> Array:
    """`[vertex, 4, 4]` the linear blend of the bones' `matrices` at each vertex."""
    total = np.zeros((len(skin.points), 4, 4))
    for bones, weights in zip(skin.bones.T, skin.weights.T, strict=True):
        total += matrices[bones] * weights[:, None, None]
    return total


def _strongest(skin: Skin) -> Skin:
    """At most `INFLUENCES` different bones to a vertex, summing to 1."""
    spare = [(0, 0), (0, max(INFLUENCES - skin.bones.shape[1], 0))]
    bones, weights = np.pad(skin.bones, spare), np.pad(skin.weights.astype(np.float64), spare)
    for column in range(1, bones.shape[1]):
        first = (bones == bones[:, column, None]).argmax(1)
        repeats = np.flatnonzero(first < column)
        weights[repeats, first[repeats]] += weights[repeats, column]
        weights[repeats, column] = 0
    order = np.argsort(-weights, axis=1, kind="stable")[:, :INFLUENCES]
    bones, weights = np.take_along_axis(bones, order, 1), np.take_along_axis(weights, order, 1)
    bones = np.where(weights > 0, bones, bones[:, :1])
    return Skin(skin.points, bones, weights / np.maximum(weights.sum(1, keepdims=True), TINY))
