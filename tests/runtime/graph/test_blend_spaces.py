from dataclasses import replace

import numpy as np
import pytest
from watching import drift, record, slide, soles, yaws

from footfall.addon.authoring.graph.default_graph import BLEND_SPACE, GAITS, default_graph
from footfall.addon.authoring.graph.gait_set import completed
from footfall.addon.authoring.rig.reverse import convert_clip, reverse_anatomy
from footfall.runtime import FootfallError, Graph, GraphError, Herd, compile_graph, rigid
from footfall.runtime.graph.definition import Parameter
from footfall.runtime.graph.nodes import BlendSpace1D, BlendSpace2D, ClipPlayer, GaitSelector, StrideWarp
from footfall.runtime.graph.nodes.blend_space import Sample, Sample2D
from footfall.runtime.graph.nodes.gaits import Gait, Pivot


@pytest.fixture(scope="module")
def family_clips(wolf, wolf_clips):
    return completed(wolf, wolf_clips, "blended")


@pytest.fixture(scope="module")
def blended(wolf, family_clips):
    return compile_graph(default_graph(family_clips, "blended"), wolf, family_clips)


def halfway(wolf, first, second, sync="footfall"):
    samples = (Sample(first.name, x=0), Sample(second.name, x=1))
    return compile_graph(
        Graph((BlendSpace1D("Space", samples, 0.5, first.speed, sync=sync),), "Space"), wolf, [first, second]
    )


