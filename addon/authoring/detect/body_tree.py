"""The bones of the body, linked as the body is, whatever the rig's own hierarchy."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ....runtime.arrays import TINY, Array, length, normalize
from ..rig.distances import segment_distance, squared_distances
from ..rig.survey import Survey
from .body_bones import NEAR_GROUND, POINTS_AT, find_members, tails_are_aimed
from .geometry import path_length

SAME_JOINT = 0.01
"""A tail that is this near another bone's head, in lengths of its own bone, was put there on purpose."""
JOIN_SLACK = 0.3
"""How far a detached bone may start from the end of the bone that it continues, in lengths of that bone."""


@dataclass(frozen=True, eq=False)
class BodyTree:
    """Arrays are indexed like the survey's bones, and mean something for `bones` only."""

    survey: Survey
    bones: Array
    """Indices of the bones of the body."""
    parents: Array
    """`[bone]` the bone of the body that carries it, or -1. A parent may come after its child."""
    ends: Array
    """`[bone, 3]` where it really ends, whatever its tail says."""
    mass: Array
    """`[bone]` how many vertices it moves; all zero without skin."""

    @property
    def heads(self) -> Array:
        return self.survey.heads

    @cached_property
    def has_skin(self) -> bool:
        return bool(self.mass.any())

    @cached_property
    def children(self) -> dict[int, list[int]]:
        children: dict[int, list[int]] = {bone: [] for bone in self.bones.tolist()}
        for bone in children:
            if self.parents[bone] >= 0:
                children[self.parents[bone]].append(bone)
        return children

    @cached_property
    def lows(self) -> Array:
        """`[bone]` the height of its lowest point: of its skin, where it has any."""
        lows = self.heads[:, 2].copy()
        if not self.has_skin:
            return np.minimum(lows, self.ends[:, 2])
        np.minimum.at(lows, self.survey.skin.bones[:, 0], self.survey.skin.points[:, 2])
        return lows

    @cached_property
    def sizes(self) -> Array:
        """`[bone]` how many bones its subtree has."""
        sizes = np.ones(len(self.parents), int)
        for top in self.bones[self.parents[self.bones] < 0].tolist():
            for bone in self.subtree(top)[:0:-1]:
                sizes[self.parents[bone]] += sizes[bone]
        return sizes

    @cached_property
    def ends_at_joint(self) -> Array:
        """`[bone]` whether its tail is at the head of a bone of the body."""
        tails = self.survey.tails
        misses = np.sqrt(squared_distances(tails, self.heads[self.bones]).min(1))
        return misses < SAME_JOINT * length(tails - self.heads)

    def ancestry(self, bone: int) -> list[int]:
        """From the top of its tree down to the bone."""
        path = [bone]
        while self.parents[path[-1]] >= 0:
            path.append(int(self.parents[path[-1]]))
        return path[::-1]

    def subtree(self, bone: int) -> list[int]:
        found = [bone]
        for member in found:
            found += self.children[member]
        return found

    def joints(self, chain: list[int]) -> Array:
        """`[bone + 1, 3]` the heads of a chain, then the end of its last bone."""
        return np.vstack([self.heads[chain], self.ends[chain[-1]]])

    def skin_of(self, bones: list[int]) -> Array:
        """`[vertex, 3]` the points that these bones hold more than any other does."""
        return np.concatenate([np.zeros((0, 3)), *(self._skins[bone] for bone in bones)])

    @cached_property
    def _skins(self) -> list[Array]:
        skin = self.survey.skin
        order = np.argsort(skin.bones[:, 0], kind="stable")
        return np.split(skin.points[order], skin.bones[order, 0].searchsorted(np.arange(1, len(self.parents))))


def find_body_tree(survey: Survey) -> BodyTree:
    aimed = tails_are_aimed(survey)
    member, stand_in, mass = find_members(survey, aimed)
    parents = _member_parents(survey, member, stand_in)
    body_tree = _turn_reverse_chains(BodyTree(survey, np.flatnonzero(member), parents, survey.tails, mass))
    return _join_detached(replace(body_tree, ends=_ends(body_tree, aimed)))


def _member_parents(survey: Survey, member: Array, stand_in: Array) -> Array:
    parents = np.full(len(member), -1)
    bones = np.flatnonzero(member).tolist()
    borrowed = []
    for bone in bones:
        above = survey.parents[bone]
        twins = []
        while above >= 0 and not member[above]:
            twins.append(stand_in[above])
            above = survey.parents[above]
        parents[bone] = above
        borrowed.append([twin for twin in twins if twin >= 0 and member[twin]])
    for bone, twins in zip(bones, borrowed, strict=True):
        parents[bone] = next((twin for twin in twins if not _is_under(parents, twin, bone)), parents[bone])
    return parents


