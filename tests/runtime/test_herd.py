from dataclasses import replace

import numpy as np
import pytest

from footfall.runtime import TICK_RATE, FlatGround, FootfallError, Graph, Herd, compile_graph
from footfall.runtime.arrays import GRAVITY
from footfall.runtime.graph.definition import Parameter
from footfall.runtime.graph.nodes import Additive, ClipPlayer
from footfall.runtime.motion.ground import Hits


def trotting(program, count=1, seconds=1.0):
    herd = Herd(program, count)
    herd.move(program.speeds["trot"], turn=0.5)
    herd.advance(seconds)
    return herd


def assert_identical(a, b):
    np.testing.assert_array_equal(a.poses, b.poses)
    np.testing.assert_array_equal(a.roots, b.roots)


@pytest.mark.parametrize("rate", [10, 24, 144])
def test_the_callers_rate_does_not_change_the_poses(gaited, rate):
    herd = trotting(gaited, seconds=0)
    assert sum(herd.advance(1 / rate) for _ in range(rate)) == TICK_RATE
    assert_identical(herd, trotting(gaited))


def test_an_animal_moves_the_same_whatever_the_others_do(gaited):
    alone, herd = Herd(gaited), Herd(gaited, 30)
    others = np.arange(1, 30)
    for speed in (gaited.speeds["trot"], 0, gaited.speeds["walk"]):
        alone.move(speed)
        herd.move(speed, animals=0)
        herd.move(others % 3 * gaited.speeds["trot"], turn=np.sin(others), animals=others)
        alone.advance(1.2)
        herd.advance(1.2)
        np.testing.assert_allclose(herd.poses[0], alone.poses[0], atol=1e-3)
        np.testing.assert_allclose(herd.roots[0], alone.roots[0], atol=1e-9)


def test_a_herd_does_not_march_in_step(gaited):
    herd = Herd(gaited, 8)
    herd.move(gaited.speeds["walk"])
    herd.advance(1.8)
    phases = np.sort(herd.node_state("Gaits")["phases"][:, 0])
    assert np.diff(phases).min() > 0.05


def test_a_restored_snapshot_replays_exactly(gaited):
    herd, twin = trotting(gaited, 2, 0.51), Herd(gaited, 2)
    snapshot, poses = herd.snapshot(), herd.poses.copy()
    herd.advance(0.495)
    for _ in range(2):
        twin.restore(snapshot)
        np.testing.assert_allclose(twin.poses, poses, atol=1e-5)
        twin.advance(0.495)
        assert_identical(herd, twin)
    assert all(len(array) == 2 for arrays in snapshot.state.values() for array in arrays.values())


def test_a_recompiled_graph_carries_on_in_stride(gaited, wolf, wolf_clips):
    herd, twin = trotting(gaited), trotting(gaited)
    herd.load(compile_graph(gaited.graph, wolf, wolf_clips))
    herd.step()
    twin.step()
    assert_identical(herd, twin)


def test_a_node_whose_layout_changed_starts_afresh(gaited, wolf, wolf_clips):
    herd = trotting(gaited)
    nodes = [replace(node, gaits=node.gaits[:1]) if node.name == "Gaits" else node for node in gaited.graph.nodes]
    herd.load(compile_graph(replace(gaited.graph, nodes=tuple(nodes)), wolf, wolf_clips))
    herd.step()
    assert herd.node_state("Gaits")["gait"] == 0
    assert herd.speeds[0] == gaited.speeds["trot"]
    assert np.isfinite(herd.poses).all()


def test_parameters_drive_nodes_for_each_animal(wolf, wolf_clips):
    nodes = ClipPlayer("Walk", "walk", "rate"), ClipPlayer("Idle", "idle"), Additive("Out", "Walk", "Idle", "calm")
    parameters = Parameter("rate", default=1.0), Parameter("calm")
    herd = Herd(compile_graph(Graph(nodes, "Out", parameters), wolf, wolf_clips), 2)
    start = herd.node_state("Walk")["phase"].copy()
    herd.set("rate", -0.5, animals=1)
    herd.set("calm", [0.25, 0])
    herd.advance(0.1)

    expected = (start + np.array([0.1, -0.05]) / wolf_clips[0].duration) % 1
    np.testing.assert_allclose(herd.node_state("Walk")["phase"], expected, atol=1e-6)
    np.testing.assert_allclose(herd.weight("Idle"), [0.25, 0])


