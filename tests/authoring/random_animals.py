"""Seeded animals of any proportions, size and make, and the way from one to a playing herd."""

from dataclasses import dataclass, replace

import numpy as np
import synthetic_rigs as rigs

from footfall.addon.authoring.actions.idle import additive_idle
from footfall.addon.authoring.actions.slopes import missing_slope_poses
from footfall.addon.authoring.detect import detect
from footfall.addon.authoring.gaits import GaitRecipe, generate_gait
from footfall.addon.authoring.gaits.suggesting import suggest_species
from footfall.addon.authoring.graph.action_layers import missing_action_clips
from footfall.addon.authoring.rig.layout import lay_out
from footfall.addon.authoring.rig.placement import place
from footfall.addon.authoring.rig.sizing import suggest_tempo, unit_factor
from footfall.addon.authoring.rig.survey import Survey
from footfall.addon.authoring.variants.grounded import grounded

HORSE_FORE = [(0.1, 0.08, 0.95), (0.1, -0.05, 0.75), (0.1, -0.03, 0.4), (0.1, -0.03, 0.13), (0.1, 0.05, 0.02)]
FOUR_PART_HIND = [
    (0.1, 0, 1),
    (0.12, 0.14, 0.78),
    (0.1, -0.1, 0.58),
    (0.1, -0.16, 0.38),
    (0.1, -0.08, 0.1),
    (0.1, 0, 0.02),
]
TWO_PART_FORE = [(0.12, 0, 0.95), (0.12, -0.08, 0.5), (0.12, 0, 0.08), (0.12, 0.12, 0.02)]
PEG = [(0.14, 0, 1), (0.14, 0.03, 0.5), (0.14, 0, 0.02)]
BUILDS = {
    "dog": (rigs.DOG_FORE, rigs.DOG_HIND),
    "pillars": (rigs.PILLAR, rigs.PILLAR),
    "folded": (rigs.FOLDED_FORE, rigs.FOLDED_HIND),
    "sprawled": (rigs.SPRAWLED_FORE, rigs.SPRAWLED_HIND),
    "two segments": (TWO_PART_FORE, rigs.BEAR_HIND),
    "four segments": (HORSE_FORE, FOUR_PART_HIND),
    "pegs": (PEG, PEG),
}
QUIRKS = (rigs.girdles, rigs.toes, rigs.twist_halves, rigs.detached_feet, rigs.end_tips)


@dataclass
class RandomAnimal:
    survey: Survey
    tops: list
    """The first segment of each leg, under its name in the survey."""
    story: str


def _without(rig, *stems):
    for name in [name for name in rig.bones if name.startswith(stems)]:
        parent = rig.bones.pop(name).parent
        for bone in rig.bones.values():
            bone.parent = parent if bone.parent == name else bone.parent


def no_neck(rig):
    rig.bones["face0"].head = rig.bones["nape0"].head
    _without(rig, "nape")


def no_head(rig):
    _without(rig, "nape", "face", "lug")


def one_spine_bone(rig):
    rig.bones["back0"].tail = rig.bones["back3"].tail
    _without(rig, "back1", "back2", "back3")


def random_animal(seed):
    random = np.random.default_rng(seed)

    def between(low, high):
        return float(np.exp(random.uniform(np.log(low), np.log(high))))

    build = list(BUILDS)[seed % len(BUILDS)]
    height, front, width, length = between(0.45, 1.8), between(0.75, 1.3), between(0.7, 1.6), between(0.8, 2.2)
    fore, hind = (
        np.array(leg) * (width, height * random.uniform(0.7, 1.2), height * rise)
        for leg, rise in zip(BUILDS[build], (front, 1), strict=True)
    )
    neck = (between(0.15, 0.6), random.uniform(-0.1, 0.9))
    rig = rigs.animal(fore, hind, length=length, neck=neck, tail=random.random() < 0.7, ears=random.random() < 0.6)
    changes = [change for change in (*QUIRKS, no_neck, no_head, one_spine_bone) if random.random() < 0.15]
    for change in changes:
        change(rig)
    has_skin, scale = random.random() < 0.75, between(0.1, 4) * random.choice([0.01, 1, 1, 100])
    survey, old_names = rigs.disguised(rig.survey(has_skin), seed, scale, random.uniform(0, 7), random.normal(0, 3, 3))
    new_names = {old: new for new, old in old_names.items()}
    story = f"{build}, legs {height:.2f} (fore x{front:.2f}), body {length:.2f}, {'skin' if has_skin else 'no skin'}"
    tops = [new_names[f"{leg}0"] for leg in ("FL", "FR", "HL", "HR")]
    return RandomAnimal(survey, tops, ", ".join([story, *(change.__name__ for change in changes)]))


def laid_out(survey):
    mapping = detect(survey)
    anatomy = lay_out(survey, mapping, place(survey, mapping)).anatomy
    species = suggest_species(anatomy)
    height = anatomy.hip_height * unit_factor(anatomy.hip_height, species)
    anatomy = lay_out(survey, mapping, place(survey, mapping, height)).anatomy
    return replace(anatomy, tempo=suggest_tempo(anatomy, species))


def main_gaits(anatomy):
    species = suggest_species(anatomy)
    return [generate_gait(anatomy, GaitRecipe(gait, species)) for gait in ("walk", "trot", "gallop")]


def with_other_clips(anatomy, gaits):
    """`gaits` and all else that setting up makes."""
    others = [additive_idle(anatomy), *missing_action_clips(anatomy, []), *missing_slope_poses(anatomy, [])]
    return [*gaits, *(grounded(anatomy, gait) for gait in gaits), *others]