def _is_under(parents: Array, bone: int, top: int) -> bool:
    while bone not in (top, -1):
        bone = parents[bone]
    return bool(bone == top)


def _turn_reverse_chains(body_tree: BodyTree) -> BodyTree:
    """Hang legs from their tops where the rig builds them upward from the foot."""
    parents = body_tree.parents.copy()
    heights = body_tree.heads[:, 2]
    ground = heights[body_tree.bones].min() + NEAR_GROUND * np.ptp(heights[body_tree.bones])
    for foot in body_tree.bones[(parents[body_tree.bones] < 0) & (heights[body_tree.bones] <= ground)].tolist():
        limb = body_tree.subtree(foot)
        chain = body_tree.ancestry(max(limb, key=lambda bone: heights[bone]))
        rises = heights[chain[-1]] - heights[foot] > 0.6 * path_length(body_tree.heads[chain])
        if len(chain) >= 3 and rises and len(limb) < len(body_tree.bones) / 4:
            parents[chain] = [*chain[1:], -1]
    return replace(body_tree, parents=parents)


def _ends(body_tree: BodyTree, aimed: bool) -> Array:
    survey = body_tree.survey
    ends = survey.tails.copy()
    for bone, children in body_tree.children.items():
        head = survey.heads[bone]
        offsets = survey.heads[children or survey.parents == bone] - head
        ahead = offsets[normalize(offsets) @ normalize(survey.tails[bone] - head) > POINTS_AT]
        if aimed and len(ahead):
            ends[bone] = head + ahead[length(ahead).argmax()]
        elif not children:
            ends[bone] = _leaf_end(body_tree, bone, aimed)
        elif not aimed:
            ends[bone] = survey.heads[max(children, key=body_tree.sizes.__getitem__)]
    return ends


def _leaf_end(body_tree: BodyTree, bone: int, aimed: bool) -> Array:
    """Importers make up the length of a last bone, and some its direction, so its skin is asked first."""
    head, tail = body_tree.heads[bone], body_tree.survey.tails[bone]
    if aimed and body_tree.ends_at_joint[bone]:
        return tail
    offsets = body_tree.skin_of([bone]) - head
    if len(offsets):
        direction = normalize(tail - head if aimed else offsets.mean(0))
        if (reach := (offsets @ direction).max()) > 0:
            return head + direction * reach
    if aimed or body_tree.parents[bone] < 0:
        return tail
    return head + 0.2 * (head - body_tree.heads[body_tree.parents[bone]])


def _join_detached(body_tree: BodyTree) -> BodyTree:
    """Hang a bone that is far from its parent, or has none, from the bone that ends where it starts."""
    bones, parents = body_tree.bones, body_tree.parents.copy()
    heads, ends = body_tree.heads[bones], body_tree.ends[bones]
    spans = ends - heads
    lengths = np.maximum(length(spans), TINY)
    hanging = np.array([not body_tree.children[bone] for bone in bones.tolist()]) & (-spans[:, 2] > lengths / 2)
    is_open = np.array(
        [
            not (length(body_tree.heads[body_tree.children[bone]] - end) < 0.1 * size).any()
            for bone, end, size in zip(bones.tolist(), ends, lengths, strict=True)
        ]
    )
    near = squared_distances(heads, ends) < (2 * JOIN_SLACK * lengths) ** 2
    # A foot and its IK target start at the same place; the one with toes, or that points down, is the foot.
    for at in np.lexsort((ends[:, 2], -body_tree.sizes[bones])).tolist():
        bone, head, parent = int(bones[at]), heads[at], parents[bones[at]]
        others = np.flatnonzero(near[at] & is_open & (hanging | (parent < 0)))
        if not len(others):
            continue
        slack = spans[others] * JOIN_SLACK
        misses = segment_distance(head, ends[others] - slack, ends[others] + slack) / lengths[others]
        fits = hanging[others] & (misses < JOIN_SLACK)
        if parent < 0:
            fits |= length(ends[others] - head) < 0.1 * lengths[others]
        else:
            fits &= lengths[others] < segment_distance(head, body_tree.heads[parent], body_tree.ends[parent])
        for other in others[fits][np.argsort(misses[fits])].tolist():
            if not _is_under(parents, bones[other], bone):
                parents[bone], is_open[other] = bones[other], False
                break
    return replace(body_tree, parents=parents)
