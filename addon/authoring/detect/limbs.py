"""Finds the two pairs of chains that the animal stands on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ....runtime.arrays import TINY, Array, length, normalize
from .body_tree import BodyTree
from .geometry import BodyFrame, contrast, level, path_length

MOST_CANDIDATES = 12
LEAST_DROP = 0.15
"""How far a chain must descend to be a leg: as a share of its length, and of the longest descent."""
MOST_MISMATCH = 0.5
"""Beyond this two chains are not a left and a right."""


@dataclass(frozen=True, eq=False)
class Pair:
    """Two chains from where they part to their tips: a left and a right limb, in either order."""

    chains: tuple[list[int], list[int]]
    fork: int
    """The last bone that carries both, or -1."""
    tops: Array
    """`[2, 3]` a point in the upper part of each."""
    lows: Array
    """`[2]` the height of the lowest point of each."""
    drop: float
    length: float
    mismatch: float
    """0 for mirror images."""

    @property
    def middle(self) -> Array:
        return self.tops.mean(0)


def limb_tips(body_tree: BodyTree) -> list[int]:
    """The last bones of the chains that descend furthest on their own. Toes count as one with their leg."""
    leaves = [bone for bone, children in body_tree.children.items() if not children]
    taken: set[int] = set()
    drops = {}
    for leaf in sorted(leaves, key=lambda bone: _lowest(body_tree, bone)):
        own = [bone for bone in body_tree.ancestry(leaf) if bone not in taken]
        taken.update(own)
        drops[leaf] = body_tree.heads[own, 2].max() - body_tree.lows[own].min()
    least = LEAST_DROP * float(np.median(sorted(drops.values())[-4:]))
    tips = [leaf for leaf, drop in drops.items() if drop > least]
    return sorted(tips, key=lambda leaf: body_tree.lows[leaf] - drops[leaf])[:MOST_CANDIDATES]


def lowest_tip(body_tree: BodyTree, bone: int) -> int:
    leaves = [member for member in body_tree.subtree(bone) if not body_tree.children[member]]
    return min(leaves, key=lambda leaf: _lowest(body_tree, leaf))


def limb_pairs(body_tree: BodyTree, tips: Sequence[int]) -> list[Pair]:
    """Every two tips whose chains could be a left and a right leg."""
    pairs = [pair_of(body_tree, *two) for two in combinations(tips, 2)]
    return [
        pair
        for pair in pairs
        if pair.mismatch < MOST_MISMATCH and pair.drop > max(LEAST_DROP * pair.length, np.ptp(pair.lows))
    ]


def pair_of(body_tree: BodyTree, tip: int, other_tip: int) -> Pair:
    paths = body_tree.ancestry(tip), body_tree.ancestry(other_tip)
    shared = len(set(paths[0]) & set(paths[1]))
    chains = paths[0][shared:], paths[1][shared:]
    joints = [body_tree.joints(chain) for chain in chains]
    lengths = [path_length(points) for points in joints]
    mean_length = max(float(np.mean(lengths)), TINY)
    mismatch = (
        2 * abs(contrast(*lengths))
        + 0.5 * abs(contrast(*map(len, chains)))
        + abs(joints[0][0, 2] - joints[1][0, 2]) / mean_length
    )
    return Pair(
        chains=chains,
        fork=paths[0][shared - 1] if shared else -1,
        tops=np.array([points[:2].mean(0) for points in joints]),
        lows=np.array([body_tree.lows[chain].min() for chain in chains]),
        drop=float(np.mean([points[:-1, 2].max() - points[:, 2].min() for points in joints])),
        length=mean_length,
        mismatch=float(mismatch),
    )


def rank_fours(body_tree: BodyTree, pairs: Sequence[Pair]) -> list[tuple[float, Pair, Pair]]:
    """Every two separate pairs with a cost, the likeliest set of four legs first."""
    if not pairs:
        return []
    ground = min(float(pair.lows.max()) for pair in pairs)
    tallest = max(pair.drop for pair in pairs)
    rough = sorted(((_cost(a, b, ground, tallest), a, b) for a, b in _separate(pairs)), key=lambda entry: entry[0])
    ranked = [(cost + _asymmetry(body_tree, a, b), a, b) for cost, a, b in rough[:MOST_CANDIDATES]]
    return sorted(ranked, key=lambda entry: entry[0])


def _lowest(body_tree: BodyTree, leaf: int) -> float:
    # The sole may belong to the bone before the last.
    return float(body_tree.lows[body_tree.ancestry(leaf)[-2:]].min() + body_tree.lows[leaf]) / 2


def _separate(pairs: Sequence[Pair]) -> Iterator[tuple[Pair, Pair]]:
    for a, b in combinations(pairs, 2):
        first, second = ({*pair.chains[0], *pair.chains[1]} for pair in (a, b))
        if first.isdisjoint({*second, b.fork}) and a.fork not in second:
            yield a, b


def _cost(a: Pair, b: Pair, ground: float, tallest: float) -> float:
    """Legs match their partners, reach one ground, are tall and jointed, and stand side by side."""
    axis = b.middle - a.middle
    cost = 1.5 * abs(float(a.lows.mean() - b.lows.mean())) / max(tallest, TINY)
    for pair in (a, b):
        across = pair.tops[1] - pair.tops[0]
        cost += pair.mismatch + abs(float(normalize(across) @ normalize(axis)))
        cost += 0.3 * (len(pair.chains[0]) < 3)
        cost += 0.6 * abs(float(pair.lows.mean()) - ground) / max(tallest, TINY)
        cost += 0.3 * (1 - pair.drop / max(tallest, TINY)) + 0.5 * (1 - pair.drop / pair.length)
        cost += 0.3 * float(length(across) / max(length(across) + length(level(axis)), TINY))
    return cost


def _asymmetry(body_tree: BodyTree, a: Pair, b: Pair) -> float:
    """How badly the whole body mirrors about the upright plane through both pairs, from 0 to 1."""
    places = BodyFrame(a.middle, b.middle).place(body_tree.ends[body_tree.bones])
    probes = places[:: 1 + len(places) // 64] * (1, -1, 1)
    return min(float(length(probes[:, None] - places).min(1).mean()), 1.0)
