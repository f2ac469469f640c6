"""The sample animals as anatomies, and their gaits, without Blender."""

from functools import cache

import numpy as np

from footfall.addon.authoring.detect import detect
from footfall.addon.authoring.gaits import GaitRecipe, generate_gait
from footfall.addon.authoring.gaits.species import species_named
from footfall.addon.authoring.rig.layout import lay_out
from footfall.addon.authoring.rig.placement import place
from footfall.addon.authoring.rig.survey import Skin, Survey
from footfall.addon.authoring.samples import build_sample


def sample_survey(name):
    sample = build_sample(name)
    names = tuple(bone.name for bone in sample.bones)
    matrices = np.tile(np.eye(4), (len(names), 1, 1))
    matrices[:, :3, 3] = [bone.head for bone in sample.bones]
    strongest = np.argsort(-sample.weights, axis=1)[:, :4]
    return Survey(
        name,
        names,
        np.array([names.index(bone.parent) if bone.parent else -1 for bone in sample.bones]),
        matrices,
        np.array([bone.tail for bone in sample.bones]),
        np.array([bone.deforms for bone in sample.bones]),
        Skin(sample.vertices, strongest, np.take_along_axis(sample.weights, strongest, axis=1)),
    )


@cache
def animal(name):
    survey = sample_survey(name)
    mapping = detect(survey)
    return lay_out(survey, mapping, place(survey, mapping)).anatomy


@cache
def gait(name, species="wolf", **settings):
    return generate_gait(animal(species), GaitRecipe(name, species_named(species), **settings))


def skin_of(name, anatomy=None):
    """A sample's vertices in game space, with their bones `[vertex, 4]` in the game skeleton, and weights."""
    anatomy, survey = anatomy or animal(name), sample_survey(name)
    skeleton = anatomy.skeleton
    bones = np.array([skeleton.names.index(bone) if bone in skeleton.names else 0 for bone in survey.names])
    shift = skeleton.model_rest[anatomy.body, 4:] - survey.heads[survey.names.index(skeleton.names[anatomy.body])]
    return survey.skin.points + shift, bones[survey.skin.bones], survey.skin.weights
