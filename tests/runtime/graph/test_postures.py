"""Postures: a way in, a loop and a way out, generated or joined from the animator's clips."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from animals import animal

from footfall.addon.authoring.behaviours import generate_behaviour
from footfall.addon.authoring.graph.assembly import assemble
from footfall.addon.authoring.graph.default_clips import default_clips
from footfall.addon.authoring.graph.own_actions import PLAYS, match_of
from footfall.addon.authoring.posing.hull import hull_of
from footfall.runtime import Herd, MeshGround, compile_graph, rigid
from footfall.runtime.graph.nodes import OneShot

WOLF = animal("wolf")


@cache
def made(*behaviours):
    return {clip.name: clip for name in behaviours for clip in generate_behaviour(WOLF, name, "wolf")}


@cache
def gaits():
    return default_clips(WOLF, gaits=["walk"])


def own(generated, name, **fields):
    """A generated clip as if the animator had made it."""
    clip = made("sit", "lie", "attack", "death")[generated]
    return replace(clip, name=name, origin="original", variant=None, **{"recipe": {}} | fields)


def herd_of(clips, ground=None):
    graph, played = assemble(WOLF, [*gaits(), *clips], style=None)
    return Herd(compile_graph(graph, WOLF, played), ground=ground)


def rows_of(herd):
    rows = (row for node in herd.program.graph.nodes if isinstance(node, OneShot) for row in node.variants)
    return [(row.action, row.clip, row.loop, row.leave) for row in rows if not row.after]


def heights(herd, seconds):
    """`[tick, 2]` of the shoulders and the hips, as shares of their height at rest."""
    rows = []
    for _ in range(round(60 * seconds)):
        herd.step()
        rows.append(WOLF.skeleton.to_model(herd.poses[0])[WOLF.tops[::2], 6])
    return np.array(rows) / WOLF.skeleton.model_rest[WOLF.tops[::2], 6]


@pytest.mark.parametrize("order", [lambda herd: herd.act("stand"), lambda herd: herd.move(0.8)])
def test_a_posture_is_held_until_it_is_told_to_stand_or_to_move(order):
    herd = herd_of(made("sit").values())
    herd.move(0.8)
    herd.advance(1)
    herd.act("sit")
    assert heights(herd, 8)[-240:, 1].max() < 0.6
    assert (herd.is_holding()[0], herd.speeds[0]) == (True, 0)
    herd.act("sit")
    assert heights(herd, 1)[:, 1].max() < 0.6
    order(herd)
    rising = heights(herd, 3)
    assert rising[-1].min() > 0.9
    assert np.abs(np.diff(rising, axis=0)).max() < 0.05
    assert not herd.is_acting()[0]


def test_one_posture_leads_to_another_without_standing_up():
    herd = herd_of(made("sit", "lie", "sleep").values())
    herd.act("sit")
    herd.advance(3)
    for action in ("sleep", "lie", "sit"):
        herd.act(action)
        track = heights(herd, 4)
        assert track[:, 1].max() < 0.65
        assert np.abs(np.diff(track, axis=0)).max() < 0.05
        assert (herd.is_acting(action) & herd.is_holding())[0]


@pytest.mark.parametrize("death", ["death", "death_left"])
def test_a_resting_animal_dies_where_it_lies(death):
    herd = herd_of(made("lie", "death").values())
    herd.act("lie")
    lying = heights(herd, 5)[-1]
    herd.act(death)
    assert heights(herd, 2).max() < lying.max() + 0.2
    assert (herd.is_acting(death)[0], herd.is_holding()[0]) == (True, True)


def test_the_way_from_a_posture_into_a_death_keeps_out_of_the_ground():
    (clip,) = (c for c in herd_of(made("sit", "death").values()).program.bank.clips if c.name == "sit_to_death")
    hull = hull_of(WOLF)
    lowest = hull.patch(np.ones(len(hull.parts), bool)).lowest(WOLF.skeleton.to_model(clip.poses))
    assert lowest.min() > -0.02 * WOLF.body_length


def test_an_attack_stands_up_first_and_hits_once():
    herd = herd_of(made("lie", "attack").values())
    herd.act("lie")
    herd.advance(4)
    herd.act("attack")
    herd.advance(7)
    assert herd.fired("hit")[0] == 1
    assert not herd.is_acting()[0]


def test_a_flinch_plays_while_running():
    herd = herd_of(made("flinch").values())
    herd.move(1.0)
    herd.advance(2)
    herd.act("flinch_left")
    herd.advance(0.2)
    assert (herd.is_acting("flinch_left")[0], herd.speeds[0]) == (True, 1.0)


@pytest.mark.parametrize("action", ["sleep", "eat", "death"])
def test_the_body_rests_on_a_slope(action):
    corners = np.array([(x, y, 0.2 * x - 0.33 * y) for y in (-9, 9) for x in (-9, 9)], float)
    herd = herd_of(made(action).values(), MeshGround(corners, np.array([(0, 1, 3), (0, 3, 2)])))
    herd.act(action)
    herd.advance(4)
    hull = hull_of(WOLF)
    parts = WOLF.spine if action != "eat" else [WOLF.head]
    skin, gaps = hull.patch(hull.on(*parts)), []
    for _ in range(12):
        herd.advance(0.25)
        points = rigid.apply(herd.roots[0], skin.points(WOLF.skeleton.to_model(herd.poses))[0])
        gaps.append((points[:, 2] - 0.2 * points[:, 0] + 0.33 * points[:, 1]).min() / WOLF.body_length)
    gap = min(gaps)
    assert -0.03 < gap < 0.06


def test_the_animators_clips_are_joined_by_their_poses_and_replace_the_generated_ones():
    clips = [own("sit_in", "a", kind="hold"), own("sit_loop", "Sitting"), own("sit_out", "b")]
    herd = herd_of([*clips, *made("sit", "lie").values()])
    assert [row for row in rows_of(herd) if row[0] == "sit"] == [("sit", "a", "Sitting", "b")]
    herd.act("lie")
    herd.advance(4)
    herd.act("sit")
    assert heights(herd, 3)[:, 1].max() < 0.65


def test_a_loop_alone_gets_a_way_in_and_out():
    herd = herd_of([own("lie_loop", "Lying")])
    assert ("lie", "lie_in", "Lying", "lie_out") in rows_of(herd)
    herd.act("lying")
    track = heights(herd, 3)
    assert track[-1].max() < 0.6
    assert np.abs(np.diff(track, axis=0)).max() < 0.03


def test_a_loop_that_is_nearly_the_stance_needs_no_way_in():
    poses = np.stack([WOLF.at_ease.skeleton.rest] * 31)
    herd = herd_of([own("sit_loop", "Graze", poses=poses)])
    assert ("eat", "Graze", "Graze", None) in rows_of(herd)


def test_a_hold_and_the_clip_that_rises_from_it_are_one_action():
    assert rows_of(herd_of([own("sit_in", "Beg", kind="hold"), own("sit_out", "b")])) == [("beg", "Beg", None, "b")]


@pytest.mark.parametrize(
    ("name", "behaviour"),
    [("Eating", "eat"), ("Armature|Death_L", "death"), ("Bite.001", "attack"), ("Idle_HitReact1", "flinch")]
    + [(name, None) for name in ("Heat", "Visit", "lay_to_idle", "Sit_End")],
)
def test_a_name_says_which_behaviour_a_clip_is(name, behaviour):
    clip = own("death_left", name, kind="one_shot")
    assert match_of(clip) == behaviour
    assert match_of(replace(clip, recipe={PLAYS: "call"})) == "call"
    assert match_of(replace(clip, recipe={PLAYS: ""})) is None
