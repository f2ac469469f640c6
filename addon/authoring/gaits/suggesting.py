"""Telling which species a model is: by its shape, with its names as hints. Its size says nothing."""

import re
from collections.abc import Iterable

import numpy as np

from ....runtime.anatomy import FORE, HIND, Anatomy
from ....runtime.arrays import Array, length
from ..posing.body import is_trunk
from ..rig.survey import Skin
from .species import SPECIES, Species, species_named

# How far one animal's proportions stray from its species', as a natural logarithm.
_SCATTER = {
    "trunk": 0.25,
    "neck": 0.25,
    "tail": 0.35,
    "hock": 0.17,
    "hind_foot": 0.3,
    "foot_width": 0.3,
    "track": 0.4,
    "proboscis": 0.6,
    "belly": 0.15,
    "girth": 0.3,
    "head": 0.35,
    "tail_width": 0.5,
}
# Added to each length, so that two tiny ones count as alike.
_SLIGHT = 0.05
# In units of scatter: the most that one odd proportion counts against a species, and what a name counts for it.
_ODDEST, _NAMED = 4.0, 9.0
_BACK_OVER_HIPS = 1.25
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def suggest_species(anatomy: Anatomy, skin: Skin | None = None, names: Iterable[str] = ()) -> Species:
    """The built-in species that is most alike. `skin` is the game rig's, and `names` are of its file, meshes, clips."""
    measured = proportions(anatomy, skin)
    words = animals_named(names)

    def unlikeness(species: Species) -> float:
        apart = (
            abs(np.log((max(value, 0) + _SLIGHT) / (species.proportions.get(name, 0) + _SLIGHT))) / _SCATTER[name]
            for name, value in measured.items()
        )
        # A species whose feet are wider apart than its back is high is a sprawler.
        unlike = sum(min(each, _ODDEST) for each in apart) + _ODDEST * (
            (species.proportions["track"] > 0.5) != anatomy.is_sprawled
        )
        return unlike - _NAMED * bool(words & {species.name, *species.names})

    return min(map(species_named, SPECIES), key=unlikeness)


def animals_named(names: Iterable[str]) -> set[str]:
    """The words of `names` that are animals of some built-in species."""
    words = {word.lower() for name in names for word in _WORD.findall(name)}
    known = {word for name in SPECIES for word in (name, *species_named(name).names)}
    return known & (words | {word.removesuffix("s") for word in words})


def proportions(anatomy: Anatomy, skin: Skin | None = None) -> dict[str, float]:
    """Lengths in heights of the back, since riggers put the hip joint anywhere. Some need a skin."""
    joints, soles, hind = anatomy.skeleton.model_rest[:, 4:], anatomy.soles.points, anatomy.legs[2]
    tops = joints[anatomy.tops]
    trunks = [joints[list(chain)] for chain in anatomy.danglers if is_trunk(chain)]
    lengths = {
        "trunk": tops[HIND, 1].mean() - tops[FORE, 1].mean(),
        "tail": 1.2 * length(np.diff(joints[list(anatomy.tail)], axis=0)).sum(),
        "track": np.abs(joints[anatomy.feet, 0]).mean(),
        "proboscis": max((length(trunk[-1] - trunk[0]) for trunk in trunks), default=0),
    }
    # A block-style leg has no hock, and no foot to speak of.
    if len(hind.segments) > 1:
        lengths["hind_foot"] = np.ptp(soles[HIND, :, 1], axis=1).mean()
        lengths["foot_width"] = np.ptp(soles[..., 0], axis=1).mean()
        lengths["hock"] = joints[(*hind.segments, hind.foot)[2 if hind.knee_forward else 1], 2]
    if anatomy.head is not None:
        lengths["neck"] = length(joints[anatomy.head] - tops[FORE].mean(0))
    lengths |= {} if skin is None else _skin_lengths(anatomy, skin)
    back = lengths.pop("back", _BACK_OVER_HIPS * anatomy.hip_height)
    return {name: float(value / back) for name, value in lengths.items()}


def _skin_lengths(anatomy: Anatomy, skin: Skin) -> dict[str, float]:
    skeleton, joints = anatomy.skeleton, anatomy.skeleton.model_rest[:, 4:]

    def under(bone: int) -> Array:
        return skeleton.subtree(bone)[skin.bones[:, 0]]

    fore, hind = (joints[anatomy.tops[end], 1].mean() for end in (FORE, HIND))
    limbs = [*anatomy.tops.tolist(), *anatomy.tail[:1], *anatomy.neck[:1], *filter(None, [anatomy.head])]
    trunk = skin.points[~np.any([under(bone) for bone in limbs], axis=0)]
    # Clear of the neck, and of wings.
    is_middle = (trunk[:, 1] > 0.75 * fore + 0.25 * hind) & (np.abs(trunk[:, 0]) < hind - fore)
    if not len(trunk := trunk[is_middle] if is_middle.any() else trunk):
        return {}
    middle = trunk[np.abs(trunk[:, 0]) <= np.median(np.abs(trunk[:, 0]))]
    lengths = {"belly": trunk[:, 2].min(), "girth": np.ptp(trunk[:, 0])}
    lengths["back"] = max(middle[:, 2].max(), anatomy.hip_height)
    if anatomy.tail and len(tail := skin.points[under(anatomy.tail[0])]):
        lengths["tail"] = length(tail - joints[anatomy.tail[0]]).max()
        lengths["tail_width"] = 2 * np.quantile(np.abs(tail[:, 0] - np.median(tail[:, 0])), 0.8)
    if anatomy.head is not None and len(head := skin.points[under(anatomy.head)]):
        lengths["head"] = np.ptp(head[:, 1])
    return lengths
