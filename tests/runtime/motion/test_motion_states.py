"""Motion states: jumps, falls, rides, pushes and ropes."""

from dataclasses import replace

import numpy as np
import pytest
from watching import record, soles

from footfall.addon.authoring.actions.looks import LOOKS, look_pose
from footfall.addon.authoring.graph.default_graph import default_graph
from footfall.addon.authoring.graph.motion_layers import MOTION_SLOT, missing_motion_clips
from footfall.runtime import FootfallError, Graph, GraphError, Herd, MeshGround, Prop, compile_graph, quat, rigid
from footfall.runtime.arrays import GRAVITY
from footfall.runtime.feet.toes import footprints, toe_shares
from footfall.runtime.graph.nodes.motion_slot import MotionClip


@pytest.fixture(scope="module")
def clips(wolf, wolf_clips):
    return [*wolf_clips, *missing_motion_clips(wolf, wolf_clips), *(look_pose(wolf, side) for side in LOOKS)]


@pytest.fixture(scope="module")
def program(wolf, clips):
    return compile_graph(default_graph(clips), wolf, clips)


def ledge(at, height):
    """Level up to `at` metres ahead, and `height` from there on."""
    rows = [(50, 0), (-at, 0), (-at, height), (-50, height)]
    vertices = [(x, y, z) for y, z in rows for x in (-50, 50)]
    return MeshGround(vertices, [(0, 1, 2), (1, 3, 2), (4, 5, 6), (5, 7, 6)])


def toes(herd, space=rigid.IDENTITY):
    anatomy = herd.program.anatomy
    soles = anatomy.sole_points(anatomy.skeleton.to_model(herd.poses))
    return footprints(rigid.apply(rigid.relative(space, herd.roots)[:, None, None], soles), toe_shares(anatomy))


def with_row(clips, role, clip):
    graph = default_graph(clips)
    nodes = (replace(n, clips=(MotionClip(role, clip),)) if n.name == MOTION_SLOT else n for n in graph.nodes)
    return replace(graph, nodes=tuple(nodes))


@pytest.mark.parametrize("rise", [0.0, 0.9, -1.5])
def test_a_standing_jump_lands_on_its_target_and_is_stretched_in_the_air_only(wolf, program, rise):
    size = wolf.hip_height
    herd = Herd(program, 3, ledge(1.3 * size, rise * size))
    targets = size * np.array([(0, -2.6), (0, -4.6), (1.5, -3.3)])
    landings = herd.jump(targets)
    np.testing.assert_allclose(landings, np.column_stack([targets, np.full(3, rise * size)]), atol=1e-6)
    before, flying = [], []
    while (herd.motion_states == "jump").any():
        herd.step()
        if not flying and not herd.fired("jump_lift").any():
            before.append(herd.roots[:, 4:].copy())
        elif not flying or not herd.contacts[1].any():
            flying.append(herd.roots[1, 6])
    herd.advance(0.3)
    assert np.linalg.norm(herd.roots[:, 4:] - landings, axis=1).max() < 0.02 * wolf.body_length
    assert np.ptp(before, axis=1).max() < 1e-6
    assert np.median(np.diff(flying, 2)) * 60**2 == pytest.approx(-GRAVITY, rel=0.25)
    assert np.abs(toes(herd)[..., 2] - rise * size).max() < 0.02 * size
    assert (herd.motion_states == "procedural").all()


def test_a_running_jump_keeps_its_speed_and_arrives_on_its_target(wolf, program):
    herd, speeds = Herd(program, 2), np.array([program.speeds["trot"], program.speeds["gallop"]])
    herd.state["motion"]["speed"][:] = speeds
    herd.move(speeds)
    herd.advance(0.3)
    targets = herd.roots[:, 4:6] - np.outer(herd.jump_ranges.mean(1), (0, 1))
    herd.jump(targets)
    passed = []
    while (herd.motion_states == "jump").any():
        was = herd.roots[:, 5].copy()
        herd.step()
        passed += [
            was[a] + 1e-3 >= targets[a, 1] >= herd.roots[a, 5] - 1e-3 for a in herd.fired("jump_arrive").nonzero()[0]
        ]
        assert (herd.speeds > 0.6 * speeds).all()
    assert passed == [True, True]


