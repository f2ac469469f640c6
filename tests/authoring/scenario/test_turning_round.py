"""Backing up and turning on the spot, from a scenario and from the preview's keys."""

from dataclasses import replace

import pytest
from animals import animal

from footfall.addon.authoring.graph.assembly import assemble
from footfall.addon.authoring.graph.default_clips import default_clips
from footfall.addon.authoring.scenario.commands.moving import Move
from footfall.addon.authoring.scenario.scenarios import load_scenario
from footfall.addon.authoring.scenario.takes import play_scenario
from footfall.addon.authoring.timing.travel import headings
from footfall.addon.preview.control.driver import Driver
from footfall.runtime import FootfallError, Herd, compile_graph


@pytest.fixture(scope="module")
def played():
    return assemble(animal("wolf"), default_clips(animal("wolf"), gaits=["walk"]))


def end_of(played, **move):
    scenario = replace(load_scenario("gears"), commands=(Move(**move),))
    return play_scenario(animal("wolf"), played.clips, scenario, graph=played.graph).clip.poses[-1, 0]


def test_a_scenario_backs_up_and_turns_on_the_spot(played):
    assert end_of(played, speed=-0.4, lengths=0.5, steady=True)[5] > 0.5 * animal("wolf").body_length
    for move in ({"turn": 1, "degrees": 90}, {"heading": 90}):
        root = end_of(played, speed=0, **move)
        assert not root[4:].any()
        assert headings(root) == pytest.approx(1.57, abs=0.1)
    with pytest.raises(FootfallError, match="no distance"):
        Move(speed=0, strides=1)


def test_slower_backs_up_only_if_it_is_pressed_at_a_stand(played):
    driver = Driver([Herd(compile_graph(played.graph, animal("wolf"), played.clips))])
    driver.choose_gait(0)
    driver.press("slower")
    driver.play(90)
    assert driver.speed == 0
    driver.release("slower")
    driver.press("slower")
    driver.play(20)
    assert driver.speed < 0
    driver.release("slower")
    driver.play(20)
    assert driver.speed == 0
