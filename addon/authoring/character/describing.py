"""From a graph, its clips and an anatomy to a character."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np

from ....runtime import Anatomy, Clip, Graph, compile_graph, rigid
from ....runtime.graph.node import ValueOp, sockets
from ....runtime.graph.nodes import Asked, StateMachine
from .blending import TreeReader
from .body import body_of
from .description import Character, ClipFacts, Formula
from .modifiers import modifiers_of, repeated
from .preparing import STANCE

# An event on the last frame of a clip that does not loop is passed on reaching it.
_LAST_PHASE = 1 - 1e-6


def describe(graph: Graph, anatomy: Anatomy, clips: Sequence[Clip], engine: str) -> Character:
    """One of `clips` must be a `stance_clip`. `engine` is the name that the notes use."""
    clips = [_rooted(clip) for clip in clips]
    still = next(clip for clip in reversed(clips) if clip.variant == STANCE)
    program = compile_graph(graph, anatomy, clips)
    reader, nodes = TreeReader(program, still.name, engine, clips), {node.name: node for node in graph.nodes}
    pose, played = reader.read(), [*program.bank.clips, still]
    values = (nodes[name] for name, op in program.ops.items() if isinstance(op, ValueOp))
    # An action that only a state machine listens for would do nothing.
    users = (nodes[name] for name in program.ops if not isinstance(nodes[name], StateMachine))
    read = {link for node in users for _, _, link in sockets(node)}
    asked = (node for node in graph.nodes if isinstance(node, Asked))
    notes = (f"No {engine} form for '{name}': only the last node of its type is at work." for name in repeated(program))
    return Character(
        body_of(anatomy, [clip for clip in played if not clip.reference]),
        graph.steering,
        pose,
        still.name,
        tuple(Formula(node.name, type(node).__name__, asdict(node)) for node in values),
        {p.name: np.full(3, float(p.default)) if p.kind == "vector" else float(p.default) for p in graph.parameters},
        tuple(dict.fromkeys([*reader.actions, *(node.action for node in asked if node.name in read)])),
        {clip.name: _facts(clip) for clip in played},
        tuple(modifiers_of(program, reader.stand)),
        (*reader.notes, *notes),
    )


def _rooted(clip: Clip) -> Clip:
    """The character's body does the travelling, so whatever the root bone does is passed over."""
    poses = clip.poses.copy()
    poses[:, 0] = rigid.IDENTITY
    return replace(clip, poses=poses)


def _facts(clip: Clip) -> ClipFacts:
    events = {(phase % 1 if clip.loop else min(max(phase, 0.0), _LAST_PHASE), name) for phase, name in clip.events}
    return ClipFacts(clip.duration, clip.loop, clip.contacts, tuple(sorted(events)), clip.reference == "first_frame")
