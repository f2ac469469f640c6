"""Complete graphs from the clips at hand, so that nobody has to wire one."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

from ....runtime import Clip, FootfallError, Graph
from ....runtime.arrays import GRAVITY
from ....runtime.graph.node import Node
from ....runtime.graph.nodes import (
    Additive,
    BlendSpace1D,
    BlendSpace2D,
    ClipPlayer,
    Fade,
    FootLock,
    GaitSelector,
    LegIK,
    SpineBend,
    Springs,
    Stand,
    StrideWarp,
    ToeBlend,
    WeightShift,
)
from ....runtime.graph.nodes.blend_space import Sample, Sample2D
from ....runtime.graph.nodes.gaits import Gait, Pivot
from ....runtime.graph.stance import Idle
from ....runtime.motion.steering import Steering
from . import gait_set
from .action_layers import with_actions
from .motion_layers import with_motion
from .own_idle import own_idles
from .replacements import is_polished
from .terrain_layers import with_terrain

GAITS, GROUNDING, IDLE = "Gaits", "Grounding", "Idle"
BLEND_SPACE, STRIDE_WARP, SPINE_BEND = "Blend Space", "Stride Warp", "Spine Bend"
TOE_BLEND, FOOT_LOCK, LEG_IK, SPRINGS = "Toe Blend", "Foot Lock", "Leg IK", "Springs"
STAND, WEIGHT_SHIFT = "Stand", "Weight Shift"

# Times are shares of the slowest gait's cycle, so that they follow the animal's size.
_GAIT_BLEND = 0.2
_SETTLE, _LIFT = 0.35, 0.12
_IDLE_IN, _IDLE_OUT = 0.8, 0.4
_STEP, _RISE, _LEAVE = 0.35, 0.9, 0.25
_RELEASE, _STOPPING = 0.05, 0.85
# Seconds: the longest cycle that times a stop. Those steps are short, and a player does not wait for a giant.
_SLOWEST_SETTLING = 1.3
_HARDEST_BRAKING = 0.65  # in units of gravity
# In body lengths: how near the feet come to their places in the animator's own idle.
_EXACT = 0.02
# The fastest turn on the spot and the fastest backing, as shares of their clips' own.
_PIVOT_PACE, _BACK_PACE = 1.4, 2.0
# Gaits change this far below the geometric mean of their speeds, since a stride shortens more easily than it grows.
_EARLY_CHANGE = 0.88


def default_graph(clips: Iterable[Clip], style: str = "gaited", gravity: float = GRAVITY) -> Graph:
    """Locomotion in one of `gait_set.STYLES`, with every layer that `clips` allow.

    Each plain gait is a row of the gait selector, and one is enough: `assembly.assemble` passes the selected ones.
    `gait_set.completed` makes the clips that a style can use besides. `gravity` is the anatomy's.
    """
    clips, build = list(clips), blended_graph if gait_set.checked_style(style) == "blended" else gaited_graph
    graph = with_terrain(with_actions(with_motion(build(clips, gravity), clips), clips), clips)
    return replace(graph, nodes=(*graph.nodes, Springs(SPRINGS, graph.output)), output=SPRINGS)


def gaited_graph(clips: Iterable[Clip], gravity: float = GRAVITY) -> Graph:
    """Gaits by speed, which freeze into their grounded variants at a stop, and then step into the stance.

    A gait that has a family is a blend space over its speeds, unless it is polished: the family lacks the polish.
    """
    clips = list(clips)
    rows, spaces = _gait_rows(clips, gait_set.choose_gaits(clips))
    return _around(clips, rows, spaces, SpineBend(SPINE_BEND), gravity)


def blended_graph(clips: Iterable[Clip], gravity: float = GRAVITY) -> Graph:
    """A family blended by speed and facing angle. Gaits that are faster than it stay separate, in the selector."""
    clips = list(clips)
    gait = gait_set.blended_gait(clips)
    if gait is None:
        raise FootfallError("The blended style needs a family: one gait at several speeds. Make one from the trot.")
    family, grounded = gait_set.family_of(clips, gait), gait_set.grounded_names(clips)
    samples = tuple(Sample2D(clip.name, grounded.get(clip.name), clip.speed, gait_set.look_of(clip)) for clip in family)
    fastest = max(family, key=lambda clip: clip.speed)
    faster = [clip for clip in gait_set.choose_gaits(clips) if clip.speed > gait_set.LEAST_SPEED_RATIO * fastest.speed]
    rows, spaces = _gait_rows(clips, [fastest, *(clip for clip in faster if clip is not gait)], skip=1)
    # Look variants carry their own arc. Without them, the spine is bent as in the gaited style.
    bend = SpineBend(SPINE_BEND, bend=0.0, look=0.0) if any(map(gait_set.look_of, family)) else SpineBend(SPINE_BEND)
    space = BlendSpace2D(BLEND_SPACE, samples, grounding=GROUNDING)
    return _around(clips, [Gait(gait.name, space=BLEND_SPACE), *rows], [space, *spaces], bend, gravity)


def _gait_rows(clips: list[Clip], gaits: list[Clip], skip: int = 0) -> tuple[list[Gait], list[Node]]:
    """The selector's rows for `gaits`, but for the first `skip`, and the blend spaces that they play."""
    grounded = gait_set.grounded_names(clips)
    starts = [0.0, *(_change_speed(slower.speed, faster.speed) for slower, faster in pairwise(gaits))]
    rows: list[Gait] = []
    spaces: list[Node] = []
    for gait, start in list(zip(gaits, starts, strict=True))[skip:]:
        lead = gait_set.other_lead(clips, gait)
        row = Gait(gait.name, grounded.get(gait.name), start, lead.name if lead else None)
        family = [] if is_polished(gait) else gait_set.family_of(clips, gait)
        members = [clip for clip in family if not gait_set.look_of(clip)]
        # The animal stops in its slowest gait, which must be able to put its feet down.
        members = [clip for clip in members if start or clip.name in grounded or gait.name not in grounded]
        by_speed = {clip.speed: clip.name for clip in (*members, gait)}
        if len(by_speed) > 1:
            samples = tuple(Sample(name, grounded.get(name), speed) for speed, name in sorted(by_speed.items()))
            spaces.append(BlendSpace1D(f"{str(gait.gait).title()} Speeds", samples, grounding=GROUNDING))
            row = replace(row, space=spaces[-1].name)
        rows.append(row)
    return rows, spaces


