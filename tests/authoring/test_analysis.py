"""Analysis, repair, cutting and retargeting, on generated clips that are first spoilt in known ways."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from animals import animal, gait
from measure import Measured, phase_gap

from footfall.addon.authoring.actions.idle import additive_idle
from footfall.addon.authoring.analysis import analyse, summarise
from footfall.addon.authoring.analysis.sections import split_by_gait
from footfall.addon.authoring.check.joints import pops
from footfall.addon.authoring.posing.feet import Footing
from footfall.addon.authoring.repair import RepairRecipe, cut_strides, repair, retarget
from footfall.addon.authoring.timing.retiming import repeated, shifted
from footfall.addon.authoring.timing.travel import in_place, on_path, steady_path, with_root_motion
from footfall.runtime import quat, rigid
from footfall.runtime.arrays import LEFT, UP, length
from footfall.runtime.clip import Clip
from footfall.runtime.errors import FootfallError


def unknown(clip, **changes):
    """The poses alone, as an animator's action would give them."""
    return replace(Clip("keyed", clip.poses, clip.fps, clip.loop), **changes)


def noisy(clip, degrees, seed=0):
    poses = clip.poses.copy()
    jitter = np.random.default_rng(seed).normal(0, np.radians(degrees), poses[:, 1:, 4:].shape)
    jitter[-1] = jitter[0]
    poses[:, 1:, :4] = quat.multiply(poses[:, 1:, :4], quat.from_vector(jitter))
    return replace(clip, poses=poses)


def sloppy(clip):
    """Each foot at a speed of its own; one sinks and one hovers."""
    wolf, footing = animal("wolf"), Footing(animal("wolf"))
    prints = footing.prints(wolf.skeleton.to_model(clip.poses))
    middle = prints.toe.mean(0)
    toe = middle + (prints.toe - middle) * np.array([[0.7], [0.85], [1.0], [0.75]])
    return unknown(
        clip,
        poses=footing.plant(
            clip.poses, replace(prints, toe=toe, height=prints.height + np.array([-0.015, 0, 0.015, 0]))
        ),
    )


def assert_planted(anatomy, clip):
    m = Measured(anatomy, clip)
    down = clip.planted(clip.phases)
    assert np.abs(m.lowest[down]).max() < 0.004 * m.h
    assert (m.slides * (down[1:] & down[:-1])).sum(0).max() < 0.01 * m.h * len(clip.contacts[0])
    assert m.sink < 0.004


@pytest.mark.parametrize("degrees", [0, 0.1])
@pytest.mark.parametrize(
    ("species", "name", "fps"),
    [
        ("wolf", "walk", 30),
        ("wolf", "trot", 24),
        ("wolf", "gallop", 60),
        ("horse", "pace", 30),
        ("horse", "canter", 30),
        ("bear", "amble", 30),
        ("horse", "gallop", 30),
    ],
)
def test_speed_and_contacts_are_recovered_through_noise(species, name, fps, degrees):
    clip = gait(name, species, fps=fps)
    found = analyse(animal(species), unknown(noisy(clip, degrees)))
    assert (found.clip.gait, found.clip.variant, found.strides) == (clip.gait, None, 1)
    assert found.clip.speed == pytest.approx(clip.speed, rel=0.01)
    assert phase_gap(found.clip.contacts, clip.contacts).max() * clip.frames <= 1.001


@pytest.mark.parametrize(
    ("name", "kind", "lead", "variant"),
    [
        ("rotary_gallop_left", "rotary_gallop", "left", None),
        ("transverse_gallop_right", "transverse_gallop", "right", None),
        ("canter_left", "canter", "left", None),
        ("half_bound", "half_bound", "right", None),
        ("bound", "bound", None, None),
        ("sneak", "walk", None, None),
        ("backward", None, None, "backward"),
        ("sidestep_right", None, None, "step_right"),
        ("turn_left", None, None, "turn_left"),
    ],
)
def test_the_gait_is_told_by_its_footfalls(name, kind, lead, variant):
    clip = gait(name)
    found = analyse(animal("wolf"), unknown(clip, name="Trot"))
    assert (found.footfalls.lead, found.clip.variant) == (lead, variant)
    assert found.footfalls.kind == kind or (kind is None and found.clip.gait == "walk")
    assert (*found.clip.velocity, found.clip.turn_rate) == pytest.approx((*clip.velocity, clip.turn_rate), rel=0.02)


