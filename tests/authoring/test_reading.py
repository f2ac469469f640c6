"""Clips that move the feet as a gait does and are none, and repairs that would do harm."""

from dataclasses import replace

import numpy as np
import pytest
from animals import animal, gait

from footfall.addon.authoring.analysis import analyse
from footfall.addon.authoring.analysis.kinds import guess_kind, with_kind
from footfall.addon.authoring.posing.body import at_rest, trunk_ends
from footfall.addon.authoring.posing.feet import footing_of
from footfall.addon.authoring.repair import RepairRecipe, repair
from footfall.addon.authoring.repair.judging import slip_of
from footfall.addon.authoring.repair.mend import UNLOCKED
from footfall.addon.authoring.rig.following import as_loop
from footfall.runtime import Clip, quat, rigid
from footfall.runtime.arrays import LEFT, smoothstep

ANIMALS = pytest.mark.parametrize("species", ["wolf", "horse", "cat"])
TIME = np.linspace(0, 1, 25)


def read(species, poses, name="clip", fps=30):
    anatomy = animal(species)
    return with_kind(anatomy, analyse(anatomy, as_loop(anatomy, Clip(name, poses, fps))).clip)


def posed(species, ahead=0.0, up=0.0, pitch=0.0, feet_ahead=0.0, feet_up=0.0):
    """In hip heights and radians. The body's figures are `[frame]`, and the feet's `[frame, foot]`."""
    anatomy, zero = animal(species), np.zeros(len(TIME))
    footing, local, h = footing_of(anatomy), at_rest(anatomy.skeleton, len(TIME)), anatomy.hip_height
    prints = footing.prints(anatomy.skeleton.to_model(local))
    local[:, anatomy.body, :4] = quat.multiply(quat.about(LEFT, pitch + zero), local[:, anatomy.body, :4])
    local[:, anatomy.body, 4:] += h * np.column_stack([zero, zero - ahead, zero + up])
    toe = prints.toe - h * (feet_ahead + zero[:, None])[..., None] * [0, 1]
    return footing.plant(local, replace(prints, toe=toe, height=prints.height + h * feet_up))


def moved(species, poses, up=0.0, pitch=0.0):
    anatomy, poses = animal(species), poses.copy()
    move = rigid.make(quat.about(LEFT, np.array(pitch)), np.array([0, 0, up * anatomy.hip_height]))
    poses[:, anatomy.body] = rigid.compose(move, poses[:, anatomy.body])
    return poses


def jolt(peak=0.15, delay=0.0):
    return smoothstep((TIME - delay) / peak) * (1 - smoothstep((TIME - delay - peak) / (0.9 - peak - delay)))


def paddling(species, phases):
    turn = 2 * np.pi * (TIME[:, None] - phases)
    return posed(species, feet_ahead=-0.2 * np.sin(turn), feet_up=0.2 - 0.12 * np.cos(turn))


@ANIMALS
@pytest.mark.parametrize("lift", [0, 0.1])
@pytest.mark.parametrize("way", [1, -1])
def test_a_flinch_that_throws_the_feet_out_and_back_is_a_one_shot(species, lift, way):
    feet = np.column_stack([jolt(0.25, delay) for delay in (0, 0.08, 0.16, 0.1)])
    rising = np.gradient(feet, axis=0).clip(0)
    poses = posed(species, up=-0.12 * jolt(), feet_ahead=0.3 * way * feet, feet_up=lift * rising / rising.max())
    assert (read(species, poses).kind, read(species, poses).gait) == ("one_shot", None)


@pytest.mark.parametrize(("name", "stride", "kind"), [("clip", 0.5, "idle"), ("clip", 2, "gait"), ("run", 0.5, "gait")])
def test_feet_that_are_mostly_up_and_get_nowhere_only_rock(name, stride, kind):
    anatomy, gallop = animal("wolf"), gait("gallop", "wolf")
    clip = replace(gallop, name=name, fps=8, velocity=(0, -stride * anatomy.body_length * 8 / gallop.frames))
    assert (guess_kind(anatomy, clip) == "gait") == (kind == "gait")


