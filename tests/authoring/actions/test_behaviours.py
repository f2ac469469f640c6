"""Behaviours: their format, how they rest on the ground, how their clips join, and capturing them."""

import json
import re
import tomllib
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from animals import animal
from mutations import mutations
from random_animals import laid_out, random_animal

from footfall.addon.authoring.actions.falling import get_up
from footfall.addon.authoring.actions.idle import additive_idle
from footfall.addon.authoring.behaviours import (
    Behaviour,
    behaviour_named,
    behaviours_of,
    captured,
    generate_behaviour,
    remake_behaviour,
)
from footfall.addon.authoring.behaviours.library import library_of
from footfall.addon.authoring.behaviours.poses import Pose
from footfall.addon.authoring.gaits.species import SPECIES, Species, species_named
from footfall.addon.authoring.posing.body import trunk_ends
from footfall.addon.authoring.posing.feet import footing_of
from footfall.addon.authoring.posing.hull import hull_of
from footfall.addon.authoring.posing.neutral import relaxed_pose
from footfall.addon.authoring.rig.reverse import convert_clip, reverse_anatomy
from footfall.addon.authoring.toml_text import to_toml
from footfall.runtime import Anatomy, FootfallError, quat, rigid
from footfall.runtime.arrays import length

FPS = 12


@cache
def eased(species):
    anatomy = animal(species)
    return replace(anatomy, neutral=relaxed_pose(anatomy, species_named(species)).astype(np.float32))


@cache
def clips_of(species, action):
    return {clip.name: clip for clip in generate_behaviour(eased(species), action, species, FPS)}


def skin(anatomy, poses):
    """`[frame, vertex, 3]` the hull, in body lengths."""
    hull = hull_of(anatomy)
    return hull.patch(hull.parts > 0).points(anatomy.skeleton.to_model(poses)) / anatomy.body_length


def apart(anatomy, first, second):
    return length(np.diff(skin(anatomy, np.stack([first, second])), axis=0)).max()


def heights(anatomy, clip):
    """`[frame, end]` of chest and hips, as shares of their standing heights."""
    ends = trunk_ends(anatomy, anatomy.skeleton.to_model(clip.poses))[..., 2]
    return ends / trunk_ends(anatomy, anatomy.skeleton.model_rest)[:, 2]


def documented():
    text = (Path(__file__).parents[3] / "docs" / "behaviour-format.md").read_text("utf-8")
    return tomllib.loads(re.search(r'```toml\n(version = 1\nname = "bow".*?)```', text, re.DOTALL)[1])


@pytest.mark.parametrize("species", SPECIES)
def test_every_species_has_a_whole_set_whose_keys_join(species):
    actions, library = behaviours_of(species), library_of(species)
    assert {"lie", "sleep", "eat", "drink", "attack", "flinch", "death", "shake", "call"} <= set(actions)
    scores = {
        (action, part): behaviour_named(action, species).score(part, {})
        for action, parts in library.actions.items()
        for part in parts
    }
    for (action, part), score in scores.items():
        held = scores[action, "loop"].keys[0].pose if (action, "loop") in scores else Pose()
        start = scores[part[5:], "loop"].keys[0].pose if part.startswith("from_") else Pose() if part == "in" else held
        assert action == "get_up" or score.keys[0].pose == start, (action, part)
        assert action == "death" or score.keys[-1].pose == (Pose() if part == "out" else held), (action, part)
    attacks = [score for (action, _), score in scores.items() if action == "attack"]
    assert len(attacks) >= 2
    assert all([key.event for key in score.keys if key.event] == ["hit"] for score in attacks)


