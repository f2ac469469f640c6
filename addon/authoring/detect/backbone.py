"""Links what is not a leg into one tree, and finds the spine and the tail in it."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from ....runtime.arrays import Array, length
from ..rig.distances import segment_distance, squared_distances
from .body_tree import BodyTree
from .geometry import BodyFrame

MIDLINE = 0.04
"""How far to the side a bone may start and still be in the middle. All lengths here are in body lengths."""
MARGIN = 0.05
FAR = 0.5
UNRELATED = 0.03
"""What it costs to link two bones that the rig does not link, beyond the gap between them."""


@dataclass(frozen=True, eq=False)
class Torso:
    """Every bone of the body but the legs, as an undirected tree."""

    body_tree: BodyTree
    heads: Array
    """`[bone, 3]` as `BodyFrame.place` gives them."""
    ends: Array
    links: dict[int, list[int]]

    @cached_property
    def middles(self) -> Array:
        return (self.heads + self.ends) / 2

    def paths_from(self, start: int, barred: Collection[int] = ()) -> dict[int, list[int]]:
        """The way from `start` to each bone that can be reached without crossing a barred one."""
        paths = {start: [start]}
        pending = [start]
        for bone in pending:
            for other in self.links[bone]:
                if other not in paths and other not in barred:
                    paths[other] = [*paths[bone], other]
                    pending.append(other)
        return paths

    def branches(self, stem: Collection[int], barred: Collection[int] = ()) -> list[dict[int, list[int]]]:
        """`paths_from` each bone that hangs from the stem."""
        closed = {*stem, *barred}
        return [self.paths_from(base, closed) for bone in stem for base in self.links[bone] if base not in closed]

    def length(self, bones: list[int]) -> float:
        return float(self._lengths[bones].sum())

    def longest(self, branch: dict[int, list[int]]) -> list[int]:
        """The longest of the `paths_from` a bone."""
        totals: dict[int, float] = {}
        for bone, path in branch.items():
            totals[bone] = self._lengths[bone] + (totals[path[-2]] if len(path) > 1 else 0)
        return branch[max(totals, key=totals.__getitem__)]

    @cached_property
    def _lengths(self) -> Array:
        return length(self.ends - self.heads)


def link_torso(body_tree: BodyTree, frame: BodyFrame, limbs: Collection[int], hub: int) -> Torso:
    """The rig's own links where it has them, and the shortest gaps between its separate pieces.

    `hub` is a bone that carries all four legs, or -1: what hangs from it may be a spine in pieces.
    """
    heads, ends = frame.place(body_tree.heads), frame.place(body_tree.ends)
    # Poles and targets that no skin gives away float beside the legs.
    floats = (body_tree.parents < 0) & (abs(heads[:, 1]) > MIDLINE) & (heads[:, 2] < -0.2)
    strays = {bone for top in body_tree.bones[floats[body_tree.bones]].tolist() for bone in body_tree.subtree(top)}
    body = set(body_tree.children) - set(limbs)
    bones = np.array(sorted(body - strays or body))
    tips = heads[bones], ends[bones]
    gaps = np.sqrt(reduce(np.minimum, (squared_distances(a, b) for a in tips for b in tips)))
    carried = body_tree.parents[bones][:, None] == bones
    # A long link says little: some rigs hang the tip of the tail from the hips.
    doubtful = (bones == hub) | (gaps > FAR)
    # Where two bones meet, the gap to both is the same: the nearer middle decides.
    leaning = 0.05 * np.sqrt(squared_distances(heads[bones], (heads + ends)[bones] / 2))
    costs = np.where(carried, gaps * 0.5 * doubtful, gaps + leaning + UNRELATED)
    links: dict[int, list[int]] = {bone: [] for bone in bones.tolist()}
    for a, b in _spanning_tree(np.minimum(costs, costs.T)):
        links[bones[a]].append(int(bones[b]))
        links[bones[b]].append(int(bones[a]))
    return Torso(body_tree, heads, ends, links)


def find_spine(torso: Torso, hips: int, chest: int) -> list[int]:
    """Hips to chest, given the bones that the hind legs and the forelegs hang from, or -1."""
    if hips in torso.links and chest in torso.links and hips != chest:
        spine = torso.paths_from(hips)[chest]
        if abs(torso.middles[hips, 0]) < 0.5 and abs(torso.middles[chest, 0] - 1) < 0.5:
            return _with_pelvis(torso, spine)
    spine = _spine_by_place(torso)
    is_neck = torso.heads[spine[-1], 0] > 1 - MARGIN and (chest < 0 or torso.body_tree.parents[spine[-1]] != chest)
    return spine[:-1] if is_neck and len(spine) > 1 else spine


def find_tail(torso: Torso, spine: list[int], taken: Collection[int]) -> list[int]:
    """The longest chain that starts on the midline at the hips and leads behind them or up."""
    chains = []
    for branch in torso.branches(spine, taken):
        chain = torso.longest(branch)
        points = np.vstack([torso.heads[chain], torso.ends[chain]])
        base = min(torso.heads[chain[0]], torso.ends[chain[0]], key=lambda point: float(length(point)))
        leaves_body = points[:, 0].min() < -2 * MARGIN or (len(chain) > 2 and points[:, 2].max() > 0.3)
        is_central = abs(base[1]) < 2 * MIDLINE and (len(chain) > 1 or abs(points[:, 1]).max() < 2 * MIDLINE)
        if leaves_body and is_central and base[0] < 0.3:
            chains.append(chain)
    tail = max(chains, key=torso.length, default=[])
    # A sacrum that starts ahead of the hips is part of the back.
    return tail[1:] if len(tail) > 1 and torso.heads[tail[0], 0] > 2 * MARGIN else tail


def _spanning_tree(costs: Array) -> list[tuple[int, int]]:
    joined = np.arange(len(costs)) == 0
    cheapest, source = costs[0].copy(), np.zeros(len(costs), int)
    links = []
    for _ in range(len(costs) - 1):
        bone = int(np.where(joined, np.inf, cheapest).argmin())
        links.append((int(source[bone]), bone))
        joined[bone] = True
        source[costs[bone] < cheapest] = bone
        cheapest = np.minimum(cheapest, costs[bone])
    return links


def _with_pelvis(torso: Torso, spine: list[int]) -> list[int]:
    """The spine with the bones behind it that carry it, where the legs hang from a later one."""
    while (parent := int(torso.body_tree.parents[spine[0]])) in torso.links and parent not in spine:
        is_behind = torso.heads[parent, 0] < torso.heads[spine[0], 0] - MARGIN
        if not is_behind or torso.ends[parent, 0] < -2 * MARGIN or torso.heads[parent, 2] < -0.3:
            break
        spine = [parent, *spine]
    return spine


def _spine_by_place(torso: Torso) -> list[int]:
    """The way from the bone over the hips to the bone over the shoulders, for legs that hang from neither."""
    bones = np.array(list(torso.links))
    middles = torso.middles[bones]
    astray = 3 * abs(middles[:, 1]) + 10 * np.maximum(abs(middles[:, 0] - 0.525) - 0.575, 0)
    hips, chest = (
        int(bones[(segment_distance(place, torso.heads[bones], torso.ends[bones]) + astray).argmin()])
        for place in np.array([[0, 0, 0.15], [1, 0, 0.25]])
    )
    return torso.paths_from(hips)[chest]
