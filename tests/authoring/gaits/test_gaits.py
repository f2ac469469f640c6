"""Generated gaits against what is known of real animals, measured from the poses and never from the settings."""

import json
from functools import cache

import numpy as np
import pytest
from animals import animal
from hypothesis import given
from hypothesis import strategies as st
from measure import FL, FR, HL, HR, Measured, phase_gap

from footfall.addon.authoring.check.joints import pops
from footfall.addon.authoring.gaits import CURVES, GAITS, GaitRecipe, family_recipes, generate_gait
from footfall.addon.authoring.gaits.species import SPECIES, species_named
from footfall.addon.authoring.gaits.suggesting import suggest_species
from footfall.runtime.arrays import GRAVITY, length
from footfall.runtime.errors import FootfallError

DOG_LIKE_AND_HOOFED = ["wolf", "cat", "horse", "boar", "deer"]
BANDS = {
    "walk": {
        "stride": (0.8, 1.3),
        "duty": (0.5, 0.75),
        "bob": (0.02, 0.07),
        "pitch": (1, 7),
        "lift": (0.04, 0.25),
        "wrist": (55, 100),
    },
    "trot": {
        "stride": (0.8, 1.2),
        "duty": (0.3, 0.52),
        "bob": (0.04, 0.11),
        "pitch": (0, 4),
        "lift": (0.09, 0.28),
        "wrist": (75, 110),
    },
    "gallop": {
        "stride": (0.8, 1.35),
        "duty": (0.18, 0.4),
        "bob": (0.1, 0.28),
        "pitch": (10, 25),
        "lift": (0.15, 0.6),
        "wrist": (75, 120),
    },
}
BANDS["canter"] = BANDS["gallop"]


def make(species, gait, **settings):
    return generate_gait(animal(species), GaitRecipe(gait, species_named(species), **settings))


@cache
def measured(species, gait, fps=240, exaggeration=0, **settings):
    """The measured animal, unless it is to be exaggerated."""
    return Measured(animal(species).at_ease, make(species, gait, fps=fps, exaggeration=exaggeration, **settings))


@pytest.mark.parametrize("gait", BANDS)
@pytest.mark.parametrize("species", DOG_LIKE_AND_HOOFED)
def test_ranges_of_motion_are_those_of_real_animals(species, gait):
    m = measured(species, gait)
    found = {
        "stride": m.stride_ratio,
        "duty": m.duty,
        "bob": m.bob(m.hips)[0],
        "pitch": np.ptp(m.pitch),
        "lift": m.lift,
        "wrist": m.wrist_fold(),
    }
    for name, (low, high) in BANDS[gait].items():
        assert np.all((low <= found[name]) & (found[name] <= high)), f"{name} is {found[name]}"


@pytest.mark.parametrize("gait", BANDS)
@pytest.mark.parametrize("species", DOG_LIKE_AND_HOOFED)
def test_hips_and_withers_keep_time_with_their_own_feet(species, gait):
    m = measured(species, gait)
    (_, cycles, hips), (_, _, withers) = m.bob(m.hips), m.bob(m.withers)
    landing, duty = m.landings[HL], m.duty[HL]
    assert cycles == (2 if gait in ("walk", "trot") else 1)
    if gait == "walk":
        assert 0 <= (hips - landing) % 0.5 <= 0.12
        assert 0.12 <= (withers - hips) % 0.5 <= 0.30
    elif gait == "trot":
        assert phase_gap(2 * hips, 2 * (landing + duty / 2)) / 2 <= 0.07
        assert phase_gap(2 * hips, 2 * withers) / 2 <= 0.07
    else:
        assert m.down[int(hips * len(m.down)), [HL, HR]].any()
        assert 0.3 <= phase_gap(hips, withers) <= 0.5
        assert m.down[m.pitch.argmax(), [HL, HR]].any()


