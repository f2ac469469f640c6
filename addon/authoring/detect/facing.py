"""Tells the forelegs from the hind legs. No one sign is reliable, so several vote."""

import re

import numpy as np

from ....runtime.arrays import TINY, Array, normalize
from .flesh import Flesh
from .geometry import BodyFrame, contrast
from .limbs import Pair

FRONT_WORDS = re.compile(r"head|neck|jaw|skull", re.IGNORECASE)
REAR_WORDS = re.compile(r"tail", re.IGNORECASE)
SURE = 0.5
"""The least vote that settles it."""


def facing_vote(flesh: Flesh, fore: Pair, hind: Pair) -> float:
    """Positive if the pairs are the right way round and negative if not; beyond `SURE` when it is plain."""
    frame = BodyFrame(hind.middle, fore.middle)
    legs = {bone for pair in (fore, hind) for chain in pair.chains for bone in flesh.subtree(chain[0])}
    others = np.array([bone for bone in flesh.bones.tolist() if bone not in legs], int)
    along = frame.place((flesh.heads[others] + flesh.ends[others]) / 2)[:, 0]
    front, rear = others[along > 1].tolist(), others[along < 0].tolist()
    # With bones at one end only, shape cannot tell a lone tail from a lone neck.
    names_count = 0.2 if front and rear else 3.0
    return (
        _toes(flesh, fore, frame)
        + _toes(flesh, hind, frame)
        + contrast(_branching(flesh, front), _branching(flesh, rear))
        + contrast(flesh.mass[front].sum(), flesh.mass[rear].sum())
        + 0.5 * contrast(_width(flesh, front, frame), _width(flesh, rear, frame))
        + 0.7 * float(np.clip(3 * (_height(flesh, front, frame) - _height(flesh, rear, frame)), -1, 1))
        + 0.3 * float(np.sign(_depth(flesh, fore) - _depth(flesh, hind)))
        + names_count * (_named(flesh, front) - _named(flesh, rear))
    )


def _toes(flesh: Flesh, pair: Pair, frame: BodyFrame) -> float:
    """Feet point forward."""
    votes = []
    for chain, low in zip(pair.chains, pair.lows, strict=True):
        joints = flesh.joints(chain)
        ankle = min(int(np.argmax(joints[:, 2] < low + 0.2 * pair.drop)), len(chain) - 1)
        step: Array = joints[-1] - joints[ankle]
        votes.append(np.clip(step @ frame.forward / max(0.1 * pair.length, TINY), -1, 1))
        votes.append(normalize(step) @ frame.forward)
    return 0.7 * float(np.mean(votes))


def _branching(flesh: Flesh, bones: list[int]) -> float:
    """A head has ears, eyes and a jaw; a tail is one chain."""
    return 1.0 + sum(max(len(flesh.children[bone]) - 1, 0) for bone in bones)


def _width(flesh: Flesh, bones: list[int], frame: BodyFrame) -> float:
    points = flesh.skin_of(bones)
    return float(frame.place(points)[:, 1].std()) if len(points) else 0.0


def _height(flesh: Flesh, bones: list[int], frame: BodyFrame) -> float:
    """Heads are mostly carried above tails."""
    return float(frame.place(flesh.ends[bones])[:, 2].mean()) if bones else 0.0


def _depth(flesh: Flesh, pair: Pair) -> int:
    """Rigs mostly grow from the hips."""
    return len(flesh.ancestry(pair.fork)) if pair.fork >= 0 else 0


def _named(flesh: Flesh, bones: list[int]) -> int:
    names = " ".join(flesh.survey.names[bone] for bone in bones)
    return bool(FRONT_WORDS.search(names)) - bool(REAR_WORDS.search(names))
