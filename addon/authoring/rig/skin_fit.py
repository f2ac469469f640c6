"""Whether the skin lies round the bones that move it, and bringing it there if an importer left it elsewhere."""

from dataclasses import replace

import numpy as np

from ....runtime.arrays import TINY, Array, length, transformed
from .distances import segment_distance
from .survey import Skin, Survey

APART = 1.0
"""A `misfit` above this means that most bones lie outside their own skin."""

# A bone with less skin than this, in vertices, says nothing. Fewer bones than that say nothing together.
_LEAST_MASS, _FEWEST_BONES = 2.0, 6
# A correction must take away this share of the misfit.
_WORTHWHILE = 0.5
# A turn of less than this, as the trace of its matrix, is noise: about 15 degrees.
_NO_TURN = 2.93
_REWEIGHTINGS = 8
# A vertex is a stray if it is this many times as far from its bone as most of that bone's skin, and besides that by
# this share of the skeleton's size.
_STRAY_TIMES, _STRAY_GAP = 2.5, 0.25


def misfit(survey: Survey) -> float:
    """How far the typical bone is from the middle of its skin, in radii of that skin. 0 if there is too little."""
    starts, ends, middles, radii = _patches(survey)
    return float(np.median(segment_distance(middles, starts, ends) / radii)) if len(radii) >= _FEWEST_BONES else 0.0


def skin_correction(survey: Survey) -> Array | None:
    """`[4, 4]` the scale, turn and shift in world space that put the skin round its bones; None if it needs none."""
    if (before := misfit(survey)) < _WORTHWHILE * APART:
        return None
    starts, ends, middles, radii = _patches(survey)
    wanted, weights = (starts + ends) / 2, radii**-2.0
    for _ in range(_REWEIGHTINGS):
        correction = _similarity(middles, wanted, weights)
        size = np.cbrt(np.linalg.det(correction))
        # Slim limbs show best where their bones are. A belly or a skull lies well to one side of its bone.
        weights = 1 / ((radii * size) ** 2 + 4 * length(transformed(correction, middles) - wanted) ** 2 + TINY)
    is_better = size > TINY and misfit(_with_skin_moved(survey, correction)) < _WORTHWHILE * before
    return correction if is_better else None


def _with_skin_moved(survey: Survey, matrix: Array) -> Survey:
    return replace(survey, skin=replace(survey.skin, points=transformed(matrix, survey.skin.points)))


def without_strays(survey: Survey) -> Survey:
    """`survey` without the few vertices that lie far from the body, which would be taken for its soles or its nose."""
    skin, owners = survey.skin, survey.skin.bones[:, 0]
    if not len(owners):
        return survey
    centre = np.median(skin.points, axis=0)
    gap, is_kept = _STRAY_GAP * 2 * np.quantile(length(skin.points - centre), 0.9), np.ones(len(owners), bool)
    for bone in np.unique(owners):
        apart = length(skin.points[owners == bone] - np.median(skin.points[owners == bone], axis=0))
        is_kept[owners == bone] = apart <= _STRAY_TIMES * np.quantile(apart, 0.75, method="lower") + gap
    return replace(survey, skin=Skin(skin.points[is_kept], skin.bones[is_kept], skin.weights[is_kept]))


def _patches(survey: Survey) -> tuple[Array, Array, Array, Array]:
    """For each skinned bone that leads to another: its two joints, and the middle and the radius of its skin."""
    skin, count = survey.skin, len(survey.names)
    bones, weights = skin.bones.ravel(), skin.weights.ravel()
    points, mass = np.repeat(skin.points, skin.bones.shape[1], axis=0), np.bincount(bones, weights, count)
    middles = np.stack([np.bincount(bones, weights * axis, count) for axis in points.T], axis=1)
    middles = middles / np.maximum(mass, TINY)[:, None]
    radii = np.sqrt(np.bincount(bones, weights * length(points - middles[bones]) ** 2, count) / np.maximum(mass, TINY))
    children = np.flatnonzero((survey.parents >= 0) & (mass >= _LEAST_MASS))
    parents = survey.parents[children]
    is_link = (
        (np.bincount(parents, minlength=count)[parents] == 1) & (mass[parents] >= _LEAST_MASS) & (radii[parents] > 0)
    )
    children, parents = children[is_link], parents[is_link]
    return survey.heads[parents], survey.heads[children], middles[parents], radii[parents]


def _similarity(points: Array, wanted: Array, weights: Array) -> Array:
    """`[4, 4]` the uniform scale, turn and shift that take `points` nearest to `wanted`, by weighted least squares."""
    weights = weights / weights.sum()
    here, there = points - weights @ points, wanted - weights @ wanted
    u, _, vt = np.linalg.svd((there * weights[:, None]).T @ here)
    u[:, 2] *= np.sign(np.linalg.det(u @ vt))
    turn = np.eye(3) if np.trace(u @ vt) > _NO_TURN else u @ vt
    matrix = np.eye(4)
    matrix[:3, :3] = turn * np.sqrt(weights @ length(there) ** 2 / (weights @ length(here) ** 2 + TINY))
    matrix[:3, 3] = weights @ wanted - matrix[:3, :3] @ (weights @ points)
    return matrix
