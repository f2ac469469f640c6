"""The gaits and the idles of a character, with what their feet do in each frame."""

from dataclasses import replace

import numpy as np

from ....runtime import Anatomy, Clip, Graph, Program, compile_graph
from ....runtime.arrays import Array
from ....runtime.feet.goals import standing_goals
from ....runtime.graph.nodes import GaitSelector, StrideWarp
from ....runtime.graph.nodes.gaits import Selector
from ....runtime.graph.nodes.stride_warp import stride_drop
from ....runtime.plane import spatial
from .body import y_up
from .description import Cycle, Gaits, Idle

_UNWARPED = StrideWarp("", rate_range=0.0, shortest=1.0, longest=1.0)


def gaits_of(node: GaitSelector, warp: StrideWarp | None, anatomy: Anatomy, clips: list[Clip]) -> Gaits:
    """The rows of `node` must play their own clips, and no blend spaces."""
    alone = replace(node, name="Gaits", speed=0.0, turn_rate=0.0, grounding=0.0)
    program = compile_graph(Graph((alone,), alone.name), anatomy, clips)
    selector, warp = program.ops[alone.name], warp or _UNWARPED
    assert isinstance(selector, Selector)
    cycles = tuple(
        Cycle(
            cycle.clip.name,
            None if cycle.grounded is cycle.clip else cycle.grounded.name,
            cycle.speed,
            *cycle.drives,
            *_feet(program, cycle.clip),
            *_feet(program, cycle.grounded),
            cycle.squarest,
            tuple(map(tuple, np.rint(cycle.entries * cycle.entries.shape[1]).astype(int).tolist())),
        )
        for cycle in selector.cycles()
    )
    return Gaits(
        node.name,
        cycles,
        tuple(map(tuple, selector.by_lead.tolist())),
        tuple(gait.from_speed for gait in node.gaits[1:]),
        node.hysteresis,
        node.blend,
        node.speed,
        node.turn_rate,
        node.grounding,
        warp.rate_range,
        warp.shortest,
        warp.longest,
        stride_drop(anatomy, program.bank.clips),
    )


def idle_of(anatomy: Anatomy, clip: Clip, chance: float) -> Idle:
    feet = standing_goals(anatomy, anatomy.skeleton.to_model(clip.poses))
    return Idle(clip.name, chance, y_up(np.median(spatial(feet.place, feet.lift), axis=0)))


def _feet(program: Program, clip: Clip) -> tuple[Array, Array]:
    """`Cycle.toes` and `Cycle.steps`."""
    feet = program.bank.pose_at(np.array([program.bank.clips.index(clip)]), clip.phases).goals
    toes, steps = spatial(feet.place, feet.lift), spatial(feet.sweep + feet.travel, feet.contact)
    return y_up(toes).reshape(-1, 3), y_up(steps).reshape(-1, 3)
