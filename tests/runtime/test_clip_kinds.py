"""The default graph plays the animator's own clips by their kinds."""

from dataclasses import replace

import numpy as np
import pytest
from animals import skin_of
from curved import BLINK, SMILE, shaped_wolf, standing, stepped, with_curves

from footfall.addon.authoring.actions.falling import missing_fall_clips
from footfall.addon.authoring.graph.default_graph import default_graph
from footfall.addon.authoring.graph.motion_layers import missing_motion_clips
from footfall.addon.authoring.graph.own_idle import own_idle, own_idles
from footfall.addon.authoring.rig.ragdoll import fit_ragdoll
from footfall.addon.authoring.rig.reverse import convert_clip, reverse_anatomy
from footfall.addon.authoring.scenario.commands.acting import Act
from footfall.addon.authoring.scenario.commands.moving import Move
from footfall.addon.authoring.scenario.scenarios import load_scenario
from footfall.addon.authoring.scenario.takes import play_scenario
from footfall.addon.authoring.variants.grounded import grounded
from footfall.addon.preview.control.driver import Driver
from footfall.addon.preview.control.herd_commands import available_actions
from footfall.runtime import Crowd, Herd, compile_graph
from footfall.runtime.channels import Channel


@pytest.fixture(scope="module")
def clips(wolf_clips):
    wolf = shaped_wolf()
    walk = with_curves(wolf, wolf_clips[0], {BLINK: (0, 1, 0)}, events=((0.5, "bell"),))
    idle = stepped(wolf, "Idle", loop=True, gait="idle", events=((0.5, "sniff"),))
    poses = idle.poses.copy()
    poses[:, wolf.body, 4:] += 0.05
    idle = with_curves(wolf, replace(idle, poses=poses), {Channel("scale", wolf.spine[-1]): 1.02, SMILE: 0.5})
    return [
        walk,
        grounded(wolf, walk),
        idle,
        standing(wolf, "Push", {SMILE: 0.0}, events=((0.0, "begin"), (1.0, "end"))),
        standing(wolf, "Death", {SMILE: (0.25, 1)}, kind="hold", events=((1.0, "dead"),)),
        standing(wolf, "Portrait", kind="pose"),
        *missing_motion_clips(wolf, []),
    ]


@pytest.fixture(scope="module")
def program(clips):
    return compile_graph(default_graph(clips), shaped_wolf(), clips)


def test_one_shots_and_holds_are_actions_and_a_pose_is_not(program):
    assert (program.actions, program.holds) == (("push", "death", "stand"), ("death",))


@pytest.mark.parametrize("way_out", ["move", "order", "act"])
def test_a_hold_stays_until_it_is_next_asked_to_move_or_act(program, way_out):
    herd, speed = Herd(program), program.speeds["walk"]
    crowd = Crowd([herd])
    go = crowd.pilots[0].steer if way_out == "order" else herd.move

    def play(ticks):
        for _ in range(ticks):
            crowd.step()
            yield float(herd.shapes["smile"][0]), herd.events_of(0)

    go(speed)
    list(play(20))
    herd.act("death")
    events = [name for _, names in play(300) for name in names]
    assert events[events.index("dead") :] == ["dead"]
    assert (herd.is_holding()[0], herd.speeds[0], herd.shapes["smile"][0]) == (True, 0, 1)
    herd.act("push") if way_out == "act" else go(speed)
    smiles = [1, *(smile for smile, _ in play(150))]
    assert np.abs(np.diff(smiles)).max() < 0.15
    assert not herd.is_acting()[0] and herd.speeds[0] > 0


def test_the_preview_offers_every_action_and_lets_a_hold_stay(program):
    driver = Driver([Herd(program)])
    assert available_actions(driver.herd)[:5] == ["own_push", "death", "stand", "jump", "push"]
    driver.act("own_push")
    assert driver.herd.is_acting("push")[0]
    driver.choose_gait(0)
    driver.act("death")
    driver.play(150)
    assert driver.herd.is_holding()[0]
    driver.press("faster")
    driver.play(30)
    assert driver.speed > 0


def test_a_scenario_goes_on_from_a_hold(clips):
    scenario = replace(load_scenario("stop-and-go"), commands=(Act(action="death"), Move(gait="walk", seconds=1)))
    take = play_scenario(shaped_wolf(), clips, scenario).clip
    assert [name for _, name in take.events].count("dead") == 1
    assert take.poses[-1, 0, 5] < -0.1


@pytest.mark.parametrize("is_reversed", [False, True])
def test_an_own_idle_plays_at_a_stop_on_the_whole_body(clips, is_reversed):
    wolf = shaped_wolf()
    anatomy = reverse_anatomy(wolf) if is_reversed else wolf
    clips = [convert_clip(clip, wolf, anatomy) for clip in clips]
    herd, without = (
        Herd(compile_graph(default_graph(each), anatomy, each)) for each in (clips, [*clips[:2], *clips[3:]])
    )
    for each in (without, herd):
        each.move(each.program.speeds["walk"])
        each.advance(1)
        each.advance(2 * clips[0].duration)
    assert (herd.fired("bell")[0], herd.fired("sniff")[0]) == (2, 0)
    for each in (without, herd):
        each.stop()
        each.advance(1.5)
        each.advance(1)
    assert herd.fired("sniff")[0] == 1
    assert (herd.shapes["smile"][0], without.shapes["blink.L"][0]) == (0.5, 0)
    assert herd.scales[0, anatomy.spine[-1]] == pytest.approx([1.02] * 3)
    for bone in (anatomy.head, anatomy.spine[-1]):
        assert np.abs(herd.poses[0, bone] - clips[2].poses[:, bone]).max(1).min() < 1e-5
    assert np.abs(anatomy.sole_points(anatomy.skeleton.to_model(herd.poses))[..., 2].min(-1)).max() < 1e-3


def test_the_plainest_idle_that_stands_is_chosen(clips):
    idle = clips[2]
    lying = replace(idle, contacts=(((0, 1),), ((0, 1),), (), ()))
    others = [replace(idle, name=name) for name in ("Eating", "Sit_Idle", "Warten", "Idle_Alert", "Fox_Stand_Idle")]
    assert own_idle([lying, *others[:2]]) is None
    assert own_idle(others[:3]).name == "Warten"
    assert own_idle(others[:4]).name == "Idle_Alert"
    assert own_idle([*others, idle]) is idle
    assert [clip.name for clip in own_idles([*others, idle])] == [idle.name, "Fox_Stand_Idle", "Idle_Alert"]


def test_curves_carry_on_through_a_fall(clips):
    points, bones, _ = skin_of("wolf")
    anatomy = replace(shaped_wolf(), ragdolls=(fit_ragdoll(shaped_wolf(), points, bones[:, 0], clips[:1]),))
    clips = [*clips, *missing_fall_clips(anatomy, [])]
    herd = Herd(compile_graph(default_graph(clips), anatomy, clips), 2)
    herd.knock_down((2, 0, 0), animals=0)
    herd.advance(0.2)
    assert herd.motion_states[0] == "ragdoll"
    assert herd.shapes["smile"].tolist() == [0.5, 0.5]
