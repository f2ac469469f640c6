from dataclasses import replace

import numpy as np
import pytest
from watching import lefts, record, slide, soles, yaws

from footfall.addon.authoring.gaits import GaitRecipe, generate_gait
from footfall.addon.authoring.graph.default_graph import FOOT_LOCK, GAITS, default_graph
from footfall.addon.authoring.graph.gait_set import completed
from footfall.runtime import FootfallError, Graph, Herd, Pilot, Skeleton, compile_graph
from footfall.runtime.arrays import GRAVITY
from footfall.runtime.graph.nodes import RestPose, SpineBend
from footfall.runtime.graph.sync import lead_of


@pytest.fixture(scope="module")
def agile(wolf, wolf_clips):
    """With both leads and both turns on the spot."""
    clips = completed(wolf, wolf_clips, "gaited")
    return compile_graph(default_graph(clips), wolf, clips)


def test_the_head_turns_first_then_the_chest_and_the_hips_catch_up(gaited, wolf):
    herd, straight = Herd(gaited), Herd(gaited)
    for one in (herd, straight):
        one.move(gaited.speeds["walk"])
        one.advance(0.5)
    herd.move(gaited.speeds["walk"], heading=1.0)
    bones = [wolf.head, wolf.spine[-1], wolf.spine[0]]
    turned = np.subtract(*(record(one, lambda it: yaws(it, bones), 2.5, every=3)[:, 0] for one in (herd, straight)))
    head, chest, hips = (turned > 15).argmax(0)
    assert 0 < head < chest < hips
    assert turned.min() > -1
    assert turned[-1] == pytest.approx([np.degrees(1.0)] * 3, abs=5)


