"""The mood, look-at and one-shot layers of a graph, and the clips that they play."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ....runtime import Anatomy, Clip, Graph
from ....runtime.graph.definition import Parameter
from ....runtime.graph.node import Node
from ....runtime.graph.nodes import Fade, Filter, Layer, LegIK, LookAt, Math, OneShot
from ....runtime.graph.nodes.look_at import LOOK_TARGET, LOOKING
from ....runtime.graph.nodes.one_shot import Variant
from ....runtime.graph.sync import stride_count
from ....runtime.motion.body import MOTION_VALUES
from ..actions.falling import fall_role
from ..actions.looks import LOOKS, look_pose
from ..actions.rearing import REARS, rear_up
from .node_fields import spliced
from .own_idle import own_name

LOOK_AT, ACTIONS, GESTURES = "Look At", "Actions", "Gestures"

_NOISE = "noise"
_MOOD_HALF_LIFE = 0.25  # seconds
# Shares of the shortest action.
_FADE_IN, _FADE_OUT = 0.12, 0.15
# A clip that has more strides than this, and does not loop, is a long take of a gait.
_MOST_STRIDES = 2
# A number or a letter at the end of a name, as in `Bite.001`, `bite2` and `Bite_B`.
_NUMBERING = re.compile(r"(?<=.)([ ._-]*\d+|[ ._-][a-z])$")


def missing_action_clips(anatomy: Anatomy, recipes: Iterable[dict[str, Any]], fps: float = 30) -> list[Clip]:
    """The look poses and rears that none of `recipes` made. A reverse chain has its clips converted instead."""
    if anatomy.is_reversed:
        return []
    made = {(recipe.get("kind"), str(recipe.get("side", recipe.get("style")))) for recipe in recipes}
    looks = [look_pose(anatomy, side, fps) for side in LOOKS if ("look", side) not in made]
    return looks + [rear_up(anatomy, style, fps) for style in REARS if ("rear", style) not in made]


def action_of(clip: Clip) -> str | None:
    """The action that a one-shot or a hold is a variant of; None for a take, and for what a motion state plays."""
    if clip.kind not in ("one_shot", "hold") or clip.origin == "grounded" or fall_role(clip):
        return None
    if clip.recipe.get("kind") in ("jump", "look", "take") or clip.name == "take":
        return None
    # What Footfall makes and gives a gait, such as the rows of brace poses, serves some other node.
    if clip.gait and clip.origin not in ("original", "repaired"):
        return None
    if clip.gait not in (None, "idle") and stride_count(clip) > _MOST_STRIDES:
        return None
    if clip.recipe.get("kind") == "rear":
        return clip.recipe.get("action")
    return _NUMBERING.sub("", own_name(clip).lower())


def with_actions(graph: Graph, clips: Iterable[Clip]) -> Graph:
    """`graph` with mood and noise layers, look-at and one-shots, as far as `clips` allow.

    Each mood gets a float parameter of its name. A graph that has these nodes already is returned as it is.
    """
    clips = list(clips)
    solver = last_leg_ik(graph)
    chain = _Chain(graph, solver.pose if solver else graph.output)
    _add_moods(chain, clips)
    _add_look(chain, clips)
    _add_one_shots(chain, clips)
    graph = replace(graph, parameters=tuple(chain.parameters))
    if solver:
        return spliced(graph, solver, *chain.nodes, replace(solver, pose=chain.pose))
    return replace(graph, nodes=(*graph.nodes, *chain.nodes), output=chain.pose)


class _Chain:
    """Nodes added one after another to a pose."""

    def __init__(self, graph: Graph, pose: str) -> None:
        self.pose = pose
        self.nodes: list[Node] = []
        self.parameters = list(graph.parameters)
        self.taken = {*MOTION_VALUES, *(node.name for node in graph.nodes)}

    def add(self, *nodes: Node, parameters: tuple[Parameter, ...] = ()) -> None:
        """The last of `nodes` is the new pose. Nothing is added if a name is taken."""
        names = {node.name for node in nodes}
        if self.taken & (names | {parameter.name for parameter in parameters}):
            return
        self.taken |= names
        self.nodes += nodes
        self.parameters += [new for new in parameters if all(new.name != old.name for old in self.parameters)]
        self.pose = nodes[-1].name


def last_leg_ik(graph: Graph) -> LegIK | None:
    nodes = {node.name: node for node in graph.nodes}
    node = nodes.pop(graph.output, None)
    while node is not None and not isinstance(node, LegIK):
        node = nodes.pop(getattr(node, "pose", None) or getattr(node, "base", ""), None)
    return node


def _add_moods(chain: _Chain, clips: list[Clip]) -> None:
    for clip in clips:
        if not (clip.gait == "idle" and clip.reference and clip.loop and clip.variant):
            continue
        title = clip.name.removeprefix("idle_").replace("_", " ").title()
        if clip.variant == _NOISE:
            chain.add(Layer(f"{title} Layer", chain.pose, clip.name))
            continue
        # A mood's posture was made for standing, and would put a stride out of the legs' reach.
        still, eased = Fade(f"{title} Standing", "step_speed", fade_in=0.6, fade_out=0.3), f"{title} Eased"
        weight = Math(f"{title} Weight", eased, "multiply", still.name)
        layer = Layer(f"{title} Layer", chain.pose, clip.name, weight.name)
        mood = Filter(eased, clip.variant, _MOOD_HALF_LIFE)
        chain.add(still, mood, weight, layer, parameters=(Parameter(clip.variant),))


def _add_look(chain: _Chain, clips: list[Clip]) -> None:
    poses = {clip.variant: clip.name for clip in clips if clip.reference and not clip.loop}
    if all(f"look_{side}" in poses for side in LOOKS):
        left, right, up, down = (poses[f"look_{side}"] for side in LOOKS)
        node = LookAt(LOOK_AT, chain.pose, left, right, up, down, LOOK_TARGET, LOOKING)
        chain.add(node, parameters=(Parameter(LOOK_TARGET, "vector"), Parameter(LOOKING)))


def _add_one_shots(chain: _Chain, clips: list[Clip]) -> None:
    """Full poses are played standing; additives are laid over whatever the animal is doing."""
    mended = {clip.source for clip in clips if clip.origin == "repaired"}
    shots = [(action, clip) for clip in clips if (action := action_of(clip)) and clip.name not in mended]
    for name, additive in ((ACTIONS, False), (GESTURES, True)):
        if chosen := [(action, clip) for action, clip in shots if bool(clip.reference) == additive]:
            variants = tuple(
                Variant(action, clip.name, standing=not additive, hold=clip.kind == "hold") for action, clip in chosen
            )
            shortest = min(clip.duration for _, clip in chosen)
            fade_in, fade_out = (round(max(share * shortest, 0.1), 2) for share in (_FADE_IN, _FADE_OUT))
            chain.add(OneShot(name, chain.pose, variants, fade_in, fade_out))
