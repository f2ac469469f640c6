"""Which bones are part of the body: no controls, twins, tips or ground-level root."""

from typing import NamedTuple

import numpy as np

from ....runtime.arrays import TINY, Array, length, normalize
from ..rig.distances import squared_distances
from ..rig.survey import Survey

LEAST_WEIGHT = 0.05
"""A bone with less skin than this, in vertices, moves nothing."""
SAME_DIRECTION = 0.999
POINTS_AT = 0.98
"""Cosines."""
SAME_PLACE = 0.002
"""As a share of the rig's size."""
NEAR_GROUND = 0.2
"""As a share of the rig's height."""
CONTROL_RIG_TWINS = 4
"""How many skinned bones a control rig has at least that hang from copies of others."""


class BodyBones(NamedTuple):
    is_member: Array
    """`[bone]`."""
    stand_in: Array
    """`[bone]` the member that it lies on top of, or -1."""
    mass: Array
    """`[bone]` how many vertices it moves."""


def find_members(survey: Survey, aimed: bool) -> BodyBones:
    """What carries skin or, with no skin, what is meant to. `aimed` is whether the `tails_are_aimed`."""
    skin = survey.skin
    mass = np.bincount(skin.bones.ravel(), skin.weights.ravel(), len(survey.names)).astype(float)
    mass[mass < LEAST_WEIGHT] = 0
    member = mass > 0 if mass.any() else _meant_to_deform(survey)
    if aimed and mass.any():
        member |= _carry_through_twins(survey, member)
    stand_in = _twins(survey, member, drop_members=not mass.any()) if aimed else np.full(len(mass), -1)
    carriers = (_descendant_counts(survey, member) > 0) & survey.deform & ~member
    # Bare bones between skinned ones are joints too, unless this is a control rig that lost its Deform flags.
    if (stand_in[carriers] >= 0).sum() < CONTROL_RIG_TWINS:
        member |= carriers
    member &= stand_in < 0
    member &= ~_roots(survey, member, mass)
    return BodyBones(member, stand_in, mass)


def _size(points: Array) -> float:
    return max(2 * float(length(points - points.mean(0)).max()), TINY)


def tails_are_aimed(survey: Survey) -> bool:
    """Whether bones point at their children, as they do in Blender and often do not after an import."""
    child = np.flatnonzero((survey.parents >= 0) & survey.deform & survey.deform[survey.parents])
    parent = survey.parents[child]
    aims = normalize(survey.tails - survey.heads)[parent]
    hits = (aims * normalize(survey.heads[child] - survey.heads[parent])).sum(-1) > POINTS_AT
    carriers = len(set(parent.tolist()))
    if carriers >= 4:
        return len(set(parent[hits].tolist())) > 0.4 * carriers
    # With hardly any hierarchy, tails that are aimed still end where other bones start.
    misses = np.sqrt(squared_distances(survey.tails, survey.heads).min(1))
    return bool(np.mean(misses < 0.1 * length(survey.tails - survey.heads)) > 0.4)


def _meant_to_deform(survey: Survey) -> Array:
    """Deforming bones without the tips that exporters add, which are copies of their parents."""
    member = survey.deform.copy() if survey.deform.any() else np.ones(len(survey.names), bool)
    leaves = np.setdiff1d(np.flatnonzero(member & (survey.parents >= 0)), survey.parents)
    spans = survey.tails - survey.heads
    copies = length(spans[leaves] - spans[survey.parents[leaves]]) < 0.02 * length(spans[leaves])
    copies &= length(survey.heads[leaves] - survey.tails[survey.parents[leaves]]) < 0.02 * length(spans[leaves])
    if copies.sum() > 0.7 * len(leaves):
        member[leaves[copies]] = False
    return member & ~_parked(survey, member)


def _parked(survey: Survey, member: Array) -> Array:
    """`[bone]` whether it lies in the heap where importers leave joints that have no bind pose."""
    heads, heights = survey.heads, survey.heads[:, 2]
    fall = np.where(survey.parents >= 0, heights[survey.parents] - heights, 0)
    fallen = heads[member & (fall > 0.3 * np.ptp(heights[member]))]
    tolerance = SAME_PLACE * _size(heads[member])
    heaps = fallen[(length(fallen[:, None] - fallen) < tolerance).sum(1) >= 3]
    return (length(heads[:, None] - heaps) < tolerance).any(1)


def _descendant_counts(survey: Survey, member: Array) -> Array:
    counts = np.zeros(len(member), int)
    for bone in reversed(np.flatnonzero(survey.parents >= 0).tolist()):
        counts[survey.parents[bone]] += counts[bone] + member[bone]
    return counts


def _twins(survey: Survey, member: Array, drop_members: bool) -> Array:
    """`[bone]` the member that it lies on top of, as controls and IK chains do, or -1."""
    aims = normalize(survey.tails - survey.heads)
    tolerance = SAME_PLACE * _size(survey.heads[member])
    stand_in = np.full(len(member), -1)
    settled = np.zeros(len(member), bool) if drop_members else member.copy()
    members = np.flatnonzero(member)
    for bone in members[np.argsort(-_descendant_counts(survey, member)[members], kind="stable")].tolist():
        if stand_in[bone] < 0:
            settled[bone] = True
            same = (aims @ aims[bone] > SAME_DIRECTION) & ~settled
            same[same] = length(survey.heads[same] - survey.heads[bone]) < tolerance
            stand_in[same] = bone
            settled |= same
    return stand_in


def _carry_through_twins(survey: Survey, skinned: Array) -> Array:
    """`[bone]` whether it is meant to deform and has no skin, but a mechanism that lies on it carries some."""
    mechanisms = ~survey.deform & (_descendant_counts(survey, skinned) > 0)
    if not mechanisms.any():
        return mechanisms
    twins = _twins(survey, survey.deform | skinned, drop_members=False)[mechanisms]
    return np.isin(np.arange(len(skinned)), twins) & ~skinned


def _roots(survey: Survey, member: Array, mass: Array) -> Array:
    """`[bone]` whether it only carries the animal about, from the ground or from outside the body."""
    heights = survey.heads[:, 2]
    body = mass > 0 if mass.any() else member
    ground = heights[body].min() + NEAR_GROUND * np.ptp(heights[body])
    middle, size = np.median(survey.heads[body], axis=0), _size(survey.heads[body])
    outside = (heights <= ground) | ((length(survey.heads - middle) > size) & (mass == 0))
    return member & outside & (_descendant_counts(survey, member) > 0.6 * member.sum())
