"""Complete graphs from the clips at hand, so that nobody has to wire one."""

import math
from collections.abc import Iterable
from itertools import pairwise

from ...runtime import Clip, FootfallError, Graph
from ...runtime.graph.node import Node
from ...runtime.graph.nodes import Additive, ClipPlayer, Fade, FootLock, GaitSelector, LegIK, ToeBlend
from ...runtime.graph.nodes.gaits import Gait

GAITS, GROUNDING, IDLE = "Gaits", "Grounding", "Idle"
TOE_BLEND, FOOT_LOCK, LEG_IK = "Toe Blend", "Foot Lock", "Leg IK"

# Of several clips of one gait, the one most likely to have planted feet.
_PREFERRED = ("repaired", "generated", "original")
_MAIN_GAITS = ("walk", "trot", "gallop")
# Gaits whose speeds are closer than this ratio would leave no room for hysteresis between them.
_LEAST_SPEED_RATIO = 1.2

# Times are shares of the slowest gait's cycle, so that they follow the animal's size.
_GAIT_BLEND = 0.25
_SETTLE, _LIFT = 0.35, 0.12
_IDLE_IN, _IDLE_OUT = 0.8, 0.4
_RELEASE = 0.05


def gaited_graph(clips: Iterable[Clip]) -> Graph:
    """Gaits by speed, which freeze into their grounded variants under the additive idle.

    One looping forward gait is enough. Grounded variants and the idle are used where there are any.
    """
    clips = list(clips)
    grounded = {clip.source: clip.name for clip in clips if clip.origin == "grounded"}
    chosen = _choose_gaits(clips, grounded)
    # At the geometric mean, both gaits play equally far from their authored rate.
    starts = [0.0, *(math.sqrt(slower.speed * faster.speed) for slower, faster in pairwise(chosen))]
    gaits = tuple(Gait(clip.name, grounded.get(clip.name), start) for clip, start in zip(chosen, starts, strict=True))
    cycle = chosen[0].duration

    nodes: list[Node] = [
        Fade(GROUNDING, fade_in=_SETTLE * cycle, fade_out=_LIFT * cycle),
        GaitSelector(GAITS, gaits, grounding=GROUNDING, blend=_GAIT_BLEND * cycle),
        ToeBlend(TOE_BLEND, GAITS),
        FootLock(FOOT_LOCK, TOE_BLEND, release=_RELEASE * cycle),
    ]
    idles = [clip for clip in clips if clip.gait == "idle" and clip.reference and not clip.variant]
    if idles:
        nodes += [
            Fade("Idle Weight", fade_in=_IDLE_IN * cycle, fade_out=_IDLE_OUT * cycle),
            ClipPlayer("Idle Clip", idles[0].name),
            Additive(IDLE, FOOT_LOCK, "Idle Clip", "Idle Weight"),
        ]
    return Graph((*nodes, LegIK(LEG_IK, nodes[-1].name)), LEG_IK)


def _choose_gaits(clips: list[Clip], grounded: dict[str | None, str]) -> list[Clip]:
    """One clip for each gait, slowest first."""
    plain = [
        clip for clip in clips if clip.gait not in (None, "idle") and not clip.variant and clip.origin in _PREFERRED
    ]
    usable = [clip for clip in plain if clip.loop and clip.velocity[1] < -abs(clip.velocity[0])]
    if not plain:
        raise FootfallError("There is no gait to play. Generate a walk, a trot or a gallop first.")
    if not usable:
        fault = "does not travel forward" if plain[0].loop else "does not loop"
        raise FootfallError(f"Clip '{plain[0].name}' {fault}, and no other gait will do. Generate one.")

    def preference(clip: Clip) -> tuple[bool, bool, int]:
        return clip.gait not in _MAIN_GAITS, clip.name not in grounded, _PREFERRED.index(clip.origin)

    def clashes(a: Clip, b: Clip) -> bool:
        return a.gait == b.gait or max(a.speed / b.speed, b.speed / a.speed) < _LEAST_SPEED_RATIO

    chosen: list[Clip] = []
    for clip in sorted(usable, key=preference):
        if not any(clashes(clip, other) for other in chosen):
            chosen.append(clip)
    return sorted(chosen, key=lambda clip: clip.speed)


def default_graph(clips: Iterable[Clip], style: str = "gaited") -> Graph:
    """The complete graph for the clips at hand."""
    return gaited_graph(clips)
