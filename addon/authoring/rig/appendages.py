"""Finding what a bind pose leaves open for skinning: the jaw, and wings."""

import re
from dataclasses import replace

import numpy as np

from ....runtime.anatomy import Anatomy
from ....runtime.arrays import Array, length
from .soles import weight_on
from .survey import Skin

_JAW_WORDS = re.compile(r"jaw|chin|mandib", re.IGNORECASE)
_FEWEST_VERTICES = 4
# In body lengths: how far to the side a bone may start and be in the middle, and how far out a wing reaches at least.
_MIDLINE, _LEAST_SPAN = 0.02, 0.45
# Rings round the jaw's joint, as shares of its length, in which the lips are compared.
_RINGS = np.array([0.6, 0.8, 1.0])
# A gap of less than this is only the space between two rows of vertices.
_LEAST_GAPE = np.radians(11)


def with_appendages(anatomy: Anatomy, skin: Skin) -> Anatomy:
    jaw, gape = _jaw(anatomy, skin)
    return replace(anatomy, jaw=jaw, gape=gape, wings=_wings(anatomy, skin))


def _jaw(anatomy: Anatomy, skin: Skin) -> tuple[int | None, float]:
    """The bone in the middle of the head that has the most skin under the muzzle, and how far it is open."""
    if anatomy.head is None:
        return None, 0.0
    skeleton, joints = anatomy.skeleton, anatomy.skeleton.model_rest[:, 4:]
    skull = np.flatnonzero(skeleton.subtree(anatomy.head))
    is_face = weight_on(skin, skull) >= 0.5
    face = Skin(skin.points[is_face], skin.bones[is_face], skin.weights[is_face])
    found = []
    for bone in sorted(set(skull.tolist()) - {anatomy.head, *(bone for chain in anatomy.danglers for bone in chain)}):
        if abs(joints[bone, 0] - joints[anatomy.head, 0]) < _MIDLINE * anatomy.body_length:
            is_own = weight_on(face, np.flatnonzero(skeleton.subtree(bone))) >= 0.3
            gape, is_named = _gape(face.points - joints[bone], is_own), bool(_JAW_WORDS.search(skeleton.names[bone]))
            if gape is not None or is_named:
                found.append((is_named, int(is_own.sum()), -bone, gape or 0.0))
    if not found:
        return None, 0.0
    _, _, negated, gape = max(found)
    return -negated, gape if gape > _LEAST_GAPE else 0.0


def _gape(points: Array, is_jaw: Array) -> float | None:
    """Radians between the lips, for `points` measured from the jaw's joint. None unless the rest is above the jaw."""
    radii, angles = np.hypot(points[:, 1], points[:, 2]), np.arctan2(points[:, 2], -points[:, 1])
    if is_jaw.sum() < _FEWEST_VERTICES:
        return None
    is_far = is_jaw & (radii > _RINGS[0] * radii[is_jaw].max())
    aim, gaps = np.median(angles[is_far]), []
    for ring in _RINGS * radii[is_jaw].max():
        near = (np.abs(radii - ring) < 0.2 * radii[is_jaw].max()) & (np.abs(angles - aim) < np.radians(80))
        lower, upper = angles[near & is_jaw], angles[near & ~is_jaw]
        if len(lower) and len(upper):
            if np.mean(upper > np.median(lower)) < 0.8:
                return None
            gaps.append(upper[upper > np.median(lower)].min() - lower.max())
    return float(max(np.median(gaps), 0)) if len(gaps) > 1 and -2.2 < aim < 0.5 else None


def _wings(anatomy: Anatomy, skin: Skin) -> tuple[tuple[int, ...], ...]:
    """Branches of the back that reach far out to the side, and that have a counterpart on the other."""
    skeleton, joints = anatomy.skeleton, anatomy.skeleton.model_rest[:, 4:]
    parts = [*anatomy.spine, *anatomy.neck, anatomy.head, *anatomy.tail, *anatomy.tops.tolist()]
    carriers = {*anatomy.spine, *anatomy.neck[:1], *(leg.girdle for leg in anatomy.legs)}
    wings = []
    for base in (bone for bone, parent in enumerate(skeleton.parents.tolist()) if parent in carriers):
        bones = np.flatnonzero(skeleton.subtree(base))
        points = skin.points[np.isin(skin.bones[:, 0], bones)] if len(skin.points) else joints[bones]
        if set(bones.tolist()) & set(parts) or not len(points):
            continue
        reach = np.abs(points[:, 0]).max() - max(abs(joints[base, 0]), np.abs(joints[anatomy.tops, 0]).max())
        if reach > max(_LEAST_SPAN * anatomy.body_length, 0.5 * np.ptp(points[:, 1])):
            chain = [int(bones[length(joints[bones] - joints[base]).argmax()])]
            while chain[0] != base:
                chain.insert(0, int(skeleton.parents[chain[0]]))
            wings.append((np.sign(points[:, 0].mean()), tuple(chain)))
    return tuple(chain for _, chain in wings) if len({side for side, _ in wings}) > 1 else ()
