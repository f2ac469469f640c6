"""Judges whether four limbs are standing, and says why not."""

from dataclasses import dataclass

import numpy as np

from ....runtime.arrays import TINY, length
from .body_tree import BodyTree
from .geometry import level
from .limbs import Pair

UPRIGHT = np.tan(np.radians(55))
"""The steepest back of an animal on four legs."""
OFF_THE_GROUND = 0.15
"""How far apart in height the soles may be in a stance, as a share of the legs' height."""
LEAST_REACH = 0.5
"""A forelimb off the ground that is shorter than this share of the way down is an arm."""
DETACHED = 0.25
"""A leg whose skin is this far from the body's, as a share of its length, is not attached to it."""
DEEPEST_OVERHANG = 3.0
"""How far below the feet a tail may hang, in leg heights, before the animal is surely not upright."""


@dataclass(frozen=True)
class Posture:
    """How well a pose serves as a stance. Lengths are shares of the legs' height."""

    unevenness: float
    """From the lowest sole to the highest."""
    sprawl: float
    """How far the feet are, on average, from below their hips and shoulders."""
    gap: float
    """Between the skin of the body and that of the farthest leg, as a share of that leg's length."""

    @property
    def is_detached(self) -> bool:
        return self.gap > DETACHED

    @property
    def is_stance(self) -> bool:
        return self.unevenness < OFF_THE_GROUND and not self.is_detached

    @property
    def cost(self) -> float:
        """Uneven feet are put level afterwards, but gathered or spread ones stay so, and so count for more."""
        return self.unevenness + 1.5 * self.sprawl + 10 * self.is_detached


def measure_posture(body_tree: BodyTree, a: Pair, b: Pair) -> Posture:
    chains = [*a.chains, *b.chains]
    height = max(a.drop, b.drop, TINY)
    feet = body_tree.heads[[chain[-1] for chain in chains]]
    sprawl = length(level(feet - np.vstack([a.tops, b.tops]))).mean()
    return Posture(float(np.ptp([*a.lows, *b.lows])) / height, float(sprawl) / height, _gap(body_tree, a, b))


def _gap(body_tree: BodyTree, a: Pair, b: Pair) -> float:
    """Measured between boxes round the skin, since a coarse mesh's vertices are far apart even where it touches."""
    legs = [(body_tree.subtree(chain[0]), pair.length) for pair in (a, b) for chain in pair.chains]
    body = body_tree.skin_of(np.setdiff1d(body_tree.bones, [bone for bones, _ in legs for bone in bones]).tolist())
    gaps = [0.0]
    for bones, size in legs:
        if len(skin := body_tree.skin_of(bones)) and len(body):
            # A leg whose upper bones have no skin is judged by its joints too.
            leg = np.vstack([skin, body_tree.heads[bones]])
            apart = np.maximum(leg.min(0) - body.max(0), body.min(0) - leg.max(0)).clip(0)
            gaps.append(float(length(apart)) / size)
    return max(gaps)


def two_legged_reason(a: Pair, b: Pair) -> str | None:
    """Why the higher pair is arms, or None if it is legs."""
    legs, arms = sorted((a, b), key=lambda pair: pair.lows.mean())
    back = arms.middle - legs.middle
    is_lifted = arms.lows.min() - legs.lows.mean() > 2 * OFF_THE_GROUND * legs.drop
    if is_lifted and back[2] > UPRIGHT * length(level(back)):
        return "its back is upright and its other limbs are off the ground"
    if is_lifted and arms.length < LEAST_REACH * (arms.middle[2] - legs.lows.mean()):
        return "its other limbs are too short to reach the ground"
    return None


def cannot_carry(body_tree: BodyTree, a: Pair, b: Pair) -> bool:
    """Whether the limbs are far from the bottom of the animal, all at one place, or of no like size."""
    height = max(a.drop, b.drop)
    overhang = min(*a.lows, *b.lows) - body_tree.lows[body_tree.bones].min()
    is_stunted = min(a.length, b.length) < 0.25 * max(a.length, b.length)
    return bool(is_stunted or overhang > DEEPEST_OVERHANG * height or length(level(a.middle - b.middle)) < 0.1 * height)
