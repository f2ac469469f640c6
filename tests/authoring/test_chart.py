"""The footfall chart's geometry, and the TOML writer."""

import tomllib

import numpy as np
import pytest

from footfall.addon.authoring.chart import ChartLayout, Grip, blend_verdict, dragged, pieces
from footfall.addon.authoring.timing.retiming import moved_contacts
from footfall.addon.authoring.toml_text import to_toml


def stride(phases, duty):
    return tuple(((phase, phase + duty),) for phase in phases)


WALK = stride((0.2, 0.7, 0.0, 0.5), 0.65)
STEPS = (((0.1, 0.3), (0.5, 0.7)), (), (), ())


def test_a_contact_that_wraps_is_drawn_in_two_pieces():
    assert pieces((0.75, 1.25), loop=True) == [(0.75, 1), (0, 0.25)]
    assert pieces((0.5, 1.0), loop=True) == pieces((0.5, 1.25), loop=False) == [(0.5, 1)]


@pytest.mark.parametrize("scale", [1, 2])
@pytest.mark.parametrize(
    ("foot", "phase", "part"),
    [(0, 0.5, "bar"), (0, 0.2, "land"), (0, 0.855, "lift"), (0, 0.05, "lane"), (1, 0.1, "bar"), (1, 0.35, "lift")],
)
def test_the_mouse_finds_bars_and_their_ends(scale, foot, phase, part):
    layout = ChartLayout(40, 10, 600 * scale, scale, overlays=2, lines=3)
    bar = layout.bar(foot)
    assert layout.grip_at(layout.x_at(phase), (bar.top + bar.bottom) / 2, WALK, True) == Grip(foot, 0, part)
    assert layout.grip_at(layout.x_at(phase), layout.plot.top + 1, WALK, True) is None
    assert layout.grip_at(layout.card.left, bar.top, WALK, True) is None
    assert layout.bar(foot + 1).top < layout.bar(foot, overlay=1).bottom < layout.bar(foot, overlay=0).top < bar.bottom


def test_a_short_bar_can_still_be_held_by_its_middle():
    layout = ChartLayout(0, 0, 600)
    assert layout.grip_at(layout.x_at(0.51), layout.bar(0).top, (((0.5, 0.52),), (), (), ()), False).part == "bar"


@pytest.mark.parametrize(
    ("part", "shift", "span"),
    [("bar", -0.3, (0.9, 1.55)), ("land", 0.1, (0.3, 0.85)), ("lift", 0.9, (0.2, 1.1)), ("land", 0.9, (0.75, 0.85))],
)
def test_dragging_a_strides_bar_wraps_and_keeps_its_duty_in_range(part, shift, span):
    after = dragged(WALK, True, Grip(0, 0, part), 0.5, 0.5 + shift, (0.1, 0.9))
    assert after[0][0] == pytest.approx(span)
    assert after[1:] == WALK[1:]


@pytest.mark.parametrize(
    ("loop", "grip", "start", "now", "spans"),
    [
        (False, Grip(0, 0, "bar"), 0.2, 0.9, [(0.3, 0.5), (0.5, 0.7)]),
        (False, Grip(0, 0, "bar"), 0.2, -0.9, [(0.0, 0.2), (0.5, 0.7)]),
        (True, Grip(0, 1, "lift"), 0.7, 1.5, [(0.1, 0.3), (0.5, 1.1)]),
        (False, Grip(0, 1, "lift"), 0.7, 0.2, [(0.1, 0.3)]),
        (False, Grip(0, 0, "lane"), 0.9, 0.4, [(0.1, 0.3), (0.5, 0.7), (0.7, 0.9)]),
        (False, Grip(0, 0, "lane"), 0.9, 0.9, STEPS[0]),
    ],
)
def test_several_contacts_stop_at_each_other_and_come_and_go(loop, grip, start, now, spans):
    np.testing.assert_allclose(dragged(STEPS, loop, grip, start, now)[0], spans)


def test_the_verdict_tells_speeds_from_shifts_from_gaits():
    assert blend_verdict(WALK, stride((0.2, 0.7, 0.0, 0.5), 0.6)).level == "good"
    assert "25% of a stride earlier" in blend_verdict(WALK, moved_contacts(WALK, 0.25)).text
    assert blend_verdict(WALK, stride((0.5, 0.0, 0.0, 0.5), 0.45)).level == "poor"
    assert "no footfalls" in blend_verdict(WALK, ((),) * 4).text


def test_toml_reads_back_as_it_was_written():
    table = {
        "name": 'A "hyène"\\\n\x7f🐾',
        "table": {"empty": {}, "a.b c": {"list": [[1, 2.5e-9], []], "on": True}},
        "rows": [{"x": -float("inf")}],
    }
    assert tomllib.loads(to_toml(table | {"nothing": None})) == table
