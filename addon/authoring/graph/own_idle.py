"""The animator's own idle, laid over the stance that the animal stopped in."""

from collections.abc import Iterable
from dataclasses import replace

from ....runtime import Clip, Graph
from ....runtime.graph.masks import Part
from ....runtime.graph.nodes import Fade, FootLock, Layer, MotionSlot
from ..actions.falling import fall_role
from ..check.single import words_of
from .node_fields import spliced

OWN_IDLE, _WEIGHT = "Own Idle", "Own Idle Weight"

# The trunk and the legs stay as the stop left them, so no foot slides or sinks.
_MASK = (Part("all"), Part("spine", weight=0.0), Part("forelegs", weight=0.0), Part("hind_legs", weight=0.0))
_FADE_IN, _FADE_OUT = 0.5, 0.25  # seconds
_PLAIN_WORDS = {"idle", "idling", "stand", "standing", "breathe", "breathing"}
# Word prefixes that mark a loop as some activity other than standing idle.
_OTHER_DOINGS = (
    *("sit", "lie", "lying", "lay", "sleep", "crouch", "dead", "death", "die", "swim", "fly", "fall"),
    *("eat", "graz", "drink", "dig", "attack", "bite", "bark", "howl", "hit", "hurt"),
)
# The share of an idle for which each foot of a standing animal is down.
_STANDING = 0.75


def own_idle(clips: Iterable[Clip]) -> Clip | None:
    """The most plainly named of the animator's idles that stand; its repair, if it has one."""

    def oddness(clip: Clip) -> tuple[bool, int, str, bool]:
        words = words_of(own_name(clip))
        others = sum(word not in _PLAIN_WORDS for word in words)
        return others == len(words), others, own_name(clip), clip.origin != "repaired"

    return min(filter(_stands_idle, clips), key=oddness, default=None)


def with_own_idle(graph: Graph, clips: Iterable[Clip]) -> Graph:
    """`graph` with the `own_idle` under its motion slot, so that a jump or a get-up is not changed by it."""
    idle = own_idle(clips)
    users = [node for kind in (MotionSlot, FootLock) for node in graph.nodes if isinstance(node, kind)]
    if idle is None or not users or any(node.name in (OWN_IDLE, _WEIGHT) for node in graph.nodes):
        return graph
    user = users[0]
    base = user.base if isinstance(user, MotionSlot) else user.pose
    fade = Fade(_WEIGHT, "step_speed", fade_in=_FADE_IN, fade_out=_FADE_OUT)
    layer = Layer(OWN_IDLE, base, idle.name, _WEIGHT, mask=_MASK, all_curves=True)
    relinked = replace(user, base=OWN_IDLE) if isinstance(user, MotionSlot) else replace(user, pose=OWN_IDLE)
    return spliced(graph, user, fade, layer, relinked)


def own_name(clip: Clip) -> str:
    """The name that the animator gave the clip, or the one that it is a repair of."""
    return clip.source if clip.origin == "repaired" and clip.source else clip.name


def _stands_idle(clip: Clip) -> bool:
    if clip.kind != "idle" or clip.reference or clip.origin not in ("original", "repaired") or fall_role(clip):
        return False
    stands = not any(clip.contacts) or clip.planted(clip.phases).mean(0).min() >= _STANDING
    return stands and not any(word.startswith(_OTHER_DOINGS) for word in words_of(own_name(clip)))
