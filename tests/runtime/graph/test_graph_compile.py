import json
from dataclasses import replace

import numpy as np
import pytest

from footfall.runtime import FootfallError, Graph, GraphError, compile_graph
from footfall.runtime.graph.definition import Parameter
from footfall.runtime.graph.nodes import Additive, ClipPlayer, Fade, FootLock, GaitSelector, LegIK
from footfall.runtime.graph.nodes.gaits import Gait
from footfall.runtime.graph.program import MAX_DEPTH

WALK = ClipPlayer("Walk", "walk")
IDLE = ClipPlayer("Idle", "idle")


@pytest.mark.parametrize(
    ("nodes", "culprit", "words"),
    [
        ([ClipPlayer("Out", "sprint")], "Out", "sprint"),
        ([LegIK("Out", "Lock"), FootLock("Lock", "Out")], "Out", "feeds itself"),
        ([Additive("Out", "Walk"), WALK], "Out", "'additive' is loose"),
        ([Additive("Out", "Walk", "Gone"), WALK], "Out", "Gone"),
        ([Additive("Out", "Walk", "Walk"), WALK], "Out", "needs an additive"),
        ([LegIK("Out", "Lock"), FootLock("Lock", "Idle"), IDLE], "Lock", "needs a pose"),
        ([ClipPlayer("Out", "walk", rate="Walk"), WALK], "Out", "needs a float"),
        ([ClipPlayer("Out", "idle")], "Out", "must be a pose"),
        ([Fade("Out")], "Out", "must be a pose"),
        ([LegIK("Out", "Walk"), WALK, WALK], "Walk", "Rename"),
        ([LegIK("Out", "speed"), ClipPlayer("speed", "walk")], "speed", "Rename"),
        ([LegIK("Out", "Walk", softness=1.0), WALK], "Out", "softness"),
        ([FootLock("Out", "Walk", release=0.0), WALK], "Out", "release"),
        ([ClipPlayer("Out", "walk", rate=float("nan"))], "Out", "rate"),
        ([ClipPlayer("Out", "walk", "Slow"), Fade("Slow", fade_in=-1.0)], "Slow", "fade_in"),
        ([Additive("Out", "Gaits", "Idle"), IDLE, GaitSelector("Gaits")], "Gaits", "no gaits"),
        ([GaitSelector("Out", (Gait("idle"),))], "Out", "idle"),
        ([GaitSelector("Out", (Gait("walk", "lost"),))], "Out", "lost"),
        ([GaitSelector("Out", (Gait("walk"), Gait("trot")))], "Out", "higher speed"),
    ],
)
def test_a_fault_is_pinned_on_its_node(wolf, wolf_clips, nodes, culprit, words):
    with pytest.raises(GraphError, match=words) as caught:
        compile_graph(Graph(tuple(nodes), "Out"), wolf, wolf_clips)
    assert caught.value.node == culprit
    assert culprit in str(caught.value)


def test_a_clip_of_another_skeleton_is_refused(wolf, wolf_clips):
    walk = replace(wolf_clips[0], poses=wolf_clips[0].poses[:, :-1])
    with pytest.raises(GraphError, match="bones"):
        compile_graph(Graph((WALK,), "Walk"), wolf, [walk])


def test_a_missing_output_is_refused(wolf, wolf_clips):
    with pytest.raises(FootfallError, match="Nowhere"):
        compile_graph(Graph((WALK,), "Nowhere"), wolf, wolf_clips)


def test_an_endless_chain_is_refused(wolf, wolf_clips):
    chain = [FootLock(str(n), str(n + 1)) for n in range(20 * MAX_DEPTH)]
    with pytest.raises(GraphError, match="chain"):
        compile_graph(Graph(tuple(chain), "0"), wolf, wolf_clips)


def test_unconnected_nodes_and_unplayed_clips_are_left_out(wolf, wolf_clips):
    program = compile_graph(Graph((ClipPlayer("Spare", "lost"), WALK), "Walk"), wolf, wolf_clips)
    assert list(program.ops) == ["Walk"]
    assert [clip.name for clip in program.bank.clips] == ["walk"]


def test_a_graph_survives_json(gaited):
    graph = replace(gaited.graph, parameters=(Parameter("aim", "vector"), Parameter("alert", "bool", 1.0)))
    assert Graph.from_json(json.loads(json.dumps(graph.to_json()))) == graph


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 99}, "version 99"),
        ({"nodes": 3}, "list of nodes"),
        ({"nodes": [7]}, "unknown type"),
        ({"nodes": [{"type": "Teleport", "name": "A"}]}, "Teleport"),
        ({"nodes": [{"type": "LegIK"}]}, "needs the setting 'name'"),
        ({"nodes": [{"type": "LegIK", "name": "A", "colour": 1}]}, "colour"),
        ({"nodes": [{"type": "LegIK", "name": "A", "softness": "soft"}]}, "softness"),
        ({"nodes": [{"type": "LegIK", "name": "A", "softness": np.nan}]}, "finite"),
        ({"nodes": [{"type": "GaitSelector", "name": "A", "gaits": "walk"}]}, "list"),
        ({"parameters": [{"name": "a", "kind": "matrix"}]}, "kind"),
        ({"steering": {"braking": 0}}, "braking"),
        ({"output": None}, "output"),
    ],
)
def test_damaged_json_gets_a_clear_refusal(gaited, change, words):
    with pytest.raises(FootfallError, match=words):
        Graph.from_json(gaited.graph.to_json() | change)
