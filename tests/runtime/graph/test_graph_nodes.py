"""The generic nodes, each in a small graph of its own."""

from dataclasses import replace

import numpy as np
import pytest

from footfall.runtime import Clip, FootfallError, Graph, GraphError, Herd, compile_graph, compile_part, quat, rigid
from footfall.runtime.arrays import LEFT, UP
from footfall.runtime.graph import nodes as n
from footfall.runtime.graph.definition import Parameter
from footfall.runtime.graph.masks import Part
from footfall.runtime.graph.nodes.blend_space import Sample
from footfall.runtime.graph.nodes.machine import State, Transition
from footfall.runtime.graph.nodes.pose_grid import GridRow

PARAMETERS = (Parameter("x"), Parameter("y"), Parameter("go", "bool"), Parameter("point", "vector"))


@pytest.fixture(scope="module")
def clips(wolf):
    def turning(name, axis, degrees, **meaning):
        """One second in which the head and the tail turn about their own `axis`."""
        poses = np.tile(wolf.with_targets(wolf.skeleton.rest), (31, 1, 1))
        turns = quat.about(axis, np.radians(np.linspace(*degrees, 31)))[:, None]
        bones = [wolf.head, wolf.tail[0]]
        poses[:, bones, :4] = quat.multiply(poses[:, bones, :4], turns)
        return Clip(name, poses, 30, **meaning)

    return [
        turning("still", UP, (0, 0), loop=True, events=((0.0, "seam"), (0.5, "beat"))),
        turning("yawed", UP, (40, 40), loop=True, events=((0.56, "beat"),)),
        turning("sweep", UP, (0, 60), events=((0.0, "begin"), (1.0, "end"))),
        turning("back", UP, (-60, 0)),
        turning("nod", LEFT, (30, 30), loop=True, reference="rest"),
    ]


@pytest.fixture
def play(wolf, clips):
    def herd(*nodes, count=1):
        graph = Graph((*players(clips), *nodes), nodes[-1].name, PARAMETERS)
        assert Graph.from_json(graph.to_json()) == graph
        return Herd(compile_graph(graph, wolf, clips), count)

    return herd


def players(clips):
    return tuple(n.ClipPlayer(clip.name, clip.name) for clip in clips)


def turn(herd, bone=None):
    """`[animal, 3]` degrees by which a bone, the head by default, is turned from its rest."""
    anatomy = herd.program.anatomy
    bone = anatomy.head if bone is None else bone
    return np.degrees(quat.to_vector(rigid.difference(anatomy.skeleton.rest[bone], herd.poses[:, bone])[:, :4]))


def yaws(herd, ticks):
    return np.array([(herd.step(), turn(herd)[:, 2])[1] for _ in range(ticks)])


@pytest.mark.parametrize("weight", [0.25, 0.5, 1.0])
def test_a_local_additive_turns_on_the_right_and_along_the_arc(play, weight):
    expected = quat.multiply(quat.about(UP, np.radians(40)), quat.about(LEFT, np.radians(30 * weight)))
    herd = play(n.Additive("out", "yawed", "nod", weight))
    np.testing.assert_allclose(turn(herd)[0], np.degrees(quat.to_vector(expected)), atol=0.01)


def test_a_model_space_additive_keeps_the_axis_that_it_was_posed_about(play, wolf):
    def added(base, space):
        herds = play(n.Additive("out", base, "nod", 0.0)), play(n.Additive("out", base, "nod", space=space))
        before, after = (wolf.skeleton.to_model(herd.poses)[0, wolf.head, :4] for herd in herds)
        return quat.to_vector(quat.multiply(after, quat.inverse(before)))

    np.testing.assert_allclose(added("yawed", "model"), added("still", "local"), atol=1e-4)
    assert np.abs(added("yawed", "local") - added("still", "local")).max() > 0.1


def test_masks_pick_bones_by_part_or_name(play, wolf):
    tail = Part("bone", wolf.skeleton.names[wolf.tail[0]], 0.5)
    for mask, expected in [((Part("neck"),), (40, 0)), ((Part("all"), Part("head", weight=0), tail), (0, 20))]:
        for node in (n.CrossFade("out", "still", "yawed", 1.0, mask), n.Layer("out", "still", "yawed", mask=mask)):
            herd = play(node)
            np.testing.assert_allclose([turn(herd)[0, 2], turn(herd, wolf.tail[0])[0, 2]], expected, atol=0.01)


def test_a_layer_has_its_own_clock_and_starts_again_with_its_weight(play):
    herd = play(n.Layer("out", "still", "sweep", "x", rate=2.0), count=2)
    for _ in range(2):
        herd.set("x", 0.0)
        herd.advance(0.3)
        herd.set("x", 1.0, animals=0)
        herd.advance(0.25)
        np.testing.assert_allclose(turn(herd)[:, 2], [30, 0], atol=0.01)