def _change_speed(slower: float, faster: float) -> float:
    return max(_EARLY_CHANGE * math.sqrt(slower * faster), slower * math.sqrt(gait_set.LEAST_SPEED_RATIO))


def _around(clips: list[Clip], rows: list[Gait], spaces: list[Node], bend: SpineBend, gravity: float) -> Graph:
    """The graph that both styles share, from the gait selector to leg IK."""
    cycle = gait_set.choose_gaits(clips)[0].duration
    grounded, turns = gait_set.grounded_names(clips), gait_set.pivots(clips)
    pivots = tuple(Pivot(clip.name, grounded.get(clip.name)) for clip in turns)
    selector = GaitSelector(GAITS, tuple(rows), grounding=GROUNDING, blend=_GAIT_BLEND * cycle, pivots=pivots)
    if back := gait_set.backward(clips):
        selector = replace(selector, backward=back.name, backward_grounded=grounded.get(back.name))
    settling = min(cycle, _SLOWEST_SETTLING)
    stand = Stand(
        STAND,
        STRIDE_WARP,
        GAITS,
        tuple(Idle(clip.name) for clip in own_idles(clips)),
        wait=_SETTLE * settling,
        step=_STEP * settling,
        rise=_RISE * settling,
        leave=_LEAVE * cycle,
        keeps_facing=not bend.look,
    )
    if stand.idles:
        stand = replace(stand, tolerance=_EXACT)
    nodes: list[Node] = [
        Fade(GROUNDING, "step_speed", fade_in=_SETTLE * settling, fade_out=_LIFT * cycle),
        *spaces,
        selector,
        ToeBlend(TOE_BLEND, GAITS),
        StrideWarp(STRIDE_WARP, TOE_BLEND, GAITS),
        stand,
        replace(bend, pose=STAND),
        WeightShift(WEIGHT_SHIFT, SPINE_BEND),
    ]
    idles = [clip for clip in clips if clip.gait == "idle" and clip.reference and not clip.variant]
    if idles and not stand.idles:
        nodes += [
            Fade("Idle Weight", "step_speed", fade_in=_IDLE_IN * cycle, fade_out=_IDLE_OUT * cycle),
            ClipPlayer("Idle Clip", idles[0].name),
            Additive(IDLE, WEIGHT_SHIFT, "Idle Clip", "Idle Weight"),
        ]
    nodes.append(FootLock(FOOT_LOCK, nodes[-1].name, release=_RELEASE * cycle))
    return Graph((*nodes, LegIK(LEG_IK, nodes[-1].name)), LEG_IK, steering=_steering(clips, gravity))


def _steering(clips: list[Clip], gravity: float) -> Steering:
    """An animal whose slowest gait is brisk for its weight brakes harder, to stop from that within a stride."""
    slowest, back = gait_set.choose_gaits(clips)[0], gait_set.backward(clips)
    braking = slowest.speed / (_STOPPING * slowest.duration * gravity)
    return Steering(
        braking=min(max(braking, Steering.braking), _HARDEST_BRAKING),
        pivot_rate=_PIVOT_PACE * min((abs(clip.turn_rate) for clip in gait_set.pivots(clips)), default=0.0),
        back_speed=_BACK_PACE * back.speed if back else 0.0,
    )