@pytest.mark.parametrize(
    ("species", "gait", "fore_left", "fore_right", "hind_right", "tolerance"),
    [
        ("wolf", "walk", 0.155, 0.645, 0.5, 0.05),
        ("horse", "walk", 0.225, 0.725, 0.5, 0.05),
        ("wolf", "amble", 0.17, 0.68, 0.52, 0.05),
        ("elephant", "walk", 0.15, 0.66, 0.51, 0.05),
        ("elephant", "amble", 0.23, 0.73, 0.51, 0.05),
        ("wolf", "pace", 0.03, 0.52, 0.5, 0.05),
        ("wolf", "trot", 0.44, 0.94, 0.5, 0.05),
        ("horse", "trot", 0.51, 0.01, 0.5, 0.05),
        ("horse", "canter", 0.285, 0.545, 0.285, 0.1),
        ("horse", "canter_left", 0.26, 0.0, -0.285, 0.1),
        ("horse", "gallop", 0.33, 0.53, 0.15, 0.1),
        ("wolf", "gallop", 0.51, 0.33, 0.16, 0.1),
        ("wolf", "gallop_right", 0.17, 0.35, -0.16, 0.1),
        ("rabbit", "half_bound", 0.45, 0.58, 0.02, 0.1),
        ("wolf", "bound", 0.5, 0.5, 0.0, 0.1),
    ],
)
def test_footfalls_are_those_recorded(species, gait, fore_left, fore_right, hind_right, tolerance):
    landings = measured(species, gait).landings
    assert phase_gap(landings[[FL, FR, HR]] - landings[HL], [fore_left, fore_right, hind_right]).max() <= tolerance


def jolt(species, gait, frames):
    """The largest change of a leg joint's velocity between frames, round the loop, over the largest velocity."""
    m = Measured(animal(species), make(species, gait, fps=frames / make(species, gait).duration))
    joints = m.joints[:-1, [bone for leg in m.anatomy.legs for bone in (*leg.segments, leg.foot)]]
    velocity = np.roll(joints, -1, axis=0) - joints
    return length(np.roll(velocity, -1, axis=0) - velocity).max() / length(velocity).max()


def assert_sound(m):
    assert m.planted_slide < 0.01
    assert m.sink < 0.002
    assert np.abs(np.abs((m.clip.poses[0, :, :4] * m.clip.poses[-1, :, :4]).sum(1)) - 1).max() < 1e-6
    assert m.lowest[m.clip.planted(m.clip.phases)].max() < 0.004 * m.h
    assert length(m.joints[:, m.anatomy.targets] - m.joints[:, m.anatomy.feet]).max() < 1e-5
    assert min(m.knee_bends(foot).min() for foot in range(4)) > 0


@pytest.mark.parametrize("species", ["wolf", *(pytest.param(name, marks=pytest.mark.slow) for name in SPECIES[1:])])
def test_every_gait_plants_its_feet_and_loops_without_a_jolt(species):
    for gait in (gait for gait in GAITS if gait != "swim"):
        for exaggeration in (0, GaitRecipe.exaggeration, 1):
            assert_sound(measured(species, gait, 30, exaggeration))
        # A jump in velocity stays as large when the frames are made finer; a smooth change shrinks with them.
        coarse = jolt(species, gait, 300)
        assert coarse < 0.2 or jolt(species, gait, 1200) < 0.6 * coarse, gait


@pytest.mark.parametrize("gait", ["walk", "trot", "canter", "gallop"])
def test_a_dogs_hind_leg_is_never_straight(gait):
    assert measured("wolf", gait).straightness() < 0.95


@pytest.mark.parametrize("gait", ["walk", "sneak", "backward", "sidestep", "turn"])
@pytest.mark.parametrize("species", ["rabbit", "cat"])
def test_a_small_animals_knees_do_not_pop(species, gait):
    segments = [bone for leg in animal(species).legs for bone in leg.segments]
    assert pops(make(species, gait), segments).max() < 20