def test_feet_that_barely_lift_are_still_read():
    wolf, clip = animal("wolf"), gait("walk")
    footing = Footing(wolf)
    prints = footing.prints(wolf.skeleton.to_model(clip.poses))
    found = analyse(wolf, unknown(clip, poses=footing.plant(clip.poses, replace(prints, height=0.02 * prints.height))))
    assert found.clip.gait == "walk"
    assert found.clip.speed == pytest.approx(clip.speed, rel=0.02)


@pytest.mark.parametrize("keyed_on", ["root", "hips"])
@pytest.mark.parametrize("loop", [True, False])
def test_several_travelling_strides_are_read_in_any_direction(keyed_on, loop):
    wolf, clip = animal("wolf"), gait("trot")
    poses = repeated(with_root_motion(wolf, clip), 4).poses
    poses[:, 0] = rigid.compose(rigid.make(quat.about(UP, 2.0), np.array([5.0, 1, 0])), poses[:, 0])
    found = analyse(
        wolf, Clip("keyed", poses if keyed_on == "root" else on_path(wolf, poses, rigid.IDENTITY), 30, loop)
    )
    assert (found.clip.gait, found.clip.variant) == ("trot", None)
    assert found.strides == 4 if loop else found.strides >= 2
    assert (found.clip.speed, found.frequency) == pytest.approx((clip.speed, 1 / clip.duration), rel=0.01)


def test_an_idle_and_a_held_pose_are_no_gaits():
    wolf = animal("wolf")
    assert analyse(wolf, unknown(additive_idle(wolf, 10))).clip.gait == "idle"
    held = analyse(wolf, Clip("pose", np.stack([wolf.skeleton.rest] * 2), 30)).clip
    assert (held.gait, held.speed) == (None, 0)
    assert held.planted(np.array(0.5)).all()


def test_each_foot_reports_its_own_speed_and_repair_makes_them_one():
    wolf, clip = animal("wolf"), sloppy(gait("walk"))
    found = analyse(wolf, clip)
    assert found.foot_speeds == pytest.approx(gait("walk").speed * np.array([0.7, 0.85, 1.0, 0.75]), rel=0.06)
    mended = repair(wolf, clip)
    assert (mended.origin, mended.source, mended.gait) == ("repaired", "keyed", "walk")
    assert_planted(wolf, mended)
    assert summarise(wolf, mended).foot_speeds == pytest.approx(mended.speed, rel=0.01)
    kept = [*wolf.spine, wolf.head, *wolf.tail]
    assert length(Measured(wolf, mended).joints - Measured(wolf, clip).joints)[:, kept].mean() < 0.01 * wolf.body_length


def test_corrected_contacts_are_believed():
    wolf = animal("wolf")
    found = analyse(wolf, sloppy(gait("walk"))).clip
    corrected = replace(found, contacts=(((0.3, 0.6),), *found.contacts[1:]))
    assert phase_gap(repair(wolf, corrected).contacts[0][0], (0.3, 0.6)).max() <= 1 / found.frames


def test_held_frames_are_trimmed_and_an_open_loop_is_closed():
    wolf, clip = animal("wolf"), gait("trot")
    poses = clip.poses.copy()
    poses[:, wolf.neck[0], :4] = quat.multiply(poses[:, wolf.neck[0], :4], quat.about(UP, 0.3 * clip.phases))
    held = np.concatenate([poses[[0] * 5], poses, poses[[-1] * 20]])
    mended = repair(wolf, Clip("keyed", held, 30, loop=True))
    assert (mended.frames, mended.loop) == (clip.frames, True)
    assert mended.speed == pytest.approx(clip.speed, rel=0.01)
    steps = length(np.diff(Measured(wolf, mended).joints[:, wolf.head], axis=0))
    assert max(steps[0], steps[-1]) < 1.5 * steps[1:-1].max()
    assert np.array_equal(mended.poses[0], mended.poses[-1])