def test_a_clip_that_does_not_loop_holds_its_last_pose(wolf, wolf_clips):
    once = replace(wolf_clips[2], loop=False, poses=wolf_clips[2].poses[:5])
    herd = Herd(compile_graph(Graph((ClipPlayer("Once", once.name),), "Once"), wolf, [once]))
    herd.advance(0.5)
    np.testing.assert_allclose(herd.poses[0, :, 4:], once.poses[-1, :, 4:], atol=1e-5)


def test_speed_changes_within_the_limits_and_ends_exactly(gaited):
    herd, steering, speeds = Herd(gaited), gaited.graph.steering, []
    for wanted in (1.0, 0.0):
        herd.move(wanted)
        for _ in range(40):
            herd.step()
            speeds.append(herd.speeds[0])
        assert speeds[-1] == wanted
    change = np.diff(speeds) * TICK_RATE / GRAVITY
    assert (change.min(), change.max()) == pytest.approx((-steering.braking, steering.acceleration))
    assert herd.roots[0, 4:] == pytest.approx([0, -sum(speeds) / TICK_RATE, 0])


def test_turns_go_left_need_speed_and_widen_when_fast(gaited, wolf):
    herd, steering = Herd(gaited, 3), gaited.graph.steering
    herd.move([0.1, 1, 5], turn=1)
    herd.advance(2.8)
    before = herd.headings.copy()
    herd.step()
    rates = (herd.headings - before) * TICK_RATE
    radius = steering.turn_radius * wolf.body_length
    expected = [0.1 / radius, 1 / radius, steering.cornering * GRAVITY / 5]
    assert rates == pytest.approx(expected, rel=0.01)
    assert herd.roots[1, 4] > 0


def test_a_heading_is_reached_the_short_way_round(gaited):
    herd = Herd(gaited)
    herd.move(2.0, heading=2 * np.pi - 0.5)
    herd.advance(3)
    assert herd.headings[0] == pytest.approx(-0.5, abs=0.01)


def test_ten_kilometres_away_it_moves_as_at_the_origin(gaited):
    near, far = trotting(gaited, seconds=0.5), trotting(gaited, seconds=0.5)
    far.place(far.roots[0, 4:6] + 1e4, far.headings)
    near.advance(0.5)
    far.advance(0.5)
    np.testing.assert_allclose(far.poses, near.poses, atol=1e-4)
    np.testing.assert_allclose(far.roots[0, 4:6] - 1e4, near.roots[0, 4:6], atol=1e-8)


def test_the_root_follows_the_ground_and_keeps_its_height_over_a_hole(gaited):
    class Ledge:
        def probe(self, points):
            hits = FlatGround(0.2).probe(points)
            return Hits(np.where(points[..., 1] > -0.1, hits.heights, np.nan), hits.normals)

    herd = Herd(gaited, ground=Ledge())
    herd.move(1.0)
    herd.advance(0.6)
    assert herd.roots[0, 5] < -0.2
    assert herd.roots[0, 6] == 0.2


@pytest.mark.parametrize(
    "misuse",
    [
        lambda herd: herd.move(-1),
        lambda herd: herd.move(np.nan),
        lambda herd: herd.move("fast"),
        lambda herd: herd.move([1, 2, 3]),
        lambda herd: herd.move(1, turn=np.inf),
        lambda herd: herd.move(1, animals=2),
        lambda herd: herd.place((1, 2, 3)),
        lambda herd: herd.set("mood", 1),
        lambda herd: herd.switch("Gaits", False),
        lambda herd: herd.weight("Wings"),
        lambda herd: herd.advance(-1),
        lambda herd: herd.advance(np.inf),
        lambda herd: herd.restore(Herd(herd.program, 3).snapshot()),
        lambda herd: Herd(herd.program, 0),
    ],
)
def test_misuse_is_refused_and_changes_nothing(gaited, misuse):
    herd, twin = Herd(gaited, 2), Herd(gaited, 2)
    with pytest.raises(FootfallError):
        misuse(herd)
    herd.step()
    twin.step()
    assert_identical(herd, twin)
