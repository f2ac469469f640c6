"""The sample wolf, ready to play."""

import pytest
from animals import animal

from footfall.addon.authoring.graph.default_clips import default_clips
from footfall.addon.authoring.graph.default_graph import gaited_graph
from footfall.runtime import Graph, compile_graph
from footfall.runtime.graph.nodes import RestPose


@pytest.fixture(scope="session")
def wolf():
    return animal("wolf")


@pytest.fixture(scope="session")
def wolf_clips(wolf):
    """Walk, trot, gallop, their grounded variants, and the idle."""
    return default_clips(wolf)


@pytest.fixture(scope="session")
def gaited(wolf, wolf_clips):
    return compile_graph(gaited_graph(wolf_clips), wolf, wolf_clips)


@pytest.fixture(scope="session")
def bare(wolf):
    """A graph of one node, which is quick where only the root matters."""
    return compile_graph(Graph((RestPose("rest"),), "rest"), wolf, [])