def test_a_cycle_whose_keys_end_early_does_not_stall():
    wolf, clip = animal("wolf"), gait("trot")
    poses = clip.poses.copy()
    poses[-3:-1] = poses[-4]
    steps = length(np.diff(Measured(wolf, repair(wolf, unknown(clip, poses=poses))).joints[:, wolf.tail[-1]], axis=0))
    assert steps.min() > 0.2 * np.median(steps)


def test_a_knee_that_snaps_in_the_air_is_eased():
    wolf, clip = animal("wolf"), gait("walk")
    poses, knee = clip.poses.copy(), wolf.legs[2].segments[1]
    frames = np.flatnonzero(~clip.planted(clip.phases)[:, 2])[3:5]
    poses[frames, knee, :4] = quat.multiply(poses[frames, knee, :4], quat.about(LEFT, 0.7))
    snapping = replace(clip, poses=poses)
    mended = repair(wolf, snapping)
    assert pops(mended, [knee]).max() < 15 < 25 < pops(snapping, [knee]).max()
    assert_planted(wolf, mended)


def test_a_hoof_that_flips_in_one_frame_stays_out_of_the_ground_between_frames():
    horse, clip = animal("horse"), gait("trot", "horse")
    footing = Footing(horse)
    prints = footing.prints(horse.skeleton.to_model(clip.poses))
    down = clip.planted(clip.phases)
    is_flipped = ~np.roll(down, -1, axis=0) & (down | np.roll(down, 2, axis=0))
    rotation = quat.multiply(quat.about(LEFT, 1.5 * is_flipped), footing.rest.rotation)
    mended = repair(horse, replace(clip, poses=footing.plant(clip.poses, replace(prints, rotation=rotation))))
    between = replace(mended, poses=mended.sample(np.linspace(0, 1, 4 * mended.frames + 1)))
    assert Measured(horse, between).lowest.min() > -0.01 * horse.body_length
    assert_planted(horse, mended)


def test_a_bound_that_stands_to_gather_itself_is_a_jump():
    wolf, clip = animal("wolf"), gait("bound", duty=0.45, phases=(0.8, 0.8, 0.9, 0.9), speed=3)
    footing, crouch = Footing(wolf), clip.poses[[0] * 4]
    prints = footing.prints(wolf.skeleton.to_model(crouch))
    crouch[1:3, wolf.body, 6] -= (0.02, 0.03)
    poses = np.concatenate([footing.plant(crouch, prints), clip.poses[1:]])
    assert analyse(wolf, unknown(clip)).clip.gait == "bound"
    assert analyse(wolf, unknown(clip, poses=poses)).clip.gait is None


def test_feet_that_never_come_out_of_the_ground_are_still_read():
    wolf, clip = animal("wolf"), gait("walk")
    poses = clip.poses.copy()
    poses[:, wolf.body, 6] -= wolf.hip_height
    assert analyse(wolf, unknown(clip, poses=poses)).clip.speed == pytest.approx(clip.speed, rel=0.1)


@pytest.mark.parametrize("settings", [{"speed": 1.4}, {"speed": 0.5}, {"stride": 0.6}, {"speed": 1.0, "stride": 1.0}])
def test_speed_and_stride_can_be_changed(settings):
    wolf = animal("wolf")
    mended = repair(wolf, sloppy(gait("walk")), RepairRecipe(**settings))
    found = {"speed": mended.speed, "stride": mended.speed * mended.duration}
    assert {key: found[key] for key in settings} == pytest.approx(settings, rel=0.02)
    assert_planted(wolf, mended)


def test_a_clip_is_lined_up_with_another():
    wolf, trot = animal("wolf"), gait("trot")
    mended = repair(wolf, unknown(shifted(trot, 0.5)), align_with=trot)
    assert phase_gap(mended.contacts, trot.contacts).max() <= 1 / trot.frames


def test_root_motion_is_straight_and_leaves_the_sway_on_the_hips():
    wolf, clip = animal("wolf"), gait("pace")
    on_hips = unknown(clip, poses=on_path(wolf, with_root_motion(wolf, clip).poses, rigid.IDENTITY))
    rooted = with_root_motion(wolf, on_hips)
    assert np.ptp(rooted.poses[:, 0, 4]) < 1e-4 < 0.01 < np.ptp(rooted.poses[:, wolf.body, 4])
    assert np.diff(rooted.poses[:, 0, 5]) == pytest.approx(-clip.speed / clip.fps, rel=1e-3)
    assert Measured(wolf, rooted).joints[:, 1:] == pytest.approx(Measured(wolf, on_hips).joints[:, 1:], abs=1e-5)
    back = in_place(wolf, on_hips)
    assert back.speed == pytest.approx(clip.speed, rel=1e-3)
    assert Measured(wolf, back).joints == pytest.approx(Measured(wolf, clip).joints, abs=1e-3)


