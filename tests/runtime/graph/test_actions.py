"""Looking and acting on the sample wolf, and the clips that they use."""

from dataclasses import replace

import numpy as np
import pytest
from animals import animal

from footfall.addon.authoring.actions.idle import additive_idle
from footfall.addon.authoring.graph.action_layers import ACTIONS, LOOK_AT, missing_action_clips, with_actions
from footfall.addon.authoring.graph.default_graph import gaited_graph
from footfall.addon.authoring.graph.own_actions import role_of
from footfall.addon.authoring.rig.reverse import convert_clip, reverse_anatomy
from footfall.runtime import Clip, FootfallError, Graph, Herd, compile_graph, quat, rigid
from footfall.runtime.arrays import FORWARD, dot, length, normalize
from footfall.runtime.feet.toes import footprints, toe_shares
from footfall.runtime.graph.nodes import Layer, OneShot, RestPose
from footfall.runtime.graph.nodes.one_shot import Variant


@pytest.fixture(scope="module")
def clips(wolf, wolf_clips):
    return [*wolf_clips, *missing_action_clips(wolf, [])]


@pytest.fixture(scope="module")
def program(wolf, clips):
    return compile_graph(with_actions(gaited_graph(clips), clips), wolf, clips)


def toes(anatomy, poses, roots=rigid.IDENTITY):
    """`[..., foot, 3]` in percent of the body length."""
    prints = footprints(anatomy.sole_points(anatomy.skeleton.to_model(poses)), toe_shares(anatomy))
    return rigid.apply(roots[..., None, :], prints) * 100 / anatomy.body_length


def misses(herd, points):
    """`[animal]` degrees between each head's direction and the way to its point."""
    anatomy = herd.program.anatomy
    head = rigid.compose(herd.roots, anatomy.skeleton.to_model(herd.poses)[:, anatomy.head])
    gaze = quat.rotate(quat.multiply(head[:, :4], quat.inverse(anatomy.skeleton.model_rest[anatomy.head, :4])), FORWARD)
    return np.degrees(np.arccos(dot(gaze, normalize(points - head[:, 4:])).clip(-1, 1)))


@pytest.mark.parametrize("name", ["wolf", *(pytest.param(name, marks=pytest.mark.slow) for name in ("horse", "bear"))])
def test_generated_clips_keep_planted_feet_still_and_pass_for_no_gait(name):
    anatomy = animal(name)
    rest = toes(anatomy, anatomy.skeleton.rest)
    for clip in missing_action_clips(anatomy, []):
        track = toes(anatomy, clip.poses) - rest
        assert length(track)[clip.planted(clip.phases)].max() < 0.3
        assert track[..., 2].min() > -0.3
        assert clip.gait is None
        assert clip.variant
        if role_of(clip):
            assert clip.planted(clip.phases)[:, 2:].all()
            assert track[:, :2, 2].max(0).min() > 40
            assert np.abs(rigid.difference(anatomy.skeleton.rest, clip.poses[[0, -1]]) - rigid.IDENTITY).max() < 0.01