def twice_from_the_other_diagonal(clip):
    poses = np.tile(np.roll(clip.poses[:-1], clip.frames // 2, axis=0), (2, 1, 1))
    spans = [((land + 0.5) % 1, lift - land) for ((land, lift),) in clip.contacts]
    contacts = tuple(tuple(((land + n) / 2, (land + n + duty) / 2) for n in (0, 1)) for land, duty in spans)
    return replace(clip, name="long", poses=np.concatenate([poses, poses[:1]]), contacts=contacts)


def test_sync_by_footfall_keeps_the_step_height_of_unlike_trots(wolf, wolf_clips):
    def heights(second, sync):
        herd = Herd(halfway(wolf, trot, second, sync))
        return record(herd, soles, 2 * trot.duration, every=2)[:, 0, ..., 2].min(-1), herd.program.warnings

    trot = wolf_clips[1]
    alone, _ = heights(replace(trot, name="same"), "time")
    in_step, warnings = heights(twice_from_the_other_diagonal(trot), "footfall")
    np.testing.assert_allclose(in_step, alone, atol=0.05)
    assert not warnings
    by_time, (warning,) = heights(twice_from_the_other_diagonal(trot), "time")
    assert np.abs(by_time - alone).max() > 0.5 * alone.max()
    assert "by footfall" in warning.problem


def test_a_trot_blended_with_a_gallop_draws_a_warning(wolf, wolf_clips, blended):
    (warning,) = halfway(wolf, *wolf_clips[1:3]).warnings
    assert warning.node == "Space" and "'trot' and 'gallop'" in warning.problem
    assert not blended.warnings


def test_rows_of_any_length_blend_linearly_and_hold_beyond_their_ends(wolf, wolf_clips):
    places = [(0, 1), (1, 0), (0, -1), (-1, 0), (0, 0)]
    still = np.tile(wolf.skeleton.rest, (len(places), 2, 1, 1))
    still[:, :, wolf.body, 4:6] = np.array(places)[:, None]
    clips = [replace(wolf_clips[0], name=str(at), poses=poses, velocity=(0, 0)) for at, poses in enumerate(still)]
    samples = tuple(Sample2D(clip.name, None, *place) for clip, place in zip(clips, places, strict=True))
    graph = Graph((BlendSpace2D("Space", samples, "x", "y"),), "Space", (Parameter("x"), Parameter("y")))
    herd = Herd(compile_graph(graph, wolf, clips), 5)
    herd.set("x", [0, 0.3, -4, 0, 1])
    herd.set("y", [0, 0, 0, 7, -0.5])
    herd.step()
    np.testing.assert_allclose(
        herd.poses[:, wolf.body, 4:6], [(0, 0), (0.3, 0), (-1, 0), (0, 1), (0.5, -0.5)], atol=1e-6
    )


def test_the_blended_style_keeps_facing_a_target_on_planted_feet(blended, wolf):
    herd, angles = Herd(blended, 5), np.radians([0, 60, -90, 135, -170])
    herd.face(1e4 * np.stack([np.sin(angles), -np.cos(angles)], 1))
    herd.move(1.5)
    herd.advance(1.5)
    assert not herd.headings.any()
    assert yaws(herd, [wolf.head])[:, 0] == pytest.approx(np.degrees(angles), abs=12)
    assert slide(record(herd, soles, 0.6, every=2)).max() < 3
    herd.face(None)
    herd.advance(1.2)
    assert np.abs(yaws(herd, [wolf.head])).max() < 12


@pytest.mark.slow
def test_the_blended_style_hands_over_to_the_gallop_and_back(blended):
    herd = Herd(blended)
    herd.state["motion"]["speed"][:] = blended.speeds["trot"]
    for gait, weight in (("gallop", 0), ("trot", 1)):
        herd.move(blended.speeds[gait])
        herd.advance(1.1)
        assert herd.weight(BLEND_SPACE)[0] == weight


@pytest.mark.slow
def test_a_family_gives_a_gait_more_speeds(wolf, family_clips):
    graph = default_graph(family_clips)
    assert Graph.from_json(graph.to_json()) == graph
    herd = Herd(compile_graph(graph, wolf, family_clips))
    herd.move(1.15 * herd.program.speeds["trot"])
    herd.advance(2)
    assert herd.weight("Trot Speeds")[0] == 1
    assert herd.node_state(GAITS)["stride"][0] == pytest.approx(1, abs=0.01)


def test_a_blend_space_stops_at_any_phase_with_its_feet_still(blended):
    herd = Herd(blended, 16)
    herd.switch("Stand", False)
    herd.move(1.0, turn=0.5)
    herd.advance(0.6)
    herd.stop()
    herd.advance(0.8)
    track = record(herd, soles, 1.5, every=15)
    assert drift(track[..., 0, :2]) < 0.5
    assert np.abs(track[..., 2].min(-1)).max() < 1


def test_one_input_gives_the_same_poses_at_any_frame_rate_and_through_a_stall(blended):
    def played(frames):
        herd, seen = Herd(blended), []
        for speed, turn, seconds in ((2.0, 1, 0.3), (5.0, -1, 1.0), (0.0, 0, 0.2)):
            herd.move(speed, turn)
            for frame in frames(seconds):
                herd.advance(frame)
            seen.append(np.concatenate([herd.roots, herd.poses[0]]))
        return seen

    stalled = played(lambda seconds: [seconds])
    for fps in (10, 30, 120):
        np.testing.assert_array_equal(played(lambda seconds, fps=fps: [1 / fps] * round(seconds * fps)), stalled)


@pytest.mark.slow
def test_blends_open_only_a_small_gap_at_the_top_of_a_reverse_chain(wolf, family_clips):
    anatomy = reverse_anatomy(wolf)
    clips = [convert_clip(clip, wolf, anatomy) for clip in family_clips]
    carriers = [anatomy.skeleton.index(wolf.skeleton.names[bone]) for bone in wolf.skeleton.parents[wolf.tops]]

    def gaps(herd):
        model = anatomy.skeleton.to_model(herd.poses)
        sockets = rigid.apply(model[:, carriers], wolf.skeleton.rest[wolf.tops, 4:])
        return 100 * np.linalg.norm(sockets - model[:, anatomy.tops, 4:], axis=-1) / wolf.body_length

    herd = Herd(compile_graph(default_graph(clips, "blended"), anatomy, clips), 8)
    herd.move(1.4)
    assert 0 < record(herd, gaps, 1.2, every=2).max() < 6


@pytest.mark.parametrize(
    ("nodes", "words"),
    [
        ([GaitSelector("Other", (Gait("walk", space="Out"),)), BlendSpace1D("Out")], "no samples"),
        ([BlendSpace1D("Out", (Sample("walk"), Sample("trot")))], "same place"),
        ([BlendSpace1D("Out", (Sample("walk"), Sample("idle", x=1)))], "additive"),
        ([BlendSpace2D("Out", (Sample2D("walk", y=np.nan),))], "finite"),
        ([GaitSelector("Out", (Gait("walk", space="Clip"),)), ClipPlayer("Clip", "walk")], "not a blend space"),
        ([GaitSelector("Out", (Gait("gallop", other_lead="gallop"),))], "opposite leads"),
        ([GaitSelector("Out", (Gait("walk"),), pivots=(Pivot("trot"),))], "turns left"),
        ([StrideWarp("Out", "Clip", "Clip"), ClipPlayer("Clip", "walk")], "no strides"),
    ],
)
def test_a_bad_locomotion_node_is_named(wolf, wolf_clips, nodes, words):
    with pytest.raises(GraphError, match=f"'Out'.*{words}"):
        compile_graph(Graph(tuple(nodes), nodes[0].name), wolf, wolf_clips)


@pytest.mark.parametrize(("style", "words"), [("blended", "needs a family"), ("bouncy", "gaited, blended")])
def test_a_style_that_cannot_be_had_is_refused(wolf_clips, style, words):
    with pytest.raises(FootfallError, match=words):
        default_graph(wolf_clips, style)
