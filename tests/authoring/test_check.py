"""Each fault is put into a clean clip, and must be found where it was put. Then the choice of clips to drive with."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from animals import animal

from footfall.addon.authoring import check
from footfall.addon.authoring.actions.idle import additive_idle
from footfall.addon.authoring.analysis import analyse
from footfall.addon.authoring.check import Limits
from footfall.addon.authoring.gaits import GaitRecipe, generate_gait
from footfall.addon.authoring.graph.gait_selection import GaitRequest, on_trial, select_gaits
from footfall.addon.authoring.graph.speed_slots import missing_gaits
from footfall.addon.authoring.repair import RepairRecipe, repair
from footfall.addon.authoring.timing.retiming import cut, shifted
from footfall.addon.authoring.variants.grounded import grounded
from footfall.runtime import Clip, FootfallError, quat


@pytest.fixture(scope="module")
def wolf():
    return animal("wolf")


@cache
def gait(name, speed=None):
    return generate_gait(animal("wolf"), GaitRecipe(gait=name, speed=speed))


def found(anatomy, clip, **limits):
    return {finding.kind: finding for finding in check.clip_findings(anatomy, clip, Limits(**limits))}


def moved(clip, bone, offset, frames=np.s_[:]):
    poses = clip.poses.copy()
    poses[frames, bone, 4:] += offset
    return replace(clip, poses=poses)


def turned(clip, bone, degrees, frames):
    poses = clip.poses.copy()
    poses[frames, bone, :4] = quat.multiply(poses[frames, bone, :4], quat.from_vector(np.radians([degrees, 0, 0])))
    return replace(clip, poses=poses)


def own(name, clip):
    return analyse(animal("wolf"), Clip(name, clip.poses, clip.fps, clip.loop)).clip


@pytest.mark.parametrize("name", ["walk", "trot", "gallop", "backward", "turn_left"])
def test_generated_clips_are_clean(wolf, name):
    assert not found(wolf, gait(name))
    assert not found(wolf, grounded(wolf, gait(name)))


@pytest.mark.parametrize(("kind", "percent"), [("sink", -3), ("hover", 1.5)])
def test_height_is_in_percent_of_the_body_length(wolf, kind, percent):
    clip = moved(gait("walk"), wolf.body, [0, 0, percent / 100 * wolf.body_length])
    finding = found(wolf, clip)[kind]
    assert finding.value == pytest.approx(abs(percent), abs=0.1)
    assert kind not in found(wolf, clip, **{kind: 4})
    assert not found(wolf, repair(wolf, clip, RepairRecipe(**finding.repair)))


def test_sliding_is_found_and_its_repair_cures_it(wolf):
    walk = gait("walk")
    clip = moved(walk, wolf.body, np.outer(np.sin(2 * np.pi * walk.phases), [0, 0.03, 0]))
    finding = found(wolf, clip)["slip"]
    assert finding.value > 8
    assert "slip" not in found(wolf, repair(wolf, clip, RepairRecipe(**finding.repair)))


def test_a_seam_names_its_bone(wolf):
    finding = found(wolf, turned(gait("walk"), wolf.tail[-1], 20, -1))["seam"]
    assert finding.phase == 1
    assert finding.bone.startswith("tail")


def test_a_pop_names_its_frame_and_bone(wolf):
    walk, knee = gait("walk"), wolf.legs[2].segments[1]
    finding = found(wolf, turned(walk, knee, 45, 6))["pop"]
    assert (finding.bone, finding.foot) == (wolf.skeleton.names[knee], "HL")
    assert round(finding.phase * walk.frames) in (6, 7)


def test_a_leg_pulled_apart_is_over_stretched(wolf):
    walk, bone = gait("walk"), wolf.legs[1].segments[1]
    finding = found(wolf, moved(walk, bone, wolf.skeleton.rest[bone, 4:], 4))["stretch"]
    assert (finding.foot, round(finding.phase * walk.frames)) == ("FR", 4)


def test_feet_must_not_move_in_an_additive(wolf):
    idle = additive_idle(wolf, seconds=2)
    assert not found(wolf, idle)
    assert found(wolf, turned(idle, wolf.tops[0], 10, 9))["drift"].foot == "FL"


def test_a_fall_raises_no_alarm(wolf):
    poses = np.repeat(wolf.skeleton.rest[None], 11, axis=0)
    poses[3:, wolf.body, 6] *= 0.3
    assert not found(wolf, analyse(wolf, Clip("fall", poses, 30)).clip)


def test_the_clip_out_of_step_is_found_and_lined_up(wolf):
    late = replace(shifted(gait("trot", 3.0), 0.25), name="late")
    space = [gait("trot"), late, gait("trot", 2.0)]
    (finding,) = check.blend_findings(wolf, space, Limits())
    assert (finding.clip, finding.value) == ("late", pytest.approx(25, abs=5))
    space[1] = repair(wolf, late, RepairRecipe(**finding.repair), space[0])
    assert not check.blend_findings(wolf, space, Limits())
    assert not check.blend_findings(wolf, [gait("trot"), late], Limits(), synced=True)
    (finding,) = check.blend_findings(wolf, [gait("trot"), gait("pace")], Limits(), synced=True)
    assert finding.repair is None


def test_transitions_are_implied_by_names(wolf):
    walk, trot = gait("walk"), gait("trot")
    change = replace(cut(walk, 0, 0.5, loop=False), name="WalkToTrot")
    pairs = check.implied_transitions([walk, grounded(wolf, walk), trot, change])
    assert pairs == [(walk, change), (change, trot)]
    (finding,) = (each for pair in pairs for each in check.transition_findings(wolf, *pair, Limits()))
    assert (finding.clip, finding.other, finding.phase) == ("WalkToTrot", "trot", 1)


@pytest.mark.parametrize("limits", [{"slop": 1}, {"slip": -1}, {"slip": "much"}, 3])
def test_bad_limits_are_refused(limits):
    with pytest.raises(FootfallError):
        Limits.from_json(limits)


def test_own_gaits_take_the_places_of_generated_ones(wolf):
    clips = [own("Creep", gait("sneak")), own("Walk", gait("walk")), own("Jog", gait("pace", 2.4))]
    clips += [gait("trot"), gait("gallop")]

    def names(selected):
        return [clip.name for clip in select_gaits(wolf, clips, on_trial(wolf, clips, GaitRequest(), selected)).gaits]

    assert names(None) == ["Walk_repaired", "Jog_repaired", "gallop"]
    assert names(clips[-1]) == ["Walk_repaired", "trot", "gallop"]
    assert names(clips[0])[0] == "Creep_repaired"


def test_a_gait_too_close_to_its_neighbour_is_passed_over(wolf):
    chosen = select_gaits(wolf, [own("Walk", gait("walk", 1.3)), own("Slow", gait("trot", 1.4))])
    assert [clip.name for clip in chosen.gaits] == ["Walk_repaired"]
    assert "'Slow' is not used" in chosen.notes[0]


def test_a_missing_gait_fits_between_its_neighbours(wolf):
    wanted = [GaitRecipe(gait=name) for name in ("walk", "trot", "gallop")]
    (trot,) = missing_gaits(wolf, {0: gait("walk", 1.0), 2: gait("gallop", 2.25)}, wanted)
    assert 1.22 < trot.speed < 2.25 / 1.22
    assert not missing_gaits(wolf, {0: gait("walk", 1.6), 2: gait("gallop", 2.25)}, wanted)
