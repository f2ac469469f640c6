"""Tells the forelegs from the hind legs. No one sign is reliable, so several vote."""

import re

import numpy as np

from ....runtime.arrays import TINY, Array, normalize
from .body_tree import BodyTree
from .geometry import BodyFrame, contrast
from .limbs import Pair

FRONT_WORDS = re.compile(r"head|neck|jaw|skull", re.IGNORECASE)
REAR_WORDS = re.compile(r"tail", re.IGNORECASE)
SURE = 0.5
"""The least vote that settles it."""
BEYOND_TRUNK = 0.4
"""Body lengths from the shoulders or the hips, past which skin is neither chest nor rump."""
STOUT = 0.45
"""The share of the trunk's width that most heads have and most tails lack."""


def facing_vote(body_tree: BodyTree, fore: Pair, hind: Pair) -> float:
    """Positive if the pairs are the right way round and negative if not; beyond `SURE` when it is plain."""
    frame = BodyFrame(hind.middle, fore.middle)
    legs = {bone for pair in (fore, hind) for chain in pair.chains for bone in body_tree.subtree(chain[0])}
    others = np.array([bone for bone in body_tree.bones.tolist() if bone not in legs], int)
    along, _, heights = frame.place((body_tree.heads[others] + body_tree.ends[others]) / 2).T
    front, rear = others[along > 1].tolist(), others[along < 0].tolist()
    if front and rear:
        names_count = 0.2
        bulk = contrast(body_tree.mass[front].sum(), body_tree.mass[rear].sum())
        bulk += 0.5 * contrast(_width(body_tree, front, frame), _width(body_tree, rear, frame))
    else:
        # A lone tail outweighs a missing head, so here it is the trunk that each end is measured against.
        names_count, bulk = 3.0, _stoutness_vote(frame.place(body_tree.skin_of(others.tolist())))
    # Heads are mostly carried above tails. An end without bones of its own is as high as the trunk.
    trunk = heights[abs(along - 0.5) <= 0.5]
    level = trunk.mean() if len(trunk) else 0.0
    rise = (_height(body_tree, front, frame) if front else level) - (_height(body_tree, rear, frame) if rear else level)
    return (
        _toes(body_tree, fore, frame)
        + _toes(body_tree, hind, frame)
        + contrast(_branching(body_tree, front), _branching(body_tree, rear))
        + bulk
        + 0.7 * float(np.clip(3 * rise, -1, 1))
        + 0.3 * float(np.sign(_depth(body_tree, fore) - _depth(body_tree, hind)))
        + names_count * (_named(body_tree, front) - _named(body_tree, rear))
    )


def _toes(body_tree: BodyTree, pair: Pair, frame: BodyFrame) -> float:
    """Feet point forward."""
    votes = []
    for chain, low in zip(pair.chains, pair.lows, strict=True):
        joints = body_tree.joints(chain)
        ankle = min(int(np.argmax(joints[:, 2] < low + 0.2 * pair.drop)), len(chain) - 1)
        step: Array = joints[-1] - joints[ankle]
        votes.append(np.clip(step @ frame.forward / max(0.1 * pair.length, TINY), -1, 1))
        votes.append(normalize(step) @ frame.forward)
    return 0.7 * float(np.mean(votes))


def _branching(body_tree: BodyTree, bones: list[int]) -> float:
    """A head has ears, eyes and a jaw; a tail is one chain."""
    return 1.0 + sum(max(len(body_tree.children[bone]) - 1, 0) for bone in bones)


def _width(body_tree: BodyTree, bones: list[int], frame: BodyFrame) -> float:
    points = body_tree.skin_of(bones)
    return float(frame.place(points)[:, 1].std()) if len(points) else 0.0


def _stoutness_vote(skin: Array) -> float:
    """A head is stout and a tail is slender. `skin` `[vertex, 3]` is all but the legs', as `BodyFrame` places it."""
    along = skin[:, 0]
    trunk, front, rear = (
        float(np.ptp(skin[part, 1])) if part.any() else None
        for part in (abs(along - 0.5) < 0.5, along > 1 + BEYOND_TRUNK, along < -BEYOND_TRUNK)
    )
    ahead, behind = (np.clip(end / (STOUT * trunk) - 1, -1, 1) if end and trunk else 0 for end in (front, rear))
    return float(ahead - behind)


def _height(body_tree: BodyTree, bones: list[int], frame: BodyFrame) -> float:
    return float(frame.place(body_tree.ends[bones])[:, 2].mean())


def _depth(body_tree: BodyTree, pair: Pair) -> int:
    """Rigs mostly grow from the hips."""
    return len(body_tree.ancestry(pair.fork)) if pair.fork >= 0 else 0


def _named(body_tree: BodyTree, bones: list[int]) -> int:
    names = " ".join(body_tree.survey.names[bone] for bone in bones)
    return bool(FRONT_WORDS.search(names)) - bool(REAR_WORDS.search(names))