def test_the_pose_grid_picks_a_frame_and_blends_rows(play):
    herd = play(n.PoseGrid("out", (GridRow("back", -1), GridRow("sweep", 1)), "x", "y"), count=5)
    herd.set("x", [-1, 0, 9, 0, 1])
    herd.set("y", [-1, 1, 9, 0, 0])
    herd.step()
    np.testing.assert_allclose(turn(herd)[:, 2], [-60, 30, 60, 0, 30], atol=0.01)
    assert not herd.fired("begin").any()


def machine(blend="cross_fade", **more):
    return n.StateMachine(
        "out",
        (State("rest", "yawed"), State("act", "sweep", **more)),
        (Transition("rest", "act", "go", blend=blend), Transition("", "rest", at_end=True, blend=blend)),
    )


@pytest.mark.parametrize("blend", ["cross_fade", "inertialize"])
def test_transitions_are_smooth_restart_their_state_and_return_at_its_end(play, blend):
    herd = play(machine(blend), count=2)
    for _ in range(2):
        herd.set("go", True, animals=0)
        track = yaws(herd, 6)
        assert bool(herd.weight("yawed")[0]) == (blend == "cross_fade")
        herd.set("go", False)
        track = np.concatenate([[[40, 40]], track, yaws(herd, 74)])
        assert np.abs(np.diff(track, 2, axis=0)).max() < 2
        np.testing.assert_allclose(track[[30, -1]], [[30, 40], [40, 40]], atol=0.01)


@pytest.mark.parametrize("blend", ["cross_fade", "inertialize"])
def test_interrupted_transitions_do_not_jump_and_replay_exactly(play, blend):
    ways = (Transition("a", "b", "go", blend=blend), Transition("b", "a", "go", negate=True, blend=blend))
    herd = play(n.StateMachine("out", (State("a", "still"), State("b", "yawed")), ways))

    def flicker():
        return np.concatenate([(herd.set("go", go), yaws(herd, 5))[1] for go in (True, False, True)])

    flicker()
    moment, shown = herd.snapshot(), herd.poses
    track = flicker()
    assert 1 < np.abs(np.diff(track, axis=0)).max() < 6
    herd.restore(moment)
    np.testing.assert_allclose(herd.poses, shown, atol=1e-6)
    np.testing.assert_array_equal(flicker(), track)


def test_a_standing_state_waits_for_the_animal_to_stop_and_holds_it(play):
    ways = (Transition("rest", "act", "asked"), Transition("act", "rest", at_end=True))
    herd = play(n.Asked("asked", "bow"), replace(machine(standing=True), transitions=ways))
    herd.move(1.0)
    herd.advance(0.5)
    herd.act("bow")
    track = np.array([(herd.step(), herd.speeds[0], herd.weight("sweep")[0])[1:] for _ in range(120)])
    assert track[:, 1].max() == 1
    assert not (track[:, 0] * track[:, 1]).any()
    assert herd.speeds[0] == 1


def test_a_state_or_an_additive_previews_alone_in_a_broken_graph(wolf, clips):
    broken = replace(machine(), states=(State("rest", "nowhere"), State("act", "sweep")))
    graph = Graph((*players(clips), broken), "out", PARAMETERS)
    assert list(compile_part(graph, wolf, clips, "out", "act").ops) == ["sweep"]
    np.testing.assert_allclose(turn(Herd(compile_part(graph, wolf, clips, "nod")))[0], [30, 0, 0], atol=0.01)
    with pytest.raises(GraphError, match="rest, act"):
        compile_part(graph, wolf, clips, "out", "sleep")


@pytest.mark.parametrize("rate", [1.0, 7.0, 150.0, -2.0])
def test_events_fire_once_for_each_crossing_at_any_rate(play, rate):
    herd = play(n.ClipPlayer("out", "still", rate))
    herd.advance(1 / 60)
    herd.advance(2)
    assert herd.fired("seam") == herd.fired("beat") == 2 * abs(rate)
    assert len([event for event in herd.events if event.name == "beat"]) == 2 * abs(rate)


def test_the_first_and_last_frames_of_a_clip_fire_once(play):
    herd = play(n.ClipPlayer("out", "sweep"))
    herd.advance(2)
    events = [(event.name, round(event.time, 1)) for event in herd.events]
    assert events == [("begin", 0), ("end", 1)]
    herd.advance(0)
    assert not herd.events


@pytest.mark.parametrize("space", [False, True])
def test_a_blend_fires_a_shared_event_once_however_its_weights_swing(play, space):
    samples = (Sample("still"), Sample("yawed", x=1.0))
    node = n.BlendSpace1D("out", samples, "x", sync="time") if space else n.CrossFade("out", "still", "yawed", "x")
    herd, random, beats = play(node, count=12), np.random.default_rng(0), 0
    herd.set("x", 0.5)
    herd.advance(1)
    for _ in range(60):
        herd.set("x", random.uniform(0.01, 0.99, 12))
        herd.advance(1 / 20)
        beats += herd.fired("beat")
    assert beats.tolist() == [3] * 12


