"""Grounded variants, idles, mirrors and additives."""

from dataclasses import replace

import numpy as np
import pytest
from animals import animal, gait
from measure import Measured

from footfall.addon.authoring.actions.idle import MOODS, additive_idle
from footfall.addon.authoring.timing.retiming import aligning_shift, shifted
from footfall.addon.authoring.variants.additives import apply_additive, base_warnings, differences, make_additive
from footfall.addon.authoring.variants.grounded import grounded
from footfall.addon.authoring.variants.mirror import mirrored
from footfall.runtime import quat, rigid
from footfall.runtime.arrays import UP, length
from footfall.runtime.errors import FootfallError


@pytest.mark.parametrize("name", ["walk", "trot", "gallop"])
@pytest.mark.parametrize("species", ["wolf", "horse", "elephant"])
def test_a_grounded_variant_is_flat_footed_lower_and_in_step(species, name):
    anatomy, clip = animal(species), gait(name, species)
    before, after = Measured(anatomy, clip), Measured(anatomy, grounded(anatomy, clip))
    assert (after.clip.frames, after.clip.speed, after.clip.source) == (clip.frames, clip.speed, name)
    assert after.soles[:, anatomy.soles.points[..., 2] < 0.001 * after.h, 2].max() < 0.005 * after.h
    assert np.abs(after.lowest).max() < 0.002 * after.h
    assert (after.hips[:, 2] < before.hips[:, 2] - 0.01 * after.h).all()
    moved = length(after.soles[..., :2] - before.soles[..., :2]).min(-1)
    assert moved[:-1][before.down].max() < 0.01 * after.h
    assert np.median(length((after.joints - before.joints)[:, anatomy.feet, :2])) < 0.02 * after.h


def test_a_travelling_clip_keeps_its_path_when_grounded():
    wolf, clip = animal("wolf"), gait("walk")
    poses = clip.poses.copy()
    poses[:, 0] = rigid.make(quat.about(UP, clip.phases), np.outer(clip.phases, [0.2, -0.9, 0]))
    result = grounded(wolf, replace(clip, poses=poses))
    assert result.poses[:, 0] == pytest.approx(poses[:, 0], abs=1e-6)
    assert np.abs(Measured(wolf, result).lowest).max() < 0.002


@pytest.mark.parametrize("mood", MOODS)
@pytest.mark.parametrize("species", ["wolf", "elephant"])
def test_an_idle_moves_all_but_the_feet(species, mood):
    anatomy = animal(species)
    m = Measured(anatomy, additive_idle(anatomy, 15, mood))
    assert length(m.soles - anatomy.soles.points).min(-1).max() < 0.001 * m.h
    assert np.abs(differences(anatomy, m.clip, m.clip.phases)[:, anatomy.targets] - rigid.IDENTITY).max() < 1e-6
    for bone in (anatomy.spine[0], anatomy.spine[-1], anatomy.head, anatomy.tail[-1]):
        assert np.ptp(m.joints[:, bone], axis=0).max() > 0.004 * m.h
    steps = length(np.diff(m.joints, axis=0)).max(1)
    assert steps[-1] <= steps[:-1].max()


def test_moods_differ_as_their_names_say():
    wolf = animal("wolf")
    head = {mood: Measured(wolf, additive_idle(wolf, 10, mood)).joints[:, wolf.head, 2].mean() for mood in MOODS}
    assert head["aggressive"] < head["panting"] < head["calm"] < head["alert"]
    with pytest.raises(FootfallError, match="Did you mean 'alert'"):
        additive_idle(wolf, mood="alret")


def test_a_mirrored_canter_is_on_the_other_lead():
    horse = animal("horse")
    mirror, left = mirrored(horse, gait("canter", "horse")), gait("canter_left", "horse")
    assert mirror.contacts == left.contacts
    assert length(Measured(horse, mirror).joints - Measured(horse, left).joints).max() < 0.005 * horse.hip_height


def test_mirroring_swaps_names_and_directions_and_undoes_itself():
    wolf, clip = animal("wolf"), gait("turn_left")
    mirror = mirrored(wolf, clip)
    assert (mirror.name, mirror.variant, mirror.turn_rate) == ("turn_right", "turn_right", -clip.turn_rate)
    assert length(Measured(wolf, mirrored(wolf, mirror)).joints - Measured(wolf, clip).joints).max() < 0.003


def test_a_tired_run_minus_the_run_tires_a_walk():
    wolf, run, walk = animal("wolf"), gait("trot"), gait("walk")
    tired = make_additive(wolf, shifted(replace(gait("trot", energy=-1), name="tired"), 1 / 3), run)
    plain, layered = Measured(wolf, walk), Measured(wolf, apply_additive(wolf, tired, walk))
    assert layered.joints[:, wolf.head, 2].mean() < plain.joints[:, wolf.head, 2].mean() - 0.04 * plain.h
    assert layered.planted_slide < 0.01
    assert np.abs(layered.lowest - plain.lowest).max() < 0.005 * plain.h


def test_the_base_plus_the_difference_is_the_source():
    wolf = animal("wolf")
    crouch = gait("walk", speed=1.0, frequency=1.2, crouch=0.6)
    source = replace(gait("walk", speed=1.0, frequency=1.2, crouch=0.6, head_height=0.8), name="looking")
    total = rigid.add(crouch.poses, differences(wolf, make_additive(wolf, source, crouch), crouch.phases))
    assert rigid.to_matrix(total) == pytest.approx(rigid.to_matrix(source.poses), abs=1e-4)


def test_a_long_layer_repeats_the_loop_under_it():
    wolf, walk = animal("wolf"), gait("walk")
    layered = apply_additive(wolf, additive_idle(wolf, mood="noise", seconds=5), walk)
    assert layered.frames == 6 * walk.frames
    assert len(layered.contacts[0]) == 6
    assert (
        Measured(wolf, layered).slides[layered.planted(layered.phases)[:-1] & layered.planted(layered.phases)[1:]].max()
        < 0.002
    )


def test_wild_hips_draw_a_warning_and_calm_ones_none():
    wolf = animal("wolf")
    assert base_warnings(wolf, gait("walk")) == []
    assert "hips of 'bound'" in base_warnings(wolf, gait("bound"))[0]


def test_a_shifted_loop_is_lined_up_again():
    trot = gait("trot")
    assert aligning_shift(shifted(trot, 0.3), gait("trot", speed=1.6)) == pytest.approx(0.7, abs=0.04)
