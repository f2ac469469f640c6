import numpy as np
import pytest

from footfall.addon.authoring.graphs import FOOT_LOCK, GAITS, GROUNDING, IDLE, LEG_IK, TOE_BLEND, gaited_graph
from footfall.addon.authoring.reverse import convert_clip, reverse_anatomy
from footfall.runtime import TICK_RATE, Herd, compile_graph, rigid

PHASES = 16


@pytest.fixture(scope="module")
def reversed_program(wolf, wolf_clips):
    anatomy = reverse_anatomy(wolf)
    clips = [convert_clip(clip, wolf, anatomy) for clip in wolf_clips]
    return compile_graph(gaited_graph(clips), anatomy, clips)


def soles(herd):
    """`[animal, foot, vertex, 3]` in the world, in percent of the body length."""
    anatomy = herd.program.anatomy
    points = anatomy.sole_points(anatomy.skeleton.to_model(herd.poses))
    return 100 * rigid.apply(herd.roots[:, None, None], points) / anatomy.body_length


def record(herd, read, seconds, every=1):
    seen = [read(herd)]
    for _ in range(round(seconds * TICK_RATE / every)):
        herd.advance(every / TICK_RATE)
        seen.append(read(herd))
    return np.array(seen)


def stopped(program):
    """Animals that have walked, and settled at phases all round the cycle."""
    herd = Herd(program, PHASES)
    herd.move(program.speeds["walk"])
    herd.advance(0.8)
    herd.stop()
    herd.advance(1.0)
    return herd


def drift(track):
    return np.linalg.norm(track - track[0], axis=-1).max()


def test_gaits_change_with_hysteresis(gaited):
    selector = next(node for node in gaited.graph.nodes if node.name == GAITS)
    threshold, margin = selector.gaits[1].from_speed, selector.hysteresis
    herd, gaits = Herd(gaited), []
    for margins in (0.5, 1.5, -0.5, -1.5):
        herd.move(threshold * (1 + margins * margin))
        herd.advance(0.8)
        gaits.append(herd.node_state(GAITS)["gait"][0])
    assert gaits == [0, 1, 1, 0]


def test_the_play_rate_is_speed_over_authored_speed(gaited, wolf_clips):
    herd, rates = Herd(gaited, 3), np.array([0.5, 1.1, 0.9])
    herd.move(rates * [clip.speed for clip in wolf_clips[:3]])
    herd.advance(3)
    phases = record(herd, lambda herd: herd.node_state(GAITS)["phases"].diagonal().copy(), 1 / TICK_RATE)
    assert herd.node_state(GAITS)["gait"].tolist() == [0, 1, 2]
    played = np.diff(phases, axis=0)[0] % 1 * TICK_RATE * [clip.duration for clip in wolf_clips[:3]]
    assert played == pytest.approx(rates)


def test_a_new_gait_comes_in_where_the_feet_match_best(gaited, wolf, wolf_clips):
    def feet(clip, phases):
        return wolf.skeleton.to_model(clip.sample(phases))[..., wolf.feet, 4:]

    herd = Herd(gaited, PHASES)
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
    for stage in (IDLE, FOOT_LOCK, LEG_IK):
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


def test_without_grounding_a_foot_stays_in_the_air(gaited):
    herd = stopped(gaited)
    herd.switch(GROUNDING, False)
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
        track = record(herd, soles, 1, every=2)
        down = track[..., 2].min(-1) < 0.2
        steps = np.linalg.norm(np.diff(track[..., :2], axis=0), axis=-1).min(-1)
        return steps[down[1:] & down[:-1]].sum()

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
    assert {GROUNDING, IDLE, FOOT_LOCK, LEG_IK} <= {stage.name for stage in gaited.stages}
    assert all("Unreal" in stage.engine for stage in gaited.stages)
