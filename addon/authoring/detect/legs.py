"""Divides a pair of limbs into girdle, segments, foot and toes."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ....runtime.arrays import TINY, Array, length, normalize
from ..rig.distances import segment_distance
from .body_tree import BodyTree
from .geometry import BodyFrame, contrast, path_length
from .limbs import Pair

MOST_SEGMENTS = 4
PAW_HEIGHT = 0.17
"""A bone that starts below this share of the leg's height belongs to the foot."""
ANKLE_HEIGHT = 0.34
"""Up to here it does if it lies flat, ends the leg, or follows three segments."""
FLAT = 0.55
"""The sine of the steepest slope that counts as lying flat."""
SLANTED = 0.3
"""The sine of the least slant, fore or aft, that tells one kind of bone from another."""
IN_LINE = np.cos(np.radians(2))
LONGEST_SEGMENT = 0.6
"""As a share of the leg: pieces in line that are longer together are a straight leg, not twist halves."""
CLEAR_BEND = np.sin(np.radians(7))
TWIST_WORDS = re.compile(r"twist|roll", re.IGNORECASE)


@dataclass(frozen=True)
class LegBones:
    """A `LegMapping` in bone indices."""

    girdle: int | None
    segments: list[int]
    foot: int | None
    toes: list[int]
    knee_forward: bool
    tops: list[int]
    """The bones from which the whole limb hangs."""


def divide_pair(
    body_tree: BodyTree, pair: Pair, frame: BodyFrame, is_fore: bool, picked: Collection[int] = ()
) -> list[LegBones]:
    """The left leg, then the right. Limbs built alike are measured together, so they are divided alike."""
    sides = np.argsort(-frame.place(pair.tops)[:, 1]).tolist()
    chains = [_without_digits(body_tree, pair.chains[side]) for side in sides]
    shapes: list[Array] = []
    for chain, side, outward in zip(chains, sides, (1, -1), strict=True):
        joints = frame.place(body_tree.joints(chain)) * (1, outward, 1)
        joints[:, 2] -= (pair.lows[side] - frame.hips[2]) / frame.length
        shapes.append(joints)
    if len(chains[0]) == len(chains[1]):
        shapes = [(shapes[0] + shapes[1]) / 2] * 2
    return [_divide(body_tree, chain, shape, is_fore, picked) for chain, shape in zip(chains, shapes, strict=True)]


def _without_digits(body_tree: BodyTree, chain: list[int]) -> list[int]:
    """The chain down to where it fans out into toes. At a heel or a dewclaw it takes the long branch."""
    low = body_tree.lows[chain].min()
    paw = low + ANKLE_HEIGHT * (body_tree.heads[chain, 2].max() - low)
    kept = chain[:2]
    while body_tree.children[kept[-1]]:
        bone = kept[-1]
        below = [child for child in body_tree.children[bone] if body_tree.heads[child, 2] < paw]
        below = [child for child in below if not _lies_within(body_tree, child, bone)]
        reach = {
            child: length(body_tree.ends[body_tree.subtree(child)] - body_tree.heads[child]).max() for child in below
        }
        onward = [child for child in body_tree.children[bone] if child in chain]
        if onward and ((body_tree.heads[bone, 2] > paw and body_tree.ends[bone, 2] > paw) or not below):
            kept += onward
            continue
        digits = [child for child in below if reach[child] >= 0.6 * max(reach.values())]
        if len(digits) != 1:
            break
        kept += digits
    return kept


def _lies_within(body_tree: BodyTree, child: int, bone: int) -> bool:
    """As a twist bone does that hangs beside the chain."""
    head, end = body_tree.heads[bone], body_tree.ends[bone]
    is_inside = segment_distance(body_tree.ends[child], head, end) < 0.15 * length(end - head)
    starts_early = length(body_tree.heads[child] - end) > 0.2 * length(end - head)
    return bool(is_inside and starts_early and not body_tree.children[child])


def _divide(body_tree: BodyTree, chain: list[int], joints: Array, is_fore: bool, picked: Collection[int]) -> LegBones:
    """`joints` is `[bone + 1, 3]`: forward, outward, and height above the sole."""
    limb_length = path_length(joints[1:] if is_fore and _starts_with_blade(joints) else joints)
    starts = _whole_bones(joints, [body_tree.survey.names[bone] for bone in chain], limb_length)
    bones, joints = [chain[start] for start in starts], joints[[*starts, -1]]
    girdle = None
    while _starts_with_girdle(joints, is_fore):
        girdle, bones, joints = bones[0], bones[1:], joints[1:]
    foot = _foot_index(joints)
    foot = next((index for index in range(2, foot) if bones[index] in picked), foot)
    while foot > MOST_SEGMENTS:
        aims = normalize(np.diff(joints[: foot + 1], axis=0))
        straightest = 1 + int((aims[:-1] * aims[1:]).sum(-1).argmax())
        del bones[straightest]
        joints, foot = np.delete(joints, straightest, axis=0), foot - 1
    paw = bones[foot : foot + 1] + (chain[chain.index(bones[foot + 1]) :] if foot + 1 < len(bones) else [])
    paw += _bare_toes(body_tree, chain)
    if girdle is None and is_fore:
        girdle = _loose_blade(body_tree, chain[0])
    return LegBones(
        girdle=girdle,
        segments=bones[:foot],
        foot=paw[0] if paw else None,
        toes=paw[1:],
        knee_forward=_knee_forward(joints, is_fore),
        tops=[chain[0]] if girdle is None or girdle in chain else [chain[0], girdle],
    )


