"""Animals of random proportions, and damaged files: the result is finite or a clear error."""

import json
import tomllib
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import synthetic_rigs as rigs
from measure import Measured
from mutations import mutations
from random_animals import laid_out, main_gaits, no_head, random_animal, with_other_clips

from footfall.addon.authoring.actions.falling import flail
from footfall.addon.authoring.actions.rearing import rear_up
from footfall.addon.authoring.check.soles import SoleTracks, slips
from footfall.addon.authoring.data import DATA
from footfall.addon.authoring.detect import detect
from footfall.addon.authoring.gaits import GaitRecipe, generate_gait
from footfall.addon.authoring.gaits.species import Species, species_named
from footfall.addon.authoring.graph.assembly import assemble
from footfall.addon.authoring.graph.default_graph import default_graph
from footfall.addon.authoring.graph.gait_set import completed
from footfall.addon.authoring.rig.layout import lay_out
from footfall.addon.authoring.rig.mapping import Mapping, check
from footfall.addon.authoring.rig.placement import place
from footfall.addon.authoring.scenario.scenarios import scenario_from
from footfall.addon.authoring.variants.grounded import grounded
from footfall.runtime import FootfallError, Graph, Herd, rigid
from footfall.runtime.anatomy import Soles
from footfall.runtime.graph.program import compile_graph


@cache
def dog():
    return laid_out(rigs.animal().survey())


def assert_plays(graph, anatomy, clips, speeds, ticks):
    herd = Herd(compile_graph(graph, anatomy, clips), len(speeds))
    herd.move(speeds, 0.5)
    for _ in range(ticks):
        herd.step()
    assert np.isfinite(herd.poses).all()
    assert np.isfinite(herd.roots).all()


def share_accepted(data, count, use):
    accepted = 0
    for what, damaged in mutations(json.loads(json.dumps(data)), count):
        try:
            with np.errstate(all="ignore"):
                use(damaged)
            accepted += 1
        except FootfallError:
            pass
        except Exception as error:
            error.add_note(what)
            raise
    return accepted / count


# One or more of each build. Most once shuffled, or pushed a folded foot through the ground.
@pytest.mark.parametrize("seed", [3, 9, 23, 34, 45, 53, 100, 127, 138, 165, 212, 273, 283])
def test_odd_animals_neither_slide_nor_sink(seed):
    animal = random_animal(seed)
    anatomy = laid_out(animal.survey)
    assert [anatomy.skeleton.names[top] for top in anatomy.tops] == animal.tops, animal.story
    for clip in main_gaits(anatomy):
        assert slips(anatomy, clip).sum() <= 2, (clip.name, animal.story)
        assert SoleTracks.of(anatomy, clip.poses).heights.min() >= -1, (clip.name, animal.story)


# Headless with one spine bone, and tiny.
@pytest.mark.parametrize(("seed", "style"), [(286, "gaited"), pytest.param(319, "blended", marks=pytest.mark.slow)])
def test_odd_animals_can_be_driven_at_any_speed(seed, style):
    anatomy = laid_out(random_animal(seed).survey)
    gaits = main_gaits(anatomy)
    clips = completed(anatomy, with_other_clips(anatomy, gaits), style)
    assert_plays(default_graph(clips, style), anatomy, clips, [0, 1e-6, gaits[1].speed, 1000], 15)


def test_any_speed_gives_a_clip_or_a_reason():
    made = 0
    for speed in (1e-9, 0.05, 0.3, 2, 9, 40, 1e9):
        try:
            clip = generate_gait(dog(), GaitRecipe("trot", speed=float(speed)))
        except FootfallError:
            continue
        assert clip.speed == pytest.approx(speed)
        made += 1
    assert 3 < made < 7


def test_a_named_tail_is_not_taken_for_the_head_of_an_animal_that_has_none():
    survey = rigs.altered(no_head).survey()
    mapping = detect(replace(survey, names=tuple(name.replace("brush", "tail") for name in survey.names)))
    assert (mapping.legs[0].segments[0], mapping.head, len(mapping.tail)) == ("FL0", None, 3)


# Headless with a tail, and then shoulder blades over pillars, folded legs and pegs.
@pytest.mark.parametrize("seed", [1, 46, 57, 216, 85, 177, 454, 552, 806])
def test_the_top_of_each_leg_is_found(seed):
    animal = random_animal(seed)
    assert [leg.segments[0] for leg in detect(animal.survey).legs] == animal.tops, animal.story


def test_a_vertex_that_is_nowhere_is_passed_over():
    survey = rigs.animal().survey()
    points = survey.skin.points.copy()
    points[::50] = np.nan
    anatomy = laid_out(replace(survey, skin=replace(survey.skin, points=points)))
    assert anatomy.hip_height == pytest.approx(dog().hip_height, rel=0.01)