@ANIMALS
@pytest.mark.parametrize("size", [0.05, 0.2])
@pytest.mark.parametrize("fps", [30, 15])
def test_a_hit_reaction_on_planted_feet_is_a_one_shot_and_a_slow_sway_is_an_idle(species, size, fps):
    hit = posed(species, ahead=-size * jolt(), up=-size * jolt() / 2)
    sway = np.sin(np.pi * TIME) ** 2
    assert read(species, hit, fps=fps).kind == "one_shot"
    assert read(species, posed(species, ahead=-size * sway / 2, up=-size * sway / 4), fps=fps / 3).kind == "idle"


@ANIMALS
@pytest.mark.parametrize("travels", [False, True])
@pytest.mark.parametrize("wait", [0.05, 0.25])
def test_one_leap_is_a_one_shot(species, travels, wait):
    span = 0.9 - 2 * wait
    flights = ((TIME[:, None] - wait - np.array([0, 0, 0.1, 0.1])) / span).clip(0, 1)
    gone, arc = 1.5 * smoothstep(flights), 0.35 * np.sin(np.pi * flights)
    ahead = gone.mean(1)
    poses = posed(species, ahead, arc.mean(1) - 0.1 * np.sin(np.pi * TIME), feet_ahead=gone, feet_up=arc)
    if not travels:
        poses[:, animal(species).body, 5] += ahead * animal(species).hip_height
    assert (read(species, poses).kind, read(species, poses).gait) == ("one_shot", None)


@ANIMALS
@pytest.mark.parametrize("phases", [(0.5, 0.62, 0, 0.12), (0.5, 0, 0, 0.5)])
@pytest.mark.parametrize(("up", "pitch"), [(0.1, 0), (0.5, 0), (-0.7, 0), (-0.1, -0.35), (-0.6, -0.35)])
def test_a_swim_is_no_gait(species, phases, up, pitch):
    swim = read(species, moved(species, paddling(species, np.array(phases)), up, pitch))
    assert (swim.kind, swim.gait, swim.speed) == ("idle", None, 0)


def test_a_name_settles_what_the_feet_leave_open():
    hovering = moved("wolf", gait("gallop").poses, up=0.3)
    assert [read("wolf", hovering, name).gait for name in ("clip", "Run")] == [None, "gallop"]
    assert [read("wolf", gait("gallop").poses, name).gait for name in ("clip", "Swim_Loop")] == ["gallop", None]


def test_a_gallop_is_one_whatever_it_is_called():
    assert read("wolf", gait("gallop").poses, "hit").gait == "gallop"


def trunk_drop(anatomy, before, after):
    was, now = (trunk_ends(anatomy, anatomy.skeleton.to_model(clip.poses))[..., 2] for clip in (before, after))
    return (was - now).max() / anatomy.hip_height


@ANIMALS
def test_contacts_that_are_far_too_long_do_not_drag_the_body_down(species):
    anatomy, clip = animal(species), gait("gallop", species)
    long = tuple(tuple(((a - 0.17) % 1, (a - 0.17) % 1 + b - a + 0.34) for a, b in spans) for spans in clip.contacts)
    mended = repair(anatomy, replace(clip, contacts=(*long[:2], *clip.contacts[2:])))
    assert trunk_drop(anatomy, clip, mended) < 0.15
    assert slip_of(anatomy, mended) < 0.03


def test_feet_that_cannot_be_locked_without_a_nose_dive_are_left_alone():
    wolf, clip = animal("wolf"), gait("gallop")
    rearing = replace(clip, poses=moved("wolf", clip.poses, up=0.25, pitch=-0.5))
    mended = repair(wolf, rearing)
    assert "shoulders" in mended.recipe[UNLOCKED] or "head" in mended.recipe[UNLOCKED]
    assert trunk_drop(wolf, rearing, mended) < 0.01
    assert RepairRecipe.from_json(mended.recipe) == RepairRecipe()
