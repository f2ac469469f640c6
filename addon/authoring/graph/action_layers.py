"""The mood, look-at and one-shot layers of a graph, and the clips that they play."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ....runtime import Anatomy, Clip, Graph
from ....runtime.graph.definition import Parameter
from ....runtime.graph.node import Node
from ....runtime.graph.nodes import Fade, Filter, Layer, LegIK, LookAt, Math, OneShot
from ....runtime.graph.nodes.look_at import LOOK_TARGET, LOOKING
from ....runtime.graph.nodes.one_shot import Variant
from ....runtime.motion.body import MOTION_VALUES
from ..actions.looks import LOOKS, look_pose
from ..actions.rearing import REARS, rear_up
from .node_fields import spliced
from .own_actions import DEATH, FROM, IN, LOOP, OUT, Role, is_death, role_of

LOOK_AT, ACTIONS, GESTURES = "Look At", "Actions", "Gestures"

_NOISE = "noise"
_MOOD_HALF_LIFE = 0.25  # seconds
# Shares of the shortest action.
_FADE_IN, _FADE_OUT = 0.12, 0.15


def missing_action_clips(anatomy: Anatomy, recipes: Iterable[dict[str, Any]], fps: float = 30) -> list[Clip]:
    """The look poses and rears that none of `recipes` made. A reverse chain has its clips converted instead."""
    if anatomy.is_reversed:
        return []
    made = {(recipe.get("kind"), str(recipe.get("side", recipe.get("style")))) for recipe in recipes}
    looks = [look_pose(anatomy, side, fps) for side in LOOKS if ("look", side) not in made]
    return looks + [rear_up(anatomy, style, fps) for style in REARS if ("rear", style) not in made]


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
    roles = {clip: role for clip in clips if (role := role_of(clip)) and clip.name not in mended}
    for name, additive in ((ACTIONS, False), (GESTURES, True)):
        if chosen := {clip: role for clip, role in roles.items() if bool(clip.reference) == additive}:
            shortest = min(clip.duration for clip in chosen)
            fade_in, fade_out = (round(max(share * shortest, 0.1), 2) for share in (_FADE_IN, _FADE_OUT))
            chain.add(OneShot(name, chain.pose, _variants(chosen), fade_in, fade_out))


def _variants(roles: dict[Clip, Role]) -> tuple[Variant, ...]:
    """One for each name of each clip that begins an action. A posture with no way in begins with its loop."""
    parts = {(role.actions[0], role.part): clip.name for clip, role in reversed(roles.items())}
    names = {role.actions[0]: role.actions for role in roles.values() if role.part == LOOP}
    names.setdefault(
        DEATH, tuple(dict.fromkeys(name for role in filter(is_death, roles.values()) for name in role.actions))
    )
    rows = []
    for clip, (actions, part) in roles.items():
        loop, leave = (parts.get((actions[0], each)) if part else None for each in (LOOP, OUT))
        if part != OUT and not (part == LOOP and (actions[0], IN) in parts):
            holds = not loop and (clip.kind == "hold" or bool(part) or actions[0] == DEATH)
            row = Variant("", clip.name, standing=not clip.reference, hold=holds, loop=loop, leave=leave)
            origins = names.get(part.removeprefix(FROM), ()) if part.startswith(FROM) else ("",)
            own = names.get(actions[0], actions) if part else actions
            rows += [replace(row, action=action, after=after) for action in own for after in origins]
    return tuple(rows)