@pytest.mark.parametrize("gait", ["walk", "trot", "gallop"])
def test_no_foot_is_dragged_into_a_jump_from_any_phase(program, gait):
    herd = Herd(program, 12)
    herd.state["motion"]["speed"][:] = program.speeds[gait]
    herd.move(program.speeds[gait])
    herd.advance(0.6)
    herd.jump()
    track = record(herd, soles, 0.2)
    is_low = track[..., 2].min(-1) < 1
    steps = np.linalg.norm(np.diff(track[..., :2], axis=0), axis=-1).min(-1)
    assert (steps * (is_low[1:] & is_low[:-1])).sum(0).max() < 3


def test_a_jump_out_of_range_is_refused_or_clamped(wolf, program, gaited):
    herd = Herd(program, ground=ledge(3 * wolf.hip_height, 2 * wolf.hip_height))
    for target, words in (((0, -50), "jumps .* to"), ((1, 1), "to one side"), ((0, -4 * wolf.hip_height), "no ground")):
        with pytest.raises(FootfallError, match=words):
            herd.jump(target)
    assert herd.can_jump.all()
    assert 0 < -herd.jump((0, -50), clamp=True)[0, 1] < 3 * wolf.hip_height
    with pytest.raises(FootfallError, match="motion state 'jump'"):
        herd.jump()
    with pytest.raises(FootfallError, match="cannot jump"):
        Herd(gaited).jump()


def test_a_clip_with_no_flight_is_no_jump(wolf, clips):
    with pytest.raises(GraphError, match=f"{MOTION_SLOT}.*cannot be a jump"):
        compile_graph(with_row(clips, "jump", "walk"), wolf, clips)


def test_root_motion_moves_the_root_and_leaves_the_pose_in_place(wolf, clips):
    herd = Herd(compile_graph(with_row(clips, "hop", "jump_standing"), wolf, clips))
    herd.place((0, 0), np.pi / 2)
    herd.perform("hop")
    while herd.motion_states[0] == "animated":
        herd.step()
        assert np.abs(herd.poses[0, wolf.body, 4:6]).max() < wolf.body_length
    way = -next(clip for clip in clips if clip.name == "jump_standing").poses[-1, 0, 5]
    np.testing.assert_allclose(herd.roots[0, 4:], (way, 0, 0), atol=0.01)


def test_off_a_cliff_it_falls_at_gravity_keeps_its_speed_and_runs_on(wolf, program):
    herd, speed = Herd(program, ground=ledge(1.5, -2.0)), program.speeds["trot"]
    herd.move(speed)
    falling = []
    for _ in range(190):
        herd.step()
        falling += [herd.velocities[0].copy()] * (herd.motion_states[0] == "airborne")
    assert np.diff(falling[1:], axis=0)[:, 2] * 60 == pytest.approx(-GRAVITY)
    assert np.array(falling)[:, 1] == pytest.approx(-speed, rel=0.05)
    assert (herd.motion_states[0], herd.roots[0, 6], herd.speeds[0]) == ("procedural", pytest.approx(-2), speed)


def on_raft(program, **settings):
    herd = Herd(program)
    herd.add_prop(Prop("raft", 3, 6, floats=True, **settings), (0, -1, 0.2))
    herd.attach("raft")
    return herd


def test_feet_stay_put_on_a_rocking_raft_while_the_body_leans_against_it(wolf, program):
    herd, feet, leans, tilts = on_raft(program, waves=12, wave_period=2), [], [], []
    for _ in range(150):
        herd.step()
        (deck,) = herd.props.values()
        feet.append(toes(herd, deck)[0])
        leans.append(herd.poses[0, wolf.body, 4])
        tilts.append(quat.rotate(deck[:4], np.array([1.0, 0, 0]))[2])
    assert np.ptp(tilts) > 0.2
    assert np.ptp(feet, axis=0).max() < 0.005 * wolf.body_length
    assert np.corrcoef(leans, tilts)[0, 1] > 0.5


def test_a_raft_dips_under_each_footfall(program):
    herd, jolts = on_raft(program), []
    herd.move(program.speeds["walk"])
    for _ in range(110):
        stepped = bool(herd.events)
        herd.step()
        jolts.append((stepped, herd.state["props"]["acceleration"][0, 2]))
    stepped, jolts = np.array(jolts).T
    assert stepped.sum() >= 4
    assert jolts[stepped == 1].max() < jolts[stepped == 0].min() < 0


def test_it_leaves_a_cart_with_the_cart_s_velocity(program):
    herd = Herd(program)
    herd.add_prop(Prop("cart", 1, 1), (0, 0, 0.5))
    herd.attach("cart")
    herd.move(1.0)
    while herd.motion_states[0] == "attached":
        herd.move_prop("cart", (1, 0, 0, 0, 2 * (herd.time + 1 / 60), 0, 0.5))
        herd.step()
    herd.step()
    np.testing.assert_allclose(herd.velocities[0, :2], (2, -1), atol=0.05)
    herd.advance(1.3)
    assert (herd.motion_states[0], herd.roots[0, 6]) == ("procedural", 0)