def test_turn_rate_bend_and_lean_grow_with_speed(gaited, wolf):
    herd = Herd(gaited, 3)
    herd.move([0.2, 1.0, 2.0], turn=1)
    herd.advance(1.8)
    motion = herd.state["motion"]
    assert (np.diff([motion["turn_rate"], motion["bend"]]) > 0).all()
    tilt = record(herd, lambda it: -np.arcsin(lefts(it, [wolf.spine[len(wolf.spine) // 2]])[:, 0, 2]), 0.6, every=2)
    assert tilt.mean(0) == pytest.approx(np.arctan(herd.speeds**2 / (GRAVITY * 2 * wolf.body_length)), abs=0.04)


def chest_first(anatomy):
    """The same animal with its spine hanging from the chest."""
    skeleton, spine = anatomy.skeleton, list(anatomy.spine)
    parents = skeleton.parents.copy()
    parents[spine] = [*spine[1:], 0]
    order = [0, *reversed(spine), *(bone for bone in range(1, len(skeleton)) if bone not in spine)]
    moved = np.argsort(order)

    def each(bones):
        return tuple(moved[list(bones)].tolist())

    names = tuple(skeleton.names[bone] for bone in order)
    return replace(
        anatomy,
        skeleton=Skeleton.from_model(
            names, np.where(parents < 0, -1, moved[parents])[order], skeleton.model_rest[order]
        ),
        legs=tuple(
            replace(leg, segments=each(leg.segments), foot=moved[leg.foot], target=moved[leg.target])
            for leg in anatomy.legs
        ),
        spine=each(spine),
        neck=each(anatomy.neck),
        head=moved[anatomy.head],
        tail=each(anatomy.tail),
        soles=replace(anatomy.soles, bones=moved[anatomy.soles.bones]),
    )


def test_the_bend_is_the_same_whichever_way_the_spine_hangs(wolf):
    def bent(anatomy, bend):
        graph = Graph((RestPose("Rest"), SpineBend("Bend", "Rest", bend, 0.0, 0.0)), "Bend")
        return yaws(Herd(compile_graph(graph, anatomy, [])), list(anatomy.spine))[0]

    for anatomy in (wolf, chest_first(wolf)):
        added = bent(anatomy, float(np.radians(40))) - bent(anatomy, 0.0)
        assert added == pytest.approx(np.linspace(-20, 20, len(wolf.spine)), abs=0.01)


def test_a_planted_foot_keeps_its_yaw(gaited, wolf):
    def twist(locked):
        herd = Herd(gaited, 2)
        herd.switch(FOOT_LOCK, locked)
        herd.move(gaited.speeds["walk"], turn=1)
        herd.advance(0.6)
        yaw, down = record(herd, lambda it: (yaws(it, wolf.feet), it.contacts), 0.7).swapaxes(0, 1)
        return np.abs(np.diff(yaw, axis=0))[down[1:] * down[:-1] > 0.99].mean()

    assert twist(True) < 0.02 * twist(False)


def test_a_standing_animal_creeps_round_and_stops_again(gaited, wolf):
    herd = Herd(gaited)
    herd.move(0, heading=-1.0)
    herd.advance(3.5)
    assert herd.headings[0] == pytest.approx(-1.0, abs=0.06)
    assert herd.speeds[0] == 0
    assert 0.5 < np.linalg.norm(herd.roots[0, 4:]) / wolf.body_length < 3


def test_with_a_clip_for_it_an_animal_turns_on_the_spot(agile):
    herd = Herd(agile, 2)
    herd.move(0, turn=[1, -1])
    track = record(herd, soles, 2.5, every=2)
    assert not herd.roots[:, 4:].any()
    assert herd.headings[0] == -herd.headings[1] > 1
    assert (track[..., 2].min(-1).max(0) > 3).all()
    assert slide(track).max() < 5
    herd.stop()
    herd.advance(1.8)
    assert np.abs(soles(herd)[..., 2].min(-1)).max() < 1


def test_a_turn_on_the_spot_is_led_by_the_head(agile, wolf):
    herd = Herd(agile)
    herd.move(0, heading=2.0)
    head, hips = (record(herd, lambda it: yaws(it, [wolf.head, wolf.spine[0]]), 2.2, every=2)[:, 0] > 15).argmax(0)
    assert 0 < head < hips - 2
    assert herd.headings[0] == pytest.approx(2.0, abs=0.06)
    assert not herd.roots[:, 4:].any()


def test_a_negative_speed_backs_up(agile, gaited):
    herd = Herd(agile, 2)
    herd.move([-0.4, -50], turn=[0, 1])
    track = record(herd, soles, 2, every=2)
    assert herd.speeds == pytest.approx([-0.4, -agile.graph.steering.back_speed])
    assert herd.roots[0, 5] > 0.7
    assert herd.headings[1] > 0.5
    assert slide(track)[0] < 3
    with pytest.raises(FootfallError, match="cannot back up"):
        Herd(gaited).move(-0.4)
    with pytest.raises(FootfallError, match="course"):
        herd.move(-0.4, course=0)


def test_sent_the_other_way_it_slows_and_wheels(agile, wolf):
    herd, speed = Herd(agile), agile.speeds["gallop"]
    herd.state["motion"]["speed"][:] = speed
    herd.move(speed, heading=3.1)
    speeds, aside = record(herd, lambda it: (it.speeds[0], it.roots[0, 4]), 4, every=6).T
    assert 0 < speeds.min() < 0.5 * speed
    assert speeds[-1] == speed
    assert herd.headings[0] == pytest.approx(3.1, abs=0.1)
    assert aside.max() < 2 * speed**2 / (agile.graph.steering.cornering * wolf.gravity)


def test_a_pilot_turns_on_the_spot_for_a_target_behind(agile, wolf):
    pilot, widest = Pilot(herd := Herd(agile)), 0.0
    pilot.go_to((0.1, 2 * wolf.body_length), agile.speeds["walk"])
    while not pilot.arrived[0] and herd.time < 5:
        pilot.drive()
        herd.step()
        widest = max(widest, abs(herd.roots[0, 4]))
    assert pilot.arrived[0]
    assert widest < wolf.body_length


def test_a_gallop_takes_the_inside_lead_and_keeps_it(agile):
    herd = Herd(agile, 2)
    herd.state["motion"]["speed"][:] = agile.speeds["gallop"]
    gallop = next(node for node in agile.graph.nodes if node.name == GAITS).gaits[-1]
    leads = {clip.name: lead_of(clip) for clip in agile.bank.clips}
    for turn in ([0.5, -0.5], 0):
        herd.move(agile.speeds["gallop"], turn)
        herd.advance(0.7)
        shown = herd.node_state(GAITS)["progress"].argmax(1)
        assert [leads[gallop.clip if cycle == 2 else gallop.other_lead] for cycle in shown] == [1, -1]


def test_the_leading_foreleg_is_the_one_that_lands_last(wolf, wolf_clips):
    clips = [*wolf_clips[:2], *(generate_gait(wolf, GaitRecipe(f"canter_{side}")) for side in ("left", "right"))]
    assert list(map(lead_of, clips)) == [0, 0, 1, -1]