@pytest.mark.parametrize(
    ("clip", "recipe", "words"),
    [
        (lambda: additive_idle(animal("wolf"), 5), {}, "is an additive"),
        (lambda: unknown(additive_idle(animal("wolf"), 5)), {"speed": 1}, "no steady stride"),
        (lambda: gait("walk"), {"stride": 9}, "Ask for one from"),
        (lambda: gait("walk"), {"speed": 0}, "speed is 0"),
    ],
)
def test_a_repair_that_cannot_be_done_is_refused(clip, recipe, words):
    with pytest.raises(FootfallError, match=words):
        repair(animal("wolf"), clip(), RepairRecipe(**recipe))


@cache
def long_take():
    """Four strides each of three gaits at 120 Hz, with noise, on a wandering heading and with a still root."""
    wolf, poses, steps = animal("wolf"), [], []
    for clip in (gait(name, fps=120) for name in ("walk", "trot", "gallop")):
        poses.append(repeated(clip, 4).poses[:-1])
        steps += [clip.speed / 120] * 4 * clip.frames
    poses, yaw = np.concatenate(poses), 1 + 0.25 * np.sin(np.arange(len(steps)) / 150)
    turns = quat.about(UP, yaw)
    poses[:, 0] = rigid.make(turns, quat.rotate(turns, np.outer(steps, [0, -1, 0])).cumsum(0))
    return noisy(Clip("session", on_path(wolf, poses, rigid.IDENTITY), 120), 0.05)


def test_a_long_take_is_split_by_gait_and_cut_into_straight_loops():
    wolf, take = animal("wolf"), long_take()
    assert [section.gait for section in split_by_gait(wolf, take)] == ["walk", "trot", "gallop"]
    loops = cut_strides(wolf, take)
    assert [loop.name for loop in loops] == ["session_walk", "session_trot", "session_gallop"]
    for loop in loops:
        assert (loop.loop, loop.fps, loop.turn_rate, loop.velocity[0], loop.variant) == (True, 30, 0, 0, None)
        assert loop.speed == pytest.approx(gait(loop.gait, fps=120).speed, rel=0.05)
        assert_planted(wolf, loop)


def test_a_take_is_repaired_along_its_own_path():
    wolf, clip = animal("wolf"), repeated(gait("walk"), 4)
    poses = clip.poses.copy()
    poses[:, 0] = steady_path((0, -1.15 * clip.speed), 0.2, clip.phases * clip.duration)
    mended = repair(wolf, Clip("take", poses, 30), RepairRecipe(root_motion=True))
    assert length(mended.poses[:, 0, 4:] - poses[:, 0, 4:]).max() < 0.05
    assert_planted(wolf, replace(mended, velocity=(0, 0), turn_rate=0))


def test_a_clip_with_no_stride_cannot_be_cut():
    with pytest.raises(FootfallError, match="no whole stride"):
        cut_strides(animal("wolf"), unknown(additive_idle(animal("wolf"), 5)))


@pytest.mark.parametrize(
    ("source", "name", "target"),
    [("wolf", "gallop", "horse"), ("horse", "walk", "bear"), ("bear", "walk", "cat"), ("cat", "trot", "elephant")],
)
def test_a_retargeted_clip_keeps_its_gait_and_its_feet(source, name, target):
    clip, anatomy = gait(name, source), animal(target)
    moved = retarget(animal(source), unknown(clip), anatomy)
    assert_planted(anatomy, moved)
    assert analyse(anatomy, unknown(moved)).clip.gait == name
    froude = moved.speed**2 / anatomy.hip_height / (clip.speed**2 / animal(source).hip_height)
    assert 0.6 < froude < 1.3
    assert min(Measured(anatomy, moved).knee_bends(foot).min() for foot in range(4)) > 0
