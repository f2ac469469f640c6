# SPDX-License-Identifier: MIT
"""Bone masks: how much of a node's effect each bone takes."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..anatomy import FORE, HIND, Anatomy
from ..arrays import Array
from ..errors import FootfallError
from .spine import neck_and_head

PartName = Literal["head", "neck", "spine", "tail", "danglers", "forelegs", "hind_legs", "all", "bone"]


@dataclass(frozen=True)
class Part:
    """One row of a mask. Later rows override earlier ones, and bones in no row are left out."""

    part: PartName = "neck"
    """A part of the anatomy and all that hangs from it, though the spine is only its own bones."""
    bone: str = ""
    """For the part `bone`: the name of a bone, which takes all that hangs from it."""
    weight: float = 1.0
    """The share of the effect, from 0 to 1."""


def bone_weights(anatomy: Anatomy, mask: tuple[Part, ...]) -> Array:
    """`[bone]` float32; all 1 for an empty mask. An IK target takes the weight of its foot."""
    weights = np.full(len(anatomy.skeleton), not mask, np.float32)
    for row in mask:
        if not 0 <= row.weight <= 1:
            raise FootfallError(f"the mask gives '{row.bone or row.part}' the weight {row.weight}. Use 0 to 1.")
        weights[_bones(anatomy, row)] = row.weight
    weights[anatomy.targets] = weights[anatomy.feet]
    return weights


def _bones(anatomy: Anatomy, row: Part) -> Array:
    skeleton = anatomy.skeleton
    if row.part == "spine":
        return np.array(anatomy.spine)
    # On a reverse-chain skeleton a leg hangs from its foot, and its girdle from the spine.
    legs = [[leg.segments[0], leg.foot, leg.foot if leg.girdle is None else leg.girdle] for leg in anatomy.legs]
    tops = {
        "head": [] if anatomy.head is None else [anatomy.head],
        "neck": neck_and_head(anatomy),
        "tail": anatomy.tail[:1],
        "danglers": [chain[0] for chain in anatomy.danglers],
        "forelegs": np.ravel(legs[FORE]).tolist(),
        "hind_legs": np.ravel(legs[HIND]).tolist(),
        "all": [0],
        "bone": [skeleton.index(row.bone)] if row.part == "bone" else [],
    }
    if row.part not in tops:
        raise FootfallError(f"the mask has no part '{row.part}'. Use spine, {', '.join(tops)}.")
    return np.flatnonzero(np.any([skeleton.subtree(bone) for bone in tops[row.part]], axis=0))