def test_each_footfall_fires_once_a_stride_in_order(gaited, wolf_clips):
    herd = Herd(gaited, 4)
    herd.move(gaited.speeds["walk"])
    herd.advance(1.5)
    herd.advance(3 * wolf_clips[0].duration)
    for animal in range(4):
        feet = [event.name[-2:] for event in herd.events if event.animal == animal]
        assert 11 <= len(feet) <= 13
        assert " ".join(feet) in "HL FL HR FR " * 5


def test_the_filter_halves_a_jump_in_its_half_life_and_obeys_its_limits(play):
    def after(seconds, **settings):
        herd = play(n.Filter("f", "x", **settings), n.CrossFade("out", "still", "yawed", "f"))
        herd.step()
        herd.set("x", 1.0)
        herd.advance(seconds)
        return herd.weight("yawed")[0]

    assert after(0.2, half_life=0.2) == pytest.approx(0.5, abs=1e-3)
    assert after(0.2, half_life=0.0, max_rate=1.0) == pytest.approx(0.2)
    assert after(0.1, half_life=0.0, dead_zone=0.3) == pytest.approx(0.7)


def test_value_nodes_wire_parameters_to_weights_and_are_no_stages(play):
    herd = play(
        n.Component("ahead", "point", "forward", is_point=True),
        n.Compare("far", "ahead", "above", 1.0),
        n.Logic("both", "far", "and_not", "go"),
        n.Remap("share", "ahead", 0.0, 4.0),
        n.Fade("fade"),
        n.Math("product", "share", "multiply", "fade"),
        n.Choose("weight", "both", "product", 0.1),
        n.CrossFade("out", "still", "yawed", "weight"),
        count=3,
    )
    herd.place((1, 0), np.pi / 2)
    herd.set("point", [(3, 0, 0), (1.5, 0, 0), (3, 0, 0)])
    herd.set("go", True, animals=2)
    herd.step()
    np.testing.assert_allclose(herd.weight("yawed"), [0.5, 0.1, 0.1], atol=1e-6)
    assert not herd.program.stages


@pytest.mark.parametrize(("name", "value"), [("go", 0.5), ("x", True), ("x", "3"), ("point", (1, 2)), ("z", 1)])
def test_a_parameter_refuses_another_type(play, name, value):
    with pytest.raises(FootfallError, match=f"'{name}'"):
        play(machine()).set(name, value)


@pytest.mark.parametrize(
    ("node", "words"),
    [
        (replace(machine(), states=()), "no states"),
        (replace(machine(), transitions=(Transition("rest", "fly"),)), "'fly'"),
        (replace(machine(), transitions=(Transition("rest", "act", "x"),)), "needs a bool"),
        (replace(machine(), transitions=(Transition("rest", "act", duration=-1.0),)), "duration"),
        (n.Layer("out", "still", "nod", mask=(Part("bone", "wing"),)), "'wing'"),
        (n.Layer("out", "still", "nod", space="world"), "local, model"),
        (n.PoseGrid("out", (GridRow("nod"), GridRow("sweep", 1.0))), "additive"),
        (n.PoseGrid("out", (GridRow("back"), GridRow("sweep", np.nan))), "finite"),
        (n.LookAt("out", "still", "nod", "nod", "nod", "nod", "point"), "turns the head"),
        (n.OneShot("out", "still"), "no actions"),
    ],
)
def test_a_fault_names_its_node(wolf, clips, node, words):
    with pytest.raises(GraphError, match=words) as caught:
        compile_graph(Graph((*players(clips), node), "out", PARAMETERS), wolf, clips)
    assert caught.value.node == "out"


def test_nesting_and_size_have_limits(play):
    nested = [n.StateMachine(f"m{at}", (State("a", f"m{at - 1}" if at else "yawed"),)) for at in range(9)]
    assert turn(play(*nested[:8]))[0, 2] == pytest.approx(40, abs=0.01)
    with pytest.raises(GraphError, match=r"'m8'.*nested"):
        play(*nested)
    many = [n.ClipPlayer(f"p{at}", "still") for at in range(500)]
    with pytest.raises(GraphError, match="limit is 500"):
        play(*many, n.StateMachine("out", tuple(State(node.name, node.name) for node in many)))


@pytest.mark.parametrize("share", [0.0, 0.5, 1.0])
def test_a_cross_fade_still_blends_an_input_that_is_switched_off(play, share):
    herd = play(n.Layer("layer", "yawed", "nod"), n.CrossFade("out", "layer", "still", share))
    herd.switch("layer", False)
    np.testing.assert_allclose(herd.poses, play(n.CrossFade("out", "yawed", "still", share)).poses, atol=1e-6)