def test_an_elephant_keeps_a_foot_down_and_its_back_level():
    elephant = species_named("elephant")
    assert "trot" not in (*elephant.default_gaits, *elephant.other_gaits)
    walk, amble = (measured("elephant", gait, 60) for gait in elephant.default_gaits)
    assert amble.down.any(1).all()
    assert amble.bob(amble.hips)[0] < walk.bob(walk.hips)[0] < 0.03


@pytest.mark.parametrize(
    ("species", "gait"), [("horse", "trot"), ("wolf", "gallop"), ("horse", "gallop"), ("deer", "bound")]
)
def test_flight_is_ballistic(species, gait):
    m = measured(species, gait)
    middle = (m.hips[:, 2] + m.withers[:, 2]) / 2
    acceleration = (np.roll(middle, 1) - 2 * middle + np.roll(middle, -1)) * m.clip.fps**2
    flying = ~m.clip.planted(m.phase).any(1)
    assert flying.sum() > 5
    assert acceleration[flying] == pytest.approx(-GRAVITY, rel=0.05)


def test_a_galloping_wolf_gathers_and_stretches_more_than_a_horse():
    wolf, horse = (length(m.withers - m.hips) for m in (measured("wolf", "gallop"), measured("horse", "gallop")))
    assert np.ptp(wolf) / wolf.mean() > max(0.04, 1.5 * np.ptp(horse) / horse.mean())
    assert phase_gap(wolf.argmin() / len(wolf), 0.95) < 0.12


def test_a_horse_nods_at_the_walk_and_a_cat_holds_its_head_steady():
    horse, cat = measured("horse", "walk"), measured("cat", "trot")
    head, withers = horse.joints[:-1, horse.anatomy.head, 2], horse.withers[:, 2]
    assert np.corrcoef(head, withers)[0, 1] < 0
    assert np.ptp(cat.joints[:, cat.anatomy.head, 2]) < 0.7 * np.ptp(cat.withers[:, 2])


def test_the_heel_leaves_first_and_the_shoulder_travels():
    m = measured("wolf", "walk")
    lift_off = int(m.clip.contacts[FL][0][1] * m.clip.frames) - 1
    heel = m.anatomy.soles.points[FL, :, 1].argmax()
    assert m.soles[lift_off, FL, heel, 2] > m.anatomy.soles.points[FL, heel, 2] + 0.03 * m.h
    assert m.down[lift_off, FL]
    assert 0.08 < np.ptp(m.joints[:-1, m.anatomy.tops[FL], 1] - m.withers[:, 1]) / m.h < 0.2


@pytest.mark.parametrize("species", ["wolf", "horse", "rabbit"])
@pytest.mark.parametrize(
    ("gait", "look"), [("trot", 0), ("gallop", 0), ("bound", 0), ("sidestep", 0), ("turn", 0), ("trot", 180)]
)
def test_feet_do_not_pass_through_each_other(species, gait, look):
    m = measured(species, gait, look=look)
    centres, width = m.soles.mean(2), np.ptp(m.anatomy.soles.points[..., 0], axis=1).mean()
    gaps = [length(centres[:, a] - centres[:, b]).min() for a in range(4) for b in range(a)]
    assert min(gaps) > 0.9 * width


def test_asked_for_figures_are_met():
    assert make("wolf", "walk", speed=1.3).speed == pytest.approx(1.3)
    clip = make("wolf", "trot", speed=2.4, stride=1.2)
    assert (clip.speed, clip.duration) == pytest.approx((2.4, 0.5))
    assert make("wolf", "trot", stride=1.0, frequency=2.5).speed == pytest.approx(2.5)
    m = measured("wolf", "walk", duty=0.7, phases=(0.3, 0.8, 0.05, 0.55))
    assert m.duty == pytest.approx(0.7, abs=0.03)
    assert phase_gap(m.landings, [0.3, 0.8, 0.05, 0.55]).max() < 0.02


