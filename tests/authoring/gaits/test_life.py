"""What makes a gait read as alive: its exaggeration, its neutral pose, a limp and a swim."""

from dataclasses import replace

import numpy as np
import pytest
from animals import animal, gait, skin_of
from measure import FL, FR, HL, HR, Measured

from footfall.addon.authoring.gaits import GaitRecipe, generate_gait
from footfall.addon.authoring.gaits.species import SPECIES, species_named
from footfall.addon.authoring.posing.body import aimed, at_rest, chain_directions, euler, pitch_bone
from footfall.addon.authoring.posing.neutral import idle_pose, relaxed_pose, standing_as
from footfall.addon.authoring.rig.appendages import with_appendages
from footfall.addon.authoring.rig.binding import blended
from footfall.addon.authoring.rig.survey import Skin
from footfall.runtime import Clip, FootfallError, quat, rigid
from footfall.runtime.arrays import length, transformed

WOLF = species_named("wolf")


def life(anatomy, clip):
    """Bob and reach in percent of the hip height, and the tail's travel on the pelvis in percent of its length."""
    model = anatomy.skeleton.to_model(clip.poses)
    joints, percent = model[..., 4:], anatomy.hip_height / 100
    hips = joints[:, anatomy.tops[2:]].mean(1)
    tip = rigid.apply(rigid.inverse(model[:, anatomy.spine[0]]), joints[:, anatomy.tail[-1]])
    tail = length(np.diff(joints[0, list(anatomy.tail)], axis=0)).sum()
    reach = np.ptp(joints[:, anatomy.feet, 1] - hips[:, 1:2], axis=0).mean()
    return (
        np.ptp(joints[:, anatomy.tops, 2].mean(1)) / percent,
        reach / percent,
        100 * length(tip - tip[:, None]).max() / tail,
    )


def droop(anatomy, local):
    joints = anatomy.skeleton.to_model(local)[..., list(anatomy.tail), 4:]
    line = joints[..., -1, :] - joints[..., 0, :]
    return np.degrees(np.arctan2(-line[..., 2], line[..., 1])).mean()


def posed_for_skinning(species, pose):
    """The sample with the local `pose` as its bind pose."""
    anatomy, skin = animal(species), Skin(*skin_of(species))
    model = anatomy.skeleton.to_model(pose[0])
    moves = rigid.to_matrix(rigid.compose(model, rigid.inverse(anatomy.skeleton.model_rest)))
    return with_appendages(
        anatomy.rested_in(model), replace(skin, points=transformed(blended(moves, skin), skin.points))
    )


def with_straight_tail(species):
    anatomy = animal(species)
    way = chain_directions(anatomy, anatomy.tail)
    turns = euler(np.arctan2(-way[:, 2], way[:, 1]))[None]
    return posed_for_skinning(species, aimed(anatomy, at_rest(anatomy.skeleton, 1), anatomy.tail, turns))


@pytest.mark.parametrize("species", ["wolf", "cat"])
def test_a_default_gallop_is_as_lively_as_the_mildest_artists(species):
    clip = generate_gait(animal(species), GaitRecipe("gallop", WOLF))
    bob, reach, tail = life(animal(species), clip)
    assert bob >= 10
    assert reach >= 108
    assert tail >= 70
    m = Measured(animal(species), clip)
    assert not m.down.any(1).all(), "it leaves the ground"
    toes = m.joints[:, m.anatomy.feet, 1]
    assert (toes[:, [HL, HR]].min(1) < toes[:, [FL, FR]].max(1)).any(), "the hind feet pass the fore"


def test_a_horse_gains_lift_and_folds_less():
    measured, usual = (gait("gallop", "horse", **settings) for settings in ({"exaggeration": 0}, {}))
    assert life(animal("horse"), usual)[0] >= 10 > life(animal("horse"), measured)[0]
    folds = [Measured(animal("horse"), clip).wrist_fold() for clip in (measured, usual)]
    assert np.max(folds[1]) < np.max(folds[0])


def test_a_recipe_of_the_first_release_stays_measured_and_a_new_one_keeps_its_slider():
    stored = GaitRecipe("gallop").to_json()
    assert GaitRecipe.from_json(stored).exaggeration == GaitRecipe.exaggeration > 0
    del stored["exaggeration"]
    assert GaitRecipe.from_json(stored).exaggeration == 0


