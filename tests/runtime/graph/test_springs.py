"""Follow-through."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from animals import animal

from footfall.addon.authoring.graph.default_clips import default_clips
from footfall.addon.authoring.graph.default_graph import SPRINGS, default_graph
from footfall.runtime import FootfallError, Herd, MeshGround, compile_graph, rigid
from footfall.runtime.graph.nodes.springs import Chain


@cache
def clips(species):
    return default_clips(animal(species), gaits=["walk", "trot"])


def herd_of(species, ground=None, **settings):
    graph = default_graph(clips(species))
    nodes = tuple(replace(node, **settings) if node.name == SPRINGS else node for node in graph.nodes)
    return Herd(compile_graph(replace(graph, nodes=nodes), animal(species), clips(species)), ground=ground)


def swing_of(bone, orders, **settings):
    """`[tick, 3]` hip heights by which the springs move `bone`, through `orders` of speed, turn and ticks."""
    anatomy, herds, moves = animal("wolf"), [herd_of("wolf", **settings), herd_of("wolf")], []
    herds[1].switch(SPRINGS, False)
    for speed, turn, ticks in orders:
        for _ in range(ticks):
            for herd in herds:
                herd.move(speed, turn)
                herd.step()
            on, off = (anatomy.skeleton.to_model(herd.poses[0])[bone, 4:] for herd in herds)
            moves.append(on - off)
    return np.array(moves) / anatomy.hip_height


def test_the_tail_trails_a_start_swings_wide_in_a_turn_and_settles():
    moves = swing_of(animal("wolf").tail[-1], [(2.5, 0, 120), (2.5, 1, 60), (0, 0, 300)])
    assert moves[:40, 1].max() > 0.02, "back"
    assert moves[120:180, 0].min() < -0.05, "to the right"
    assert np.abs(moves[-1]).max() < 0.003


def test_a_chain_can_be_added_or_stilled():
    anatomy, start = animal("wolf"), [(2.5, 0, 30)]
    names = anatomy.skeleton.names
    assert not swing_of(anatomy.tail[-1], start, chains=(Chain(names[anatomy.tail[0]], 0),)).any()
    assert np.abs(swing_of(anatomy.head, start, chains=(Chain(names[anatomy.neck[0]]),))).max() > 0.005
    with pytest.raises(FootfallError, match="carries the spine or a leg"):
        herd_of("wolf", chains=(Chain(names[anatomy.spine[0]]),))


def test_a_long_tail_stays_above_a_bank_behind_it():
    anatomy = animal("lizard")
    corners = np.array([(x, y, z) for y, z in ((-5, 0), (0.45, 0), (1.45, 0.5)) for x in (-5, 5)], float)
    ground = MeshGround(corners, np.array([(0, 1, 3), (0, 3, 2), (2, 3, 5), (2, 5, 4)]))
    herd = herd_of("lizard", ground)

    def lowest():
        joints = rigid.apply(herd.roots[0], anatomy.skeleton.to_model(herd.poses[0])[list(anatomy.tail), 4:])
        return (joints[:, 2] - ground.probe(joints * (1, 1, 0) + (0, 0, 9)).heights).min()

    herd.advance(0.5)
    assert lowest() > 0
    herd.switch(SPRINGS, False)
    assert lowest() < -0.03