@pytest.mark.parametrize(
    "species", [name if name == "wolf" else pytest.param(name, marks=pytest.mark.slow) for name in SPECIES]
)
def test_clips_stay_in_place_and_out_of_the_ground_with_planted_feet_still(species):
    anatomy = eased(species)
    for clip in (clip for action in behaviours_of(species) for clip in clips_of(species, action).values()):
        assert clip.poses[:, 0] == pytest.approx(np.tile(rigid.IDENTITY, (clip.frames + 1, 1)), abs=1e-6)
        assert skin(anatomy, clip.poses)[..., 2].min() > -0.04, clip.name
        prints, down = footing_of(anatomy).prints(anatomy.skeleton.to_model(clip.poses)), clip.planted(clip.phases)
        assert prints.height[down].max(initial=0) < 0.01 * anatomy.body_length, clip.name
        steps = length(np.diff(prints.toe, axis=0))[clip.planted(clip.phases[1:] - 0.5 / clip.frames)]
        assert steps.max(initial=0) < 0.01 * anatomy.body_length, clip.name


def test_postures_start_and_end_in_the_neutral_pose_and_join_each_other():
    anatomy = eased("wolf")
    clips = {name: clip for action in ("sit", "lie", "sleep", "eat") for name, clip in clips_of("wolf", action).items()}
    chain = "sit_in sit_loop sit_to_lie lie_loop lie_to_sleep sleep_loop sleep_to_sit sit_to_sleep sleep_to_lie"
    chain += " lie_to_sit sit_out sleep_in sleep_out lie_in lie_out eat_in eat_loop eat_out"
    pose = anatomy.neutral
    for name in chain.split():
        assert apart(anatomy, pose, clips[name].poses[0]) < 1e-4, name
        pose = clips[name].poses[-1]
    assert apart(anatomy, pose, anatomy.neutral) < 1e-5


@pytest.mark.parametrize(("name", "most"), [("sit_loop", 90), ("lie_loop", 65), ("sleep_loop", 55), ("death_left", 45)])
def test_the_body_comes_down_to_the_ground(name, most):
    anatomy = eased("wolf")
    last = clips_of("wolf", name.split("_")[0])[name].poses[-1]
    standing, resting = skin(anatomy, np.stack([anatomy.skeleton.rest, last]))[..., 2]
    assert 100 * resting.mean() / standing.mean() < most
    assert resting[hull_of(anatomy).on(*anatomy.spine, *anatomy.tops)].min() < 0.04


@pytest.mark.parametrize("species", ["wolf", "deer", "elephant"])
def test_the_mouth_or_the_trunk_reaches_the_ground(species):
    anatomy = eased(species)
    (clip,) = generate_behaviour(anatomy, "drink", species, 3, part="in")
    mouth = hull_of(anatomy).on(anatomy.head, *(bone for chain in anatomy.danglers for bone in chain))
    assert abs(skin(anatomy, clip.poses)[-1, mouth, 2].min()) < 0.03