def test_a_sole_of_one_vertex_walks():
    soles = dog().soles
    anatomy = replace(dog(), soles=Soles(soles.points[:, :1], soles.bones[:, :1], soles.weights[:, :1]))
    with np.errstate(all="raise", under="ignore"):
        assert slips(anatomy, generate_gait(anatomy, GaitRecipe("walk"))).sum() <= 2


def tail_from_its_tip():
    rig = rigs.animal()
    for bone in map(rig.bones.get, rig.tail):
        bone.head, bone.tail = bone.tail, bone.head
    return laid_out(rig.survey())


def test_a_tail_that_was_built_from_its_tip_moves_its_skin_as_any_other():
    def moves(anatomy, make):
        """What each tail bone does to its skin."""
        skeleton, tail = anatomy.skeleton, list(anatomy.tail)
        model = skeleton.to_model(make(anatomy).poses)[:, tail]
        return rigid.to_matrix(rigid.compose(model, rigid.inverse(skeleton.model_rest[tail])))

    backwards = tail_from_its_tip()
    for make in (rear_up, flail):
        assert moves(backwards, make) == pytest.approx(moves(dog(), make), abs=0.06)


def test_a_tail_that_was_built_from_its_tip_keeps_the_joints_of_its_source():
    anatomy = tail_from_its_tip()
    joints = anatomy.skeleton.model_rest[list(anatomy.tail), 4:]
    # Each bone starts where the next one does in a tail built from its base.
    assert joints[:-1] == pytest.approx(dog().skeleton.model_rest[list(dog().tail[1:]), 4:], abs=1e-5)


def test_a_shoulder_blade_without_skin_is_found_through_the_mechanism_on_it():
    rig = rigs.altered(rigs.girdles)
    for leg in ("FL", "FR"):
        blade = rig.bones[f"{leg}girdle0"]
        blade.girth = 0
        rig.bones[f"{leg}mechanism"] = replace(blade, deform=False)
        rig.bones[f"{leg}0"].parent = f"{leg}mechanism"
    assert [leg.girdle for leg in detect(rig.survey()).legs[:2]] == ["FLgirdle0", "FRgirdle0"]


def test_the_grounded_variant_of_a_family_member_is_cast():
    trot, member = (generate_gait(dog(), GaitRecipe("trot", family=family), family) for family in (None, "blend"))
    clips = [trot, member, grounded(dog(), member)]
    assert {clip.name for clip in assemble(dog(), clips, style=None).clips} == {clip.name for clip in clips}


def test_a_damaged_mapping_is_refused_or_harmless():
    survey = rigs.animal().survey()

    def use(data):
        mapping = Mapping.from_json(data)
        check(mapping, survey)
        lay_out(survey, mapping, place(survey, mapping))

    assert 0 < share_accepted(detect(survey).to_json() | {"stance": ["walk", 1]}, 150, use) < 0.5


def test_a_damaged_species_is_refused_or_harmless():
    def use(data):
        generate_gait(dog(), GaitRecipe("gallop", Species.from_json(data)))

    assert 0 < share_accepted(species_named("horse").to_json(), 30, use) < 0.5


def test_a_damaged_scenario_is_refused_or_harmless():
    data = tomllib.loads((DATA / "scenarios" / "slalom.toml").read_text("utf-8"))
    assert 0 < share_accepted(data, 150, lambda damaged: scenario_from(damaged, "slalom")) < 0.5


def test_a_damaged_or_rewired_graph_is_refused_or_plays():
    clips = with_other_clips(dog(), main_gaits(dog()))

    def use(data):
        assert_plays(Graph.from_json(data), dog(), clips, [0.7, 3], 2)

    assert 0 < share_accepted(default_graph(clips).to_json(), 40, use) < 0.5


def test_a_straight_leg_bends_the_way_that_its_kind_does():
    anatomy = laid_out(rigs.animal(rigs.PILLAR, rigs.PILLAR).survey())
    walk = Measured(anatomy, generate_gait(anatomy, GaitRecipe("walk", species_named("elephant"))))
    for foot in range(4):
        assert walk.knee_bends(foot).min() > -1
        assert walk.knee_bends(foot).max() > 15


def test_crouching_tilts_a_hoofed_cannon_less_than_a_dogs():
    def tilt(leg_type):
        clip = generate_gait(dog(), GaitRecipe("walk", Species("any", leg_type), crouch=0.6))
        joints, leg = Measured(dog(), clip).joints, dog().legs[2]
        cannon = joints[:, leg.segments[-1]] - joints[:, leg.foot]
        return np.degrees(np.arctan2(cannon[:, 1], cannon[:, 2]))[clip.planted(clip.phases)[:, 2]].max()

    assert tilt("unguligrade") < tilt("digitigrade") - 5
