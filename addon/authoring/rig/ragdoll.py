"""Fitting a ragdoll to an animal: capsules from its skin, and limits from its anatomy and its own clips."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ....runtime import quat, rigid
from ....runtime.anatomy import Anatomy, Leg
from ....runtime.arrays import Array, length
from ....runtime.clip import Clip
from ....runtime.physics.ragdoll import Ragdoll
from ....runtime.physics.setup import Group, Part, RagdollSetup
from ..posing.body import is_trunk
from .distances import segment_distance

_DENSITY = 850  # kilograms a cubic metre, allowing for lungs and for capsules that overlap
_LEAST_MASS = 0.002  # of the whole
_MOST_BONES = {"trunk": 4, "neck": 2, "tail": 3}
# In hip heights: radii where there is no skin to go by, and how far skin must stand out to become a tip.
_RADII = {"trunk": 0.17, "neck": 0.1, "head": 0.1, "tail": 0.03, "forelegs": 0.045, "hindlegs": 0.05}
_STANDING_OUT = 0.035
_MOST_TIPS = 40
# Degrees either way about X, Y and Z. Those of a chain are shared among its parts.
_CHAIN_RANGE = {"trunk": (50, 45, 70), "neck": (75, 45, 80), "head": (35, 25, 35), "tail": (150, 60, 150)}
_TOP_OF_LEG = (60, 30, 20)
_FOOT = (45, 12, 12)
_FOLD, _PLAY = 95, 7
_MARGIN = 6


@dataclass(frozen=True)
class _Piece:
    bone: int
    group: Group
    low: Array
    high: Array


def fit_ragdoll(
    anatomy: Anatomy, points: Array, point_bones: Array, clips: Sequence[Clip] = (), name: str = "Default"
) -> RagdollSetup:
    """`points` `[vertex, 3]` is the skin at rest, which may be empty, and `point_bones` each one's main bone."""
    skeleton = anatomy.skeleton
    pieces = sorted(_pieces(anatomy), key=lambda piece: piece.bone)
    owner = np.full(len(skeleton), anatomy.body)
    for piece in pieces:
        owner[skeleton.subtree(piece.bone)] = piece.bone
    skins = [points[owner[point_bones] == piece.bone] for piece in pieces]
    parts = [_part(anatomy, piece, owner, skin) for piece, skin in zip(pieces, skins, strict=True)]
    least = _LEAST_MASS * sum(part.mass for part in parts)
    parts = _with_tips([replace(part, mass=max(part.mass, least)) for part in parts], skins, anatomy.hip_height)
    return widened(RagdollSetup(name, tuple(parts)), anatomy, clips)


def widened(setup: RagdollSetup, anatomy: Anatomy, clips: Sequence[Clip]) -> RagdollSetup:
    """`setup` with limits that every pose of `clips` keeps."""
    if not clips:
        return setup
    poses = np.concatenate([clip.poses for clip in clips])
    joints = Ragdoll(setup, anatomy).joints(rigid.IDENTITY, poses)
    turns = np.degrees(quat.to_vector(joints[..., :4]))
    lows, highs = (turns.min(0) - _MARGIN).clip(-175), (turns.max(0) + _MARGIN).clip(max=175)
    parts = [
        replace(part, low=_plain(np.minimum(part.low, low)), high=_plain(np.maximum(part.high, high)))
        for part, low, high in zip(setup.parts[1:], lows[1:], highs[1:], strict=True)
    ]
    return replace(setup, parts=(setup.parts[0], *parts))


def _plain(values: Array) -> tuple[float, ...]:
    return tuple(round(float(value), 5) for value in values)


