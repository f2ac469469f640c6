"""Hits, falls and explosions, through a herd."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from animals import animal, skin_of
from watching import world

from footfall.addon.authoring.actions.falling import fall_role, get_up, missing_fall_clips
from footfall.addon.authoring.graph.default_clips import default_clips
from footfall.addon.authoring.graph.default_graph import default_graph
from footfall.addon.authoring.graph.motion_layers import with_motion
from footfall.addon.authoring.rig.ragdoll import fit_ragdoll
from footfall.runtime import Clip, FootfallError, Herd, compile_graph, rigid
from footfall.runtime.arrays import UP, length, normalize
from footfall.runtime.motion.ground import Hits
from footfall.runtime.motion.settings import Falling


@cache
def ready():
    anatomy, (points, bones, _) = animal("wolf"), skin_of("wolf")
    clips = default_clips(anatomy)
    setup = fit_ragdoll(anatomy, points, bones[:, 0], clips)
    anatomy = replace(anatomy, ragdolls=(setup, replace(setup, name="Rag", tone=0.0)))
    return anatomy, [*clips, *missing_fall_clips(anatomy, clips)]


def herd_of(count=1, ground=None, **falling):
    anatomy, clips = ready()
    graph = replace(with_motion(default_graph(clips), clips), falling=Falling(**falling))
    return Herd(compile_graph(graph, anatomy, clips), count, ground)


def lowest_skin(herd):
    points, bones, weights = (array[::5] for array in skin_of("wolf"))
    moves = rigid.compose(world(herd), rigid.inverse(herd.program.anatomy.skeleton.model_rest))
    return (rigid.apply(moves[:, bones], points[:, None])[..., 2] * weights).sum(-1).min()


def test_a_felled_animal_lies_on_the_side_it_was_pushed_to_gets_up_and_walks_on():
    herd = herd_of(2)
    anatomy, walk = herd.program.anatomy, herd.program.speeds["walk"]
    herd.move(herd.program.speeds["trot"])
    herd.advance(1.2)
    herd.hit([[2.3, 0, 0], [-2.3, 0, 0]])
    herd.move(walk)
    chosen, steps, buried, before = {}, [], 0, world(herd)
    while herd.is_down.any():
        herd.step()
        now = world(herd)
        steps.append(length((now - before)[:, anatomy.spine, 4:]).max())
        before, buried = now, min(buried, lowest_skin(herd)) if herd.ticks % 6 == 0 else buried
        for index in np.flatnonzero(herd.motion_states == "getting_up"):
            chosen[index] = herd.program.bank.clips[herd.state["motion"]["clip"][index]].name
        assert herd.time < 9
    assert chosen == {0: "get_up_left", 1: "get_up_right"}
    assert max(steps) < 0.15 * anatomy.hip_height
    assert buried > -0.08 * anatomy.body_length
    herd.advance(1.5)
    assert herd.speeds == pytest.approx(walk)
    assert (world(herd)[:, anatomy.tops, 6] > 0.7 * anatomy.hip_height).all()


def test_a_light_hit_jolts_a_running_animal_and_does_not_fell_it():
    herd = herd_of(2)
    anatomy = herd.program.anatomy
    herd.move(herd.program.speeds["trot"])
    herd.advance(1.0)
    herd.hit((1.2, 0, 0), at=world(herd)[0, anatomy.spine[-1], 4:], animals=0)
    jolts = []
    for _ in range(70):
        herd.step()
        jolts.append(abs(anatomy.skeleton.to_model(herd.poses)[:, anatomy.head, 4] @ [1, -1]))
        assert not herd.is_down.any()
    assert max(jolts) > 0.04 * anatomy.hip_height > jolts[-1]
    assert "jolted" not in herd.motion_states
    assert herd.speeds[0] == pytest.approx(herd.speeds[1], rel=0.05)


def test_a_blast_spins_animals_about_axes_across_it_and_repeats_from_its_seed():
    def blown(seed):
        herd = herd_of(4)
        herd.place([[1, 0], [1, 0], [1, 0], [50, 0]])
        assert herd.explode((0, 0, 0), seed=seed).tolist() == [True, True, True, False]
        herd.advance(0.1)
        return herd

    herd = blown(1)
    velocities = herd.state["motion/blasted"]["velocities"][:3, 0]
    axes = normalize(velocities[:, :3])
    assert (axes[:, 1] > np.cos(np.radians(45))).all()
    assert length(axes[0] - axes[1]) > 0.02
    assert (velocities[:, [3, 5]] > 0).all()
    assert np.array_equal(herd.poses, blown(1).poses)
    assert not np.array_equal(herd.poses, blown(2).poses)


def test_a_fall_replays_exactly_from_a_snapshot():
    herd = herd_of()
    herd.knock_down((1, 0, 0))
    herd.advance(0.1)
    moment = herd.snapshot()
    herd.advance(0.1)
    first = herd.poses
    herd.restore(moment)
    herd.advance(0.1)
    assert np.array_equal(herd.poses, first)


class Void:
    def probe(self, points):
        return Hits(np.full(points.shape[:-1], np.nan), np.broadcast_to(UP, points.shape))


def test_the_watchdog_hands_a_ragdoll_that_never_settles_back_to_animation():
    herd = herd_of(ground=Void(), patience=2.0)
    herd.knock_down()
    herd.advance(1.2)
    assert not herd.is_down.any()
    assert np.isfinite(herd.poses).all()
    assert np.isfinite(herd.roots).all()


def test_the_watchdog_catches_a_ragdoll_that_blows_up():
    herd = herd_of()
    herd.knock_down()
    herd.advance(0.1)
    herd.state["motion/ragdoll"]["velocities"][0, 3] = np.nan
    herd.advance(0.5)
    assert not herd.is_down.any()
    assert np.isfinite(herd.poses).all()


def test_states_choose_their_set_up_by_name():
    states = herd_of(blast_ragdoll="Rag").program.machine.states
    assert (states["ragdoll"].doll.setup.name, states["blasted"].doll.setup.name) == ("Default", "Rag")
    with pytest.raises(FootfallError, match="no ragdoll 'Rug'"):
        herd_of(fall_ragdoll="Rug")


def test_an_animal_without_a_ragdoll_says_so(wolf, wolf_clips):
    with pytest.raises(FootfallError, match="no ragdoll"):
        Herd(compile_graph(default_graph(wolf_clips), wolf, wolf_clips)).hit((1, 0, 0))


def test_the_animators_own_get_up_replaces_the_generated_one_for_its_side():
    anatomy, _ = ready()
    own = Clip("GetUp.001", get_up(anatomy, "right", 10).poses, 10)
    assert fall_role(own) == "get_up"
    assert [clip.name for clip in missing_fall_clips(anatomy, [own], 10)] == ["get_up_left", "get_up_belly", "flail"]
