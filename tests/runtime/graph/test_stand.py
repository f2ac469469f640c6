"""Settling into the stance, moving off from it, and the weight of a start and a stop."""

from dataclasses import replace

import numpy as np
import pytest
from watching import record, slide, soles

from footfall.addon.authoring.actions.rearing import REARS, rear_up
from footfall.addon.authoring.graph.default_graph import GAITS, STAND, WEIGHT_SHIFT, default_graph, gaited_graph
from footfall.addon.authoring.rig.reverse import convert_clip, reverse_anatomy
from footfall.runtime import Clip, FootfallError, Graph, Herd, compile_graph
from footfall.runtime.graph.nodes import RestPose, Stand
from footfall.runtime.graph.stance import Idle


def stagger(herd):
    along = soles(herd)[..., 1].mean(-1)
    return np.abs(along[:, ::2] - along[:, 1::2]).max()


def still_loop(anatomy, name, rise=0.0, ahead=0.0):
    poses = np.stack([anatomy.skeleton.rest] * 31)
    poses[:, anatomy.body, 5:] += (-ahead, rise)
    return Clip(name, anatomy.with_targets(poses), 30, loop=True)


@pytest.mark.parametrize("reverse", [False, True])
def test_it_freezes_then_steps_into_its_stance(wolf, wolf_clips, reverse):
    anatomy = reverse_anatomy(wolf) if reverse else wolf
    clips = [convert_clip(clip, wolf, anatomy) for clip in wolf_clips[:-1]]
    herd = Herd(compile_graph(gaited_graph(clips), anatomy, clips), 8)
    assert stagger(herd) < 0.01
    herd.move(clips[0].speed)
    herd.advance(1.5)
    herd.stop()
    while herd.speeds.any():
        herd.step()
    herd.advance(0.25)
    assert stagger(herd) > 30
    track, contacts = zip(*(herd.step() or (soles(herd), herd.contacts) for _ in range(90)), strict=True)
    assert np.sum(np.array(contacts) < 0.5, axis=2).max() <= 3
    assert slide(np.array(track)).max() < 3
    assert stagger(herd) < 15
    assert np.abs(track[-1][..., 2].min(-1)).max() < 0.1
    assert herd.poses[:, anatomy.body, 6] == pytest.approx(anatomy.skeleton.rest[anatomy.body, 6], rel=0.02)
    assert not herd.weight(GAITS).any()


def test_it_moves_off_at_any_moment_without_a_jump_or_a_slide(gaited):
    herd, track = Herd(gaited, 12), []
    herd.move(gaited.speeds["walk"])
    herd.advance(1)
    herd.stop()
    for tick in range(150):
        if tick % 8 == 0 and 0 < tick // 8 - 1 <= herd.count:
            herd.move(gaited.speeds["walk"], animals=tick // 8 - 2)
        herd.step()
        track.append(soles(herd))
    assert herd.speeds.all()
    assert slide(np.array(track)).max() < 6
    assert np.linalg.norm(np.diff(np.mean(track, axis=3), 2, axis=0), axis=-1).max() < 12


def test_a_standing_action_waits_briefly_for_the_stance(wolf, wolf_clips):
    clips = [*wolf_clips, rear_up(wolf, next(iter(REARS)), 30)]
    herd = Herd(compile_graph(default_graph(clips), wolf, clips), 4)
    herd.move(clips[0].speed)
    herd.advance(1.5)
    herd.act(herd.program.actions[0])
    while herd.speeds.any():
        herd.step()
    herd.advance(0.5)
    assert (herd.node_state("Actions")["playing"] == 0).all()
    assert stagger(herd) < 20


def test_own_idles_take_turns_with_their_soles_on_the_ground(wolf, wolf_clips):
    clips = [*wolf_clips, still_loop(wolf, "Idle", rise=0.015), still_loop(wolf, "Idle_Alert", rise=-0.01, ahead=0.1)]
    graph = gaited_graph(clips)
    graph = replace(graph, nodes=tuple(replace(n, every=5.0) if n.name == STAND else n for n in graph.nodes))
    herd, shown, track = Herd(compile_graph(graph, wolf, clips), 6), [], []
    for _ in range(330):
        herd.advance(1 / 30)
        shown.append(herd.node_state(STAND)["idles"][:, 0].copy())
        track.append(soles(herd))
    assert np.max(shown, axis=0).all()
    assert np.mean(shown) < 0.5
    assert len(set(np.argmax(shown, axis=0))) > 3
    assert np.abs(track[0][..., 2].min(-1)).max() < 0.1
    assert slide(np.array(track)).max() < 3


def test_it_crouches_forward_to_start_and_sits_back_to_stop(gaited, wolf):
    def shoulders_and_hips(is_on):
        herd, seen = Herd(gaited), []
        herd.switch(WEIGHT_SHIFT, is_on)
        for speed in (gaited.speeds["trot"], 0):
            herd.move(speed)
            seen.append(record(herd, lambda it: wolf.skeleton.to_model(it.poses)[0, wolf.tops[::2], 4:], 0.8, 6))
        return np.mean(seen, axis=1)

    start, stop = (shoulders_and_hips(True) - shoulders_and_hips(False)) / wolf.hip_height
    assert (start[:, 1:] < -0.03).all()
    assert stop[0, 1] > 0.03
    assert stop[1, 2] < stop[0, 2] - 0.02


@pytest.mark.parametrize(
    ("settings", "words"), [({"gaits": "Rest"}, "selector"), ({"idles": (Idle("walk"),)}, "place")]
)
def test_bad_links_are_refused(wolf, wolf_clips, settings, words):
    with pytest.raises(FootfallError, match=words):
        compile_graph(Graph((RestPose("Rest"), Stand(STAND, "Rest", **settings)), STAND), wolf, wolf_clips)


@pytest.mark.parametrize(("tempo", "slowness"), [(0.45, 1), (0.3, 3)])
def test_a_brisk_or_a_ponderous_walker_stands_within_four_seconds(wolf, wolf_clips, tempo, slowness):
    anatomy = replace(wolf, tempo=tempo)
    clips = [
        replace(clip, fps=clip.fps / slowness, velocity=tuple(np.divide(clip.velocity, slowness)))
        for clip in wolf_clips
    ]
    herd = Herd(compile_graph(gaited_graph(clips, anatomy.gravity), anatomy, clips), 8)
    herd.move(clips[0].speed)
    herd.advance(6)
    herd.stop()
    herd.advance(clips[0].duration)
    assert not herd.speeds.any()
    herd.advance(4 - clips[0].duration)
    assert herd.node_state(STAND)["is_settled"].all()
