from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from animals import animal

from footfall.addon.authoring.graph.assembly import assemble
from footfall.addon.authoring.graph.default_clips import default_clips
from footfall.addon.authoring.graph.default_graph import GAITS, gaited_graph
from footfall.addon.authoring.scenario.takes import play_scenario
from footfall.runtime import FootfallError, Herd, compile_graph

NAMES = ("walk", "trot", "gallop")


@pytest.fixture(scope="module")
def wolf():
    return animal("wolf")


@pytest.fixture(scope="module")
def wolf_clips(wolf):
    return default_clips(wolf)


@pytest.fixture(scope="module")
def stop_and_go(wolf, wolf_clips):
    return play_scenario(wolf, wolf_clips, "stop-and-go")


def played(graph):
    return [gait.clip for gait in next(node for node in graph.nodes if node.name == GAITS).gaits]


def speeds(clip):
    return np.linalg.norm(np.diff(clip.poses[:, 0, 4:], axis=0), axis=1) * clip.fps


@pytest.mark.parametrize("gaits", [some for count in (1, 2, 3) for some in combinations(NAMES, count)])
def test_any_gaits_alone_make_a_graph(wolf, wolf_clips, gaits):
    clips = [clip for clip in reversed(wolf_clips) if clip.name in gaits]
    graph = gaited_graph(clips)
    herd = Herd(compile_graph(graph, wolf, clips))
    herd.move(1.0)
    herd.advance(0.1)
    assert played(graph) == list(gaits)
    assert np.isfinite(herd.poses).all()


def test_clips_are_picked_by_meaning_and_not_by_name(wolf, wolf_clips):
    walk, trot, _, grounded_walk, *_ = wolf_clips
    clips = [
        replace(walk, name="Original", origin="original"),
        replace(walk, name="Mended", origin="repaired", source="Original"),
        replace(grounded_walk, source="Mended"),
        replace(trot, name="Sideways", variant="left"),
        replace(walk, name="Pace", gait="pace"),
        replace(trot, name="Amble", gait="amble"),
    ]
    assert played(assemble(wolf, clips).graph) == ["Mended", "Amble"]


@pytest.mark.parametrize(
    ("change", "words"),
    [({"gait": None}, "no gait"), ({"loop": False}, "does not loop"), ({"velocity": (0, 0)}, "forward")],
)
def test_clips_without_a_usable_gait_are_refused(wolf_clips, change, words):
    with pytest.raises(FootfallError, match=words):
        gaited_graph([replace(wolf_clips[0], **change), wolf_clips[-1]])


def test_stop_and_go_stops_often_and_in_different_stances(wolf, wolf_clips, stop_and_go):
    clip, walk = stop_and_go.clip, wolf_clips[0]
    still = speeds(clip) < 1e-4
    starts, ends = np.flatnonzero(np.diff(still, prepend=False, append=False)).reshape(-1, 2)[1:].T
    assert len(starts) >= 6
    assert (ends - starts).min() >= clip.fps - 1
    assert np.abs(np.diff(clip.poses[starts, 0, 5])).max() <= 3 * walk.speed * walk.duration
    stances = clip.poses[starts][:, wolf.targets, 5]
    assert min(np.abs(a - b).max() for a, b in combinations(stances[:6], 2)) > 0.05 * wolf.body_length


def test_a_take_has_its_targets_contacts_and_ground(wolf, stop_and_go):
    clip, (vertices, faces) = stop_and_go.clip, stop_and_go.terrain
    model = wolf.skeleton.to_model(clip.poses)
    assert (clip.name, clip.fps, clip.loop) == ("take", 30, False)
    np.testing.assert_allclose(model[:, wolf.targets], model[:, wolf.feet], atol=1e-4)

    heights = wolf.sole_points(model)[..., 2].min(-1) / wolf.body_length
    down = clip.planted(clip.phases)
    assert down[[0, -1]].all()
    assert heights[down].mean() < 0.005 < heights[~down].mean()

    assert (vertices[:, :2].min(0) < model[..., 4:6].min((0, 1))).all()
    assert (vertices[:, :2].max(0) > model[..., 4:6].max((0, 1))).all()
    a, b, c = vertices[faces[0, :3]]
    assert np.cross(b - a, c - a)[2] > 0


@pytest.mark.slow
def test_gears_reaches_a_full_gallop_at_any_frame_rate(wolf, wolf_clips):
    clip, other = (play_scenario(wolf, wolf_clips, "gears", fps).clip for fps in (30, 24))
    assert speeds(clip).max() == pytest.approx(wolf_clips[2].speed, rel=1e-3)
    assert speeds(clip)[[0, -1]].tolist() == [0, 0]
    assert other.duration == pytest.approx(clip.duration, abs=1 / 24)
    np.testing.assert_allclose(other.poses[:200:4], clip.poses[:250:5], atol=1e-3)


@pytest.mark.slow
def test_a_missing_gait_is_replaced_by_the_nearest(wolf, wolf_clips):
    clip = play_scenario(wolf, wolf_clips[1:2], "gears").clip
    assert speeds(clip).max() == pytest.approx(wolf_clips[1].speed, rel=1e-3)


@pytest.mark.parametrize(("scenario", "fps", "words"), [("moonwalk", 30, "gears"), ("gears", 0, "frames")])
def test_a_bad_request_is_refused(wolf, wolf_clips, scenario, fps, words):
    with pytest.raises(FootfallError, match=words):
        play_scenario(wolf, wolf_clips, scenario, fps)


@pytest.mark.slow
@pytest.mark.parametrize(("scenario", "style"), [("slalom", "gaited"), ("gears", "blended")])
def test_planted_feet_hold_over_a_course(wolf, wolf_clips, scenario, style):
    clip = play_scenario(wolf, wolf_clips, scenario, style=style).clip
    soles = wolf.sole_points(wolf.skeleton.to_model(clip.poses))
    heights = soles[..., 2].min(-1) / wolf.body_length
    down = np.maximum(heights[1:], heights[:-1]) < 0.01
    slid = np.linalg.norm(np.diff(soles[..., :2], axis=0), axis=-1).min(-1)[down].sum() / 4
    assert slid < 0.03 * speeds(clip).sum() / clip.fps
    assert heights.min() > -0.015

    turns = np.diff(np.unwrap(2 * np.arctan2(clip.poses[:, 0, 3], clip.poses[:, 0, 0])))
    if scenario == "gears":
        assert speeds(clip).max() == pytest.approx(wolf_clips[2].speed, rel=1e-3)
    else:
        assert min(turns.clip(0).sum(), -turns.clip(None, 0).sum()) > np.pi
        tightest = (np.abs(turns) * clip.fps / np.maximum(speeds(clip), 0.1)).max()
        assert 1 / tightest == pytest.approx(2 * wolf.body_length, rel=0.03)
