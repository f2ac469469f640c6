"""The nodes that fit a graph to uneven ground."""

from collections.abc import Iterable
from dataclasses import replace

from ....runtime import Clip, FootfallError, Graph
from ....runtime.graph.nodes import FootPlacement, GiveWay, Slope
from ....runtime.graph.nodes.slope import SlopePose, checked_method
from ....runtime.graph.ordering import locks_after_slopes
from ..actions.slopes import PITCHES, ROLLS
from .action_layers import last_leg_ik
from .node_fields import spliced

SLOPE, FOOT_PLACEMENT, GIVE_WAY = "Slope", "Foot Placement", "Give Way"


def with_terrain(graph: Graph, clips: Iterable[Clip], method: str | None = None) -> Graph:
    """`graph` with the terrain nodes before its last leg IK, and those of the slope poses that are in `clips`.

    A graph that has a slope node keeps it, and only takes the `method`, if one is given.
    """
    if any(isinstance(node, Slope) for node in graph.nodes):
        if method is None:
            return graph
        nodes = (replace(n, method=checked_method(method)) if isinstance(n, Slope) else n for n in graph.nodes)
        return replace(graph, nodes=tuple(nodes))
    solver = last_leg_ik(graph)
    if solver is None:
        raise FootfallError("The graph cannot follow the ground without leg IK. Add a LegIK node before its output.")
    names = {clip.variant: clip.name for clip in clips if clip.reference and not clip.loop}
    pitches, rolls = (_poses(angles, names) for angles in (PITCHES, ROLLS))
    added = (
        Slope(SLOPE, solver.pose, checked_method(method or "full"), pitches, rolls),
        FootPlacement(FOOT_PLACEMENT, SLOPE, SLOPE),
        GiveWay(GIVE_WAY, FOOT_PLACEMENT, FOOT_PLACEMENT),
        replace(solver, pose=GIVE_WAY),
    )
    return locks_after_slopes(spliced(graph, solver, *added))


def _poses(angles: dict[str, float], names: dict[str | None, str]) -> tuple[SlopePose, ...]:
    """None at all without the level one, since the nearest of the others would then show on level ground."""
    poses = tuple(SlopePose(names[variant], degrees) for variant, degrees in angles.items() if variant in names)
    return poses if any(pose.degrees == 0 for pose in poses) else ()
