"""The skin of the feet and of the body: where it is, and the few vertices that stand for it."""

from itertools import product

import numpy as np

from ....runtime.anatomy import DOWNWARDS, Anatomy, Hull, Soles
from ....runtime.arrays import Array, length
from .hierarchy import Hierarchy, leg_chain
from .mapping import LegMapping, Mapping
from .survey import Skin, Survey

SOLE_VERTICES = 32

# As shares of the hip height:
_UNDERSIDE = 0.03
_FOOT_HEIGHT = 0.25
_BARE_HALF_WIDTH = 0.04
_BARE_SAME_GROUND = 0.2
# A captured foot treads on its end, with a sole of this share of the usual size.
_MARKER = 0.2

# How far a foot tips, in degrees, the likeliest first: onto its toe (+), its heel (-), or folded back.
_PITCHES = (0, 8, -8, 25, -25, 45, 60, -60, 90, 120, 150)
_BANK = 0.3
# The least weights of skin that two parts share, from slightly to well.
_SHARED = (0.05, 0.15, 0.27)
_AXES = np.vstack([np.eye(3), -np.eye(3)])
# The directions in which a hull has a vertex: those of a cube's faces, edges and corners, and more between them.
_AROUND = np.radians(np.arange(22.5, 360, 45))
_OUTWARDS = np.vstack(
    [
        [way for way in product((-1, 0, 1), repeat=3) if any(way)],
        np.column_stack([np.cos(_AROUND), 0 * _AROUND, np.sin(_AROUND)]),
        np.column_stack([0 * _AROUND, np.cos(_AROUND), np.sin(_AROUND)]),
        DOWNWARDS,
    ]
)


def weight_on(skin: Skin, bones: list[int] | Array) -> Array:
    """`[vertex]` how much of each vertex `bones` carry."""
    return (skin.weights * np.isin(skin.bones, bones)).sum(1)


def standing_points(survey: Survey, mapping: Mapping, tree: Hierarchy) -> Array:
    """`[foot, 3]` in world space: under the middle of each sole, as low as its lowest point."""
    tops = survey.heads[[survey.names.index(leg.segments[0]) for leg in mapping.legs]]
    is_captured = bool(mapping.stance) and not len(survey.skin.points)
    ends = np.array([_leg_end(survey, leg, is_captured) for leg in mapping.legs])
    # A block-style leg may be a stub of a bone, with all its length in the skin.
    lowest = [
        survey.skin.points[survey.skin.bones[:, 0] == survey.names.index(leg.bones[-1]), 2] for leg in mapping.legs
    ]
    reach = float(length(tops - ends).mean()) or float(np.mean([np.ptp(z) for z in lowest if len(z)] or [0]))
    # Joints lie inside a foot, each leg's at its own height, so the lowest speaks for all that are near it.
    # In a frame of a bare skeleton's action, a higher end is a lifted foot.
    if not is_captured:
        level = ends[:, 2].min()
        ends[ends[:, 2] < level + _BARE_SAME_GROUND * reach, 2] = level
    for foot, leg in enumerate(mapping.legs):
        carried = weight_on(survey.skin, tree.subtree(survey.names.index(leg.segments[-1])))
        points = survey.skin.points[carried >= 0.5]
        joint = min(survey.heads[survey.names.index(name), 2] for name in leg_chain(leg))
        # Skin that stops short of the leg's last joint is a piece of armour, not a foot.
        if len(points) and points[:, 2].min() < joint + _FOOT_HEIGHT * reach:
            low = points[points[:, 2] <= points[:, 2].min() + _UNDERSIDE * reach]
            ends[foot] = *(low[:, :2].min(0) + low[:, :2].max(0)) / 2, low[:, 2].min()
    return ends


def _leg_end(survey: Survey, leg: LegMapping, is_captured: bool) -> Array:
    """Where a leg ends, going by its bones alone."""
    chain = [survey.names.index(name) for name in leg_chain(leg)]
    top = survey.heads[survey.names.index(leg.segments[0])]
    last = chain[-1]
    while True:
        below = np.flatnonzero((survey.parents == last) & (survey.deform >= survey.deform[last]))
        below = below[length(survey.heads[below] - survey.heads[last]) < length(top - survey.heads[last])]
        if not len(below):
            break
        last = int(below[survey.heads[below, 2].argmin()])
    head, tail = survey.heads[last], survey.tails[last]
    is_tip = last != chain[-1] and length(tail - head) > 0.9 * length(head - survey.heads[survey.parents[last]])
    if is_captured and not is_tip and length(tail - head) < length(np.diff(survey.heads[chain], axis=0)).sum():
        # An end site is measured, and in mid-stride it may point any way.
        return tail.copy()
    is_wild = leg.foot is not None and length(tail - head) > length(top - head) / 2
    if tail[2] >= head[2] or is_wild or (is_tip and not survey.deform.sum() < len(survey.names)):
        return head.copy()
    # Importers guess tails. One that pierces the scene's floor most likely ends there.
    return head + (tail - head) * (head[2] / (head[2] - tail[2]) if tail[2] < 0 <= head[2] else 1)


