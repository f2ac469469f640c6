# SPDX-License-Identifier: MIT
"""What a game would ship: numpy and the standard library only."""

from .anatomy import FEET, Anatomy
from .bundle import Bundle, load_bundle, save_bundle
from .clip import Clip
from .control import Camera, Crowd, Curve, Pilot, Recorder
from .errors import FootfallError
from .graph.definition import Graph
from .graph.node import GraphError
from .graph.program import Program, compile_graph, compile_part
from .herd import TICK_RATE, Event, Herd
from .motion.collider import Collider, fit_collider
from .motion.ground import FlatGround, Ground
from .motion.mesh_ground import MeshGround
from .physics.props import Prop
from .skeleton import Skeleton

__all__ = [
    "FEET",
    "TICK_RATE",
    "Anatomy",
    "Bundle",
    "Camera",
    "Clip",
    "Collider",
    "Crowd",
    "Curve",
    "Event",
    "FlatGround",
    "FootfallError",
    "Graph",
    "GraphError",
    "Ground",
    "Herd",
    "MeshGround",
    "Pilot",
    "Program",
    "Prop",
    "Recorder",
    "Skeleton",
    "compile_graph",
    "compile_part",
    "fit_collider",
    "load_bundle",
    "save_bundle",
]