@pytest.mark.parametrize(("species", "first"), [("horse", 0), ("deer", 1)])
def test_a_horse_gets_up_front_first_and_a_deer_hind_first(species, first):
    anatomy = eased(species)
    clip = get_up(anatomy, "left", FPS, species)
    up = (heights(anatomy, clip) > 0.7).argmax(0)
    assert up[first] + 2 < up[1 - first]
    head = anatomy.skeleton.to_model(clip.poses)[:, anatomy.head, 6]
    assert head[up.min() // 3] > head[0] + 0.1 * anatomy.hip_height
    assert apart(anatomy, clip.poses[-1], anatomy.neutral) < 1e-5


def test_kinds_sides_and_recipes():
    anatomy, deaths, flinch = eased("wolf"), clips_of("wolf", "death"), clips_of("wolf", "flinch")["flinch_left"]
    left, right = (skin(anatomy, deaths[f"death_{side}"].poses)[-1].mean(0) for side in ("left", "right"))
    assert left[0] > 0.1
    assert right == pytest.approx(left * (-1, 1, 1), abs=0.03)
    assert (deaths["death_left"].kind, clips_of("wolf", "sit")["sit_loop"].kind) == ("hold", "idle")
    assert (flinch.origin, flinch.reference) == ("additive", "first_frame")
    assert np.array_equal(remake_behaviour(anatomy, json.loads(json.dumps(flinch.recipe))).poses, flinch.poses)


def test_speed_and_strength():
    anatomy, usual = eased("wolf"), clips_of("wolf", "call")["call"]
    (clip,) = generate_behaviour(anatomy, "call", "wolf", FPS, speed=2, strength=0)
    assert clip.duration == pytest.approx(usual.duration / 2, abs=1 / FPS)
    assert np.ptp(skin(anatomy, clip.poses), axis=0).max() < 1e-3
    with pytest.raises(FootfallError, match=r"speed must be a number from 0\.1"):
        generate_behaviour(anatomy, "call", "wolf", speed=0)


def test_a_species_lacks_some_and_a_users_borrows_a_set():
    with pytest.raises(FootfallError, match=r"'horse' has no behaviour 'sit'\. It has: lie, sleep"):
        generate_behaviour(eased("horse"), "sit", species_named("horse"))
    assert behaviours_of(Species("zebu", "unguligrade")) == behaviours_of("horse")
    hyena = Species.from_json(Species("hyena", behaves_like="cat").to_json())
    assert "swipe" in behaviour_named("attack", hyena).clips


# One of each build, with and without skin, neck, head and tail.
@pytest.mark.parametrize("seed", [1, 3, 9, 34, 53, 138, 273, 286])
def test_odd_animals_lie_eat_and_die(seed):
    made = random_animal(seed)
    anatomy = laid_out(made.survey)
    species = "lizard" if anatomy.is_sprawled else SPECIES[seed % len(SPECIES)]
    for action, part in (("sleep", "in"), ("eat", "in"), ("death", "right")):
        with np.errstate(all="raise", under="ignore"):
            (clip,) = generate_behaviour(anatomy, action, species, 2 / anatomy.beat, part=part)
        assert skin(anatomy, clip.poses)[..., 2].min() > -0.05, (action, made.story)
        belly = skin(anatomy, clip.poses)[-1, hull_of(anatomy).on(*anatomy.spine), 2].min()
        assert action == "eat" or heights(anatomy, clip)[-1].mean() < 0.75 or belly < 0.02, (action, made.story)


def test_the_hull_is_stored_and_follows_the_reverse_chain():
    anatomy, clip = eased("wolf"), clips_of("wolf", "sit")["sit_in"]
    stored = Anatomy.from_json(anatomy.skeleton, json.loads(json.dumps(anatomy.to_json())))
    assert stored.fault() is None
    reverse = reverse_anatomy(stored)
    assert skin(reverse, convert_clip(clip, anatomy, reverse).poses) == pytest.approx(
        skin(anatomy, clip.poses), abs=1e-4
    )
    assert "hull" in replace(anatomy, hull=replace(anatomy.hull, bones=anatomy.hull.bones + 500)).fault()


def test_a_users_behaviour_plays_and_is_stored_whole():
    anatomy, behaviour = eased("horse"), Behaviour.from_json(documented())
    assert Behaviour.from_json(tomllib.loads(to_toml(behaviour.to_json()))).to_json() == behaviour.to_json()
    (clip,) = generate_behaviour(anatomy, behaviour, "horse", FPS)
    assert (clip.name, [name for _, name in clip.events]) == ("bow", ["bowed"])
    assert heights(anatomy, clip)[:, 0].min() < 0.7
    assert np.array_equal(remake_behaviour(anatomy, json.loads(json.dumps(clip.recipe))).poses, clip.poses)


@pytest.mark.parametrize(
    ("clip", "message"),
    [
        ("keys = [{at = 0}, {at = 1, hipz = 0}]", r"clip 'main', key 2 has no setting 'hipz'.*hips"),
        ("keys = [{at = 0}, {at = 1, hips = 9}]", r"key 2: hips is 9.0. Give a number from 0 to 2"),
        ("keys = [{at = 0}, {at = 1, pose = 'sti'}]", r"key 2: There is no pose 'sti'.*sit"),
        ("keys = [{at = 0}, {at = 0}]", r"key 2 is at 0. .*later"),
        ("keys = [{at = 0}, {hips = 0}]", r"key 2 needs 'at'"),
        ("keys = [{at = 0}]", r"two keys or more"),
        ("keys = [{at = 0}, {at = 1, fore = {free = true}}]", r"key 2, 'fore'.*need 'angles'"),
        ("keys = [{at = 0}, {at = 1, fore = {angles = [1, 2]}}]", r"'angles' must be a list of 3"),
        ("keys = [{at = 0}, {at = 1}]\nwaves = [{on = 'tale'}]", r"wave 1: .*tail"),
        ("keys = [{at = 0}, {at = 1, neck = 9}]\nkind = 'loop'", r"does not end as it starts"),
        ("keys = [{at = 0}, {at = 1}]\n[poses.a]\npose = 'a'", r"pose 'a'.*made from itself"),
        ("mirror = 'main'", r"no clip with keys 'main'"),
    ],
)
def test_bad_toml_gets_its_place_and_a_cure(clip, message):
    with pytest.raises(FootfallError, match=message):
        Behaviour.from_json(tomllib.loads(f"version = 1\nname = 'mine'\n[clips.main]\n{clip}"))


def test_a_damaged_behaviour_is_refused_or_plays():
    refused = 0
    for what, damaged in mutations(documented(), 60):
        try:
            generate_behaviour(eased("wolf"), Behaviour.from_json(damaged), "wolf", 2)
        except FootfallError:
            refused += 1
        except Exception as error:
            error.add_note(what)
            raise
    assert refused > 30


@pytest.mark.parametrize("name", ["sit_loop", "lie_loop", "eat_loop", "death_left"])
def test_a_captured_pose_plays_back_and_suits_another_animal(name):
    wolf, pose = eased("wolf"), clips_of("wolf", name.split("_")[0])[name].poses[-1]
    behaviour = captured(wolf, pose[None], [0], "Mine")
    assert list(behaviour.clips) == ["in", "loop", "out"]
    again, cats = (generate_behaviour(each, behaviour, "cat", 2, part="in")[0] for each in (wolf, eased("cat")))
    assert length(np.diff(skin(wolf, np.stack([pose, again.poses[-1]])), axis=0)).mean() < 0.08
    assert heights(eased("cat"), cats)[-1] == pytest.approx(heights(wolf, again)[-1], abs=0.25)


def test_captured_poses_keep_their_times():
    wolf, call = eased("wolf"), clips_of("wolf", "call")["call"]
    (clip,) = generate_behaviour(wolf, captured(wolf, call.poses[[0, 20, -1]], [2, 3, 5], "howl"), "wolf", FPS)
    assert (clip.name, clip.duration) == ("howl", 3)
    assert apart(wolf, clip.poses[FPS], call.poses[20]) < 0.1


def test_an_idle_starts_at_ease_and_does_not_repeat_itself():
    anatomy = eased("wolf")
    idle = additive_idle(anatomy, FPS)
    assert apart(anatomy, idle.poses[0], anatomy.neutral) < 0.03
    for bone in (anatomy.head, anatomy.tail[-1], anatomy.body):
        track = quat.to_vector(rigid.difference(idle.poses[0, bone], idle.poses[:-1, bone])[:, :4])
        track -= track.mean(0)
        likeness = [(track * np.roll(track, lag, 0)).sum() for lag in range(3 * FPS, len(track) // 2)]
        assert max(likeness) < 0.65 * (track**2).sum()


def test_a_mood_does_not_add_the_neutral_pose_again():
    bare = animal("wolf")
    raised = replace(bare, neutral=clips_of("wolf", "call")["call"].poses[20])
    first, second = (additive_idle(anatomy, 2, "alert").poses[:, bare.head] for anatomy in (bare, raised))
    turns = (quat.to_vector(rigid.difference(bare.skeleton.rest[bare.head], own)[:, :4]) for own in (first, second))
    assert np.ptp([length(turn).mean() for turn in turns]) < 0.1