@pytest.mark.parametrize(
    ("gait", "settings", "words"),
    [
        ("trto", {}, "Did you mean 'trot'"),
        ("walk", {"speed": -1}, "speed is -1"),
        ("walk", {"speed": float("nan")}, "speed is nan"),
        ("walk", {"speed": 60}, "Lower the speed"),
        ("walk", {"stride": 5}, "cannot cover"),
        ("walk", {"speed": 3, "stride": 1, "frequency": 1}, "Leave one"),
        ("walk", {"phases": (0.1, 0.2)}, "four feet"),
        ("walk", {"curves": {"hips_height": [(0.5, 7)]}}, "hips_height"),
    ],
)
def test_impossible_settings_are_refused_with_the_cure(gait, settings, words):
    with pytest.raises(FootfallError, match=words):
        make("wolf", gait, **settings)


@given(
    gait=st.sampled_from(["walk", "trot", "gallop"]),
    weight=st.floats(-1, 1),
    energy=st.floats(-1, 1),
    crouch=st.floats(-0.3, 1),
    step_height=st.floats(0.3, 2.5),
    stance_width=st.floats(0.3, 2.5),
)
def test_no_style_makes_a_foot_slide(gait, **style):
    m = Measured(animal("wolf"), make("wolf", gait, **style))
    assert m.planted_slide < 0.01
    assert m.sink < 0.002
    assert m.lowest[m.clip.planted(m.clip.phases)].max() < 0.004 * m.h


def test_the_main_sliders_do_what_they_say():
    plain = measured("wolf", "walk")
    assert measured("wolf", "walk", crouch=0.5).hips[:, 2].mean() < plain.hips[:, 2].mean() - 0.1 * plain.h
    assert (measured("wolf", "walk", step_height=2).lift > 1.6 * plain.lift).all()
    assert measured("wolf", "walk", stance_width=2).soles[:, FL, :, 0].mean() > 1.5 * plain.soles[:, FL, :, 0].mean()
    assert (measured("wolf", "walk", weight=1).duty > plain.duty).all()
    head = plain.anatomy.head
    assert measured("wolf", "walk", energy=1).joints[:, head, 2].mean() > plain.joints[:, head, 2].mean()


@pytest.mark.parametrize("curve", CURVES)
def test_each_curve_moves_the_body_and_leaves_the_feet_planted(curve):
    m = Measured(animal("wolf"), make("wolf", "walk", curves={curve: [(0.1, 0.5), (0.6, -0.5)]}))
    assert np.abs(m.clip.poses - measured("wolf", "walk", 30).clip.poses).max() > 0.02
    assert_sound(m)


def test_a_stored_recipe_makes_the_same_clip():
    clip = make("horse", "canter_left", energy=0.4, duty=(0.3, 0.3, 0.35, 0.35), curves={"neck_lift": [(0, 0.3)]})
    again = generate_gait(animal("horse"), GaitRecipe.from_json(json.loads(json.dumps(clip.recipe))))
    assert (again.name, again.variant) == ("canter_left", "left_lead")
    assert np.array_equal(again.poses, clip.poses)


@pytest.mark.parametrize("species", ["boar", pytest.param("cat", marks=pytest.mark.slow)])
def test_a_family_shares_its_footfalls_and_strafes_at_the_extremes(species):
    anatomy = animal(species)
    recipes = family_recipes(anatomy, GaitRecipe("trot", species_named(species)))
    clips = {name: generate_gait(anatomy, recipe, name) for name, recipe in recipes.items()}
    assert len(clips) == 20
    assert len({clip.contacts for clip in clips.values()}) == 1
    gaps = np.diff(sorted({clip.speed for clip in clips.values()}))
    assert (np.diff(gaps) > 0).all()
    for clip in clips.values():
        assert_sound(Measured(anatomy, clip))
    m = Measured(anatomy, clips["trot_blend_2_look_left_180"])
    facing = (m.withers - m.hips).mean(0)
    assert facing[0] > 3 * abs(facing[1])
    assert m.clip.velocity[0] == 0


@pytest.mark.parametrize("species", SPECIES)
def test_each_sample_suggests_its_own_species(species):
    assert suggest_species(animal(species)).name == species
