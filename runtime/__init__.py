"""What a game would ship: numpy and the standard library only."""

from .anatomy import FEET, Anatomy
from .clip import Clip
from .errors import FootfallError
from .graph.definition import Graph
from .graph.node import GraphError
from .graph.program import Program, compile_graph
from .herd import TICK_RATE, Herd
from .motion.ground import FlatGround, Ground
from .skeleton import Skeleton

__all__ = [
    "FEET",
    "TICK_RATE",
    "Anatomy",
    "Clip",
    "FlatGround",
    "FootfallError",
    "Graph",
    "GraphError",
    "Ground",
    "Herd",
    "Program",
    "Skeleton",
    "compile_graph",
]