def test_a_tail_that_sticks_out_hangs_as_its_species_carries_it():
    droops = {}
    for species in ("wolf", "horse"):
        anatomy = with_straight_tail(species)
        anatomy = replace(anatomy, neutral=relaxed_pose(anatomy, species_named(species)))
        droops[species] = droop(anatomy, generate_gait(anatomy, GaitRecipe("walk", species_named(species))).poses)
    assert 25 < droops["wolf"] < droops["horse"]


@pytest.mark.parametrize("degrees", [0, 35])
def test_an_open_jaw_is_shut(degrees):
    anatomy = animal("wolf")
    joint, radii = anatomy.skeleton.model_rest[anatomy.jaw, 4:], np.linspace(0.03, 0.15, 8)[:, None]
    angles = np.radians([20, 1, -1 - degrees, -12 - degrees])
    rows = [joint + radii * (0, -np.cos(angle), np.sin(angle)) for angle in angles]
    bones = np.repeat([anatomy.head, anatomy.jaw], 2 * len(radii))[:, None]
    gaping = with_appendages(anatomy, Skin(np.vstack(rows), bones, np.ones(bones.shape)))
    shut = relaxed_pose(gaping, WOLF)[gaping.jaw]
    assert -np.degrees(quat.to_vector(shut[:4])[0]) == pytest.approx(degrees, abs=3)


def test_an_idle_gives_the_tail_but_neither_its_lopsidedness_nor_its_crouch():
    anatomy = with_straight_tail("wolf")
    poses = aimed(
        anatomy, at_rest(anatomy.skeleton, 3), anatomy.tail, np.tile(euler(0.7, 0.5), (3, len(anatomy.tail), 1))
    )
    poses[:, anatomy.body, 6] -= 0.05
    neutral = idle_pose(anatomy, Clip("Idle", poses, 30, loop=True), WOLF)
    assert droop(anatomy, neutral) == pytest.approx(-42, abs=6)
    assert abs(anatomy.skeleton.to_model(neutral)[anatomy.tail[-1], 4]) < 0.01
    np.testing.assert_allclose(neutral[anatomy.body], anatomy.skeleton.rest[anatomy.body], atol=1e-6)


def test_a_chosen_pose_is_stood_on_the_ground():
    anatomy = animal("wolf")
    pose = at_rest(anatomy.skeleton, 1)
    pose[:, anatomy.body, 4:] += (0.4, 0.2, 0.3)
    pitch_bone(anatomy.skeleton, pose, anatomy.tops[FL], np.array([-0.3]))
    soles = replace(anatomy, neutral=standing_as(anatomy, pose[0])).at_ease.soles.points
    assert np.abs(soles[..., 2].min(1)).max() < 0.003
    assert abs(soles[..., 0].mean()) < 0.01


@pytest.mark.parametrize(("limp", "foot"), [("fl", FL), ({"HR": 1}, HR), ([0, 0.8, 0, 0], FR)])
@pytest.mark.parametrize("name", ["walk", "trot"])
def test_a_sore_foot_is_down_for_less_time_and_still_does_not_slide(name, limp, foot):
    m = Measured(animal("wolf"), generate_gait(animal("wolf"), GaitRecipe(name, fps=120, limp=limp)))
    assert m.duty[foot] < 0.8 * m.duty[foot ^ 1]
    assert m.planted_slide < 0.01


@pytest.mark.parametrize("limp", ["nose", 0.5, {"FL": 2}, [1, 0]])
def test_a_limp_needs_a_leg(limp):
    with pytest.raises(FootfallError, match=r"foot|limp"):
        GaitRecipe("walk", limp=limp)


@pytest.mark.parametrize("species", SPECIES)
def test_a_swimmer_never_touches_the_bottom(species):
    clip = gait("swim", species)
    m = Measured(animal(species), clip)
    assert (clip.gait, clip.loop, any(clip.contacts)) == ("swim", True, False)
    assert m.lowest.min() > 0.05 * m.h
    assert np.ptp(m.joints[:, m.anatomy.feet, 1], axis=0).min() > 0.1 * m.h