def _whole_bones(joints: Array, names: list[str], total: float) -> list[int]:
    """Indices of the bones that start at a real joint: not later twist pieces, nor bones of no length."""
    spans = np.diff(joints, axis=0)
    lengths, aims = length(spans), normalize(spans)
    real = [bone for bone in range(len(spans)) if lengths[bone] > 0.005 * total or bone == len(spans) - 1]
    runs = [real[:1]]
    for bone in real[1:]:
        before = runs[-1][-1]
        is_piece = abs(contrast(lengths[bone], lengths[before])) < 0.01 or TWIST_WORDS.search(names[bone])
        if is_piece and aims[bone] @ aims[before] > IN_LINE and bone < len(spans) - 1:
            runs[-1].append(bone)
        else:
            runs.append([bone])
    starts = []
    for run in runs:
        if lengths[run].sum() <= LONGEST_SEGMENT * total:
            starts.append(run[0])
        else:
            starts += run[:: len(run) // 2 if len(run) % 2 == 0 else 1]
    return starts if len(starts) >= 2 else list(range(len(spans)))


def _starts_with_blade(joints: Array) -> bool:
    """A shoulder blade slants forward and outward from high on the chest, however short the leg below it is."""
    return bool(normalize(joints[1] - joints[0])[0] > SLANTED and joints[0, 1] < 0.75 * joints[1, 1])


def _starts_with_girdle(joints: Array, is_fore: bool) -> bool:
    """A girdle leads out from the spine to a high joint, or slants against the bone that it carries."""
    if len(joints) < 4:
        return False
    height = max(joints[:2, 2].max(), TINY)
    spans = np.diff(joints[:4], axis=0)
    lengths, aims = length(spans), normalize(spans)
    knee = joints[2, 2] / height
    leaves_a_leg = knee > ANKLE_HEIGHT or (knee > 0.1 and lengths[2] > 0.7 * lengths[1] and len(joints) > 4)
    if is_fore and _starts_with_blade(joints) and aims[1, 0] < 0.15:
        return bool(leaves_a_leg or joints[2, 2] > ANKLE_HEIGHT * joints[1, 2])
    is_sprawled = aims[1, 1] > 0.7
    if not leaves_a_leg or (joints[1, 2] < 0.6 * height and not is_sprawled):
        return False
    # A thigh slants forward and a humerus back.
    slants = aims[:, 0] * (-1 if is_fore else 1)
    from_spine = joints[0, 1] < 0.6 * joints[1, 1]
    if slants[0] > SLANTED:
        return bool(joints[0, 1] < 0.25 * joints[1, 1] and slants[1] > -0.1)
    is_flat = -aims[0, 2] < FLAT
    zigzags = slants[0] < -0.15 and slants[1] > max(slants[2], 0.1)
    leans_on_pillar = slants[0] < -SLANTED and slants[1] > -0.15 and lengths[0] < 0.85 * lengths[1]
    return bool(from_spine or is_flat or zigzags or leans_on_pillar)


def _loose_blade(body_tree: BodyTree, top: int) -> int | None:
    """A shoulder blade that comes down to the shoulder joint but hangs beside the leg in the rig."""
    if body_tree.parents[top] < 0:
        return None
    for bone in body_tree.children[body_tree.parents[top]]:
        span = body_tree.ends[bone] - body_tree.heads[bone]
        meets = length(body_tree.ends[bone] - body_tree.heads[top]) < 0.2 * length(span)
        if meets and not body_tree.children[bone] and -normalize(span)[2] > FLAT:
            return bone
    return None


def _foot_index(joints: Array) -> int:
    """The first bone of the foot; the number of bones if the last segment reaches the ground itself."""
    count = len(joints) - 1
    heights = joints[:, 2] / max(joints[:, 2].max(), TINY)
    slopes = -normalize(np.diff(joints, axis=0))[:, 2]
    if count == 2 and heights[1] < (ANKLE_HEIGHT if slopes[1] < FLAT else PAW_HEIGHT):
        return 1
    for bone in range(2, count):
        completes = bone >= 3 or bone == count - 1 or slopes[bone] < FLAT
        if heights[bone] < (ANKLE_HEIGHT if completes else PAW_HEIGHT):
            return bone
    return count


def _bare_toes(body_tree: BodyTree, chain: list[int]) -> list[int]:
    """Toe joints beyond the last one with skin. The very last is a tip, and one far away is parked."""
    survey = body_tree.survey
    toes = [chain[-1]]
    reach = 0.5 * path_length(body_tree.joints(chain))
    while len(below := np.flatnonzero(survey.parents == toes[-1])) == 1:
        bone = int(below[0])
        is_near = length(survey.heads[bone] - survey.heads[toes[-1]]) < reach
        if bone in body_tree.children or bone not in survey.parents or not survey.deform[bone] or not is_near:
            break
        toes.append(bone)
    return toes[1:]


def _knee_forward(joints: Array, is_fore: bool) -> bool:
    """As the rig is bent, or as animals are where the rig is too straight to say."""
    if len(joints) < 3:
        return not is_fore
    upper, lower = normalize(np.diff(joints[:3], axis=0))
    bend = upper[2] * lower[0] - upper[0] * lower[2]
    return bool(bend > 0) if abs(bend) > CLEAR_BEND else not is_fore