def test_detaching_frees_only_the_chosen_riders(program):
    herd = Herd(program, 3)
    herd.add_prop(Prop("cart", 4, 4), (0, 0, 0.5))
    herd.attach("cart", animals=[0, 1])
    herd.step()
    herd.detach(animals=[0, 2])
    assert herd.motion_states[:2].tolist() == ["airborne", "attached"]
    assert herd.motion_states[2] != "airborne"


def test_a_push_is_taken_and_braked_and_moves_no_one_else(program):
    herd, alone = Herd(program, 3), Herd(program, 3)
    herd.push([(1.5, 0, 0), (0, -1, 3)], animals=[0, 1])
    assert herd.motion_states.tolist() == ["proxy", "airborne", "procedural"]
    for each in (herd, alone):
        each.advance(1.8)
    assert herd.roots[0, 4] == pytest.approx(1.5**2 / (2 * program.graph.proxy.grip * GRAVITY), rel=0.2)
    assert (herd.motion_states == "procedural").all()
    np.testing.assert_allclose(herd.poses[2], alone.poses[2], atol=1e-5)


def test_a_rope_holds_a_running_animal_and_reels_it_in(wolf, program):
    herd, spans = Herd(program), []
    herd.tether((1, 0, 0.5), 2)
    herd.move(program.speeds["trot"])
    for tick in range(260):
        if tick == 130:
            herd.stop()
            herd.reel(1, speed=1)
        herd.step()
        spans.append(np.linalg.norm(np.diff(herd.ropes[0], axis=0)) - herd.rope_lengths[0])
    # The rope is springy, and stopping a trot takes a few times the animal's weight.
    assert 0 < max(spans) < 5 * program.graph.proxy.stretch * wolf.hip_height
    assert herd.rope_lengths[0] == pytest.approx(1)


def test_two_animals_on_one_rope_pull_alike(program):
    herd = Herd(program, 2)
    herd.place([(0, 2), (0, -2)], [0, np.pi])
    herd.tether(0, animals=1)
    herd.reel(1, speed=2, animals=1)
    herd.advance(1.5)
    assert np.linalg.norm(np.diff(herd.ropes[1], axis=0)) < 1.02
    assert herd.roots[:, 5].sum() == pytest.approx(0, abs=1e-6)


def test_every_state_replays_from_a_snapshot_and_survives_another_program(program, gaited):
    herd = Herd(program, 4)
    herd.place([(0, 0), (5, 0), (10, 0), (15, 0)])
    herd.add_prop(Prop("raft", 3, 6, floats=True, waves=5), (0, 0, 0.2))
    herd.attach("raft", 0)
    herd.jump(animals=1)
    herd.tether("raft", 9, animals=2)
    herd.push((0, 0, 4), animals=3)
    herd.advance(0.2)
    snapshot = herd.snapshot()
    herd.advance(0.7)
    roots, poses = herd.roots.copy(), herd.poses.copy()
    herd.restore(snapshot)
    herd.advance(0.7)
    assert (herd.roots == roots).all()
    assert (herd.poses == poses).all()
    herd.load(gaited)
    herd.advance(0.5)
    assert "jump" not in herd.motion_states
    assert np.isfinite(herd.poses).all()
    assert Graph.from_json(program.graph.to_json()) == program.graph


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda herd: herd.attach("boat"), "no prop 'boat'"),
        (lambda herd: herd.attach("cart"), "not over the deck"),
        (lambda herd: herd.add_prop(Prop("cart", 1, 1), (0, 0, 0)), "already"),
        (lambda herd: herd.tether(0), "to itself"),
        (lambda herd: herd.tether((0, 0, 0), -1), "negative"),
        (lambda herd: herd.reel(1), "no rope"),
        (lambda herd: herd.push((np.nan, 0, 0)), "finite"),
        (lambda herd: herd.perform("fly"), "no 'fly'"),
        (lambda herd: Prop("flat", 0, 1), "width"),
    ],
)
def test_bad_orders_are_refused_and_change_nothing(program, ask, words):
    herd = Herd(program)
    herd.add_prop(Prop("cart", 1, 1), (9, 0, 0))
    with pytest.raises(FootfallError, match=words):
        ask(herd)
    assert herd.motion_states[0] == "procedural"
    assert np.isnan(herd.rope_lengths).all()
