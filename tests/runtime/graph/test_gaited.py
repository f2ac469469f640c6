import numpy as np
import pytest
from watching import drift, record, slide, soles, with_frozen_stops

from footfall.addon.authoring.graph.default_graph import (
    FOOT_LOCK,
    GAITS,
    IDLE,
    LEG_IK,
    STRIDE_WARP,
    TOE_BLEND,
    WEIGHT_SHIFT,
    gaited_graph,
)
from footfall.addon.authoring.rig.reverse import convert_clip, reverse_anatomy
from footfall.runtime import TICK_RATE, Herd, compile_graph, rigid

PHASES = 16


@pytest.fixture(scope="module")
def gaited(wolf, wolf_clips):
    return compile_graph(with_frozen_stops(gaited_graph(wolf_clips)), wolf, wolf_clips)


@pytest.fixture(scope="module")
def reversed_program(wolf, wolf_clips):
    anatomy = reverse_anatomy(wolf)
    clips = [convert_clip(clip, wolf, anatomy) for clip in wolf_clips]
    return compile_graph(with_frozen_stops(gaited_graph(clips)), anatomy, clips)


def stopped(program):
    """Animals that have walked, and settled at phases all round the cycle."""
    herd = Herd(program, PHASES)
    herd.move(program.speeds["walk"])
    herd.advance(0.8)
    herd.stop()
    herd.advance(1.0)
    return herd


def test_gaits_change_with_hysteresis(gaited):
    selector = next(node for node in gaited.graph.nodes if node.name == GAITS)
    threshold, margin = selector.gaits[1].from_speed, selector.hysteresis
    herd, gaits = Herd(gaited), []
    for margins in (0.5, 1.5, -0.5, -1.5):
        herd.move(threshold * (1 + margins * margin))
        herd.advance(0.8)
        gaits.append(herd.node_state(GAITS)["gait"][0])
    assert gaits == [0, 1, 1, 0]


def rates(herd, clips):
    """Each animal's play rate, as a share of its gait's authored one."""
    before = herd.node_state(GAITS)["phases"].copy()
    herd.step()
    state = herd.node_state(GAITS)
    played = (state["phases"] - before) % 1 * TICK_RATE * [clip.duration for clip in clips[:3]]
    return played[np.arange(herd.count), state["gait"]]


def test_stride_warping_holds_the_play_rate_near_the_authored_one(gaited, wolf_clips):
    herd = Herd(gaited, 12)
    speeds = np.geomspace(0.6 * gaited.speeds["walk"], 1.3 * gaited.speeds["gallop"], herd.count)
    herd.move(speeds)
    herd.advance(3.5)
    assert np.abs(rates(herd, wolf_clips) - 1).max() < 0.21
    herd.switch(FOOT_LOCK, False)
    assert slide(record(herd, soles, 0.5, every=2)).max() < 5

    herd.switch(STRIDE_WARP, False)
    herd.step()
    authored = np.array([clip.speed for clip in wolf_clips])[herd.node_state(GAITS)["gait"]]
    assert rates(herd, wolf_clips) == pytest.approx(speeds / authored)