def pick_soles(
    skin: Skin, feet: list[Array], shins: list[Array], ankles: Array, stands: Array, hip: float, is_captured: bool
) -> Soles:
    """Choose each foot's vertices. All is in game space and game bones.

    `feet` and `shins` list the bones from each foot and from each last segment down, that bone first. `ankles`
    and `stands` `[foot, 3]` are the foot joints and the `standing_points`; `hip` is the hip height.
    `is_captured` says that this is a frame of a bare skeleton's action, in which a foot may be tipped any way.
    """
    rows = []
    for foot, shin, ankle, stand in zip(feet, shins, ankles, stands, strict=True):
        height = skin.points[:, 2] - stand[2]
        on_foot = (weight_on(skin, foot) >= 0.5) & (height < max(_FOOT_HEIGHT * hip, ankle[2] - stand[2]))
        underside = (weight_on(skin, shin) >= 0.5) & (height < _UNDERSIDE * hip)
        if underside.any():
            near = np.flatnonzero(on_foot | underside)
            near = near[np.unique(skin.points[near].round(6), axis=0, return_index=True)[1]]
            strongest = skin.bones[near, skin.weights[near].argmax(1)]
            chosen = near[_outermost(skin.points[near], underside[near], strongest)]
            rows.append((skin.points[chosen], skin.bones[chosen], skin.weights[chosen]))
        elif is_captured:
            rows.append(_bare_sole(int(foot[0]), stand, stand, _MARKER * hip, skin.bones.shape[1]))
        else:
            rows.append(_bare_sole(int(foot[0]), ankle, stand, hip, skin.bones.shape[1]))
    count = max(len(points) for points, _, _ in rows)
    points, bones, weights = (
        np.array([values[np.arange(count) % len(values)] for values in column]) for column in zip(*rows, strict=True)
    )
    return Soles(points.astype(np.float32), bones.astype(np.intp), weights.astype(np.float32))


def pick_hull(anatomy: Anatomy, skin: Skin) -> Hull | None:
    """`Anatomy.hull`: the outermost vertices of each of the `Anatomy.carriers`."""
    parts = anatomy.carriers[skin.bones[:, 0]]
    owns = [np.flatnonzero(parts == part) for part in np.unique(parts[parts > 0])]
    if not owns:
        return None
    picks = [own[(skin.points[own] @ _OUTWARDS.T).argmax(0)] for own in owns]
    # Skin that is shared by the trunk and a limb or the tail lies inside at rest, and bulges out as they fold.
    on_trunk = weight_on(skin, np.flatnonzero(np.isin(anatomy.carriers, anatomy.spine)))
    for limb in (*anatomy.tail[:3], *(bone for leg in anatomy.legs for bone in leg.segments[:2])):
        shared = np.minimum(on_trunk, weight_on(skin, np.flatnonzero(anatomy.carriers == limb)))
        for least in _SHARED:
            if len(own := np.flatnonzero(shared > least)):
                picks.append(own[(skin.points[own] @ _AXES.T).argmax(0)])
    chosen = np.unique(np.concatenate(picks))
    points, weights = skin.points[chosen].astype(np.float32), skin.weights[chosen].astype(np.float32)
    return Hull(points, skin.bones[chosen].astype(np.intp), weights)


def _outermost(points: Array, underside: Array, strongest: Array) -> Array:
    """Indices of the points that touch the ground first however the foot lies, then of a spread between them."""
    pitch = np.radians(_PITCHES)
    downs = np.stack([np.zeros_like(pitch), -np.sin(pitch), -np.cos(pitch)], axis=1)
    banked = [downs + np.array([side * _BANK, 0, 0]) for side in (1, -1)]
    around = np.linspace(0, 2 * np.pi, 8, endpoint=False)
    outward = np.stack([np.cos(around), np.sin(around), np.full(len(around), -1.0)], axis=1)
    low = np.flatnonzero(underside)

    chosen = (points @ downs.T).argmax(0).tolist()
    chosen += low[(points[low] @ outward.T).argmax(0)].tolist()
    # When toes bend, each bone's own lowest point may touch.
    for bone in np.unique(strongest[low]):
        own = low[strongest[low] == bone]
        chosen += own[(points[own] @ downs[[0, 3]].T).argmax(0)].tolist()
    chosen += (points @ np.stack(banked, axis=1).reshape(-1, 3).T).argmax(0).tolist()
    chosen = list(dict.fromkeys(chosen))[:SOLE_VERTICES]
    gaps = length(points[low, None] - points[chosen]).min(1)
    while len(chosen) < SOLE_VERTICES and gaps.max() > 0:
        chosen.append(int(low[gaps.argmax()]))
        gaps = np.minimum(gaps, length(points[low] - points[chosen[-1]]))
    return np.array(chosen)


def _bare_sole(bone: int, ankle: Array, stand: Array, hip: float, influences: int) -> tuple[Array, Array, Array]:
    """A flat sole from under the ankle to the end of the toes, with a toe cap, for a foot that has no skin."""
    half = _BARE_HALF_WIDTH * hip
    toe = min(stand[1], ankle[1] - half)
    # A hoof under a high, sloping pastern is shorter than the pastern's shadow.
    heel = max(toe + 2 * half, ankle[1] - (ankle[2] - stand[2]) / 2)
    outline = [(toe, 0), (heel, 0), (toe, half / 2)]
    points = np.array([(stand[0] + side, y, stand[2] + z) for y, z in outline for side in (-half, half)])
    weights = np.zeros((len(points), influences))
    weights[:, 0] = 1
    return points, np.full(weights.shape, bone), weights
