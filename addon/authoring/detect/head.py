"""Finds the neck, the head, and what dangles from it."""

import re

import numpy as np

from ....runtime.arrays import length, normalize
from .backbone import MARGIN, Torso

ASIDE = 0.015
"""How far from the plane of the head a bone ends to be one of a pair. All lengths are in body lengths."""
LONGEST_EAR = 0.9
LEAST_TRUNK = 3
FACE_BONES = 30
"""Numbers of bones."""
HEAD_WORDS = re.compile(r"head", re.IGNORECASE)
RIGID_WORDS = re.compile(r"horn|antler|tusk|eye|lid|brow|lip|cheek|jaw", re.IGNORECASE)

Branch = dict[int, list[int]]


def find_neck_and_head(torso: Torso, spine: list[int]) -> list[int]:
    """The chain from the spine to the head, which is its last bone. Empty if there is none."""
    ahead = [
        branch
        for branch in torso.branches(spine)
        if torso.ends[list(branch), 0].max() > 1 + MARGIN and abs(torso.middles[next(iter(branch)), 1]) < 0.1
    ]
    if not ahead:
        return []
    line = [next(iter(max(ahead, key=lambda branch: _bulk(torso, branch))))]
    sides: list[list[Branch]] = []
    while True:
        branches = torso.branches(line[-1:], [*spine, *line])
        paired = [branch for branch in branches if _has_mirror_image(torso, branch, branches)]
        sides.append(paired)
        onward = [branch for branch in branches if not any(branch is other for other in paired)]
        if not onward:
            break
        line.append(next(iter(max(onward, key=lambda branch: _bulk(torso, branch)))))
    index = _head_index(torso, line, sides)
    # By shape alone a muzzle can pass for the head, so a name may settle between the two.
    named = [bool(HEAD_WORDS.search(torso.body_tree.survey.names[bone])) for bone in line]
    if index and named[index - 1] and not named[index]:
        index -= 1
    return line[: index + 1]


def find_danglers(torso: Torso, head: int, stem: list[int]) -> list[list[int]]:
    """An ear on each side and a trunk, base to tip. `stem` is the spine and the neck."""
    skull = torso.paths_from(head, stem)
    chains = [
        _outward_part(torso, torso.longest(branch))
        for bone, path in skull.items()
        if bone == head or (len(path) == 2 and len(torso.links[bone]) > 3)
        for branch in torso.branches([bone], [*stem, *path])
    ]
    names = torso.body_tree.survey.names
    chains = [c for c in chains if not RIGID_WORDS.search(names[c[0]]) and _is_direct(torso, c)]
    # Among the many bones of a face, only a real chain stands out as an ear.
    if len(skull) > FACE_BONES:
        parents = torso.body_tree.survey.parents
        chains = [chain for chain in chains if len(chain) > 1 and parents[chain[1:]].tolist() == chain[:-1]]
    size = max(float(length(torso.ends[head] - torso.heads[head])), 0.2)
    found = []
    for side in (1, -1):
        ears = [chain for chain in chains if _is_ear(torso, chain, head, side, size)]
        # Ears are about the widest part of a head; lips and cheeks are not.
        aside = side * (torso.ends[:, 1] - torso.heads[head, 1])
        ears = [chain for chain in ears if aside[chain].max() > 0.5 * aside[list(skull)].max()]
        found += sorted(ears, key=lambda chain: _stand_off(torso, chain, head))[-1:]
    trunks = [chain for chain in chains if chain not in found and _is_trunk(torso, chain, head, size)]
    return found + sorted(trunks, key=torso.length)[-1:]


def _bulk(torso: Torso, branch: Branch) -> float:
    bones = list(branch)
    return float(torso.body_tree.mass[bones].sum()) + len(bones) + torso.length(bones)


def _has_mirror_image(torso: Torso, branch: Branch, branches: list[Branch]) -> bool:
    """Judged by size and not by place, because the head may be turned."""
    base, branch_length = next(iter(branch)), torso.length(list(branch))
    for other in branches:
        apart = torso.middles[base] - torso.middles[next(iter(other))]
        is_beside = abs(apart[1]) > max(2 * ASIDE, 0.5 * length(apart))
        if is_beside and abs(torso.length(list(other)) - branch_length) < 0.35 * branch_length:
            return True
    return False


def _head_index(torso: Torso, line: list[int], sides: list[list[Branch]]) -> int:
    """The bone with the ears and eyes; failing that the one with most skin, a trunk or a jaw, or the last."""
    mass = torso.body_tree.mass[line]
    pairs = [sum(len(b) for b in paired if torso.length(max(b.values(), key=len)) < LONGEST_EAR) for paired in sides]
    if any(pairs):
        index = max(range(len(line)), key=lambda i: (pairs[i] > 0 and mass[i] >= mass.max() / 2, pairs[i], i))
        return index - 1 if index and _is_face(torso, line[index], line[index - 1]) else index
    if mass.any():
        return int(mass.argmax())
    hangs = normalize(torso.ends[line] - torso.heads[line])[:, 2] < -0.5
    if len(line) > LEAST_TRUNK and hangs[-LEAST_TRUNK:].all() and not hangs.all():
        return int(np.flatnonzero(~hangs)[-1])
    forks = [index for index, bone in enumerate(line) if len(torso.links[bone]) > 2]
    return forks[-1] if forks and forks[-1] >= len(line) - 3 else len(line) - 1


def _is_face(torso: Torso, bone: int, before: int) -> bool:
    """Whether the bone with the ears is only a part of the head, which is the bone before it."""
    mass = torso.body_tree.mass
    span = torso.ends[before] - torso.heads[before]
    starts_within = (torso.heads[bone] - torso.heads[before]) @ span < 0.7 * (span @ span)
    if starts_within:
        return bool(mass[bone] <= 2 * mass[before])
    return bool(mass[bone] < mass[before] * (1 if span[2] < 0 else 0.2))


def _outward_part(torso: Torso, chain: list[int]) -> list[int]:
    """The chain for as long as it leads away from its base: some ears are rigged as a loop."""
    reach = length(torso.ends[chain] - torso.heads[chain[0]])
    return chain[: int(reach.argmax()) + 1]


def _is_direct(torso: Torso, chain: list[int]) -> bool:
    """Unlike the chains that wind across a face."""
    return bool(length(torso.ends[chain[-1]] - torso.heads[chain[0]]) > 0.5 * torso.length(chain))


def _stand_off(torso: Torso, chain: list[int], head: int) -> float:
    """How far a chain ends to the side of the head, plus how high it starts."""
    return float(abs(torso.ends[chain[-1], 1] - torso.heads[head, 1]) + torso.heads[chain[0], 2])


def _is_ear(torso: Torso, chain: list[int], head: int, side: int, size: float) -> bool:
    base, span = torso.heads[chain[0]] - torso.heads[head], torso.ends[chain[-1]] - torso.heads[chain[0]]
    aim = normalize(torso.ends[head] - torso.heads[head])
    is_on_top = base[2] > min(aim[2] * (base @ aim), 0)
    stands_out = length(span) > 0.2 * size and (len(chain) > 1 or abs(normalize(span)[2]) > 0.5)
    return bool(base[1] * side > ASIDE and is_on_top and stands_out and np.abs(normalize(span)[0]) < 0.9)


def _is_trunk(torso: Torso, chain: list[int], head: int, size: float) -> bool:
    is_central = abs(torso.heads[chain[0], 1] - torso.heads[head, 1]) < 2 * ASIDE
    return bool(len(chain) >= LEAST_TRUNK and is_central and torso.length(chain) > max(1.5 * size, 0.5))
