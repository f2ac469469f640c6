"""The nodes of a graph that move bones after the blending, which an engine runs as scripts in a fixed order."""

import math
from collections.abc import Iterator, Mapping
from typing import TypeVar

import numpy as np

from ....runtime import Anatomy, Program
from ....runtime.arrays import length
from ....runtime.feet.goals import standing_goals
from ....runtime.graph import nodes
from ....runtime.graph.node import Node
from ....runtime.graph.nodes import look_at, slope, spine_bend, springs, weight_shift
from ....runtime.graph.spine import SpineTurn
from ....runtime.plane import spatial
from .body import y_up
from .description import Bend, Chain, Look, Modifier, Shift, Slope, SlopePose, Springs, Turns

MODIFIED = (
    nodes.ToeBlend,
    nodes.StrideWarp,
    nodes.SpineBend,
    nodes.WeightShift,
    nodes.Slope,
    nodes.LookAt,
    nodes.FootLock,
    nodes.FootPlacement,
    nodes.GiveWay,
    nodes.LegIK,
    nodes.Springs,
)
"""The types of node that become modifiers, or part of one."""

# In hip heights: a chain that can hang this near the level ground may meet rough ground.
_LOW = 0.45
N = TypeVar("N", bound=Node)


def modifiers_of(program: Program, stand: nodes.Stand | None) -> Iterator[Modifier]:
    anatomy, by_name = program.anatomy, {node.name: node for node in program.graph.nodes}

    def last(kind: type[N]) -> N | None:
        return next((node for name in reversed(list(program.ops)) if isinstance(node := by_name[name], kind)), None)

    yield Modifier("foot_goals", {})
    if stand:
        yield Modifier("settle", {"step_time": stand.step, "tolerance": stand.tolerance, "step_height": stand.height})
    if bend := last(nodes.SpineBend):
        turns = _turns(anatomy, spine_bend.yaw_shares(anatomy))
        yield Modifier("spine_bend", {}, Bend(turns, bend.bend, bend.look, bend.lean))
    if shift := last(nodes.WeightShift):
        facts = Shift(_turns(anatomy, weight_shift.pitch_shares(anatomy)), shift.surge, weight_shift.room(anatomy))
        yield Modifier("weight_shift", {"push": shift.push, "brake": shift.brake}, facts)
    if tip := last(nodes.Slope):
        poses = Slope(_slope_poses(program, tip.pitches), _slope_poses(program, tip.rolls))
        yield Modifier("slope", {"posture": float(tip.method == "full"), "rolls": tip.method != "pitch"}, poses)
    if look := last(nodes.LookAt):
        yield Modifier("look_at", {"aim": look.aim, "half_life": look.half_life}, _look(program, look))
    if lock := last(nodes.FootLock):
        yield Modifier("foot_lock", {"reach": lock.reach, "release": lock.release})
    if last(nodes.FootPlacement):
        yield Modifier("ground_placement", {"active": bool(tip and tip.method == "full")})
    if solver := last(nodes.LegIK):
        give = last(nodes.GiveWay) or nodes.GiveWay("", extension=1.0)
        yield Modifier("trunk_fit", {"crouch": solver.crouch, "most": give.most, "extension": give.extension})
        yield Modifier("leg_ik", {"softness": solver.softness})
    if loose := last(nodes.Springs):
        chains = tuple(_chain(anatomy, *each) for each in springs.loose_chains(anatomy, loose.chains).items())
        settings = {"swing": loose.swing, "stiffness": loose.stiffness, "damping": loose.damping}
        yield Modifier("springs", settings, Springs(chains))


def repeated(program: Program) -> list[str]:
    """The nodes that a later one of the same type stands in for."""
    types = {node.name: type(node) for node in program.graph.nodes}
    own = [name for name in program.ops if types[name] in set(MODIFIED) - {nodes.ToeBlend, nodes.StrideWarp}]
    return [name for at, name in enumerate(own) if any(types[name] is types[later] for later in own[at + 1 :])]


def _turns(anatomy: Anatomy, own: Mapping[int, tuple[float, float]]) -> Turns:
    turn, skeleton = SpineTurn(anatomy, own), anatomy.skeleton
    steps = (turn.shares[turn.bones] - turn.shares[skeleton.parents[turn.bones]]).tolist()
    return tuple((skeleton.names[bone], a, b) for bone, (a, b) in zip(turn.bones, steps, strict=True))


def _slope_poses(program: Program, rows: tuple[slope.SlopePose, ...]) -> tuple[SlopePose, ...]:
    skeleton, clips = program.anatomy.skeleton, {clip.name: clip for clip in program.bank.clips}
    poses = np.array([skeleton.rest, *(clips[row.clip].poses[0] for row in rows)])
    places = standing_goals(program.anatomy, skeleton.to_model(poses)).place
    return tuple(
        SlopePose(row.clip, math.radians(row.degrees), y_up(spatial(place - places[0])))
        for row, place in zip(rows, places[1:], strict=True)
    )


def _look(program: Program, node: nodes.LookAt) -> Look:
    op, anatomy = program.ops[node.name], program.anatomy
    assert isinstance(op, look_at.Look)
    clips, head = (node.left, node.right, node.up, node.down), anatomy.skeleton.names[op.head]
    return Look(clips, op.reaches, head, op.head not in anatomy.spine, node.target, node.weight)


def _chain(anatomy: Anatomy, bones: tuple[int, ...], swing: float) -> Chain:
    links, radii = springs.chain_links(anatomy, bones)
    size = max(float(length(links).sum()), 1e-9)
    is_low = anatomy.skeleton.model_rest[bones[0], 6] - size - radii.max() < _LOW * anatomy.hip_height
    return Chain(tuple(anatomy.skeleton.names[bone] for bone in bones), y_up(links), size, swing, bool(is_low))