def _pieces(anatomy: Anatomy) -> list[_Piece]:
    chains: list[tuple[Group, Sequence[int]]] = [
        ("trunk", anatomy.spine),
        ("neck", anatomy.neck),
        ("tail", anatomy.tail),
    ]
    chains += [] if anatomy.head is None else [("head", [anatomy.head])]
    # A trunk flops as a tail does. Ears are too small to matter.
    chains += [("tail", chain) for chain in anatomy.danglers if is_trunk(chain)]
    pieces = []
    for group, chain in chains:
        count = min(len(chain), _MOST_BONES.get(group, 1))
        bones = {chain[index * len(chain) // count] for index in range(count)}
        bones |= {anatomy.body} if group == "trunk" else set()
        reach = np.minimum(np.array(_CHAIN_RANGE[group]) / max(len(bones), 1), 70)
        pieces += [_Piece(bone, group, -reach, reach) for bone in bones]
    for foot, leg in enumerate(anatomy.legs):
        pieces += _leg_pieces(anatomy, leg, "forelegs" if foot < 2 else "hindlegs")
    return pieces


def _leg_pieces(anatomy: Anatomy, leg: Leg, group: Group) -> list[_Piece]:
    """Between the top and the foot, each joint is a hinge that folds one way and opens until it is straight."""
    links = np.diff(anatomy.skeleton.model_rest[[*leg.segments, leg.foot], 4:], axis=0)
    bends = np.degrees(np.diff(np.arctan2(links[:, 1], -links[:, 2])))
    folds = (1, -1, 1) if leg.knee_forward else (-1, 1, 1)
    pieces = [
        _Piece(bone, group, -np.array(reach), np.array(reach))
        for bone, reach in ((leg.segments[0], _TOP_OF_LEG), (leg.foot, _FOOT))
    ]
    for bone, bend, fold in zip(leg.segments[1:], bends, folds, strict=False):
        bent = max(bend * fold, 0)
        low, high = sorted([fold * max(_FOLD + 45 - bent, 20), -fold * max(0.8 * bent, 2)])
        pieces.append(_Piece(bone, group, np.array([low, -_PLAY, -_PLAY]), np.array([high, _PLAY, _PLAY])))
    return pieces


def _part(anatomy: Anatomy, piece: _Piece, owner: Array, skin: Array) -> Part:
    skeleton = anatomy.skeleton
    if len(skin) >= 8:
        start, end, radius = _capsule_round(skin, _limb_axis(anatomy, piece.bone))
    else:
        joints = skeleton.model_rest[:, 4:]
        below = joints[1:][owner[skeleton.parents[1:]] == piece.bone] if piece.bone != anatomy.body else joints[:0]
        start, radius = joints[piece.bone], _RADII[piece.group] * anatomy.hip_height
        end = below.mean(0) if len(below) else start
    radius = max(radius, 0.01 * anatomy.hip_height)
    # Standing, no capsule is in the ground.
    start, end = (np.array([*point[:2], max(point[2], radius)]) for point in (start, end))
    volume = np.pi * radius**2 * (length(end - start) + (0.8 if piece.group == "trunk" else 4 / 3) * radius)
    parent = None if piece.bone == anatomy.body else skeleton.names[owner[skeleton.parents[piece.bone]]]
    shape = (_plain(start), _plain(end), float(radius), float(_DENSITY * volume))
    return Part(skeleton.names[piece.bone], parent, piece.group, *shape, _plain(piece.low), _plain(piece.high))


def _limb_axis(anatomy: Anatomy, bone: int) -> Array | None:
    """The way to the next joint of a leg. A thigh's skin is broader than long, but its capsule should not be."""
    for leg in anatomy.legs:
        if bone in leg.segments:
            below = (*leg.segments, leg.foot)[leg.segments.index(bone) + 1]
            return np.diff(anatomy.skeleton.model_rest[[bone, below], 4:], axis=0)[0]
    return None


def _capsule_round(skin: Array, axis: Array | None) -> tuple[Array, Array, float]:
    """A capsule that holds most of the skin, along `axis` or else the skin's longest."""
    axes = np.linalg.eigh(np.cov(skin.T) if axis is None else np.outer(axis, axis))[1]
    own = skin @ axes
    low, high = np.quantile(own, [0.02, 0.98], axis=0)
    middle = (low + high) / 2
    radius = float(np.quantile(length((own - middle)[:, :2]), 0.6))
    half = max((high[2] - low[2]) / 2 - radius, 0) * axes[:, 2]
    return axes @ middle - half, axes @ middle + half, radius


def _with_tips(parts: list[Part], skins: list[Array], size: float) -> list[Part]:
    """Give tips to the skin that stands out farthest, one at a time, until none stands out much."""
    gaps = [
        segment_distance(skin, np.array(part.start), np.array(part.end)) - part.radius
        for part, skin in zip(parts, skins, strict=True)
    ]
    for _ in range(_MOST_TIPS):
        index = int(np.argmax([gap.max(initial=0) for gap in gaps]))
        if gaps[index].max(initial=0) < _STANDING_OUT * size:
            break
        part, skin = parts[index], skins[index]
        tip = skin[gaps[index].argmax()]
        # The ground cannot reach between a tip and its capsule either.
        bridges = [segment_distance(skin, tip, np.array(other)) for other in (part.start, part.end, *part.tips)]
        gaps[index] = np.minimum(gaps[index], np.min(bridges, axis=0) - 0.02 * size)
        parts[index] = replace(part, tips=(*part.tips, _plain(np.append(tip[:2], max(tip[2], 0.01 * size)))))
    return parts