@pytest.mark.parametrize("gait", [pytest.param(0, marks=pytest.mark.slow), 1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_stop_from_any_phase_of_a_gait_leaves_the_feet_still(gaited, gait):
    herd = Herd(gaited, PHASES)
    herd.move(list(gaited.speeds.values())[gait])
    herd.advance(0.6 + 0.8 * gait)
    assert (herd.node_state(GAITS)["gait"] == gait).all()
    herd.node_state(GAITS)["phases"][:, gait] = np.arange(PHASES) / PHASES
    herd.stop()
    while herd.speeds.any():
        herd.step()
    herd.advance(0.35)
    track = record(herd, soles, 1.5, every=15)
    assert drift(track[..., 0, :2]) < 0.5
    assert np.abs(track[..., 2].min(-1)).max() < 1


def test_a_new_gait_comes_in_where_the_feet_match_best(gaited, wolf, wolf_clips):
    def feet(clip, phases):
        return wolf.skeleton.to_model(clip.sample(phases))[..., wolf.feet, 4:]

    herd = Herd(gaited, PHASES)
    herd.switch(STRIDE_WARP, False)
    herd.move(gaited.speeds["trot"])
    while not herd.node_state(GAITS)["gait"].all():
        herd.step()
    herd.advance(0.1)
    phases = herd.node_state(GAITS)["phases"]
    walking = feet(wolf_clips[0], phases[:, 0])
    apart = np.linalg.norm(walking - feet(wolf_clips[1], phases[:, 1]), axis=-1)
    by_chance = np.linalg.norm(walking[:, None] - feet(wolf_clips[1], wolf_clips[1].phases), axis=-1)
    assert apart.mean() < 0.6 * by_chance.mean()


def test_a_stop_freezes_on_the_grounded_frame_and_resumes_from_it(gaited, wolf, wolf_clips):
    herd = stopped(gaited)
    frozen = herd.node_state(GAITS)["phases"][:, 0].copy()
    herd.advance(0.3)
    for stage in (IDLE, STRIDE_WARP, WEIGHT_SHIFT, FOOT_LOCK, LEG_IK):
        herd.switch(stage, False)
    expected = rigid.to_matrix(wolf_clips[3].sample(frozen))
    np.testing.assert_allclose(rigid.to_matrix(herd.poses), expected, atol=1e-4)

    herd.move(gaited.speeds["walk"])
    herd.step()
    assert ((herd.node_state(GAITS)["phases"][:, 0] - frozen) % 1).max() < 0.01


@pytest.mark.parametrize("reverse", [False, True])
def test_the_idle_moves_the_body_and_not_the_feet(gaited, reversed_program, reverse):
    herd = stopped(reversed_program if reverse else gaited)
    assert herd.is_on(LEG_IK) != reverse
    anatomy = herd.program.anatomy
    body = herd.poses[:, anatomy.body, 4:].copy()
    track = record(herd, soles, 2, every=15)

    assert drift(track[..., 0, :2]) < 0.5
    assert np.abs(track[..., 2].min(-1)).max() < 1
    assert np.abs(herd.poses[:, anatomy.body, 4:] - body).max() > 0.005 * anatomy.body_length


@pytest.mark.parametrize("reverse", [False, True])
def test_a_foot_that_is_put_down_does_not_sweep_through_the_ground(gaited, reversed_program, reverse):
    def sink(corrected):
        herd = Herd(reversed_program if reverse else gaited, PHASES)
        herd.switch(TOE_BLEND, corrected)
        herd.move(0.2)
        herd.advance(0.2)
        herd.stop()
        return -record(herd, soles, 0.4, every=2)[..., 2].min()

    assert sink(True) < 0.5 * sink(False)


def test_without_leg_ik_the_idle_makes_the_feet_swim(gaited):
    herd = stopped(gaited)
    herd.switch(LEG_IK, False)
    assert drift(record(herd, soles, 2, every=15)) > 1


def test_without_grounding_a_foot_stays_in_the_air(wolf, wolf_clips):
    clips = [clip for clip in wolf_clips if clip.origin != "grounded"]
    herd = stopped(compile_graph(gaited_graph(clips), wolf, clips))
    assert soles(herd)[..., 2].min(-1).max() > 3


def test_the_idle_costs_nothing_while_every_animal_moves(gaited):
    herd = Herd(gaited, 2)
    herd.move(1.0)
    herd.advance(0.6)
    phases = herd.node_state("Idle Clip")["phase"]
    herd.step()
    assert not herd.weight("Idle Clip").any()
    assert herd.node_state("Idle Clip")["phase"] is phases


def test_the_foot_lock_holds_planted_feet_through_a_turn(gaited):
    def slip(locked):
        herd = Herd(gaited, 4)
        herd.switch(FOOT_LOCK, locked)
        herd.move(gaited.speeds["walk"], turn=0.5)
        herd.advance(0.8)
        return slide(record(herd, soles, 1, every=2)).sum()

    assert slip(True) < 0.2 * slip(False)


def test_no_joint_jumps_when_the_driver_dithers(gaited, wolf):
    def joints(herd):
        return wolf.skeleton.to_model(herd.poses)[..., 4:]

    herd, rng = Herd(gaited, PHASES), np.random.default_rng(1)
    herd.move(np.linspace(0.5, 1, PHASES) * gaited.speeds["trot"])
    herd.advance(1.5)
    steady = np.linalg.norm(np.diff(record(herd, joints, 0.6), axis=0), axis=-1).max()
    for _ in range(25):
        herd.move(rng.choice([0, gaited.speeds["trot"]], PHASES))
        assert np.linalg.norm(np.diff(record(herd, joints, 0.15), axis=0), axis=-1).max() < 1.5 * steady


def test_every_stage_names_its_engine_equivalent(gaited):
    assert {STRIDE_WARP, IDLE, FOOT_LOCK, LEG_IK} <= {stage.name for stage in gaited.stages}
    assert all("Unreal" in stage.engine for stage in gaited.stages)