@pytest.mark.parametrize("reverse", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_standing_action_holds_the_feet_wherever_they_stopped(wolf, clips, program, reverse):
    if reverse:
        anatomy = reverse_anatomy(wolf)
        program = compile_graph(program.graph, anatomy, [convert_clip(clip, wolf, anatomy) for clip in clips])
    herd = Herd(program, 8)
    herd.move(program.speeds["walk"])
    herd.advance(0.6)
    herd.act("rear", animals=slice(1, None))
    assert herd.is_acting().tolist() == [False] + [True] * 7
    herd.advance(0.8)
    start, highest = toes(program.anatomy, herd.poses, herd.roots), 0
    herd.move(3.0, turn=1)
    while (acting := herd.is_acting("rear")).any():
        moved = (toes(program.anatomy, herd.poses, herd.roots) - start)[acting]
        assert length(moved)[herd.contacts[acting] > 0.99].max() < 0.5
        highest = max(highest, moved[..., 2].max())
        herd.advance(0.1)
    herd.advance(0.2)
    assert highest > 50
    assert herd.speeds.all()


def test_variants_follow_the_seed_never_repeat_and_ignore_the_rest_of_the_herd(wolf):
    poses = np.tile(wolf.with_targets(wolf.skeleton.rest), (3, 1, 1))
    bites = [Clip(f"bite{at}", poses, 60, events=((0.5, f"snap{at}"),)) for at in range(3)]

    def drawn(count, seed):
        node = OneShot("out", "rest", tuple(Variant("bite", clip.name, standing=False) for clip in bites), seed=seed)
        herd = Herd(compile_graph(Graph((RestPose("rest"), node), "out"), wolf, bites), count)
        names = []
        for _ in range(20):
            herd.act("bite")
            herd.advance(3 / 60)
            (name,) = (event.name for event in herd.events if event.animal == 0 and "snap" in event.name)
            names.append(name)
        return names

    names = drawn(1, 0)
    assert len(set(names)) == 3
    assert (np.array(names[1:]) != names[:-1]).all()
    assert names == drawn(3, 0) != drawn(1, 1)


def test_the_head_finds_its_target_with_the_feet_still_and_comes_back(wolf, program):
    herd, plain = Herd(program, 5), Herd(program, 5)
    points = np.array([(2, -2, 0.7), (-2, -2, 0.2), (0, -2, 1.6), (0.2, -1.5, 0), (-1, -3, 1.5)])
    start = toes(wolf, herd.poses)
    herd.look_at(points)
    herd.advance(0.8)
    assert misses(herd, points).max() < 7
    assert length(toes(wolf, herd.poses) - start).max() < 0.5
    herd.look_at(None)
    herd.advance(1)
    plain.advance(1.8)
    np.testing.assert_allclose(herd.poses, plain.poses, atol=1e-5)


def test_aiming_is_exact_at_a_trot_and_a_target_behind_is_no_harm(wolf, clips, program):
    data = program.graph.to_json()
    next(node for node in data["nodes"] if node["name"] == LOOK_AT)["aim"] = 1.0
    herd = Herd(compile_graph(Graph.from_json(data), wolf, clips), 2)
    points = np.array([(600, -900, 200), (0, 900, 0)])
    herd.look_at(points)
    herd.move(program.speeds["trot"])
    herd.advance(1.2)
    for _ in range(5):
        herd.advance(0.1)
        assert misses(herd, points)[0] < 0.5
        assert 90 < misses(herd, points)[1] < 110


def test_the_look_allows_for_what_later_nodes_do_to_the_head(wolf, clips, program):
    later = Layer("Later", program.graph.output, "look_up", 0.4)
    herd = Herd(compile_graph(replace(program.graph, nodes=(*program.graph.nodes, later), output="Later"), wolf, clips))
    herd.look_at((2, -6, 0.5))
    herd.advance(0.8)
    assert misses(herd, np.array([2, -6, 0.5])) < 3


def test_moods_noise_and_own_one_shots_are_wired_in_once(wolf, clips):
    rear = clips[-1]
    own = [Clip(name, rear.poses[::9], 30) for name in ("Bite.001", "Bite_B")]
    idles = [additive_idle(wolf, mood=mood, seconds=1) for mood in ("alert", "noise")]
    clips = [*clips, *idles, *own, Clip("Flinch", rear.poses[:9], 30, reference="first_frame")]
    graph = with_actions(gaited_graph(clips), clips)
    assert with_actions(graph, clips) == graph
    herd = Herd(compile_graph(graph, wolf, clips), 2)
    assert herd.program.actions == ("rear", "attack", "bite", "flinch")
    herd.set("alert", 1.0, animals=0)
    herd.advance(1)
    assert herd.node_state("Alert Layer")["phase"][1] == Herd(herd.program, 2).node_state("Alert Layer")["phase"][1]
    herd.move(1.0)
    herd.act("flinch")
    herd.advance(0.2)
    assert herd.is_acting("flinch").all()
    assert herd.speeds.all()


def test_switching_actions_off_frees_the_animal(program):
    herd = Herd(program)
    herd.act("rear")
    herd.move(1.0)
    herd.advance(0.7)
    herd.switch(ACTIONS, False)
    herd.advance(0.1)
    herd.switch(ACTIONS, True)
    herd.step()
    assert herd.speeds.all()
    assert not herd.is_acting().any()


def test_what_the_graph_cannot_do_is_refused(program, gaited):
    for call, words in [
        (lambda: Herd(program).act("fly"), "It has: rear"),
        (lambda: Herd(program).act("rear", animals=3), "0 to 0"),
        (lambda: Herd(program).look_at((1, 2)), "3 numbers"),
        (lambda: Herd(program).fired("bang"), "footfall_FL"),
        (lambda: Herd(gaited).look_at((1, 2, 3)), "LookAt"),
    ]:
        with pytest.raises(FootfallError, match=words):
            call()
